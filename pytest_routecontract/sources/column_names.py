"""The names that people give to their columns, and the key of a case that each stands for."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from ..core.errors import misspelt
from ..core.folding import unspaced
from .untyped import Fields, as_flag, is_null

TRIGGER = "should_trigger"
MESSAGES = ("messages", "conversation")

_LABEL = "(intent|label|route|tool|function|agent|skill|action|class)s?(name|calls?|use)?"
_EXPECTED_CALL = f"(expected|gold|true|correct|target|groundtruth){_LABEL}|expected(calls?|toolnames|tooluses)"
_CALL = "tool(name|calls?|use)?|function(name|calls?)|toolscalled|intentname"
_LOGGED_CALL = f"(predicted|actual|selected|chosen){_LABEL}|predicted|prediction|route|skill|action"

_NAMES = {
    "text": "utterance phrase message query transcript messages conversation prompt input question "
    "user(prompt|input|question|query|message|utterance|request) текст фраза запрос сообщение реплика высказывание",
    "intent": f"label category expected интент намерение метка класс категория {_EXPECTED_CALL} {_CALL}",
    "clarify": "уточнить переспросить",
    "slots": "(expected)?(tool)?(arg(ument)?s|param(eter)?s) (expected)?toolinput expected(tool)?slots слоты",
    "tags": "tag теги тег тэги",
    "lang": "language язык",
    "note": "notes comment комментарий комментарии примечание",
}
"""Beside each key's own name, folded. Each is a word or a pattern."""

CALLS = re.compile(f"{_EXPECTED_CALL}|{_CALL}|{_LOGGED_CALL}")
"""Such a column may hold a label, a call, a list of calls or a null."""
SEVERAL = re.compile(".*((?<!clas)s|use|scalled)")

TOOLS = re.compile(".*(tool|function|skill|agent|call).*")

VAGUE_LABELS = ("label", "category", "категория")
_PERHAPS = {
    "intent": f"{_LABEL}|expected(output|category)|gold|target|groundtruth|ideal",
    "slots": "(expected|gold|tool)?(entit(y|ies)(labels)?|slots?|arg(ument)?s|param(eter)?s)|сущности",
    "forbidden": f"(forbidden|unexpected|notexpected|disallowed){_LABEL}",
    "alternatives": f"(alternative|acceptable){_LABEL}",
    "tolerated": f"tolerated{_LABEL}",
    "clarify": "(should|needs?|expect(s|ed)?)clarif(y|ication)",
    **dict.fromkeys(["sequence", "history", "unreviewed"], ""),
}
"""The keys whose loss would change what a case asks, and the names that may or may not stand for them."""

_SPAN = {"input", "output", "type"}
_SPAN_IDS = ("traceid", "parentobservationid", "parentspanid")


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    return unspaced(name).replace("_", "").replace("-", "").rstrip("?:")


@cache
def pattern_of(key: str, in_log: bool) -> re.Pattern[str]:
    names = [fold(key), *_NAMES.get(key, "").split()]
    if in_log and key == "intent":
        names.append(_LOGGED_CALL)
    return re.compile("|".join(names))


def may_hold(key: str, name: str) -> bool:
    """Such a column is read only if `columns` names it, and ignored only if `columns` says so."""
    return key in _PERHAPS and bool(re.fullmatch(_PERHAPS[key], fold(name)) or misspelt(fold(name), [key]))


def are_of_a_span(names: Iterable[str]) -> bool:
    """The `input` of a span in Langfuse's trace is whatever one step got, and seldom what a user said."""
    folded = set(map(fold, names))
    return folded >= _SPAN and not folded.isdisjoint(_SPAN_IDS)


def is_transcript(value: Any) -> bool:
    """Whether it is a list of a chat's messages, or of the turns of Google's ADK."""
    match value:
        case [{"role": _} | {"user_content": _} | {"userContent": _} | {"type": "system" | "human"}, *_]:
            return True
    return False


def is_draft(record: Any) -> bool:
    return isinstance(record, dict) and any(
        fold(name) == "unreviewed" and not is_null(reason) and str(reason).strip().casefold() not in ("", "false")
        for name, reason in record.items()
    )


def has_answer(values: Fields) -> bool:
    written = {key: value for key, value in values.items() if not is_null(value)}
    return "calls" in written or says_to_clarify(written) or any(map(written.get, ("intent", "sequence", "forbidden")))


def says_to_clarify(picked: Fields) -> bool:
    try:
        return as_flag(picked.get("clarify", False))
    except ValueError:  # the case is refused for it
        return False
