"""Faults found by the soak or by review, each aimed at one call."""

from math import inf

import pytest

from ecs_medic.simulator.faults import CallFault
from soak.trial import play
from tests.safety.aimed import (
    FIX,
    PAUSE,
    Aimed,
    At,
    deadlock,
    kinds,
    missing_image,
    port_taken,
    repairs,
    world,
)

# Its log does not pin the crash on the release, so it can be part of an outage.
CRASHING = {"do": "deploy", "release": {"needs_variables": ["QUEUE_URL"]}}


def survived(scenario, *aims, **options):
    faults = Aimed(*aims)
    trial = play(scenario, faults, **options)
    assert faults.all_hit
    assert trial.findings == []
    return trial


def said(trial, kind):
    return " ".join(each.message for each in trial.run.record.notifications if each.kind == kind)


def test_a_rollback_whose_reply_is_lost_is_not_repeated_over_a_fix_and_is_still_announced():
    trial = survived(
        missing_image(), At("repair_service", "UpdateService", CallFault.REPLY_LOST, FIX, after=5)
    )
    assert trial.run.world.truth.service("web").revision == 3
    assert kinds(trial) == ["repairing", "resolved"]
    assert "is being rolled back" in trial.run.record.notifications[0].subject


def test_a_write_that_cannot_be_confirmed_is_reported_as_a_doubt():
    deleted = At("repair_service", "UpdateService", CallFault.REPLY_LOST, {"do": "delete_service"}, after=5)
    assert "may have had roll_back" in survived(missing_image(), deleted).run.record.notifications[0].subject


def test_a_throttled_write_is_known_not_to_have_landed():
    trial = survived(
        missing_image(), At("repair_service", "UpdateService", CallFault.THROTTLED, FIX, after=5)
    )
    assert kinds(trial) == []


def test_a_pause_stops_a_repair_that_a_slow_table_has_held_up():
    trial = survived(port_taken(), At("repair_capacity", "PutItem", CallFault.REPLY_LOST, PAUSE, after=5))
    assert repairs(trial) == []
    assert kinds(trial) == ["would_repair"]


def test_a_throttled_repair_is_tried_again():
    trial = survived(missing_image(), At("repair_service", "UpdateService", CallFault.THROTTLED, times=3))
    assert repairs(trial) == ["roll_back"]


def test_an_incident_can_close_while_sns_is_down():
    trial = survived(missing_image(), At("assess", "Publish", CallFault.SERVER_ERROR, skip=1, times=8))
    assert kinds(trial) == ["repairing", "resolved"]


@pytest.mark.parametrize("options", [{"clusters": "elsewhere"}, {"actions": "none"}])
@pytest.mark.parametrize(
    ("scenario", "function", "write"),
    [
        (port_taken(), "repair_capacity", "SetDesiredCapacity"),
        (deadlock(), "repair_service", "UpdateService"),
    ],
)
def test_a_loan_is_reported_when_an_upgrade_takes_away_the_right_to_repay_it(
    scenario, function, write, options
):
    trial = survived(scenario, At(function, write, then=lambda faults: faults.upgrade(options), after=30))
    assert "loan_outstanding" in kinds(trial)


def test_a_loan_is_reported_when_the_function_that_repays_it_cannot_run():
    def break_it(faults):
        faults.aims = (At("repair_capacity", "GetItem", CallFault.DIES_BEFORE, times=inf),)

    trial = survived(port_taken(), At("repair_capacity", "SetDesiredCapacity", then=break_it, after=5))
    assert "undo the scale-out of hosts" in said(trial, "loan_outstanding")


def test_throttling_does_not_make_it_give_up_on_restoring_the_limits():
    trial = survived(deadlock(), At("repair_service", "UpdateService", CallFault.THROTTLED, skip=1, times=6))
    assert trial.run.world.truth.service("web").max_percent == 134


def test_a_stack_is_reported_when_the_service_that_claimed_its_cancel_is_fixed_by_hand():
    def fix_the_claimant(faults):
        repairing = [each for each in faults.run.record.invocations if each.function == "repair_stack"]
        faults.perform(do="deploy", by="person", services=repairing[0].event["service"].rpartition("/")[2])

    scenario = missing_image(by="stack", services=[{"name": "web", "copies": 2, "stack": "app"}])
    trial = survived(scenario, At("repair_stack", "CancelUpdateStack", CallFault.THROTTLED, fix_the_claimant))
    assert "outside the stack" in said(trial, "stuck")


def test_an_unanswered_loan_is_reported_when_a_person_resizes_the_group_over_it():
    resize = {"do": "resize_group", "desired": 3}
    trial = survived(
        port_taken(), At("repair_capacity", "SetDesiredCapacity", CallFault.DIES_AFTER, resize, 3)
    )
    assert "got no answer" in said(trial, "loan_outstanding")
    assert trial.run.world.truth.group("hosts").desired == 3


def test_a_host_that_a_person_adds_is_not_taken_for_our_throttled_loan():
    resize = {"do": "resize_group", "desired": 2}
    throttled = At("repair_capacity", "SetDesiredCapacity", CallFault.THROTTLED, resize, after=3)
    trial = survived(port_taken(), throttled, lingers=1200)
    assert trial.run.world.truth.service("web").settled
    assert trial.run.record.workload_writes == []


def test_a_loan_is_repaid_though_the_topic_has_been_deleted():
    def delete_the_topic(faults):
        (topic,) = faults.run.deployment.of_type("AWS::SNS::Topic")
        faults.run.client("sns").delete_topic(TopicArn=topic.arn)

    trial = play(port_taken(), Aimed(At("repair_capacity", "SetDesiredCapacity", then=delete_the_topic)))
    assert (repairs(trial), kinds(trial)) == (["add_capacity"], [])
    assert trial.run.world.truth.group("hosts").desired == 1
    assert "SendMessage" in {each.operation for each in trial.run.record.product_calls}


def test_a_service_that_was_rolled_back_still_counts_towards_an_outage():
    later = CRASHING | {"at": 480, "services": "api"}
    services = [{"name": "web"}, {"name": "api"}]
    trial = survived(world(CRASHING, later, services=services, settings={"outage_threshold": 2}))
    assert trial.run.world.truth.service("web").settled_at < 480
    assert (repairs(trial), kinds(trial)) == (["roll_back"], ["repairing", "resolved", "digest"])


def test_a_slow_function_gives_way_to_the_redrive_of_its_own_execution():
    slow = At("repair_service", "DescribeServices", CallFault.REPLY_LOST, lambda faults: faults.abort(2))
    trial = survived(missing_image(), slow)
    assert any("changed meanwhile" in each.text for each in trial.run.record.logs)
    assert (repairs(trial), kinds(trial)) == (["roll_back"], ["repairing", "resolved"])


def test_failures_counted_while_the_settings_were_unreadable_are_counted_again():
    def ssm_recovers(faults):
        faults.aims = ()

    services = [{"name": "web", "copies": 2, "desired": 1}]
    down = At("assess", "GetParameters", CallFault.THROTTLED, ssm_recovers, after=600, times=inf)
    trial = survived(world(CRASHING, services=services, settings={"outage_threshold": 2}), down, lingers=900)
    assert (repairs(trial), kinds(trial)) == ([], ["stuck", "stuck", "digest"])


def test_a_pause_hidden_by_a_stale_read_is_counted_as_a_race():
    paused = At("repair_service", "GetItem", then=PAUSE)
    trial = play(missing_image(), Aimed(paused, At("repair_service", "GetParameters", CallFault.STALE)))
    assert [(each.promise, each.race) for each in trial.findings] == [("gate", True)]


def test_a_write_that_someone_undid_unseen_is_admitted_though_every_later_try_is_turned_away():
    undone = {"do": "resize_group", "desired": 1}
    lost = At("repair_capacity", "SetDesiredCapacity", CallFault.DIES_AFTER, undone, after=1)
    throttled = At("repair_capacity", "SetDesiredCapacity", CallFault.THROTTLED, times=inf)
    trial = survived(port_taken(), lost, throttled)
    assert kinds(trial)[:2] == ["repairing", "escalated"]
    assert "may have had add_capacity" in trial.run.record.notifications[0].subject
