"""One repair, from its intent to its end, and a change to a service that is to be undone."""

from datetime import datetime, timedelta
from enum import auto
from typing import Any

from ecs_medic.model.lookups import AwsError
from ecs_medic.model.memory import Stored
from ecs_medic.model.notice import Notice
from ecs_medic.model.vocabulary import Action, Word
from ecs_medic.text import plain

# Longer than a function can run, so a write that has not shown by then never will.
WRITE_SHOWS = timedelta(seconds=90)
MOST_FAILURES = 5
_INTENT_EXPIRES = timedelta(minutes=5)  # an execution can be redriven two weeks later
_RETRY_WINDOW = timedelta(hours=2)


class Progress(Word):
    INTENDED = auto()
    WRITING = auto()  # the call may or may not have landed
    APPLIED = auto()
    FAILED = auto()
    ABANDONED = auto()


class Repair(Stored):
    action: Action
    rollout: str
    target: str | None
    order: dict[str, Any]  # the remedy's command
    intended_at: datetime
    state_seen: str | None  # the rollout's state and the desired count when it was judged
    desired_seen: int
    revision_seen: str = ""
    announcement: Notice | None = None  # sent once the write is known to have landed
    progress: Progress = Progress.INTENDED
    attempts: int = 0
    written_at: datetime | None = None
    request_id: str = ""
    settings_version: str = ""
    problem: str = ""
    refused: bool = False  # AWS said no, and would say so again
    own_fault: bool = False  # the release's, so that a shared outage does not hold it back
    request: str = ""  # the id of the request under which it was approved
    approved_by: str = ""
    unsent: bool = False  # the last call was throttled or withheld, so it cannot have landed
    perhaps_undone: bool = False  # an attempt showed no effect, but may have landed and been reversed

    @property
    def unsettled(self) -> bool:
        return self.action.known and self.progress in (Progress.INTENDED, Progress.WRITING)

    @property
    def may_have_landed(self) -> bool:
        return self.progress is Progress.WRITING and not (self.refused or self.unsent)

    @property
    def is_hopeless(self) -> bool:
        return self.refused or self.attempts >= MOST_FAILURES

    def has_expired(self, now: datetime) -> bool:
        return now - self.intended_at > _INTENT_EXPIRES

    def may_yet_show(self, now: datetime) -> bool:
        return self.written_at is not None and now - self.written_at < WRITE_SHOWS

    def begin_write(self, now: datetime) -> None:
        self.progress, self.written_at, self.unsent = Progress.WRITING, now, False
        self.attempts += 1

    def note_error(self, error: AwsError) -> None:
        self.problem = plain(str(error), 500)
        self.refused, self.unsent = not error.transient, error.turned_away

    def confirm(self, request_id: str = "") -> None:
        self.progress, self.request_id, self.problem = Progress.APPLIED, request_id, ""

    def retry(self, now: datetime) -> None:
        self.progress, self.intended_at = Progress.INTENDED, now

    def fail(self) -> None:
        self.progress, self.announcement = Progress.FAILED, None

    def abandon(self, why: str) -> None:
        self.progress, self.problem, self.announcement = Progress.ABANDONED, why, None


class ServiceLoan(Stored):
    """Relaxed limits or a parked count, recorded before the write."""

    action: Action
    rollout: str
    order: dict[str, Any]
    at: datetime
    due: bool = False
    failures: int = 0
    problem: str = ""

    def note_error(self, error: AwsError, now: datetime) -> None:
        self.problem = plain(str(error), 500)
        # Or a few throttles would end the attempts.
        if not error.transient or now - self.at > _RETRY_WINDOW:
            self.failures += 1
