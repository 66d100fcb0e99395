"""Write a suite for a file of cases, and a router to start from."""

import argparse
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from textwrap import indent
from typing import Any, get_args

import yaml

from ..core.english import counted
from ..core.errors import InputError, Place
from ..routing.cases import RoutingCase
from ..routing.heldout import suite_leaks
from ..routing.suite import RoutingSuite
from ..sources.files import FORMATS, Format, SettingNeeded
from ..sources.python_code import names_code
from ..suites.cases import read_cases
from ..suites.load import load_suite
from ..suites.seeds import SEED_KEYS, find_seed_files, read_seeds
from .console import say

_CONFTEST = Path("conftest.py")

_SUITE_TAIL = """
# Labels that change something. Sending any other case to one of them is `destructive`.
# mutating: [delete, send]

# Bounds that hold beside the ratchet.
# gates:
#   - {metric: intent_accuracy, min: 0.8}
"""

_NO_ARGUMENTS = """
# The cases name their calls, and no arguments. Remove this once they do, so that a needless argument fails.
extra_slots: ignore
"""

_LEAK = (
    "warning: the seeds hold {} of the cases, so the held-out test fails. "
    "Before you record, reword or remove each case or seed that `routecontract check` names."
)

_NEXT_STEPS = """
Next:
1. Try it. The stand-in's misses fail, and nothing is recorded:
     pytest -m routing
2. Put your own router in conftest.py.
3. Only then, record how your router does today:
     pytest -m routing --route-update"""

_PLAIN_STUB = '''import pytest


@pytest.fixture(scope="module")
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
    parser.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help="the cases: files, folders, globs or FILE.py:NAME"
    )
    parser.add_argument(
        "--seeds", nargs="+", type=Path, default=[], metavar="FILE", help="what the router learned from"
    )
    add_source_flags(parser)


def run(args: argparse.Namespace) -> int:
    path = Path(f"{_name(args.files)}.routing.yaml")
    try:
        text = _suite_text(args, Place(path))
    except InputError as error:
        raise InputError(error.place, f"{error.message}. Nothing was written") from None
    _create(path, text)
    try:
        suite = load_suite(path)
        assert isinstance(suite, RoutingSuite)
        leaks = suite_leaks(suite, Path())
    except InputError as error:
        path.unlink()
        raise InputError(error.place, f"{error.message}. Nothing was written") from None

    lines = [f"Wrote {path}: {counted(len(suite.cases), 'case')}, {counted(len(suite.seeds), 'seed')}."]
    lines += [f"  {line}" for line in suite.details]
    if suite.drafts:
        lines.append(f"  left out until `unreviewed` is cleared: {counted(len(suite.drafts), 'row')}")
    lines += [f"warning: {note}" for note in suite.notes]
    if leaks:
        lines.append(_LEAK.format(len(leaks)))
    say(*lines, *_write_router(suite), *_NEXT_STEPS.splitlines())
    return 0


def _suite_text(args: argparse.Namespace, place: Place) -> str:
    sources = sources_of(args.files, args)
    try:
        cases = read_cases(RoutingCase, sources, place).cases.values()
    except InputError as error:
        raise InputError(error.place, f"{error.message}{as_flags(error)}") from None

    calls = [call for case in cases for call in case.calls or ()]
    labels = {case.intent for case in cases} | {call.intent for call in calls}
    seeds = [_seed_source(_pattern(path), _settings_of(args), labels, place) for path in args.seeds]

    text = _block("cases", sources) + _block("seeds", seeds)
    if calls and not any(call.slots for call in calls) and not any(case.slots for case in cases):
        text += _NO_ARGUMENTS
    return text + _SUITE_TAIL


def _write_router(suite: RoutingSuite) -> list[str]:
    stub = _CENTROID_STUB if any(seed.label for seed in suite.seeds) else _PLAIN_STUB
    if _CONFTEST.exists():
        return [f"{_CONFTEST} is left as it is. If it has no `router` fixture, add this:", "", *stub.splitlines()]
    _create(_CONFTEST, stub)
    return [f"Wrote {_CONFTEST}, with a stand-in for your router."]


def _name(files: Sequence[Path]) -> str:
    """The file's name, or that of the folder when there are several."""
    first = Path(re.sub(r"(?<=\.py):\w+$", "", str(files[0]))).absolute()
    name = first.stem if len(files) == 1 and first.exists() else first.parent.name
    return re.sub(r"[^\w-]+", "_", name.removesuffix(".routing")).strip("_") or "cases"


def _pattern(path: Path) -> str:
    """A folder stands for its files of the commonest format."""
    if path.is_dir():
        suffixes = Counter(file.suffix for file in sorted(path.glob("*")) if file.suffix.lower() in FORMATS)
        if not suffixes:
            raise InputError(path, f"the folder has no file to read. Put one of {', '.join(FORMATS)} in it")
        path /= f"*{suffixes.most_common(1)[0][0]}"
    elif not (path.exists() or re.search(r"[*?[]", str(path)) or names_code(str(path))):
        raise InputError(path, "there is no such file. Name one of utterances and their labels, such as cases.csv")
    if path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    return path.as_posix()


def _block(key: str, sources: Sequence[Any]) -> str:
    dumped = (yaml.safe_dump([source], allow_unicode=True, sort_keys=False, width=1000) for source in sources)
    return f"{key}:\n{indent(''.join(dumped), '  ')}" if sources else ""


def _create(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8", errors="backslashreplace") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(path, "the file is there already, and is left as it is. Edit it, or move it away") from None
    except OSError as error:
        raise InputError(path, f"cannot write the file: {error.strerror}. Run this in a folder of your own") from None


_KEYS = ("columns", "encoding", "sheet", "format", "header", "field", "select", "label_file", "label", "if_blank")


def add_source_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("how to read the cases, and the seeds that need it")
    group.add_argument(
        "--column",
        dest="columns",
        action="append",
        type=_column,
        default=[],
        metavar="KEY=NAME",
        help="the column that holds a key of a case, as in text=Question",
    )
    group.add_argument("--header", type=_names, metavar="NAME,NAME", help="the columns of a table with no header row")
    group.add_argument("--field", metavar="PATH", help="the dotted path to the records in JSON or YAML")
    group.add_argument("--select", metavar="EXPRESSION", help="a JMESPath expression that gives the records")
    group.add_argument("--format", choices=get_args(Format), help="if the file's name does not tell it")
    group.add_argument("--encoding", help="of the files (default: UTF-8)")
    group.add_argument("--sheet", help="of a workbook")
    group.add_argument("--label-file", metavar="NAME", help="the file beside a text file that holds its labels")
    group.add_argument("--label", metavar="NAME", help="the skill or tool that `should_trigger` is about")
    group.add_argument("--if-blank", choices=("no_call", "clarify"), help="what a record with no answer expects")


def _column(argument: str) -> tuple[str, Any]:
    key, found, names = argument.partition("=")
    if not found:
        raise argparse.ArgumentTypeError("write it as KEY=NAME, such as text=phrase")
    return key, names or []


def _names(argument: str) -> list[str]:
    return [name.strip() for name in argument.split(",")]


def _settings_of(args: argparse.Namespace) -> dict[str, Any]:
    return {key: getattr(args, key) for key in _KEYS} | {"columns": dict(args.columns)}


def sources_of(paths: Sequence[Path], args: argparse.Namespace) -> list[Any]:
    """The files with the flags of `add_source_flags`, as a suite would name them."""
    return [_as_source(_pattern(path), _settings_of(args)) for path in paths]


def _as_source(pattern: str, settings: Mapping[str, Any]) -> Any:
    given = {key: settings[key] for key in _KEYS if settings.get(key)}
    return {"from": pattern, **given} if given else pattern


def as_flags(error: InputError) -> str:
    """The settings that the error asks for, as this command takes them."""
    return f" (here: {error.flags})" if isinstance(error, SettingNeeded) else ""


def _seed_source(pattern: str, flags: Mapping[str, Any], labels: Collection[str | None], place: Place) -> Any:
    """The seeds get the first choice of the cases' flags with which they have a label of the cases.

    A `--select` or an `--encoding` that they do not need could give other seeds with no error, so those come last.
    """
    columns = [(key, name) for key, name in flags["columns"].items() if key in SEED_KEYS]
    others = [key for key in _KEYS if flags[key] and key != "columns"]
    for keys in _subsets(others):
        for chosen in reversed(_subsets(columns)):
            source = _as_source(pattern, {key: flags[key] for key in keys} | {"columns": dict(chosen)})
            with suppress(InputError):
                if any(seed.label and seed.label in labels for seed in read_seeds(find_seed_files(source, place), ())):
                    return source
    return pattern


def _subsets(choices: Sequence[Any]) -> list[tuple[Any, ...]]:
    """The smallest come first."""
    return [subset for size in range(len(choices) + 1) for subset in combinations(choices, size)]
