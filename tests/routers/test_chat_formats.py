"""ChatRouter's output formats: labels, tools and confidence."""

import json
import math
import re

import pytest

from pytest_routecontract import ChatRouter
from pytest_routecontract.core.answers import Usage
from pytest_routecontract.core.errors import RouterError

SCHEMA = {"type": "object", "properties": {"door": {"type": "string"}}}
LOCK = {"type": "function", "function": {"name": "lock", "description": "Lock a door", "parameters": SCHEMA}}
SHAPES = {
    "openai": LOCK,
    "anthropic": {"name": "lock", "description": "Lock a door", "input_schema": SCHEMA},
    "mcp": {"name": "lock", "description": "Lock a door", "inputSchema": SCHEMA},
}


def call(name, **arguments):
    return {"type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


@pytest.fixture
def router(server):
    with ChatRouter(server.url, model="m", answer="tool") as router:
        yield router


@pytest.mark.parametrize("shape", SHAPES)
def test_tools_in_any_shape_are_sent_and_every_call_is_read(server, router, shape):
    server.says(None, "tool_calls", tool_calls=[call("lock", door="front"), call("lock", door="back")])
    decision = router("lock both doors", tools=[SHAPES[shape]])
    assert [(one.intent, one.slots["door"]) for one in decision.calls] == [("lock", "front"), ("lock", "back")]
    assert (server.seen[0]["body"]["tools"], server.seen[0]["body"]["tool_choice"]) == ([LOCK], "auto")


def test_a_real_servers_reply_with_no_call_is_an_answer(server, router):
    server.replays("llama_tooltemplate_tool_call_fewshot_none")
    decision = router("tell me a joke", tools=[LOCK])
    assert (decision.calls, decision.clarify, decision.invalid) == ((), False, None)


# Labels


LABELS = ["reminder", "query", "fact", "note", "act", "chat", "system"]


@pytest.fixture
def route(server):
    return lambda labels=LABELS, **options: ChatRouter(server.url, labels=labels, **options)("remind me")


@pytest.mark.parametrize(
    ("exchange", "answer"),
    [
        ("llama_json_schema_enum", "schema"),
        ("ollama_json_schema_enum", "schema"),
        ("llama_route_ru_0", "schema"),  # a whole object, then white space up to the token limit
        ("llama_grammar", "grammar"),
        ("llama_thinktemplate_grammar", "grammar"),  # in the reasoning field
        ("llama_logprobs_no_grammar", "token"),  # "rem"
    ],
)
def test_reads_real_answers(server, route, exchange, answer):
    server.replays(exchange)
    decision = route(answer=answer)
    assert (decision.intent, decision.invalid, decision.clarify) == ("reminder", None, False)
    assert decision.request == server.seen[0]["body"]


@pytest.mark.parametrize(
    ("exchange", "answer", "cause"),
    [
        ("llama_truncated_max_tokens", "schema", "truncated at the token limit"),
        ("ollama_truncated_max_tokens", "schema", "truncated at the token limit"),
        ("llama_truncated_mid_utf8", "token", "truncated at the token limit"),
        ("llama_thinktemplate_json_schema", "schema", "truncated while the model was thinking"),
        ("llama_thinktemplate_reasoning_truncated", "token", "truncated while the model was thinking"),
        ("llama_grammar_invalid", "grammar", "unknown label: 'remind me to call mom tomorrow'"),
        ("ollama_grammar_ignored", "grammar", "truncated at the token limit: 'Reminder: the user"),
        ("llama_unconstrained", "schema", "not a JSON object"),
        ("ollama_context_overflow", "schema", "empty"),
        ("llama_tooltemplate_tool_call_fewshot_required", "tool", "unknown label: 'close_blinds'"),
    ],
)
def test_real_invalid_answers_are_invalid_with_their_cause(server, route, exchange, answer, cause):
    server.replays(exchange)
    decision = route(answer=answer)
    assert decision.invalid.startswith(cause)
    assert decision.intent is None
    assert not decision.refused
    assert Usage.read(decision.usage).input_tokens > 0


@pytest.mark.parametrize(
    ("exchange", "answer", "field"),
    [("llama_json_schema_enum", "schema", "response_format"), ("llama_grammar", "grammar", "grammar")],
)
def test_sends_the_constraint_that_the_real_server_honoured(server, route, exchange, answer, field):
    recorded = server.replays(exchange)
    assert route(answer=answer, unclear="clarify").request[field] == recorded[field]


@pytest.mark.parametrize(
    "content",
    [
        '```json\n{"intent": "note"}\n```',
        '```JSON\r\n{"intent": "note"}\r\n```',
        "```text\nnote\n```",
        "```note\n```",
        '<think>act? no.</think>\n{"intent": "note"}',
        '{"intent": "Note", "why": "act"}',
        ' "Note".\n',
        "**note**",
    ],
)
def test_reads_an_answer_in_its_usual_wrappings(server, route, content):
    server.says(content)
    assert route().intent == "note"


@pytest.mark.parametrize(
    ("content", "finish_reason", "message", "cause"),
    [
        ('{"intent": "weather"}', "stop", {}, "unknown label: 'weather'"),
        ('{"label": "note"}', "stop", {}, 'no label under "intent"'),
        ('{"intent": "note", "slots": [1]}', "stop", {}, "the slots are not"),
        ("not a note", "stop", {}, "not a JSON object"),
        ("rem", "length", {}, "truncated"),
        pytest.param('{"intent": ' + "[" * 100_000, "length", {}, "truncated", id="endless brackets"),
        ("<think>note", "length", {}, "truncated while the model was thinking"),
        ("", "length", {"reasoning": "note"}, "truncated while the model was thinking"),
        (None, "stop", {"refusal": "I can't help."}, "the model declined"),
        (None, "content_filter", {}, "the model declined"),
        (None, "length", {"tool_calls": [{"function": {"name": "note", "arguments": '{"a": "'}}]}, "truncated"),
    ],
)
def test_never_guesses_at_a_label(server, route, content, finish_reason, message, cause):
    server.says(content, finish_reason, **message)
    assert route().invalid.startswith(cause)


def test_the_answer_wins_over_the_reasoning(server, route):
    server.says("note", reasoning="act").says(None, reasoning="act")
    assert [route().intent, route().intent] == ["note", "act"]


def test_one_token_must_tell_the_labels_apart(server, route):
    server.says("light", "length")
    decision = route(["light", "light_off"], answer="token")
    assert decision.invalid == "truncated: 'light' begins both light and light_off"
    assert decision.request["max_tokens"] == 1


def test_slots_in_a_strict_schema(server, route):
    server.says('{"intent": "reminder", "slots": {"time": "07:00", "count": 0, "room": null}}')
    decision = route(slots={"time": None, "count": {"type": "integer"}, "room": None})
    assert decision.slots == {"time": "07:00", "count": 0}
    slots = decision.request["response_format"]["json_schema"]["schema"]["properties"]["slots"]
    assert slots["required"] == ["time", "count", "room"]
    assert slots["properties"]["count"] == {"anyOf": [{"type": "integer"}, {"type": "null"}]}


def test_a_tool_call_gives_the_label_and_its_slots(server, route):
    server.replays("llama_tooltemplate_tool_call_fewshot_required")
    decision = route({"close_blinds": "Close them."}, answer="tool", slots=["room"])
    assert (decision.intent, decision.slots) == ("close_blinds", {"room": "kitchen"})
    assert [tool["function"]["name"] for tool in decision.request["tools"]] == ["close_blinds", "unclear"]


@pytest.mark.parametrize(
    ("exchange", "answer", "logprob"),
    [
        ("llama_logprobs_json_schema", "schema", -0.05 - 0.10),  # rem + inder, and none of the JSON around them
        ("ollama_logprobs_json_schema", "schema", -0.04 - 0.09),
        ("llama_logprobs_grammar", "grammar", -1.13 - 0.09 - 5.33),
        ("llama_logprobs_no_grammar", "token", -1.13),
    ],
)
def test_confidence_is_the_probability_of_the_label(server, route, exchange, answer, logprob):
    server.replays(exchange)
    decision = route(answer=answer, logprobs=True)
    assert decision.request["logprobs"] is True
    assert math.log(decision.confidence) == pytest.approx(logprob, abs=0.015)


def test_confidence_of_a_cyrillic_label(server, route):
    server.replays("llama_logprobs_cyrillic")
    assert math.log(route(["ёжик щёлк"], answer="grammar").confidence) == pytest.approx(-46.4, abs=0.05)


@pytest.mark.parametrize("exchange", ["llama_grammar", "llama_logprobs_post_sampling"])
def test_no_logprobs_means_no_confidence(server, route, exchange):
    server.replays(exchange)
    assert route(answer="grammar", logprobs=True).confidence is None
    with pytest.raises(RouterError, match="gave no logprobs"):
        route(answer="grammar", min_score=0.5)


def test_any_label_becomes_a_tool_name_and_comes_back(server):
    labels = ["faq/ask_name", "faq.ask_name", "faq_ask_name", "a/b", "a b", "погода", "свет", "x" * 70, "x" * 71]

    def call(handler):
        tool = handler.body["tools"][int(handler.body["messages"][-1]["content"])]
        handler.send({"choices": [{"message": {"tool_calls": [{"function": {"name": tool["function"]["name"]}}]}}]})

    router = ChatRouter(server.does(call).url, labels=labels, answer="tool", unclear=None)
    assert [router(str(index)).intent for index in range(len(labels))] == labels
    tools = [tool["function"] for tool in server.seen[0]["body"]["tools"]]
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", tool["name"]) for tool in tools)
    assert all(label in (tool["name"], tool["description"]) for label, tool in zip(labels, tools, strict=True))
    assert [tool["name"] for tool in tools[2:4]] == ["faq_ask_name", "a_b"]
