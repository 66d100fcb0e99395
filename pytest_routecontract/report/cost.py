"""Where a router's time and money went: the stages of a cascade, and tokens."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..core.answers import Usage
from ..core.metrics import percentile, usages
from ..core.spec import fixture_of
from ..ratchet.side import Side


class Stage(NamedTuple):
    """Its counts are of answers, so with repeats a case counts several times."""

    answered: int
    right: int
    of: int
    p50_ms: float | None
    swallowed: int
    """The errors that the cascade fell through."""
    cases: Sequence[str] = ()
    """The ids of the cases that it answered."""
    errors: Mapping[str, Sequence[str]] = {}
    """By message, the id of the case of each swallowed error."""


@dataclass
class _Seen:
    answers: Counter[str] = field(default_factory=Counter)
    right: int = 0
    times: list[float] = field(default_factory=list)
    errors: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


def stages(run: Side) -> dict[str, Stage]:
    samples = [sample for case in run.results.observations for sample in case]
    seen: dict[str, _Seen] = defaultdict(_Seen)
    for sample in samples:
        for reply in sample.replies:
            answer = reply.answer
            for attempt in answer.attempts:
                if attempt.error is None:
                    seen[attempt.stage].times.append(attempt.latency_ms)
                else:
                    seen[attempt.stage].errors[attempt.error].append(sample.case)
            if answer.stage and not answer.attempts and reply.latency_ms is not None:
                seen[answer.stage].times.append(reply.latency_ms)
        answering = sample.replies[0].answer.stage if sample.replies else None
        if answering:
            seen[answering].answers[sample.case] += 1
            seen[answering].right += run.suite.is_right(sample.verdict)
    return {name: _stage(one, len(samples)) for name, one in seen.items()}


def _stage(seen: _Seen, samples: int) -> Stage:
    median = percentile(seen.times, 50) if seen.times else None
    swallowed = sum(map(len, seen.errors.values()))
    return Stage(seen.answers.total(), seen.right, samples, median, swallowed, list(seen.answers), seen.errors)


class Cost(NamedTuple):
    """Averages for one sample of one case. None is unknown, which is not zero."""

    calls: float | None = None
    input_tokens: float | None = None
    output_tokens: float | None = None
    cached_share: float | None = None
    per_1000_turns: float | None = None
    per_1000_right: float | None = None
    at_most: bool = False
    """Whether cached tokens were priced in full, for want of a price of their own."""


def cost(run: Side) -> Cost | None:
    """None for a router that has no price and reports no use of a model."""
    suite, results = run.suite, run.results
    reported = (reply.answer.usage for reply in results.replies if reply.answer.usage is not None)
    price = suite.spec.prices.get(fixture_of(run.router))
    if price is None and not any(Usage.read(usage).calls for usage in reported):
        return None
    used = usages(results)
    if not used:
        return Cost()

    verdicts = [verdict for case in results.verdicts for verdict in case if not verdict.errored]
    calls, sent, received, cached = (None if figure is None else figure / len(verdicts) for figure in Usage.total(used))
    spent = Cost(calls, sent, received)
    if sent and cached is not None:
        spent = spent._replace(cached_share=cached / sent)

    each = suite.metrics["cost_per_case"].compute(results) if price else None
    if price is None or each is None:
        return spent
    at_most = price.cached is None and any(usage.cached_tokens for usage in used)
    spent = spent._replace(per_1000_turns=each.value * 1000, at_most=at_most)
    right = sum(map(suite.is_right, verdicts))
    if right:
        spent = spent._replace(per_1000_right=each.value * 1000 * len(verdicts) / right)
    return spent
