"""Accounts with more than one deployment behind them, or more than one service in trouble."""

from pathlib import Path

import pytest

from ecs_medic.simulator.expectation import unmet
from ecs_medic.simulator.scenario import load
from ecs_medic.simulator.simulation import simulate

HISTORIES = sorted(Path(__file__).with_name("histories").glob("*.yaml"))
NEVER_SAID = {  # by the start of a file's name
    ("cancel-would", "cancel-with", "outside-bad", "ci-hotfix"): "cancel-update-stack",
    "checks-that-passed": "may have no curl",
    "slow-crash-is-not-cleared": "No task has stayed healthy",
    "stack-cannot-go-on": "\naws cloudformation continue-update-rollback",
    "way-back-loses-its-image": "someone not yet known",
}


@pytest.mark.parametrize("path", HISTORIES, ids=lambda path: path.stem)
def test_the_expectation_is_met(path):
    run = simulate(load(path))
    assert unmet(run) == []
    wrong = [words for start, words in NEVER_SAID.items() if path.stem.startswith(start)]
    assert not any(words in each.message for words in wrong for each in run.record.notifications)
