"""Sets a new service that cannot start to 0 tasks, so that its stack can finish, and resumes it later."""

from dataclasses import dataclass
from datetime import datetime

from ecs_medic.diagnosis.capacity import LAUNCH_BACKOFF
from ecs_medic.diagnosis.proof import could_start
from ecs_medic.diagnosis.rollout import Rollout
from ecs_medic.model.service import Service
from ecs_medic.model.vocabulary import Action, Blame
from ecs_medic.model.wording import counted
from ecs_medic.remedies.case import Case, Journal, ServiceScope, Situation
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
class Parking(SettingCommand):
    revision: str
    proven: bool  # what its tasks lacked is known, so its coming can be seen
    stack: str
    operation: str

    setting = "the desired count"
    value = 0


class Park(ServiceLender[Parking]):
    action = Action.PARK
    done = "it is scaled to 0 tasks"
    command_type = Parking

    def propose(self, case: Case) -> Propose[Parking] | Refuse | None:
        rollout, service = case.rollout, case.rollout.service
        owner = rollout.lookups.owner().value
        # A replacement looks new too, but parking it would let the clean-up delete the old service.
        if not owner or not owner.deploying or owner.root.status != "CREATE_IN_PROGRESS":
            return None
        root = owner.root
        ways_out = (
            case.update_service("--desired-count", 0),
            case.command("cloudformation", "delete-stack", "--stack-name", root.name),
        )
        situation = f"The stack {root.name} is being created, which cannot be cancelled"
        notes = (
            "Your options: fix the cause while the stack waits; set the count to 0, so that the stack "
            "completes, and raise it afterwards; or delete the stack.",
        )
        if case.blame is not Blame.RELEASE or rollout.healthy or service.daemon or service.others:
            return Refuse(f"{situation}.", notes=notes)
        reason = f"{situation}. It can complete if the service is kept at 0 tasks until they can start."
        proven = case.diagnosis.proven and case.diagnosis.failing
        command = Parking(service.desired, service.current.revision, proven, root.id, root.operation)
        return Propose(self.action, reason, root.id, ways_out, notes, command=command)

    def validate(self, command: Parking, scope: ServiceScope) -> Refuse | None:
        stack = scope.lookups.stack(command.stack).result()
        if not stack or not stack.is_at(command.operation, "CREATE_IN_PROGRESS"):
            return Refuse("the stack's operation has changed since the diagnosis")
        return None

    def write(self, command: Parking, value: int, service: Service, writer: Writer) -> str:
        _, cluster, name = service.id
        return request_id(writer.ecs.update_service(cluster=cluster, service=name, desiredCount=value))

    def in_effect(self, command: Parking, service: Service) -> bool:
        return service.desired == 0

    def follow(self, command: Parking, repair: Repair, situation: Situation) -> Aftermath:
        return Aftermath(needs_time=is_recent(repair, situation, LAUNCH_BACKOFF))

    def describe(self, command: Parking) -> str:
        return f"parked at 0 of {counted(command.before, 'task')}"

    def undoing_option(self, command: Parking, service: Service) -> tuple[object, ...]:
        return "--desired-count", command.before

    def term(self, loan: ServiceLoan, situation: Situation, rollout: Rollout) -> Review:
        if situation.status.recalled or _can_resume(rollout, self.command_of(loan), loan.at):
            return Review(loan, due=True)
        if situation.now - loan.at > LONGEST_LOAN:
            return self.overdue(loan, situation, rollout, "its tasks still could not start")
        return Review(loan)

    def before_revert(self, journal: Journal) -> None:
        if seen := journal.status.memory.rollout:
            seen.forgiven_at = journal.now
            journal.save()


def _can_resume(rollout: Rollout, parking: Parking, parked_at: datetime) -> bool:
    """Whether what was missing has come, or there is something new to try."""
    if not rollout.revision or could_start(rollout.lookups, rollout.revision.arn).obstacle:
        return False
    images = (rollout.lookups.image(each.image).value for each in rollout.revision.containers)
    pushed = any(image and image.pushed_at and image.pushed_at > parked_at for image in images)
    return parking.proven or pushed or rollout.revision.arn != parking.revision
