"""Two contracts side by side: what was only renamed or corrected, and what was given up."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..core.answers import Answer, Call, Decision
from ..core.cases import Case
from ..core.checks import EXTRA, MISSING, Term, Terms, Verdict, calls_in
from ..core.folding import with_letters_only
from ..core.judging import observe
from ..core.metrics import Unit
from ..core.observations import Observation
from ..core.spec import Gate, fixture_of
from ..core.suite import AnySuite
from .side import Side
from .slices import rule_of

Names = Mapping[str, str]
"""From the old name of each renamed label to its new one."""


# Renames


def renamed_labels(before: Side, suite: AnySuite) -> dict[str, str]:
    """A label was renamed if it is gone, and one new label has taken its place in all its cases and in no others."""
    became, came_from = defaultdict(set), defaultdict(set)
    for case_id, expected in _expected_then(before, suite):
        now = Counter(calls_in(suite.expected_label(suite.cases[case_id])))
        pairs = [(label, label) for label in expected & now]
        if len(expected - now) == len(now - expected) == 1:
            pairs += zip(expected - now, now - expected, strict=True)
        for old, new in pairs:
            became[old].add(new)
            came_from[new].add(old)

    known_then = () if before.suite is suite else before.suite.known_labels
    renamed = {}
    for old, (new, *others) in sorted(became.items()):
        if not others and came_from[new] == {old} and old not in suite.known_labels and new not in known_then:
            renamed[old] = new
    return renamed


def _expected_then(before: Side, suite: AnySuite) -> Iterator[tuple[str, Counter[str]]]:
    """The calls that each case expected. With no earlier suite at hand, most verdicts tell them."""
    if before.suite is not suite:
        for case_id in before.suite.written.keys() & suite.written.keys():
            yield case_id, Counter(calls_in(before.suite.expected_label(before.suite.cases[case_id])))
        return

    verdicts = {verdict for verdicts in before.verdicts.values() for verdict in verdicts}
    expected = {verdict: _expected_in(verdict, suite) for verdict in verdicts}
    if all(label in suite.known_labels for calls in expected.values() for label in calls):
        return
    for case_id in before.written:
        yield from ((case_id, expected[verdict]) for verdict in before.verdicts[case_id])


def _expected_in(verdict: Verdict, suite: AnySuite) -> Counter[str]:
    parts = [part for part in verdict.wrong if part.check == suite.label_check]
    if verdict.tolerated or (suite.label_check in verdict.failed and not parts):
        return Counter()
    missing, extra = (Counter(one.tool for one in parts if one.part == part) for part in (MISSING, EXTRA))
    return Counter(calls_in(verdict.label)) + missing - extra


def _with_new_names(value: Any, names: Names) -> Any:
    if isinstance(value, str):
        return names.get(value, value)
    if isinstance(value, dict):
        return {names.get(key, key): _with_new_names(item, names) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_new_names(item, names) for item in value]
    return value


# Edits


class Edits(NamedTuple):
    given_up: Sequence[Term] = ()
    """By the suite as a whole."""
    weakened: frozenset[str] = frozenset()
    """The ids of the cases that ask less, or that ask about another input."""
    changed: Mapping[str, Sequence[str]] = {}
    """By case id, the keys that differ, in the weakened cases and in others."""
    corrected: Sequence[str] = ()
    """The ids of the cases whose texts differ only in capitals, spacing or punctuation."""
    keys: Sequence[str] = ()
    """Those of the suite that differ."""


def edits_between(old: AnySuite, now: Side, names: Names) -> Edits:
    suite = now.suite
    given_up = dict.fromkeys(_of_the_suite(old, now, names))
    weakened, changed, corrected = set(), {}, []
    # A guard goes with its tool.
    answered = {call for verdicts in now.verdicts.values() for verdict in verdicts for call in calls_in(verdict.label)}
    gone = set(old.known_labels).difference(suite.known_labels, names, now.tools, answered)

    for case_id in filter(old.written.__contains__, suite.written):
        before, case = old.cases[case_id], suite.cases[case_id]
        keys = _changed_keys(before, case, names)
        lost = _lost_terms(old.terms(before), suite.terms(case), names)
        lost = [term for term in lost if term.name not in gone or term.kind not in ("mutating", "forbidden")]
        is_reworded = with_letters_only(before.inputs()) != with_letters_only(case.inputs())
        is_excused = any(_is_excused(old, one, names) for one in now.samples.get(case_id, ()))

        if keys:
            changed[case_id] = keys
        elif before.inputs() != case.inputs():
            corrected.append(case_id)
        if is_excused or (keys and (lost or is_reworded)):
            weakened.add(case_id)
        if not keys:
            given_up |= dict.fromkeys(lost)

    old_keys, new_keys = (_with_new_names(one.spec.model_dump(exclude={"gates"}), names) for one in (old, suite))
    keys = [key for key in new_keys if new_keys[key] != old_keys[key]]
    return Edits(list(given_up), frozenset(weakened), changed, corrected, keys)


def _changed_keys(old: Case, new: Case, names: Names) -> list[str]:
    """Of those that can decide a verdict. Capitals, spacing, punctuation and the names of labels cannot."""
    if vars(old) == vars(new):
        return []
    not_judged = {"id", "band", "tags", "lang", "note"}
    before, now = (with_letters_only(case.model_dump(exclude=not_judged)) for case in (old, new))
    return [key for key in now if _with_new_names(before[key], names) != _with_new_names(now[key], names)]


def _lost_terms(before: Terms, now: Terms, names: Names) -> list[Term]:
    demands = {term._replace(name=names.get(term.name, term.name)) for term in before.demands}
    lost = sorted(demands - now.demands)
    if before.labels is not None:
        labels = {Verdict(label).renamed(names).label for label in before.labels}
        if now.labels is None or now.labels > labels:
            lost.append(Term("check", "intent"))
    if "ignore" not in before.extra_calls and now.extra_calls.difference(_with_new_names([*before.extra_calls], names)):
        lost.append(Term("check", "extra_calls"))
    return lost


def _is_excused(old: AnySuite, observation: Observation, names: Names) -> bool:
    """Whether the earlier contract finds a problem in today's answer, and today's contract does not."""
    if observation.verdict.errored:
        return False
    old_names = {new: name for name, new in names.items()}
    replies = [reply._replace(answer=_with_old_names(reply.answer, old_names)) for reply in observation.replies]
    held = observe(old, observation.case, observation.sample._replace(replies=replies)).verdict.renamed(names)
    # A new label is invalid in the earlier suite, and to add one is free.
    checks = {problem.check for problem in held.problems - observation.verdict.problems} - {"invalid", "error"}
    return bool(checks) or held.tolerated > observation.verdict.tolerated


def _with_old_names(answer: Answer, names: Names) -> Answer:
    if not names or not isinstance(answer, Decision):
        return answer
    calls = answer.calls and tuple(Call(names.get(call.intent, call.intent), call.slots) for call in answer.calls)
    intent, extra = _with_new_names([answer.intent, dict(answer.extra)], names)
    return replace(answer, intent=intent, calls=calls, extra=extra, offered_tools=None)


def _of_the_suite(old: AnySuite, now: Side, names: Names) -> Iterator[Term]:
    suite, fixture = now.suite, fixture_of(now.router)
    gates = [gate for gate in suite.spec.gates if gate.binds(fixture)]
    for gate in old.spec.gates:
        # A router that was renamed is held to the gates of every router that is gone.
        is_ours = gate.binds(fixture) or (gate.router not in suite.routers and fixture not in old.routers)
        if is_ours and not _is_kept(gate, old, suite, gates):
            yield Term("gate", rule_of(gate, old.metrics[gate.metric]))
    if old.spec.ratchet == "cases" != suite.spec.ratchet:
        yield Term("key", "ratchet")
    if suite.seed_sources < old.seed_sources:
        yield Term("key", "seeds")
    if suite.heldout and old.heldout and suite.heldout.strictness < old.heldout.strictness:
        yield Term("key", "heldout")
    if now.noise and now.noise.drift > getattr(old.spec.noisy.get(fixture), "drift", 0):
        yield Term("key", "drift")


def _is_kept(gate: Gate, old: AnySuite, suite: AnySuite, gates: Sequence[Gate]) -> bool:
    """Whether each of its bounds is in a gate of today, as strictly, and over the cases that it covered."""

    def covered(one: Gate, cases: Mapping[str, Case]) -> set[str]:
        ids = [case_id for case_id in old.cases.keys() & suite.cases.keys() if one.covers(cases[case_id])]
        return {case_id for case_id in ids if one.each in (None, "stage") or cases[case_id].values_of(one.each)}

    ids, alike = covered(gate, old.cases), []
    for other in gates:
        if (other.metric, other.stage, other.each) == (gate.metric, gate.stage, gate.each):
            # Among other cases, a rate can hide those that it was meant for.
            is_upper_bound = suite.metrics[other.metric].unit is Unit.CASES and gate.min is None
            now = covered(other, suite.cases)
            if now == ids or (now > ids and (is_upper_bound or other.filters == gate.filters)):
                alike.append(other)

    as_close = [other for other in alike if other.slack <= gate.slack]
    keeps_min = gate.min is None or any(other.min is not None and other.min >= gate.min for other in alike)
    keeps_max = gate.max is None or any(other.max is not None and other.max <= gate.max for other in alike)
    keeps_ratchet = not gate.ratchet or any(other.ratchet for other in as_close)
    keeps_rival = gate.against is None or any(other.against == gate.against for other in as_close)
    return not ids or (keeps_min and keeps_max and keeps_ratchet and keeps_rival)
