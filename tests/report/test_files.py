"""--route-report replaces its own files, and no others."""

import pytest

NAMES = ("observations.jsonl", "summary.json", "summary.md", "report.html")


@pytest.mark.parametrize("name", NAMES)
def test_another_programs_file_stays_and_stops_the_run(project, name):
    project.write(f"out/{name}", '{"suite": "demo", "router": "r", "case": "a", "answer": "my own"}')
    result = project.run()
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([f"*out/{name}: this is no report of ours*"])
    assert "my own" in (project.path / "out" / name).read_text()


def test_our_own_files_go_even_if_the_run_does_not_start(project):
    project.record()
    assert sorted(path.name for path in (project.path / "out").iterdir()) == sorted(NAMES)
    project.run("--no-such-flag")
    assert list((project.path / "out").iterdir()) == []
