"""What changed, who deployed it, and who feels it."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from ecs_medic.diagnosis.rollout import Rollout
from ecs_medic.investigators.changes import changes
from ecs_medic.investigators.container_logs import failing_container, last_lines, printable, telling_lines
from ecs_medic.investigators.impact import impact
from ecs_medic.investigators.subject import Subject, live_subject
from ecs_medic.model.console import log_link
from ecs_medic.model.diagnosis import Diagnosis
from ecs_medic.model.fields import Difference
from ecs_medic.model.ownership import Release
from ecs_medic.model.service import Deployment, last_part
from ecs_medic.model.vocabulary import Verdict
from ecs_medic.text import plain

READS = ("cloudtrail:LookupEvents",)
_LONGEST = 500
_TRAIL_KEEPS = timedelta(days=90)
_SAME_RELEASE = timedelta(hours=1)  # from registering a revision to deploying it


@dataclass(frozen=True)
class Briefing:
    """Safe to store and to send: it holds no log line and no variable's value."""

    changes: tuple[Difference, ...] = ()
    deployed_by: str | None = None
    serving: int | None = None  # healthy tasks of any revision; None if they cannot be read
    impact: str = ""  # the same, as a sentence
    logs_url: str | None = None

    def as_json(self) -> dict[str, Any]:
        return {
            "changes": [vars(each) for each in self.changes],
            "deployed_by": self.deployed_by,
            "serving": self.serving,
            "logs_url": self.logs_url,
        }


def brief(rollout: Rollout, diagnosis: Diagnosis) -> Briefing:
    """Of a rollout that is well, it asks nothing of CloudTrail or of a stack's events."""
    serving, said = impact(rollout)
    if not (subject := live_subject(rollout, diagnosis)):
        return Briefing(serving=serving, impact=said)
    shown = tuple(map(_printable, changes(subject)))
    well = diagnosis.verdict in (Verdict.HEALTHY, Verdict.PROGRESSING) and not diagnosis.undone
    deployed_by = _deployed_by(subject, rollout, thorough=not well)
    return Briefing(shown, plain(deployed_by, 400) or None, serving, said, _logs_url(subject))


def _printable(change: Difference) -> Difference:
    before, after = (value and plain(value, _LONGEST) for value in (change.before, change.after))
    return Difference(plain(change.field, _LONGEST), before, after)


def log_excerpt(rollout: Rollout, diagnosis: Diagnosis) -> tuple[str, ...]:
    """Redacted: as many last lines as `log_lines` asks for, or else, for a terminal, the telling ones."""
    subject = live_subject(rollout, diagnosis) if diagnosis.cause else None
    failing = failing_container(subject) if subject else None
    lines, wanted = last_lines(failing, rollout.lookups) if failing else [], rollout.settings.log_lines
    return tuple(map(printable, lines[-wanted:] if wanted else telling_lines(lines)))


def _deployed_by(subject: Subject, rollout: Rollout, thorough: bool) -> str:
    service, revision = subject.service, subject.revision
    releases = rollout.lookups.releases().value or []
    deployed: list[Deployment | Release] = [service.current, *service.others, *releases]
    at = next((each.created_at for each in deployed if each.revision == revision.arn), None)
    who = _principal(revision.registered_by)
    registrar = f"{who} registered {revision.name}" if revision.registered_by else ""
    if at and (stack := _stack_behind(subject, rollout, at, thorough)):
        return "; ".join(filter(None, (f"the stack {stack}, {_moment(at)}", registrar)))
    if at and thorough and rollout.now - at < _TRAIL_KEEPS and (caller := rollout.lookups.deployer(at).value):
        return f"{_principal(caller)}, {_moment(at)}"
    if not registrar:
        return ""
    when = f", {_moment(revision.registered_at)}" if revision.registered_at else ""
    if at and revision.registered_at and at - revision.registered_at > _SAME_RELEASE:
        author = rollout.seen.rollback_by if revision.arn == rollout.seen.revision else ""
        who = f"{author}, in a rollback" if author else "someone not yet known"
        return f"{who}; {registrar}{when}"
    return f"{who}, which registered {revision.name}{when}"


def _stack_behind(subject: Subject, rollout: Rollout, at: datetime, thorough: bool) -> str:
    """A hotfix made by hand is not the stack's, though the stack owns the service."""
    owner = rollout.lookups.owner().value
    if not owner or at < owner.root.operation_at:
        return ""
    if owner.deploying:
        return owner.root.name
    made = rollout.lookups.changes(owner.root).value or [] if thorough else []
    return owner.root.name if any(each.physical_id == subject.revision.arn for each in made) else ""


def _principal(arn: str) -> str:
    kind, _, path = arn.rpartition(":")[2].partition("/")
    if kind == "assumed-role":
        role, _, session = path.partition("/")
        return f"role {role} (session {session})"
    return f"{kind} {last_part(path)}".strip()


def _moment(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def _logs_url(subject: Subject) -> str | None:
    if not (failing := failing_container(subject)) or not (logs := failing.container.logs):
        return None
    stream = logs.stream(failing.container.name, failing.task.id)
    return log_link(logs.region or subject.service.id.region, logs.group, stream)
