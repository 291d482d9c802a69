"""`python -m soak` runs many seeds. `python -m soak --replay SEED` shows one as a timeline."""

import argparse
import os
import sys
import time
import traceback
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from rich.console import Console
from rich.progress import track

from ecs_medic.simulator import display, timeline
from soak.promises import Finding
from soak.trial import play_seed


class Result(NamedTuple):
    seed: int
    findings: list[Finding]
    counts: Counter[str]


def result_of(seed: int) -> Result:
    try:
        trial = play_seed(seed)
    except Exception as error:
        return Result(seed, [Finding("simulator", traceback.format_exception(error)[-1], False)], Counter())
    repairs = [each.repair for each in trial.witness.deeds if each.repair]
    record = trial.run.record
    counts = Counter(
        repairs=len(repairs),
        # A stale read often has no older reply to give, so it is left out.
        faults=sum(not each.text.startswith("stale") for each in record.faults),
        redrives=sum(each.redrives for each in record.executions),
        upgrades=sum(each.source == "upgrade" for each in record.faults),
    )
    return Result(seed, trial.findings, counts)


def results(seeds: range, processes: int) -> Iterator[Result]:
    yield from map(result_of, seeds if processes == 1 else seeds[:1])
    if processes > 1 and len(seeds) > 1:  # they start warm, where processes are forked
        with ProcessPoolExecutor(processes) as pool:
            yield from pool.map(result_of, seeds[1:], chunksize=4)


def soak(seeds: range, processes: int, console: Console) -> bool:
    began, tally = time.monotonic(), Counter[str]()
    progress = track(results(seeds, processes), "Soaking", len(seeds), console=console, transient=True)
    for seed, findings, counts in progress:
        failed = any(not each.race for each in findings)
        tally.update(counts, failed=failed, raced=bool(findings) and not failed)
        for each in findings:
            console.print(f"seed {seed}: {'race' if each.race else 'BROKEN'} ({each.promise}): {each.text}")
        if failed:
            console.print(f"  replay it: make soak OPTIONS='--replay {seed}'")
    print(
        f"{len(seeds)} seeds ({seeds[0]} to {seeds[-1]}), simulated: {tally['failed']} failed, "
        f"{tally['raced']} lost a race that no client can close; {tally['repairs']} repairs, "
        f"{tally['faults']} faults, {tally['redrives']} redrives, {tally['upgrades']} upgrades; "
        f"{time.monotonic() - began:.0f} s"
    )
    return not tally["failed"]


def replay(seed: int, verbose: bool, console: Console) -> bool:
    trial = play_seed(seed)
    report = timeline.report(trial.run, logs=verbose)
    for line in (*display.heading(report), *display.moments(report, verbose), *display.ending(report)):
        console.print(line)
    for each in trial.findings:
        console.print(f"{'race' if each.race else 'BROKEN'} ({each.promise}): {each.text}")
    if not trial.findings:
        console.print("Every promise was kept.")
    return not trial.breaches


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m soak", description=__doc__)
    parser.add_argument("--seeds", type=_positive, default=2000, help="how many to run (2000)")
    parser.add_argument("--first", type=int, default=72000, help="the first seed (72000)")
    parser.add_argument("--processes", type=_positive, default=os.cpu_count() or 1, help="(one a core)")
    parser.add_argument("--replay", type=int, metavar="SEED", help="run one seed, and print its timeline")
    parser.add_argument("--verbose", action="store_true", help="add logs and whole messages to a timeline")
    options = parser.parse_args(arguments)
    console = Console(markup=False, highlight=False, soft_wrap=True)
    if options.replay is not None:
        return 0 if replay(options.replay, options.verbose, console) else 1
    return 0 if soak(range(options.first, options.first + options.seeds), options.processes, console) else 1


if __name__ == "__main__":
    sys.exit(main())
