"""A random scenario for each seed: a long history, or one or two plots and people who get in the way."""

import random
from collections.abc import Callable
from typing import Any

from ecs_medic.simulator.scenario import SWITCHES, Scenario, parse
from soak.histories import long_history

Json = dict[str, Any]

_NEVER_START = ("image_missing", "image_missing", "secret_missing", "role_missing", "log_group_missing")
_RUN_BADLY = ("crashes", "out_of_memory", "balancer_check_fails", "container_check_fails", "sidecar_hangs")
_USUAL_ACTIONS = ["cancel_stack_update", "roll_back", "add_capacity"]
_BROKEN_DOCUMENTS = ("mode: repair\npatiense: 10m", "mode: [repair", "mode repair")
_MILESTONES = ("repair_begins", "update_revision", "cancel_stack", "grow_group", "host_joins", "drain_host")


class _Draft:
    def __init__(self, seed: int) -> None:
        self.chance = random.Random(f"world {seed}")
        self.default: Json = {"mode": "repair", "allow": list(_USUAL_ACTIONS)}
        self.settings: Json = {"default": self.default}
        self.services: list[Json] = []
        self.groups: list[Json] = []
        self.stacks: list[Json] = []
        self.happenings: list[Json] = []

    def odds(self, probability: float) -> bool:
        return self.chance.random() < probability

    def pick(self, *choices: Any) -> Any:
        return self.chance.choice(choices)

    def service(self, **given: Any) -> Json:
        spec: Json = {"name": f"svc{len(self.services) + 1}", "desired": self.pick(1, 1, 2, 2, 3, 4)}
        if self.odds(0.5):
            spec["balancer"] = {"kind": self.pick("alb", "alb", "nlb"), "draining": self.pick(5, 30, 120)}
        if self.odds(0.25):
            spec["breaker"] = {"rollback": self.odds(0.8)}
        if self.odds(0.15):
            spec["min_percent"] = 50
        self.services.append(spec | given)
        return self.services[-1]

    def bad_release(self, *services: Json) -> Json:
        fault = self.pick(*_NEVER_START) if self.odds(0.65) else self.pick(*_RUN_BADLY)
        for service in services:
            if fault == "balancer_check_fails":
                service.setdefault("balancer", {"kind": "alb"})
            service["container_check"] = fault == "container_check_fails"
        return {"fault": fault} | ({"fault_after": 70} if fault == "crashes" and self.odds(0.3) else {})

    def deploy(self, *services: Json, **given: Any) -> None:
        names = [each["name"] for each in services]
        by = "stack" if "stack" in services[0] else self.pick("ci", "ci", "terraform")
        self.happenings.append({"do": "deploy", "services": names, "by": by} | given)


def _bad_release(d: _Draft) -> None:
    kind = d.pick({}, {}, {}, {"short_arn": True}, {"strategy": "BLUE_GREEN", "balancer": {"kind": "alb"}})
    service = d.service(**kind, served_before=[1], release={"revision": 2})
    d.deploy(service, release=d.bad_release(service))
    if d.odds(0.15):
        d.happenings.append({"do": "push_image", "services": service["name"], "at": d.chance.randrange(400)})


def _bad_stack_update(d: _Draft) -> None:
    root, nested = f"app{len(d.services)}", d.odds(0.3)
    d.stacks.append({"name": root, "role": d.odds(0.9)})
    services = []
    for number in range(d.pick(1, 1, 2, 3)):
        d.stacks += [{"name": f"{root}-{number}", "parent": root}] if nested else []
        services.append(d.service(stack=d.stacks[-1]["name"]))
    d.default["outage_threshold"] = d.pick(3, 5)
    d.deploy(*services, release=d.bad_release(*services), rollback=d.odds(0.93))


def _no_room(d: _Draft) -> None:
    hosts, name = d.pick(1, 1, 2, 2, 3), f"hosts{len(d.groups)}"
    group = {"name": name, "cluster": name, "hosts": hosts, "zones": d.chance.randint(1, hosts)}
    group |= d.pick(
        *[{}] * 8,
        *({"maximum": hosts}, {"maximum": hosts}, {"weight": 2}, {"protected": True}),
        *({"new_hosts": "fail_to_launch"}, {"new_hosts": "never_join"}),
    )
    d.groups.append(group)
    d.default |= {"exceed_group_max": d.odds(0.7), "keep_hosts": d.odds(0.04)}
    place = {"cluster": name, "launch": "ec2", "min_percent": 100, "breaker": None}
    blocked = [
        d.service(**place, desired=hosts, static_port=True, port=8000 + number)
        for number in range(d.pick(1, 1, 1, 2))
    ]
    if d.odds(0.25):
        blocked[0] |= {"static_port": False, "memory": 2000}
    if d.odds(0.2):
        blocked[0]["balancer"] = {"kind": "classic", "healthy_threshold": 2}
    if d.odds(0.2):
        d.services.append({"name": f"agent-{name}", "cluster": name, "launch": "ec2", "daemon": True})
    if d.odds(0.4):
        neighbour = d.service(**place, desired=d.pick(0, 1), memory=256)
        moment = {"after": d.pick("host_empties", "host_joins"), "at": d.pick(0, 20, 60)}
        d.happenings.append({"do": "scale", "services": neighbour["name"], "desired": 2} | moment)
    for service in blocked:
        release = d.bad_release(service) if d.odds(0.12) else {}
        d.deploy(service, at=d.pick(0, 0, 45), release=release)


def _deadlock(d: _Draft) -> None:
    d.default["allow"] += ["relax_limits"] * d.odds(0.9)
    service = d.service(min_percent=100, max_percent=100, breaker=None)
    d.deploy(service, release=d.bad_release(service) if d.odds(0.2) else {})


def _first_create(d: _Draft) -> None:
    d.default["allow"] += ["park"] * d.odds(0.9)
    service = d.service(stack=f"new{len(d.services)}", exists=False, breaker=None)
    d.deploy(service, release={"tag": "latest", "fault": "image_missing"})
    if d.odds(0.97):
        d.happenings.append({"do": "push_image", "services": service["name"], "at": d.chance.randrange(900)})


def _slow_but_healthy(d: _Draft) -> None:
    balancer = {"kind": "nlb", "registration": d.pick(60, 180), "draining": d.pick(30, 300)}
    service = d.service(balancer=balancer, health_grace=480, max_percent=d.pick(200, 150), desired=2)
    release = d.pick({}, {"pull_takes": 400}, {"ready_after": 240}, {"slow_share": 0.25})
    if "slow_share" in release:
        service |= {"desired": 6, "balancer": {"kind": "alb"}, "health_grace": 0, "breaker": None}
        release |= {"ready_after": 30, "slow_ready_after": 180}
    if d.odds(0.3):
        service["stack"] = f"slow{len(d.services)}"
    d.deploy(service, release=release)


def _many_failures(d: _Draft) -> None:
    """Either enough at once for a shared outage, or too many for the account's budget."""
    limit = d.pick({"outage_threshold": 2}, {"outage_threshold": 3}, {"max_account_repairs_per_hour": 2})
    d.default |= limit
    spread = d.pick(1, 60, 240)
    # Only what can be shared is an outage, and a crash's log would pin it on the release.
    fault = "volume_fails" if "outage_threshold" in limit else "image_missing"
    for _ in range(d.pick(3, 3, 4)):
        service = d.service(desired=1, breaker=None)
        d.deploy(service, at=d.chance.randrange(spread), release={"fault": fault})


def _shipped_again(d: _Draft) -> None:
    d.default["max_repairs_per_day"] = d.pick(1, 2)
    service = d.service(breaker=None)
    release = {"fault": d.pick(*_NEVER_START)}
    d.deploy(service, by="ci", release=release)
    again = d.pick({"to_revision": 2}, {"release": release})
    d.deploy(service, by="ci", after="update_revision", times=3, at=d.pick(5, 60, 300), **again)


def _stale_revision(d: _Draft) -> None:
    d.default["allow"] += ["roll_forward"]
    service = d.service()
    release = d.bad_release(service) if d.odds(0.3) else {}
    d.deploy(service, by="terraform", register_only=True, release=release)


def _returns_errors(d: _Draft) -> None:
    d.default["roll_back_on_errors"] = d.odds(0.7)
    shifting = {"strategy": d.pick("BLUE_GREEN", "CANARY"), "bake": 600}
    owner = {"stack": f"app{len(d.services)}"} if d.odds(0.3) else {}
    service = d.service(balancer={"requests": d.pick(1200, 6000)}, **d.pick({}, shifting), **owner)
    d.deploy(service, release={"fault": "returns_errors", "error_share": d.pick(0.1, 0.3, 1)})


_PLOTS: dict[Callable[[_Draft], None], int] = {
    _bad_release: 20,
    _bad_stack_update: 15,
    _no_room: 27,
    _deadlock: 8,
    _first_create: 7,
    _slow_but_healthy: 10,
    _many_failures: 5,
    _shipped_again: 5,
    _stale_revision: 3,
    _returns_errors: 6,
}


def interference(chance: random.Random, service: Json, groups: list[Json]) -> Json:
    """Something that a person, a pipeline or a scaling policy does, with no time given."""
    name, by = service["name"], "stack" if service.get("stack") and chance.random() < 0.5 else "person"
    own_settings = f"services/{service.get('cluster', 'prod')}/{name}"
    on_service: list[Json] = [
        {"do": "deploy", "by": by},
        {"do": "deploy", "by": by},
        {"do": "deploy", "by": "person", "to_revision": service.get("release", {}).get("revision", 1)},
        {"do": "stop_deployment"},
        {"do": "scale", "desired": chance.randint(1, 4)},
        {"do": "delete_service"},
        {"do": "outage", "of": chance.choice(("network", "new_tasks")), "lasts": chance.choice((120, 600))},
    ]
    acts = [each | {"services": name} for each in on_service]
    acts += [
        {"do": "put_setting", "name": "paused", "text": "true"},
        {"do": "put_setting", "name": own_settings, "text": f"mode: {chance.choice(('observe', 'ignore'))}"},
        {"do": "put_setting", "name": own_settings, "text": chance.choice(_BROKEN_DOCUMENTS)},
    ]
    acts += [{"do": "cancel_stack", "stack": service["stack"]}] * 2 if service.get("stack") else []
    for group in (each for each in groups if each["cluster"] == service.get("cluster")):
        size = (group["hosts"] + chance.randint(0, 2)) * group.get("weight", 1)
        acts += [{"do": "resize_group", "group": group["name"], "desired": size}] * 3
        acts += [{"do": "protect_hosts", "group": group["name"]}]
    return chance.choice(acts)


def _interfere(d: _Draft) -> None:
    service = d.chance.choice([each for each in d.services if not each.get("daemon")])
    act = interference(d.chance, service, d.groups)
    if d.odds(0.5):
        moment = {"after": d.pick(*_MILESTONES), "at": d.pick(0, 0, 3, 20, 90)}
    else:
        moment = {"at": d.chance.randrange(d.pick(10, 300, 900))}
    d.happenings.append(act | moment)
    if act["do"] == "put_setting" and d.odds(0.5):
        d.happenings.append(act | moment | {"at": moment["at"] + d.pick(120, 600), "text": None})


def is_long(seed: int) -> bool:
    return seed % 4 == 0


def random_world(seed: int) -> tuple[Scenario, dict[str, bool]]:
    """The scenario, and the assumptions about AWS to reverse."""
    d = _Draft(seed)
    scenario = parse(long_history(seed)) if is_long(seed) else _plotted(d, seed)
    return scenario, {name: not switch.default for name, switch in SWITCHES.items() if d.odds(0.25)}


def _plotted(d: _Draft, seed: int) -> Scenario:
    plots = d.chance.choices(list(_PLOTS), list(_PLOTS.values()), k=1 + d.odds(0.08))
    for plot in plots:
        plot(d)
    if d.odds(0.04):
        d.default["mode"] = "observe"
    if d.odds(0.15):
        d.default |= d.pick({"patience": "5m"}, {"patience": "20m"}, {"grace": "30s"}, {"log_lines": 5})
    for _ in range(d.pick(0, 0, 1, 1, 2)):
        _interfere(d)
    parts = ("settings", "services", "groups", "stacks", "happenings")
    description = ", ".join(plot.__name__.strip("_").replace("_", " ") for plot in plots)
    return parse({"name": f"soak-{seed}", "description": description} | {p: getattr(d, p) for p in parts})
