"""What incidents amount to: one by one, and as the case for or against repair mode. No I/O."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from statistics import median
from typing import Any

from ecs_medic.model.service import ServiceId
from ecs_medic.model.vocabulary import Action
from ecs_medic.status.incident import Incident
from ecs_medic.status.repair import Progress
from ecs_medic.status.request import Request, RequestState

# By their names in JSON.
ENDINGS = {
    "repaired": "repaired",
    "recovered_unaided": "recovered by itself",
    "ended_otherwise": "replaced or deleted",
    "open": "open",
}


def made(incident: Incident) -> list[Action]:
    return [repair.action for repair in incident.applied()]


def withheld(incident: Incident) -> Action | None:
    """The repair that was chosen and not tried: in observe mode, unapproved, in a pause, or over budget."""
    tried = any(repair.progress is not Progress.ABANDONED for repair in incident.repairs)
    return incident.action if incident.action.repairs and not tried else None


def awaiting(incident: Incident) -> Request | None:
    return incident.request if incident.request and incident.request.state is RequestState.OPEN else None


def response(incident: Incident) -> str:
    if request := awaiting(incident):
        return f"{request.action} awaits approval"
    if actions := made(incident):
        return ", ".join(dict.fromkeys(actions))
    if incident.request and incident.request.state is RequestState.REJECTED:
        return f"{incident.request.action} rejected"
    if action := withheld(incident):
        return f"would {action}"
    if incident.pending_repair:
        return f"starting {incident.pending_repair.action}"
    return f"{incident.action} failed" if incident.action.repairs else "notify"


def ending(incident: Incident) -> str:
    if not incident.closed_at:
        return "open"
    if made(incident):
        return "repaired"
    return "recovered_unaided" if incident.recovered_unaided else "ended_otherwise"


def ending_in_words(incident: Incident) -> str:
    if ending(incident) == "ended_otherwise" and incident.rolled_back_by:
        return f"rolled back by {incident.rolled_back_by}"
    return ENDINGS[ending(incident)]


def length(incident: Incident, now: datetime) -> timedelta:
    """Until the service was healthy: an incident closes later, once its loans are back."""
    return (incident.healthy_at or incident.closed_at or now) - incident.opened_at


def brief(incident: Incident, now: datetime) -> dict[str, Any]:
    return {
        "incident": incident.key,
        **ServiceId.from_key(incident.service).as_json(),
        "revision": incident.revision,
        "opened_at": incident.opened_at.isoformat(),
        "closed_at": incident.closed_at.isoformat() if incident.closed_at else None,
        "seconds": round(length(incident, now).total_seconds()),
        "phase": incident.phase,
        "mode": incident.mode,
        "cause": incident.cause,
        "repairs": made(incident),
        "withheld": withheld(incident),
        "approvals": [_approval(each) for each in incident.requests],
        "ending": ending(incident),
        "outcome": incident.outcome or None,
        "left_behind": incident.left_behind,
    }


def _approval(request: Request) -> dict[str, Any]:
    given = request.model_dump(mode="json", include={"action", "state", "asked_at", "answered_at"})
    return {"request": request.id, **given, "by": request.by or None}


def summary(incidents: Sequence[Incident], now: datetime) -> dict[str, Any]:
    actions = dict.fromkeys([*Action, *(a for each in incidents for a in (each.action, *made(each)))])
    held = {action: [each for each in incidents if withheld(each) == action] for action in actions}
    used = {action: [each for each in incidents if action in made(each)] for action in actions}
    return {
        "incidents": len(incidents),
        "causes": dict(Counter(each.cause or "none" for each in incidents).most_common()),
        "withheld": {action: _tally(found, now) for action, found in held.items() if found},
        "made": {action: _tally(found, now) for action, found in used.items() if found},
    }


def _tally(incidents: Sequence[Incident], now: datetime) -> dict[str, int]:
    endings = Counter(map(ending, incidents))
    seconds = [length(each, now).total_seconds() for each in incidents]
    times = {"median_seconds": round(median(seconds)), "total_seconds": round(sum(seconds))}
    return {"incidents": len(incidents), **{name: endings[name] for name in ENDINGS}, **times}
