"""An outage of a cascade's stage is an error, unless a gate allows for it."""

import asyncio

import pytest

from pytest_routecontract import Cascade, Decision
from pytest_routecontract.core.answers import Reply
from pytest_routecontract.core.judging import observe
from pytest_routecontract.core.observations import Sample

CONFTEST = """
import pytest
from pytest_routecontract import Cascade

def model(text):
    raise ConnectionError("the model is down")

@pytest.fixture
def router():
    return Cascade(model, rules=lambda text: "act")

@pytest.fixture
def other(router):
    return router
"""
CASES = [{"id": "lamp", "text": "lamp", "intent": "act"}]
SUITE = """
routers: [router, other]
variants: typos
cases: [{id: a, text: switch lamp, intent: act, tags: x}, {text: b, intent: act, tags: y, band: b}]
"""


@pytest.mark.also_with_xdist
def test_a_stage_that_raises_is_an_error_in_pytest_and_in_score(project):
    project.write("conftest.py", CONFTEST)
    project.suite(CASES)
    result = project.run("--route-update")
    result.stdout.fnmatch_lines(["*the stage model raised: ConnectionError: the model is down", "*gate on `stage_e*"])
    assert (result.ret, project.result()["metrics"]["errors"], project.baseline().exists()) == (1, 1, False)
    assert project.command("score", "out")[0] == 1

    project.suite(CASES, gates=[{"metric": "stage_errors", "max": 1}])
    assert project.command("score", "out")[0] == 0
    assert project.run().ret == 0


@pytest.mark.also_with_xdist
def test_another_routers_gate_allows_nothing_and_a_failed_gate_records_nothing(project):
    project.write("conftest.py", CONFTEST)
    project.suite(CASES, routers=["router", "other"], gates=[{"metric": "stage_errors", "router": "other", "max": 0}])
    project.run("--route-update")
    project.command("score", "out", "--route-update", "--route-report", "again")
    for folder in ("out", "again"):
        assert [result["metrics"]["errors"] for result in project.summary(folder)["results"]] == [1, 0]
    assert not (project.path / "baselines").exists()


def raises(text):
    raise ConnectionError


def is_an_error(suite, cascade, case_id="a"):
    return observe(suite, case_id, Sample([Reply(cascade("lamp"))]), router="router-big").verdict.errored


@pytest.mark.parametrize(
    ("scope", "errors"),
    [("", False), ("router: router, stage: raises, tag: x", False)]
    + [(scope, True) for scope in ("router: other", "against: router", "stage: floor", "tag: y", "each: band")],
)
def test_the_gate_must_be_about_this_router_stage_and_case(load, scope, errors):
    suite = load(f"gates: [{{metric: stage_errors, max: 1, {scope}}}, {{metric: errors, max: 1}}]{SUITE}")
    cascade = Cascade(raises, floor="act")
    assert [is_an_error(suite, cascade, case_id) for case_id in ("a", "a+variant_typos")] == [errors, errors]


def test_a_late_or_invalid_stage_is_passed_over_at_any_depth(load):
    async def late(text):
        await asyncio.sleep(60)

    def garbles(text):
        return Decision(invalid="truncated")

    suite, slow = load(SUITE), Cascade(late, timeouts={"late": 0.01})
    assert not is_an_error(suite, Cascade(late, garbles, floor="act", timeouts={"late": 0.01}))
    assert not is_an_error(suite, Cascade(slow, Cascade(garbles, floor="act")))
    assert is_an_error(suite, Cascade(Cascade(slow, raises), floor="act"))
    assert is_an_error(suite, Cascade(Cascade(raises, floor="act")))
