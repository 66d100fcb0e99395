"""Rows under a header, from CSV, TSV or a workbook, and the lists and mappings that are written in one cell."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, starmap
from pathlib import Path
from typing import Any, NamedTuple

from ..core.english import listing
from ..core.errors import InputError, Place, private, suggest
from .column_names import fold, is_transcript
from .columns import Columns
from .documents import parse_json, parse_yaml
from .files import SettingNeeded, Source, columns_for, columns_remedy, read_text
from .untyped import TOO_LONG, Bare, NoResult, Record

Row = tuple[Place, list[str]]

_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def _split_lines(text: str) -> list[str]:
    """Unlike str.splitlines, only at \\n."""
    return [f"{line}\n" for line in text.split("\n")]


def _read_rows(lines: list[str], delimiter: str, path: Path) -> Iterator[Row]:
    """Many programs write TSV with no quoting, so there a quote that does not work as one is part of the text."""
    start = 0
    while start < len(lines):
        first = start
        rest = map(lines.__getitem__, range(first, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                end = first + reader.line_num
                if delimiter == "\t" and end > start + 1 and _are_rows(lines[start:end], cells):
                    break
                yield Place(path, start + 1), [cell.strip() for cell in cells]
                start = end
            else:
                return
        except csv.Error as error:
            if delimiter != "\t" or "\t" not in lines[start]:
                raise _unreadable(error, Place(path, start + 1)) from None
        yield Place(path, start + 1), [_unquoted(cell.strip()) for cell in lines[start].split("\t")]
        start += 1


def _are_rows(lines: list[str], cells: list[str]) -> bool:
    """Whether these lines, which two quotes have joined into one row, are each a row."""
    return any("\t" in cell for cell in cells) and all("\t" in line for line in lines if line.strip())


def _unquoted(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell)
    if quoted is None:
        return cell
    return quoted[1].replace('""', '"').strip()


def _unreadable(error: csv.Error, place: Place) -> InputError:
    if "limit" in str(error):
        return InputError(place, f"{TOO_LONG}, or close the quote that opens here")
    remedy = 'Close each quote, put a cell that holds quotes in quotes, and double those inside: "a ""b"" c"'
    return InputError(place, f"cannot read the row that starts here: {error}. {remedy}")


Rows = Callable[[], Iterator[Row]]
"""One way to read a file, such as with one delimiter, or one sheet. It can be started again."""

_TITLE_ROWS = 30
_LINE_OF_A_ROW = re.compile(r"[,;|]([^\s,;|]+)\n")


class _Header(NamedTuple):
    place: Place
    names: list[str]
    lacks: list[str]
    """The keys that keep the row from being the header."""


_AsHeader = Callable[[Place, list[str]], _Header]


def read_table(path: Path, source: Source, columns: Columns, selected: Collection[str] = ()) -> Iterator[Record]:
    """Each row, by the names of its columns. `selected` are the names in the source's `select`."""
    spelling = {fold(name): name for name in selected}

    def as_header(place: Place, names: list[str]) -> _Header:
        if any(fold(name) in spelling for name in names):
            return _Header(place, names, [])
        return _Header(place, names, columns.lacks(names))

    is_workbook = source.format_of(path) == "xlsx"
    if is_workbook:
        rows = _sheet(path, source, as_header)
    else:
        rows = _delimited(path, source, as_header)

    names, start = list(source.header), 0
    header = None if names else _find_header(rows, as_header)
    if header:
        names, start = header.names, header.place.line or 0
        if not source.select:
            if header.lacks:
                raise columns.missing(names, header.place, in_table=True)
            columns.plan(tuple(names), header.place)
    keys = [name if name in selected else spelling.get(fold(name), name) for name in names]
    for name in selected:
        if keys.count(name) > 1:
            raise InputError(Place(path, start or None), f"two columns are named {name!r}. Rename one")

    body = _below(start, rows(), names)
    if not is_workbook:
        body = _checked_for_joins(body, columns)
    return _named(body, keys)


def _below(header_line: int, rows: Iterator[Row], names: list[str]) -> Iterator[Row]:
    """Files that were joined end to end repeat their header."""
    for place, cells in rows:
        if (place.line or 0) > header_line and any(cells) and cells != names:
            yield place, cells


def _named(rows: Iterator[Row], names: list[str]) -> Iterator[Record]:
    holds_drafts = "unreviewed" in map(fold, names)
    for place, cells in rows:
        if any(cells[len(names) :]):
            remedy = "Name every column, and put quotes around a cell that holds the delimiter"
            raise InputError(place, f"the row has more cells than the header's {len(names)}. {remedy}")
        cells.extend([""] * (len(names) - len(cells)))
        if holds_drafts:
            cells[:] = map(_without_apostrophe, cells)
        yield place, dict(zip(names, cells, strict=False))


# A spreadsheet runs a cell of a CSV file as a formula if it starts with one of these signs, but not after an
# apostrophe. `routecontract draft` writes one, and it is taken off again when a table of drafts is read.
_LIKE_A_FORMULA = re.compile(r"'*[=+\-@]")


def with_apostrophe(cell: str) -> str:
    if _LIKE_A_FORMULA.match(cell):
        return f"'{cell}"
    return cell


def _without_apostrophe(cell: str) -> str:
    if cell.startswith("'") and _LIKE_A_FORMULA.match(cell):
        return cell[1:]
    return cell


def _checked_for_joins(rows: Iterator[Row], columns: Columns) -> Iterator[Row]:
    """Two stray quotes make valid CSV. What gives them away is a line of a cell that ends as other rows do."""
    endings: set[str] = set()
    suspects: dict[str, Place] = {}
    for place, cells in rows:
        endings.add(cells[-1])
        for ending in _LINE_OF_A_ROW.findall(" ".join(cells)):
            suspects.setdefault(ending, place)
        yield place, cells
    for ending in suspects.keys() & endings:
        remedy = 'If a quote is part of a text, put that cell in quotes and double the one inside: "a ""b"'
        columns.note(suspects[ending], f"a cell that starts here seems to hold several rows. {remedy}")


def _delimited(path: Path, source: Source, as_header: _AsHeader) -> Rows:
    lines = _split_lines(read_text(path, source.encoding))
    delimiters = "\t,;|" if source.format_of(path) == "tsv" else ",;\t|"
    readings = [partial(_read_rows, lines, delimiter, path) for delimiter in delimiters]
    if source.header:
        return max(readings, key=lambda rows: sum(len(cells) == len(source.header) for _, cells in _top(rows)))
    return max(readings, key=lambda rows: _merit(_find_header(rows, as_header)))


def _sheet(path: Path, source: Source, as_header: _AsHeader) -> Rows:
    """The sheet that the source names, or else the visible one that has the columns."""
    from .workbooks import read_sheets

    sheets = read_sheets(path)
    if source.sheet in sheets:
        return sheets[source.sheet].rows.__iter__
    if source.sheet is not None or not sheets:
        raise InputError(path, f"the workbook has no sheet {source.sheet!r}. {suggest(source.sheet or '', sheets)}")
    headers = {}
    for name, sheet in sheets.items():
        header = _find_header(sheet.rows.__iter__, as_header)
        if header and not sheet.hidden:
            headers[name] = header
    fitting = [name for name, header in headers.items() if source.header or not header.lacks]
    if len(fitting) > 1:
        problem = f"the sheets {', '.join(map(repr, fitting))} all fit"
        raise SettingNeeded(path, f"{problem}. Give the source a `sheet:`", {"sheet": "NAME"})
    if not fitting and len(headers) > 1:
        keys = max((header.lacks for header in headers.values()), key=len)
        problem = f"no sheet has all the columns that are needed: {'; '.join(starmap(_describe, headers.items()))}"
        raise SettingNeeded(path, f"{problem}. {columns_remedy(*keys)}", columns_for(*keys))
    for name in fitting or headers:
        return sheets[name].rows.__iter__
    raise SettingNeeded(path, "no visible sheet has any rows. Fill one in, or name a `sheet:`", {"sheet": "NAME"})


def _describe(sheet: str, header: _Header) -> str:
    names = listing(private(name) for name in header.names if name)
    return f"{sheet!r} has {names}, and none for {' or '.join(f'`{key}`' for key in header.lacks)}"


def _top(rows: Rows) -> list[Row]:
    """The first rows that are not empty, as far as they can be read this way."""
    top: list[Row] = []
    with suppress(InputError):
        top.extend(islice((row for row in rows() if any(row[1])), _TITLE_ROWS))
    return top


def _find_header(rows: Rows, as_header: _AsHeader) -> _Header | None:
    """The first row that names the columns which are needed, or else the row that comes nearest."""
    return max(starmap(as_header, _top(rows)), key=_merit, default=None)


def _merit(header: _Header | None) -> tuple[int, int, bool]:
    """Best is the earliest full header. Of rows that are none, the best is the one to show in the error."""
    if header is None:
        return (-1, 0, False)
    wide = sum(map(bool, header.names)) > 1
    if not header.lacks:
        return (2, -(header.place.line or 0), wide)
    return (header.lacks == ["intent"], wide, header.place.line == 1)


# Cells

_NAME = r"[^\W\d][\w .-]*"
_ROLE = r"(user|assistant|system|tool|bot)\s*:"
_MATCHER = re.compile(r"""\{\s*["']?\$[a-z]+["']?\s*:""")
_SHEET_ERROR = re.compile(
    r"#(N/A|Н/Д|NV|(NAME|ИМЯ)\?|(VALUE|REF|NUM|NULL|SPILL|CALC|ERROR|DIV/0|ЗНАЧ|ССЫЛКА|ЧИСЛО|ПУСТО|ДЕЛ/0)!)"
)


def read_cells(rows: Iterable[Record], columns: Columns) -> Iterator[Record]:
    for place, row in rows:
        picked = columns.pick(row, place)
        used = columns.plan(tuple(row), place).columns
        for key, names in used.items():
            for name in names:
                _check_cell(key, row.get(name), columns, place)
        if columns.is_blank(picked):
            continue
        record = {key: _read_cell(key, cell, place) for key, cell in picked.items()}
        if isinstance(record.get("text"), str) and columns.is_named_as_messages(used["text"][0]):
            record["text"] = _messages(record["text"], place)
        yield place, record


def _messages(cell: str, place: Place) -> Any:
    with suppress(ValueError):
        messages = _structure(cell, place)
        if is_transcript(messages):
            return messages
    remedy = "Write them as JSON, or give the source `columns: {text: NAME}` if the cell is one text"
    raise SettingNeeded(place, f"the cell holds no list of messages. {remedy}", columns_for("text"))


def _check_cell(key: str, cell: Any, columns: Columns, place: Place) -> None:
    if isinstance(cell, dict | list):  # made by `select`
        for part in cell.values() if isinstance(cell, dict) else cell:
            _check_cell(key, part, columns, place)
    elif isinstance(cell, NoResult):
        remedy = "Correct it and save the file in a spreadsheet program, or format the cell as text"
        raise InputError(place, f"the formula in {cell} has no result. {remedy}")
    # What a spreadsheet shows for a formula that failed stays in the cell once it is pasted or exported.
    elif isinstance(cell, str) and _SHEET_ERROR.fullmatch(cell):
        problem = f"the `{key}` cell holds the spreadsheet error {cell}. Correct the cell"
        if key == "intent":
            raise InputError(place, problem)
        columns.note(place, problem)


def _read_cell(key: str, cell: Any, place: Place) -> Any:
    """The value of a case's `key`, as it would be written in the suite itself."""
    if isinstance(cell, dict):  # gathered from a column for each name
        values = {name: _read_cell("", value, place) for name, value in cell.items() if value != ""}
        return {name: _value(value, place) if isinstance(value, str) else value for name, value in values.items()}
    if isinstance(cell, list):  # made by `select`
        return [_read_cell("", item, place) for item in cell if item != ""]
    if not isinstance(cell, str):
        return cell
    if key not in _READERS:
        return str(cell)
    try:
        if cell[0] + cell[-1] in ("[]", "{}"):
            value = _structure(cell, place)
        else:
            value = _READERS[key](cell)
    except ValueError as error:
        remedy = f"or give the source `columns: {{{key}: []}}` to ignore the column"
        raise InputError(place, f"cannot read the `{key}` cell. Write it as {error}, {remedy}") from None
    if isinstance(value, dict) and cell[0] != "{":
        return {name: _value(part, place) for name, part in value.items()}
    return value


def _value(text: str, place: Place) -> Any:
    """One slot's value, which has no type yet unless it is a matcher."""
    if not _MATCHER.match(text):
        return Bare(text)
    try:
        return _structure(str(text), place)  # libyaml takes no subclass of str
    except ValueError:
        raise InputError(place, "cannot read a matcher in this row. Write it as {$any: [a, b]}") from None


def _structure(cell: str, place: Place) -> Any:
    try:
        return parse_json(cell, place.file)
    except InputError:
        try:
            return parse_yaml(cell, place.file)
        except InputError:
            raise ValueError("valid JSON, with each key once") from None


def _list(cell: str, separators: str = r"[,;|\n]") -> list[str]:
    if cell[0] in "[{":
        raise ValueError("`a, b`, or close its bracket")
    return [item.strip() for item in re.split(separators, cell) if item.strip()]


def _pairs(cell: str) -> dict[str, Bare]:
    pairs: dict[str, Bare] = {}
    # A separator counts only before the next name, so that a value may hold one: `degrees=21,5`.
    sign = "=" if re.match(rf"{_NAME}=", cell) else ":"
    for pair in re.split(rf"[,;|\n]\s*(?={_NAME}{sign})", cell.rstrip(",;|")):
        name, found, value = (part.strip() for part in pair.partition(sign))
        if not (found and value and re.fullmatch(_NAME, name)) or name in pairs:
            raise ValueError("`name=value; name=value`, with each name once")
        pairs[name] = Bare(value)
    return pairs


def _history(cell: str) -> list[dict[str, str]]:
    before, *turns = re.split(rf"(?:^|[\n|;]\s*){_ROLE}", cell, flags=re.IGNORECASE)
    if before:
        raise ValueError("`user: … | assistant: …`")
    return [
        {"role": role.lower().replace("bot", "assistant"), "content": content.strip()}
        for role, content in zip(turns[::2], turns[1::2], strict=True)
    ]


_READERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(["tags", "tolerated", "forbidden", "steps", "sequence", "topic"], _list),
    **dict.fromkeys(["calls", "alternatives", "answered_by", "extra_calls"], _list),
    "tools": str,
    "quantities": lambda cell: _list(cell, r"[;|\n]|(?<!\d),|,(?!\d)"),
    "slots": _pairs,
    "context": _pairs,
    "scores": _pairs,
    "history": _history,
    "input": Bare,
}
