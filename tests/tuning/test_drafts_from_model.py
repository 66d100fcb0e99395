"""routecontract draft --server: what a chat model is sent, and which of its drafts are kept."""

import csv
import json
from pathlib import Path

import jsonschema
import pytest

from pytest_routecontract.cli import main
from pytest_routecontract.suites.load import load_suite

TIMER = {
    "name": "set_timer",
    "description": "Starts a countdown that rings after the given time.",
    "parameters": {
        "type": "object",
        "properties": {"minutes": {"$ref": "#/$defs/Minutes"}},
        "required": ["minutes"],
        "$defs": {"Minutes": {"type": "integer", "description": "How long the person wants to wait"}},
    },
}
LAMP = {"name": "lamp", "description": "Switches a light."}
EGGS = {"text": "eggs, 7 minutes", "arguments": {"minutes": 7}}


def says(server, *messages):
    return server.says(json.dumps({"messages": messages}))


@pytest.fixture
def draft(write, server, capsys):
    def draft(*flags, status=0, out="new.jsonl", **suite):
        write({"s.routing.json": json.dumps({"tools": [TIMER]} | suite)})
        assert main(["draft", "s.routing.json", "--server", server.url, "--model", "m", "--out", out, *flags]) == status
        draft.output = "".join(capsys.readouterr())
        if not Path("new.jsonl").exists():
            return None
        return [json.loads(line) for line in Path(out).read_bytes().splitlines()]

    return draft


def test_a_tool_gets_requests_and_near_misses_which_load_once_reviewed(draft, server):
    says(server, EGGS)
    says(server, {"text": "who invented the egg timer?"})
    draft(out="new.csv")
    rows = list(csv.DictReader(Path("new.csv").read_text("utf-8-sig").splitlines()))
    assert [row["unreviewed"] for row in rows] == [
        "a model wrote it as a request for set_timer",
        "a model wrote it as a near miss of set_timer",
    ]
    with Path("new.csv").open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *((row | {"unreviewed": ""}).values() for row in rows)])
    Path("s.routing.json").write_text(json.dumps({"tools": [TIMER], "cases": "new.csv"}))
    request, near_miss = load_suite(Path("s.routing.json")).cases.values()
    assert (request.intent, request.slots, request.tags) == ("set_timer", {"minutes": 7}, ("model_written",))
    assert (near_miss.intent, near_miss.forbidden) == (None, ("set_timer",))


def test_the_model_is_sent_the_tools_with_few_cases_and_no_case(draft, server):
    says(server, EGGS)
    cases = [{"text": f"private {n}", "intent": "lamp"} for n in range(5)]
    cases += [{"text": f"private wait {n}", "intent": "set_timer"} for n in range(4)]
    draft(tools=[LAMP, TIMER], cases=cases)
    requests, near_misses = (seen["body"] for seen in server.seen)
    assert requests["model"] == "m"
    assert TIMER["description"] in near_misses["messages"][-1]["content"]
    for request in (requests, near_misses):
        examples = [json.loads(turn["content"]) for turn in request["messages"] if turn["role"] == "assistant"]
        assert [list(example) for example in examples] == [["messages"]] * 2
    assert "private" not in json.dumps([requests, near_misses])
    validator = jsonschema.Draft202012Validator(requests["response_format"]["json_schema"]["schema"])
    assert validator.is_valid({"messages": [EGGS]})
    assert not validator.is_valid({"messages": [EGGS | {"arguments": {"minutes": "seven"}}]})


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (EGGS | {"text": "Start a countdown that rings after the given time"}, "leaked from"),
        (EGGS | {"text": "I need a countdown that rings after my nap is over"}, "leaked from"),
        (EGGS | {"text": "how long the person wants to wait is 7"}, "leaked from"),
        (EGGS | {"text": "call set_timer with 7"}, "leaked from"),
        ({"text": "tea", "arguments": {"minutes": "three"}}, "with arguments that break the schema"),
        ({"text": "tea"}, "with arguments that break the schema"),
        ({"text": "tea", "arguments": [3]}, "with arguments that break the schema"),
        (EGGS | {"text": "..."}, "with no text"),
        (EGGS | {"text": "half \ud83d"}, "with no text"),
        (EGGS | {"text": "Eggs: 7 minutes!"}, "repeated"),
    ],
)
def test_a_draft_of_no_use_is_dropped_and_counted(draft, server, message, reason):
    says(server, EGGS, message)
    says(server, {"text": "time flies"})
    assert [row["text"] for row in draft()] == [EGGS["text"], "time flies"]
    assert f"left out: 1 {reason}" in draft.output


def test_replies_that_cannot_be_read_are_a_failure(draft, server):
    server.says('{"messages": [{"text": "cut', finish_reason="length").says("Sure! Here they are.")
    assert draft(status=1) is None
    assert "left out: 5 in a reply that cannot be read (truncated" in draft.output
    assert "left out: 2 in a reply that cannot be read (no JSON" in draft.output


def test_what_was_written_before_the_server_failed_is_kept(draft, server):
    says(server, EGGS).sends({"error": {"message": "no credit left"}}, 400)
    assert [row["text"] for row in draft(status=1)] == [EGGS["text"]]
    assert "no credit left" in draft.output


def test_no_more_is_requested_than_n_needs(draft, server):
    says(server, EGGS)
    assert len(draft("-n", "1", tools=[TIMER, LAMP])) == 1
    assert "lamp" not in json.dumps([seen["body"] for seen in server.seen])
    assert "Raise -n" in draft.output


def test_a_second_run_goes_on_where_the_first_stopped(draft, server):
    says(server, EGGS)
    waiting = [{"text": f"wait {n}", "intent": "set_timer", "unreviewed": "a model wrote it"} for n in range(5)]
    draft(tools=[TIMER, LAMP], cases=waiting)
    assert "cases or drafts: 1." in draft.output
    assert "set_timer" not in json.dumps([seen["body"] for seen in server.seen])


def test_a_label_that_is_no_tool_gets_no_slots(draft, server):
    says(server, EGGS)
    [row] = draft(tools=None, labels=["timer"])
    assert (row["intent"], row.get("slots")) == ("timer", None)


def test_a_key_is_sent_only_if_it_is_named(draft, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-for-a-test")
    says(server, EGGS)
    draft(out="first.csv")
    draft("--api-key-env", "OPENAI_API_KEY", "--body", '{"max_tokens": null, "seed": 1}')
    first, last = server.seen[0], server.seen[-1]
    assert (first["headers"]["authorization"], last["headers"]["authorization"]) == (
        None,
        "Bearer dummy-key-for-a-test",
    )
    assert (last["body"]["seed"], "max_tokens" in last["body"]) == (1, False)


@pytest.mark.parametrize(
    ("flags", "suite", "message"),
    [
        (["--api-key-env", "NOT_SET_ANYWHERE"], {}, "is not set"),
        (["--server", "no url"], {}, "URL cannot be read"),
        ([], {"tools": None}, "Give it `tools` or `labels`"),
    ],
)
def test_bad_input_is_refused_before_any_request(draft, server, flags, suite, message):
    draft(*flags, status=2, **suite)
    assert message in draft.output
    assert server.seen == []
