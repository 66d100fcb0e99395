"""The sheets of an .xlsx file, with each cell as the text that it shows."""

import datetime
import io
import re
import warnings
import zipfile
from itertools import islice
from pathlib import Path
from typing import Any

from ..core.errors import InputError, suggest
from .files import SettingNeeded, check_size, read_bytes
from .untyped import NO_RESULT

_LAST_ROW = 1_048_576
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')


def read_sheets(path: Path, wanted: str | None) -> dict[str, list[tuple[int, list[str]]]]:
    """The numbered rows of the sheet that is wanted, or else of each visible one."""
    try:
        from openpyxl import load_workbook
    except ImportError:
        raise InputError(path, "reading .xlsx needs openpyxl: pip install 'pytest-routecontract[xlsx]'") from None
    content = io.BytesIO(read_bytes(path))
    try:
        check_size(path, sum(part.file_size for part in zipfile.ZipFile(content).infolist()))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are of no use here
            # openpyxl gives either the formulas or their stored results.
            written, shown = (load_workbook(content, read_only=True, data_only=only) for only in (False, True))
            sheets = {
                sheet.title: list(_texts(sheet, shown[sheet.title]).items())
                for sheet in written.worksheets
                if (sheet.title == wanted if wanted else sheet.sheet_state == "visible")
            }
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        remedy = "Save it as an Excel workbook with no password, or as CSV"
        raise InputError(path, f"not a readable .xlsx file ({type(error).__name__}). {remedy}") from None
    if not any(sheets.values()):
        problem = f"the workbook has no rows in {repr(wanted) if wanted else 'a visible sheet'}"
        hint = suggest(wanted or "", written.sheetnames)
        raise SettingNeeded(path, f"{problem}. Fill one in, or name a `sheet:`. {hint}", "--sheet NAME")
    return sheets


def _texts(written: Any, shown: Any) -> dict[int, list[str]]:
    """The rows of a sheet, by number."""
    formulas = _cells(written)
    results = formulas
    if any(cell.data_type == "f" for row in formulas.values() for cell in row):
        results = _cells(shown)
    rows = {number: list(map(_cell, row, results[number])) for number, row in formulas.items()}
    _fill_merged(rows, written)
    return rows


def _cells(sheet: Any) -> dict[int, Any]:
    sheet.reset_dimensions()  # some programs write wrong ones, which would cut the sheet short
    return {number: row for number, row in enumerate(islice(sheet.iter_rows(), _LAST_ROW), 1) if row}


def _fill_merged(rows: dict[int, list[str]], sheet: Any) -> None:
    """A label that is merged down several rows is stored in the first alone."""
    from openpyxl.worksheet.cell_range import CellRange

    # A read-only sheet does not tell its merged cells, and any other makes an object of each empty one.
    with sheet._get_source() as xml:
        areas = [CellRange(area.decode()) for area in _MERGED.findall(xml.read())]
    for area in areas:
        column = slice(area.min_col - 1, area.min_col)
        for number in range(area.min_row + 1, min(area.max_row, _LAST_ROW) + 1):
            row = rows.get(number, [])
            if any(row):
                row += [""] * (area.min_col - len(row))
                row[column] = rows.get(area.min_row, [])[column] or [""]


def _cell(written: Any, shown: Any) -> str:
    never_computed = shown.value is None and shown.data_type == "n"
    if written.data_type == "f" and (never_computed or shown.data_type == "e"):
        return f"{NO_RESULT} {written.coordinate}"
    return _text(shown.value, shown.number_format or "").strip()


def _text(value: Any, shown_as: str) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, shown_as)
        case datetime.datetime():
            if "h" in shown_as.lower():
                return f"{value.date().isoformat()} {_text(value.time(), shown_as)}"
            return value.date().isoformat()
        case datetime.time():
            return _clock(value.hour * 3600 + value.minute * 60 + value.second, shown_as.lower())
        case datetime.timedelta():
            return _clock(round(value.total_seconds()), shown_as.lower())
    # A workbook writes a carriage return as this escape, which openpyxl leaves in.
    return str(value).replace("_x000D_", "").replace("\r\n", "\n")


def _clock(seconds: int, shown_as: str) -> str:
    hours, half = seconds // 3600, ""
    if "am/pm" in shown_as:
        half = " AM" if hours < 12 else " PM"
        hours = hours % 12 or 12
    width = 2 if "hh" in shown_as else 1
    clock = f"{hours:0{width}}:{seconds // 60 % 60:02}"
    if ":s" in shown_as:
        clock += f":{seconds % 60:02}"
    return clock + half


def _number(value: float, shown_as: str) -> str:
    match = re.fullmatch(r"(0+)(?:\.(0+))?(%?)", shown_as)
    if match:
        whole, decimals, percent = match.groups("")
        number = value * 100 if percent else value
        if round(number, len(decimals)) == round(number, 10):  # padding is kept, but no digit is rounded away
            width = len(whole) + len(decimals) + bool(decimals)
            return f"{number:0{width}.{len(decimals)}f}{percent}"
        return f"{number:.15g}{percent}"
    return str(value) if isinstance(value, int) else f"{value:.15g}"
