"""Figures and users' text, as words on one line."""

import re
from collections.abc import Sequence
from itertools import groupby

from ..core.english import as_json, counted, shortened
from ..core.metrics import Measure, Metric, Results, Unit, percentile
from ..ratchet.statistics import wilson

# Controls, line separators, direction overrides, lone surrogates, and the two characters that XML forbids besides.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# GitHub Actions and Azure Pipelines read these in a job's log as commands.
_LOG_COMMAND = re.compile(r"^(\s*):(?=:)|#(?=#(?:vso)?\[)")
_ASCII = str.maketrans({"–": "-", "→": ">", "×": "x", "µ": "u", "…": "~"})


def printable(text: str) -> str:
    """The text with anything that a terminal or an XML file would act on spelt out as an escape."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def printable_lines(text: str) -> str:
    return "\n".join(_no_log_command(printable(line)) for line in text.split("\n"))


def _no_log_command(line: str) -> str:
    return _LOG_COMMAND.sub(lambda match: f"{match[1] or ''}\\x{ord(match[0][-1]):x}", line)


def encodable(text: str, encoding: str | None) -> str:
    """A finished line, for a stream that may not be UTF-8, and may be a CI job's log."""
    text = _no_log_command(text)
    if encoding is None or encoding.lower().startswith("utf"):
        return text
    return text.translate(_ASCII).encode(encoding, "backslashreplace").decode(encoding)


def clip(text: str, width: int) -> str:
    return shortened(printable(text), width)


def setting(value: object) -> str:
    return "unset" if value is None else as_json(value)


def number(value: float) -> str:
    """A count, which is an average when there were repeats."""
    return f"{value:.0f}" if value == int(value) else f"{value:.1f}"


def percent(rate: float) -> str:
    """Rounded, but never to a 100% or a 0% that is not so."""
    rounded = round(rate * 100)
    if rounded == 100 and rate < 1:
        return ">99%"
    if rounded == 0 and rate > 0:
        return "<1%"
    return f"{rounded}%"


def duration(milliseconds: float) -> str:
    for unit, size in (("s", 1000), ("ms", 1), ("µs", 0.001)):
        if milliseconds >= size or unit == "µs":
            value = milliseconds / size
            break
    return f"{value:.1f} {unit}" if value < 9.95 else f"{value:.0f} {unit}"


def fraction(measure: Measure) -> str:
    return f"{number(measure.hits)}/{measure.of}"


def share(measure: Measure, digits: int = 0) -> str:
    """A rate with its n and its 95% interval: 51/84  61% (50–70)."""
    rate = measure.hits / measure.of
    low, high = (f"{bound * 100:.{digits}f}" for bound in wilson(measure.hits, measure.of))
    rounded = f"{rate:.{digits}%}" if digits else percent(rate)
    return f"{fraction(measure)}  {rounded} ({low}–{high})"


def shown(metric: Metric, measure: Measure) -> str:
    match metric.unit:
        case Unit.RATE:
            return share(measure)
        case Unit.SCORE:
            return f"{measure.value:.3f}"
        case Unit.CASES:
            return fraction(measure)
        case Unit.MILLISECONDS:
            return duration(measure.value)
        case Unit.NUMBER if metric.statistic:  # a total, and no mean over the cases
            return number(measure.value)
        case Unit.NUMBER:
            return f"{measure.value:.6g} in {counted(measure.of, 'case')}"


def p_value(value: float) -> str:
    return "p < 0.0001" if value < 0.0001 else f"p = {value:.2g}"


def latency(results: Results, ranks: Sequence[int] = (50, 95)) -> str:
    """These percentiles. A unit is written once for the figures that share it."""
    times = [duration(percentile(results.latencies, rank)).split() for rank in ranks if results.latencies]
    groups = []
    for unit, same in groupby(times, key=lambda time: time[1]):
        groups.append(f"{' / '.join(figure for figure, _ in same)} {unit}")
    return " / ".join(groups)


def kind_of_timings(*runs: Results) -> str:
    """Why they cannot be taken for this machine's own, if they cannot."""
    counts = (one.sample.requests for run in runs for case in run.observations for one in case)
    is_recorded = any(requests and requests.replayed for requests in counts)
    kinds = {"recorded": is_recorded, "contended or batched": any(run.contended for run in runs)}
    return ", ".join(kind for kind, holds in kinds.items() if holds)
