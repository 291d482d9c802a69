"""When a deployment's first launches say enough, so that no further round need fail."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from ecs_medic.diagnosis import proof
from ecs_medic.diagnosis.causes import CAUSES
from ecs_medic.diagnosis.failures import Failure, leading, rollout_failures
from ecs_medic.diagnosis.rollout import STOPPED_TASKS_KEPT, Rollout
from ecs_medic.model.diagnosis import Diagnosis
from ecs_medic.model.finding import IN_SURROUNDINGS, IN_THE_RELEASE, MAY_PASS, Finding
from ecs_medic.model.tasks import Task
from ecs_medic.model.vocabulary import HEALTH_CHECKS, IN_THE_IMAGE, Blame, Cause
from ecs_medic.model.wording import counted

# How many launches in a row rule out chance. Where one in five fails, four in a row hit 1 release in 625.
_BEYOND_CHANCE, _IF_EXPLAINED = 6, 4
# Whatever a finding says of these, the next task may get through.
_MAY_BE_CHANCE = (Cause.APP_CRASHED, Cause.OUT_OF_MEMORY)
# Time for the watchers of other services to record the same failure, which would hold the repair.
_OTHERS_REPORT = timedelta(seconds=15)


class Conviction(NamedTuple):
    reason: str
    not_before: datetime


def note_undecided(rollout: Rollout) -> None:
    """ECS does not say when a check failed. One with no verdict after the grace cannot have failed in it."""
    seen, balancers = rollout.seen, rollout.service.load_balancers
    if seen.undecided_launch or rollout.now < rollout.started_at + rollout.settings.grace:
        return
    if not any(rollout.lookups.target_health(each).error for each in balancers):
        undecided = (task for task in rollout.new if task.running and rollout.health_of(task) is None)
        seen.undecided_launch = min((task.created_at for task in undecided if task.created_at), default=None)


def weigh(
    rollout: Rollout, suspect: Diagnosis, lead: Failure, failures: Sequence[Failure], grace_ends: datetime
) -> Conviction | None:
    """For a release of which no task has outlived the failed ones. None if more rounds must decide."""
    alike = [each for each in failures if each.cause is lead.cause]
    lost = _first_launches_lost(rollout, alike)
    if not lost or (lead.cause in HEALTH_CHECKS and rollout.healthy):
        return None
    tally = f"Its first {counted(len(lost), 'task')} failed"
    # The default grace is for what can arrive late. One that a user has chosen covers every cause.
    own_fault_from = grace_ends if "grace" in rollout.settings.model_fields_set else rollout.started_at
    cause = proof.sharpen(rollout, lead).cause if lead.cause is Cause.APP_CRASHED else lead.cause
    if cause in IN_THE_IMAGE and _image_is_replaced(rollout, lead):
        return None
    if _fails_every_time(rollout, lead, cause):
        return Conviction(f"{tally}, and so would any other: {CAUSES[cause].summary}.", own_fault_from)

    repeated = max(task.created_at or rollout.now for task in lost) >= alike[0].ended_at
    losing_capacity = rollout.serving < rollout.service.desired and rollout.old
    fewer_may_do = (repeated or losing_capacity) and cause not in _MAY_BE_CHANCE
    if rollout.service.desired < 2 or len(lost) < (_IF_EXPLAINED if fewer_may_do else _BEYOND_CHANCE):
        return None
    reported = alike[0].ended_at + _OTHERS_REPORT
    findings = rollout.investigate(suspect)
    if _cannot_heal(rollout, lead, cause, findings):
        return Conviction(f"{tally}, from a fault that waiting cannot mend.", max(own_fault_from, reported))
    # These are found by reading the account as it is now, and not from what a task once met.
    standing = IN_SURROUNDINGS | {each.reason for each in rollout.seen.foreseen}
    if any(each.confirmed and each.reason in standing for each in findings):
        return Conviction(f"{tally}, and what is in their way is still there.", max(grace_ends, reported))
    if len(lost) < _BEYOND_CHANCE:
        return None
    if (repeated or cause in HEALTH_CHECKS) and _only_the_release_fails(rollout, cause, lost, grace_ends):
        return Conviction(f"{tally}, even after the grace, while the old ones are healthy.", reported)
    return None


def lies_in_the_release(rollout: Rollout, diagnosis: Diagnosis, findings: Sequence[Finding]) -> bool:
    """Whether a finding or the log pins the failures on the release, which no shared outage would."""
    failures = rollout_failures(rollout)
    if not failures or not diagnosis.cause or diagnosis.undeployed or diagnosis.rollback_by:
        return False
    return _cannot_heal(rollout, leading(failures, rollout.service.desired), diagnosis.cause, findings)


def _first_launches_lost(rollout: Rollout, failures: Sequence[Failure]) -> list[Task]:
    """The tasks launched before the first that has not failed. The quickest to die are no fair sample."""
    if rollout.now - rollout.started_at > STOPPED_TASKS_KEPT:
        return []
    failed = {each.task.arn for each in failures if each.task}
    if failed and failures[-1].cause in HEALTH_CHECKS:  # ECS is about to stop these too
        sick = (task for task in rollout.new if rollout.health_of(task) is False)
        failed |= {task.arn for task in sick if task.lifetime(rollout.now) > rollout.health_grace}
    others = (task.created_at or rollout.started_at for task in rollout.new if task.arn not in failed)
    cut_off = min(others, default=rollout.now)
    return [task for task in rollout.new if task.created_at and task.created_at < cut_off]


def _fails_every_time(rollout: Rollout, lead: Failure, cause: Cause) -> bool:
    """One container instance may differ from the next, and a script may reach a bad command only at times."""
    never_runs = cause is Cause.IMAGE_INCOMPATIBLE or (cause is Cause.COMMAND_INVALID and not lead.ran)
    return never_runs and not rollout.service.on_hosts


def _cannot_heal(rollout: Rollout, lead: Failure, cause: Cause, findings: Sequence[Finding]) -> bool:
    revision = rollout.revision
    if not revision or any(each.reason in MAY_PASS for each in findings):
        return False
    reads_files = any({"environmentFiles", "mountPoints"} & {*path.split(".")} for path in revision.fields)
    if cause is Cause.APP_CRASHED and reads_files:
        return False  # what they hold can change under a revision
    confirmed = any(each.confirmed and each.reason in IN_THE_RELEASE for each in findings)
    crashed_by_itself = cause is Cause.APP_CRASHED and proof.is_program_error(rollout, lead)
    return cause in IN_THE_IMAGE or confirmed or crashed_by_itself


def _image_is_replaced(rollout: Rollout, lead: Failure) -> bool:
    containers = rollout.revision.containers if rollout.revision else ()
    images = (rollout.lookups.image(each.image).value for each in containers)
    return any(image and image.pushed_at and image.pushed_at > lead.launched_at for image in images)


def _only_the_release_fails(
    rollout: Rollout, cause: Cause, lost: Sequence[Task], grace_ends: datetime
) -> bool:
    if CAUSES[cause].blame is not Blame.RELEASE or CAUSES[cause].patience or not rollout.in_flight:
        return False
    if cause in HEALTH_CHECKS and any(task.lifetime(rollout.now) > rollout.time_to_fail for task in lost):
        return False  # it may have passed them at first, and then met an outage
    tried_late = any(
        (task.started_at or task.created_at or rollout.started_at) >= grace_ends for task in lost
    )
    undecided = rollout.seen.undecided_launch if cause in HEALTH_CHECKS else None
    judged_late = bool(undecided) and any(task.created_at == undecided for task in lost)
    return (tried_late or judged_late) and any(rollout.health_of(task) for task in rollout.old)
