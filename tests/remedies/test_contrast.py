"""A release is blamed only if what came before it, and its neighbours, are well."""

import pytest

from ecs_medic.diagnosis.history import last_good
from ecs_medic.model.neighbours import Failing
from ecs_medic.model.ownership import Change
from ecs_medic.model.vocabulary import Cause
from ecs_medic.remedies import contrast
from ecs_medic.remedies.plan import Defer, Propose
from ecs_medic.remedies.registry import REMEDIES
from ecs_medic.remedies.release_changes import moved_images
from ecs_medic.status.account import ACCOUNT_STATUS, AccountStatus
from tests.account import CRASH, NO_IMAGE, NOW, REGISTRY, REPLIES, STACK, Account, ago, error, revision_arn
from tests.controller.rig import API, WEB, crashing
from tests.remedies.test_planner import SECRET_DENIED

SUBNETS = [{"networkConfiguration": {"awsvpcConfiguration": {"subnets": [each]}}} for each in "ab"]


def blames_the_release(rig, changes=(), **diagnosis):
    case = rig.case(**diagnosis)
    return not contrast.why_not_the_release(case, last_good(case.rollout), changes)


def neighbour(rig, key=API, **given):
    usual = {"unit": key, "since": ago(16), "seen_at": NOW, "cause": Cause.APP_CRASHED, "undeployed": True}
    rig.edit(AccountStatus, ACCOUNT_STATUS, failing={key: Failing(**usual | given)})


@pytest.mark.parametrize(
    ("other", "blamed"),
    [
        ({}, False),
        ({"key": WEB}, True),
        ({"key": "eu-west-1/prod/api"}, True),
        ({"undeployed": False}, True),
        ({"cause": Cause.OUT_OF_MEMORY}, True),
        ({"since": ago(60)}, True),
        ({"ended_at": ago(1)}, False),
        ({"ended_at": ago(5)}, True),  # a task has been launched since, and has failed
    ],
)
def test_an_undeployed_neighbour_that_fails_alike_at_the_same_time_is_an_alibi(rig, other, blamed):
    neighbour(rig.use(crashing()), **other)
    assert blames_the_release(rig) is blamed


@pytest.mark.parametrize(
    ("unit", "kind", "blamed"),
    [(STACK, "AWS::IAM::Role", True), (STACK, "AWS::SQS::Queue", False), (API, "AWS::IAM::Role", False)],
)
def test_a_victim_of_the_same_stack_update_is_no_alibi(rig, unit, kind, blamed):
    neighbour(rig.use(crashing().in_stack()), unit=unit, cause=Cause.ROLE_NOT_ASSUMABLE)
    assert (
        blames_the_release(rig, [Change("Shared", kind, "updated")], cause=Cause.ROLE_NOT_ASSUMABLE) is blamed
    )


@pytest.mark.parametrize(
    ("missing", "diagnosis", "own"),
    [
        ({"v8"}, {}, True),
        ({"v7", "v8"}, {}, True),  # each lacks its own
        ({"v8"}, {"undeployed": True}, False),
        ({"v8"}, {"rollback_by": "ECS"}, False),
        ({"v8"}, {"failing": False}, False),
        ({"v8"}, {"proven": False}, True),
        ({"v8"}, {"proven": False, "cause": Cause.APP_CRASHED}, False),
        ({"v8"}, {"proven": False, "cause": Cause.COMMAND_INVALID}, True),
        ({"v8"}, {"failing": False, "fits_no_host": True}, True),
    ],
)
def test_a_fault_is_the_release_s_own_only_on_proof(rig, missing, diagnosis, own):
    rig.use(Account().fail(NO_IMAGE)).account.missing |= missing
    case = rig.case(**diagnosis)
    assert contrast.is_own_fault(case.rollout, case.diagnosis) is own


@pytest.mark.parametrize("proven", [True, False])
def test_an_image_that_both_revisions_lack_is_not_the_release_s_own_fault(rig, proven):
    rig.use(Account().fail(NO_IMAGE)).account.missing.add("v8")
    rig.account.container(7)["image"] = rig.account.container(8)["image"]
    case = rig.case(proven=proven)
    assert not contrast.is_own_fault(case.rollout, case.diagnosis)


def definition(**change):
    return lambda account: account.definitions[8].update(change)


def other_subnets(account):
    account.old |= SUBNETS[0]
    account.new |= SUBNETS[1]


@pytest.mark.parametrize(
    ("cause", "change"),
    [
        (Cause.NETWORK_UNREACHABLE, other_subnets),
        (Cause.SUBNET_EXHAUSTED, other_subnets),
        (Cause.SERVICE_CONFIG_INVALID, other_subnets),
        (Cause.VOLUME_MOUNT_FAILED, other_subnets),
        (Cause.VOLUME_MOUNT_FAILED, definition(volumes=[{"name": "data"}])),
        (Cause.IMAGE_ACCESS_DENIED, definition(executionRoleArn="other")),
        (Cause.SECRET_ACCESS_DENIED, definition(executionRoleArn="other")),
        (Cause.LOG_CONFIG_INVALID, definition(executionRoleArn="other")),
        (Cause.ROLE_NOT_ASSUMABLE, definition(taskRoleArn="other")),
        (Cause.DISK_FULL, definition(ephemeralStorage={"sizeInGiB": 21})),
    ],
)
def test_a_fault_in_what_is_shared_is_the_release_s_only_if_it_changed_that(rig, cause, change):
    account = rig.use(crashing()).account
    account.container(8)["image"] = account.container(7)["image"]
    assert not blames_the_release(rig, cause=cause)
    change(account)
    assert blames_the_release(rig, cause=cause)


@pytest.mark.parametrize(("started", "blamed"), [(5, True), (25, False)])
def test_an_old_task_that_has_started_since_the_first_failure_clears_what_is_shared(rig, started, blamed):
    rig.use(crashing()).account.task(7, started)
    assert blames_the_release(rig, cause=Cause.ROLE_NOT_ASSUMABLE) is blamed


@pytest.mark.parametrize(
    ("desired", "failures", "until", "blamed"),
    [(4, 1, 1, False), (5, 1, 1, True), (20, 3, 1, False), (20, 2, 1, True), (4, 1, 50, True)],
)
def test_a_quarter_of_the_old_tasks_failing_lately_or_three_alike_is_an_alibi(
    rig, desired, failures, until, blamed
):
    rig.use(crashing().fail(CRASH, failures, number=7, until=until)).account.service["desiredCount"] = desired
    assert blames_the_release(rig, cause=Cause.APP_CRASHED) is blamed


@pytest.mark.parametrize(("kind", "blamed"), [("Listener", False), ("TargetGroup", True)])
def test_old_targets_that_fail_are_an_alibi_unless_the_update_changed_their_check(rig, kind, blamed):
    account = rig.use(crashing().behind()).account
    account.target(account.old_tasks[0], "unhealthy")
    assert (
        blames_the_release(rig, [Change("It", f"AWS::ElasticLoadBalancingV2::{kind}", "updated")]) is blamed
    )


@pytest.mark.parametrize(
    ("states", "launched", "blamed"),
    [(["unhealthy"] * 2, 0, False), (["unhealthy"] * 2, 2, True), (["unhealthy", "healthy"], 0, True)],
)
def test_targets_that_match_no_task_are_an_alibi_if_all_fail_and_some_cannot_be_new(
    rig, states, launched, blamed
):
    account = rig.use(crashing().behind()).account
    for task, state in zip(account.old_tasks, states, strict=True):
        account.target(task, state)
        del task["attachments"]
    account.new["pendingCount"] = launched
    assert blames_the_release(rig) is blamed
    account.old["runningCount"] = 0  # so the failing targets cannot be its tasks
    assert blames_the_release(rig)


@pytest.mark.parametrize(
    ("lifetime", "earlier", "kind"), [(0.1, True, Defer), (0.1, False, Propose), (12, True, Propose)]
)
def test_a_rollback_waits_for_a_very_new_way_back_only_if_there_is_an_older_one(rig, lifetime, earlier, kind):
    account = rig.use(Account(age=12).fail(CRASH, times=4)).account
    account.old["createdAt"] = account.releases[1]["createdAt"] = ago(13)
    account.releases += [account.release(6, "SUCCESSFUL" if earlier else "STOPPED", 9000)]
    for task in account.old_tasks:
        task |= {"startedAt": ago(lifetime), "createdAt": ago(lifetime)}
    assert type(rig.propose("roll_back")) is kind
    assert type(REMEDIES["roll_back"].propose(rig.case(capacity_lost=True))) is Propose


def test_a_neighbour_is_no_alibi_for_a_fault_that_is_in_the_image(rig):
    neighbour(rig.use(crashing()), cause=Cause.COMMAND_INVALID)
    assert blames_the_release(rig, cause=Cause.COMMAND_INVALID)


def test_a_new_image_does_not_make_a_missing_role_that_both_use_the_release_s_own_fault(rig):
    rig.use(crashing()).account.missing.add("run")
    case = rig.case(cause=Cause.ROLE_NOT_ASSUMABLE, proven=True)
    assert not contrast.is_own_fault(case.rollout, case.diagnosis)


@pytest.mark.parametrize(
    ("failed", "started", "health", "blamed"),
    [
        *((20, 16, "HEALTHY", True), (20, 16, "UNKNOWN", False)),
        *((12, 6, "HEALTHY", True), (12, 4, "HEALTHY", False), (6.2, 6, "HEALTHY", False)),
    ],
)
def test_a_healthy_old_task_outdates_earlier_failures_once_the_release_has_failed_afresh(
    rig, failed, started, health, blamed
):
    account = rig.use(crashing().fail(CRASH, 2, number=7, until=failed)).account
    account.container(7)["healthCheck"] = {"command": ["CMD", "true"]}
    account.task(7, started, healthStatus=health)
    assert blames_the_release(rig) is blamed


@pytest.mark.parametrize(
    ("lived", "served", "blamed"), [(900, 6, True), (900, 4, False), (6, 8, False), (6, 10, True)]
)
def test_a_failure_before_the_release_has_passed_if_a_later_task_served_until_it_was_retired(
    rig, lived, served, blamed
):
    account = rig.use(crashing()).account
    account.task(7, 41 + lived, 41, CRASH)
    account.task(7, 29 + served, 29, "Scaling activity initiated by (deployment ecs-svc/8)")
    account.tasks = [task for task in account.tasks if task not in account.old_tasks]
    assert blames_the_release(rig) is blamed


@pytest.mark.parametrize(
    ("image", "ran", "deployed", "moved"),
    [
        (f"{REGISTRY}/web:v7", "sha256:tagged", None, False),
        (f"{REGISTRY}/web:v7", "sha256:earlier", None, True),
        (f"{REGISTRY}/web:v7", None, None, False),
        (f"{REGISTRY}/web:latest", None, None, True),
        (f"{REGISTRY}/web@sha256:{'a' * 64}", "sha256:earlier", None, False),
        ("nginx:1", "sha256:earlier", "sha256:later", True),
        ("nginx:1", "sha256:earlier", None, False),
    ],
)
def test_a_tag_that_both_revisions_use_has_moved_only_on_evidence(rig, image, ran, deployed, moved):
    account = rig.use(crashing()).account
    account.container(7)["image"] = account.container(8)["image"] = image
    account.pushed = 31
    for task in account.tasks:
        if digest := ran if task in account.old_tasks else deployed:
            task["containers"][0]["imageDigest"] = digest
    rollout = rig.case().rollout
    assert moved_images(rollout, last_good(rollout)) == [image] * moved


def test_another_image_s_digest_does_not_show_that_a_tag_has_moved(rig):
    account = rig.use(crashing()).account
    account.container(7)["image"] = "nginx:1"
    for task in account.tasks:
        task["containers"][0]["imageDigest"] = f"sha256:{task['startedBy']}"
    rollout = rig.case().rollout
    assert moved_images(rollout, last_good(rollout)) == []


@pytest.mark.parametrize(("role", "blamed"), [("run", False), ("other", True)])
def test_a_denied_secret_that_both_revisions_read_is_the_release_s_only_under_a_new_role(rig, role, blamed):
    secret = "arn:aws:secretsmanager:us-east-1:111122223333:secret:db-AbCdEf"
    account = rig.use(Account().fail(f"{SECRET_DENIED} on resource: {secret}")).account
    account.container(7)["secrets"] = [{"name": "DB", "valueFrom": secret}]
    account.container(8)["secrets"] = [
        {"name": "DB", "valueFrom": secret},
        {"name": "B", "valueFrom": "/added"},
    ]
    account.definitions[8]["executionRoleArn"] = f"arn:aws:iam::111122223333:role/{role}"
    assert blames_the_release(rig) is blamed


def test_an_old_revision_that_cannot_be_read_is_no_proof_that_the_release_changed_the_network(
    rig, monkeypatch
):
    def described(account, request):
        if request.taskDefinition == revision_arn(7):
            raise error("AccessDenied")
        return {"taskDefinition": account.definitions[8]}

    monkeypatch.setitem(REPLIES, "describe_task_definition", described)
    assert not blames_the_release(rig.use(crashing()), cause=Cause.NETWORK_UNREACHABLE)


def test_a_neighbour_that_began_to_fail_when_this_service_was_first_seen_to_is_an_alibi(rig):
    neighbour(rig.use(crashing()), since=ago(29))
    assert [blames_the_release(rig, failing_since=ago(each)) for each in (29, 16)] == [False, True]


def test_a_later_start_of_another_revision_does_not_hide_that_latest_has_moved(rig):
    account = rig.use(crashing()).account
    account.container(7)["image"] = account.container(8)["image"] = f"{REGISTRY}/web:latest"
    account.pushed = 40
    account.task(6, 35)
    rollout = rig.case().rollout
    assert moved_images(rollout, last_good(rollout)) == [f"{REGISTRY}/web:latest"]
