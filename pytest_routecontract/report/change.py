"""The summary of a change. Every report opens on it, and its reader may never have seen this plugin."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from ..core.checks import Term
from ..core.describe import describe_answer
from ..core.english import as_json, counted, listing
from ..ratchet.compare import Comparison
from ..ratchet.status import CaseResult, Status
from .before_after import before_after
from .blocks import Block, CaseInWords, CaseList, CaseRef, Notice, Table, Tone
from .cases import commonest, in_words, telling_verdict
from .formatting import number, setting
from .subject import Subject

HEADINGS = {
    Status.WORSE: "Worse, the most harmful first",
    Status.EDITED: "Edited to ask less, or something else. That is no gain of the router's",
    Status.REMOVED: "Removed",
    Status.TOLERATED: "Right before, and now only tolerated. These do not block",
    Status.BETTER: "Better",
}
_SINCE = {"baseline": "in the baseline", "base": "on the base branch", "run": "in run A"}
_MOST_NAMES = 5
_LONGEST_SETTING = 60


@dataclass(frozen=True, eq=False)
class Change:
    """Of one router on one suite. The router need not have run, if its baseline has changed."""

    subject: Subject
    comparison: Comparison
    against: Literal["baseline", "base", "run"]
    verbose: bool = False

    @property
    def router(self) -> str:
        return self.comparison.now.router

    @property
    def title(self) -> str:
        return f"{self.subject.title} {self.router}"

    def refs(self, cases: Iterable[CaseResult]) -> list[CaseRef]:
        return self.subject.refs(self.router, (case.id for case in cases))

    def having(self, status: Status) -> list[CaseResult]:
        return self.subject.shown(self.comparison.having(status))

    # What there is to tell

    @cached_property
    def harm(self) -> Mapping[str, tuple[float, list[CaseResult]]]:
        """By harmful check, how many cases have begun to fail it, and which. A sealed suite has only the number."""
        by_check = defaultdict(list)
        for case in self.having(Status.WORSE):
            by_check[self.comparison.harm(case)].append(case)
        harm = {check: (float(len(cases)), cases) for check, cases in by_check.items() if check}
        for trend in self.comparison.trends:
            if trend.worse and trend.metric.name in self.subject.suite.harmful_checks:
                harm.setdefault(trend.metric.name, (trend.now - trend.before, []))
        return harm

    @cached_property
    def added(self) -> list[CaseResult]:
        written = self.subject.suite.written
        return self.subject.shown(one for one in self.comparison.cases.values() if not one.before and one.id in written)

    @cached_property
    def new_and_harmful(self) -> list[CaseResult]:
        return [case for case in self.added if self.comparison.harm(case)]

    @cached_property
    def new_and_unguarded(self) -> list[str]:
        return self.subject.shown(label for label in self.comparison.labels_added if label in self.comparison.unguarded)

    @property
    def is_urgent(self) -> bool:
        """A harmful case or a new tool is told in full, however many changes there are."""
        return bool(self.harm or self.new_and_unguarded)

    @property
    def needs_review(self) -> bool:
        has_lost = self.comparison.given_up or self.having(Status.WORSE) or self.having(Status.TOLERATED)
        return bool(has_lost or self.new_and_harmful or self.new_and_unguarded)

    @cached_property
    def has_changes(self) -> bool:
        comparison = self.comparison
        if not (comparison.before.verdicts or comparison.before.seal):
            return False
        has_moved = self.having(Status.BETTER) or any(trend.better for trend in comparison.trends)
        has_other_misses = not comparison.noisy and any(
            case.before and case.now != case.before and case.status is not Status.ERROR and comparison.confusions
            for case in comparison.cases.values()
        )
        return bool(self.needs_review or has_moved or has_other_misses or any(self._what_else_changed()))

    @property
    def has_only_errors(self) -> bool:
        """As when CI has no recording of a new prompt. The router's accuracy has not been measured then."""
        now = self.comparison.now
        return 0 < len(now.errors) == len(now.verdicts)

    # In words

    @cached_property
    def heading(self) -> Notice:
        """Such as `13 cases are worse than in the baseline, and 2 are better.`"""
        worse, better, since = self.having(Status.WORSE), self.having(Status.BETTER), _SINCE[self.against]
        if worse:
            others = f"{self._are(better)} better" if better else "none is better"
            text = f"{self._are(worse)} worse than {since}, and {others}."
        elif better:
            text = f"{self._are(better)} better than {since}, and none is worse."
        elif self.has_only_errors:
            text = "every case errored, so there is nothing to compare."
        elif self.subject.is_open:
            text = f"no single case is worse or better than {since}."
        else:
            text = f"its totals are compared with those {since}."
        if self.having(Status.ERROR) and not self.has_only_errors:
            text += f" {counted(len(self.having(Status.ERROR)), 'case')} errored, which counts as wrong."
        if worse and self.subject.suite.spec.ratchet == "totals":
            text += " This suite lets cases trade places, so only its totals can block."
        if not self.comparison.now.samples:
            text += " This is by its committed baseline."

        tone: Tone = "warning" if self.needs_review or not better else "good"
        if self.against != "run" and any(self._blocks(term) for term in self.comparison.unexplained):
            tone = "bad"
        return Notice(f"{self.title}: {text}", tone)

    def _blocks(self, term: Term) -> bool:
        case = self.comparison.cases.get(term.name)
        return self.against == "base" or case is None or case.status is not Status.EDITED

    def _are(self, cases: Sequence[CaseResult]) -> str:
        variants = sum(case.id not in self.subject.suite.written for case in cases)
        counts = {"case": len(cases) - variants, "variant": variants}
        how_many = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
        return f"{how_many} {'is' if len(cases) == 1 else 'are'}"

    @cached_property
    def blocks(self) -> list[Block]:
        """What follows the heading."""
        return [*self.harm_notices, *self.notices, *self.lists.values(), *([self.table] if self.table else [])]

    @cached_property
    def table(self) -> Table | None:
        if self.has_only_errors or self.comparison.figures[self.subject.suite.headline_name].before is None:
            return None
        return before_after(self.subject, self.comparison, whole=self.verbose)

    @property
    def harm_notices(self) -> Iterator[Notice]:
        for check, (count, _) in self.harm.items():
            yield Notice(f"{harm_in_words(count, check)}.", "bad")

    @property
    def notices(self) -> Iterator[Notice]:
        cases = self.new_and_harmful
        if cases:
            text = f"The router does harm in {counted(len(cases), 'new case')}: {listing(case.id for case in cases)}."
            yield Notice(text, "bad", cases=self.refs(cases))
        if self.new_and_unguarded:
            yield Notice(f"New, and with no passing case: {listing(self.new_and_unguarded)}.", "warning")
        yield from self._what_else_changed()
        yield from self._given_up()

    def _what_else_changed(self) -> Iterator[Notice]:
        comparison, edits = self.comparison, self.comparison.edits
        most = None if self.verbose else _MOST_NAMES
        if self.subject.shown(comparison.changed_requests):
            yield Notice(f"What changed in its requests: {listing(comparison.changed_requests, most or 200)}.")
        yield from settings_in_words(comparison.settings, None if self.verbose else 3)

        labels = {
            "Added tools or labels": comparison.labels_added,
            "Removed tools or labels": comparison.labels_removed,
            "Renamed tools or labels": [f"{old} to {new}" for old, new in comparison.renamed.items()],
        }
        for what, names in labels.items():
            if self.subject.shown(names):
                yield Notice(f"{what}: {listing(names)}.")
        if edits.keys:
            yield Notice(f"Changed keys of the suite: {listing(edits.keys)}.")

        edited = [case_id for case_id in edits.changed if case_id not in edits.weakened]
        cases = {
            "added": [case.id for case in self.added if self.against == "base"],
            "edited, with nothing given up": edited,
            "corrected in capitals, spacing or punctuation": edits.corrected,
        }
        for what, ids in cases.items():
            if self.subject.shown(ids):
                text = self.subject.naming(f"{counted(len(ids), 'case')} {what}", ids, most)
                yield Notice(f"{text}.", cases=self.subject.refs(self.router, ids))

    def _given_up(self) -> Iterator[Notice]:
        """Each reason is said once, however much it covers."""
        by_reason = defaultdict(list)
        for term in self.comparison.given_up:
            by_reason[self.comparison.reason_for(term)].append(term)
        for reason, terms in by_reason.items():
            ids = [term.name for term in terms if term.kind == "case"]
            lost = [term_in_words(self.subject, self.comparison, term) for term in terms if term.kind != "case"]
            sentences = [f"Given up: {'; '.join(lost)}."] if lost else []
            if reason:
                named = listing(self.subject.shown(ids), _MOST_NAMES) or counted(len(ids), "case")
                sentences.append(f"Accepted{f' for {named}' if ids else ''}: {reason}")
            if sentences:
                yield Notice(
                    " ".join(sentences), "warning", cases=self.subject.refs(self.router, ids if reason else ())
                )

    # Case by case

    @cached_property
    def lists(self) -> Mapping[Status, CaseList]:
        lists = {}
        for status, heading in HEADINGS.items():
            if self.having(status):
                lists[status] = CaseList(status, heading, [self.in_words(case) for case in self.having(status)])
        return lists

    def in_words(self, case: CaseResult) -> CaseInWords:
        suite, old_suite = self.subject.suite, self.comparison.old_suite
        expected = [one.describe_expected(one.cases[case.id]) for one in (suite, old_suite) if case.id in one.cases]
        if case.id not in self.comparison.edits.changed:
            del expected[1:]
        texts = [one.cases[case.id].input_as_text for one in (suite, old_suite) if case.id in one.cases]

        now = ""
        if case.now:
            verdict = telling_verdict(suite, case)
            replies = next((sample.replies for sample in case.samples if sample.verdict == verdict), ())
            now = in_words(suite, verdict, case.before, " → ".join(describe_answer(one.answer) for one in replies))
        return CaseInWords(
            ref=CaseRef(suite.path, self.router, case.id),
            text=texts[0] if texts else "",
            expected=", and before that ".join(dict.fromkeys(filter(None, expected))),
            before=in_words(suite, commonest(case.before)) if case.before else "",
            now=now,
            samples=_samples(case),
            harm=self.comparison.harm(case) if case.status is Status.WORSE else None,
            reason=self.comparison.reason_for(Term("case", case.id)) if case.status in _TAKE_A_REASON else None,
        )


_TAKE_A_REASON = (Status.WORSE, Status.EDITED, Status.REMOVED)


def _samples(case: CaseResult) -> str:
    now, before = len(case.now), len(case.before)
    if not now or max(now, before) == 1:
        return ""
    failed_now, failed_before = (sum(bool(one.failed) for one in side) for side in (case.now, case.before))
    return f"failed {failed_now} of {now}; passed {before - failed_before} of {before} before"


def harm_in_words(count: float, check: str) -> str:
    known = {"destructive": "became destructive", "wrong_action": "began to change the wrong thing"}
    cases = "1 case" if count == 1 else f"{number(count)} cases"
    return f"{cases} {known.get(check, f'began to fail the harmful check {check}')}"


_TERMS = {
    "baseline": "the baseline was removed, or cannot be read at the base",
    "unreadable": "the suite cannot be loaded at the base, so its edits cannot be checked",
    "moved": "it was moved out of the paths of this run",
    "family": "the router's family has changed, which makes it another router",
    "seal": "the sealed set was edited, sealed or opened, so its totals cannot be compared",
    "gate": "the gate `{}` was loosened or removed, or cases have left it",
    "mutating": "{} is no longer mutating",
    "forbidden": "{} is no longer forbidden",
    "check": "the check {} was dropped or loosened",
    "variant": "the variant {} was removed or made anew",
    "key": "`{}` lets more through than before",
    "measure": "cases have left the ratcheted figure {}",
}


def term_in_words(subject: Subject, comparison: Comparison, term: Term) -> str:
    if term.kind != "figure":
        name = term.name if subject.is_open or term.kind != "forbidden" else "a tool"
        return _TERMS[term.kind].format(name)
    values = {move.name: (move.before.value, move.now.value) for move in comparison.moves}
    values |= {trend.metric.name: (trend.before, trend.now) for trend in comparison.trends if trend.worse}
    before, now = values[term.name]
    text = f"{term.name} {'fell' if now < before else 'rose'} from {round(before, 6):g} to {round(now, 6):g}"
    return f"{text}, which is more than noise" if comparison.noisy else text


def settings_in_words(settings: Mapping[str, tuple[Any, Any]], most: int | None) -> Iterator[Notice]:
    # The model comes first, since it explains the most.
    names = sorted(settings, key=lambda name: (name != "family", name.rpartition(".")[2] != "model"))
    if "family" in settings and most:  # nearly everything differs then
        most = 1
    for name in names[:most]:
        before, now = settings[name]
        told = as_json([before, now])
        if "sha256:" in told or len(told) > 2 * _LONGEST_SETTING:
            yield Notice(f"The {name if name == 'prompt' else f'setting {name}'} changed.")
        else:
            yield Notice(f"The setting {name} was {setting(before)}, and is now {setting(now)}.")
    if names[most:] and most:
        yield Notice(f"{counted(len(names) - most, 'other setting')} changed too: {listing(names[most:], 4)}.")
