"""Why one case got the wrong label, by the answer's scores and the nearest seeds."""

import math
from collections.abc import Iterator
from typing import cast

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


class Scores(dict[str, float]):
    """By label. It is empty for an answer with no scores."""

    def best(self, but: str | None = None) -> str | None:
        labels = [label for label in self if label != but]
        return max(labels, key=self.__getitem__, default=None)

    def margin(self, label: str, over: str) -> float:
        return self[label] - self[over]

    def log_ratio(self, label: str, over: str) -> float:
        return math.log(max(self[label], _LEAST_PROBABILITY)) - math.log(max(self[over], _LEAST_PROBABILITY))

    def are_probabilities(self) -> bool:
        return min(self.values()) >= 0 and math.isclose(sum(self.values()), 1, abs_tol=0.01)

    def __missing__(self, label: str) -> float:
        """A router may list only its best few labels. Any other has no more than the last of them."""
        return min(self.values())


def scores_of(suite: Expectations, decision: Decision) -> Scores:
    """The labels that mean asking are one label here, with the best of their scores."""
    scores = Scores(decision.scores or {})
    for_asking = [scores.pop(label) for label in suite.spec.clarify_labels if label in scores]
    if for_asking:
        scores[CLARIFY] = max(for_asking)
    return scores


def explain_miss(suite: Expectations, case: RoutingCase, observation: Observation) -> Iterator[tuple[str, str]]:
    """As titled lines."""
    if "intent" not in observation.verdict.failed:
        return
    decision = cast(Decision, observation.replies[0].answer)
    expected, preferred = suite.expected(case), preferred_label(suite, decision)
    scores = scores_of(suite, decision)
    if scores:
        yield from _lines_on_scores(scores, preferred, expected)
    for label in dict.fromkeys([expected, preferred]):
        yield from _lines_on_seeds(suite, case, label)


def preferred_label(suite: Expectations, decision: Decision) -> str:
    """The answered label. For a router that asked because it was unsure, the one that it would have answered."""
    label = suite.label_of(decision)
    if label != CLARIFY:
        return label
    return scores_of(suite, decision).best() or label


def _lines_on_scores(scores: Scores, preferred: str, expected: str) -> Iterator[tuple[str, str]]:
    runner_up = scores.best(but=preferred)
    if runner_up is not None:
        line = f"{runner_up} {scores[runner_up]:.3g}"
        if preferred in scores:
            line += f", against {preferred} {scores[preferred]:.3g}"
        yield "runner-up", line
    if expected in scores:
        rank = 1 + sum(other > scores[expected] for other in scores.values())  # equal scores share a rank
        yield "rank", f"{expected} is number {rank} of {len(scores)}, with {scores[expected]:.3g}"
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
