"""Returns the service to its last good revision, by whichever call restores it exactly."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ecs_medic.diagnosis import capacity
from ecs_medic.diagnosis.history import LastGood, current_release, earlier_releases, last_good, was_deployed
from ecs_medic.diagnosis.proof import could_start
from ecs_medic.diagnosis.rollout import Rollout
from ecs_medic.model.lookups import AwsError
from ecs_medic.model.memory import Undoing
from ecs_medic.model.service import ServiceId, last_part
from ecs_medic.model.vocabulary import Action
from ecs_medic.model.wording import some_of
from ecs_medic.remedies import contrast, reregister
from ecs_medic.remedies.case import Attempt, Case, Situation
from ecs_medic.remedies.overwriting import admit_overwriting
from ecs_medic.remedies.plan import Command, Defer, Propose, Refuse
from ecs_medic.remedies.protocol import (
    Aftermath,
    Remedy,
    Role,
    Writer,
    request_id,
)
from ecs_medic.remedies.release_changes import changed_settings, moved_images
from ecs_medic.status.repair import Repair

_RESTORABLE = ("networkConfiguration", "platformVersion")


@dataclass(frozen=True)
class WayBack(Command):
    revision: str
    settings: dict[str, Any]  # for UpdateService
    ways: list[str]  # stop or update, each tried if AWS refuses the one before
    stop: str  # the service deployment
    reregister: bool
    copy: str | None = None  # the revision that has been registered for it


class RollBack(Remedy[WayBack]):
    action = Action.ROLL_BACK
    role = Role.SERVICE
    writes = ("ecs:UpdateService", "ecs:StopServiceDeployment", "iam:PassRole")
    done = "it is being rolled back"
    command_type = WayBack
    goes_back = True

    def propose(self, case: Case) -> Propose[WayBack] | Refuse | Defer | None:
        return _propose(case)

    def apply(self, command: WayBack, writer: Writer, attempt: Attempt) -> str:
        attempt.checkpoint()
        if command.reregister:
            command = replace(
                command, copy=command.copy or reregister.register_copy(writer, command.revision)
            )
            attempt.repair.order |= command.as_order()
        # So that the deployment which this starts is never taken for a release.
        attempt.status.memory.undoing = Undoing(revision=command.copy or command.revision, at=attempt.now)
        attempt.save()
        *earlier, last = ["update"] if command.reregister else command.ways
        for way in earlier:
            try:
                return _take(way, command, writer, attempt.service_id)
            except AwsError as error:
                # A conflict means that the deployment is already stopping, perhaps by our own lost call.
                if error.transient or error.code == "ConflictException":
                    raise
        return _take(last, command, writer, attempt.service_id)

    def is_applied(self, command: WayBack, repair: Repair, situation: Situation) -> bool:
        if not (rollout := situation.rollout):
            return False
        if rollout.seen.key == repair.rollout:
            release = current_release(rollout)
            return bool(release and release.undone)
        return was_deployed(
            rollout, repair.rollout, (command.revision, command.copy), repair.intended_at
        ) or any(each.arn == command.stop and each.undone for each in rollout.lookups.releases().value or [])

    def follow(self, command: WayBack, repair: Repair, situation: Situation) -> Aftermath:
        aftermath = super().follow(command, repair, situation)
        return admit_overwriting(aftermath, command.copy or command.revision, repair, situation)


def _propose(case: Case) -> Propose[WayBack] | Refuse | Defer | None:
    rollout = case.rollout
    owner = rollout.lookups.owner().value
    if (owner and owner.deploying) or not contrast.going_back_could_help(case):
        return None
    if owner and owner.at_gate and rollout.started_at >= owner.root.operation_at:
        # The stack's own rollback leaves no drift, and ours would race with it.
        return Refuse(f"The stack {owner.root.name} is at its stability gate, so the rollback is left to it.")
    good = last_good(rollout)
    if not good:
        unread = rollout.lookups.releases().error
        why = (
            f"ECS's history could not be read ({unread})"
            if unread
            else "no earlier revision is known to have worked"
        )
        return Refuse(f"There is nothing to roll back to: {why}.")
    if why := contrast.why_wait(case, good):
        return Defer(why)
    name, old = last_part(good.revision), rollout.lookups.revision(good.revision).value
    changed, moved = changed_settings(rollout, good), moved_images(rollout, good)
    restored = {key: value for key, value in changed.items() if key in _RESTORABLE and value}
    stop = _stoppable(rollout, good)
    unfit = _why_update_is_wrong(
        rollout, good, changed.keys() - restored.keys(), moved, bool(restored), bool(stop)
    )
    inactive = not old or not old.active
    update = case.update_service("--task-definition", name, *_options(restored))
    by_stop = bool(stop) and bool(unfit or inactive or changed or not _has_room(rollout, good))
    if by_stop:
        by_hand: tuple[str, ...] = (_stop_command(case, stop),)
    else:
        by_hand = () if unfit else reregister.commands(case, name) if inactive else (update,)

    start = could_start(rollout.lookups, good.revision, good.digests if by_stop else {})
    if start.obstacle:
        return Refuse(f"The service is not rolled back, since {name} {start.verdict}.")
    if objection := contrast.why_not_the_release(case, good) or _nothing_changed(
        rollout, good, changed, moved
    ):
        return Refuse(f"The service is not rolled back: {objection}.")
    if unfit and not by_stop:
        cannot = (
            f"UpdateService would be wrong ({unfit}), and ECS has no deployment to stop that leads to {name}"
        )
        return Refuse(f"The service is not rolled back: {cannot}.", notes=_pin_advice(good, moved))
    if inactive and not by_stop and not case.install.reregister:
        why = f"{name} is deregistered, and this install may not register revisions (the reregister option)"
        return Refuse(f"The service is not rolled back: {why}.", *by_hand)

    how = "stopping the deployment" if by_stop else "registering a copy" if inactive else "UpdateService"
    # Either call may stand in for the other only where both restore the same image and settings.
    usable = {"stop": bool(stop), "update": not unfit and not inactive}
    preferred = ("stop", "update") if by_stop else ("update", "stop")
    ways = [way for way in preferred if usable[way]]
    command = WayBack(good.revision, restored, ways, stop, reregister=inactive and not by_stop)
    unseen = (f"Could not check {some_of(start.unseen, 3)}.",) if start.unseen else ()
    worked = f"{name} is the last revision seen to work"
    if good.revision == rollout.seen.revision:
        differs = "settings" if changed and not moved else "image"
        worked = f"The revision is unchanged, but it worked with the {differs} that it had before"
    reason = f"{worked}, and it can still start. It can be restored by {how}."
    notes = (*_drift_notes(rollout, good, moved), *unseen)
    bad = "" if good.revision == rollout.seen.revision else rollout.seen.revision
    return Propose(Action.ROLL_BACK, reason, good.revision, by_hand, notes, command=command, condemns=bad)


def _stoppable(rollout: Rollout, good: LastGood) -> str:
    """The stop takes no target, so it serves only if ECS's last success is the revision that we want."""
    release = current_release(rollout)
    success = next((each for each in earlier_releases(rollout) if each.status == "SUCCESSFUL"), None)
    leads_there = success and success.revision == good.revision and success.ran_tasks
    return release.arn if release and release.can_be_stopped and rollout.in_flight and leads_there else ""


def _stop_command(case: Case, arn: str) -> str:
    return case.command(
        "ecs", "stop-service-deployment", "--service-deployment-arn", arn, "--stop-type", "ROLLBACK"
    )


def _options(settings: Mapping[str, Any]) -> list[str]:
    flags = {"networkConfiguration": "--network-configuration", "platformVersion": "--platform-version"}
    values = {key: value if isinstance(value, str) else json.dumps(value) for key, value in settings.items()}
    return [word for key, value in values.items() for word in (flags[key], value)]


def _why_update_is_wrong(
    rollout: Rollout,
    good: LastGood,
    unrestorable: set[str],
    moved: list[str],
    restores_settings: bool,
    stoppable: bool,
) -> str:
    if moved:
        return f"{some_of(moved)} no longer names the image that worked"
    if unrestorable:
        return f"the release also changed {some_of(sorted(unrestorable))}"
    if good.revision == rollout.seen.revision and not restores_settings:
        return "the revision is the same"
    # A stop is the quicker way. Without one, only traffic that the good revision has given up is at stake.
    shifting = stoppable or (good.deployment and any(task.started_at for task in rollout.new))
    if not rollout.service.rolling and rollout.in_flight and shifting:
        return "traffic is being shifted between two revisions"
    if rollout.lookups.releases().error and not good.deployment:
        return "the release's other changes could not be read"
    old = rollout.lookups.revision(good.revision).value
    for balancer in rollout.service.load_balancers if old else ():
        ports = {each.name: each.ports for each in old.containers} if old else {}
        if balancer.container and (
            balancer.container not in ports
            or balancer.port not in (ports[balancer.container] or [balancer.port])
        ):
            return f"the load balancer now uses {balancer.container}:{balancer.port}, which it lacks"
    return ""


def _nothing_changed(rollout: Rollout, good: LastGood, changed: Mapping[str, Any], moved: list[str]) -> str:
    if good.revision != rollout.seen.revision or changed or moved:
        return ""
    if good.digests or not good.deployment:
        return "the deployment changed neither the revision, its images nor the service's settings"
    return ""


def _has_room(rollout: Rollout, good: LastGood) -> bool:
    old = rollout.lookups.revision(good.revision).value
    if not rollout.service.on_hosts or not old or not good.deployment:
        return True
    hosts = capacity.usable_hosts(rollout)
    taken = {task.host for task in rollout.old if task.wanted and rollout.service.distinct_instance}
    return any(host.arn not in taken and not capacity.obstacle(old.needs, host.free) for host in hosts)


def _pin_advice(good: LastGood, moved: list[str]) -> tuple[str, ...]:
    digests = some_of(f"{name} ran {digest}" for name, digest in good.digests.items())
    return (f"Register a revision that names the image by digest: {digests}.",) if moved else ()


def _drift_notes(rollout: Rollout, good: LastGood, moved: list[str]) -> Iterator[str]:
    owner, same = rollout.lookups.owner().value, good.revision == rollout.seen.revision
    only_the_image = same and not changed_settings(rollout, good)
    if moved or only_the_image:
        image = some_of(moved) or "The image's tag"
        yield f"{image} has moved, so the next deployment would not pull the image that worked."
    if only_the_image:
        return
    bad = "these settings" if same else last_part(rollout.seen.revision)
    if owner:
        yield (
            f"A rollback leaves the stack {owner.root.name} drifted: its template does not say what the "
            "service runs. Deploy a fixed or reverted template to correct that."
        )
    else:
        yield (
            f"Whatever deployed {bad} does not learn of a rollback, and Terraform would deploy the same "
            "again at the next apply. Revert or fix the change at its source."
        )


def _take(way: str, command: WayBack, writer: Writer, service: ServiceId) -> str:
    if way == "stop":
        return request_id(
            writer.ecs.stop_service_deployment(serviceDeploymentArn=command.stop, stopType="ROLLBACK")
        )
    revision, (_, cluster, name) = command.copy or command.revision, service
    return request_id(
        writer.ecs.update_service(cluster=cluster, service=name, taskDefinition=revision, **command.settings)
    )
