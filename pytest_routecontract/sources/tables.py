"""Rows under a header, from CSV, TSV or a workbook, and the lists and mappings that are written in one cell."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ..core.errors import InputError, Place, private
from .column_names import fold, is_transcript
from .columns import Columns
from .documents import parse_answer, parse_cell
from .files import SettingNeeded, Source, read_text
from .untyped import NO_RESULT, TOO_LONG, Bare, Fields, Record

Rows = Callable[[], Iterator[tuple[int, list[str]]]]
"""One way to read a file, such as with one delimiter, or one sheet. It gives each row's line and cells."""

_TITLE_ROWS = 30
_LINE_OF_A_ROW = re.compile(r"[,;|]([^\s,;|]+)\n")
_NAME_IN_SELECT = re.compile(r"""'[^']*'|`[^`]*`|"?((?<=")[^"]+|\w+)"?""")
# Many programs write TSV with no quoting. So a quote is text if it is not closed, or if it would join rows.
_TSV_CELL = re.compile(
    r"""(?: \ *"(
        (?:[^"\t]|"{2})*                              # in quotes, with no tab,
        | (?:[^"\n]|"{2})*                            # or with no line break,
        | (?<![^\n]")(?:[^"\t\n]|"{2})*\n(?:[^"]|"{2})*  # or with a first line that is no row
    )"\ * | ([^\t\n]*) ) ([\t\n])""",
    re.VERBOSE,
)


class _Header(NamedTuple):
    fits: bool
    merit: tuple[int, ...]
    line: int
    names: list[str]


def read_table(path: Path, source: Source, columns: Columns) -> Iterator[Record]:
    """Each row, by the names of its columns. A column that `select` names is spelt as it is there."""
    selected = {fold(name): name for name in _NAME_IN_SELECT.findall(source.select or "") if name}
    rows, header = _best_reading(path, source, columns, selected)
    names = [name if name in selected.values() else selected.get(fold(name), name) for name in header.names]
    for name in names:
        if names.count(name) > 1 and (columns.holds(name) or fold(name) in selected):
            raise InputError(Place(path, header.line), f"two columns are named {name!r}. Rename one")

    holds_drafts = "unreviewed" in map(fold, names)
    for line, cells in rows():
        # Files that were joined end to end repeat their header.
        if line <= header.line or not any(cells) or cells == header.names:
            continue
        if any(cells[len(names) :]):
            remedy = "Name every column, and put quotes around a cell that holds the delimiter"
            raise InputError(Place(path, line), f"the row has more cells than the header's {len(names)}. {remedy}")
        cells.extend([""] * len(names))
        texts = map(_without_apostrophe, cells) if holds_drafts else cells
        yield Place(path, line), dict(zip(names, map(Bare, texts), strict=False))


def _best_reading(path: Path, source: Source, columns: Columns, selected: Collection[str]) -> tuple[Rows, _Header]:
    is_workbook = source.format_of(path) == "xlsx"
    if is_workbook:
        from .workbooks import read_sheets

        ways: dict[str, Rows] = {name: rows.__iter__ for name, rows in read_sheets(path, source.sheet).items()}
    else:
        text = read_text(path, source.encoding) + "\n"
        is_tsv = source.format_of(path) == "tsv"
        ways = {sign: partial(_csv_rows, text, sign, path) for sign in ("\t,;|" if is_tsv else ",;\t|")}
        if is_tsv:
            ways["\t"] = partial(_tsv_rows, text)

    headers = {way: _find_header(rows, source, columns, selected) for way, rows in ways.items()}
    fitting = [way for way, header in headers.items() if header.fits]
    if is_workbook and len(fitting) > 1:
        problem = f"the sheets {', '.join(map(repr, fitting))} all fit"
        raise SettingNeeded(path, f"{problem}. Give the source a `sheet:`", "--sheet NAME")
    best = max(headers, key=lambda way: headers[way][:2])
    return ways[best], headers[best]


def _find_header(rows: Rows, source: Source, columns: Columns, selected: Collection[str]) -> _Header:
    """The first row that names the columns which are needed, or else the widest, for the error to show."""
    top: list[tuple[int, list[str]]] = []
    with suppress(InputError):  # as far as the file can be read this way
        top.extend(islice((row for row in rows() if any(row[1])), _TITLE_ROWS))
    if source.header:
        matching = sum(len(cells) == len(source.header) for _, cells in top)
        return _Header(bool(top), (matching,), 0, list(source.header))

    header = _Header(False, (0,), 0, [])
    for line, cells in top:
        width, widest = sum(map(bool, cells)), header.merit[0]
        known = [cell for cell in cells if fold(cell) in selected or columns.holds(cell)]
        # Under a row that is too wide for a title, one known name may be a label such as `query`.
        may_be_header = widest < max(width, 2) or len(known) > 1
        if may_be_header and known and (selected or not columns.lacks(cells)):
            return _Header(True, (-line, width), line, cells)
        if width > widest:
            header = _Header(False, (width, -line), line, cells)
    return header


def _csv_rows(text: str, delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    """Two stray quotes make valid CSV. What gives them away is a line of a cell that ends as other rows do."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    remedy = 'Close each quote, put a cell that holds quotes in quotes, and double those inside: "a ""b"" c"'
    line = 1
    endings: set[str] = set()
    suspects: dict[str, int] = {}
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            endings.update(cells[-1:])
            suspects |= dict.fromkeys(_LINE_OF_A_ROW.findall(" ".join(cells)), line)
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        problem = TOO_LONG if "limit" in str(error) else f"cannot read the row that starts here: {error}"
        raise InputError(Place(path, line), f"{problem}. {remedy}") from None
    for ending in sorted(suspects.keys() & endings):
        problem = "a cell that starts here seems to hold several rows"
        raise InputError(Place(path, suspects[ending]), f"{problem}. {remedy}. If it is right, save the table as .xlsx")


def _tsv_rows(text: str) -> Iterator[tuple[int, list[str]]]:
    line = 1
    cells: list[str] = []
    for match in _TSV_CELL.finditer(text):
        quoted, plain, ending = match.groups("")
        cells.append(quoted.replace('""', '"') + plain)
        if ending == "\n":
            yield line, [cell.strip() for cell in cells]
            line += "".join(cells).count("\n") + 1
            cells = []


# A spreadsheet runs a cell of a CSV file as a formula if it starts with one of these signs, but not after an
# apostrophe. `routecontract draft` writes one, and it is taken off again when a table of drafts is read.
_LIKE_A_FORMULA = re.compile(r"'*[=+\-@]")


def with_apostrophe(cell: str) -> str:
    if _LIKE_A_FORMULA.match(cell):
        return f"'{cell}"
    return cell


def _without_apostrophe(cell: str) -> str:
    return cell.removeprefix("'") if _LIKE_A_FORMULA.match(cell) else cell


# Cells

_SLOT = "slot"
"""The key under which one slot's value is read. It has no type yet, unless it is a matcher."""
_NAME = r"[^\W\d][\w .-]*"
_ROLE = r"(user|assistant|system|tool|bot)\s*:"
_MATCHER = re.compile(r"""\{\s*["']?\$[a-z]+["']?\s*:""")
_SHEET_ERROR = re.compile(
    r"#(N/A|Н/Д|NV(?![^\W_])|(NAME|ИМЯ)\?|(VALUE|REF|NUM|NULL|SPILL|CALC|ERROR|DIV/0|ЗНАЧ|ССЫЛКА|ЧИСЛО|ПУСТО|ДЕЛ/0)!)"
)


def read_cells(picked: Fields, place: Place) -> Fields:
    """Each value as it would be written in the suite itself."""
    values = {}
    for key, cell in picked.items():
        try:
            values[key] = _read_cell(key, cell)
        except ValueError as error:
            remedy = f"Correct it, or give the source `columns: {{{key}: []}}` to ignore the column"
            raise InputError(place, f"cannot read the `{key}` cell: {error}. {remedy}") from None
    return values


def _read_cell(key: str, cell: Any) -> Any:
    if isinstance(cell, dict):  # gathered from a column for each name
        return {name: _read_cell(_SLOT, value) for name, value in cell.items() if value != ""}
    if isinstance(cell, list):  # made by `select`, or a transcript
        return cell if is_transcript(cell) else [_read_cell("", item) for item in cell if item != ""]
    if not isinstance(cell, str):
        return cell
    # What a spreadsheet shows for a formula that failed stays in the cell once it is pasted or exported.
    if NO_RESULT in cell or (key not in ("text", "note") and _SHEET_ERROR.search(cell)):
        raise ValueError(f"it holds the spreadsheet error {private(cell)}")
    if key == _SLOT:
        return parse_cell(cell) if _MATCHER.match(cell) else Bare(cell)
    if key not in _READERS:
        return str(cell)
    parse = parse_answer if key in ("slots", "calls", "alternatives") else parse_cell
    return parse(cell) if cell[0] + cell[-1] in ("[]", "{}") else _READERS[key](cell)


def _list(cell: str, separators: str = r"[,;|\n]") -> list[str]:
    if cell[0] in "[{":
        raise ValueError("its bracket is not closed")
    return [item.strip() for item in re.split(separators, cell) if item.strip()]


def _pairs(cell: str) -> Fields:
    pairs = {}
    # A separator counts only before the next name, so that a value may hold one: `degrees=21,5`.
    sign = "=" if re.match(rf"{_NAME}=", cell) else ":"
    for pair in re.split(rf"[,;|\n]\s*(?={_NAME}{sign})", cell.rstrip(",;|")):
        name, found, value = (part.strip() for part in pair.partition(sign))
        if not (found and value and re.fullmatch(_NAME, name)) or name in pairs:
            raise ValueError("it must be `name=value; name=value`, with each name once")
        pairs[name] = _read_cell(_SLOT, value)
    return pairs


def _history(cell: str) -> list[Fields]:
    before, *turns = re.split(rf"(?:^|[\n|;]\s*){_ROLE}", cell, flags=re.IGNORECASE)
    if before:
        raise ValueError("it must be `user: … | assistant: …`")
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
