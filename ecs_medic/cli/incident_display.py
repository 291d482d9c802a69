"""Incidents as `status`, `history` and `show` print them."""

from datetime import datetime, timedelta
from typing import Any

from ecs_medic.cli import review
from ecs_medic.cli.page.story import Story
from ecs_medic.cli.tables import Cell, columns, heading, say, sections
from ecs_medic.model.wording import span
from ecs_medic.remedies.protocol import Debt
from ecs_medic.status.incident import Incident

_STYLES = {"trouble": "bold red", "repair": "bold yellow", "message": "cyan", "good": "green"}


def print_open(incidents: list[Incident], loans: list[Debt], now: datetime) -> None:
    if not incidents and not loans:
        say("No incident is open, and no temporary change is in place.", "green")
    if incidents:
        heading("Open incidents")
        rows: list[list[Cell]] = [
            [
                each.key,
                (each.service, "bold"),
                each.cause or "",
                ("recovered", "green")
                if each.healthy_at
                else (each.phase, "bold red" if each.phase == "escalated" else "yellow"),
                review.response(each),
                span(now - each.opened_at),
            ]
            for each in incidents
        ]
        columns(("INCIDENT", "SERVICE", "CAUSE", "STATE", "RESPONSE", "OPEN FOR"), rows)
    if loans:
        heading("Temporary changes, still to be undone")
        rows = [[e.service.key, e.what, span(now - e.since), (e.problem, "red")] for e in loans]
        columns(("SERVICE", "CHANGE", "FOR", ""), rows)
    if incidents:
        say()
        for each in filter(review.awaiting, incidents):
            say(f"{each.service} awaits approval: ecs-medic approve {each.key}", "yellow")
        say(f"For a timeline: ecs-medic show {incidents[0].key}", "dim")


def print_history(incidents: list[Incident], limit: int, now: datetime) -> None:
    styles = {"open": "bold yellow", "repaired": "green"}
    rows: list[list[Cell]] = [
        [
            each.key,
            (each.service, "bold"),
            each.cause or "",
            review.response(each),
            span(review.length(each, now)),
            (review.ending_in_words(each), styles.get(review.ending(each), "")),
        ]
        for each in incidents[:limit]
    ]
    if rows:
        columns(("INCIDENT", "SERVICE", "CAUSE", "RESPONSE", "LASTED", "ENDING"), rows)
    if len(incidents) > limit:
        say(f"Not listed: {len(incidents) - limit} more. Raise --limit to see them.", "dim")


def print_summary(summary: dict[str, Any]) -> None:
    def rows(tallies: dict[str, dict[str, int]], *counts: str) -> list[list[str]]:
        return [
            [action, *(str(tally[name]) for name in ("incidents", *counts))]
            + [span(timedelta(seconds=tally[name])) for name in ("median_seconds", "total_seconds")]
            for action, tally in tallies.items()
        ]

    times = ("STILL OPEN", "MEDIAN", "TOTAL")
    if withheld := summary["withheld"]:
        heading("What would have been done, and what happened instead")
        titles = ("REPAIR", "INCIDENTS", "RECOVERED BY ITSELF", "REPLACED OR DELETED", *times)
        columns(titles, rows(withheld, "recovered_unaided", "ended_otherwise", "open"))
        say()
        say("Recovered by itself: the deployment came right, so a rollback would have been needless.", "dim")
        say(
            "Replaced or deleted: this includes someone else's rollback, and services no longer watched.",
            "dim",
        )
    if made := summary["made"]:
        heading("Repairs made")
        columns(("REPAIR", "INCIDENTS", "CLOSED", *times), rows(made, "repaired", "open"))
    heading("Causes")
    say(", ".join(f"{cause} {count}" for cause, count in summary["causes"].items()))


def print_story(story: Story) -> None:
    say(story.kicker, "dim")
    say(story.title, "bold")
    say(story.summary)
    say()
    columns((), [[(name, "dim"), value] for name, value in story.facts.items()])
    sections({"Impact": story.impact})
    heading("Timeline (UTC)")
    for mark in story.marks:
        time, style = story.clock(mark.at), _STYLES.get(mark.tone, "bold")
        columns((), [[(time, "dim"), (mark.label, style) if mark.label else mark.text]], indent=2)
        if mark.label:
            say(mark.text, indent=4 + len(time))
    sections(story.sections)
