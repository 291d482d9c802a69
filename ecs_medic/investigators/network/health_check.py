"""Why a load balancer's health check fails once it arrives: its port, its path, or its timing."""

import json
from collections.abc import Iterator
from datetime import timedelta
from math import ceil

from ecs_medic.investigators.network.filters import spoken
from ecs_medic.investigators.network.targets import Targets, host_port
from ecs_medic.model.commands import update_service_command
from ecs_medic.model.fields import differences
from ecs_medic.model.finding import Finding, Reason
from ecs_medic.model.tasks import Revision
from ecs_medic.model.wording import some_of

_LOOPBACK = ("127.0.0.1", "[::1]")
_OPEN_PATH = "a path that answers 200 to anyone"


def _modify(targets: Targets, *change: object) -> str:
    words = ("elbv2", "modify-target-group", "--target-group-arn", targets.group.id)
    return targets.subject.command(*words, *change)


def _published(revision: Revision) -> set[int]:
    return {host_port(revision, each, port) for each in revision.containers for port in each.ports}


def wrong_check_port(targets: Targets) -> Finding | None:
    """A container may listen on a port that it does not declare, except in bridge mode."""
    subject, port = targets.subject, targets.group.check_port
    revision, published = subject.revision, _published(subject.revision)
    heard = {each.port for each in targets.startup.listeners} if targets.startup else set()
    bridged = revision.network_mode == "bridge"
    if not port or port in published or targets.status or (port in heard and not bridged):
        return None
    serving = targets.lookups.revision(subject.service.current.revision).value
    before = subject.last_good.revision if subject.last_good else serving
    dropped = bool(before and port in _published(before))
    if not dropped and not targets.failing and (targets.passing or not bridged):
        return None
    confirmed = dropped or ((bridged or bool(heard)) and not targets.passed_before)
    message = (
        f"{targets.name.capitalize()} checks port {port}, but {revision.name} takes its traffic on "
        f"{spoken(targets.traffic_ports)} and does not map port {port}."
        + (f" Its log names only port {some_of(sorted(heard))}." if heard and not bridged else "")
        + (f" {before.name} did map it." if before and dropped else "")
        + f" The check {'is' if confirmed else 'may be'} aimed at the wrong port."
    )
    fix = _modify(targets, "--health-check-port", "traffic-port")
    if targets.group.classic:
        fix = f"Aim the load balancer's health check at {spoken(targets.traffic_ports)}."
    return Finding(Reason.CHECK_PORT_WRONG, targets.group.id, confirmed, message, fix)


def wrong_listener(targets: Targets, way_is_open: bool) -> Iterator[Finding]:
    """From where the log says that the application listens. A proxy beside it may say nothing."""
    listeners = targets.startup.listeners if targets.startup and not targets.status else ()
    former = targets.former_startup if listeners and targets.passing else None
    if former and former.listeners == listeners:  # tasks that say the same pass the check
        return
    name, port = targets.container.name, targets.container_port
    ours = [each.address for each in listeners if each.port == port]
    if listeners and not ours and targets.check_ports == targets.traffic_ports:
        heard = some_of(dict.fromkeys(each.port for each in listeners))
        message = (
            f"The log of the container {name} says that it listens on port {heard}, "
            f"but the load balancer checks its port {port}."
            + ("" if way_is_open else " That may be a second fault.")
        )
        fix = f"Make the application listen on port {port}, or set containerPort to {listeners[0].port}."
        yield Finding(Reason.LISTENS_ON_OTHER_PORT, name, way_is_open, message, fix)
    addresses = [each for each in ours if each]
    if addresses and all(each in (*_LOOPBACK, "localhost") for each in addresses):
        # Many servers print `localhost` while they listen on every address.
        confirmed = any(each in _LOOPBACK for each in addresses)
        message = (
            f"The log of the container {name} says that it listens on {addresses[0]}:{port}. "
            f"{'No' if confirmed else 'If that is so, no'} load balancer can reach that address."
        )
        yield Finding(Reason.LISTENS_ON_LOOPBACK, name, confirmed, message, f"Listen on 0.0.0.0:{port}.")


def wrong_answer(targets: Targets) -> Finding | None:
    status, group = targets.status, targets.group
    if not status or targets.accepts(status):  # if so, the group has been mended since
        return None
    path = group.check_path or "the check's path"
    expects = f", expects {group.success_codes}" if group.success_codes else ""
    said = f"{targets.name.capitalize()} checks {path}{expects} and gets {status}"
    move = f"{_OPEN_PATH}: {_modify(targets, '--health-check-path', 'PATH')}"
    matcher = json.dumps({"HttpCode": f"{group.success_codes or 200},{status}"})
    accept = _modify(targets, "--matcher", matcher)
    confirmed = True
    if status in (404, 405, 410):
        lacks = "no longer serves" if targets.passed_before else "does not serve"
        reason, fix = Reason.CHECK_PATH_NOT_SERVED, f"Serve {path}, or check {move}"
        meaning = f"{targets.subject.revision.name} {lacks} that path"
    elif 300 <= status < 400:
        reason, fix = Reason.CHECK_REDIRECTED, f"Exempt {path} from the redirect, or accept it: {accept}"
        meaning = "the application redirects it, as to HTTPS or a login, and a check follows no redirect"
    elif status in (401, 403):
        reason, fix = Reason.CHECK_NEEDS_LOGIN, f"Open {path} to the load balancer, or check {move}"
        meaning = "the path is behind a login or an access rule, and a health check sends no credentials"
    elif 200 <= status < 300:
        reason, fix = Reason.CHECK_CODE_NOT_ACCEPTED, accept
        meaning = "the application is answering, but that code is not among the group's success codes"
    elif status in (400, 421):
        reason, confirmed = Reason.CHECK_REQUEST_REFUSED, False
        fix = f"Accept any Host header on {path} (as in ALLOWED_HOSTS), and check by the right protocol."
        meaning = (
            "the application may refuse a Host header that is an IP address, or expect HTTPS on that port"
        )
    else:
        reason, fix = Reason.CHECK_ANSWERS_ERROR, f"Read the container's log for what {path} depends on."
        meaning = "the network is sound, and the application itself answers with an error"
    return Finding(reason, group.id, confirmed, f"{said}: {meaning}.{_suspects(targets)}", fix)


def _suspects(targets: Targets) -> str:
    subject, name = targets.subject, targets.container.name
    if not subject.last_good or not targets.passed_before:
        return ""
    old, prefix = subject.last_good.revision, f"{name}.environment."
    changed = [each.field for each in differences(old.fields, subject.revision.fields)]
    variables = [each.removeprefix(prefix) for each in changed if each.startswith(prefix)]
    passes = f" The same check passes for {subject.last_good_name}"
    if not variables:
        return f"{passes}."
    image = " with the same image" if old.images.get(name) == targets.container.image else ""
    which = f"{'variable' if len(variables) == 1 else 'variables'} {some_of(variables)}"
    return f"{passes}{image}, and this release changed the {which}."


def short_grace(targets: Targets) -> Finding | None:
    """Once a target has been marked unhealthy, it needs the full run of passes before the grace ends."""
    service, group = targets.subject.service, targets.group
    # A task may be stopped before it is ready, and then only an older task shows how long that takes.
    startup = targets.startup or targets.former_startup
    # A code below 500 is the answer of an application that has started.
    if not startup or not (seconds := startup.seconds) or (targets.status or 500) < 500:
        return None
    grace, recovery = round(service.health_grace.total_seconds()), group.interval * group.healthy_threshold
    if seconds <= group.interval * group.unhealthy_threshold or seconds + recovery <= grace:
        return None
    # A task that had time for that run of passes has some other fault.
    lived = max((each.lifetime for each in targets.subject.failures), default=timedelta())
    if lived.total_seconds() > seconds + recovery + 2 * group.interval:
        return None
    own = startup is targets.startup
    message = (
        f"The health check grace period {'is' if own else 'may be'} too short: it is {grace} s, and "
        f"{'the' if own else 'an older'} log of the container {targets.container.name} shows it ready after "
        f"{seconds} s. By then it has failed {group.unhealthy_threshold} checks {group.interval} s apart, "
        f"and needs {group.healthy_threshold} passes to count as healthy."
    )
    enough = 30 * ceil((1.25 * seconds + recovery) / 30)
    fix = update_service_command(service.id, "--health-check-grace-period-seconds", enough)
    return Finding(Reason.GRACE_PERIOD_TOO_SHORT, service.arn, own, message, fix)


def no_answer(targets: Targets) -> Finding | None:
    """For when the whole way is open and nothing else explains the failure."""
    group, port = targets.group, spoken(targets.check_ports)
    if not targets.complaints or targets.status:
        return None
    if any("timed out" in text for text in targets.complaints):
        guess = f"may take longer than the check's {group.timeout} s to answer {group.check_path or 'it'}"
        fix = "Look for what the check waits on, such as a database, or raise its timeout."
    elif group.check_protocol == "HTTPS":
        guess = f"may not speak HTTPS on {port}, as the check does"
        fix = _modify(targets, "--health-check-protocol", "HTTP")
    else:
        guess = f"may not be listening on {port}, or not yet"
        fix = f"Listen on 0.0.0.0:{targets.container_port}. For a slow start, raise the grace period."
    message = f"Security groups and network ACLs let the check through, so the application {guess}."
    return Finding(Reason.CHECK_UNANSWERED, group.id, False, message, fix)
