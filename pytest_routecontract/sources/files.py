"""How a suite points at other files: the keys of a source, finding its files, and reading their text."""

import glob
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import Field

from ..core.cases import Model, Name, Several
from ..core.english import listing
from ..core.errors import InputError, Place, private, suggest
from ..core.secrets import redact
from .untyped import Fields, locate, validate

MAX_FILE_BYTES = 100_000_000
MAX_CASES = 200_000
MAX_SEEDS = 2_000_000


class SettingNeeded(InputError):
    """The message names a key of the source. `flags` says the same for a command."""

    def __init__(self, place: Place | Path, message: str, flags: str) -> None:
        super().__init__(place, message)
        self.flags = flags


class UnknownShape(SettingNeeded):
    """No reading is sure, so the user is shown what is there, and the three ways to say how to read it."""

    def __init__(self, place: Place | Path, problem: str, record: Fields, keys: Collection[str] = ()) -> None:
        shown = listing((f"{private(key)}: {private(str(value))}" for key, value in redact(record).items() if key), 30)
        keys = keys or ["KEY"]
        remedy = (
            f"Give the source `columns: {{{', '.join(f'{key}: NAME' for key in keys)}}}` or a `select:`, "
            "or read the file with a Python function, as in `from: convert.py:load`"
        )
        flags = " ".join(f"--column {key}=NAME" for key in keys)
        super().__init__(
            place, f"{problem}. It has {shown or 'no keys'}. {remedy}", f"{flags}, --select EXPRESSION, or FILE.py:NAME"
        )


Format = Literal["csv", "tsv", "xlsx", "json", "jsonl", "yaml", "text", "prompt"]

FORMATS: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".xlsx": "xlsx",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".yaml": "yaml",
    ".yml": "yaml",
    ".txt": "text",
    ".md": "prompt",
    ".j2": "prompt",
    ".jinja": "prompt",
}
SEQ_IN = "seq.in"
"""Many public sets keep their texts in a file of this name, and their labels in the file `label` beside it."""


class Reference(Model):
    """A file, or a glob of files."""

    pattern: Name = Field(alias="from")
    format: Format | None = None
    encoding: Name = "utf-8"
    field: Name | None = None
    select: Name | None = None

    def format_of(self, path: Path) -> Format:
        known = self.format or FORMATS.get(path.suffix.lower())
        if known:
            return known
        if path.name == SEQ_IN:
            return "text"
        remedy = f"Save it as one of {', '.join(FORMATS)}, or give its source a `format:`"
        problem = "the file's name does not tell a format that can be read"
        raise SettingNeeded(path, f"{problem}. {remedy}", "--format NAME")


class Source(Reference):
    """Files of cases or seeds, or a function that gives them."""

    columns: dict[Name, Several[Name]] = Field(default_factory=dict)
    header: Several[Name] = ()
    sheet: Name | None = None
    label_file: Name | None = None
    label: Name | None = None
    """What `should_trigger` is about, or else the label of records that have no answer of their own."""
    if_blank: Literal["no_call", "clarify"] | None = None
    """What a record with no answer expects."""


_R = TypeVar("_R", bound=Reference)


def reference(model: type[_R], written: Any, place: Place) -> _R:
    """A reference may be written as its path alone."""
    if not isinstance(written, str | dict) or not written:
        raise InputError(place, "a file is expected here. Write its path, or {from: PATH}")
    values = {"from": written} if isinstance(written, str) else written
    found = validate(model, values, written, place)
    if found.field and found.select:
        raise InputError(place, "`field` and `select` both say where to look. Start `select` with the field's path")
    return found


def read_source(written: Any, place: Place, keys: Collection[str]) -> Source:
    """The source that is written at `place`, whose columns may fill these keys."""
    source = reference(Source, written, place)
    for key in source.columns:
        if key not in keys:
            problem = f"`columns` maps a key to its column, and {key!r} is no key"
            raise InputError(locate(written, ["columns", key], place), f"{problem}. {suggest(key, keys)}")
    return source


_USUAL_ENCODINGS = "cp1252 for Western languages, cp1251 for Cyrillic, or utf-16"


def find_files(pattern: str, named_at: Place) -> list[Path]:
    """The files that a path or a glob stands for, as seen from the suite that names it."""
    folder = named_at.file.parent
    pattern = pattern.replace("\\", "/")
    path = folder / pattern
    try:
        if path.is_file():
            return [path]
        if path.is_dir():
            raise InputError(named_at, f"{pattern!r} is a folder. Name its files, as in '{pattern.rstrip('/')}/*.txt'")
        matches = [folder / name for name in sorted(glob.glob(pattern, root_dir=folder, recursive=True))]  # noqa: PTH207
        # Excel keeps a lock file, ~$NAME, beside a workbook that is open.
        files = [file for file in matches if file.is_file() and not file.name.startswith("~$")]
        if files:
            return files
        beside = [file.name for file in path.parent.glob("*") if file != named_at.file]
    except (OSError, ValueError) as error:
        raise InputError(named_at, f"cannot look for {pattern[:80]!r}: {_reason(error)}. Correct the path") from None
    hint = f" {suggest(path.name, beside)}" if beside else ""
    raise InputError(named_at, f"no file matches {pattern!r}. Paths are relative to the suite file.{hint}")


def check_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(path, f"the file holds more than {MAX_FILE_BYTES // 10**6} MB, which is the limit. Split it")


def read_bytes(path: Path) -> bytes:
    try:
        check_size(path, path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InputError(path, f"cannot read the file: {_reason(error)}. Check its path and permissions") from None


def read_text(path: Path, encoding: str | None = None) -> str:
    """The file's text, with \\n for every line break. With no `encoding`, only UTF-8 will do: it is a suite file."""
    remedy = "Save it as UTF-8"
    if encoding:
        remedy += f", or give its source an `encoding:`, such as {_USUAL_ENCODINGS}"
    encoding = encoding or "utf-8"
    try:
        text = read_bytes(path).decode(encoding)
    except UnicodeDecodeError as error:
        place = Place(path, error.object.count(b"\n", 0, error.start) + 1)
        raise SettingNeeded(place, f"the file is not {encoding} text. {remedy}", "--encoding NAME") from None
    except (LookupError, ValueError):
        raise InputError(path, f"{encoding!r} is no text encoding. Correct `encoding:`, as in cp1251") from None
    if "\0" in text:
        place = Place(path, text.count("\n", 0, text.index("\0")) + 1)
        message = f"the file has a NUL character, so it is not {encoding} text. {remedy}"
        raise SettingNeeded(place, message, "--encoding NAME")
    # Files that were joined end to end have a byte-order mark at each joint.
    return text.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff").replace("\n\ufeff", "\n")


def read_lines(path: Path, encoding: str) -> Iterator[tuple[Place, str]]:
    """The lines that are not blank, without outer white space."""
    for number, line in enumerate(map(str.strip, read_text(path, encoding).split("\n")), 1):
        if line:
            yield Place(path, number), line


def _reason(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).lower()
