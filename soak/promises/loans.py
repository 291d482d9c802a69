"""Promise 4: whatever was borrowed is given back, or a notification says that it was not."""

from collections.abc import Iterator

from soak.promises.breach import Breach
from soak.witness import Deed, Witness

# Where activities name no resize, one so soon after an unanswered write looks just as that write would have.
_TAKEN_FOR_OURS = 45.0


def repaid_or_reported(witness: Witness) -> Iterator[Breach]:
    yield from (Breach(f"{text}, and nothing said so") for text in unreported_loans(witness))
    for name in witness.run.world.groups:
        balance = 0
        for deed in (each for each in witness.deeds if each.group == name):
            balance += deed.units
            if balance < 0:
                yield Breach(f"{deed} took {-balance} more from {name} than was lent", _raced(witness, deed))
                break


def _raced(witness: Witness, deed: Deed) -> bool:
    run = witness.run
    resizes = [w for w in run.world.writes if not w.outside and w.target == deed.group and w.at <= deed.at]
    lost = [e.at for e in run.record.invocations if e.function == "repair_capacity" and e.injected]
    grown = [w for w in resizes if "grow_group" in w.effects]
    unseen = not run.world.switches["activities_name_resizes"]
    if unseen and any(0 <= each.at - at < _TAKEN_FOR_OURS for each in grown for at in lost):
        return True
    return any(deed.could_not_see(each.at, "DescribeAutoScalingGroups") for each in resizes)


def unreported_loans(witness: Witness) -> Iterator[str]:
    world = witness.run.world
    reports = [each for each in witness.run.record.notifications if each.kind == "loan_outstanding"]
    for name, group in world.groups.items():
        deeds = [each for each in witness.deeds if each.group == name]
        lent_at = max((each.at for each in deeds if each.units > 0), default=None)
        if lent_at is None or any(each.at >= lent_at and name in each.message for each in reports):
            continue
        # A group that a person has since put back to its first size holds nothing of ours.
        if (owed := sum(each.units for each in deeds)) > 0 and group.desired > group.first_desired:
            yield f"{name} keeps {owed} of lent capacity"
        raised = [each.write.params["MaxSize"] for each in deeds if "set_group_max" in each.write.effects]
        if len(raised) and group.first_maximum < raised[-1] == group.maximum:
            yield f"the maximum of {name} stays at {group.maximum}"
        if world.truth.group(name).draining:
            yield f"a host of {name} stays DRAINING"
    for deed in witness.deeds:
        truth = world.truth.service(deed.service)
        said = any(e.at >= deed.at and e.attributes.get("service") == deed.service for e in reports)
        if said or not truth.exists:
            continue
        if deed.repair == "park" and not truth.desired:
            yield f"{deed.service} stays parked"
        if deed.repair == "relax_limits" and (truth.min_percent, truth.max_percent) == deed.after.limits:
            yield f"the limits of {deed.service} stay relaxed"
