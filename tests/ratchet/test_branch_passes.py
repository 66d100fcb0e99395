"""Honest branches. Each must pass --route-strict --route-base."""

import json
import re

import pytest


def passes(repo, *args):
    result = repo.check(*args)
    assert (result.ret, repo.project.tests()["base"]) == (0, "passed")
    return result


def test_an_unchanged_branch(repo):
    passes(repo).stdout.fnmatch_lines(["base   main at *: 1 baseline compared"])


def test_without_the_flag_there_is_no_base(repo):
    repo.project.run()
    assert "base" not in repo.project.tests()
    assert "base" not in repo.review()


def test_an_improvement(repo):
    repo.project.answer()
    repo.project.record()
    passes(repo).stdout.fnmatch_lines(
        ["*1 case is better than on the base branch*", "full accuracy *4/5  80% *5/5  100%*"]
    )


def test_an_accepted_regression(repo):
    repo.project.answer(blank="chat", sleep="chat")
    assert repo.project.run("--route-accept=a smaller model").ret == 0
    passes(repo).stdout.fnmatch_lines(["*1 case is worse than on the base*", "*Accepted for sleep: a smaller model"])


def test_an_accepted_removal(repo):
    repo.project.suite([case for case in repo.project.cases if case["id"] != "blank"], mutating=["act"])
    assert repo.project.run("--route-accept=the feature is gone").ret == 0
    passes(repo).stdout.fnmatch_lines(["*Accepted for blank: the feature is gone"])


def test_a_moved_and_renamed_suite(repo):
    (repo.project.path / "nlu/baselines").mkdir(parents=True)
    repo.git("mv", "demo.routing.json", "nlu/intents.routing.json")
    repo.git("mv", str(repo.project.baseline()), "nlu/baselines/intents.routing.router.jsonl")
    passes(repo).stdout.fnmatch_lines(["intents.routing router was baselines/demo.routing.router.jsonl at the base"])


def test_a_label_that_is_renamed_everywhere_needs_no_reason(new_repo):
    project = new_repo.project

    def name_it(label):
        cases = [
            {"id": "lamp", "text": "turn on the lamp", "intent": label},
            {"id": "both", "text": "lamp on, and how did I sleep", "calls": ["query", label]},
            {"id": "blank", "text": "any blank pages?", "intent": "query"},
        ]
        project.suite(cases, mutating=[label], gates=[{"metric": "full_accuracy", "intent": label, "min": 0.5}])
        project.answer(blank=label, both="query")

    name_it("act")
    new_repo.branch_off()
    name_it("switch")
    for _ in ("as it is", "recorded"):
        passes(new_repo)
        base, (account,) = project.summary()["base"], project.summary()["changes"]
        assert (base["rules"], base["baselines"][0]["cases"]) == ([], [])
        assert "act to switch" in new_repo.review()
        assert account["worse"] == account["better"] == []
        project.record()


def test_labels_that_are_merged_are_edits_and_no_rename(repo):
    project = repo.project
    cases = [{**case, "intent": "other"} if case["id"] in ("lamp", "hello") else case for case in project.cases]
    project.suite(cases, labels=["other", "query", "news"])
    project.answer(blank="news")
    assert project.run("--route-accept=one label is enough", "--route-base=main").ret == 0
    passes(repo)
    changes = {case["id"]: case["change"] for case in project.summary()["base"]["baselines"][0]["cases"]}
    assert changes == {"lamp": "edited", "hello": "edited", "blank": "worse"}
    assert "Removed tools or labels: act, chat" in repo.review()


def test_a_corrected_text_with_a_derived_id_and_variants(new_repo):
    project = new_repo.project
    project.write("conftest.py", "import pytest\n@pytest.fixture\ndef router():\n    return lambda text: 'chat'\n")
    project.suite([{"text": "are you happy today", "intent": "chat"}], variants=["typos"])
    new_repo.branch_off()
    project.suite([{"text": "Are you happy today?", "intent": "chat"}], variants=["typos"])
    project.record()
    passes(new_repo)
    assert project.summary()["base"]["baselines"][0]["cases"] == []


def test_capitals_and_punctuation_are_no_edit(repo):
    project = repo.project
    project.suite([{**case, "text": f"{case['text'].capitalize()} !"} for case in project.cases], mutating=["act"])
    project.answer(blank="chat")
    passes(repo).stdout.fnmatch_lines(["  5 cases corrected in capitals, spacing or punctuation: sleep*"])
    assert project.summary()["base"]["baselines"][0]["cases"] == []


def test_a_first_baseline(new_repo):
    new_repo.commit()
    new_repo.git("checkout", "--quiet", "-b", "branch")
    new_repo.project.record()
    passes(new_repo)
    (baseline,) = new_repo.project.summary()["base"]["baselines"]
    assert (baseline["before"], baseline["now"]) == (None, {"right": 4, "cases": 5})


def test_a_main_branch_that_has_moved_on(repo):
    repo.git("checkout", "--quiet", "main")
    repo.project.answer()
    repo.project.record()
    repo.commit()
    repo.git("checkout", "--quiet", "branch")
    passes(repo)
    assert repo.project.summary()["changes"] == []


def test_cases_that_trade_places_under_totals(new_repo):
    new_repo.project.suite(ratchet="totals")
    new_repo.branch_off()
    new_repo.project.answer(sleep="chat")
    new_repo.project.record()
    passes(new_repo)
    assert "This suite lets cases trade places" in new_repo.review()


def test_a_sealed_suite_with_and_without_its_flag(new_repo):
    new_repo.project.suite(name="open.routing")
    new_repo.project.suite([{**case, "text": case["text"] + " zz zz"} for case in new_repo.project.cases], sealed=True)
    answers = {
        text: case.get("intent") for case in new_repo.project.cases for text in (case["text"], case["text"][:-6])
    }
    new_repo.project.write("router.json", json.dumps(answers))
    new_repo.branch_off("--route-sealed")
    passes(new_repo, "--route-sealed")
    passes(new_repo).stdout.fnmatch_lines(["demo.routing router did not run: it is sealed*"])


@pytest.mark.also_with_xdist
def test_a_router_that_a_marker_leaves_out_is_listed(new_repo):
    new_repo.project.suite(routers=["router", "other"])
    new_repo.project.answer("other")
    new_repo.branch_off()
    passes(new_repo, "-m", "not router_other").stdout.fnmatch_lines(["*other did not run: -m leaves it out"])


def test_the_reviewers_page(repo, snapshot):
    project = repo.project
    cases = [{**case, "intent": "chat"} if case["id"] == "blank" else case for case in project.cases]
    project.suite([*cases[:3], cases[4], {"id": "pipe", "text": "a | b <i>", "intent": "chat"}], mutating=["act"])
    project.answer(sleep="chat")
    assert project.run("--route-accept=a *smaller* model").ret == 0
    passes(repo)
    review = re.sub(r"[\d.]+ / [\d.]+ [µm]s", "TIME", repo.review().partition("#### This run")[0])
    assert review.replace(repo.git("rev-parse", "--short=7", "main"), "COMMIT") == snapshot
