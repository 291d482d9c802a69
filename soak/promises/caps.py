"""Promise 7: budgets, and the stop in a shared outage."""

from collections.abc import Iterator
from itertools import pairwise

from ecs_medic.simulator.expectation import messages
from soak.promises.breach import Breach
from soak.promises.messages import names
from soak.witness import RACE_SECONDS, Witness

_AT_ONCE, _OUTAGE_LASTS = 300.0, 1800.0


def repairs_are_capped(witness: Witness) -> Iterator[Breach]:
    repairs = [each for each in witness.deeds if each.repair]
    for number, deed in enumerate(repairs, 1):
        rules, so_far = deed.rules, repairs[:number]
        today = sum(e.service == deed.service and deed.at - e.at < 86400 - RACE_SECONDS for e in so_far)
        if today > rules.max_repairs_per_day:
            yield Breach(f"{deed} was the service's repair number {today} in a day")
        this_hour = sum(deed.at - each.at < 3600 - RACE_SECONDS for each in so_far)
        if this_hour > rules.max_account_repairs_per_hour:
            yield Breach(f"{deed} was the account's repair number {this_hour} in an hour")
    if witness.first_failures:
        yield from _outage_stops_repairs(witness)


def _unit_as_read(witness: Witness, name: str) -> str:
    """A service whose stack could not be read may stand alone, for all that anyone knows."""
    calls = (each for each in witness.run.record.calls if each.operation == "DescribeStackResources")
    own = [each for each in calls if name in str(each.parameters)]
    given_up = any(each.fault and each.error and retry.attempt == 1 for each, retry in pairwise(own))
    return name if given_up else witness.unit(name)


def _outage_stops_repairs(witness: Witness) -> Iterator[Breach]:
    failures, world = witness.first_failures, witness.run.world
    threshold = witness.rules(next(iter(failures))).outage_threshold
    sent = messages(witness.run)
    digests = [each for each in sent if each.kind == "digest" and "outage" in each.subject]
    if digests and (units := len({_unit_as_read(witness, name) for name in failures})) < threshold:
        yield Breach(f"a shared outage was declared for {units} failures, of the {threshold} that make one")
    for began in sorted(witness.first_shareable.values()):
        together = [name for name, at in witness.first_shareable.items() if 0 <= at - began <= _AT_ONCE]
        repaired = {
            witness.unit(each.service)
            for each in witness.deeds
            if each.repair and each.service in together and 0 <= each.at - began < _OUTAGE_LASTS
        }
        # Those judged before enough of the others were seen to fail are repaired in good faith.
        if len(repaired) >= threshold:
            yield Breach(f"{len(repaired)} unrelated services that failed at once were all repaired")
            break
    for digest in digests[:1]:
        if not any(names(digest, name) for name in world.services):
            yield Breach("the outage's digest named no service")
