"""A router that asks a chat model, in a suite with neither `replay` nor `noisy`."""

import datetime
import itertools
import json
import re
import shutil

import pytest
from support.replayed import CASES, LABELS, OFF, ONLY, UPDATE


@pytest.fixture
def plain(replayed):
    replayed.flags = ["--route-report=out"]
    replayed.project.suite(CASES, mutating=["act"])
    return replayed


def answers(plain, label, *cycle):
    labels = itertools.cycle(cycle)
    plain.label_for = lambda right: next(labels) if right == label else right


@pytest.mark.parametrize("flags", [[], ["-n2"], ["--route-concurrency=4"]], ids=["serial", "workers", "threads"])
def test_it_is_recorded_as_noisy_and_then_costs_nothing(plain, flags):
    answers(plain, "query", "query", "query", "chat")
    assert plain.run(UPDATE, *flags) == (0, 5 + 5 + 10)
    recorded = plain.project.result()["metrics"]["full_accuracy"]
    assert plain.run("--cache-clear", *flags) == (0, 0)
    assert (plain.project.result()["metrics"]["full_accuracy"], plain.project.summary()["changes"]) == (recorded, [])
    assert "timings recorded" in plain.said
    assert "0 requests sent, and 20 replayed" in plain.said


def test_in_ci_a_new_request_is_an_error_that_names_the_cause(plain, monkeypatch):
    def offering(description, argument):
        pay = {"name": "pay_bill", "description": description, "parameters": {"properties": {argument: {}}}}
        plain.router(f"return lambda text: chat(text, tools={[{'name': 'look'}, pay]})")

    offering("Pay a bill.", "sum")
    plain.run(UPDATE)
    offering("Pay a bill by its deadline.", "sum")
    answers(plain, "query", "act")
    assert plain.run() == (1, 3)
    cause = "What changed in its requests: the description of `pay_bill`."
    assert 0 < plain.said.index(cause) < plain.said.index("Worse, the most harmful first")

    offering("Pay a bill.", "amount")
    monkeypatch.setenv("CI", "true")
    assert plain.run() == (1, 0)
    assert "What changed: the schema of `pay_bill`." in plain.said
    assert "Pay a bill" not in plain.recording.read_text("utf-8")
    assert plain.run("--route-replay=auto")[1] == 3


def test_two_looks_and_an_update_pay_for_each_reply_once(plain):
    plain.run(UPDATE)
    plain.router(prompt="Another prompt.")
    assert [plain.run(*flags) for flags in ([], [], [UPDATE], [ONLY])] == [(0, 3), (0, 0), (0, 12), (0, 0)]
    plain.router(prompt="A third.")
    assert [plain.run(*flags)[1] for flags in ([], ["--cache-clear"], [OFF], [ONLY], [])] == [3, 3, 3, 0, 0]
    assert "0 requests sent, and 3 replayed (3 of them from pytest's cache)" in plain.said


def test_the_cache_stays_within_its_size(plain, monkeypatch):
    monkeypatch.setattr("pytest_routecontract.models.cache.MOST_BYTES", 1000)
    plain.run(UPDATE)
    sizes = [path.stat().st_size for path in (plain.project.path / ".pytest_cache/d/routecontract").iterdir()]
    assert 0 < sum(sizes) <= 1000


@pytest.mark.parametrize("flags", [[], ["-n2"], ["--route-concurrency=4"]], ids=["serial", "workers", "threads"])
def test_a_budget_ends_the_run_and_what_it_paid_for_is_kept(plain, flags):
    status, sent = plain.run(UPDATE, "--route-budget=7", *flags)
    assert (status != 0, sent, plain.baseline.exists()) == (True, 7, False)
    assert "the budget of 7 requests is spent" in plain.said
    assert not plain.project.result()["complete"]
    assert plain.run(UPDATE, "--route-budget=8", *flags) == (0, 8)


def test_a_baseline_with_one_sample_and_no_recording_keeps_working(plain):
    lines = [{"version": 3, "settings": {}}, *({"id": label, "label": label, "failed": []} for label in LABELS)]
    plain.project.write("baselines/demo.routing.router.jsonl", "".join(f"{json.dumps(line)}\n" for line in lines))
    answers(plain, "query", "chat", "query", "query")
    assert plain.run(OFF)[0] == 0
    assert plain.run(UPDATE, "--cache-clear") == (0, 20)
    assert [sum(one["count"] for one in line["answers"]) for line in plain.project.lines().values()] == [5, 5, 10]
    assert "reason" not in plain.baseline.read_text("utf-8")


def test_false_turns_either_off(plain):
    plain.project.suite(CASES, replay={"router": False})
    assert (plain.run(UPDATE), plain.run(), plain.run(ONLY), plain.recording.exists()) == (
        (0, 15),
        (0, 3),
        (0, 3),
        False,
    )
    shutil.rmtree(plain.baseline.parent)
    plain.project.suite(CASES, noisy={"router": False})
    assert (plain.run(UPDATE), plain.run()) == ((0, 3), (0, 0))


def test_a_router_that_only_embeds_is_left_alone(plain):
    plain.router("return lambda text: post('/v1/embeddings', model='e', input=text) and text.split()[-1]")
    assert (plain.run(UPDATE), plain.run(ONLY), plain.recording.exists()) == ((0, 3), (0, 3), False)


def test_a_cascade_records_what_came_before_its_first_chat_and_repeats_only_the_models_cases(plain):
    plain.router("""
        post("/v1/embeddings", model="e", input="the seeds")
        def route(text):
            post("/v1/embeddings", model="e", input=text)
            return chat(text) if "query" in text else text.split()[-1]
        return route
    """)
    assert plain.run(UPDATE) == (0, 1 + 2 + 5 * 2)
    recorded = plain.baseline.read_bytes()
    assert (plain.run(ONLY), plain.run(UPDATE), plain.baseline.read_bytes()) == ((0, 0), (0, 0), recorded)


def test_a_batch_that_asks_a_chat_model_gives_way_to_single_cases(plain):
    plain.router("""
        route = functools.partial(chat)
        route.route_many = lambda texts: [chat(" ".join(texts))] * len(texts)
        return route
    """)
    assert (plain.run(UPDATE), plain.run(ONLY, "-k", "query")) == ((0, 15), (0, 0))


def test_an_api_that_we_do_not_know_is_replayed_and_an_own_service_is_not(plain):
    plain.router("""
        def route(text):
            post("/conversations/1/messages", messages=messages(text))
            return post("/v2/chat", model="command-a", messages=messages(text))
        return route
    """)
    assert (plain.run(UPDATE), plain.run("--cache-clear")) == ((0, 30), (0, 15))


def test_a_local_server_with_another_model_is_asked_again(plain, server):
    server.models = [{"id": "small.gguf", "created": 1, "meta": {"size": 1}}]
    plain.run(UPDATE)
    server.models = [{"id": "small.gguf", "created": 2, "meta": {"size": 1}}]
    assert plain.run() == (0, 0)
    server.models = [{"id": "small.gguf", "created": 3, "meta": {"size": 2}}]
    assert (plain.run(ONLY), plain.run()) == ((0, 0), (0, 3))
    assert "What changed in its requests: the model that the local server has." in plain.said
    assert (plain.run(UPDATE), plain.run("--cache-clear")) == ((0, 12), (0, 0))
    server.models = []
    assert plain.run() == (0, 0)


def test_todays_date_stops_an_update_and_the_printed_line_mends_that(plain):
    def dated(days, model="m-2024-11-20"):
        day = datetime.date.today() + datetime.timedelta(days)
        plain.router(f"return lambda text: chat(text, model={model!r})", prompt=f"Today is {day:%Y-%m-%d}.")

    dated(0)
    assert plain.run(UPDATE) == (1, 0)
    line = re.search(r"^replay: .*", plain.result.stdout.str(), re.MULTILINE)[0]
    (plain.project.path / "demo.routing.json").unlink()
    plain.project.write("demo.routing.yaml", f"{line}\ncases: {json.dumps(CASES)}")
    assert plain.run(UPDATE) == (0, 15)
    dated(40)
    assert plain.run(ONLY) == (0, 0)
    dated(0, model="m-2024-05-13")
    assert plain.run(ONLY) == (1, 0)


def test_todays_date_in_the_case_is_no_clock(plain):
    plain.project.suite([{"id": "act", "text": f"on {datetime.date.today()}, act", "intent": "act"}])
    assert plain.run(UPDATE) == (0, 5)


def test_an_update_renews_the_keys_after_ignore_is_added(plain):
    plain.router(prompt="Session 1.")
    plain.run(UPDATE)
    plain.project.suite(CASES, replay={"router": {"ignore": [r"Session \d"]}})
    assert plain.run(UPDATE, "--cache-clear") == (0, 0)
    plain.router(prompt="Session 2.")
    assert (plain.run(ONLY), len(plain.entries())) == ((0, 0), 15)


LATE = """
    import time
    from pytest_routecontract import Cascade
    def llm(text):
        time.sleep({before} * ("act" in text))
        return chat(text)
    yield Cascade(llm=llm, floor="act", timeouts=dict(llm=0.5))
    time.sleep(0.4)
"""


def test_a_late_stages_request_is_not_sent(plain):
    plain.project.suite([*CASES[1:], CASES[0]], noisy={"router": False})
    plain.router(LATE.format(before=0.7))
    assert (plain.run(UPDATE), plain.run(ONLY)) == ((0, 2), (0, 0))


def test_a_reply_that_was_late_is_late_when_it_is_replayed(plain, server):
    server.script[:] = []
    server.hangs()
    plain.project.suite(CASES[:1], noisy={"router": False})
    plain.router(LATE.format(before=0))
    assert (plain.run(UPDATE), plain.run(ONLY)) == ((0, 1), (0, 0))
    assert plain.run(UPDATE) == (0, 1)
