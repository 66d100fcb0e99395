"""Ways in which a run could lose a suite, an answer or a line, and still be green."""

import shutil
import subprocess
import sys

import pytest


def test_a_suite_whose_only_router_skips_in_every_shard_fails_a_strict_merge(project):
    project.record()
    project.suite(name="skipped.routing", routers=["other"])
    for shard in (1, 2):
        assert project.run(f"--route-shard={shard}/2", f"--route-report=shard{shard}").ret == 0
    status, output = project.command("score", "shard1", "shard2", "--route-strict")
    assert status == 1
    assert "other was skipped" in output


def test_two_projects_with_suites_of_one_name_are_both_scored(project, monkeypatch):
    project.record()
    project.answer(lamp="chat")
    files = ["conftest.py", "demo.routing.json", "router.json", "tox.ini"]
    for name in ("one", "two"):
        shutil.copytree(project.path / "baselines", project.path / name / "baselines")
        for file in files:
            shutil.copy(project.path / file, project.path / name)
        monkeypatch.chdir(project.path / name)
        subprocess.run([sys.executable, "-m", "pytest", "--route-report=out"], capture_output=True, check=False)
        project.answer()
    monkeypatch.chdir(project.path)
    for file in files:
        (project.path / file).unlink()
    shutil.rmtree(project.path / "baselines")
    assert project.command("score", "one/out", "two/out", "--route-report=merged")[0] == 1
    assert [result["regressed"] for result in project.summary("merged")["results"]] == [["lamp"], []]


@pytest.mark.parametrize(("conftest", "flags"), [("import nothing_of_this_name", []), (None, ["-k", "no_such_case"])])
def test_no_report_outlives_its_run(project, conftest, flags):
    project.record()
    assert "contract holds" in (project.path / "out/summary.md").read_text("utf-8")
    if conftest:
        project.write("conftest.py", conftest)
    assert project.run(*flags).ret != 0
    assert not any("contract holds" in file.read_text("utf-8") for file in (project.path / "out").iterdir())


def test_shards_that_update_at_once_lose_no_line(project):
    project.suite([{"id": f"c{number}", "text": f"text {number}", "intent": "chat"} for number in range(600)])
    project.answer()
    command = [sys.executable, "-m", "pytest", "--route-update"]
    shards = [subprocess.Popen([*command, f"--route-shard={n}/3"], stdout=subprocess.DEVNULL) for n in (1, 2, 3)]
    assert [shard.wait() for shard in shards] == [0, 0, 0]
    assert len(project.lines()) == 600
