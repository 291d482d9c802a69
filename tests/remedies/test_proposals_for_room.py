"""When instances are lent or limits relaxed, and by how much."""

import pytest

from ecs_medic.model.vocabulary import Cause
from ecs_medic.remedies.add_capacity.loan import Growth
from ecs_medic.remedies.plan import Propose, Refuse
from ecs_medic.remedies.registry import REMEDIES
from ecs_medic.remedies.relax_limits import Percentage
from ecs_medic.status.ledger import Ledger, Loan
from ecs_medic.status.service import ServiceStatus
from tests.account import NOW, REPLIES, Account, ago, resources
from tests.controller.rig import HOSTS, STUCK, WEB

CONSTRAINT = [{"type": "memberOf", "expression": "attribute:x == y"}]


@pytest.fixture
def blocked(rig):
    return rig.use(STUCK["add_capacity"]())


def limits(rig, **percentages):
    rig.account.service["deploymentConfiguration"] |= percentages
    return rig


def scale(rig, desired):
    rig.account.service["desiredCount"] = rig.account.old["runningCount"] = desired
    rig.account.new["desiredCount"] = desired
    return rig


def short_of_memory(rig, needs=1024):
    for number in (7, 8):
        rig.account.container(number)["portMappings"] = []
    rig.account.container(8)["memory"] = needs
    for host in rig.account.hosts:
        host["remainingResources"] = resources(1792, 600, ["22"])
    return rig


def keep_data(rig):
    rig.account.definitions[8]["volumes"] = [{"name": "data", "host": {"sourcePath": "/data"}}]
    rig.account.container(8)["mountPoints"] = [{"sourceVolume": "data", "containerPath": "/data"}]


def managed(rig, status="ENABLED", group="hosts"):
    scaling = {"autoScalingGroupArn": f"autoScalingGroupName/{group}", "managedScaling": {"status": status}}
    rig.account.providers = [{"name": "provider", "autoScalingGroupProvider": scaling}]
    rig.account.service["capacityProviderStrategy"] = [{"capacityProvider": "provider"}]
    for host in rig.account.hosts:
        host["capacityProviderName"] = "provider"


def all_lent(rig):
    rig.edit(ServiceStatus, WEB, groups=["hosts"])
    rig.edit(Ledger, HOSTS, loans=[Loan(service=WEB, rollout="earlier", at=NOW, hosts=5, units=5)])


def failed_for_want_of_a_port(rig):
    rig.account.new["rolloutState"] = "FAILED"
    rig.account.say(
        5,
        "was unable to place a task. The closest matching (container-instance h0) "
        "is already using a port required by your task.",
    )


REFUSALS = {
    "a failed deployment": failed_for_want_of_a_port,
    "no old task to make way": lambda rig: rig.account.service["deployments"].pop(),
    "too few tasks to give one back": lambda rig: rig.account.service.update(desiredCount=3),
    "data on the instance": keep_data,
    "a new constraint": lambda rig: rig.account.definitions[8].update(placementConstraints=CONSTRAINT),
    "unread groups": lambda rig: rig.account.errors.update(describe_auto_scaling_instances="AccessDenied"),
    "no group": lambda rig: rig.account.groups.clear(),
    "a group at its maximum": lambda rig: rig.group.update(MaxSize=2),
    "a group that is short of its size": lambda rig: rig.group.update(DesiredCapacity=3),
    "managed scaling": managed,
    "max_hosts": lambda rig: rig.set(max_hosts=0),
    "max_hosts, by earlier loans": all_lent,
}


@pytest.mark.parametrize("why", REFUSALS)
def test_no_instance_is_lent_that_would_not_help_or_could_not_come_back(blocked, why):
    REFUSALS[why](blocked)
    refusal = blocked.propose("add_capacity")
    assert (type(refusal), bool(refusal.commands)) == (Refuse, why == "a group at its maximum")


@pytest.mark.parametrize("why", ["no old task to make way", "too few tasks to give one back"])
def test_an_instance_that_is_to_be_kept_need_not_come_back(blocked, why):
    REFUSALS[why](blocked)
    blocked.set(keep_hosts="true")
    assert type(blocked.propose("add_capacity")) is Propose


def test_a_larger_maximum_is_not_offered_for_a_managed_group(blocked):
    managed(blocked)
    blocked.group["MaxSize"] = 2
    assert blocked.propose("add_capacity").commands == ()


def test_a_capacity_provider_without_managed_scaling_leaves_the_size_to_us(blocked):
    managed(blocked, "DISABLED")
    blocked.group["Tags"] = [{"Key": "AmazonECSManaged"}]
    assert type(blocked.propose("add_capacity")) is Propose


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda rig: rig.group.update(MaxSize=3), "--desired-capacity 3 --region"),
        (lambda rig: rig.group.update(MaxSize=2), "--desired-capacity 3 --max-size 3"),
        (lambda rig: scale(rig, 20), "--desired-capacity 5 --region"),
    ],
)
def test_the_command_for_a_person_raises_the_maximum_only_where_that_is_needed(blocked, change, options):
    change(blocked)
    assert options in f"{blocked.propose('add_capacity').commands[0]} --region"


@pytest.mark.parametrize(
    ("settings", "maximum", "hosts"),
    [({}, 9, 3), ({"max_hosts": 2}, 9, 2), ({}, 4, 2), ({}, 3, 1), ({"exceed_group_max": "true"}, 2, 3)],
)
def test_a_loan_is_capped_by_max_hosts_and_the_group_s_maximum(blocked, settings, maximum, hosts):
    scale(blocked, 20).set(**settings)
    blocked.group["MaxSize"] = maximum
    assert blocked.propose("add_capacity").command == Growth(
        "hosts", hosts, hosts, 2, "exceed_group_max" in settings
    )


@pytest.mark.parametrize(
    ("memory", "distinct", "hosts"), [(1024, False, 1), (2048, False, 2), (1024, True, 3)]
)
def test_a_loan_counts_how_many_tasks_fit_on_one_instance(blocked, memory, distinct, hosts):
    short_of_memory(scale(blocked, 20), memory)
    blocked.account.service["placementConstraints"] = [{"type": "distinctInstance"}] * distinct
    assert blocked.propose("add_capacity").command.hosts == hosts


def test_a_blue_green_deployment_is_lent_room_for_all_its_tasks(blocked):
    assert limits(blocked, strategy="BLUE_GREEN").propose("add_capacity").command.hosts == 2


def test_no_instance_is_lent_whose_daemons_would_leave_no_room(blocked):
    short_of_memory(blocked, 4000).add_sibling()
    assert type(blocked.propose("add_capacity")) is Propose
    blocked.siblings["api"]["schedulingStrategy"] = "DAEMON"
    blocked.account.task(
        6, 99, group="service:api", containerInstanceArn=blocked.account.hosts[0]["containerInstanceArn"]
    )
    assert type(blocked.propose("add_capacity")) is Refuse


@pytest.mark.parametrize(
    ("stuck", "action"),
    [
        ("roll_back", "add_capacity"),
        ("relax_limits", "add_capacity"),
        ("roll_back", "relax_limits"),
        ("roll_back", "park"),
    ],
)
def test_a_remedy_has_no_opinion_on_another_s_trouble(rig, stuck, action):
    assert rig.use(STUCK[stuck]()).propose(action) is None


def test_percentages_that_block_are_relaxed_downwards_where_no_instance_has_room(blocked):
    limits(blocked, maximumPercent=100)
    assert blocked.propose("add_capacity") is None
    assert blocked.propose("relax_limits").command == Percentage(100, "minimumHealthyPercent", 50)


@pytest.mark.parametrize(
    "change",
    [
        lambda rig: limits(rig, minimumHealthyPercent=50),
        lambda rig: limits(rig, strategy="BLUE_GREEN"),
        lambda rig: rig.account.new.update(rolloutState="FAILED"),
        lambda rig: rig.account.service["deployments"].pop(),
        lambda rig: short_of_memory(rig, 1200),
    ],
)
def test_the_minimum_is_not_lowered_where_stopping_a_task_would_gain_nothing(blocked, change):
    change(blocked)
    assert blocked.propose("relax_limits") is None


def test_the_minimum_is_lowered_where_an_old_task_s_memory_would_do(blocked):
    assert short_of_memory(blocked, 1112).propose("relax_limits").command.after == 50


def test_the_minimum_is_never_lowered_to_no_task(blocked):
    refusal = scale(blocked, 1).propose("relax_limits")
    assert (type(refusal), refusal.commands) == (Refuse, ())


def test_a_single_task_s_deadlock_is_broken_upwards(rig):
    limits(scale(rig.use(Account().on_hosts()), 1), maximumPercent=100)
    assert rig.propose("relax_limits").command == Percentage(100, "maximumPercent", 200)


def test_the_value_to_restore_is_that_of_the_limit_that_is_relaxed(blocked):
    assert blocked.propose("relax_limits").command == Percentage(100, "minimumHealthyPercent", 50)
    limits(blocked.use(Account()), maximumPercent=120)
    assert blocked.propose("relax_limits").command == Percentage(120, "maximumPercent", 150)


def test_the_minimum_is_lowered_where_the_old_tasks_cannot_be_placed_on_a_known_instance(blocked):
    for task in blocked.account.old_tasks:
        task["containerInstanceArn"] = "gone"
    assert type(propose_for(blocked, "relax_limits")) is Propose


def propose_for(rig, action, cause=Cause.PORT_CONFLICT):
    return REMEDIES[action].propose(rig.case(cause=cause))


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        (lambda rig: rig.account.service.update(launchType="FARGATE"), type(None)),
        (lambda rig: limits(rig, maximumPercent=100), Refuse),
        (lambda rig: rig.account.service.update(schedulingStrategy="DAEMON"), Refuse),
        (lambda rig: rig.account.errors.update(list_tasks="AccessDenied"), Refuse),
        (lambda rig: [host.update(status="DRAINING") for host in rig.account.hosts], Refuse),
    ],
)
def test_want_of_room_is_not_enough_for_a_loan(blocked, change, kind):
    change(blocked)
    assert type(propose_for(blocked, "add_capacity")) is kind


@pytest.mark.parametrize(("latest", "kind"), [(None, Refuse), ("i-stray", Refuse), ("i-1", Propose)])
def test_no_instance_is_lent_if_the_last_to_launch_never_joined(blocked, latest, kind):
    blocked.add_host("stray", joins=False)
    launch = {"StartTime": ago(25), "StatusCode": "Successful", "Description": f"Launching {latest}"}
    blocked.account.activities = [launch] if latest else []
    assert type(propose_for(blocked, "add_capacity")) is kind


@pytest.mark.parametrize("constrained", ["nothing", "the service", "the task"])
def test_a_constrained_service_is_lent_only_from_a_group_that_runs_it(blocked, monkeypatch, constrained):
    def described(account, request):
        named = [
            each for each in account.groups if each["AutoScalingGroupName"] in request.AutoScalingGroupNames
        ]
        return {"AutoScalingGroups": named}

    monkeypatch.setitem(REPLIES, "describe_auto_scaling_groups", described)
    account = blocked.account
    blocked.add_host("other")
    spare = {
        "AutoScalingGroupName": "spare",
        "DesiredCapacity": 1,
        "Instances": [blocked.group["Instances"].pop()],
    }
    account.groups.append(blocked.group | spare)
    blocked.group["MaxSize"] = 2
    for each in {"nothing": [], "the service": [account.service], "the task": account.definitions.values()}[
        constrained
    ]:
        each["placementConstraints"] = CONSTRAINT
    assert propose_for(blocked, "add_capacity").target == ("spare" if constrained == "nothing" else None)


def test_a_loan_that_is_closed_does_not_count_towards_max_hosts(blocked):
    all_lent(blocked)
    blocked.edit(Ledger, HOSTS, loans=[blocked.ledger.loans[0].model_copy(update={"closed": True})])
    assert type(blocked.propose("add_capacity")) is Propose


def test_a_daemon_service_is_lent_no_instance_even_where_one_would_have_room(blocked):
    short_of_memory(blocked).account.service["schedulingStrategy"] = "DAEMON"
    assert type(propose_for(blocked, "add_capacity", Cause.INSUFFICIENT_RESOURCES)) is Refuse
