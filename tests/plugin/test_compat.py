"""What plugin/compat.py takes for granted. If one of these fails, pytest or a plugin has changed its inside."""

import ast
import json
from pathlib import Path

import pytest

from pytest_routecontract.plugin import compat

TESTS = """
    import pytest

    @pytest.fixture(params=["a", "b"], scope="module")
    def letter(request, tmp_path_factory):
        return request.param

    @pytest.mark.filterwarnings("error")
    @pytest.mark.parametrize("number", [1])
    def test_it(letter, number): ...
"""
IMPORT = "import pytest\nfrom pytest_routecontract.plugin import compat\n"


@pytest.fixture
def bare(project):
    """A project with no suite."""
    (project.path / "demo.routing.json").unlink()
    project.write("test_it.py", TESTS)
    return project


@pytest.fixture
def item(bare):
    return bare.pytester.inline_genitems()[0][0]


def test_no_other_module_of_the_plugin_uses_a_private_name():
    inner_state = {"stats", "torun", "workerinput", "workeroutput"}
    found = []
    for path in set(Path(compat.__file__).parent.glob("*.py")) - {Path(compat.__file__)}:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and str(node.module).startswith("_pytest"):
                found.append((path.name, node.module))
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self":
                is_private = node.attr[0] == "_" and node.attr not in ("_replace", "_asdict", "_make")
                if node.attr in inner_state or (is_private and not node.attr.endswith("__")):
                    found.append((path.name, node.attr))
    assert found == []


def test_a_test_knows_the_definitions_of_its_fixtures(item):
    [letter] = compat.fixture_definitions(item)["letter"]
    assert (letter.scope, letter.argnames) == ("module", ("request", "tmp_path_factory"))


def test_a_test_keeps_the_id_of_each_parameter_apart(item):
    assert list(compat.parameter_ids(item)) == ["a", "1"]


def test_a_copy_has_its_own_id_and_marks_and_the_templates_parameters(item):
    copy = compat.copy_test(item, pytest.Function, "router", "привет", [pytest.mark.skip.mark])
    assert (copy.nodeid, copy.callspec.params) == ("test_it.py::router[привет]", {"letter": "a", "number": 1})
    assert "letter" in copy.fixturenames
    assert copy.get_closest_marker("skip")


def test_an_expression_of_markers_can_be_tried_on_a_test(item):
    assert compat.marker_filter("filterwarnings and not skip")(item)
    assert not compat.marker_filter("skip or not filterwarnings")(item)


def test_last_failed_is_read_from_the_cache_as_a_mapping_of_ids(bare):
    compat.add_to_last_failed(bare.pytester.parseconfigure(), ["test_it.py::test_it[b-1]"])
    bare.run("--lf")
    assert list(bare.tests()) == ["test_it[b-1]"]


@pytest.mark.parametrize(
    ("count", "status"), [("testscollected", pytest.ExitCode.OK), ("testsfailed", pytest.ExitCode.TESTS_FAILED)]
)
def test_the_exit_status_follows_the_counts_of_the_session(bare, count, status):
    bare.write("conftest.py", f"def pytest_runtestloop(session):\n session.{count} += 1\n return True")
    assert bare.run("-k", "nothing").ret == status


def test_the_terminal_prints_the_reports_in_its_stats_and_counts_them_later(bare):
    bare.write("test_it.py", "def test_one(): assert 0\ndef test_two(): assert 0")
    hook = """
@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter):
    with compat.reports_to_print(terminalreporter) as reports:
        assert {report.when for report in reports[""]} == {"setup", "teardown"}
        reports["failed"] = reports["failed"][:1]
        yield
"""
    bare.write("conftest.py", IMPORT + hook)
    result = bare.run()
    result.assert_outcomes(failed=2)
    assert "test_two" not in result.stdout.str()


def test_an_xdist_worker_knows_its_peers_and_its_queue_and_can_leave_a_message(bare):
    bare.write(
        "test_it.py",
        IMPORT
        + """
def test_first(request):
    assert compat.worker_count(request.config) == 1, "workerinput"
    assert [item.name for item in compat.worker_queue(request.session)()] == ["test_second"], "torun"
    compat.send_to_controller(request.config, "word", "hello")
def test_second(): ...
""",
    )
    bare.write("conftest.py", "def pytest_testnodedown(node): print('it said', node.workeroutput['word'])")
    result = bare.run("-n", "1")
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["*it said hello"])


def test_xdist_reports_a_crash_in_no_phase(bare):
    bare.write("test_it.py", "import os\ndef test_it(): os._exit(1)")
    [report] = bare.pytester.inline_run("-n", "1", "--max-worker-restart=0").getfailures()
    assert compat.worker_crashed(report)


def test_pytest_benchmark_selects_by_fixture_names_and_takes_measured_times(bare):
    hooks = """
@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    with compat.as_benchmarks(config, items[:1]):
        yield
def pytest_runtestloop(session):
    compat.add_benchmark(session.config, "suite::router", "group", [0.25, 0.5])
"""
    bare.write("conftest.py", IMPORT + hooks)
    result = bare.pytester.runpytest_subprocess("-p", "benchmark", "--benchmark-only", "--benchmark-json=out.json")
    result.assert_outcomes(passed=1, skipped=1)
    [benchmark] = json.loads((bare.path / "out.json").read_text("utf-8"))["benchmarks"]
    assert (benchmark["name"], benchmark["group"], benchmark["stats"]["data"]) == ("router", "group", [0.25, 0.5])
