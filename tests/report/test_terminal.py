import json

import pytest


def stored(project, name, router, answers, latency_ms=0.04):
    """Observations with set timings, so that the summary is the same on every run."""
    with (project.path / name).open("a", encoding="utf-8") as file:
        for number, case in enumerate(project.cases, 1):
            answer = answers.get(case["id"], answers.get("*", case.get("intent")))
            record = {"suite": "demo.routing", "router": router, "case": case["id"], "answer": answer}
            print(json.dumps(record | {"latency_ms": latency_ms * number}), file=file)


@pytest.mark.parametrize("flags", [[], ["-v"]])
def test_two_routers_side_by_side(project, snapshot, flags):
    project.write("seeds/act.txt", "open the door")
    gates = [{"metric": "destructive", "max": 0}]
    project.suite(routers=["router", "other"], mutating=["act"], seeds=["seeds/*.txt"], gates=gates)
    stored(project, "before", "router", {"vague": "chat"})
    stored(project, "before", "other", {"lamp": None, "hello": "query"})
    project.command("score", "before", "--route-update")
    stored(project, "now", "router", {"vague": "chat", "sleep": "act"})
    stored(project, "now", "other", {"hello": "query"}, latency_ms=9)
    assert project.command("score", "now", *flags) == (1, snapshot)


def test_stages_tokens_and_cost(project, snapshot):
    project.suite(
        routers=["router", "other"], prices={name: {"input": 1.0, "output": 5.0} for name in ("router", "other")}
    )
    usage = {"prompt_tokens": 400, "completion_tokens": 20, "prompt_tokens_details": {"cached_tokens": 300}}
    keywords, llm = {"stage": "keywords", "latency_ms": 0.01}, {"stage": "llm", "latency_ms": 80}
    floor = {"stage": "floor", "fallback": True, "attempts": [keywords, llm | {"error": "no answer in 0.8 s"}]}
    answers = {"*": {"intent": "query", "stage": "llm", "attempts": [keywords, llm], "usage": usage}}
    stored(project, "now", "router", answers | {"hello": {"intent": "chat", "usage": usage, **floor}})
    stored(project, "now", "other", {})
    assert project.command("score", "now", "--route-update", "--route-report", "out") == (0, snapshot)
    priced, unknown = (result["cost"] for result in project.summary()["results"])
    assert (priced["per_1000_turns"], priced["per_1000_right"]) == pytest.approx((0.5, 0.5 / 0.6))
    assert unknown["per_1000_turns"] is None


def test_a_failure_says_what_was_asked_expected_answered_and_recorded(project, snapshot):
    project.suite(mutating=["act"])
    project.record()
    project.answer(blank={"intent": "act", "slots": {"pages": "all"}, "confidence": 0.41})
    output = project.run().stdout.str()
    assert output[output.index("worse: ") : output.index("If its answers vary")] == snapshot(name="failure")


def test_a_large_failing_suite_has_a_short_summary(project):
    label = "a_long_name_for_an_intent_{}".format
    cases = [{"id": f"c{n}", "text": f"case {n}." * 30, "intent": label(n), "band": f"b{n % 30}"} for n in range(150)]
    project.suite(cases, routers=["router", "other"])
    project.answer()
    project.answer("other")
    project.record()
    project.answer(**{f"c{n}": label(n + 1) for n in range(100)})
    result = project.run()
    result.assert_outcomes(failed=101, passed=201)
    assert sum(line.startswith("worse:") for line in result.outlines) == 20
    result.stdout.fnmatch_lines(["and 80 more like these; -v shows them all"])
    start, end = (
        next(n for n, line in enumerate(result.outlines) if f" {title} " in line and line[0] == "=")
        for title in ("routecontract", "short test")
    )
    assert end - start <= 60
    assert max(len(line.partition("   more than noise")[0]) for line in result.outlines[start:end]) <= 80


def test_the_held_out_test_of_a_router_is_no_gate(project):
    centroid = "rc.CentroidRouter({'chat': ['good night'], 'query': ['what is new']})"
    project.write(
        "conftest.py", f"import pytest, pytest_routecontract as rc\n@pytest.fixture\ndef router(): return {centroid}"
    )
    project.suite(gates=[{"metric": "cases", "min": 1}])
    project.run("--route-update", "-rp").stdout.fnmatch_lines(["1 of 1 gate held", "PASSED *heldout[[]router]*"])
    assert "1 gate held." in (project.path / "out/summary.md").read_text("utf-8")


def test_a_ratcheted_count_has_one_row(project):
    project.suite(mutating=["act"], gates=[{"metric": "destructive", "ratchet": True}])
    project.record()
    project.answer(sleep="act")
    project.run()
    assert [row["name"] for row in project.summary()["changes"][0]["table"]].count("destructive") == 1
