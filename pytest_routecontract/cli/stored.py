"""Reading stored observations back, beside the suites as they are today."""

import argparse
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import ConfigDict, Field, NonNegativeFloat, NonNegativeInt, TypeAdapter, ValidationError, with_config
from typing_extensions import Required, TypedDict

from ..core.cases import split_variant_id
from ..core.checks import HeldoutResult
from ..core.english import counted, few
from ..core.errors import InputError, Place, RouterError, suggest
from ..core.files import json_lines
from ..core.secrets import public_settings, redact
from ..core.spec import fixture_of
from ..core.suite import AnySuite
from ..ratchet.run import ObservedRouter, ObservedSuite, Selection, side_of
from ..ratchet.side import Side
from ..report.files import OBSERVATIONS
from ..report.observations import observation_from_json, read_offered_tools
from ..suites.discovery import find_suites
from ..suites.load import load_suite
from .stored_summary import Result, RouterName, RunSummary, merged

_LAX = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


@with_config(_LAX)
class _Step(TypedDict, total=False):
    answer: Required[Any]
    latency_ms: NonNegativeFloat | None
    ok: bool
    result: Any


@with_config(_LAX)
class _Record(TypedDict, total=False):
    suite: Required[str]
    router: Required[RouterName]
    case: Required[str]
    repeat: NonNegativeInt
    input: dict[str, Any] | None
    answer: Any
    latency_ms: NonNegativeFloat | None
    ok: bool
    result: Any
    then: list[_Step]
    error: str | None
    contended: bool
    extra: bool
    retried: bool
    resampled: bool
    warnings: list[str]
    changes: list[str]
    heldout: list[HeldoutResult]
    requests: dict[str, NonNegativeInt]
    settings: dict[str, Any] | None
    path: str
    shard: Annotated[str, Field(pattern=r"^[1-9]\d*/[1-9]\d*$")]


def add_suite_option(parser: argparse.ArgumentParser) -> None:
    purpose = "a suite file that the observations name; by default it is looked for under this folder"
    parser.add_argument("--suite", type=Path, action="append", default=[], metavar="FILE", help=purpose)


def observations_file(path: Path) -> Path:
    if path.name == "summary.json":
        return path.with_name(OBSERVATIONS)
    return path / OBSERVATIONS if path.is_dir() else path


class StoredRun:
    """One run, from one file or from one for each shard."""

    def __init__(self, paths: Sequence[Path], suites: Sequence[Path]) -> None:
        self.runs: dict[Path, ObservedSuite] = {}
        self._suites = suites
        self._by_name: dict[tuple[str, str | None], ObservedSuite] = {}
        self._recorded_as: dict[Path, str] = {}
        self._seen: dict[tuple[Path, str, str, int], Place] = {}
        self._shards: set[str] = set()
        self._changed: dict[Path, dict[str, None]] = defaultdict(dict)
        self._unknown: dict[Path, dict[str, None]] = defaultdict(dict)
        self._suite_at = cache(load_suite)
        self._sealed: dict[AnySuite, dict[str, None]] = {}
        """The sealed suites that ran, each with the routers that failed it."""

        selections = []
        for file in map(observations_file, paths):
            self._summary, self._by_name = RunSummary(file), {}
            self._read_observations(file)
            for result in self._summary.results:
                self._add_unobserved(result)
            selections.append(self._summary.selection() or Selection([path.resolve() for path in suites or [Path()]]))
        self.selection = merged(selections)
        if not self._seen:
            raise InputError(paths[0], "there are no observations here. Run pytest with --route-report=DIR.")

    def _read_observations(self, file: Path) -> None:
        adapter = TypeAdapter(_Record)
        for place, raw in json_lines(file, "If its run was killed, delete the line."):
            try:
                self._add(adapter.validate_python(raw), place)
            except ValidationError as error:
                first = error.errors()[0]
                raise InputError(place, f"`{first['loc'][0]}`: {first['msg']}. Mend this observation.") from None
            except RouterError as error:
                raise InputError(place, f"the router {error}") from None

    def _add_unobserved(self, result: Result) -> None:
        """A skipped router and a sealed suite have no observation, and only the summary tells of them."""
        is_observed = any(name == result.suite for name, _ in self._by_name)
        if is_observed and result.skipped is None:
            return
        if result.skipped is None and not result.failed and not self._recorded_files(result.path):
            return  # it passed, and is not in this checkout
        suite = self._suite_at(self._find_suite(result.suite, result.path, Place(self._summary.path)))
        if result.skipped is not None:
            if fixture_of(result.router) in suite.routers:
                self._run_on(suite).router(result.router).skipped = result.skipped
        elif suite.spec.sealed:
            failed = self._sealed.setdefault(suite, {})
            if result.failed:
                failed[result.router] = None
        elif result.failed:
            self._run_on(suite)

    def _add(self, record: _Record, place: Place) -> None:
        run = self._run_of(record, place)
        suite, name, case_id = run.suite, record["router"], record["case"]
        if fixture_of(name) not in suite.routers:
            raise InputError(place, f"{suite.name} has no router {name!r}. {suggest(name, suite.routers)}")
        if "answer" not in record and not record.get("error"):
            raise InputError(place, "this observation has neither an `answer` nor an `error`. Give it one.")
        first = self._seen.setdefault((suite.path, name, case_id, record.get("repeat", 0)), place)
        if first is not place:
            raise InputError(place, f"this sample is in {first} too. Give each file once, and each repeat its number.")
        if "shard" in record:
            self._shards.add(record["shard"])
        router = run.router(name)
        _take_settings(name, router, record.get("settings"), place)
        read_offered_tools(suite, record)
        if case_id not in suite.cases:
            self._unknown[suite.path][case_id] = None
        elif _has_changed(record.get("input"), suite.cases[case_id].inputs()):
            self._changed[suite.path][case_id] = None
        else:
            samples = router.observations.setdefault(case_id, [])
            if record.get("extra") and not samples:
                problem = "an `extra` sample must follow an ordinary one of its case"
                raise InputError(place, f"{problem}. Move it, or unmark it.")
            record["error"] = redact(record["error"]) if record.get("error") else None
            samples.append(observation_from_json(suite, record))

    def _run_of(self, record: _Record, place: Place) -> ObservedSuite:
        name, recorded_path = record["suite"], record.get("path")
        if (name, recorded_path) in self._by_name:
            return self._by_name[name, recorded_path]

        path = self._find_suite(name, recorded_path, place)
        if recorded_path:
            twin = self._recorded_as.setdefault(path, recorded_path)
            if twin != recorded_path:
                raise InputError(place, f"{twin} and {recorded_path} would be scored as one suite. Leave out --suite.")
        suite = self._suite_at(path)
        if suite.spec.sealed:
            raise InputError(path, "this suite is sealed. It is scored only by pytest --route-sealed.")
        self._by_name[name, recorded_path] = self._run_on(suite)
        return self._by_name[name, recorded_path]

    def _run_on(self, suite: AnySuite) -> ObservedSuite:
        return self.runs.setdefault(suite.path, ObservedSuite(suite))

    @cached_property
    def _suites_here(self) -> list[Path]:
        return find_suites(Path.cwd())

    def _recorded_files(self, path: str) -> list[Path]:
        return [folder / path for folder in self._summary.folders if (folder / path).is_file()]

    def _find_suite(self, name: str, path: str | None, place: Place) -> Path:
        def named(suites: Sequence[Path]) -> list[Path]:
            return [suite for suite in suites if name in (suite.stem, suite.name, suite.stem.rpartition(".")[0])]

        recorded = self._recorded_files(path or name)
        given = named(self._suites)
        if len(given) > 1:
            given = [suite for suite in given if recorded and suite.resolve() == recorded[0].resolve()] or given
        found = given or recorded[:1] or named(self._suites_here)
        if len(found) != 1:
            how_many = f"{len(found)} suites are" if found else "no suite is"
            raise InputError(place, f"{how_many} named {name!r} under this folder. Name its file with --suite.")
        return found[0].resolve()

    def problems(self) -> list[str]:
        """Why these answers cannot stand for today's suites."""
        largest = max(len(run.suite.written) for run in self.runs.values())  # any shards past this have no case
        problems = [f"shard {shard} is missing" for shard in _missing(self._shards, largest)]
        problems += [f"the pytest-split group {group} is missing" for group in _missing(self.selection.groups)]
        for path, run in self.runs.items():
            suite = run.suite
            observed = [router.observations for router in run.routers.values() if router.skipped is None]
            unanswered = [case for case in suite.cases if any(case not in samples for samples in observed)]
            # An id that was derived from the input changes with it: the old one is unknown, the new one unanswered.
            changed = [*self._changed[path], *(self._unknown[path] if unanswered else ())]
            changed = list(dict.fromkeys(split_variant_id(one)[0] for one in changed))
            if changed:
                how_many = counted(len(changed), "case")
                problems.append(f"{suite.name}: the input has changed in {how_many} ({few(changed)}). Run them again.")
            elif unanswered and self._shards and not problems:
                problems.append(f"{suite.name}: no shard has {counted(len(unanswered), 'case')} ({few(unanswered)})")
        return problems

    def omissions(self, *, with_answers: bool) -> list[str]:
        """What the run had that its score would leave out. Unlike a problem, this does not keep it from recording."""
        found = [f"{Place(path)} could not be collected in this run" for path in self.selection.not_loaded]
        for path, ids in self._unknown.items():
            if ids and with_answers:
                remedy = "Run the suite again, or use --route-accept if you deleted them."
                found.append(f"{Place(path)} lacks {counted(len(ids), 'case')} with an answer ({few(ids)}). {remedy}")
        for suite, routers in self._sealed.items():
            found += [f"{suite.name} is sealed, and {router} failed it in pytest" for router in routers]
            heldout = suite.check_heldout(Path.cwd())
            if heldout and heldout.fails:
                found.append(f"{suite.name} is sealed, and {counted(len(heldout.leaks), 'case')} of it leaked")
        return found


def _missing(parts: Collection[str], last: int | None = None) -> list[str]:
    """Of parts such as 2/3, those that complete the set, up to the number `last`."""
    missing = []
    for total in sorted({int(part.partition("/")[2]) for part in parts}):
        every = [f"{number}/{total}" for number in range(1, min(total, last or total) + 1)]
        missing += [part for part in every if part not in parts]
    return missing


def stored_sides(path: Path, suites: Sequence[Path]) -> list[Side]:
    """Each router's answers in a run."""
    stored = StoredRun([path], suites)
    problems = stored.problems()
    if problems:
        raise InputError(path, problems[0])
    routers = [(run.suite, name, router) for run in stored.runs.values() for name, router in run.routers.items()]
    return [side_of(suite, name, router) for suite, name, router in routers if router.observations]


def names_of(sides: Sequence[Side]) -> str:
    return ", ".join(f"{side.router} on {side.suite.name}" for side in sides) or "no router"


def _take_settings(name: str, router: ObservedRouter, settings: Mapping[str, Any] | None, place: Place) -> None:
    if settings is not None:
        settings = public_settings(settings)
        if router.settings not in (None, settings):
            raise InputError(place, f"{name} has other settings here than before. Score each run by itself.")
        router.settings = settings


def _has_changed(stored: Mapping[str, Any] | None, today: Mapping[str, Any]) -> bool:
    if stored is None or stored == today:
        return False
    # Another harness may store the text as its file has it, and the parts that are empty.
    tidy = {key: value for key, value in stored.items() if value or key in today}
    text = tidy.get("text")
    if isinstance(text, str):
        tidy["text"] = unicodedata.normalize("NFC", text).strip()
    return tidy != today
