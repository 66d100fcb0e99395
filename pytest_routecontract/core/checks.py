"""A check on an answer, its failures, the verdict that they add up to, and what is found of a run as a whole."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from .answers import Answer, Reply
from .cases import Case
from .spec import Gate, Match


class Problem(NamedTuple):
    """Something that is wrong with an answer: a failed check, one part that fails it, a fallback or a deferred slot."""

    check: str
    part: str = ""
    """A slot or a step. For the check of the label, it is MISSING or EXTRA."""
    tool: str = ""
    number: int = 0
    """Which call of that tool, if there are several."""

    @classmethod
    def of_call(cls, check: str, part: str, title: str) -> "Problem":
        """`title` is a tool's name, or `pay#2` for its second call."""
        tool, _, number = title.rpartition("#")
        if tool and number.isdecimal():
            return cls(check, part, tool, int(number))
        return cls(check, part, title)

    @classmethod
    def of_argument(cls, check: str, path: str) -> "Problem":
        """`path` is `amount`, or `pay#2.amount` among several calls."""
        title, _, name = path.rpartition(".")
        return cls.of_call(check, name, title) if title else cls(check, path)

    @property
    def title(self) -> str:
        return f"{self.tool}#{self.number}" if self.number else self.tool

    @property
    def path(self) -> str:
        return f"{self.title}.{self.part}" if self.tool else self.part


MISSING, EXTRA = "missing", "extra"
SEVERAL = "several"
"""The part of a harmful check that says that more unwanted changes are made than before."""
UNTESTED = "untested"
"""In place of a check: a wrong answer has moved to a tool that no case expects."""
FALLBACK = Problem("fallback")


class Failure(NamedTuple):
    check: str
    reason: str
    word: str | None = None
    """The part of a text that is wrong, exactly as it stands there."""
    problem: Problem | None = None
    """The part that a baseline keeps, so that a known miss cannot get another part wrong."""

    @classmethod
    def of(cls, problem: Problem, reason: str) -> "Failure":
        return cls(problem.check, reason, problem=problem)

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


_AND = " + "


def label_of_calls(intents: Iterable[str]) -> str:
    return _AND.join(sorted(intents)) or NO_CALL


def calls_in(label: str | None) -> list[str]:
    """The calls that a label stands for."""
    if label is None or label in (NO_CALL, INVALID, CLARIFY, ERROR):
        return []
    return label.split(_AND)


class Verdict(NamedTuple):
    """It is what a baseline keeps of an answer, and all that the rates and counts need."""

    label: str | None = None
    failed: tuple[str, ...] = ()
    """The names of the failed checks, sorted."""
    tolerated: bool = False
    fallback: bool = False
    deferred: tuple[str, ...] = ()
    wrong: tuple[Problem, ...] = ()
    """The parts of the answer that failed a check, sorted."""

    @property
    def errored(self) -> bool:
        return "error" in self.failed

    @property
    def problems(self) -> frozenset[Problem]:
        found = {*map(Problem, self.failed), *self.wrong, *(Problem("deferred", slot) for slot in self.deferred)}
        return frozenset(found | {FALLBACK} if self.fallback else found)

    @property
    def is_clean(self) -> bool:
        return not (self.failed or self.deferred or self.fallback)

    def renamed(self, names: Mapping[str, str]) -> "Verdict":
        """With the new name of each label or tool that has one."""
        calls = [names.get(call, call) for call in calls_in(self.label)]
        wrong = [part._replace(tool=names.get(part.tool, part.tool)) for part in self.wrong]
        return self._replace(label=label_of_calls(calls) if calls else self.label, wrong=tuple(sorted(wrong)))


Verdicts = tuple[Verdict, ...]
"""One for each sample of a case."""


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
    cases: Sequence[str] = ()
    """The ids of the cases that its summary counts, or that count against its figure."""

    @property
    def name(self) -> str:
        return f"{self.kind}[{self.router}: {self.rule}]" if self.rule else f"{self.kind}[{self.router}]"

    @property
    def message(self) -> str:
        return "\n".join([self.summary, *self.details, *map(str, self.hints)])


class Term(NamedTuple):
    """One thing that a contract holds a router to. To give it up takes a reason."""

    kind: str
    name: str = ""


class Terms(NamedTuple):
    """What a suite asks of one case, beside its gates."""

    demands: frozenset[Term]
    labels: frozenset[str] | None = None
    """Those that pass. None if any label does."""
    extra_calls: frozenset[str] = frozenset()


class Leak(NamedTuple):
    case: str
    level: Match
    description: str


class HeldoutResult(NamedTuple):
    leaks: Sequence[Leak]
    seeds: int
    match: Match
    fails: bool

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> "HeldoutResult":
        leaks, *rest = fields
        return cls(tuple(Leak(*leak) for leak in leaks), *rest)

    def joined(self, other: "HeldoutResult") -> "HeldoutResult":
        """Each leaked case once. The same seeds may be checked in several processes, so they are not added up."""
        leaks = {leak.case: leak for leak in (*other.leaks, *self.leaks)}
        return HeldoutResult([*leaks.values()], max(self.seeds, other.seeds), self.match, self.fails or other.fails)

    def lines(self, most: int | None = None) -> list[str]:
        lines = [line for leak in self.leaks[:most] for line in leak.description.split("\n")]
        if self.leaks[most:] and most:
            lines.append(f"and {len(self.leaks) - most} more; -v lists them all")
        return [*lines, "Reword each case, remove its seed, or mark the case `seen: true`."]


class Lint(NamedTuple):
    """Something that is wrong with a suite, found without running a router."""

    kind: str
    fails: bool
    message: str
