"""Decides whether an extra instance would unblock the rollout, from which group, and how many."""

import math
from datetime import timedelta

from ecs_medic.diagnosis import capacity
from ecs_medic.diagnosis.rollout import Rollout
from ecs_medic.diagnosis.standstill import only_for_distinct_hosts
from ecs_medic.model.capacity import Group, Host
from ecs_medic.model.tasks import Needs
from ecs_medic.model.vocabulary import Action, Blame, Cause
from ecs_medic.model.wording import counted
from ecs_medic.remedies.add_capacity.loan import Growth, instances_lent
from ecs_medic.remedies.case import Case
from ecs_medic.remedies.instances import daemon_needs, tenants
from ecs_medic.remedies.plan import Propose, Refuse

_QUICK_ROLLOUT = timedelta(minutes=15)
_HOSTS_SAMPLED = 3


def propose(case: Case) -> Propose[Growth] | Refuse | None:
    rollout, service = case.rollout, case.rollout.service
    if (
        case.blame is not Blame.ROOM
        or case.diagnosis.cause is Cause.DEPLOYMENT_LIMITS
        or not service.on_hosts
    ):
        return None
    if why := _why_no_host_helps(case):
        return Refuse(f"No instance is added: {why}.")
    groups = capacity.groups_of(rollout)
    if groups.error:
        return Refuse(f"No instance is added: the cluster's groups could not be read ({groups.error}).")
    if not groups.value:
        if not capacity.usable_hosts(rollout):
            return Refuse("No instance is added: none is active, so no Auto Scaling group is known to suit.")
        return Refuse("No instance is added: the cluster's are in no Auto Scaling group. Add one by hand.")
    # The group that runs the service now is the one known to suit it.
    ranked = sorted(groups.value, key=lambda group: -len(_hosts_running_it(rollout, group)))
    if _hosts_running_it(rollout, ranked[0]) and _is_choosy(rollout):
        ranked = [group for group in ranked if _hosts_running_it(rollout, group)]
    plans = [_propose_for(case, group) for group in ranked]
    return next((plan for plan in plans if isinstance(plan, Propose)), plans[0])


def _why_no_host_helps(case: Case) -> str:
    rollout, service = case.rollout, case.rollout.service
    if service.daemon:
        return "a daemon service would only start one more task on it"
    if service.current.state == "FAILED":
        return "the deployment has FAILED, and would launch nothing on it. Add capacity, then deploy again"
    if service.rolling and service.others and service.running >= service.limits.ceiling:
        return f"maximumPercent lets no more than {counted(service.limits.ceiling, 'task')} run"
    if not service.others and not rollout.settings.keep_hosts:
        return "no old task is being replaced, so the cluster needs more capacity for good"
    if service.running < service.limits.floor and not rollout.settings.keep_hosts:
        short = f"only {service.running} of {counted(service.desired, 'task')} run"
        return f"{short}, so the cluster needs more capacity for good"
    if rollout.revision and rollout.revision.keeps_host_data:
        return "the task keeps data on its container instance, which a move would leave behind"
    if _needs_what_hosts_lack(case):
        return "an instance like the others would not meet the task's constraints either"
    return ""


def _is_choosy(rollout: Rollout) -> bool:
    return bool(rollout.service.member_of or (rollout.revision and rollout.revision.placement))


def _needs_what_hosts_lack(case: Case) -> bool:
    rollout = case.rollout
    if case.diagnosis.cause is Cause.PLACEMENT_CONSTRAINT:
        return not only_for_distinct_hosts(rollout)
    old = capacity.former_revision(rollout)
    return bool(old and rollout.revision and old.placement != rollout.revision.placement)


def _hosts_of(rollout: Rollout, group: Group) -> list[Host]:
    members = {instance.id for instance in group.members}
    return [host for host in capacity.usable_hosts(rollout) if host.instance_id in members]


def _hosts_running_it(rollout: Rollout, group: Group) -> list[Host]:
    occupied = {task.host for task in rollout.tasks if task.wanted}
    return [host for host in _hosts_of(rollout, group) if host.arn in occupied]


def _propose_for(case: Case, group: Group) -> Propose[Growth] | Refuse:
    rollout, settings = case.rollout, case.rollout.settings
    weight = group.largest_weight
    if why := why_group_is_off_limits(rollout, group):
        return Refuse(f"No instance is added to {group.name}: {why}.")
    tasks_on_one = _tasks_on_a_new_host(rollout, group)
    if tasks_on_one is None:
        return Refuse(f"No instance is added to {group.name}: its instances' tasks could not be read.")
    if not tasks_on_one:
        return Refuse(
            f"No instance is added to {group.name}: the task would not fit on a new one, beside its daemons."
        )
    headroom = (group.maximum - group.desired) // weight
    if headroom < 1 and not settings.exceed_group_max:
        why = f"it is at its maximum size of {group.maximum} (exceed_group_max allows more)"
        # The maximum is a person's to raise.
        return Refuse(f"No instance is added to {group.name}: {why}.", _by_hand(case, group, weight))
    hosts = min(math.ceil(_tasks_at_once(rollout) / tasks_on_one), settings.max_hosts - instances_lent(case))
    hosts = hosts if settings.exceed_group_max else min(hosts, headroom)
    if hosts < 1:
        return Refuse(f"No instance is added to {group.name}: max_hosts is {settings.max_hosts}.")
    afterwards = "to be kept" if settings.keep_hosts else "to be removed afterwards"
    reason = (
        f"With {counted(hosts, 'more instance')} in {group.name}, {afterwards}, the deployment can go on."
    )
    command = Growth(group.name, hosts, hosts * weight, group.desired, settings.exceed_group_max)
    by_hand = _by_hand(case, group, command.units)
    return Propose(Action.ADD_CAPACITY, reason, group.name, (by_hand,), command=command, group=group.name)


def _by_hand(case: Case, group: Group, units: int) -> str:
    size = group.desired + units
    options = ("--desired-capacity", size, *(("--max-size", size) if size > group.maximum else ()))
    return case.command(
        "autoscaling", "update-auto-scaling-group", "--auto-scaling-group-name", group.name, *options
    )


def _is_managed(rollout: Rollout, group: Group) -> bool:
    providers = [each for each in capacity.providers_of(rollout).value or [] if each.group == group.name]
    return any(each.managed for each in providers) if providers else group.tagged_as_managed


def why_group_is_off_limits(rollout: Rollout, group: Group) -> str:
    if _is_managed(rollout, group):
        full = f", and it is at its maximum size of {group.maximum}" if group.desired >= group.maximum else ""
        return f"a capacity provider's managed scaling sets its size{full}"
    if group.operated_by or group.deleting:
        return f"only {group.operated_by} may change it" if group.operated_by else "it is being deleted"
    if stopped := sorted(group.suspended & {"Launch", "Terminate"}):
        return f"its {stopped[0]} process is suspended"
    if not group.counts_hosts:
        return "its capacity is not counted in instances"
    refreshing = rollout.lookups.refreshing(group.name)
    if refreshing.value or refreshing.error:
        return (
            f"its refreshes could not be read ({refreshing.error})"
            if refreshing.error
            else "an instance refresh is under way"
        )
    launches = [each for each in rollout.lookups.activities(group.name).value or [] if each.launch]
    for instance in capacity.unjoined(rollout, group):
        if not launches or instance.id in launches[0].description:
            return f"its instance {instance.id} has not registered with ECS, and another may not either"
    if group.unlaunched:
        failed = next((each for each in launches if each.failed), None)
        return "it cannot reach the desired capacity that it has" + (f" ({failed.message})" if failed else "")
    return ""


def _tasks_on_a_new_host(rollout: Rollout, group: Group) -> int | None:
    """How many of the tasks one new host would take."""
    hosts = _hosts_of(rollout, group)
    needs = rollout.revision.needs if rollout.revision else Needs()
    sampled = [tenants(rollout.lookups, host) for host in hosts[:_HOSTS_SAMPLED]]
    if any(each is None for each in sampled):
        return None
    if not hosts:
        return 0
    if not capacity.sizes_known(rollout):
        return 1
    # The group may launch any of its instance types, so count on the smallest.
    free = min((host.size for host in hosts), key=lambda size: (size.memory, size.cpu))
    for taken in max((daemon_needs(each or []) for each in sampled), key=len):
        free = capacity.without(free, taken)
    if capacity.obstacle(needs, free):
        return 0
    if needs.ports or rollout.service.distinct_instance:
        return 1
    return min((have // need for have, need in zip(free[:2], needs[:2], strict=True) if need), default=1)


def _tasks_at_once(rollout: Rollout) -> int:
    """Enough to finish in about a quarter of an hour, since each wave waits for the last to drain."""
    service, timing = rollout.service, rollout.timing
    remaining = max(1, service.desired - len(rollout.healthy))
    if not service.rolling:
        return remaining
    wave = timedelta(minutes=2) + timing.to_drain
    allowed = service.limits.ceiling - service.running
    return max(1, min(remaining, allowed, math.ceil(remaining * wave / _QUICK_ROLLOUT)))
