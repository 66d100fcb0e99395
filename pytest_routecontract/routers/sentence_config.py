"""The steps from a text's token vectors to its one vector, as sentence-transformers saves them with a model.

A configuration that we cannot follow is refused.
"""

import hashlib
import json
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.errors import RouterError
from ..models.replies import as_list
from .onnx_encoder import USUAL_MAX_TOKENS, ModelFiles, require

Array = NDArray[Any]
Layer = Callable[[Array], Array]

# Each gets the tokens' vectors and their positions, counted from 1. Older configs join them in this order.
POOLINGS: Mapping[str, Callable[[Array, Array], Array]] = {
    "cls": lambda tokens, _: tokens[0],
    "max": lambda tokens, _: tokens.max(axis=0),
    "mean": lambda tokens, _: tokens.mean(axis=0),
    "mean_sqrt_len_tokens": lambda tokens, _: tokens.sum(axis=0) / math.sqrt(len(tokens)),
    "weightedmean": lambda tokens, positions: np.average(tokens, axis=0, weights=positions),
    "lasttoken": lambda tokens, _: tokens[-1],
}


def sigmoid(values: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -values)))  # this form cannot overflow


ACTIVATIONS: Mapping[str, Layer] = {
    "Identity": lambda vector: vector,
    "Tanh": np.tanh,
    "ReLU": lambda vector: np.maximum(vector, 0),
    "Sigmoid": sigmoid,
    "SiLU": lambda vector: vector * sigmoid(vector),
    "GELU": lambda vector: vector * (1 + np.vectorize(math.erf)(vector / math.sqrt(2))) / 2,
}


class Pooling(NamedTuple):
    """Joins the results of each mode. The first `skipped` tokens are a prompt that takes no part."""

    modes: tuple[str, ...]
    skipped: int = 0

    def __call__(self, tokens: Array) -> Array:
        if len(tokens) <= self.skipped:
            return np.zeros(len(self.modes) * tokens.shape[1])
        positions = np.arange(self.skipped, len(tokens)) + 1
        return np.concatenate([POOLINGS[mode](tokens[self.skipped :], positions) for mode in self.modes])


def dense(weights: Mapping[str, Array], activation: Layer, residual: bool) -> Layer:
    matrix = weights["linear.weight"]
    bias = weights.get("linear.bias", 0)
    projection = weights.get("residual.weight")

    def apply(vector: Array) -> Array:
        result = activation(matrix @ vector + bias)
        if residual and projection is not None:
            result = result + projection @ vector
        elif residual:
            result = result + vector
        return result

    return apply


def layer_norm(weights: Mapping[str, Array]) -> Layer:
    scale, shift = weights["norm.weight"], weights["norm.bias"]
    return lambda vector: (vector - vector.mean()) / np.sqrt(vector.var() + 1e-5) * scale + shift


def normalize(vector: Array) -> Array:
    return vector / (float(np.linalg.norm(vector)) or 1.0)


# The keys that versions before 5.4 write in place of `pooling_mode`.
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_KINDS = ("Transformer", "Pooling", "Dense", "LayerNorm", "Normalize", "Dropout")
_WITH_WEIGHTS = ("Dense", "LayerNorm")


class _Module(NamedTuple):
    kind: str
    path: str

    def file(self, name: str) -> str:
        return f"{self.path}/{name}" if self.path else name


class SentenceConfig:
    """A folder with none of these files is a plain encoder, with mean pooling."""

    def __init__(self, files: ModelFiles) -> None:
        self._files = files
        self._modules = self._read_modules()
        self._transformer = files.config(self._modules[0].file("sentence_bert_config.json"))
        self._check_input()
        pooling = next((module for module in self._modules if module.kind == "Pooling"), None)
        self._pooling = files.config(pooling.file("config.json")) if pooling else {}
        model = files.config("config_sentence_transformers.json")
        self.prompt: str = (model.get("prompts") or {}).get(model.get("default_prompt_name")) or ""
        self.dimensions: int | None = model.get("truncate_dim")
        self.pools_prompt = bool(self._pooling.get("include_prompt", True))
        self.lower_case = bool(self._transformer.get("do_lower_case"))

    def max_tokens(self) -> int:
        """The truncation in tokenizer.json comes last: it is only what the tokenizer was last called with."""
        stated = self._transformer.get("max_seq_length")
        if stated:
            return int(stated)
        limits = self._files.token_limits()
        if limits and (self._files.folder / "modules.json").exists():
            return min(limits)
        if not limits:
            limits = [self._files.saved_truncation() or USUAL_MAX_TOKENS]
        return min(USUAL_MAX_TOKENS, *limits)

    def pooling_modes(self) -> tuple[str, ...]:
        stated = map(str, as_list(self._pooling.get("pooling_mode")))
        flags = [key for key, value in self._pooling.items() if key.startswith("pooling_mode_") and value]
        known = [mode for flag, mode in _POOLING_FLAGS.items() if flag in flags]
        unknown = [flag for flag in flags if flag not in _POOLING_FLAGS]
        return tuple(stated) or tuple(known + unknown) or ("mean",)

    def check_pooling(self) -> None:
        """The folder's pooling must be known, unless the graph or the user decides it."""
        for module in self._modules:
            if module.kind == "Pooling":
                self._config(module)
        for mode in self.pooling_modes():
            if mode not in POOLINGS:
                raise self.unsupported(f"the pooling {mode!r}")

    def layers(self) -> list[Layer]:
        """What follows the pooling."""
        kinds = [module.kind for module in self._modules]
        for kind in kinds:
            if kind not in _KINDS:
                raise self.unsupported(f"the module {kind}")
        if kinds[:2] != ["Transformer", "Pooling"][: len(kinds)] or {"Transformer", "Pooling"} & set(kinds[2:]):
            raise self.unsupported(f"the modules {', '.join(kinds)} in that order")
        return [self._layer(module) for module in self._modules[2:] if module.kind != "Dropout"]

    def layers_digest(self) -> str | None:
        """Tells apart the layers that have weights. None if there are none."""
        modules = [module for module in self._modules if module.kind in _WITH_WEIGHTS]
        if not modules:
            return None
        digest = hashlib.sha256(json.dumps([module.kind for module in self._modules]).encode())
        for module in modules:
            digest.update(json.dumps(self._config(module), sort_keys=True).encode() + self._weights_file(module))
        return digest.hexdigest()

    def check_pooled_output(self, name: str, size: int) -> None:
        """A graph that gives one vector for a text must hold the Dense layers too."""
        layers = [self._config(module) for module in self._modules if module.kind == "Dense"]
        if layers:
            before, after = layers[0].get("in_features"), layers[-1].get("out_features")
            if size != after or (before == after and name != "sentence_embedding"):
                raise self.unsupported(f"a Dense layer, and a graph whose pooled output {name!r} may lack it")

    def unsupported(self, what: str) -> RouterError:
        return RouterError(
            f"the model in {self._files.folder} has {what}, which OnnxEmbedder does not support. "
            "Pass SentenceTransformer(...).encode as the embedder."
        )

    def _read_modules(self) -> list[_Module]:
        if not (self._files.folder / "modules.json").exists():
            found = sorted(path.parent.name for path in self._files.folder.glob("[1-9]_*/config.json"))
            return [_Module("Transformer", ""), *(_Module(name[2:], name) for name in found if name[2:] in _KINDS)]
        try:
            listed = json.loads((self._files.folder / "modules.json").read_bytes())
            modules = [_Module(_kind(entry["type"]), entry["path"]) for entry in listed]
        except (ValueError, LookupError, TypeError, AttributeError):
            modules = []
        if not modules:
            raise RouterError(f"{self._files.folder / 'modules.json'} is not a list of modules. Save the model again.")
        return modules

    def _check_input(self) -> None:
        if self._transformer.get("transformer_task", "feature-extraction") != "feature-extraction":
            raise self.unsupported(f"the task {self._transformer['transformer_task']!r}")
        if "message" in (self._transformer.get("modality_config") or {}):
            raise self.unsupported("a chat template around each text")
        if self._transformer.get("processing_kwargs"):
            raise self.unsupported("`processing_kwargs`")

    def _layer(self, module: _Module) -> Layer:
        config = self._config(module)
        for key in ("module_input_name", "module_output_name"):
            if config.get(key) not in (None, "sentence_embedding"):
                raise self.unsupported(f"a {module.kind} layer on {config[key]!r}")
        if module.kind == "Normalize":
            return normalize
        if module.kind == "LayerNorm":
            return layer_norm(self._weights(module, "norm.weight", "norm.bias"))
        activation = str(config.get("activation_function", "torch.nn.Tanh"))
        function = ACTIVATIONS.get(activation.rpartition(".")[2])
        if function is None or not activation.startswith("torch."):
            raise self.unsupported(f"the activation {activation}")
        return dense(self._weights(module, "linear.weight"), function, bool(config.get("use_residual")))

    def _config(self, module: _Module) -> dict[str, Any]:
        if module.kind != "Normalize":  # which may have no file
            remedy = "Copy the whole folder that sentence-transformers saved."
            self._files.find(module.file("config.json"), remedy=remedy)
        return self._files.config(module.file("config.json"))

    def _weights_file(self, module: _Module) -> bytes:
        remedy = "Save the model again with a current sentence-transformers: pytorch_model.bin is not supported."
        return self._files.find(module.file("model.safetensors"), remedy=remedy).read_bytes()

    def _weights(self, module: _Module, *needed: str) -> dict[str, Array]:
        load = require("safetensors.numpy").load
        content = self._weights_file(module)
        try:
            weights = load(content)
            return {name: weights[name].astype("float32") for name in {*weights, *needed}}
        except Exception as error:  # its own error, or a KeyError for a missing tensor or a type that numpy lacks
            path = self._files.folder / module.file("model.safetensors")
            raise RouterError(f"{path} could not be loaded. Save the model again, in float32. ({error})") from None


def _kind(class_path: str) -> str:
    """A class from another package keeps its whole path, since it may do anything."""
    if class_path.startswith("sentence_transformers."):
        return class_path.rpartition(".")[2]
    return class_path
