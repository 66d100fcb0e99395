"""Folders as sentence-transformers saves them. benchmarks/sentence_vectors.py compares with the library itself."""

import json
import sqlite3

import numpy as np
import pytest
from safetensors.numpy import save_file

from pytest_routecontract import OnnxEmbedder
from pytest_routecontract.core.errors import RouterError

ROWS = {"[CLS]": [1, -1, 3], "lamp": [2, 0, -1], "joke": [0, 4, 1]}
TEXT = "lamp lamp joke"
MEAN = np.array([5, 3, 2]) / 4
WEIGHT = np.array([[0.5, 0, -1], [0.1, 0.2, 0.3]], dtype=np.float32)
BIAS = np.array([0.3, -0.9], dtype=np.float32)
DENSE = {"in_features": 3, "out_features": 2, "activation_function": "torch.nn.modules.activation.Tanh"}


def write(folder, name, content):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(json.dumps(content))


@pytest.fixture
def saved(export):
    """Takes each module after the transformer as (class, config), with its weights if it has any."""

    def save(*modules, head="tokens"):
        folder = export(head, rows=ROWS)
        listed = [{"path": "", "type": "sentence_transformers.models.Transformer"}]
        for index, (kind, config, *weights) in enumerate(modules, 1):
            path = f"{index}_{kind}"
            listed.append({"path": path, "type": kind if "." in kind else f"sentence_transformers.models.{kind}"})
            write(folder, f"{path}/config.json", config)
            for tensors in weights:
                save_file(tensors, folder / path / "model.safetensors")
        write(folder, "modules.json", listed)
        return folder

    return save


def dense(bias=BIAS, **config):
    return "Dense", DENSE | config, {"linear.weight": WEIGHT, "linear.bias": bias}


def assert_gives(embedder, expected, text=TEXT):
    unit = np.array(expected) / np.linalg.norm(expected)
    np.testing.assert_allclose([embedder([text])[0], embedder.embed_seeds([text])[0]], [unit, unit], atol=1e-6)


@pytest.mark.parametrize(
    ("mode", "flag", "expected"),
    [
        ("mean", "mean_tokens", MEAN),
        ("cls", "cls_token", [1, -1, 3]),
        ("max", "max_tokens", [2, 4, 3]),
        ("lasttoken", "lasttoken", [0, 4, 1]),
        ("weightedmean", "weightedmean_tokens", [11, 15, 2]),
        ("mean_sqrt_len_tokens", "mean_sqrt_len_tokens", MEAN),
    ],
)
def test_each_pooling_in_each_spelling(saved, mode, flag, expected):
    for config in ({"pooling_mode": mode}, {"pooling_mode_mean_tokens": False, f"pooling_mode_{flag}": True}):
        assert_gives(OnnxEmbedder(saved(("Pooling", config))), expected)
    assert_gives(OnnxEmbedder(saved(("Pooling", {"pooling_mode": "cls"})), pooling=mode), expected)


def test_padding_is_not_the_last_token(export):
    assert_gives(OnnxEmbedder(export(rows=ROWS, shape=(1, 12)), pooling="lasttoken"), [0, 4, 1])


def test_several_poolings_are_joined(saved):
    assert_gives(OnnxEmbedder(saved(("Pooling", {"pooling_mode": ["mean", "cls"]}))), [*MEAN, 1, -1, 3])
    flags = {"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": True}
    assert_gives(OnnxEmbedder(saved(("Pooling", flags))), [1, -1, 3, *MEAN])


def test_layers_apply_in_their_order(saved):
    assert_gives(OnnxEmbedder(saved(("Pooling", {}), dense(), ("Normalize", {}))), np.tanh(WEIGHT @ MEAN + BIAS))
    linear = dense(activation_function="torch.nn.modules.linear.Identity")
    folder = saved(("Pooling", {}), ("Normalize", {}), ("Dropout", {}), linear)
    assert_gives(OnnxEmbedder(folder), WEIGHT @ MEAN / np.linalg.norm(MEAN) + BIAS)


def test_a_dense_layer_is_found_without_the_list_of_modules(saved):
    folder = saved(("Pooling", {}), dense())
    (folder / "modules.json").unlink()
    assert_gives(OnnxEmbedder(folder), np.tanh(WEIGHT @ MEAN + BIAS))


def test_a_changed_layer_changes_the_settings_and_the_cached_vectors(saved):
    before = OnnxEmbedder(saved(("Pooling", {}), dense()))
    before.embed_seeds([TEXT])
    after = OnnxEmbedder(saved(("Pooling", {}), dense(bias=-BIAS)))
    assert_gives(after, np.tanh(WEIGHT @ MEAN - BIAS))
    assert after.settings["layers"] != before.settings["layers"]


def test_a_vector_that_version_0_1_cached_is_not_used(saved, tmp_path):
    embedder = OnnxEmbedder(saved(("Pooling", {}), dense()), cache=tmp_path / "cache")
    embedder.embed_seeds([TEXT])
    (file,) = (tmp_path / "cache").iterdir()
    database = sqlite3.connect(file)
    database.execute("UPDATE vectors SET vector = ?", [np.float32(MEAN).tobytes()])
    database.commit()
    database.close()
    file.rename(file.with_name(f"{embedder._encoder.digest}-mean.sqlite"))
    assert_gives(embedder, np.tanh(WEIGHT @ MEAN + BIAS))


@pytest.mark.parametrize(("include_prompt", "expected"), [(True, [3, 3, 3]), (False, [2, 0, -1])])
def test_the_default_prompt_goes_before_each_text(saved, include_prompt, expected):
    folder = saved(("Pooling", {"include_prompt": include_prompt}))
    prompts = {"prompts": {"query": "joke ", "document": "when "}, "default_prompt_name": "query"}
    write(folder, "config_sentence_transformers.json", prompts)
    assert_gives(OnnxEmbedder(folder), expected, "lamp")
    assert_gives(OnnxEmbedder(folder, prefix=""), [3, -1, 2], "lamp")


def test_lower_case_and_truncated_vectors(saved):
    folder = saved(("Pooling", {}))
    write(folder, "sentence_bert_config.json", {"do_lower_case": True})
    write(folder, "config_sentence_transformers.json", {"truncate_dim": 2})
    assert_gives(OnnxEmbedder(folder), MEAN[:2], TEXT.upper())


@pytest.mark.parametrize(
    ("file", "config", "limit"),
    [
        ("sentence_bert_config.json", {"max_seq_length": 256}, 256),
        ("tokenizer_config.json", {"model_max_length": 1024}, 1024),
        ("config.json", {"max_position_embeddings": 514}, 512),
    ],
)
def test_a_text_of_200_tokens_is_read_whole(saved, file, config, limit):
    folder = saved(("Pooling", {"pooling_mode": "lasttoken"}))
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    write(folder, "tokenizer.json", tokenizer | {"truncation": {"max_length": 128}})
    write(folder, file, config)
    embedder = OnnxEmbedder(folder)
    assert_gives(embedder, ROWS["joke"], "lamp " * 198 + "joke")
    assert embedder.settings["max_tokens"] == limit


@pytest.mark.parametrize(
    ("modules", "message"),
    [
        ([("Pooling", {"pooling_mode": "attention"})], "the pooling 'attention'"),
        ([("Pooling", {"pooling_mode_median_tokens": True})], "the pooling 'pooling_mode_median_tokens'"),
        ([("CNN", {}), ("Pooling", {})], "the module CNN"),
        ([("mine.Pooling", {})], "the module mine.Pooling"),
        ([dense(), ("Pooling", {})], "in that order"),
        ([("Pooling", {}), dense(activation_function="torch.nn.Mish")], "the activation torch.nn.Mish"),
        ([("Pooling", {}), dense(module_input_name="token_embeddings")], "a Dense layer on 'token_embeddings'"),
        ([("Pooling", {}), ("Dense", DENSE)], "pytorch_model.bin is not supported"),
        ([("Pooling", {}), ("Dense", DENSE, {"other": BIAS})], "model.safetensors could not be loaded"),
        ([("Pooling", {"pooling_mode": ["cls", "max"]}), dense()], "a size that the layers in its folder do not take"),
    ],
)
def test_what_cannot_be_followed_is_refused(saved, modules, message):
    with pytest.raises(RouterError, match=message):
        OnnxEmbedder(saved(*modules))


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("1_Pooling/config.json", None, "has no 1_Pooling/config.json"),
        ("modules.json", {"a": 1}, "not a list of modules"),
        ("sentence_bert_config.json", {"modality_config": {"message": {}}}, "a chat template"),
        ("sentence_bert_config.json", {"transformer_task": "fill-mask"}, "the task 'fill-mask'"),
    ],
)
def test_a_damaged_or_unusual_config_is_refused(saved, file, content, message):
    folder = saved(("Pooling", {}))
    (folder / file).unlink(missing_ok=True)
    if content:
        write(folder, file, content)
    with pytest.raises(RouterError, match=message):
        OnnxEmbedder(folder)


def test_a_graph_that_pools_must_hold_the_dense_layer(saved):
    assert_gives(OnnxEmbedder(saved(("Pooling", {}), dense(in_features=8, out_features=3), head="logits")), MEAN)
    with pytest.raises(RouterError, match="may lack it"):
        OnnxEmbedder(saved(("Pooling", {}), dense(), head="logits"))
