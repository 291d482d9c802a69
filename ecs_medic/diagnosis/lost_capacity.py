"""Whether a service that has served now has too few healthy tasks."""

from collections.abc import Sequence
from datetime import timedelta

from ecs_medic.diagnosis import history
from ecs_medic.diagnosis.crash_loop import WORKED
from ecs_medic.diagnosis.failures import Failure, leading, task_failures
from ecs_medic.diagnosis.rollout import Rollout
from ecs_medic.model.diagnosis import Diagnosis
from ecs_medic.model.vocabulary import Verdict
from ecs_medic.model.wording import span

LONGEST_IF_DOWN = timedelta(minutes=5)  # to wait in silence for what may come right by itself
_LONGEST_WITH_NO_TASK = timedelta(minutes=10)


def capacity_lost(rollout: Rollout) -> bool:
    service = rollout.service
    # Where tasks start and then fail, a replacement that is not yet healthy is no sign of recovery.
    unchecked = {e.task.revision for e in task_failures(rollout, rollout.tasks) if e.task and e.ran}
    doomed = sum(
        task.running and task.revision in unchecked and rollout.health_of(task) is None
        for task in rollout.tasks
    )
    serving = rollout.serving - doomed if rollout.tasks else service.running
    if not service.desired or serving >= min(service.desired, max(1, service.limits.floor)):
        return False
    return bool(service.others or rollout.seen.held or rollout.seen.rollback_by or history.last_good(rollout))


def unless_down_too_long(rollout: Rollout, diagnosis: Diagnosis, failures: Sequence[Failure]) -> Diagnosis:
    """Each new cause or deployment has a wait of its own, and together they must not put off a page."""
    if diagnosis.verdict in (Verdict.STUCK, Verdict.HEALTHY) or not failures:
        return diagnosis
    if any(map(rollout.health_of, rollout.tasks)) or not capacity_lost(rollout):
        return diagnosis
    served = (t for t in rollout.tasks if t.lifetime(rollout.now) >= WORKED + rollout.time_to_fail)
    served_until = max((task.ended_at or rollout.now for task in served), default=failures[0].launched_at)
    # A launch can take minutes to fail, and the service is down for those too.
    lost = (each for each in task_failures(rollout, rollout.tasks) if each.ended_at >= served_until)
    down_for = rollout.now - min((max(each.launched_at, served_until) for each in lost), default=rollout.now)
    if down_for < _LONGEST_WITH_NO_TASK:
        return diagnosis
    lead = leading(failures, rollout.service.desired)
    return Diagnosis(
        Verdict.STUCK,
        f"No task has stayed healthy for {span(down_for)}.",
        lead.cause,
        (lead.evidence,),
        doubt="the deployment may yet come right",
        failing=diagnosis.failing,
        undeployed=diagnosis.undeployed,
        rollback_by=diagnosis.rollback_by,
        recheck_at=diagnosis.recheck_at,
    )
