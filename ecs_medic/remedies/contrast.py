"""Whether going back would help: the release is to blame only if what came before it is well."""

import re
from collections.abc import Sequence
from datetime import timedelta

from ecs_medic.diagnosis import capacity
from ecs_medic.diagnosis.crash_loop import OUTLIVES, deaths_among, generations
from ecs_medic.diagnosis.failures import Failure, rollout_failures, task_failures
from ecs_medic.diagnosis.history import (
    UNWELL_SHARE,
    LastGood,
    earlier_releases,
    has_worked,
    is_new,
    last_good,
)
from ecs_medic.diagnosis.proof import dependencies
from ecs_medic.diagnosis.rollout import HELD, STOPPED_TASKS_KEPT, Rollout
from ecs_medic.model.diagnosis import Diagnosis
from ecs_medic.model.finding import Finding
from ecs_medic.model.ownership import Change
from ecs_medic.model.service import ServiceId, last_part
from ecs_medic.model.tasks import Revision, Task
from ecs_medic.model.vocabulary import HEALTH_CHECKS, IN_THE_IMAGE, Blame, Cause
from ecs_medic.model.wording import counted, some_of
from ecs_medic.remedies.case import Case
from ecs_medic.remedies.release_changes import changed_settings, moved_images, release_touched, stack_touched
from ecs_medic.status.account import ACCOUNT_STATUS, AccountStatus

_LOOK_BACK = timedelta(minutes=15)
_SAME_TIME = timedelta(minutes=10)
_NEIGHBOURS_SHOW = timedelta(minutes=4)  # five checks 30 s apart, and the first look at the service
_ALIKE_SHARE = 0.1  # fewer will do when they fail just as the new ones do
_A_CHANGE_CAN_CAUSE = (
    Cause.NETWORK_UNREACHABLE,
    Cause.SUBNET_EXHAUSTED,
    Cause.SERVICE_CONFIG_INVALID,
    Cause.DISK_FULL,
)


def going_back_could_help(case: Case) -> bool:
    could_be_the_release = case.blame is Blame.RELEASE or case.diagnosis.cause in _A_CHANGE_CAN_CAUSE
    return could_be_the_release and not case.diagnosis.undeployed


def is_own_fault(rollout: Rollout, diagnosis: Diagnosis) -> bool:
    """Whether the fault is shown to be this release's alone, so that no outage can explain it."""
    if diagnosis.undeployed or diagnosis.rollback_by:
        return False
    if diagnosis.fits_no_host or diagnosis.cause in IN_THE_IMAGE:
        return True
    if not diagnosis.failing or not (diagnosis.proven or diagnosis.cause is Cause.IMAGE_NOT_FOUND):
        return False
    old, new = capacity.former_revision(rollout), rollout.revision
    if not old or not new:
        return diagnosis.proven
    if not diagnosis.proven:  # in a registry that cannot be asked
        return old.images != new.images
    lacked = [
        {each.name for each in dependencies(rollout.lookups, revision, {}, diagnosis.cause) if each.lacking}
        for revision in (old, new)
    ]
    return not lacked[0] or not lacked[1] <= lacked[0]


def _stack_id(case: Case) -> str:
    owner = case.lookups.owner().value
    return owner.root.id if owner else ""


def _failing_alike(case: Case, spared_unit: str) -> list[str]:
    """Services that nobody deployed, and that began to fail in the same way at the same time.

    Those of a stack whose update has changed what they share are its victims, and no alibi.
    """
    rollout, diagnosis = case.rollout, case.diagnosis
    failing = case.load(AccountStatus, ACCOUNT_STATUS).current(case.now) if diagnosis.failing else {}
    neighbours = {ServiceId.from_key(key): each for key, each in failing.items() if key != case.status.key}
    if not neighbours or is_own_fault(rollout, diagnosis):
        return []
    failures = rollout_failures(rollout)
    # Each task that had been healthy may have met a new spell of the same trouble.
    relapses = {each.at for each in deaths_among(rollout, failures) if each.cause in HEALTH_CHECKS}
    began = [*(each.ended_at for each in failures[:1]), *relapses, diagnosis.failing_since or rollout.now]
    launches = (each.launched_at for each in failures if each.ended_at not in relapses)
    launched_at = max(launches, default=rollout.started_at)
    return [
        service.label
        for service, other in neighbours.items()
        if service.region == case.service_id.region and other.unit != spared_unit
        if other.undeployed and other.fails_as(diagnosis.cause)
        if any(abs(other.since - at) < _SAME_TIME for at in began)
        # Once it has recovered, only a task launched since can show that this service has not.
        if not other.ended_at or (launched_at < other.ended_at and rollout.now - other.ended_at < _LOOK_BACK)
    ]


def why_wait(case: Case, good: LastGood) -> str:
    """For evidence that the next few minutes may bring."""
    if _is_unproven(case, good):
        return f"{last_part(good.revision)} still serves, but is too new to roll back to yet."
    diagnosis, relapses = case.diagnosis, generations(case.rollout.seen.deaths)[-1:]
    just_began = diagnosis.failing_since and case.now - diagnosis.failing_since < _NEIGHBOURS_SHOW
    began_again = any(case.now - each.at < min(_NEIGHBOURS_SHOW, each.lifetime / 2) for each in relapses)
    if (just_began or began_again) and diagnosis.cause in HEALTH_CHECKS and not case.rollout.in_flight:
        return "These tasks had passed their checks, and other services may yet show a shared outage."
    return ""


def is_restart(rollout: Rollout) -> bool:
    """Whether the deployment changes nothing that had worked."""
    revision = rollout.seen.revision
    good = last_good(rollout) if rollout.seen.replaced == revision else None
    if not good or good.revision != revision or is_new(rollout, revision, rollout.settings.soak):
        return False
    return not changed_settings(rollout, good) and not moved_images(rollout, good)


def _is_unproven(case: Case, good: LastGood) -> bool:
    """Whether the way back still serves, but is so new that the one before may yet prove better."""
    rollout = case.rollout
    running = [task for task in rollout.tasks_of(good.deployment) if task.running] if good.deployment else []
    if not running or case.diagnosis.capacity_lost or not is_new(rollout, good.revision, _LOOK_BACK):
        return False
    others = {each.revision for each in earlier_releases(rollout) if each.status == "SUCCESSFUL"}
    return bool(others - {good.revision}) and not any(has_worked(rollout, task) for task in running)


def why_not_the_release(case: Case, good: LastGood, changes: Sequence[Change] = ()) -> str:
    """Empty if the contrast holds. `changes` are those of the stack update that a cancel would revert."""
    rollout, cause = case.rollout, case.diagnosis.cause
    if others := _failing_alike(case, spared_unit=_stack_id(case) if stack_touched(cause, changes) else ""):
        return (
            f"{some_of(others, 3)} began to fail in the same way at the same time, which no release "
            "explains, so look for what they share"
        )
    if stack_touched(cause, changes):
        return ""
    if (fault := case.investigation.not_the_release) and not _touched_by(fault, changes):
        return f"going back would not mend the fault at {fault.resource}"
    old, new = rollout.lookups.revision(good.revision).value, rollout.revision
    touched = release_touched(cause, changed_settings(rollout, good), old, new, rollout.service.on_hosts)
    name = last_part(good.revision)
    if touched and old and new and _only_shared_secrets_fail(case, old, new):
        touched = False
    if case.diagnosis.fits_no_host and old and _fits_no_host(rollout, old):
        return f"{name} fits none of the active container instances either"
    if case.blame is Blame.SURROUNDINGS:
        return (
            "" if touched else f"this release changed nothing that bears on {cause}, so {name} would fail too"
        )
    if unwell := how_unwell(case, rollout, good, changes):
        return f"{name} is failing too ({unwell}), so rolling back to it would not help"
    if touched is False and not _old_task_started_since(rollout, good):
        return f"{name} depends on the same thing in the same way, so it would fail too"
    return ""


def _touched_by(fault: Finding, changes: Sequence[Change]) -> bool:
    return any(fault.resource in (each.physical_id, each.former_id) for each in changes)


def _fits_no_host(rollout: Rollout, revision: Revision) -> bool:
    sizes = [host.size for host in capacity.usable_hosts(rollout) if host.size.memory]
    return bool(sizes) and all(capacity.obstacle(revision.needs, size) for size in sizes)


def _only_shared_secrets_fail(case: Case, old: Revision, new: Revision) -> bool:
    """The release changed its secrets, but ECS names one that the old revision reads in the same way."""
    if case.diagnosis.cause is not Cause.SECRET_ACCESS_DENIED or old.execution_role != new.execution_role:
        return False
    said = " ".join(each.finding.evidence for each in rollout_failures(case.rollout)[-1:])
    # What follows a secret's ARN selects a JSON key, which has no rights of its own.
    before, after = ({":".join(each.split(":")[:7]) for each in r.secrets} for r in (old, new))
    named = {each for each in after if re.search(rf"(?<![\w-]){re.escape(each)}(?![\w/])", said)}
    return bool(named) and named <= before


def how_unwell(case: Case, rollout: Rollout, good: LastGood, changes: Sequence[Change]) -> str:
    """Of the way back of any service that the repair would move.

    Old tasks that the stack update itself has broken do not count: its rollback mends them too.
    """
    cause = case.diagnosis.cause
    tasks = rollout.tasks_of(good.deployment) if good.deployment else rollout.old
    tasks = [task for task in tasks if task.revision == good.revision]
    since = rollout.started_at - _LOOK_BACK
    if good.release:  # it has completed since then, whatever came of it before
        since = max(since, good.release.created_at)
    failures = task_failures(rollout, tasks)
    failed = {each.task.arn for each in failures if each.task}
    well = [t for t in tasks if t.arn not in failed and (rollout.health_of(t) or not t.wanted)]
    failures = [
        each
        for each in failures
        if each.ended_at > since and each.cause is not Cause.PLATFORM_TRANSIENT
        if not stack_touched(each.cause, changes) and not _has_passed(rollout, each, well)
    ]
    # Once retired it can show no recovery, and a release's own fault outlasts any outage.
    retired = not (good.deployment and good.deployment.desired)
    established = not is_new(rollout, good.revision, STOPPED_TASKS_KEPT)
    if failures and retired and established and is_own_fault(case.rollout, case.diagnosis):
        return ""
    check_moved = stack_touched(Cause.LOAD_BALANCER_HEALTH_CHECK_FAILED, changes)
    sick = sum(
        rollout.health_of(task) is False and (task.health == "UNHEALTHY" or not check_moved) for task in tasks
    )
    if not sick and not check_moved and (unlisted := _old_targets_failing(rollout, good)):
        return f"no target is healthy, and {unlisted} of those that fail cannot be new"
    desired, same = rollout.service.desired, sum(each.cause is cause for each in failures)
    if len(failures) + sick < max(1, desired * UNWELL_SHARE) and same < max(3, desired * _ALIKE_SHARE):
        return ""
    return f"{counted(len(failures), 'task')} stopped, {sick} unhealthy"


def _has_passed(rollout: Rollout, failure: Failure, well: Sequence[Task]) -> bool:
    """Whether a later task stayed well afterwards. It counts even if this release has since retired it."""
    # The release's own tasks need time to recover from the same trouble, unless they failed afresh.
    afresh = [each.launched_at - HELD for each in rollout_failures(rollout) if each.task]
    needed = _LOOK_BACK
    if failure.ended_at < max([rollout.started_at, *afresh]):
        slow_crash = OUTLIVES * failure.lifetime if failure.lifetime < _LOOK_BACK else HELD
        needed = min(needed, max(HELD, slow_crash, rollout.time_to_fail))
    return any(
        min(task.lifetime(rollout.now), (task.ended_at or rollout.now) - failure.ended_at) >= needed
        for task in well
        # ECS starts an unhealthy task's replacement before it stops that task.
        if task.started_at and task.started_at > max(failure.launched_at, failure.ended_at - HELD)
    )


def _old_targets_failing(rollout: Rollout, good: LastGood) -> int:
    """For where targets cannot be matched to tasks."""
    current, balancers = rollout.service.current, rollout.service.load_balancers
    groups = [rollout.lookups.target_health(each).value or [] for each in balancers]
    if any(target.healthy for targets in groups for target in targets):
        return 0
    failing = max((sum(target.failing for target in targets) for targets in groups), default=0)
    launched = max(current.running + current.pending, sum(task.status != "STOPPED" for task in rollout.new))
    serves = any(each.running and each.revision == good.revision for each in rollout.service.others)
    return max(0, failing - launched) if serves else 0


def _old_task_started_since(rollout: Rollout, good: LastGood) -> bool:
    first_failed_at = min((task.ended_at for task in rollout.new if task.ended_at), default=rollout.now)
    return any(
        task.revision == good.revision
        and task.running
        and task.created_at
        and task.created_at > first_failed_at
        for task in rollout.old
    )
