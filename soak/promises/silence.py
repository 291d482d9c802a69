"""Promise 6: whatever is stuck or has lost capacity is named in an open alert of the right severity."""

import re
from collections.abc import Iterable, Iterator

from ecs_medic.simulator.expectation import messages
from ecs_medic.simulator.record import Notification
from soak.ailments import DOWN, Sighting
from soak.promises.breach import Breach
from soak.promises.messages import REPORTED_WITHIN
from soak.troubles import FAULTS_END
from soak.witness import Witness

_PAGED_WITHIN = 300.0  # beyond the service's patience


def nothing_is_silent(witness: Witness) -> Iterator[Breach]:
    told = set()
    for each in untold(witness, witness.ailments.sightings):
        if each.at >= due_at(witness, each) and (each.service, each.ailment) not in told:
            told.add((each.service, each.ailment))
            alert = "page" if each.ailment == DOWN else "alert"
            spell = f"{each.service} was {each.ailment} from {each.since:.0f} s"
            yield Breach(f"{spell}, and at {each.at:.0f} s no open {alert} named it")


def due_at(witness: Witness, sighting: Sighting) -> float:
    within = sighting.rules.patience_seconds + _PAGED_WITHIN if sighting.ailment == DOWN else REPORTED_WITHIN
    # Events that are lost or late are no excuse, since the sweep makes up for them. Nor are stale reads.
    rules = {each.name for each in witness.run.deployment.rules}
    hindrances = (each for each in witness.run.record.faults if not each.text.startswith("stale"))
    faults = (min(each.at, FAULTS_END) for each in hindrances if each.source not in rules)
    return max(sighting.since + within, max(faults, default=-REPORTED_WITHIN) + REPORTED_WITHIN)


def untold(witness: Witness, sightings: Iterable[Sighting]) -> Iterator[Sighting]:
    if any(each.source == "upgrade" and "clusters" in each.text for each in witness.run.record.faults):
        return
    sent = messages(witness.run)
    for sighting in sightings:
        label = f"{witness.run.world.services[sighting.service].cluster.name}/{sighting.service}"
        naming = (
            each
            for each in _open_at(sent, sighting.at)
            if re.search(rf"\b{re.escape(label)}(?![\w-])", f"{each.subject} {each.message}")
        )
        if not any(sighting.ailment != DOWN or each.attributes["severity"] == "page" for each in naming):
            yield sighting


def _open_at(sent: list[Notification], at: float) -> list[Notification]:
    alerts: dict[str, list[Notification]] = {}
    for each in (each for each in sent if each.at <= at):
        key = each.attributes["alert_key"]
        alerts[key] = [] if each.attributes["status"] == "resolved" else [*alerts.get(key, ()), each]
    return [each for alert in alerts.values() for each in alert]
