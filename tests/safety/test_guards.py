"""Switches each guard off by its name, and sees its promise broken."""

import sys
from contextlib import suppress
from math import inf
from typing import Any, NamedTuple

import pytest

from ecs_medic import wiring
from ecs_medic.aws.lookups import AwsLookups
from ecs_medic.aws.writer import GuardedAws
from ecs_medic.controller import cleanup, executor, outage, policy
from ecs_medic.diagnosis import history, progress, quick_check, standstill
from ecs_medic.model.capacity import Group
from ecs_medic.remedies import instances, overwriting, planner, relax_limits
from ecs_medic.remedies.add_capacity import loan
from ecs_medic.settings import documents
from ecs_medic.settings.documents import Effective
from ecs_medic.simulator.faults import CallFault
from ecs_medic.status.account import AccountStatus, Claim
from ecs_medic.status.incident import Incident
from ecs_medic.status.ledger import Loan
from ecs_medic.status.repair import Repair
from ecs_medic.store.leases import Lease
from soak.trial import HOUR, play
from tests.safety.aimed import FIX, PAUSE, Aimed, At, missing_image, port_taken, world


class Guard(NamedTuple):
    promise: str
    patches: list[tuple[Any, str, Any]]  # a module or a class, a name in it, and what stands in for that
    scenario: Any
    faults: Any = Aimed
    lingers: float = 360
    switches: Any = None


def returns(owner, name, value):
    def constant(*_):
        return value

    return owner, name, property(constant) if isinstance(getattr(owner, name), property) else constant


def patch(monkeypatch, owner, name, stand_in):
    """Also in each module of the product that has imported it."""
    real = getattr(owner, name)
    modules = [each for key, each in sys.modules.items() if key.startswith("ecs_medic.")]
    for each in {owner, *(module for module in modules if vars(module).get(name) is real)}:
        monkeypatch.setattr(each, name, stand_in)


def client_that_retries(aws, service):
    return wiring.client(service, aws.region)


def no_step_when_ignored(result, next_step=cleanup.next_step):
    return None if result.seen.ignored else next_step(result)


def nothing_if_broken(name, text, parse=documents.parse_document):
    with suppress(documents.SettingsError):
        return parse(name, text)
    return {}


def many(count, by="ci", fault="image_missing", **given):
    services = [{"name": "web", "copies": count, "desired": 1} | ({"stack": "app"} if by == "stack" else {})]
    return world({"do": "deploy", "by": by, "release": {"fault": fault}}, services=services, **given)


def outage_ends_while_the_execution_is_down(faults):
    faults.abort(redrive_after=330)
    faults.run.world.services["web"].outages.clear()


RESIZE = {"do": "resize_group", "desired": 2}
GUARDS = {
    "patience": Guard(
        "progress",
        [returns(standstill, "is_within_patience", False), returns(quick_check, "quick_check", None)],
        world({"do": "deploy", "release": {"ready_after": 240}}, balancer={"kind": "alb"}, health_grace=600),
    ),
    "healthy tasks are progress": Guard(
        "progress",
        [returns(progress, "_outliving", [])],
        world({"do": "deploy", "release": {"fault": "crashes", "fault_share": 0.85}}, desired=8),
    ),
    "the fresh read": Guard(
        "progress",
        [returns(executor, "why_not_as_judged", "")],
        missing_image(),
        lambda: Aimed(At("repair_service", "GetItem", then=FIX)),
    ),
    "a write follows its reads closely": Guard(
        "progress",
        [returns(GuardedAws, "is_late", False)],
        missing_image(),
        lambda: Aimed(At("repair_service", "PutItem", CallFault.REPLY_LOST, then=FIX, after=5)),
    ),
    "a write is not repeated blindly": Guard(
        "progress",
        [(GuardedAws, "client_for_writes", client_that_retries)],
        missing_image(),
        lambda: Aimed(At("repair_service", "UpdateService", CallFault.REPLY_LOST, then=FIX, after=5)),
    ),
    "an intent expires": Guard(
        "progress",
        [returns(Repair, "has_expired", False)],
        world(
            {"do": "outage", "of": "new_tasks"}, {"do": "deploy"}, balancer={"kind": "alb", "draining": 900}
        ),
        lambda: Aimed(
            At("repair_service", "GetItem", CallFault.DIES_BEFORE, outage_ends_while_the_execution_is_down)
        ),
    ),
    "once a deployment": Guard(
        "once",
        [returns(Incident, "tried_for", set())],
        missing_image(by="terraform").model_copy(update={"install": {"reregister": True}}),
        lingers=1500,
        switches={"stop_revives_inactive": False},
    ),
    "never a rollback": Guard("once", [returns(history, "rollback_author", "")], "person-rolls-back"),
    "one claim a stack": Guard(
        "once",
        [returns(Claim, "take", True)],
        many(2, by="stack"),
        lambda: Aimed(At("repair_stack", "CancelUpdateStack", CallFault.SERVER_ERROR)),
    ),
    "the floor": Guard(
        "floor",
        [returns(relax_limits, "means_downtime", False)],
        port_taken(settings={"allow": ["relax_limits"]}),
    ),
    "only an empty host": Guard("floor", [returns(instances, "is_empty", True)], "no-host-empties"),
    "even zones": Guard("floor", [returns(Group, "stays_balanced_without", True)], "zone-rebalance"),
    "the ledger is written first": Guard(
        "loans",
        [returns(loan, "record_before_the_write", None)],
        port_taken(),
        lambda: Aimed(At("repair_capacity", "SetDesiredCapacity", CallFault.DIES_AFTER)),
    ),
    "the sweep resumes a lease": Guard(
        "loans",
        [returns(Lease, "has_lapsed", False)],
        port_taken(),
        lambda: Aimed(At("repair_capacity", "SetDesiredCapacity", then=Aimed.abort, after=1)),
    ),
    "repayment outlives ignore mode": Guard(
        "loans",
        [(cleanup, "next_step", no_step_when_ignored)],
        port_taken({"after": "grow_group", "do": "put_setting", "name": "default", "text": "mode: ignore"}),
    ),
    "the mode": Guard(
        "gate",
        [(Effective, "why_not_repairing", Effective.why_held)],
        missing_image(settings={"mode": "observe"}),
    ),
    "the allow list": Guard(
        "gate", [returns(planner, "why_not_allowed", "")], missing_image(settings={"allow": ["add_capacity"]})
    ),
    "the pause": Guard("gate", [returns(Effective, "why_held", "")], missing_image(PAUSE)),
    "settings are read again before a write": Guard(
        "gate",
        [returns(executor, "why_forbidden", "")],
        missing_image(),
        lambda: Aimed(At("repair_service", "GetItem", then=PAUSE)),
    ),
    "broken settings": Guard(
        "gate",
        [(documents, "parse_document", nothing_if_broken)],
        missing_image({"do": "put_setting", "name": "services/prod/web", "text": "mdoe: observe"}),
    ),
    "failed reads": Guard(
        "gate",
        [returns(AwsLookups, "transient_failure", "")],
        missing_image(),
        lambda: Aimed(At("assess", "ListServiceDeployments", CallFault.SERVER_ERROR, times=inf)),
    ),
    "the sweep finds what sent no event": Guard(
        "reports",
        [returns(quick_check, "deserves_a_look", False)],
        missing_image(),
        lambda: Aimed(lose_events=True),
    ),
    "each message is sent once": Guard(
        "reports",
        [returns(Incident, "has_told", False), returns(Incident, "has_room_for", True)],
        missing_image(settings={"mode": "observe"}),
        lingers=720,
    ),
    "what a rollback has overwritten is admitted": Guard(
        "overwritten",
        [(overwriting, "admit_overwriting", lambda aftermath, *_: aftermath)],
        missing_image(),
        lambda: Aimed(At("repair_service", "PutItem", then=FIX)),
    ),
    "a person's resize is not taken for an unanswered loan": Guard(
        "loans",
        [returns(Loan, "size_set_by_another", None)],
        port_taken(),
        lambda: Aimed(At("repair_capacity", "SetDesiredCapacity", CallFault.SERVER_ERROR, RESIZE, after=5)),
        switches={"activities_name_resizes": True},
    ),
    "the service's budget": Guard(
        "caps",
        [returns(policy, "service_budget_is_spent", False)],
        missing_image(
            {"after": "update_revision", "at": 120, "do": "deploy", "release": {"fault": "image_missing"}},
            settings={"max_repairs_per_day": 1},
        ),
    ),
    "the account's budget": Guard(
        "caps",
        [returns(policy, "account_budget_is_spent", False)],
        many(2, settings={"max_account_repairs_per_hour": 1}),
    ),
    "the outage breaker": Guard(
        "caps",
        [returns(AccountStatus, "in_outage", False)],
        many(3, fault="volume_fails", settings={"outage_threshold": 3}),
    ),
    "a stack is one failure": Guard(
        "caps",
        [(outage, "unit_of", lambda seen: seen.service_id.key)],
        many(3, by="stack", fault="volume_fails", settings={"outage_threshold": 3}),
    ),
}


@pytest.mark.parametrize("name", GUARDS)
def test_a_promise_holds_with_its_guard_and_breaks_without(name, monkeypatch):
    guard = GUARDS[name]

    def findings():
        faults = guard.faults()
        options = {"lingers": guard.lingers, "switches": guard.switches, "longest_loan": 1.5 * HOUR}
        trial = play(guard.scenario, faults, **options)
        assert faults.all_hit
        return trial.breaches if guard.promise == "overwritten" else trial.findings

    assert findings() == []
    for each in guard.patches:
        patch(monkeypatch, *each)
    assert guard.promise in {each.promise for each in findings() if not each.race}
