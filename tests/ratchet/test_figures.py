"""Gates on what a baseline's lines do not hold: latency, and a user's own metric."""

import json
import random

import pytest

CASES = [{"id": f"c{n}", "text": f"t{n}", "intent": "query", "band": "ab"[n % 2]} for n in range(80)]


def timed(project, seed, **factors):
    """Stored answers whose times are drawn alike for each router, but for its factor."""
    chance = random.Random(seed)
    records = [
        {"suite": "demo.routing", "router": router, "case": case["id"], "answer": "query"}
        | {"latency_ms": factor * chance.lognormvariate(5, 0.3)}
        for router, factor in factors.items()
        for case in project.cases
    ]
    project.write("run.jsonl", "".join(json.dumps(record) + "\n" for record in records))


def score(project, *flags):
    return project.command("score", "run.jsonl", "--route-strict", *flags)


@pytest.mark.parametrize("metric", ["latency_p50_ms", "latency_p95_ms", "latency_max_ms", "latency_mean_ms"])
def test_against_a_router_as_fast_holds_and_against_a_faster_one_fails(project, metric):
    project.suite(CASES, routers=["router", "other"], gates=[{"metric": metric, "against": "other"}])
    for seed in range(12):
        timed(project, seed, router=1, other=1)
        assert score(project)[0] == 0
    timed(project, 0, router=2.5, other=1)
    assert score(project)[0] == 1


@pytest.mark.parametrize(("slack", "status"), [(0, 1), (3000, 0)])
def test_a_few_cases_are_enough_for_a_plain_difference(project, slack, status):
    gate = {"metric": "latency_p95_ms", "against": "other", "slack": slack}
    project.suite(CASES[:3], routers=["router", "other"], gates=[gate])
    timed(project, 0, router=10, other=1)
    assert score(project)[0] == status


@pytest.mark.parametrize("scope", [{}, {"each": "band"}])
def test_a_ratcheted_latency_wanders_freely_but_may_not_slow_down(project, scope):
    project.suite(CASES, gates=[{"metric": "latency_p95_ms", "ratchet": True, **scope}])
    timed(project, 0, router=1)
    score(project, "--route-update")
    before = project.baseline().read_bytes()
    for seed in range(1, 8):
        timed(project, seed, router=1)
        assert (score(project)[0], score(project, "--route-update")[0], project.baseline().read_bytes()) == (
            0,
            0,
            before,
        )
    timed(project, 1, router=2.5)
    assert (score(project, "--route-update")[0], project.baseline().read_bytes()) == (1, before)
    assert (score(project, "--route-accept=a larger model")[0], score(project)[0]) == (0, 0)
    timed(project, 2, router=1)
    score(project, "--route-update")
    timed(project, 3, router=2.5)
    assert score(project)[0] == 1


def test_a_gate_that_was_added_later_says_that_its_figure_is_missing(project):
    project.record()
    project.suite(gates=[{"metric": "latency_p95_ms", "ratchet": True}])
    project.run().stdout.fnmatch_lines(["*there is no figure in*"])
    project.record()
    assert list(project.jsonl(project.baseline())[1]["figures"]) == ["latency_p95_ms"]


def sure(project, confidence, cases=CASES[:20], **keys):
    project.write("rules.py", "def sureness(case, answer):\n    return answer.confidence\n")
    metrics, gates = [{"from": "rules.py:sureness", "better": "higher"}], [{"metric": "sureness", "ratchet": True}]
    project.suite(cases, metrics=metrics, gates=gates, **keys)
    project.answer(
        **{
            case["id"]: [{"intent": "query", "confidence": one} for one in confidence(n)]
            for n, case in enumerate(cases)
        }
    )


@pytest.mark.also_with_xdist
def test_an_own_metric_may_not_fall_but_hard_cases_may_be_added(project):
    sure(project, lambda n: [0.9])
    project.record()
    sure(project, lambda n: [0.89])
    project.run().stdout.fnmatch_lines(["0.89 (20 cases) against 0.9 (20 cases) in the baseline"])
    sure(project, lambda n: [0.9 if n < 20 else 0.1], CASES[:30])
    project.record()
    assert project.run("--route-strict").ret == 0


def test_a_noisy_routers_own_metric_may_fall_within_its_noise(project):
    sure(project, lambda n: [0.7, 0.9, 0.8], noisy=["router"])
    project.record()
    sure(project, lambda n: [0.7 if n < 12 else 0.9], noisy=["router"])
    assert project.run("--route-strict").ret == 0
    sure(project, lambda n: [0.6], noisy=["router"])
    assert project.run().ret == 1


@pytest.mark.parametrize(
    ("metric", "value"),
    [
        ("calls_per_case", 2),
        ("input_tokens_per_case", 1000),
        ("output_tokens_per_case", 10),
        ("tokens_per_case", 1010),
        ("cost_per_case", 0.00205),
    ],
)
def test_what_a_case_uses_can_be_gated(project, metric, value):
    gates = [{"metric": metric, "max": bound} for bound in (value, value * 0.9)]
    project.suite([{"id": "a", "text": "a", "intent": "a"}], gates=gates, prices={"router": {"input": 2, "output": 5}})
    project.answer(a={"intent": "a", "usage": {"calls": 2, "input_tokens": 1000, "output_tokens": 10}})
    project.run()
    assert project.result()["metrics"][metric] == pytest.approx(value)
    assert [gate["status"] for gate in project.result()["gates"]] == ["passed", "failed"]


def staged(project, rules_ms, llm_ms):
    """A cascade whose rules answer the first half, and whose model gets the rest and one of them wrong."""
    records = []
    for number, case in enumerate(project.cases):
        answer = {"intent": "query", "stage": "rules", "attempts": [{"stage": "rules", "latency_ms": rules_ms}]}
        if number >= len(project.cases) / 2:
            answer["attempts"].append({"stage": "llm", "latency_ms": llm_ms})
            answer |= {"stage": "llm", "intent": "chat" if number == len(project.cases) - 1 else "query"}
        total = sum(attempt["latency_ms"] for attempt in answer["attempts"])
        records.append({"suite": "demo", "router": "router", "case": case["id"], "answer": answer, "latency_ms": total})
    project.write("run.jsonl", "".join(json.dumps(record) + "\n" for record in records))


@pytest.mark.parametrize(
    ("gate", "status"),
    [
        ({"metric": "latency_p95_ms", "stage": "llm", "max": 750}, "passed"),
        ({"metric": "latency_p95_ms", "stage": "llm", "max": 650}, "failed"),
        ({"metric": "latency_p95_ms", "max": 750}, "failed"),
        ({"metric": "latency_p95_ms", "each": "stage", "max": 750}, "passed"),
        ({"metric": "full_accuracy", "stage": "rules", "min": 1}, "passed"),
        ({"metric": "full_accuracy", "stage": "llm", "min": "2/3"}, "passed"),
        ({"metric": "full_accuracy", "stage": "llm", "min": 0.667}, "failed"),
        ({"metric": "full_accuracy", "stage": "lmm", "min": 0.5}, "skipped"),
    ],
)
def test_a_stage_has_its_own_time_and_its_own_answers(project, gate, status):
    project.suite(CASES[:6], gates=[gate])
    staged(project, rules_ms=100, llm_ms=700)
    project.command("score", "run.jsonl", "--route-update", "--route-report=out")
    assert project.result()["gates"][0]["status"] == status
