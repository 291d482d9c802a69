"""What is investigated: a task definition with its network, load balancers and cluster."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ecs_medic.diagnosis.failures import Failure, leading, rollout_failures, undone_failures
from ecs_medic.diagnosis.history import last_good
from ecs_medic.diagnosis.rollout import Rollout
from ecs_medic.model.commands import aws_command
from ecs_medic.model.diagnosis import Diagnosis
from ecs_medic.model.ownership import Release
from ecs_medic.model.service import Deployment, Service
from ecs_medic.model.tasks import Revision
from ecs_medic.model.vocabulary import Cause


class TaskNetwork(NamedTuple):
    """A service's `awsvpcConfiguration`. Empty in any other network mode."""

    subnets: tuple[str, ...]
    security_groups: tuple[str, ...]
    public_ip: bool


@dataclass(frozen=True)
class Subject:
    service: Service
    revision: Revision
    settings: Mapping[str, Any]  # those that it is deployed with, by their UpdateService names
    # The rest is known only of a live deployment.
    rollout: Rollout | None = None
    diagnosis: Diagnosis | None = None
    failures: tuple[Failure, ...] = ()  # oldest first
    last_good: "Subject | None" = None

    @classmethod
    def proposed(cls, service: Service, revision: Revision) -> "Subject":
        """As it would be deployed to the service now."""
        return cls(service, revision, service.current.settings)

    @property
    def cause(self) -> Cause | None:
        return (self.diagnosis.cause or Cause.UNKNOWN) if self.diagnosis else None

    @property
    def leading_failure(self) -> Failure | None:
        return leading(self.failures, self.service.desired) if self.failures else None

    @property
    def last_good_name(self) -> str:
        """A forced deployment has the same revision as the one that worked."""
        if not self.last_good:
            return "the last good revision"
        name = self.last_good.revision.name
        return f"the earlier deployment of {name}" if name == self.revision.name else name

    @property
    def network(self) -> TaskNetwork:
        given = self.settings.get("networkConfiguration", {}).get("awsvpcConfiguration", {})
        return TaskNetwork(
            tuple(given.get("subnets", ())),
            tuple(given.get("securityGroups", ())),
            given.get("assignPublicIp") == "ENABLED",
        )

    def command(self, *words: object) -> str:
        return aws_command(self.service.id.region, *words)


def live_subject(rollout: Rollout, diagnosis: Diagnosis) -> Subject | None:
    """The deployment that was diagnosed, or the one that ECS has just rolled back. None if it is unread."""
    service, revision, settings = rollout.service, rollout.revision, rollout.service.current.settings
    # With a moved tag, the way back has the same revision.
    gone = diagnosis.undone != service.current.revision or rollout.seen.rollback_by
    if diagnosis.undone.startswith("arn:") and gone:
        revision = rollout.lookups.revision(diagnosis.undone).value
        failures = undone_failures(rollout, diagnosis.undone)
        deployed: list[Deployment | Release] = [*service.others, *(rollout.lookups.releases().value or [])]
        settings = next((each.settings for each in deployed if each.revision == diagnosis.undone), settings)
    else:
        failures = rollout_failures(rollout)
    if not revision:
        return None
    return Subject(service, revision, settings, rollout, diagnosis, tuple(failures), _last_good(rollout))


def _last_good(rollout: Rollout) -> Subject | None:
    good = last_good(rollout)
    if not good or not (revision := rollout.lookups.revision(good.revision).value):
        return None
    known = (each.settings for each in (good.release, good.deployment) if each and each.settings)
    return Subject(rollout.service, revision, next(known, rollout.service.current.settings))
