"""`explain` names the right stack and state in each tool's output, or no stack at all."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from ecs_medic.cli.inputs import UnreadableInput, read_items

ARN = "arn:aws:cloudformation:eu-west-1:111122223333:stack/Shop/0a1b2c3d-1111-2222-3333-444455556666"
OTHER = ARN.replace("Shop", "Other")
TYPE = "AWS::CloudFormation::Stack"
STUCK = "UPDATE_ROLLBACK_FAILED"
CDK_FAILURE = "Shop | 2/5 | 9:00:02 AM | UPDATE_FAILED        | AWS::ECS::Service | Service timed out\n"


def stacks_in(given):
    text = given if isinstance(given, str) else json.dumps(given, default=str)
    return [(item.stack.name, item.stack.status) for item in read_items(text.encode()) if item.stack]


@pytest.mark.parametrize(
    ("text", "name", "state"),
    [
        (
            f"Shop | 3/5 | 9:01:02 AM | {STUCK} | {TYPE} | Shop The following resource(s) failed",
            "Shop",
            STUCK,
        ),
        (f"Shop |   3 | 21:01:02 | {STUCK} | {TYPE} | Db.NestedStack/Db.NestedStackResource", "Shop", STUCK),
        (f"{CDK_FAILURE}Shop | 3/5 | 9:01:02 AM | {STUCK} | {TYPE} | Shop", "Shop", STUCK),
        (f" 3/5 | 9:01:02 PM | {STUCK} | {TYPE} | Shop", "Shop", STUCK),
        (f" 3/5 | 9:01:02 PM | {STUCK}", "", STUCK),
        (f"{STUCK}      {TYPE}      Shop      The following", "Shop", STUCK),
        (f"CloudFormation - {STUCK} - {TYPE} - shop-dev", "shop-dev", STUCK),
        (f"DELETE_FAILED: shop-dev ({TYPE})", "shop-dev", "DELETE_FAILED"),
        (f"{STUCK} Shop {TYPE} Mon Jan 04 2027", "Shop", STUCK),
        (f"2027-01-04 09:01:02 UTC+0100\tShop\t{STUCK}\tThe following resource(s) failed", "Shop", STUCK),
        (f"Shop\t{TYPE}\tDELETE_FAILED\tThe following resource(s) failed", "Shop", "DELETE_FAILED"),
        (
            f"The stack named Shop failed to deploy: {STUCK}: Embedded stack {OTHER} was not updated",
            "Shop",
            STUCK,
        ),
        (f"{OTHER} UPDATE_COMPLETE\n{ARN} DELETE_FAILED", "", "DELETE_FAILED"),
        (
            'For expression "Stacks[].StackStatus" we matched expected path: "DELETE_FAILED"',
            "",
            "DELETE_FAILED",
        ),
    ],
)
def test_the_stack_is_named_or_left_blank(text, name, state):
    assert stacks_in(text) == [(name, state)]


def test_a_resource_s_failure_is_not_the_stack_s_state():
    assert (
        stacks_in(f"{CDK_FAILURE}Shop | 3/5 | 9:01:02 AM | UPDATE_ROLLBACK_IN_PROGRESS | {TYPE} | Shop") == []
    )
    assert stacks_in("Service UPDATE_FAILED\nShop UPDATE_ROLLBACK_COMPLETE") == []


def test_list_stacks_gives_only_the_stuck_ones():
    states = {OTHER: "UPDATE_COMPLETE", ARN: STUCK, ARN + "0": "DELETE_COMPLETE"}
    listed = [{"StackId": arn, "StackStatus": state} for arn, state in states.items()]
    assert stacks_in({"StackSummaries": listed}) == [("Shop", STUCK)]


@pytest.mark.parametrize(
    "text",
    [
        f"STACKSUMMARIES\t2027-01-04\t{ARN}\tShop\t{STUCK}",
        "StackSummaries:\n- StackName: Shop",
        "|  ListStacks  |",
    ],
)
def test_a_list_in_another_format_is_asked_for_as_json(text):
    with pytest.raises(UnreadableInput, match="--output json"):
        stacks_in(text)


@pytest.mark.parametrize(("minutes", "found"), [(40, [("Shop", "DELETE_IN_PROGRESS")]), (5, [])])
def test_a_deletion_is_stuck_once_nothing_has_moved_for_half_an_hour(minutes, found):
    moved, began = (datetime.now(UTC) - timedelta(minutes=each) for each in (minutes, 90))
    stack = {"StackId": ARN, "StackStatus": "DELETE_IN_PROGRESS", "LastUpdatedTime": began}
    assert stacks_in({"Stacks": [stack | {"DeletionTime": moved}]}) == found
    event = {"StackId": ARN, "ResourceStatus": "DELETE_IN_PROGRESS"}
    events = [
        event | {"LogicalResourceId": id, "Timestamp": at} for id, at in (("Db", moved), ("Shop", began))
    ]
    assert stacks_in({"StackEvents": events}) == found
