import itertools
import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

from pytest_routecontract.core.metrics import percentile
from pytest_routecontract.ratchet.noise import Stratum, decline_p_value
from pytest_routecontract.ratchet.statistics import (
    expected_calibration_error,
    mcnemar,
    paired_test,
    reliability,
    smallest_gap,
    wilson,
)
from pytest_routecontract.tuning.calibration import Scored, fit_temperature


def hits_of(most):
    return st.integers(1, most).flatmap(lambda of: st.tuples(st.integers(0, of), st.just(of)))


@given(hits_of(6000))
def test_wilson_agrees_with_scipy(pair):
    assert wilson(*pair) == pytest.approx(tuple(stats.binomtest(*pair).proportion_ci(method="wilson")), abs=1e-9)


@given(hits_of(6000))
def test_mcnemar_agrees_with_scipy(pair):
    wins, differing = pair
    assert mcnemar(wins, differing - wins) == pytest.approx(stats.binomtest(*pair).pvalue, rel=1e-6, abs=1e-300)


def test_mcnemar_at_known_points():
    assert (round(mcnemar(25, 8), 5), mcnemar(0, 0)) == (0.00455, 1)


@given(st.integers(0, 400))
def test_the_smallest_gap_is_the_smallest(differing):
    gap, differing = smallest_gap(differing), max(differing, 6)
    losses = (differing - gap) // 2
    assert stats.binomtest(losses, differing).pvalue < 0.05 <= stats.binomtest(losses + 1, differing).pvalue


@given(st.lists(st.floats(0, 1e6), min_size=1), st.sampled_from([50, 95, 100]))
def test_percentiles_agree_with_numpy(samples, rank):
    assert percentile(samples, rank) == np.percentile(samples, rank, method="inverted_cdf")


def test_the_paired_interval_is_agresti_and_mins():
    wins, losses, cases = 25.5, 8.5, 102
    spread = stats.norm.ppf(0.975) * math.sqrt(wins + losses - (wins - losses) ** 2 / cases) / cases
    assert paired_test([1] * 25 + [-1] * 8 + [0] * 67).interval == pytest.approx(
        (17 / cases - spread, 17 / cases + spread)
    )


DIFFERENCES = st.sampled_from([1, 3, 10]).flatmap(
    lambda repeats: st.lists(st.tuples(st.integers(-repeats, repeats), st.integers(1, 60)), min_size=1, max_size=5).map(
        lambda groups: [lead / repeats for lead, cases in groups for _ in range(cases)]
    )
)


@given(DIFFERENCES, st.integers(0, 200))
@example([1.0] * 5, 95)
@example([0.1] * 30 + [-1.0] * 9, 61)
@settings(deadline=None)
def test_a_comparison_agrees_with_itself(differences, ties):
    difference, (low, high), p_value, detectable = paired_test(differences + [0.0] * ties)
    assert low <= difference <= high
    assert (p_value < 0.05) == (low > 0 or high < 0)
    assert (p_value < 0.05) == (detectable is not None and abs(difference) >= detectable - 1e-9)


def test_with_repeats_the_p_value_is_that_of_a_permutation_test():
    differences = [1.0, 1.0, 1.0, 2 / 3, 1.0, -1 / 3, 2 / 3, 1.0, -2 / 3, 1.0]
    flipped = stats.permutation_test([differences], np.mean, permutation_type="samples")
    assert paired_test(differences).p_value == pytest.approx(flipped.pvalue)


@given(hits_of(30), hits_of(30))
def test_the_decline_test_on_one_case_is_fishers(before, now):
    table = [[good, asks - good] for good, asks in (now, before)]
    assert decline_p_value([Stratum(*before, *now)]) == pytest.approx(stats.fisher_exact(table, "less").pvalue)


@given(st.lists(st.tuples(hits_of(6), hits_of(3)), max_size=4))
def test_the_decline_test_agrees_with_enumeration(cases):
    strata = [Stratum(*before, *now) for before, now in cases]
    chances = [
        stats.hypergeom.pmf(
            range(s.samples_now + 1), s.samples_before + s.samples_now, s.good_before + s.good_now, s.samples_now
        )
        for s in strata
    ]
    as_bad = sum(
        math.prod(chance[good] for chance, good in zip(chances, goods, strict=True))
        for goods in itertools.product(*(range(s.samples_now + 1) for s in strata))
        if sum(goods) <= sum(s.good_now for s in strata)
    )
    assert decline_p_value(strata) == pytest.approx(as_bad)


def test_expected_calibration_error():
    answers = [(0.95, True)] * 3 + [(1.0, False)] + [(0.25, False)] * 4
    assert expected_calibration_error(reliability(answers)) == pytest.approx((0.9625 - 0.75 + 0.25) / 2)


@pytest.mark.parametrize("as_probabilities", [False, True])
def test_the_fitted_temperature_agrees_with_scipy(as_probabilities):
    random = np.random.default_rng(1)
    logits = random.normal(size=(400, 4))
    labels = [random.choice(4, p=row) for row in special.softmax(logits / 0.5, axis=1)]
    scores = special.softmax(logits, axis=1) if as_probabilities else logits
    answers = [
        Scored(None, 1, label, dict(enumerate(row)), {}, None, None, None)
        for row, label in zip(scores, labels, strict=True)
    ]
    best = optimize.minimize_scalar(
        lambda t: -special.log_softmax(logits / t, axis=1)[range(400), labels].sum(), bounds=(0.01, 10)
    )
    assert fit_temperature(answers) == pytest.approx(best.x, rel=1e-3)
