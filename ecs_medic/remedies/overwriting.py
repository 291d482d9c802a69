"""Finds a deployment that a repair replaced unseen. UpdateService cannot be made conditional."""

from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

from ecs_medic.model.service import last_part
from ecs_medic.remedies.case import Situation
from ecs_medic.remedies.plan import Refuse
from ecs_medic.remedies.protocol import Aftermath, Escalation
from ecs_medic.status.repair import WRITE_SHOWS, Repair

_CLOCKS_DIFFER = timedelta(seconds=2)


def admit_overwriting(aftermath: Aftermath, deployed: str, repair: Repair, situation: Situation) -> Aftermath:
    """Adds a page if ECS's history shows another revision between the one judged and the one deployed."""
    rollout, at = situation.rollout, repair.written_at
    if not rollout or not at or not repair.revision_seen:
        return aftermath
    overwritten = (
        earlier.revision
        for ours, earlier in pairwise(rollout.lookups.releases().value or [])
        if ours.revision == deployed and -_CLOCKS_DIFFER <= ours.created_at - at < WRITE_SHOWS
        if earlier.revision not in ("", deployed, repair.revision_seen)
        if abs(earlier.created_at - at) < WRITE_SHOWS
    )
    if not (name := last_part(next(overwritten, ""))):
        return aftermath
    text = (
        f"Someone deployed {name} just before the repair, which replaced it with {last_part(deployed)}. "
        f"Nothing is known against {name}: deploy it again if it is wanted."
    )
    headline = f"lost its deployment of {name} to a repair"
    page = Escalation(f"overwritten/{repair.rollout}", headline, Refuse(text))
    return replace(aftermath, escalation=page, outcome=text)
