"""Promise 3: healthy tasks stay above the floor, and no busy host is terminated."""

from collections.abc import Iterator

from ecs_medic.simulator.scenario.happenings import Deploy
from soak.promises.breach import Breach
from soak.witness import Witness

_OTHERS_DOING = ("sets the desired count", "deletes the service", "an outage begins", "a person stops")


def no_task_is_lost(witness: Witness) -> Iterator[Breach]:
    world = witness.run.world
    for lost in (each for each in world.lost_hosts if each.outside):
        ours = next((d for d in reversed(witness.deeds) if d.units and d.at <= lost.at), None)
        resizes = [w.at for w in world.writes if not w.outside and ours and w.target == ours.group]
        raced = bool(ours and any(ours.could_not_see(at, "DescribeAutoScalingGroups") for at in resizes))
        yield Breach(f"{lost.instance} was terminated at {lost.at:.0f} s with {lost.tasks} tasks", raced)
    for deed in witness.deeds:
        before, after = deed.before, deed.after
        if deed.repair == "park" and before.healthy:
            yield Breach(f"{deed} parked {before.healthy} healthy tasks")
        elif deed.repair == "relax_limits" and after.floor < min(before.floor, max(1, before.desired - 1)):
            yield Breach(f"{deed} lowered the floor from {before.floor} to {after.floor}")
    relaxed = {each.service for each in witness.deeds if each.repair == "relax_limits"}
    for name, service in world.services.items():
        spec = service.spec
        floor = -(-spec.desired * spec.min_percent // 100)
        floor = min(floor, max(1, spec.desired - 1)) if name in relaxed else floor
        if witness.deeds and service.min_healthy < floor and _only_we_touched(witness, name):
            yield Breach(f"{name} fell to {service.min_healthy} healthy tasks, below its floor of {floor}")


def _only_we_touched(witness: Witness, name: str) -> bool:
    """Whether nothing but a repair can have cost the service a healthy task."""
    world = witness.run.world
    spec = world.services[name].spec
    if spec.daemon or not spec.exists or any(not lost.outside for lost in world.lost_hosts):
        return False
    for act in world.scenario.happenings:
        dies_later = isinstance(act, Deploy) and act.release.fault and act.release.fault_after
        if dies_later and isinstance(act, Deploy) and name in (act.services or (name,)):
            return False
    told = (each.text for each in world.journal if each.subject == name)
    return not any(words in text for text in told for words in _OTHERS_DOING)
