"""Reads all that `reconcile` needs beyond an evaluation, so that it does no I/O itself."""

from datetime import timedelta

from ecs_medic.aws.answers import read_answers
from ecs_medic.aws.caller import Aws
from ecs_medic.controller import policy
from ecs_medic.controller.observation import Observation
from ecs_medic.diagnosis.failures import task_failures
from ecs_medic.diagnosis.rollout import Rollout
from ecs_medic.diagnosis.weighing import lies_in_the_release
from ecs_medic.evaluate import Evaluation
from ecs_medic.investigators.impact import impact
from ecs_medic.model.lookups import AwsError
from ecs_medic.model.ownership import services_in
from ecs_medic.model.vocabulary import Mode, Verdict
from ecs_medic.remedies.contrast import is_own_fault, is_restart
from ecs_medic.remedies.plan import Propose
from ecs_medic.remedies.registry import LENDERS, REMEDIES
from ecs_medic.status.account import ACCOUNT_STATUS, SWEEP, AccountStatus, Claim, SweepState
from ecs_medic.status.incident import FailedTask, Incident
from ecs_medic.status.service import ServiceStatus
from ecs_medic.text import plain

_ANSWERS_COME_WITHIN = timedelta(days=7)


def observe(evaluation: Evaluation, failed_steps: int = 0) -> Observation:
    rollout, diagnosis, incident = evaluation.rollout, evaluation.diagnosis, evaluation.status.incident
    seen = Observation(evaluation.service_id, evaluation.now, evaluation.effective, diagnosis)
    seen.memory, seen.failed_steps = evaluation.status.memory, failed_steps
    if rollout:
        seen.service, seen.in_flight, seen.memory = rollout.service, rollout.in_flight, rollout.memory
        if (incident or diagnosis.cause) and rollout.service.on_hosts:
            seen.instances = len(evaluation.lookups.hosts().value or []) or None
    if rollout and not evaluation.ignored and (seen.stuck or diagnosis.failing or diagnosis.undone):
        seen.plan, seen.owner = evaluation.plan, evaluation.lookups.owner().value
        seen.own_fault = is_own_fault(rollout, diagnosis)
        seen.undeployed = diagnosis.undeployed or is_restart(rollout)
        if seen.stuck or diagnosis.undone:
            seen.investigation, (_, seen.impact) = evaluation.investigation, impact(rollout)
            seen.own_fault |= lies_in_the_release(rollout, diagnosis, seen.investigation.findings)
            _read_shared(seen, evaluation)
    if incident and incident.stack and diagnosis.verdict is Verdict.HEALTHY:
        seen.stack_left = evaluation.lookups.stack(incident.stack).value
    # Following a repair or a loan goes on through a failed read, so those reads come after this.
    seen.transient_failure = evaluation.transient_failure
    if rollout and (incident or seen.investigation):
        _note_tasks(seen, rollout)
    if incident:
        _follow_repairs(seen, evaluation, incident)
    seen.reviews = [
        (action, each) for action, lender in LENDERS.items() for each in lender.review(evaluation)
    ]
    others = [seen.alert_claim.holder] if seen.alert_claim else []
    others += incident.speaks_for if incident and diagnosis.verdict is Verdict.HEALTHY else ()
    for key in set(others) - {"", evaluation.status.key}:
        if theirs := evaluation.load(ServiceStatus, key).incident:
            seen.other_incidents[key] = theirs
    return seen


def _note_tasks(seen: Observation, rollout: Rollout) -> None:
    """For the incident's record. Tasks of other revisions are left out, since each would cost a read."""
    service = rollout.service
    revisions = {seen.diagnosis.undone, *(each.revision for each in (service.current, *service.others))}
    failures = task_failures(rollout, (task for task in rollout.tasks if task.revision in revisions))
    seen.failed_tasks = tuple(
        FailedTask(at=each.ended_at, id=each.task.id, cause=each.cause) for each in failures if each.task
    )
    # Where their health could not be read, tasks would seem to be missing.
    if not any(rollout.lookups.target_health(each).error for each in service.load_balancers):
        seen.serving, _ = impact(rollout)


def listen(seen: Observation, status: ServiceStatus, home: Aws, woken: bool) -> None:
    """Adds people's answers. One that comes after its incident has ended must be replied to as well."""
    seen.home_region = home.region
    lately = status.asked_at and seen.now - status.asked_at < _ANSWERS_COME_WITHIN
    expected = woken and (lately or seen.effective.settings.mode is Mode.APPROVE)
    if expected or (status.incident and status.incident.requests):
        try:
            seen.answers = read_answers(home, seen.service_id)
        except AwsError as error:
            seen.answers_unread = plain(str(error), 300)
            seen.transient_failure = seen.transient_failure or (
                seen.answers_unread if error.transient else ""
            )


def _read_shared(seen: Observation, evaluation: Evaluation) -> None:
    plan, diagnosis, owner = seen.plan, seen.diagnosis, seen.owner
    seen.account = evaluation.load(AccountStatus, ACCOUNT_STATUS)
    seen.sweep = evaluation.load(SweepState, SWEEP)
    if diagnosis.undone:
        releases = evaluation.lookups.releases().value or []
        seen.undone_deployed_at = next(
            (e.created_at for e in releases if e.revision == diagnosis.undone), None
        )
    if isinstance(plan, Propose):
        seen.needs_approval = policy.needs_approval(
            REMEDIES[plan.action], plan.command, seen.effective, evaluation
        )
    if isinstance(plan, Propose) and (name := REMEDIES[plan.action].claim(plan.command)):
        seen.repair_claim = evaluation.load(Claim, name)
    if owner and owner.deploying:
        changed = services_in(evaluation.lookups.changes(owner.root).value or [], seen.service_id)
        seen.unfinished_siblings = tuple(each for each, change in changed.items() if not change.finished)
    if owner and seen.unfinished_siblings:
        settings = seen.effective.settings
        mode = Mode.APPROVE if seen.needs_approval and settings.mode is Mode.REPAIR else settings.mode
        alike = (plan.action, diagnosis.cause, diagnosis.capacity_lost, mode, settings.team)
        seen.alert_claim = evaluation.load(Claim, "/".join(map(str, (*alike, owner.root.operation))))


def _follow_repairs(seen: Observation, evaluation: Evaluation, incident: Incident) -> None:
    made = incident.applied()
    if (pending := incident.pending_repair) and pending.written_at:
        remedy = REMEDIES[pending.action]
        seen.landed = remedy.is_applied(remedy.command_of(pending), pending, evaluation)
        made += [pending] if seen.landed else []
    latest = {each.action: each for each in made if each.action in REMEDIES}
    seen.aftermaths = {
        action: REMEDIES[action].follow(REMEDIES[action].command_of(repair), repair, evaluation)
        for action, repair in latest.items()
    }
