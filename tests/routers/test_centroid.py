import enum
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_routecontract import CentroidRouter, HashEmbedder
from pytest_routecontract.core.cases import Seed
from pytest_routecontract.core.errors import Place, RouterError

SEEDS = {
    "act": ["turn on the lamp", "включи свет"],
    "chat": ["tell me a joke", "расскажи анекдот"],
    "query": ["when is my meeting", "когда у меня встреча"],
}
PAIRS = [(text, label) for label, texts in SEEDS.items() for text in texts]
ROUTER = CentroidRouter(SEEDS)


def compass(texts):
    """Embeds "3 4" as the vector (3, 4)."""
    return [[float(number) for number in text.split()] for text in texts]


def test_routes_to_the_nearest_label():
    assert [ROUTER(text).intent for text in ("включи лампу", "a joke please", "when is it")] == ["act", "chat", "query"]


def test_scores_are_cosines_to_the_mean_direction_of_the_seeds():
    decision = CentroidRouter({"diagonal": ["100 0", "0 1"], "west": ["-1 0"]}, compass)("3 4")
    assert decision.scores == {"diagonal": 0.989949, "west": -0.6}
    assert decision.confidence == 0.989949


def test_every_form_of_seeds_gives_the_same_router():
    place = Place(Path("seeds.txt"), 1)
    loaded = [Seed(text, label, place) for text, label in [*PAIRS, ("the lamp", None)]]
    labels = enum.Enum("Intent", {label.upper(): label for label in SEEDS})
    for seeds in (loaded, reversed(PAIRS), {labels(label): texts for label, texts in SEEDS.items()}):
        assert CentroidRouter(seeds)("the lamp") == ROUTER("the lamp")


def test_a_label_may_have_one_text_for_its_seeds():
    assert CentroidRouter({"act": "turn on the lamp"})("turn on the lamp").confidence == 1


@pytest.mark.parametrize(
    ("gate", "asks"),
    [
        ({}, False),
        ({"min_score": 0.8}, False),
        ({"min_score": 0.800001}, True),
        ({"min_margin": 0.2}, False),
        ({"min_margin": 0.200001}, True),
    ],
)
def test_a_gate_asks_below_its_bound_and_keeps_the_scores(gate, asks):
    decision = CentroidRouter({"east": ["1 0"], "north": ["0 1"]}, compass, **gate)("3 4")
    assert (decision.refused, decision.intent) == (asks, None if asks else "north")
    assert (decision.confidence, decision.scores) == (0.8, {"east": 0.6, "north": 0.8})


def test_float_error_does_not_put_a_margin_under_its_gate():
    decision = CentroidRouter({"east": ["1 0"], "north": ["0 1"]}, compass, min_margin=0.68)("7 24")
    assert decision.scores["north"] - decision.scores["east"] < 0.68
    assert decision.intent == "north"


def test_with_no_gate_even_a_negative_cosine_is_an_answer():
    assert CentroidRouter({"east": ["1 0"]}, compass)("-1 0").intent == "east"


@given(st.lists(st.text(), max_size=8))
def test_a_batch_answers_as_single_calls_do(texts):
    assert ROUTER.route_many(texts) == [ROUTER(text) for text in texts]


def test_threads_may_share_a_router():
    texts = [text[:length] for text, _ in PAIRS for length in range(15)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ROUTER, texts)) == ROUTER.route_many(texts)


def test_settings_name_the_family_and_the_gates():
    assert CentroidRouter(SEEDS, HashEmbedder(64, ngrams=[2]), min_score=0.3).settings == {
        "family": "centroid/hash",
        "dimensions": 64,
        "ngrams": [2],
        "min_score": 0.3,
        "min_margin": None,
    }


@pytest.mark.parametrize(
    ("seeds", "embedder", "message"),
    [
        ([], None, "no labelled seeds"),
        ([("hello", None)], None, "no labelled seeds"),
        (["hi"], None, "'hi' has no label"),
        (SEEDS, lambda texts: [1.0, 2.0], "Return a vector for each"),
        (SEEDS, lambda texts: [[float("nan")] for _ in texts], "not a finite number"),
    ],
)
def test_misuse_is_explained(seeds, embedder, message):
    with pytest.raises(RouterError, match=message):
        CentroidRouter(seeds, embedder)


def test_the_embedder_in_the_place_of_the_seeds_is_explained():
    with pytest.raises(TypeError, match=r"Write CentroidRouter\(seeds, embedder\)"):
        CentroidRouter(HashEmbedder(), SEEDS)


def test_buckets_are_checksums_and_so_the_same_in_every_process():
    expected = {zlib.crc32(gram.encode("utf-32-le")) % 4096 for gram in (" да", "да ", " да ")}
    assert set(np.flatnonzero(HashEmbedder()(["да"])[0])) == expected


def test_case_spacing_and_composition_do_not_change_a_vector():
    clean, messy = HashEmbedder()(["мой счет", " МОИ\u0306\u00a0 счёт\n"])
    assert clean.tolist() == messy.tolist()
    assert np.linalg.norm(clean) == pytest.approx(1)


def test_hash_gets_81_percent_of_clinc150(clinc_right):
    assert clinc_right(HashEmbedder()) / 4500 >= 0.81
