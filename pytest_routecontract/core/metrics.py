"""A metric: how it is computed, which way is better, and how it is shown. Everything else reads that from here.

Every case weighs the same, however many samples it has, and a case that errored is a case.
"""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, partial
from itertools import chain
from typing import Any, Literal, NamedTuple

from .answers import Reply, Usage
from .cases import Case
from .checks import Verdict, every_case
from .observations import Observation
from .spec import Price, Spec, fixture_of


class Measure(NamedTuple):
    """A metric's value. For a count, `hits` of `of` cases. For any other metric, `of` is its n."""

    value: float
    hits: float
    of: int
    cases: Sequence[str] = ()
    """The ids of the cases that count against it: the misses of a rate, or the cases of a count of failures."""


def tally(shares: Mapping[str, float]) -> Measure:
    """A count of failures. `shares` has each case by id, with the share of its samples that count."""
    hits = rounded(math.fsum(shares.values()))
    return Measure(hits, hits, len(shares), [case_id for case_id, share in shares.items() if share])


class Unit(Enum):
    RATE = "a share of the cases"
    SCORE = "another figure from 0 to 1"
    CASES = "a number of cases"
    MILLISECONDS = "a time"
    NUMBER = "any number"

    @property
    def is_fraction(self) -> bool:
        return self in (Unit.RATE, Unit.SCORE)


@dataclass(frozen=True)
class Results:
    """What one router did on some cases. Results that come from a baseline have verdicts, and no observations."""

    router: str
    cases: Sequence[Case]
    verdicts: Sequence[Sequence[Verdict]]
    observations: Sequence[Sequence[Observation]] = ()
    related: Mapping[str, Sequence[Verdict]] = dataclasses.field(default_factory=dict)
    """By id, the verdicts of the whole run, where a case finds its variants and a variant its original."""

    extra: Sequence[Observation] = ()
    """The samples that were taken only to tell a change from noise. They count in nothing but the requests."""

    @cached_property
    def by_verdicts(self) -> Mapping[tuple[Verdict, ...], Sequence[Case]]:
        """The cases that got the same verdicts. Most do, so a metric reads each group once."""
        groups = defaultdict(list)
        for case, verdicts in zip(self.cases, self.verdicts, strict=True):
            groups[tuple(verdicts)].append(case)
        return groups

    @cached_property
    def replies(self) -> list[Reply]:
        """Those of the samples that did not error."""
        replies: list[Reply] = []
        for samples in self.observations:
            for sample in samples:
                if not sample.verdict.errored:
                    replies += sample.replies
        return replies

    @cached_property
    def latencies(self) -> list[float]:
        return sorted(reply.latency_ms for reply in self.replies if reply.latency_ms is not None)

    @cached_property
    def contended(self) -> bool:
        return any(one.sample.contended for case in self.observations for one in case)


Shown = Callable[[Measure, Mapping[str, Measure]], bool]
"""Whether a table shows a measure, given the router's other ones."""


def always(measure: Measure, others: Mapping[str, Measure]) -> bool:
    return True


def if_any(measure: Measure, others: Mapping[str, Measure]) -> bool:
    return bool(measure.value)


def never(measure: Measure, others: Mapping[str, Measure]) -> bool:
    return False


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    label: str
    compute: Callable[[Results], Measure | None]
    """It gives None where the results do not tell."""
    _: dataclasses.KW_ONLY
    unit: Unit
    better: Literal["higher", "lower"] | None
    applies: Callable[[Any], object] = every_case
    """The cases that it is about. A gate needs at least one."""
    in_baseline: bool = False
    """Whether a baseline's lines are enough to compute it."""
    is_total: bool = False
    """Whether it may not get worse where the ratchet is not by case."""
    why_unknown: Callable[[Results], str | None] = lambda results: None
    """Why a gate cannot be judged on these results."""
    shown: Shown = always
    verbose: bool = True
    """Whether -v shows it in any case."""
    nested: bool = False
    """In a table, it is a part of the metric above it."""
    holds: Callable[[Verdict], bool] | None = None
    """For a count or a rate, the verdicts that it counts."""
    statistic: Callable[[Sequence[float]], float] | None = None
    """For a figure that is no mean over the cases, how it comes from the values of all the calls."""
    stays: bool = False
    """Whether the before-and-after table shows it even if it did not move."""
    variant: str | None = None
    """As one of a suite's totals, it counts these variants in place of the cases as written."""
    reads_variants: bool = False
    """Whether it needs the verdicts of its cases' variants and originals."""
    by_label: Callable[[Results], Mapping[str, Measure]] | None = None
    """Its value for each label, if that depends on all the cases and not only on those that expect the label."""


def count(name: str, label: str, holds: Callable[[Verdict], bool], **keys: Any) -> Metric:
    """The number of cases, among those that it applies to, whose verdict `holds`. By default fewer is better."""
    keys = {"unit": Unit.CASES, "better": "lower", "in_baseline": True, **keys}
    applies = keys.get("applies", every_case)

    def compute(results: Results) -> Measure | None:
        best = 1 if keys["better"] == "higher" else 0
        counted, size = 0.0, 0
        against: list[str] = []
        for verdicts, alike in results.by_verdicts.items():
            cases = list(filter(applies, alike))
            share = sum(map(holds, verdicts)) / len(verdicts)
            counted += share * len(cases)
            size += len(cases)
            if share != best:
                against += [case.id for case in cases]
        hits = rounded(counted)
        if keys["unit"] is not Unit.RATE:
            return Measure(hits, hits, size, against)
        return Measure(hits / size, hits, size, against) if size else None

    return Metric(name, label, compute, holds=holds, **keys)


def rate(name: str, label: str, holds: Callable[[Verdict], bool], **keys: Any) -> Metric:
    """The share of the cases whose verdict `holds`. More is better."""
    return count(name, label, holds, unit=Unit.RATE, better="higher", **keys)


def mean(name: str, label: str, value: Callable[[Observation], float | None], **keys: Any) -> Metric:
    """The mean of a number, over the cases that have one."""

    def compute(results: Results) -> Measure | None:
        means = []
        for samples in results.observations:
            numbers = [number for number in map(value, samples) if number is not None]
            if numbers:
                means.append(math.fsum(numbers) / len(numbers))
        if not means:
            return None
        return Measure(math.fsum(means) / len(means), 0, len(means))

    return Metric(name, label, compute, unit=Unit.NUMBER, **keys)


def fails(check: str) -> Callable[[Verdict], bool]:
    return lambda verdict: check in verdict.failed


def measure_all(metrics: Iterable[Metric], results: Results) -> dict[str, Measure]:
    if not results.cases:
        return {"cases": Measure(0, 0, 0)}
    measures = {metric.name: metric.compute(results) for metric in metrics}
    return {name: measure for name, measure in measures.items() if measure}


def percentile(samples: Sequence[float], rank: int) -> float:
    """The nearest-rank percentile, which is always one of the samples."""
    return sorted(samples)[math.ceil(rank * len(samples) / 100) - 1]


def rounded(count: float) -> float:
    """Undo the rounding of thirds and tenths, so that a whole count is an integer."""
    count = round(count, 6)
    return int(count) if count == int(count) else count


_PER_MILLION = 1e-6


def shared_metrics(spec: Spec) -> Iterator[Metric]:
    unlisted = {"shown": never, "verbose": False}
    yield count("cases", "cases", lambda verdict: True, better="higher", in_baseline=False, **unlisted)
    yield count("invalid", "invalid", fails("invalid"), shown=if_any, is_total=True)
    yield count("errors", "errors", fails("error"), shown=if_any, in_baseline=False)
    yield Metric("unstable", "flaky", _flaky, unit=Unit.CASES, better="lower", shown=if_any, why_unknown=_one_sample)
    yield Metric("retried", "retried", _retried, unit=Unit.CASES, better="lower", shown=if_any, verbose=False)
    # The table gives three of the percentiles in one row.
    yield _latency("p50", partial(percentile, rank=50), **unlisted)
    yield _latency("p90", partial(percentile, rank=90))
    yield _latency("p95", partial(percentile, rank=95), **unlisted)
    yield _latency("p99", partial(percentile, rank=99))
    yield _latency("max", max, **unlisted)
    yield _latency("mean", lambda times: math.fsum(times) / len(times))
    yield _used("calls_per_case", "calls a case", lambda usage, router: usage.calls)
    yield _used("input_tokens_per_case", "tokens in", lambda usage, router: usage.input_tokens)
    yield _used("output_tokens_per_case", "tokens out", lambda usage, router: usage.output_tokens)
    yield _used("tokens_per_case", "tokens", lambda usage, router: _weighed(usage, 1, 1, 1))
    if spec.prices:
        yield _used("cost_per_case", "cost of a case", partial(_cost, spec.prices))
    yield _requests("replayed", better=None)
    yield _requests("sent", better="lower")


def fallbacks(**keys: Any) -> Metric:
    return count("fallbacks", "fallbacks", lambda verdict: verdict.fallback, **keys)


def is_flaky(samples: Sequence[Observation]) -> bool:
    return len(samples) > 1 and any(sample.content != samples[0].content for sample in samples[1:])


def _flaky(results: Results) -> Measure:
    return tally({samples[0].case: is_flaky(samples) for samples in results.observations})


def _retried(results: Results) -> Measure:
    return tally({samples[0].case: any(one.sample.retried for one in samples) for samples in results.observations})


def _requests(which: str, **keys: Any) -> Metric:
    def compute(results: Results) -> Measure | None:
        samples = [one.sample for one in chain(*results.observations, results.extra)]
        counts = [getattr(sample.requests, which) for sample in samples if sample.requests]
        return Measure(sum(counts), 0, len(results.cases)) if counts else None

    keys |= {"unit": Unit.NUMBER, "statistic": math.fsum, "shown": _if_any_request}
    return Metric(f"requests_{which}", f"requests {which}", compute, **keys)


def _if_any_request(measure: Measure, others: Mapping[str, Measure]) -> bool:
    return bool(others["requests_sent"].value or others["requests_replayed"].value)


def _one_sample(results: Results) -> str | None:
    if max(map(len, results.verdicts)) == 1:
        return "one sample of a case cannot show it. Add --route-repeats"
    return None


def _latency(name: str, statistic: Callable[[Sequence[float]], float], **keys: Any) -> Metric:
    def compute(results: Results) -> Measure | None:
        if not results.latencies:
            return None
        return Measure(statistic(results.latencies), 0, len(results.latencies))

    keys = {"unit": Unit.MILLISECONDS, "better": "lower", "why_unknown": _why_untimed, "shown": never, **keys}
    return Metric(f"latency_{name}_ms", f"latency {name}", compute, statistic=statistic, **keys)


def _why_untimed(results: Results) -> str | None:
    if results.contended:
        return "the timings were contended. Run without -n and --route-concurrency"
    if len(results.latencies) < len(results.replies):
        return "not every stored answer has a latency_ms"
    return None


def usages(results: Results) -> list[Usage]:
    """Of the samples that did not error. It is empty unless every answer tells its own."""
    if any(reply.answer.usage is None for reply in results.replies):
        return []
    return [Usage.read(reply.answer.usage or {}) for reply in results.replies]


def _used(name: str, label: str, amount: Callable[[Usage, str], float | None]) -> Metric:
    """What one sample of one case uses, on average."""

    def compute(results: Results) -> Measure | None:
        amounts: list[Any] = [amount(usage, results.router) for usage in usages(results)]
        if not amounts or None in amounts:
            return None
        answered = [sum(not verdict.errored for verdict in case) for case in results.verdicts]
        return Measure(math.fsum(amounts) / sum(answered), 0, sum(map(bool, answered)))

    def why_unknown(results: Results) -> str | None:
        if compute(results) is None:
            return f"{results.router} has no price, or one of its answers has no such `usage`"
        return None

    # The table has rows of its own for these, which also say where a figure is unknown.
    return Metric(
        name, label, compute, unit=Unit.NUMBER, better="lower", why_unknown=why_unknown, shown=never, verbose=False
    )


def _cost(prices: Mapping[str, Price], usage: Usage, router: str) -> float | None:
    price = prices.get(fixture_of(router))
    if price is None:
        return None
    cached = price.input if price.cached is None else price.cached
    return _weighed(usage, price.input * _PER_MILLION, cached * _PER_MILLION, price.output * _PER_MILLION)


def _weighed(usage: Usage, of_input: float, of_cached: float, of_output: float) -> float | None:
    if usage.input_tokens is None or usage.output_tokens is None:
        return None
    cached = min(usage.cached_tokens or 0, usage.input_tokens)
    return (usage.input_tokens - cached) * of_input + cached * of_cached + usage.output_tokens * of_output
