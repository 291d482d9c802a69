"""What a pass over a service concludes."""

from dataclasses import dataclass
from datetime import datetime

from ecs_medic.model.finding import Finding
from ecs_medic.model.traffic import ErrorRate
from ecs_medic.model.vocabulary import Cause, Verdict

# Who started a rollback.
MEDIC, ECS, CLOUDFORMATION, PERSON = "ecs-medic", "ECS", "CloudFormation", "a person"


@dataclass(frozen=True)
class Diagnosis:
    verdict: Verdict
    reason: str
    cause: Cause | None = None
    evidence: tuple[str, ...] = ()
    log_lines: tuple[str, ...] = ()  # only as many as the settings ask for
    doubt: str = ""  # why this may lead to nothing more than a notification
    proven: bool = False  # a lookup confirmed the cause
    fits_no_host: bool = False
    failing: bool = False  # its tasks fail, as opposed to not starting
    failing_since: datetime | None = None
    undeployed: bool = False  # no release is under way, or recent enough to be the cause
    of_series: bool = False  # it is about a run of deployments, and the latest may yet succeed
    unread: bool = False  # it rests on a read that failed
    rollback_by: str = ""
    undone: str = ""  # the revision that ECS has just rolled back, which is therefore not live
    undone_by: str = ""  # what made ECS do so
    successor: str = ""  # for a stale revision, the one meant to replace it
    capacity_lost: bool = False
    recheck_at: datetime | None = None  # when the verdict would change with time alone
    error_rate: ErrorRate | None = None
    apart_from_errors: "Diagnosis | None" = None  # what the tasks show, where the metrics have overruled it
    findings: tuple[Finding, ...] = ()  # faults proved before it is stuck

    @property
    def present_cause(self) -> Cause | None:
        """A healthy service's `cause` is that of a release that was rolled back."""
        return None if self.verdict is Verdict.HEALTHY else self.cause
