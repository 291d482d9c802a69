"""What a release or its stack update has changed, and whether that bears on a cause."""

from collections.abc import Iterable
from typing import Any

from ecs_medic.diagnosis.history import (
    LastGood,
    current_release,
)
from ecs_medic.diagnosis.rollout import Rollout
from ecs_medic.model.images import ImageReference
from ecs_medic.model.lookups import Image
from ecs_medic.model.ownership import Change
from ecs_medic.model.tasks import Revision
from ecs_medic.model.vocabulary import Cause

_NETWORK_TYPES = (
    "AWS::EC2::SecurityGroup",
    "AWS::EC2::Route",
    "AWS::EC2::Subnet",
    "AWS::EC2::NatGateway",
    "AWS::EC2::NetworkAcl",
    "AWS::EC2::VPC",
)
_BALANCER_TYPES = ("AWS::ElasticLoadBalancing", "AWS::EC2::SecurityGroup")
# A listener or a rule routes requests, and has no part in a health check.
_CHECK_TYPES = (
    "AWS::ElasticLoadBalancing::LoadBalancer",
    "AWS::ElasticLoadBalancingV2::LoadBalancer",
    "AWS::ElasticLoadBalancingV2::TargetGroup",
    "AWS::EC2::SecurityGroup",
)
_ACCESS_TYPES = ("AWS::IAM::", "AWS::KMS::", "AWS::SecretsManager::", "AWS::SSM::Parameter", "AWS::ECR::")
# The kinds of stack resource whose change can bring about each cause.
_BEHIND = {
    Cause.NETWORK_UNREACHABLE: _NETWORK_TYPES,
    Cause.LOAD_BALANCER_HEALTH_CHECK_FAILED: _CHECK_TYPES,
    Cause.SERVICE_CONFIG_INVALID: (*_BALANCER_TYPES, "AWS::ServiceDiscovery::", "AWS::IAM::"),
    Cause.IMAGE_ACCESS_DENIED: _ACCESS_TYPES,
    Cause.SECRET_ACCESS_DENIED: _ACCESS_TYPES,
    Cause.SECRET_NOT_FOUND: _ACCESS_TYPES,
    Cause.ROLE_NOT_ASSUMABLE: ("AWS::IAM::Role",),
    Cause.LOG_CONFIG_INVALID: ("AWS::IAM::", "AWS::Logs::LogGroup"),
    Cause.VOLUME_MOUNT_FAILED: ("AWS::EFS::", "AWS::IAM::", "AWS::EC2::SecurityGroup"),
}


def changed_settings(rollout: Rollout, good: LastGood) -> dict[str, Any]:
    """The service settings that this release changed, with their former values (None if unset)."""
    release = current_release(rollout)
    pairs = (
        [(good.release.settings, release.settings)] if good.release and release and release.revision else []
    )
    pairs += [(good.deployment.settings, rollout.service.current.settings)] if good.deployment else []
    # An awsvpc service always has a network, so a side that shows none has not been reported at all.
    before, after = rollout.lookups.revision(good.revision).value, rollout.revision
    if before and after and before.network_mode == after.network_mode == "awsvpc":
        pairs = [(old, new) for old, new in pairs if old and new]
    return {
        name: old.get(name) for old, new in pairs for name in {*old, *new} if old.get(name) != new.get(name)
    }


def stack_touched(cause: Cause | None, changes: Iterable[Change]) -> bool:
    return cause in _BEHIND and any(change.type.startswith(_BEHIND[cause]) for change in changes)


def release_touched(
    cause: Cause | None, settings: dict[str, Any], old: Revision | None, new: Revision | None, on_hosts: bool
) -> bool | None:
    """Whether the release changed the thing at fault; None where that is the code, or cannot be told."""
    if cause in (Cause.NETWORK_UNREACHABLE, Cause.SUBNET_EXHAUSTED) and "networkConfiguration" in settings:
        return True
    # Before 1.4.0, Fargate fetched images and secrets over a network of its own.
    if cause is Cause.NETWORK_UNREACHABLE and (settings.get("platformVersion") or "LATEST") < "1.4":
        return True
    if cause in (Cause.SERVICE_CONFIG_INVALID, Cause.VOLUME_MOUNT_FAILED) and settings:
        return True
    if not old or not new:
        return None
    before, after = _bearing_on(cause, old, on_hosts), _bearing_on(cause, new, on_hosts)
    return None if before is None else before != after


def _bearing_on(cause: Cause | None, revision: Revision, on_hosts: bool) -> object:
    images = [ImageReference.parse(each.image) for each in revision.containers]
    logging = {(each.log_driver, each.logs) for each in revision.containers}
    match cause:
        case Cause.NETWORK_UNREACHABLE:
            # Each of these is reached over its own route or endpoint.
            stores = {"secretsmanager" in secret for secret in revision.secrets}
            return {image.registry for image in images}, stores, {driver for driver, _ in logging}
        case Cause.IMAGE_ACCESS_DENIED:
            return {image[:2] for image in images}, revision.execution_role, revision.secrets
        case Cause.SECRET_ACCESS_DENIED | Cause.SECRET_NOT_FOUND:
            return revision.secrets, revision.environment_files, revision.execution_role
        case Cause.ROLE_NOT_ASSUMABLE:
            return revision.roles
        case Cause.LOG_CONFIG_INVALID:
            return logging, revision.log_options, revision.execution_role
        case Cause.VOLUME_MOUNT_FAILED:
            return revision.volumes, revision.task_role
        case Cause.DISK_FULL if not on_hosts:
            return revision.images, revision.ephemeral_gib
    return None


def _pushed_since(rollout: Rollout, good: LastGood, image: Image | None) -> bool:
    starts = [task.started_at for task in rollout.old if task.revision == good.revision and task.started_at]
    return bool(image and image.pushed_at and starts and image.pushed_at > max(starts))


def moved_images(rollout: Rollout, good: LastGood) -> list[str]:
    """The last good revision's images whose tag no longer names the digest that it ran."""
    old = rollout.lookups.revision(good.revision).value
    release = current_release(rollout)
    deployed = dict(release.digests) if release else {}
    for task in rollout.new:
        deployed |= task.digests
    moved = []
    for container in old.containers if old else ():
        ran = good.digests.get(container.name)
        reference = ImageReference.parse(container.image)
        shares_tag = rollout.revision and rollout.revision.images.get(container.name) == container.image
        if reference.digest or not (ran or (shares_tag and reference.tag == "latest")):
            continue
        answer = rollout.lookups.image(container.image)
        if not ran:  # with no digest to compare, a push since the old tasks started shows the move
            moved += [container.image] if _pushed_since(rollout, good, answer.value) else []
            continue
        latest = answer.value.digest if answer.value else deployed.get(container.name) if shares_tag else None
        if answer.missing or (latest and latest != ran):
            moved.append(container.image)
    return moved
