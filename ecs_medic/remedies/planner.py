"""Chooses what repair mode would do about a diagnosis."""

from collections.abc import Iterable

from ecs_medic.install import Install
from ecs_medic.model.service import last_part
from ecs_medic.model.vocabulary import Action, Blame, Cause, Verdict
from ecs_medic.remedies.case import Case
from ecs_medic.remedies.plan import NOTHING, Defer, Plan, Propose, Refuse
from ecs_medic.remedies.registry import GOING_BACK, REMEDIES
from ecs_medic.settings.schema import Settings


def decide(case: Case) -> Plan:
    diagnosis = case.diagnosis
    if diagnosis.undone:
        undone = f"The release of {last_part(diagnosis.undone)} was rolled back by {diagnosis.undone_by}"
        return Refuse(f"{undone}, so it is not live.")
    if diagnosis.verdict is not Verdict.STUCK:
        return _joined(case, [_no_remedy(case)]) if diagnosis.unread else NOTHING
    if plan := _owned_by_another(case):
        return plan
    refusals: list[Refuse] = []
    if diagnosis.rollback_by:
        refusals.append(Refuse(f"This is a rollback by {diagnosis.rollback_by}, and is never rolled back."))
    for action, remedy in REMEDIES.items():
        if diagnosis.rollback_by and not remedy.makes_room:
            continue
        plan = remedy.propose(case)
        if isinstance(plan, Defer):
            return plan
        if isinstance(plan, Propose):
            why = (
                _already_tried(case, action)
                or _doubt(case, remedy.needs_diagnosis)
                or why_not_allowed(action, case.rollout.settings, case.install)
            )
            if not why:
                return plan
            notes = (f"If it were used: {plan.reason}", *plan.notes)
            plan = Refuse(f"Not repaired by {action}, because {why}.", *plan.commands, notes=notes)
        if plan and (_already_tried(case, action) or _opted_out(case, action)):
            plan = Refuse(plan.reason)
        refusals += [plan] if plan else []
    return _joined(case, refusals or [_no_remedy(case)])


def why_not_allowed(action: Action, settings: Settings, install: Install) -> str:
    if action not in settings.allow:
        return "it is not in this service's `allow` setting"
    return "" if action in install.actions else "this install has no rights for it (the `actions` option)"


def _doubt(case: Case, needs_diagnosis: bool) -> str:
    owner = case.rollout.lookups.owner()
    if owner.error:
        return f"whether a stack is deploying the service could not be read ({owner.error})"
    if owner.value and owner.value.root.rolling_back and not case.diagnosis.rollback_by:
        return f"the stack {owner.value.root.name} is rolling back, and may yet move the service"
    weighs = needs_diagnosis or case.diagnosis.unread
    return (case.diagnosis.doubt if weighs else "") or case.status.doubt


def _already_tried(case: Case, action: Action) -> str:
    same = GOING_BACK if action in GOING_BACK else (action,)
    tried = case.status.incident.tried_for(case.rollout_key) if case.status.incident else set()
    if action in tried:
        return "it has been tried once for this deployment"
    return next(
        (f"{each} has been tried, and a release is undone only once" for each in same if each in tried), ""
    )


def _opted_out(case: Case, action: Action) -> bool:
    """Someone has forbidden it, which is more than not having asked for it."""
    return action in Settings().allow and action not in case.rollout.settings.allow


def _owned_by_another(case: Case) -> Plan | None:
    service = case.rollout.service
    if service.controller == "CODE_DEPLOY":
        if case.diagnosis.undeployed or _opted_out(case, Action.ROLL_BACK):
            return _joined(case, [Refuse("CodeDeploy controls this service's deployments.")])
        deployment = service.current.external_id or "DEPLOYMENT_ID"
        stop = case.command(
            "deploy", "stop-deployment", "--deployment-id", deployment, "--auto-rollback-enabled"
        )
        return Refuse("CodeDeploy controls this service's deployments.", stop)
    if service.controller != "ECS":
        return _joined(case, [Refuse("An external controller owns this service's deployments.")])
    if service.express:
        return _joined(case, [Refuse("ECS manages this Express service's resources itself.")])
    return None


def _no_remedy(case: Case) -> Refuse:
    if case.diagnosis.cause is Cause.TASKS_PROTECTED:
        service, old = case.rollout.service.id, [task.id for task in case.rollout.old if task.running][:10]
        lift = ("--cluster", service.cluster, "--no-protection-enabled", "--tasks", *old)
        reason = "The deployment goes on by itself once the protection ends."
        return Refuse(reason, *([case.command("ecs", "update-task-protection", *lift)] if old else []))
    if case.diagnosis.undeployed and not case.diagnosis.error_rate:
        return Refuse(f"There is no release to roll back: {case.diagnosis.doubt}.")
    if case.blame is Blame.SURROUNDINGS:
        return Refuse("The fault is outside the release, so a rollback would not fix it.")
    return Refuse(f"Not repaired, because {case.diagnosis.doubt or 'no repair fits this cause'}.")


def _joined(case: Case, refusals: list[Refuse]) -> Refuse:
    commands = _once(command for plan in refusals for command in plan.commands)
    reason = " ".join(_once(plan.reason for plan in refusals))
    notes = _once(note for plan in refusals for note in plan.notes)
    return Refuse(reason, *(commands or _fallback_commands(case)), notes=notes)


def _once(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))


def _fallback_commands(case: Case) -> tuple[str, ...]:
    """Where no repair can be spelled out: see the failure, then try again once it is mended."""
    rollout, service = case.rollout, case.rollout.service.id
    owner = rollout.lookups.owner().value
    stopped = [task for task in rollout.new if not task.wanted and task.ended_at]
    show: tuple[str, ...] = ("describe-services", "--cluster", service.cluster, "--services", service.name)
    if case.blame is Blame.ROOM:
        show = ("list-container-instances", "--cluster", service.cluster)
    elif stopped:
        latest = max(stopped, key=lambda task: task.ended_at or rollout.now)
        show = ("describe-tasks", "--cluster", service.cluster, "--tasks", latest.id)
    commands = [case.command("ecs", *show)]
    # A FAILED deployment launches nothing more, even once what was in its way is gone.
    given_up = rollout.service.current.state == "FAILED" and rollout.service.controller == "ECS"
    if owner and owner.root.gave_up:
        commands += case.resuming("continue-update-rollback", owner.root.name)
    elif given_up and case.blame is not Blame.RELEASE and not (owner and owner.deploying):
        commands.append(case.update_service("--force-new-deployment"))
    return tuple(commands)
