"""The Russian dictionary, which is loaded when a check first asks for a word."""

from functools import cache, lru_cache
from typing import Any, NamedTuple

_CACHED_WORDS = 50_000
_NAMES = frozenset({"Name", "Surn", "Patr", "Geox", "Orgn", "Trad"})
_ASPECT_PREFIXES = ("по", "вы", "до", "съ")


class Reading(NamedTuple):
    """One way to parse a word."""

    tags: frozenset[str]
    """OpenCorpora's grammemes: https://opencorpora.org/dict.php?act=gram"""
    lemma: str
    chance: float


@cache
def analyzer() -> Any:
    import pymorphy3

    return pymorphy3.MorphAnalyzer(lang="ru")


@lru_cache(maxsize=_CACHED_WORDS)
def is_known(word: str) -> bool:
    return bool(analyzer().word_is_known(word, strict=True) or analyzer().word_is_known(word))


@lru_cache(maxsize=_CACHED_WORDS)
def readings(word: str, capital: bool) -> tuple[Reading, ...]:
    """How a word may be parsed, the likeliest first. Without a capital, it is a name only if it is nothing else."""
    parses = analyzer().parse(word)
    unlikely = {"Abbr"} if capital else _NAMES | {"Abbr"}
    parses = [parse for parse in parses if unlikely.isdisjoint(parse.tag.grammemes)] or parses
    total = sum(parse.score for parse in parses) or 1
    return tuple(Reading(parse.tag.grammemes, parse.normal_form, parse.score / total) for parse in parses)


@lru_cache(maxsize=_CACHED_WORDS)
def forms(word: str) -> frozenset[str]:
    """All forms of a word, with е for ё. A verb's include its plain perfectives: «пить» has «выпей» and «попил»."""
    parses = analyzer().parse(word)
    as_lemma = [parse for parse in parses if parse.normal_form.replace("ё", "е") == word.replace("ё", "е")]
    found = {word}
    for parse in as_lemma or parses:
        spellings = {form.word for form in parse.lexeme}
        found |= spellings
        if {"INFN", "impf"} <= parse.tag.grammemes:
            prefixes = [prefix for prefix in _ASPECT_PREFIXES if is_known(prefix + parse.word)]
            found |= {prefix + spelling for prefix in prefixes for spelling in spellings}
    return frozenset(spelling.replace("ё", "е") for spelling in found)
