"""The account of a change in words. Every report opens on it, and its reader may never have seen this plugin."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..core.checks import Verdict
from ..core.describe import describe_answer
from ..core.english import counted, listing, with_and
from ..core.metrics import Measure
from ..core.observations import Observation
from ..ratchet.account import Direction, MovedCase
from ..ratchet.baseline import Line
from ..ratchet.gates import shown_value
from ..ratchet.status import new_problems
from .cases import commonest, in_words
from .formatting import number, percent, setting
from .notices import Notice, Tone
from .view import AccountView, CaseRef


def worst_and_rest(accounts: Sequence[AccountView], most: int | None) -> tuple[list[AccountView], list[AccountView]]:
    """Those to tell in full, and those that get their heading alone. A harmful case or a new tool is always told."""
    worst: list[AccountView] = []
    rest: list[AccountView] = []
    for view in accounts:
        has_room = most is None or len(worst) < most
        if has_room or view.account.harmful or view.new_and_unguarded:
            worst.append(view)
        else:
            rest.append(view)
    return worst, rest


def heading(view: AccountView) -> Notice:
    """Such as `13 cases are worse than in the baseline, and 2 are better.`"""
    worse, better = view.account.having(Direction.WORSE), view.account.having(Direction.BETTER)
    since = "on the base branch" if view.since_base else "in the baseline"
    if worse and better:
        text = f"{_are(view, worse)} worse than {since}, and {_are(view, better)} better."
    elif worse:
        text = f"{_are(view, worse)} worse than {since}, and none is better."
    elif better:
        text = f"{_are(view, better)} better than {since}, and none is worse."
    elif view.account.p_value is None:
        text = f"its totals are compared with those {since}."
    else:
        text = f"no single case is worse or better than {since}."
    return Notice(f"{view.title}: {text}", _tone(view), cases=view.refs(case.id for case in [*worse, *better]))


def _tone(view: AccountView) -> Tone:
    worse = view.account.having(Direction.WORSE)
    if any(case.reason is None for case in worse) and view.blocks:
        return "bad"
    if view.is_a_plain_gain:
        return "good"
    return "warning"


def count_of(view: AccountView, cases: Sequence[MovedCase]) -> str:
    variants = sum(bool(view.suite.cases[case.id].variant) for case in cases)
    counts = {"case": len(cases) - variants, "variant": variants}
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count)


def _are(view: AccountView, cases: Sequence[MovedCase]) -> str:
    return f"{count_of(view, cases)} {'is' if len(cases) == 1 else 'are'}"


def sentences(view: AccountView, most: int | None, numbers: Mapping[str, str] | None = None) -> list[Notice]:
    """What follows the heading, and comes before the cases. With `numbers`, each reason is given its own."""
    found = [*_harm(view), *_new(view), *_accuracy(view), *_what_else_changed(view, most)]
    return [*found, *_reasons(view, most, numbers or {})]


def harm_in_words(check: str) -> str:
    """It follows a number of cases."""
    known = {"destructive": "became destructive", "wrong_action": "began to change the wrong thing"}
    return known.get(check, f"began to fail the harmful check {check}")


def _harm(view: AccountView) -> Iterator[Notice]:
    by_check = defaultdict(list)
    for case in view.account.harmful:
        by_check[str(case.harm)].append(case)
    for check, cases in by_check.items():
        text = f"{count_of(view, cases)} {harm_in_words(check)}."
        yield Notice(text, "bad", cases=view.refs(case.id for case in cases))


def _new(view: AccountView) -> Iterator[Notice]:
    ids = view.account.new_and_harmful
    if ids:
        text = f"The router does harm in {counted(len(ids), 'new case')}: {listing(ids, 12)}."
        yield Notice(text, "bad", cases=view.refs(ids))
    if view.new_and_unguarded:
        yield Notice(f"New, and with no passing case: {listing(view.new_and_unguarded)}.", "warning")


def _accuracy(view: AccountView) -> Iterator[Notice]:
    account = view.account
    if account.before is None or account.now is None:
        return
    label = view.suite.headline.label.capitalize()
    text = f"{label} was {_share(account.before)}, and is now {_share(account.now)}."
    before, now = account.same_cases or (account.before, account.now)
    if account.same_cases:
        same = f"the {counted(now.of, 'case')} that can be compared"
        text += f" On {same}, it was {_share(before)}, and is now {_share(now)}."
    move = "rise" if now.value > before.value else "fall"
    if account.beyond_noise:
        text += f" That {move} is more than noise."
    elif account.p_value is not None and now.hits != before.hits:
        text += f" In a suite of this size, that {move} is within noise."
    yield Notice(text)
    if view.errors:
        yield Notice(f"{counted(len(view.errors), 'error')} counted as wrong.", "bad", cases=view.refs(view.errors))


def _share(measure: Measure) -> str:
    return f"{percent(measure.value)} ({number(measure.hits)} of {measure.of})"


def _what_else_changed(view: AccountView, most: int | None) -> Iterator[Notice]:
    for figure in view.account.figures:
        before, now = shown_value(figure.metric, figure.before), shown_value(figure.metric, figure.now)
        accepted = f" Accepted: {view.reason}" if view.reason else ""
        yield Notice(f"The figure {figure.name} was {before}, and is now {now}.{accepted}", "warning")

    # The model comes first, since it explains the most.
    names = sorted(view.account.settings, key=lambda name: name.rpartition(".")[2] != "model")
    width = 60 if most else 200
    for name in names[:most]:
        before, now = (setting(value, width) for value in view.account.settings[name])
        if before == now:  # a long text that differs further on
            yield Notice(f"The setting {name} was changed.")
        else:
            yield Notice(f"The setting {name} was {before}, and is now {now}.")
    if most is not None and names[most:]:
        yield Notice(f"Other settings changed too: {listing(names[most:], 8)}.")

    renamed = [f"{old} to {new}" for old, new in view.renamed.items()]
    for verb, labels in (("Added", view.labels_added), ("Removed", view.labels_removed), ("Renamed", renamed)):
        if labels:
            yield Notice(f"{verb} tools or labels: {listing(labels)}.")


def by_reason(view: AccountView) -> dict[str, list[MovedCase]]:
    cases = defaultdict(list)
    for case in view.account.cases:
        if case.reason:
            cases[case.reason].append(case)
    return cases


def _reasons(view: AccountView, most: int | None, numbers: Mapping[str, str]) -> Iterator[Notice]:
    """Each is said once, however many cases have it."""
    worse = view.account.having(Direction.WORSE)
    for reason, cases in by_reason(view).items():
        ids = [case.id for case in cases]
        if reason in numbers:
            start = f"Reason {numbers[reason]}, accepted for {count_of(view, cases)}"
        elif len(cases) < len(worse):
            start = f"Accepted for {listing(ids, most or len(ids))}"
        else:
            start = "Accepted"
        yield Notice(f"{start}: {reason}", "warning", cases=view.refs(ids))


# Case by case


class CaseInWords(NamedTuple):
    ref: CaseRef
    direction: Direction
    text: str
    expected: str
    before: str
    now: str
    samples: str
    """How sure that is: `failed 4 of 4; passed 3 of 3 before`. Empty if each side has one sample."""
    harm: str | None
    reason: str | None


HEADINGS = {
    Direction.WORSE: "Worse, the most harmful first",
    Direction.TOLERATED: "Right before, and now only tolerated. These do not block",
    Direction.BETTER: "Better",
}


def cases_in_words(view: AccountView, direction: Direction, most: int | None) -> tuple[list[CaseInWords], int]:
    """The first `most` of them, and how many are left out. A harmful one is never left out."""
    cases = view.account.having(direction)
    if most is None:
        most = len(cases)
    shown = [case for index, case in enumerate(cases) if index < most or case.harm]
    return [_case_in_words(view, case) for case in shown], len(cases) - len(shown)


def _case_in_words(view: AccountView, case: MovedCase) -> CaseInWords:
    suite = view.suite
    before, now = commonest(case.before), _telling_verdict(view, case)
    said = ""
    for sample in view.samples.get(case.id, ()):
        if sample.verdict == now:
            said = " → ".join(describe_answer(reply.answer) for reply in sample.replies)
            break
    return CaseInWords(
        ref=view.refs([case.id])[0],
        direction=case.direction,
        text=suite.cases[case.id].input_as_text,
        expected=suite.describe_expected(suite.cases[case.id]) or "",
        before=in_words(suite, before),
        now=in_words(suite, now, said=said),
        samples=_samples(case, now, _is_replayed(view.samples.get(case.id, ()))),
        harm=case.harm,
        reason=case.reason,
    )


def _telling_verdict(view: AccountView, case: MovedCase) -> Verdict:
    """The commonest of those that show why the case is listed."""
    if case.harm:
        return commonest([verdict for verdict in case.now if case.harm in verdict.failed])
    if case.direction is Direction.WORSE:
        worse = [verdict for verdict in case.now if new_problems(view.suite, verdict, Line(tuple(case.before)))]
        return commonest(worse or [verdict for verdict in case.now if verdict.problems] or case.now)
    return commonest(case.now)


def _is_replayed(samples: Sequence[Observation]) -> bool:
    counts = [one.sample.requests for one in samples]
    return bool(counts) and all(count and count.replayed and not count.sent for count in counts)


def _samples(case: MovedCase, shown: Verdict, is_replayed: bool) -> str:
    if len(case.before) == len(case.now) == 1:
        return ""
    now, before = len(case.now), len(case.before)
    failed_now = sum(bool(verdict.failed) for verdict in case.now)
    failed_before = sum(bool(verdict.failed) for verdict in case.before)
    if case.direction is Direction.BETTER and not shown.failed:
        return f"passed {now - failed_now} of {now}; failed {failed_before} of {before} before"
    if not shown.failed or failed_before == before:
        return f"answered so in {case.now.count(shown)} of {now}; in {case.before.count(shown)} of {before} before"

    parts = [f"failed {failed_now} of {now}"]
    if is_replayed and failed_now == now > before:  # they may be the same few, over and over
        parts = ["failed with each recorded reply"]
    harmed = sum(case.harm in verdict.failed for verdict in case.now)
    if 0 < harmed < failed_now:
        parts.append(f"did harm in {harmed}")
    return f"{with_and(parts)}; passed {before - failed_before} of {before} before"
