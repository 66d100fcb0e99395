"""The cases and the router that every contestant gets: a dictionary that misses every fifth case."""

import json
from pathlib import Path

CASES = [json.loads(line) for line in Path("cases.jsonl").read_text("utf-8").splitlines()]
ANSWERS = {case["text"]: "a_miss" if number % 5 == 0 else case["intent"] for number, case in enumerate(CASES)}


def route(text):
    return ANSWERS[text]
