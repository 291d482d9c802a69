"""Counts a rollout's failures by task, since ECS's own counters mislead."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from ecs_medic.diagnosis.causes import CAUSES
from ecs_medic.diagnosis.classify import Classification, classify_message, classify_task
from ecs_medic.diagnosis.rollout import HELD, Rollout
from ecs_medic.model.ownership import Release
from ecs_medic.model.service import Deployment, last_part
from ecs_medic.model.tasks import Task
from ecs_medic.model.vocabulary import HEALTH_CHECKS, Blame, Cause

FEWEST_FAILURES = 3
_VAGUE = (Cause.UNKNOWN, Cause.PLATFORM_TRANSIENT)
_STANDSTILLS = (Cause.TASKS_PROTECTED, Cause.STALE_REVISION)
_CLOCK_SKEW = timedelta(seconds=5)
_TASK_ID = re.compile(r"\(task ([\w-]{1,64})\)")


class Failure(NamedTuple):
    finding: Classification
    launched_at: datetime
    ended_at: datetime
    task: Task | None = None  # None where only a service event tells of it

    @property
    def cause(self) -> Cause:
        return self.finding.cause

    @property
    def evidence(self) -> str:
        where = f" (container {self.finding.container})" if self.finding.container else ""
        return f"{f'Task {self.task.id}{where}' if self.task else 'ECS'}: {self.finding.evidence}"

    @property
    def ran(self) -> bool:
        return bool(self.task.started_at) if self.task else self.cause in HEALTH_CHECKS

    @property
    def lifetime(self) -> timedelta:
        return self.task.lifetime(self.ended_at) if self.task else timedelta()


def task_failures(rollout: Rollout, tasks: Iterable[Task]) -> list[Failure]:
    """Oldest first."""
    found = []
    for task in (each for each in tasks if not each.wanted):
        revision = rollout.lookups.revision(task.revision).value
        essential = [each.name for each in revision.containers if each.essential] if revision else None
        finding = classify_task(task.report, essential)
        reason_to_come = finding.cause is Cause.UNKNOWN and task.stopping
        if finding.cause is not Cause.BENIGN and not reason_to_come:
            ended_at = task.ended_at or task.started_at or task.created_at or rollout.now
            found.append(Failure(finding, task.created_at or task.started_at or ended_at, ended_at, task))
    return sorted(found, key=lambda failure: failure.ended_at)


def of_earlier_deployments(rollout: Rollout, lead: Failure) -> list[Failure]:
    """Failures like this one, where the same revision and images were deployed before."""
    digests = lead.task.digests if lead.task else {}
    same = [
        task
        for task in rollout.old
        if task.revision == rollout.seen.revision
        if all(digests.get(name, digest) == digest for name, digest in task.digests.items())
    ]
    return [each for each in task_failures(rollout, same) if each.cause is lead.cause]


def time_healthy(rollout: Rollout, failure: Failure) -> timedelta:
    """The least time for which the task can have been healthy."""
    task = failure.task
    if failure.cause not in HEALTH_CHECKS or not task or not task.started_at:
        return failure.lifetime
    least = failure.lifetime - rollout.time_to_fail
    # It must have been healthy for its rollout to end.
    if not rollout.in_flight and rollout.started_at <= task.started_at < rollout.completed_at:
        failing_for = rollout.time_to_fail - rollout.health_grace
        return max(least, failure.ended_at - rollout.completed_at - failing_for)
    return least


def early(rollout: Rollout, failures: Iterable[Failure]) -> list[Failure]:
    """Those of tasks that were never seen to work."""
    return [each for each in failures if time_healthy(rollout, each) < HELD]


def complaints(rollout: Rollout, since: datetime | None = None) -> list[Failure]:
    """The service's events that name a cause, oldest first. By default, since the rollout began."""
    events = rollout.service.events_since(since) if since else rollout.events
    findings = ((event, classify_message(event.message)) for event in reversed(events))
    return [
        Failure(finding, event.at, event.at)
        for event, finding in findings
        if finding.cause not in (Cause.BENIGN, Cause.UNKNOWN)
    ]


def is_standstill(cause: Cause) -> bool:
    """Whether the cause stops tasks from being launched or replaced, rather than making them fail."""
    return CAUSES[cause].blame is Blame.ROOM or cause in _STANDSTILLS


def rollout_failures(rollout: Rollout) -> list[Failure]:
    """Some launches fail before a task exists, and stopped tasks expire, so events stand in for them."""
    since = rollout.seen.forgiven_at or rollout.started_at
    found = [each for each in task_failures(rollout, rollout.new) if not is_standstill(each.cause)]
    if all(each.cause is Cause.UNKNOWN for each in found):
        found = _told_by_events(rollout) or found
    return [each for each in found if each.ended_at >= since]


def _told_by_events(rollout: Rollout) -> list[Failure]:
    unfailed = {task.id for task in rollout.old} | {task.id for task in rollout.new if task.wanted}
    old_causes = {each.cause for each in task_failures(rollout, rollout.old)}
    return [
        each
        for each in complaints(rollout)
        if not is_standstill(each.cause)
        and each.cause not in old_causes
        and unfailed.isdisjoint(_TASK_ID.findall(each.finding.evidence))
    ]


def undone_failures(rollout: Rollout, revision: str) -> list[Failure]:
    """Those of the deployment that was rolled back. ECS still lists the tasks of earlier ones."""
    name, releases = last_part(revision), rollout.lookups.releases().value or []
    found = task_failures(rollout, (task for task in rollout.old if last_part(task.revision) == name))
    deployed: list[Deployment | Release] = [*rollout.service.others, *releases]
    starts = (each.created_at for each in deployed if last_part(each.revision) == name)
    # The way back is listed too, and may have the same revision.
    if not (since := max((at for at in starts if at < rollout.started_at - _CLOCK_SKEW), default=None)):
        return found
    told = [e for e in complaints(rollout, since) if e.ended_at <= rollout.started_at]
    return [e for e in found if e.ended_at >= since] or [e for e in told if not is_standstill(e.cause)]


def not_overcome(rollout: Rollout, failures: Sequence[Failure]) -> list[Failure]:
    """A failure to start is over once a later task has started."""
    started = [task.created_at or task.started_at for task in rollout.new if task.started_at]
    latest = max(filter(None, started), default=None)
    return [each for each in failures if each.ran or not latest or each.launched_at >= latest]


def leading(failures: Sequence[Failure], desired: int) -> Failure:
    """The latest failure with the commonest recent cause."""
    recent = failures[-max(3, desired) :]
    recent = [each for each in recent if each.cause not in _VAGUE] or recent
    counts = Counter(each.cause for each in recent)
    return max(reversed(recent), key=lambda each: counts[each.cause])


def alike(failures: Sequence[Failure], cause: Cause) -> list[Failure]:
    """Those with the same blame, so that AWS's own hiccups never count against a release."""
    return [each for each in failures if CAUSES[each.cause].blame is CAUSES[cause].blame]


def rounds(failures: Sequence[Failure], desired: int) -> int:
    """How many times in a row a launch has failed. One wave of tasks that fail together is one round."""
    chain, free_at = 0, None
    for failure in failures:
        # Events of one wave come seconds apart, and carry no launch time.
        gap = timedelta() if failure.task else timedelta(seconds=20)
        if free_at is None or failure.launched_at >= free_at + gap:
            chain, free_at = chain + 1, failure.ended_at
    return max(chain, len(failures) // max(1, desired))
