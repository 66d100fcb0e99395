"""What hosted servers demand and send. The replies follow the shapes in each provider's documentation."""

import json
import re
import time

import pytest

from pytest_routecontract import ChatPhraser, ChatRouter
from pytest_routecontract.core.errors import RouterError


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)


@pytest.fixture
def route(server):
    return lambda labels=("note", "act"), **options: ChatRouter(server.url, labels=labels, **options)("hi")


def partial(**fields):
    return {"choices": [{"message": {"content": "note"}, **fields}]}


FAILURES = [
    {"error": {"code": 502, "message": "provider down"}},
    {"error": {"code": 429, "message": "rate limited upstream"}},
    {"error": "provider down", **partial()},
    partial(finish_reason="error"),
    partial(finish_reason="insufficient_system_resource"),
    partial(finish_reason="stop", error={"code": "server_error", "message": "provider down"}),
]


@pytest.mark.parametrize("body", FAILURES)
def test_a_failure_with_status_200_is_never_an_answer(server, route, body):
    server.sends(body)
    with pytest.raises(RouterError, match="but with an error"):
        route(retries=0)
    with pytest.raises(RouterError, match="but with an error"):
        ChatPhraser(server.url, retries=0)("water")


@pytest.mark.parametrize("body", FAILURES)
def test_a_failure_with_status_200_is_retried(server, route, body):
    server.sends(body).says("act")
    assert route().intent == "act"


def test_a_lasting_failure_with_status_200_is_not_retried(server, route):
    server.sends({"error": {"code": 402, "message": "no credit"}})
    with pytest.raises(RouterError, match="no credit"):
        route()
    assert len(server.seen) == 1


def test_a_null_error_is_no_failure(server, route):
    server.sends({"error": None, **partial(error=None)})
    assert route().intent == "note"


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"error": {"code": "content_filter", "param": "prompt", "message": "The response was filtered"}}, 400),
        ({"error": {"code": 403, "message": "flagged", "metadata": {"reasons": ["x"], "flagged_input": "hi"}}}, 403),
        ({"choices": [{"finish_reason": "content_filter"}]}, 200),
    ],
)
def test_a_filtered_prompt_is_a_miss_that_can_be_recorded(server, route, body, status):
    server.sends(body, status)
    decision = route()
    assert decision.invalid == ChatPhraser(server.url)("water").invalid == "the model declined: 'content_filter'"
    assert decision.request == server.seen[0]["body"]


@pytest.mark.parametrize(
    ("body", "status", "options", "field"),
    [
        ({"error": {"message": "Unsupported value.", "param": "temperature"}}, 400, {}, "temperature"),
        ({"error": {"message": "`temperature` is deprecated for this model."}}, 400, {"model": "m"}, "temperature"),
        ({"error": {"message": "'max_tokens' is not supported. Use 'max_completion_tokens'."}}, 400, {}, "max_tokens"),
        ([{"error": {"message": 'Unknown name "logprobs"'}}], 400, {"logprobs": True}, "logprobs"),
        ({"detail": [{"type": "extra_forbidden", "loc": ["body", "grammar"]}]}, 422, {"answer": "grammar"}, "grammar"),
        ({"error": {"message": "Provider error", "metadata": {"raw": "no temperature"}}}, 400, {}, "temperature"),
    ],
)
def test_a_refused_field_gets_the_setting_that_removes_it(server, route, body, status, options, field):
    server.does(lambda handler: handler.send(*((body, status) if field in handler.body else (partial(),))))
    with pytest.raises(RouterError) as error:
        route(**options)
    setting = re.search(r"body=(\{.*\})", str(error.value))[1]
    assert route(**options, body=json.loads(setting.replace("None", "null"))).intent == "note"


@pytest.mark.parametrize(
    ("error", "status"),
    [
        ({"message": "This model has too many messages."}, 400),
        ({"message": "Too long for your max_tokens.", "param": "messages"}, 400),
        ({"message": "Invalid 'tools': array too long.", "param": "tools"}, 400),
        ({"message": "Your key may not set temperature."}, 401),
    ],
)
def test_other_rejections_get_no_such_hint(server, route, error, status):
    server.sends({"error": error}, status)
    with pytest.raises(RouterError) as raised:
        route(model="m")
    assert "body=" not in str(raised.value)


def test_slots_beside_the_label_are_kept(server, route):
    server.says('{"intent": "act", "room": "hall", "time": null, "why": "asked"}')
    assert route(slots=["room", "time"]).slots == {"room": "hall"}


def test_content_may_be_a_list_of_parts(server, route):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "act"}]}
    server.says([thinking, {"type": "text", "text": '{"intent": '}, {"type": "text", "text": '"note"}'}])
    server.says([thinking], "length").says([{"type": "refusal", "refusal": "No."}]).says("Выпей во", "model_length")
    assert route().intent == "note"
    assert route().invalid.startswith("truncated while the model was thinking")
    assert route().invalid == "the model declined: 'No.'"
    assert ChatPhraser(server.url)("water").invalid.startswith("truncated")
