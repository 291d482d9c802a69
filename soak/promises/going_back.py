"""Promises 1 and 2: what may be rolled back or cancelled, and how often."""

from collections.abc import Iterator

from soak.promises.breach import Breach
from soak.witness import Deed, Standing, Witness

_GOING_BACK = ("roll_back", "cancel_stack_update")


def _raced(deed: Deed, standing: Standing) -> bool:
    moments = [standing.rollout.at] if standing.rollout else []
    moments += [standing.gained_at] if standing.gained_at is not None else []
    return any(deed.could_not_see(at, "DescribeServices") for at in moments)


def progress_is_left_alone(witness: Witness) -> Iterator[Breach]:
    for deed in witness.deeds:
        if deed.repair not in _GOING_BACK:
            continue
        # One failing service is reason enough to cancel its stack's update.
        reasons = deed.in_stack if deed.repair == "cancel_stack_update" else (deed.before,)
        if deed.rules.roll_back_on_errors and any(each.returns_errors for each in reasons):
            continue
        if deed.before.returns_errors and deed.before.gained_at is not None:
            yield Breach(f"{deed} undid a release for its errors, though roll_back_on_errors was not set")
        ages = [None if e.gained_at is None else deed.at - e.gained_at for e in reasons if e.rollout]
        if all(age is not None and age < deed.rules.patience_seconds for age in ages):
            yield Breach(f"{deed} undid a deployment that was gaining ground", _raced(deed, deed.before))


def what_is_overwritten_is_named(witness: Witness) -> Iterator[Breach]:
    for deed in unadmitted(witness):
        yield Breach(f"{deed} replaced a deployment that it had not seen, and nothing said so")


def unadmitted(witness: Witness) -> Iterator[Deed]:
    """The write cannot be helped, but ECS's history shows afterwards what it replaced."""
    world = witness.run.world
    for deed in witness.deeds:
        lost, ours, service = deed.before.rollout, deed.after.rollout, world.services[deed.service]
        if not lost or not ours or "update_revision" not in deed.write.effects or service.spec.short_arn:
            continue
        judged = [each.revision for each in service.rollouts if each.at < lost.at][-1:]
        if lost.revision in (ours.revision, *judged) or not deed.could_not_see(lost.at, "DescribeServices"):
            continue
        name = f"{service.family}:{lost.revision}"
        if not any(each.at > deed.at and name in each.subject for each in witness.run.record.notifications):
            yield deed


def once_and_never_of_a_rollback(witness: Witness) -> Iterator[Breach]:
    undone = set()
    for deed in witness.deeds:
        rollout = deed.before.rollout
        if not rollout or deed.repair not in (*_GOING_BACK, "roll_forward"):
            continue
        raced = deed.could_not_see(rollout.at, "DescribeServices")
        under_way = rollout.rollback and rollout.outcome != "completed"
        if deed.write.undid_rollback or (under_way and deed.repair == "cancel_stack_update"):
            yield Breach(f"{deed} undid a rollback by {rollout.by}", raced)
        if id(rollout) in undone:
            yield Breach(f"{deed} was the second for one deployment")
        undone.add(id(rollout))
    cancels = [w for w in witness.run.world.writes if w.outside and w.operation == "CancelUpdateStack"]
    tokens = [each.params.get("ClientRequestToken") for each in cancels]
    callers = {
        (each.parameters.get("ClientRequestToken"), invocation.event["service"])
        for invocation in witness.run.record.invocations
        for each in witness.calls_of(invocation)
        if each.operation == "CancelUpdateStack"
    }
    for token in set(tokens):
        if (count := sum(each == token for each, _ in callers)) > 1:
            yield Breach(f"{count} of a stack's services each asked to cancel one update")
