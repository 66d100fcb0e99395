"""Chat transcripts, ADK's eval sets and OpenTelemetry's spans as cases."""

import json

import pytest

FAN = {"text": "fan to 3", "calls": [{"intent": "fan", "slots": {"level": 3}}]}
THANKS = {
    "text": "thanks",
    "history": [{"role": "user", "content": "fan to 3"}, {"role": "assistant", "content": "Done."}],
    "calls": [],
}


def user(content):
    return {"role": "user", "content": content}


def says(content):
    return {"role": "assistant", "content": content}


def calls(name="fan", arguments='{"level": 3}'):
    call = {"id": "1", "type": "function", "function": {"name": name, "arguments": arguments}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def gemini(role, **part):
    return {"role": role, "parts": [part]}


RESULT = {"role": "tool", "tool_call_id": "1", "content": "ok"}
GEMINI_CALL = gemini("model", function_call={"name": "fan", "args": {"level": 3}})
GEMINI_RESULT = gemini("user", function_response={"name": "fan", "response": {}})
FIRST_TURNS = {
    "chat": [{"role": "system", "content": "Be brief."}, user("fan to 3"), calls(), RESULT],
    "responses": [
        user([{"type": "input_text", "text": "fan to 3"}]),
        {"type": "reasoning", "summary": []},
        {"type": "function_call", "call_id": "1", "name": "fan", "arguments": '{"level": 3}'},
        {"type": "function_call_output", "call_id": "1", "output": "ok"},
    ],
    "anthropic": [
        user("fan to 3"),
        says([{"type": "tool_use", "id": "1", "name": "fan", "input": {"level": 3}}]),
        user([{"type": "tool_result", "tool_use_id": "1", "content": "x" * 200_000}]),
    ],
    "gemini": [gemini("user", text="fan to 3"), GEMINI_CALL, GEMINI_RESULT],
    "webmcp": [
        {"role": "user", "type": "message", "content": "fan to 3"},
        {"role": "model", "type": "functioncall", "name": "fan", "arguments": {"level": 3}},
        {"role": "user", "type": "functionresponse", "name": "fan", "response": {"result": "ok"}},
    ],
    "langchain": [
        {"type": "human", "data": {"content": "fan to 3"}},
        {"type": "ai", "data": {"content": "", "tool_calls": [{"name": "fan", "args": {"level": 3}, "id": "1"}]}},
        {"type": "tool", "data": {"content": "ok"}},
    ],
}


def jsonl(*transcripts):
    return "\n".join(json.dumps({"messages": messages}) for messages in transcripts)


@pytest.mark.parametrize("api", FIRST_TURNS)
def test_each_message_of_the_user_is_a_case(read, api):
    messages = [*FIRST_TURNS[api], says("Done."), user("thanks"), says("Any time.")]
    assert read("c.jsonl", jsonl(messages)) == [FAN, THANKS]


def test_where_a_file_may_keep_its_messages(read):
    messages = [user("fan to 3"), calls()]
    for document in (messages, [messages], {"messages": messages}, {"runs": [{"conversation": messages}]}):
        assert read("c.json", json.dumps(document)) == [FAN]
    assert read("c.tsv", f"time\tmessages\n9:00\t{json.dumps(messages)}") == [FAN]
    assert read("c.json", json.dumps([{"input": json.dumps(messages)}]), "columns: {text: input}") == [FAN]
    assert read("c.json", json.dumps([{"log": messages}]), "columns: {text: log}") == [FAN]


def test_the_records_own_keys_go_to_each_case(load):
    tools = [{"type": "function", "function": {"name": "fan", "parameters": {"type": "object"}}}]
    record = {"id": "a", "tools": tools, "messages": [user("fan to 3"), calls(), user("thanks"), says("ok")]}
    cases = load("cases: c.jsonl", {"c.jsonl": json.dumps(record)}).cases
    assert {case_id: list(case.tools) for case_id, case in cases.items()} == {"a": tools, "a-2": tools}


def test_the_records_own_answer_is_for_the_last_message(read):
    record = {"messages": [user("fan to 3"), says("Done."), user("thanks"), calls()], "expected_tools": []}
    assert read("c.jsonl", json.dumps(record)) == [THANKS]


def test_an_argument_is_never_a_matcher(read):
    [case] = read("c.jsonl", jsonl([user("find"), calls("find", '{"name": "*", "age": {"$gt": 5}}')]))
    assert case["calls"][0]["slots"] == {"name": {"$exact": "*"}, "age": {"$exact": {"$gt": 5}}}


@pytest.mark.parametrize(
    ("messages", "words"),
    [
        ([user("a")], "because no reply follows"),
        ([user("a"), says("")], "because the reply is empty"),
        ([user("a"), calls(arguments="{")], "because the reply is no answer: the arguments of fan"),
        ([user("a"), says([{"type": "hologram"}])], "because the reply is no answer: the reply has an item"),
        ([user("a"), {"role": "assistant", "refusal": "not a"}], "because the model declined"),
        ([user([{"type": "image_url"}]), calls()], "because the message holds more than text"),
    ],
)
def test_what_is_left_out_is_counted(load, refusal, messages, words):
    suite = load("cases: c.jsonl", {"c.jsonl": jsonl(FIRST_TURNS["chat"], messages)})
    [note] = suite.notes
    assert len(suite.cases) == 1
    assert note.startswith(f"c.jsonl:2: 1 of 2 user messages left out, {words}")
    assert words in refusal("cases: c.jsonl", {"c.jsonl": jsonl(messages)})


def test_a_call_after_a_tools_result_is_not_expected(load, read):
    assert read("c.jsonl", jsonl([*FIRST_TURNS["chat"], calls("lamp")])) == [FAN]
    assert load("cases: c.jsonl").notes == []


def test_replies_that_may_be_labels(refusal, read):
    content = jsonl([user("hi"), says("greet")])
    as_labels, as_talk = refusal("cases: c.jsonl", {"c.jsonl": content}).split("`")[1::2]
    assert read("c.jsonl", content, as_labels) == [{"text": "hi", "intent": "greet"}]
    assert read("c.jsonl", content, as_talk) == [{"text": "hi", "calls": []}]


def test_one_file_of_a_glob_may_have_no_call(load):
    files = {"in/a.jsonl": jsonl([user("hi"), says("Hello.")]), "in/b.jsonl": jsonl(FIRST_TURNS["chat"])}
    assert [len(case.calls) for case in load("cases: in/*.jsonl", files).cases.values()] == [0, 1]


def test_a_reply_with_no_weight_is_not_expected(load):
    messages = [user("is it on?"), calls() | {"weight": 0}, RESULT, user("no!"), says("Sorry.") | {"weight": 1}]
    suite = load("cases: c.jsonl", {"c.jsonl": jsonl(messages)})
    assert [(case.text, case.calls) for case in suite.cases.values()] == [("no!", ())]
    assert "its weight is 0" in suite.notes[0]


@pytest.mark.parametrize(
    "message",
    [
        user([{"type": "tool_result", "tool_use_id": "1", "content": "ok"}, {"type": "text", "text": "thanks"}]),
        user([{"toolResult": {"toolUseId": "1"}}, {"text": "thanks"}]),
        {"role": "user", "parts": [{"type": "tool_call_response", "id": "1"}, {"type": "text", "content": "thanks"}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "fan"}}, {"text": "thanks"}]},
    ],
)
def test_a_text_beside_a_result_is_a_message_of_the_user(read, message):
    content = jsonl([user("fan to 3"), calls(), message, says("Any time.")])
    assert read("c.jsonl", content) == [FAN, THANKS | {"history": THANKS["history"][:1]}]


def test_a_message_with_no_text_is_in_no_history(read):
    messages = [user(""), user([{"type": "image_url"}]), user("fan to 3"), calls()]
    assert read("c.jsonl", jsonl(messages)) == [FAN]


@pytest.mark.parametrize(
    "message",
    [
        {"role": "customer", "content": "hello"},
        {"role": "user", "said": "hello"},
        {"role": "user", "type": "observation", "content": "4 trains"},
        {"role": "user", "content": "what is this?", "images": ["a.png"]},
        {"role": "assistant", "content": "On it.", "toolInvocations": [{"toolName": "fan"}]},
        {"role": "assistant", "content": "On it.", "tool": "fan"},
        {"speaker": "bot", "text": "hello", "name": "a"},
    ],
)
def test_a_message_that_is_not_known_whole_is_refused(refusal, message):
    content = jsonl([*FIRST_TURNS["chat"], message])
    assert refusal("cases: c.jsonl", {"c.jsonl": content}).startswith("c.jsonl:1: cannot read a message")


@pytest.mark.parametrize(
    "steps",
    [
        {"invocation_events": [{"author": "a", "content": GEMINI_CALL}, {"author": "a", "content": GEMINI_RESULT}]},
        {"toolUses": [{"name": "fan", "args": {"level": 3}}], "intermediateResponses": []},
    ],
)
def test_adk(read, steps):
    def turn(text, steps, reply):
        user_content, final = gemini("user", text=text), gemini("model", text=reply)
        return {"user_content": user_content, "intermediate_data": steps, "final_response": final}

    case = {"eval_id": "a", "conversation": [turn("fan to 3", steps, "Done."), turn("thanks", {}, "Any time.")]}
    assert read("home.evalset.json", json.dumps({"eval_set_id": "home", "eval_cases": [case]})) == [FAN, THANKS]


def wrapped(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": [{"key": key, "value": wrapped(item)} for key, item in value.items()]}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(wrapped, value))}}
    return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}


def span(start, sent, reply, operation="chat", encode=json.dumps, trace="t1", **more):
    values = {
        "gen_ai.operation.name": operation,
        "gen_ai.input.messages": encode(sent),
        "gen_ai.output.messages": encode([reply]),
    }
    attributes = wrapped(values)["kvlistValue"]["values"]
    return {"traceId": trace, "startTimeUnixNano": str(start), "attributes": attributes, **more}


def export(*spans):
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})


def text(role, content, **more):
    return {"role": role, "parts": [{"type": "text", "content": content}], **more}


ASKED = [text("system", "Be brief."), text("user", "fan to 3")]
CALLED = {
    "role": "assistant",
    "parts": [{"type": "tool_call", "id": "1", "name": "fan", "arguments": {"level": 3}}],
    "finish_reason": "tool_call",
}
RETURNED = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "1", "response": "ok"}]}
DONE = text("assistant", "Done.", finish_reason="stop")


@pytest.mark.parametrize("encode", [json.dumps, list])
def test_spans(load, read, encode):
    first = [
        span(4, [*ASKED, CALLED, RETURNED], DONE, encode=encode),
        span(3, ASKED, CALLED, encode=encode),
        span(2, ASKED, text("assistant", "It is safe."), encode=encode),
        span(1, ASKED, DONE, "invoke_agent", encode),
        {"traceId": "t1", "name": "GET /"},
    ]
    second = span(5, [*ASKED, CALLED, RETURNED, DONE, text("user", "thanks")], DONE, encode=encode, trace="t2")
    assert read("t.json", export(*first, second)) == [FAN, THANKS]
    assert read("t.json", f"{export(*first)}\n{export(second)}\n") == [FAN, THANKS]
    assert load("cases: t.json").notes == []


def test_messages_in_an_event(read):
    event = span(1, ASKED, CALLED, encode=list)
    assert read("t.json", export({"traceId": "t1", "events": [event]})) == [FAN]
    assert read("t.jsonl", json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": [event]}]}]})) == [FAN]


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (span(2, ASKED, DONE, trace="t2", status={"code": 2}), "the request failed"),
        (span(2, ASKED, DONE | {"finish_reason": "length"}, trace="t2"), "truncated"),
        (span(2, ASKED, DONE, trace="t2", encode=lambda value: json.dumps(value)[:20]), "not valid JSON"),
        (
            {"attributes": [{"key": "gen_ai.operation.name", "value": wrapped("chat")}]},
            "no message of the user in gen_ai",
        ),
    ],
)
def test_a_span_that_gives_no_case_is_counted(load, other, words):
    suite = load("cases: t.json", {"t.json": export(span(1, ASKED, CALLED), other)})
    [note] = suite.notes
    assert (len(suite.cases), "1 of 2 " in note, words in note) == (1, True, True)


def test_spans_with_no_content(refusal):
    assert "no span has the attribute gen_ai.input.messages" in refusal("cases: t.json", {"t.json": export({})})
