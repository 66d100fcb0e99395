import enum
import functools
import json

import pytest

from pytest_routecontract import ChatPhraser, ChatRouter
from pytest_routecontract.core.answers import Usage
from pytest_routecontract.core.errors import RouterError

LABELS = ["reminder", "query", "fact", "note", "act", "chat", "system"]


@pytest.fixture
def route(server):
    return lambda labels=LABELS, **options: ChatRouter(server.url, labels=labels, **options)("remind me")


@pytest.mark.parametrize(
    ("exchange", "message"),
    [
        ("llama_context_overflow", "400: .*exceeds the available context size"),
        ("ollama_unknown_model", "404: .*model 'nope' not found"),
        ("ollama_health_404", "404: '404 page not found'"),
    ],
)
def test_real_rejections_are_errors_and_are_not_retried(server, route, exchange, message):
    server.replays(exchange)
    with pytest.raises(RouterError, match=message):
        route()
    assert len(server.seen) == 1


def test_waits_for_a_model_that_is_loading(server, route):
    server.replays("llama_chat_503_loading")
    server.replays("llama_json_schema_enum")
    decision = route()
    assert decision.intent == "reminder"
    assert decision.retry_ms >= 250


@pytest.mark.parametrize("body", [{"error": {"message": "no credit"}}, {"choices": []}, ["reminder"]])
def test_a_reply_that_is_no_completion_is_an_error(server, route, body):
    server.sends(body)
    with pytest.raises(RouterError, match="did not answer with a chat completion"):
        route()


def test_the_model_may_say_unclear(server, route):
    server.says('{"intent": "unclear"}')
    assert route().refused
    without = route(unclear=None)
    assert without.invalid == "unknown label: 'unclear'"
    assert "unclear" not in json.dumps(without.request)


def test_refuses_below_min_score(server, route):
    server.replays("llama_logprobs_json_schema")
    assert [route(min_score=0.8).refused, route(min_score=0.9).refused] == [False, True]


def test_usage_that_is_not_reported_is_unknown(server, route):
    server.replays("llama_json_schema_enum")
    server.replays("ollama_json_schema_enum")
    server.says("note")
    llama, ollama, silent = (Usage.read(route().usage) for _ in range(3))
    assert llama.cached_tokens is not None
    assert ollama.cached_tokens is None
    assert silent == (1, None, None, None)


@pytest.mark.parametrize(
    ("given", "asked"),
    [
        ("", "/v1/chat/completions"),
        ("/v1/", "/v1/chat/completions"),
        ("/v1/chat/completions", "/v1/chat/completions"),
        ("/openai/gpt?api-version=1", "/openai/gpt/chat/completions?api-version=1"),
    ],
)
def test_takes_any_form_of_the_url(server, given, asked):
    ChatRouter(server.says("note").url + given, labels=LABELS)("hi")
    assert server.seen[0]["path"] == asked


def test_body_adds_replaces_and_removes_fields(server, route):
    server.says("note")
    request = route(
        answer="token", model="m", body={"temperature": None, "max_completion_tokens": 9, "seed": 1}
    ).request
    assert request | {"messages": None} == {"model": "m", "max_completion_tokens": 9, "seed": 1, "messages": None}


def test_a_string_prompt_is_sent_as_written_with_the_whole_case(server):
    router = ChatRouter(server.says("note").url, labels=LABELS, prompt="Route {this}.")
    history = [{"role": "assistant", "content": "Close them?"}]
    steps = [{"intent": "act", "slots": {}, "ok": False, "result": "stuck"}]
    assert router("да", history, {"room": "кухня"}, steps).request["messages"] == [
        {"role": "system", "content": "Route {this}."},
        *history,
        {"role": "user", "content": 'Context: {"room": "кухня"}\n\nда'},
        {"role": "assistant", "content": '{"intent": "act", "slots": {}}'},
        {"role": "user", "content": '{"ok": false, "result": "stuck"}'},
    ]


def test_a_prompt_function_gets_what_it_names(server):
    def build(text, context):
        return [{"role": "user", "content": f"{context['room']}: {text}"}]

    router = ChatRouter(server.says("note").url, labels=LABELS, prompt=build)
    assert router("hi", context={"room": "hall"}).request["messages"] == [{"role": "user", "content": "hall: hi"}]
    assert router.settings["prompt"].keys() == {"function", "code"}
    with pytest.raises(RouterError, match="Return a list of messages"):
        ChatRouter(server.url, labels=LABELS, prompt=str.upper)("hi")


def test_settings_follow_the_prompt_and_nothing_else(start_server):
    def build(template, text):
        return [{"role": "user", "content": template + text}]

    def settings(template):
        return ChatRouter(start_server().url, labels=set(LABELS), prompt=functools.partial(build, template)).settings

    assert settings("one") == settings("one") != settings("two")


def test_settings_list_all_that_is_sent(server):
    router = ChatRouter(server.says("note").url, labels=LABELS, model="m", logprobs=True, body={"seed": 1})
    request = dict(router("hi").request)
    assert request.pop("messages")[0]["content"] == router.settings["prompt"]
    assert request.items() <= router.settings.items()


def test_labels_may_be_an_enum(server, route):
    server.says("b")
    assert route(enum.Enum("Intent", {"A": "a", "B": "b"})).intent == "b"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": []}, "`labels` is empty"),
        ({"labels": "note"}, "Pass a list"),
        ({"answer": "json"}, "Choose from: schema"),
        ({"answer": "token", "slots": ["time"]}, "no room for slots"),
        ({"body": {"stream": True}}, "cannot set"),
        ({"prompt": ["hi"]}, "Pass a string"),
        ({"timeout": 0}, "above 0"),
    ],
)
def test_bad_arguments_name_their_remedy(route, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        route(**options)


@pytest.mark.parametrize(
    ("exchange", "text"),
    [
        ("llama_nudge_water", "Стирка закончилась, развесь бельё."),
        ("ollama_nudge_water", "Вот: Просто, они столбцов известных бельё."),
    ],
)
def test_phraser_reads_real_answers(server, exchange, text):
    server.replays(exchange)
    phrase = ChatPhraser(server.url, moods=["neutral"], text_field="response")({"rule": "вода"})
    assert (phrase.text, phrase.mood, phrase.invalid, phrase.fallback) == (text, "neutral", None, False)
    assert phrase.request["messages"][-1] == {"role": "user", "content": '{"rule": "вода"}'}


@pytest.mark.parametrize("text", ["Выпей воды.", "{name}, выпей воды."])
def test_phraser_without_moods_asks_for_plain_text(server, text):
    phrase = ChatPhraser(server.says(text).url)("water")
    assert phrase.text == text
    assert "response_format" not in phrase.request


@pytest.mark.parametrize(
    ("moods", "content", "finish_reason", "cause"),
    [
        ([], "Выпей во", "length", "truncated"),
        ([], " ", "stop", "empty"),
        (["calm"], '{"text": "Выпей', "length", "truncated"),
        (["calm"], "Выпей воды.", "stop", "not a JSON object"),
        (["calm"], '{"mood": "calm"}', "stop", 'no text under "text"'),
        (["calm"], '{"text": "Выпей воды.", "mood": "angry"}', "stop", "unknown mood"),
    ],
)
def test_phraser_marks_invalid_answers(server, moods, content, finish_reason, cause):
    assert ChatPhraser(server.says(content, finish_reason).url, moods=moods)("water").invalid.startswith(cause)


def test_phraser_settings_show_what_its_prompt_function_builds(server):
    phraser = ChatPhraser(server.url, prompt=lambda input: [{"role": "user", "content": f"Nudge: {input['rule']}"}])
    assert phraser.settings["prompt"]["messages"] == [{"role": "user", "content": "Nudge: {rule}"}]
