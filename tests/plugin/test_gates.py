import pytest


def gate_outcomes(project):
    return [outcome for name, outcome in project.tests().items() if name.startswith("gate[")]


@pytest.mark.parametrize(
    ("gate", "outcome"),
    [
        ({"metric": "intent_accuracy", "min": 0.6}, "passed"),
        ({"metric": "intent_accuracy", "min": 0.61}, "failure"),
        ({"metric": "missed_clarify", "max": 1}, "passed"),
        ({"metric": "missed_clarify", "max": 0}, "failure"),
        ({"metric": "intent_accuracy", "band": "clear", "min": 1}, "passed"),
        ({"metric": "intent_accuracy", "lang": "ru", "min": 0.5}, "failure"),
        ({"metric": "intent_accuracy", "lang": "ru", "band": "clear", "min": 1}, "passed"),
        ({"metric": "intent_accuracy", "tag": "hard", "min": 1}, "passed"),
        ({"metric": "intent_accuracy", "intent": "query", "min": 0.6}, "failure"),
        ({"metric": "intent_accuracy", "each": "lang", "min": 0.3}, "passed"),
        ({"metric": "intent_accuracy", "each": "band", "min": 0.3}, "failure"),
        ({"metric": "clarify_recall", "each": "band", "max": 0}, "passed"),
        ({"metric": "cases", "min": 6}, "failure"),
        ({"metric": "latency_p95_ms", "max": 60_000}, "passed"),
        ({"metric": "latency_max_ms", "max": 0}, "failure"),
        ({"metric": "unstable", "max": 0}, "skipped"),
    ],
)
def test_bounds(serial, gate, outcome):
    serial.suite(gates=[gate])
    serial.answer(sleep="chat", vague="chat")
    assert serial.run("--route-update").ret == (outcome == "failure")
    assert gate_outcomes(serial) == [outcome]


def test_a_failed_gate_is_in_the_last_line_the_status_and_junit(project):
    project.suite(gates=[{"metric": "missed_clarify", "max": 0}, {"metric": "errors", "max": 0}])
    project.answer(vague="chat")
    result = project.run("-m", "routing", "--route-update")
    result.assert_outcomes(passed=6, xfailed=1, failed=1)
    assert result.ret == 1
    assert project.failures() == {"gate[router: missed_clarify <= 0]"}
    assert [gate["status"] for gate in project.result()["gates"]] == ["failed", "passed"]


@pytest.mark.parametrize(("slack", "outcome"), [(0.2, "passed"), (0.19, "failure")])
def test_against_another_router(serial, slack, outcome):
    serial.suite(routers=["router", "other"], gates=[{"metric": "full_accuracy", "against": "other", "slack": slack}])
    serial.answer(sleep="chat")
    serial.answer("other")
    serial.run("--route-update")
    assert gate_outcomes(serial) == [outcome]


def test_a_skipped_router_is_named_and_fails_a_strict_run(project):
    project.suite(routers=["router", "other"], gates=[{"metric": "full_accuracy", "against": "other"}])
    result = project.run()
    assert (result.ret, gate_outcomes(project)) == (0, ["skipped"])
    result.stdout.fnmatch_lines(["other was skipped: set OTHER_URL"])
    project.run("--route-strict")
    assert project.failures() == {"ratchet[other]", "gate[router: full_accuracy >= other]"}
    assert project.run("--route-strict", "-m", "router_router").ret == 0


def test_a_ratcheted_gate_holds_each_slice_and_its_failure_is_not_recorded(serial):
    keys = {"ratchet": "totals", "gates": [{"metric": "intent_accuracy", "each": "intent", "ratchet": True}]}
    serial.suite(**keys)
    serial.answer(sleep="chat")
    before = serial.record()
    serial.answer(lamp="chat")
    result = serial.run("--route-update")
    result.stdout.fnmatch_lines(["act: 0.000 (0 of 1) against 1.000 (1 of 1) in the baseline"])
    assert (result.ret, serial.baseline().read_bytes()) == (1, before)

    serial.suite([*serial.cases, {"id": "hard", "text": "hard", "intent": "act"}], **keys)
    serial.answer(sleep="chat", hard="chat")
    serial.record()


def test_a_gate_is_judged_only_if_all_its_cases_ran(serial):
    serial.suite(gates=[{"metric": "errors", "max": 0}, {"metric": "errors", "band": "clear", "max": 0}])
    result = serial.run("-m", "band_clear")
    assert (result.ret, gate_outcomes(serial)) == (0, ["skipped", "passed"])
    result.stdout.fnmatch_lines(["*only 3 of its 5 cases ran*"])
    assert serial.run("-m", "band_clear", "--route-strict").ret == 1


@pytest.mark.parametrize("flags", [["-n", "2"], ["--route-concurrency=2"]])
def test_a_latency_gate_is_skipped_on_contended_timings(serial, flags):
    serial.suite(gates=[{"metric": "latency_p50_ms", "max": 0}])
    assert serial.run(*flags).ret == 0
    assert gate_outcomes(serial) == ["skipped"]
    assert serial.run(*flags, "--route-strict").ret == 1


def test_last_failed_reruns_the_cases_of_a_failed_gate(project):
    project.suite(gates=[{"metric": "intent_accuracy", "band": "boundary", "min": 1}])
    project.answer(sleep="chat")
    assert project.run("--route-update").ret == 1
    assert project.run("--lf").ret == 1
    assert len(project.calls()) == 2
    project.answer()
    assert project.run("--lf").ret == 0
    assert project.run("--lf", "--lfnf=none").ret == pytest.ExitCode.NO_TESTS_COLLECTED


def test_last_failed_reruns_a_regression_alone(serial):
    serial.record()
    serial.answer(lamp="chat")
    serial.run()
    assert serial.run("--lf").ret == 1
    assert serial.calls() == ["router turn on the lamp"]


def test_a_skipped_rival_does_not_switch_off_a_gates_own_bound(serial):
    serial.suite(routers=["router", "other"], gates=[{"metric": "full_accuracy", "against": "other", "min": 0.9}])
    serial.answer(sleep="chat")
    serial.run("--route-update")
    assert gate_outcomes(serial) == ["failure"]
