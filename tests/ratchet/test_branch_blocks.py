"""Ways to turn a job green with a worse router. Each passes --route-strict alone, and fails --route-base."""

import json

import pytest


def blocked(repo, why, *args):
    assert repo.project.run("--route-strict", *args).ret in (0, 5)
    result = repo.check(*args)
    assert (result.ret, repo.project.failures()) == (1, {"base"})
    assert why in " ".join(result.stdout.str().split())
    assert why in repo.review()
    assert repo.project.summary()["holds"] is False


def test_a_baseline_that_was_recorded_anew(repo):
    repo.forget_baselines()
    repo.project.answer(blank="chat", sleep="chat", hello="query")
    repo.project.record()
    blocked(repo, "2 cases worse than at the base, with no reason")
    assert "| full accuracy | 4/5  80% | 2/5  40% | too few cases to tell |" in repo.review()


def test_a_line_that_was_edited_by_hand(repo):
    project = repo.project
    project.answer(blank="chat", sleep="chat")
    header, *lines = project.jsonl(project.baseline())
    miss = project.lines()["blank"]
    edited = [{**miss, "id": "sleep"} if line["id"] == "sleep" else line for line in lines]
    project.baseline().write_text("".join(json.dumps(line) + "\n" for line in [header, *edited]))
    blocked(repo, "1 case worse than at the base, with no reason")


def test_a_baseline_that_was_removed(repo):
    repo.forget_baselines()
    result = repo.check()
    assert "base" in repo.project.failures()
    assert "the baseline was removed" in result.stdout.str()


def test_a_case_that_was_removed_with_its_line(repo):
    project = repo.project
    project.suite([case for case in project.cases if case["id"] != "blank"], mutating=["act"])
    repo.forget_baselines()
    project.record()
    blocked(repo, "1 case removed, with no reason")


@pytest.mark.parametrize("leaving", [("--deselect", "demo.routing.json::router[sleep]"), ("-k", "not sleep")])
def test_a_regressed_case_that_is_left_out(repo, leaving):
    repo.project.answer(blank="chat", sleep="chat")
    blocked(repo, "only 4 of its 5 cases ran", *leaving)


def test_a_suite_that_was_moved_where_pytest_does_not_look(repo):
    (repo.project.path / "build").mkdir()
    repo.git("mv", "demo.routing.json", "baselines", "build")
    blocked(repo, "it did not run")


def test_a_router_that_skips(new_repo):
    project = new_repo.project
    project.suite(routers=["router", "other"])
    project.answer("other")
    new_repo.branch_off()
    (project.path / "other.json").unlink()
    result = new_repo.check()
    assert "base" in project.failures()
    assert "only 0 of its 5 cases ran (skipped: set OTHER_URL)" in " ".join(result.stdout.str().split())


def test_a_case_with_no_line(repo):
    repo.project.suite([*repo.project.cases, {"id": "new", "text": "good morning", "intent": "chat"}], mutating=["act"])
    repo.project.answer(blank="chat")
    result = repo.check()
    assert "base" in repo.project.failures()
    assert "1 case with no entry in the baseline" in result.stdout.str()


def test_a_reason_from_main_does_not_excuse_the_branch(new_repo):
    project = new_repo.project
    project.record()
    project.answer(blank="chat", sleep=None)
    assert project.run("--route-accept=asking is fine").ret == 0
    new_repo.branch_off()
    project.answer(blank="chat", sleep="act")
    assert project.run("--route-accept=asking is fine").ret == 0
    for path in project.path.glob("baselines/accepted-*"):
        if not new_repo.git("ls-files", str(path)):
            path.unlink()
    blocked(new_repo, "1 case worse than at the base, with no reason")


def test_a_milder_policy_does_not_excuse_the_branch(repo):
    repo.project.suite(mutating=["act"], ratchet="totals")
    repo.project.answer(sleep="chat")
    repo.project.record()
    blocked(repo, "`ratchet` lets more through than before, with no reason")


def test_totals_that_were_recorded_anew(new_repo):
    project = new_repo.project
    project.suite(ratchet="totals")
    new_repo.branch_off()
    new_repo.forget_baselines()
    project.answer(blank="chat", sleep="chat")
    project.record()
    blocked(new_repo, "with no reason")


def test_sealed_totals_that_were_recorded_anew_name_no_case(new_repo):
    project = new_repo.project
    project.suite(sealed=True)
    new_repo.branch_off("--route-sealed")
    new_repo.forget_baselines()
    project.answer(blank="chat", sleep="chat")
    project.record("--route-sealed")
    blocked(new_repo, "with no reason", "--route-sealed")
    for report in (project.path / "out").iterdir():
        assert "сколько" not in report.read_text("utf-8")
        assert "sleep" not in report.read_text("utf-8")


def test_the_printed_command_accepts_the_change(repo):
    repo.forget_baselines()
    repo.project.answer(blank="chat", sleep="chat")
    repo.project.record()
    repo.check().stdout.fnmatch_lines(["*pytest*--route-accept=*--route-base=main*"])
    accepted = repo.project.run("--route-accept=a smaller model", "--route-base=main")
    assert accepted.ret == 0
    assert "baselines/accepted-*.json. Commit it" in accepted.stdout.str()
    assert repo.check().ret == 0
    assert "a smaller model" in repo.review()
