"""Why a container exits: its exit code, its last words, and what the release changed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ecs_medic.investigators import container_logs, log_signs
from ecs_medic.investigators.changes import changed, changes, same_image
from ecs_medic.investigators.container_logs import FailingContainer, error_line, last_words, quoted
from ecs_medic.investigators.protocol import Result
from ecs_medic.investigators.subject import Subject
from ecs_medic.model.commands import update_service_command
from ecs_medic.model.fields import Hidden
from ecs_medic.model.finding import Finding, Reason
from ecs_medic.model.lookups import Lookups
from ecs_medic.model.vocabulary import HEALTH_CHECKS, Cause
from ecs_medic.model.wording import some_of, span

_KILLED, _SEGFAULT = 137, 139
# Linux's numbers, whatever this program runs on.
_EXITS = {
    0: "its process finished, and a service's must stay in the foreground",
    126: "its command is not executable",
    127: "its command was not found",
    132: "SIGILL: an instruction that this processor lacks",
    134: "SIGABRT: it aborted",
    135: "SIGBUS: a bad memory access, or too little shared memory",
    _KILLED: "SIGKILL",
    _SEGFAULT: "SIGSEGV: a segmentation fault",
    143: "SIGTERM",
}
_SHARED_VOLUME = re.compile(r"volumes\.([^.]+)\.(?:efsVolumeConfiguration|host\.sourcePath|dockerVolume|fsx)")


@dataclass(frozen=True)
class _Death:
    subject: Subject
    failing: FailingContainer
    lines: Sequence[str]
    last_words: Sequence[str]

    @property
    def name(self) -> str:
        return self.failing.container.name

    @property
    def who(self) -> str:
        return f"The container {self.name} of {self.subject.revision.name}"

    @property
    def exit_code(self) -> int | None:
        reports = self.failing.task.report.get("containers", [])
        return next((each.get("exitCode") for each in reports if each.get("name") == self.name), None)

    def is_decisive(self, line: str) -> bool:
        """An error before the last may have been survived, and a signal comes from outside the program."""
        error = error_line(self.lines)
        last = self.last_words[: self.last_words.index(error) + 1] if error else self.last_words[:1]
        return line in last and self.exit_code not in (_KILLED, _SEGFAULT)

    @property
    def before(self) -> str:
        return self.subject.last_good_name


class Crash:
    name = "Crash"
    causes = frozenset(
        {Cause.APP_CRASHED, Cause.COMMAND_INVALID, Cause.DEPENDENCY_FAILED, Cause.OUT_OF_MEMORY}
        | {Cause.TASKS_STUCK_PENDING, *HEALTH_CHECKS}
    )
    reads: tuple[str, ...] = ("logs:GetLogEvents",)

    def investigate(self, subject: Subject, lookups: Lookups) -> Iterator[Result]:
        if not (failing := container_logs.failing_container(subject)):
            return
        lines = container_logs.last_lines(failing, lookups)
        death = _Death(subject, failing, lines, last_words(lines))
        if subject.cause is Cause.OUT_OF_MEMORY:
            yield _memory(death, confirmed=True)
            return
        if subject.cause in HEALTH_CHECKS or death.exit_code is None:
            # It was alive when it was stopped, so its complaints need not be why.
            yield from _from_log(death, fatal=False)
            return
        explained = [*_variables(death), *_from_log(death, fatal=True)]
        if death.exit_code == _KILLED:
            explained.insert(0, _memory(death, confirmed=False))
        yield from explained or _only_change(death)
        yield _exit(death)


def _exit(death: _Death) -> Finding:
    task, code, line = death.failing.task, death.exit_code, error_line(death.lines)
    meaning = f" ({_EXITS[code]})" if code in _EXITS else ""
    ran_for = span(task.lifetime(task.ended_at)) if task.started_at and task.ended_at else ""
    lived = f", {ran_for} after it starts" if ran_for else ""
    message = f"{death.who} exits with code {code}{meaning}{lived}."
    if exception := log_signs.exception_in(line):
        message += f" The last error in its log is of the type {exception}."
    elif not death.failing.container.logs:
        message += " It does not log to CloudWatch with awslogs, so its log was not seen."
    if edits := changed(death.subject, death.name, "command", "entryPoint", "workingDirectory"):
        message += f" Since {death.before}: {some_of(edits)}."
    fix = None
    if code == 0:
        fix = "Keep its process in the foreground. If it is a one-off job, set `essential` to false."
    message += quoted(death.subject, line)
    return Finding(Reason.CONTAINER_EXITS, death.name, True, message, fix)


def _variables(death: _Death) -> Iterator[Finding]:
    subject, container = death.subject, death.failing.container
    old = subject.last_good.revision.container(death.name) if subject.last_good and changes(subject) else None
    removed = sorted(old.variables - container.variables) if old else []
    asked = log_signs.variables_asked_for(death.lines, death.last_words, container.variables)
    asked = {name: line for name, line in asked.items() if Hidden.of(name) not in container.name_like_values}
    for name in removed:
        word = re.compile(rf"(?<![\w.]){re.escape(name)}\b|env\.{re.escape(name)}\b")
        if line := next(filter(word.search, death.last_words[:5]), ""):
            asked[name] = line
    missing = [name for name in asked if name not in container.variables]
    for name in missing[:5]:
        fate = f"which {death.before} set and it does not" if name in removed else "which it does not set"
        sure = death.is_decisive(asked[name])
        fails = "fails" if sure else "may be failing"
        message = f"{death.who} {fails} for want of the variable {name}, {fate}."
        yield Finding(Reason.VARIABLE_MISSING, name, sure, message + quoted(subject, asked[name]), _set(name))
    if not removed or set(missing) & set(removed):
        return
    rest = [each for each in changes(subject) if each.field.rpartition(".")[2] not in removed]
    same = same_image(subject, death.name)
    alone = same and len(removed) == 1 and all(each.field.endswith(".image") for each in rest)
    names = some_of(removed)
    if alone:
        message = f"{death.who} crashes without the variable {names}: it runs the same image as "
        message += f"{death.before}, and nothing else has changed."
    else:
        message = (
            f"{death.who} may be crashing for want of {names}, which {death.before} set and it does not."
        )
        message += " Its image is the same." if same else ""
    yield Finding(Reason.VARIABLE_MISSING, removed[0], alone, message, _set(names))


def _set(names: str) -> str:
    return f"Set {names} under `environment` or `secrets` in the task definition."


def _from_log(death: _Death, fatal: bool) -> Iterator[Finding]:
    subject = death.subject
    if not (found := log_signs.first_sign(death.last_words)):
        return
    sign, line = found
    if not fatal and sign.reason not in (Reason.DEPENDENCY_REFUSES, Reason.LOCK_HELD):
        return
    final = fatal and death.is_decisive(line)
    says = f"its log says that {sign.meaning}{log_signs.particulars(sign, death.last_words)}"
    if sign.reason in (Reason.LOCK_HELD, Reason.PORT_IN_USE) and (held := _held(death, sign, says, line)):
        yield held
        return
    message = f"{death.who} {'exits, and' if final else 'may be failing because'} {says}."
    if related := changed(subject, death.name, *sign.fields):
        message += f" Since {death.before}: {some_of(related, 4)}."
    resource = death.name
    if sign.reason is Reason.ROLE_LACKS_RIGHT:
        role = subject.revision.task_role
        resource = role or resource
        message += f" Its task role is {role}." if role else " It has no task role."
    yield Finding(sign.reason, resource, final, message + quoted(subject, line), sign.fix)


def _held(death: _Death, sign: log_signs.LogSign, says: str, line: str) -> Finding | None:
    """A rolling deployment stops the old task only once the new one is healthy, which it cannot become."""
    subject, task, service = death.subject, death.failing.task, death.subject.service
    holders = [each for each in subject.rollout.old if each.running] if subject.rollout else []
    volumes = _shared_volumes(subject) & _shared_volumes(subject.last_good or subject)
    if sign.reason is Reason.PORT_IN_USE:
        holders = [e for e in holders if e.host == task.host and subject.revision.network_mode == "host"]
    if not holders:
        return None
    confirmed = sign.reason is Reason.PORT_IN_USE or (bool(volumes) and len(holders) == 1)
    shares = f", and mounts the same volume {some_of(sorted(volumes))}" if volumes else ""
    message = (
        f"{death.who} cannot start: {says}. The old task {holders[0].id} still runs{shares}, so it "
        f"{'is' if confirmed else 'may be'} the holder. ECS stops it only once the new task is healthy, "
        f"so a rollback {'does' if confirmed else 'would'} not mend this: the old task must stop first, "
        f"with a gap in service.{quoted(subject, line)}"
    )
    rebalancing = ("--availability-zone-rebalancing", "DISABLED")  # which a maximum of 100 does not allow
    limits = ("--deployment-configuration", "minimumHealthyPercent=0,maximumPercent=100")
    fix = update_service_command(service.id, *rebalancing, *limits)
    return Finding(Reason.OLD_TASK_HOLDS, holders[0].id, confirmed, message, fix)


def _shared_volumes(subject: Subject) -> set[str]:
    return {found[1] for field in subject.revision.fields if (found := _SHARED_VOLUME.match(field))}


def _memory(death: _Death, confirmed: bool) -> Finding:
    subject, container = death.subject, death.failing.container
    old = subject.last_good.revision.container(death.name) if subject.last_good and changes(subject) else None
    limit = f"Its limit is {container.memory} MiB" if container.memory else "It has no hard limit"
    runs = "runs" if confirmed else "is killed, perhaps as it runs"
    message = f"{death.who} {runs} out of memory. {limit}."
    fix = "Raise `memory` in the task definition, or make the process use less."
    if old and old.memory > container.memory > 0:
        message += f" This release lowered that from the {old.memory} MiB of {death.before}."
        fix = f"Set `memory` back to {old.memory} in the task definition."
    elif lowered := changed(subject, death.name, "memory"):
        message += f" Since {death.before}: {some_of(lowered)}."
    place, heap = container.heap
    if heap >= container.memory > 0:
        message += f" {place} allows a heap that is no smaller than that limit."
        fix = f"Lower the heap limit in {place} to about three quarters of `memory`, or raise `memory`."
    elif line := next((e for e in death.last_words if re.search(r"(?i)heap (?:space|out of)", e)), ""):
        message += f" Its log says that it is the runtime's heap that is full.{quoted(subject, line)}"
        fix = f"Raise the heap limit{f' in {place}' if place else ''}, and `memory` with it."
    return Finding(Reason.MEMORY_TOO_LOW, death.name, confirmed, message, fix)


def _only_change(death: _Death) -> Iterator[Finding]:
    """With the same image, what is left to suspect is the configuration."""
    differences = [each for each in changes(death.subject) if not each.field.endswith(".image")]
    if differences and same_image(death.subject, death.name):
        message = (
            f"{death.who} runs the same image as {death.before}, so the likely cause is among these: "
            f"{some_of(differences, 5)}."
        )
        yield Finding(Reason.CONTAINER_SETTING, differences[0].field, False, message, "Undo that change.")
