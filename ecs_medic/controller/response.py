"""Turns a plan into a recorded intent to repair, or into an alert."""

from datetime import timedelta
from typing import Any

from ecs_medic.controller import approvals, policy
from ecs_medic.controller.observation import Observation
from ecs_medic.controller.reconciliation import NextStep, Reconciliation
from ecs_medic.model.diagnosis import MEDIC
from ecs_medic.model.notice import Kind, Severity
from ecs_medic.model.service import Service
from ecs_medic.model.vocabulary import Action
from ecs_medic.notifications import alerts, approval_alerts
from ecs_medic.remedies.plan import Defer, Propose, Refuse
from ecs_medic.remedies.registry import GOING_BACK, LENDERS, REMEDIES
from ecs_medic.status.account import OUTAGE
from ecs_medic.status.incident import Incident
from ecs_medic.status.repair import Progress, Repair
from ecs_medic.status.request import RequestState

_SIBLING_ACTS = timedelta(minutes=5)


def respond(result: Reconciliation, incident: Incident) -> NextStep | None:
    """Returns the repair to make next, if there is one."""
    seen, subject = result.seen, result.subject
    plan, diagnosis = seen.plan, seen.diagnosis
    if not seen.service or seen.ignored:
        return None
    if pending := incident.pending_repair:
        return _step(pending.action) if pending.progress is Progress.INTENDED else None
    # A plan that was made before this pass found its repair to have failed, or landed, is out of date.
    if not (seen.stuck or diagnosis.undone) or plan.action in incident.tried_for(seen.rollout_key):
        return None
    if isinstance(plan, Defer) or _needs_time(seen):
        if diagnosis.capacity_lost and not incident.paged:
            result.tell(incident, Kind.STUCK, *alerts.waiting(subject, plan))
        elif diagnosis.capacity_lost:
            result.remind(incident, alerts.about(subject, Kind.STUCK, *alerts.waiting(subject, plan)))
        return None
    if diagnosis.undone:
        if not any(each.startswith(Kind.NOT_LIVE) for each in incident.told):
            result.tell(incident, Kind.NOT_LIVE, alerts.not_live(subject), plan)
        return None
    if isinstance(plan, Propose):
        incident.choose(plan.action, plan.target)
    if policy.why_outage_holds(result.account, seen.own_fault, seen.now) and not incident.applied():
        result.join_digest(incident, OUTAGE)
    elif isinstance(plan, Propose):
        if not _is_held_back(result, incident, plan) and approvals.lets_through(result, incident, plan):
            return _intend(result, incident, plan, seen.service)
    elif _follows_a_repair(seen, incident):
        setbacks = [each for aftermath in seen.aftermaths.values() for each in aftermath.setbacks]
        why = Refuse(plan.reason, *plan.commands, notes=(*plan.notes, *setbacks))
        result.escalate(alerts.still_stuck(subject), why)
    else:
        result.tell(incident, Kind.STUCK, alerts.stuck(subject), plan)
    return None


def _step(action: Action) -> NextStep:
    return NextStep(action, REMEDIES[action].role)


def _needs_time(seen: Observation) -> bool:
    """A release that turns out to be broken as well need not wait for a loan to help."""
    waiting = {action for action, aftermath in seen.aftermaths.items() if aftermath.needs_time}
    return bool(waiting - LENDERS.keys() if seen.plan.action in GOING_BACK else waiting)


def _follows_a_repair(seen: Observation, incident: Incident) -> bool:
    """Whether a repair was meant to get this rollout moving, or started it."""
    return bool(
        seen.diagnosis.rollback_by == MEDIC
        or incident.tried_for(seen.rollout_key)
        or (seen.diagnosis.rollback_by and seen.aftermaths.keys() & GOING_BACK)
        or any(each.began_rollout for each in seen.aftermaths.values())
    )


def _is_held_back(result: Reconciliation, incident: Incident, plan: Propose[Any]) -> bool:
    """If it is, a person is told why."""
    seen, subject, claim, now = result.seen, result.subject, result.seen.repair_claim, result.seen.now
    if rejection := result.status.rejection_of(seen.rollout_key):
        result.tell(incident, Kind.STUCK, *approval_alerts.rejected(subject, plan, rejection), rejection.id)
    elif claim and claim.holder not in ("", result.status.key):
        if incident.stuck_at and now - incident.stuck_at > _SIBLING_ACTS:
            result.tell(incident, Kind.STUCK, *alerts.left_to_another(subject, plan, claim.holder))
    elif why := seen.effective.why_not_repairing or policy.why_outage_holds(
        result.account, seen.own_fault, now
    ):
        result.tell(incident, Kind.WOULD_REPAIR, *alerts.would_repair(subject, plan, why))
    elif why := policy.why_over_budget(
        seen.effective.settings, result.status.repaired_at, result.account.repaired_at, now
    ):
        result.escalate(*alerts.over_budget(subject, plan, why), Severity.WARNING)
    elif incident.retry_at and now < incident.retry_at:
        result.escalate(*alerts.never_made(subject, plan, incident))
    else:
        return False
    return True


def _intend(result: Reconciliation, incident: Incident, plan: Propose[Any], service: Service) -> NextStep:
    seen, request = result.seen, incident.live_request
    approval = request if request and request.state is RequestState.APPROVED else None
    approved_by = approval.by if approval else ""
    if plan.condemns:
        result.status.memory.note_failed(plan.condemns, seen.now)
    repair = Repair(
        action=plan.action,
        rollout=seen.rollout_key,
        target=plan.target,
        order=plan.command.as_order(),
        intended_at=seen.now,
        state_seen=service.current.state,
        desired_seen=service.desired,
        revision_seen=service.current.revision,
        announcement=alerts.announcement(result.subject, plan, REMEDIES[plan.action].done, approved_by),
        request=approval.id if approval else "",
        approved_by=approved_by,
        own_fault=seen.own_fault,
    )
    incident.intend(repair, plan.reason)
    return _step(plan.action)
