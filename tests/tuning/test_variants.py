"""`variants`, as a user meets them: tests, the ratchet, gates, reports and stored runs."""

import json
import re

import pytest

CASES = [
    {"id": "lamp", "text": "Switch on the lamp!", "intent": "act", "band": "clear"},
    {"id": "pages", "text": "Are there any blank pages?", "intent": "query", "band": "clear"},
    {"id": "sleep", "text": "Сколько я вчера спал?", "intent": "query", "band": "boundary"},
    {"id": "hello", "text": "hi", "intent": "chat", "band": "boundary"},
]
ALL = ["typos", "fillers", "speech"]
VARIANTS = 10  # "hi" has nothing to mistype, and is written as it is spoken

ROUTER = """
import difflib, json, pathlib, pytest

@pytest.fixture(scope="session")
def router():
    known = json.loads((pathlib.Path(__file__).parent / "known.json").read_text("utf-8"))

    def route(text):
        if text in known["texts"] or not known["tolerant"]:
            return known["texts"].get(text, known["otherwise"])
        return known["texts"][difflib.get_close_matches(text, known["texts"], 1, 0)[0]]

    return route

@pytest.fixture(scope="session")
def other(router):
    return router
"""


def knows(project, *, tolerant, otherwise="chat", **by_id):
    """A router that knows each text, and if it is tolerant, takes any other for the nearest of them."""
    texts = {case["text"]: by_id.get(case.get("id"), case["intent"]) for case in project.cases}
    project.write("known.json", json.dumps({"texts": texts, "tolerant": tolerant, "otherwise": otherwise}))


def start(project, cases=CASES, tolerant=True, **keys):
    project.write("conftest.py", ROUTER)
    project.suite(cases, **keys)
    knows(project, tolerant=tolerant)


def test_a_router_that_only_knows_the_exact_texts_keeps_its_accuracy_and_fails_the_ratchet(project):
    start(project, variants=ALL)
    project.record()
    assert project.result()["metrics"]["robustness"] == 1
    knows(project, tolerant=False)
    result = project.run()
    metrics = project.result()["metrics"]
    assert (result.ret, metrics["full_accuracy"], metrics["cases"], metrics["robustness"]) == (1, 1, 4, 0.25)
    assert {"ratchet[router]", "router[lamp+variant_typos]"} <= project.failures()
    assert project.tests()["router[lamp]"] == "passed"
    result.stdout.fnmatch_lines(
        [
            'input     "switch on the lamp"',
            'variant   speech of "Switch on the lamp!"',
            "full accuracy *4/4  100% *4/4  100% *no change",
            "robustness *4/4  100% *1/4  25%",
            "demo.routing   4 cases and 10 variants*",
        ]
    )


@pytest.mark.parametrize("keys", [{}, {"ratchet": "totals"}, {"sealed": True}], ids=["cases", "totals", "sealed"])
def test_variants_are_added_by_an_update_and_removed_by_an_accept(project, keys):
    project.flags = ["--route-sealed"]
    start(project, tolerant=False, **keys)
    project.record()
    for variants in (["typos"], ALL):
        project.suite(CASES, variants=variants, **keys)
        result = project.run()
        assert result.ret == 1
        assert "--route-update" in result.stdout.str()
        assert "--route-accept" not in result.stdout.str()
        project.record()
        assert project.run("--route-strict").ret == 0
    project.suite(CASES, variants=["typos"], **keys)
    assert project.run("--route-update").ret == 1
    assert project.run("--route-accept=too slow").ret == 0
    assert project.run("--route-strict").ret == 0


@pytest.mark.parametrize("keys", [{"ratchet": "totals"}, {"sealed": True}], ids=["totals", "sealed"])
def test_totals_hold_variants_apart_from_cases(project, keys):
    project.flags = ["--route-sealed"]
    start(project, variants=ALL, **keys)
    project.record()
    knows(project, tolerant=False)
    assert project.run().ret == 1
    message = project.result()["ratchet"]["message"]
    assert "typos_misses rose from 0 to 3" in message
    assert "accuracy" not in message


def test_totals_see_a_missed_variant_turn_destructive(project):
    start(project, tolerant=False, variants=["typos"], mutating=["act"], ratchet="totals")
    project.record()
    knows(project, tolerant=False, otherwise="act")
    assert project.run().ret == 1
    assert "typos_destructive rose from 0 to 2" in project.result()["ratchet"]["message"]


def test_a_sealed_suite_shows_no_variant_and_keeps_its_digest(project):
    project.flags = ["--route-sealed", "-v"]
    start(project, sealed=True)
    project.record()
    digest = project.jsonl(project.baseline())[0]["sealed"]["digest"]
    start(project, tolerant=False, sealed=True, variants=ALL)
    said = project.run("--route-update").stdout.str() + project.baseline().read_text("utf-8")
    said += "".join(path.read_text("utf-8") for path in (project.path / "out").iterdir())
    assert project.jsonl(project.baseline())[0]["sealed"]["digest"] == digest
    assert project.result()["metrics"]["robustness"] == 0.25
    assert not [word for word in (" lamp", "[lamp", '"lamp', "вчера", "+variant") if word in said]


def test_a_reworded_case_is_one_deleted_case(project):
    unnamed = [{key: value for key, value in case.items() if key != "id"} for case in CASES]
    start(project, unnamed, variants=ALL)
    project.record()
    start(project, [{**unnamed[0], "text": "Put the lamp on!"}, *unnamed[1:]], variants=ALL)
    assert project.run().ret == 1
    assert project.result()["ratchet"]["message"].startswith("1 case in the baseline left the suite")
    assert "it has entries with no case" in project.command("check")[1]
    assert project.run("--route-accept=reworded").ret == 0
    assert len(project.lines()) == len(CASES) + VARIANTS


def test_a_variant_that_a_rewording_takes_away_is_no_deleted_case(project):
    start(project, variants=ALL)
    project.record()
    start(project, [{**CASES[0], "text": "switch on the lamp"}, *CASES[1:]], variants=ALL)
    assert project.run("--route-strict").ret == 0
    assert "router[lamp+variant_speech]" not in project.tests()


def test_variants_change_no_other_figure(project):
    def figures(**keys):
        start(
            project, tolerant=False, routers=["router", "other"], seeds="seeds.csv", heldout={"match": "near"}, **keys
        )
        knows(project, tolerant=False, pages="act")
        project.run()
        summary, result = project.summary(), project.result()
        timeless = {name: value for name, value in result["metrics"].items() if "latency" not in name}
        sizes = {
            (facet, name): one["cases"] for facet in ("band", "intent") for name, one in result["slices"][facet].items()
        }
        compared = summary["comparisons"][0]["cases"]
        return timeless, (
            sizes,
            result["confusions"],
            summary["heldout"],
            compared,
            re.sub(r":\d+", "", project.command("check")[1]),
        )

    # The second seed is what `fillers` or `speech` may make of a case.
    project.write("seeds.csv", 'text,intent\nsunny today,query\n"um, hi",chat\nare there any blank pages,query\n')
    (before, rest_before), (after, rest_after) = figures(), figures(variants=ALL)
    assert before.items() < after.items()
    assert rest_before == rest_after


@pytest.mark.parametrize(
    ("gate", "outcome", "message"),
    [
        ({"metric": "full_accuracy", "min": 1}, "passed", "(4 of 4)"),
        ({"metric": "robustness", "min": 0.5}, "failed", "0.250 (1 of 4)"),
        ({"metric": "robustness", "band": "boundary", "min": 0.5}, "passed", "(1 of 2)"),
        ({"metric": "robustness", "variant": "fillers", "min": 0.25}, "passed", "(1 of 4)"),
        ({"metric": "robustness", "each": "variant", "min": 0.25}, "failed", "speech: 0.000 (0 of 3)"),
        ({"metric": "intent_accuracy", "variant": "typos", "min": 0.5}, "failed", "(0 of 3)"),
    ],
)
def test_gates(project, gate, outcome, message):
    start(project, tolerant=False, variants=ALL, gates=[gate])
    project.run()
    (result,) = project.result()["gates"]
    assert (result["status"], message in result["message"]) == (outcome, True)


def test_robustness_is_of_the_cases_that_pass_as_written(project):
    start(project, variants=["typos"])
    knows(project, tolerant=True, lamp="chat")
    project.run()
    result = project.result()
    assert (result["metrics"]["robustness"], result["metrics"]["typos_misses"]) == (1, 1)
    assert result["slices"]["variant"]["typos"]["full_accuracy"] == pytest.approx(2 / 3)


def test_a_ratcheted_gate_on_robustness_compares_the_variants_that_are_recorded(project):
    keys = {"gates": [{"metric": "robustness", "ratchet": True}], "ratchet": "totals"}
    project.write("noise.py", "def backwards(text, random):\n    return text[::-1]")
    start(project, variants=["typos"], **keys)
    project.record()
    project.suite(CASES, variants=["typos", "noise.py:backwards"], **keys)
    project.record()
    assert project.result()["metrics"]["robustness"] < 1
    start(project, tolerant=False, variants=["typos", "noise.py:backwards"], **keys)
    knows(project, tolerant=False, otherwise="none")
    project.run()
    assert "in the baseline" in project.result()["gates"][0]["message"]


def test_markers_select_variants_and_a_gate_waits_for_those_that_it_needs(project):
    gates = [{"metric": "full_accuracy", "min": 1}, {"metric": "robustness", "min": 1}]
    start(project, variants=["typos"], gates=gates)
    project.record()
    assert project.run("-m", "not variant_typos").ret == 0
    assert [gate["status"] for gate in project.result()["gates"]] == ["passed", "skipped"]
    assert project.run("-m", "variant_typos and band_clear", "-v").ret == 0
    ran = {name for name in project.tests() if name.startswith("router[")}
    assert ran == {"router[lamp+variant_typos]", "router[pages+variant_typos]"}
    assert project.result()["metrics"] == {"cases": 0}


def test_lf_runs_what_a_failed_gate_on_robustness_needs(project):
    start(project, tolerant=False, variants=["typos"], gates=[{"metric": "robustness", "min": 1}])
    project.run("--route-update")
    assert project.run("--lf").ret == 1
    assert project.result()["gates"][0]["status"] == "failed"


def test_shards_keep_a_case_with_its_variants_and_score_joins_them(project):
    start(project, variants=ALL)
    project.record()
    knows(project, tolerant=False)
    for shard in "12":
        project.run(f"--route-shard={shard}/2", f"--route-report=shard{shard}")
    assert {line["case"].partition("+")[0] for line in project.jsonl("shard1/observations.jsonl")} == {"lamp", "sleep"}
    status, said = project.command("score", "shard1", "shard2", "--route-report=joined")
    (result,) = project.summary("joined")["results"]
    assert (status, result["complete"], result["metrics"]["robustness"]) == (1, True, 0.25), said
    assert len(result["regressed"]) == 9


def test_a_limit_counts_cases_as_written(project):
    start(project, variants=ALL)
    project.run("--route-limit=2")
    assert (project.result()["metrics"]["cases"], len(project.jsonl("out/observations.jsonl"))) == (2, 8)
