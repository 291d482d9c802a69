"""Counts a failing service towards a shared outage."""

from collections.abc import Callable
from datetime import timedelta

from ecs_medic.controller.observation import Observation
from ecs_medic.controller.reconciliation import Reconciliation
from ecs_medic.model.neighbours import Failing
from ecs_medic.model.vocabulary import Verdict
from ecs_medic.remedies.registry import GOING_BACK
from ecs_medic.status.account import ACCOUNT_STATUS, AccountStatus

_RECOUNT = timedelta(minutes=10)


def count(result: Reconciliation) -> None:
    status, seen = result.status, result.seen
    diagnosis, now, key, counted_at = seen.diagnosis, seen.now, status.key, status.counted_failing_at
    known, threshold = result.account.failing.get(key), seen.effective.settings.outage_threshold
    if known and seen.owner and known.unit != unit_of(seen):
        change_account(result, lambda account: account.note_stack(key, unit_of(seen), threshold))
    if diagnosis.failing and not seen.ignored and not diagnosis.rollback_by:
        rollout = seen.memory.rollout
        deployed_at = rollout.started_at if rollout else now
        # What was taken for an outage may turn out to be a slow crash, or another fault of the release.
        no_alibi = known and known.undeployed and not seen.undeployed and known.since > deployed_at
        blamed_since = no_alibi or (known and seen.own_fault)
        fresh = counted_at and now - counted_at < _RECOUNT and status.counted_as is diagnosis.cause
        if fresh and not blamed_since:
            return
        entry = Failing(
            unit=unit_of(seen),
            since=diagnosis.failing_since or now,
            seen_at=now,
            cause=diagnosis.cause,
            undeployed=seen.undeployed,
        )
        if seen.own_fault:
            change_account(result, lambda account: account.note_own_fault(key, threshold))
        else:
            change_account(
                result, lambda it: it.note_failing(key, entry.model_copy(), threshold, deployed_at)
            )
        # Settings in doubt may hide the real threshold, so the next pass counts again.
        status.counted_failing_at = now - _RECOUNT if seen.effective.doubt else now
        status.counted_as = diagnosis.cause
    elif counted_at and diagnosis.verdict in (Verdict.HEALTHY, Verdict.PROGRESSING):
        undone = any(
            each.action in GOING_BACK for each in (status.incident.applied() if status.incident else ())
        )
        change_account(result, lambda account: account.note_well(key, undone, now))
        status.counted_failing_at = None


def unit_of(seen: Observation) -> str:
    """The services of one stack count as one failure."""
    return seen.owner.root.id if seen.owner else seen.service_id.key


def change_account(result: Reconciliation, edit: Callable[[AccountStatus], None]) -> None:
    """For the rest of this pass, and then in the store."""
    edit(result.account)
    result.before_save.append(lambda records: records.change(AccountStatus, ACCOUNT_STATUS, edit))
