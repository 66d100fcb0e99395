import pytest
from support.own_router import conftest, many


@pytest.mark.also_with_xdist
def test_enums_numpy_and_surrogates_cross_to_the_controller(project):
    project.suite([{"text": "a", "intent": "act", "slots": {"n": 3, "at": "07:00:00", "kind": "act"}}])
    conftest(
        project,
        """
        import datetime, enum, numpy
        from pytest_routecontract import Decision
        Intent = enum.Enum("Intent", {"ACT": "act"})
        def route(text):
            slots = {"n": numpy.int64(3), "at": datetime.time(7), "kind": Intent.ACT, "cut": "\\ud83d"}
            return Decision(Intent.ACT, slots, confidence=numpy.float32(0.5), scores={Intent.ACT: numpy.float32(0.5)})
        """,
    )
    project.run().assert_outcomes(passed=2)
    assert project.jsonl("out/observations.jsonl")[0]["answer"]["slots"]["cut"] == "\ud83d"


@pytest.mark.parametrize(
    ("body", "shown"), [("raise OSError('no model file')", "no model file"), ("return 3", "called")]
)
def test_a_broken_fixture_errs_on_every_case_and_is_shown_once(project, body, shown):
    project.write("conftest.py", f"import pytest\n@pytest.fixture(scope='session')\ndef router():\n    {body}")
    result = project.run("--route-update")
    assert (result.ret, project.result()["metrics"]["errors"]) == (1, 5)
    assert sum(line.startswith("failed ") and shown in line for line in result.outlines) == 1
    assert not project.baseline().exists()


@pytest.mark.parametrize("scope", ["session", "function"])
@pytest.mark.parametrize("kind", ["def", "async def"])
def test_concurrency_asks_the_selected_cases_side_by_side(project, kind, scope):
    many(project, 12)
    wait = "barrier.wait(20)" if kind == "def" else "await asyncio.to_thread(barrier.wait, 20)"
    conftest(
        project,
        f"""
        import asyncio, threading
        barrier = threading.Barrier(4)
        {kind} route(text):
            with open("calls.log", "a") as log:
                log.write(text + "\\n")
            {wait}
            return text
        """,
        scope,
    )
    result = project.run("--route-concurrency=4", "-k", "not c1 and not c2")
    result.assert_outcomes(passed=9, deselected=4)
    assert sorted(project.calls()) == ["t0", *(f"t{n}" for n in range(3, 10))]
    result.stdout.fnmatch_lines(["*contended or batched"])


BATCHING = """
    def route(text):
        print("single", file=(log := open("calls.log", "a")))
        log.close()
        return {"t1": "t1", "t0": "t0", "t2": "t2"}[text]
    def route_many(texts):
        print("batch", len(texts), file=(log := open("calls.log", "a")))
        log.close()
        return ANSWERS
    route.route_many = route_many
"""


@pytest.mark.parametrize(
    ("gates", "calls"),
    [([], ["batch 3"]), ([{"metric": "latency_p50_ms", "max": 60_000}], ["single"] * 4)],
    ids=["batched", "warmed up and timed singly"],
)
def test_route_many(project, gates, calls):
    many(project, 3, gates=gates)
    conftest(project, BATCHING.replace("ANSWERS", "texts"))
    assert project.run().ret == 0
    assert (project.calls(), project.result()["contended"], project.result()["metrics"]["cases"]) == (
        calls,
        not gates,
        3,
    )


@pytest.mark.parametrize(("answers", "errors"), [("texts[1:]", 4), ("1 / 0", 1)])
def test_a_broken_batch(project, answers, errors):
    many(project, 4)
    conftest(project, BATCHING.replace("ANSWERS", answers))
    project.run()
    assert project.result()["metrics"]["errors"] == errors


def test_time_lost_to_retries_is_not_latency(project):
    project.answer(**{case["id"]: {"intent": case.get("intent"), "retry_ms": 60_000} for case in project.cases})
    project.run()
    assert project.result()["metrics"]["latency_max_ms"] == 0


@pytest.mark.parametrize("scope", ["session", "function"])
def test_under_concurrency_a_skip_stays_with_its_case(project, scope):
    many(project, 6)
    conftest(project, "def route(text):\n    return pytest.skip('no') if text == 't2' else text", scope)
    project.run("--route-concurrency=4")
    assert {name for name, outcome in project.tests().items() if outcome != "passed"} == {"router[c2]"}


def test_a_route_many_that_raises_is_named_once(project):
    many(project, 70)
    conftest(project, "route = lambda text: text\nroute.route_many = lambda texts: {}[texts[0]]")
    result = project.run()
    assert (result.ret, result.stdout.str().count("route_many raised KeyError (conftest.py:2)")) == (0, 1)


def test_a_stream_is_read_before_the_clock_stops(project):
    project.suite([{"text": "a", "calls": []}])
    conftest(
        project,
        """
        from pytest_routecontract.core.observations import replayed_seconds
        def route(text):
            token = replayed_seconds.set([60])
            route.undo = lambda: replayed_seconds.reset(token)
            choice = {"delta": {"content": "hi"}, "finish_reason": "stop"}
            yield {"object": "chat.completion.chunk", "choices": [choice]}
        def pytest_runtest_teardown():
            route.undo()
        """,
    )
    project.run()
    assert project.result()["metrics"]["latency_max_ms"] >= 60_000


@pytest.mark.parametrize(
    ("scope", "keys", "flags"),
    [
        ("session", {}, ["--route-repeats=3", "--route-update"]),
        ("function", {}, ["-p", "rerunfailures", "--reruns=1"]),
        ("session", {"gates": [{"metric": "latency_p50_ms", "max": 60_000}]}, []),
    ],
    ids=["repeats", "a new object for each try", "in the warm-up"],
)
def test_a_router_that_stops_is_never_called_again(project, scope, keys, flags):
    many(project, 4, **keys)
    conftest(
        project,
        """
        from pytest_routecontract.running.caller import RouterStopped
        def route(text):
            with open("calls.log", "a") as log:
                log.write(text + "\\n")
            raise RouterStopped("it may be running real tools")
        """,
        scope,
    )
    result = project.run(*flags)
    result.stdout.fnmatch_lines(["error: *it may be running real tools"])
    assert [project.tests()[f"router[c{n}]"] for n in range(4)] == ["failure", "skipped", "skipped", "skipped"]
    assert (result.ret, project.calls(), project.result()["metrics"]["errors"]) == (1, ["t0"], 4)


def test_a_router_may_learn_its_model_from_its_first_answer(project):
    many(project, 3)
    conftest(
        project,
        """
        def route(text):
            if text == "t0":
                raise OSError
            route.settings = {"model": "small"}
            return text
        """,
    )
    project.run()
    settings = [record.get("settings") for record in project.jsonl("out/observations.jsonl")]
    assert settings == [None, {"model": "small"}, None]
