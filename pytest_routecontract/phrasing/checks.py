"""The phrasing checks, and the key that turns each of them on."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from ..core.answers import Phrase, Reply
from ..core.checks import Check, Failure
from ..core.errors import suggest
from ..core.folding import trigrams
from .numbers import UNITS
from .placeholder import placeholder
from .quantities import quantity
from .russian.address import address, person
from .russian.agreement import agreement
from .russian.gender import gender
from .style import SCRIPTS, PhrasingCase, Style
from .words import Span, Text, Word, is_cyrillic, is_known, suite_text

_CASE_KEYS = ("topic", "quantities")

_text = lru_cache(maxsize=1)(Text)
"""The checks on one phrase share what they have worked out about its words."""


def checks(style: Style) -> list[Check]:
    """Every check. One that the style leaves off applies to no case, and its name is still taken."""

    def on_text(name: str, function: Callable[..., Iterable[Failure]], *arguments: Any, on: object) -> Check:
        return Check(name, lambda case, phrase: function(_text(phrase.text), *arguments), lambda case: on)

    def on_grammar(name: str, function: Callable[..., Iterable[Failure]], wanted: str | None, on: object) -> Check:
        def check(case: PhrasingCase, phrase: Phrase) -> Iterable[Failure]:
            return function(_text(phrase.text), wanted, case.subjectless or style.subjectless)

        return Check(name, check, lambda case: on)

    def on_quantities(case: PhrasingCase, phrase: Phrase) -> Iterable[Failure]:
        return quantity(_text(phrase.text), case.quantities, style.language)

    return [
        on_text("placeholder", placeholder, on=True),
        on_text("russian", _russian, style, on=style.language == "ru"),
        on_text("script", _script, style, on=not style.may_be_russian),
        Check("mood", lambda case, phrase: _mood(phrase.mood, style.moods), lambda case: style.moods),
        on_text("length", _length, style, on=style.max_chars or style.max_words),
        on_grammar("feminine", gender, "feminine", on=style.speaker == "feminine"),
        on_grammar("masculine", gender, "masculine", on=style.speaker == "masculine"),
        on_grammar("hisgender", gender, "hisgender", on=style.addressee == "masculine"),
        on_grammar("hergender", gender, "hergender", on=style.addressee == "feminine"),
        on_grammar("address", address, style.address, on=style.address),
        on_text("cringe", _cringe, style, on=style.cringe),
        Check("topic", lambda case, phrase: _topic(_text(phrase.text), case, style), lambda case: case.topic),
        on_text("echo", _echo, style, on=style.examples),
        Check("quantity", on_quantities, lambda case: case.quantities),
        on_text("words", _words, style, on=style.words),
        on_text("person", person, on=style.person),
        on_text("agreement", agreement, on=style.agreement),
        on_text("repetition", _repetition, style, on=style.repetition),
        on_text("banned", _banned, style, on=style.banned),
    ]


_cached_checks = lru_cache(maxsize=16)(checks)
"""A test checks many texts against one style."""


def check_phrase(text: str, **keys: Any) -> list[Failure]:
    """The failures of a text, so that `assert not check_phrase(text, language="ru", address="informal")` is a test.

    The keys are those of a phrasing suite, with the `mood` that came with the text, and a case's `topic` and
    `quantities`. An unknown key raises TypeError, and a bad value ValueError.
    """
    known = [*Style.model_fields, *_CASE_KEYS, "mood"]
    for key in keys:
        if key not in known:
            raise TypeError(f"check_phrase() has no key {key!r}. {suggest(key, known)}")

    keys = {key: value for key, value in keys.items() if value is not None}
    case_keys = {key: keys.pop(key) for key in _CASE_KEYS if key in keys}
    try:
        phrase = Phrase(text=text, mood=keys.pop("mood", None))
        case = PhrasingCase(input=None, **case_keys)
        style = Style(**keys)
    except ValidationError as error:
        first = error.errors()[0]
        problem = first["msg"].removeprefix("Value error, ")
        if first["loc"]:
            problem = f"{first['loc'][0]}={first['input']!r}: {problem}"
        raise ValueError(f"check_phrase(): {problem}") from None

    replies = [Reply(phrase)]
    failures: list[Failure] = []
    for check in _cached_checks(style):
        if check.applies(case):
            failures.extend(check.failures(case, replies))
    return list(dict.fromkeys(failures))


def is_fallback(phrase: Phrase, style: Style) -> bool:
    """Whether the text is a canned one: marked so, or listed under `fallback_texts`."""
    canned = [suite_text(text).essence for text in style.fallback_texts]
    return phrase.fallback or Text(phrase.text).essence in canned


# The text as a whole


_NEAR_COPY = 0.6
_CONTAINED = 0.85
_LONGEST_LOOP = 40  # words, or letters where there are no spaces


def _mood(given: str | None, moods: Sequence[str]) -> Iterator[Failure]:
    if given not in moods:
        what = f"«{given}» is not a mood" if given else "no mood was given"
        yield Failure("mood", f"{what}; the moods are {', '.join(moods)}")


def _length(text: Text, style: Style) -> Iterator[Failure]:
    chars = len(unicodedata.normalize("NFC", text.written.strip()))
    if style.max_chars and chars > style.max_chars:
        yield Failure("length", f"{chars} characters, and the limit is {style.max_chars}")
    if style.max_words and len(text.words) > style.max_words:
        yield Failure("length", f"{len(text.words)} words, and the limit is {style.max_words}")


def _echo(text: Text, style: Style) -> Iterator[Failure]:
    ours = trigrams(text.bare)
    for example in style.examples:
        bare = suite_text(example).bare
        theirs = trigrams(bare)
        shared = len(ours & theirs)
        if not shared:
            continue
        # An example of a word or two may turn up in a longer text by chance.
        contained = bare.count(" ") >= 2 and shared >= _CONTAINED * len(theirs)
        if contained or shared >= _NEAR_COPY * len(ours | theirs):
            written = text.written.strip()
            how = "copies" if text.bare == bare else "nearly copies"
            yield Failure("echo", f"«{written}» {how} the example «{example}»", written)
            return


def _repetition(text: Text, style: Style) -> Iterator[Failure]:
    """A word three times in a row, or a phrase twice. Only the first loop is named."""
    if style.unspaced:
        spans = [(place, place + 1) for place, char in enumerate(text.folded) if char.isalnum()]
        longest_doubled = 3  # many words are a doubled syllable
    else:
        spans = [word.span for word in text.words]
        longest_doubled = 1
    units = [text.folded[start:end] for start, end in spans]
    if len(set(units)) == len(units):
        return
    for size in range(1, min(len(units) // 2, _LONGEST_LOOP) + 1):
        times = 3 if size <= longest_doubled else 2
        for first in range(len(units) - size * times + 1):
            phrase, end = units[first : first + size], first + size * times
            if units[first:end] == phrase * times and any(map(str.isalpha, "".join(phrase))):
                yield text.failure("repetition", (spans[first][0], spans[end - 1][1]), "repeats itself")
                return


# What a text must and must not mention


# These count only where they address somebody: a text may well be about a cat or the sun.
_PET_NAMES = """
    детка дорогая дорогой дорогуша дружок дружочек зайка зайчик зайчонок зая киса котенок котик красавчик лапочка
    любимая любимый малыш малышка милая милый пупсик родная родной сладенький сладкая сладкий солнце солнышко
""".split()  # noqa: SIM905
_PET_NAME = re.compile(
    rf"(?:^|[^\w\s-])\s*(?:(?:мо[йяе] )?({'|'.join(_PET_NAMES)})(?: мо[йяе])?)(?=\s*(?:[^\w\s—–-]|$))", re.MULTILINE
)
_CLICHE = re.compile(
    r"\b(?:верю в тебя|горжусь тобой|тобой горжусь|(?:люблю|целую|обнимаю) тебя|тебя люблю|обнимашки|чмоки?"
    r"|лучш\w+ верси\w+ себя|ты этого досто(?:ин|йна)|как (?:языковая модель|искусственный интеллект))\b"
)
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")  # Thai, kana and Chinese characters
_LAST_VOWEL = re.compile(r"(?<=\w{3})[aeoyаяоеь]$")


def _topic(text: Text, case: PhrasingCase, style: Style) -> Iterator[Failure]:
    if not any(_mentions(text, word, style) for word in case.topic):
        wanted = " or ".join(f"«{word}»" for word in case.topic)
        yield Failure("topic", f"the text does not mention {wanted}")


def _cringe(text: Text, style: Style) -> Iterator[Failure]:
    found = {}
    if not isinstance(style.cringe, bool):
        found = dict.fromkeys(_places(text, style.cringe, style), "is listed under `cringe`")
    if style.may_be_russian:
        found |= {match.span(1): "is a pet name" for match in _PET_NAME.finditer(text.folded)}
        found |= {match.span(): "is a cloying or stock phrase" for match in _CLICHE.finditer(text.folded)}
    for span, why in sorted(found.items()):
        yield text.failure("cringe", span, why)


def _banned(text: Text, style: Style) -> Iterator[Failure]:
    for span in sorted(set(_places(text, style.banned, style))):
        yield text.failure("banned", span, "is listed under `banned`")


def _places(text: Text, entries: Sequence[str], style: Style) -> Iterator[Span]:
    yield from text.find(entries, inflect=style.may_be_russian)
    for entry in map(suite_text, entries):
        # An emoji has no words, and some scripts have no spaces to find words by.
        by_letters = not entry.parts or style.unspaced or _UNSPACED.search(entry.plain)
        if by_letters and entry.folded in text.folded:
            start = text.folded.index(entry.folded)
            yield start, start + len(entry.folded)


def _mentions(text: Text, phrase: str, style: Style) -> bool:
    wanted = suite_text(phrase)
    if not wanted.parts or style.unspaced or (style.may_be_russian and is_cyrillic(wanted.plain)):
        return any(_places(text, [phrase], style))
    # With no dictionary, a word matches when only its ending differs.
    pattern = " ".join(_LAST_VOWEL.sub("", part) + r"\w{0,4}" for part in wanted.parts)
    return re.search(rf"\b{pattern}\b", text.bare) is not None


# The spelling of single words


_RUSSIAN = re.compile("[а-яё]+")
_NOT_RUSSIAN = re.compile(r"[^\W\dа-яё]")
_CODE = re.compile(r"[A-Z]{1,2}\d{1,3}")
_VITAMIN = re.compile(r"\bвитамин\w* (?:группы )?(?:[a-z]\d*(?:, | и ))*[a-z]$")


def _russian(text: Text, style: Style) -> Iterator[Failure]:
    strays = _strays(text, style, _letters_outside_russian)
    for word, letter in strays.items():
        if "_" in word.plain:
            why = "is an identifier, not a Russian word"
        elif is_cyrillic(word.plain):
            why = f"has the letter «{letter}», which is not Russian"
        else:
            why = "is not Russian, and not in `vocabulary`"
        yield text.failure("russian", word.span, why)
    if not strays and not is_cyrillic(text.plain):
        yield Failure("russian", "the text has no Russian words")


def _letters_outside_russian(letters: str) -> list[str]:
    return [char for char in _NOT_RUSSIAN.findall(letters.strip("_")) if char == "_" or char.isalpha()]  # not ² or ½


def _script(text: Text, style: Style) -> Iterator[Failure]:
    # Modifier letters and ordinal indicators (1ª) belong to no script.
    scripts = (*SCRIPTS[style.language or ""], "MODIFIER", "MASCULINE", "FEMININE")

    def foreign(letters: str) -> list[str]:
        return [char for char in letters if char.isalpha() and not unicodedata.name(char, "").startswith(scripts)]

    for word, letter in _strays(text, style, foreign).items():
        why = f"has the letter «{letter}», which is not in the script of {style.language!r}"
        yield text.failure("script", word.span, why)


def _strays(text: Text, style: Style, foreign: Callable[[str], list[str]]) -> dict[Word, str]:
    """Each word that has a foreign letter outside the vocabulary, with the first such letter."""
    suspects = [word for word in text.words if foreign(word.plain) and not _is_symbol(text, word)]
    return {word: letters[0] for word in suspects if (letters := foreign(_outside_vocabulary(text, word, style)))}


def _words(text: Text, style: Style) -> Iterator[Failure]:
    for word in text.words:
        # Words in another script are for `russian` to judge.
        if not is_cyrillic(word.plain) or is_known(word.russian):
            continue
        spelled = re.sub(r"\d+-?[а-я]{1,3}\b", "", _outside_vocabulary(text, word, style))  # 5-го, 11ч
        if spelled == word.plain:
            spelled = word.russian
        if not all(is_known(part) or part in UNITS for part in _RUSSIAN.findall(spelled)):
            yield text.failure("words", word.span, "is not in the dictionary or in `vocabulary`")


def _is_symbol(text: Text, word: Word) -> bool:
    """What every language writes in Latin letters: °C, B12, CO2, and the letter of a vitamin."""
    if _CODE.fullmatch(word.written) or (word.gap.endswith("°") and word.plain in ("c", "f")):
        return True
    return len(word.plain) == 1 and _VITAMIN.search(text.plain[max(word.start - 30, 0) : word.end]) is not None


def _outside_vocabulary(text: Text, word: Word, style: Style) -> str:
    """The word, with a space in place of each letter that the vocabulary covers."""
    covered = _covered(text, style.vocabulary, style.may_be_russian and is_cyrillic(word.plain))
    return "".join(" " if place in covered else char for place, char in enumerate(word.plain, word.start))


@lru_cache(maxsize=2)
def _covered(text: Text, vocabulary: tuple[str, ...], inflect: bool) -> frozenset[int]:
    return frozenset(place for span in text.find(vocabulary, inflect=inflect) for place in range(*span))
