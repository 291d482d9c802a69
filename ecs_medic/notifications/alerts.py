"""The wording of a service's alerts. Which are sent, and when, is the controller's business."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from ecs_medic.diagnosis.causes import fixes
from ecs_medic.diagnosis.stuck_stack import AT_REST, StuckStack
from ecs_medic.model.diagnosis import Diagnosis
from ecs_medic.model.investigation import Investigation
from ecs_medic.model.notice import Kind, Notice, Severity, Status
from ecs_medic.model.ownership import Stack
from ecs_medic.model.service import Service, ServiceId, last_part
from ecs_medic.model.vocabulary import Action
from ecs_medic.model.wording import some_of, span
from ecs_medic.notifications import links
from ecs_medic.remedies.plan import Defer, Plan, Propose, Refuse
from ecs_medic.status.account import INSTALL, OUTAGE
from ecs_medic.status.incident import Incident
from ecs_medic.status.repair import Repair
from ecs_medic.status.request import RequestState
from ecs_medic.status.service import ServiceStatus
from ecs_medic.text import plain

Worded = tuple[str, Plan]  # a headline, and the decision under it
_AS_GOOD_AS_DOWN = 0.5  # of requests failing

WHY_IN_DIGEST = {
    OUTAGE: "Many services are failing at once, so nothing is repaired.",
    INSTALL: "It was stuck before ecs-medic was installed.",
}
UPGRADE = "Only the later release of ecs-medic that made this change can undo it: deploy that again."
REPAYMENT_FAILS: Worded = (
    "has a temporary change that cannot be undone",
    Refuse("The function that undoes temporary changes keeps failing: see its log. It is tried again."),
)


@dataclass(frozen=True)
class AlertSubject:
    service_id: ServiceId
    service: Service | None
    incident: Incident | None
    diagnosis: Diagnosis
    stack: Stack | None
    team: str
    now: datetime
    impact: str = ""


def bare_notice(subject: AlertSubject, kind: Kind, headline: str, summary: str, severity: Severity) -> Notice:
    incident, service_id, service = subject.incident, subject.service_id, subject.service
    undone = subject.diagnosis.undone
    return Notice(
        kind=kind,
        severity=severity,
        alert_key=incident.alert_key if incident else f"ecs-medic/{service_id.key}",
        at=subject.now,
        title=f"{service_id.label} {headline}",
        summary=plain(summary, 2000),
        incident=incident.key if incident else None,
        account=service.account if service else None,
        **service_id.as_json(),
        team=subject.team or None,
        revision=undone if undone.startswith("arn:") else service.current.revision if service else None,
        cause=incident.cause if incident else None,
        links={"Service": links.service_link(service_id)},
    )


def about(
    subject: AlertSubject, kind: Kind, headline: str, plan: Plan, severity: Severity = Severity.WARNING
) -> Notice:
    """With the diagnosis and the decision."""
    diagnosis, region = subject.diagnosis, subject.service_id.region
    lost = "Fewer tasks are healthy than the service needs." if diagnosis.capacity_lost else ""
    serving = subject.impact and f"Serving: {subject.impact}"
    summary = " ".join(filter(None, (diagnosis.reason, lost, serving)))
    down = lost or (diagnosis.error_rate and diagnosis.error_rate.after.share >= _AS_GOOD_AS_DOWN)
    notice = bare_notice(subject, kind, headline, summary, Severity.PAGE if down else severity)
    found = subject.incident.investigation if subject.incident else Investigation()
    notice.findings, notice.changes = found.findings, found.changes
    notice.deployed_by, notice.logs_url = found.deployed_by, found.logs_url
    if subject.stack:
        notice.links["Stack"] = links.stack_link(region, subject.stack.id)
    if isinstance(plan, Propose) and plan.group:
        notice.links["Group"] = links.group_link(region, plan.group)
    notice.action, notice.target, notice.commands = plan.action, plan.target, plan.commands
    notice.evidence, notice.log_lines = diagnosis.evidence, diagnosis.log_lines
    notice.decision = tuple(plain(line, 2000) for line in (plan.reason, *plan.notes))
    notice.fix = "\n".join(fixes(diagnosis.cause, found.findings)) or None
    return notice


def _state(diagnosis: Diagnosis) -> str:
    return "failing" if diagnosis.undeployed or diagnosis.error_rate else "stuck"


def stuck(subject: AlertSubject) -> str:
    return f"is {_state(subject.diagnosis)}: {subject.diagnosis.cause}"


def still_stuck(subject: AlertSubject) -> str:
    return f"is still stuck after a repair: {subject.diagnosis.cause}"


def not_live(subject: AlertSubject) -> str:
    diagnosis, service = subject.diagnosis, subject.service
    which = "the failed deployment of " if service and service.current.revision == diagnosis.undone else ""
    return f"was rolled back by {diagnosis.undone_by}: {which}{last_part(diagnosis.undone)} is not live"


def waiting(subject: AlertSubject, plan: Plan) -> Worded:
    why = plan.reason if isinstance(plan, Defer) else "The last repair has yet to take effect."
    return stuck(subject), Refuse(why)


def left_to_another(subject: AlertSubject, plan: Plan, holder: str) -> Worded:
    why = f"{ServiceId.from_key(holder).label} was to {plan.action} for both services, and has not."
    return stuck(subject), Refuse(why, *plan.commands, notes=plan.notes)


def would_repair(subject: AlertSubject, plan: Plan, why: str) -> Worded:
    reason = f"Nothing was changed, since {why}. In repair mode: {plan.action}. {plan.reason}"
    return f"{stuck(subject)} (would {plan.action})", replace(plan, reason=reason)


def over_budget(subject: AlertSubject, plan: Plan, why: str) -> Worded:
    headline = f"is stuck, and no more repairs are allowed: {subject.diagnosis.cause}"
    reason = f"Not repaired by {plan.action}, because {why}."
    return headline, Plan(Action.NOTIFY, reason, plan.target, plan.commands)


def failed(subject: AlertSubject, repair: Repair, plan: Plan) -> Worded:
    why = f"{repair.action} failed: {repair.problem or 'its function did not finish'}"
    return f"could not be repaired: {subject.diagnosis.cause}", Refuse(why, *plan.commands)


def never_made(subject: AlertSubject, plan: Plan, incident: Incident) -> Worded:
    why = f"{incident.unmade} attempts at {plan.action} made no change: {incident.repairs[-1].problem}."
    refusal = Refuse(f"{why} It is tried again.", *plan.commands)
    return f"could not be repaired: {subject.diagnosis.cause}", refusal


def also_waiting(stack: Stack, others: Sequence[ServiceId]) -> str:
    return f"The stack {stack.name} is also waiting for {', '.join(each.label for each in others)}."


def announcement(subject: AlertSubject, plan: Plan, done: str, approved_by: str) -> Notice:
    headline = f"is {_state(subject.diagnosis)} ({subject.diagnosis.cause}), and {done}"
    notes = (*([f"Approved by {approved_by}."] if approved_by else []), *plan.notes)
    notice = about(subject, Kind.REPAIRING, headline, replace(plan, commands=(), notes=notes))
    notice.approved_by = approved_by or None
    return notice


def reminder(notice: Notice) -> Notice:
    return notice.model_copy(update={"title": f"Reminder: {notice.title}", "reminder": True})


def unsure(subject: AlertSubject, repair: Repair) -> Notice:
    text = (
        f"The call for {repair.action} got no clear answer, and no effect of it can be seen now. "
        "CloudTrail shows whether it was made."
    )
    notice = bare_notice(subject, Kind.REPAIRING, f"may have had {repair.action}", text, Severity.WARNING)
    notice.action, notice.target = repair.action, repair.target
    return notice


def unknown_loan(action: Action) -> str:
    return f"{action} is still in effect. {UPGRADE}"


def overdue(status: ServiceStatus, length: timedelta) -> str:
    owed = [*(f"the scale-out of {name}" for name in status.groups), *(each.action for each in status.loans)]
    return (
        f"For {span(length)} it has not been possible to undo {some_of(owed)}. "
        "The function that does so may be unable to run: see its logs."
    )


def loan_outstanding(subject: AlertSubject, text: str, commands: tuple[str, ...], group: str) -> Notice:
    headline = "has a temporary change left in place"
    notice = bare_notice(subject, Kind.LOAN_OUTSTANDING, headline, text, Severity.WARNING)
    notice.commands = commands
    if group:
        notice.links["Group"] = links.group_link(subject.service_id.region, group)
    return notice


def outcome(
    subject: AlertSubject,
    incident: Incident,
    *,
    unaided: bool,
    remarks: list[str],
    stack: Stack | None,
    not_live: bool,
    borrowed: bool,
) -> str:
    diagnosis = subject.diagnosis
    said = [diagnosis.reason, *(["It recovered with no repair."] if unaided else []), *remarks]
    by = f": it was rolled back by {diagnosis.undone_by}" if diagnosis.undone else ""
    if not_live and subject.service and incident.revision == subject.service.current.revision:
        said.append(f"It runs the image and settings that it had before the failed deployment{by}.")
    elif not_live:
        said.append(f"The release ({last_part(incident.revision)}) is not live{by}.")
    if stack and stack.status in AT_REST:
        stuck_stack = StuckStack(stack.name, subject.service_id.region, stack.status)
        said += [stuck_stack.summary, stuck_stack.fix]
    elif stack:
        said.append(f"The stack {stack.name} is {stack.status}.")
    if incident.request and incident.request.state is RequestState.WITHDRAWN:
        said.append(f"The request to {incident.request.action} is withdrawn.")
    if borrowed and not incident.left_behind:
        said.append("Every temporary change has been undone.")
    return " ".join((*said, *incident.left_behind))


def resolution(subject: AlertSubject, incident: Incident) -> Notice:
    notice = bare_notice(subject, Kind.RESOLVED, "is resolved", incident.outcome, Severity.INFO)
    notice.status, made = Status.RESOLVED, incident.applied()
    notice.action = made[-1].action if made else Action.NONE
    return notice
