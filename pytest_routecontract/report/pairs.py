"""Two routers of one suite, side by side."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ..core.english import counted, with_and
from ..core.metrics import percentile
from ..ratchet.compare import Comparison
from ..ratchet.statistics import SIGNIFICANT
from .before_after import accuracies, verdict_on_noise
from .blocks import Notice
from .subject import Subject


def wins(comparison: Comparison) -> tuple[list[str], list[str]]:
    """The ids of the cases that the first gets right more often, and then those of the second."""
    rises = comparison.differences(comparison.suite.headline)
    return [one for one, rise in rises.items() if rise < 0], [one for one, rise in rises.items() if rise > 0]


def are_identical(comparison: Comparison) -> bool:
    """Whether they gave the same answer to every case."""
    pairs = (
        zip(comparison.before.samples[one], comparison.now.samples[one], strict=False) for one in comparison.paired
    )
    return all(first.content == second.content for samples in pairs for first, second in samples)


def pair_notices(subject: Subject, comparison: Comparison, *, in_full: bool) -> Iterator[Notice]:
    a, b = comparison.before.router, comparison.now.router
    labels = defaultdict(list)
    for metric in accuracies(comparison):
        test = comparison.test(metric)
        assert test is not None
        lead, low, high = (_points(rate) for rate in (test.difference, *test.interval))
        interval = f" ({low} to {high})" if in_full else ""
        labels[f"{lead} points{interval}, {verdict_on_noise(comparison, metric)}"].append(metric.label)
    told = [f"{with_and(alike)} {result}" for result, alike in labels.items()]
    yield Notice(f"{b} against {a}: {'; '.join(told)}")

    only_a, only_b = wins(comparison)
    if in_full and (only_a or only_b):
        text = f"  only {a} gets {counted(len(only_a), 'case')} right, and only {b} gets {len(only_b)}"
        yield Notice(text, cases=[*subject.refs(a, only_a), *subject.refs(b, only_b)])
    if are_identical(comparison):
        yield Notice(f"  {a} and {b} agree on every case, so what differs between them may do nothing", "warning")


def _points(rate: float) -> str:
    """Never rounded to a zero that it is not, since the verdict hangs on which side of zero a bound is."""
    if 0 < abs(rate) < 0.0005:
        return f"{rate * 100:+.1g}"
    return f"{rate * 100:+.1f}"


def pair_as_json(comparison: Comparison) -> dict[str, Any]:
    a, b = comparison.shared
    test = comparison.test(comparison.suite.headline)
    assert test is not None
    only_a, only_b = wins(comparison)
    is_timed = all(side.results.latencies and not side.results.contended for side in (a, b))
    better = b.router if test.difference > 0 else a.router
    return {
        "suite": comparison.suite.name,
        "a": a.router,
        "b": b.router,
        "cases": len(b.written),
        "only_a": len(only_a),
        "only_b": len(only_b),
        **test._asdict(),
        "identical": are_identical(comparison),
        "errors": len({*a.errors, *b.errors}.intersection(b.written)),
        "settings": comparison.settings,
        "p50_ms": [percentile(side.results.latencies, 50) for side in (a, b)] if is_timed else None,
        "verdict": f"{better} is better" if test.p_value < SIGNIFICANT else "within noise",
    }
