"""Choose a score or margin threshold on one stored run, and judge it on another."""

import argparse
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, cast

from ..core.checks import CLARIFY
from ..core.english import counted, few
from ..core.errors import InputError, suggest
from ..core.metrics import percentile
from ..ratchet.digests import digest
from ..ratchet.side import Side
from ..ratchet.statistics import expected_calibration_error, reliability
from ..report.formatting import duration, fraction, percent, share
from ..routing.suite import RoutingSuite
from ..tuning.calibration import (
    METRICS,
    RATES,
    Handover,
    Point,
    Scored,
    at,
    best,
    confidences,
    fit_temperature,
    hand_over,
    scored_answers,
    sweep,
)
from .console import aligned, say
from .stored import add_suite_option, names_of, stored_sides

_ROWS = 10
_COLUMNS = {
    "intent_accuracy": "accuracy",
    "in_scope_accuracy": "in scope",
    "missed_clarify": "missed clarify",
    "false_clarify": "false clarify",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("choose_on", type=Path, help="the run to choose the threshold on")
    add("judge_on", type=Path, nargs="?", help="a run on other cases, to judge it on")
    add_suite_option(parser)
    add("--router", metavar="NAME", help="which router, if a run has several")
    limit: dict[str, Any] = {"metavar": "METRIC=VALUE", "type": _bound, "action": "append", "default": []}
    add("--max", help="a limit that the threshold must keep, such as missed_clarify=1", **limit)
    add("--min", help="the same from below, such as clarify_recall=0.9", **limit)
    add("--fallback", metavar="NAME", help="another router of the run, to get the answers below the threshold")


def _bound(text: str) -> tuple[str, float]:
    metric, _, value = text.partition("=")
    if metric not in METRICS:
        raise argparse.ArgumentTypeError(f"{metric!r} cannot be limited. {suggest(metric, METRICS)}")
    try:
        bound = float(value)
    except ValueError:
        raise argparse.ArgumentTypeError(f"give {metric} a number, as in missed_clarify=1") from None
    return metric, bound


class _Run:
    """The one router of a stored run that is being calibrated, and the router that it may fall back to."""

    def __init__(self, path: Path, args: argparse.Namespace) -> None:
        self.path = path
        self._all = [one for one in stored_sides(path, args.suite) if isinstance(one.suite, RoutingSuite)]
        self.scored = self._router(args.router, args.fallback)
        self.suite = cast(RoutingSuite, self.scored.suite)
        self.answers = scored_answers(self.suite, self.scored.results)
        if not any(answer.signals for answer in self.answers):
            raise InputError(path, "no answer has `scores` or a `confidence`. Have the router return one of them.")
        self.fallback = self._fallback(args.fallback) if args.fallback else None

    def _router(self, name: str | None, fallback: str | None) -> Side:
        wanted = [one for one in self._all if (one.router == name if name else one.router != fallback)]
        if len(wanted) != 1:
            held = names_of(self._all)
            raise InputError(self.path, f"this run has {held}. Give a run of one routing suite, and name its --router.")
        return wanted[0]

    def _fallback(self, name: str) -> Side:
        needed = set(self.scored.written)
        for other in self._all:
            if other.router == name and other.suite is self.suite and needed <= other.verdicts.keys():
                return other
        raise InputError(self.path, f"{name!r} did not answer these cases here. Record both routers in one run.")

    def inputs(self) -> dict[str, str]:
        """A digest of each, by the id of its case."""
        return {case_id: digest(self.suite.cases[case_id].inputs()) for case_id in self.scored.written}

    def __str__(self) -> str:
        size = counted(len(self.scored.written), "case")
        if self.suite.in_steps:
            size += ", the first step of each"
        return f"{self.suite.name} ({size})"


def run(args: argparse.Namespace) -> int:
    first = _Run(args.choose_on, args)
    second = None
    if args.judge_on:
        second = _Run(args.judge_on, args)
        _check_overlap(first, second)

    by_score, by_margin = list(sweep(first.answers, "score")), list(sweep(first.answers, "margin"))
    _check_limits(args, by_score[0])
    chosen = best([*by_score, *by_margin], args.min, args.max)

    lines = [f"{first.scored.router} on {first}"]
    for points in filter(None, [by_score, by_margin]):
        lines += ["", *_sweep_table(points, best(points, args.min, args.max))]
    lines += [*_reliability(first, second or first), "", *_choice(chosen, first, second)]
    say(*lines)
    return 0 if chosen else 1


def _check_overlap(first: _Run, second: _Run) -> None:
    chosen_on = set(first.inputs().values())
    shared = [case_id for case_id, inputs in second.inputs().items() if inputs in chosen_on]
    if shared:
        problem = f"the runs overlap in {counted(len(shared), 'case')} ({few(shared)})"
        raise InputError(second.path, f"{problem}. Judge the threshold on cases that it was not chosen on.")


def _check_limits(args: argparse.Namespace, any_point: Point) -> None:
    for name, bound in (*args.max, *args.min):
        if name not in any_point.metrics:
            raise InputError(args.choose_on, f"no case here counts for {name}. Add such cases, or drop the limit.")
        if name in RATES and bound > 1:
            raise InputError(args.choose_on, f"{name} runs from 0 to 1. Write 80% as 0.8")


# What is printed


def _sweep_table(points: Sequence[Point], best_point: Point | None) -> Iterator[str]:
    """A sample of the thresholds, closer at the low end, where the choice is usually made."""
    picked = {round((row / _ROWS) ** 2 * (len(points) - 1)) for row in range(_ROWS)}
    columns = {name: title for name, title in _COLUMNS.items() if name in points[0].metrics}
    table = [[f"min_{points[0].signal}", *columns.values(), ""]]
    for index, point in enumerate(points):
        if index not in picked and point is not best_point:
            continue
        row = [str(point.threshold) if index else "none"]
        for name in columns:
            measure = point.metrics[name]
            row.append(f"{measure.value:.1%}" if name in RATES else fraction(measure))
        row.append("best" if point is best_point else "")
        table.append(row)
    return aligned(table)


def _reliability(fitted: _Run, judged: _Run) -> Iterator[str]:
    answers = _in_scope(judged)
    if not answers:
        return
    bins = reliability([(answer.signals["score"], _is_right(answer)) for answer in answers])
    yield ""
    yield f"reliability of the top score, in scope, on {judged}"
    table = [["confidence", "answers", "claimed", "right"]]
    for one in bins:
        table.append(
            [f"{one.low:.1f}–{one.high:.1f}", str(one.answers), percent(one.confidence), percent(one.accuracy)]
        )
    yield from aligned(table)
    yield f"expected calibration error {expected_calibration_error(bins):.3f}"

    fit_on = [answer for answer in _in_scope(fitted) if answer.expected in answer.scores]
    try_on = [answer for answer in answers if answer.expected in answer.scores]
    if fit_on and try_on:
        temperature = fit_temperature(fit_on)
        scaled = reliability(list(zip(confidences(try_on, temperature), map(_is_right, try_on), strict=True)))
        yield f"with a softmax at the fitted temperature {temperature:.3g}: {expected_calibration_error(scaled):.3f}"


def _in_scope(run: _Run) -> list[Scored]:
    """The other cases have no label that a score could be right about."""
    return [answer for answer in run.answers if answer.signals and answer.expected != CLARIFY]


def _is_right(answer: Scored) -> bool:
    return "intent" not in answer.if_answered.failed and not answer.if_answered.tolerated


def _choice(chosen: Point | None, first: _Run, second: _Run | None) -> Iterator[str]:
    if chosen is None:
        yield "No threshold keeps within the limits."
        return
    name = "no threshold" if chosen.threshold == -math.inf else f"min_{chosen.signal}={chosen.threshold}"
    yield f"chosen on {first}: {name}"
    yield from _figures(chosen)
    if second:
        yield f"judged on {second}"
        yield from _figures(at(second.answers, chosen.signal, chosen.threshold))
    else:
        yield "These figures flatter the threshold. Give a second run, on other cases, to judge it."

    last = second or first
    if last.fallback:
        yield f"with {last.fallback.router} answering below the threshold, on {last}"
        contended = last.scored.results.contended or last.fallback.results.contended
        yield from _handover_table(hand_over(last.answers, chosen, last.fallback.results), contended=contended)


def _figures(point: Point) -> Iterator[str]:
    table = []
    for name, measure in point.metrics.items():
        table.append([f"  {name}", share(measure, digits=1) if name in RATES else fraction(measure)])
    return aligned(table)


def _handover_table(handover: Handover, *, contended: bool) -> Iterator[str]:
    latency = "not added up: some timings were contended, or are missing"
    if handover.latencies_ms and not contended:
        latency = " / ".join(duration(percentile(handover.latencies_ms, rank)) for rank in (50, 95, 100))
    table = [
        ["  passed on", share(handover.passed_on)],
        ["  intent_accuracy", share(handover.accuracy, digits=1)],
        ["  p50 / p95 / max", latency],
    ]
    return aligned(table)
