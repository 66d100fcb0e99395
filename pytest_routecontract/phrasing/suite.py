"""A phrasing suite, and its metrics."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import cast

from ..core.answers import Phrase, Reply
from ..core.checks import Check, Reasons, Verdict, all_answers
from ..core.errors import InputError
from ..core.metrics import Measure, Metric, Results, Unit, count, fails, fallbacks, never, rate
from ..core.suite import Suite
from ..running.read_answer import as_phrase
from ..suites.load import ParsedSuite
from .checks import checks, is_fallback
from .quantities import parse_quantity
from .style import PhrasingCase, PhrasingSpec
from .words import Text


class PhrasingSuite(Suite[PhrasingSpec, PhrasingCase]):
    kind = "phrasing"
    spec_model = PhrasingSpec
    case_model = PhrasingCase
    answer_model = Phrase
    routers_key = "phrasers"
    headline_name = "pass_rate"
    method = "phrase"

    def read_answer(self, value: object) -> Phrase:
        return as_phrase(value)

    def built_in_checks(self) -> Iterable[Check]:
        return Check("invalid", _invalid, reads=all_answers), *checks(self.spec)

    def built_in_metrics(self) -> Iterable[Metric]:
        return _metrics(self.checks)

    def verdict(self, case: PhrasingCase, replies: Sequence[Reply], failed: tuple[str, ...]) -> Verdict:
        return Verdict(failed=failed, fallback=is_fallback(cast(Phrase, replies[0].answer), self.spec))


SUITE_CLASS = PhrasingSuite


def load(file: ParsedSuite) -> PhrasingSuite:
    spec = file.read_spec(PhrasingSpec)
    cases, places = file.read_cases(PhrasingCase)
    for case in cases.values():
        if case.subjectless and not spec.may_be_russian:
            raise InputError(places[case.id], spec.russian_only("subjectless"))
        for quantity in case.quantities:
            try:
                parse_quantity(quantity)
            except ValueError as error:
                raise InputError(places[case.id], f"in `quantities`, {error}") from None
    return PhrasingSuite(file.path, spec, cases, places, file.notes, file.details)


def _invalid(case: PhrasingCase, phrase: Phrase) -> Reasons:
    return None if phrase.invalid is None else [phrase.invalid]


# Metrics


def _metrics(checks: Iterable[Check]) -> Iterator[Metric]:
    unlisted = {"shown": never, "verbose": False}
    yield rate("pass_rate", "passed by the model", _model_passed, is_total=True)
    yield count("model_passes", "passed by the model", _model_passed, better="higher", **unlisted)
    yield count("fallback_passes", "passed by a fallback", _fallback_passed, stays=True)
    yield count("failures", "failed", lambda verdict: bool(verdict.failed), stays=True)
    for check in checks:
        name = check.name
        if name == "invalid":
            continue
        yield count(name, name, fails(name), applies=check.applies, **unlisted)
        yield rate(f"{name}_pass_rate", f"passed {name}", partial(_passed, name), applies=check.applies)
    yield fallbacks(**unlisted)
    yield Metric(
        "distinct_texts",
        "distinct texts",
        _distinct_texts,
        unit=Unit.CASES,
        better="higher",
        shown=lambda measure, others: measure.of > 1,
        stays=True,
    )


def _distinct_texts(results: Results) -> Measure:
    """Of one sample a case, so that repeats cannot raise it."""
    firsts = [samples[0] for samples in results.observations]
    own = [first for first in firsts if _is_the_models(first.verdict)]
    texts, repeating = set(), []
    for sample in own:
        essence = Text(cast(Phrase, sample.replies[0].answer).text).essence
        if essence in texts:
            repeating.append(sample.case)
        texts.add(essence)
    return Measure(len(texts), len(texts), len(own), repeating)


def _model_passed(verdict: Verdict) -> bool:
    return not verdict.failed and not verdict.fallback


def _passed(check: str, verdict: Verdict) -> bool:
    """A canned text passes every check, so it must not raise any check's rate."""
    return _is_the_models(verdict) and check not in verdict.failed


def _fallback_passed(verdict: Verdict) -> bool:
    return not verdict.failed and verdict.fallback


def _is_the_models(verdict: Verdict) -> bool:
    """Whether there is a text that the model wrote."""
    return not (verdict.fallback or verdict.errored or "invalid" in verdict.failed)
