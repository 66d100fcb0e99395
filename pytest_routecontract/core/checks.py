"""A check on an answer, its failures, the verdict that they add up to, and what is found of a run as a whole."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from .answers import Answer, Reply
from .cases import Case
from .spec import Gate, Match


class Failure(NamedTuple):
    check: str
    reason: str
    word: str | None = None
    """The part of the answer that is wrong, exactly as it stands there."""

    def __str__(self) -> str:
        return f"{self.check}: {self.reason}"


Reasons = str | Iterable[str | Failure] | None


def valid_answers(replies: Sequence[Reply]) -> Iterable[Answer]:
    return [reply.answer for reply in replies if reply.answer.invalid is None]


def all_answers(replies: Sequence[Reply]) -> Iterable[Answer]:
    return [reply.answer for reply in replies]


def whole_sample(replies: Sequence[Reply]) -> Iterable[Sequence[Reply]]:
    return [replies]


def every_case(case: Case) -> bool:
    return True


class Check(NamedTuple):
    name: str
    function: Callable[[Any, Any], Reasons]
    """From a case and an answer to nothing, a reason, or several."""
    applies: Callable[[Any], object] = every_case
    reads: Callable[[Sequence[Reply]], Iterable[object]] = valid_answers
    """What the function is given of a sample. In an episode, a sample has an answer for each step."""
    harmful: bool = False
    """An answer that fails it does damage, so it is reported first and is never excused."""
    itemized: bool = False
    """A baseline keeps the `word` of each failure, so a known miss cannot get another part wrong."""

    def failures(self, case: Case, replies: Sequence[Reply]) -> Iterator[Failure]:
        for answer in self.reads(replies):
            reasons = self.function(case, answer) or ()
            if isinstance(reasons, str):
                reasons = [reasons]
            for reason in reasons:
                yield reason if isinstance(reason, Failure) else Failure(self.name, reason)


CLARIFY = "(clarify)"
"""The one label that every way of asking for clarification becomes."""

NO_CALL = "(none)"
"""The label of the answer that no tool is needed."""


INVALID = "(invalid)"
"""The label of an answer that could not be read."""
ERROR = "(error)"
"""The label of a sample that has no answer."""


class Verdict(NamedTuple):
    """It is what a baseline keeps of an answer, and all that the rates and counts need."""

    label: str | None = None
    failed: tuple[str, ...] = ()
    """The names of the failed checks, sorted."""
    tolerated: bool = False
    fallback: bool = False
    deferred: tuple[str, ...] = ()
    wrong: tuple[str, ...] = ()
    """The parts of the answer that failed a check, each as `CHECK: PART`, sorted."""

    @property
    def errored(self) -> bool:
        return "error" in self.failed

    @property
    def problems(self) -> frozenset[str]:
        """The failed checks, and whatever else is a regression when it is new."""
        return _problems(self)


def check_of(problem: str) -> str:
    return problem.partition(": ")[0]


@lru_cache(maxsize=4096)
def _problems(verdict: Verdict) -> frozenset[str]:
    problems = {*verdict.failed, *verdict.wrong}
    problems.update(f"deferred {slot}" for slot in verdict.deferred)
    if verdict.fallback:
        problems.add("fallback")
    return frozenset(problems)


# What is found about a suite as a whole: by a gate, by the held-out check, or by the lint


class Hint(NamedTuple):
    """What to do next, and the command that does it."""

    text: str
    command: str = ""

    def __str__(self) -> str:
        return f"{self.text}: {self.command}" if self.command else self.text


class GateResult(NamedTuple):
    """How a router's run did as a whole, by a gate or by the ratchet. Each is reported as a test."""

    kind: str
    router: str
    rule: str
    """A gate as it reads: `missed_clarify <= 1`. Empty for the other kinds."""
    status: Literal["passed", "failed", "skipped"]
    summary: str
    """One line that can stand alone."""
    details: Sequence[str] = ()
    hints: Sequence[Hint] = ()
    needs: Sequence[tuple[str, str]] = ()
    """The routers and case ids that have to run for a failure to be judged again."""
    without_cases: str | None = None
    """The summary for a sealed suite, if this one names cases or slices."""
    gate: Gate | None = None
    failed_slices: Mapping[str, Sequence[str]] = {}
    """The values of the gate's `each` in which it fails, with the cases that count against each."""
    cases: Sequence[str] = ()
    """The ids of the cases that its summary counts, or that count against its figure."""

    @property
    def name(self) -> str:
        return f"{self.kind}[{self.router}: {self.rule}]" if self.rule else f"{self.kind}[{self.router}]"

    @property
    def message(self) -> str:
        return "\n".join([self.summary, *self.details, *map(str, self.hints)])


class Leak(NamedTuple):
    case: str
    level: Match
    description: str


class HeldoutResult(NamedTuple):
    leaks: Sequence[Leak]
    seeds: int
    match: Match
    fails: bool


class Lint(NamedTuple):
    """Something that is wrong with a suite, found without running a router."""

    kind: str
    fails: bool
    message: str
