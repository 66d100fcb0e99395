"""Marks, the debugger and printed ids work for a case as they do for any test."""

import re

import pytest

HOOK = """
def pytest_collection_modifyitems(items):
    for item in items:
        if item.name == "router[lamp]":
            item.add_marker(pytest.mark.{mark})
"""


def add_to_conftest(project, text):
    with (project.path / "conftest.py").open("a", encoding="utf-8") as conftest:
        conftest.write(text)


@pytest.mark.parametrize(
    ("mark", "answer", "outcome"),
    [
        ("xfail", "chat", "xfailed"),
        ("xfail(strict=True)", "chat", "xfailed"),
        ("xfail(raises=AssertionError)", "chat", "xfailed"),
        ("xfail(raises=ConnectionError)", "RAISE", "xfailed"),
        ("xfail(raises=KeyError)", "RAISE", "failure"),
        ("xfail(False, reason='not here')", "chat", "failure"),
        ("xfail", "act", "passed"),
        ("xfail(strict=True)", "act", "failure"),
        ("xfail(run=False)", "RAISE", "xfailed"),
        ("skip", "RAISE", "skipped"),
    ],
)
def test_a_mark_from_a_hook(project, mark, answer, outcome):
    add_to_conftest(project, HOOK.format(mark=mark))
    project.answer(lamp=answer)
    project.run()
    assert project.tests()["router[lamp]"] == outcome


def test_an_xfail_mark_does_not_hide_a_regression_from_the_ratchet(project):
    project.record()
    add_to_conftest(project, HOOK.format(mark="xfail(reason='see the tracker')"))
    project.answer(lamp="chat")
    result = project.run("-rx")
    result.stdout.fnmatch_lines(["XFAIL *router[[]lamp] - see the tracker"])
    assert project.failures() == {"ratchet[router]"}


@pytest.mark.parametrize("mark", ["skip", "xfail(run=False)"])
def test_a_case_that_a_mark_leaves_out_is_not_run_ahead(project, mark):
    add_to_conftest(project, HOOK.format(mark=mark))
    project.run("--route-concurrency=4")
    assert len(project.calls()) == 4


FAKE_DEBUGGER = """
import pdb, traceback

class Debugger(pdb.Pdb):
    def interaction(self, frame, trace):
        *_, (frame, _) = traceback.walk_tb(getattr(trace, "__traceback__", trace))
        print("\\nstopped in", frame.f_code.co_name, "with", frame.f_locals.get("text"))
"""


@pytest.mark.parametrize("flags", [[], ["--route-concurrency=2"]])
def test_pdb_stops_in_the_router_that_raised(project, flags):
    project.write("debugger.py", FAKE_DEBUGGER)
    project.pytester.syspathinsert()
    project.answer(lamp="RAISE")
    result = project.run("--pdb", "--pdbcls=debugger:Debugger", *flags)
    result.stdout.fnmatch_lines(["stopped in __call__ with turn on the lamp"])
    assert project.result()["metrics"].items() >= {"cases": 5, "errors": 1}.items()


def test_exception_interact_fires_for_each_failure_and_not_for_a_known_miss(project):
    project.answer(sleep="chat")
    project.record()
    add_to_conftest(
        project, "def pytest_exception_interact(node, call): print('\\n>', node.name, call.excinfo.typename)"
    )
    project.answer(sleep="chat", lamp="RAISE", hello="act")
    said = [line for line in project.run().outlines if line.startswith("> ")]
    assert said == ["> router[lamp] ConnectionError", "> router[hello] AssertionError"]


def test_pytest_exit_in_a_router_ends_the_run(project):
    project.write("conftest.py", "import pytest\nrouter = pytest.fixture(name='router')(lambda: pytest.exit)")
    assert project.run().ret == pytest.ExitCode.INTERRUPTED


def test_a_fixture_that_raises_needs_no_debugging_plugin(project):
    project.write("conftest.py", "import pytest\n@pytest.fixture\ndef router(): raise OSError('no model file')")
    result = project.run("-p", "no:debugging")
    result.stdout.fnmatch_lines(["error: OSError: no model file"])
    result.stdout.no_fnmatch_line("*AttributeError*")


@pytest.mark.parametrize(
    "fixtures",
    [
        "def router(client): ...\n@pytest.fixture\ndef client(endpoint): ...",
        "def router(request): request.getfixturevalue('endpoint')",
    ],
)
def test_a_fixture_that_the_router_needs_and_that_is_missing_is_one_error(project, fixtures):
    project.write("conftest.py", f"import pytest\n@pytest.fixture\n{fixtures}")
    result = project.run("--route-update")
    result.assert_outcomes(errors=1, skipped=4, failed=1)
    result.stdout.fnmatch_lines(["*fixture 'endpoint' not found"])
    assert (project.result()["metrics"]["errors"], project.baseline().exists()) == (5, False)


class TestRerunningAPrintedId:
    @pytest.fixture(autouse=True)
    def two_routers(self, project):
        project.suite(routers=["router", "other"], gates=[{"metric": "full_accuracy", "min": 1, "router": "router"}])
        project.answer("other")
        project.record()
        project.answer(lamp="chat")

    def test_each_failed_id_fails_again_with_only_its_router(self, project):
        ids = re.findall(r"^FAILED (.*\])", project.run("-vv").stdout.str().partition("short test summary")[2], re.M)
        assert len(ids) == 3
        for nodeid in ids:
            assert project.run(nodeid).ret == 1
            assert nodeid.partition("::")[2] in project.failures()
            assert {call.split()[0] for call in project.calls()} == {"router"}

    @pytest.mark.also_with_xdist
    def test_a_case_that_two_ids_need_runs_once(self, project):
        project.answer()
        ids = "demo.routing.json::ratchet[router]", "demo.routing.json::gate[router: full_accuracy >= 1]"
        project.run(*ids).assert_outcomes(passed=7)

    def test_the_ratchet_of_a_router_that_is_gone(self, project):
        project.suite()
        project.answer()
        project.run("demo.routing.json::ratchet[other]")
        assert project.failures() == {"ratchet[other]"}

    def test_a_router_that_never_was_is_not_found(self, project):
        assert project.run("demo.routing.json::ratchet[ruter]").ret == pytest.ExitCode.USAGE_ERROR

    def test_the_base(self, project):
        project.run("routecontract::base").stderr.fnmatch_lines(["*Name it, as in --route-base=*"])
        identity = "-c", "user.name=Test", "-c", "user.email=test@example.com"
        for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Start"]):
            assert project.pytester.run("git", *identity, *command).ret == 0
        project.answer()
        assert project.run("routecontract::base", "--route-base=HEAD").ret == 0
        assert project.tests()["base"] == "passed"


class TestAnotherProgramsFile:
    @pytest.fixture(autouse=True)
    def drupal(self, project):
        project.write("mymod.routing.yml", "mymod.page:\n  path: /page\n  defaults: {_title: Page}\n")

    @pytest.mark.parametrize("flags", [[], ["-W", "default"]])
    def test_it_is_skipped_with_a_warning(self, project, flags):
        result = project.run(*flags)
        result.assert_outcomes(passed=6, warnings=1)
        result.stdout.fnmatch_lines(["*PytestCollectionWarning*mymod.routing.yml*"])

    def test_it_is_an_error_if_the_command_names_it(self, project):
        project.run("mymod.routing.yml").assert_outcomes(errors=1)
