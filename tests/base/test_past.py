"""The set-ups that teams have: submodules, Git LFS and hooks."""

import json
import shutil

import pytest

WORSE = "1 case worse than at the base, with no reason"


def run(repo, *args):
    result = repo.project.run("--route-strict", *args)
    return result.ret, " ".join((result.stdout.str() + result.stderr.str()).split())


def worsen(repo, folder="."):
    shutil.rmtree(repo.project.path / folder / "baselines")
    repo.project.answer(blank="chat", sleep="chat")
    assert repo.project.run("--route-update").ret == 0


# Submodules


@pytest.fixture
def outer(new_repo):
    """The suite is in the submodule evals, and the router is in the repository around it."""
    project = new_repo.project
    (project.path / "demo.routing.json").unlink()
    project.suite(name="evals/demo.routing")
    new_repo.git("init", "--quiet", "--initial-branch=main", "evals")
    assert project.run("--route-update").ret == 0
    new_repo.commit(cwd=project.path / "evals")
    new_repo.git("submodule", "--quiet", "add", "./evals", "evals")
    new_repo.branch_off()
    return new_repo


def worsen_the_submodule(outer):
    worsen(outer, "evals")
    outer.commit(cwd=outer.project.path / "evals")
    outer.commit()


def test_a_submodule_is_compared_with_the_commit_that_the_base_pins(outer, monkeypatch):
    assert run(outer, "--route-base=main")[0] == 0
    worsen_the_submodule(outer)
    for paths in ([], ["evals"]):
        status, output = run(outer, "--route-base=main", *paths)
        assert (status, WORSE in output) == (1, True)
    assert len(json.loads(outer.project.command("history", "--json")[1])) == 2
    with monkeypatch.context() as inside:
        inside.chdir("evals")
        assert WORSE in run(outer, "--route-base=main")[1]

    assert run(outer, "--route-base=main", "--route-accept=a smaller model")[0] == 0
    outer.commit(cwd=outer.project.path / "evals")
    assert outer.check().ret == 0
    assert "a smaller model" in outer.review()


def test_an_edit_in_a_submodule_is_listed(outer):
    outer.project.suite(name="evals/demo.routing", mutating=["act"])
    assert "Changed keys of the suite: mutating" in run(outer, "--route-base=main")[1]


def test_a_submodule_that_lacks_the_pinned_commit_fails(outer):
    evals = outer.project.path / "evals"
    outer.git("commit", "--quiet", "--amend", "--message=Other", cwd=evals)
    outer.git("reflog", "expire", "--expire=now", "--all", cwd=evals)
    outer.git("prune", cwd=evals)
    status, output = run(outer, "--route-base=main")
    assert (status, "the submodule evals lacks the commit" in output) == (1, True)


def test_a_submodule_that_is_not_checked_out_fails_if_the_branch_changes_it(outer, monkeypatch, tmp_path):
    worsen_the_submodule(outer)
    outer.git("clone", "--quiet", ".", str(tmp_path / "clone"))
    monkeypatch.chdir(tmp_path / "clone")
    status, output = run(outer, "--route-base=origin/main")
    assert (status, "git submodule update --init" in output) == (1, True)
    assert "the submodule evals is not checked out" in run(outer, "--route-base=HEAD")[1]


@pytest.mark.parametrize("where", ["in another clone", "outside"])
def test_a_suite_that_the_repository_does_not_have_fails(repo, tmp_path, where):
    folder = tmp_path / "far" if where == "outside" else repo.project.path / "other"
    folder.mkdir()
    for name in ("conftest.py", "router.json", "demo.routing.json"):
        shutil.copy(repo.project.path / name, folder)
    if where == "in another clone":
        repo.git("init", "--quiet", cwd=folder)
    status, output = run(repo, "--route-update", "--route-base=main", "--import-mode=importlib", ".", str(folder))
    assert (status, "its baselines are not in the repository" in output) == (1, True)


# Git LFS


@pytest.fixture
def lfs(new_repo):
    if not shutil.which("git-lfs"):
        pytest.skip("needs git-lfs")
    new_repo.git("lfs", "install", "--local")
    new_repo.git("lfs", "track", "*.jsonl", "*.routing.json")
    new_repo.branch_off()
    return new_repo


def test_baselines_and_suites_in_lfs(lfs):
    assert lfs.check().ret == 0
    lfs.project.suite()
    worsen(lfs)
    lfs.commit()
    status, output = run(lfs, "--route-base=main")
    assert (status, WORSE in output, "Changed keys of the suite: mutating" in output) == (1, True, True)
    assert [row["right"] for row in json.loads(lfs.project.command("history", "--json")[1])] == [4, 3]


def test_a_branch_that_takes_baselines_out_of_lfs(lfs):
    lfs.git("rm", "--quiet", ".gitattributes")
    lfs.git("add", "--renormalize", ".")
    assert lfs.check().ret == 0


def test_a_baseline_that_lfs_cannot_fetch_fails_with_the_remedy(lfs):
    worsen(lfs)
    shutil.rmtree(lfs.project.path / ".git/lfs/objects")
    status, output = run(lfs, "--route-base=main")
    assert (status, "git lfs fetch --all" in output) == (1, True)


# Hooks and CI services


def test_in_a_hook_that_runs_in_a_subfolder(new_repo, monkeypatch):
    (new_repo.project.path / "demo.routing.json").unlink()
    new_repo.project.suite(name="service/inner.routing")
    new_repo.branch_off()
    worsen(new_repo, "service")
    monkeypatch.setenv("GIT_DIR", str(new_repo.project.path / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    monkeypatch.chdir("service")
    status, output = run(new_repo, "--route-base=main")
    assert (status, WORSE in output) == (1, True)
