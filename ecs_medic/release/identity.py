"""Tells whether the rollout in sight is the release, one before it, or what came after it failed."""

from datetime import timedelta

from ecs_medic.diagnosis import history
from ecs_medic.diagnosis.completed import STALE_AFTER
from ecs_medic.diagnosis.failures import Failure, leading, task_failures, undone_failures
from ecs_medic.diagnosis.rollout import Rollout
from ecs_medic.model.diagnosis import CLOUDFORMATION, ECS, MEDIC, PERSON, Diagnosis
from ecs_medic.model.service import last_part
from ecs_medic.model.tasks import revision_number
from ecs_medic.model.vocabulary import Cause, Verdict
from ecs_medic.release.state import Outcome, Standing, Wait
from ecs_medic.text import plain, redact

APPEARS = timedelta(minutes=2)
_STACK_REACHES_IT = timedelta(minutes=5)


def not_the_release(wait: Wait, rollout: Rollout, diagnosis: Diagnosis) -> Standing | None:
    """None if the current rollout is the one to wait for."""
    current = last_part(rollout.seen.revision)
    if by_stack := _stack_on_its_way(wait, rollout, diagnosis):
        return by_stack
    coming = _sign_of_another(wait, rollout, diagnosis)
    if wait.wanted and wait.wanted != current:
        if coming or rollout.now - wait.began_at < APPEARS:
            return Standing(Outcome.WAITING, f"The service is on {current}, and not yet on {wait.wanted}.")
        return _missed(wait.wanted, rollout)
    if coming:
        return Standing(Outcome.WAITING, coming)
    return way_back(wait, rollout, diagnosis)


def way_back(wait: Wait, rollout: Rollout, diagnosis: Diagnosis) -> Standing | None:
    """The outcome, if the current rollout undoes the release."""
    current, undone = last_part(rollout.seen.revision), last_part(_undone_release(rollout, diagnosis))
    if undone and wait.wanted in ("", undone):
        # With the same revision on both sides, the image or the settings were the release.
        hint = "" if undone == current else f" If {current} is the release, name it with --task-definition."
        return rolled_back(rollout, undone, hint)
    return None


def _stack_on_its_way(wait: Wait, rollout: Rollout, diagnosis: Diagnosis) -> Standing | None:
    """An update that has not touched the service yet may still deploy it, replace it, or fail first."""
    owner = None if wait.in_stack or wait.stack else rollout.lookups.owner().value
    if owner and owner.root.status == "UPDATE_IN_PROGRESS":
        # By id from here on, since a service that is being replaced loses its owner.
        wait.stack = owner.root.id
    stack = rollout.lookups.stack(wait.stack).value if wait.stack else None
    if not stack or rollout.started_at >= stack.operation_at:
        return None
    if "ROLLBACK" in stack.status or stack.status.endswith("_FAILED"):
        reason = f"The stack {stack.name} is {stack.status}, and never deployed this service."
        return Standing(Outcome.ROLLED_BACK if "ROLLBACK" in stack.status else Outcome.NOT_DEPLOYED, reason)
    blocks_it = diagnosis.verdict is Verdict.STUCK and rollout.now - stack.operation_at >= _STACK_REACHES_IT
    if blocks_it or not stack.status.endswith("_IN_PROGRESS"):
        return None
    return Standing(Outcome.WAITING, f"The stack {stack.name} is updating, and may yet deploy this service.")


def _sign_of_another(wait: Wait, rollout: Rollout, diagnosis: Diagnosis) -> str:
    """Why a deployment that ECS does not show yet is to be expected."""
    now, lookups = rollout.now, rollout.lookups
    if rollout.in_flight and diagnosis.verdict is Verdict.PROGRESSING and not diagnosis.rollback_by:
        return ""
    latest = next(iter(lookups.releases().value or []), None)
    if latest and latest.can_be_stopped and not rollout.in_flight and now - latest.created_at < APPEARS:
        return "ECS lists a deployment that the service does not show yet."
    family, number = revision_number(rollout.seen.revision)
    newest = next(iter(lookups.active_revisions(family).value or []), "") if not wait.wanted else ""
    if revision_number(newest)[1] > number and newest not in _deployed(rollout):
        revision = lookups.revision(newest).value
        # With this revision deregistered as well, the judgement will soon call it stale.
        retired = rollout.revision and not rollout.revision.active and diagnosis.verdict is Verdict.HEALTHY
        window = STALE_AFTER + APPEARS if retired else APPEARS
        if revision and revision.registered_at and now - revision.registered_at < window:
            return f"{last_part(newest)} has just been registered, and may be about to be deployed."
    return ""


def _deployed(rollout: Rollout) -> list[str]:
    """The revisions that the service is known to have left."""
    return [
        *(each.revision for each in rollout.service.others),
        *(each.revision for each in rollout.lookups.releases().value or []),
        *(each.revision for each in rollout.old),
    ]


def _missed(wanted: str, rollout: Rollout) -> Standing:
    current = last_part(rollout.seen.revision)
    if wanted not in map(last_part, _deployed(rollout)):
        return Standing(Outcome.NOT_DEPLOYED, f"{wanted} has not been deployed: the service is on {current}.")
    (family, number), (now_family, now_number) = revision_number(wanted), revision_number(current)
    if rollout.seen.rollback_by == MEDIC or (family == now_family and now_number < number):
        return rolled_back(rollout, wanted)
    return Standing(Outcome.SUPERSEDED, f"{wanted} has been replaced by {current}.")


def _undone_release(rollout: Rollout, diagnosis: Diagnosis) -> str:
    """The failed release from which the current rollout is a recent way back, if it is one."""
    if not rollout.in_flight and rollout.now - rollout.completed_at >= rollout.settings.soak:
        return ""
    if diagnosis.undone and rollout.seen.rollback_by:
        return diagnosis.undone
    current, author = rollout.seen.revision, history.rollback_author(rollout)
    earlier = history.earlier_releases(rollout)
    # A deployment with no tasks left is dropped from the service, and only the history still has it.
    latest = [each for each in (*(e.revision for e in earlier[:1]), rollout.seen.replaced) if each]
    before = [each for each in latest if each != current]
    if author in (MEDIC, ECS, CLOUDFORMATION):
        return next(iter(before or latest), "the last release")
    # ecs-medic's UpdateService looks like a person's. A return from a release that worked is a release.
    failed = [each.task.revision for each in task_failures(rollout, rollout.old) if each.task]
    failed += [each.revision for each in rollout.service.others[:1] if each.state not in ("COMPLETED", None)]
    failed += [each.revision for each in earlier[:1] if each.status != "SUCCESSFUL"]
    family, number = revision_number(current)
    for revision in (each for each in failed if each != current and (not before or each in before)):
        other_family, other = revision_number(revision)
        if author == PERSON or (other_family == family and other > number):
            return revision
    return current if _settings_restored(rollout) else ""


def _settings_restored(rollout: Rollout) -> bool:
    """The revision never changed, but the subnets or the like did, and have been put back."""
    current, earlier = history.current_release(rollout), history.earlier_releases(rollout)
    good = next((each for each in earlier if each.status == "SUCCESSFUL"), None)
    if not current or not good or earlier[0] is good or earlier[0].revision != current.revision:
        return False
    return earlier[0].settings != current.settings == good.settings


def rolled_back(rollout: Rollout, undone: str, hint: str = "") -> Standing:
    author = history.rollback_author(rollout)
    by = f" by {author}" if author not in ("", PERSON) else ""
    current = last_part(rollout.seen.revision)
    to = "its earlier deployment" if current == undone else current
    reason = f"The release of {undone} was rolled back{by}, to {to}.{hint}"
    failures = undone_failures(rollout, undone)
    if not failures:
        return Standing(Outcome.ROLLED_BACK, reason)
    return Standing(Outcome.ROLLED_BACK, reason, *blamed(rollout, failures))


def blamed(rollout: Rollout, failures: list[Failure]) -> tuple[Cause, tuple[str, ...]]:
    lead = leading(failures, rollout.service.desired)
    return lead.cause, (plain(redact(lead.evidence), 1200),)
