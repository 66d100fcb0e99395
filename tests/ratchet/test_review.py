import subprocess

import pytest

RATCHET = "ratchet[router]"


def test_a_first_miss_fails_with_the_command_that_records_it(project):
    project.answer(sleep="chat")
    result = project.run("-m", "routing")
    assert result.ret == 1
    assert project.failures() == {"router[sleep]", RATCHET}
    result.stdout.fnmatch_lines(["*pytest demo.routing.json --route-update*"])
    assert not project.baseline().exists()

    project.record()
    project.run("-m", "routing").assert_outcomes(passed=5, xfailed=1)
    assert project.lines()["sleep"] == {"id": "sleep", "label": "chat", "failed": ["intent"]}


@pytest.mark.also_with_xdist
def test_one_fixed_and_one_broken_fails_at_equal_accuracy(project):
    project.answer(sleep="chat")
    project.record()
    project.answer(lamp="chat")
    assert project.run().ret == 1
    assert project.failures() == {"router[lamp]", RATCHET}
    result = project.result()
    assert (result["regressed"], result["improved"], result["metrics"]["intent_accuracy"]) == (["lamp"], ["sleep"], 0.8)


def test_a_known_miss_may_not_move_to_an_untested_or_a_destructive_tool(project):
    project.suite(mutating=["act"])
    project.answer(blank="chat")
    project.record()
    project.answer(blank="weather")
    project.run().stdout.fnmatch_lines(["worse: *now weather, which now goes to a tool that no case expects (weather)"])
    project.answer(blank="act")
    result = project.run()
    assert result.ret == 1
    result.stdout.fnmatch_lines(["worse: was chat; now act, which is destructive"])


def test_a_deleted_case_fails_until_it_is_accepted(project):
    before = project.record()
    project.suite(project.cases[1:])
    for flags in ([], ["--route-update"], ["--route-accept=gone", "-k", "lamp"]):
        assert project.run(*flags).ret == 1
        assert project.failures() == {RATCHET}
        assert project.baseline().read_bytes() == before
    assert project.run("--route-accept=gone").ret == 0
    assert "sleep" not in project.lines()


def test_update_tightens_and_refuses_the_regression(project):
    project.answer(sleep="chat")
    project.record()
    project.answer(lamp="chat")
    assert project.run("--route-update").ret == 1
    assert (project.lines()["sleep"]["failed"], project.lines()["lamp"]["failed"]) == ([], [])


def test_update_keeps_a_miss_that_is_no_longer_destructive(project):
    project.suite(mutating=["act"])
    project.answer(blank="act")
    project.record()
    project.answer(blank="chat")
    project.record()
    assert project.lines()["blank"]["failed"] == ["intent"]


def test_accept_stores_its_reason_on_the_lines_that_need_one(project):
    project.record()
    project.answer(lamp="chat")
    assert project.run("--route-accept=новая модель").ret == 0
    assert {case: line["reason"] for case, line in project.lines().items() if "reason" in line} == {
        "lamp": "новая модель"
    }
    project.record()
    assert project.lines()["lamp"]["reason"] == "новая модель"
    project.answer()
    project.record()
    assert "reason" not in project.lines()["lamp"]


def test_a_partial_update_touches_only_the_cases_that_ran(project):
    project.answer(sleep="chat", lamp="chat")
    project.record()
    project.answer()
    project.record("-k", "lamp")
    assert (project.lines()["sleep"]["failed"], project.lines()["lamp"]["failed"]) == (["intent"], [])


def test_editing_a_case_gives_no_free_pass(project):
    project.record()
    project.suite([{**project.cases[0], "intent": "chat"}, *project.cases[1:]])
    assert project.run("--route-update").ret == 1


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ("act", {"intent": "act", "slots": {"room": "hall"}, "fallback": True}, 0),
        ({"intent": "act", "slots": {"room": "hall"}}, {"intent": "act", "deferred": ["room"]}, 1),
        ({"intent": "act", "slots": {"room": "hall"}, "fallback": True}, "chat", 1),
        ("chat", {"intent": "act", "slots": {"room": "hall"}, "fallback": True}, 0),
        ({"invalid": "truncated"}, None, 0),
        ({"invalid": "truncated"}, "erase", 1),
        ({"invalid": "truncated"}, {"intent": "chat", "fallback": True}, 1),
    ],
)
def test_marks_and_invalid_answers(project, before, after, status):
    cases = [{"id": "lamp", "text": "lamp", "intent": "act", "slots": {"room": "hall"}}]
    project.suite([*cases, {"id": "wipe", "text": "wipe", "intent": "erase"}], mutating=["erase"])
    project.answer(lamp=before)
    project.record()
    project.answer(lamp=after)
    assert project.run().ret == status


def test_an_error_stays_in_the_denominator_and_out_of_the_baseline(project):
    project.suite(gates=[{"metric": "intent_accuracy", "band": "boundary", "min": 0.1}])
    project.answer(lamp="RAISE")
    result = project.run("--route-accept=anything")
    assert project.failures() == {"router[lamp]", RATCHET, "gate[router: intent_accuracy >= 0.1 in band boundary]"}
    result.stdout.fnmatch_lines(["Traceback*", "*conftest.py*", "ConnectionError: the model is down"])
    assert "lamp" not in project.lines()
    assert project.result()["metrics"].items() >= {"cases": 5, "errors": 1, "intent_accuracy": 0.8}.items()


def test_strict_wants_improvements_recorded(project):
    project.answer(sleep="chat")
    project.record()
    project.answer()
    result = project.run("-v")
    assert result.ret == 0
    result.stdout.fnmatch_lines(["*router[[]sleep] PASSED (better)*"])
    assert project.run("--route-strict").ret == 1
    assert project.run("--route-strict", "--route-update").ret == 0
    assert project.run("--route-strict").ret == 0


def test_runxfail_shows_known_misses_as_failures(project):
    project.answer(sleep="chat")
    project.record()
    project.run("--runxfail").assert_outcomes(passed=5, failed=1)


class TestTotals:
    @pytest.fixture(autouse=True)
    def recorded(self, project):
        project.suite(ratchet="totals", mutating=["act"])
        project.answer(sleep="chat")
        self.before = project.record()

    def test_cases_may_trade_places(self, project):
        project.answer(lamp="chat")
        project.run().assert_outcomes(passed=5, xfailed=1)
        project.record()
        assert [case for case, line in project.lines().items() if line["failed"]] == ["lamp"]

    @pytest.mark.parametrize("answers", [{"lamp": "chat", "hello": "query"}, {"blank": "act"}, {"vague": "chat"}])
    def test_an_update_takes_all_lines_or_none(self, project, answers):
        project.answer(**answers)
        assert project.run("--route-update").ret == 1
        assert project.failures() == {RATCHET}
        assert project.baseline().read_bytes() == self.before
        assert project.run("--route-accept=retrained").ret == 0
        assert project.run().ret == 0

    def test_new_passing_cases_do_not_pay_for_a_fall(self, project):
        project.suite([*project.cases, {"id": "new", "text": "new", "intent": "chat"}], ratchet="totals")
        project.answer(sleep="chat", lamp="chat")
        assert project.run().ret == 1

    def test_a_partial_run_is_not_judged_or_recorded(self, project):
        project.answer(lamp="chat")
        assert project.run("-k", "lamp").ret == 0
        assert project.tests()[RATCHET] == "skipped"
        assert project.run("-k", "sleep", "--route-update").ret == 1
        assert project.baseline().read_bytes() == self.before


def test_changed_settings_are_shown_and_a_changed_family_needs_accepting(project):
    project.answer(settings={"family": "hash", "gate": 0.3})
    before = project.record()
    project.answer(settings={"family": "hash", "gate": 0.4})
    result = project.run()
    assert result.ret == 0
    result.stdout.fnmatch_lines(["*The setting gate was 0.3, and is now 0.4."])

    project.answer(settings={"family": "onnx"}, lamp="chat")
    assert project.run("--route-update").ret == 1
    assert (project.failures(), project.result()["regressed"]) == ({RATCHET, "router[lamp]"}, ["lamp"])
    assert project.baseline().read_bytes() == before
    assert project.run("--route-accept=a real model").ret == 0
    assert project.run().ret == 0


@pytest.mark.also_with_xdist
def test_a_baseline_with_no_router_fails_but_a_deselected_router_is_left_alone(project):
    project.suite(routers=["router", "other"])
    project.answer("other")
    project.record()
    assert project.run("-m", "router_router", "--route-strict").ret == 0
    project.suite()
    assert project.run("--route-update").ret == 1
    assert project.failures() == {"ratchet[other]"}
    assert project.run("--route-accept=retired").ret == 0
    assert not project.baseline("other").exists()


@pytest.mark.also_with_xdist
def test_a_baseline_with_no_suite_fails_even_when_it_was_the_last_suite(project):
    project.record()
    (project.path / "demo.routing.json").unlink()
    result = project.run("-m", "routing", "--route-update")
    result.assert_outcomes(failed=1)
    assert project.summary()["holds"] is False
    assert project.run("--route-accept=retired").ret == 0
    assert not project.baseline().exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text + "<<<<<<< HEAD\n", ":12: *merge conflict*"),
        (lambda text: text + text.splitlines()[-1] + "\n", ":12: *'vague' has two entries*"),
        (lambda text: text[:-9], ":11: *not JSON*"),
        (lambda text: "", ": *no header*"),
        (lambda text: text.partition("\n")[2], ":2: *no header*"),
        (lambda text: text.replace('"failed"', '"faild"'), ":3: *damaged at `fail*"),
        (lambda text: text.replace('"version": 3', '"version": 9'), ":1: *Upgrade*"),
    ],
)
def test_a_damaged_baseline_is_an_error_and_stays_as_it_is(project, damage, message):
    damaged = damage(project.record().decode()).encode()
    project.baseline().write_bytes(damaged)
    result = project.run("--route-accept=anything")
    assert result.ret == 2
    result.stdout.fnmatch_lines([f"baselines/demo.routing.router.jsonl{message}"])
    result.stdout.no_fnmatch_line("*Traceback*")
    assert project.baseline().read_bytes() == damaged
    assert project.summary()["holds"] is False


def test_a_baseline_checked_out_on_windows_is_read_and_left_alone(project):
    project.answer(sleep="chat")
    saved = b"\xef\xbb\xbf" + project.record().replace(b"\n", b"\r\n")
    project.baseline().write_bytes(saved)
    assert project.record() == saved


def test_two_branches_that_improve_neighbouring_cases_merge(project):
    versions = {}
    for name, wrong in (("base", {"hello": "x", "lamp": "x"}), ("ours", {"lamp": "x"}), ("theirs", {"hello": "x"})):
        if versions:
            project.baseline().write_bytes(versions["base"])
        project.answer(**wrong)
        versions[name] = project.record()
        (project.path / name).write_bytes(versions[name])
    merged = subprocess.run(["git", "merge-file", "-p", "ours", "base", "theirs"], check=True, capture_output=True)
    project.baseline().write_bytes(merged.stdout)
    project.answer()
    assert project.run("--route-strict").ret == 0


def test_a_partial_run_removes_no_baseline(project):
    project.record()
    project.baseline("retired").write_bytes(project.baseline().read_bytes())
    assert project.run("--route-accept=why", "-k", "lamp").ret == 1
    assert project.baseline("retired").exists()


def test_an_edit_to_the_suite_is_not_blamed_on_the_router(project):
    project.answer(blank="act")
    project.record()
    project.suite(mutating=["act"])
    project.run().stdout.fnmatch_lines(["worse: still act, but in the edited suite it is destructive"])
