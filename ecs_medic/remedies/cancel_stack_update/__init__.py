"""Cancels the root stack's update, when that update is what is deploying the service."""

import hashlib
from dataclasses import replace
from datetime import timedelta

from ecs_medic.model.lookups import ignoring
from ecs_medic.model.ownership import Stack
from ecs_medic.model.service import ServiceId
from ecs_medic.model.vocabulary import Action, Mode, Verdict
from ecs_medic.model.wording import span
from ecs_medic.remedies.cancel_stack_update.proposal import Cancel, propose, why_no_leave
from ecs_medic.remedies.case import Attempt, Case, ServiceScope, Situation
from ecs_medic.remedies.plan import Defer, Propose, Refuse
from ecs_medic.remedies.protocol import (
    Aftermath,
    Escalation,
    Remedy,
    Role,
    Writer,
    request_id,
)
from ecs_medic.status.repair import Repair

_ROLLBACK_ENDS = timedelta(hours=1)


class CancelStackUpdate(Remedy[Cancel]):
    action = Action.CANCEL_STACK_UPDATE
    role = Role.STACK
    writes = ("cloudformation:CancelUpdateStack",)
    done = "its stack update is cancelled"
    command_type = Cancel
    goes_back = True

    def propose(self, case: Case) -> Propose[Cancel] | Refuse | Defer | None:
        return propose(case)

    def claim(self, command: Cancel) -> str:
        return f"cancel/{command.operation}"

    def also_deploys(self, command: Cancel) -> list[ServiceId]:
        return [ServiceId.from_key(key) for key in command.siblings]

    def validate(self, command: Cancel, scope: ServiceScope) -> Refuse | None:
        for key, deployment in command.siblings.items():
            sibling = ServiceId.from_key(key)
            found = scope.lookups.other_service(sibling).result()
            if why := why_no_leave(sibling, scope.settings_of_other(sibling), scope.install, Mode.REPAIR):
                return Refuse(f"it would also roll {sibling.label} back, {why}")
            if found and found[0].current.id != deployment:
                return Refuse(f"a new deployment of {sibling.label} has begun")
        stack = scope.lookups.stack(command.stack).result()
        if not stack or not stack.is_at(command.operation, "UPDATE_IN_PROGRESS"):
            return Refuse("the stack's operation has changed since the diagnosis")
        return None

    def apply(self, command: Cancel, writer: Writer, attempt: Attempt) -> str:
        # The token makes a repeated call harmless, and marks the stack's events as ours.
        token = f"ecs-medic-{hashlib.sha256(command.operation.encode()).hexdigest()[:32]}"
        attempt.checkpoint()
        with ignoring("TokenAlreadyExistsException"):
            return request_id(
                writer.cloudformation.cancel_update_stack(StackName=command.stack, ClientRequestToken=token)
            )
        return ""

    def is_applied(self, command: Cancel, repair: Repair, situation: Situation) -> bool:
        stack = situation.lookups.stack(command.stack).value
        return bool(stack and "ROLLBACK" in stack.status)

    def follow(self, command: Cancel, repair: Repair, situation: Situation) -> Aftermath:
        aftermath = super().follow(command, repair, situation)
        if not (stack := situation.lookups.stack(command.stack).value):
            return aftermath
        return replace(
            aftermath,
            unsettled=stack.rolling_back or stack.gave_up,
            escalation=_escalation(stack, repair, situation),
        )


def _escalation(stack: Stack, repair: Repair, situation: Situation) -> Escalation | None:
    """A rollback that has failed or hangs needs a person, even if this service is well again."""
    name = ("--stack-name", stack.name)
    events = situation.command("cloudformation", "describe-stack-events", *name, "--max-items", 20)
    if stack.status.endswith("_FAILED"):
        verb = "continue-update-rollback" if "ROLLBACK" in stack.status else "rollback-stack"
        why = f"After the cancel, the stack {stack.name} is {stack.status}. {stack.status_reason}".strip()
        refusal = Refuse(why, events, *situation.resuming(verb, stack.name))
        return Escalation(f"{stack.status}/{repair.rollout}", "has a stack whose rollback failed", refusal)
    waited = situation.now - (repair.written_at or situation.now)
    if stack.rolling_back and waited > _ROLLBACK_ENDS and situation.diagnosis.verdict is Verdict.HEALTHY:
        refusal = Refuse(
            f"The stack {stack.name} is still rolling back, {span(waited)} after the cancel.", events
        )
        return Escalation(f"hangs/{repair.rollout}", "has a stack whose rollback hangs", refusal)
    return None
