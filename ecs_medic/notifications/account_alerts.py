"""The wording of the alerts that are about no one service: digests, and broken settings."""

from datetime import datetime

from ecs_medic.model.notice import Kind, Notice, Severity, Status
from ecs_medic.model.service import ServiceId
from ecs_medic.model.vocabulary import Action
from ecs_medic.model.wording import counted
from ecs_medic.notifications.links import parameter_link, service_link
from ecs_medic.settings.syntax import SettingsError
from ecs_medic.settings.tags import TagError
from ecs_medic.status.account import OUTAGE, Digest, SettingsAlert
from ecs_medic.status.incident import Incident

_DOWN = ", too few healthy tasks"


def digest_line(digest: Digest, incident: Incident) -> str:
    would = f", would {incident.planned}" if incident.planned.repairs and digest.key != OUTAGE else ""
    return f"{incident.cause}{would}{_DOWN if incident.capacity_lost else ''}"


def digest_notice(
    now: datetime, digest: Digest, lines: dict[str, str], stuck: int, down: int, others: int = 0
) -> Notice:
    """`others` have begun to fail too, and are not yet among the stuck."""
    services = counted(stuck, "service")
    if digest.key == OUTAGE:
        title = f"Shared outage: {services} stuck, and not being repaired"
        summary = (
            "Many unrelated services began to fail at about the same time, so their releases are unlikely to "
            "be the cause. Look for what they share. Repairs resume half an hour after most have recovered."
        )
    else:
        title = f"{services} already stuck when ecs-medic was installed"
        summary = "These were stuck before the install, so they are reported together."
    names = [ServiceId.from_key(key) for key in lines]
    more = [f"(and {stuck - len(lines)} more, which ecs-medic status lists)"] if stuck > len(lines) else []
    more += [f"(and at least {others} more whose tasks have begun to fail)"] if others else []
    details = {
        "evidence": (*(f"{each.label} ({each.region}): {lines[each.key]}" for each in names), *more),
        "commands": tuple(f"ecs-medic diagnose {e.cluster} {e.name} --region {e.region}" for e in names[:5]),
        "severity": Severity.PAGE if down else Severity.WARNING,
    }
    return _notice(now, digest, Kind.DIGEST, title, summary).model_copy(update=details)


def digest_resolved(now: datetime, digest: Digest) -> Notice:
    summary = "None of the services in that digest is stuck now."
    notice = _notice(now, digest, Kind.RESOLVED, "The digest's services are no longer stuck", summary)
    return notice.model_copy(
        update={"status": Status.RESOLVED, "severity": Severity.INFO, "action": Action.NONE}
    )


def _notice(now: datetime, digest: Digest, kind: Kind, title: str, summary: str) -> Notice:
    key = f"ecs-medic/{digest.key}-{digest.opened_at:%Y%m%d-%H%M%S}"
    return Notice(kind=kind, alert_key=key, at=now, title=title, summary=summary)


def settings_broken(now: datetime, region: str, key: str, problem: SettingsError, team: str) -> Notice:
    notice = Notice(
        kind=Kind.SETTINGS_BROKEN,
        alert_key=f"ecs-medic/{key}",
        at=now,
        title=f"The settings in {problem.parameter} are broken",
        summary="The services under this parameter are in observe mode, with no repairs, until it is fixed.",
        evidence=(str(problem),),
        commands=("ecs-medic config check",),
        links={"Parameter": parameter_link(region, problem.parameter)},
    )
    if not isinstance(problem, TagError):
        return notice
    service = problem.service
    home = "" if region == service.region else f" --home-region {region}"
    about_tags = {
        "title": f"{service.label} has a bad ecs-medic tag",
        "summary": "It is in observe mode, with no repairs, until the tag is fixed. "
        "`ecs-medic doctor` names any other service with a bad tag.",
        "commands": (f"ecs-medic config get --service {service.label} --region {service.region}{home}",),
        "links": {"Service": service_link(service)},
        **service.as_json(),
        "team": team or None,
    }
    return notice.model_copy(update=about_tags)


def settings_mended(now: datetime, alert: SettingsAlert) -> Notice:
    place = f"the tags of {ServiceId.from_key(alert.service).label}" if alert.service else alert.parameter
    return Notice(
        kind=Kind.RESOLVED,
        severity=Severity.INFO,
        status=Status.RESOLVED,
        action=Action.NONE,
        alert_key=alert.notice.alert_key,
        at=now,
        title=f"The fault in {place} is gone",
        summary=f"This no longer applies: {alert.problem}",
        **alert.notice.model_dump(include={"region", "cluster", "service", "team"}),
    )
