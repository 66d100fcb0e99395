import shutil

import numpy as np
import pytest

from pytest_routecontract import CentroidRouter, OnnxEmbedder
from pytest_routecontract.routers.onnx_encoder import Encoder

SEEDS = {"act": ["lamp", "loud lamp"], "chat": ["joke", "lamp"]}

# Notes each text that reaches the model, and takes its time over it.
WATCHED_ROUTER = """
import os, time, pytest
from pytest_routecontract import CentroidRouter, OnnxEmbedder
from pytest_routecontract.routers import onnx_encoder

run = onnx_encoder.Encoder.run

def watched(self, texts, finish):
    time.sleep(0.15)
    with open(f"embedded-{{os.getpid()}}.txt", "a") as log:
        log.writelines(text + "\\n" for text in texts)
    return run(self, texts, finish)

def test_router(monkeypatch):
    monkeypatch.setattr(onnx_encoder.Encoder, "run", watched)
    seeds = {{word: [f"{{word}} {{n}}" for n in range(400)] for word in ("lamp", "joke")}}
    assert CentroidRouter(seeds, OnnxEmbedder({folder!r}))("joke").intent == "joke"
"""


@pytest.fixture
def embedded(monkeypatch):
    """The texts that reach a model."""
    seen, run = [], Encoder.run

    def watched(self, texts, finish):
        seen.extend(texts)
        return run(self, texts, finish)

    monkeypatch.setattr(Encoder, "run", watched)
    return seen


def test_a_second_run_embeds_only_new_seeds(export, embedded, private_cache):
    folder = export()
    first = CentroidRouter(SEEDS, OnnxEmbedder(folder))
    assert sorted(embedded) == ["joke", "lamp", "loud lamp"]
    assert list(private_cache.rglob("*.sqlite"))
    embedded.clear()
    second = CentroidRouter(SEEDS, OnnxEmbedder(shutil.copytree(folder, folder.with_name("copy"))))
    assert embedded == []
    CentroidRouter(SEEDS | {"query": ["when"]}, OnnxEmbedder(folder))
    assert embedded == ["when"]
    assert first("lamp joke") == second("lamp joke")


def test_a_case_is_embedded_even_if_it_is_a_seed(export, embedded):
    router = CentroidRouter(SEEDS, OnnxEmbedder(export()))
    embedded.clear()
    router("lamp")
    assert embedded == ["lamp"]


@pytest.mark.parametrize("saving", [{}, {"save_as_external_data": True, "location": "weights", "size_threshold": 0}])
def test_a_model_retrained_in_place_gets_new_vectors(export, saving):
    folder = export(**saving)
    assert OnnxEmbedder(folder).embed_seeds(["lamp"])[0].tolist() == [1, 0, 0]
    shutil.rmtree(folder)
    export(rows={"lamp": [0, 5, 0]}, **saving)
    assert OnnxEmbedder(folder).embed_seeds(["lamp"])[0].tolist() == [0, 1, 0]


@pytest.mark.parametrize("option", [{"pooling": "cls"}, {"max_tokens": 2}, {"prefix": "when "}], ids=str)
def test_an_option_that_changes_vectors_does_not_get_old_ones(export, option):
    folder = export()
    OnnxEmbedder(folder).embed_seeds(["lamp joke"])
    embedder = OnnxEmbedder(folder, **option)
    np.testing.assert_equal(embedder.embed_seeds(["lamp joke"]), embedder(["lamp joke"]))


def test_a_damaged_cache_is_named_and_done_without(export, tmp_path):
    embedder = OnnxEmbedder(export(), cache=tmp_path / "cache")
    expected = embedder.embed_seeds(["lamp"])
    (file,) = (tmp_path / "cache").iterdir()
    file.write_bytes(b"junk" * 500)
    with pytest.warns(UserWarning, match=file.name):
        np.testing.assert_equal(embedder.embed_seeds(["lamp"]), expected)


def test_xdist_workers_embed_each_seed_once_between_them(export, pytester, few_plugins):
    pytester.makepyfile(WATCHED_ROUTER.format(folder=str(export())))
    pytester.runpytest_subprocess("-n", "2", "--dist", "each").assert_outcomes(passed=2)
    texts = [text for log in pytester.path.glob("embedded-*") for text in log.read_text().splitlines()]
    seeds = [text for text in texts if text != "joke"]
    assert len(seeds) == len(set(seeds)) == 800
