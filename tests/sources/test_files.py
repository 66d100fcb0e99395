import io
import zipfile

from pytest_routecontract.sources import files
from pytest_routecontract.suites import cases, seeds


def test_counts_and_sizes(refusal, monkeypatch):
    monkeypatch.setattr(cases, "MAX_CASES", 3)
    monkeypatch.setattr(seeds, "MAX_SEEDS", 3)
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 1000)
    assert "more than 3 cases" in refusal("cases: [a.txt, a.txt]", {"a.txt": "a\nb"})
    assert "more than 3 seeds" in refusal("cases: a.txt\nseeds: [a.txt, a.txt]")
    assert "which is the limit" in refusal("cases: a.txt", {"a.txt": "x" * 1001})
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("sheet.xml", " " * 5000)
    assert "which is the limit" in refusal("cases: a.xlsx", {"a.xlsx": packed.getvalue()})
