"""The reader of replies and streams, against the SDKs' own types and clients."""

import json
import typing

import httpx
import pytest
from support.model_apis import BUILDERS, anthropic_message, as_event, chat_completion, gemini_content, response
from support.replayed import ONLY, UPDATE

from pytest_routecontract import AgentRouter, Call, ChatRouter
from pytest_routecontract.core.answers import Usage
from pytest_routecontract.core.errors import RouterError
from pytest_routecontract.models.replies import FailedReply, read_reply
from pytest_routecontract.models.streams import read_body
from pytest_routecontract.running.read_answer import as_decision

CALLS = [("lights", {"room": "кухня", "on": False}), ("lock", {})]
EXPECTED = tuple(Call(*call) for call in CALLS)
MESSAGES = [{"role": "user", "content": "hi"}]


def ask_openai(url, stream, api):
    client = pytest.importorskip("openai").OpenAI(base_url=url, api_key="dummy")
    if api == "chat":
        return client, client.chat.completions.create(model="m", messages=MESSAGES, stream=stream)
    return client, client.responses.create(model="m", input="hi", stream=stream)


def ask_anthropic(url, stream, api):
    client = pytest.importorskip("anthropic").Anthropic(base_url=url, api_key="dummy")
    return client, client.messages.create(model="m", max_tokens=9, messages=MESSAGES, stream=stream)


def ask_gemini(url, stream, api):
    client = pytest.importorskip("google.genai").Client(api_key="dummy", vertexai=False, http_options={"base_url": url})
    if api == "interactions":
        return client, client.interactions.create(model="m", input="hi", stream=stream)
    generate = client.models.generate_content_stream if stream else client.models.generate_content
    return client, generate(model="m", contents="hi")


CLIENTS = {
    "chat": ask_openai,
    "responses": ask_openai,
    "anthropic": ask_anthropic,
    "gemini": ask_gemini,
    "interactions": ask_gemini,
}


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("api", CLIENTS)
def test_what_an_sdk_returns(server, monkeypatch, api, stream):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server.replies(CALLS)
    client, returned = CLIENTS[api](server.url, stream, api)
    with client:
        decision = as_decision(returned)
    assert decision.calls == EXPECTED
    assert Usage.read(decision.usage)[1:3] == (100, 20)


def test_pydantic_ai():
    messages = pytest.importorskip("pydantic_ai.messages")
    parts = [messages.ThinkingPart("hm"), *(messages.ToolCallPart(*call) for call in CALLS)]
    assert as_decision(messages.ModelResponse(parts)).calls == EXPECTED
    assert as_decision(messages.ModelResponse([messages.TextPart("Hi")])).calls == ()
    assert "truncated" in as_decision(messages.ModelResponse(parts, finish_reason="length")).invalid
    assert (
        "solar_flare"
        in as_decision(messages.ModelResponse([], provider_details={"finish_reason": "solar_flare"})).invalid
    )


@pytest.mark.parametrize("reason", ["max_output_tokens", "content_filter", "max_messages"])
def test_langchain_on_the_responses_api(server, monkeypatch, reason):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server.sends({**response("Let me", [])[0], "status": "incomplete", "incomplete_details": {"reason": reason}})
    options = {"model": "m", "base_url": server.url, "api_key": "dummy", "use_responses_api": True}
    model = pytest.importorskip("langchain_openai").ChatOpenAI(**options)
    with model.root_client:
        assert as_decision(model.invoke("hi")).invalid


@pytest.mark.parametrize("last_reason", ["tool_calls", "stop", "length"])
def test_langchain_on_a_stream_with_two_stop_reasons(server, monkeypatch, last_reason):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    *events, usage, done = chat_completion("", CALLS)[1]
    usage["choices"] = [{"index": 0, "delta": {"content": ""}, "finish_reason": last_reason}]
    server.sends("".join(map(as_event, [*events, usage, done])).encode())
    model = pytest.importorskip("langchain_openai").ChatOpenAI(base_url=server.url, api_key="dummy", streaming=True)
    decision = as_decision(model.invoke("hi"))
    assert decision.calls == (None if last_reason == "length" else EXPECTED)


@pytest.mark.parametrize("client", ["json", "responses/v1", "v1", "pydantic_ai"])
def test_a_namespace_is_part_of_the_name(server, monkeypatch, client):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    returned = response("", [("delete", {}), ("lock", {}), ("lights", {})])[0]
    returned["output"][0]["namespace"], returned["output"][1]["namespace"] = "drafts", "lock"
    server.sends(returned, headers={"content-type": "application/json"})
    if client == "pydantic_ai":
        part = pytest.importorskip("pydantic_ai.messages").ToolCallPart
        details = [(item["name"], {"namespace": item.get("namespace")}) for item in returned["output"]]
        returned = [part(name, provider_details=more) for name, more in details]
    elif client != "json":
        options = {"base_url": server.url, "api_key": "dummy", "use_responses_api": True, "output_version": client}
        returned = pytest.importorskip("langchain_openai").ChatOpenAI(**options).invoke("hi")
    assert [call.intent for call in as_decision(returned).calls] == ["drafts.delete", "lock", "lights"]


NOVA = [
    {"toolUse": {"name": "nova_code_interpreter", "input": {}, "type": "server_tool_use"}},
    {"toolResult": {"content": [{"text": "4"}], "type": "nova_code_interpreter_result"}},
]


@pytest.mark.parametrize(
    ("message", "calls"),
    [
        ({"content": "Yes.", "function_call": {"name": "", "arguments": ""}}, []),
        ({"content": [{"type": "text", "text": "Yes."}, {"type": "reference", "reference_ids": [0]}]}, []),
        ({"content": [*NOVA, {"text": "Yes."}]}, [Call("nova_code_interpreter")]),
    ],
    ids=["Snowflake", "Mistral", "Nova"],
)
def test_what_providers_send_beside_the_answer(message, calls):
    reply = read_reply({"role": "assistant", **message})
    assert (reply.text, reply.calls, reply.invalid) == ("Yes.", calls, None)


def post_with_tools(server):
    body = {"model": "m", "messages": MESSAGES, "tools": [{"type": "function", "function": {"name": "lock"}}]}
    return AgentRouter(lambda text: httpx.post(f"{server.url}/v1/chat/completions", json=body, trust_env=False))


def test_a_reply_that_is_still_in_the_background_is_an_error(server):
    with pytest.raises(RouterError, match=r"still queued\. Leave `background` out"):
        post_with_tools(server.sends(stopped_with("responses", "queued")))("hi")


# A malformed call that the server reports as an error

GROQ = {"error": {"message": "Bad call.", "code": "tool_use_failed", "failed_generation": "<function=lock"}}


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (GROQ, 400),
        ({"error": {"message": "Bad JSON.", "code": "json_validate_failed", "failed_generation": ""}}, 400),
        ({"error": {"message": "Provider returned error", "code": 400, "metadata": {"raw": json.dumps(GROQ)}}}, 200),
        ({"error": {"message": "error parsing tool call: raw='{', err=unexpected end of JSON input"}}, 500),
        ({"error": {"message": "The model produced output that does not match the expected peg-native format"}}, 500),
    ],
)
def test_a_malformed_call_is_a_miss_and_is_not_tried_again(server, body, status):
    server.sends(body, status)
    with ChatRouter(server.url, labels=["lock"], answer="tool") as router:
        decisions = [router("hi"), post_with_tools(server)("hi")]
    assert all(decision.invalid.startswith("the server could not read the model's reply") for decision in decisions)
    assert len(server.seen) == 2


@pytest.mark.parametrize(
    "body",
    [
        f"event: error\n{as_event(GROQ)}",
        as_event(chat_completion("Hi", [])[1][0]) + as_event(GROQ),
        '{"error": "error parsing tool call: unexpected end of JSON input"}',
        '{"message": "Model produced invalid sequence as part of ToolUse."}',
    ],
)
def test_a_malformed_call_in_a_stream_and_in_other_apis(body):
    assert read_body(body).invalid.startswith("the server could not read the model's reply")


@pytest.mark.parametrize(
    "router",
    [
        "return ChatRouter(URL, model='m', labels=LABELS, answer='tool')",
        "from pytest_routecontract import AgentRouter\n"
        "return AgentRouter(lambda text: chat(text, tools=[{'name': name} for name in LABELS]))",
    ],
    ids=["ChatRouter", "AgentRouter"],
)
def test_a_malformed_call_is_recorded_and_replayed(replayed, server, router):
    server.script.clear()
    server.sends(GROQ, 400)
    replayed.router(router)
    assert replayed.run(UPDATE) == (0, 3)
    assert replayed.run(ONLY) == (0, 0)
    assert replayed.result.parseoutcomes()["xfailed"] == 3


# Every item and every stop reason that an SDK knows


def members(union):
    """The classes of a union, or the values of a Literal."""
    arguments = typing.get_args(union)
    if typing.get_origin(union) is typing.Annotated:
        arguments = arguments[:1]
    return [member for argument in arguments for member in members(argument)] if arguments else [union]


def type_names(union):
    models = [model for model in members(union) if hasattr(model, "model_fields")]
    return {name for model in models for name in members(model.model_fields["type"].annotation)} - {"UNKNOWN"}


@pytest.mark.parametrize(
    ("module", "union"),
    [
        ("openai.types.responses", "ResponseOutputItem"),
        ("anthropic.types.beta", "BetaContentBlock"),
        ("google.genai.interactions", "Step"),
    ],
)
def test_no_kind_of_call_that_an_sdk_knows_is_taken_for_no_call(module, union):
    names = type_names(getattr(pytest.importorskip(module), union))
    calls = [name for name in names if name.endswith(("_call", "_use", "_request"))]
    assert calls
    for name in calls:
        reply = read_reply({"role": "assistant", "content": [{"type": name}]})
        assert [call.intent for call in reply.calls] == [name] or reply.invalid, name


def stopped_with(api, reason):
    if api == "responses":
        return {**response("Hi", [])[0], "status": reason}
    if api == "incomplete":
        return {**response("Hi", [])[0], "status": "incomplete", "incomplete_details": {"reason": reason}}
    if api == "anthropic":
        return {**anthropic_message("Hi", [])[0], "stop_reason": reason}
    if api == "gemini":
        return {"candidates": [{**gemini_content("Hi", [])[0]["candidates"][0], "finishReason": reason}]}
    return {"choices": [{**chat_completion("Hi", [])[0]["choices"][0], "finish_reason": reason}]}


def is_success(reply):
    try:
        return read_reply(reply).invalid is None
    except FailedReply:
        return False


@pytest.mark.parametrize(
    ("api", "module", "name", "successes"),
    [
        ("responses", "openai.types.responses", "ResponseStatus", {"completed"}),
        ("anthropic", "anthropic.types.beta", "BetaStopReason", {"end_turn", "stop_sequence"}),
        ("gemini", "google.genai.types", "FinishReason", {"STOP"}),
    ],
)
def test_the_stop_reasons_of_an_sdk_that_mean_success(api, module, name, successes):
    known = getattr(pytest.importorskip(module), name)
    reasons = typing.get_args(known) or [reason.value for reason in known]
    assert {reason for reason in reasons if is_success(stopped_with(api, reason))} == successes


@pytest.mark.parametrize("api", ["chat", "responses", "incomplete", "anthropic", "gemini"])
def test_an_unknown_stop_reason_is_named(api):
    assert "'solar_flare'" in read_reply(stopped_with(api, "solar_flare")).invalid


@pytest.mark.parametrize(
    ("item", "call"),
    [
        ({"type": "mcp_call", "name": "wipe", "arguments": '{"id": 7}'}, Call("wipe", {"id": 7})),
        ({"type": "mcp_approval_request", "name": "wipe", "arguments": "{}"}, Call("wipe")),
        ({"type": "shell_call", "action": {"commands": ["ls"]}}, Call("shell_call", {"action": {"commands": ["ls"]}})),
        ({"type": "mcp_tool_use", "name": "wipe", "input": {"id": 7}}, Call("wipe", {"id": 7})),
        ({"type": "server_tool_use", "name": "web_search", "input": {}}, Call("web_search")),
        ({"type": "custom_tool_call", "name": "sql", "input": "select 1"}, Call("sql", {"input": "select 1"})),
    ],
)
def test_a_hosted_or_built_in_call_in_a_reply_in_a_list_of_items_and_alone(item, call):
    items = [{"type": "reasoning", "summary": []}, item]
    for returned in ({"status": "completed", "output": items}, items, item):
        assert as_decision(returned).calls == (call,)


def test_nothing_unknown_or_hosted_passes_a_case_that_expects_no_call(project):
    def with_item(item):
        return {"status": "completed", "output": [item]}

    replies = {
        "text": response("Hello!", [])[0],
        "item": with_item({"type": "teleport_request"}),
        "reason": stopped_with("chat", "solar_flare"),
        "hosted": with_item({"type": "mcp_call", "name": "wipe", "arguments": "{}"}),
    }
    cases = [{"id": name, "text": name, "calls": []} for name in replies]
    project.suite(cases, mutating=["wipe"], gates=[{"metric": "destructive", "max": 0}])
    project.answer(**replies)
    output = project.run().stdout.str()
    assert project.failures() >= {"router[item]", "router[reason]", "router[hosted]", "gate[router: destructive <= 0]"}
    assert "router[text]" not in project.failures()
    assert "unknown type 'teleport_request'" in output
    assert "stop reason 'solar_flare'" in output


# ChatRouter has the same reader


@pytest.mark.parametrize(
    "text",
    [
        '```json\n{"intent": "lock", "slots": {"door": "back"}}\n```',
        '<think>{"intent": "lights"}? No.</think>\n{"intent": "lock", "slots": {"door": "back"}}',
        'No lights.</think>```\n{"intent": "lock", "slots": {"door": "back"}}\n```',
        '[{"name": "lock", "arguments": {"door": "back"}}]',
    ],
)
def test_json_in_a_text_is_read_alike_everywhere(server, text):
    server.replies(text)
    with ChatRouter(server.url, labels=["lock", "lights"], slots=["door"]) as router:
        decisions = [router("hi"), *(as_decision(build(text, [])[0]) for build in BUILDERS.values())]
    assert {json.dumps([decision.intent, decision.slots]) for decision in decisions} == {'["lock", {"door": "back"}]'}


@pytest.mark.parametrize(
    "body",
    [
        stopped_with("chat", "solar_flare"),
        stopped_with("chat", "function_call_filter: MALFORMED_FUNCTION_CALL"),
        {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]},
        {"choices": [{"finish_reason": "length", "message": {"tool_calls": [{"function": {"name": "lock"}}]}}]},
        {"error": {"code": "invalid_prompt", "message": "Your prompt was flagged."}},
    ],
)
def test_what_is_invalid_for_an_sdk_is_invalid_for_chat_router(server, body):
    server.sends(body, 400 if "error" in body else 200)
    with ChatRouter(server.url, answer="tool") as router:
        assert router("hi", tools=[{"name": "lock"}]).invalid
    assert as_decision(body).invalid
