"""Tiny ONNX models, for the tests of the embedding routers."""

import json
import os
from functools import partial

import numpy as np
import onnx
import pytest
from huggingface_hub import cached_assets_path
from onnx import TensorProto, helper, numpy_helper

from pytest_routecontract import CentroidRouter

# A token's vector is its row here. Its columns double as the logits of act, chat and query.
VOCABULARY = {
    "[UNK]": [0.0, 0.0, 0.1],
    "[CLS]": [0.0, 0.0, 0.0],
    "lamp": [2.0, 0.0, 0.0],
    "joke": [0.0, 2.0, 0.0],
    "when": [0.0, 0.0, 2.0],
    "loud": [900.0, 0.0, 0.0],
}

TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "padding": {
        "strategy": {"Fixed": 16},
        "direction": "Right",
        "pad_id": 0,
        "pad_type_id": 0,
        "pad_token": "[UNK]",
    },
    "pre_tokenizer": {"type": "Whitespace"},
    "post_processor": {
        "type": "TemplateProcessing",
        "single": [{"SpecialToken": {"id": "[CLS]", "type_id": 0}}, {"Sequence": {"id": "A", "type_id": 0}}],
        "pair": [{"Sequence": {"id": "A", "type_id": 0}}, {"Sequence": {"id": "B", "type_id": 1}}],
        "special_tokens": {"[CLS]": {"id": "[CLS]", "ids": [1], "tokens": ["[CLS]"]}},
    },
    "model": {"type": "WordLevel", "unk_token": "[UNK]", "vocab": {word: i for i, word in enumerate(VOCABULARY)}},
}

HEADS = {
    "tokens": [helper.make_node("Identity", ["vectors"], ["output"])],
    "logits": [helper.make_node("Einsum", ["vectors"], ["output"], equation="btd->bd")],
    "softmax": [
        helper.make_node("Einsum", ["vectors"], ["logits"], equation="btd->bd"),
        helper.make_node("Softmax", ["logits"], ["output"]),
    ],
    "sigmoid": [
        helper.make_node("Einsum", ["vectors"], ["logits"], equation="btd->bd"),
        helper.make_node("Sigmoid", ["logits"], ["probabilities"]),
        helper.make_node("Identity", ["probabilities"], ["output"]),
    ],
    "sigmoid inside": [
        helper.make_node("Sigmoid", ["vectors"], ["weights"]),
        helper.make_node("Einsum", ["vectors", "weights"], ["output"], equation="btd,btd->bd"),
    ],
    "quantized": [
        helper.make_node("DynamicQuantizeLinear", ["vectors"], ["bytes", "scale", "zero"]),
        helper.make_node("DequantizeLinear", ["bytes", "scale", "zero"], ["output"]),
    ],
}


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    """Keeps the tests' vectors out of the developer's own cache."""
    folder = tmp_path / "assets"
    monkeypatch.setattr("huggingface_hub.cached_assets_path", partial(cached_assets_path, assets_dir=folder))
    monkeypatch.setenv("HF_ASSETS_CACHE", str(folder))
    return folder


@pytest.fixture
def export(tmp_path):
    """Writes the folder of a tiny model, and returns it."""

    def write(head="tokens", *, name="tiny", rows=None, shape=("batch", "tokens"), kind=TensorProto.INT64, **saving):
        table = np.array(list((VOCABULARY | (rows or {})).values()), dtype=np.float32)
        graph = helper.make_graph(
            [helper.make_node("Gather", ["table", "input_ids"], ["vectors"]), *HEADS[head]],
            name,
            [helper.make_tensor_value_info(each, kind, shape) for each in ("input_ids", "attention_mask")],
            [helper.make_tensor_value_info("output", TensorProto.FLOAT, None)],
            [numpy_helper.from_array(table, "table")],
        )
        folder = tmp_path / name
        folder.mkdir(exist_ok=True)
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
        onnx.save(model, str(folder / "model.onnx"), **saving)
        (folder / "tokenizer.json").write_text(json.dumps(TOKENIZER))
        (folder / "config.json").write_text(json.dumps({"id2label": {"2": "query", "0": "act", "1": "chat"}}))
        return folder

    return write


@pytest.fixture
def minilm():
    if not os.environ.get("ROUTECONTRACT_DOWNLOADS"):
        pytest.skip("set ROUTECONTRACT_DOWNLOADS=1 to download models from huggingface.co")
    return "Xenova/all-MiniLM-L6-v2"


@pytest.fixture
def clinc_right(public_data):
    """How many of CLINC150's 4,500 in-scope cases a centroid router with this embedder gets right."""

    def read(split):
        lines = (public_data / "clinc150" / f"{split}.jsonl").read_text(encoding="utf-8").splitlines()
        return [(row["text"], row["intent"]) for row in map(json.loads, lines) if row["intent"] != "oos"]

    def count(embedder):
        texts, labels = zip(*read("test"), strict=True)
        decisions = CentroidRouter(read("train"), embedder).route_many(texts)
        return sum(decision.intent == label for decision, label in zip(decisions, labels, strict=True))

    return count
