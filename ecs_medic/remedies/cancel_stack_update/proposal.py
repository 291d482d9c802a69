"""Decides whether the stack's update is what deploys the bad release, and whether all of it can be undone."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from ecs_medic.diagnosis.history import LastGood, earlier_releases, has_failed, last_good
from ecs_medic.diagnosis.proof import could_start
from ecs_medic.diagnosis.rollout import Rollout
from ecs_medic.install import Install
from ecs_medic.model.ownership import SERVICE_TYPE, Change, Stack, service_of, services_in
from ecs_medic.model.service import ServiceId, last_part
from ecs_medic.model.tasks import revision_number
from ecs_medic.model.vocabulary import Action, Cause, Mode
from ecs_medic.model.wording import some_of
from ecs_medic.remedies import contrast
from ecs_medic.remedies.case import Case
from ecs_medic.remedies.plan import Command, Defer, Propose, Refuse
from ecs_medic.remedies.release_changes import moved_images, stack_touched
from ecs_medic.settings.documents import Effective
from ecs_medic.status.service import ServiceStatus

_TASK_DEFINITION = "AWS::ECS::TaskDefinition"
_NEXT_DEPLOYMENT_STARTS = timedelta(minutes=5)
_CLOCK_SKEW = timedelta(seconds=5)
_STATEFUL = (
    *(
        "AWS::Backup::BackupVault",
        "AWS::Cassandra::",
        "AWS::CodeCommit::Repository",
        "AWS::Cognito::UserPool",
    ),
    *("AWS::DocDB::DB", "AWS::DSQL::", "AWS::DynamoDB::", "AWS::EC2::Instance", "AWS::EC2::Volume"),
    *("AWS::ECR::Repository", "AWS::EFS::FileSystem", "AWS::ElastiCache::", "AWS::Elasticsearch::Domain"),
    *("AWS::EMR::Cluster", "AWS::FSx::", "AWS::Kinesis::Stream", "AWS::KMS::Key", "AWS::MemoryDB::Cluster"),
    *("AWS::AmazonMQ::Broker", "AWS::MSK::", "AWS::Neptune::DB", "AWS::OpenSearchServerless::Collection"),
    *(
        "AWS::OpenSearchService::Domain",
        "AWS::QLDB::Ledger",
        "AWS::RDS::",
        "AWS::Redshift",
        "AWS::S3::Bucket",
    ),
    *(
        "AWS::S3Express::",
        "AWS::S3Tables::",
        "AWS::SecretsManager::Secret",
        "AWS::SQS::Queue",
        "AWS::Timestream::",
    ),
)
_HOLDS_NO_DATA = ("Policy", "ParameterGroup", "SubnetGroup", "Attachment", "Client", "Subscription")


@dataclass(frozen=True)
class Cancel(Command):
    stack: str
    operation: str
    revision: str
    siblings: dict[str, str] = field(default_factory=dict)  # the deployment that each was judged on


def propose(case: Case) -> Propose[Cancel] | Refuse | Defer | None:
    owner = case.rollout.lookups.owner().value
    if not owner or not owner.deploying or owner.root.status != "UPDATE_IN_PROGRESS":
        return None
    if not contrast.going_back_could_help(case):
        return None
    root = owner.root
    # The update may be a person's fix, whose own deployment has yet to appear.
    predates = case.rollout.started_at < root.operation_at - _CLOCK_SKEW
    if predates and case.rollout.now - root.operation_at < _NEXT_DEPLOYMENT_STARTS:
        return Defer(f"An update of the stack {root.name} has just begun, and may replace it.")
    answer = case.rollout.lookups.changes(root)
    changes = answer.value or []
    by_hand = case.command("cloudformation", "cancel-update-stack", "--stack-name", root.name)
    notes = (f"A cancel reverts the whole update: {some_of(changes, 12)}.",) if changes else ()
    refused = f"The update of {root.name} is not cancelled"
    if root.rollback_disabled:
        return Refuse(f"{refused}: rollback is disabled for it, so a cancel would restore nothing.")
    if answer.error:
        return Refuse(f"{refused}: what it would revert could not be read ({answer.error}).")
    good, moved = _way_back(case.rollout, changes), {}
    if why := _why_not_this_service(case, root, good, changes, predates):
        return Refuse(f"{refused}: {why}.")
    if good and (why := contrast.why_wait(case, good)):
        return Defer(why)
    for sibling, change in services_in(changes, case.rollout.service.id).items():
        why, deployment = _why_not_sibling(case, root, sibling, change, changes)
        if why:
            return Refuse(f"{refused}: it would also roll {sibling.label} back, {why}.")
        moved[sibling.key] = deployment
    # These two are for a person to weigh, and to make with their own rights.
    if why := _why_not_unattended(case, root, changes):
        return Refuse(f"{refused}: {why}.", by_hand, notes=notes)
    reason = f"The stack {root.name} is deploying this release, so cancelling its update rolls it back."
    if moved:
        reason += f" A cancel also rolls back {some_of(ServiceId.from_key(key).label for key in moved)}."
    command = Cancel(root.id, root.operation, good.revision if good else "", moved)
    bad = "" if command.revision == case.rollout.seen.revision else case.rollout.seen.revision
    return Propose(
        Action.CANCEL_STACK_UPDATE, reason, root.id, (by_hand,), notes, command=command, condemns=bad
    )


def _definition_change(rollout: Rollout, changes: Sequence[Change]) -> Change | None:
    families = {
        revision_number(each.revision)[0] for each in (rollout.service.current, *rollout.service.others)
    }
    replaced = (each for each in changes if each.former_id in _former_revisions(changes))
    return next((each for each in replaced if revision_number(each.former_id)[0] in families), None)


def _way_back(rollout: Rollout, changes: Sequence[Change]) -> LastGood | None:
    """A cancel returns to the template's former revision, which is not always the one that serves."""
    good, change = last_good(rollout), _definition_change(rollout, changes)
    return good if not change or (good and good.revision == change.former_id) else LastGood(change.former_id)


def _former_revisions(changes: Sequence[Change]) -> list[str]:
    return [c.former_id for c in changes if c.type == _TASK_DEFINITION and c.former_id.startswith("arn:")]


def _at_stake(changes: Sequence[Change]) -> list[Change]:
    return [
        change
        for change in changes
        if change.kind != "updated"
        if change.type == SERVICE_TYPE
        or (change.type.startswith(_STATEFUL) and not change.type.endswith(_HOLDS_NO_DATA))
    ]


def _why_not_unattended(case: Case, root: Stack, changes: Sequence[Change]) -> str:
    settings = case.rollout.settings
    if not root.has_role and not settings.cancel_without_role:
        lost = f", and a cancel would delete {some_of(_at_stake(changes))}" if _at_stake(changes) else ""
        return (
            "the stack has no service role, so its rollback might fail on ecs-medic's narrow rights "
            f"(cancel_without_role allows it){lost}"
        )
    if _at_stake(changes) and not settings.cancel_stateful:
        return f"a cancel would delete {some_of(_at_stake(changes))} (cancel_stateful allows it)"
    return ""


def _why_not_this_service(
    case: Case, root: Stack, good: LastGood | None, changes: Sequence[Change], predates: bool
) -> str:
    rollout, ours = case.rollout, case.rollout.service.id
    if predates and not _former_revisions(changes):
        return "the deployment began before that update, which is only waiting for it"
    change = next((e for e in changes if e.type == SERVICE_TYPE and service_of(e, ours) == ours), None)
    if deployed_from_outside(rollout, root, change, changes):
        name = last_part(rollout.seen.revision)
        return f"{name} was last deployed from outside the stack, and a cancel would overwrite that"
    # The rollback puts back a role's trust that the update took away.
    trust = case.diagnosis.cause is Cause.ROLE_NOT_ASSUMABLE and stack_touched(case.diagnosis.cause, changes)
    for revision in dict.fromkeys((*([good.revision] if good else []), *_former_revisions(changes))):
        if (start := could_start(rollout.lookups, revision, trust_restored=trust)).obstacle:
            return f"its rollback needs {last_part(revision)}, which {start.verdict}"
    if not good:
        is_new = any(change.type == SERVICE_TYPE for change in _at_stake(changes))
        return "" if is_new else "no earlier revision is known to have worked"
    if why := _why_not_back_to(rollout, good):
        return f"its rollback would deploy {why}"
    return contrast.why_not_the_release(case, good, changes)


def _why_not_back_to(rollout: Rollout, back: LastGood) -> str:
    name, good = last_part(back.revision), last_good(rollout)
    if back.revision != rollout.seen.revision and has_failed(rollout, back.revision):
        return f"{name}, which is known to fail"
    if good and good.revision != back.revision:
        return f"{name}, though {last_part(good.revision)} has been deployed since and works"
    if moved := moved_images(rollout, back):
        return f"{some_of(moved)} again, which is no longer the image that worked"
    return ""


def why_no_leave(sibling: ServiceId, theirs: Effective, install: Install, mode: Mode) -> str:
    """`mode` is the stuck service's. If both only observe, the question is what repair mode would do."""
    if not install.covers(sibling.cluster):
        return "which this install does not cover"
    if theirs.settings.mode not in (Mode.REPAIR, Mode.APPROVE, mode) or theirs.settings.mode is Mode.IGNORE:
        return f"whose mode is {theirs.settings.mode}"
    if theirs.unreadable:
        return f"whose settings could not be read ({theirs.unreadable})"
    if theirs.paused_by or theirs.doubt or Action.CANCEL_STACK_UPDATE not in theirs.settings.allow:
        return "whose settings do not allow that"
    return ""


def _why_not_sibling(
    case: Case, root: Stack, sibling: ServiceId, change: Change, changes: Sequence[Change]
) -> tuple[str, str]:
    """A cancel deploys each service of the update, so each needs what a rollback needs.

    Also returns the id of the deployment that the sibling was judged on.
    """
    effective = case.settings_of_other(sibling)
    if why := why_no_leave(sibling, effective, case.install, case.rollout.settings.mode):
        return why, ""
    # One approval stands for all, and the right to give it goes by cluster.
    ours = (case.service_id.cluster, case.rollout.settings.team)
    if effective.settings.mode is Mode.APPROVE and (sibling.cluster, effective.settings.team) != ours:
        return "which needs the approval of another cluster's or team's people", ""
    answer = case.rollout.lookups.other_service(sibling)
    if not answer.value:
        return answer.error and f"which could not be read ({answer.error})", ""
    status = case.load(ServiceStatus, sibling.key)
    rollout = Rollout(*answer.value, status.memory, effective.settings, case.rollout.now)
    if rejection := status.rejection_of(rollout.seen.key):
        return f"for which {rejection.by} rejected {rejection.action}", ""
    back = _way_back(rollout, changes) if _definition_change(rollout, changes) else None
    if back and back.revision == rollout.seen.revision:
        why = ""  # it is there already
    elif deployed_from_outside(rollout, root, change, changes):
        why = f"over {last_part(rollout.seen.revision)}, which was deployed from outside the stack"
    elif unread := rollout.lookups.tasks().error:
        why = f"whose tasks could not be read ({unread})"
    elif back and (target := _why_not_back_to(rollout, back)):
        why = f"to {target}"
    elif back and (unwell := contrast.how_unwell(case, rollout, back, changes)):
        why = f"to {last_part(back.revision)}, which is failing too ({unwell})"
    return why, rollout.seen.deployment


def deployed_from_outside(
    rollout: Rollout, root: Stack, change: Change | None, changes: Sequence[Change]
) -> bool:
    """An update makes one deployment of a service, at once, and of the revision that it has registered."""
    began = change.began_at if change else None
    since = (began or root.operation_at) - _CLOCK_SKEW
    if rollout.started_at < since:
        return False
    definition = _definition_change(rollout, changes)
    if definition and definition.physical_id not in (definition.former_id, rollout.seen.revision):
        return True
    if began and rollout.started_at - began > _NEXT_DEPLOYMENT_STARTS:
        return True
    earlier = [each.created_at for each in rollout.service.others]
    earlier += [each.created_at for each in earlier_releases(rollout)]
    return any(at >= since for at in earlier)
