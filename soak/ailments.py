"""Notes, as a run goes on, which services are stuck or short of capacity, and since when."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ecs_medic.simulator.world import World, stages
from ecs_medic.simulator.world.state import Service
from soak.revisions import is_faulty
from soak.rules import Rules

STUCK, DOWN = "stuck", "short of capacity"


class Sighting(NamedTuple):
    at: float
    service: str
    ailment: str
    since: float
    rules: Rules


@dataclass
class Ailments:
    world: World
    rules: Callable[[str], Rules]
    sightings: list[Sighting] = field(default_factory=list)
    current: dict[tuple[str, str, object], Sighting] = field(default_factory=dict)

    def note(self) -> None:
        now, before, self.current = self.world.now, self.current, {}
        for name, service in self.world.services.items():
            if service.status != "ACTIVE" or not service.desired:
                continue
            for ailment, spell in self._of(service):
                if (rules := self.rules(name)).mode != "ignore":
                    key = (name, ailment, spell)
                    since = before[key].since if key in before else now
                    self.current[key] = Sighting(now, name, ailment, since, rules)
        self.sightings += self.current.values()

    def _of(self, service: Service) -> Iterator[tuple[str, object]]:
        """Each ailment, with something that changes when one spell of it ends and another begins."""
        primary, samples = service.primary, self.world.samples.get(service.name, [])
        waiting = stages.holds_old_tasks(primary) and primary.stage != "SCALE_UP"
        if is_faulty(self.world, primary.definition):
            # Neither a forced deployment nor a task that is well for a while ends it.
            yield STUCK, primary.definition
        elif service.settled_at is None and not (waiting and service.healthy >= service.desired):
            yield STUCK, (primary, service.last_progress_at)
        least = max(1, service.floor)
        enough = (s.at for s in reversed(samples) if s.old_healthy + s.new_healthy >= least)
        # A new service has no capacity to lose, and nor has one that is deleted and created again.
        had_it_at = next(enough, 0 if service.spec.exists else -math.inf)
        if service.healthy < least and had_it_at >= service.created_at:
            yield DOWN, had_it_at
