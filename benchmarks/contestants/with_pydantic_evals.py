import table
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected

DATASET = Dataset(
    name="routing",
    cases=[Case(name=case["id"], inputs=case["text"], expected_output=case["intent"]) for case in table.CASES],
    evaluators=[EqualsExpected()],
)


# Both forms get a coroutine, which spares them a worker thread for each case.
async def route(text):
    return table.route(text)


if __name__ == "__main__":
    assert DATASET.evaluate_sync(route, progress=False).averages().assertions >= 0.79
else:
    import pytest

    @pytest.mark.eval(DATASET, min_assertion_pass_rate=0.79, progress=False)
    async def test_route(text):
        return table.route(text)
