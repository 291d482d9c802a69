"""Finds tasks that keep dying, though each lives long enough to look healthy."""

import math
from collections.abc import Sequence
from datetime import timedelta

from ecs_medic.diagnosis.causes import CAUSES
from ecs_medic.diagnosis.failures import FEWEST_FAILURES, Failure, of_earlier_deployments, time_healthy
from ecs_medic.diagnosis.progress import LAUNCH
from ecs_medic.diagnosis.rollout import Rollout
from ecs_medic.model.diagnosis import Diagnosis
from ecs_medic.model.memory import Death
from ecs_medic.model.service import last_part
from ecs_medic.model.vocabulary import HEALTH_CHECKS, Blame, Verdict
from ecs_medic.model.wording import counted, span

OUTLIVES = 1.5  # lifetimes vary, so a task has escaped the others' fate only by this factor
WORKED, _SLOWEST = timedelta(minutes=2), timedelta(hours=6)
_DEATHS_A_TASK, _DEATHS_KEPT = 1.5, 100


def deaths_among(rollout: Rollout, failures: Sequence[Failure]) -> list[Death]:
    # Until a rollout has its full count, ECS can leave a task that was never healthy running for a while.
    lingers = LAUNCH if rollout.in_flight and not rollout.seen.waited_at else timedelta()
    return [
        Death(launched_at=each.launched_at, at=each.ended_at, lifetime=each.lifetime, cause=each.cause)
        for each in failures
        if CAUSES[each.cause].blame is Blame.RELEASE
        if each.lifetime < _SLOWEST
        if time_healthy(rollout, each) >= WORKED + (lingers if each.cause in HEALTH_CHECKS else timedelta())
    ]


def repeated(deaths: list[Death], failures: Sequence[Failure], tasks: int) -> list[Death]:
    """The latest deaths, as far back as they make a loop. An outage before them does not hide it."""
    latest = (deaths[first:] for first in range(len(deaths)))
    return next((each for each in latest if _is_a_loop(each, failures, tasks)), [])


def _is_a_loop(deaths: Sequence[Death], failures: Sequence[Failure], tasks: int) -> bool:
    """Whether the replacements die too. An outage kills one set late, and all that follow at once."""
    if sum(each.ended_at >= deaths[0].at for each in failures) >= 2 * len(deaths):
        return False
    enough = math.ceil(_DEATHS_A_TASK * tasks)
    if len(deaths) < enough or len(generations(deaths)) < 2:
        return False
    return _at_one_age(deaths[-enough:]) or len(deaths) >= 2 * enough


def judge_crash_loop(rollout: Rollout, failures: Sequence[Failure]) -> Diagnosis | None:
    seen, desired = rollout.seen, rollout.service.desired
    if own := deaths_among(rollout, failures):  # a forced deployment does not start the count again
        lead = next(each for each in failures if each.ended_at == own[-1].at)
        failures = [*of_earlier_deployments(rollout, lead), *failures]
    known = {(e.at, e.launched_at): e for e in (*seen.deaths, *deaths_among(rollout, failures))}
    deaths = [known[key] for key in sorted(known) if rollout.now - key[0] < 3 * _SLOWEST]
    if not deaths or not desired:
        return None
    tasks = max(1, sum(task.wanted for task in rollout.new)) if rollout.in_flight else desired
    if rollout.in_flight:  # between a death and its replacement, fewer are wanted
        tasks = min(desired, max(tasks, sum(each.launched_at < deaths[0].at for each in deaths)))
    usual = max(each.lifetime for each in deaths[-max(2, tasks) :])
    spared = sum(task.lifetime(rollout.now) > OUTLIVES * usual for task in rollout.healthy)
    over = 2 * spared >= tasks
    seen.deaths = () if over else tuple(deaths[-_DEATHS_KEPT:])
    deaths = [] if over else repeated(deaths, failures, tasks)
    if not deaths:
        return None
    cause, lifetimes = deaths[-1].cause, [each.lifetime for each in deaths]
    ages = " to ".join(dict.fromkeys((span(min(lifetimes)), span(max(lifetimes)))))
    sure = len(deaths) >= FEWEST_FAILURES and len(generations(deaths)) >= CAUSES[cause].rounds
    latest = [each for each in failures if each.task and each.cause is cause][-1:]
    return Diagnosis(
        Verdict.STUCK,
        f"Tasks of {last_part(seen.revision)} keep stopping: {CAUSES[cause].summary}. "
        f"{counted(len(deaths), 'task')} failed, each after running for {ages}.",
        cause,
        tuple(each.evidence for each in latest),
        doubt=""
        if sure and _at_one_age(deaths) and not spared
        else "too few tasks have failed in the same way to be sure that the release is at fault",
        failing=True,
        failing_since=deaths[0].at,
    )


def _at_one_age(deaths: Sequence[Death]) -> bool:
    return max(each.lifetime for each in deaths) <= 2 * min(each.lifetime for each in deaths)


def generations(deaths: Sequence[Death]) -> list[Death]:
    """The first death of each set of replacements."""
    chain = list(deaths[:1])
    for death in deaths:
        if death.launched_at >= chain[-1].at:
            chain.append(death)
    return chain
