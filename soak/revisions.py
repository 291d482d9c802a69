"""What the account shows of each revision: whether it has worked, and whether it has failed."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ecs_medic.simulator.world import World, definitions, stacks, timings
from ecs_medic.simulator.world.records import RolloutRecord
from ecs_medic.simulator.world.stack_state import Stack
from ecs_medic.simulator.world.state import Definition, Service, Task

# One death can be chance, and nobody can be asked to know of one that has only just happened.
_FAILURES_THAT_TELL, _NEWS_TRAVELS = 2, 120.0
_OWN_FAULTS = (
    *("secret_missing", "parameter_missing", "role_missing", "log_group_missing"),
    *("bad_command", "wrong_architecture", "crashes", "out_of_memory"),
)


class Move(NamedTuple):
    """A service that a cancel would take back to the template's revision."""

    service: str
    rollout: RolloutRecord
    objection: str  # to that revision


def failed(task: Task) -> bool:
    return not task.wanted and not task.stopped_reason.startswith("Scaling activity")


def _met_its_fault(task: Task) -> bool:
    """An outage may end it before a slow fault is due."""
    if not task.fault or not failed(task):
        return False
    due = task.image.behaviour.fault_after if task.image and "startedAt" in task.times else 0
    return not due or task.times["stoppingAt"] - task.times["startedAt"] >= (1 - timings.SPREAD) * due


def is_faulty(world: World, definition: Definition) -> bool:
    """Whether it carries a fault of its own, seen yet or not."""
    image = definitions.find_image(world, definition.main["image"])
    return not image or bool(image.behaviour.fault and image.behaviour.fault_share == 1)


def could_be_shared(world: World, task: Task) -> bool:
    """Whether its failure might have a cause that other services have too."""
    image = definitions.find_image(world, task.deployment.definition.main["image"])
    # An outage ends a task before its own fault can: a network's at the pull, and the others once it runs.
    struck = bool(task.service.outages) and ("startedAt" in task.times or "network" in task.service.outages)
    return struck or (image is not None and task.fault not in _OWN_FAULTS)


def objection_to(world: World, definition: Definition, tasks: Iterable[Task]) -> str:
    """Why nobody should go back to it. An outage's failures are not its own."""
    if not definitions.find_image(world, definition.main["image"]):
        return f"revision {definition.number} has no image"
    deaths = sum(
        _met_its_fault(each) and each.times["stoppingAt"] < world.now - _NEWS_TRAVELS
        for each in tasks
        if each.deployment.definition.raw == definition.raw
    )
    if deaths >= _FAILURES_THAT_TELL and is_faulty(world, definition):
        return f"{deaths} tasks of revision {definition.number} had failed"
    return ""


def last_to_work(world: World, service: Service, leaving: Definition) -> tuple[Definition, float] | None:
    """The sound revision that completed last, and when it did."""
    for record in reversed(service.history):
        definition = (record.rollback[2] if record.rollback else record.target).definition
        completed = record.status in ("SUCCESSFUL", "ROLLBACK_SUCCESSFUL")
        if completed and definition.raw != leaving.raw and _is_sound(world, service, definition):
            return definition, record.finished_at or 0
    return None


def _is_sound(world: World, service: Service, definition: Definition) -> bool:
    """Its tag may name a sound image by now, which has never run."""
    ran = [t for t in (*service.stopped, *service.tasks) if t.deployment.definition.raw == definition.raw]
    return not is_faulty(world, definition) and not (ran and all(each.fault for each in ran))


def why_not_the_way_back(
    world: World, service: Service, leaving: Definition, tasks: list[Task], seen_at: float
) -> str:
    """Of the revision that has just been made primary. A copy counts as its original."""
    target = service.primary.definition
    if objection := objection_to(world, target, tasks):
        return objection
    last = last_to_work(world, service, leaving)
    if last and last[0].raw == target.raw:
        return ""
    # One that had not completed, or had yet to show its fault, may have been seen to work since.
    own = (each for each in tasks if each.deployment.definition.raw == target.raw)
    served = (t for t in own if t.healthy or not failed(t) or t.times["stoppingAt"] > seen_at)
    started = (t.times.get("startedAt") for t in served)
    if any(at is not None and (not last or at > last[1]) for at in started):
        return ""
    return f"revision {last[0].number} was the last to work" if last else "it had never been seen to work"


def moves_of_a_cancel(world: World, root: Stack, tasks: list[Task]) -> Iterator[Move]:
    """Going by the events of the update, the first of which holds a resource's former id."""
    since = world.time(root.updated_at)
    for service in world.services.values():
        stack = world.stacks.get(service.spec.stack or "")
        if not stack or stack.root is not root or service.status != "ACTIVE" or not service.rollouts:
            continue
        first = {e["LogicalResourceId"]: e for e in reversed(stack.events) if e["Timestamp"] >= since}
        change = first.get(stacks.logical_id(service.family, "TaskDefinition"))
        if change and stacks.logical_id(service.family, "Service") in first:
            former = definitions.find_definition(world, stack.region, change["PhysicalResourceId"])
            if former and former is not service.primary.definition:
                yield Move(service.name, service.rollouts[-1], objection_to(world, former, tasks))
