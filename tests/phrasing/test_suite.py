"""A phrasing suite as a user's run meets it: its keys, its fallbacks and its metrics."""

import json

import pytest

PHRASER = """
import json, pathlib, pytest
@pytest.fixture
def phraser():
    return json.loads(pathlib.Path("texts.json").read_text()).get
"""
STYLE = {"language": "ru", "speaker": "feminine", "addressee": "masculine"}
CANNED = "Пора сделать перерыв."
GOOD = {"water": "Я напомнила: выпей воды.", "rest": "Отдохни немного.", "walk": "Выйди на прогулку."}


def phrasing(project, texts, case_keys=None, **keys):
    (project.path / "demo.routing.json").unlink(missing_ok=True)
    cases = [{"id": name, "input": name, **(case_keys or {}).get(name, {})} for name in texts]
    project.suite(cases, name="demo.phrasing", **STYLE | keys)
    project.write("texts.json", json.dumps(texts))
    project.write("conftest.py", PHRASER)


def recorded(project):
    project.run("--route-update")
    return {line["id"]: line["failed"] for line in project.jsonl(project.baseline("phraser", "demo.phrasing"))[1:]}


def test_a_case_overrides_the_suites_subjectless(project):
    texts = {"hers": "Открыла шторы.", "wrong": "Открыл шторы.", "his": "Пропустил зарядку.", "slip": "Сдала отчёт."}
    his = {"subjectless": "addressee"}
    phrasing(project, texts, {"his": his, "slip": his}, subjectless="speaker")
    assert recorded(project) == {"hers": [], "wrong": ["feminine"], "his": [], "slip": ["hisgender"]}


def test_each_new_check_waits_for_its_key(project):
    texts = {
        "person": "Он не ел 11 часов.",
        "agreement": "Прошло 5 часа.",
        "repetition": "Тоже тоже тоже.",
        "banned": "Подумай о кредите.",
    }
    phrasing(project, texts)
    assert recorded(project) == {name: [] for name in texts}
    project.baseline("phraser", "demo.phrasing").unlink()
    phrasing(project, texts, person=True, agreement=True, repetition=True, banned=["кредит"])
    assert recorded(project) == {name: [name] for name in texts}


def test_a_cases_subjectless_needs_russian(project):
    english = {"language": "en", "speaker": None, "addressee": None}
    phrasing(project, {"one": "Done."}, {"one": {"subjectless": "speaker"}}, **english)
    result = project.run()
    assert result.ret == pytest.ExitCode.INTERRUPTED
    assert "`subjectless` works only for Russian" in result.stdout.str()


@pytest.mark.parametrize("name", ["person", "banned", "script", "mood", "hergender", "topic", "distinct_texts"])
def test_an_own_check_cannot_take_the_name_of_a_built_in_one_that_is_off(project, name):
    phrasing(project, {"one": "Готово."}, checks=[f"rules.py:{name}"])
    project.write("rules.py", f"def {name}(case, answer): pass")
    result = project.run()
    assert result.ret == pytest.ExitCode.INTERRUPTED
    assert f"'{name}' is the name of a built-in check or metric" in result.stdout.str()


def test_one_text_for_every_case_fails_a_gate_on_distinct_texts(project):
    keys = {"gates": [{"metric": "distinct_texts", "min": 3}]}
    phrasing(project, {"a": "Выпей воды.", "b": "Пора спать.", "c": "Отдохни."}, **keys)
    assert project.run("--route-update").ret == 0
    assert project.command("score", "out")[0] == 0
    phrasing(project, {"a": "Пора отдохнуть.", "b": "пора  отдохнуть!", "c": "Пора отдохнуть"}, **keys)
    result = project.run()
    assert project.failures() == {"gate[phraser: distinct_texts >= 3]"}
    result.stdout.fnmatch_lines(["distinct texts *1/3"])
    assert project.result()["metrics"]["distinct_texts"] == 1
    status, output = project.command("score", "out")
    assert (status, "1 of 3 is below 3" in output) == (1, True)


def test_a_sealed_suite_has_distinct_texts_too(project):
    gates = [{"metric": "distinct_texts", "min": 2}]
    phrasing(project, {"a": "Отдохни.", "b": "Отдохни!"}, gates=gates, sealed=True)
    project.run("--route-sealed", "--route-update")
    assert project.failures() == {"gate[phraser: distinct_texts >= 2]"}
    assert project.result()["metrics"]["distinct_texts"] == 1


def test_only_the_models_own_first_texts_are_distinct(project):
    canned = {"text": "Пора.", "fallback": True}
    phrasing(project, {"own": "Отдохни.", "failed": "Ты устала.", "canned": canned, "cut": {"invalid": "cut"}, "no": 1})
    project.run("--route-repeats=2").stdout.fnmatch_lines(["distinct texts *2/2"])


def test_a_false_alarm_in_a_version_1_baseline_blocks_nothing_and_an_update_removes_it(project):
    phrasing(project, {"one": "Прими витамин B12."})
    lines = [{"version": 1, "settings": {}}, {"id": "one", "failed": ["russian"]}]
    project.write("baselines/demo.phrasing.phraser.jsonl", "".join(f"{json.dumps(line)}\n" for line in lines))
    assert [project.run(*flags).ret for flags in ([], ["--route-update"], ["--route-strict"])] == [0, 0, 0]


def nudges(project, gates=(), **texts):
    phrasing(project, GOOD | texts, gates=gates, fallback_texts=[CANNED])


@pytest.mark.also_with_xdist
def test_a_fallback_is_counted_apart_and_raises_no_rate(project):
    nudges(project, rest=CANNED, walk="Ты забыла про прогулку.")
    result = project.run("-m", "phrasing", "-v", "--route-update")
    result.assert_outcomes(passed=3, xfailed=1)
    assert [line for line in result.outlines if "FALLBACK" in line and "phraser[rest]" in line]
    result.stdout.fnmatch_lines(
        ["passed by the model *1/3*", "passed by a fallback *1/3", "failed *1/3", "passed hisgender *1/3*"]
    )
    wanted = {"model_passes": 1, "fallback_passes": 1, "failures": 1, "pass_rate": 1 / 3, "feminine_pass_rate": 2 / 3}
    assert project.result()["metrics"].items() >= wanted.items()
    assert project.command("score", "out")[0] == 0


@pytest.mark.parametrize(
    "now", [CANNED, {"text": "Отдохни.", "fallback": True}, "Я напомнил.", {"invalid": "cut"}, None]
)
def test_regressions(project, now):
    nudges(project)
    assert project.run("--route-update").ret == 0
    nudges(project, rest=now)
    project.run()
    assert project.failures() == {"phraser[rest]", "ratchet[phraser]"}


def test_failing_more_does_not_score_better(project):
    nudges(project, rest="Ты устала.")
    assert project.run("--route-update").ret == 0
    before = project.result()["metrics"]["pass_rate"]
    nudges(project, rest=CANNED)
    assert project.run("--route-strict").ret == 0
    assert (project.result()["metrics"]["pass_rate"], project.result()["improved"]) == (before, [])


def test_gates_and_repeats(project):
    nudges(project, gates=[{"metric": "fallbacks", "max": 0}], rest=CANNED)
    project.run("--route-repeats=3")
    assert project.failures() == {"gate[phraser: fallbacks <= 0]"}
    assert project.result()["metrics"].items() >= {"cases": 3, "unstable": 0, "fallbacks": 1}.items()
