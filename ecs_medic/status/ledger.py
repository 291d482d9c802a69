"""The instances lent to one Auto Scaling group. Services share groups, so they share its ledger."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from pydantic import Field

from ecs_medic.model.capacity import Activity
from ecs_medic.model.memory import Stored
from ecs_medic.status.record import Record
from ecs_medic.status.repair import WRITE_SHOWS

_STALE_READ = timedelta(seconds=45)
_LAUNCH_FOLLOWS = timedelta(seconds=45)
_CLOCKS_DIFFER = timedelta(seconds=2)


class Loan(Stored):
    service: str
    rollout: str
    at: datetime
    hosts: int
    units: int = 0  # of desired capacity, still owed
    hosts_before: tuple[str, ...] = ()
    due_at: datetime | None = None
    failures: int = 0
    problem: str = ""
    written_off: str = ""  # why it will not be repaid
    unconfirmed: bool = False  # its write got no answer, and a later resize hides whether it landed
    unanswered: bool = False  # only the group's size suggests that its write landed
    closed: bool = False  # nothing is left but to tell its service
    raised: tuple[int, int] | None = None  # the desired capacity as it was read, and as it was set
    their_size: int | None = None  # what someone else has set, which stands
    taken_back: bool = False  # by that resize, so that nothing of it is left

    def size_set_by_another(self, activities: Sequence[Activity]) -> int | None:
        """What someone set just before our write, or after one that was lost, if the activities show that."""
        if not self.raised:
            return None
        read, target = self.raised
        launches = [e.started_at for e in activities if e.launch and e.started_at > self.at - _CLOCKS_DIFFER]
        if self.unanswered and min(launches, default=self.at) - self.at > _LAUNCH_FOLLOWS:
            return target
        changes = [
            each
            for activity in activities
            for each in activity.size_changes
            if each.after == target and -_STALE_READ <= each.at - self.at <= WRITE_SHOWS
        ]
        ours = [each for each in changes if not each.by_other_means and self.at - each.at <= _CLOCKS_DIFFER]
        if ours:
            found = min(ours).before
            return None if found == read else found
        return target if changes else None  # they got there first, so our write changed nothing


class Resize(Stored):
    """An absolute target, recorded before the write, so that a repeat cannot add twice."""

    service: str
    rollout: str
    before: int
    target: int
    at: datetime
    instance: str = ""


class Drain(Stored):
    service: str
    host: str
    instance: str
    at: datetime


class Ledger(Record):
    KIND = "group"
    loans: list[Loan] = Field(default_factory=list)
    expected: int = 0  # the desired capacity as we left it
    resize: Resize | None = None
    drain: Drain | None = None
    first_maximum: int | None = None
    raised_maximum: int | None = None
    earlier_maximum: int | None = None  # also ours, until the raise that follows it is known to have landed
    mismatch_at: datetime | None = None

    @staticmethod
    def key_for(region: str, group: str) -> str:
        return f"{region}/{group}"

    def loans_of(self, service: str) -> list[Loan]:
        return [loan for loan in self.loans if loan.service == service]

    @property
    def outstanding(self) -> list[Loan]:
        return [loan for loan in self.loans if loan.units and not loan.written_off]

    def has_set(self, maximum: int) -> bool:
        return maximum in (self.raised_maximum, self.earlier_maximum)

    def record_raise(self, maximum: int, target: int) -> None:
        ours = self.has_set(maximum)
        self.first_maximum = self.first_maximum if ours else maximum
        self.earlier_maximum, self.raised_maximum = maximum if ours else None, target

    def withdraw_raise(self) -> None:
        self.raised_maximum, self.earlier_maximum = self.earlier_maximum, None
        if self.raised_maximum is None:
            self.first_maximum = None

    def commit(self) -> None:
        """The recorded resize has happened."""
        if resize := self.resize:
            for loan in self.loans_of(resize.service):
                if loan.rollout == resize.rollout:
                    loan.units += resize.target - resize.before
            if self.drain and self.drain.instance == resize.instance:
                self.drain = None
            if resize.target == self.raised_maximum:
                self.earlier_maximum = None
            self.expected, self.resize = resize.target, None

    def align(self, desired: int, now: datetime) -> bool:
        """Bring the ledger into line with the group. False while it is too early to tell."""
        if resize := self.resize:
            if desired == resize.target:
                self.commit()
            elif now - resize.at < WRITE_SHOWS:
                return False
            else:
                for loan in self.loans_of(resize.service):
                    loan.failures += 1
                    if loan.rollout == resize.rollout and desired != resize.before < resize.target:
                        loan.units, loan.unconfirmed = resize.target - resize.before, True
                        loan.their_size = desired
                        loan.written_off = (
                            f"the resize to {resize.target} got no answer, so it may not have been made; "
                            f"someone has since set {desired}, and that number is kept"
                        )
                self.resize = None
        if not self.outstanding or desired == self.expected:
            self.expected, self.mismatch_at = desired, None
            return True
        # One odd reading may only be stale.
        self.mismatch_at = self.mismatch_at or now
        if now - self.mismatch_at < WRITE_SHOWS:
            return False
        for loan in self.outstanding:
            loan.their_size = desired
            loan.written_off = (
                f"someone has resized the group from {self.expected} to {desired}, and that number is kept"
            )
        self.expected, self.mismatch_at = desired, None
        return True
