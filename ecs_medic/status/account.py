"""Records that all watchers share."""

from datetime import datetime, timedelta

from pydantic import Field

from ecs_medic.model.memory import Stored
from ecs_medic.model.neighbours import Failing
from ecs_medic.model.notice import Notice
from ecs_medic.status.record import Record

ONSET = timedelta(minutes=15)
_OUTAGE_LINGERS = timedelta(minutes=30)
_SAME_SPELL = timedelta(minutes=10)  # a crash loop has healthy moments
_FORGOTTEN = timedelta(minutes=45)
_BUDGET_PERIOD = timedelta(hours=1)
_MOST_FAILING, _MOST_A_UNIT = 200, 5


class AccountStatus(Record):
    """The account's repair budget, and its watch for a shared outage."""

    KIND = "guard"
    repaired_at: list[datetime] = Field(default_factory=list)
    spent_on: dict[str, datetime] = Field(default_factory=dict)  # which repair took which of those
    failing: dict[str, Failing] = Field(default_factory=dict)
    outage_until: datetime | None = None

    def in_outage(self, now: datetime) -> bool:
        return self.outage_until is not None and now < self.outage_until

    def refund(self, repair: str) -> None:
        if (at := self.spent_on.pop(repair, None)) in self.repaired_at:
            self.repaired_at.remove(at)

    def spend(self, repair: str, now: datetime) -> None:
        self.repaired_at = [*(at for at in self.repaired_at if now - at < _BUDGET_PERIOD), now]
        self.spent_on = {key: at for key, at in self.spent_on.items() if at in self.repaired_at}
        self.spent_on[repair] = now

    def current(self, now: datetime) -> dict[str, Failing]:
        return {
            key: each
            for key, each in self.failing.items()
            if now - each.seen_at < _FORGOTTEN and now - (each.ended_at or now) < ONSET
        }

    def failing_in_outage(self, now: datetime) -> set[str]:
        entries = self.current(now).items()
        return {key for key, each in entries if each.in_outage and not (each.ended_at or each.undone)}

    def note_failing(self, service: str, entry: Failing, threshold: int, deployed_at: datetime) -> None:
        now = entry.seen_at
        self.failing = self.current(now)
        siblings = sum(each.unit == entry.unit for each in self.failing.values())
        known = self.failing.get(service)
        if known and not known.undone and now - (known.ended_at or now) < _SAME_SPELL:
            known.seen_at, known.cause, known.ended_at = now, entry.cause, None
            # A deployment made in answer to the failure does not explain it.
            known.undeployed = entry.undeployed or (known.undeployed and known.since <= deployed_at)
        elif known or (len(self.failing) < _MOST_FAILING and siblings < _MOST_A_UNIT):
            self.failing[service] = entry
        # Services that were broken long before are no part of it, and must not keep it going.
        ongoing = self.in_outage(now)
        members = [
            each
            for each in self.failing.values()
            if not each.ended_at and each.could_share_a_cause_with(entry)
            if now - each.since < ONSET or (ongoing and each.in_outage and not each.undone)
        ]
        if len({each.unit for each in members}) >= threshold:
            for each in members:
                each.in_outage = True
            if not self.outage_until or self.outage_until - now < _OUTAGE_LINGERS - timedelta(minutes=5):
                self.outage_until = now + _OUTAGE_LINGERS

    def note_own_fault(self, service: str, threshold: int) -> None:
        """It was counted before its cause was known, and may be what made the count an outage."""
        self._count_again(self.failing.pop(service, None), threshold)

    def note_stack(self, service: str, stack: str, threshold: int) -> None:
        """It was counted apart while its stack could not be read."""
        if counted := self.failing.get(service):
            counted.unit = stack
        self._count_again(counted, threshold)

    def _count_again(self, corrected: Failing | None, threshold: int) -> None:
        units = {each.unit for each in self.failing.values() if each.in_outage}
        if corrected and corrected.in_outage and len(units) < threshold:
            self.outage_until = None

    def note_well(self, service: str, undone: bool, now: datetime) -> None:
        """A rollback proves nothing about the cause, so that failure still counts towards an outage."""
        if (entry := self.failing.get(service)) and undone:
            entry.undone = True
        elif entry and entry.undeployed:
            entry.ended_at = now
        else:
            self.failing.pop(service, None)


ACCOUNT_STATUS = "account"


class Claim(Record):
    """Lets one of a stack's services act or speak for all of them."""

    KIND = "claim"
    holder: str = ""
    speaks_for: tuple[str, ...] = ()  # the services that its alert names
    at: datetime | None = None

    @property
    def kept_for(self) -> timedelta:
        return timedelta(days=7)

    def take(self, service: str) -> bool:
        self.holder = self.holder or service
        return self.holder == service


class SettingsAlert(Record):
    KIND = "settings"
    parameter: str
    problem: str
    notice: Notice
    raised_by: str
    service: str = ""  # whose tags are at fault, if it is not the parameter
    sent: bool = False


INSTALL, OUTAGE = "install", "outage"


class Digest(Record):
    """Stuck services that are reported together. Its key is INSTALL or OUTAGE."""

    KIND = "digest"
    opened_at: datetime | None = None
    lines: dict[str, str] = Field(default_factory=dict)  # by service, as last sent
    capacity_lost: bool = False
    sent: int = 0  # how many services it last told of
    down: int = 0  # how many of them had lost capacity
    sent_at: datetime | None = None
    sending_at: datetime | None = None

    def begin(self, now: datetime) -> None:
        self.opened_at = self.opened_at or now


class Refusal(Record):
    """Exists while the topic refuses messages."""

    KIND = "refusal"
    since: datetime | None = None
    problem: str = ""
    queued: list[str] = Field(default_factory=list)  # the messages that are in the dead-letter queue


TOPIC = "topic"


class Backoff(Stored):
    looks: int = 0
    next_at: datetime


class SweepState(Record):
    KIND = "sweep"
    installed_at: datetime | None = None
    settled_at: datetime | None = None  # when what was stuck before the install has all been found
    runs: int = 0
    laps: int = 0  # how often it has been through the whole account
    resume_after: tuple[str, ...] = ()  # the Region, cluster and service that this lap has reached
    stride: int = 1  # how many laps it takes to read every service's revision
    deregistered: dict[str, Backoff] = Field(default_factory=dict)  # by service and revision


SWEEP = "account"
