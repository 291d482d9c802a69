"""The one judgement, used by the Lambdas and the command line alike."""

from dataclasses import replace
from datetime import timedelta

from ecs_medic.diagnosis import capacity, history, progress, proof, retries, weighing
from ecs_medic.diagnosis.causes import CAUSES
from ecs_medic.diagnosis.completed import judge_completed, steady
from ecs_medic.diagnosis.crash_loop import judge_crash_loop
from ecs_medic.diagnosis.error_rate import judge_errors
from ecs_medic.diagnosis.failing import conclude, describe, judge_failures, survivor_doubt
from ecs_medic.diagnosis.failures import (
    FEWEST_FAILURES,
    Failure,
    early,
    leading,
    not_overcome,
    rollout_failures,
    task_failures,
    undone_failures,
)
from ecs_medic.diagnosis.lost_capacity import LONGEST_IF_DOWN, capacity_lost, unless_down_too_long
from ecs_medic.diagnosis.quick_check import RECENT, launches_lost
from ecs_medic.diagnosis.rollout import Rollout
from ecs_medic.diagnosis.standstill import judge_standstill, latest_complaint
from ecs_medic.model.diagnosis import CLOUDFORMATION, ECS, MEDIC, PERSON, Diagnosis
from ecs_medic.model.service import last_part
from ecs_medic.model.vocabulary import Cause, Verdict
from ecs_medic.text import plain, redact

_OWN_ROLLBACK_STARTS = timedelta(minutes=2)
_UNDOING_STARTS = timedelta(minutes=30)
_UNDOERS = {
    "circuit breaker": "ECS's circuit breaker",
    "alarm": "a deployment alarm",
    "hook": "a lifecycle hook",
    "by user": "a call to StopServiceDeployment",
    "tasks failed to start": "ECS's circuit breaker",
}
_COUNT_LAGS = timedelta(minutes=2)


def diagnose(rollout: Rollout) -> Diagnosis:
    rollout.seen.examined_at = rollout.now
    failures = rollout_failures(rollout)
    if failures and not rollout.seen.first_cause:
        rollout.seen.first_cause = failures[0].cause
    if rollout.service.current.state == "FAILED":
        diagnosis = _judge_given_up(rollout, failures)
    elif rollout.in_flight:
        diagnosis = judge_crash_loop(rollout, failures) or _judge_in_flight(rollout, failures)
        diagnosis = retries.unless_never_finishing(rollout, diagnosis)
    else:
        diagnosis = judge_completed(rollout, failures)
    diagnosis = _explained(rollout, _unless_unread(rollout, diagnosis))
    diagnosis = _with_direction(rollout, judge_errors(rollout, diagnosis))
    if unread := rollout.lookups.tasks().error or rollout.lookups.revision(rollout.seen.revision).error:
        diagnosis = replace(
            diagnosis, doubt=f"the service's tasks could not be read in full ({unread})", unread=True
        )
    elif diagnosis.cause is Cause.UNKNOWN:
        diagnosis = replace(diagnosis, doubt="the cause is unknown")
    elif diagnosis.failing and _runs_unlisted_tasks(rollout):
        diagnosis = replace(
            diagnosis, doubt="ECS counts running tasks of this deployment that it does not list"
        )
    _remember(rollout, diagnosis)
    diagnosis = unless_down_too_long(rollout, diagnosis, failures)  # which blames no revision
    lost = diagnosis.verdict is Verdict.STUCK and capacity_lost(rollout)
    felt = _why_the_old_tasks_fail(rollout) if lost else []
    evidence = tuple(plain(redact(line), 1200) for line in (*felt[1:], *diagnosis.evidence))
    reason = " ".join((*felt[:1], diagnosis.reason))
    return replace(diagnosis, reason=reason, evidence=evidence, capacity_lost=lost)


def _why_the_old_tasks_fail(rollout: Rollout) -> list[str]:
    """What users feel may not be what has stuck the rollout. A sentence, then its evidence."""
    serving = [
        task
        for each in rollout.service.others
        for task in rollout.tasks_of(each)
        if each.state == "COMPLETED"
    ]
    recent = [each for each in task_failures(rollout, serving) if rollout.now - each.ended_at < RECENT]
    sick = [task for task in serving if rollout.health_of(task) is False]
    if sick and not recent:
        said = [] if sick[0].health == "UNHEALTHY" else list(proof.target_complaints(rollout))
        return [
            f"The tasks of {last_part(sick[0].revision)}, which were serving, fail their health checks.",
            *said,
        ]
    if not recent or not (lead := leading(recent, rollout.service.desired)).task:
        return []
    name = last_part(lead.task.revision)
    summary = CAUSES[lead.cause].summary
    return [f"The tasks of {name}, which were serving, are failing: {summary}.", lead.evidence]


def _unless_unread(rollout: Rollout, diagnosis: Diagnosis) -> Diagnosis:
    """Progress is never claimed for tasks that could not be seen."""
    lookups = rollout.lookups
    unread = lookups.tasks().error or lookups.revision(rollout.seen.revision).error
    if not unread and rollout.in_flight and diagnosis.verdict is Verdict.PROGRESSING:
        errors = [lookups.target_health(each).error for each in rollout.service.load_balancers]
        unread = next(filter(None, errors), "") or (lookups.hosts().error if rollout.service.on_hosts else "")
    if not unread or diagnosis.verdict is Verdict.STUCK:
        return diagnosis
    lost = launches_lost(rollout.service, rollout.started_at, rollout.now) if lookups.tasks().error else 0
    if lost >= FEWEST_FAILURES and rollout.now >= rollout.started_at + rollout.settings.grace:
        reason = f"ECS has started {lost} tasks that no longer run, and why they stopped cannot be read."
        return Diagnosis(Verdict.STUCK, reason, diagnosis.cause or Cause.UNKNOWN, (unread,), unread=True)
    if diagnosis.verdict is not Verdict.PROGRESSING:
        return diagnosis
    reason = "Whether the service's tasks are healthy cannot be read."
    return replace(diagnosis, verdict=Verdict.SUSPECT, reason=reason, doubt=unread, unread=True)


def _runs_unlisted_tasks(rollout: Rollout) -> bool:
    """They may be healthy. The count lags, though, so one that has just stopped explains it."""
    recent = rollout.now - _COUNT_LAGS
    listed = any(task.wanted or (task.ended_at or rollout.now) > recent for task in rollout.new)
    return rollout.service.current.running > 0 and not listed


def _judge_in_flight(rollout: Rollout, failures: list[Failure]) -> Diagnosis:
    # A task that had run well says nothing against its replacement. If they keep dying, that is a crash loop.
    brief = early(rollout, failures)
    weighing.note_undecided(rollout)
    gained_at = progress.note_healthy_gain(rollout, brief)
    standing = [each for each in not_overcome(rollout, failures) if each.ended_at > gained_at]
    if not standing or len(progress.survivors(rollout, brief)) >= rollout.service.desired:
        return _unless_settled(rollout, judge_standstill(rollout, gained_at))
    if not early(rollout, standing):
        return judge_standstill(rollout, standing[-1].ended_at)
    was_well = not early(rollout, standing[:1]) or rollout.seen.waited_at or progress.deliberate_wait(rollout)
    diagnosis = judge_failures(rollout, standing, brief, standing[0].ended_at if was_well else gained_at)
    if not diagnosis.proven and (diagnosis.verdict is Verdict.SUSPECT or diagnosis.doubt):
        # A stray failure must not hide a block or a hang that came after it.
        other = judge_standstill(rollout, max(gained_at, standing[-1].ended_at))
        named = other.verdict is Verdict.STUCK and other.cause is not Cause.UNKNOWN
        if named and (diagnosis.verdict is Verdict.SUSPECT or other.proven):
            return other
    return diagnosis


def _unless_settled(rollout: Rollout, diagnosis: Diagnosis) -> Diagnosis:
    """With no rollout state and no event to mark the end, a lone deployment at its count has ended."""
    service = rollout.service
    lone = not service.current.state and not service.others and service.running >= service.desired
    handed_over = service.controller != "ECS" and len(rollout.healthy) >= service.desired
    return steady(rollout) if lone and (handed_over or diagnosis.cause is Cause.UNKNOWN) else diagnosis


def _explained(rollout: Rollout, diagnosis: Diagnosis) -> Diagnosis:
    """Stopped tasks expire and messages scroll away, but what the revision lacks is still lacking."""
    unexplained = diagnosis.verdict is Verdict.STUCK and diagnosis.cause is Cause.UNKNOWN
    if (
        not unexplained
        or any(task.running for task in rollout.new)
        or not (lack := proof.first_lack(rollout))
    ):
        return diagnosis
    evidence = (*diagnosis.evidence, f"Checked: {lack.lacking}.")
    doubt = "" if rollout.in_flight else diagnosis.doubt
    return replace(diagnosis, cause=lack.cause, evidence=evidence, doubt=doubt, proven=True, failing=True)


def _judge_given_up(rollout: Rollout, failures: list[Failure]) -> Diagnosis:
    """A FAILED deployment launches nothing more, so there is nothing to wait for."""
    current = rollout.service.current
    reason = (
        f"ECS has marked the deployment FAILED and launches nothing more. {plain(current.state_reason, 300)}"
    )
    if failures:
        lead = leading(failures, rollout.service.desired)
        doubt = survivor_doubt(len(progress.survivors(rollout, failures)))
        return conclude(rollout, describe(rollout, lead, failures), lead, reason.strip(), doubt)
    complaint, block = latest_complaint(rollout), capacity.lack_of_room(rollout)
    if block and (complaint or block.fits_no_host):
        return Diagnosis(
            Verdict.STUCK, reason, block.cause, (block.evidence,), fits_no_host=block.fits_no_host
        )
    if complaint:
        return Diagnosis(Verdict.STUCK, reason, complaint.cause, (f"ECS: {complaint.finding.evidence}",))
    return Diagnosis(Verdict.STUCK, reason.strip(), Cause.UNKNOWN)


def _with_direction(rollout: Rollout, diagnosis: Diagnosis) -> Diagnosis:
    """Mark a rollout that is a way back, or is about to be undone."""
    stuck = diagnosis.verdict is Verdict.STUCK
    if diagnosis.cause is Cause.STALE_REVISION and not rollout.seen.rollback_by:
        return diagnosis
    worth_asking = rollout.in_flight or diagnosis.verdict is not Verdict.HEALTHY
    author = history.rollback_author(rollout) if worth_asking else rollout.seen.rollback_by
    if not author and worth_asking and (undoer := _about_to_be_undone(rollout)):
        if stuck and _undoing_is_overdue(rollout, undoer):
            return replace(diagnosis, doubt=f"{undoer} has begun a rollback, and may yet move the service")
        reason = f"{undoer} is rolling this deployment back."
        diagnosis = replace(diagnosis, verdict=Verdict.ROLLING_BACK, reason=reason, rollback_by=undoer)
        if undoer == ECS:
            return replace(diagnosis, undone=rollout.seen.revision, undone_by=_what_undid_it(rollout))
        return diagnosis
    if diagnosis.undeployed and diagnosis.failing and not diagnosis.error_rate:
        return diagnosis  # the way back has worked, so this is new trouble
    diagnosis = replace(diagnosis, rollback_by=author)
    if author in ("", PERSON) or (stuck and diagnosis.cause is not Cause.STALE_REVISION):
        return diagnosis
    if author == ECS and (rollout.in_flight or rollout.now - rollout.completed_at < rollout.settings.soak):
        diagnosis = _with_undone_release(rollout, diagnosis)
    if not rollout.in_flight:
        return diagnosis
    progress_made = "" if diagnosis.undone else f" {diagnosis.reason}"
    which = "the earlier deployment of " if rollout.seen.replaced == rollout.seen.revision else ""
    reason = f"{author} is rolling back to {which}{last_part(rollout.seen.revision)}.{progress_made}"
    return replace(diagnosis, verdict=Verdict.ROLLING_BACK, reason=reason)


def _about_to_be_undone(rollout: Rollout) -> str:
    service = rollout.service
    if rollout.memory.undoing:
        return MEDIC if history.being_undone_by(rollout) else ""
    if service.current.state == "FAILED" and service.rolls_itself_back and service.others:
        release = history.current_release(rollout)
        fresh = rollout.now - service.current.updated_at < _OWN_ROLLBACK_STARTS
        if fresh and not (release and release.status == "ROLLBACK_FAILED"):
            return ECS
    return history.being_undone_by(rollout)


def _undoing_is_overdue(rollout: Rollout, undoer: str) -> bool:
    owner = rollout.lookups.owner().value
    began = owner.root.operation_at if owner and undoer == CLOUDFORMATION else rollout.started_at
    waited = rollout.now - max(began, rollout.started_at)
    if waited > LONGEST_IF_DOWN and capacity_lost(rollout):
        return True
    return waited > _UNDOING_STARTS + progress.patience(rollout)


def _with_undone_release(rollout: Rollout, diagnosis: Diagnosis) -> Diagnosis:
    """ECS ends its own rollback with "deployment completed", so say which release is not live, and why."""
    releases = rollout.lookups.releases().value or []
    named = [*(each.revision for each in releases[:1] if each.undone), rollout.seen.replaced]
    named += [each.task.revision for each in task_failures(rollout, rollout.old)[-1:] if each.task]
    undone = next(filter(None, named), "the last release")
    if diagnosis.verdict is Verdict.STUCK:  # on a deregistered revision, because its successor failed
        diagnosis = Diagnosis(Verdict.HEALTHY, f"The service is back on {last_part(rollout.seen.revision)}.")
    if not diagnosis.cause and (failures := undone_failures(rollout, undone)):
        lead, since = leading(failures, rollout.service.desired), failures[0].ended_at
        diagnosis = replace(diagnosis, cause=lead.cause, evidence=(lead.evidence,), failing_since=since)
    return replace(diagnosis, undone=undone, undone_by=_what_undid_it(rollout), rollback_by=ECS)


def _what_undid_it(rollout: Rollout) -> str:
    service = rollout.service
    said = [each.reason for each in (rollout.lookups.releases().value or [])[:1]]
    said += [each.state_reason for each in (service.current, *service.others)]
    said += [
        each.message.rpartition("deployment failed")[2]
        for each in service.events[:20]
        if ") deployment failed" in each.message
    ]
    found = (name for text in said for words, name in _UNDOERS.items() if words in text.lower())
    return next(found, ECS)


def _remember(rollout: Rollout, diagnosis: Diagnosis) -> None:
    memory, service = rollout.memory, rollout.service
    for other in reversed(service.others):
        if other.state == "COMPLETED" and other.running:
            memory.note_served(other.revision)
    if diagnosis.undone.startswith("arn:") and diagnosis.undone != service.current.revision:
        memory.note_failed(diagnosis.undone, rollout.started_at)
    if diagnosis.verdict is Verdict.HEALTHY and rollout.seen.held:
        memory.note_recovered(service.current.revision)
    for revision in sorted(
        {task.revision for task in rollout.old} - {service.current.revision, *memory.failed}
    ):
        if history.has_failed(rollout, revision):
            memory.note_failed(revision, rollout.now)
    blamed = diagnosis.failing and not diagnosis.undeployed and not diagnosis.rollback_by
    if diagnosis.verdict is Verdict.STUCK and blamed:
        memory.note_failed(service.current.revision, rollout.now)
    rollout.seen.was_stuck |= diagnosis.verdict is Verdict.STUCK
