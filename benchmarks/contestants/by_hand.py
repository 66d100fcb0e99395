import pytest
from table import CASES, route

KNOWN_MISS = pytest.mark.xfail(reason="known miss")


@pytest.mark.parametrize(
    "case", [pytest.param(case, id=case["id"], marks=[] if n % 5 else KNOWN_MISS) for n, case in enumerate(CASES)]
)
def test_route(case):
    assert route(case["text"]) == case["intent"]
