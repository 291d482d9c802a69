"""One pass over one service: evaluate, reconcile, save once, send, and say what the watcher does next."""

from dataclasses import replace
from datetime import timedelta

from ecs_medic import telemetry, wiring
from ecs_medic.aws.caller import Aws
from ecs_medic.aws.recall import Recall
from ecs_medic.aws.services import read_service
from ecs_medic.context import Context
from ecs_medic.controller import digests, executor, outbox, requeue, settings_alerts
from ecs_medic.controller.observe import listen, observe
from ecs_medic.controller.reconcile import reconcile, unchanged_since
from ecs_medic.controller.reconciliation import Reconciliation
from ecs_medic.controller.step_result import ASSESS, DONE, WAIT, StepResult
from ecs_medic.diagnosis.identity import is_stale_read
from ecs_medic.evaluate import Evaluation, Evaluator
from ecs_medic.model.diagnosis import Diagnosis
from ecs_medic.model.lookups import AwsError
from ecs_medic.model.vocabulary import Mode, Verdict
from ecs_medic.remedies.registry import repair_functions
from ecs_medic.settings.documents import Effective
from ecs_medic.status.service import ServiceStatus
from ecs_medic.store.leases import Lease
from ecs_medic.telemetry import logger

# Well inside the machine's time-out of a day, and its 25,000 history events at about 20 a pass.
_LONGEST_WATCH, _MOST_PASSES = timedelta(hours=12), 800
_PASSES_PUT_OFF = 4
_NOT_WATCHED = "The service is no longer watched."
_KNOWN_FOR = timedelta(minutes=30)
_BASE_PACE = Diagnosis(Verdict.PROGRESSING, "")


class _TransientError(Exception):
    """A read failed that would probably succeed in a moment."""


@requeue.on_conflict
def assess(step: StepResult, context: Context) -> StepResult:
    lease = context.leases.held(step.service, step.watcher)
    if not lease:
        return step.then(DONE)
    age = context.now.timestamp() - step.began_at
    # An execution keeps its definition, which cannot name a repair function that was created after it began.
    functions = sorted(repair_functions(context.install.actions))
    outdated = step.repair_functions is not None and not set(functions) <= set(step.repair_functions)
    if age > _LONGEST_WATCH.total_seconds() or step.looks >= _MOST_PASSES or outdated:
        context.leases.hand_over(lease)
        return step.then(DONE)
    step = replace(
        step,
        looks=step.looks + 1,
        marks=lease.marks,
        repair_functions=functions,
        alert=step.alert or lease.marks != step.marks,
        # A step that fails hands its input on unchanged.
        failed_steps=0 if step.action in (WAIT, ASSESS) else step.failed_steps + 1,
    )
    aws = Aws(wiring.client, step.service_id.region)
    try:
        return executor.unless_delegated(_pass(step, context, lease, aws), context)
    except _TransientError as error:
        logger.warning("The pass is put off", ecs_service=step.service, why=str(error))
        since = context.now - timedelta(minutes=4 * step.shaky_looks)
        pause = requeue.next_wait(
            _BASE_PACE, since, context.now, aws.calls, context.leases.count(), wiring.randomness
        )
        # An event must not take this watcher's place, or the count would begin again.
        return _wait(
            replace(step, shaky_looks=step.shaky_looks + 1), context, lease, requeue.Delay(pause.seconds)
        )


def _decide(
    step: StepResult, context: Context, aws: Aws, recall: Recall
) -> tuple[Evaluation, Reconciliation]:
    """Only reads, so it can be done again."""
    evaluation = _evaluate(step, context, aws, recall)
    observation = observe(evaluation, step.failed_steps)
    listen(observation, evaluation.status, context.home, woken=step.alert)
    if observation.transient_failure and step.shaky_looks < _PASSES_PUT_OFF:
        raise _TransientError(observation.transient_failure)
    return evaluation, reconcile(evaluation.status, observation)


def _decide_cheaply(
    step: StepResult, context: Context, aws: Aws
) -> tuple[StepResult, Evaluation, Reconciliation]:
    """Answers from an earlier pass can show only that a service is as stuck as it was said to be."""
    now = int(context.now.timestamp())
    recall = Recall(step.known if now - step.known_at < _KNOWN_FOR.total_seconds() else None)
    evaluation, result = _decide(step, context, aws, recall)
    if recall.used and (result.step or _gist(result.status) != _gist(evaluation.status)):
        evaluation, result = _decide(step, context, aws, recall := Recall())
    incident = result.status.incident
    reported = incident and incident.stuck_at and incident.told and incident.investigation.at
    known = recall.answers if reported and not result.step else {}
    return replace(step, known=known, known_at=step.known_at if recall.used else now), evaluation, result


def _gist(status: ServiceStatus) -> object:
    incident = status.incident
    return incident and (incident.timeline, incident.told, incident.investigation, status.outbox)


def _pass(step: StepResult, context: Context, lease: Lease, aws: Aws) -> StepResult:
    step, evaluation, result = _decide_cheaply(step, context, aws)
    observation, woken = result.seen, step.alert
    diagnosis, plan = evaluation.diagnosis, observation.plan
    facts = {"verdict": diagnosis.verdict, "cause": diagnosis.present_cause, "reason": diagnosis.reason}
    logger.info("Judged", ecs_service=step.service, plan=plan.action, why=plan.reason, extra=facts)
    if not evaluation.ignored:
        settings_alerts.report(context, evaluation.effective, step.service)

    for edit in result.before_save:
        edit(context.table)
    context.table.save(result.status)
    for edit in result.after_save:
        edit(context.table)
    for metric in result.metrics:
        telemetry.count(metric)
    outbox.flush(context, result.status)
    digests.announce_outage(context, result.status)

    step = replace(
        step, alert=False, shaky_looks=step.shaky_looks + 1 if observation.transient_failure else 0
    )
    if result.step:
        # The step sets its own wait, so this one is used only if its function fails.
        wait = requeue.after_failures(step.failed_steps if result.status.repaying_since else 0)
        held = context.leases.extend(lease, 90 + wait)
        return step.then(result.step.action, wait, result.step.role) if held else step.then(DONE)
    if evaluation.ignored and woken and not result.status.unfinished:
        return _wait(step, context, lease, requeue.WHILE_IGNORED)
    if (diagnosis.verdict is Verdict.HEALTHY or evaluation.ignored) and not result.status.unfinished:
        return _leave(step, context, lease)
    since = unchanged_since(result.status, observation)
    request = result.status.incident.live_request if result.status.incident else None
    pause = requeue.next_wait(
        diagnosis, since, context.now, aws.calls, context.leases.count(), wiring.randomness, request
    )
    return _wait(step, context, lease, requeue.for_people(pause, result.status, observation))


def _evaluate(step: StepResult, context: Context, aws: Aws, recall: Recall) -> Evaluation:
    status = context.table.load_or_start(ServiceStatus, step.service)
    evaluator = Evaluator(aws, context.home, context.install, context.now, context.table, recall=recall)
    effective, covered = evaluator.settings_of(step.service_id), context.covers(step.service_id)
    if not covered or _is_let_go(effective, status):
        return evaluator.without_service(status, _NOT_WATCHED, effective, covered)
    try:
        service = read_service(aws, step.service_id)
    except AwsError as error:
        if error.transient:
            raise _TransientError(error) from error
        raise
    if not service:
        return evaluator.without_service(status, "The service no longer exists.", effective, covered)
    if _is_let_go(effective := effective.tagged(service), status):
        return evaluator.without_service(status, _NOT_WATCHED, effective, covered)
    if is_stale_read(service, status.memory, context.now):
        raise _TransientError("ECS's reply is older than the last")
    return evaluator.evaluate(service, status, quick=not (step.alert or status.unfinished))


def _is_let_go(effective: Effective, status: ServiceStatus) -> bool:
    return effective.settings.mode is Mode.IGNORE and not status.owes


def _leave(step: StepResult, context: Context, lease: Lease) -> StepResult:
    if not context.leases.release(lease):
        return _wait(step, context, lease, requeue.Delay(requeue.SHORT))
    context.leases.add_to_count(-1)
    return step.then(DONE)


def _wait(step: StepResult, context: Context, lease: Lease, pause: requeue.Delay) -> StepResult:
    extended = context.leases.extend(lease, pause.seconds, pause.yields_to)
    if not extended:
        return step.then(DONE)
    # An event that came during this pass could only mark the lease, and must not sit out a long wait.
    overlooked = extended.marks != lease.marks and ("task" in pause.yields_to or pause.awaits_answer)
    return step.then(WAIT, requeue.SHORT if overlooked else pause.seconds)
