import pytest

SEALED = "--route-sealed"
CASES = [{"id": f"hush{n}", "text": f"hush text {n}", "intent": "x", "band": "hushband"} for n in range(20)]


@pytest.fixture(autouse=True)
def sealed(project):
    project.suite(CASES, sealed=True)
    project.answer(hush1="y")


def test_it_runs_only_on_request(project):
    result = project.run("--route-strict")
    result.assert_outcomes(skipped=1)
    assert (result.ret, (project.path / "calls.log").exists()) == (0, False)


@pytest.mark.parametrize(
    "ending", ["return 'y'", "raise KeyError(text)", "return [text]", "pytest.fail(text)", "pytest.skip(text)"]
)
def test_nothing_of_a_case_is_shown_or_written(project, ending):
    project.suite(CASES, sealed=True, routers=["router", "other"], gates=[{"metric": "full_accuracy", "min": 1}])
    project.answer("other")
    project.answer()
    project.record(SEALED)
    project.write(
        "talkative.py",
        f"""
        import logging, os, warnings, pytest
        def route(text):
            print(text), os.write(2, text.encode()), logging.error(text), warnings.warn(text)
            if text.endswith("7"):
                {ending}
            return "x"
        """,
    )
    with (project.path / "conftest.py").open("a") as conftest:
        conftest.write("\nimport talkative\nrouter = pytest.fixture(name='router')(lambda: talkative.route)\n")
    result = project.run(SEALED, "-vv", "-rA", "-l", "-W", "default", "-o", "junit_logging=all", "--route-update")
    written = [*project.path.glob("out/*"), *project.path.glob("baselines/*"), project.path / "junit.xml"]
    assert "hush" not in result.stdout.str() + result.stderr.str() + "".join(p.read_text("utf-8") for p in written)
    assert result.ret == 1
    assert project.summary()["results"][1]["metrics"]["cases"] == 20


def test_totals_are_ratcheted(project):
    assert project.run(SEALED).ret == 1
    before = project.record(SEALED)
    project.answer(hush2="y")
    assert project.run(SEALED, "--route-strict").ret == 0
    project.answer(hush2="y", hush3="y")
    result = project.run(SEALED, "--route-update")
    result.stdout.fnmatch_lines(["*intent_accuracy fell from 19 to 18*"])
    assert (result.ret, project.baseline().read_bytes()) == (1, before)
    project.answer()
    assert project.run(SEALED, "--route-strict").ret == 1
    assert project.record(SEALED) != before


def test_noisy_totals_allow_for_their_noise(project):
    project.answer(**{f"hush{n}": ["x", "y"] for n in range(10)})
    before = project.record(SEALED, "--route-repeats=10")
    assert project.record(SEALED) == before
    project.answer(**{f"hush{n}": "y" for n in range(8)})
    assert project.run(SEALED).ret == 0
    project.answer(**{f"hush{n}": "y" for n in range(12)})
    assert project.run(SEALED).ret == 1


@pytest.mark.parametrize(
    ("cases", "keys"),
    [
        (CASES[:1] + CASES[2:], {"sealed": True}),
        ([{**CASES[0], "tolerated": ["y"]}, *CASES[1:]], {"sealed": True}),
        (CASES, {}),
    ],
    ids=["deleted", "relabelled", "unsealed"],
)
def test_any_edit_fails_until_it_is_accepted(project, cases, keys):
    before = project.record(SEALED)
    project.suite(cases, **keys)
    assert (project.run(SEALED, "--route-update").ret, project.baseline().read_bytes()) == (1, before)
    assert project.run(SEALED, "--route-accept=reviewed").ret == 0
    assert project.run(SEALED).ret == 0


def test_reordering_is_no_edit(project):
    project.record(SEALED)
    project.suite(CASES[::-1], sealed=True)
    assert project.run(SEALED).ret == 0


def test_it_is_held_out_from_the_open_suites(project):
    project.suite([{"text": "Hush text 3!", "intent": "x"}], name="elsewhere/open.routing")
    result = project.run(SEALED, "demo.routing.json", "--route-update")
    assert project.failures() == {"heldout"}
    assert "hush" not in result.stdout.str().lower()
    assert project.summary()["heldout"][0].items() >= {"leaked": 1, "normalized": []}.items()


def test_calibrate_refuses_it(project):
    project.write("o.jsonl", '{"suite": "demo.routing", "router": "router", "case": "hush1", "answer": "x"}')
    status, output = project.command("calibrate", "o.jsonl")
    assert (status, "sealed" in output) == (2, True)


def test_a_gate_on_each_slice_names_none(project):
    project.suite(CASES, sealed=True, gates=[{"metric": "full_accuracy", "each": "band", "min": 1}])
    result = project.run(SEALED, "--route-update")
    assert (result.ret, "hush" in result.stdout.str()) == (1, False)


def test_score_fails_a_sealed_case_that_was_copied_into_an_open_suite(project):
    secret = {"id": "secret", "text": "where is the spare key hidden", "intent": "query"}
    open_cases = project.cases
    project.suite([secret], name="final.routing", sealed=True)
    project.suite([*open_cases, secret])
    project.answer()
    project.run("--route-update", "--route-sealed")
    for shard in (1, 2):
        project.run("--route-sealed", f"--route-shard={shard}/2", f"--route-report=shard{shard}")
    status, output = project.command("score", "shard1", "shard2")
    assert (status, "spare key" in output) == (1, False)
    assert "final.routing is sealed, and 1 case of it leaked" in output
