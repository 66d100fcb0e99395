"""The sheets of an .xlsx file, with each cell as the text that it shows."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from .errors import InputError, Place
from .files import check_size, read_bytes

_Rows = Iterator[tuple[Place, list[str]]]


def read_sheets(path: Path) -> dict[str, Callable[[], _Rows]]:
    try:
        import openpyxl
    except ImportError:
        raise InputError(path, "reading .xlsx needs openpyxl: pip install 'pytest-routecontract[xlsx]'") from None

    def load(content: bytes, results: bool) -> dict[str, list[Any]]:
        sheets: list[Any] = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=results).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs write wrong ones, which would cut the sheet short
        return {sheet.title: list(sheet.iter_rows()) for sheet in sheets}

    content = read_bytes(path)
    try:
        check_size(path, sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are of no use here
            written = load(content, results=False)
            has_formulas = any(cell.data_type == "f" for rows in written.values() for row in rows for cell in row)
            shown = load(content, results=True) if has_formulas else written
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        remedy = "Save it as an Excel workbook with no password, or as CSV"
        raise InputError(path, f"not a readable .xlsx file ({type(error).__name__}). {remedy}") from None
    return {name: partial(_rows, written[name], shown[name], path) for name in written}


def _rows(written: list[Any], shown: list[Any], path: Path) -> _Rows:
    for number, (formulas, cells) in enumerate(zip(written, shown, strict=True), 1):
        place = Place(path, number)
        for formula, cell in zip(formulas, cells, strict=True):
            never_computed = cell.value is None and cell.data_type == "n"
            if formula.data_type == "f" and (never_computed or cell.data_type == "e"):
                remedy = "Correct it and save the file in a spreadsheet program, or format the cell as text"
                raise InputError(place, f"the formula in {formula.coordinate} has no result. {remedy}")
        yield place, [_text(cell.value, cell.number_format or "").strip() for cell in cells]


def _text(value: Any, shown_as: str) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, shown_as)
    if isinstance(value, datetime.datetime):
        return value.date().isoformat() + (f" {_text(value.time(), shown_as)}" if "h" in shown_as.lower() else "")
    if isinstance(value, datetime.time):
        hour = value.hour % 12 or 12 if "AM/PM" in shown_as else value.hour
        clock = f"{hour:0{2 if 'hh' in shown_as.lower() else 1}}:{value:%M}" + (
            f":{value:%S}" * ("s" in shown_as.lower())
        )
        return f"{clock} {'AM' if value.hour < 12 else 'PM'}" if "AM/PM" in shown_as else clock
    # A workbook writes a carriage return as this escape, which openpyxl leaves in.
    return str(value).replace("_x000D_", "").replace("\r\n", "\n")


def _number(value: float, shown_as: str) -> str:
    if match := re.fullmatch(r"(0+)(?:\.(0+))?(%?)", shown_as):
        whole, decimals, percent = match.groups("")
        number = value * 100 if percent else value
        if round(number, len(decimals)) == round(number, 10):  # padding is kept, but no digit is rounded away
            width = len(whole) + len(decimals) + bool(decimals)
            return f"{number:0{width}.{len(decimals)}f}{percent}"
        return f"{number:.15g}{percent}"
    return str(value) if isinstance(value, int) else f"{value:.15g}"
