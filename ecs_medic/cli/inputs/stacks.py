"""Find stuck stacks in CloudFormation's JSON, and in the errors that deployment tools print."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from ecs_medic.cli.inputs.item import Item
from ecs_medic.diagnosis.classify import Classification, classify_message
from ecs_medic.diagnosis.stuck_stack import (
    AT_REST,
    DELETE_PATIENCE,
    DELETING,
    STACK_TYPE,
    Resource,
    StuckStack,
    failed_among,
    stack_name,
)
from ecs_medic.model.vocabulary import Cause
from ecs_medic.text import plain

Record = Mapping[str, Any]

_NAME = r"[A-Za-z][A-Za-z0-9-]{0,127}"
_STATE = re.compile(rf"\b(?:{'|'.join(AT_REST)})\b")
_ARN = re.compile(r"arn:[\w-]{1,20}:cloudformation:([\w-]{1,30}):\d{1,12}:stack/")
_BETWEEN = r"(?:[ |\t]{1,80}| - )"  # the cells of a row
_CELL = rf"(?<![^\s|])(?!(?:AM|PM|UTC|GMT)\b)({_NAME})(?![^\s|])"
# The surest first, since a wrong name ends in a command that changes another stack.
_NAMED = (
    rf"""(?i:\bstack)(?: named |: ?| )["'\[]?({_NAME})["'\]]? (?:is|failed)\b""",
    rf"{_CELL} \| +\d+(?:/\d+)? \| +\d",  # the CDK starts each row with the root stack
    r":cloudformation:[\w-]{1,30}:\d{1,12}:stack/([\w-]{1,128})",
    rf"{_STATE.pattern}{_BETWEEN}{STACK_TYPE}{_BETWEEN}{_CELL}",
    rf"{_STATE.pattern}:?{_BETWEEN}{_CELL}{_BETWEEN}\(?{STACK_TYPE}",
    rf"{_CELL}{_BETWEEN}(?:{STACK_TYPE}{_BETWEEN}{_STATE.pattern}|(?:UPDATE_)?ROLLBACK_(?:FAILED|COMPLETE))",
)
# Resources and ECS's service deployments have states of the same names.
_OF_A_STACK = re.compile(
    r"_ROLLBACK_FAILED|ROLLBACK_COMPLETE|The following resource|(?i:\bstack(?:status)?\b)"
)
_OF_A_RESOURCE = re.compile(
    rf"{_STATE.pattern}:?{_BETWEEN}(?:\w{{1,255}} +\(?)?(?!{STACK_TYPE}\b)\w{{1,64}}::"
)
_TIMES = ("timestamp", "lastupdatedtimestamp", "deletiontime", "lastupdatedtime")


@dataclass(frozen=True)
class _Stalled(StuckStack):
    """The input may be old, or leave out the resources, so it proves less than the account does."""

    since: str = ""

    @property
    def summary(self) -> str:
        return plain(
            f"The stack {self.name} is in {self.status}, and shows no progress since {self.since}.", 400
        )


def stack_in_message(text: str) -> StuckStack | None:
    if not _STATE.search(text) or not _OF_A_STACK.search(text):
        return None
    # A rollback's outcome comes after the failures that led to it.
    states = _STATE.findall(_OF_A_RESOURCE.sub("", text))
    outcomes = [each for each in states if "ROLLBACK" in each]
    if not states or (not outcomes and "UPDATE_ROLLBACK_COMPLETE" in text):
        return None
    names = next(filter(None, (set(re.findall(each, text)) for each in _NAMED)), set[str]())
    arn = _ARN.search(text)
    return StuckStack(names.pop() if len(names) == 1 else "", arn[1] if arn else "", (outcomes or states)[0])


def is_of_a_stack(record: Record) -> bool:
    return any(key in record for key in ("stackstatus", "resourcestatus", "status-details"))


def items_in_stack_records(records: Sequence[Record]) -> Iterator[Item]:
    """Stacks, their resources or their events, with keys in lower case. Events come newest first."""
    by_stack: dict[str, list[Record]] = {}
    for record in records:
        by_stack.setdefault(_text(record, "stackid", "stack-id", "stackname"), []).append(record)
    for stack_id, group in by_stack.items():
        name = stack_name(stack_id)
        latest: dict[str, Resource] = {}
        for resource in map(_resource, group):
            latest.setdefault("" if resource.logical_id == name else resource.logical_id, resource)
        own, failed = latest.pop("", None), failed_among(list(latest.values()))
        arn = _ARN.match(root := _text(group[0], "rootid") or stack_id)
        if own and own.status in DELETING and (since := _still_since(group)):
            waiting = tuple(e for e in latest.values() if e.status in ("DELETE_IN_PROGRESS", "DELETE_FAILED"))
            stalled = _Stalled(
                stack_name(root), arn[1] if arn else "", own.status, own.reason, waiting, since
            )
            finding = Classification(Cause.UNKNOWN, " ".join(stalled.evidence))
            yield Item(finding, plain(name, 255) or None, stack=stalled)
        elif own and own.status in AT_REST:
            stuck = StuckStack(stack_name(root), arn[1] if arn else "", own.status, own.reason, failed)
            cause = classify_message(failed[0].reason if failed else own.reason).cause
            finding = Classification(
                Cause.UNKNOWN if cause is Cause.BENIGN else cause, " ".join(stuck.evidence)
            )
            yield Item(finding, plain(name, 255) or None, stack=stuck)
        elif failed:
            yield from (Item(classify_message(each.reason), plain(each.logical_id, 255)) for each in failed)
        else:
            state = f"The stack {name} is in {own.status}" if own else "No resource has failed"
            settled = not own or own.status.endswith("_COMPLETE")
            yield Item(Classification(Cause.BENIGN if settled else Cause.UNKNOWN, plain(state, 400)))


def _still_since(records: Sequence[Record]) -> str:
    """The last time in the records, if it is long enough ago."""
    try:
        last = max(datetime.fromisoformat(_text(each, *_TIMES)).astimezone(UTC) for each in records)
    except (ValueError, OverflowError):
        return ""
    return f"{last:%Y-%m-%d %H:%M} UTC" if datetime.now(UTC) - last >= DELETE_PATIENCE else ""


def _resource(record: Record) -> Resource:
    details = record.get("status-details")
    record = {**record, **details} if isinstance(details, dict) else record
    return Resource(
        _text(record, "logicalresourceid", "logical-resource-id"),
        _text(record, "resourcetype", "resource-type"),
        _text(record, "stackstatus", "resourcestatus", "status").upper(),
        _text(record, "stackstatusreason", "resourcestatusreason", "status-reason"),
    )


def _text(record: Record, *keys: str) -> str:
    return next((value for key in keys if isinstance(value := record.get(key), str) and value), "")
