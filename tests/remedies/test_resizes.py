"""Auto Scaling has no conditional write, so a person's resize can fall between our read and our write."""

import pytest

from ecs_medic.simulator.faults import CallFault
from ecs_medic.simulator.world import groups
from soak.trial import play
from tests.safety.aimed import Aimed, At, kinds, port_taken
from tests.safety.test_faults_at_one_call import said

TERMINATE = "terminate-instance-in-auto-scaling-group"


def resize(desired, **when):
    return {"do": "resize_group", "desired": desired, **when}


def in_the_gap(desired, *more, scenario=None, **options):
    faults = Aimed(
        At("repair_capacity", "DescribeAutoScalingGroups", then=resize(desired), after=0.05), *more
    )
    trial = play(scenario or port_taken(), faults, **options)
    assert faults.all_hit
    assert "SetDesiredCapacity" in {
        e.operation for e in trial.run.record.calls if e.caller == "repair_capacity"
    }
    return trial


def size(trial):
    return trial.run.world.truth.group("hosts").desired


@pytest.mark.parametrize(
    ("group", "faults"),
    [
        ({}, ()),
        ({"maximum": 1}, ()),
        ({"new_hosts": "fail_to_launch"}, ()),
        ({"new_hosts": "fail_to_launch"}, (CallFault.SERVER_ERROR,)),
    ],
)
def test_a_resize_to_the_very_number_of_the_loan_is_not_taken_back(group, faults):
    scenario = port_taken(groups=[{"name": "hosts", **group}], settings={"exceed_group_max": True})
    aims = (At("repair_capacity", "SetDesiredCapacity", fault) for fault in faults)
    trial, when = in_the_gap(2, *aims, scenario=scenario), "at about the time of" if faults else "just before"
    assert (size(trial), trial.findings) == (2, [])
    assert f"to 2 {when} the scale-out, and that number is kept" in said(trial, "loan_outstanding")
    assert TERMINATE not in said(trial, "loan_outstanding")


def test_a_higher_number_that_the_loan_overwrote_is_reported_at_once_with_the_command_to_restore_it():
    trial = in_the_gap(3)
    (report,) = (each for each in trial.run.record.notifications if each.kind == "loan_outstanding")
    assert "to 3 just before the scale-out, and ecs-medic overwrote that with 2" in report.message
    assert "set-desired-capacity --auto-scaling-group-name hosts --desired-capacity 3" in report.message
    assert report.at - trial.witness.deeds[0].at < 180
    assert size(trial) == 2


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(("after", "kept"), [(70, True), (5, False)])
def test_the_same_number_after_a_lost_write_is_kept_unless_it_is_too_soon_to_tell(named, after, kept):
    lost = At("repair_capacity", "SetDesiredCapacity", CallFault.SERVER_ERROR, resize(2), after=after)
    trial = play(port_taken(), Aimed(lost), switches={"activities_name_resizes": named})
    assert (trial.breaches, [each.race for each in trial.findings]) == ([], [True] * (size(trial) == 1))
    assert not kept or "that number is kept" in said(trial, "loan_outstanding")


def test_where_activities_name_no_resize_the_loan_is_taken_for_ours():
    trial = in_the_gap(2, switches={"activities_name_resizes": False})
    assert (size(trial), kinds(trial)) == (1, ["repairing", "resolved"])


def test_an_unfamiliar_wording_of_our_own_resize_does_not_strand_the_loan(monkeypatch):
    monkeypatch.setattr(groups, "BY_SETTING", "someone asked for another size,")
    assert size(play(port_taken())) == 1


@pytest.mark.parametrize(
    ("happening", "settings", "offered"),
    [
        (resize(4, after="grow_group", at=60), {}, False),
        ({"after": "host_joins", "do": "protect_hosts"}, {"keep_hosts": True}, False),
        ({"after": "host_joins", "do": "protect_hosts"}, {}, True),
    ],
)
def test_terminating_an_instance_is_offered_only_while_the_group_holds_the_loan(happening, settings, offered):
    report = said(play(port_taken(happening, settings=settings)), "loan_outstanding")
    assert "describe-auto-scaling-groups" in report
    assert (TERMINATE in report) is offered


def test_a_loan_that_a_person_has_taken_back_is_not_said_to_be_left_in_place():
    trial = play(port_taken(resize(1, after="host_empties", at=1), settings={"keep_hosts": True}))
    assert (size(trial), kinds(trial), trial.breaches) == (1, ["repairing", "resolved"], [])
