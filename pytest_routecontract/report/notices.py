"""What a run found, as sentences. They hold users' text as it is: each format escapes it in its own way."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from ..core.checks import GateResult, Hint
from ..core.english import counted, few, listing, with_and
from ..core.errors import Place
from ..core.spec import fixture_of
from ..ratchet.comparison import Comparison
from ..ratchet.hints import UPDATE, command
from ..ratchet.status import Status
from .cases import change
from .formatting import duration, setting
from .view import CaseRef, RouterView, SuiteView, count_cases

Tone = Literal["bad", "warning", "good", "plain"]


class Notice(NamedTuple):
    text: str
    tone: Tone = "plain"
    command: str = ""
    """What the text tells the user to run."""
    cases: Sequence[CaseRef] = ()
    """Those that it counts, which the page can list."""
    brief: str = ""
    """For a routine notice, a few words that can stand for it on a green suite's one line."""

    def __str__(self) -> str:
        return str(Hint(self.text, self.command))


def capped(found: list[Notice], most: int | None) -> list[Notice]:
    if most is None or len(found) <= most:
        return found
    cases = [case for notice in found[most:] for case in notice.cases]
    text = f"        and {len(found) - most} more"
    if cases:
        text += f", about {counted(count_cases(cases), 'case')}"
    rest = found[most]._replace(text=text, command="", cases=cases)
    return [*found[:most], rest]


def subtitle(view: SuiteView, *, short: bool = False) -> str:
    """What was tested: `84 cases, held out from 212 seeds`. The short one leaves out what was not."""
    tested = counted(view.size, "sealed case" if view.sealed else "case")
    if view.variants:
        tested += f" and {counted(view.variants, 'variant')}"
    repeats = max((router.repeats for router in view.routers), default=1)
    if repeats > 1:
        tested += f" run {repeats} times"

    if view.heldout is None:
        return f"{tested}, not checked against seeds" if "seeds" in view.suite.file_keys and not short else tested
    seeds = counted(view.heldout.seeds, "seed")
    if view.sealed:
        seeds += " and the open suites"
    if not view.leaked:
        return f"{tested}, held out from {seeds}"
    leaked, exact = view.leaked.total(), view.leaked["exact"]
    if view.heldout.fails:
        return f"{tested}, {leaked} leaked ({exact} exact) from {seeds}"
    return f"{tested}, {leaked} also among {seeds} ({exact} exact), as the suite allows"


# A suite


def notices(view: SuiteView, most: int | None, *, of_gates: bool = True) -> list[Notice]:
    """The worst first, with at most `most` of each kind that grows with the suite. The account is not among them."""
    gates = view.gates if of_gates else []
    found = capped([notice for router in view.routers for notice in _errors(router)], most)
    if view.heldout and view.heldout.fails:
        leaked = counted(view.leaked.total(), "case")
        found.append(Notice(f"FAILED  heldout: {leaked} leaked", "bad", cases=view.leak_refs))
    failed = [Notice(f"FAILED  {gate.name}: {gate.summary}", "bad") for gate in gates if gate.status == "failed"]
    found += capped(failed, most)

    for router in view.routers:
        found += _what_ran(view, router)
        found += _warnings(router, most)
        found += _noise(router, most)
        found += _replay(router)
        found += _baseline(router)
    found += _other_gates(view, gates, most)
    if of_gates:
        found += [Notice(gate.summary) for gate in view.orphans if gate.status == "passed"]
    if view.drafts:
        waiting = f"{counted(view.drafts, 'unreviewed row')} left out"
        found.append(Notice(f"{waiting}. Correct each one, and clear its `unreviewed`", brief=waiting))
    found += capped([Notice(note, "warning") for note in view.suite.notes], most)
    if most is None:
        found += map(Notice, view.suite.details)
    return found


def _other_gates(view: SuiteView, gates: Sequence[GateResult], most: int | None) -> list[Notice]:
    """The skipped ones, and those that hold."""
    answered = {router.name for router in view.answered}
    gates = [gate for gate in gates if gate.router in answered]
    skipped = [gate for gate in gates if gate.status == "skipped"]
    found = [Notice(f"skipped {gate.name}: {gate.summary}", "warning", brief="gates skipped") for gate in skipped]
    found = capped(found, most)

    judged = [gate for gate in gates if gate.kind != "ratchet"]
    held = [gate for gate in judged if gate.status == "passed"]
    if most is None:
        found += [Notice(f"holds   {gate.name}: {gate.summary}", "good") for gate in held]
    elif held:
        text = f"{len(held)} of {counted(len(judged), 'gate')} held"
        found.append(Notice(text, "good", brief=text))
    return found


# One router


def _errors(router: RouterView) -> Iterator[Notice]:
    by_message = defaultdict(list)
    for case in router.having(Status.ERROR):
        by_message[change(router.suite, case)].append(case.id)
    for message, ids in _commonest_first(by_message):
        yield Notice(f"ERROR   {router.name}  {counted(len(ids), 'case')}: {message}", "bad", cases=router.refs(ids))


def _commonest_first(by_message: Mapping[str, Sequence[str]]) -> list[tuple[str, Sequence[str]]]:
    return sorted(by_message.items(), key=lambda pair: -len(pair[1]))


def _what_ran(view: SuiteView, router: RouterView) -> Iterator[Notice]:
    name = router.name
    if router.skipped is not None:
        yield Notice(f"{name} was skipped: {router.skipped}", "warning", brief=f"{name} skipped")
    if router.ran and not router.complete:
        tests = f"{view.size + view.variants} cases and variants" if view.variants else f"{view.size} cases"
        yield Notice(f"{name}: a partial run, {router.ran} of {tests}", "warning", brief=f"a partial run of {tests}")


def _warnings(router: RouterView, most: int | None) -> Iterator[Notice]:
    name = router.name
    for warning in (*router.warnings, *router.warnings_about_cases):
        yield Notice(f"{name}: {warning}", "warning")
    for stage_name, stage in router.stages.items():
        for message, ids in _commonest_first(stage.errors)[: 1 if most else None]:
            text = f"{name} swallowed {counted(len(ids), 'error')} of {stage_name}: {message}"
            yield Notice(text, "warning", cases=router.refs(dict.fromkeys(ids)))

    count = router.unguarded_count
    if count:
        what = "1 label or tool is" if count == 1 else f"{count} labels or tools are"
        text = f"{name}: {what} unguarded, with no passing case"
        if router.unguarded:
            text += f": {listing(router.unguarded, 8 if most else count)}"
        yield Notice(text, "warning", brief=f"{count} unguarded for {name}")


def _noise(router: RouterView, most: int | None) -> Iterator[Notice]:
    listed = {case.id for case in router.account.account.cases} if router.account else set()
    meanings = {
        Status.FLAKY: "failed in a new way, but not often enough to be a regression",
        Status.UNCONFIRMED: "failed, and not sampled enough to tell that from noise",
    }
    for status, meaning in meanings.items():
        ids = [case.id for case in router.having(status) if case.id not in listed]
        if ids:
            cases = counted(len(ids), f"{status.value} case")
            text = f"{router.name} has {cases} ({meaning}): {listing(ids, most or len(ids))}"
            yield Notice(text, "warning", cases=router.refs(ids))
    passes = max((len(case.passes) - len(case.samples) for case in router.cases), default=0)
    if passes:
        more = counted(passes, "more sample")
        yield Notice(f"{router.name} was sampled again, as a decline was in doubt: {more} a case")


def _replay(router: RouterView) -> Iterator[Notice]:
    name, suite = router.name, router.suite
    if router.has_no_requests and router.gates[0].status != "failed":
        question = "Is its model called through httpx, aiohttp, requests, urllib3 or urllib?"
        yield Notice(
            f"{name} is listed under `replay`, but made no request that can be recorded. {question}", "warning"
        )

    counts = [router.metrics.get(metric) for metric in ("requests_replayed", "requests_sent")]
    refused = router.recording and Status.REGRESSED in router.blocking and router.counts[Status.REGRESSED]
    if refused and any(count and count.value for count in counts):
        text = f"{name}: the recording keeps the responses to new requests, bad ones too. To ask the model again"
        yield Notice(text, "warning", command(suite, f"--route-replay=off {UPDATE}"))

    answered = (one.sample for case in router.cases if case.status is not Status.ERROR for one in case.samples)
    failed = sum(sample.requests.unrecorded for sample in answered if sample.requests)
    if failed:
        problem = f"{counted(failed, 'request')} that failed cannot be recorded, so --route-replay=only will fail"
        yield Notice(f"{name}: {problem}. Run again", "warning", command(suite, UPDATE))


def _baseline(router: RouterView) -> Iterator[Notice]:
    """What was recorded, or should be."""
    if router.recorded:
        yield from _recorded(router)
    elif router.recording and router.ran:
        yield Notice(f"{router.name}: its baseline is unchanged", brief="baseline unchanged")
    elif not router.counts[Status.ERROR]:
        yield from _to_record(router)

    if router.edited:  # a line in the baseline is enough to show that its case was relabelled
        cases = f"{counted(len(router.edited), 'case')} changed to fit {router.name} ({few(router.edited)})"
        notice = Notice(f"{cases}, which is no gain", "warning", cases=router.refs(router.edited))
        if not router.recorded:
            notice = notice._replace(text=f"{notice.text}. Record that", command=command(router.suite, UPDATE))
        yield notice


def _recorded(router: RouterView) -> Iterator[Notice]:
    suite, name = router.suite, router.name
    in_part = ", except for the cases that failed" if router.gates[0].status == "failed" else ""
    yield Notice(f"{name} is recorded in {Place(suite.baseline_path(name))}{in_part}", "good", brief="recorded")
    if not router.had_baseline and router.repeats == 1 and router.cost and router.cost.calls:
        remedy = f"If its answers vary, add `noisy: [{fixture_of(name)}]` to the suite, delete that file and run"
        yield Notice(f"{name} calls a model. {remedy}", "warning", command(suite, UPDATE))


def _to_record(router: RouterView) -> Iterator[Notice]:
    name, update = router.name, command(router.suite, UPDATE, router.repeats)
    improved = router.counts[Status.IMPROVED]
    is_refused = Status.REGRESSED in router.blocking and router.counts[Status.REGRESSED]
    if improved and not is_refused:
        text = f"{name} improved on {counted(improved, 'case')}. Keep that"
        yield Notice(text, "good", update, router.refs_of(Status.IMPROVED), f"{improved} improved")
    elif router.ran and not router.had_baseline:
        yield Notice(f"{name} has no baseline yet. Record one", "warning", update, brief="no baseline yet")
    elif Status.NEW_MISS in router.blocking and router.counts[Status.NEW_MISS]:
        yield Notice(f"{name} misses new cases. Record them", "warning", update, router.refs_of(Status.NEW_MISS))


# Two routers, or two runs


def comparison_notices(view: SuiteView, most: int | None, *, in_full: bool) -> list[Notice]:
    """Of the suite's pairs of routers. That two of them agree on every case is always said."""
    found = []
    for pair in view.comparisons[:most]:
        told = compared(pair, most)
        found += told if in_full else told[:1]

    alike: dict[str, list[str]] = {}  # by the first of them
    told_in_full = len(view.comparisons[:most]) if in_full else 0
    for pair in view.comparisons[told_in_full:]:
        if pair.identical and not any(pair.a in names for names in alike.values()):
            alike.setdefault(pair.a, []).append(pair.b)
    return found + [Notice(f"{with_and([first, *others])} {_AGREE}", "warning") for first, others in alike.items()]


_AGREE = "agree on every case, so what differs between them may do nothing"


def compared(comparison: Comparison, most: int | None) -> list[Notice]:
    a, b = comparison.a, comparison.b
    lead, low, high = (_points(rate) for rate in (comparison.difference, *comparison.interval))
    p_value = "p < 0.0001" if comparison.p_value < 0.0001 else f"p = {comparison.p_value:.3g}"
    wins = f"only {a} gets {comparison.only_a} right, only {b} {comparison.only_b}"
    if comparison.detectable is None:
        power = "too few to show a lead"
    else:
        power = f"it takes {comparison.detectable * 100:.1f} points to show"
    lines = [
        f"{b} against {a}: {comparison.verdict}, {lead} points ({low} to {high}), {p_value}",
        f"  of {counted(comparison.cases, 'case')}, {wins}; {power}",
    ]

    if len(comparison.settings) == 1:
        lines.append(f"  one setting differs: {_settings(comparison.settings, most)}")
    if most is None and comparison.p50_ms:
        lines.append(f"  p50 latency: {a} {duration(comparison.p50_ms[0])}, {b} {duration(comparison.p50_ms[1])}")
    elif most is None:
        lines.append("  latency is not compared: some timings were contended, or are missing")
    return [*map(Notice, lines), *(Notice(f"  {text}", "warning") for text in _caveats(comparison, most))]


def _caveats(comparison: Comparison, most: int | None) -> Iterator[str]:
    if comparison.identical:
        yield f"they {_AGREE}"
    if comparison.errors:
        yield f"errors count as wrong answers here, in {counted(comparison.errors, 'case')}"
    settings = comparison.settings
    if len(settings) > 1:
        # Between routers of different families nearly everything differs, and their names are enough.
        listed = few(settings) if most and "family" in settings else _settings(settings, most)
        yield f"{len(settings)} settings differ, so none alone can take the credit: {listed}"


def _points(rate: float) -> str:
    """Never rounded to a zero that it is not, since the verdict hangs on which side of zero a bound is."""
    if 0 < abs(rate) < 0.0005:
        return f"{rate * 100:+.1g}"
    return f"{rate * 100:+.1f}"


def _settings(differing: Mapping[str, tuple[Any, Any]], most: int | None) -> str:
    width = 24 if most else 200
    changes = [f"{name} {setting(one, width)} → {setting(other, width)}" for name, (one, other) in differing.items()]
    return listing(changes, most or len(changes))
