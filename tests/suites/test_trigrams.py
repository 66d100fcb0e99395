"""The seed index agrees with comparing every pair."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from pytest_routecontract.core.cases import Seed
from pytest_routecontract.core.errors import Place
from pytest_routecontract.core.folding import trigrams
from pytest_routecontract.suites.seeds import SeedIndex

TEXT = st.text("abc", min_size=1, max_size=8)
TEXTS = st.lists(TEXT, min_size=1, max_size=12)


def similarity(first, second):
    return len(trigrams(first) & trigrams(second)) / len(trigrams(first) | trigrams(second))


def index_of(**texts):
    return SeedIndex([Seed(text, label, Place(Path("seeds"))) for label in texts for text in texts[label]], str)


@given(TEXT, TEXTS, TEXTS)
def test_nearest(text, ours, others):
    found = index_of(ours=ours, others=others).nearest(text, "ours", 3)
    assert [near.seed.text for near in found] == sorted(ours, key=lambda seed: -similarity(text, seed))[:3]


@given(TEXTS, TEXTS)
def test_closest_pairs(first, second):
    best = sorted((max(similarity(one, other) for other in second) for one in first), reverse=True)
    pairs = index_of(first=first, second=second).closest_pairs("first", "second", 2)
    assert [pair.similarity for pair in pairs] == [value for value in best[:2] if value >= 0.1]
