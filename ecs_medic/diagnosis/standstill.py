"""Judges a rollout in which nothing is failing: it is either moving, waiting or blocked."""

from datetime import datetime, timedelta

from ecs_medic.diagnosis import capacity, progress, proof
from ecs_medic.diagnosis.causes import CAUSES
from ecs_medic.diagnosis.failing import survivor_doubt
from ecs_medic.diagnosis.failures import Failure, complaints, is_standstill, task_failures
from ecs_medic.diagnosis.lost_capacity import LONGEST_IF_DOWN, capacity_lost
from ecs_medic.diagnosis.rollout import Rollout
from ecs_medic.diagnosis.wording import skeleton
from ecs_medic.model.diagnosis import Diagnosis
from ecs_medic.model.tasks import Task
from ecs_medic.model.vocabulary import Blame, Cause, Verdict
from ecs_medic.model.wording import counted, span

_SLOWEST_PULL = timedelta(minutes=45)
_SLOW_START = timedelta(minutes=20)
_FAILED_DEPENDENCY = timedelta(minutes=5)
_SHORTEST_BLOCK = timedelta(minutes=1)
# What the hosts' CPU, memory and ports cannot show, so that only ECS's word tells of it.
_UNCOMPUTABLE = ("eni", "network interface", "gpu", "attribute", "memberof")


def is_within_patience(rollout: Rollout, since: datetime, limit: timedelta) -> bool:
    return rollout.now - since < limit


def judge_standstill(rollout: Rollout, gained_at: datetime) -> Diagnosis:
    if waiting_for := progress.deliberate_wait(rollout):
        rollout.seen.waited_at = rollout.now
        return Diagnosis(Verdict.PROGRESSING, f"The deployment is waiting for {waiting_for}.")
    since = max(gained_at, rollout.seen.waited_at or gained_at, progress.old_task_left_at(rollout))
    complaint = latest_complaint(rollout)
    if _wants_capacity(rollout):
        if blocked := _judge_capacity(rollout, since, complaint):
            return blocked
        since = max(since, capacity.host_joined_at(rollout)) if rollout.service.on_hosts else since
    # A first attempt that is still under way has had only its own time.
    since = max([since, *(task.created_at for task in rollout.new if task.wanted and task.created_at)])
    pending = [task for task in rollout.new if task.starting]
    limit = _limit(rollout, pending, complaint)
    if is_within_patience(rollout, since, limit):
        healthy = f"{len(rollout.healthy)} of {counted(rollout.service.desired, 'new task')} healthy"
        reason = (
            f"{healthy}; last progress {span(rollout.now - since)} ago, stuck after {span(limit)} of none."
        )
        return Diagnosis(Verdict.PROGRESSING, reason, recheck_at=since + limit)
    reason = f"No new task has become healthy for {span(rollout.now - since)}."
    diagnosis = _name_the_cause(rollout, pending, complaint, reason)
    # A task reclaimed or a count raised a moment ago leaves a gap that ECS has had no time to fill.
    changed_at = max([rollout.service.current.updated_at, *(t.ended_at for t in rollout.new if t.ended_at)])
    due_at = changed_at + _SHORTEST_BLOCK
    if diagnosis.cause is Cause.UNKNOWN and rollout.now < due_at and _wants_capacity(rollout):
        return Diagnosis(Verdict.PROGRESSING, "ECS is about to launch a task.", recheck_at=due_at)
    return diagnosis


def latest_complaint(rollout: Rollout) -> Failure | None:
    told = [*complaints(rollout), *task_failures(rollout, rollout.new)]
    return max((each for each in told if is_standstill(each.cause)), key=lambda f: f.ended_at, default=None)


def _wants_capacity(rollout: Rollout) -> bool:
    """Whether ECS should be launching a task now, with nothing else under way that would free a place."""
    service = rollout.service
    placed = [task for task in rollout.new if task.wanted and (task.host or task.status != "PROVISIONING")]
    if not service.on_hosts:
        placed = [task for task in rollout.new if task.wanted]
    busy = len(placed) > len(rollout.healthy) or any(task.stopping for task in rollout.tasks)
    return not busy and max(len(placed), service.current.running) < service.desired


def _judge_capacity(rollout: Rollout, since: datetime, complaint: Failure | None) -> Diagnosis | None:
    service = rollout.service
    told, computed = _told_block(rollout, complaint), capacity.lack_of_room(rollout)
    # What no host offers stays a block however much capacity is added.
    unmet = told and (told.fits_no_host or "missing an attribute" in _words(complaint))
    if unmet and not (computed and computed.fits_no_host):
        computed = None
    block = capacity.deadlock(rollout) or computed or told
    if not block:
        return None
    evidence = (block.evidence, *([f"ECS: {complaint.finding.evidence}"] if complaint else []))
    wait, group = max(rollout.settings.grace, _SHORTEST_BLOCK), ""
    if block.cause is not Cause.DEPLOYMENT_LIMITS:
        since = max(since, capacity.host_joined_at(rollout))
        group = capacity.host_on_its_way(rollout, since)
        can_stop_one = service.rolling and service.others and service.running > service.limits.floor
        if capacity.scales_itself(rollout):
            wait = max(progress.patience(rollout), capacity.HOST_ARRIVAL)
        elif block.cause is Cause.NO_CONTAINER_INSTANCES:
            wait = max(wait, _FAILED_DEPENDENCY)  # a new cluster's first host may be booting, unseen
        elif can_stop_one and not block.fits_no_host:
            wait = progress.patience(rollout)
    waited = rollout.now - since
    down, overdue = waited >= LONGEST_IF_DOWN and capacity_lost(rollout), waited >= wait and not group
    if group and not down:
        reason = f"The Auto Scaling group {group} is launching an instance."
        return Diagnosis(Verdict.PROGRESSING, reason, evidence=evidence)
    return Diagnosis(
        Verdict.STUCK if down or overdue else Verdict.SUSPECT,
        f"No new task has been able to start for {span(waited)}: {CAUSES[block.cause].summary}.",
        block.cause,
        tuple(dict.fromkeys(evidence)),
        doubt="capacity may yet arrive" if down and not overdue else "",
        proven=True,
        fits_no_host=block.fits_no_host,
        recheck_at=since + wait,
    )


def _told_block(rollout: Rollout, complaint: Failure | None) -> capacity.Block | None:
    if not complaint or CAUSES[complaint.cause].blame is not Blame.ROOM or not rollout.service.on_hosts:
        return None
    launches = (task.created_at for task in rollout.new if task.host and task.created_at)
    if max([capacity.host_joined_at(rollout), *launches]) > complaint.ended_at:
        return None
    words = _words(complaint).replace(":", " ").replace('"', " ")
    constrained = rollout.service.member_of or (rollout.revision and rollout.revision.placement)
    unseen = rollout.service.daemon or not capacity.sizes_known(rollout)
    if constrained or unseen or any(f" {word}" in words for word in _UNCOMPUTABLE):
        never_placed = not any(task.host for task in rollout.new)
        misfit = _lacks_attribute(complaint) and never_placed and capacity.asks_for_other_hosts(rollout)
        return capacity.Block(complaint.cause, f"ECS: {complaint.finding.evidence}", misfit)
    return None


def _words(complaint: Failure | None) -> str:
    """ECS's own words, without the names that a user chose."""
    return skeleton(complaint.finding.evidence) if complaint else ""


def _lacks_attribute(complaint: Failure | None) -> bool:
    return any(word in _words(complaint) for word in ("attribute", "memberof"))


def only_for_distinct_hosts(rollout: Rollout) -> bool:
    """Whether `distinctInstance` is the constraint that is unmet, which one more instance would meet."""
    complaint, block = latest_complaint(rollout), capacity.lack_of_room(rollout)
    unmet = (block and block.cause is Cause.PLACEMENT_CONSTRAINT) or "distinctinstance" in _words(complaint)
    return rollout.service.distinct_instance and unmet and not _lacks_attribute(complaint)


def _limit(rollout: Rollout, pending: list[Task], complaint: Failure | None) -> timedelta:
    limit = progress.patience(rollout)
    if pending and all(_failed_dependency(rollout, task, exited=True) for task in pending):
        return max(_FAILED_DEPENDENCY, rollout.settings.grace)
    if any(task.pulling for task in pending):
        return max(limit, _SLOWEST_PULL)
    if any(task.status == "PENDING" and _may_be_working(rollout, task) for task in pending):
        limit = max(limit, _SLOW_START)
    if complaint and complaint.cause is Cause.TASKS_PROTECTED:
        return max(limit, CAUSES[complaint.cause].patience)
    backing_off = (complaint or rollout.seen.first_cause) and _wants_capacity(rollout)
    sighted = not rollout.service.on_hosts or rollout.lookups.hosts().value is not None
    return max(limit, capacity.LAUNCH_BACKOFF) if backing_off and sighted else limit


def _may_be_working(rollout: Rollout, task: Task) -> bool:
    """A pull may not be reported until it ends, and an init container may be migrating a database."""
    containers = rollout.revision.containers if rollout.revision else ()
    to_exit = {n for c in containers for n, need in c.waits_for.items() if need in ("SUCCESS", "COMPLETE")}
    reported = task.report.get("containers", [])
    at_work = any(each.get("name") in to_exit and each.get("lastStatus") == "RUNNING" for each in reported)
    return at_work or not (task.pulled or _failed_dependency(rollout, task))


def _failed_dependency(rollout: Rollout, task: Task, exited: bool = False) -> str:
    containers = rollout.revision.containers if rollout.revision else ()
    awaited = {name: need for each in containers for name, need in each.waits_for.items()}
    for each in task.report.get("containers", []):
        need, code = awaited.get(each.get("name")), each.get("exitCode")
        if code is not None and (need == "HEALTHY" or (need == "SUCCESS" and code)):
            return f"Task {task.id} waits for the container {each['name']}, which exited with code {code}."
        if need == "HEALTHY" and not exited and each.get("healthStatus") == "UNHEALTHY":
            return f"Task {task.id} waits for the container {each['name']}, which is unhealthy."
    return ""


def _broken_wiring(rollout: Rollout) -> str:
    """ECS's complaint that it cannot register or deregister tasks, unless one has moved since."""
    moved = (at for task in rollout.tasks for at in (task.created_at, task.ended_at) if at)
    since = max([rollout.started_at, *moved]) - _SHORTEST_BLOCK
    told = [e for e in complaints(rollout) if e.cause is Cause.SERVICE_CONFIG_INVALID and e.ended_at >= since]
    return f"ECS: {told[-1].finding.evidence}" if told else ""


def _name_the_cause(
    rollout: Rollout, pending: list[Task], complaint: Failure | None, reason: str
) -> Diagnosis:
    doubt = survivor_doubt(len(rollout.healthy))
    if broken := _broken_wiring(rollout):
        return Diagnosis(Verdict.STUCK, reason, Cause.SERVICE_CONFIG_INVALID, (broken,), doubt=doubt)
    unplaced = [task for task in pending if task.status == "PROVISIONING"]
    if pending and not (complaint and unplaced):
        task = pending[0]
        blocked = _failed_dependency(rollout, task)
        old = capacity.former_revision(rollout) if task.pulling else None
        new_image = old and rollout.revision and old.images != rollout.revision.images
        if not blocked and (unplaced or (task.pulling and not new_image)):
            doubt = "the task is waiting for AWS or for its image, so the release may not be at fault"
        hosts = rollout.lookups.hosts().value or [] if task.host else []
        if lost := next((host for host in hosts if host.arn == task.host and not host.connected), None):
            doubt = f"the ECS agent on the task's container instance {lost.instance_id} is disconnected"
        evidence = blocked or f"Task {task.id} has been {task.status} all that time."
        return Diagnosis(
            Verdict.STUCK, reason, Cause.TASKS_STUCK_PENDING, (evidence,), doubt=doubt, failing=True
        )
    if sick := next((task for task in rollout.new if rollout.health_of(task) is False), None):
        own_check = sick.health == "UNHEALTHY"
        cause = Cause.CONTAINER_HEALTH_CHECK_FAILED if own_check else Cause.LOAD_BALANCER_HEALTH_CHECK_FAILED
        shown = (
            f"Task {sick.id} runs, and is unhealthy.",
            *(() if own_check else proof.target_complaints(rollout)),
        )
        return Diagnosis(Verdict.STUCK, reason, cause, shown, doubt=doubt, failing=True)
    if complaint:
        doubt = (
            ""
            if complaint.cause is Cause.TASKS_PROTECTED
            else "the cluster's state does not confirm what ECS reports"
        )
        return Diagnosis(
            Verdict.STUCK, reason, complaint.cause, (f"ECS: {complaint.finding.evidence}",), doubt=doubt
        )
    if gone := [e.name for e in rollout.service.load_balancers if rollout.lookups.target_health(e).missing]:
        lack = (f"Checked: {gone[0]} does not exist.",)
        return Diagnosis(Verdict.STUCK, reason, Cause.SERVICE_CONFIG_INVALID, lack, doubt=doubt)
    last_word = tuple(f"ECS last said: {event.message}" for event in rollout.service.events[:1])
    return Diagnosis(Verdict.STUCK, reason, Cause.UNKNOWN, last_word)
