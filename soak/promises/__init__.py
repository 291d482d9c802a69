"""One checker a promise. Each reads the simulated account and the topic, never the product's records."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ecs_medic.simulator.expectation import leaks
from soak.promises import approval, cancels, caps, gate, going_back, loans, messages, silence, tasks, way_back
from soak.promises.breach import Breach
from soak.witness import Witness

__all__ = ["PROMISES", "Finding", "check"]


class Finding(NamedTuple):
    promise: str
    text: str
    race: bool


def _nothing_leaks_or_breaks(witness: Witness) -> Iterator[Breach]:
    record = witness.run.record
    yield from map(Breach, leaks(witness.run))
    # An upgrade that takes rights away asks for the refusals that follow.
    narrowed = (e.at for e in record.faults if e.source == "upgrade" and not e.text.endswith("{}"))
    narrowed_at = min(narrowed, default=float("inf"))
    yield from (Breach(f"{e.source} was denied {e.text}") for e in record.denials if e.at < narrowed_at)
    for each in record.invocations:
        if each.error and not (each.injected and each.error in _AFTER_A_FAULT):
            yield Breach(f"{each.function} failed at {each.at:.0f} s: {each.error} {each.reply}"[:300])
    faulty = {each.execution for each in record.invocations if each.injected}
    for run in record.executions:
        if run.status == "FAILED" and not (run.injected or run.name in faulty):
            yield Breach(f"an execution failed in {run.state}: {run.error}")
    yield from (Breach(f"an event was given up on: {each.text[:200]}") for each in record.dead_letters)


_AFTER_A_FAULT = ("AwsError", "Runtime.ExitError", "Sandbox.Timedout")
PROMISES: dict[str, Callable[[Witness], Iterable[Breach]]] = {
    "progress": going_back.progress_is_left_alone,
    "overwritten": going_back.what_is_overwritten_is_named,
    "once": going_back.once_and_never_of_a_rollback,
    "floor": tasks.no_task_is_lost,
    "loans": loans.repaid_or_reported,
    "gate": gate.holds_start_no_repair,
    "reports": messages.reported_but_never_a_stream,
    "caps": caps.repairs_are_capped,
    "cancel": cancels.every_service_moved_allows_it,
    "way back": way_back.the_last_to_work_is_chosen,
    "silence": silence.nothing_is_silent,
    "approval": approval.nothing_is_written_unapproved,
    "hygiene": _nothing_leaks_or_breaks,
}


def check(witness: Witness) -> list[Finding]:
    found = (Finding(name, *each) for name, checker in PROMISES.items() for each in checker(witness))
    return list(dict.fromkeys(found))
