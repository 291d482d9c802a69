import re

from ecs_medic.notifications.account_alerts import digest_line
from ecs_medic.simulator.simulation import Simulation
from ecs_medic.status.account import INSTALL, Digest
from tests.cli.running import account
from tests.controller.rig import crashing
from tests.safety.aimed import world


def test_what_was_stuck_before_the_install_is_one_message_that_is_later_resolved():
    services = [{"name": "web", "copies": 3, "max_percent": 100}]
    happenings = [{"do": "deploy"}, {"at": "70m", "do": "delete_service"}]
    with account(services=services, happenings=happenings, installed_at="30m") as run:
        run.run_until(6000)
    digest, resolved = run.record.notifications
    assert (digest.kind, resolved.kind) == ("digest", "resolved")
    assert digest.attributes["alert_key"] == resolved.attributes["alert_key"]
    assert all(f"prod/web-{number} (us-east-1): deployment_limits" in digest.message for number in (1, 2, 3))


def test_an_outage_is_announced_once_without_the_sweep():
    happenings = ({"do": "outage", "of": "new_tasks"}, {"do": "deploy"})
    services = [{"name": "web", "copies": 4, "desired": 1}]
    scenario = world(*happenings, services=services, settings={"outage_threshold": 2})
    with Simulation(scenario, handlers={"sweep": lambda *_: None}) as run:
        run.run_until(420)
    (digest,) = run.record.notifications
    assert (digest.kind, run.record.workload_writes) == ("digest", [])
    more = re.search(r"at least (\d+) more", digest.message)
    assert digest.message.count("(us-east-1): app_crashed") + (int(more[1]) if more else 0) == 4


def test_a_digest_that_pages_is_repeated():
    services = [{"name": "web", "copies": 2, "desired": 1, "balancer": {"kind": "alb"}}]
    settings = {"default": {"outage_threshold": 2, "remind_every": "10m"}}
    with account(
        services=services, settings=settings, happenings=[{"do": "outage", "of": "database"}]
    ) as run:
        run.run_until(1800)
    repeats = [each for each in run.record.notifications if each.is_reminder]
    assert {(each.kind, each.attributes["severity"]) for each in repeats} == {("digest", "page")}
    assert len(repeats) <= 2


def test_a_digest_names_only_the_repair_that_would_be_made_now(rig):
    def line():
        rig.assess()
        return digest_line(Digest(key=INSTALL), rig.status.incident)

    rig.use(crashing()).set(mode="observe")
    assert line() == "app_crashed, would roll_back"
    rig.account.missing.add("v7")
    assert line() == "app_crashed"
