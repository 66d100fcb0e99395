"""What an earlier release stored has today's values once it is read."""

import json

import pytest
from support.project import SCRIPTED


def write_baseline(project, header, *entries):
    project.write("baselines/demo.routing.router.jsonl", "\n".join(map(json.dumps, [header, *entries])))


@pytest.mark.parametrize(
    ("case", "entry"),
    [
        ({"slots": {"x": 1}, "tolerated": "lock"}, {"failed": ["slots"], "tolerated": True}),
        ({}, {"failed": ["intent"]}),
    ],
)
def test_a_verdict_of_version_1_is_that_of_the_same_answer_today(project, case, entry):
    project.suite(
        [{"id": "a", "text": "pay", "intent": "pay", **case}], mutating=["pay", "lock"], labels=["pay", "lock"]
    )
    project.answer(a="lock")
    write_baseline(project, {"version": 1}, {"id": "a", "label": "lock", **entry})
    assert project.run("--route-strict").ret == 0


@pytest.mark.parametrize(
    ("hot", "cold", "failed"),
    [(100, 10, 0), (101, 9, 1), (100, 11, 1), (120, 10, 2)],
)
def test_the_figures_of_version_2_hold_for_each_slice(project, hot, cold, failed):
    cases = [{"id": tag, "text": tag, "intent": "a", "tags": [tag]} for tag in ("hot", "cold")]
    gate = {"metric": "input_tokens_per_case", "ratchet": True}
    project.suite(cases, gates=[gate, gate | {"tag": "hot"}])
    project.answer(**{tag: {"intent": "a", "usage": {"input_tokens": n}} for tag, n in (("hot", hot), ("cold", cold))})
    figures = {gate["metric"]: {"value": 55, "cases": 2}, f"{gate['metric']} in tag hot": {"value": 100, "cases": 1}}
    entries = [{"id": tag, "label": "a", "failed": []} for tag in ("hot", "cold")]
    write_baseline(project, {"version": 2, "figures": figures}, *entries)
    project.run("--route-strict").assert_outcomes(passed=5 - failed, failed=failed)


@pytest.mark.parametrize(
    ("params", "stored", "today"),
    [(["a"], "router-a", ["router"]), (["a", "b"], "router", ["router-a", "router-b"])],
)
def test_an_update_gives_a_baseline_its_routers_name(project, params, stored, today):
    project.record()
    project.baseline().rename(project.baseline(stored))
    project.write("conftest.py", f"{SCRIPTED}\n@pytest.fixture(autouse=True, params={params})\ndef backend(): ...")
    project.answer(lamp="chat")
    project.run("--route-update")
    assert {f"{router}[lamp]" for router in today} <= project.failures()
    assert sorted((project.path / "baselines").iterdir()) == [project.baseline(router) for router in today]
