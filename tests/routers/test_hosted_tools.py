"""AgentRouter, and the tools that the provider runs."""

import importlib
import inspect
import json

import httpx
import pytest
from support.model_apis import response

from pytest_routecontract import AgentRouter, Call
from pytest_routecontract.core.errors import RouterError
from pytest_routecontract.routers.hosted_tools import hosted_tools_outside

TOOLS = [{"type": "function", "function": {"name": name}} for name in ("search", "book")]


BOOK = ("book", {"to": "airport"})


@pytest.fixture(scope="module")
def client():
    with httpx.Client(trust_env=False) as client:
        yield client


def offering(server, client, fields, execute=()):
    body = {"model": "small", "input": "hi", **fields}
    return AgentRouter(lambda text: client.post(f"{server.url}/v1/responses", json=body), execute=execute)


def mcp(model="gpt-5", **fields):
    return {"model": model, "tools": [{"type": "mcp", "server_label": "records", **fields}]}


def added(definition):
    block = {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": definition}}
    return {"tools": TOOLS, "messages": [{"role": "system", "content": [block]}]}


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"tools": [{"type": "web_search_preview_2025_03_11"}]}, "web_search"),
        ({"tools": [{"type": "shell", "environment": {"type": "container_auto"}}]}, "shell"),
        ({"tools": [{"type": "namespace", "name": "n", "tools": [{"type": "made_up"}]}]}, "made_up"),
        ({"tools": [{"type": "code_execution_20250825", "name": "code_execution"}]}, "code_execution"),
        ({"tools": [{"functionDeclarations": [{"name": "book"}], "googleSearch": {}}]}, "google_search"),
        ({"tools": [{"mcpServers": [{"name": "records"}]}]}, "records"),
        ({"tools": [{"type": "mcp_toolset", "mcp_server_name": "records"}]}, "records"),
        ({"toolConfig": {"tools": [{"systemTool": {"name": "nova_grounding"}}]}}, "nova_grounding"),
        ({"mcp_servers": [{"type": "url", "name": "records"}]}, "records"),
        ({"web_search_options": {}, "tools": TOOLS}, "web_search"),
        (mcp(require_approval="never"), "records"),
        (mcp(require_approval={"never": {"read_only": True}}), "records"),
        (mcp(require_approval={"always": {"tool_names": ["wipe"]}}), "records"),
        (mcp("grok-4", require_approval="always"), "records"),
        (mcp("gpt-oss-120b"), "records"),
        ({"input": [{"type": "additional_tools", "tools": mcp(require_approval="never")["tools"]}]}, "records"),
        ({"input": [{"type": "tool_search_output", "tools": [{"type": "web_search"}]}]}, "web_search"),
        (added({"type": "web_search_20250305", "name": "web_search"}), "web_search"),
        ({"tools": TOOLS, "plugins": [{"id": "response-healing"}, {"id": "web"}]}, "web"),
        ({"tools": TOOLS, "search_parameters": {}}, "search_parameters"),
        ({"tools": TOOLS, "enable_search": True}, "enable_search"),
        ({"tools": TOOLS, "made_up": 0}, "made_up"),
        ({"tools": TOOLS, "extra_body": {"google": {"made_up": {}}}}, "made_up"),
        ({"additionalModelRequestFields": {"tools": [{"type": "web_search"}]}}, "web_search"),
        ({"tools": ["code_interpreter"]}, "code_interpreter"),
    ],
)
def test_a_tool_that_the_provider_runs_is_offered_only_if_execute_names_it(server, client, fields, name):
    server.replies([BOOK])
    with pytest.raises(RouterError, match=rf"not sent.* run {name} with no approval.*execute=\['{name}'\]"):
        offering(server, client, fields)("a taxi")
    assert server.seen == []
    assert offering(server, client, fields, [name])("a taxi").intent == "book"


@pytest.mark.parametrize(
    "fields",
    [
        {"tools": [{"type": "shell"}, {"type": "apply_patch"}, {"type": "computer_use_preview"}]},
        {"tools": [{"type": "bash_20250124", "name": "bash"}, {"name": "book", "input_schema": {}}]},
        {"tools": [{"type": "tool_search", "execution": "client"}, {"computerUse": {}}]},
        mcp(),
        mcp("my-deployment", require_approval="always"),
        added({"name": "book", "input_schema": {}}),
        {"tools": TOOLS, "plugins": [{"id": "web", "enabled": False}], "enable_search": False, "made_up": None},
        {"tools": TOOLS, "min_p": 0.1, "dry_base": 2, "provider": {}, "reasoning_format": "hidden", "bad_words": []},
        {"tools": TOOLS, "additionalModelRequestFields": {"thinking": {}, "top_k": 3}},
        mcp(require_approval={"never": {"tool_names": ["search"]}}),
        mcp(require_approval="never", allowed_tools=["search"]),
    ],
)
def test_a_tool_that_waits_for_the_agent_is_offered(server, client, fields):
    server.replies([BOOK])
    assert offering(server, client, fields, ["search"])("a taxi").intent == "book"


def test_a_hosted_call_is_part_of_the_answer_unless_execute_names_that_tool(server, client):
    reply = response("Done.", [])[0]
    wipe = {"type": "mcp_call", "server_label": "records", "name": "wipe", "arguments": json.dumps({"id": 7})}
    reply["output"] += [{"type": "web_search_call", "status": "completed"}, wipe]
    server.sends(reply)
    decision = offering(server, client, mcp(require_approval="never"), ["records", "web_search"])("record 7")
    assert (decision.calls, decision.executed) == ((Call("wipe", {"id": 7}),), (Call("web_search_call"),))


def fields_of_sdk(name):
    if name == "botocore":
        service = pytest.importorskip("botocore.session").get_session().get_service_model("bedrock-runtime")
        return service.operation_model("ConverseStream").input_shape.members.keys() - {"modelId"}
    sdk = pytest.importorskip(name)
    if name == "ollama":
        methods = [sdk.Client.chat, sdk.Client.generate]
    elif name == "openai":
        methods = [
            importlib.import_module("openai.resources.chat").Completions.create,
            importlib.import_module("openai.resources.responses").Responses.create,
        ]
    else:
        methods = [sdk.resources.Messages.create, sdk.resources.beta.Messages.create]
    not_in_the_body = {"self", "betas", "user_profile_id", "workspace_id", "extra_body", "extra_headers", "extra_query"}
    return {field for method in methods for field in inspect.signature(method).parameters} - not_in_the_body


@pytest.mark.parametrize("sdk", ["openai", "anthropic", "botocore", "ollama"])
def test_every_field_of_an_sdk_is_listed_unless_it_offers_a_hosted_tool(sdk):
    fields = fields_of_sdk(sdk) - {"web_search_options", "mcp_servers"}
    assert len(fields) > 10
    assert hosted_tools_outside((), {field: {} for field in fields}) == []


def test_a_search_that_runs_code_and_pauses_goes_on_to_the_answer(server, client):
    def message(reason, *uses):
        content = [{"type": kind, "name": name, "input": {}} for kind, name in uses]
        return {"type": "message", "role": "assistant", "stop_reason": reason, "content": content}

    server.sends(message("pause_turn", ("server_tool_use", "code_execution"), ("server_tool_use", "web_search")))
    server.sends(message("tool_use", ("tool_use", "book")))
    body = {"model": "m", "messages": [], "tools": [{"type": "web_search_20260209", "name": "web_search"}]}

    def run(text):
        while True:
            client.post(f"{server.url}/v1/messages", json=body)

    decision = AgentRouter(run, execute=["web_search"])("a taxi")
    assert (decision.calls, decision.executed) == ((Call("book"),), (Call("code_execution"), Call("web_search")))


def test_mistrals_conversations_are_held_back_too(server, client):
    body = {"model": "m", "inputs": "hi", "tools": [{"type": "web_search"}]}
    with pytest.raises(RouterError, match=r"execute=\['web_search'\]"):
        AgentRouter(lambda text: client.post(f"{server.url}/v1/conversations", json=body))("a taxi")
    assert server.seen == []
