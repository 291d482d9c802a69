"""Whether a service that has served now has too few healthy tasks."""

from datetime import timedelta

from ecs_medic.diagnosis import history
from ecs_medic.diagnosis.failures import task_failures
from ecs_medic.diagnosis.rollout import Rollout
from ecs_medic.model.vocabulary import HEALTH_CHECKS

LONGEST_IF_DOWN = timedelta(minutes=5)  # to wait in silence for what may come right by itself


def capacity_lost(rollout: Rollout) -> bool:
    service = rollout.service
    # Where tasks fail their checks, a replacement that has yet to pass one is no sign of recovery.
    unchecked = {
        each.task.revision
        for each in task_failures(rollout, rollout.tasks)
        if each.task and each.cause in HEALTH_CHECKS
    }
    doomed = sum(
        task.running and task.revision in unchecked and rollout.health_of(task) is None
        for task in rollout.tasks
    )
    serving = rollout.serving - doomed if rollout.tasks else service.running
    if not service.desired or serving >= min(service.desired, max(1, service.limits.floor)):
        return False
    return bool(service.others or rollout.seen.held or rollout.seen.rollback_by or history.last_good(rollout))
