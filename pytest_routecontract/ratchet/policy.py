"""The rules that one router is held to: its baseline, what its suite asks for, and what the run was told to do."""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import Any

from ..core.cases import split_variant_id
from ..core.checks import Verdict
from ..core.metrics import Metric
from ..core.secrets import HIDDEN
from ..core.spec import Gate, Noise, fixture_of
from ..core.suite import AnySuite
from ..suites.discovery import kind_of_suite
from .baseline import Baseline, Line
from .digests import digest, sealed_cases
from .noise import SAMPLES_IF_FLAKY


@dataclass(frozen=True)
class Options:
    update: bool = False
    accept: str | None = None
    strict: bool = False
    replay_only: bool = False

    @property
    def recording(self) -> bool:
        return self.update or self.accept is not None


def read_reason(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("say why, as the reason is stored in the baseline")
    if kind_of_suite(Path(text)) and " " not in text:
        raise argparse.ArgumentTypeError(f'{text!r} is a path. Give a reason first, as in --route-accept="why"')
    return text.strip()


class Mode(Enum):
    CASES = "cases"
    """No case may get worse."""
    TOTALS = "totals"
    """Cases may trade places, while the counts get no worse."""
    SEALED = "sealed"
    """The baseline has totals and a digest of the cases, and nothing about any one case."""


def mode_of(suite: AnySuite) -> Mode:
    if suite.spec.sealed:
        return Mode.SEALED
    return Mode(suite.spec.ratchet)


@dataclass(frozen=True)
class Policy:
    suite: AnySuite
    router: str
    stored: Baseline | None = None
    settings: Mapping[str, Any] | None = None
    """The router's own. None if they are not known."""
    options: Options = field(default_factory=Options)

    @cached_property
    def mode(self) -> Mode:
        return mode_of(self.suite)

    @property
    def accepting(self) -> bool:
        return self.options.accept is not None

    @property
    def ratcheted_gates(self) -> list[Gate]:
        """This router's gates that have `ratchet: true`."""
        return [gate for gate in self.suite.spec.gates if gate.ratchet and gate.binds(fixture_of(self.router))]

    # The baseline

    @cached_property
    def baseline(self) -> Baseline | None:
        """The stored one, if it can be compared."""
        if self.mismatch:
            return None
        return self.stored

    def line(self, case_id: str) -> Line | None:
        if self.baseline is None:
            return None
        return self.baseline.lines.get(case_id)

    @cached_property
    def lost_cases(self) -> dict[str, Line]:
        """By id, the baseline's lines whose cases have left the suite."""
        if self.baseline is None:
            return {}
        return {case_id: self.baseline.lines[case_id] for case_id in lost_cases(self.suite, self.baseline)}

    @cached_property
    def mismatch(self) -> str | None:
        """Why the stored baseline is not this router's on this set of cases."""
        if self.stored is None:
            return None
        if self.settings is not None:
            was, now = self.stored.settings.get("family"), self.settings.get("family")
            if was != now and HIDDEN not in str(was):
                return f"the router's family was {was!r} and is now {now!r}"

        seal = self.stored.seal
        if self.mode is not Mode.SEALED:
            return "the suite was sealed, and is now open" if seal else None
        if seal is None:
            return "the suite was open, and is now sealed"
        if any(name.endswith("_misses") and name not in self.suite.metrics for name in seal.totals):
            return "a variant was taken out of the sealed suite"
        if seal.digest != digest(sealed_cases(self.suite)):
            return "the sealed set was edited"
        return None

    # Noise

    @cached_property
    def noise(self) -> Noise | None:
        """What the suite's key `noisy` says of this router."""
        noise: Noise | None = self.suite.spec.noisy.get(fixture_of(self.router))
        return noise

    @cached_property
    def noisy(self) -> bool:
        """Whether a change has to be told from chance."""
        return self.baseline is not None and (self.noise is not None or self.baseline.repeats > 1)

    @property
    def drift(self) -> float:
        return self.noise.drift if self.noise else 0.0

    def repeats(self, wanted: int) -> int:
        """The ordinary samples of each case, given --route-repeats."""
        if self.noise and self.options.recording:
            return max(wanted, self.noise.repeats)
        return wanted

    @property
    def repeats_to_record(self) -> int:
        if self.noise:
            return self.noise.repeats
        return self.stored.repeats if self.stored else 1

    def samples_to_record(self, line: Line | None, verdicts: Sequence[Verdict]) -> int:
        """A flaky case needs more than the others."""
        was_flaky = line is not None and len(set(line.verdicts)) > 1
        if self.noise and (was_flaky or len(set(verdicts)) > 1):
            return max(self.repeats_to_record, SAMPLES_IF_FLAKY)
        return self.repeats_to_record


def totals_of(suite: AnySuite) -> list[Metric]:
    """The counts that must hold when the ratchet is not by case."""
    return [metric for metric in suite.metrics.values() if metric.is_total]


def lost_cases(suite: AnySuite, baseline: Baseline) -> list[str]:
    """The ids of the entries whose tests were deleted.

    Variants come and go with their case and its wording. Only taking one out of `variants` deletes them.
    """
    lost = []
    for case_id in baseline.lines:
        original, variant = split_variant_id(case_id)
        is_dropped = variant not in suite.variants and original in suite.cases
        if case_id not in suite.cases and (variant is None or is_dropped):
            lost.append(case_id)
    return lost
