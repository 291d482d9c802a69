"""A container's own health check: its timing against the start-up seen, and its command."""

import re
from collections.abc import Iterator

from ecs_medic.diagnosis.crash_loop import deaths_among
from ecs_medic.investigators.changes import changed
from ecs_medic.investigators.container_logs import FailingContainer, failing_container, last_lines, quoted
from ecs_medic.investigators.protocol import Passed, Result, Unseen
from ecs_medic.investigators.startup import Startup, startup_before, startup_seen
from ecs_medic.investigators.subject import Subject
from ecs_medic.model.finding import Finding, Reason
from ecs_medic.model.lookups import Lookups
from ecs_medic.model.tasks import Container, HealthCheck
from ecs_medic.model.vocabulary import Cause
from ecs_medic.model.wording import some_of

_LONGEST_START_PERIOD = 300
_REACHED_BY_LOCALHOST = ("", "*", "+", "::", "[::]", "[::1]", "0.0.0.0", "127.0.0.1", "localhost")
_STATUSES = {"401": "needs a login", "403": "is forbidden", "404": "is not served"}


class ContainerCheck:
    name = "Container health check"
    causes = frozenset(
        {Cause.CONTAINER_HEALTH_CHECK_FAILED, Cause.DEPENDENCY_FAILED, Cause.TASKS_STUCK_PENDING}
    )
    reads: tuple[str, ...] = ("logs:GetLogEvents",)

    def investigate(self, subject: Subject, lookups: Lookups) -> Iterator[Result]:
        if not subject.diagnosis:
            for container in subject.revision.containers:
                if container.check:
                    yield _proposed(subject, container, container.check, lookups)
        elif (failing := failing_container(subject)) and (check := failing.container.check):
            reports = failing.task.report.get("containers", [])
            sick = [each.get("name") for each in reports if each.get("healthStatus") == "UNHEALTHY"]
            if subject.cause is Cause.CONTAINER_HEALTH_CHECK_FAILED or failing.container.name in sick:
                yield from _live(subject, failing, check, lookups)


def _proposed(subject: Subject, container: Container, check: HealthCheck, lookups: Lookups) -> Result:
    if check.needs_shell:
        return _needs_shell(container)
    startup = startup_seen(subject, container, lookups) or startup_before(subject, container, lookups)
    if not startup or startup.seconds is None:
        return Unseen(f"No running task's log shows how long {container.name} takes to start.")
    # A task that runs has passed this very check, whatever its log suggests.
    if startup.seconds > _allowed(subject, check) and startup.task.revision != subject.revision.arn:
        return _too_short(subject, container, check, startup.seconds, confirmed=False)
    return Passed(f"{container.name} started in {startup.seconds} s, and its check leaves time for that.")


def _live(
    subject: Subject, failing: FailingContainer, check: HealthCheck, lookups: Lookups
) -> Iterator[Finding]:
    container = failing.container
    if check.needs_shell:
        yield _needs_shell(container)
        return
    startup, lines = startup_seen(subject, container, lookups), last_lines(failing, lookups)
    found = list(_wrong_target(subject, container, check, startup, lines))
    if startup and startup.seconds and startup.seconds > _allowed(subject, check):
        found.append(_too_short(subject, container, check, startup.seconds, confirmed=True))
    # A check that tasks have passed has its tool, its port and time enough.
    passed = subject.rollout and deaths_among(subject.rollout, subject.failures)
    yield from found if found or passed else _suspicions(subject, failing, check, startup, lookups)


def _needs_shell(container: Container) -> Finding:
    message = (
        f"The health check of {container.name} is a command line that does not begin with CMD-SHELL, so no "
        "shell runs it and it can never pass."
    )
    fix = 'Write its command as ["CMD-SHELL", "the command line"].'
    return Finding(Reason.CHECK_COMMAND_WRONG, container.name, True, message, fix)


def _allowed(subject: Subject, check: HealthCheck) -> int:
    """ECS also ignores a container's check during the service's grace period."""
    own = check.start_period + check.retries * check.interval
    return max(own, round(subject.service.health_grace.total_seconds()))


def _too_short(
    subject: Subject, container: Container, check: HealthCheck, seconds: int, confirmed: bool
) -> Finding:
    took = "Its log shows it ready after" if confirmed else "A task of an earlier revision was ready after"
    message = (
        f"The start period of {container.name}'s health check {'is' if confirmed else 'may be'} too short. "
        f"{took} {seconds} s, and {_timing(subject, check)}."
    )
    wanted = -(-seconds * 3 // 20) * 10
    fix = f"Set healthCheck.startPeriod to {min(wanted, _LONGEST_START_PERIOD)} in the task definition."
    if wanted > _LONGEST_START_PERIOD:
        fix += f" That is its limit, so also set the service's healthCheckGracePeriodSeconds to {wanted}."
    return Finding(Reason.START_PERIOD_TOO_SHORT, container.name, confirmed, message, fix)


def _timing(subject: Subject, check: HealthCheck) -> str:
    own = check.start_period + check.retries * check.interval
    grace = f", and ECS waits {_allowed(subject, check)} s" if _allowed(subject, check) > own else ""
    return (
        f"the check gives up after about {own} s (a start period of {check.start_period} s, then "
        f"{check.retries} tries {check.interval} s apart){grace}"
    )


def _wrong_target(
    subject: Subject, container: Container, check: HealthCheck, startup: Startup | None, lines: list[str]
) -> Iterator[Finding]:
    def finding(message: str, fix: str, line: str, confirmed: bool = True) -> Finding:
        message = f"The health check of {container.name} {message}.{quoted(subject, line)}"
        return Finding(Reason.CHECK_COMMAND_WRONG, container.name, confirmed, message, fix)

    absent = re.compile(rf"\b{re.escape(check.tool)}\W{{1,3}}(?:command |executable file )?not found")
    if check.tool and (line := next(filter(absent.search, lines), "")):
        fix = f"Install {check.tool} in the image, or use a command that it has."
        yield finding(f"runs {check.tool}, and its log says that the image has none", fix, line)
        return
    if status := _last_status(check, lines):
        code, line = status
        if code >= "400":
            meaning = _STATUSES.get(code, "fails")
            fix = "Point the check at a path that answers 200, or mend that path."
            yield finding(f"asks for {check.path}, which {meaning}: its log shows status {code}", fix, line)
        return
    if not startup or not startup.listeners or not check.port:
        return
    ports = sorted({each.port for each in startup.listeners})
    on_port = [each.address for each in startup.listeners if each.port == check.port]
    if not on_port:
        # It may listen on a second port without saying so, and would then have mapped it.
        mapped = check.port in container.ports and set(ports) <= set(container.ports)
        message = f"asks port {check.port}, and its log shows it listening {'' if mapped else 'instead '}on "
        message += some_of(ports) + (", so that may be the wrong port" if mapped else "")
        yield finding(message, f"Point the check at port {ports[0]}.", startup.line, confirmed=not mapped)
    elif not any(address.lower() in _REACHED_BY_LOCALHOST for address in on_port):
        message = f"asks {check.address}, and its log shows it listening only on the task's own address"
        yield finding(message, "Make the application listen on 0.0.0.0.", startup.line)


def _last_status(check: HealthCheck, lines: list[str]) -> tuple[str, str] | None:
    """What an access log shows the check's path to have answered last."""
    request = re.compile(
        rf"(?:GET|HEAD) {re.escape(check.path)}(?:\?\S{{0,200}})?(?: HTTP/[\d.]{{1,3}})?"
        rf"\"?[ -]{{1,3}}([1-5]\d\d)\b"
    )
    found = (match for line in reversed(lines) if check.path and (match := request.search(line)))
    return next(((match[1], match.string) for match in found), None)


def _suspicions(
    subject: Subject, failing: FailingContainer, check: HealthCheck, startup: Startup | None, lookups: Lookups
) -> Iterator[Finding]:
    container, name = failing.container, failing.container.name

    def suspicion(message: str, fix: str, reason: Reason = Reason.CHECK_COMMAND_WRONG) -> Finding:
        return Finding(reason, name, False, message, fix)

    earlier = None if startup else startup_before(subject, container, lookups)
    lines = last_lines(failing, lookups)
    status = _last_status(check, lines)
    if earlier and earlier.seconds and earlier.seconds > _allowed(subject, check):
        yield _too_short(subject, container, check, earlier.seconds, confirmed=False)
    elif check.port and container.ports and check.port not in container.ports and not status:
        yield suspicion(
            f"The health check of {name} may ask the wrong port: it asks {check.port}, and the container "
            f"maps {some_of(container.ports)}.",
            f"Point the check at port {container.ports[0]}.",
        )
    elif earlier and lines and not startup and not status:
        yield suspicion(
            f"{name} may still be starting when it is stopped. Its log never says that it is ready, as the "
            f"last revision's did, and {_timing(subject, check)}.",
            "Raise healthCheck.startPeriod, or find what holds up the start.",
            Reason.START_PERIOD_TOO_SHORT,
        )
    elif not status:
        edits = changed(subject, name, "healthCheck", "image", "imageDigest")
        since = f" In this release: {some_of(edits, 4)}." if edits else ""
        ready = f" Its log shows it ready after {startup.seconds} s." if startup and startup.seconds else ""
        if check.tool in ("curl", "wget", "bash", "nc", "pgrep"):
            yield suspicion(
                f"The image of {name} may have no {check.tool}, which its health check runs: slim and "
                f"distroless images do not, and its log shows no request from the check.{ready}{since}",
                f"Install {check.tool} in the image, or use a command that it has.",
            )
        elif changed(subject, name, "healthCheck"):
            message = f"The health check of {name} may itself be wrong.{ready}{since}"
            yield suspicion(message, "Run the check's command inside the image, or restore the former check.")
