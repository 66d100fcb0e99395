"""The four files of a report, and how to tell ours from someone else's with the same name."""

import contextlib
import re
from collections.abc import Iterable
from pathlib import Path

from ..core.errors import InputError

OBSERVATIONS = "observations.jsonl"
SUMMARIES = ("summary.json", "summary.md", "report.html")

_BEGINNINGS = {
    OBSERVATIONS: rb'\Z|\{"suite": ".*", "router": ".*", "case": ".*", "repeat": \d+, "input": ',
    "summary.json": rb'\{\s*"version": 1,\s*"holds": ',
    "summary.md": rb"### routecontract: ",
    "report.html": rb"(?s)\s*<!doctype html>.*?routecontract</title>",
}


def remove_reports(folder: Path, names: Iterable[str] = _BEGINNINGS) -> None:
    """Raises InputError if one of the files is not ours, since a new report would replace it."""
    others = []
    for name in names:
        path = folder / name
        with contextlib.suppress(OSError):  # there is none, or writing the new one will fail too and say why
            with path.open("rb") as file:
                is_ours = re.match(_BEGINNINGS[name], file.read(4096))
            if is_ours:
                path.unlink()
            else:
                others.append(path)
    if others:
        raise InputError(others[0], "this is no report of ours. Move it, or give --route-report another folder.")
