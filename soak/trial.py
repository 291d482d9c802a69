"""Runs one world under the witness until all is settled, and checks it."""

import copy
import random
from collections.abc import Mapping
from dataclasses import dataclass

from ecs_medic.simulator.deployment import deploy
from ecs_medic.simulator.lambdas import Handler
from ecs_medic.simulator.scenario import Scenario, load
from ecs_medic.simulator.simulation import Simulation
from ecs_medic.simulator.world import ACCOUNT
from soak.approver import Approver, asks_first, in_approve_mode
from soak.promises import Finding, check
from soak.promises.going_back import unadmitted
from soak.promises.loans import unreported_loans
from soak.promises.messages import REPORTED_WITHIN, unannounced, unreported_services
from soak.promises.silence import due_at, untold
from soak.promises.way_back import not_taken
from soak.troubles import FAULTS_END, Scripted, Troubles
from soak.witness import Witness
from soak.worlds import is_long, random_world

HOUR, DAY = 3600.0, 86400.0
LONGEST_LOAN = DAY + 4 * HOUR
_STEP = 120.0


@dataclass(frozen=True)
class Trial:
    run: Simulation
    witness: Witness
    findings: list[Finding]

    @property
    def breaches(self) -> list[Finding]:
        return [each for each in self.findings if not each.race]


def play(
    scenario: Scenario | str,
    faults: Scripted | None = None,
    *,
    seed: int = 0,
    switches: Mapping[str, bool] | None = None,
    handlers: Mapping[str, Handler] | None = None,
    approver: Approver | None = None,
    lingers: float = 360,
    longest_loan: float = LONGEST_LOAN,
) -> Trial:
    """The run goes on for `lingers` seconds after all is settled, to see that nothing more is done."""
    scenario, faults = load(scenario) if isinstance(scenario, str) else scenario, faults or Scripted()
    installed = copy.copy(deploy(scenario.install, ACCOUNT, scenario.regions[0]))  # an upgrade changes it
    run = Simulation(
        scenario, seed=seed, switches=switches, faults=faults, deployment=installed, handlers=handlers
    )
    run.world.task_event_statuses = {"STOPPED"}
    faults.begin(run)
    with run:
        witness = Witness(run, faults)
        if approver:
            approver.attend(run)
        settled_at = max((each.at for each in scenario.happenings), default=0.0)
        while run.now < settled_at + lingers:
            run.sleep(_STEP if run.now < 3 * HOUR else HOUR / 2)
            witness.note_failures()
            settled_at = max(settled_at, approver.busy_until if approver else 0)
            if _unsettled(witness, longest_loan):
                settled_at = max(settled_at, run.now)
    return Trial(run, witness, check(witness))


def _unsettled(witness: Witness, longest_loan: float) -> bool:
    now = witness.run.now
    if any(now < max(since, FAULTS_END) + REPORTED_WITHIN for _, since in unreported_services(witness)):
        return True
    unsaid = (*unannounced(witness), *unadmitted(witness))
    if any(now < max(deed.at, FAULTS_END) + REPORTED_WITHIN for deed in unsaid):
        return True
    if any(now < due_at(witness, each) for each in untold(witness, witness.ailments.current.values())):
        return True
    if any(now < due for _, due in not_taken(witness)):
        return True
    return now < longest_loan and any(unreported_loans(witness))


def play_seed(seed: int) -> Trial:
    scenario, switches = random_world(seed)
    lingers = random.Random(f"length {seed}").choices((360, 1500, 2 * DAY), (89.5, 10, 0.5))[0]
    if is_long(seed):
        lingers = min(lingers, 1500)  # days of a crash loop cost as much as a hundred seeds
    if any(each.do == "deploy" and each.register_only for each in scenario.happenings):
        lingers = max(lingers, 1500)  # only the sweep finds a stale revision
    # Faults excuse a late alert, so half of the long histories have none.
    faults = Scripted() if is_long(seed) and seed % 8 else Troubles(seed, lingers)
    approver = Approver(seed) if asks_first(seed) else None
    scenario = in_approve_mode(scenario, seed) if approver else scenario
    return play(scenario, faults, seed=seed, switches=switches, approver=approver, lingers=lingers)
