"""The names that people give to their columns, and the key of a case that each stands for."""

import re
from collections.abc import Collection, Mapping
from functools import cache, lru_cache
from typing import Any

from ..core.folding import unspaced
from .untyped import as_flag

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

VAGUE_LABELS = ("label", "category", "категория")
PERHAPS_A_LABEL = re.compile(
    "(label|route|function|agent|skill|action|class)(name)?|expected(output|category)|gold|target|groundtruth"
)
"""Such a column is read only if `columns` names it. But beside it, a column with a vague name is not sure either."""
ENTITIES = re.compile("(expected|gold|tool)?(entit(y|ies)(labels)?|slots?|arg(ument)?s|param(eter)?s)|сущности")

SIGNS = {
    "tools": ("function", "parameters", "input_schema", "inputSchema", "description"),
    "alternatives": ("intent", "calls", "clarify"),
    "calls": ("intent",),
}
"""A column may have one of these names by chance. It is meant if its first item has one of the signs."""


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    return unspaced(name).replace("_", "").replace("-", "").rstrip("?:")


def names_of(key: str) -> list[str]:
    return [fold(key), *_NAMES.get(key, "").split()]


@cache
def pattern_of(key: str, in_log: bool) -> re.Pattern[str]:
    names = names_of(key)
    if in_log and key == "intent":
        names.append(_LOGGED_CALL)
    return re.compile("|".join(names))


def is_transcript(value: Any) -> bool:
    """Whether it is a list of a chat's messages, or of the turns of Google's ADK."""
    if not isinstance(value, list) or not value or not isinstance(value[0], dict):
        return False
    is_langchains = value[0].get("type") in ("system", "human")
    return is_langchains or not value[0].keys().isdisjoint(("role", "user_content", "userContent"))


def looks_like(key: str, value: Any) -> bool:
    if isinstance(value, str):  # a cell
        return bool(re.match(rf"""(?s)\s*\[?\s*\{{.*?\b({"|".join(SIGNS[key])})["']?\s*:""", value))
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and not first.keys().isdisjoint(SIGNS[key])


def lacks_answer(keys: Collection[str], values: Mapping[str, Any]) -> bool:
    """Whether a case with these keys needs a right answer, and these values give none."""
    if "intent" not in keys or "calls" in values:
        return False
    return not any(values.get(key) for key in ("intent", "clarify", "sequence", "forbidden"))


def says_to_clarify(picked: Mapping[str, Any]) -> bool:
    try:
        return as_flag(picked.get("clarify", False))
    except ValueError:  # the case is refused for it
        return False
