"""Finds the last revision seen to work, and tells a rollback from a release."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import takewhile

from ecs_medic.diagnosis import crash_loop
from ecs_medic.diagnosis.causes import CAUSES
from ecs_medic.diagnosis.failures import FEWEST_FAILURES, Failure, early, rounds, task_failures
from ecs_medic.diagnosis.rollout import HELD, STOPPED_TASKS_KEPT, Rollout
from ecs_medic.model.diagnosis import CLOUDFORMATION, ECS, PERSON
from ecs_medic.model.ownership import Owner, Release
from ecs_medic.model.service import Deployment
from ecs_medic.model.tasks import Task, revision_number
from ecs_medic.model.vocabulary import HEALTH_CHECKS, Blame

UNWELL_SHARE = 0.25


@dataclass(frozen=True)
class LastGood:
    revision: str
    deployment: Deployment | None = None
    release: Release | None = None
    digests: Mapping[str, str] = field(default_factory=dict)


def current_release(rollout: Rollout) -> Release | None:
    latest = next(iter(rollout.lookups.releases().value or []), None)
    return latest if latest and latest.revision in ("", rollout.service.current.revision) else None


def earlier_releases(rollout: Rollout) -> list[Release]:
    current = current_release(rollout)
    # A release in flight may not be listed yet, and the newest entry is then its predecessor.
    # One that finished after this rollout began is its own, and has completed between two reads.
    its_own = current and current.finished_at and current.finished_at > rollout.started_at
    if current and rollout.in_flight and current.status == "SUCCESSFUL" and not its_own:
        current = None
    return [each for each in rollout.lookups.releases().value or [] if each is not current]


def was_deployed(rollout: Rollout, over: str, revisions: Collection[str | None], since: datetime) -> bool:
    """Whether one of these has replaced the rollout `over`. Another may have followed it."""
    return rollout.seen.key != over and (
        rollout.seen.revision in revisions
        or any(
            each.revision in revisions and each.created_at >= since
            for each in rollout.lookups.releases().value or []
        )
    )


def last_good(rollout: Rollout) -> LastGood | None:
    """From evidence only: what still serves, else ECS's history, else what was seen to serve."""
    memory, current = rollout.memory, rollout.service.current.revision
    successes = [
        e for e in earlier_releases(rollout) if e.status == "SUCCESSFUL" and e.ran_tasks and e.revision
    ]
    deployment = next(iter(_proven_deployments(rollout)), None)
    candidates = [
        *(each.revision for each in successes),
        *_retired_in_good_order(rollout),
        *(each for each in memory.served if each != current),
    ]
    trusted = (each for each in candidates if not has_failed(rollout, each))
    revision = deployment.revision if deployment else next(trusted, None)
    if not revision:
        return None
    release = next((each for each in successes if each.revision == revision), None)
    digests = dict(release.digests) if release else {}
    for task in rollout.tasks_of(deployment) if deployment else []:
        digests |= task.digests if task.running else {}
    return LastGood(revision, deployment, release, digests)


def has_worked(rollout: Rollout, task: Task) -> bool:
    """Of a task that has not failed: whether it has been healthy for long enough to count."""
    health = rollout.health_of(task)
    return health is not False and task.lifetime(rollout.now) >= (
        HELD if health else max(HELD, rollout.time_to_fail)
    )


def has_failed(rollout: Rollout, revision: str) -> bool:
    """Whether an earlier revision is known to be bad. What its tasks show outweighs what was remembered."""
    successes = (each for each in earlier_releases(rollout) if each.status == "SUCCESSFUL" and each.ran_tasks)
    since = next((each.created_at for each in successes if each.revision == revision), None)
    every = [task for task in rollout.old if task.revision == revision]
    # It is judged by its latest deployment that completed, unless that was too short to meet an earlier exit.
    tasks = [task for task in every if not (since and task.ended_at and task.ended_at < since)]
    reached = max((task.lifetime(rollout.now) for task in tasks), default=timedelta())
    failures = [
        each
        for each in task_failures(rollout, every)
        if CAUSES[each.cause].blame is Blame.RELEASE
        if each.task in tasks or (each.cause not in HEALTH_CHECKS and each.lifetime > reached)
    ]
    failed = {each.task.arn for each in failures if each.task}
    bar = crash_loop.OUTLIVES * max((each.lifetime for each in failures), default=timedelta())
    spared = [task for task in tasks if task.arn not in failed and task.lifetime(rollout.now) > bar]
    if any(has_worked(rollout, task) for task in spared):
        return False
    failed_at = rollout.memory.failed_at.get(revision)
    # What is remembered of the current revision may be this deployment's own failure.
    remembered = revision in rollout.memory.failed and revision != rollout.service.current.revision
    if remembered and not (since and failed_at and failed_at < since):
        return True
    desired = rollout.service.desired
    loops = bool(crash_loop.repeated(crash_loop.deaths_among(rollout, failures), failures, desired))
    if since and not loops and _struck_by_an_outage(failures):
        return False
    if not spared and not any(task.wanted for task in tasks) and _died_on_trial(rollout, revision, failures):
        return True
    if (
        len(failures) < FEWEST_FAILURES
        or rounds(failures, desired) < 2
        or any(map(rollout.health_of, spared))
    ):
        return False
    # One that ran well and then failed is in an outage, which its predecessor would be in too.
    return is_new(rollout, revision, STOPPED_TASKS_KEPT) and (loops or early(rollout, failures) == failures)


def _struck_by_an_outage(failures: list[Failure]) -> bool:
    """Whether its first tasks far outlived their replacements. A fault of its own comes at one age."""
    first = [each.lifetime for each in failures if each.launched_at < failures[0].ended_at]
    later = [each.lifetime for each in failures if each.launched_at >= failures[0].ended_at]
    return bool(first and later) and max(first) >= max(crash_loop.WORKED, crash_loop.OUTLIVES * max(later))


def _died_on_trial(rollout: Rollout, revision: str, failures: list[Failure]) -> bool:
    """Enough for one that no longer runs, and so cannot clear itself. An outage too fails health checks."""
    exits = [each for each in failures if each.cause not in HEALTH_CHECKS]
    if len(exits) < max(1, rollout.service.desired * UNWELL_SHARE):
        return False
    return is_new(rollout, revision, rollout.now - exits[0].ended_at + rollout.settings.soak)


def is_new(rollout: Rollout, revision: str, within: timedelta) -> bool:
    """Whether the revision's first deployment was no longer ago than this."""
    began = [each.created_at for each in rollout.service.others if each.revision == revision]
    began += [each.created_at for each in earlier_releases(rollout) if each.revision == revision]
    return bool(began) and rollout.now - min(began) < within


def _retired_in_good_order(rollout: Rollout) -> list[str]:
    """Revisions whose tasks ran until this rollout replaced them, for where ECS keeps no history."""
    ended = [task for task in rollout.old if task.ended_at and task.ended_at >= rollout.started_at]
    failed = {each.task.revision for each in task_failures(rollout, rollout.old) if each.task}
    held = [task for task in ended if task.lifetime(rollout.now) >= HELD + rollout.time_to_fail]
    return [task.revision for task in held if task.revision not in {*failed, rollout.seen.revision}]


def _proven_deployments(rollout: Rollout) -> list[Deployment]:
    def has_held(deployment: Deployment) -> bool:
        tasks = [task for task in rollout.tasks_of(deployment) if task.running]
        if not tasks:  # they cannot be read, so its age must do
            return not deployment.state and rollout.started_at - deployment.created_at > STOPPED_TASKS_KEPT
        return any(has_worked(rollout, task) for task in tasks)

    others = [
        e for e in rollout.service.others if e.state != "FAILED" and not has_failed(rollout, e.revision)
    ]
    completed = [each for each in others if each.state == "COMPLETED" and (each.running or each.desired)]
    if any(each.running for each in completed):
        return [each for each in completed if each.running]
    # With no rollout state to go by, the one that runs the most tasks is the one that serves.
    serving = [each for each in others if each.running and has_held(each)]
    return sorted(serving, key=lambda each: (-each.running, each.created_at)) or completed


def rollback_author(rollout: Rollout) -> str:
    """Who started this rollout as a way back; empty if it is a release."""
    seen = rollout.seen
    if seen.rollback_by in ("", PERSON):
        owner = rollout.lookups.owner().value
        latest = next(iter(rollout.lookups.releases().value or []), None)
        if (
            latest
            and latest.status != "ROLLBACK_FAILED"
            and latest.undone
            and latest.revision != seen.revision
        ):
            seen.rollback_by = ECS if seen.started_at >= latest.created_at else seen.rollback_by
        elif owner and _left_by_a_rollback(rollout, owner) and _could_be_the_former_template(rollout):
            seen.rollback_by = CLOUDFORMATION
        elif not seen.rollback_by and _is_a_return(rollout):
            seen.rollback_by = PERSON
    return seen.rollback_by


def _could_be_the_former_template(rollout: Rollout) -> bool:
    """It need never have served: a person may have replaced it before it could."""
    older = _is_lower(rollout.seen.revision, {rollout.seen.replaced})
    return older or _is_a_return(rollout) or _is_a_copy(rollout)


def _is_lower(revision: str, others: set[str]) -> bool:
    family, number = revision_number(revision)
    return any(name == family and number < other for name, other in map(revision_number, others))


def _is_a_copy(rollout: Rollout) -> bool:
    """A stack rolls back by deploying what still serves, and the failed release may leave no trace."""
    current = rollout.service.current
    serving = _proven_deployments(rollout)[:1]
    return any((each.revision, each.settings) == (current.revision, current.settings) for each in serving)


def _left_by_a_rollback(rollout: Rollout, owner: Owner) -> bool:
    gave_up = owner.root.gave_up and owner.resource_status.endswith("_FAILED")
    return owner.root.rolling_back or (gave_up and rollout.started_at >= owner.root.operation_at)


def being_undone_by(rollout: Rollout) -> str:
    """Who has begun to undo this rollout, though ECS may not show the way back yet."""
    release, owner = current_release(rollout), rollout.lookups.owner().value
    if owner and owner.root.rolling_back:
        touched = owner.deploying or owner.resource_status.endswith("_FAILED")
        if touched or rollout.started_at >= owner.root.operation_at:
            return CLOUDFORMATION
    return ECS if release and release.status in ("ROLLBACK_REQUESTED", "ROLLBACK_IN_PROGRESS") else ""


def _is_a_return(rollout: Rollout) -> bool:
    memory, current = rollout.memory, rollout.service.current.revision
    earlier, good = earlier_releases(rollout), last_good(rollout)
    just_before = {rollout.seen.replaced, *(each.revision for each in earlier[:1] if not each.undone)} - {""}
    left = (just_before | {good.revision if good else current}) - {current}
    if not left:
        return False
    # A revision that failed is being shipped again, unless a later one has been tried since.
    since = {each.revision for each in takewhile(lambda each: each.revision != current, earlier)}
    if (current in memory.failed or just_before == {current}) and not _is_lower(current, left | since):
        return False
    served = rollout.seen.served_before or any(
        each.revision == current and each.state == "COMPLETED" for each in rollout.service.others
    )
    if served or any(each.revision == current and each.status == "SUCCESSFUL" for each in earlier):
        return True
    # A lower number may well have served before ECS's history begins.
    registered_at = rollout.revision.registered_at if rollout.revision else None
    never_served = bool(earlier and registered_at and registered_at > earlier[-1].created_at)
    return _is_lower(current, left) and not never_served
