"""The metrics on a suite's variants."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from ..core.cases import Case
from ..core.checks import Verdict
from ..core.english import counted
from ..core.metrics import Measure, Metric, Results, Unit, fails, if_any, never, tally
from .expectations import Expectations

_Variants = Mapping[str, Sequence[Case]]
"""By the id of a case."""


def variant_metrics(suite: Expectations) -> Iterator[Metric]:
    variants = _variants_by_case(suite)

    def metric(name: str, compute: Callable[[Results], Measure | None], **keys: Any) -> Metric:
        return Metric(
            name,
            name.replace("_", " "),
            compute,
            applies=lambda case: case.id in variants,
            why_unknown=partial(_why_unknown, variants),
            in_baseline=True,
            reads_variants=True,
            **keys,
        )

    yield metric("robustness", partial(_robustness, variants), unit=Unit.RATE, better="higher")
    harmful = [(check, fails(check), if_any) for check in sorted(suite.harmful_checks)]
    for variant in suite.variants:
        for name, holds, shown in [("misses", _misses, never), *harmful]:
            yield metric(
                f"{variant}_{name}",
                partial(_count, variants, variant, holds),
                unit=Unit.CASES,
                better="lower",
                holds=holds,
                variant=variant,
                is_total=True,
                shown=shown,
                verbose=False,
            )


def _variants_by_case(suite: Expectations) -> _Variants:
    """In a slice of variants, each stands for its original with that variant alone. So it is listed under itself."""
    variants = defaultdict(list)
    for case in suite.cases.values():
        if case.variant:
            variants[case.original.id].append(case)
            variants[case.id].append(case)
    return dict(variants)


def _robustness(variants: _Variants, results: Results) -> Measure | None:
    """Of the cases that pass as written and have a variant, the share whose variants all pass.

    With repeats, a case passes as written if most samples do, and counts by the chance that its variants all pass.
    """
    chances = {}
    for case in results.cases:
        as_written = results.related.get(case.original.id)
        changed = [results.related[one.id] for one in variants.get(case.id, ()) if one.id in results.related]
        if as_written and changed and _share(as_written, _misses) < 0.5:
            chances[case.id] = math.prod(1 - _share(verdicts, _misses) for verdicts in changed)
    if not chances:
        return None
    hits = round(math.fsum(chances.values()), 6)
    fragile = [case_id for case_id, chance in chances.items() if chance < 1]
    return Measure(hits / len(chances), hits, len(chances), fragile)


def _count(variants: _Variants, name: str, holds: Callable[[Verdict], bool], results: Results) -> Measure | None:
    shares = {}
    for case in results.cases:
        for variant in variants.get(case.id, ()):
            if variant.variant == name and variant.id in results.related:
                shares[variant.id] = _share(results.related[variant.id], holds)
    if not shares:
        return None
    return tally(shares)


def _why_unknown(variants: _Variants, results: Results) -> str | None:
    needed = set()
    for case in results.cases:
        needed.add(case.original.id)
        needed.update(variant.id for variant in variants.get(case.id, ()))
    missing = needed - results.related.keys()
    if missing:
        return f"it needs the cases and their variants, and {counted(len(missing), 'test')} did not run"
    return None


def _misses(verdict: Verdict) -> bool:
    return bool(verdict.failed)


def _share(verdicts: Sequence[Verdict], holds: Callable[[Verdict], bool]) -> float:
    return sum(map(holds, verdicts)) / len(verdicts)
