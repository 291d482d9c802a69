"""Widens the minimum or maximum percent for one rollout, and restores it."""

import json
from dataclasses import dataclass
from typing import Any

from ecs_medic.diagnosis import capacity
from ecs_medic.diagnosis.rollout import Rollout
from ecs_medic.diagnosis.standstill import only_for_distinct_hosts
from ecs_medic.model.service import MAXIMUM, MINIMUM, Service
from ecs_medic.model.tasks import Needs
from ecs_medic.model.vocabulary import Action, Blame, Cause
from ecs_medic.model.wording import counted
from ecs_medic.remedies.case import Case, Situation
from ecs_medic.remedies.plan import Propose, Refuse
from ecs_medic.remedies.protocol import (
    LONGEST_LOAN,
    Aftermath,
    Review,
    Writer,
    is_recent,
    request_id,
)
from ecs_medic.remedies.service_loan import ServiceLender, SettingCommand
from ecs_medic.status.repair import Repair, ServiceLoan


@dataclass(frozen=True)
class Percentage(SettingCommand):
    key: str
    after: int

    @property
    def setting(self) -> str:
        return self.key

    @property
    def value(self) -> int:
        return self.after


class RelaxLimits(ServiceLender[Percentage]):
    action = Action.RELAX_LIMITS
    done = "its deployment limits are relaxed"
    command_type = Percentage
    makes_room = "relax its deployment limits"

    def propose(self, case: Case) -> Propose[Percentage] | Refuse | None:
        service, cause = case.rollout.service, case.diagnosis.cause
        limits = service.limits
        if case.blame is not Blame.ROOM or cause is Cause.NO_CONTAINER_INSTANCES or not limits.desired:
            return None
        if not service.rolling or service.daemon or not service.others or service.current.state == "FAILED":
            return None
        if cause is Cause.DEPLOYMENT_LIMITS and _could_start_one(case):
            key, value, effect = MAXIMUM, limits.maximum_to_start_one, "one extra task start"
        elif limits.floor < limits.desired or not _stopping_one_makes_room(case):
            return None
        else:
            key, value, effect = MINIMUM, limits.minimum_to_stop_one, "one old task stop first"
        if means_downtime(value):
            why = f"With {counted(limits.desired, 'task')}, only a {MINIMUM} of 0 would do, with downtime."
            return Refuse(why)
        by_hand = case.update_service("--deployment-configuration", json.dumps(_with(service, key, value)))
        before = limits.minimum_percent if key == MINIMUM else limits.maximum_percent
        reason = f"A {key} of {value} instead of {before} lets {effect}."
        return Propose(self.action, reason, None, (by_hand,), command=Percentage(before, key, value))

    def write(self, command: Percentage, value: int, service: Service, writer: Writer) -> str:
        (_, cluster, name), limits = service.id, _with(service, command.key, value)
        return request_id(
            writer.ecs.update_service(cluster=cluster, service=name, deploymentConfiguration=limits)
        )

    def in_effect(self, command: Percentage, service: Service) -> bool:
        return bool(service.configuration.get(command.key) == command.after)

    def follow(self, command: Percentage, repair: Repair, situation: Situation) -> Aftermath:
        recent = is_recent(repair, situation, capacity.LAUNCH_BACKOFF)
        return Aftermath(needs_time=recent and not situation.diagnosis.failing)

    def describe(self, command: Percentage) -> str:
        return "relaxed deployment limits"

    def undoing_option(self, command: Percentage, service: Service) -> tuple[object, ...]:
        restored = _with(service, command.key, command.before)
        refused = restored.get(MINIMUM) == restored.get(MAXIMUM)
        return () if refused else ("--deployment-configuration", json.dumps(restored))

    def term(self, loan: ServiceLoan, situation: Situation, rollout: Rollout) -> Review:
        # A rollback of the relaxed rollout needs the same leeway, so the loan lasts until all is steady.
        superseded = rollout.seen.key != loan.rollout and not situation.diagnosis.rollback_by
        return Review(loan, due=superseded or situation.now - loan.at > LONGEST_LOAN, while_needed=True)


def means_downtime(percent: int) -> bool:
    return percent == 0


def _stopping_one_makes_room(case: Case) -> bool:
    """Otherwise a lower minimum would cost a serving task and gain nothing."""
    rollout, new = case.rollout, case.rollout.revision
    if case.diagnosis.cause is Cause.PLACEMENT_CONSTRAINT and not only_for_distinct_hosts(rollout):
        return False
    free = {host.arn: host.free for host in capacity.usable_hosts(rollout) if host.size.memory}
    placed = [task for task in rollout.old if task.running and task.host in free]
    if not new or not placed:
        return True
    for task in placed:
        old, now_free = rollout.lookups.revision(task.revision).value, free[task.host]
        held = old.needs if old else Needs()
        freed = Needs(now_free.cpu + held.cpu, now_free.memory + held.memory, now_free.ports - held.ports)
        if not capacity.obstacle(new.needs, freed):
            return True
    return False


def _could_start_one(case: Case) -> bool:
    from_hosts = case.rollout.service.on_hosts and case.rollout.service.desired > 1
    return not from_hosts or not capacity.lack_of_room(case.rollout)


def _with(service: Service, key: str, value: int) -> Any:
    """ECS is reported to keep what is left out, but does not promise to, so all that can be is sent."""
    configuration = {**service.configuration, key: value}
    if any(hook.get("roleArn") for hook in configuration.get("lifecycleHooks", [])):
        del configuration["lifecycleHooks"]  # naming a role needs iam:PassRole for it
    return configuration
