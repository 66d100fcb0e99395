"""How well and how fast the phrasing checks read Russian, on sentences from Universal Dependencies treebanks.

    python benchmarks/russian.py DATA

DATA/ud_russian/gender.jsonl has one sentence a line, with flags derived from its gold tree.
The exit status is 1 if a target is missed.
"""

import argparse
import json
import sys
import time
import zlib
from collections import Counter
from pathlib import Path

from pytest_routecontract import check_phrase

# For each check: the keys that turn it on, and the flag of the sentences that must fail it.
GENDER = {
    "feminine": ({"speaker": "feminine"}, "self_masc"),
    "masculine": ({"speaker": "masculine"}, "self_fem"),
    "hisgender": ({"addressee": "masculine"}, "addr_fem"),
    "hergender": ({"addressee": "feminine"}, "addr_masc"),
}
ADDRESS = {
    "address: informal": ({"address": "informal"}, "formal"),
    "address: formal": ({"address": "formal"}, "informal"),
}
TARGETS = [("gender, pooled", GENDER, 0.96, 0.92), ("address, pooled", ADDRESS, 0.98, 0.97)]
# The treebanks do not label these mistakes, and their sentences have few.
RARE_CHECKS, MOST_FLAGGED = ("agreement", "repetition"), 0.01
FORM_OF_ADDRESS = "form of address"
SENTENCES_A_SECOND = 2000
EVERY_CHECK = {
    "language": "ru",
    "moods": ["neutral"],
    "mood": "neutral",
    "max_chars": 120,
    "max_words": 16,
    "speaker": "feminine",
    "addressee": "masculine",
    "address": "informal",
    "cringe": ["солнышко"],
    "topic": ["вода", "пить"],
    "examples": ["Стирка закончилась, развесь бельё."],
    "quantities": ["3 hours"],
    "vocabulary": ["бэкап", "GitHub"],
    "words": True,
    "subjectless": "speaker",
    "person": True,
    "agreement": True,
    "repetition": True,
    "banned": ["кредит"],
}


def half(row):
    """Work on the rules with the tuning half, and watch the figures of the other to see whether a change is general."""
    return "control" if zlib.crc32(row["id"].encode()) % 2 else "tuning"


def speed(rows):
    """Sentences a second of CPU time, each seen once, with the dictionary loaded and no word of theirs cached."""
    check_phrase("Я тут.", **EVERY_CHECK)
    start = time.process_time()
    for row in rows:
        check_phrase(row["text"], **EVERY_CHECK)
    return len(rows) / (time.process_time() - start)


def failures_of(name, text, keys):
    return [failure for failure in check_phrase(text, **keys) if failure.check == name.partition(":")[0]]


def verdicts(rows, name, keys, flag):
    """Each sentence with the check's failures, and whether it should have any."""
    return [(row, predicates_only(failures_of(name, row["text"], keys)), row[flag]) for row in rows]


def predicates_only(failures):
    """The flags come from predicates, and say nothing of a form of address such as «милая». Those are counted apart."""
    return [failure for failure in failures if FORM_OF_ADDRESS not in failure.reason]


def report_forms_of_address(rows, listed):
    forms = [
        f"«{failure.word}» in: {row['text']}"
        for row in rows
        for addressee in ("masculine", "feminine")
        for failure in check_phrase(row["text"], addressee=addressee)
        if FORM_OF_ADDRESS in failure.reason
    ]
    print(f"{'forms of address':<22} flags {len(forms)} of {len(rows):,}", *(forms if listed else []), sep="\n")


def report(label, results):
    counts = Counter((bool(failures), due) for _, failures, due in results)
    right = counts[True, True]
    flagged, due = right + counts[True, False], right + counts[False, True]
    precision, recall = right / max(flagged, 1), right / max(due, 1)
    print(f"{label:<22} precision {precision:.3f} {f'({right}/{flagged})':<10} recall {recall:.3f} ({right}/{due})")
    return precision, recall


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--misses", action="store_true", help="list the misses of the tuning half")
    parser.add_argument("--no-speed", action="store_true", help="measure accuracy alone")
    options = parser.parse_args()
    path = options.data / "ud_russian" / "gender.jsonl"
    if not path.is_file():
        parser.error(f"{path} is not there")
    rows = [json.loads(line) for line in path.read_bytes().splitlines()]

    met = True
    if not options.no_speed:
        rate = speed(rows)  # first, while the caches are cold
        print(f"{len(rows):,} sentences, {rate:,.0f} a second through all checks")
        met = rate >= SENTENCES_A_SECOND
    for label, checks, least_precision, least_recall in TARGETS:
        print()
        by_check = {name: verdicts(rows, name, *check) for name, check in checks.items()}
        for name, results in by_check.items():
            report(name, results)
        pooled = [result for results in by_check.values() for result in results]
        precision, recall = report(label, pooled)
        met &= precision >= least_precision and recall >= least_recall
        for part in ("tuning", "control"):
            report(f"  {part} half", [result for result in pooled if half(result[0]) == part])
        for row, failures, due in pooled:
            if options.misses and half(row) == "tuning" and bool(failures) != due:
                print(failures[0] if failures else f"missed: {row['evidence']}", row["text"], sep="\n    ")
    print()
    for name in RARE_CHECKS:
        flagged = [found[0] for row in rows if (found := failures_of(name, row["text"], {name: True}))]
        print(f"{name:<22} flags {len(flagged)} of {len(rows):,}")
        met &= len(flagged) <= MOST_FLAGGED * len(rows)
        if options.misses:
            print(*flagged, sep="\n")
    report_forms_of_address(rows, options.misses)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
