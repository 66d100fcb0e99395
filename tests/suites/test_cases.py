"""A row with `unreviewed` is no case."""

from pathlib import Path

import pytest

from pytest_routecontract.suites.load import load_suite


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.csv", "text,intent,Unreviewed\nhi,greet, \nhmm,,not sure"),
        ("c.yaml", "- {text: hi, intent: greet, unreviewed: null}\n- {text: hmm, unreviewed: true}"),
        ("c.jsonl", '{"text": "hi", "intent": "greet", "unreviewed": false}\n{"text": "hmm", "unreviewed": "why"}'),
    ],
)
def test_a_draft_waits_until_its_cell_is_cleared(load, name, content):
    suite = load(
        f"cases: [{name}, {{text: inline, intent: unlisted, unreviewed: why}}]\nlabels: [greet]", {name: content}
    )
    assert [case.text for case in suite.cases.values()] == ["hi"]
    assert suite.drafts == [{"text": "hmm"}, {"text": "inline", "intent": "unlisted"}]


def test_drafts_alone_make_no_suite(refusal):
    assert "the suite has no cases, only 1 draft" in refusal("cases: {text: hi, intent: a, unreviewed: why}")
    assert len(load_suite(Path("s.routing.yaml"), may_be_empty=True).drafts) == 1


def test_no_call_and_clarify_may_stand_among_the_labels(load, refusal):
    suite = "cases: [c.csv, {text: c, intent: x, alternatives: (none)}]\nlabels: [x]"
    first, second, third = load(suite, {"c.csv": "text,intent\na,(none)\nb,(Clarify)"}).cases.values()
    assert (first.calls, second.clarify, third.alternatives[0].calls) == ((), True, ())
    assert "means no call, which has no `slots`" in refusal("cases: {text: a, intent: (none), slots: {b: c}}")
