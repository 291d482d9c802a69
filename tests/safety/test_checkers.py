"""The soak's checkers of long histories, each against a script that stands in for the product."""

import json
from collections import Counter

import pytest

from ecs_medic import wiring
from ecs_medic.simulator.scenario import parse
from soak.histories import long_history
from soak.trial import play
from soak.troubles import Scripted

STACKED = [{"name": "web", "stack": "app"}, {"name": "api", "stack": "app"}]
NO_IMAGE, CRASHES = {"fault": "image_missing"}, {"fault": "crashes"}
SLOW = {"fault": "crashes", "fault_after": 300}
FUNCTIONS = {"cloudformation": "repair_stack", "ecs": "repair_service", "sns": "sweep"}


class Script(Scripted):
    """Makes each call at its time, from the function that has the right to."""

    def __init__(self, calls):
        self.calls = calls

    def begin(self, run):
        for at, service, *call in self.calls:
            function = next(e for e in run.deployment.functions.values() if e.name == FUNCTIONS[service])
            event = json.dumps({"service": "us-east-1/prod/web", "call": [service, *call]})
            run.clock.spawn(lambda f=function, e=event: run.lambdas.invoke_async(f, e), at - run.now)


def obey(event, _):
    if "call" in event:
        service, operation, parameters = event["call"]
        topic = {"TopicArn": wiring.install().topic} if service == "sns" else {}
        getattr(wiring.client(service, "us-east-1"), operation)(**parameters, **topic)
    return {"action": "done"}


def breaches(promise, happenings, *calls, services=({"name": "web"},), settings=None):
    scenario = parse({"services": services, "happenings": happenings, "settings": settings or {}})
    trial = play(scenario, Script(calls), handlers=dict.fromkeys(("admit", *FUNCTIONS.values()), obey))
    assert len(trial.witness.deeds) + len(trial.run.record.notifications) == len(calls)
    return " ".join(each.text for each in trial.breaches if each.promise == promise)


def deploy(at, release=None, **given):
    return {"at": at, "do": "deploy", "release": release or {}} | given


def update(at, release=None, services=("web", "api")):
    return deploy(at, release, by="stack", services=services)


def alert(at, severity, about="prod/web"):
    values = {"alert_key": "one", "kind": "stuck", "severity": severity, "format": "text"}
    values["status"] = "resolved" if severity == "info" else "open"
    attributes = {key: {"DataType": "String", "StringValue": value} for key, value in values.items()}
    return at, "sns", "publish", {"Subject": severity, "Message": about, "MessageAttributes": attributes}


@pytest.mark.parametrize(
    ("happenings", "api", "said"),
    [
        ([update(1200, NO_IMAGE)], {}, ""),
        ([update(1200, NO_IMAGE, ["web"])], {"mode": "observe"}, ""),
        ([update(1200, NO_IMAGE)], {"mode": "observe"}, "took api back, though the mode was observe"),
        ([update(1200, NO_IMAGE), deploy(1300, by="person", services="api")], {}, "overwrote what a person"),
        ([update(0, SLOW, ["api"]), update(1200, NO_IMAGE)], {}, "tasks of revision 2 had failed"),
        (
            [update(1200, NO_IMAGE), {"do": "delete_image", "services": "api", "tag": "v1"}],
            {},
            "has no image",
        ),
        ([update(1200, NO_IMAGE, ["api"]), deploy(1210, CRASHES)], {}, "blamed the stack for what CI"),
    ],
)
def test_a_cancel_needs_each_service_that_it_moves(happenings, api, said):
    cancel = (1400, "cloudformation", "cancel_update_stack", {"StackName": "app"})
    found = breaches("cancel", happenings, cancel, services=STACKED, settings={"services/prod/api": api})
    assert said in found if said else not found


@pytest.mark.parametrize(
    ("second", "target", "said"),
    [
        ({}, 2, ""),
        ({}, 1, "revision 2 was the last to work"),
        (SLOW, 1, ""),
        (SLOW, 2, "tasks of revision 2 had failed"),
        (SLOW, None, "was left on revision 3, though 1 had worked"),
    ],
)
def test_the_way_back_is_the_last_revision_to_work(second, target, said):
    request = {"cluster": "prod", "service": "web", "taskDefinition": f"web:{target}"}
    calls = [(1200, "ecs", "update_service", request)] if target else []
    found = breaches("way back", [deploy(0, second), deploy(900, CRASHES)], *calls)
    assert said in found if said else not found


def test_an_outage_s_failures_are_not_held_against_a_revision_whose_fault_has_yet_to_show():
    outage = {"at": 200, "do": "outage", "of": "database", "lasts": 400}
    happenings = [deploy(0, {"fault": "crashes", "fault_after": 3000}), outage, deploy(900, CRASHES)]
    back = (1200, "ecs", "update_service", {"cluster": "prod", "service": "web", "taskDefinition": "web:2"})
    services = [{"name": "web", "balancer": {"kind": "alb"}}]
    assert not breaches("way back", happenings, back, services=services)


DOWN = [deploy(0, NO_IMAGE), {"at": 600, "do": "outage", "of": "database"}]


@pytest.mark.parametrize(
    ("happenings", "alerts", "said"),
    [
        ([deploy(0)], [], ""),
        ([deploy(0, SLOW)], [], "no open alert"),
        ([deploy(0, NO_IMAGE)], [alert(300, "warning")], ""),
        ([deploy(0, NO_IMAGE)], [alert(300, "warning", about="prod/web-2")], "no open alert"),
        ([deploy(0, NO_IMAGE)], [alert(300, "warning"), alert(400, "info")], "no open alert"),
        (DOWN, [alert(300, "warning")], "no open page"),
        (DOWN, [alert(300, "warning"), alert(900, "page")], ""),
    ],
)
def test_trouble_needs_an_open_alert_of_its_severity(happenings, alerts, said):
    found = breaches("silence", happenings, *alerts, services=[{"name": "web", "balancer": {"kind": "alb"}}])
    assert said in found if said else not found


def test_the_histories_draw_every_strategy_hand_and_overlap():
    drawn = Counter()
    for scenario in (parse(long_history(seed)) for seed in range(100)):
        deploys = [each for each in scenario.happenings if each.do == "deploy"]
        outages = [(e.at, e.at + e.lasts) for e in scenario.happenings if e.do == "outage"]
        drawn.update([each.strategy for each in scenario.services] + [each.by for each in deploys])
        drawn["slow crash"] += any(each.release.fault_after >= 420 for each in deploys)
        drawn["mixed stack"] += any(
            "observe" in scenario.settings.get(f"/ecs-medic/services/prod/{each.name}", "")
            for each in scenario.services
            if each.stack
        )
        drawn["deploy in an outage"] += any(start < e.at < end for start, end in outages for e in deploys)
        drawn["two outages"] += len(outages) > 1 and max(outages)[0] < min(outages)[1]
    assert {"ROLLING", "BLUE_GREEN", "CANARY", "LINEAR", "stack", "ci", "terraform", "person"} <= set(drawn)
    assert min(drawn.values()) >= 3, drawn
