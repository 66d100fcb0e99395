"""Which requests go to a model, what is in their key, and what is stored of a response."""

import json

import pytest

from pytest_routecontract.models.apis import Request, Response
from pytest_routecontract.models.keys import Key
from pytest_routecontract.models.stored import body_to_store, stored_response

PROMPT = "OUR-OWN-PROMPT"


def request(path, body=None, method="POST", host="127.0.0.1", headers=()):
    return Request(method, f"http://{host}{path}", headers, json.dumps(body or {}).encode())


def fingerprint(**body):
    return Key(request("/v1/responses", {"model": "m", **body}), (), "").fingerprint


def stored(body, status=200, asked=None):
    content = body if isinstance(body, str) else json.dumps(body)
    return body_to_store(asked or request("/v1/responses"), Response(status, [], content.encode()))


def events(*parts):
    return "".join(f"data: {json.dumps(part)}\n\n" for part in parts)


@pytest.mark.parametrize(
    ("path", "body", "is_to_model"),
    [
        ("/v1/moderations", {"input": "x"}, True),
        ("/v1/messages/count_tokens", {"model": "m"}, True),
        ("/v2/chat", {"model": "command-a"}, True),
        ("/conversations/1/messages", {"messages": []}, False),
        ("/v1beta/models/m:batchEmbedContents", {"requests": []}, True),
        ("/v1beta/interactions", {"input": "x"}, True),
        ("/model/us.amazon.nova-lite-v1%3A0/converse-stream", {"messages": []}, True),
        ("/api/embed", {"model": "m"}, True),
        ("/messages", {"text": "x"}, False),
        ("/api/chat", {"messages": []}, False),
        ("/interactions", {"input": "x"}, False),
    ],
)
def test_a_model_is_told_from_a_service_by_the_path_and_the_body(path, body, is_to_model):
    assert request(path, body).is_to_model is is_to_model


def test_a_providers_server_is_known_before_any_request_to_a_model():
    assert request("/v1/files", host="api.openai.com").is_to_provider
    assert request("/v1/files", headers=[("User-Agent", "AsyncOpenAI/Python 3.0")]).is_to_provider
    assert not request("/table", host="dynamodb.us-east-1.amazonaws.com").is_to_provider


def test_the_key_has_what_decides_the_answer():
    assert fingerprint(input="a", temperature=0) == fingerprint(
        temperature=0, input="a", prompt_cache_key="1", user="u"
    )
    assert fingerprint(metadata={"tags": ["paid"]}) != fingerprint(metadata={"tags": ["free"]})
    assert fingerprint(metadata={"user_id": "1"}) == fingerprint(metadata={"user_id": "2"})
    hosts = ["127.0.0.1:1", "127.0.0.1:2", "llm.localhost:1", "llm.localhost:2", "one.example:1", "one.example:2"]
    assert len({Key(request("/v2/chat", {"model": "m"}, host=host), (), "").fingerprint for host in hosts}) == 4
    assert fingerprint(input="a") != fingerprint(input="a", a_field_of_next_year=1)
    assert fingerprint(text={"properties": {"a": 1, "b": 1}}) != fingerprint(text={"properties": {"b": 1, "a": 1}})


def test_an_id_that_a_framework_made_up_is_not_in_the_key():
    def call(call_id, argument):
        return [{"parts": [{"functionCall": {"id": call_id, "args": {"id": argument}}}]}]

    assert fingerprint(input=call("a", 1)) == fingerprint(input=call("b", 1)) != fingerprint(input=call("b", 2))
    assert fingerprint(input=[{"call_id": "pyd_ai_" + "0" * 32}]) == fingerprint(
        input=[{"call_id": "pyd_ai_" + "f" * 32}]
    )


RESPONSE = {"object": "response", "status": "completed", "output": [], "instructions": PROMPT, "tools": [PROMPT]}


@pytest.mark.parametrize(
    "body",
    [
        RESPONSE,
        events({"type": "response.completed", "response": RESPONSE}),
        {"id": "1", "status": "completed", "steps": [{"type": "user_input", "content": PROMPT}], "tools": [PROMPT]},
        {"response": "act", "done": True, "context": [PROMPT]},
        f'{{"response": "act", "done": false}}\n{{"done": true, "context": ["{PROMPT}"]}}\n',
        {"response_type": "embeddings_floats", "embeddings": [], "texts": [PROMPT]},
        {"choices": [{"message": {"content": "act"}}], "__verbose": {"prompt": PROMPT}},
    ],
    ids=["responses", "stream", "interactions", "ollama", "ollama-stream", "cohere", "llama-server"],
)
def test_no_echo_of_the_request_is_stored(body):
    assert stored(body)
    assert PROMPT not in json.dumps(stored(body))


def test_the_echo_comes_back_from_the_request():
    asked = request("/v1/responses", {"model": "m", "instructions": PROMPT, "tools": [PROMPT]})
    assert json.loads(stored_response(asked, 200, stored(RESPONSE)).content) == RESPONSE


def test_an_answer_in_a_field_that_others_echo_is_kept():
    assert stored({"status": "ok", "text": "act"}) == {"status": "ok", "text": "act"}


def test_a_key_that_the_server_echoes_is_not_stored():
    asked = request("/v1/embeddings?key=key/in/query", headers=[("x-goog-api-key", "key-in-header")])
    assert stored(r'{"data": "key\/in\/query key-in-header"}', asked=asked) == {"data": "*** ***"}


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"error": {"message": "slow down"}}, 429),
        ({"error": {"message": "overloaded"}}, 200),
        (RESPONSE | {"status": "failed"}, 200),
        (events({"choices": [{"delta": {"content": "ac"}}]}), 200),
        ("<html>Sign in</html>", 200),
    ],
    ids=["status", "error", "failed", "cut-off", "html"],
)
def test_a_failure_is_not_stored(body, status):
    assert stored(body, status) is None


def test_a_streamed_block_reason_is_stored():
    stream = events({"promptFeedback": {"blockReason": "SAFETY"}})
    assert stored(stream) == stream
