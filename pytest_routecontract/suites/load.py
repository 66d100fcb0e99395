"""Loading a suite file, with all that it points at."""

import keyword
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from .. import KINDS
from ..core.cases import Case
from ..core.errors import InputError, Place, Where, conceal, suggest
from ..core.metrics import Metric, Unit
from ..core.secrets import loaded_suites
from ..core.spec import Gate, Spec
from ..core.suite import AnySuite
from ..sources.documents import parse_document
from ..sources.files import read_text
from ..sources.untyped import Map, as_text, is_null, locate, validate
from .cases import read_cases
from .discovery import is_foreign, kind_of_suite, suites_named
from .own_code import with_own_code

_S = TypeVar("_S", bound=Spec)
_C = TypeVar("_C", bound=Case)

# Judged by the text, because a mistake may keep the file from being parsed.
_MAY_BE_SEALED = re.compile(r"""(?<!# )\bsealed["']?\s*:(?!\s*false)""")


@dataclass
class ParsedSuite:
    """A parsed suite file, from which the `load` function of its kind makes a suite."""

    path: Path
    document: Map
    may_be_empty: bool = False
    drafts: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    details: list[str] = field(default_factory=list)

    def where(self, *keys: str | int) -> Place:
        return locate(self.document, keys, Place(self.path, 1))

    def read_spec(self, model: type[_S], file_keys: Iterable[str] = ()) -> _S:
        read_elsewhere = ("cases", *file_keys)
        values: dict[str, Any] = {}
        for key, value in self.document.items():
            if key in read_elsewhere or key == "$schema" or (is_null(value) and key in model.model_fields):
                continue
            try:
                values[key] = as_text(value)
            except ValueError as error:
                raise InputError(self.where(key), f"in `{key}`, {error}") from None
        return validate(model, values, self.document, self.where(), read_elsewhere)

    def read_cases(self, model: type[_C], declared: Collection[str] = ()) -> tuple[dict[str, _C], dict[str, Place]]:
        """The cases and their places, by id. `declared` has the labels that the suite lists."""
        written = self.document.get("cases")
        found = read_cases(model, written, self.where("cases"), declared, may_be_empty=self.may_be_empty)
        self.drafts += found.drafts
        self.notes += found.notes
        self.details += found.details
        return found.cases, found.places


def load_suite(path: Path, *, may_be_empty: bool = False) -> AnySuite:
    """Read and check a suite and its cases. Its seeds are read when they are first needed."""
    kind = kind_of_suite(path)
    if kind is None:
        raise InputError(path, "this is no suite. Name it NAME.routing.yaml or NAME.phrasing.yaml (or .yml, or .json)")
    text = read_text(path)
    for twin in suites_named(path.parent, path.stem):
        if not twin.samefile(path) and not is_foreign(twin):
            raise InputError(path, f"this suite and {twin.name} would share their baselines. Rename one")
    if not _MAY_BE_SEALED.search(text):
        return _load(text, path, kind, may_be_empty=may_be_empty)

    from ..core.silence import silence

    try:
        with silence():  # a user's source or variant may print what it is given
            return _load(text, path, kind, may_be_empty=may_be_empty)
    except InputError as error:
        raise InputError(error.place, conceal(error.message)) from None


def _load(text: str, path: Path, kind: str, *, may_be_empty: bool) -> AnySuite:
    document = parse_document(text, path, is_json=path.suffix.lower() == ".json")
    if not isinstance(document, Map):
        raise InputError(Place(path, 1), "a suite is a mapping with the key `cases`. Start it with `cases:`")
    file = ParsedSuite(path, document, may_be_empty)
    suite = with_own_code(import_module(KINDS[kind]).load(file), file.where)
    if file.drafts:
        suite = replace(suite, drafts=file.drafts)
    check_keys(suite, file.where)
    loaded_suites.add(suite)
    return suite


def check_keys(suite: AnySuite, where: Where) -> None:
    key = suite.routers_key
    for index, name in enumerate(suite.routers):
        check_fixture_name(name, where(key, index))
        if name in suite.routers[:index]:
            raise InputError(where(key, index), f"{name!r} is in `{key}` twice. Remove one")
    for key, names in (("prices", suite.spec.prices), ("noisy", suite.spec.noisy), ("replay", suite.spec.replay)):
        for name in names:
            _check_router(key, name, suite, where(key, name))
    if not suite.cases:  # only `draft` loads such a suite, and its gates have nothing to be checked against yet
        return
    for index, gate in enumerate(suite.spec.gates):
        _check_gate(gate, suite, lambda *keys, index=index: where("gates", index, *keys))


def check_fixture_name(name: str, place: Place) -> None:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise InputError(place, f"{name!r} cannot name a pytest fixture. Use the name of the fixture's function")


def _check_router(key: str, name: str, suite: AnySuite, place: Place) -> None:
    if name not in suite.routers:
        problem = f"`{key}` takes a fixture's name, and the suite does not list {name!r}"
        raise InputError(place, f"{problem}. {suggest(name, suite.routers)}")


def _check_gate(gate: Gate, suite: AnySuite, where: Where) -> None:
    for key, name in (("router", gate.router), ("against", gate.against)):
        if name is not None:
            _check_router(key, name, suite, where(key))
    if not any(map(gate.binds, suite.routers)):
        raise InputError(where("against"), f"there is nothing to compare with {gate.against!r}. List another beside it")
    if gate.ratchet and suite.spec.sealed:
        raise InputError(where("ratchet"), "a sealed suite's totals are ratcheted already. Remove `ratchet: true`")
    covered = _covered(gate, list(suite.cases.values()), where)
    # Stages are known only once a router has answered.
    if gate.each not in (None, "stage") and not _values(gate.each, covered):
        raise InputError(where("each"), f"no case under the gate has a {gate.each}. Give them one, or remove `each`")
    # A count of no cases is 0, and a rate of none is nothing.
    metrics = {
        name: metric
        for name, metric in suite.metrics.items()
        if metric.unit is Unit.CASES or any(map(metric.applies, covered))
    }
    if gate.metric not in metrics:
        kinds = [repr(metric) for metric in metrics if f"_{gate.metric.lower()}_" in f"_{metric}_"]
        hint = f"Did you mean {' or '.join(kinds)}?" if kinds else suggest(gate.metric, metrics)
        raise InputError(where("metric"), f"the gate's cases have no metric {gate.metric!r}. {hint}")
    _check_bounds(gate, metrics[gate.metric], where)


def _check_bounds(gate: Gate, metric: Metric, where: Where) -> None:
    bounds = [bound for bound in (gate.min, gate.max, gate.slack) if bound is not None]
    if metric.unit.is_fraction and max(bounds) > 1:
        raise InputError(where(), f"{gate.metric} runs from 0 to 1. Write 80% as 0.8")
    for bound in bounds:
        if "/" in f"{bound}" and metric.unit is Unit.CASES:
            remedy = "Write a whole number, or use a metric that is a rate"
            raise InputError(where(), f"{gate.metric} is a count, and {bound} is a share. {remedy}")
    if metric.unit is not Unit.NUMBER and min(bounds) < 0:
        raise InputError(where(), f"{gate.metric} is never negative. Correct the bound")
    if metric.better is None and (gate.ratchet or gate.against):
        remedy = f"Say so under `metrics`, as in {{from: FILE.py:{gate.metric}, better: lower}}"
        raise InputError(where(), f"the gate needs to know whether higher or lower is better. {remedy}")
    if gate.ratchet and not metric.in_baseline and metric.unit not in (Unit.MILLISECONDS, Unit.NUMBER):
        raise InputError(where(), f"a baseline does not record {gate.metric}. Use `min` or `max`")


def _covered(gate: Gate, cases: list[Case], where: Where) -> list[Case]:
    if not gate.filters:
        return cases
    covered = [case for case in cases if gate.covers(case)]
    if covered:
        return covered
    for facet, value in gate.filters:
        values = _values(facet, cases)
        if value not in values:
            raise InputError(where(facet), f"no case has the {facet} {value!r}. {suggest(value, values)}")
    both = " and ".join(f"the {facet} {value!r}" for facet, value in gate.filters)
    raise InputError(where(), f"no case has {both} together. Widen the gate, or add such a case")


def _values(facet: str, cases: Sequence[Case]) -> set[str]:
    return {value for case in cases for name, value in case.facets() if name == facet}
