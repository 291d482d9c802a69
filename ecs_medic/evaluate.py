"""Reads, diagnoses, investigates and plans: the one judgement, for the Lambdas and the commands alike."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from datetime import datetime
from functools import cache, cached_property, partial

from ecs_medic.aws.caller import Aws
from ecs_medic.aws.lookups import AwsLookups
from ecs_medic.aws.parameters import read_install, read_settings
from ecs_medic.aws.recall import Recall
from ecs_medic.diagnosis import error_rate
from ecs_medic.diagnosis.judge import diagnose
from ecs_medic.diagnosis.quick_check import quick_check
from ecs_medic.diagnosis.rollout import Rollout
from ecs_medic.install import Install
from ecs_medic.investigators import fault_in_surroundings, investigate, preflight
from ecs_medic.model.diagnosis import Diagnosis
from ecs_medic.model.finding import Finding
from ecs_medic.model.investigation import Investigation
from ecs_medic.model.lookups import AwsError
from ecs_medic.model.service import Service, ServiceId
from ecs_medic.model.vocabulary import Mode, Verdict
from ecs_medic.remedies.case import Case, Situation
from ecs_medic.remedies.plan import NOTHING, Plan
from ecs_medic.remedies.planner import decide
from ecs_medic.settings.documents import Effective
from ecs_medic.status.record import Records
from ecs_medic.status.service import ServiceStatus
from ecs_medic.text import plain

# An incident holds them several times over, and must stay a small item.
_MOST_FINDINGS, _MOST_CHANGES = 8, 30


@dataclass(frozen=True)
class Evaluation(Situation):
    """The investigation and the plan cost further reads, so each is worked out when first asked for."""

    lookups: AwsLookups
    effective: Effective

    @property
    def ignored(self) -> bool:
        return self.effective.settings.mode is Mode.IGNORE

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        return investigate(self.rollout, self.diagnosis) if self.rollout else ()

    @cached_property
    def investigation(self) -> Investigation:
        """Only of what is stuck or was undone, and once for a deployment and cause."""
        rollout, diagnosis, incident = self.rollout, self.diagnosis, self.status.incident
        if not rollout or not (diagnosis.verdict is Verdict.STUCK or diagnosis.undone):
            return Investigation()
        owner, known = self.lookups.owner().value, incident.investigation if incident else None
        marks = ("/stack" if owner and owner.root.gave_up else "", "/undone" if diagnosis.undone else "")
        about = f"{rollout.seen.key}/{diagnosis.cause}{''.join(marks)}"
        if known and known.holds(about, self.now):
            return known
        from ecs_medic.investigators.briefing import brief  # which a healthy deployment need never load

        findings, briefing = self.findings, brief(rollout, diagnosis)
        unmendable = next((each for each in findings if each.no_rollback_mends), None)
        return Investigation(
            about=about,
            began_at=known.began_at if known and known.about == about else self.now,
            # One that a throttle cut short is made again at the next pass.
            at=None if any(each.transient for each in self.lookups.failures) else self.now,
            findings=findings[:_MOST_FINDINGS],
            not_the_release=unmendable or fault_in_surroundings(rollout, diagnosis, findings),
            changes=briefing.changes[:_MOST_CHANGES],
            deployed_by=briefing.deployed_by,
            logs_url=briefing.logs_url,
        )

    @cached_property
    def plan(self) -> Plan:
        """What repair mode would do. After a failed read that it rests on, that is at most to notify."""
        if not self.rollout:
            return NOTHING
        case = Case(**{each.name: getattr(self, each.name) for each in fields(Case)})
        plan = decide(case)
        if failure := self.transient_failure:
            return decide(
                replace(
                    case, diagnosis=replace(self.diagnosis, doubt=f"a read failed ({failure})", unread=True)
                )
            )
        return plan

    @property
    def transient_failure(self) -> str:
        """A read so far that may well succeed next time. A caller that can wait tries again."""
        return self.lookups.transient_failure or ("" if self.effective.denied else self.effective.unreadable)

    @property
    def unread(self) -> tuple[str, ...]:
        failures = (plain(str(each), 300) for each in self.lookups.failures)
        return tuple(dict.fromkeys((*failures, *filter(None, [self.effective.doubt]))))


@dataclass(frozen=True)
class Evaluator:
    aws: Aws  # in the service's Region
    home: Aws  # where the settings are
    install: Install
    now: datetime
    records: Records | None = None
    log_lines: int | None = None  # instead of the setting
    recall: Recall | None = None

    @cached_property
    def settings_of(self) -> Callable[[ServiceId], Effective]:
        return cache(lambda service_id: read_settings(self.home, service_id, self.now))

    def evaluate(
        self, service: Service, status: ServiceStatus | None = None, quick: bool = False
    ) -> Evaluation:
        """With no `status`, by this moment alone. `quick` skips the tasks if nothing hints at trouble."""
        lookups = AwsLookups(self.aws, service.id, service, self.recall)
        if not quick:
            lookups.prefetch(partial(self.settings_of, service.id), *_first_questions(service, lookups))
        effective = self.settings_of(service.id).tagged(service)
        status, settings = status or ServiceStatus(key=service.id.key), effective.settings
        if self.log_lines is not None:
            settings = settings.model_copy(update={"log_lines": self.log_lines})
        rollout = Rollout(service, lookups, status.memory, settings, self.now, investigate)
        if preflight.is_due(rollout):
            self._check(rollout)
        diagnosis = quick_check(rollout) if quick and not rollout.seen.foreseen else None
        if not diagnosis or error_rate.may_be_high(rollout):
            diagnosis = diagnose(rollout)
        diagnosis = preflight.with_foreseen(rollout, diagnosis)
        return self._evaluation(status, lookups, diagnosis, rollout, effective, covered=True)

    def _check(self, rollout: Rollout) -> None:
        """With lookups of its own: no decision rests on these reads, so none that fails may cast doubt."""
        service, seen = rollout.service, rollout.seen
        lookups = AwsLookups(self.aws, service.id, service)
        seen.foreseen = preflight.proved(
            Rollout(service, lookups, rollout.memory, rollout.settings, self.now)
        )
        if seen.foreseen or not any(each.transient for each in lookups.failures):
            seen.checked_at = self.now

    def without_service(
        self, status: ServiceStatus, why: str, effective: Effective, covered: bool
    ) -> Evaluation:
        """For one that is deleted or no longer watched, of which only loans and alerts are left."""
        lookups = AwsLookups(self.aws, ServiceId.from_key(status.key), None)
        # The team that was told of the trouble must be told of its end.
        effective = effective.changed({"team": status.team or effective.settings.team}, {})
        return self._evaluation(status, lookups, Diagnosis(Verdict.HEALTHY, why), None, effective, covered)

    def _evaluation(
        self,
        status: ServiceStatus,
        lookups: AwsLookups,
        diagnosis: Diagnosis,
        rollout: Rollout | None,
        effective: Effective,
        covered: bool,
    ) -> Evaluation:
        service_id = ServiceId.from_key(status.key)
        scope = (service_id, status, lookups, self.install, self.settings_of, self.now)
        return Evaluation(*scope, self.records, diagnosis, rollout, covered, effective)


def _first_questions(service: Service, lookups: AwsLookups) -> Iterator[Callable[[], object]]:
    """What a full diagnosis asks that depends on no other answer."""
    yield lookups.tasks
    for revision in {each.revision for each in (service.current, *service.others)} - {""}:
        yield partial(lookups.revision, revision)
    for balancer in service.load_balancers:
        yield partial(lookups.target_health, balancer)
        yield partial(lookups.health_timing, balancer)
    if service.current.state != "COMPLETED":
        yield from (lookups.releases, lookups.owner, *([lookups.hosts] if service.on_hosts else []))


def installed(home: Aws) -> Install:
    """The deployed stack's limits, or those of a default one."""
    try:
        return read_install(home) or Install()
    except AwsError:
        return Install()
