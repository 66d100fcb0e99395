"""One side of a comparison: a router's answers, and the contract that they were held to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import NonNegativeFloat, PositiveInt

from ..core.checks import Verdicts
from ..core.metrics import Measure, Results
from ..core.observations import Observation, Sample
from ..core.spec import Gate, Noise, fixture_of
from ..core.suite import AnySuite


class FigureKey(NamedTuple):
    metric: str
    stage: str | None = None

    def __str__(self) -> str:
        return f"{self.metric} in stage {self.stage}" if self.stage else self.metric


class CaseFigures(NamedTuple):
    """What one case measured, for the gates that ratchet a figure such as a cost."""

    input: str
    """A digest of the input that it was measured on. Empty if the values are a share of a whole slice's figure."""
    values: Mapping[FigureKey, tuple[float, ...]]
    """A value for each sample."""


class Seal(NamedTuple):
    """What a baseline has of a sealed suite, in place of its cases."""

    digest: str
    repeats: PositiveInt
    totals: Mapping[str, tuple[NonNegativeFloat, NonNegativeFloat]]
    """For each ratcheted metric, the count of one pass over the set: its mean and its variance."""


@dataclass(frozen=True)
class Side:
    """A run or a baseline. A baseline does not hold its contract, so it has today's suite unless git gives its own."""

    suite: AnySuite = field(compare=False)
    router: str = field(default="", compare=False)
    verdicts: Mapping[str, Verdicts] = field(default_factory=dict)
    """By case id, those that are scored."""
    settings: Mapping[str, Any] | None = None
    """None if they are not known."""
    figures: Mapping[str, CaseFigures] = field(default_factory=dict)
    seal: Seal | None = None
    tools: tuple[str, ...] = ()
    """Those that the router's requests offered, and that the suite does not list."""
    reasons: Mapping[str, str] = field(default_factory=dict)
    """By case id, why its verdicts were accepted."""
    samples: Mapping[str, Sequence[Observation]] = field(default_factory=dict)
    """By case id, all that a run observed, with the extra samples."""

    @staticmethod
    def of_run(suite: AnySuite, router: str, samples: Mapping[str, Sequence[Observation]]) -> "Side":
        verdicts = {case_id: tuple(one.verdict for one in case if not one.extra) for case_id, case in samples.items()}
        return Side(suite, router, verdicts, samples=samples)

    @property
    def complete(self) -> bool:
        return self.verdicts.keys() >= self.suite.cases.keys() or bool(self.seal and not self.samples)

    @cached_property
    def written(self) -> list[str]:
        """The ids of its cases, in the suite's order and without the variants, which count in no score."""
        return [case_id for case_id in self.suite.written if case_id in self.verdicts]

    @cached_property
    def results(self) -> Results:
        return self.results_on(self.written)

    def results_on(self, ids: Iterable[str]) -> Results:
        """These cases as a metric reads them. Those with no answer are left out."""
        ids = [case_id for case_id in ids if case_id in self.verdicts]
        samples = [self.samples[case_id] for case_id in ids if case_id in self.samples]
        return Results(
            self.router,
            [self.suite.cases[case_id] for case_id in ids],
            [self.verdicts[case_id] for case_id in ids],
            [[one for one in case if not one.extra] for case in samples],
            related=self.verdicts,
            extra=[one for case in samples for one in case if one.extra],
        )

    @cached_property
    def errors(self) -> list[str]:
        return [case_id for case_id, case in self.samples.items() if any(one.verdict.errored for one in case)]

    def by_label(self, metric: str) -> Mapping[str, Measure]:
        found = self.suite.metrics.get(metric)
        return found.by_label(self.results) if found and found.by_label else {}

    @cached_property
    def labels(self) -> Mapping[str, Measure]:
        """The labels and tools that are declared, offered or expected. The value is 1 for each with no passing case."""
        return self.by_label("unguarded")

    @property
    def ratcheted_gates(self) -> list[Gate]:
        return [gate for gate in self.suite.spec.gates if gate.ratchet and gate.binds(fixture_of(self.router))]

    @cached_property
    def noise(self) -> Noise | None:
        """What the suite's key `noisy` says of this router."""
        noise: Noise | None = self.suite.spec.noisy.get(fixture_of(self.router))
        return noise

    @cached_property
    def is_steady(self) -> bool:
        """Whether that key says `false`."""
        return self.noise is None and fixture_of(self.router) in self.suite.spec.noisy

    def varies(self, samples: Iterable[Sample]) -> bool:
        """Whether these answers are of a kind that varies, as a chat model's do."""
        has_chats = any(sample.requests and sample.requests.chats for sample in samples)
        return self.noise is not None or (has_chats and not self.is_steady)

    @cached_property
    def repeats(self) -> int:
        """The fewest samples of a case that has several."""
        if self.seal:
            return self.seal.repeats
        return min((len(verdicts) for verdicts in self.verdicts.values() if len(verdicts) > 1), default=1)
