"""Where --route-base runs, and what it says when git cannot answer. Also `routecontract history`."""

import json

import pytest

WORSE = "1 case worse than at the base, with no reason"
PHRASER = "\n@pytest.fixture\ndef phraser():\n    return lambda input: 'Готово.'\n"


@pytest.fixture
def cheating(repo):
    repo.forget_baselines()
    repo.project.answer(blank="chat", sleep="chat")
    repo.project.record()
    repo.commit()
    return repo


def run_in(repo, monkeypatch, folder, ref="main"):
    monkeypatch.chdir(folder)
    result = repo.project.run(f"--route-base={ref}")
    return result.ret, " ".join((result.stdout.str() + result.stderr.str()).split())


def test_from_a_subfolder_only_its_own_baselines_must_run(new_repo, monkeypatch):
    project = new_repo.project
    project.suite(name="nlu/inner.routing")
    new_repo.branch_off()
    status, output = run_in(new_repo, monkeypatch, project.path / "nlu")
    assert status == 0
    assert "1 baseline compared" in output
    assert "demo.routing" not in output


def test_in_a_worktree(cheating, monkeypatch, tmp_path):
    cheating.git("worktree", "add", "--quiet", "--detach", str(tmp_path / "tree"), "branch")
    status, output = run_in(cheating, monkeypatch, tmp_path / "tree")
    assert (status, WORSE in output) == (1, True)


def test_on_a_detached_merge_commit(cheating, monkeypatch, tmp_path):
    cheating.git("checkout", "--quiet", "main")
    cheating.commit("Move on")
    clone = tmp_path / "clone"
    cheating.git("clone", "--quiet", ".", str(clone))
    cheating.git("checkout", "--quiet", "--detach", "origin/main", cwd=clone)
    cheating.git("branch", "--quiet", "-D", "main", cwd=clone)
    cheating.git("merge", "--quiet", "--no-ff", "--no-edit", "origin/branch", cwd=clone)
    status, output = run_in(cheating, monkeypatch, clone, "origin/main")
    assert (status, WORSE in output) == (1, True)
    status, output = run_in(cheating, monkeypatch, clone, "main")
    assert (status, WORSE in output) == (1, True)


@pytest.mark.parametrize("branches", ["--single-branch", "--no-single-branch"])
def test_a_shallow_clone_gets_the_remedy(cheating, monkeypatch, tmp_path, branches):
    cheating.git("clone", "--quiet", "--depth=1", branches, cheating.project.path.as_uri(), str(tmp_path / "clone"))
    status, output = run_in(cheating, monkeypatch, tmp_path / "clone", "origin/main")
    assert status == 4
    assert all(words in output for words in ("shallow", "git fetch --unshallow", "fetch-depth: 0", "GIT_DEPTH: 0"))


@pytest.mark.parametrize("ref", ["nope", "--all"])
def test_an_unknown_ref_gets_the_remedy(repo, monkeypatch, ref):
    status, output = run_in(repo, monkeypatch, repo.project.path, ref)
    assert (status, f"the base {ref!r}. Correct the name, or run `git fetch origin" in output) == (4, True)


def test_no_git_gets_the_remedy(repo, monkeypatch):
    monkeypatch.setenv("PATH", "")
    status, output = run_in(repo, monkeypatch, repo.project.path)
    assert (status, "Install git, and put it on the PATH." in output) == (4, True)


def test_no_repository_gets_the_remedy(project):
    result = project.run("--route-base=main")
    assert result.ret == 4
    result.stderr.fnmatch_lines(["*is not in a git repository. Run this in a clone.*"])


SHARDS = {
    "by name": [("-k", "sleep or lamp"), ("-k", "not (sleep or lamp)")],
    "pytest-split": [("-p", "pytest_split.plugin", "--splits=2", f"--group={group}") for group in (1, 2)],
}


@pytest.mark.parametrize("shards", SHARDS.values(), ids=SHARDS)
def test_score_over_shards(repo, shards):
    project = repo.project

    def score(*numbers):
        for number in numbers:
            project.run(f"--route-report=shard{number}", *shards[number])
        return project.command("score", *(f"shard{number}" for number in numbers), "--route-base=main")

    assert score(0, 1)[0] == 0
    status, output = score(0)
    assert (status, "of its 5 cases ran" in output) == (1, True)
    repo.forget_baselines()
    project.answer(blank="chat", sleep="chat")
    project.record()
    status, output = score(0, 1)
    assert (status, WORSE in " ".join(output.split())) == (1, True)


def test_history_gives_accuracy_commit_by_commit(repo, snapshot):
    project = repo.project
    project.answer()
    project.record()
    repo.commit("Learn blank pages")
    repo.commit("Touch nothing")
    project.answer(sleep="chat", hello="query")
    project.run("--route-accept=a smaller model")
    repo.commit("Use a smaller model")
    status, output = project.command("history", "--json")
    rows = {row["subject"]: (row["right"], row["cases"], row["reasons"]) for row in json.loads(output)}
    assert status == 0
    assert rows == {
        "Record": (4, 5, []),
        "Learn blank pages": (5, 5, []),
        "Use a smaller model": (3, 5, ["a smaller model"]),
    }
    output = project.command("history")[1]
    for commit in repo.git("log", "--format=%h").split():
        output = output.replace(commit, "COMMIT.")
    assert output == snapshot


def test_a_suite_that_is_gone_is_still_told_of(new_repo):
    project = new_repo.project
    project.write("conftest.py", (project.path / "conftest.py").read_text() + PHRASER)
    project.write("say.phrasing.yaml", "cases: [{id: done, input: {rule: done}}]")
    new_repo.branch_off()
    assert "say.phrasing.phraser.jsonl" in project.command("history")[1]
    new_repo.git("rm", "-r", "--quiet", "say.phrasing.yaml", "demo.routing.json", "baselines")
    new_repo.check()
    assert project.failures() == {"base"}
    assert new_repo.review().count("the baseline was removed") == 2
