import shutil
from pathlib import Path

import pytest

from pytest_routecontract import Cascade, ChatRouter, Decision, KeywordRouter
from pytest_routecontract.core.answers import Usage
from pytest_routecontract.core.errors import RouterError

keywords = KeywordRouter({"chat": ["hello"]})


def refuses(text):
    return None


def garbles(text):
    return Decision(invalid="truncated")


def raises(text):
    raise TimeoutError


def errors(decision):
    return {attempt.stage: attempt.error for attempt in decision.attempts}


def test_the_first_stage_that_answers_wins():
    decision = Cascade(refuses, garbles, raises, keywords, pytest.fail, floor="act")("hello")
    assert (decision.intent, decision.stage, decision.fallback) == ("chat", "keyword", False)
    assert errors(decision) == {
        "refuses": None,
        "garbles": "invalid: truncated",
        "raises": "raised: TimeoutError",
        "keyword": None,
    }


def test_the_floor_answers_last_as_a_fallback():
    decision = Cascade(keywords, raises, floor="act")("hm")
    assert (decision.intent, decision.stage, decision.fallback) == ("act", "floor", True)


def test_with_no_floor_only_refusals_make_a_refusal():
    assert Cascade(keywords, refuses)("hm").refused
    assert Cascade(garbles, refuses)("hm").invalid == "truncated"
    with pytest.raises(RouterError, match="no stage answered, and raises failed: TimeoutError"):
        Cascade(garbles, raises, refuses)("hm")


def test_stages_get_distinct_names():
    decision = Cascade(keywords, keywords, lambda text: None, llm=refuses)("hm")
    assert list(errors(decision)) == ["keyword", "keyword-2", "lambda", "llm"]


def test_stages_may_be_async_and_get_what_they_name():
    async def stage(text, context):
        return {"intent": context["last"], "slots": {"text": text}}

    decision = Cascade(keywords, stage)("again", context={"last": "act"})
    assert (decision.intent, decision.slots) == ("act", {"text": "again"})


def test_an_inner_cascade_hides_no_error():
    decision = Cascade(inner=Cascade(raises, floor="act"))("hm")
    assert decision.fallback
    assert errors(decision) == {"inner": "raised: raises: TimeoutError"}


def test_the_costs_of_every_stage_count(server):
    server.sends("", 503).replays("llama_truncated_max_tokens")
    llm = ChatRouter(server.url, labels=["act"])
    cascade = Cascade(keywords, llm, llm, floor="act")
    assert Usage.read(cascade("hello").usage) == (0, 0, 0, 0)
    decision = cascade("hm")
    usage = Usage.read(decision.usage)
    assert (usage.calls, usage.output_tokens) == (2, 6)
    assert decision.request == server.seen[-1]["body"]
    assert decision.retry_ms >= 250


def test_a_call_that_timed_out_keeps_its_request_and_has_unknown_tokens(server):
    decision = Cascade(ChatRouter(server.hangs().url, labels=["act"], timeout=0.1), floor="act")("hm")
    assert "no answer within 0.1 s" in errors(decision)["chat"]
    assert Usage.read(decision.usage) == (1, None, None, None)
    assert decision.request["messages"][-1]["content"] == "hm"


def test_retries_that_came_to_nothing_stay_out_of_latency(server):
    decision = Cascade(ChatRouter(server.sends("", 503).url, labels=["act"], retries=1), floor="act")("hm")
    assert decision.retry_ms >= 250


def test_settings_show_the_stages():
    settings = Cascade(refuses, rules=keywords, floor="act").settings
    assert settings == {
        "family": "cascade(keywords)",
        "order": ["refuses", "rules"],
        "stages": {"rules": keywords.settings},
        "floor": "act",
    }


@pytest.mark.parametrize(("stages", "message"), [((), "needs a stage"), ((keywords, "act"), "a label as `floor=`")])
def test_bad_stages_are_refused(stages, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Cascade(*stages)


@pytest.mark.parametrize(
    ("timeouts", "message"),
    [
        ({"keywrd": 1}, "Did you mean 'keyword'"),
        ({"keyword": 0}, "above 0"),
        ({"keyword": "1"}, "above 0"),
        (1, "each"),
    ],
)
def test_bad_timeouts_are_refused(timeouts, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Cascade(keywords, timeouts=timeouts)


# The example in fixtures/spanish


ROOT = Path(__file__).parents[2]


@pytest.fixture
def spanish(pytester, monkeypatch):
    monkeypatch.delenv("ROUTECONTRACT_LLM_URL", raising=False)
    shutil.copytree(ROOT / "fixtures/spanish", pytester.path, dirs_exist_ok=True)
    return pytester.path / "conftest.py"


def test_the_spanish_example_catches_tools_that_are_dropped(pytester, few_plugins, spanish):
    assert pytester.runpytest_subprocess().ret == 0
    source = spanish.read_text("utf-8")
    spanish.write_text(source.replace('"tools": TOOLS', '"tools": TOOLS * (decision.intent == "complex")'), "utf-8")
    result = pytester.runpytest_subprocess()
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*tools has [[]] for *"])


def test_the_spanish_example_catches_tasks_that_a_model_calls_simple(
    pytester, few_plugins, spanish, server, monkeypatch
):
    monkeypatch.setenv("ROUTECONTRACT_LLM_URL", server.says("simple", "length").url)
    result = pytester.runpytest_subprocess("--route-update")
    assert result.ret == 1
    result.stdout.fnmatch_lines(["FAILED*with_llm*intent_accuracy*"])
    assert {request["body"]["max_tokens"] for request in server.seen} == {1}
