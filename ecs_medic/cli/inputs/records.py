"""Find the tasks and events in ECS's JSON: API replies, EventBridge events and parts of either."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from ecs_medic.cli.inputs.item import Item
from ecs_medic.cli.inputs.pasted import is_filler
from ecs_medic.cli.inputs.stacks import is_of_a_stack, items_in_stack_records
from ecs_medic.diagnosis.classify import Classification, classify_message, classify_task
from ecs_medic.model.vocabulary import Cause
from ecs_medic.text import plain, redact

Record = Mapping[str, Any]

_TASK_KEYS = ("stoppedReason", "stopCode", "lastStatus", "desiredStatus")
_CONTAINER_KEYS = ("name", "reason", "exitCode", "healthStatus")
_HOLDERS = (
    *("services", "service", "tasks", "task", "events", "servicedeployments", "records", "failures"),
    *("stacks", "stacksummaries", "stackevents", "stackresources", "stackresourcesummaries"),
)
_TIME_KEYS = ("stoppedat", "stoppingat", "time", "updatedat", "createdat", "timestamp")


def items_in_document(value: object, subject: str | None = None) -> Iterator[Item]:
    if isinstance(value, list) and all(isinstance(e, dict) and is_of_a_stack(_lower_keys(e)) for e in value):
        yield from items_in_stack_records([_lower_keys(each) for each in value])
    elif isinstance(value, list):
        for each in value:
            # --query puts ids and times beside the messages.
            if not (isinstance(each, str) and is_filler(each)):
                yield from items_in_document(each, subject)
    elif isinstance(value, str):
        yield Item(classify_message(value), subject)
    elif isinstance(value, dict):
        yield from _items_in_record(_lower_keys(value), subject)


def _items_in_record(record: Record, subject: str | None) -> Iterator[Item]:
    if isinstance(record.get("detail"), dict):
        yield from _items_in_event(record)
    elif is_of_a_stack(record):
        yield from items_in_stack_records([record])
    elif "eventname" in record:
        yield Item(_event_finding(record), subject, _time(record))
    elif "servicename" in record or "deployments" in record:
        yield from _items_in_service(record)
    elif _is_task(record):
        yield Item(classify_task(_task(record)), _name(record.get("taskarn")), _time(record))
    elif held := [record[key] for key in _HOLDERS if isinstance(record.get(key), list | dict)]:
        for each in held:
            yield from items_in_document(each, subject)
    elif "exitcode" in record:
        yield Item(classify_task(_task({"containers": [record]})), subject)
    elif text := _first_text(record, "message", "body", "statusreason", "rolloutstatereason", "reason"):
        yield from _items_in_message(text, record, subject)
    elif "message" in record:
        yield Item(Classification(Cause.UNKNOWN, "The event has no message"), subject, _time(record))


def _items_in_message(text: str, record: Record, subject: str | None) -> Iterator[Item]:
    # SNS, SQS and CloudWatch Logs carry an event as a string.
    if text.startswith("{") and (inner := list(items_in_document(_parsed(text)))):
        yield from inner
        return
    if text.upper() == "MISSING":
        text = "ECS did not find it: check the cluster and Region. A stopped task is kept for about an hour"
    yield Item(classify_message(text), subject or _name(record.get("arn")), _time(record))


def _items_in_event(event: Record) -> Iterator[Item]:
    resources = event.get("resources")
    subject = _name(resources[0]) if isinstance(resources, list) and resources else None
    for item in _items_in_record(_lower_keys(event["detail"]), subject):
        yield replace(item, subject=item.subject or subject, time=_time(event) or item.time)


def _event_finding(detail: Record) -> Classification:
    name = classify_message(_first_text(detail, "eventname"))
    reason = _first_text(detail, "reason", "statusreason")
    finding = classify_message(reason) if reason else name
    if finding.cause is Cause.UNKNOWN and name.cause is not Cause.BENIGN:
        return Classification(name.cause, finding.evidence)
    if finding.cause is Cause.BENIGN and _first_text(detail, "eventtype").upper() in ("WARN", "ERROR"):
        return Classification(Cause.UNKNOWN, finding.evidence)
    return finding


def _items_in_service(service: Record) -> Iterator[Item]:
    name = _name(service.get("servicename"))
    events = list(items_in_document(service.get("events") or [], name))
    deployments = _records(service.get("deployments"))
    # A failure may be older than the last hundred events, which are all that ECS keeps.
    failed = [each for each in deployments if _first_text(each, "rolloutstate").upper() == "FAILED"]
    items = events + list(items_in_document(failed if events else deployments, name))
    yield from items or [Item(Classification(Cause.UNKNOWN, "The service has no events"), name)]


def _is_task(record: Record) -> bool:
    if "exitcode" in record and "containers" not in record and "stoppedreason" not in record:
        return False
    return "containers" in record or any(key.lower() in record for key in _TASK_KEYS)


def _task(record: Record) -> dict[str, Any]:
    containers = _records(record.get("containers"))
    task = {key: record.get(key.lower()) for key in _TASK_KEYS}
    task["stoppedReason"] = _first_text(record, "stoppedreason", "reason")
    task["containers"] = [{key: each.get(key.lower()) for key in _CONTAINER_KEYS} for each in containers]
    return task


def _records(value: object) -> list[Record]:
    return [_lower_keys(each) for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _lower_keys(record: Record) -> Record:
    """Step Functions and PowerShell capitalise the keys, and PowerShell wraps each enumerated value."""
    return {
        key.lower(): value["Value"] if isinstance(value, dict) and list(value) == ["Value"] else value
        for key, value in record.items()
    }


def _first_text(record: Record, *keys: str) -> str:
    texts = (value.strip() for key in keys if isinstance(value := record.get(key), str))
    return next(filter(None, texts), "")


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return None


def _name(arn: object) -> str | None:
    return plain(arn.rpartition("/")[2], 255) or None if isinstance(arn, str) else None


def _time(record: Record) -> str | None:
    value = next((record[key] for key in _TIME_KEYS if record.get(key)), None)
    if isinstance(value, int | float) and 0 < value < 1e13:
        seconds = value / 1000 if value > 1e11 else value
        return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
    return redact(plain(value, 64)) if isinstance(value, str) else None
