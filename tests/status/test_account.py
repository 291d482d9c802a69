from datetime import timedelta

import pytest

from ecs_medic.model.neighbours import Failing
from ecs_medic.model.vocabulary import Cause
from ecs_medic.status.account import AccountStatus, Claim, Digest
from tests.account import NOW, ago


def fail(account, service, minutes_ago=0, since=None, threshold=3, deployed_at=None, **given):
    usual = {"unit": service, "cause": Cause.APP_CRASHED, "seen_at": ago(minutes_ago)}
    entry = Failing(since=since or ago(minutes_ago), **usual | given)
    account.note_failing(service, entry, threshold, deployed_at or ago(minutes_ago))
    return account


def failing(services="", minutes_ago=0, **given):
    account = AccountStatus(key="account")
    for each in services:
        fail(account, each, minutes_ago, **given)
    return account


def test_the_budget_forgets_a_repair_after_an_hour_and_refunds_one_once():
    account = failing()
    for name, minutes in (("old", 60), ("a", 59), ("b", 0), ("c", 0)):
        account.spend(name, ago(minutes))
    assert list(account.spent_on) == ["a", "b", "c"]
    for name in ("b", "b", "unknown"):
        account.refund(name)
    assert account.repaired_at == [ago(59), NOW]


def test_an_outage_begins_at_the_threshold_and_lasts_half_an_hour():
    account = failing("ab")
    assert not account.in_outage(NOW)
    fail(account, "c")
    assert [account.in_outage(ago(-minutes)) for minutes in (0, 29, 30)] == [True, True, False]


@pytest.mark.parametrize(
    ("earlier", "outage"),
    [
        ({"since": ago(14)}, True),
        ({"since": ago(15)}, False),
        ({"unit": "one stack"}, False),
        ({"cause": Cause.CONTAINER_HEALTH_CHECK_FAILED}, True),
        ({"cause": Cause.IMAGE_NOT_FOUND}, False),
    ],
)
def test_an_outage_is_of_separate_units_that_began_to_fail_alike_and_together(earlier, outage):
    assert fail(failing("ab", **earlier), "c").in_outage(NOW) is outage


def test_services_that_keep_failing_keep_an_outage_going():
    assert fail(failing("abc", 20), "a").outage_until == NOW + timedelta(minutes=30)


def test_an_outage_s_end_moves_only_in_steps_of_over_five_minutes():
    assert fail(failing("abc", 5), "a").outage_until == NOW + timedelta(minutes=25)


def test_an_outage_that_has_ended_is_not_begun_again_by_the_same_failures():
    assert not fail(failing("abc", 31), "a").in_outage(NOW)


def test_a_service_that_was_rolled_back_counts_towards_an_outage_and_does_not_prolong_one():
    account = failing("ab", 1)
    account.note_well("a", undone=True, now=NOW)
    assert fail(account, "c").in_outage(NOW)
    assert fail(account, "b", -20).outage_until == NOW + timedelta(minutes=30)


@pytest.mark.parametrize("undeployed", [False, True])
def test_a_service_that_recovers_no_longer_counts_and_is_evidence_only_if_nobody_deployed_it(undeployed):
    account = failing("ab", undeployed=undeployed)
    account.note_well("a", undone=False, now=NOW)
    assert not fail(account, "c").in_outage(NOW)
    assert ["a" in account.current(ago(-minutes)) for minutes in (14, 15)] == [undeployed, False]


@pytest.mark.parametrize(("deployed", "alibi"), [(30, False), (5, True)])
def test_a_failure_stops_being_evidence_once_an_earlier_release_is_found_to_explain_it(deployed, alibi):
    account = fail(failing("a", 10, undeployed=True), "a", deployed_at=ago(deployed))
    assert account.failing["a"].undeployed is alibi


def test_a_failure_that_nobody_confirms_is_forgotten_after_45_minutes():
    assert [list(failing("a", minutes).current(NOW)) for minutes in (44, 45)] == [["a"], []]


@pytest.mark.parametrize(
    ("undone", "well_for", "since"), [(False, 9, ago(20)), (False, 10, NOW), (True, 1, NOW)]
)
def test_a_relapse_is_the_same_spell_unless_it_is_late_or_follows_a_rollback(undone, well_for, since):
    account = failing("a", 20, undeployed=True)
    account.note_well("a", undone, ago(well_for))
    entry = fail(account, "a").failing["a"]
    assert (entry.since, entry.seen_at, entry.ended_at, entry.undone) == (since, NOW, None, False)


@pytest.mark.parametrize(
    ("services", "own", "outage"), [("abc", "a", False), ("abcd", "a", True), ("abc", "z", True)]
)
def test_an_outage_ends_if_a_release_s_own_fault_was_what_made_it_one(services, own, outage):
    account = failing(services)
    account.note_own_fault(own, 3)
    assert (account.in_outage(NOW), own in account.failing) == (outage, False)


@pytest.mark.parametrize(("services", "outage"), [("abc", False), ("abcd", True)])
def test_an_outage_ends_if_two_of_those_that_made_it_turn_out_to_share_a_stack(services, outage):
    account = failing(services)
    for each in "ab":
        account.note_stack(each, "stack", 3)
    assert account.in_outage(NOW) == outage


def test_the_record_holds_five_services_of_a_stack_and_200_in_all():
    assert list(fail(failing("abcdef", unit="stack"), "g").failing) == [*"abcdeg"]
    account = failing()
    account.failing = {str(each): Failing(unit=str(each), since=NOW, seen_at=NOW) for each in range(199)}
    assert list(fail(fail(account, "a"), "b").failing)[-1] == "a"


def test_a_claim_belongs_to_the_first_to_take_it():
    claim = Claim(key="cancel")
    assert ([claim.take(each) for each in "aba"], claim.kept_for.days) == ([True, False, True], 7)


def test_a_digest_keeps_the_time_at_which_it_began():
    digest = Digest(key="outage")
    digest.begin(ago(5))
    digest.begin(NOW)
    assert digest.opened_at == ago(5)
