"""A run pays only for what it uses. These need a fresh process, since the other tests import everything."""

import json
from importlib.util import find_spec

OPTIONAL = {
    "local servers": ["models.local_server"],
    "the base branch": ["base.git", "report.base"],
    "report files": ["report.folder", "report.html", "report.markdown", "report.summary_json", "report.case_rows"],
    "sealed suites": ["plugin.sealed", "core.silence"],
    "async routers": ["running.loop"],
    "other kinds of suite": ["phrasing"],
    "ready-made routers": ["routers"],
    "commands": ["cli", "tuning.calibration", "tuning.drafts", "tuning.explain_miss", "tuning.explain_run"],
    "variants": ["tuning.variants"],
    "tools": ["suites.tools", "models.mcp_server"],
    "other formats": ["sources.workbooks", "sources.training_data", "sources.transcripts", "sources.selection"],
}
LIBRARIES = {"numpy", "httpx", "jinja2", "jmespath", "jsonschema", "regex", "tenacity", "filelock", "openpyxl", "mcp"}

SPY = """
import json, pathlib, sys
def pytest_unconfigure():
    pathlib.Path("modules.json").write_text(json.dumps(list(sys.modules)))
"""


def imported_by(project, *args):
    project.write("spy.py", SPY)
    assert project.pytester.runpytest_subprocess("-p", "spy", *args).ret == 0
    return set(json.loads((project.path / "modules.json").read_text("utf-8")))


def test_a_plain_run_imports_no_optional_feature(project):
    project.record()
    modules = imported_by(project)
    assert "pytest_routecontract.plugin.controller" in modules
    loaded = {
        feature: [name for name in names if f"pytest_routecontract.{name}" in modules]
        for feature, names in OPTIONAL.items()
    }
    assert {feature: names for feature, names in loaded.items() if names} == {}
    assert modules & LIBRARIES == set()


def test_each_module_in_that_list_exists():
    every = [f"pytest_routecontract.{name}" for names in OPTIONAL.values() for name in names]
    assert [name for name in every if find_spec(name) is None] == []


def test_a_suite_beside_the_test_that_was_named_costs_no_import(project):
    project.write("test_own.py", "def test_it(): assert True")
    assert "pydantic" not in imported_by(project, "test_own.py")
