import pytest
from table import CASES, route


@pytest.mark.eval(name="routing")
@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_route(case, eval_bag):
    eval_bag.right = route(case["text"]) == case["intent"]


@pytest.mark.eval_analysis(name="routing")
def test_accuracy(eval_results):
    assert sum(result.result.right for result in eval_results) / len(CASES) >= 0.79
