import pytest

CASES = [{"id": name, "text": name, "intent": "act"} for name in ("first", "second")]
PRICE = {"input": 1.0, "output": 5.0}


def use(project, *cached):
    usages = [{"input_tokens": 10_000, "output_tokens": 0, "cached_tokens": tokens} for tokens in cached]
    project.answer(**{case["id"]: {"intent": "act", "usage": one} for case, one in zip(CASES, usages, strict=True)})


@pytest.mark.parametrize(
    ("price", "cached", "shown"),
    [
        (PRICE, (0, 0), "10.00"),
        (PRICE, (None, 9000), "at most 10.00"),
        (PRICE | {"cached": 0.1}, (9000, 9000), "1.90"),
        (PRICE | {"cached": 0}, (None, 9000), "5.50"),
    ],
)
def test_cached_tokens_have_their_own_price(project, price, cached, shown):
    project.suite(CASES, prices={"router": price})
    use(project, *cached)
    project.run().stdout.re_match_lines(["tokens in +10,?000 a case$", f"cost of 1,000 cases +{shown}$"])
    assert project.result()["cost"]["at_most"] is ("at most" in shown)


def test_a_broken_cache_fails_the_gate_on_cost(project):
    project.suite(
        CASES, prices={"router": PRICE | {"cached": 0.1}}, gates=[{"metric": "cost_per_case", "ratchet": True}]
    )
    use(project, 9900, 9900)
    project.record()
    use(project, 0, 0)
    project.run()
    assert project.failures() == {"gate[router: cost_per_case <= baseline]"}
