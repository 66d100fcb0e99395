"""Write a suite for a file of cases, and a router to start from."""

import argparse
import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..checks.leaks import suite_leaks
from ..report.findings import Finding
from ..report.text import printable
from ..scoring.advice import counted
from ..suite.errors import InputError
from ..suite.load import load_suite
from ..suite.sources import FORMATS
from ..suite.suites import RoutingSuite
from .console import show

_SOURCE_KEY = re.compile("`(columns|encoding|sheet)")

_SUITE_TAIL = """
# Labels that change something. Sending any other case to one of them is `destructive`.
# mutating: [delete, send]

# Bounds that hold beside the ratchet.
# gates:
#   - {metric: intent_accuracy, min: 0.8}
"""

_PLAIN_STUB = '''import pytest


@pytest.fixture(scope="session")
def router():
    """Return your own router: a function from a text to its label."""

    def route(text):
        return None  # asks for clarification, whatever was said

    return route
'''

_CENTROID_STUB = '''import pytest

from pytest_routecontract import CentroidRouter, HashEmbedder


@pytest.fixture(scope="module")
def router(route_suite):
    """Return your own router instead: a function from a text to its label."""
    return CentroidRouter(route_suite.seeds, HashEmbedder())
'''


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="the cases: files, folders or globs")
    parser.add_argument(
        "--seeds", nargs="+", type=Path, default=[], metavar="FILE", help="what the router learned from"
    )
    parser.add_argument(
        "--column", action="append", type=_column, default=[], metavar="KEY=NAME", help="an entry of `columns`"
    )
    parser.add_argument("--encoding", help="of the cases' files (default: UTF-8)")
    parser.add_argument("--sheet", help="of the cases' workbook")


def _column(argument: str) -> tuple[str, Any]:
    key, found, names = argument.partition("=")
    if not found:
        raise argparse.ArgumentTypeError("write it as KEY=NAME, such as text=phrase")
    return key, names or []


def run(args: argparse.Namespace) -> int:
    path = Path(f"{_name(args.files)}.routing.yaml")
    _create(path, _suite_text(args))
    try:
        suite = load_suite(path)
        assert isinstance(suite, RoutingSuite)
        leaks = suite_leaks(suite, Path())
    except InputError as error:
        path.unlink()
        flags = " (here: --column KEY=NAME, --encoding, --sheet)" if _SOURCE_KEY.search(error.message) else ""
        raise InputError(error.place, f"{error.message}{flags}. Nothing was written") from None

    lines = [f"Wrote {path}: {counted(len(suite.cases), 'case')}, {counted(len(suite.seeds), 'seed')}.", *suite.notes]
    stub = _CENTROID_STUB if any(seed.label for seed in suite.seeds) else _PLAIN_STUB
    if (conftest := Path("conftest.py")).exists():
        lines += [f"{conftest} is left as it is. If it has no `router` fixture, add this:", "", *stub.splitlines()]
    else:
        _create(conftest, stub)
        lines.append(f"Wrote {conftest}. Put your own router in it.")
    if leaks:
        lines += [
            "",
            f"The held-out test will fail: the seeds hold {len(leaks)} of the cases. See `routecontract check`.",
        ]
    lines += ["", "Next, record how the router does today:", "  pytest -m routing --route-update"]
    show(Finding(printable(line)) for line in lines)
    return 0


def _name(files: Sequence[Path]) -> str:
    """The file's name, or that of the folder when there are several."""
    first = files[0].absolute()
    name = first.stem if len(files) == 1 and first.exists() else first.parent.name
    return re.sub(r"[^\w-]+", "_", name.removesuffix(".routing")).strip("_") or "cases"


def _suite_text(args: argparse.Namespace) -> str:
    cases, seeds = (list(map(_pattern, paths)) for paths in (args.files, args.seeds))
    options = {"columns": dict(args.column), "encoding": args.encoding, "sheet": args.sheet}
    options = {key: value for key, value in options.items() if value}
    # Seeds in the format of the cases most likely come from the same hands, and are laid out alike.
    seed_options = options | {"columns": {key: name for key, name in args.column if key in ("text", "intent")}}
    seed_options = {key: value for key, value in seed_options.items() if value and key != "sheet"}
    lines = ["cases:", *(_source(pattern, options) for pattern in cases)]
    lines += ["seeds:"] if seeds else []
    lines += [_source(seed, seed_options if Path(seed).suffix == Path(cases[0]).suffix else {}) for seed in seeds]
    return "\n".join(lines) + "\n" + _SUITE_TAIL


def _pattern(path: Path) -> str:
    """A folder stands for its files of the commonest format."""
    if path.is_dir():
        suffixes = Counter(file.suffix for file in sorted(path.glob("*")) if file.suffix.lower() in FORMATS)
        if not suffixes:
            raise InputError(path, f"the folder has no file to read. Put one of {', '.join(FORMATS)} in it")
        path /= f"*{suffixes.most_common(1)[0][0]}"
    elif not path.exists() and not re.search(r"[*?[]", str(path)):
        raise InputError(path, "there is no such file. Name one of utterances and their labels, such as cases.csv")
    return (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix()


def _source(pattern: str, options: dict[str, Any]) -> str:
    return f"  - {json.dumps({'from': pattern, **options} if options else pattern, ensure_ascii=False)}"


def _create(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8", errors="backslashreplace") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(path, "the file is there already, and is left as it is. Edit it, or move it away") from None
    except OSError as error:
        raise InputError(path, f"cannot write the file: {error.strerror}. Run this in a folder of your own") from None
