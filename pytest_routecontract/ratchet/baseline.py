"""The committed record of how a router did on each case, and its file."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    ConfigDict,
    Field,
    FiniteFloat,
    PositiveInt,
    TypeAdapter,
    ValidationError,
    with_config,
)
from typing_extensions import Required, TypedDict

from ..core.checks import Problem, Verdict
from ..core.errors import InputError, Place
from ..core.files import parse_json_lines, reading
from ..core.suite import AnySuite
from .migrations import migrate_baseline
from .side import CaseFigures, FigureKey, Seal, Side

VERSION = 4
"""It adds the key `wording` to a case's entry."""

_RESTORE = "Restore the file from version control, or mend that line."


@dataclass(frozen=True)
class Baseline(Side):
    reason: str | None = None
    """Why the whole of it was last accepted."""
    fingerprints: Mapping[str, str] = field(default_factory=dict)
    """By case id. With these, a case whose id comes from its text keeps that id when the text is corrected."""
    wordings: Mapping[str, str] = field(default_factory=dict)
    """By case id, the text that its variants were made from. So they stay the same, too."""
    has_private_text: bool = False
    """Whether its file has more than digests, so that the next update is to write it anew."""


# Reading

_STRICT = ConfigDict(extra="forbid")


@with_config(_STRICT)
class _Header(TypedDict, total=False):
    version: Required[int]
    settings: dict[str, Any]
    tools: tuple[str, ...]
    sealed: Seal
    has_private_text: bool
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
    wording: str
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
    return _baseline(suite, path, _validated(TypeAdapter(_Header), header, place), records[1:])


def _baseline(
    suite: AnySuite, path: Path, header: _Header, records: Sequence[tuple[Place, dict[str, Any]]]
) -> Baseline:
    entries: dict[str, Any] = {}
    adapter = TypeAdapter(_Case)
    for place, record in records:
        entry = _validated(adapter, _with_answers(record), place)
        if entry["id"] in entries:
            raise InputError(place, f"the case {entry['id']!r} has two entries, as after a merge. Keep one.")
        entries[entry["id"]] = entry

    def by_id(key: str) -> dict[str, Any]:
        return {case_id: entry[key] for case_id, entry in entries.items() if key in entry}

    return Baseline(
        suite,
        router_of(path),
        verdicts={case_id: tuple(_verdicts(answers)) for case_id, answers in by_id("answers").items()},
        settings=header.get("settings", {}),
        figures={case_id: _figures(entries[case_id]) for case_id in by_id("figures")},
        seal=header.get("sealed"),
        tools=header.get("tools", ()),
        reasons=by_id("reason"),
        reason=header.get("reason"),
        fingerprints=by_id("case"),
        wordings=by_id("wording"),
        has_private_text=header["has_private_text"],
    )


def router_of(baseline: Path) -> str:
    return baseline.stem.rpartition(".")[2]


def _figures(entry: _Case) -> CaseFigures:
    values = {FigureKey(*key.split(" in stage ", 1)): values for key, values in entry["figures"].items()}
    return CaseFigures(entry.get("input", ""), values)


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
        wrong = tuple(sorted(map(_read_problem, answer.pop("wrong", ()))))
        yield from [Verdict(**answer, wrong=wrong)] * count


# A wrong part is stored as `intent: missing pay#2`, or as `slots: pay#2.amount`.


def _read_problem(text: str) -> Problem:
    check, _, rest = text.partition(": ")
    if check == "intent":
        part, _, title = rest.partition(" ")
        return Problem.of_call(check, part, title)
    return Problem.of_argument(check, rest)


def _written_problem(problem: Problem) -> str:
    if problem.check == "intent":
        return f"intent: {problem.part} {problem.title}"
    return f"{problem.check}: {problem.path}"


# Writing


def render_baseline(baseline: Baseline) -> bytes:
    records = [_header_record(baseline)]
    records += [_case_record(baseline, case_id) for case_id in sorted(baseline.verdicts)]
    # Git cannot merge changes to lines that touch, so a blank line parts the records.
    text = "\n\n".join(json.dumps(record, ensure_ascii=False) for record in records)
    return f"{text}\n".encode(errors="backslashreplace")


def _header_record(baseline: Baseline) -> dict[str, Any]:
    # A header that changes for no reason could conflict with another branch's.
    header = {
        "version": VERSION if baseline.wordings else 3,
        "settings": dict(sorted((baseline.settings or {}).items())),
    }
    return header | _if_set(
        tools=baseline.tools, sealed=baseline.seal and baseline.seal._asdict(), reason=baseline.reason
    )


def _case_record(baseline: Baseline, case_id: str) -> dict[str, Any]:
    verdicts, figures = baseline.verdicts[case_id], baseline.figures.get(case_id)
    record: dict[str, Any] = {"id": case_id}
    if len(verdicts) == 1:
        record |= _answer_record(verdicts[0])
    else:
        commonest_first = sorted(Counter(verdicts).items(), key=lambda pair: (-pair[1], repr(pair[0])))
        record["answers"] = [{"count": count, **_answer_record(verdict)} for verdict, count in commonest_first]

    record |= _if_set(
        reason=baseline.reasons.get(case_id),
        case=baseline.fingerprints.get(case_id),
        wording=baseline.wordings.get(case_id),
    )
    if figures:
        record["input"] = figures.input
        record["figures"] = {str(key): figures.values[key] for key in sorted(figures.values, key=str)}
    return record


def _answer_record(verdict: Verdict) -> dict[str, Any]:
    record: dict[str, Any] = {} if verdict.label is None else {"label": verdict.label}
    record["failed"] = verdict.failed
    wrong = sorted(map(_written_problem, verdict.wrong))
    return record | _if_set(
        wrong=wrong, tolerated=verdict.tolerated, fallback=verdict.fallback, deferred=verdict.deferred
    )


def _if_set(**fields: object) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
