"""From a stored status and what has been observed, to a new status, notices and the next step. No I/O."""

from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from ecs_medic.controller import approvals, cleanup, outage, repairs, response
from ecs_medic.controller.observation import Observation
from ecs_medic.controller.reconciliation import Reconciliation
from ecs_medic.model.investigation import Investigation
from ecs_medic.model.memory import Seen
from ecs_medic.model.service import Service, last_part
from ecs_medic.model.vocabulary import Verdict
from ecs_medic.notifications import alerts
from ecs_medic.remedies.registry import GOING_BACK, LENDERS
from ecs_medic.status.incident import Entry, Incident, Sample
from ecs_medic.status.record import ConflictError, Records
from ecs_medic.status.service import ServiceStatus

# A crash loop has healthy moments, and each would otherwise end one alert and start another.
_STAYS_HEALTHY = timedelta(minutes=10)
_HANDS_OVER_WITHIN = timedelta(minutes=20)


def reconcile(stored: ServiceStatus, seen: Observation) -> Reconciliation:
    """`stored` is left as it is."""
    status = stored.model_copy(deep=True)
    status.memory, status.team = seen.memory.model_copy(deep=True), seen.effective.settings.team
    result, rollout = Reconciliation(seen, status, seen.account.model_copy(deep=True)), status.memory.rollout
    if seen.service and rollout:
        _sample(status, seen, seen.service, rollout)
    outage.count(result)
    _keep_incident(result, rollout)
    if incident := status.incident:
        incident.observe(seen.diagnosis, seen.now)
        incident.investigation = seen.investigation or incident.investigation
        incident.planned = incident.planned if seen.transient_failure else seen.plan.action
        incident.stack = seen.owner.root.id if seen.owner else incident.stack
        incident.note_failed_tasks(seen.failed_tasks)
        if seen.service and seen.serving is not None:
            incident.note_serving(seen.serving, seen.service.desired, seen.now)
        repairs.follow(result, incident)
    approvals.follow(result)
    if incident:
        result.step = response.respond(result, incident)
    result.step = result.step or cleanup.next_step(result)
    if incident and not result.step and _is_over(result, incident):
        _close(result, incident)
    return result


def unchanged_since(status: ServiceStatus, seen: Observation) -> datetime:
    rollout, incident, moments = status.memory.rollout, status.incident, [seen.diagnosis.failing_since]
    if seen.service and rollout:
        moments += [rollout.started_at] if seen.in_flight else [each.at for each in status.samples[-1:]]
    if incident:
        moments += [incident.stuck_at, incident.healthy_at, *(each.written_at for each in incident.repairs)]
        moments += [each.taken_at for each in incident.requests]
    return max(filter(None, moments), default=seen.now)


def _sample(status: ServiceStatus, seen: Observation, service: Service, rollout: Seen) -> None:
    if not status.incident:
        status.samples = [each for each in status.samples if each.at >= rollout.started_at]
    running = {each.revision: 0 for each in (service.current, *service.others)}
    for each in (service.current, *service.others):
        running[each.revision] += each.running
    # "New" stays the release at fault, even once a rollback has made the old revision primary again.
    suspect = status.incident.revision if status.incident else service.current.revision
    new = running.get(suspect, 0) if len(running) > 1 or suspect not in running else service.current.running
    old = sum(running.values()) - new
    status.add_sample(Sample(at=seen.now, old=old, new=new, desired=service.desired, hosts=seen.instances))


def _keep_incident(result: Reconciliation, rollout: Seen | None) -> None:
    """A fault that a check proves opens one in silence, which leaves no trace if nothing comes of it."""
    seen, status = result.seen, result.status
    findings = seen.diagnosis.findings
    troubled = seen.stuck or bool(seen.diagnosis.undone and status.reported_not_live != seen.rollout_key)
    early = status.incident
    stands = (seen.stuck or findings) and not seen.ignored
    if early and early.foreseen and not early.told and not (stands and early.rollout == seen.rollout_key):
        status.incident = None
    if rollout and not status.incident and not seen.ignored and (troubled or findings):
        status.incident = _open(seen, rollout)
        status.incident.foreseen = True
    if (incident := status.incident) and incident.foreseen:
        incident.foreseen = not troubled
        incident.investigation = Investigation(findings=findings)
        result.metrics += ["Incidents"] if troubled else []


def _open(seen: Observation, rollout: Seen) -> Incident:
    diagnosis, now = seen.diagnosis, seen.now
    incident = Incident(
        key=Incident.name_for(seen.service_id, now),
        service=seen.service_id.key,
        opened_at=now,
        mode=seen.effective.settings.mode,
        rollout=rollout.key,
        revision=diagnosis.undone or rollout.revision,
    )
    name = last_part(incident.revision)
    if not diagnosis.undone:
        incident.note(Entry(at=rollout.started_at, text=f"{name} was deployed."))
        return incident
    # ECS was quicker, so the trouble began before we knew of it.
    incident.opened_at = min(diagnosis.failing_since or now, rollout.started_at)
    incident.note(Entry(at=seen.undone_deployed_at or incident.opened_at, text=f"{name} was deployed."))
    at, text = (
        rollout.started_at if rollout.rollback_by else now,
        f"{name} was rolled back by {diagnosis.undone_by}.",
    )
    incident.note(Entry(at=at, verdict=Verdict.ROLLING_BACK, cause=diagnosis.cause, text=text))
    return incident


def _is_unaided(seen: Observation, incident: Incident) -> bool:
    return incident.rollout == seen.rollout_key and not seen.diagnosis.undone and not incident.applied()


def _is_over(result: Reconciliation, incident: Incident) -> bool:
    seen, rollout = result.seen, result.status.memory.rollout
    if not incident.healthy_at or seen.transient_failure or result.status.owes or incident.pending_repair:
        return False
    healthy_for = seen.now - incident.healthy_at
    if _is_unaided(seen, incident) and rollout and rollout.first_cause and healthy_for < _STAYS_HEALTHY:
        return False
    if not seen.ignored and any(each.unsettled for each in seen.aftermaths.values()):
        return False
    # A stuck service of the same stack may have no alert yet but this one.
    theirs = (seen.other_incidents.get(key) for key in incident.speaks_for)
    untold = any(each and each.stuck_at and not each.told for each in theirs)
    about_to_fail = (
        seen.diagnosis.undone and seen.stack_left and seen.stack_left.status == "UPDATE_IN_PROGRESS"
    )
    return healthy_for > _HANDS_OVER_WITHIN or not (untold or about_to_fail)


def _close(result: Reconciliation, incident: Incident) -> None:
    seen, status, rollout = result.seen, result.status, result.status.memory.rollout
    unaided, made = _is_unaided(seen, incident), {each.action for each in incident.applied()}
    went_back = made & GOING_BACK or seen.diagnosis.undone or seen.diagnosis.rollback_by
    outcome = alerts.outcome(
        result.subject,
        incident,
        unaided=unaided,
        remarks=[each.outcome for each in seen.aftermaths.values() if each.outcome],
        stack=seen.stack_left,
        not_live=bool(went_back and seen.service and rollout and rollout.rollback_by),
        borrowed=bool(made & LENDERS.keys()),
    )
    incident.rolled_back_by = seen.diagnosis.rollback_by
    incident.close(outcome, unaided, status.samples, seen.now)
    if incident.alerted:
        status.outbox.append(alerts.resolution(result.subject, incident))
    result.before_save.append(partial(_archive, incident))
    if seen.diagnosis.undone:
        status.reported_not_live = seen.rollout_key
    status.incident, status.samples = None, []


def _archive(incident: Incident, records: Records) -> None:
    with suppress(ConflictError):  # an earlier attempt got this far
        records.save(incident)
