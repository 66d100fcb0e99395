import json

import pytest


def selected(project, *args):
    result = project.run("--collect-only", "-q", *args)
    return [line.partition("::")[2] for line in result.outlines if "::" in line]


@pytest.mark.parametrize(
    ("expression", "ids"),
    [
        ("band_boundary", ["sleep", "vague"]),
        ("tag_hard", ["blank"]),
        ("lang_ru and not intent_clarify", ["sleep", "hello"]),
        ("intent_query and router_router and routing", ["sleep", "blank"]),
        ("phrasing", []),
    ],
)
def test_markers(project, expression, ids):
    assert selected(project, "-m", expression) == [f"router[{case}]" for case in ids]


def test_any_tag_makes_a_harmless_marker(project):
    project.suite([{"id": "a", "text": "a", "intent": "x", "tags": ["skip", "multi-turn", "кухня"]}])
    project.answer()
    project.run("-m", "tag_skip and tag_multi_turn and tag_кухня").assert_outcomes(passed=2)


@pytest.mark.parametrize(("expression", "flags"), [("band_boundry", []), ("not band_boundry", ["-n", "1"])])
def test_a_misspelt_marker_names_the_nearest(project, expression, flags):
    result = project.run("-m", expression, *flags)
    assert result.ret not in (0, 5)
    assert "Did you mean 'band_boundary'?" in result.stdout.str() + result.stderr.str()
    assert "INTERNALERROR" not in result.stdout.str()


def test_a_users_own_marker_is_not_taken_for_a_typo(project):
    project.write("test_own.py", "import pytest\n@pytest.mark.tag_mine\ndef test_it(): assert True")
    project.run("-o", "markers=tag_mine: mine", "-m", "tag_mine").assert_outcomes(passed=1)


def test_ids_stay_readable_and_select_their_case(project):
    project.suite([{"id": "будильник [1]::x", "text": "a", "intent": "x"}, {"id": "b", "text": "b", "intent": "x"}])
    assert selected(project, "-k", "будильник") == ["router[будильник [1]::x]"]
    assert selected(project, "demo.routing.json::router[b]") == ["router[b]"]


def test_python_functions_does_not_hide_the_cases(project):
    assert len(selected(project, "-o", "python_functions=check_*")) == 5


def test_limit_takes_the_first_selected_cases_of_each_router(project):
    project.suite(routers=["router", "other"])
    project.answer("other")
    result = project.run("-m", "band_clear", "--route-limit=2")
    asked = ["are there any blank pages?", "turn on the lamp"]
    assert sorted(project.calls()) == [f"{router} {text}" for router in ("other", "router") for text in asked]
    result.stdout.fnmatch_lines(["router: a partial run, 2 of 5 cases"])
    assert project.result()["complete"] is False


@pytest.mark.parametrize("flag", ["--route-limit=0", "--route-repeats=x", "--route-shard=3/2", "--route-accept= "])
def test_a_bad_flag_is_a_usage_error(project, flag):
    assert project.run(flag).ret == pytest.ExitCode.USAGE_ERROR


def test_an_unknown_fixture_is_one_short_error(project):
    project.suite(routers=["ruter"])
    result = project.run()
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["demo.routing.json: there is no fixture named 'ruter'.", "*`routers: [[]NAME]`*"])


@pytest.mark.also_with_xdist
def test_a_broken_suite_is_a_short_error(project):
    project.suite(gates=[{"metric": "acuracy", "min": 1}])
    result = project.run("-m", "routing", "--route-update")
    assert result.ret in (1, 2)
    result.stdout.fnmatch_lines(["demo.routing.json:*'acuracy'*"])
    assert not project.baseline().exists()
    assert project.summary()["holds"] is False


def test_each_parameter_of_a_fixture_is_a_router(project):
    conftest = """
        import pytest
        @pytest.fixture(scope="session", params=PARAMS)
        def router(request):
            return lambda text: request.param
    """
    project.write("conftest.py", conftest.replace("PARAMS", '["act", "query"]'))
    assert project.run("--route-update").ret == 0
    accuracy = {result["router"]: result["metrics"]["intent_accuracy"] for result in project.summary()["results"]}
    assert accuracy == {"router-act": 0.2, "router-query": 0.4}
    project.write("conftest.py", conftest.replace("PARAMS", '["act"]'))
    project.run()
    assert project.failures() == {"ratchet[router-query]"}


def test_route_suite_gives_each_suite_its_own_labels_and_seeds(project):
    for name, label in (("demo", "one"), ("second", "two")):
        project.write(f"{name}/{label}.txt", "a seed\n")
        project.suite([{"text": "hi", "intent": label}], name=f"{name}.routing", seeds=[f"{name}/*.txt"])
    project.write(
        "conftest.py",
        """
        import pytest
        @pytest.fixture(scope="module")
        def router(route_suite):
            assert route_suite.labels == [route_suite.seeds[0].label]
            return lambda text: route_suite.labels[0]
        """,
    )
    project.run().assert_outcomes(passed=6)


@pytest.mark.also_with_xdist
def test_suites_run_from_a_subfolder_and_outside_the_rootdir(project, monkeypatch):
    project.suite(name="evals/deep.routing")
    monkeypatch.chdir(project.path / "evals")
    project.run("--route-update").assert_outcomes(passed=6)
    assert (project.path / "evals/baselines/deep.routing.router.jsonl").exists()
    assert (project.path / "evals/out/summary.json").exists()
    (project.path / "elsewhere").mkdir()
    project.run("--rootdir=../elsewhere", "deep.routing.json").assert_outcomes(passed=6)


def test_a_case_whose_label_left_the_registry_fails_alone(project):
    project.write("labels.json", json.dumps(["query", "chat", "weather"]))
    project.suite(labels="labels.json")
    result = project.run("--route-update")
    assert project.failures() == {"router[lamp]", "ratchet[router]"}
    result.stdout.fnmatch_lines(["*expects 'act', which is not in labels.json*"])


@pytest.mark.parametrize("flags", [[], ["-n", "2"]])
def test_a_run_with_no_suite_sees_nothing_of_ours(pytester, flags, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    pytester.makepyfile("""
        import sys
        def test_imports():
            assert not {"pydantic", "numpy", "httpx", "yaml"} & set(sys.modules)
            ours = {name for name in sys.modules if name.startswith("pytest_routecontract")}
            assert ours == {"pytest_routecontract", "pytest_routecontract.entry"}
    """)
    result = pytester.runpytest_subprocess("-p", "routecontract", "-p", "xdist", "-q", "--route-report=out", *flags)
    result.assert_outcomes(passed=1)
    assert "routecontract" not in result.stdout.str()
    assert not (pytester.path / "out").exists()


class TestHeldOut:
    @pytest.fixture(autouse=True)
    def seeds(self, project):
        project.write("seeds/act.txt", "open the door\nturn on the lamp\nПривет!\n")

    def test_a_leak_fails_with_its_seed(self, project):
        project.suite(seeds=["seeds/*.txt"])
        result = project.run("-m", "routing")
        assert project.failures() == {"heldout"}
        result.stdout.fnmatch_lines(["*seeds/act.txt:2*", "*seeds/act.txt:3*"])
        leaks = project.summary()["heldout"][0]
        assert (leaks["exact"], leaks["normalized"]) == (["lamp"], ["lamp", "hello"])

    def test_reported_leaks_give_accuracy_with_and_without_them(self, project):
        project.suite(seeds=["seeds/*.txt"], heldout={"on_leak": "report"})
        project.answer(sleep="chat")
        result = project.run("--route-update")
        assert result.ret == 0
        result.stdout.fnmatch_lines(["intent accuracy *4/5  80%*", "  without leaks *2/3  67%*"])

    def test_it_runs_alone_with_no_router(self, project):
        project.suite(seeds=["seeds/*.txt"], heldout={"match": "exact"})
        project.run("-m", "heldout").assert_outcomes(failed=1, deselected=5)
        assert not (project.path / "calls.log").exists()


def test_a_yaml_suite_runs_twice_in_one_process(project):
    """As in a user's own pytester tests, which import PyYAML anew for each run."""
    project.write(
        "test_twice.py",
        """
        def test_twice(pytester):
            (pytester.path / "a.routing.yaml").write_text("cases: [{text: a, intent: a}]")
            pytester.makeconftest("import pytest\\nrouter = pytest.fixture(name='router')(lambda: str)")
            for _ in range(2):
                pytester.runpytest("-p", "routecontract").assert_outcomes(passed=2)
        """,
    )
    project.pytester.runpytest_subprocess("-p", "pytester", "test_twice.py", timeout=60).assert_outcomes(passed=1)


def test_suites_of_one_name_outside_the_rootdir_stay_apart(project):
    project.suite(name="x/same.routing")
    project.suite(project.cases[:2], name="y/same.routing", gates=[{"metric": "cases", "min": 3}])
    (project.path / "elsewhere").mkdir()
    project.run("--rootdir=elsewhere", "x", "y").assert_outcomes(passed=9, failed=1)
    assert [result["path"] for result in project.summary()["results"]] == ["x/same.routing.json", "y/same.routing.json"]
    assert project.command("score", "out", "--suite", "x/same.routing.json")[0] == 2


@pytest.mark.parametrize(
    ("fixture", "message"),
    [
        ("()\ndef router(text): ...", "takes 'text'*"),
        ("(scope='session')\ndef router(route_suite): ...", 'uses route_suite*scope="module".'),
        ("(params=['2.5-7b', '2-5.7b'])\ndef router(): ...", "would both be the router router-2_5_7b*"),
    ],
)
def test_a_mistake_in_the_fixture_is_told_once(project, fixture, message):
    project.write("conftest.py", f"import pytest\n@pytest.fixture{fixture}")
    result = project.run()
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines([f"demo.routing.json: *{message}"])


@pytest.mark.parametrize("broken", ["test_broken.py", "broken.routing.yaml"])
@pytest.mark.also_with_xdist
def test_a_file_that_fails_to_load_leaves_no_green_report_and_no_new_baseline(project, broken):
    assert project.run().ret == 0
    project.write(broken, "]")
    assert project.run("--route-update").ret != 0
    assert (project.summary()["holds"], project.baseline().exists()) == (False, False)
    assert broken in project.summary()["problems"][0]
