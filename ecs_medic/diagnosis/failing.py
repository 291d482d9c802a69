"""Judges a rollout whose tasks fail."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from ecs_medic.diagnosis import progress, proof, retries, weighing
from ecs_medic.diagnosis.capacity import LAUNCH_BACKOFF
from ecs_medic.diagnosis.causes import CAUSES
from ecs_medic.diagnosis.failures import FEWEST_FAILURES, Failure, alike, leading, rounds
from ecs_medic.diagnosis.lost_capacity import LONGEST_IF_DOWN, capacity_lost
from ecs_medic.diagnosis.rollout import STOPPED_TASKS_KEPT, Rollout
from ecs_medic.model.diagnosis import Diagnosis
from ecs_medic.model.vocabulary import HEALTH_CHECKS, Blame, Cause, Verdict
from ecs_medic.model.wording import counted, span

_PATIENCES_FOR_ROUNDS = 3
# While a release's first rounds are failing, any moment may settle it.
_FIRST_ROUNDS, _SOON = 2, timedelta(seconds=5)


def judge_failures(
    rollout: Rollout,
    standing: Sequence[Failure],
    every: Sequence[Failure],
    since: datetime,
    released: bool = True,
) -> Diagnosis:
    """`standing` are the failures after the last gain, which came at `since`."""
    now, desired = rollout.now, rollout.service.desired
    lead = leading(standing, desired)
    hidden_by = None
    if lead.cause is Cause.REGISTRY_RATE_LIMITED and (crashes := [each for each in every if each.ran]):
        hidden_by, lead, standing = lead, leading(crashes, desired), [*crashes, *standing]
    counted_against = list(standing) if hidden_by else alike(standing, lead.cause)
    retried = retries.earlier_failures(rollout, lead)
    counted_against, standing = [*retried, *counted_against], [*retried, *standing]
    suspect = describe(rollout, lead, counted_against, hidden_by, released)
    suspect = replace(suspect, failing_since=min(each.ended_at for each in standing))

    grace_ends = min([rollout.started_at, *(each.launched_at for each in retried)]) + rollout.settings.grace
    if confirmed := proof.confirmation(rollout, lead):
        suspect = replace(suspect, proven=True, evidence=(*suspect.evidence, f"Checked: {confirmed}."))
        if now < grace_ends:
            return replace(suspect, recheck_at=grace_ends)
        return conclude(
            rollout, suspect, lead, f"{'New tasks' if released else 'Tasks'} cannot start: {confirmed}."
        )

    waited, patience = now - since, progress.patience(rollout)
    if lead.cause is Cause.IMAGE_NOT_FOUND and (pushed_at := proof.image_arrived_at(rollout, lead)):
        refuted = rounds([each for each in standing if each.launched_at > pushed_at], desired)
        if now - max(pushed_at, since) < LAUNCH_BACKOFF and (refuted < FEWEST_FAILURES or waited < patience):
            return replace(suspect, reason="The image is there now, and ECS has yet to try again.")
        doubt = "the image exists, though ECS says that it does not"
        return conclude(rollout, suspect, lead, f"No new task has started for {span(waited)}.", doubt)

    entry = CAUSES[lead.cause]
    if entry.patience > LONGEST_IF_DOWN and capacity_lost(rollout):
        entry = replace(entry, patience=LONGEST_IF_DOWN)
    survivors, hope_began_at = progress.survivors(rollout, every), progress.hope_began_at(rollout, every)
    recheck_by = []
    if released and not survivors and not hope_began_at:
        if conviction := weighing.weigh(rollout, suspect, lead, every, grace_ends):
            if now >= conviction.not_before:
                return conclude(rollout, suspect, lead, conviction.reason)
            recheck_by = [conviction.not_before]
        elif _is_about_to_tell(rollout, every):
            recheck_by = [now + _SOON]
    number, in_a_row, after_grace = _tally(rollout, counted_against, standing, grace_ends)
    doubt = survivor_doubt(len(survivors))
    repeated = number >= FEWEST_FAILURES and after_grace
    # The failure and the network's own configuration agree, which is as good as another round.
    explained = in_a_row >= 2 and lead.cause is Cause.NETWORK_UNREACHABLE and proof.network_faults(rollout)
    if explained or (repeated and in_a_row >= entry.rounds):
        passing = lead.cause in HEALTH_CHECKS and rollout.healthy
        limit = max(entry.patience, patience) if survivors or passing else entry.patience
        if passing and len(rollout.healthy) >= desired:  # whatever failed the others may just have ended
            doubt = doubt or survivor_doubt(len(rollout.healthy))
    else:
        # While ECS keeps launching, the next round is worth waiting for.
        launching = any(task.wanted and not rollout.health_of(task) for task in rollout.new)
        limit = max(entry.patience, patience * (_PATIENCES_FOR_ROUNDS if launching else 1))
        if not (repeated and in_a_row >= 2):
            doubt = "too few launches have failed to be sure that the release is at fault"
    if hope_began_at:
        limit = max(limit, hope_began_at + patience - since)
    if waited < limit or now < grace_ends:
        return replace(suspect, recheck_at=min([max(since + limit, grace_ends), *recheck_by]))
    stalled = "No new task has stayed healthy for" if released else "This has gone on for"
    reason = f"{suspect.reason} {stalled} {span(waited)}."
    return conclude(rollout, suspect, lead, reason, doubt)


def _is_about_to_tell(rollout: Rollout, failures: Sequence[Failure]) -> bool:
    """Whether a task of the first rounds is near the age at which the others failed."""
    if rounds(failures, rollout.service.desired) > _FIRST_ROUNDS or not failures:
        return False
    soonest = min(each.ended_at - each.launched_at for each in failures) - 4 * _SOON
    launches = (task.created_at for task in rollout.new if task.wanted and not rollout.health_of(task))
    return any(at and rollout.now - at >= soonest for at in launches)


def _tally(
    rollout: Rollout, failures: Sequence[Failure], standing: Sequence[Failure], grace_ends: datetime
) -> tuple[int, int, bool]:
    """How many launches have failed, in how many rounds, and whether one of them came after the grace."""
    desired, attempts = rollout.service.desired, rollout.service.current.failed_tasks
    if not any(task.wanted and task.started_at for task in rollout.new):
        attempts = max(attempts, FEWEST_FAILURES * desired * _backed_off(rollout))
    number, in_a_row = len(failures), rounds(failures, desired)
    if failures and failures[-1].cause in HEALTH_CHECKS and _next_round_is_lost(rollout, failures[-1]):
        in_a_row += 1
    after_grace = any(each.launched_at >= grace_ends for each in failures)
    # ECS does not repeat a message, and forgets a stopped task: then its own counter is all that is left.
    out_of_sight = (
        not any(each.task for each in failures) or rollout.now - rollout.started_at > STOPPED_TASKS_KEPT
    )
    if out_of_sight and attempts > number == len(standing):
        after_grace |= rollout.now >= grace_ends + rollout.settings.grace
        number, in_a_row = attempts, max(in_a_row, attempts // max(1, desired))
    return number, in_a_row, after_grace


def _next_round_is_lost(rollout: Rollout, latest: Failure) -> bool:
    """Every task launched since is failing its checks past the grace, and only waits to be stopped."""
    wanted = [task for task in rollout.new if task.wanted]
    return bool(wanted) and all(
        rollout.health_of(task) is False
        and task.lifetime(rollout.now) > rollout.time_to_fail
        and (task.created_at or latest.launched_at) >= latest.ended_at
        for task in wanted
    )


def _backed_off(rollout: Rollout) -> bool:
    """ECS says this only after several launches in a row have failed."""
    return any("unable to consistently start tasks" in event.message for event in rollout.events)


def survivor_doubt(survivors: int) -> str:
    return f"the new revision has {counted(survivors, 'healthy task')}, so it can work" if survivors else ""


def describe(
    rollout: Rollout,
    lead: Failure,
    failures: Sequence[Failure],
    hidden_by: Failure | None = None,
    released: bool = True,
) -> Diagnosis:
    """A suspicion, with the evidence that costs no further lookup."""
    evidence = [lead.evidence]
    first, doubt = rollout.seen.first_cause, ""
    if hidden_by:
        evidence.append(
            f"It began as {lead.cause}, and {hidden_by.cause} now hides that: {hidden_by.finding.evidence}"
        )
        doubt = "the registry is refusing pulls, so the old revision may not start either"
    elif first and first is not lead.cause and CAUSES[first].blame is not Blame.NOBODY:
        evidence.append(f"It began as {first} ({CAUSES[first].summary}); the latest cause is {lead.cause}.")
    in_a_row = rounds(failures, rollout.service.desired)
    tasks = counted(len(failures), "new task" if released else "task")
    tally = f"{tasks} failed in {counted(in_a_row, 'launch round')}"
    reason = f"{tally}: {CAUSES[lead.cause].summary}."
    return Diagnosis(Verdict.SUSPECT, reason, lead.cause, tuple(evidence), doubt=doubt, failing=True)


def conclude(rollout: Rollout, suspect: Diagnosis, lead: Failure, reason: str, doubt: str = "") -> Diagnosis:
    detail = proof.sharpen(rollout, lead)
    return replace(
        suspect,
        verdict=Verdict.STUCK,
        reason=reason,
        cause=detail.cause,
        evidence=(*suspect.evidence, *detail.evidence),
        log_lines=detail.log_lines,
        doubt=suspect.doubt or doubt,
    )
