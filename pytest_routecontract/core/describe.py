"""An answer in words."""

from collections.abc import Iterable, Mapping
from typing import Any

from .answers import Answer, Call, Decision, Phrase
from .checks import CLARIFY, INVALID, NO_CALL
from .english import as_json


def describe_answer(answer: Answer) -> str:
    if isinstance(answer, Phrase):
        return f'"{answer.text}"'
    if not isinstance(answer, Decision):
        return as_json(answer.content)
    if answer.invalid is not None:
        return INVALID
    return CLARIFY if answer.refused else describe_calls(answer.all_calls)


def describe_call(intent: str, slots: Mapping[str, Any]) -> str:
    return f"{intent} {as_json(slots)}" if slots else intent


def describe_calls(calls: Iterable[Call]) -> str:
    return " + ".join(describe_call(call.intent, call.slots) for call in calls) or NO_CALL
