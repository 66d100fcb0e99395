"""The figures of one side."""

import math
from collections import defaultdict
from statistics import fmean

from ..core.cases import Facet, split_variant_id
from ..core.metrics import Measure, Metric, Results, Unit, measure_all, tally
from .side import Side


def measures_of_side(side: Side) -> dict[str, Measure]:
    """By name, each metric that it can tell. A baseline has no times, and a sealed one has only its totals."""
    metrics = side.suite.metrics
    if side.samples:
        return measure_all(metrics.values(), side.results)
    if side.seal is None:
        return measure_all([metric for metric in metrics.values() if metric.in_baseline], side.results)

    measures = {}
    for name in side.seal.totals.keys() & metrics.keys():
        count, _ = side.seal.totals[name]
        size = sum(bool(metrics[name].applies(case)) for case in side.suite.written.values())
        measures[name] = Measure(count / size if size and metrics[name].unit is Unit.RATE else count, count, size)
    return measures


def accuracy(side: Side) -> Measure | None:
    """The headline, also over the cases that have left the suite. If a sealed set's size is not known, `of` is 0."""
    if side.seal and not side.samples:
        return measures_of_side(side).get(side.suite.headline_name)
    written = [verdicts for case_id, verdicts in side.verdicts.items() if split_variant_id(case_id)[1] is None]
    if not written:
        return None
    right = round(math.fsum(fmean(map(side.suite.is_right, verdicts)) for verdicts in written), 6)
    return Measure(right / len(written), right, len(written))


def slices(side: Side, facet: Facet) -> dict[str, Results]:
    groups = defaultdict(list)
    for case_id in filter(side.verdicts.__contains__, side.suite.cases if facet == "variant" else side.written):
        for value in side.suite.cases[case_id].values_of(facet):
            groups[value].append(case_id)
    return {value: side.results_on(groups[value]) for value in sorted(groups)}


def by_slice(side: Side, facet: Facet, metric: Metric) -> dict[str, Measure]:
    measures = {value: metric.compute(results) for value, results in slices(side, facet).items()}
    return {value: measure for value, measure in measures.items() if measure}


def confusions(side: Side) -> dict[tuple[str, str], Measure]:
    """By the expected and the answered label, the commonest first. A case counts by the share of its samples."""
    suite = side.suite
    shares: dict[tuple[str, str], dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for case_id in side.written:
        for verdict in side.verdicts[case_id]:
            if suite.label_check in verdict.failed:
                pair = str(suite.expected_label(suite.cases[case_id])), str(verdict.label)
                shares[pair][case_id] += 1 / len(side.verdicts[case_id])
    counts = {pair: tally(cases) for pair, cases in shares.items()}
    return dict(sorted(counts.items(), key=lambda item: (-item[1].hits, item[0])))
