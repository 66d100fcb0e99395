"""The one comparison. It gives each case a status, all the figures, and what was given up.

A run beside its baseline, a branch beside its base, and one run or router beside another are all calls of `compare`.
Nothing here reads a file or words a sentence, and each part is worked out when it is first asked for.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

from ..core.cases import Facet, split_variant_id
from ..core.checks import Term, Verdicts
from ..core.metrics import Measure, Metric
from ..core.observations import Observation
from ..core.secrets import HIDDEN
from ..core.suite import AnySuite
from .baseline import Baseline
from .contracts import Edits, edits_between, renamed_labels
from .figures import Move, moves
from .measures import accuracy, by_slice, confusions, measures_of_side
from .reasons import BASELINE, Reasons
from .side import Side
from .statistics import PairedTest, paired_test
from .status import CaseResult, Status, new_harm, status_of
from .trends import Trend, sealed_trends, totals_of, trends


def compare(
    before: Side, now: Side, *, reasons: Reasons | None = None, decided: Mapping[str, Status] | None = None
) -> "Comparison":
    """`decided` has the statuses that another comparison has found, beside these very verdicts."""
    names = renamed_labels(before, now.suite)
    aligned = replace(before, suite=now.suite)
    if names:
        verdicts = {case_id: tuple(one.renamed(names) for one in case) for case_id, case in before.verdicts.items()}
        aligned = replace(aligned, verdicts=verdicts, tools=tuple(sorted(names.get(one, one) for one in before.tools)))
    return Comparison(aligned, now, before.suite, names, reasons or {}, decided or {})


class Figure(NamedTuple):
    """A metric, or the cases of one slice or confusion, on both sides. None where a side does not tell."""

    name: str
    before: Measure | None
    now: Measure | None

    @property
    def change(self) -> float:
        return abs(self.now.hits - self.before.hits) if self.before and self.now else 0


@dataclass(frozen=True)
class Comparison:
    before: Side
    """With today's suite, and today's names for its labels."""
    now: Side
    old_suite: AnySuite
    renamed: Mapping[str, str]
    reasons: Reasons = field(default_factory=dict)
    decided: Mapping[str, Status] = field(default_factory=dict)

    @property
    def suite(self) -> AnySuite:
        return self.now.suite

    @cached_property
    def noisy(self) -> bool:
        """Whether a change has to be told from chance."""
        now = self.now
        has_repeats = self.before.repeats > 1 or (now.repeats > 1 and not now.samples)
        samples = (one.sample for case in now.samples.values() for one in case)
        return now.varies(samples) or (has_repeats and not now.is_steady)

    def is_noisy(self, before: Verdicts, now: Verdicts, samples: Sequence[Observation]) -> bool:
        """The same for one case. A cascade may answer some of its cases with no model."""
        has_repeats = len(before) > 1 or (len(now) > 1 and not samples)
        return self.now.varies(one.sample for one in samples) or (has_repeats and not self.now.is_steady)

    # Case by case

    def judge(self, case_id: str, samples: Sequence[Observation], now: Verdicts = ()) -> CaseResult:
        """One case, by its samples or else by `now`. It needs no other case, so its own test can call this."""
        now = now or tuple([one.verdict for one in samples if not one.sample.resampled or self._is_serious(one)])
        before = self.before.verdicts.get(case_id, ())
        status = self.decided.get(case_id)
        if status is None:
            noisy = now != before and self.is_noisy(before, now, samples)
            status = status_of(self.suite, case_id, before, now, noisy=noisy)
        return CaseResult(case_id, status, before, now, samples)

    def _is_serious(self, sample: Observation) -> bool:
        """A further pass is for the test over the suite. Only an error or harm in it is the case's own matter."""
        return sample.verdict.errored or not self.suite.harmful_checks.isdisjoint(sample.verdict.failed)

    @cached_property
    def cases(self) -> Mapping[str, CaseResult]:
        """Those that were answered now, in the suite's order, and then those that have left the suite."""
        cases = {}
        for case_id in filter(self.now.verdicts.__contains__, self.suite.cases):
            verdicts, samples = self.now.verdicts[case_id], self.now.samples.get(case_id, ())
            is_observed = [one.verdict for one in samples if not one.extra] == list(verdicts)
            case = self.judge(case_id, samples) if is_observed else self.judge(case_id, (), verdicts)
            if case_id in self.edits.weakened and case.before and case.status not in (Status.WORSE, Status.ERROR):
                case = case._replace(status=Status.EDITED)
            cases[case_id] = case

        for case_id, verdicts in self.before.verdicts.items():
            if case_id not in self.suite.cases and split_variant_id(case_id)[1] is None:
                cases[case_id] = CaseResult(case_id, Status.REMOVED, verdicts, ())
        return cases

    @cached_property
    def _by_status(self) -> Mapping[Status, list[CaseResult]]:
        groups = defaultdict(list)
        for case in self.cases.values():
            groups[case.status].append(case)
        groups[Status.WORSE].sort(key=self._rank)
        return groups

    def having(self, status: Status) -> list[CaseResult]:
        """The worse ones come with the most harmful first."""
        return self._by_status[status]

    def harm(self, case: CaseResult) -> str | None:
        return new_harm(self.suite, case.before, case.now)

    def _rank(self, case: CaseResult) -> tuple[object, ...]:
        """Harm comes first. Then what has no reason, cases before variants, lost right answers, and wrong labels."""
        harm = self.harm(case)
        return (
            (harm is None, harm),
            self.reason_for(Term("case", case.id)) is not None,
            bool(self.suite.cases[case.id].variant),
            -fmean(map(self.suite.is_right, case.before)),
            all(self.suite.label_check not in verdict.failed for verdict in case.now),
        )

    # What was given up

    @cached_property
    def edits(self) -> Edits:
        return Edits() if self.old_suite is self.suite else edits_between(self.old_suite, self.now, self.renamed)

    @cached_property
    def given_up(self) -> Sequence[Term]:
        """All that takes a reason, cases last."""
        terms = [*self._changed_whole(), *self.edits.given_up, *self._lost_variants(), *self._lost_figures()]
        terms += [Term("figure", trend.metric.name) for trend in self.trends if trend.worse]
        terms += [Term("figure", move.name) for move in self.moves if move.worse]

        statuses = [Status.REMOVED, Status.EDITED]
        if self.suite.spec.ratchet == "cases":
            statuses.append(Status.WORSE)
        terms += [Term("case", case.id) for status in statuses for case in self.having(status)]
        return list(dict.fromkeys(terms))

    def reason_for(self, term: Term) -> str | None:
        """The one that has been given since. A case's entry may hold it, if its words are new."""
        if term.kind == "case":
            was, now = (side.reasons.get(term.name, "").split() for side in (self.before, self.now))
            if now and now != was:
                return self.now.reasons[term.name]
        return self.reasons.get(term) or self.reasons.get(BASELINE)

    @property
    def unexplained(self) -> list[Term]:
        return [term for term in self.given_up if self.reason_for(term) is None]

    def _changed_whole(self) -> Iterator[Term]:
        was, family = self.settings.get("family", (None, None))
        if was != family and HIDDEN not in str(was):
            yield Term("family")
        if not self._has_same_seal:
            yield Term("seal")

    @cached_property
    def _has_same_seal(self) -> bool:
        before, now = self.before.seal, self.now.seal
        if before is None:
            return now is None or not self.before.verdicts
        if now is None:
            return False
        wanted = {total.name for total in totals_of(self.suite)}
        lost = [name for name in before.totals if name not in now.totals and (name in wanted or "_misses" in name)]
        return before.digest == now.digest and not lost

    @property
    def lost_entries(self) -> list[str]:
        """The ids of the cases, and the names of the variants, that have left the suite."""
        return [*(case.id for case in self.having(Status.REMOVED)), *{term.name for term in self._lost_variants()}]

    def _lost_variants(self) -> Iterator[Term]:
        """Variants come and go with their case. A kind is lost if it has left the suite, or was made anew."""
        current = {(case.original.id, case.variant) for case in self.suite.cases.values() if case.variant}
        for case_id in self.before.verdicts.keys() - self.suite.cases.keys():
            original, variant = split_variant_id(case_id)
            old = self.old_suite.cases.get(case_id)
            is_dropped = variant not in self.suite.variants and original in self.suite.cases
            is_anew = old and (old.original.id, variant) in current and old.original.id not in self.edits.weakened
            if variant and (is_dropped or is_anew):
                yield Term("variant", variant)

    def _lost_figures(self) -> Iterator[Term]:
        """Only a stored side can have lost them: a run has what it could measure."""
        if not isinstance(self.now, Baseline):
            return
        metrics = {gate.metric for gate in self.now.ratcheted_gates}
        for case_id in self.before.figures.keys() & self.suite.cases.keys():
            kept = self.now.figures[case_id].values if case_id in self.now.figures else {}
            for key in self.before.figures[case_id].values:
                if key.metric in metrics and key not in kept:
                    yield Term("measure", str(key))

    @cached_property
    def settings(self) -> Mapping[str, tuple[Any, Any]]:
        """Each that differs, as it was and as it is."""
        differing = _differing(self.before.settings, self.now.settings)
        if self.now.errors:  # an agent that got no answer may not know its model
            return {name: values for name, values in differing.items() if values[1] is not None}
        return differing

    @cached_property
    def changed_requests(self) -> list[str]:
        """How the router's requests differ from the recorded ones, the commonest first."""
        samples = (one.sample for case in self.now.samples.values() for one in case)
        return [change for change, _ in Counter(change for one in samples for change in one.changes).most_common()]

    @cached_property
    def labels_added(self) -> list[str]:
        """The labels and tools that are new, by the suites, by the requests, or by the cases that expect them."""
        old, new = set(self.old_suite.known_labels), set(self.suite.known_labels)
        if self.old_suite is self.suite:
            expected = {case_id: set(self.suite.cases[case_id].values_of("intent")) for case_id in self.now.written}
            new &= {label for labels in expected.values() for label in labels}
            old = {label for case_id in self.before.written for label in self.suite.cases[case_id].values_of("intent")}
        if self.before.tools:
            new.update(self.now.tools)
        return sorted(new.difference(old, self.before.tools, self.renamed.values()))

    @cached_property
    def labels_removed(self) -> list[str]:
        old = set(self.old_suite.known_labels)
        if self.now.complete and not self.now.errors:
            old.update(self.before.tools)
        return sorted(old.difference(self.suite.known_labels, self.now.tools, self.renamed))

    @cached_property
    def unguarded(self) -> list[str]:
        """The labels and tools with no passing case. One whose case has just broken had one, and that fails."""
        if not self.now.complete or self.now.errors:
            return []
        unguarded = [label for label, measure in self.now.labels.items() if measure.hits]
        if self.having(Status.WORSE) and not self.reasons:
            return [label for label in unguarded if self.before.labels.get(label, self.now.labels[label]).hits]
        return unguarded

    # The figures

    @cached_property
    def paired(self) -> Mapping[str, None]:
        """The ids of the cases that both sides have. An edit pays for nothing, so an edited case is left out."""
        return {case.id: None for case in self.cases.values() if case.before and case.status not in _NOT_PAIRED}

    @cached_property
    def _answered(self) -> Mapping[str, None]:
        """An error counts as wrong, and fails the run by itself. It is no sign that the router has changed."""
        return {case_id: None for case_id in self.paired if self.cases[case_id].status is not Status.ERROR}

    @cached_property
    def trends(self) -> Sequence[Trend]:
        if self.before.seal and self.now.seal:
            is_comparable = self._has_same_seal and self.now.complete
            return sealed_trends(self.before.seal, self.now.seal, self.now) if is_comparable else []
        if self.suite.spec.ratchet == "totals" and not self.now.complete:
            return []
        return trends(self.before, self.now, list(self._answered), noisy=self.noisy)

    @cached_property
    def moves(self) -> Sequence[Move]:
        before = self.before
        if self.old_suite is not self.suite:  # a case whose input differs by more than a correction takes a reason
            before = replace(before, figures={one: values._replace(input="") for one, values in before.figures.items()})
        return list(moves(before, self.now, self._answered, noisy=self.noisy))

    @cached_property
    def shared(self) -> tuple[Side, Side]:
        """Each side on the paired cases. Two runs get equally many samples, or the one with fewer would win by luck."""
        sides = []
        for side, other in ((self.before, self.now), (self.now, self.before)):
            verdicts = {case_id: side.verdicts[case_id] for case_id in self.paired}
            if side.samples and other.samples:
                verdicts = {case_id: own[: len(other.verdicts[case_id])] for case_id, own in verdicts.items()}
            sides.append(replace(side, verdicts=verdicts))
        return sides[0], sides[1]

    @cached_property
    def figures(self) -> Mapping[str, Figure]:
        """Each metric by name, on the paired cases."""
        before, now = self.shared if self.paired else (self.before, self.now)
        was, measures = measures_of_side(before), measures_of_side(now)
        if not self.paired and not (self.before.seal and self._has_same_seal):
            was = {}
        return {name: Figure(name, was.get(name), measures.get(name)) for name in self.suite.metrics}

    @cached_property
    def overall(self) -> Figure:
        """The headline on all the cases of each side. A partial run is compared on the cases that it ran."""
        before = self.before
        if not self.now.complete:
            ran = {case_id: verdicts for case_id, verdicts in before.verdicts.items() if case_id in self.now.verdicts}
            before = replace(before, verdicts=ran, seal=None)
        return Figure(self.suite.headline_name, accuracy(before), accuracy(self.now))

    @property
    def is_on_all_cases(self) -> bool:
        """Whether `figures` leaves out no case of either side."""
        paired = self.figures[self.suite.headline_name].now
        return all(
            one is None or paired is None or one.of == paired.of for one in (self.overall.before, self.overall.now)
        )

    def differences(self, metric: Metric) -> dict[str, float]:
        """For each paired case, by how much its share of right answers has risen."""
        assert metric.holds is not None
        before, now = self.shared
        return {
            case_id: fmean(map(metric.holds, now.verdicts[case_id]))
            - fmean(map(metric.holds, before.verdicts[case_id]))
            for case_id in now.written
        }

    def test(self, metric: Metric) -> PairedTest | None:
        """Whether an accuracy has moved by more than noise. None if no case can be paired."""
        differences = self.differences(metric)
        return paired_test(list(differences.values())) if differences else None

    def slices(self, facet: Facet) -> list[Figure]:
        before, now = (by_slice(side, facet, self.suite.headline) for side in self.shared)
        return [Figure(f"{facet} {value}", before.get(value), now[value]) for value in now]

    @cached_property
    def confusions(self) -> list[Figure]:
        """Those that moved, the most first."""
        before, now = map(confusions, self.shared)
        none = Measure(0, 0, 0)
        figures = [Figure(" → ".join(pair), before.get(pair, none), now.get(pair, none)) for pair in before | now]
        return sorted((one for one in figures if one.change), key=lambda one: (-one.change, one.name))


_NOT_PAIRED = (Status.REMOVED, Status.EDITED)


def _differing(first: Mapping[str, Any] | None, second: Mapping[str, Any] | None) -> dict[str, tuple[Any, Any]]:
    """By dotted name, so that two changes inside one mapping count as two. Nothing if either is not known."""
    if first is None or second is None:
        return {}
    differing: dict[str, tuple[Any, Any]] = {}
    for name in sorted({*first, *second}):
        one, other = first.get(name), second.get(name)
        if isinstance(one or other, dict) and isinstance(one or {}, dict) and isinstance(other or {}, dict):
            differing |= {f"{name}.{key}": pair for key, pair in _differing(one or {}, other or {}).items()}
        elif one != other:
            differing[name] = one, other
    return differing
