"""Users' own code, named in a suite as `FILE.py:NAME` or `package.module:NAME`."""

import contextlib
import hashlib
import importlib.util
import inspect
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import EnumMeta
from pathlib import Path
from types import ModuleType
from typing import Any, get_origin

from pydantic_core import PydanticSerializationError, to_json

from ..core.errors import InputError, Place, suggest
from ..core.secrets import redact
from .documents import parse_json_line
from .files import MAX_SEEDS, find_files
from .untyped import numbered

_REFERENCE = re.compile(r"(?P<module>.+\.py|[^\W\d]\w*(?:\.[^\W\d]\w*)*):(?P<name>[^\W\d]\w*)")


def names_code(text: str) -> bool:
    return _REFERENCE.fullmatch(text) is not None


def load_function(reference: str, place: Place) -> Callable[..., Any]:
    function: Callable[..., Any] = load_name(reference, place)
    if not callable(function):
        where, _, name = reference.rpartition(":")
        raise InputError(place, f"{name!r} in {where} is a {type(function).__name__}. Name a function")
    return function


def load_name(reference: str, place: Place) -> Any:
    """The object that is named at `place` in a suite. A file is looked for beside the suite."""
    parts = _REFERENCE.fullmatch(reference)
    if parts is None:
        raise InputError(place, f"{reference!r} names no function. Write FILE.py:NAME, or package.module:NAME")
    where, name = parts["module"], parts["name"]
    module = _import(where, place)
    if not hasattr(module, name):
        public = [known for known, value in vars(module).items() if known[0] != "_" and not inspect.ismodule(value)]
        raise InputError(place, f"{where} has no {name!r}. {suggest(name, public)}")
    return getattr(module, name)


def _import(where: str, place: Place) -> ModuleType:
    file = find_files(where, place)[0].resolve() if where.endswith(".py") else None
    try:
        # The working folder is on the path of `python -m pytest`, and not of the `routecontract` command.
        with _importable((file or place.file).parent, Path.cwd()):
            return _run(file) if file else importlib.import_module(where)
    except (Exception, SystemExit) as error:
        line = _last_line_in(file, error)
        at = f" at line {line}" if line else ""
        remedy = "Correct that file" if file else "Install it, or name its file, as in rules.py:NAME"
        cause = redact(f"{type(error).__name__}: {error}")
        raise InputError(place, f"cannot import {where}{at}: {cause}. {remedy}") from None


def _run(file: Path) -> ModuleType:
    """Once for each file, under a name of its own, since two folders may each have a rules.py."""
    name = f"{file.stem}_{hashlib.sha256(os.fsencode(file) + file.read_bytes()).hexdigest()[:12]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, file)
        assert spec is not None
        assert spec.loader is not None
        sys.modules[name] = importlib.util.module_from_spec(spec)  # dataclasses look their module up
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


@contextlib.contextmanager
def _importable(*folders: Path) -> Iterator[None]:
    names = [str(folder.resolve()) for folder in folders]
    added = [name for name in names if name not in sys.path]
    sys.path += added
    try:
        yield
    finally:
        sys.path[:] = [entry for entry in sys.path if entry not in added]


def _last_line_in(file: object, error: BaseException) -> int | None:
    lines = {frame.filename: frame.lineno for frame in traceback.extract_tb(error.__traceback__)}
    return lines.get(str(file))


def cause_of(error: BaseException) -> str:
    """The error, and the last line of the user's own file that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    own_file = frames[min(1, len(frames) - 1)].filename
    cause = f"{type(error).__name__}: {error}".removesuffix(": ")
    return str(redact(f"{cause} ({Path(own_file).name}:{_last_line_in(own_file, error)})"))


# A list of labels or tools


def load_value(reference: str, place: Place) -> Any:
    """The value with this name, or what the function with this name gives. That may be sync or async."""
    value = load_name(reference, place)
    if not callable(value) or isinstance(value, EnumMeta) or get_origin(value):
        return value
    try:
        value = value()
        if isinstance(value, Iterator):
            return list(value)
        if inspect.isawaitable(value) or inspect.isasyncgen(value):
            return _awaited(value)
    except (Exception, SystemExit) as error:
        remedy = "Name a list, or a function that returns one and takes no arguments"
        raise InputError(place, f"{reference} raised {cause_of(error)}. {remedy}") from None
    return value


def _awaited(value: Any) -> Any:
    """On a loop of its own. `asyncio.run` would take away the one that async fixtures use."""
    import asyncio

    async def result() -> Any:
        if inspect.isasyncgen(value):
            return [item async for item in value]
        return await value

    with contextlib.closing(asyncio.new_event_loop()) as loop:
        return loop.run_until_complete(result())


def file_named_in(reference: str, place: Place) -> Path | str:
    """The file of `FILE.py:NAME`. A module's name stays as it is written."""
    where = reference.rpartition(":")[0]
    return find_files(where, place)[0] if where.endswith(".py") else reference


# A function that checks an answer, changes a text or gives records


def check_signature(name: str, function: Callable[..., Any], arguments: Mapping[str, str], place: Place) -> None:
    """`arguments` gives each one's usual name, and what it is in words."""
    try:
        inspect.signature(function).bind(*arguments)
    except (TypeError, ValueError):
        remedy = f"Define it as `def {name}({', '.join(arguments)}):`"
        raise InputError(
            place, f"{name!r} cannot be called with {' and '.join(arguments.values())}. {remedy}"
        ) from None
    if inspect.iscoroutinefunction(function):
        raise InputError(place, f"{name!r} is async. Make it an ordinary function")


def file_of(function: Callable[..., Any]) -> Path | None:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return Path(code.co_filename) if code else None


def read_function(function: Callable[..., Any], name: str, path: Path) -> Iterator[tuple[Place, Any]]:
    """Each record as it would be read from JSON."""
    for number, record in enumerate(_call(function, name, path), 1):
        place = numbered(Place(path), number)
        if number > MAX_SEEDS + 1:
            raise InputError(path, f"{name} gives more than {MAX_SEEDS:,} records, which is the limit. Give fewer")
        try:
            text = to_json(_for_json(record), inf_nan_mode="null", fallback=_for_json).decode()
        except (PydanticSerializationError, ValueError):
            raise InputError(place, "the record holds a value that JSON cannot. Convert it to text") from None
        yield place, parse_json_line(text, place)


def _call(function: Callable[..., Any], name: str, path: Path) -> Iterator[Any]:
    try:
        result = function()
        # A mapping gives its keys, a text its letters and a data frame its columns, which are no records.
        if isinstance(result, Iterable) and not isinstance(result, str | bytes) and not hasattr(result, "keys"):
            yield from result
            return
    except (Exception, SystemExit) as error:
        cause = redact(str(error)).replace("”", '"')  # in the marks that a sealed suite conceals
        message = f"{name} raised {type(error).__name__}: “{cause}”. Correct the function"
        raise InputError(Place(path, _last_line_in(path, error)), message) from None
    if inspect.iscoroutine(result):
        result.close()
    remedy = "Return or yield records, as in [{'text': …, 'intent': …}]"
    raise InputError(path, f"{name} returned a {type(result).__name__}. {remedy}")


def _for_json(value: Any) -> Any:
    """Named tuples, other mappings and numpy's values, which pydantic would write as lists or not at all."""
    if hasattr(value, "_asdict"):
        return value._asdict()
    if hasattr(value, "tolist"):
        return value.tolist()
    return dict(value) if isinstance(value, Mapping) else value
