import json
import math
import shutil
import sys

import numpy as np
import pytest
from onnx import TensorProto

from pytest_routecontract import CentroidRouter, OnnxClassifier, OnnxEmbedder
from pytest_routecontract.core.errors import RouterError

TEXTS = ["lamp joke joke", "when", "loud lamp", "lamp joke", "", "joke when"]


def test_an_embedding_is_the_mean_of_the_tokens_with_no_padding(export):
    np.testing.assert_allclose(OnnxEmbedder(export())(["lamp joke joke"]), [[1 / 5**0.5, 2 / 5**0.5, 0]], rtol=1e-6)


@pytest.mark.parametrize("variant", [{"head": "logits"}, {"shape": (1, 12)}, {"kind": TensorProto.INT32}], ids=str)
def test_pooled_outputs_fixed_shapes_and_int32_give_the_same_vectors(export, variant):
    np.testing.assert_allclose(OnnxEmbedder(export(name="other", **variant))(TEXTS), OnnxEmbedder(export())(TEXTS))


@pytest.mark.parametrize("head", ["tokens", "quantized"])
def test_a_batch_answers_as_single_calls_do(export, head):
    router = CentroidRouter({"act": ["lamp"], "chat": ["joke"]}, OnnxEmbedder(export(head)))
    assert router.route_many(TEXTS) == [router(text) for text in TEXTS]
    assert router.route_many([]) == []


def test_pooling_follows_the_sentence_transformers_config_unless_given(export):
    folder = export(rows={"[CLS]": [0, 0, 1]})
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    assert OnnxEmbedder(folder)(["lamp"]).tolist() == [[0, 0, 1]]
    assert OnnxEmbedder(folder, pooling="mean")(["lamp"]).argmax() == 0


def test_the_prefix_goes_before_cases_and_seeds(export):
    folder = export()
    embedder, expected = OnnxEmbedder(folder, prefix="when "), OnnxEmbedder(folder)(["when lamp"])
    np.testing.assert_equal(embedder(["lamp"]), expected)
    np.testing.assert_equal(embedder.embed_seeds(["lamp"]), expected)


@pytest.mark.parametrize(
    ("file", "config", "limit"),
    [
        ("config.json", {"max_position_embeddings": 8}, 8),
        ("tokenizer_config.json", {"model_max_length": 6}, 6),
        ("tokenizer_config.json", {"model_max_length": 10**30}, 512),
    ],
)
def test_a_long_text_is_cut_at_the_models_limit(export, file, config, limit):
    folder = export()
    (folder / file).write_text(json.dumps(config))
    # One place goes to [CLS].
    fits, cut = OnnxEmbedder(folder)(["lamp " * (limit - 2) + "joke", "lamp " * (limit - 1) + "joke"])
    assert fits[1] > 0
    assert cut[1] == 0


def test_settings_do_not_depend_on_where_the_folder_is(export, tmp_path):
    folder = export()
    moved = shutil.copytree(folder, tmp_path / "elsewhere" / folder.name)
    assert OnnxEmbedder(folder).settings == OnnxEmbedder(str(moved)).settings
    assert CentroidRouter({"act": ["lamp"]}, OnnxEmbedder(folder)).settings["family"] == "centroid/onnx"


@pytest.mark.parametrize("head", ["logits", "softmax"])
@pytest.mark.parametrize("temperature", [1, 2.5])
def test_a_classifier_gives_the_softmax_of_its_logits(export, head, temperature):
    decision = OnnxClassifier(export(head), temperature=temperature)("joke")
    top = math.exp(2 / temperature)
    assert decision.intent == "chat"
    assert decision.confidence == pytest.approx(top / (top + 2), abs=1e-6)
    assert decision.scores["act"] == pytest.approx(1 / (top + 2), abs=1e-6)


@pytest.mark.parametrize(("head", "multi_label"), [("logits", True), ("sigmoid", True), ("sigmoid", False)])
@pytest.mark.parametrize("temperature", [1, 2.5])
def test_a_multi_label_classifier_scores_each_label_alone(export, head, multi_label, temperature):
    folder = export(head, rows={"lamp": [-4, -9, -8]})
    (folder / "config.json").write_text('{"problem_type": "multi_label_classification"}' if multi_label else "{}")
    decision = OnnxClassifier(folder, labels=["a", "b", "c"], temperature=temperature)("lamp")
    assert decision.intent == "a"
    assert decision.confidence == pytest.approx(1 / (1 + math.exp(4 / temperature)), abs=1e-5)


def test_a_sigmoid_inside_a_graph_leaves_it_a_softmax(export):
    assert sum(OnnxClassifier(export("sigmoid inside"))("joke").scores.values()) == pytest.approx(1, abs=1e-5)


def test_a_classifier_asks_when_it_is_unsure(export):
    classifier = OnnxClassifier(export("logits"), labels=["a", "b", "c"], min_score=0.7)
    assert [decision.intent for decision in classifier.route_many(["when", "lamp joke", "loud"])] == ["c", None, "a"]


@pytest.mark.parametrize(("head", "labels"), [("tokens", None), ("logits", ["a", "b"]), ("logits", ["a", "b", "a"])])
def test_a_classifier_needs_one_label_for_each_output(export, head, labels):
    with pytest.raises(RouterError, match="one label for each output"):
        OnnxClassifier(export(head), labels=labels)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.onnx", None, "has no model.onnx or onnx/model.onnx"),
        ("model.onnx", "version 1\noid sha256:0", "Git LFS pointer"),
        ("tokenizer.json", None, "has no tokenizer.json"),
        ("tokenizer.json", "{}", "tokenizer.json could not be loaded"),
        ("config.json", "{", "config.json is not a JSON object"),
        ("config.json", None, "no `id2label`"),
    ],
)
def test_a_broken_folder_is_explained(export, file, content, message):
    folder = export("logits")
    (folder / file).unlink()
    if content:
        (folder / file).write_text(content)
    with pytest.raises(RouterError, match=message):
        OnnxClassifier(folder)


def test_a_wrong_path_is_explained(export):
    folder = export()
    with pytest.raises(RouterError, match="is not a folder"):
        OnnxEmbedder(folder / "missing")
    with pytest.raises(RouterError, match="Pass the model's folder"):
        OnnxEmbedder(folder / "model.onnx")


def test_a_missing_extra_gives_its_install_command(export, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(RouterError, match=r"pip install 'pytest-routecontract\[onnx\]'"):
        OnnxEmbedder(export())


@pytest.mark.parametrize("file", ["onnx/model.onnx", "onnx/model_quantized.onnx"])
def test_a_real_model_answers_alike_in_a_batch_and_alone(minilm, file):
    seeds = {"lights": ["switch the lamp on"], "weather": ["will it rain"]}
    router = CentroidRouter(seeds, OnnxEmbedder(minilm, file=file))
    texts = ["make it brighter", "is it snowing", "lamp " * 3000]
    decisions = router.route_many(texts)
    assert [decision.intent for decision in decisions] == ["lights", "weather", "lights"]
    assert decisions == [router(text) for text in texts]


def test_minilm_gets_4125_of_clinc150(minilm, clinc_right):
    assert clinc_right(OnnxEmbedder(minilm)) == pytest.approx(4125, abs=2)
