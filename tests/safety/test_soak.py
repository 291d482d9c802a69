"""The first seeds of the soak, and its command."""

import pytest

from ecs_medic.settings.documents import Effective
from ecs_medic.simulator.faults import CallFault
from soak.__main__ import main
from soak.trial import DAY, play, play_seed
from tests.safety.aimed import FIX, Aimed, At, kinds, missing_image, repairs


@pytest.mark.parametrize("seed", range(16))
def test_every_promise_holds_in_a_random_world(seed):
    assert play_seed(seed).breaches == [], f"replay it: make soak OPTIONS='--replay {seed}'"


def test_a_seed_always_replays_the_same_run():
    first, second = (play_seed(3).run.record for _ in range(2))
    assert [(e.at, e.operation, e.fault) for e in first.calls] == [
        (e.at, e.operation, e.fault) for e in second.calls
    ]
    assert first.notifications == second.notifications


def test_an_execution_redriven_days_later_writes_nothing():
    def abort(faults):
        faults.abort(redrive_after=2 * DAY)

    faults = Aimed(At("repair_service", "GetItem", CallFault.DIES_BEFORE, abort))
    trial = play(missing_image({"at": 2 * DAY, "do": "deploy"}), faults)
    assert [each.status for each in trial.run.record.executions if each.redrives] == ["SUCCEEDED"]
    assert any(each.function == "repair_service" and each.at > DAY for each in trial.run.record.invocations)
    assert (repairs(trial), trial.findings) == (["roll_back"], [])
    assert trial.run.world.truth.service("web").revision == 3


def test_a_fix_deployed_between_the_last_read_and_the_write_is_a_race_and_is_admitted():
    trial = play(missing_image(), Aimed(At("repair_service", "PutItem", then=FIX)))
    assert [(each.promise, each.race) for each in trial.findings] == [("progress", True)]
    assert kinds(trial) == ["repairing", "escalated", "resolved"]
    assert all("web:3" in each.message for each in trial.run.record.notifications[1:])


def test_a_way_back_whose_only_task_dies_in_the_gap_is_a_race():
    assert [(each.promise, each.race) for each in play_seed(63128).findings] == [("way back", True)]


def test_the_command_ends_with_a_tally(capsys):
    assert main(["--first", "0", "--seeds", "2", "--processes", "1"]) == 0
    assert capsys.readouterr().out.splitlines()[-1].startswith("2 seeds (0 to 1), simulated: 0 failed")


def test_a_failure_prints_the_command_that_replays_it(capsys, monkeypatch):
    monkeypatch.setattr(
        "soak.__main__.play_seed", lambda _: play(missing_image(settings={"mode": "observe"}))
    )
    monkeypatch.setattr(Effective, "why_not_repairing", "")
    assert main(["--first", "7", "--seeds", "1"]) == 1
    assert "make soak OPTIONS='--replay 7'" in capsys.readouterr().out
    assert main(["--replay", "7"]) == 1
    timeline = capsys.readouterr().out
    assert "calls UpdateService" in timeline
    assert "BROKEN (gate)" in timeline
