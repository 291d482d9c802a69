"""Follows a repair to its end: whether its write landed, and whether it is working."""

from ecs_medic.controller.outage import change_account
from ecs_medic.controller.reconciliation import Reconciliation
from ecs_medic.notifications import alerts
from ecs_medic.remedies.registry import LENDERS
from ecs_medic.status.incident import Incident
from ecs_medic.status.repair import Progress, Repair


def follow(result: Reconciliation, incident: Incident) -> None:
    status, now = result.status, result.seen.now
    if pending := incident.pending_repair:
        _settle(result, incident, pending)
    for repair in incident.repairs:
        if repair.progress is Progress.ABANDONED:  # perhaps by the executor, which sends nothing
            _admit_doubt(result, repair)
    for repair in incident.applied():
        if announcement := incident.take_announcement(repair, now):
            status.send_once(f"repairing/{repair.action}/{repair.rollout}", announcement)
            result.metrics.append("Repairs")
            if repair.action in LENDERS and result.seen.service and status.memory.rollout:
                status.memory.rollout.gained_at = repair.written_at or now
    for aftermath in result.seen.aftermaths.values():
        if escalation := aftermath.escalation:
            result.escalate(escalation.headline, escalation.why, once=escalation.key)


def _settle(result: Reconciliation, incident: Incident, repair: Repair) -> None:
    """Works out what came of the last intent, whatever happened to the function that was to carry it out."""
    seen = result.seen
    still_wanted = seen.plan.action is repair.action and repair.rollout == seen.rollout_key
    if seen.landed:
        repair.confirm()
        return
    if repair.may_yet_show(seen.now):
        return
    repair.perhaps_undone |= repair.may_have_landed
    if not still_wanted or not repair.written_at:
        _give_up(result, repair)
        why = "its function did not run" if still_wanted else "the situation changed before it was made"
        incident.abandon(repair, why, seen.now)
    elif repair.is_hopeless:
        _give_up(result, repair)
        repair.fail()
        result.escalate(*alerts.failed(result.subject, repair, seen.plan))
    else:
        repair.retry(seen.now)


def _give_up(result: Reconciliation, repair: Repair) -> None:
    _admit_doubt(result, repair)
    result.status.memory.undoing = None
    if result.status.refund(repair):
        key = result.status.budget_key(repair)
        change_account(result, lambda account: account.refund(key))


def _admit_doubt(result: Reconciliation, repair: Repair) -> None:
    if repair.perhaps_undone:
        key = f"unsure/{repair.action}/{repair.rollout}"
        result.status.send_once(key, alerts.unsure(result.subject, repair))
