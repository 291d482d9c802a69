"""Sees through a pipeline that deploys again before a deployment can be judged."""

from dataclasses import replace
from datetime import timedelta

from ecs_medic.diagnosis import progress
from ecs_medic.diagnosis.causes import CAUSES
from ecs_medic.diagnosis.failures import (
    FEWEST_FAILURES,
    Failure,
    early,
    leading,
    of_earlier_deployments,
    task_failures,
)
from ecs_medic.diagnosis.history import earlier_releases
from ecs_medic.diagnosis.rollout import Rollout
from ecs_medic.model.diagnosis import MEDIC, Diagnosis
from ecs_medic.model.vocabulary import Cause, Verdict
from ecs_medic.model.wording import counted, span

_LOOK_BACK = timedelta(minutes=15)


def earlier_failures(rollout: Rollout, lead: Failure) -> list[Failure]:
    """Those of the deployments just before this one, if they ran the same thing and failed the same way."""
    before_it = early(rollout, of_earlier_deployments(rollout, lead))
    found = [each for each in before_it if rollout.started_at - each.ended_at < _LOOK_BACK]
    if not found or not rollout.in_flight:
        return []
    before = [
        rollout.seen.replaced,
        *(each.revision for each in earlier_releases(rollout)[:1] if not each.undone),
    ]
    return found if rollout.seen.revision in before else []


def unless_never_finishing(rollout: Rollout, diagnosis: Diagnosis) -> Diagnosis:
    """Reports a run of deployments that each fail, and are replaced too soon to be found stuck."""
    if diagnosis.verdict is Verdict.STUCK or rollout.healthy or not rollout.service.desired:
        return diagnosis
    if rollout.seen.rollback_by == MEDIC:  # which ends the run, and is judged by itself
        return diagnosis
    began, patience, revisions = rollout.started_at, progress.patience(rollout), []
    for release in earlier_releases(rollout):
        if release.status != "STOPPED" or began - release.created_at > patience:
            break
        began = release.created_at
        revisions.append(release.revision)
    if len(revisions) < 2 or rollout.now - began < max(patience, rollout.settings.grace):
        return diagnosis
    tasks = [task for task in rollout.tasks if task.created_at and task.created_at >= began]
    failures = task_failures(rollout, tasks)
    if len(failures) < FEWEST_FAILURES and rollout.serving:
        return diagnosis
    # Once that has been said, the next deployment may be the fix.
    if rollout.seen.follows_stuck and rollout.serving:
        return diagnosis
    lead = leading(failures, rollout.service.desired) if failures else None
    cause = lead.cause if lead else Cause.UNKNOWN
    tally = f"{counted(len(revisions) + 1, 'deployment')} have begun in {span(rollout.now - began)}"
    return replace(
        diagnosis,
        verdict=Verdict.STUCK,
        reason=f"{tally}, and none has completed{f': {CAUSES[cause].summary}' if lead else ''}.",
        cause=cause,
        evidence=(lead.evidence,) if lead else (),
        doubt="the latest deployment is too recent to be judged by itself",
        failing=True,
        of_series=True,
    )
