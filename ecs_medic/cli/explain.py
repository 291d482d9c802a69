"""`ecs-medic explain`: name the cause in ECS output, offline."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ecs_medic.cli.output import fail, print_json

SIZE_LIMIT = 10 * 1024 * 1024


def explain(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="The input. Without it, or with -, standard input.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one JSON object for each message or task, in order.")
    ] = False,
) -> None:
    """Name the cause in ECS output, offline.

    Reads up to 10 MiB and 500,000 lines of: a pasted message, lines from the console's Events tab,
    the JSON of describe-services, describe-tasks or update-service, an EventBridge event, or JSON Lines.
    It also reads CloudFormation's describe-stacks, list-stacks and describe-stack-events, and its errors.

    Exits with 0 whatever the cause, and with 2 if the input cannot be read.

    \b
    Examples:
      aws ecs describe-services --cluster prod --services web | ecs-medic explain
      ecs-medic explain stopped-tasks.json --json
    """
    from ecs_medic.cli.inputs import UnreadableInput, read_items

    try:
        items = read_items(_read(file))
    except UnreadableInput as error:
        fail(str(error))
    if as_json:
        for item in items:
            print_json(item.as_json())
    else:
        from ecs_medic.cli.explain_display import print_report  # Rich is slow to import

        print_report(items)


def _read(file: Path | None) -> bytes:
    try:
        if file is None or str(file) == "-":
            if sys.stdin is None:
                fail("standard input is closed: name a file")
            if sys.stdin.isatty():
                print("Paste the text, then press Ctrl-D (on Windows, Ctrl-Z and Enter).", file=sys.stderr)
            data = sys.stdin.buffer.read(SIZE_LIMIT + 1)
        else:
            with file.open("rb") as opened:
                data = opened.read(SIZE_LIMIT + 1)
    except OSError as error:
        hint = ". To explain a message, pipe it in" if " " in str(file) else ""
        fail(f"cannot read {file or 'standard input'}: {error.strerror}{hint}")
    if len(data) > SIZE_LIMIT:
        limit = f"{SIZE_LIMIT // 2**20} MiB"
        fail(f"the input is over the limit of {limit}: give fewer tasks or events at a time")
    return data
