"""Making a loan of instances: the last checks, and the ledger around the write."""

import pytest

from ecs_medic.status.ledger import Ledger, Loan, Resize
from ecs_medic.status.repair import Progress
from tests.account import NOW, ago
from tests.controller.rig import API, HOSTS, STUCK, WEB

GROW, RAISE = "set_desired_capacity", "update_auto_scaling_group"


def theirs(**given):
    return Loan(**{"service": API, "rollout": "theirs", "at": ago(9), "hosts": 1, "units": 1} | given)


def at_its_maximum(rig):
    rig.use(STUCK["add_capacity"]()).set(exceed_group_max="true")
    rig.group["MaxSize"] = 2
    assert rig.assess() == "add_capacity"
    return rig


def test_a_loan_is_in_the_ledger_before_its_write_and_owed_after_it(rig):
    ((status, before),) = rig.made("add_capacity").stored_at_write
    assert (status.groups, before.resize.before, before.resize.target, before.outstanding) == (
        ["hosts"],
        2,
        3,
        [],
    )
    (loan,) = rig.ledger.outstanding
    assert (loan.units, loan.raised, loan.hosts_before) == (1, (2, 3), ("i-0", "i-1"))
    assert (rig.ledger.resize, rig.ledger.expected, rig.ledger.first_maximum) == (None, 3, None)


def another_is_resizing(rig):
    rig.edit(Ledger, HOSTS, resize=Resize(service=API, rollout="theirs", before=2, target=3, at=NOW))


CHANGES = {
    "grown": lambda rig: rig.group.update(DesiredCapacity=3),
    "shrunk": lambda rig: rig.group.update(DesiredCapacity=1),
    "a lower maximum": lambda rig: rig.group.update(MaxSize=2),
    "deleted": lambda rig: rig.account.groups.clear(),
    "another service's resize": another_is_resizing,
    "another service's resize, after our read": lambda rig: rig.hooks.update(
        describe_auto_scaling_groups=lambda: another_is_resizing(rig)
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_nothing_is_lent_or_spent_once_the_group_is_not_as_it_was_judged(rig, change):
    CHANGES[change](rig.decided("add_capacity"))
    assert (rig.execute(), rig.repair.progress) == ([], Progress.ABANDONED)
    assert rig.budgets == (0, 0)


def test_a_group_can_be_filled_to_its_maximum_which_then_stays(rig):
    rig.decided("add_capacity").group["MaxSize"] = 3
    assert (rig.execute(), rig.ledger.first_maximum) == ([GROW], None)


@pytest.mark.parametrize(("raised_to", "first"), [(None, 2), (2, 1), (4, 2)])
def test_the_maximum_to_restore_is_the_last_that_was_not_ours(rig, raised_to, first):
    at_its_maximum(rig).edit(Ledger, HOSTS, first_maximum=raised_to and 1, raised_maximum=raised_to)
    assert (rig.execute(), rig.group["MaxSize"]) == ([RAISE, GROW], 3)
    assert (rig.ledger.first_maximum, rig.ledger.raised_maximum) == (first, 3)


@pytest.mark.parametrize(
    ("raised_to", "call", "code", "ours"),
    [
        (None, RAISE, "Throttling", []),
        (None, RAISE, "ServerException", [3]),
        (None, GROW, "Throttling", [3]),
        (2, RAISE, "Throttling", [2]),
        (2, RAISE, "ServerException", [2, 3]),
        (2, "no call", "", [3]),
    ],
)
def test_a_maximum_is_ours_only_if_our_write_may_have_left_it(rig, raised_to, call, code, ours):
    at_its_maximum(rig).edit(Ledger, HOSTS, first_maximum=raised_to and 1, raised_maximum=raised_to)
    rig.account.errors[call] = code
    rig.execute()
    assert [each for each in range(5) if rig.ledger.has_set(each)] == ours
    assert rig.ledger.first_maximum == (1 if raised_to else 2 if ours else None)


def test_a_raise_that_never_landed_does_not_make_our_earlier_one_the_maximum_to_restore(rig):
    at_its_maximum(rig).edit(Ledger, HOSTS, first_maximum=1, earlier_maximum=2, raised_maximum=3)
    assert (rig.execute(), rig.ledger.first_maximum) == ([RAISE, GROW], 1)


@pytest.mark.parametrize(
    ("mine", "units", "writes", "owed"),
    [(True, 1, [], [1]), (True, 0, [GROW], [1]), (False, 1, [GROW], [1, 1])],
)
def test_a_rollout_is_lent_to_once(rig, mine, units, writes, owed):
    rig.decided("add_capacity")
    rollout = rig.repair.rollout if mine else "earlier"
    rig.edit(Ledger, HOSTS, expected=2, loans=[theirs(service=WEB, rollout=rollout, units=units)])
    assert (rig.execute(), rig.repair.progress) == (writes, Progress.APPLIED)
    assert [each.units for each in rig.ledger.loans] == owed


@pytest.mark.parametrize(
    ("code", "progress"), [("Throttling", Progress.WRITING), ("ServerException", Progress.APPLIED)]
)
def test_a_person_s_resize_is_not_taken_for_a_loan_that_was_turned_away(rig, code, progress):
    rig.decided("add_capacity").account.errors[GROW] = code
    rig.execute()
    rig.group["DesiredCapacity"] = 3
    assert (rig.wait(seconds=30).turn(), rig.repair.progress) == ([], progress)


def test_an_unanswered_loan_that_a_later_resize_hides_is_not_taken_as_made(rig):
    rig.decided("add_capacity").account.errors[GROW] = "ServerException"
    rig.execute()
    rig.group["DesiredCapacity"] = 5
    rig.wait(seconds=90).assess()
    assert rig.status.incident.applied() == []


def test_an_unanswered_loan_is_not_taken_as_made_while_its_group_cannot_be_read(rig):
    rig.decided("add_capacity").account.errors[GROW] = "ServerException"
    rig.execute()
    rig.account.errors["describe_auto_scaling_groups"] = "AccessDenied"
    rig.assess()
    assert rig.repair.progress is Progress.WRITING
