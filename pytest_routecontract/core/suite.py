"""A suite once it is loaded: its cases, its checks and metrics, and how it judges a sample."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

from .answers import Answer, Reply
from .cases import Case
from .checks import Check, GateResult, HeldoutResult, Problem, Term, Terms, Verdict, valid_answers
from .describe import describe_answer
from .english import Piece, marked
from .errors import Place
from .files import baselines_of
from .metrics import Metric, Results, count, fails, mean, shared_metrics
from .observations import Observation
from .spec import Heldout, Spec
from .training import TrainingData

_S = TypeVar("_S", bound=Spec)
_C = TypeVar("_C", bound=Case)


CallRouter = Callable[[Mapping[str, Any]], Reply]
"""One timed call of the router under test, with these inputs."""


class OwnMetric(NamedTuple):
    name: str
    function: Callable[[Case, Any], float | None]
    better: Literal["higher", "lower"] | None
    reads: Callable[[Sequence[Reply]], Iterable[object]] = valid_answers


@dataclass(frozen=True, eq=False, repr=False)
class Suite(ABC, Generic[_S, _C]):
    """The base of `RoutingSuite` and `PhrasingSuite`. The ratchet and the reports use only what is here."""

    kind: ClassVar[str]
    """As in NAME.routing.yaml. It is also the marker of the suite's tests."""
    spec_model: ClassVar[type[Spec]]
    case_model: ClassVar[type[Case]]
    answer_model: ClassVar[type[Answer]]
    file_keys: ClassVar[Mapping[str, Any]] = {}
    """The keys that point at other files and that the spec does not hold, with their types for the JSON Schema."""
    routers_key: ClassVar[str] = "routers"
    headline_name: ClassVar[str]
    label_check: ClassVar[str | None] = None
    """If answers have labels, the check that a wrong one fails."""
    method: ClassVar[str | None] = None
    """The method that is called, if the fixture's value has it."""
    batch_method: ClassVar[str | None] = None
    optional_inputs: ClassVar[Mapping[str, Callable[[], object]]] = {}
    """The arguments that a router gets if its signature names them, and their empty values."""

    path: Path
    spec: _S
    cases: Mapping[str, _C]
    """By id, in the order of the file. The variants of a case follow it."""
    places: Mapping[str, Place] = field(default_factory=dict)
    """Where each case is written."""
    notes: list[str] = field(default_factory=list)
    """What the user should know about their files, though it stops nothing."""
    details: list[str] = field(default_factory=list)
    """How the files were read, for those who want to know."""
    own_checks: Sequence[Check] = ()
    own_metrics: Sequence[OwnMetric] = ()
    variants: Sequence[str] = ()
    """The names of the suite's variants."""
    drafts: Sequence[Mapping[str, Any]] = ()
    """The rows that have `unreviewed`, and so are no cases yet. Only their inputs are kept."""
    known_labels: Collection[str] = ()
    """Those that are declared, or that a case expects."""
    in_steps: bool = False
    """Whether a sample may take several calls."""
    other_fixtures: Sequence[str] = ()
    """Those that a sample needs beside the router. Their state belongs to one case at a time."""
    seed_sources: int = 0
    """How many the key `seeds` names."""
    heldout: Heldout | None = None
    """How the cases are held against the seeds, in a kind of suite that has any."""

    @property
    def has_heldout_check(self) -> bool:
        """With nothing to be held out from, it would be a check that cannot fail."""
        return self.heldout is not None and (self.seed_sources > 0 or self.spec.sealed)

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def routers(self) -> tuple[str, ...]:
        """The names of the fixtures under test."""
        return tuple(getattr(self.spec, self.routers_key))

    @cached_property
    def written(self) -> Mapping[str, _C]:
        """The cases without their variants. These alone count in a score."""
        if not self.variants:
            return self.cases
        return {case.id: case for case in self.cases.values() if not case.variant}

    # Running a case

    def inputs(self, case: _C) -> Mapping[str, Any]:
        """What a router may get: the case's inputs, and any that the suite adds."""
        return case.inputs()

    def run_case(self, case: _C, call: CallRouter, fixtures: Sequence[Any], replies: list[Reply]) -> None:
        """Take one sample. It adds to `replies` call by call, so that an error keeps those before it."""
        replies.append(call(self.inputs(case)))

    @abstractmethod
    def read_answer(self, value: object) -> Answer:
        """Read whatever a router returned, or raise RouterError."""

    # Checking a sample

    @abstractmethod
    def built_in_checks(self) -> Iterable[Check]: ...

    @cached_property
    def checks(self) -> list[Check]:
        """Those that apply to at least one case."""
        every = [*self.built_in_checks(), *self.own_checks]
        return [check for check in every if any(map(check.applies, self.cases.values()))]

    @cached_property
    def harmful_checks(self) -> frozenset[str]:
        return frozenset(check.name for check in self.checks if check.harmful)

    def verdict(self, case: _C, replies: Sequence[Reply], failed: tuple[str, ...]) -> Verdict:
        return Verdict(failed=failed, fallback=any(reply.answer.fallback for reply in replies))

    def check_run(self, results: Results, everyone: Sequence[Results]) -> Iterable[GateResult | str]:
        """What else must hold for one router's run as a whole. A text is a warning."""
        return ()

    def check_heldout(self, root: Path) -> HeldoutResult | None:
        return None

    def check_training(self, data: TrainingData) -> HeldoutResult | None:
        """The same for what a router says that it has learned from. None if that adds nothing."""
        return None

    # Metrics

    @abstractmethod
    def built_in_metrics(self) -> Iterable[Metric]:
        """Beside those that every kind has."""

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """By name, in the order of the summary's table."""
        every = list(self.built_in_metrics())
        for check in self.own_checks:
            every.append(count(check.name, check.name, fails(check.name)))
        for own in self.own_metrics:
            every.append(mean(own.name, own.name, partial(_own_value, own.name), better=own.better))
        every.extend(shared_metrics(self.spec))

        by_name: dict[str, Metric] = {}
        for metric in every:
            by_name.setdefault(metric.name, metric)
        return by_name | {check.name: replace(by_name[check.name], is_total=True) for check in self.own_checks}

    @property
    def headline(self) -> Metric:
        """The rate that says whether a case was got right."""
        return self.metrics[self.headline_name]

    def is_right(self, verdict: Verdict) -> bool:
        holds = self.headline.holds
        return holds is not None and holds(verdict)

    # Comparing with a baseline

    def baseline_path(self, router: str) -> Path:
        return self.path.parent / "baselines" / f"{self.name}.{router}.jsonl"

    def baselines(self) -> dict[str, Path]:
        """The baselines that are stored for this suite, by router."""
        return {path.stem.rpartition(".")[2]: path for path in baselines_of(self.path)}

    def new_problems(self, old: Verdict, new: Verdict) -> frozenset[Problem]:
        """Those that make one answer to a case worse than another."""
        return new.problems - old.problems

    def terms(self, case: _C) -> Terms:
        # A harmful check applies wherever a tool is mutating, and that is a term of its own.
        checks = [check for check in self.checks if check.applies(case) and not check.harmful]
        return Terms(frozenset(Term("check", check.name) for check in checks))

    # Describing cases and answers

    def expected_label(self, case: _C) -> str | None:
        return None

    def describe_expected(self, case: _C) -> str | None:
        return None

    def explain_miss(self, case: _C, observation: Observation) -> Iterable[tuple[str, str]]:
        """Why a sample may have missed, as titled lines. It may be slow: only what is shown asks for it."""
        return ()

    def mark_answer(self, case: _C, observation: Observation) -> Sequence[Piece]:
        """A sample's answers on one line, with their wrong parts marked."""
        text = " → ".join(describe_answer(reply.answer) for reply in observation.replies)
        return marked(text, [failure.word for failure in observation.failures if failure.word])


AnySuite = Suite[Any, Any]


def _own_value(name: str, observation: Observation) -> float | None:
    return observation.values.get(name) if observation.values else None
