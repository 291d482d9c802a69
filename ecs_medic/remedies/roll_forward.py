"""Moves a service off a deregistered revision, to the one that was meant for it."""

from dataclasses import dataclass, replace

from ecs_medic.diagnosis.history import was_deployed
from ecs_medic.diagnosis.proof import could_start
from ecs_medic.model.service import last_part
from ecs_medic.model.vocabulary import Action
from ecs_medic.remedies.case import Attempt, Case, Situation
from ecs_medic.remedies.overwriting import admit_overwriting
from ecs_medic.remedies.plan import Command, Propose, Refuse
from ecs_medic.remedies.protocol import (
    Aftermath,
    Remedy,
    Role,
    Writer,
    request_id,
)
from ecs_medic.status.repair import Repair


@dataclass(frozen=True)
class Successor(Command):
    revision: str


class RollForward(Remedy[Successor]):
    action = Action.ROLL_FORWARD
    role = Role.SERVICE
    writes = ("ecs:UpdateService", "iam:PassRole")
    done = "it is being rolled forward"
    command_type = Successor

    def propose(self, case: Case) -> Propose[Successor] | Refuse | None:
        successor, lookups = case.diagnosis.successor, case.rollout.lookups
        if not successor:
            return None
        name = last_part(successor)
        by_hand = case.update_service("--task-definition", name)
        history, owner = lookups.releases(), lookups.owner().value
        if history.error:
            return Refuse(f"Whether {name} has failed here could not be read ({history.error}).", by_hand)
        # Whether it failed or was left on purpose, the service has been there and has come back.
        if (
            any(each.revision == successor for each in history.value or [])
            or successor in case.rollout.memory.served
        ):
            return Refuse(
                f"{name} was deployed here before and did not stay. Register a revision that works."
            )
        if owner and owner.root.status.endswith("_IN_PROGRESS"):
            return Refuse(
                f"The stack {owner.root.name} is being changed, and may update the service.", by_hand
            )
        if (start := could_start(lookups, successor)).obstacle:
            return Refuse(f"The service is not moved to {name}, which {start.verdict}.")
        reason = f"{name} replaced the deregistered revision, and it can start."
        return Propose(self.action, reason, successor, (by_hand,), command=Successor(successor))

    def apply(self, command: Successor, writer: Writer, attempt: Attempt) -> str:
        _, cluster, name = attempt.service_id
        attempt.checkpoint()
        return request_id(
            writer.ecs.update_service(cluster=cluster, service=name, taskDefinition=command.revision)
        )

    def is_applied(self, command: Successor, repair: Repair, situation: Situation) -> bool:
        rollout = situation.rollout
        return rollout is not None and was_deployed(
            rollout, repair.rollout, [command.revision], repair.intended_at
        )

    def follow(self, command: Successor, repair: Repair, situation: Situation) -> Aftermath:
        arrived = situation.rollout is not None and situation.rollout.seen.revision == command.revision
        aftermath = replace(super().follow(command, repair, situation), began_rollout=arrived)
        return admit_overwriting(aftermath, command.revision, repair, situation)
