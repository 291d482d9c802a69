import shlex

import pytest

from ecs_medic.remedies.planner import decide
from tests.account import CRASH, ECS, STACK, UNHEALTHY, Account, ago, revision_arn
from tests.controller.rig import first_create

SECRET = "arn:aws:secretsmanager:us-east-1:111122223333:secret:db-AbCdEf"
SECRET_DENIED = (
    "ResourceInitializationError: unable to pull secrets or registry auth: unable to retrieve secret from "
    "asm: AccessDeniedException: User is not authorized to perform: secretsmanager:GetSecretValue"
)
NO_ROUTE = "CannotPullContainerError: failed to do request: dial tcp 10.0.0.1:443: i/o timeout"


def crashing():
    return Account().fail(CRASH)


def use_secret(account, *numbers):
    for number in numbers:
        account.container(number)["secrets"] = [{"name": "DB", "valueFrom": SECRET}]


def test_the_target_is_the_revision_that_served_and_not_one_lower():
    account = crashing()
    account.old["taskDefinition"] = revision_arn(6)
    for task in account.old_tasks:
        task["taskDefinitionArn"] = revision_arn(6)
    account.releases[1:] = [account.release(7, "STOPPED", 60), account.release(6, "SUCCESSFUL", 9000)]
    assert account.examine().target == revision_arn(6)


def test_with_no_old_task_left_the_target_comes_from_ecs_s_history():
    account = crashing()
    account.service["deployments"] = [account.new]
    account.tasks = account.tasks[2:]
    assert account.examine().target == revision_arn(7)
    account.releases[1]["targetServiceRevision"] = {"requestedTaskCount": 0, "runningTaskCount": 0}
    assert account.examine().action == "notify", "a success at 0 tasks proves nothing"


@pytest.mark.parametrize("gone", ["v7", "run", SECRET, "sidecar-v1"])
def test_nothing_goes_back_to_a_revision_that_could_not_start(gone):
    account = crashing()
    use_secret(account, 7)
    sidecar = {"name": "proxy", "image": account.container(7)["image"].replace("v7", "sidecar-v1")}
    account.definitions[7]["containerDefinitions"].append(sidecar)
    assert account.examine().action == "roll_back"
    account.missing.add(gone)
    found = account.examine()
    assert found.action == "notify"
    assert gone in found.reason


def test_a_denied_secret_is_the_release_s_fault_only_if_the_release_asked_for_it():
    account = Account().fail(SECRET_DENIED)
    use_secret(account, 8)
    assert account.outcome() == ("stuck", "secret_access_denied", "roll_back")
    use_secret(account, 7)
    assert account.outcome() == ("stuck", "secret_access_denied", "notify")


def test_a_stack_that_changed_the_shared_role_is_cancelled():
    account = Account().fail(SECRET_DENIED).in_stack()
    use_secret(account, 7, 8)
    assert account.examine().action == "notify"
    assert account.stack_changed("Policy", "AWS::IAM::Policy").examine().action == "cancel_stack_update"


def test_moving_to_a_registry_that_the_network_cannot_reach_is_the_release_s_fault():
    account = Account().fail(NO_ROUTE)
    assert account.outcome() == ("stuck", "network_unreachable", "notify")
    account.container(8)["image"] = "nginx:1.27"
    assert account.outcome() == ("stuck", "network_unreachable", "roll_back")


def test_a_release_is_not_blamed_while_the_old_revision_fails_too():
    account = Account().fail(UNHEALTHY).fail(UNHEALTHY, number=7, times=2)
    assert account.examine().action == "notify"


def test_a_tag_that_has_moved_is_never_pulled_again():
    account = crashing()
    for task in account.old_tasks:
        task["containers"][0]["imageDigest"] = "sha256:earlier"
    assert "stop-service-deployment" in account.examine().commands[0]
    account.releases = []
    found = account.examine()
    assert found.action == "notify"
    assert "sha256:earlier" in found.reason


def test_the_stop_is_not_used_where_ecs_would_return_to_another_revision():
    account = crashing()
    account.definitions[7]["status"] = "INACTIVE"
    assert "stop-service-deployment" in account.examine().commands[0]
    account.releases.insert(1, account.release(6, "SUCCESSFUL", 100))
    assert account.examine().action == "notify"
    assert account.examine(reregister=True).action == "roll_back"


def test_a_revision_that_lacks_the_load_balancer_s_container_is_not_deployed():
    account = crashing()
    account.releases = []
    account.service["loadBalancers"] = [
        {"loadBalancerName": "front", "containerName": "nginx", "containerPort": 80}
    ]
    account.errors |= dict.fromkeys(("describe_load_balancers", "describe_instance_health"), "AccessDenied")
    assert "nginx:80" in account.examine().reason


def test_a_lower_revision_with_no_history_is_taken_for_a_person_s_rollback():
    account = Account().fail(CRASH, number=6)
    account.new |= {"id": "ecs-svc/6", "taskDefinition": revision_arn(6)}
    account.releases = []
    assert account.outcome() == ("stuck", "app_crashed", "notify")


def test_a_stack_s_rollback_is_known_after_the_failed_deployment_has_left_the_list():
    account = Account().on_hosts().in_stack("UPDATE_ROLLBACK_IN_PROGRESS", began=31)
    account.new["taskDefinition"] = revision_arn(7)
    account.releases[:1] = [account.release(7, "IN_PROGRESS", 30), account.release(8, "STOPPED", 40)]
    assert account.outcome() == ("stuck", "port_conflict", "add_capacity")


def test_a_stack_update_that_has_just_begun_may_be_the_fix():
    assert crashing().in_stack(began=0.2).examine().action == "none"
    assert crashing().in_stack().examine().target == STACK


def test_a_stack_that_only_waits_for_someone_else_s_deployment_is_not_cancelled():
    assert crashing().in_stack(began=10).examine().action == "notify"


def test_a_cancel_is_refused_if_another_service_s_old_image_is_gone():
    account = crashing().in_stack()
    account.stack_changed(
        "Old", "AWS::ECS::TaskDefinition", "UPDATE_IN_PROGRESS", revision_arn(6).replace("web", "api")
    )
    account.missing.add("v6")
    assert account.examine().action == "notify"


def test_a_cancel_is_refused_if_another_of_its_services_opts_out():
    account = crashing().in_stack()
    account.stack_changed("Api", "AWS::ECS::Service", "UPDATE_IN_PROGRESS", f"{ECS}:service/prod/api")
    assert account.examine().action == "cancel_stack_update"
    account.parameters["/ecs-medic/services/prod/api"] = "allow: [add_capacity]"
    assert "prod/api" in account.examine().reason


@pytest.mark.parametrize(
    ("kind", "action"),
    [
        ("AWS::RDS::DBInstance", "notify"),
        ("AWS::S3::Bucket", "notify"),
        ("AWS::S3::BucketPolicy", "cancel_stack_update"),
        ("AWS::IAM::Role", "cancel_stack_update"),
    ],
)
def test_a_cancel_never_deletes_what_may_hold_data(kind, action):
    assert crashing().in_stack().stack_changed("New", kind, "CREATE_COMPLETE").examine().action == action


def test_nothing_is_repaired_under_a_stack_that_is_rolling_back():
    account = crashing().in_stack("UPDATE_ROLLBACK_IN_PROGRESS", "UPDATE_FAILED", began=1)
    assert account.outcome() == ("rolling_back", "app_crashed", "none")


@pytest.mark.parametrize(
    "change", [{"deploymentController": {"type": "EXTERNAL"}}, {"resourceManagementType": "ECS"}]
)
def test_another_controller_s_service_is_only_reported(change):
    account = crashing()
    account.service |= change
    assert account.outcome() == ("stuck", "app_crashed", "notify")


@pytest.mark.parametrize(
    "parameters",
    [
        {"/ecs-medic/paused": "true"},
        {"/ecs-medic/clusters/prod": "mdoe: repair"},
    ],
)
def test_settings_that_hold_a_repair_back_leave_the_command_to_a_person(parameters):
    account = crashing()
    account.parameters = parameters
    found = account.examine()
    assert found.action == "notify"
    assert shlex.split(found.commands[0])[:3] == ["aws", "ecs", "update-service"]


def test_an_install_without_the_right_does_not_propose_the_repair():
    assert crashing().examine(actions=()).action == "notify"


def test_a_port_conflict_is_computed_with_no_message_from_ecs():
    found = Account().on_hosts().examine()
    assert (found.cause, found.action, found.target) == ("port_conflict", "add_capacity", "hosts")


def test_the_same_port_number_under_another_protocol_is_no_conflict():
    account = Account(age=5).on_hosts()
    account.container(8)["portMappings"][0]["protocol"] = "udp"
    assert account.outcome() == ("progressing", None, "none")


def test_a_port_that_every_host_reserves_is_a_bad_release():
    account = Account().on_hosts()
    account.container(8)["portMappings"][0]["hostPort"] = 22
    assert account.outcome() == ("stuck", "port_conflict", "roll_back")


def test_a_pending_host_is_waited_for_and_one_that_never_joined_stops_a_loan():
    account = Account().on_hosts()
    instance = {"InstanceId": "i-new", "AvailabilityZone": "a", "LifecycleState": "Pending"}
    account.groups[0]["Instances"].append(instance)
    account.groups[0]["DesiredCapacity"] = 3
    assert account.outcome() == ("progressing", None, "none")
    instance["LifecycleState"] = "InService"
    launch = {
        "StartTime": ago(25),
        "StatusCode": "Successful",
        "Description": "Launching a new EC2 instance: i-new",
    }
    account.activities = [launch]
    assert account.outcome() == ("stuck", "port_conflict", "notify")


@pytest.mark.parametrize(
    "change",
    [
        {"Operator": {"Principal": "eks.amazonaws.com"}},
        {"Status": "Delete in progress"},
        {"DesiredCapacityType": "vcpu"},
        {"Tags": [{"Key": "AmazonECSManaged"}]},
        {"SuspendedProcesses": [{"ProcessName": "Terminate"}]},
    ],
)
def test_a_group_that_is_not_ours_to_resize_gets_no_loan(change):
    account = Account().on_hosts()
    account.groups[0] |= change | {"MaxSize": account.groups[0]["DesiredCapacity"]}
    found = account.examine()
    assert found.action == "notify"
    assert not any("update-auto-scaling-group" in each for each in found.commands)


def test_no_host_is_lent_for_an_attribute_that_hosts_lack():
    account = Account().on_hosts()
    account.container(8)["portMappings"] = []
    account.say(
        29,
        "was unable to place a task. The closest matching (container-instance h0) is missing an "
        "attribute required by your task.",
    )
    assert account.examine().cause == "placement_constraint"
    assert account.examine().action != "add_capacity"


def test_no_host_is_lent_when_the_percentages_are_what_blocks():
    account = Account().on_hosts()
    account.service["deploymentConfiguration"]["maximumPercent"] = 100
    assert account.outcome() == ("stuck", "deployment_limits", "notify")
    account.parameters["/ecs-medic/default"] = "allow: relax_limits"
    assert '"minimumHealthyPercent": 50' in account.examine().commands[0]


def test_a_revision_that_was_tried_here_is_never_rolled_forward_to():
    account = Account(age=9000).complete(8999)
    account.new |= {"id": "ecs-svc/7", "taskDefinition": revision_arn(7), "runningCount": 2}
    account.definitions[7]["status"] = "INACTIVE"
    account.parameters["/ecs-medic/default"] = "allow: roll_forward"
    account.releases = [account.release(7, "SUCCESSFUL", 9000)]
    assert account.outcome() == ("stuck", "stale_revision", "roll_forward")
    account.releases.append(account.release(8, "STOPPED", 9100))
    assert account.outcome() == ("stuck", "stale_revision", "notify")


def test_a_refusal_names_the_repair_that_was_tried(rig):
    rig.made("cancel_stack_update").account.in_stack("UPDATE_ROLLBACK_FAILED", "UPDATE_FAILED")
    rig.assess()
    assert "roll_back, because cancel_stack_update has been tried" in decide(rig.case()).reason


def test_a_first_create_that_would_not_be_parked_is_offered_no_count_of_0(rig):
    rig.use(first_create()).account.service["schedulingStrategy"] = "DAEMON"
    assert rig.propose("park").commands == ()
