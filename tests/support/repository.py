"""A user's project in a real git repository. Its main branch has a baseline in which `blank` is a known miss."""

import subprocess

import pytest


class Repository:
    def __init__(self, project):
        self.project = project

    def git(self, *args, cwd=None):
        done = subprocess.run(["git", *args], cwd=cwd or self.project.path, capture_output=True, text=True, check=True)
        return done.stdout.strip()

    def commit(self, subject="Change", cwd=None):
        self.git("add", "--all", cwd=cwd)
        self.git("commit", "--quiet", "--allow-empty", "--message", subject, cwd=cwd)

    def branch_off(self, *record):
        """Record the project as it is on main, and go to a branch."""
        self.git("checkout", "--quiet", "-B", "main")
        assert self.project.run("--route-update", *record).ret == 0
        self.commit("Record")
        self.git("checkout", "--quiet", "-B", "branch")

    def forget_baselines(self):
        self.git("rm", "-r", "--quiet", "--force", "baselines")

    def check(self, *args):
        """Commit, and run the job of a pull request."""
        self.commit()
        return self.project.run("--route-strict", "--route-base=main", *args)

    def review(self):
        return (self.project.path / "out/summary.md").read_text("utf-8")


@pytest.fixture
def new_repo(project, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
        monkeypatch.setenv(f"GIT_{role}_DATE", "2026-01-02T03:04:05Z")
    repo = Repository(project)
    repo.git("init", "--quiet", "--initial-branch=main")
    project.write(".gitignore", "out*/\nshard*/\n*.xml\n*.log\n__pycache__/\n.pytest_cache/\nstd*\nrunpytest-*\n")
    project.suite(mutating=["act"])
    project.answer(blank="chat")
    return repo


@pytest.fixture
def repo(new_repo):
    new_repo.branch_off()
    return new_repo
