"""Models that were exported to ONNX: a sentence encoder as an embedder, and a text classifier as a router."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..core.answers import Decision
from ..core.errors import RouterError
from .centroid import decide
from .onnx_encoder import USUAL_MAX_TOKENS, Encoder, ModelFiles, require
from .seed_cache import Vector, embed_once
from .sentence_config import POOLINGS, Array, Layer, Pooling, SentenceConfig, normalize, sigmoid

_OUTPUTS = ("sentence_embedding", "last_hidden_state", "token_embeddings")
_KEEP_VALUES = ("Identity", "Cast", "Reshape", "Squeeze", "Flatten")
_TINY = np.finfo(np.float64).tiny


class OnnxEmbedder:
    """A sentence encoder, from a folder or by its name on the Hugging Face hub."""

    def __init__(
        self,
        model: str | Path,
        *,
        file: str | None = None,
        revision: str | None = None,
        pooling: Literal["cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"] | None = None,
        prefix: str | None = None,
        max_tokens: int | None = None,
        cache: str | Path | None = None,
    ) -> None:
        if pooling is not None and pooling not in POOLINGS:
            raise ValueError(f"`pooling` must be one of {', '.join(POOLINGS)}, not {pooling!r}")
        files = ModelFiles(model, file, revision)
        config = SentenceConfig(files)
        self._config = config
        self._encoder = Encoder(files, _OUTPUTS, max_tokens, config.max_tokens())
        self._prefix = config.prompt if prefix is None else prefix
        self._cache = None if cache is None else Path(cache).expanduser()

        skipped = 0
        if self._prefix and not config.pools_prompt:
            skipped = self._encoder.prompt_tokens(self._prepare(""))
        modes = (pooling,) if pooling else config.pooling_modes()
        self._pooling = Pooling(modes, skipped)
        sample = self._encoder.sample_output()
        if sample.ndim == 2 and pooling is None:
            config.check_pooling()
        self._layers, layers_digest = self._layers_outside_the_graph(files, sample)
        self.settings: dict[str, object] = {
            "family": "onnx",
            **self._encoder.settings,
            "pooling": "+".join(self._pooling.modes),
            "prefix": self._prefix,
        }
        if layers_digest:
            self.settings["layers"] = layers_digest[:12]
        # All that shapes a vector, except what is done to the text: the cache holds texts as the model gets them.
        recipe = (self._encoder.digest, self._encoder.output, self._pooling, layers_digest, config.dimensions)
        self._cache_key = hashlib.sha256(repr(recipe).encode()).hexdigest()

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row for each text, of length 1."""
        return self._embed([self._prepare(text) for text in texts])

    def embed_seeds(self, texts: Sequence[str]) -> list[Vector]:
        """The same vectors, kept on disk. Cases never come this way, so that their latency is the model's."""
        return embed_once([self._prepare(text) for text in texts], self._embed, self._cache_key, self._cache)

    def _layers_outside_the_graph(self, files: ModelFiles, sample: Array) -> tuple[list[Layer], str | None]:
        """The layers that are left to us, and their digest."""
        if sample.ndim == 1:
            self._config.check_pooled_output(self._encoder.output, len(sample))
            if self._pooling.skipped:
                raise self._config.unsupported("`include_prompt: false`, and a graph that does its own pooling")
            return [], None
        layers = self._config.layers()
        try:
            _through(layers, self._pooling(sample))
        except ValueError:
            raise RouterError(
                f"{files.graph} gives vectors of a size that the layers in its folder do not take. "
                "Export the model again, and leave `pooling` unset."
            ) from None
        return layers, self._config.layers_digest()

    def _prepare(self, text: str) -> str:
        text = self._prefix + text
        return text.lower() if self._config.lower_case else text

    def _embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return np.array(self._encoder.run(texts, self._finish), dtype=np.float32)

    def _finish(self, output: Array, mask: NDArray[np.bool_]) -> Array:
        vector = output.astype(np.float32, copy=False)
        if vector.ndim == 2:
            vector = _through(self._layers, self._pooling(vector[mask]))
        return normalize(vector[: self._config.dimensions])


def _through(layers: Sequence[Layer], vector: Array) -> Array:
    for layer in layers:
        vector = layer(vector)
    return vector


class OnnxClassifier:
    """A router that is an encoder with a classification head. Its scores are probabilities."""

    def __init__(
        self,
        model: str | Path,
        *,
        file: str | None = None,
        revision: str | None = None,
        labels: Sequence[str] | None = None,
        temperature: float = 1.0,
        min_score: float | None = None,
        min_margin: float | None = None,
        max_tokens: int | None = None,
    ) -> None:
        if not temperature > 0:
            raise ValueError(f"`temperature` must be above 0, not {temperature}")
        files = ModelFiles(model, file, revision)
        self._labels = list(labels or _configured_labels(files))
        limit = min(USUAL_MAX_TOKENS, files.saved_truncation() or USUAL_MAX_TOKENS, *files.token_limits())
        self._encoder = Encoder(files, ["logits"], max_tokens, limit)
        self._temperature = temperature
        self._thresholds = min_score, min_margin
        self.settings = {
            "family": "onnx-classifier",
            **self._encoder.settings,
            "temperature": temperature,
            "min_score": min_score,
            "min_margin": min_margin,
        }
        sample = self._encoder.sample_output()
        if sample.shape != (len(set(self._labels)),):
            raise RouterError(
                f"{files.graph} gives the shape {sample.shape} for a text, and there are {len(set(self._labels))} "
                "different labels. Export the model with its classification head, and name one label for each output."
            )
        is_within_0_and_1 = sample.min() >= 0 and sample.max() <= 1
        self._has_sigmoid = is_within_0_and_1 and _ends_in_sigmoid(files.graph, self._encoder.output)
        # The rule of the text-classification pipeline in transformers.
        multi_label = files.config("config.json").get("problem_type") == "multi_label_classification"
        self._scores_each_label_alone = self._has_sigmoid or multi_label or len(sample) == 1

    def __call__(self, text: str) -> Decision:
        return self.route_many([text])[0]

    def route_many(self, texts: Sequence[str]) -> list[Decision]:
        return [decide(self._labels, scores, *self._thresholds) for scores in self._encoder.run(texts, self._score)]

    def _score(self, output: Array, _mask: object) -> Array:
        logits = output.astype(np.float64)
        if self._has_sigmoid:
            logits = _log(logits) - _log(1 - logits)
        if self._scores_each_label_alone:
            return sigmoid(logits / self._temperature)
        if logits.min() >= 0 and abs(logits.sum() - 1) < 1e-5:
            # The graph ends in a softmax of its own, and a second one would flatten the scores.
            logits = _log(logits)
        weights = np.exp((logits - logits.max()) / self._temperature)
        return np.asarray(weights / weights.sum())


def _log(probabilities: Array) -> Array:
    return np.asarray(np.log(probabilities.clip(min=_TINY)))


def _ends_in_sigmoid(path: Path, output: str) -> bool:
    content = path.read_bytes()
    if b"Sigmoid" not in content:  # saves parsing most graphs
        return False
    graph = require("onnx").load_model_from_string(content).graph
    producers = {}
    for producer in graph.node:
        producers.update(dict.fromkeys(producer.output, producer))
    node = producers.get(output)
    while node is not None and node.op_type in _KEEP_VALUES:
        node = producers.get(node.input[0])
    return node is not None and node.op_type == "Sigmoid"


def _configured_labels(files: ModelFiles) -> list[str]:
    names = files.config("config.json").get("id2label")
    if not names:
        raise RouterError(f"the model {files.name} has no `id2label` in its config.json. Add it, or pass `labels=`.")
    return [str(names[index]) for index in sorted(names, key=int)]
