import datetime
import io
import sys

import pytest


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (42, "42"),
        (0.1 + 0.2, "0.3"),
        ((7, "000"), "007"),
        ((1.1, "0.00"), "1.10"),
        ((1.234, "0.0"), "1.234"),
        ((0.5, "0%"), "50%"),
        (True, "TRUE"),
        ((datetime.time(7, 45), "h:mm"), "7:45"),
        ((datetime.time(7, 45), "hh:mm:ss"), "07:45:00"),
        ((datetime.time(19, 5), "h:mm AM/PM"), "7:05 PM"),
        ((datetime.timedelta(hours=25, minutes=5), "[h]:mm"), "25:05"),
        ((datetime.date(2024, 1, 2), "dd.mm.yyyy"), "2024-01-02"),
    ],
)
def test_a_workbook_gives_cells_as_text(read, cell, text):
    assert read("c.xlsx", {"S": [["text", "intent"], [cell, "a"]]})[0]["text"] == text


def test_a_merged_cell_holds_for_each_of_its_rows(read):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in (["text", "intent", "sum"], ["a", "x", "=1+1"], ["b"], ["c", "y"]):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save(content := io.BytesIO())
    assert [case["intent"] for case in read("c.xlsx", content.getvalue())] == ["x", "x", "y"]


def test_a_workbook_needs_its_extra(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    assert "pip install 'pytest-routecontract[xlsx]'" in refusal("cases: c.xlsx", {"c.xlsx": b"PK"})


def test_a_hidden_sheet_is_read_only_if_it_is_named(read, refusal):
    def workbook(visible):
        book = pytest.importorskip("openpyxl").Workbook()
        hidden = book.create_sheet("Old")
        hidden.sheet_state = "hidden"
        for sheet, rows in ((book.active, visible), (hidden, [["text", "intent"], ["old", "a"]])):
            for row in rows:
                sheet.append(row)
        book.save(content := io.BytesIO())
        return content.getvalue()

    assert read("c.xlsx", workbook([["text", "intent"], ["new", "a"]])) == [{"text": "new", "intent": "a"}]
    assert "no column for `text`" in refusal("cases: c.xlsx", {"c.xlsx": workbook([["Said", "Goal"], ["new", "a"]])})
    assert "no rows in a visible sheet" in refusal("cases: c.xlsx", {"c.xlsx": workbook([])})
    assert read("c.xlsx", workbook([]), "sheet: Old") == [{"text": "old", "intent": "a"}]
