"""A stack that needs a person, however well its services run."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from ecs_medic.model.lookups import Answer
from ecs_medic.model.ownership import Stack
from ecs_medic.text import plain, redact

STACK_TYPE = "AWS::CloudFormation::Stack"
# CloudFormation gives the deletion of an ECS service this long.
DELETE_PATIENCE = timedelta(minutes=30)
_MOST_NAMED = 5


class Resource(NamedTuple):
    logical_id: str
    type: str
    status: str
    reason: str = ""
    physical_id: str = ""
    changed_at: datetime | None = None
    nested_in: str = ""  # the name of its stack, unless that is the root


ResourcesOf = Callable[[str], Answer[list[Resource]]]


class _WayOut(NamedTuple):
    meaning: str
    fix: str
    verb: str = "describe-stack-events"


_RECREATE = "Delete it, which deletes whatever it still holds, and create it again."
_WAYS_OUT = {
    "UPDATE_ROLLBACK_FAILED": _WayOut(
        "its rollback failed, and it accepts no update",
        "Put right what failed, then continue the rollback, which deploys the previous template.",
        "continue-update-rollback",
    ),
    "UPDATE_FAILED": _WayOut(
        "an update failed, and CloudFormation did not undo it",
        "Deploy a corrected template, or roll the stack back (which deletes it if it has never completed).",
        "rollback-stack",
    ),
    "CREATE_FAILED": _WayOut(
        "its creation failed and was not rolled back",
        "Deploy a corrected template with rollback disabled, or delete the stack and all that it holds.",
    ),
    "ROLLBACK_FAILED": _WayOut("its creation failed, and so did the rollback", _RECREATE, "delete-stack"),
    "ROLLBACK_COMPLETE": _WayOut("its creation failed, and it accepts no update", _RECREATE, "delete-stack"),
    "IMPORT_ROLLBACK_FAILED": _WayOut("the rollback of an import failed", "Find what failed in its events."),
    "DELETE_FAILED": _WayOut(
        "it could not be deleted, and accepts no update",
        "Remove what blocks the deletion, then delete the stack again.",
        "delete-stack",
    ),
}
DELETING = (
    "DELETE_IN_PROGRESS",
    "ROLLBACK_IN_PROGRESS",
    "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS",
    "UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS",
)
_STALLED = _WayOut(
    "no resource has been deleted for half an hour or more",
    "Remove what blocks the deletion, or wait for it to time out. A deletion cannot be cancelled.",
)
AT_REST = tuple(_WAYS_OUT)


@dataclass(frozen=True)
class StuckStack:
    name: str  # empty where pasted text does not give it
    region: str
    status: str
    status_reason: str = ""
    resources: tuple[Resource, ...] = ()  # those that failed, or whose deletion has stalled

    @property
    def _way_out(self) -> _WayOut:
        return _WAYS_OUT.get(self.status, _STALLED)

    @property
    def summary(self) -> str:
        return _safe(f"The stack {self.name} is in {self.status}: {self._way_out.meaning}.")

    @property
    def evidence(self) -> tuple[str, ...]:
        lines = [
            f"{_path(each)} ({each.type}) is in {each.status}{': ' if each.reason else '.'}{each.reason}"
            for each in self.resources[:_MOST_NAMED]
        ]
        return tuple(map(_safe, filter(None, lines or [self.status_reason])))

    @property
    def fix(self) -> str:
        """Leaving a resource behind loses track of it, so that is advice and never the command."""
        fix = self._way_out.fix
        if self.status == "UPDATE_ROLLBACK_FAILED":
            names = [_path(e) for e in self.resources if e.status == "UPDATE_FAILED" and e.type != STACK_TYPE]
            option, effect = "--resources-to-skip", "out of step with the template"
        else:
            failed = [each for each in self.resources if self.status == each.status == "DELETE_FAILED"]
            names = [each.logical_id for each in failed if not each.nested_in]
            option, effect = "--retain-resources", "in the account"
        last_resort = f" As a last resort, {option} {' '.join(names)} leaves what failed {effect}."
        return plain(fix + last_resort, 2000) if names else fix

    @property
    def commands(self) -> tuple[str, ...]:
        region = ("--region", self.region) if self.region else ()
        words = ("aws", "cloudformation", self._way_out.verb, "--stack-name", self.name or "STACK", *region)
        return (shlex.join(plain(word, 255) for word in words),)

    def as_json(self) -> dict[str, Any]:
        resources = [
            {"logical_id": _path(e), "type": e.type, "status": e.status, "reason": _safe(e.reason)}
            for e in self.resources
        ]
        return {
            "name": self.name or None,
            "status": self.status,
            "reason": " ".join((self.summary, *self.evidence)),
            "resources": resources,
            "fix": self.fix,
            "commands": list(self.commands),
        }


def stuck_stack(root: Stack, region: str, resources_of: ResourcesOf, now: datetime) -> StuckStack | None:
    """Resources are asked for only if the stack's state calls for it."""
    if root.status not in (*AT_REST, *DELETING):
        return None
    resources = list(_all_resources(root.id, resources_of))
    if root.status in AT_REST:
        return StuckStack(root.name, region, root.status, root.status_reason, failed_among(resources))
    moved_at = max((each.changed_at for each in resources if each.changed_at), default=now)
    waiting = tuple(each for each in resources if each.status in ("DELETE_IN_PROGRESS", "DELETE_FAILED"))
    if waiting and now - moved_at >= DELETE_PATIENCE:
        return StuckStack(root.name, region, root.status, root.status_reason, waiting)
    return None


def failed_among(resources: Sequence[Resource]) -> tuple[Resource, ...]:
    """The likeliest cause first: a nested stack only passes a failure on, and the rest are then cancelled."""
    failed = (each for each in resources if each.status.endswith("_FAILED"))
    return tuple(sorted(failed, key=lambda e: (e.type == STACK_TYPE, e.reason.endswith("cancelled"))))


def _all_resources(stack_id: str, resources_of: ResourcesOf, nested_in: str = "") -> Iterator[Resource]:
    for each in resources_of(stack_id).value or ():
        yield each._replace(nested_in=nested_in)
        if each.type == STACK_TYPE and each.physical_id and not each.status.endswith("_COMPLETE"):
            yield from _all_resources(each.physical_id, resources_of, stack_name(each.physical_id))


def stack_name(name_or_id: str) -> str:
    return name_or_id.split("/")[1] if "/" in name_or_id else name_or_id


def _path(resource: Resource) -> str:
    """As ContinueUpdateRollback names it."""
    return ".".join(filter(None, (resource.nested_in, resource.logical_id)))


def _safe(text: str) -> str:
    return plain(redact(plain(text, 8000)), 1200)
