"""All that `reconcile` goes by: an evaluation, and what has been read to follow it up."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from ecs_medic.model.answers import Answer
from ecs_medic.model.diagnosis import Diagnosis
from ecs_medic.model.investigation import Investigation
from ecs_medic.model.memory import Memory
from ecs_medic.model.ownership import Owner, Stack
from ecs_medic.model.service import Service, ServiceId
from ecs_medic.model.vocabulary import Action, Mode, Verdict
from ecs_medic.remedies.plan import NOTHING, Plan
from ecs_medic.remedies.protocol import Aftermath, Review
from ecs_medic.settings.documents import Effective
from ecs_medic.status.account import ACCOUNT_STATUS, AccountStatus, Claim, SweepState
from ecs_medic.status.incident import FailedTask, Incident


@dataclass
class Observation:
    """Plain data. Whatever has a default is read only where it could matter."""

    service_id: ServiceId
    now: datetime
    effective: Effective
    diagnosis: Diagnosis
    plan: Plan = NOTHING
    service: Service | None = None  # None once it is deleted or no longer watched
    memory: Memory = field(default_factory=Memory)  # with what the diagnosis has learnt
    in_flight: bool = False
    transient_failure: str = ""
    failed_steps: int = 0
    instances: int | None = None
    owner: Owner | None = None
    stack_left: Stack | None = None  # the incident's, once the service is healthy
    investigation: Investigation | None = None
    impact: str = ""  # how many tasks are serving
    serving: int | None = None
    failed_tasks: tuple[FailedTask, ...] = ()
    undeployed: bool = False  # or only restarted
    own_fault: bool = False
    undone_deployed_at: datetime | None = None
    # What became of earlier repairs and loans.
    landed: bool = False  # the pending one's write
    aftermaths: Mapping[Action, Aftermath] = field(default_factory=dict)
    reviews: list[tuple[Action, Review]] = field(default_factory=list)
    # What people have answered, in approve mode.
    needs_approval: bool = False
    answers: list[Answer] = field(default_factory=list)
    answers_unread: str = ""
    home_region: str = ""
    # What the watchers share.
    account: AccountStatus = field(default_factory=lambda: AccountStatus(key=ACCOUNT_STATUS))
    sweep: SweepState | None = None
    repair_claim: Claim | None = None
    alert_claim: Claim | None = None  # if one alert could serve for several of a stack's services
    unfinished_siblings: tuple[ServiceId, ...] = ()
    other_incidents: dict[str, Incident] = field(default_factory=dict)  # open ones, by service

    @property
    def ignored(self) -> bool:
        return self.effective.settings.mode is Mode.IGNORE

    @property
    def rollout_key(self) -> str:
        return self.memory.rollout.key if self.service and self.memory.rollout else ""

    @property
    def revision(self) -> str:
        return self.service.current.revision if self.service else ""

    @property
    def stuck(self) -> bool:
        return self.diagnosis.verdict is Verdict.STUCK
