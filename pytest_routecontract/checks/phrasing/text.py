"""A text as the checks read it: in plain spelling, split into words, with a way back to what was written."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

from .dictionary import Reading, forms, readings

# ℹ is an emoji that Unicode counts as a letter.
_WORD = re.compile(r"\d+(?:[.,:]\d+)+|[^\Wℹ]+(?:-[^\Wℹ]+)*")
_PART = re.compile(r"[^\W_ℹ]+")
_ALREADY_PLAIN = re.compile(r"[\n -~а-яА-ЯёЁ«»—–…]*")
_CYRILLIC = re.compile("[а-яё]")
_LOOK_ALIKES = str.maketrans("aeopcxykmthbë", "аеорсхукмтнвё")
_QUOTATION = re.compile(r'«(?:[^«»]|«[^«»]*»)*»|„[^„“”]*[“”]|“[^“”]*”|(?<!\w)"[^"\s][^"]*"')
_SIGNS = {"\u2010": "-", "\u2011": "-", "\u02bc": "'"}
_STRESS = dict.fromkeys((0x300, 0x301))

Span = tuple[int, int]


@dataclass(eq=False)
class Word:
    written: str
    plain: str
    """In lower case, with no stress marks."""
    gap: str
    """What stands between it and the word before."""
    start: int
    end: int

    @cached_property
    def russian(self) -> str:
        """With Latin look-alikes put right, so that one stray letter hides no other fault."""
        return self.plain.translate(_LOOK_ALIKES) if is_cyrillic(self.plain) else self.plain

    @cached_property
    def readings(self) -> tuple[Reading, ...]:
        return readings(self.russian, self.written[0].isupper())

    @property
    def lemma(self) -> str:
        return self.readings[0].lemma

    def read_as(self, pattern: str) -> list[Reading]:
        """The readings that fit a pattern of grammemes, such as "NOUN|NPRO nomn"."""
        wanted = _grammemes(pattern)
        return [each for each in self.readings if not any(map(each.tags.isdisjoint, wanted))]

    def chance(self, pattern: str) -> float:
        return sum(reading.chance for reading in self.read_as(pattern))

    def mostly(self, pattern: str) -> bool:
        return self.chance(pattern) > 0.5


@cache
def _grammemes(pattern: str) -> list[frozenset[str]]:
    return [frozenset(choice.split("|")) for choice in pattern.split()]


class Text:
    def __init__(self, written: str) -> None:
        self.written = written
        self.plain, self._offsets = _simplify(written)
        self.folded = self.plain.replace("ё", "е")

    def quote(self, start: int, end: int) -> str:
        """A span of the plain text, as it was written."""
        return self.written[self._offsets[start] : self._offsets[end]]

    @cached_property
    def words(self) -> list[Word]:
        words, last = [], 0
        for match in _WORD.finditer(self.plain):
            start, end = match.span()
            words.append(Word(self.quote(start, end), match[0], self.plain[last:start], start, end))
            last = end
        return words

    @cached_property
    def quotations(self) -> list[list[Word]]:
        """The words of each title or reported speech. A text that is all in quotation marks is its author's own."""
        spans = [match.span() for match in _QUOTATION.finditer(self.plain)]
        quoted = [[word for word in self.words if start < word.start < end] for start, end in spans]
        return [words for words in quoted if 0 < len(words) < len(self.words)]

    @cached_property
    def parts(self) -> list[re.Match[str]]:
        """The words, split at their hyphens too."""
        return list(_PART.finditer(self.folded))

    @cached_property
    def bare(self) -> str:
        """The text with case, spacing and punctuation set aside."""
        return " ".join(part[0] for part in self.parts)

    def find(self, phrases: Iterable[str], *, inflect: bool) -> Iterator[Span]:
        """Where any of the phrases stands. With `inflect`, their Russian words may be in any form."""
        spellings = [part[0] for part in self.parts]
        for phrase in phrases:
            wanted = _spellings(phrase, inflect)
            if not wanted or wanted[0].isdisjoint(spellings):
                continue
            for first in range(len(spellings) - len(wanted) + 1):
                if all(spellings[first + index] in options for index, options in enumerate(wanted)):
                    yield self.parts[first].start(), self.parts[first + len(wanted) - 1].end()


@lru_cache(maxsize=1024)
def listed(phrase: str) -> Text:
    """A text from the suite, which every case meets again."""
    return Text(phrase)


def is_cyrillic(plain: str) -> bool:
    return _CYRILLIC.search(plain) is not None


@lru_cache(maxsize=4096)
def _spellings(phrase: str, inflect: bool) -> list[frozenset[str]]:
    words = listed(phrase).bare.split()
    return [forms(word) if inflect and is_cyrillic(word) else frozenset([word]) for word in words]


def _simplify(written: str) -> tuple[str, list[int] | range]:
    """Lower the case, compose letters, and drop what is not spelling. Say where each character came from."""
    if _ALREADY_PLAIN.fullmatch(written):
        return written.lower(), range(len(written) + 1)
    clusters: list[tuple[int, str]] = []
    for offset, char in enumerate(written):
        category = unicodedata.category(char)
        if clusters and (category[0] == "M" or category == "Cf"):
            clusters[-1] = clusters[-1][0], clusters[-1][1] + char
        elif category != "Cf":
            clusters.append((offset, " " if category == "Zs" else _SIGNS.get(char, char)))
    return "".join(_letter(cluster) for _, cluster in clusters), [offset for offset, _ in clusters] + [len(written)]


def _letter(cluster: str) -> str:
    """One character for a character and its marks."""
    if "\u0400" <= cluster[0] <= "\u045f" and cluster[0].lower() not in "ѓќ":
        cluster = unicodedata.normalize("NFD", cluster).translate(_STRESS)
    return unicodedata.normalize("NFC", cluster).lower()[0]
