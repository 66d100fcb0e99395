"""Why one case got the wrong label, by the answer's scores and the nearest seeds."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple, cast

from ..core.answers import Decision
from ..core.checks import CLARIFY
from ..core.english import shortened
from ..core.observations import Observation
from ..routing.calls import ANY_OTHER
from ..routing.cases import RoutingCase
from ..routing.expectations import Expectations
from ..suites.seeds import NearSeed

_SEEDS_SHOWN = 2
_LEAST_PROBABILITY = 1e-9


class Scores(NamedTuple):
    by_label: dict[str, float]

    @classmethod
    def of(cls, suite: Expectations, decision: Decision) -> Scores | None:
        """The labels that mean asking are one label here, with the best of their scores."""
        if not decision.scores:
            return None
        scores = dict(decision.scores)
        for_asking = [scores.pop(label) for label in suite.spec.clarify_labels if label in scores]
        if for_asking:
            scores[CLARIFY] = max(for_asking)
        return cls(scores)

    def best(self, but: str | None = None) -> str | None:
        labels = [label for label in self.by_label if label != but]
        return max(labels, key=self.by_label.__getitem__, default=None)

    def rank(self, label: str) -> int:
        """Counted from 1. Labels with the same score share a rank."""
        return 1 + sum(other > self.by_label[label] for other in self.by_label.values())

    def margin(self, label: str, over: str) -> float:
        return self._score(label) - self._score(over)

    def log_ratio(self, label: str, over: str) -> float:
        first = max(self._score(label), _LEAST_PROBABILITY)
        second = max(self._score(over), _LEAST_PROBABILITY)
        return math.log(first) - math.log(second)

    def are_probabilities(self) -> bool:
        scores = self.by_label.values()
        return min(scores) >= 0 and math.isclose(sum(scores), 1, abs_tol=0.01)

    def _score(self, label: str) -> float:
        """A router may list only its best few labels. Any other has no more than the last of them."""
        if label in self.by_label:
            return self.by_label[label]
        return min(self.by_label.values())


def explain_miss(suite: Expectations, case: RoutingCase, observation: Observation) -> Iterator[tuple[str, str]]:
    """As titled lines."""
    if "intent" not in observation.verdict.failed:
        return
    decision = cast(Decision, observation.replies[0].answer)
    expected, preferred = suite.expected(case), preferred_label(suite, decision)
    scores = Scores.of(suite, decision)
    if scores:
        yield from _lines_on_scores(scores, preferred, expected)
    for label in dict.fromkeys([expected, preferred]):
        yield from _lines_on_seeds(suite, case, label)


def preferred_label(suite: Expectations, decision: Decision) -> str:
    """The answered label. For a router that asked because it was unsure, the one that it would have answered."""
    label = suite.label_of(decision)
    if label != CLARIFY:
        return label
    scores = Scores.of(suite, decision)
    if scores is None:
        return label
    return scores.best() or label


def _lines_on_scores(scores: Scores, preferred: str, expected: str) -> Iterator[tuple[str, str]]:
    by_label = scores.by_label
    runner_up = scores.best(but=preferred)
    if runner_up is not None:
        line = f"{runner_up} {by_label[runner_up]:.3g}"
        if preferred in by_label:
            line += f", against {preferred} {by_label[preferred]:.3g}"
        yield "runner-up", line
    if expected in by_label:
        yield "rank", f"{expected} is number {scores.rank(expected)} of {len(by_label)}, with {by_label[expected]:.3g}"
    elif expected not in (CLARIFY, ANY_OTHER):
        yield "rank", f"{expected} is not among the labels that have a score"


def _lines_on_seeds(suite: Expectations, case: RoutingCase, label: str) -> Iterator[tuple[str, str]]:
    index = suite.seed_index
    if label in index:
        nearest = index.nearest(case.text, label, _SEEDS_SHOWN)
        alike = [near for near in nearest if near.similarity]
        for near in alike or nearest[:1]:
            yield "near seed", describe_seed(label, near)
    elif index.sizes and label in suite.labels:
        yield "near seed", f"{label}: it has no seeds"


def describe_seed(label: str, near: NearSeed) -> str:
    if not near.similarity:
        return f"{label}: none is like the text ({near.seed.place} is its first)"
    return f'{label}: "{shortened(near.seed.text, 100)}" ({near.similarity:.2f} similar, {near.seed.place})'
