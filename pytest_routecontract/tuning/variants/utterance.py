"""A case's text as a variant sees it: its language, and the parts of it that must be left alone.

Variants know English and Russian. Every other language gets the changes that need no such knowledge.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...core.folding import caseless
from ...routing.cases import RoutingCase


class Language(NamedTuple):
    code: str | None
    neighbours: Mapping[str, str]
    """For each letter, those on the keys that touch its own."""
    openers: Sequence[str] = ()
    hesitations: Sequence[str] = ()
    please: str | None = None


def _neighbours(*rows: str) -> dict[str, str]:
    """Each row of a keyboard starts about half a key to the right of the one above."""
    keys = {(row, column): letter for row, letters in enumerate(rows) for column, letter in enumerate(letters)}
    around = ((0, -1), (0, 1), (-1, 0), (-1, 1), (1, -1), (1, 0))
    neighbours = {}
    for (row, column), letter in keys.items():
        neighbours[letter] = "".join(keys.get((row + down, column + right), "") for down, right in around)
    return neighbours


# "hey", "okay" and «да» are missing on purpose: alone they are a greeting or a yes.
ENGLISH = Language(
    "en", _neighbours("qwertyuiop", "asdfghjkl", "zxcvbnm"), ("well", "so", "hmm"), ("um", "uh"), "please"
)
RUSSIAN = Language(
    "ru",
    _neighbours("йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю"),
    ("ну", "слушай", "короче"),
    ("эм", "э-э"),
    "пожалуйста",
)
OTHER = Language(None, {})

_NAMED = dict.fromkeys(["en", "eng", "english"], ENGLISH) | dict.fromkeys(["ru", "rus", "russian"], RUSSIAN)
_RUSSIAN_LETTER = re.compile("[а-яё]")
_COMMON_IN_ENGLISH = re.compile(r"\b(?:the|is|are|my|you|your|what|how|to|for|of|and|it|this|that|with|please)\b")
_COMMON_ELSEWHERE = re.compile(
    r"\b(?:el|la|los|las|una|que|por|para|del|mi|le|les|je|une|est|pour|du|der|das|und|ich|ist|nicht|ein|eine|mein"
    r"|bitte|il|di|che|uma|meu|het|een|ik)\b"
)


def language_of(text: str, lang: str | None) -> Language:
    """By the case's `lang`, or else by the text alone, so that editing one case changes no other's variants."""
    if lang is not None:
        return _NAMED.get(re.split("[-_]", lang.lower())[0], OTHER)
    text = caseless(text)
    rare = {letter for letter in text if not letter.isascii() and (letter.isalpha() or letter in "¿¡")}
    if rare and all(map(_RUSSIAN_LETTER.match, rare)):
        return RUSSIAN
    if _RUSSIAN_LETTER.search(text):
        return OTHER
    if _COMMON_IN_ENGLISH.search(text):
        return ENGLISH
    if rare or _COMMON_ELSEWHERE.search(text):
        return OTHER
    return ENGLISH


_NEGATION = re.compile(
    r"\w+n['’]t|(?:do|does|did|ca|wo|is|are|was|were|has|have|had|ai|could|would|should|must|need)nt"
    r"|no|not|cannot|never|none|nope|nor|neither|nothing|nobody|nowhere|without|except|unless"
    r"|не|ни|нет|нету|неа|без|безо|кроме|нельзя|незачем|некогда|нечего|ни(?:к[аоуетч]|ч[етьи]|где|откуда|сколько)\w*"
    r"|nicht|nichts|nein|kein\w*|niemals|ohne|nunca|nada|nadie|jamás|tampoco|ning[uú]n\w*|jamais|rien|aucun\w*|sans"
    r"|niente|senza|nessun\w*|niet|geen|nooit|zonder|немає|ніколи|нічого"
)


def is_negation(word: str) -> bool:
    return _NEGATION.fullmatch(word.lower()) is not None


_WORD = re.compile(r"[^\W\d_]+|\d+")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_SHORTEST_STEM = 3


class Utterance(NamedTuple):
    text: str
    language: Language
    kept: frozenset[int] = frozenset()
    """The positions of the characters that spell a slot's value."""
    has_slots: bool = False

    def keeps(self, start: int, end: int) -> bool:
        return not self.kept.isdisjoint(range(start, end))


def utterance_of(case: RoutingCase) -> Utterance:
    language = language_of(case.text, case.lang)
    expected = case.model_dump(exclude={"context", "history", "steps", "tools"}, exclude_defaults=True)
    values = list(_slots_in(expected))
    kept: set[int] = set()
    for start, end in _spans(values, case.text, language):
        kept.update(range(start, end))
    return Utterance(case.text, language, frozenset(kept), has_slots=bool(values))


def _slots_in(expected: Any) -> Iterator[Any]:
    """The values under every `slots`: the case's own, and those of its calls, alternatives and sequence."""
    if isinstance(expected, Mapping):
        for key, part in expected.items():
            if key == "slots":
                yield from part.values()
            else:
                yield from _slots_in(part)
    elif isinstance(expected, list | tuple):
        for part in expected:
            yield from _slots_in(part)


def _spans(value: Any, text: str, language: Language) -> Iterator[tuple[int, int]]:
    """Where the text spells an expected value."""
    match value:
        case {"$regex": pattern}:
            yield from _spans_of_pattern(str(pattern), text)
        case {"$between": [low, high]}:
            for found in _NUMBER.finditer(text):
                amount = float(found[0].replace(",", "."))
                if any(float(low) <= signed <= float(high) for signed in (amount, -amount)):
                    yield found.span()
        case Mapping():
            yield from _spans(list(value.values()), text, language)
        case list() | tuple():
            for item in value:
                yield from _spans(item, text, language)
        case str() | int() | float():
            yield from _spans_of_words(str(value).strip(), text, language)


def _spans_of_pattern(pattern: str, text: str) -> list[tuple[int, int]]:
    without_anchors = re.sub(r"^(\^|\\A)|(?<!\\)(\$|\\Z)$", "", pattern)
    try:
        return [found.span() for found in re.finditer(without_anchors, text, re.IGNORECASE)]
    except re.error:  # its anchors were not at its ends
        return []


def _spans_of_words(value: str, text: str, language: Language) -> Iterator[tuple[int, int]]:
    """The value as a whole, with its punctuation, and each of its words wherever it stands."""
    for found in re.finditer(rf"(?<!\w){re.escape(value)}(?!\w)", text, re.IGNORECASE):
        yield found.span()
    words = set(map(_folded, _WORD.findall(value)))
    for found in _WORD.finditer(text):
        said = _folded(found[0])
        if any(_is_form_of(said, word, language) for word in words):
            yield found.span()
    # A number that is grouped in the text, as 1,500 is, and plain in the slot.
    for found in re.finditer(r"\d{1,3}(?:[,\s]\d{3})+", text):
        if re.sub(r"\D", "", found[0]) in words:
            yield found.span()


def _folded(word: str) -> str:
    if word.isdigit():
        return word.lstrip("0") or "0"
    return word.casefold().replace("ё", "е")


def _is_form_of(said: str, word: str, language: Language) -> bool:
    """A slot has «кухня» or "light" where the text has «на кухне» or "lights"."""
    if said == word or said.isdigit():
        return said == word
    stem = len(os.path.commonprefix([said, word]))  # noqa: RUF071, these are no paths
    longest_ending = 2 if language is RUSSIAN else 1
    return stem >= max(_SHORTEST_STEM, len(word) - longest_ending) and len(said) - stem <= 3
