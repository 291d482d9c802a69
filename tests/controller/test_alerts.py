"""Nothing is silent, and what is said is true."""

import json
from math import inf

import pytest

from ecs_medic import wiring
from ecs_medic.aws.caller import Aws
from ecs_medic.aws.parameters import read_install
from ecs_medic.cli.checks.delivery import check_refusals
from ecs_medic.context import Context
from ecs_medic.simulator.faults import CallFault
from ecs_medic.simulator.iam import Policy
from ecs_medic.simulator.scenario import load
from ecs_medic.simulator.simulation import Simulation
from ecs_medic.simulator.timeline import timeline
from tests.cli.running import data, medic
from tests.denying import denying
from tests.safety.aimed import Aimed, At, missing_image, port_taken, world

ALB = {"kind": "alb"}


def crashes(**more):
    return {"do": "deploy", "release": {"fault": "crashes"}} | more


def sent(scenario, until, **options):
    with Simulation(scenario, **options) as run:
        run.run_until(until)
    return run.record.notifications


def body(run, kind):
    return next(json.loads(item["body"]["S"]) for item in run.table() if item["pk"]["S"] == kind)


def test_a_topic_that_refuses_stops_no_watching_is_shown_and_is_tried_again(monkeypatch):
    scenario = missing_image(crashes(at=420))
    with Simulation(scenario, deployment=denying("sns:Publish")) as run:
        run.run_until(900)
        assert run.world.truth.repairs() == ["update_revision"] * 2
        assert not any(each.error for each in run.record.invocations)
        assert run.record.notifications == []
        assert "AuthorizationError" in data(run, "status")["undelivered"]["problem"]
        assert medic(run, "status").exit_code == 1
        with run.as_admin():
            home = Aws(wiring.client, run.region)
            (check,) = check_refusals(Context(home, read_install(home), run.date()))
        assert check[0] == "failed"
        # The queue's alarm is what reaches a person.
        queued = [json.loads(each.text)["message"]["kind"] for each in run.record.dead_letters]
        assert queued == ["repairing", "resolved"] * 2

        monkeypatch.setattr(Policy, "allows", lambda *_: True)
        run.run_until(1500)
        assert [each.kind for each in run.record.notifications] == queued
        assert (data(run, "status")["undelivered"], medic(run, "status").exit_code) == (None, 0)


def test_a_repair_whose_function_dies_is_escalated_and_tried_ever_more_rarely():
    faults = Aimed(At("repair_service", "GetItem", CallFault.DIES_BEFORE, times=inf))
    with Simulation(missing_image(), faults=faults) as run:
        run.run_until(3600)
    (alert,) = run.record.notifications
    assert (alert.kind, alert.attributes["severity"], alert.at < 900) == ("escalated", "page", True)
    assert sum(each.function == "repair_service" for each in run.record.invocations) <= 30


def test_a_repayment_whose_function_dies_is_escalated():
    def break_it(faults):
        faults.aims = (At("repair_capacity", "GetItem", CallFault.DIES_BEFORE, times=inf),)

    faults = Aimed(At("repair_capacity", "SetDesiredCapacity", then=break_it, after=5))
    with Simulation(port_taken(), faults=faults) as run:
        faults.run = run
        run.run_until(2400)
    assert [each.kind for each in run.record.notifications] == ["repairing", "escalated"]


def test_tasks_that_can_never_be_read_are_reported():
    faults = Aimed(At("assess", "DescribeTasks", CallFault.SERVER_ERROR, times=inf))
    assert [each.kind for each in sent(world(crashes()), 1200, faults=faults)] == ["stuck"]


def test_a_crash_loop_is_reported_though_its_tasks_may_not_be_listed():
    with Simulation(world(crashes()), deployment=denying("ecs:ListTasks")) as run:
        run.run_until(420)
    assert ([each.kind for each in run.record.notifications], run.record.workload_writes) == (["stuck"], [])


def test_a_repair_that_aws_refuses_is_tried_once_and_costs_no_budget():
    with Simulation(
        missing_image(), deployment=denying(["ecs:UpdateService", "ecs:StopServiceDeployment"])
    ) as run:
        run.run_until(600)
    assert sum(each.operation == "UpdateService" for each in run.record.calls) == 1
    assert body(run, "guard")["repaired_at"] == body(run, "service")["repaired_at"] == []


def test_a_digest_pages_when_its_services_go_down_and_keeps_no_line_of_one_that_has_recovered():
    services = [{"name": "web", "copies": 2, "desired": 1, "balancer": ALB}, {"name": "api", "desired": 1}]
    scenario = world(
        {"do": "outage", "of": "network", "services": ["web", "api"]},
        {"at": 10, "do": "deploy", "services": ["web", "api"]},
        {"at": 1050, "do": "delete_service", "services": "api"},
        {"at": 1200, "do": "outage", "of": "database", "services": "web"},
        services=services,
        settings={"outage_threshold": 2},
    )
    with Simulation(scenario) as run:
        run.run_until(2000)
    digests = [each for each in run.record.notifications if each.kind == "digest"]
    assert (digests[0].attributes["severity"], digests[-1].attributes["severity"]) == ("warning", "page")
    assert set(body(run, "digest")["lines"]) == {"us-east-1/prod/web-1", "us-east-1/prod/web-2"}


def test_a_stack_s_alert_is_not_resolved_before_its_other_stuck_service_has_one():
    scenario = load("second-service-of-a-stack")
    reported = sent(scenario, 200)[0].attributes["service"]  # whichever watcher gets there first
    deploy, push = scenario.happenings
    happenings = (deploy, push.model_copy(update={"services": (reported,)}))
    notices = sent(scenario.model_copy(update={"happenings": happenings}), 2700)
    resolved = next(each for each in notices if each.kind == "resolved")
    assert resolved.attributes["service"] == reported
    assert any(each.attributes["service"] != reported and each.at <= resolved.at for each in notices)


def test_each_of_a_stack_s_services_pages_when_it_goes_down():
    names = ["web", "api"]
    scenario = world(
        {"do": "deploy", "by": "stack", "services": names, "release": {"fault": "image_missing"}},
        {"at": 200, "do": "outage", "of": "database", "services": "api"},
        {"at": 700, "do": "outage", "of": "database", "services": "web"},
        services=[{"name": name, "stack": "app", "desired": 1, "balancer": ALB} for name in names],
        settings={"mode": "observe"},
    )
    pages = [each for each in sent(scenario, 1200) if each.attributes["severity"] == "page"]
    assert [each.attributes["service"] for each in pages] == ["api", "web"]


def test_a_page_names_what_is_wrong_with_the_tasks_that_were_serving():
    outage = {"at": 300, "do": "outage", "of": "database"}
    warning, page = sent(missing_image(outage, balancer=ALB, settings={"mode": "observe"}), 800)[:2]
    assert (warning.attributes["severity"], page.attributes["severity"]) == ("warning", "page")
    assert "The tasks of web:1" in page.message
    assert "The tasks of web:1" not in warning.message


@pytest.mark.parametrize(
    ("scenario", "until"),
    [
        (missing_image(), 300),
        (missing_image(settings={"allow": ["add_capacity"]}), 300),
        (missing_image(by="stack", stack="app", settings={"allow": []}), 300),
        (load("old-fails-too"), 700),
        (world({"do": "outage", "of": "database"}, balancer=ALB), 600),
    ],
    ids=["just made", "forbidden", "forbidden cancel", "failing too", "no deployment"],
)
def test_no_repair_is_offered_that_is_done_forbidden_or_known_to_fail(scenario, until):
    notices = sent(scenario, until)
    assert notices
    for word in ("update-service", "stop-service-deployment", "cancel-update-stack"):
        assert not any(word in each.message for each in notices)


def test_an_outage_with_no_deployment_is_not_worded_as_a_rollout():
    (notice,) = sent(world({"do": "outage", "of": "database"}, balancer=ALB), 600)
    assert not any(
        word in notice.message.lower() for word in ("new task", "rollout", "traffic-port", "(reason")
    )
    assert notice.message.count("Request timed out") == 1


def test_the_incident_of_a_breaker_s_rollback_is_about_the_release_that_failed():
    with Simulation("breaker-rolls-back") as run:
        run.run_until(300)
        incident = data(run, "show prod/web")
    assert incident["revision"].endswith("web:2")
    assert incident["seconds"] > 0
    assert "web:2" in incident["timeline"][0]["text"]
    assert "circuit breaker" in incident["outcome"]
    assert [each["cause"] for each in incident["timeline"] if each["verdict"] == "healthy"] == [None]


def test_a_second_rollback_by_the_breaker_has_its_own_cause_and_length():
    first, second = ({"do": "deploy", "release": {"fault": e}} for e in ("secret_missing", "role_missing"))
    with Simulation(world(first, second | {"at": 300}, breaker={"type": "COUNT", "value": 2})) as run:
        run.run_until(450)
        incident = data(run, "show prod/web")
        assert (incident["revision"][-5:], incident["cause"]) == ("web:3", "role_not_assumable")
        assert incident["seconds"] < 150
        assert data(run, "wait prod web")["cause"] == "role_not_assumable"
        assert " ".join(medic(run, "history").stdout.split()).count("rolled back by ECS") == 2
        assert "healthy:" not in medic(run, "diagnose prod web").stdout
    assert not any(each.text.startswith("healthy:") for each in timeline(run))


def test_a_resolution_names_a_stack_that_is_left_failed():
    update = {"do": "deploy", "by": "stack", "rollback": False, "release": {"fault": "secret_missing"}}
    resolved = sent(world(update, stack="app", breaker={"type": "COUNT", "value": 2}), 300)[-1]
    assert resolved.kind == "resolved"
    assert "The stack app is in UPDATE_FAILED" in resolved.message


@pytest.mark.parametrize("breaker", [{}, {"breaker": {}}])
def test_with_a_moved_tag_the_revision_is_not_called_both_good_and_bad(breaker):
    push = {"do": "push_image", "release": {"tag": "prod", "fault": "balancer_check_fails"}}
    force = {"at": 10, "do": "deploy", "force": True}
    message = sent(world(push, force, release={"tag": "prod"}, balancer=ALB, **breaker), 450)[0].message
    assert "passes for the earlier deployment of web:1" in message
    assert f"{'rolling back to' if breaker else '2 of'} the earlier deployment of web:1" in message


@pytest.mark.parametrize(("scenario", "start", "code"), [("crash-during-bake", 20, 4), ("a fix", 730, 0)])
def test_wait_fails_for_a_crash_in_a_bake_and_not_for_the_fix_that_ends_a_series(scenario, start, code):
    if scenario == "a fix":
        scenario = world(crashes(), crashes(at=360), {"at": 720, "do": "deploy"})
    with Simulation(scenario, unaided=True) as run:
        run.run_until(start)
        assert medic(run, "wait prod web").exit_code == code


def test_the_page_for_a_failed_way_back_explains_that_revision():
    deploy = {"at": 10, "do": "deploy", "release": {"fault": "image_missing"}}
    limits = {"min_percent": 0, "max_percent": 100, "breaker": {"type": "COUNT", "value": 2}}
    page = sent(world({"do": "delete_image", "tag": "v1"}, deploy, **limits), 240)[-1]
    assert "web:1 cannot start" in page.message
    assert "web:2 cannot start" not in page.message


def test_whoever_registered_a_revision_long_ago_is_not_said_to_have_deployed_it():
    push = {"do": "push_image", "release": {"tag": "prod", "fault": "crashes"}}
    force = {"at": 10, "do": "deploy", "by": "person", "force": True}
    message = sent(world(push, force, release={"tag": "prod"}), 240)[0].message
    assert "Deployed by someone not yet known; role deploy" in message
