"""A file of drafts, which become cases once a person has reviewed them: which rows it takes, and how it is written."""

import csv
import io
import json
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ..core.cases import Seed
from ..core.checks import CLARIFY, NO_CALL
from ..core.english import as_json
from ..core.errors import InputError
from ..core.files import baselines_of, changing, replace_file
from ..core.folding import comparable
from ..core.secrets import masked
from ..core.spec import Heldout
from ..ratchet.baseline import read_baseline
from ..routing.cases import RoutingCase
from ..routing.suite import RoutingSuite
from ..sources.files import FORMATS, read_text
from ..sources.tables import with_apostrophe
from ..suites.discovery import find_suites, kind_of_suite
from ..suites.load import load_suite
from ..suites.seeds import find_leaks

Draft = dict[str, Any]
"""The keys of a case as plain JSON, and `unreviewed`."""

_FIRST_COLUMNS = ("note", "text", "intent", "slots")
_LAST_COLUMNS = ("tags", "unreviewed")
_WIDE_COLUMNS = ("text", "unreviewed")
_LONGEST_CELL = 32_767
_NOT_IN_A_CELL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def labels_of(suite: RoutingSuite, answer: Mapping[str, Any]) -> tuple[str, ...]:
    """One for each call of an answer that is written as in a case. There are none if it has no answer."""
    if answer.get("clarify"):
        return (CLARIFY,)
    if "calls" in answer:
        return tuple(suite.canonical(call["intent"]) for call in answer["calls"]) or (NO_CALL,)
    if "intent" in answer:
        return (suite.canonical(answer["intent"]),)
    return ()


def labels_of_case(suite: RoutingSuite, case: RoutingCase) -> tuple[str, ...]:
    return labels_of(suite, case.model_dump(include={"intent", "calls", "clarify"}, exclude_none=True))


def count_cases(suite: RoutingSuite) -> Counter[str]:
    """How many cases expect each label."""
    counts = Counter[str]()
    for case in suite.written.values():
        counts.update(set(labels_of_case(suite, case)))
    return counts


def passing_labels(suite: RoutingSuite) -> set[str]:
    """Those with a case that passes in half of its recorded samples. A case that is not recorded yet counts too."""
    baselines = list(filter(None, (read_baseline(path, suite) for path in baselines_of(suite.path))))
    labels: set[str] = set()
    for case in suite.written.values():
        verdicts = [verdict for baseline in baselines for verdict in baseline.verdicts.get(case.id, ())]
        if 2 * sum(bool(verdict.failed) or verdict.tolerated for verdict in verdicts) <= len(verdicts):
            labels.update(labels_of_case(suite, case))
    return labels


def mutating_labels(suite: RoutingSuite) -> Collection[str]:
    """Those of a case that has no tools of its own."""
    return suite.mutating(RoutingCase(text="", clarify=True))


class _Text(NamedTuple):
    """A text as `find_leaks` takes it."""

    text: str
    id: str = ""
    seen: bool = False


def leaked(texts: Iterable[str], seeds: Sequence[Seed], heldout: Heldout) -> set[str]:
    return {leak.case.text for leak in find_leaks(map(_Text, texts), seeds, heldout)}


class DraftFile:
    """A file that is yet to be written. It is made before the work starts, so that a bad name loses none."""

    def __init__(self, path: Path, suite: RoutingSuite) -> None:
        self.path = path
        self._format = FORMATS.get(path.suffix.lower())
        self._check_path()
        self.left_out = Counter[str]()
        """How many drafts were of no use, by the reason."""

        self._why_known = dict.fromkeys(map(text_key, suite.drafts), "already waiting for review")
        for case in suite.written.values():
            self._why_known[text_key(case.inputs())] = "already among the cases"

        # No draft may give a sealed case away, or fail the held-out test once it is a case.
        self._heldout = suite.spec.heldout
        if self._heldout.match == "exact":
            self._heldout = Heldout()
        self._seeds = list(suite.seeds)
        self.sealed_suites = []
        for one in (suite, *_other_suites(suite)):
            if one.spec.sealed:
                self.sealed_suites.append(one)
            elif suite.spec.sealed:
                self._seeds += _as_seeds(one)

    def _check_path(self) -> None:
        if self._format not in ("csv", "xlsx", "yaml", "jsonl"):
            remedy = "End the name in .csv, .xlsx, .yaml or .jsonl"
            raise InputError(self.path, f"drafts cannot be written in this format. {remedy}")
        if os.path.lexists(self.path):
            raise InputError(self.path, "the file is there already, and is left as it is. Give --out another name")
        if not (self.path.parent.is_dir() and os.access(self.path.parent, os.W_OK)):
            raise InputError(self.path, "the folder is not there, or cannot be written to. Make it, or choose another")
        if self._format == "xlsx" and find_spec("openpyxl") is None:
            raise InputError(self.path, "writing .xlsx needs openpyxl: pip install 'pytest-routecontract[xlsx]'")

    def usable(self, drafts: Sequence[Sequence[Draft]]) -> list[bool]:
        """For each draft, whether it is new and the file can hold it. The others are counted in `left_out`.

        A draft comes in its forms: as it is to be written, and then as the log has it, without stand-ins.
        """
        forms = list(chain(*drafts))
        like_seeds = leaked({form["text"] for form in forms}, self._seeds, self._heldout)
        like_sealed = set()
        for suite in self.sealed_suites:
            near = Heldout(match="near", similarity=suite.spec.heldout.similarity)
            like_sealed |= leaked({text for form in forms for text in _texts(form)}, _as_seeds(suite), near)

        def objection(form: Draft) -> str | None:
            if text_key(form) in self._why_known:
                return self._why_known[text_key(form)]
            if not like_sealed.isdisjoint(_texts(form)):
                return "too like a sealed case"
            if form["text"] in like_seeds:
                return "already among the seeds"
            if self._format in ("csv", "xlsx") and not all(map(_fits_a_cell, _cells(form).values())):
                return "with a control character or a very long cell (.yaml and .jsonl can hold those)"
            return None

        usable = []
        for draft in drafts:
            reason = next(filter(None, map(objection, draft)), None)
            if reason is None:
                self._why_known[text_key(draft[0])] = "repeated"
            else:
                self.left_out[reason] += 1
            usable.append(reason is None)
        return usable

    def write(self, drafts: Sequence[Draft], labels: Sequence[str]) -> None:
        """All of it or nothing, since a row that has lost its `unreviewed` is a case. A workbook offers `labels`."""
        self._check_path()
        # Masking the bytes alone would miss the cells of a workbook, which are compressed.
        drafts, labels = json.loads(masked(as_json([drafts, labels])))
        with changing(self.path, "write the drafts"):
            replace_file(self.path, self._content(drafts, labels))

    def _content(self, drafts: Sequence[Draft], labels: Sequence[str]) -> bytes:
        match self._format:
            case "csv":
                return _as_csv(_table(drafts))
            case "xlsx":
                return _as_workbook(_table(drafts), list(dict.fromkeys([*labels, NO_CALL, CLARIFY])))
            case "yaml":
                return yaml.dump(drafts, None, _Dumper, allow_unicode=True, sort_keys=False, width=1000).encode()
            case _:
                return "".join(f"{as_json(draft)}\n" for draft in drafts).encode()


def _other_suites(suite: RoutingSuite) -> list[RoutingSuite]:
    """Those that a held-out test may compare it with, under the current folder or else under its own."""
    root = Path()
    if not suite.path.resolve().is_relative_to(root.resolve()):
        root = suite.path.parent
    others = []
    for path in find_suites(root):
        if kind_of_suite(path) != suite.kind or path.samefile(suite.path):
            continue
        # Two open suites are nothing to each other, so a mistake in the other one must not stop the work.
        if suite.spec.sealed or "sealed" in read_text(path):
            other = load_suite(path, may_be_empty=True)
            assert isinstance(other, RoutingSuite)
            others.append(other)
    return others


def _as_seeds(suite: RoutingSuite) -> list[Seed]:
    return [Seed(case.text, None, suite.places[case.id]) for case in suite.written.values()]


def _texts(inputs: Mapping[str, Any]) -> list[str]:
    """The text and the history. Nothing has checked the shape of a row that waits for review."""
    texts = [str(inputs["text"])]
    history = inputs.get("history")
    if isinstance(history, list):
        texts += [str(message.get("content")) for message in history if isinstance(message, dict)]
    return texts


def text_key(inputs: Mapping[str, Any]) -> tuple[str, ...]:
    """The context is left out: in a log it has times and ids, which would make every line a new one."""
    return tuple(map(comparable, _texts(inputs)))


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        """Outside double quotes, PyYAML writes some of Unicode's line breaks so that they are read as spaces."""
        if not value.isprintable():
            style = '"'
        return super().represent_scalar(tag, value, style)


# Spreadsheets


def _fits_a_cell(text: str) -> bool:
    return len(text) < _LONGEST_CELL and not _NOT_IN_A_CELL.search(text)


def _table(drafts: Sequence[Draft]) -> list[list[str]]:
    """The header, and a row for each draft."""
    rows = [_cells(draft) for draft in drafts]
    other_columns = {key for row in rows for key in row} - {*_FIRST_COLUMNS, *_LAST_COLUMNS}
    header = [*_FIRST_COLUMNS, *sorted(other_columns), *_LAST_COLUMNS]
    table = [header]
    for row in rows:
        table.append([row.get(key, "") for key in header])
    return table


def _cells(draft: Draft) -> dict[str, str]:
    """No call and clarify stand in the column of labels, so that a person corrects an answer in one place."""
    cells = {}
    for key, value in draft.items():
        if key == "clarify":
            cells["intent"] = CLARIFY
        elif key == "calls" and not value:
            cells["intent"] = NO_CALL
        elif isinstance(value, str):
            cells[key] = value
        elif isinstance(value, list) and all(map(_is_word, value)):
            cells[key] = ", ".join(value)
        else:
            cells[key] = as_json(value)
    return cells


def _is_word(value: object) -> bool:
    return isinstance(value, str) and re.fullmatch(r"[\w.-]+", value) is not None


def _as_csv(table: list[list[str]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    for row in table:
        writer.writerow(map(with_apostrophe, row))
    # Without the byte-order mark, Excel does not take the file for UTF-8.
    return text.getvalue().encode("utf-8-sig")


def _as_workbook(table: list[list[str]], labels: Sequence[str]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    workbook = Workbook()
    sheet = workbook.worksheets[0]
    sheet.title = "drafts"
    _fill(sheet, table)
    sheet.freeze_panes = "A2"
    letters = {key: get_column_letter(number) for number, key in enumerate(table[0], 1)}
    for key, letter in letters.items():
        sheet.column_dimensions[letter].width = 60 if key in _WIDE_COLUMNS else 24

    # The labels have a sheet of their own, since a list that is written out may have only 255 characters.
    label_sheet = workbook.create_sheet("labels")
    label_sheet.sheet_state = "hidden"
    _fill(label_sheet, [[label] for label in labels])
    drop_down = DataValidation(type="list", formula1=f"labels!$A$1:$A${len(labels)}", allow_blank=True)
    drop_down.add(f"{letters['intent']}2:{letters['intent']}{len(table)}")
    sheet.add_data_validation(drop_down)

    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()


def _fill(sheet: Any, table: list[list[str]]) -> None:
    for row, texts in enumerate(table, 1):
        for column, text in enumerate(texts, 1):
            cell = sheet.cell(row, column)
            cell.number_format = "@"  # it stays text when a person edits it
            if text:
                # A workbook needs no apostrophe, but one that the text has must outlast the reading.
                cell.value = with_apostrophe(text) if text.startswith("'") else text
                cell.data_type = "s"  # openpyxl takes "=…" for a formula, and "#N/A" for an error
