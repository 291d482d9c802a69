"""A pattern is linear if the work at each position is bounded, or nothing after a long run can fail."""

import re
from re import _constants as op
from re import _parser

import pytest

from ecs_medic import redaction
from ecs_medic.cli import inputs
from ecs_medic.cli.inputs import pasted
from ecs_medic.diagnosis import classify, wording
from ecs_medic.diagnosis.causes import CAUSES

REPEATS = (op.MAX_REPEAT, op.MIN_REPEAT, op.POSSESSIVE_REPEAT)


def can_fail(nodes):
    return any(not (kind in REPEATS and value[0] == 0) for kind, value in nodes)


def is_linear(nodes, rest_can_fail=False):
    nodes = list(nodes)
    for index, (kind, value) in enumerate(nodes):
        later = rest_can_fail or can_fail(nodes[index + 1 :])
        if kind in REPEATS:
            least, most, body = value
            if (most is op.MAXREPEAT and later) or not is_linear(body, later or least > 1):
                return False
            continue
        inner = {op.BRANCH: lambda v: v[1], op.SUBPATTERN: lambda v: [v[3]]}.get(kind, lambda v: [])(value)
        if kind in (op.ASSERT, op.ASSERT_NOT):
            inner, later = [value[1]], True
        if not all(is_linear(each, later) for each in inner):
            return False
    return True


@pytest.fixture
def patterns(monkeypatch):
    """Every pattern in the table, in a module's constants, or compiled while input is read."""
    found = {phrase + r"\b" for entry in CAUSES.values() for sign in entry.signs for phrase in sign.phrases}
    found |= {value.pattern for value in vars(pasted).values() if isinstance(value, re.Pattern)}
    compile_pattern = re._compile
    for cached in (
        wording.compiled,
        wording.phrase_pattern,
        classify._cause_of_skeleton,
        classify.classify_message,
    ):
        cached.cache_clear()
    with monkeypatch.context() as patch:
        patch.setattr(re, "_compile", lambda each, flags: found.add(each) or compile_pattern(each, flags))
        inputs.read_items(b'{"stoppedReason": "error:a stopped by user", "containers": [{"exitCode": "1"}]}')
        inputs.read_items(b"(service a) has reached a steady state. " + b"aB" * 20)
        classify.classify_log_lines(["a"])
    return found


@pytest.mark.parametrize("pattern", [r"a.*b", r"(?:a+)+$", r"\s+x", r"(?:a|b*)c", r"a(?=.*b)"])
def test_the_check_rejects_patterns_that_backtrack(pattern):
    assert not is_linear(_parser.parse(pattern))


def test_no_pattern_can_backtrack_over_an_unbounded_run(patterns):
    assert {*redaction._PLACES, *wording._NAMED_BY_POSITION, inputs._FENCE_OR_PROMPT} <= patterns
    assert [pattern for pattern in patterns if not is_linear(_parser.parse(pattern))] == []


def test_the_text_that_the_table_reads_does_not_grow_with_the_message():
    assert len(wording.skeleton("word " * 10_000)) == len(wording.skeleton("word " * 100_000))
