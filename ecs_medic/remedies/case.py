"""What a remedy is handed: to decide on, to follow a repair, and to make its write."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from ecs_medic.diagnosis.causes import CAUSES
from ecs_medic.diagnosis.proof import first_lack
from ecs_medic.diagnosis.rollout import Rollout
from ecs_medic.install import Install
from ecs_medic.model.commands import aws_command, update_service_command
from ecs_medic.model.diagnosis import Diagnosis
from ecs_medic.model.investigation import Investigation
from ecs_medic.model.lookups import Lookups
from ecs_medic.model.service import Service, ServiceId
from ecs_medic.model.vocabulary import Blame
from ecs_medic.settings.documents import Effective
from ecs_medic.status.record import R, Records
from ecs_medic.status.repair import Repair
from ecs_medic.status.service import ServiceStatus


@dataclass(frozen=True)
class ServiceScope:
    """One service at one moment."""

    service_id: ServiceId
    status: ServiceStatus
    lookups: Lookups
    install: Install
    settings_of: Callable[[ServiceId], Effective]
    now: datetime

    def settings_of_other(self, service_id: ServiceId) -> Effective:
        """Under that service's tags. If they cannot be read, neither can its settings."""
        effective = self.settings_of(service_id)
        if not self.install.covers(service_id.cluster):
            return effective
        answer = self.lookups.other_service(service_id)
        if answer.value:
            return effective.tagged(answer.value[0])
        return replace(effective, unreadable=effective.unreadable or answer.error)

    def command(self, *words: object) -> str:
        return aws_command(self.service_id.region, *words)

    def update_service(self, *options: object) -> str:
        return update_service_command(self.service_id, *options)


@dataclass(frozen=True)
class Situation(ServiceScope):
    """A service that has been diagnosed. Its records are only read."""

    records: Records | None  # None where no install is read
    diagnosis: Diagnosis
    rollout: Rollout | None  # None once the service is deleted or no longer watched
    covered: bool

    @property
    def rollout_key(self) -> str:
        return self.rollout.seen.key if self.rollout else ""

    def resuming(self, verb: str, stack: str) -> tuple[str, ...]:
        """The command that takes a failed stack on, unless it would deploy a revision that cannot start."""
        if verb == "continue-update-rollback" and self.rollout and first_lack(self.rollout):
            return ()
        return (self.command("cloudformation", verb, "--stack-name", stack),)

    def load(self, kind: type[R], key: str) -> R:
        return self.records.load_or_start(kind, key) if self.records else kind(key=key)


@dataclass(frozen=True)
class Case(Situation):
    rollout: Rollout
    investigation: Investigation

    @property
    def blame(self) -> Blame:
        if self.diagnosis.fits_no_host:
            return Blame.RELEASE
        return CAUSES[self.diagnosis.cause].blame if self.diagnosis.cause else Blame.NOBODY


@dataclass(frozen=True)
class Journal(ServiceScope):
    """What a function that writes keeps its records with."""

    records: Records

    def save(self) -> None:
        self.records.save(self.status)


@dataclass(frozen=True)
class Attempt(Journal):
    repair: Repair
    service: Service  # as it was read a moment ago

    def checkpoint(self) -> None:
        """Record that the write is about to be made. Every remedy calls this first."""
        self.status.begin_write(self.repair, self.now)
        self.save()
