"""Turning what an earlier release stored into today's values, when it is read. Nothing else knows an old version."""

import math
import re
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from ..core.answers import Decision, Reply
from ..core.files import changing, locked
from ..core.secrets import public_settings
from ..core.spec import fixture_of
from ..core.suite import AnySuite
from .digests import digest, sealed_cases

_Record = dict[str, Any]


def migrate_baseline(suite: AnySuite, header: _Record, entries: Sequence[_Record]) -> None:
    """Change the records of a baseline's file in place."""
    # Until version 4, the settings had the text of a prompt and of a URL's path.
    settings = public_settings(header.get("settings", {}))
    header |= {"settings": settings, "has_private_text": settings != header.get("settings", {})}
    if header["version"] == 1:
        _renew_digest(suite, header)
        for entry in entries:
            _renew_failed_checks(suite, entry)
    # The narrowest slice comes first, so that a wider one can make up its own figure from its other cases.
    for name, figure in sorted(header.pop("figures", {}).items(), key=lambda pair: pair[1]["cases"]):
        _share_among_cases(suite, name, figure, entries)


# Version 1


def _renew_digest(suite: AnySuite, header: _Record) -> None:
    """It read YAML's `null` in a slot as text."""

    def as_then(value: object, in_slots: bool = False) -> object:
        if isinstance(value, dict):
            return {key: as_then(item, in_slots or key == "slots") for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [as_then(item, in_slots) for item in value]
        return "null" if value is None and in_slots else value

    if "sealed" in header and header["sealed"]["digest"] == digest(as_then(sealed_cases(suite))):
        header["sealed"]["digest"] = digest(sealed_cases(suite))


def _renew_failed_checks(suite: AnySuite, entry: _Record) -> None:
    """It checked the slots of a tolerated label, and had no check `wrong_action`, which the stored label decides."""
    case = suite.cases.get(entry["id"])
    for answer in entry.get("answers", [entry]):
        failed = set(answer["failed"])
        if answer.get("tolerated"):
            failed.discard("slots")
        for check in suite.checks:
            if failed and case and check.name == "wrong_action" and check.applies(case):
                failed.update(failure.check for failure in check.failures(case, [Reply(Decision(answer["label"]))]))
        answer["failed"] = sorted(failed)


# Version 2


def _share_among_cases(suite: AnySuite, name: str, figure: _Record, entries: Sequence[_Record]) -> None:
    """It had one ratcheted figure for a whole slice. Each case gets values that add up to that figure."""
    metric, _, scope = name.partition(" in ")
    stage = ""
    if scope.startswith("stage "):
        stage, _, scope = scope.partition(" in ")
    key = f"{metric} in {stage}" if stage else metric
    facets = {tuple(facet.split(" ", 1)) for facet in scope.split(", ") if facet}

    def is_in_slice(entry: _Record) -> bool:
        case = suite.written.get(entry["id"])
        return case is not None and not entry.get("input") and facets.issubset(case.facets())

    in_slice = [entry.setdefault("figures", {}) for entry in filter(is_in_slice, entries)]
    unset = [values for values in in_slice if key not in values]
    if not unset:
        return

    taken = math.fsum(fmean(values[key]) for values in in_slice if key in values)
    mean = (figure["value"] * len(in_slice) - taken) / len(unset)
    spread = math.sqrt(figure.get("variance", 0) * len(in_slice) / 2)
    alike = [mean - spread, mean + spread] if spread else [mean]
    for index, values in enumerate(unset):
        values[key] = figure.get("times", [])[index :: len(unset)] or alike


# A stored reason


def migrate_acceptance(record: _Record) -> _Record:
    """Version 1 had a sentence for each change."""
    if record.get("version", 1) != 1:
        return record
    changes = []
    for sentence in record.get("changes", ()):
        figure = re.match(r"(.+) (?:rose from|fell from|was reset)", sentence)
        variant = re.fullmatch(r"the variant (.+) was removed", sentence)
        if figure:
            changes += [("figure", figure[1]), ("measure", figure[1])]
        else:
            changes.append(("variant", variant[1]) if variant else ("baseline", ""))
    return record | {"version": 2, "changes": changes}


# The name of a router


def rename_files(suite: AnySuite, routers: Collection[str]) -> None:
    """Give the stored files of a router its name. `routers` are those that the suite's fixtures give today.

    The parameters of an autouse fixture were once part of every router's name, and later of none that had a baseline
    without them. So a router with no baseline takes the one that has its name with more or fewer parameters.
    """
    with locked(suite.path), changing(suite.path, "rename its baseline"):
        stored = suite.baselines()
        taken = set()
        for router in set(routers) - stored.keys():
            alike = [name for name in stored if name not in routers and _differs_by_parameters(name, router)]
            if len(alike) != 1:
                continue
            files = [suite.path.parent / folder / stored[alike[0]].name for folder in ("baselines", "recordings")]
            for old in filter(Path.exists, files):
                shutil.copyfile(old, old.with_name(suite.baseline_path(router).name))
                taken.add(old)
        for old in taken:
            old.unlink()


def _differs_by_parameters(one: str, other: str) -> bool:
    fewer, more = sorted((set(one.split("-")), set(other.split("-"))), key=len)
    return fixture_of(one) == fixture_of(other) and fewer < more
