"""The committed record of how a router did on each case, and its file."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import (
    ConfigDict,
    Field,
    FiniteFloat,
    NonNegativeFloat,
    PositiveInt,
    TypeAdapter,
    ValidationError,
    with_config,
)
from typing_extensions import Required, TypedDict

from ..core.checks import Verdict
from ..core.errors import InputError, Place
from ..core.files import parse_json_lines, reading
from ..core.suite import AnySuite
from .migrations import migrate_baseline

VERSION = 3

_RESTORE = "Restore the file from version control, or mend that line."


class Line(NamedTuple):
    """One case in a baseline: a verdict for each sample."""

    verdicts: tuple[Verdict, ...]
    reason: str | None = None

    @property
    def problems(self) -> frozenset[str]:
        return frozenset().union(*[verdict.problems for verdict in self.verdicts])


class CaseFigures(NamedTuple):
    """What one case measured, for the gates that ratchet a figure such as a cost."""

    input: str
    """A digest of the input that it was measured on. Empty if the values are a share of a whole slice's figure."""
    values: Mapping[str, tuple[float, ...]]
    """By metric, a value for each sample."""


class Seal(NamedTuple):
    """What stands in for the lines of a sealed suite."""

    digest: str
    repeats: PositiveInt
    totals: Mapping[str, tuple[NonNegativeFloat, NonNegativeFloat]]
    """For each ratcheted metric, the count of one pass over the set: its mean and its variance."""


@dataclass(frozen=True)
class Baseline:
    settings: Mapping[str, Any] = field(default_factory=dict)
    lines: Mapping[str, Line] = field(default_factory=dict)
    seal: Seal | None = None
    reason: str | None = None
    figures: Mapping[str, CaseFigures] = field(default_factory=dict)
    """By case id."""
    fingerprints: Mapping[str, str] = field(default_factory=dict)
    """By case id. With these, a case whose id comes from its text keeps that id through a harmless edit."""
    tools: tuple[str, ...] = ()
    """Those that the router's requests offered, and that the suite does not list. A later run can tell a new one."""

    @cached_property
    def verdicts(self) -> Mapping[str, Sequence[Verdict]]:
        """Those of each line, by case id."""
        return {case_id: line.verdicts for case_id, line in self.lines.items()}

    @cached_property
    def repeats(self) -> int:
        """The commonest number of samples in a line."""
        if self.seal:
            return self.seal.repeats
        sizes = Counter(len(line.verdicts) for line in self.lines.values())
        return max(sizes, key=lambda number: (sizes[number], number), default=1)


# Reading

_STRICT = ConfigDict(extra="forbid")


@with_config(_STRICT)
class _Header(TypedDict, total=False):
    version: Required[int]
    settings: dict[str, Any]
    tools: tuple[str, ...]
    sealed: Seal
    reason: str


@with_config(_STRICT)
class _Answer(TypedDict, total=False):
    count: Annotated[PositiveInt, Field(le=100_000)]
    label: str
    failed: Required[tuple[str, ...]]
    tolerated: bool
    fallback: bool
    deferred: tuple[str, ...]
    wrong: tuple[str, ...]


@with_config(_STRICT)
class _Case(TypedDict, total=False):
    id: Required[str]
    answers: Required[Annotated[list[_Answer], Field(min_length=1)]]
    reason: str
    case: str
    input: str
    figures: dict[str, Annotated[tuple[FiniteFloat, ...], Field(min_length=1)]]


def read_baseline(path: Path, suite: AnySuite) -> Baseline | None:
    """None only if there is no such file: a damaged one is an error."""
    if not path.exists():
        return None
    with reading(path):
        return parse_baseline(path.read_bytes(), path, suite)


def parse_baseline(content: bytes, path: Path, suite: AnySuite) -> Baseline:
    if content.startswith(b"version https://git-lfs"):
        remedy = "Run `git lfs pull`. On GitHub, give actions/checkout `lfs: true`."
        raise InputError(path, f"this is a Git LFS pointer, and not the baseline. {remedy}")
    with reading(path):
        records = list(parse_json_lines(content.decode("utf-8-sig").split("\n"), path, _RESTORE))
    place, header = records[0] if records else (Place(path), {})
    if not isinstance(header.get("version"), int):
        raise InputError(place, f"this baseline has no header. {_RESTORE}")
    if header["version"] > VERSION:
        problem = f"this baseline has format version {header['version']}"
        raise InputError(place, f"{problem}. Upgrade pytest-routecontract to read it.")
    try:
        migrate_baseline(suite, header, [record for _, record in records[1:]])
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InputError(path, f"this baseline is damaged. {_RESTORE}") from None
    return _baseline(_validated(TypeAdapter(_Header), header, place), records[1:])


def _baseline(header: _Header, records: Sequence[tuple[Place, dict[str, Any]]]) -> Baseline:
    lines: dict[str, Line] = {}
    figures: dict[str, CaseFigures] = {}
    fingerprints: dict[str, str] = {}
    adapter = TypeAdapter(_Case)
    for place, record in records:
        case = _validated(adapter, _with_answers(record), place)
        case_id = case["id"]
        if case_id in lines:
            raise InputError(place, f"the case {case_id!r} has two lines, as after a merge. Keep one.")
        lines[case_id] = Line(tuple(_verdicts(case["answers"])), case.get("reason"))
        if "figures" in case:
            figures[case_id] = CaseFigures(case.get("input", ""), case["figures"])
        if "case" in case:
            fingerprints[case_id] = case["case"]
    return Baseline(
        settings=header.get("settings", {}),
        lines=lines,
        seal=header.get("sealed"),
        reason=header.get("reason"),
        figures=figures,
        fingerprints=fingerprints,
        tools=header.get("tools", ()),
    )


def _with_answers(record: dict[str, Any]) -> dict[str, Any]:
    """A line with one sample has the keys of its answer among its own."""
    if "answers" in record:
        return record
    own = {key: value for key, value in record.items() if key in _Case.__annotations__}
    answer = {key: value for key, value in record.items() if key not in own}
    return {**own, "answers": [answer]}


def _validated(adapter: TypeAdapter[Any], record: object, place: Place) -> Any:
    try:
        return adapter.validate_python(record)
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"this baseline is damaged at `{first['loc'][-1]}`: {first['msg']}"
        raise InputError(place, f"{problem}. {_RESTORE}") from None


def _verdicts(answers: list[Any]) -> Iterator[Verdict]:
    for answer in answers:
        count = answer.pop("count", 1)
        yield from [Verdict(**answer)] * count


# Writing


def render_baseline(baseline: Baseline) -> bytes:
    records = [_header_record(baseline)]
    records += [_case_record(baseline, case_id) for case_id in sorted(baseline.lines)]
    # Git cannot merge changes to lines that touch, so a blank line parts the records.
    text = "\n\n".join(json.dumps(record, ensure_ascii=False) for record in records)
    return f"{text}\n".encode(errors="backslashreplace")


def _header_record(baseline: Baseline) -> dict[str, Any]:
    header = {"version": VERSION, "settings": dict(sorted(baseline.settings.items()))}
    return header | _if_set(
        tools=baseline.tools, sealed=baseline.seal and baseline.seal._asdict(), reason=baseline.reason
    )


def _case_record(baseline: Baseline, case_id: str) -> dict[str, Any]:
    line, figures = baseline.lines[case_id], baseline.figures.get(case_id)
    record: dict[str, Any] = {"id": case_id}
    if len(line.verdicts) == 1:
        record |= _answer_record(line.verdicts[0])
    else:
        commonest_first = sorted(Counter(line.verdicts).items(), key=lambda pair: (-pair[1], repr(pair[0])))
        record["answers"] = [{"count": count, **_answer_record(verdict)} for verdict, count in commonest_first]
    record |= _if_set(reason=line.reason, case=baseline.fingerprints.get(case_id))
    if figures:
        record |= {"input": figures.input, "figures": dict(sorted(figures.values.items()))}
    return record


def _answer_record(verdict: Verdict) -> dict[str, Any]:
    record: dict[str, Any] = {} if verdict.label is None else {"label": verdict.label}
    record["failed"] = verdict.failed
    return record | _if_set(
        wrong=verdict.wrong, tolerated=verdict.tolerated, fallback=verdict.fallback, deferred=verdict.deferred
    )


def _if_set(**fields: object) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
