"""Read whatever a person has to hand: ECS's JSON in any of its shapes, or pasted text."""

import json
import re
from collections.abc import Iterator

from ecs_medic.cli.inputs.item import Item, UnreadableInput
from ecs_medic.cli.inputs.pasted import items_in_text
from ecs_medic.cli.inputs.records import items_in_document
from ecs_medic.decoding import decode
from ecs_medic.diagnosis.classify import Classification, classify_message
from ecs_medic.model.vocabulary import Cause
from ecs_medic.text import straighten, without_escapes

__all__ = ["Item", "UnreadableInput", "read_items"]

MOST_LINES = 500_000  # more than 10 MiB of the AWS CLI's JSON has
_FENCE_OR_PROMPT = r"(?im)^(?:```|~~~|(?:[^\n\"{]{0,120}[$>%] )?aws (?:--\S{1,30} \S{1,80} ){0,3}ecs ).*"
_OPENS_JSON = r"\{|\[\s{0,64}(?:[\[\]{\"]|null)"
_PREAMBLE = r"(?:(?:[^\s\[\]{}\"].{0,300})?\n){1,8}(?=\{\s{0,64}\"|\[\s{0,64}\{)"
_OTHER_FORMATS = (
    r"(?im)^(?:(?:tasks|services?|stack(?:s|summaries|events)):$|(?:tasks|stack(?:summaries|events))\t.{0,200}arn:"
    r"|\| {1,400}(?:ListStacks|DescribeStackEvents) )"
)
_NOT_ECS = Item(Classification(Cause.UNKNOWN, "This record is not an ECS task or event"))


def read_items(data: bytes) -> list[Item]:
    """Classify everything in the input, in its order."""
    text = decode(data)
    if text.count("\n", 0, -1) >= MOST_LINES:
        raise UnreadableInput(f"the input is over the limit of {MOST_LINES:,} lines: give fewer at a time")
    sample = without_escapes(text[:4096]).rstrip("\0")
    if len(re.findall(r"[\0-\x08\x0e-\x1f\ufffd]", sample)) > max(2, len(sample) / 50):
        raise UnreadableInput("the input is not text")
    # Lines are blanked, not removed, so that an error can name the right one.
    text = re.sub(_FENCE_OR_PROMPT, "", without_escapes(text).replace("\0", "")).rstrip("\x1a")
    text = _without_preamble(text)
    if not text.strip():
        raise UnreadableInput("the input is empty")
    if re.match(_OPENS_JSON, straighten(text.lstrip()[:100]), re.IGNORECASE):
        items = _items_in_json(text)
    elif re.search(_OTHER_FORMATS, text):
        raise UnreadableInput(
            "this looks like the AWS CLI's YAML, text or table output: run it again with --output json"
        )
    else:
        items = items_in_text(text)
    if not items:
        raise UnreadableInput(
            "the input holds no ECS message, event or task: try the output of "
            "aws ecs describe-services or aws ecs describe-tasks"
        )
    return items


def _without_preamble(text: str) -> str:
    """Blank a title or comment above JSON, unless it is a message itself."""
    preamble = re.match(_PREAMBLE, text)
    if not preamble or classify_message(preamble[0]).cause is not Cause.UNKNOWN:
        return text
    return "\n" * preamble[0].count("\n") + text[preamble.end() :]


def _items_in_json(text: str) -> list[Item]:
    try:
        found = [list(items_in_document(document)) for document in _documents(text)]
    except RecursionError:
        raise UnreadableInput("the JSON is nested too deeply") from None
    # A stranger among JSON Lines still gets its line, so that output and input stay in step.
    return [item for items in found for item in items or [_NOT_ECS]] if any(found) else []


def _documents(text: str) -> list[object]:
    errors = []
    # Lower case mends TRUE, Null and \N, and changes no answer.
    for mend in (str, straighten, lambda damaged: straighten(damaged).lower()):
        try:
            return list(_parse(mend(text)))
        except json.JSONDecodeError as error:
            errors.append(error)
        except ValueError:
            raise UnreadableInput("the JSON holds a number that is too long") from None
    furthest = max(errors, key=lambda error: error.pos)
    raise UnreadableInput(
        f"the JSON is broken or cut short at line {furthest.lineno}, column {furthest.colno} "
        f"({furthest.msg.removesuffix(' at')}): give all of it, or only the message"
    )


def _parse(text: str) -> Iterator[object]:
    """Any number of documents, one a line or each over many."""
    decoder, between = json.JSONDecoder(strict=False), re.compile(r"[^\s,]")
    position = 0
    while start := between.search(text, position):
        document, position = decoder.raw_decode(text, start.start())
        yield document
