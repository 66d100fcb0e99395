"""A router that learns from a handful of examples for each label, and an embedder that needs no model file."""

import heapq
import math
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.answers import Decision
from ..core.cases import Seed
from ..core.errors import RouterError
from ..core.folding import caseless
from ..core.plain import plain
from ..core.training import TrainingData, tell

Embedder = Callable[[list[str]], ArrayLike]
"""Gives a vector for each text. It may have `settings`, and `embed_seeds`, which yields the same vectors."""

Seeds = Iterable[Seed | tuple[str, Any]] | Mapping[Any, Iterable[str]]

_CHUNK = 512
_PLACES = 6
_BYTES_PER_CHARACTER = 4


class CentroidRouter:
    """Answers with the label whose seeds, on average, lie nearest to the text. Its scores are cosines."""

    def __init__(
        self,
        seeds: Seeds,
        embedder: Embedder | None = None,
        *,
        min_score: float | None = None,
        min_margin: float | None = None,
    ) -> None:
        self._embedder = HashEmbedder() if embedder is None else embedder
        if callable(seeds) or not callable(self._embedder):
            raise TypeError(
                "the seeds come first, and then a function from texts to vectors, such as OnnxEmbedder(model). "
                "Write CentroidRouter(seeds, embedder)."
            )
        self._thresholds = min_score, min_margin
        examples = list(_labelled(seeds))
        self._labels, self._centroids = self._learn(examples)
        self._training = TrainingData("a seed of CentroidRouter", [text for text, _ in examples], "seeds")
        described = {"family": "custom", **getattr(self._embedder, "settings", {})}
        self.settings = described | {
            "family": f"centroid/{described['family']}",
            "min_score": min_score,
            "min_margin": min_margin,
        }

    def __call__(self, text: str) -> Decision:
        return self.route_many([text])[0]

    def route_many(self, texts: Sequence[str]) -> list[Decision]:
        tell(self._training)
        return [decide(self._labels, self._cosines(vector), *self._thresholds) for vector in self._embed(list(texts))]

    def _learn(self, examples: list[tuple[str, str]]) -> tuple[list[str], NDArray[np.float64]]:
        """The labels, and a column for each that holds its centroid."""
        if not examples:
            raise RouterError(
                "CentroidRouter got no labelled seeds. Name them in the suite, as in `seeds: [seeds/*.txt]`, "
                "or pass a mapping of labels to texts."
            )
        vectors = getattr(self._embedder, "embed_seeds", self._embed)([text for text, _ in examples])
        sums: dict[str, Any] = defaultdict(float)
        for (_, label), vector in zip(examples, vectors, strict=True):
            sums[label] += _unit(vector)
        labels = sorted(sums)
        return labels, np.column_stack([_unit(sums[label]) for label in labels])

    def _embed(self, texts: list[str]) -> Iterator[NDArray[Any]]:
        # In chunks, because the hashed vectors of a large corpus would take gigabytes.
        for start in range(0, len(texts), _CHUNK):
            chunk = texts[start : start + _CHUNK]
            vectors = np.asarray(self._embedder(chunk))
            if vectors.ndim != 2 or len(vectors) != len(chunk):
                raise RouterError(
                    f"the embedder gave the shape {vectors.shape} for {len(chunk)} text(s). Return a vector for each."
                )
            yield from vectors

    def _cosines(self, vector: NDArray[Any]) -> NDArray[Any]:
        # A text at a time, so that its batch cannot change the last digit. Hashed vectors are mostly zeros.
        used = np.flatnonzero(vector != 0)
        return _unit(vector[used]) @ self._centroids[used]


def _labelled(seeds: Seeds) -> Iterator[tuple[str, str]]:
    if isinstance(seeds, Mapping):
        pairs = []
        for label, texts in seeds.items():
            listed = [texts] if isinstance(texts, str) else texts
            pairs += [(text, label) for text in listed]
        seeds = pairs
    for seed in seeds:
        if isinstance(seed, str):
            raise RouterError(f"the seed {seed!r} has no label. Pass `route_suite.seeds`, or (text, label) pairs.")
        text, label, *_ = seed
        if label is not None:
            yield text, str(plain(label))


def _unit(vector: ArrayLike) -> NDArray[np.float64]:
    values = np.asarray(vector, dtype=np.float64)
    length = float(np.linalg.norm(values))
    if not math.isfinite(length):
        raise RouterError("the embedder gave a value that is not a finite number. Check its model.")
    return values / (length or 1.0)


def decide(labels: Sequence[str], scores: NDArray[Any], min_score: float | None, min_margin: float | None) -> Decision:
    """The best label, or a request for clarification if it scores too low or leads by too little.

    The thresholds see the scores as reported, so that `routecontract calibrate` predicts their effect exactly.
    """
    reported = dict(zip(labels, scores.round(_PLACES).tolist(), strict=True))
    best, runner_up = [*heapq.nlargest(2, reported.values()), 0.0][:2]
    margin = round(best - runner_up, _PLACES)
    is_too_low = min_score is not None and best < min_score
    is_too_close = min_margin is not None and margin < min_margin
    unsure = is_too_low or is_too_close
    intent = None if unsure else max(reported, key=reported.__getitem__)
    return Decision(intent, clarify=unsure, confidence=max(best, 0.0), scores=reported)


class HashEmbedder:
    """Counts a text's character n-grams into a fixed number of buckets. It sees spelling, not meaning."""

    def __init__(self, dimensions: int = 4096, ngrams: Sequence[int] = (3, 4, 5)) -> None:
        if dimensions < 1 or min(ngrams, default=0) < 1:
            raise ValueError("`dimensions` and each length in `ngrams` must be at least 1")
        self._dimensions = dimensions
        self._widths = [length * _BYTES_PER_CHARACTER for length in ngrams]
        self.settings = {"family": "hash", "dimensions": dimensions, "ngrams": list(ngrams)}

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """One row for each text, of length 1, or all zeros if the text is blank."""
        vectors = np.zeros((len(texts), self._dimensions))
        for vector, text in zip(vectors, texts, strict=True):
            buckets = self._buckets(text)
            if buckets:
                # The root of each count, so that a repeated word does not drown the others.
                vector[:] = np.sqrt(np.bincount(buckets, minlength=self._dimensions) / len(buckets))
        return vectors

    def _buckets(self, text: str) -> list[int]:
        words = caseless(text).replace("ё", "е").split()
        data = f" {' '.join(words)} ".encode("utf-32-le", "replace")
        buckets = []
        for width in self._widths:
            starts = range(0, len(data) - width + 1, _BYTES_PER_CHARACTER)
            # Python's own hash() differs from one process to the next.
            buckets += [zlib.crc32(data[start : start + width]) % self._dimensions for start in starts]
        return buckets
