"""Whatever else is going on in the run, the totals are right and the baseline is whole."""

import json
import socket
import subprocess
import sys

import execnet.script.socketserver
import pytest


def figures(project):
    """summary.json without what depends on the clock."""
    result = project.result()
    metrics = [result["metrics"], *result["slices"]["band"].values()]
    untimed = [{name: value for name, value in one.items() if "latency" not in name} for one in metrics]
    return untimed, result["confusions"], result["ratchet"], result["gates"]


@pytest.mark.parametrize("flags", [["-p", "randomly", "-n", "2"], ["-p", "randomly", "-p", "pytest_cov", "--cov=."]])
def test_the_same_figures_and_baseline_bytes_as_a_plain_run(project, flags):
    project.suite(gates=[{"metric": "macro_f1", "min": 0.3}])
    project.answer(sleep="chat", vague="act", settings={"b": 1, "a": 2})
    plain = project.record(), figures(project)
    project.baseline().unlink()
    assert project.pytester.runpytest_subprocess("--route-update", "--route-report=out", *flags).ret == 0
    assert (project.baseline().read_bytes(), figures(project)) == plain


def test_a_crashed_worker_is_an_error_in_the_denominator(project):
    before = project.record()
    project.answer(lamp="CRASH")
    assert project.run("-n", "2", "--route-update").ret == 1
    assert project.result()["metrics"].items() >= {"cases": 5, "errors": 1, "full_accuracy": 0.8}.items()
    assert project.baseline().read_bytes() == before


def test_a_killed_run_keeps_its_answers_and_leaves_no_old_summary(project):
    project.run()
    project.answer(hello="CRASH")
    project.pytester.runpytest_subprocess("--route-report=out")
    assert [record["case"] for record in project.jsonl("out/observations.jsonl")] == ["sleep", "blank", "lamp"]
    assert not (project.path / "out/summary.json").exists()


def test_ctrl_c_is_a_partial_run_that_records_nothing(project):
    project.answer(sleep="chat")
    before = project.record()
    project.answer(lamp="CTRL-C")
    result = project.pytester.runpytest_subprocess("--route-update", "--route-report=out")
    assert (result.ret, project.baseline().read_bytes()) == (2, before)
    assert (project.result()["complete"], project.result()["metrics"]["cases"]) == (False, 2)
    result.stdout.fnmatch_lines(["the run stopped early, so nothing was recorded"])


@pytest.mark.also_with_xdist
def test_exitfirst(project):
    project.answer(hello="query")
    before = project.record()
    project.answer(sleep="chat")
    assert project.run("-x", "--route-update").ret != 0
    assert project.result()["metrics"]["cases"] == len(project.calls())
    assert project.baseline().read_bytes() == before


@pytest.mark.also_with_xdist
def test_a_rerun_case_counts_once(project):
    project.answer(lamp=["RAISE", "act"])
    assert project.run("-p", "rerunfailures", "--reruns=1", "--route-update").ret == 0
    assert project.result()["metrics"].items() >= {"cases": 5, "errors": 0}.items()
    assert len(project.jsonl("out/observations.jsonl")) == 5


def test_a_timeout_is_an_error_in_the_denominator(project):
    project.write(
        "conftest.py",
        """
        import pytest, time
        @pytest.fixture
        def router():
            return lambda text, api_key="SEC" + "RET": time.sleep(60 * ("lamp" in text))
        """,
    )
    result = project.pytester.runpytest_subprocess("-p", "timeout", "--timeout=2", "--route-report=out")
    assert (result.ret, "SECRET" in result.stdout.str()) == (1, False)
    assert project.result()["metrics"].items() >= {"cases": 5, "errors": 1}.items()


def test_remote_workers_in_another_folder(project, tmp_path):
    """The worker has its own checkout, and only the controller's gets a baseline."""
    project.answer(sleep="chat")
    wanted = project.record()
    project.baseline().unlink()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*probe.getsockname())
    command = [sys.executable, "-u", execnet.script.socketserver.__file__, address]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("Entering Accept loop" in line for line in server.stdout)
            remote = [
                "-d",
                f"--tx=socket={address}//chdir=checkout",
                "--rsyncdir=.",
                "-W",
                "default::DeprecationWarning",
            ]
            result = project.pytester.runpytest_subprocess(
                *remote, "--route-update", project.path / "demo.routing.json"
            )
        finally:
            server.kill()
    result.assert_outcomes(passed=5, xfailed=1)
    assert project.baseline().read_bytes() == wanted
    assert list(tmp_path.rglob("calls.log"))
    assert not list(tmp_path.rglob("baselines/*.jsonl"))


def test_a_locale_that_is_not_utf8(project, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    project.suite([{"text": "привет", "intent": "чат"}, {"id": "пока", "text": "пока", "intent": "чат"}])
    project.answer(пока="нет")
    result = project.pytester.runpytest_subprocess("--route-update", "--route-report=out")
    result.assert_outcomes(passed=2, xfailed=1)
    result.stdout.fnmatch_lines(["intent accuracy *1/2  50% (9-91)"])
    assert project.lines()["пока"]["label"] == "нет"


def test_pytest_benchmark_gets_the_same_samples_with_no_second_ask(project):
    options = ["-p", "benchmark", "--route-report=out"]
    project.pytester.runpytest_subprocess(*options, "--benchmark-json=bench.json", "--benchmark-save=one")
    [benchmark] = json.loads((project.path / "bench.json").read_text("utf-8"))["benchmarks"]
    latencies = sorted(record["latency_ms"] / 1000 for record in project.jsonl("out/observations.jsonl"))
    assert (benchmark["stats"]["data"], len(project.calls())) == (latencies, 5)
    result = project.pytester.runpytest_subprocess(*options, "--benchmark-compare", "--benchmark-only")
    result.stdout.fnmatch_lines_random(["router (0001_one)*", "router (NOW)*"])
