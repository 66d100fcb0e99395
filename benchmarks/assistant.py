"""How well the checks of gender and address read what a home assistant says, on model-labelled sentences.

    python benchmarks/assistant.py

Each row of data/assistant*.tsv has a style, the check that its text must fail (or none), and the text.
The set `near` is about forms of address, placeholders and vague amounts, so its rows may have a case's quantity too.
The exit status is 1 if a target is missed.
"""

import argparse
import csv
import sys
import zlib
from pathlib import Path

from pytest_routecontract import check_phrase

DATA = Path(__file__).parent / "data"
MOST_FLAGGED, MOST_MISSED = 0.03, 0.10


def read(name):
    with (DATA / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def parts():
    """The rules have been tuned on all of these. To see whether a change is general, write a new set."""
    rows = read("assistant.tsv")
    for name, remainder in (("tuning", 0), ("control", 1)):
        yield name, [row for row in rows if zlib.crc32(row["text"].encode()) % 2 == remainder]
    for name in ("hard", "fresh", "varied", "chatty", "last", "near"):
        yield name, read(f"assistant-{name}.tsv")


def mistakes(rows, subjectless):
    """The right sentences that are flagged, and the faulty ones that do not fail their check."""
    flagged, missed = [], []
    for row in rows:
        style = {key: row[key] for key in ("speaker", "addressee", "address")}
        failures = check_phrase(row["text"], subjectless=subjectless, quantities=row.get("quantity") or None, **style)
        failed = [failure.check for failure in failures]
        if row["fails"] and row["fails"] not in failed:
            missed.append(f"passes {row['fails']}: {row['text']}")
        elif failed and not row["fails"]:
            flagged.append(f"fails {failed[0]}: {row['text']}")
    return flagged, missed


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--part", help="measure this part alone, and list its mistakes")
    options = parser.parse_args()
    met = True
    for subjectless in ("speaker", None):
        print(f"subjectless: {subjectless or 'not set'}")
        for name, rows in parts():
            if options.part not in (None, name):
                continue
            flagged, missed = mistakes(rows, subjectless)
            faulty = sum(bool(row["fails"]) for row in rows)
            right = len(rows) - faulty
            print(f"  {name:<8} flagged {len(flagged)} of {right} right, missed {len(missed)} of {faulty} faulty")
            met &= len(flagged) <= MOST_FLAGGED * right and (not subjectless or len(missed) <= MOST_MISSED * faulty)
            if options.part:
                print(*(f"    {line}" for line in flagged + missed), sep="\n")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
