"""The phrasing checks. Each is a pure function that yields a fault for every offending word."""

from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from ...answers import Phrase
from ...suite.cases import PhrasingCase
from ...suite.errors import suggest
from ...suite.style import Style
from ..fault import Fault
from . import shape, spelling, wording
from .address import address
from .gender import GENDER_CHECKS, gender
from .quantity import quantity
from .text import Text, listed

_CASE_KEYS = ("topic", "quantities")


def check_phrase(text: str, **keys: Any) -> list[Fault]:
    """The faults of a text, so that `assert not check_phrase(text, language="ru", address="informal")` is a test.

    The keys are those of a phrasing suite, with the `mood` that came with the text, and a case's `topic` and
    `quantities`. An unknown key raises TypeError, and a bad value ValueError.
    """
    known = [*Style.model_fields, *_CASE_KEYS, "mood"]
    for key in keys:
        if key not in known:
            raise TypeError(f"check_phrase() has no key {key!r}. {suggest(key, known)}")
    keys = {key: value for key, value in keys.items() if value is not None}
    try:
        phrase = Phrase(text=text, mood=keys.pop("mood", None))
        case = PhrasingCase(input=None, **{key: keys.pop(key) for key in _CASE_KEYS if key in keys})
        style = Style(**keys)
    except ValidationError as error:
        first = error.errors()[0]
        key = f"{first['loc'][0]}={first['input']!r}: " if first["loc"] else ""
        raise ValueError(f"check_phrase(): {key}{first['msg'].removeprefix('Value error, ')}") from None
    return phrase_faults(phrase, case, style)


def phrase_faults(phrase: Phrase, case: PhrasingCase, style: Style) -> list[Fault]:
    """Run the checks that the style turns on for this case."""
    text = Text(phrase.text)
    # These are generators, so a check that is not named does no work.
    checks: dict[str, Iterable[Fault]] = {
        "placeholder": shape.placeholder(text),
        "russian": spelling.russian(text, style.vocabulary),
        "script": spelling.script(text, style),
        "mood": shape.mood(phrase.mood, style.moods),
        "length": shape.length(text, style.max_chars, style.max_words),
        **{name: gender(text, name) for name in GENDER_CHECKS},
        "address": address(text, style.address),
        "cringe": wording.cringe(text, style),
        "topic": wording.topic(text, case.topic, style),
        "echo": shape.echo(text, style.examples),
        "quantity": quantity(text, case.quantities, style.language),
        "words": spelling.words(text, style.vocabulary),
    }
    return list(dict.fromkeys(fault for name in style.checks(case) for fault in checks[name]))


def is_fallback(phrase: Phrase, style: Style) -> bool:
    """Whether the text is a canned one: marked so, or listed under `fallback_texts`."""
    return phrase.fallback or _essence(Text(phrase.text)) in (_essence(listed(each)) for each in style.fallback_texts)


def _essence(text: Text) -> str:
    return "".join(text.parts) or text.plain.strip()  # an emoji has no words
