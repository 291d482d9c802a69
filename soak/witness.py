"""Stands on the AWS side of a run, and notes how things stood at each of the product's writes."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ecs_medic.simulator.faults import CallFault, Faults
from ecs_medic.simulator.gateway import caller
from ecs_medic.simulator.record import INTAKE, READS, Call, Invocation
from ecs_medic.simulator.simulation import Simulation
from ecs_medic.simulator.world.records import RolloutRecord, Write
from ecs_medic.simulator.world.state import Service, Task
from soak.ailments import Ailments
from soak.revisions import Move, could_be_shared, failed, moves_of_a_cancel, why_not_the_way_back
from soak.rules import Rules, rules_for

# No AWS write that the product makes is conditional. This is how old its last read may be.
RACE_SECONDS = 10.0


class Standing(NamedTuple):
    name: str
    rollout: RolloutRecord | None
    desired: int
    healthy: int
    floor: int
    limits: tuple[int, int]
    gained_at: float | None  # when it last gained ground that it still holds
    running: frozenset[int]  # the revisions of its healthy tasks
    returns_errors: bool = False


@dataclass(frozen=True)
class Deed:
    """A write that changed something."""

    write: Write
    invocation: Invocation
    service: str  # whose watcher made it
    rules: Rules
    before: Standing
    after: Standing
    in_stack: tuple[Standing, ...]  # the other services that a cancel takes back
    group: str
    units: int  # the change in the group's desired capacity
    earlier_calls: tuple[Call, ...]
    settings_changed_at: float
    moves: tuple[tuple[Move, Rules], ...]  # of a cancel
    wrong_way: str  # what is wrong with the revision that it deploys, as a way back
    looked_wrong: str  # the same, without the tasks that failed in the gap before the write

    @property
    def at(self) -> float:
        return self.write.at

    @property
    def repair(self) -> str:
        """The repair that this starts, going by its effects. Empty for a repayment."""
        effects, rollout = self.write.effects, self.after.rollout
        if "cancel_stack" in effects:
            return "cancel_stack_update"
        if "grow_group" in effects:
            return "add_capacity"
        if "set_count" in effects and self.after.desired < self.before.desired:
            return "park"
        (least, most), (was_least, was_most) = self.after.limits, self.before.limits
        if least < was_least or most > was_most:
            return "relax_limits"
        if rollout and {"update_revision", "stop_deployment", "force_deployment"} & set(effects):
            # An earlier revision, or one that still serves, is a way back though it never completed.
            earlier = self.before.rollout and rollout.revision < self.before.rollout.revision
            back = rollout.rollback or earlier or rollout.revision in self.before.running
            forward = "update_revision" in effects and not back
            return "roll_forward" if forward else "roll_back"
        return ""

    def could_not_see(self, changed_at: float, read: str, about: str = "") -> bool:
        """Whether a change came after a timely last read, or AWS answered that read with older data."""
        reads = (
            e for e in reversed(self.earlier_calls) if e.operation == read and about in str(e.parameters)
        )
        last = next(reads, None)
        if not last or last.error or self.at - last.at > RACE_SECONDS:
            return False
        seen_at = last.at - (Faults.stale_seconds if last.fault == CallFault.STALE else 0)
        return seen_at <= changed_at <= self.at

    def __str__(self) -> str:
        return f"{self.write.operation} for {self.service} at {self.at:.0f} s"


@dataclass
class Witness:
    run: Simulation
    faults: Faults
    deeds: list[Deed] = field(default_factory=list)
    settings_changed_at: float = 0.0
    first_failures: dict[str, float] = field(default_factory=dict)  # by service
    first_shareable: dict[str, float] = field(default_factory=dict)  # not proved a release's own

    def __post_init__(self) -> None:
        world = self.run.world
        self._parameters = dict(self.run.scenario.settings)
        self.ailments = Ailments(world, self.rules)
        self._tasks: dict[Task, None] = {}  # every one that there has been
        self._calls: dict[int, list[Call]] = {}
        self._on_call, self._call = self.faults.on_call, world.call
        self.faults.on_call = self._note_call  # type: ignore[method-assign]
        world.call = self._note_write  # type: ignore[method-assign]
        world.on_setting = self._note_setting

    def rules(self, name: str) -> Rules:
        return rules_for(self._parameters, self.run.world.services[name].cluster.name, name)

    def calls_of(self, invocation: Invocation) -> list[Call]:
        return self._calls.get(id(invocation), [])

    def unit(self, name: str) -> str:
        """A service's root stack, or the service itself."""
        world = self.run.world
        stack = world.services[name].spec.stack
        return world.stacks[stack].root.name if stack else name

    def note_failures(self) -> None:
        """ECS forgets a stopped task after an hour, so this must be called more often than that."""
        self.ailments.note()
        self._every_task()
        for name, service in self.run.world.services.items():
            ends = [each.times["stoppingAt"] for each in (*service.stopped, *service.tasks) if failed(each)]
            if ends or service.primary.failed_tasks:
                self.first_failures.setdefault(name, min(ends, default=service.primary.created_at))
            for task in (each for each in service.stopped if failed(each)):
                if name not in self.first_shareable and could_be_shared(self.run.world, task):
                    self.first_shareable[name] = task.times["stoppingAt"]

    def _every_task(self) -> list[Task]:
        self._tasks |= dict.fromkeys(self.run.world.tasks.values())
        return list(self._tasks)

    def _note_setting(self, name: str, text: str | None) -> None:
        self.run.put_setting(name, text)
        self.settings_changed_at = self.run.world.now
        self._parameters.pop(name, None)
        self._parameters |= {} if text is None else {name: text}

    def _note_call(self, call: Call) -> CallFault | None:
        if call.caller != INTAKE:  # which is no function
            self._calls.setdefault(id(_running()), []).append(call)
        return self._on_call(call)

    def _note_write(self, service: str, operation: str, params: Any, *rest: Any, **named: Any) -> Any:
        if not caller.get() or operation.startswith(READS):
            return self._call(service, operation, params, *rest, **named)
        world, invocation = self.run.world, _running()
        name = invocation.event["service"].rpartition("/")[2]
        before, sizes = self._standing(name), {key: group.desired for key, group in world.groups.items()}
        in_stack = tuple(self._standing(n) for n in world.services if self.unit(n) == self.unit(name))
        tasks, live = self._every_task(), world.services[name]
        leaving, root = live.primary.definition, world.stacks.get(self.unit(name))
        moved = moves_of_a_cancel(world, root, tasks) if root and operation == "CancelUpdateStack" else ()
        moves = tuple((each, self.rules(each.service)) for each in moved)
        reply = self._call(service, operation, params, *rest, **named)
        if (write := world.writes[-1]).effects:
            group = write.target if write.target in sizes else ""
            units = world.groups[group].desired - sizes[group] if group else 0
            earlier = tuple(self.calls_of(invocation)[:-1])
            facts = (self.rules(name), before, self._standing(name), in_stack, group, units, earlier)
            moves_on = live.primary.definition is not leaving
            wrong = why_not_the_way_back(world, live, leaving, tasks, world.now) if moves_on else ""
            looked = wrong and why_not_the_way_back(world, live, leaving, tasks, world.now - RACE_SECONDS)
            self.deeds.append(
                Deed(write, invocation, name, *facts, self.settings_changed_at, moves, wrong, looked)
            )
        return reply

    def _standing(self, name: str) -> Standing:
        service = self.run.world.services[name]
        rollout, limits = next(reversed(service.rollouts), None), service.configuration
        percents = (limits["minimumHealthyPercent"], limits["maximumPercent"])
        gained_at = self._gained_at(service, rollout) if rollout else None
        erring = any(task.error_share for task in service.primary.tasks)
        counts = (service.desired, service.healthy, service.floor)
        running = frozenset(each.deployment.definition.number for each in service.tasks if each.healthy)
        return Standing(name, rollout, *counts, percents, gained_at, running, erring)

    def _gained_at(self, service: Service, rollout: RolloutRecord) -> float | None:
        """Once a task has failed, only a new high in healthy tasks counts, and only if they will last."""
        primary, now = service.primary, self.run.now
        tasks = [each for each in (*service.stopped, *primary.tasks) if each.deployment is primary]
        if not primary.breaker_count and not any(failed(each) for each in tasks):
            unblemished = rollout.outcome != "failed"
            return max(rollout.at, service.last_progress_at or 0) if unblemished else None
        lasting = sum(each.healthy and not each.fault for each in tasks)
        if rollout.outcome == "failed" or not lasting or lasting < primary.best[0]:
            return None
        samples = self.run.world.samples.get(service.name, [])
        return next((s.at for s in samples if s.at > rollout.at and s.new_healthy >= lasting), now)


def _running() -> Invocation:
    invocation: Invocation = caller.get().invocation  # type: ignore[union-attr]
    return invocation
