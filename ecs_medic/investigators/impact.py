"""How many of a service's tasks are healthy, and of which revisions."""

from collections import Counter

from ecs_medic.diagnosis.rollout import Rollout
from ecs_medic.model.service import last_part
from ecs_medic.model.wording import counted


def impact(rollout: Rollout) -> tuple[int | None, str]:
    if rollout.lookups.tasks().value is None:
        return None, ""
    twins = {task.arn for task in rollout.old if task.revision == rollout.seen.revision}
    by_revision = Counter(
        f"{'the earlier deployment of ' if task.arn in twins else ''}{last_part(task.revision)}"
        for task in rollout.tasks
        if rollout.health_of(task)
    )
    serving = by_revision.total()
    shares = ", ".join(f"{count} of {name}" for name, count in by_revision.most_common())
    said = f"{counted(serving, 'healthy task')} of the {rollout.service.desired} wanted"
    return serving, f"{said}: {shares}." if shares else f"{said}."
