"""`pytest -m routing` in CI, with no other flag, in real repositories and with each service's variables."""

import json
import shutil

import pytest

WORSE = "1 case worse than at the base, with no reason"
SERVICES = {
    "github": {"CI": "true", "GITHUB_BASE_REF": "main"},
    "merge queue": {"CI": "true", "GITHUB_BASE_REF": "", "GITHUB_EVENT_PATH": "{event}"},
    "gitlab": {"CI": "true", "CI_MERGE_REQUEST_DIFF_BASE_SHA": "{sha}", "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": ""},
    "azure": {"TF_BUILD": "True", "SYSTEM_PULLREQUEST_TARGETBRANCH": "refs/heads/main"},
    "bitbucket": {"CI": "true", "BITBUCKET_PR_DESTINATION_COMMIT": "{sha:.12}"},
    "buildkite": {"CI": "true", "BUILDKITE_PULL_REQUEST_BASE_BRANCH": "main"},
    "jenkins": {"BUILD_NUMBER": "7", "CHANGE_TARGET": "main"},
}


@pytest.fixture
def ci(repo, request, tmp_path):
    """Commits, and runs a job of the pull request. Gives its exit status, and what it printed."""

    def ci(*args, command=None, **variables):
        repo.commit()
        sha, event = repo.git("rev-parse", "main"), tmp_path / "event.json"
        repo.git("update-ref", "refs/remotes/origin/main", sha)
        event.write_text(json.dumps({"merge_group": {"base_sha": sha}}))
        with pytest.MonkeyPatch.context() as patch:
            for name, value in (SERVICES[getattr(request, "param", "github")] | variables).items():
                patch.setenv(name, value.format(sha=sha, event=event))
            if command:
                status, output = repo.project.command(*command)
            else:
                result = repo.project.pytester.runpytest("-m", "routing", *args)
                status, output = result.ret, result.stdout.str() + result.stderr.str()
        return status, " ".join(output.split())

    return ci


def says(result, status, *words):
    assert (result[0], [word for word in words if word not in result[1]]) == (status, []), result[1]


def make_anew(repo):
    shutil.rmtree(repo.project.path / "baselines")
    repo.project.answer(blank="chat", sleep="chat")
    repo.project.record()


@pytest.mark.parametrize("ci", SERVICES, indirect=True)
def test_a_pull_request(repo, ci):
    project = repo.project
    says(ci(), 0, "routecontract in CI: strict; base ")
    project.answer()
    says(ci(), 1, "out of date for 1 case", "pytest demo.routing.json --route-update")
    project.record()
    says(ci(), 0, "1 case is better than on the base branch")
    make_anew(repo)
    failed = ci()
    says(failed, 1, WORSE, 'pytest demo.routing.json --route-accept="REASON" --route-base=')
    base = failed[1].partition("--route-base=")[2].split()[0]
    assert project.run("--route-accept=a smaller model", f"--route-base={base}").ret == 0
    says(ci(), 0, "a smaller model")


@pytest.mark.parametrize("ci", SERVICES, indirect=True)
def test_a_skipped_router_and_a_worse_sealed_set(repo, ci):
    project = repo.project
    secret = [{"id": "secret", "text": "open sesame", "intent": "act"}]
    everything = [*project.cases, *secret]
    project.suite(secret, name="exam.routing", sealed=True)
    project.cases = everything
    project.answer(blank="chat")
    repo.branch_off("--route-sealed")
    says(ci(), 0, "sealed suites run")
    project.answer(blank="chat", secret="chat")
    says(ci(), 1, "fell from 1 to 0", 'pytest exam.routing.json --route-sealed --route-accept="REASON"')

    project.answer(blank="chat")
    project.suite(everything[:-1], mutating=["act"], routers=["router", "other"])
    says(ci(), 1, "other was skipped", 'pytest -m "routing and not router_other"')
    says(ci("-m", "routing and not router_other"), 0)


@pytest.mark.parametrize("ci", SERVICES, indirect=True)
def test_a_merge_of_two_green_branches(repo, ci):
    project = repo.project
    project.answer()
    project.record()
    says(ci(), 0)
    repo.git("checkout", "--quiet", "main")
    more = [{"id": "new", "text": "what is new", "intent": "query"}]
    project.suite(more, name="more.routing", routers=["other"])
    project.answer("other")
    assert project.run("--route-update").ret == 0
    repo.commit()
    repo.git("checkout", "--quiet", "branch")
    repo.git("merge", "--quiet", "--no-edit", "main")
    says(ci(), 0, "2 baselines compared")


def test_a_merged_result_does_not_answer_for_what_main_gave_up(repo, ci):
    make_anew(repo)
    says(ci(GITHUB_BASE_REF="", CI_MERGE_REQUEST_DIFF_BASE_SHA="{sha}"), 1, WORSE)
    head = repo.git("rev-parse", "HEAD")
    says(ci(GITHUB_BASE_REF="", CI_MERGE_REQUEST_DIFF_BASE_SHA="{sha}", CI_MERGE_REQUEST_TARGET_BRANCH_SHA=head), 0)


@pytest.mark.parametrize("ci", ["merge queue"], indirect=True)
def test_a_base_from_a_variable_that_is_not_set(repo, ci):
    make_anew(repo)
    says(ci("--route-base=origin/"), 1, WORSE)
    says(ci("--route-base=origin/", GITHUB_EVENT_PATH=""), 4, "'origin/' names no branch")


def test_what_turns_it_off(repo, ci):
    make_anew(repo)
    says(ci("-n", "2"), 1, "routecontract in CI", WORSE)
    says(ci(GITHUB_BASE_REF=""), 0, "strict; no base, as this is no pull request")
    says(ci("--route-base=HEAD"), 0, "base HEAD")
    for result in (ci("--route-local"), ci(CI="false"), ci(CI="0")):
        assert (result[0], "in CI" in result[1]) == (0, False)


def test_a_run_that_records_is_not_strict(repo, ci):
    repo.project.suite(mutating=["act"], routers=["router", "other"])
    says(ci("--route-update", GITHUB_BASE_REF=""), 0, "not strict", "replay auto")


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_job_for_other_tests_sees_nothing(repo, ci, workers):
    make_anew(repo)
    repo.project.write("test_app.py", "def test_app():\n    assert 1 + 1 == 2\n")
    for selection in (["-m", "not routing"], ["-m", "", "test_app.py"]):
        status, output = ci(*selection, "-n", workers, GITHUB_BASE_REF="unknown")
        assert (status, "routecontract" in output, "1 passed" in output) == (0, False, True)


@pytest.mark.parametrize("part", ["--route-shard={}/2", "-p pytest-split --splits=2 --group={}"])
def test_parts_leave_the_verdict_to_score(repo, ci, part):
    if "split" in part:
        pytest.importorskip("pytest_split")

    def score():
        for number in (1, 2):
            says(ci(*part.format(number).split(), f"--route-report=shard{number}"), 0, "left to `score`")
        return ci(command=["score", "shard1", "shard2"])

    says(score(), 0, "routecontract in CI: strict; base origin/main")
    make_anew(repo)
    says(score(), 1, WORSE)
    says(ci(command=["score", "shard1", "shard2", "--route-local"]), 0)


@pytest.mark.parametrize(
    ("service", "line", "workers"),
    [("github", "fetch-depth: 0", "0"), ("github", "fetch-depth: 0", "2"), ("azure", "fetchDepth: 0", "0")],
)
def test_a_shallow_clone_fails_with_the_line_to_add(repo, monkeypatch, service, line, workers):
    repo.commit()
    repo.git("clone", "--quiet", "--depth=1", repo.project.path.as_uri(), "clone")
    monkeypatch.chdir("clone")
    for name, value in SERVICES[service].items():
        monkeypatch.setenv(name, value)
    result = repo.project.pytester.runpytest("-m", "routing", "-n", workers)
    assert (result.ret, line in result.stderr.str()) == (4, True)
    assert not (repo.project.path / "clone/calls.log").exists()


@pytest.mark.parametrize("flag", ["--route-accept=wip", "--route-update"])
def test_recording_cannot_be_a_setting(repo, flag):
    result = repo.project.run("-o", f"addopts=-p routecontract {flag}", "-p", "routecontract")
    assert (result.ret, "would make every run record" in result.stderr.str()) == (4, True)
