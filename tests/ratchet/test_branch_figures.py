"""Ratcheted figures and kinds of variants, beside the base."""

import json

import pytest

ROSE = "tokens_per_case rose from 100 to 10000"


def spend(project, tokens, stage=None, **by_id):
    answers = {}
    for case in project.cases:
        usage = {"calls": 1, "input_tokens": by_id.get(case["id"], tokens), "output_tokens": 0}
        answers[case["text"]] = {"intent": case.get("intent"), "usage": usage, "stage": stage}
    project.write("router.json", json.dumps(answers))


def said(result):
    return " ".join(result.stdout.str().split())


GATES = [{"metric": "tokens_per_case", "ratchet": True}]


@pytest.fixture
def gated(new_repo):
    new_repo.project.suite(gates=GATES)
    spend(new_repo.project, 100)
    new_repo.branch_off()
    return new_repo


def test_a_figure_that_was_recorded_anew_needs_a_reason(gated):
    gated.forget_baselines()
    spend(gated.project, 10_000)
    gated.project.record()
    assert f"{ROSE}, with no reason" in said(gated.check())
    assert gated.project.failures() == {"base"}
    assert gated.project.run("--route-accept=a longer prompt", "--route-base=main").ret == 0
    assert gated.check().ret == 0


def test_the_reason_for_an_accepted_figure_is_stored_and_shown(gated):
    spend(gated.project, 10_000)
    assert gated.project.run("--route-accept=a longer prompt").ret == 0
    result = gated.check()
    assert result.ret == 0
    for report in (said(result), gated.review().replace("\\", "")):
        assert ROSE in report
        assert "a longer prompt" in report


def test_neither_a_reason_for_a_case_nor_new_punctuation_excuses_a_figure(gated):
    project = gated.project
    project.suite([{**case, "text": case["text"] + "!"} for case in project.cases[1:]], gates=GATES)
    spend(project, 100)
    assert project.run("--route-accept=sleep is gone").ret == 0
    project.baseline().unlink()
    spend(project, 10_000)
    project.record()
    assert f"{ROSE}, with no reason" in said(gated.check())


def test_a_figure_that_left_the_baseline_was_reset(gated):
    rows = gated.project.jsonl(gated.project.baseline())
    for row in rows[3:]:
        row.pop("figures", None)
    gated.project.baseline().write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert "cases have left the ratcheted figure tokens_per_case, with no reason" in said(gated.check())


def test_new_and_corrected_cases_move_no_figure(new_repo):
    project, gates = new_repo.project, [{**GATES[0], "each": "intent"}]
    project.suite(gates=gates)
    spend(project, 100)
    new_repo.branch_off()
    cases = [{**case, "text": "Turn on the lamp!"} if case["id"] == "lamp" else case for case in project.cases]
    project.suite([*cases, {"id": "long", "text": "a long new case", "intent": "query"}], gates=gates)
    spend(project, 100, long=900, hello=50)
    project.record()
    assert new_repo.check().ret == 0


def test_the_figure_of_each_stage(new_repo):
    new_repo.project.suite(gates=[{**GATES[0], "each": "stage"}])
    spend(new_repo.project, 100, stage="llm")
    new_repo.branch_off()
    new_repo.forget_baselines()
    spend(new_repo.project, 10_000, stage="llm")
    new_repo.project.record()
    assert "tokens_per_case in stage llm rose from 100 to 10000, with no reason" in said(new_repo.check())


def test_a_figure_in_a_header_of_version_2(gated):
    project = gated.project
    _, *lines = project.jsonl(project.baseline())
    header = {"version": 2, "settings": {}, "figures": {"tokens_per_case": {"value": 100, "cases": 5}}}
    rows = [header, *({key: line[key] for key in ("id", "label", "failed")} for line in lines)]
    project.baseline().write_text("".join(json.dumps(row) + "\n" for row in rows))
    gated.branch_off()
    project.suite([*project.cases, {"id": "long", "text": "a long new case", "intent": "query"}], gates=GATES)
    spend(project, 100, long=900)
    project.record()
    assert gated.check().ret == 0
    gated.forget_baselines()
    spend(project, 10_000)
    project.record()
    assert f"{ROSE}, with no reason" in said(gated.check())


@pytest.mark.parametrize("accepted", [False, True])
def test_a_kind_of_variant_that_is_dropped_needs_a_reason(new_repo, accepted):
    project = new_repo.project
    cases = [{"id": "balance", "text": "Query the Balance, please", "intent": "query"}]
    project.write("conftest.py", "import pytest\n@pytest.fixture\ndef router():\n    return lambda text: 'query'\n")
    project.suite(cases, variants=["typos", "speech"])
    new_repo.branch_off()
    project.suite(cases, variants=["typos"])
    if accepted:
        assert project.run("--route-accept=nobody speaks to it").ret == 0
    else:
        new_repo.forget_baselines()
        project.record()
    result = new_repo.check()
    assert "the variant speech was removed" in said(result)
    assert (result.ret, "nobody speaks to it" in said(result)) == (int(not accepted), accepted)
