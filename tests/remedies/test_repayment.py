"""Taking lent instances back, one step at a time."""

import pytest

from ecs_medic.aws.lookups import AwsLookups
from ecs_medic.model.service import ServiceId
from ecs_medic.model.vocabulary import Verdict
from ecs_medic.remedies.instances import host_to_return
from ecs_medic.remedies.registry import LENDERS
from ecs_medic.status.ledger import Drain, Ledger, Loan, Resize
from ecs_medic.status.service import ServiceStatus
from tests.account import ECS, NOW, ago, resources
from tests.controller.rig import API, HOSTS, STUCK, WEB

SET_STATE, TERMINATE = "update_container_instances_state", "terminate_instance_in_auto_scaling_group"
LOWER, SET_MAXIMUM = "set_desired_capacity", "update_auto_scaling_group"
NEW_HOST = f"{ECS}:container-instance/prod/new"


def loan(service=WEB, **given):
    usual = {
        "rollout": "r",
        "at": ago(30),
        "hosts": 1,
        "units": 1,
        "hosts_before": ("i-0", "i-1"),
        "raised": (2, 3),
    }
    return Loan(service=service, **usual | given)


@pytest.fixture
def owing(rig):
    """The rollout is over, and an empty instance is still on loan."""
    rig.use(STUCK["add_capacity"]()).finish_the_rollout().add_host()
    rig.group["DesiredCapacity"] = 3
    rig.edit(ServiceStatus, WEB, groups=["hosts"])
    rig.edit(Ledger, HOSTS, expected=3, loans=[loan()])
    assert rig.assess() == "return_capacity"
    return rig


@pytest.fixture
def draining(owing):
    assert owing.execute() == [SET_STATE]
    return owing.wait(seconds=25)


def ledger(rig, **values):
    rig.edit(Ledger, HOSTS, **values)


def mine(rig):
    return rig.ledger.loans_of(WEB)[0]


def new_host(rig):
    return rig.account.hosts[-1]


def launch(minutes_ago, status="Successful", **more):
    return {
        "StartTime": ago(minutes_ago),
        "StatusCode": status,
        "Description": "Launching an instance",
        **more,
    }


def test_the_empty_instance_is_drained_then_terminated_by_name_each_recorded_first(owing):
    owing.set("paused", "true")
    steps = [owing.wait(seconds=seconds).turn() for seconds in (0, 24, 1, 30, 30)]
    assert steps == [[SET_STATE], [], [TERMINATE], [], []]
    assert [request for _, request in owing.writes] == [
        {"cluster": "prod", "containerInstances": [NEW_HOST], "status": "DRAINING"},
        {"InstanceId": "i-new", "ShouldDecrementDesiredCapacity": True},
    ]
    first, second = (each for _, each in owing.stored_at_write)
    assert (first.drain.instance, second.resize.instance, second.resize.target) == ("i-new", "i-new", 2)
    assert (owing.ledger, owing.status.groups, owing.notices, owing.step.action) == (None, [], [], "done")


def overwritten(rig, before=5, minutes_ago=30):
    at = f"{ago(minutes_ago):%Y-%m-%dT%H:%M:%SZ}"
    cause = f"At {at} a user request set the group, changing the desired capacity from {before} to 3."
    rig.account.activities = [launch(30, Cause=cause)]


WRITE_OFFS = {
    "keep_hosts": lambda rig: rig.set(keep_hosts="true"),
    "a raised minimum": lambda rig: rig.group.update(MinSize=3),
    "no terminations": lambda rig: rig.group.update(SuspendedProcesses=[{"ProcessName": "Terminate"}]),
    "five failures": lambda rig: ledger(rig, loans=[loan(failures=5)]),
    "three hours": lambda rig: ledger(rig, loans=[loan(due_at=ago(181))]),
    "a person's size that the loan overwrote": overwritten,
}


@pytest.mark.parametrize("why", WRITE_OFFS)
def test_a_loan_that_must_not_be_taken_back_is_reported_with_no_write(owing, why):
    WRITE_OFFS[why](owing)
    assert (owing.execute(), mine(owing).closed) == ([], True)
    assert (owing.turn(), owing.kinds, owing.status.groups) == ([], ["loan_outstanding"], [])


def offered(rig):
    rig.assess()
    return [each.split()[2] for each in rig.notices[0].commands[1:]]


@pytest.mark.parametrize(
    ("change", "commands"),
    [
        (WRITE_OFFS["keep_hosts"], []),
        (WRITE_OFFS["a raised minimum"], []),
        (
            WRITE_OFFS["five failures"],
            ["update-container-instances-state", "terminate-instance-in-auto-scaling-group"],
        ),
        (overwritten, ["set-desired-capacity"]),
        (lambda rig: overwritten(rig, 1), []),
        (lambda rig: overwritten(rig, 6), []),
    ],
)
def test_a_report_offers_only_a_change_that_is_safe(owing, change, commands):
    change(owing)
    owing.execute()
    assert offered(owing) == commands


def test_a_report_offers_no_change_to_a_group_that_has_since_been_resized(owing):
    WRITE_OFFS["five failures"](owing)
    owing.execute()
    owing.group["DesiredCapacity"] = 2
    assert offered(owing) == []


def test_a_recall_overrides_keep_hosts(owing):
    owing.set(keep_hosts="true")
    owing.edit(ServiceStatus, WEB, recalled=True)
    assert owing.execute() == [SET_STATE]


@pytest.mark.parametrize("theirs", [2, 4])
def test_a_person_s_size_stands_and_the_drained_instance_is_put_back(draining, theirs):
    draining.group["DesiredCapacity"] = theirs
    assert (draining.execute(), draining.wait(seconds=90).execute()) == ([], [SET_STATE])
    assert (new_host(draining)["status"], draining.ledger.drain) == ("ACTIVE", None)
    assert (draining.group["DesiredCapacity"], mine(draining).their_size, mine(draining).closed) == (
        theirs,
        theirs,
        True,
    )


@pytest.mark.parametrize(
    "change", [lambda rig: rig.account.groups.clear(), lambda rig: rig.group.update(Status="Delete")]
)
def test_a_group_that_is_being_deleted_owes_nothing(draining, change):
    change(draining)
    assert (draining.execute(), mine(draining).closed, mine(draining).units) == ([], True, 0)


def their_drain():
    return Drain(service=API, host=NEW_HOST, instance="i-new", at=ago(5))


def fail(operation, code="Throttling"):
    return lambda rig: rig.account.errors.update({operation: code})


def drained_by_another(rig):
    new_host(rig)["status"] = "DRAINING"
    ledger(rig, drain=their_drain())


WAITS = {
    "an instance refresh": lambda rig: rig.replies.update(
        describe_instance_refreshes={"InstanceRefreshes": [{"Status": "InProgress"}]}
    ),
    "unread refreshes": fail("describe_instance_refreshes"),
    "unread instances": fail("list_container_instances"),
    "unread activities": fail("describe_scaling_activities"),
    "unread tasks": fail("list_tasks"),
    "an unread group": fail("describe_auto_scaling_groups"),
    "another service's drain": drained_by_another,
    "another service's write to the ledger": lambda rig: rig.hooks.update(
        describe_scaling_activities=lambda: ledger(rig, mismatch_at=NOW)
    ),
}


@pytest.mark.parametrize("why", WAITS)
def test_repayment_waits_and_gives_nothing_up(owing, why):
    ledger(owing, loans=[loan(due_at=ago(30))])
    WAITS[why](owing)
    assert (owing.execute(), mine(owing).written_off, mine(owing).failures) == ([], "", 0)
    assert (mine(owing).closed, owing.result.wait_seconds) == (False, 120)


def busy(rig, **more):
    return rig.account.task(8, 5, containerInstanceArn=NEW_HOST, **more)


@pytest.mark.parametrize(
    "change",
    [
        busy,
        lambda rig: busy(rig, desiredStatus="STOPPED", lastStatus="DEACTIVATING"),
        lambda rig: new_host(rig).update(pendingTasksCount=1),
        lambda rig: new_host(rig).update(remainingResources=resources(2048, 3584, [])),
        lambda rig: new_host(rig).update(status="ACTIVE"),
        fail("list_tasks"),
        fail("list_container_instances"),
    ],
)
def test_an_instance_that_is_not_seen_drained_and_empty_is_not_terminated(draining, change):
    change(draining)
    assert (draining.execute(), mine(draining).written_off, draining.ledger.drain.instance) == (
        [],
        "",
        "i-new",
    )


def daemon(rig):
    rig.add_sibling()
    rig.siblings["api"]["schedulingStrategy"] = "DAEMON"
    busy(rig, group="service:api")
    new_host(rig).update(runningTasksCount=1, remainingResources=resources(1792, 3584, []))


@pytest.mark.parametrize("tenant", [daemon, lambda rig: busy(rig, stopped=1)])
def test_a_daemon_or_a_stopped_task_does_not_keep_an_instance(owing, tenant):
    tenant(owing)
    assert (owing.execute(), owing.wait(seconds=25).execute()) == ([SET_STATE], [TERMINATE])
    assert owing.writes[-1][1]["InstanceId"] == "i-new"


def test_an_instance_that_never_empties_is_put_back_in_service(draining):
    busy(draining)
    assert [draining.wait(minutes=each).execute() for each in (74, 1, 1)] == [[], [], [SET_STATE]]
    assert (new_host(draining)["status"], bool(mine(draining).written_off)) == ("ACTIVE", True)


def test_an_instance_that_is_protected_while_it_drains_is_put_back_in_service(draining):
    draining.group["Instances"][-1]["ProtectedFromScaleIn"] = True
    assert (draining.execute(), new_host(draining)["status"], draining.ledger.drain) == (
        [SET_STATE],
        "ACTIVE",
        None,
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda rig: new_host(rig).update(status="ACTIVE"),
        lambda rig: rig.account.hosts.pop(),
        lambda rig: rig.group["Instances"].pop(),
    ],
)
def test_a_drain_that_someone_has_undone_is_forgotten(draining, change):
    change(draining)
    assert (draining.wait(seconds=66).execute(), draining.ledger.drain, mine(draining).failures) == (
        [],
        None,
        1,
    )


@pytest.mark.parametrize(
    ("code", "kept", "failures"), [("Throttling", False, 0), ("AccessDenied", False, 1), ("500", True, 0)]
)
def test_a_failed_write_stays_recorded_only_if_it_may_have_landed(owing, code, kept, failures):
    fail(SET_STATE, code)(owing)
    assert (owing.execute(), bool(owing.ledger.drain), mine(owing).failures) == ([SET_STATE], kept, failures)
    ledger(owing, drain=their_drain().model_copy(update={"service": WEB}), loans=[loan()])
    new_host(owing)["status"] = "DRAINING"
    fail(TERMINATE, code)(owing)
    assert (owing.execute(), bool(owing.ledger.resize), mine(owing).failures) == ([TERMINATE], kept, failures)


@pytest.mark.parametrize(("reason", "failures"), [("MISSING", 0), ("INACTIVE", 1)])
def test_a_failure_that_ecs_lists_in_its_reply_counts_unless_the_instance_has_gone(owing, reason, failures):
    owing.replies[SET_STATE] = {"failures": [{"reason": reason}]}
    assert (owing.execute(), mine(owing).failures) == ([SET_STATE], failures)


@pytest.mark.parametrize(("whose", "left"), [(WEB, False), (API, True)])
def test_a_group_that_can_never_be_read_is_given_up_and_another_s_work_is_left(owing, whose, left):
    drain = their_drain().model_copy(update={"service": whose})
    resize = Resize(service=whose, rollout="r", before=3, target=2, at=NOW)
    ledger(owing, loans=[loan(failures=9)], drain=drain, resize=resize)
    fail("describe_auto_scaling_groups", "AccessDenied")(owing)
    assert (owing.execute(), mine(owing).closed) == ([], False)
    assert (owing.execute(), mine(owing).closed, bool(mine(owing).written_off)) == ([], True, True)
    assert (bool(owing.ledger.drain), bool(owing.ledger.resize)) == (left, left)


@pytest.mark.parametrize(
    ("age", "activities", "group", "writes"),
    [
        (1, [], {}, []),
        (1, [launch(1, "InProgress")], {}, []),
        (1, [launch(1, "Failed")], {}, [LOWER]),
        (1, [], {"SuspendedProcesses": [{"ProcessName": "Launch"}]}, [LOWER]),
        (30, [], {}, [LOWER]),
    ],
)
def test_the_size_is_lowered_only_once_the_instance_will_not_come(owing, age, activities, group, writes):
    ledger(owing, loans=[loan(at=ago(age))])
    owing.account.hosts.pop()
    owing.group.update(group, Instances=owing.group["Instances"][:2])
    owing.account.activities = activities
    assert (owing.execute(), owing.group["DesiredCapacity"]) == (writes, 3 - len(writes))


@pytest.mark.parametrize(
    ("activity", "instance", "before", "terminated"),
    [
        (launch(30), {}, (), True),
        (launch(1, "Failed"), {}, (), True),
        (launch(1), {}, (), False),
        (launch(30), {"ProtectedFromScaleIn": True}, (), False),
        (launch(30), {"LifecycleState": "Pending"}, (), False),
        (launch(30), {"WeightedCapacity": "2"}, (), False),
        (launch(30), {}, ("i-new",), False),
    ],
)
def test_an_instance_that_never_joined_is_terminated_only_if_it_is_ours_and_free_to_go(
    owing, activity, instance, before, terminated
):
    ledger(owing, loans=[loan(hosts_before=before)])
    owing.account.hosts.pop()
    owing.group["Instances"][-1] |= instance
    owing.account.activities = [activity]
    assert owing.execute() == [TERMINATE] * terminated


def test_no_instance_is_drained_that_would_leave_the_zones_uneven(owing):
    owing.group["Instances"][-1]["AvailabilityZone"] = "b"
    owing.account.definitions[8]["placementConstraints"] = [{"type": "memberOf", "expression": "x"}]
    assert owing.execute() == []


def crowded(rig):
    """Each of the three instances runs a task that could run on another."""
    rig.account.container(8)["portMappings"] = []
    busy(rig)
    return rig


def keep_data(rig):
    rig.account.definitions[8]["volumes"] = [{"name": "data", "host": {"sourcePath": "/data"}}]
    rig.account.container(8)["mountPoints"] = [{"sourceVolume": "data", "containerPath": "/data"}]


IMMOVABLE = {
    "standalone tasks": lambda rig: [task.update(group="family:web") for task in rig.account.tasks],
    "a rollout": lambda rig: rig.account.service["deployments"].append(rig.account.old),
    "missing tasks": lambda rig: rig.account.service.update(desiredCount=3),
    "no extra task": lambda rig: rig.account.service["deploymentConfiguration"].update(maximumPercent=100),
    "distinct instances": lambda rig: rig.account.service.update(
        placementConstraints=[{"type": "distinctInstance"}]
    ),
    "the service's constraint": lambda rig: rig.account.service.update(
        placementConstraints=[{"type": "memberOf", "expression": "x"}]
    ),
    "the task's constraint": lambda rig: rig.account.definitions[8].update(
        placementConstraints=[{"type": "memberOf", "expression": "x"}]
    ),
    "data on the instance": keep_data,
    "no room": lambda rig: rig.account.container(8).update(memory=4097),
}


def test_an_instance_whose_tasks_fit_elsewhere_is_drained(owing):
    assert crowded(owing).execute() == [SET_STATE]


@pytest.mark.parametrize("why", IMMOVABLE)
def test_no_instance_is_drained_whose_tasks_cannot_move_and_five_minutes_later_that_is_final(owing, why):
    IMMOVABLE[why](crowded(owing))
    assert (owing.execute(), mine(owing).written_off) == ([], "")
    assert (owing.wait(minutes=5).execute(), bool(mine(owing).written_off)) == ([], True)


def test_no_task_is_moved_while_another_instance_is_emptying(owing):
    crowded(owing).account.tasks[-1] |= {"desiredStatus": "STOPPED", "lastStatus": "DEACTIVATING"}
    assert (owing.execute(), owing.wait(minutes=5).execute(), mine(owing).written_off) == ([], [], "")


def test_a_loan_is_not_given_up_while_another_service_s_is_still_in_use(owing):
    IMMOVABLE["no room"](crowded(owing))
    ledger(owing, loans=[loan(due_at=ago(9)), loan(API)])
    assert (owing.execute(), mine(owing).written_off) == ([], "")


@pytest.mark.parametrize(
    ("maximum", "first", "others", "failures", "after", "reported"),
    [
        (5, 3, [], 0, 3, False),
        (6, 3, [], 0, 6, False),  # a person's
        (6, 2, [], 0, 6, False),
        (5, 2, [], 0, 5, True),  # lowering it would terminate an instance
        (5, 3, [loan(API)], 0, 5, False),
        (5, 3, [], 10, 5, True),
    ],
)
def test_a_raised_maximum_is_restored_only_if_it_is_ours_and_unused(
    owing, maximum, first, others, failures, after, reported
):
    ledger(owing, loans=[loan(units=0, failures=failures), *others], first_maximum=first, raised_maximum=5)
    owing.group["MaxSize"] = maximum
    assert owing.execute() == [SET_MAXIMUM] * (after != maximum)
    assert (owing.group["MaxSize"], bool(mine(owing).written_off), mine(owing).closed) == (
        after,
        reported,
        True,
    )
    assert owing.ledger.first_maximum == (first if others else None)


def test_our_maximum_is_restored_though_a_later_raise_never_landed(owing):
    ledger(owing, loans=[loan(units=0)], first_maximum=3, earlier_maximum=5, raised_maximum=6)
    owing.group["MaxSize"] = 5
    assert (owing.execute(), owing.group["MaxSize"], owing.ledger.has_set(5)) == ([SET_MAXIMUM], 3, False)


def test_a_raise_is_not_forgotten_while_it_may_not_show_yet(owing):
    ledger(owing, loans=[loan(units=0, at=ago(0))], first_maximum=3, raised_maximum=5)
    owing.group["MaxSize"] = 3
    assert (owing.execute(), mine(owing).closed, owing.ledger.first_maximum) == ([], False, 3)


def test_closing_a_loan_leaves_another_service_s_drain_and_loan(owing):
    ledger(owing, loans=[loan(units=0), loan(API, closed=True)], drain=their_drain())
    assert (owing.execute(), owing.turn(), owing.status.groups) == ([], [], [])
    assert (owing.ledger.drain, owing.ledger.loans) == (their_drain(), [loan(API, closed=True)])


def test_a_ledger_is_deleted_with_its_last_loan(owing):
    ledger(owing, loans=[loan(units=0)])
    assert (owing.execute(), owing.turn(), owing.table.load(Ledger, HOSTS)) == ([], [], None)


def test_only_open_loans_are_debts(owing):
    ledger(owing, loans=[loan(problem="slow"), loan(API, closed=True)])
    (debt,) = LENDERS["add_capacity"].debts([], owing.table)
    assert (debt.service.key, debt.since, debt.problem) == (WEB, ago(30), "slow")


@pytest.mark.parametrize(
    ("given", "due"),
    [({}, False), ({"due_at": NOW}, True), ({"written_off": "why"}, True), ({"at": ago(1441)}, True)],
)
def test_a_loan_is_not_due_while_its_rollout_goes_on(rig, given, due):
    rig.made("add_capacity").add_host()
    ledger(rig, loans=[mine(rig).model_copy(update=given)])
    assert rig.wait(minutes=1).assess() == ("return_capacity" if due else "wait")


@pytest.mark.parametrize(
    ("minutes", "activities", "in_vain"),
    [(1, [], False), (1, [launch(0, "Failed")], True), (1, [launch(9, "Failed")], False), (20, [], True)],
)
def test_a_loan_whose_instance_does_not_come_is_escalated_and_taken_back(rig, minutes, activities, in_vain):
    rig.made("add_capacity").set(allow="add_capacity")
    rig.account.activities = activities
    rig.wait(minutes=minutes)
    assert (rig.assess() == "return_capacity", "escalated" in rig.kinds) == (in_vain, in_vain)


@pytest.mark.parametrize(
    "read", ["describe_services", "describe_task_definition", "list_container_instances"]
)
def test_no_instance_is_chosen_while_what_runs_on_it_is_unknown(owing, read):
    fail(read)(crowded(owing))
    lookups = AwsLookups(owing.context.home, ServiceId.from_key(WEB), None)
    choice = host_to_return(lookups, lookups.group("hosts").value, 1)
    assert (choice.host, choice.may_change) == (None, True)


@pytest.mark.parametrize("change", [{"status": "DRAINING"}, {"agentConnected": False}])
def test_an_instance_that_a_person_is_draining_or_that_is_cut_off_is_not_chosen(owing, change):
    new_host(owing).update(change)
    assert owing.execute() == []


def test_the_room_on_the_instance_that_is_leaving_is_no_place_for_its_tasks(owing):
    for host in crowded(owing).account.hosts[:2]:
        host["remainingResources"] = resources(0, 0, [])
    for instance in owing.group["Instances"][:2]:
        instance["ProtectedFromScaleIn"] = True
    assert owing.execute() == []


def test_a_task_that_needs_an_instance_to_itself_can_move_to_one_where_it_has_stopped(owing):
    IMMOVABLE["distinct instances"](crowded(owing))
    owing.account.tasks[0] |= {"lastStatus": "STOPPED", "desiredStatus": "STOPPED"}
    owing.group["Instances"][0]["ProtectedFromScaleIn"] = True
    assert owing.execute() == [SET_STATE]


@pytest.mark.parametrize(
    ("change", "writes"),
    [
        (lambda rig: rig.account.hosts.pop(), []),
        (lambda rig: setattr(rig.account, "hosts", [new_host(rig)]), [SET_STATE]),
        (fail("list_container_instances"), [SET_STATE]),
    ],
)
def test_a_drain_is_undone_with_its_loan_unless_the_instance_is_seen_to_be_gone(draining, change, writes):
    WRITE_OFFS["keep_hosts"](draining)
    change(draining)
    assert (draining.execute(), draining.ledger.drain) == (writes, None)


def test_a_loan_that_overwrote_a_person_s_size_is_due_at_once_and_named_in_the_incident(rig):
    rig.made("add_capacity").add_host()
    overwritten(rig, minutes_ago=0)
    assert (rig.wait(minutes=1).turn(), rig.step.action) == ([], "return_capacity")
    rig.assess()
    assert (rig.kinds[-1], len(rig.status.incident.left_behind)) == ("loan_outstanding", 1)


@pytest.mark.parametrize("read", [None, "list_container_instances"])
def test_a_loan_whose_instance_has_come_or_may_have_is_not_in_vain(rig, read):
    rig.made("add_capacity").add_host()
    rig.account.errors |= {read: "AccessDenied"} if read else {}
    (review,) = LENDERS["add_capacity"].review(rig.wait(minutes=20).case(verdict=Verdict.STUCK))
    assert (review.due, review.in_vain) == (False, False)
