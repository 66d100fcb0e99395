"""What a whole run suggests doing next: cases whose label may be wrong, confused labels, and labels with few seeds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean, median
from typing import NamedTuple, cast

from ..core.answers import Decision
from ..core.cases import Seed
from ..core.checks import CLARIFY
from ..core.observations import Observation
from ..routing.calls import ANY_OTHER
from ..routing.suite import RoutingSuite
from ..suites.seeds import NearSeed, SeedIndex, SeedPair
from .explain_miss import Scores, preferred_label, scores_of

_NEIGHBOURS_COMPARED = 3
_SEED_PAIRS = 2
_FEW_SEEDS = 5
"""So few are few in any suite. Otherwise, few is less than the median label has."""


class Vote(NamedTuple):
    router: str
    answered: str
    margin: float | None
    """The rival's score less the expected label's."""


class Suspect(NamedTuple):
    """A case whose label may be wrong, and the rival label that it may have instead."""

    case: str
    expected: str
    rival: str
    suspicion: float
    votes: Sequence[Vote]
    neighbours: Mapping[str, Sequence[NearSeed]]
    """The nearest seeds of both labels. In a suite with no seeds, its other cases stand in for them."""


class Confusion(NamedTuple):
    expected: str
    answered: str
    cases: int
    reverse: int
    """The cases that went the other way."""
    seeds: Sequence[SeedPair]


class ThinLabel(NamedTuple):
    label: str
    seeds: int
    missed: int
    cases: int


class Explanation(NamedTuple):
    suite: RoutingSuite
    answered: int
    missed: int
    suspects: Sequence[Suspect]
    confusions: Sequence[Confusion]
    thin_labels: Sequence[ThinLabel]


def explain_run(
    suite: RoutingSuite, observed: Mapping[str, Mapping[str, Sequence[Observation]]], most_pairs: int
) -> Explanation:
    """`observed` has the samples by router and case id."""
    routers = [_Router(suite, name, samples) for name, samples in observed.items()]
    answered = {case_id for router in routers for case_id in router.answers}
    missed = {case_id for router in routers for case_id in router.misses}
    return Explanation(
        suite,
        len(answered),
        len(missed),
        _suspects(suite, routers),
        _confusions(suite, routers, most_pairs),
        _thin_labels(suite, answered, missed),
    )


# One router's answers


class _Answer(NamedTuple):
    decision: Decision
    label: str
    missed: bool
    """Whether the label is wrong."""


class _Dispute(NamedTuple):
    case: str
    expected: str
    rival: str


def _usual_answer(samples: Sequence[Observation]) -> _Answer | None:
    """An error or an unreadable reply says nothing of a label, and is left out."""
    usable = [one for one in samples if not one.extra and {"error", "invalid"}.isdisjoint(one.verdict.failed)]
    if not usable:
        return None
    labels = [one.verdict.label for one in usable]
    sample = usable[labels.index(max(labels, key=labels.count))]
    decision = cast(Decision, sample.replies[0].answer)
    return _Answer(decision, str(sample.verdict.label), missed="intent" in sample.verdict.failed)


class _Router:
    def __init__(self, suite: RoutingSuite, name: str, samples: Mapping[str, Sequence[Observation]]) -> None:
        self.suite = suite
        self.name = name
        self.answers: dict[str, _Answer] = {}
        for case_id in suite.written:
            answer = _usual_answer(samples.get(case_id, ()))
            if answer:
                self.answers[case_id] = answer
        self.misses = {case_id: answer for case_id, answer in self.answers.items() if answer.missed}
        self._single_labels = set(map(suite.canonical, suite.labels)) - {CLARIFY}

    def vote(self, dispute: _Dispute) -> Vote:
        scores = self._scores(dispute)
        margin = scores.margin(dispute.rival, dispute.expected) if scores else None
        return Vote(self.name, self.answers[dispute.case].label, margin)

    def weights(self, disputes: Sequence[_Dispute]) -> list[float]:
        """Above 0 for the rival. Scores come in any unit, so they are scaled to a mean size of 1."""
        scored = {dispute: scores for dispute in disputes if (scores := self._scores(dispute))}
        # Between 0.9 and 0.001 lies much more than between 0.9 and 0.1.
        lead = Scores.log_ratio if all(map(Scores.are_probabilities, scored.values())) else Scores.margin
        leads = {dispute: lead(scores, dispute.rival, dispute.expected) for dispute, scores in scored.items()}
        usual = fmean(map(abs, leads.values())) if any(leads.values()) else 1

        return [leads[one] / usual if one in leads else self._weight_of_answer(one) for one in disputes]

    def _scores(self, dispute: _Dispute) -> Scores | None:
        """If they can tell the two labels apart. A router that asks below a threshold has no score for asking."""
        if dispute.case not in self.answers:
            return None
        scores = scores_of(self.suite, self.answers[dispute.case].decision)
        unscored = {dispute.expected, dispute.rival} - scores.keys()
        if len(scores) < 2 or len(unscored) == 2 or not unscored <= self._single_labels:
            return None
        return scores

    def _weight_of_answer(self, dispute: _Dispute) -> float:
        """With no scores, an answer counts for as much as the router is sure of it."""
        answer = self.answers.get(dispute.case)
        if answer is None or (answer.missed and answer.label != dispute.rival):
            return 0
        side = 1 if answer.missed else -1
        confidence = answer.decision.confidence
        return side if confidence is None or answer.label == CLARIFY else side * max(confidence, 0)


# Labels that may be wrong


def _suspects(suite: RoutingSuite, routers: Sequence[_Router]) -> list[Suspect]:
    """The likeliest first. Each router and the nearest texts vote between a case's label and its rival."""
    disputes = _disputes(suite, routers)
    neighbours = _neighbours(suite, disputes)
    ballots = [_weights_of_neighbours(disputes, neighbours), *(router.weights(disputes) for router in routers)]
    suspects = []
    for position, dispute in enumerate(disputes):
        suspicion = sum(weights[position] for weights in ballots)
        if suspicion > 0:
            votes = [router.vote(dispute) for router in routers if dispute.case in router.answers]
            suspects.append(Suspect(*dispute, suspicion, votes, neighbours[position]))
    return sorted(suspects, key=lambda suspect: -suspect.suspicion)


def _disputes(suite: RoutingSuite, routers: Sequence[_Router]) -> list[_Dispute]:
    """A router that was only unsure of the expected label disputes nothing."""
    disputes = []
    for case_id, case in suite.written.items():
        expected = suite.expected(case)
        misses = [router.misses[case_id] for router in routers if case_id in router.misses]
        rivals = Counter(preferred_label(suite, one.decision) if one.decision.refused else one.label for one in misses)
        del rivals[expected]
        if rivals:
            rival, _ = rivals.most_common(1)[0]
            disputes.append(_Dispute(case_id, expected, rival))
    return disputes


def _neighbours(suite: RoutingSuite, disputes: Sequence[_Dispute]) -> list[dict[str, list[NearSeed]]]:
    index, has_seeds = suite.seed_index, bool(suite.seed_index.sizes)
    if not has_seeds:
        cases = [case for case in suite.written.values() if case.text]
        index = SeedIndex([Seed(case.text, suite.expected(case), suite.places[case.id]) for case in cases], str)

    found = []
    for dispute in disputes:
        text = suite.cases[dispute.case].text
        of_expected = index.nearest(text, dispute.expected, _NEIGHBOURS_COMPARED + 1)
        if not has_seeds:  # a case cannot speak for its own label
            of_expected = [near for near in of_expected if near.seed.text != text]
        of_rival = index.nearest(text, dispute.rival, _NEIGHBOURS_COMPARED)
        found.append({dispute.expected: of_expected[:_NEIGHBOURS_COMPARED], dispute.rival: of_rival})
    return found


def _weights_of_neighbours(
    disputes: Sequence[_Dispute], neighbours: Sequence[Mapping[str, Sequence[NearSeed]]]
) -> list[float]:
    """From -1 to 1. A label with no seeds, as asking often is, is taken to be as near as the others usually are."""
    nearness = {}
    for dispute, by_label in zip(disputes, neighbours, strict=True):
        for label, nearest in by_label.items():
            if nearest:
                nearness[dispute.case, label] = fmean(near.similarity for near in nearest)
    usual = median(nearness.values()) if nearness else 0

    weights = []
    for dispute in disputes:
        rival = nearness.get((dispute.case, dispute.rival), usual)
        own = nearness.get((dispute.case, dispute.expected), usual)
        weights.append((rival - own) / (rival + own) if rival + own else 0)
    return weights


# Labels that need work


def _confusions(suite: RoutingSuite, routers: Sequence[_Router], most: int) -> list[Confusion]:
    """The pairs with the most missed cases, in both directions together. A case counts once, whoever missed it."""
    misses = {(case_id, miss.label) for router in routers for case_id, miss in router.misses.items()}
    counts = Counter((suite.expected(suite.cases[case_id]), label) for case_id, label in misses)
    confusions = []
    for (expected, answered), cases in counts.items():
        reverse = counts[answered, expected]
        is_main_direction = (cases, answered) > (reverse, expected)
        if is_main_direction and expected != ANY_OTHER:
            confusions.append(Confusion(expected, answered, cases, reverse, seeds=()))
    confusions.sort(key=lambda one: (-one.cases - one.reverse, one.expected, one.answered))
    closest_pairs = suite.seed_index.closest_pairs
    return [one._replace(seeds=closest_pairs(one.expected, one.answered, _SEED_PAIRS)) for one in confusions[:most]]


def _thin_labels(suite: RoutingSuite, answered: set[str], missed: set[str]) -> list[ThinLabel]:
    """Those with few seeds, whose cases are missed at least as often as the suite's. The most misses come first."""
    sizes = suite.seed_index.sizes
    if not sizes:
        return []
    cases, misses = Counter[str](), Counter[str]()
    for case_id in answered:
        label = suite.expected(suite.cases[case_id])
        if label != CLARIFY and label in suite.labels:
            cases[label] += 1
            misses[label] += case_id in missed

    enough_seeds = max(_FEW_SEEDS, median(sizes.values()))
    all_cases, all_misses = cases.total(), misses.total()
    thin = []
    for label, count in cases.items():
        one = ThinLabel(label, sizes.get(label, 0), misses[label], count)
        is_often_missed = one.missed > 0 and one.missed * all_cases >= all_misses * one.cases
        if is_often_missed and one.seeds < enough_seeds:
            thin.append(one)
    return sorted(thin, key=lambda one: (-one.missed, one.seeds, one.label))
