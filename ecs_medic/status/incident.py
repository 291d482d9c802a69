"""One spell of trouble for one service, from the first alert to its resolution."""

import hashlib
from collections.abc import Iterable
from datetime import datetime, timedelta
from enum import auto
from typing import TypeVar

from pydantic import Field

from ecs_medic.model.diagnosis import Diagnosis
from ecs_medic.model.investigation import Investigation
from ecs_medic.model.memory import Stored
from ecs_medic.model.notice import Kind, Notice, Severity
from ecs_medic.model.service import ServiceId
from ecs_medic.model.vocabulary import Action, Cause, Mode, Verdict, Word
from ecs_medic.status.record import Record
from ecs_medic.status.repair import Progress, Repair
from ecs_medic.status.request import Request, RequestState

HISTORY = timedelta(days=90)
MOST_UNMADE = 3
MOST_MESSAGES = 6  # of warnings; repairs, loans, a page, the first escalation and the resolution always go
MOST_FAILED_TASKS = 60
_TIMELINE_LIMIT, _REPAIR_LIMIT, _TOLD_LIMIT = 60, 20, 100
_REQUEST_LIMIT, _REQUESTS_ALWAYS_SENT = 10, 3  # the second is for each deployment
_FIRST_RETRY, _LONGEST_RETRY = timedelta(minutes=5), timedelta(hours=2)

T = TypeVar("T")


class Phase(Word):
    REPORTED = auto()
    REPAIRING = auto()
    ESCALATED = auto()
    CLOSED = auto()


class Entry(Stored):
    at: datetime
    verdict: Verdict | None = None
    cause: Cause | None = None
    action: Action = Action.NONE
    text: str
    request_id: str = ""
    withheld: bool = False  # the action was chosen and not tried


class Sample(Stored):
    at: datetime
    old: int
    new: int
    desired: int
    hosts: int | None = None


class FailedTask(Stored):
    at: datetime
    id: str
    cause: Cause


class Impact(Stored):
    """The pass at which the most healthy tasks were missing, and the first and last time that any were."""

    healthy: int
    desired: int
    short_from: datetime | None = None
    short_until: datetime | None = None


class Incident(Record):
    """Open, it lives in its service's record. Closed, it is a record of its own, keyed by its id."""

    KIND = "incident"
    service: str
    opened_at: datetime
    closed_at: datetime | None = None
    phase: Phase = Phase.REPORTED
    mode: Mode
    rollout: str
    revision: str
    cause: Cause | None = None
    evidence: tuple[str, ...] = ()
    investigation: Investigation = Field(default_factory=Investigation)  # the latest
    action: Action = Action.NOTIFY  # the first repair that was chosen, made or not
    target: str | None = None
    planned: Action = Action.NONE  # at the latest pass
    stack: str = ""  # the id of the service's root stack
    repairs: list[Repair] = Field(default_factory=list)
    requests: list[Request] = Field(default_factory=list)  # for approval; only the last can be live
    timeline: list[Entry] = Field(default_factory=list)
    samples: list[Sample] = Field(default_factory=list)
    failed_tasks: list[FailedTask] = Field(default_factory=list)
    impact: Impact | None = None
    foreseen: bool = False  # so far only a check has found a fault, and nothing is stuck
    told: list[str] = Field(default_factory=list)
    alerted: bool = False  # by a message of its own, which must be resolved
    paged: bool = False  # the last of those was a page
    urged_at: datetime | None = None  # when a page or a request for approval was last sent
    capacity_lost: bool = False
    speaks_for: tuple[str, ...] = ()  # other services of its stack, which its alert names
    unmade: int = 0  # intents in a row that came to no write
    retry_at: datetime | None = None
    left_behind: list[str] = Field(default_factory=list)
    stuck_at: datetime | None = None  # since when it has been stuck without a break
    healthy_at: datetime | None = None
    outcome: str = ""
    rolled_back_by: str = ""  # if a rollback ended it
    recovered_unaided: bool = False  # the same rollout ended well, with no repair

    @property
    def kept_for(self) -> timedelta:
        return HISTORY

    @property
    def alert_key(self) -> str:
        return f"ecs-medic/{self.key}"

    @staticmethod
    def name_for(service: ServiceId, at: datetime) -> str:
        return f"{at:%Y%m%d-%H%M%S}-{hashlib.sha256(service.key.encode()).hexdigest()[:6]}"

    def note(self, entry: Entry) -> None:
        self.timeline = _ends([*self.timeline, entry], _TIMELINE_LIMIT)

    def observe(self, diagnosis: Diagnosis, now: datetime) -> None:
        stuck, healthy = diagnosis.verdict is Verdict.STUCK, diagnosis.verdict is Verdict.HEALTHY
        if stuck or not self.cause:
            self.cause, self.evidence = diagnosis.cause, diagnosis.evidence
        self.stuck_at = (self.stuck_at or now) if stuck else None
        self.healthy_at = (self.healthy_at or now) if healthy else None
        self.capacity_lost = diagnosis.capacity_lost
        last = next((each for each in reversed(self.timeline) if each.verdict), None)
        cause = diagnosis.present_cause
        if not last or (last.verdict, last.cause) != (diagnosis.verdict, cause):
            self.note(Entry(at=now, verdict=diagnosis.verdict, cause=cause, text=diagnosis.reason))

    def note_failed_tasks(self, tasks: Iterable[FailedTask]) -> None:
        """ECS lists each for an hour, and with them those of earlier deployments."""
        began_at = min([self.opened_at, *(each.at for each in self.timeline)])
        known = {each.id: each for each in (*tasks, *self.failed_tasks) if each.at >= began_at}
        self.failed_tasks = _ends(sorted(known.values(), key=lambda t: (t.at, t.id)), MOST_FAILED_TASKS)

    def note_serving(self, healthy: int, desired: int, now: datetime) -> None:
        impact = self.impact = self.impact or Impact(healthy=healthy, desired=desired)
        if desired - healthy > impact.desired - impact.healthy:
            impact.healthy, impact.desired = healthy, desired
        if healthy < desired:
            impact.short_from, impact.short_until = impact.short_from or now, None
        elif impact.short_from:
            impact.short_until = impact.short_until or now

    def choose(self, action: Action, target: str | None) -> None:
        if self.action is Action.NOTIFY:
            self.action, self.target = action, target

    def intend(self, repair: Repair, reason: str) -> None:
        made = [each for each in self.repairs if each.progress is not Progress.ABANDONED]
        self.repairs, self.phase = [*made, repair][-_REPAIR_LIMIT:], Phase.REPAIRING
        self.note(Entry(at=repair.intended_at, action=repair.action, text=reason))

    def ask(self, request: Request) -> None:
        if earlier := self.live_request:
            earlier.end(RequestState.WITHDRAWN, "what would be done has changed")
        self.requests = [*self.requests, request][-_REQUEST_LIMIT:]

    def abandon(self, repair: Repair, why: str, now: datetime) -> None:
        repair.abandon(why)
        self.unmade += 1
        if self.unmade >= MOST_UNMADE:
            self.retry_at = now + min(_FIRST_RETRY * 3 ** min(self.unmade - MOST_UNMADE, 3), _LONGEST_RETRY)
        if self.phase in (Phase.REPAIRING, Phase.REPORTED):
            self.phase = Phase.REPAIRING if self.applied() else Phase.REPORTED
        self.note(Entry(at=repair.intended_at, text=f"{repair.action} was not made: {why}."))

    def take_announcement(self, repair: Repair, now: datetime) -> Notice | None:
        """Once, for a repair that has been made."""
        notice, repair.announcement = repair.announcement, None
        if notice:
            self.unmade, self.retry_at = 0, None
            text = f"{repair.action} was made, under the settings {repair.settings_version}."
            at = repair.written_at or now
            self.note(Entry(at=at, action=repair.action, text=text, request_id=repair.request_id))
        return notice

    def escalate(self, why: str, now: datetime) -> None:
        self.phase = Phase.ESCALATED
        self.note(Entry(at=now, action=Action.NOTIFY, text=why))

    def leave_behind(self, text: str) -> None:
        if text not in self.left_behind:
            self.left_behind.append(text)

    def close(self, outcome: str, unaided: bool, samples: list[Sample], now: datetime) -> None:
        self.phase, self.closed_at, self.samples = Phase.CLOSED, now, samples
        self.outcome, self.recovered_unaided = outcome, unaided
        self.note(Entry(at=now, text=f"Closed. {outcome}"))

    def has_told(self, key: str) -> bool:
        return key in self.told

    def mark_told(self, key: str, sent: Notice | None = None) -> None:
        self.told = [*self.told, key][-_TOLD_LIMIT:]
        if sent:
            self.alerted, self.paged = True, sent.severity is Severity.PAGE
            self.urged_at = sent.at if sent.needs_a_person else self.urged_at

    def has_room_for(self, notice: Notice) -> bool:
        return (
            len(self.told) < MOST_MESSAGES
            or notice.kind in (Kind.REPAIRING, Kind.LOAN_OUTSTANDING)
            or (notice.severity is Severity.PAGE and not self.paged)
            or (notice.kind is Kind.ESCALATED and self.phase is not Phase.ESCALATED)
            or (notice.kind is Kind.APPROVAL_NEEDED and self._requests_for_rollout <= _REQUESTS_ALWAYS_SENT)
        )

    def reminder_due_at(self, every: timedelta) -> datetime | None:
        urgent = self.urged_at or self.paged or self.live_request
        return (self.urged_at or self.opened_at) + every if every and urgent else None

    def join_digest(self, name: str, why: str, now: datetime) -> None:
        if not self.is_in_digest(name):
            self.mark_told(f"digest/{name}/")
            self.note(Entry(at=now, action=Action.NOTIFY, text=f"{why} It is reported in a digest."))

    def is_in_digest(self, name: str) -> bool:
        return any(each.startswith(f"digest/{name}/") for each in self.told)

    @property
    def request(self) -> Request | None:
        return self.requests[-1] if self.requests else None

    @property
    def live_request(self) -> Request | None:
        return self.request if self.request and self.request.live else None

    @property
    def _requests_for_rollout(self) -> int:
        return sum(each.rollout == self.requests[-1].rollout for each in self.requests)

    @property
    def pending_repair(self) -> Repair | None:
        return next((each for each in self.repairs if each.unsettled), None)

    def applied(self) -> list[Repair]:
        return [each for each in self.repairs if each.progress is Progress.APPLIED]

    def tried_for(self, rollout: str) -> set[Action]:
        ended = (Progress.APPLIED, Progress.FAILED)
        return {each.action for each in self.repairs if each.rollout == rollout and each.progress in ended}


def _ends(entries: list[T], limit: int) -> list[T]:
    """How it began and how it stands matter more than the middle."""
    return entries if len(entries) <= limit else entries[: limit // 2] + entries[-limit // 2 :]
