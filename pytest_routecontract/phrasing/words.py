"""A text as the checks read it: its words in plain spelling, and what the Russian dictionary says of each."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

from ..core.checks import Failure

# ℹ is an emoji that Unicode counts as a letter.
_WORD = re.compile(r"\d+(?:[.,:]\d+)+|[^\Wℹ]+(?:-[^\Wℹ]+)*")
_PART = re.compile(r"[^\W_ℹ]+")
_ALREADY_PLAIN = re.compile(r"[\n -~а-яА-ЯёЁ«»„“”—–…№\U0001f300-\U0001faff]*")
_CYRILLIC = re.compile("[а-яё]")
_NOT_CYRILLIC = re.compile("[^а-яё]")
_PARTICLE = re.compile(
    r"-ка$|(?:(?<=\bя)|(?<=\b[тв]ы)|(?<=\bтеб[яе])|(?<=\bва[мс])|(?<=л)|(?<=ла)|(?<=сам)|(?<=сама))-(?:то|таки)$"
)
_LOOK_ALIKES = str.maketrans("aeopcxykmthbë", "аеорсхукмтнвё")
_QUOTATION = re.compile(r'«(?:[^«»]|«[^«»]*»)*»|„[^„“”]*[“”]|“[^“”]*”|(?<!\w)"[^"\s][^"]*"')
_SIGNS = {"\u2010": "-", "\u2011": "-", "\u02bc": "'"}
_STRESS = dict.fromkeys((0x300, 0x301))

Span = tuple[int, int]


class Reading(NamedTuple):
    """One way to parse a word."""

    tags: frozenset[str]
    """OpenCorpora's grammemes: https://opencorpora.org/dict.php?act=gram"""
    lemma: str
    chance: float


class Word:
    def __init__(self, written: str, plain: str, gap: str, span: Span) -> None:
        self.written = written
        self.plain = plain
        """In lower case, with no stress marks."""
        self.folded = plain.replace("ё", "е")
        self.russian = _for_dictionary(plain)
        """The spelling under which the dictionary knows it."""
        self.gap = gap
        """What stands between it and the word before."""
        self.span = span
        self.start, self.end = span

    @cached_property
    def readings(self) -> tuple[Reading, ...]:
        return readings(self.russian, self.written[0].isupper())

    @property
    def lemma(self) -> str:
        return self.readings[0].lemma

    def read_as(self, pattern: str) -> list[Reading]:
        """The readings that fit a pattern of grammemes, such as "NOUN|NPRO nomn"."""
        fits = _pattern(pattern)
        return [reading for reading in self.readings if fits[reading.tags]]

    def chance(self, pattern: str) -> float:
        """How likely it is that the word fits the pattern, with its context left aside."""
        fits = _pattern(pattern)
        total = 0.0
        for tags, _, chance in self.readings:
            if fits[tags]:
                total += chance
        return total

    def mostly(self, pattern: str) -> bool:
        return self.chance(pattern) > 0.5


class Words(list[Word]):
    """Some words of a text, in their order. Each question is whether any of them is so."""

    @property
    def first(self) -> Word:
        return self[0]

    @property
    def last(self) -> Word:
        return self[-1]

    def before(self, word: Word) -> "Words":
        return Words(other for other in self if other.start < word.start)

    def after(self, word: Word) -> "Words":
        return Words(other for other in self if other.start > word.start)

    def has(self, *spellings: str) -> bool:
        return any(word.russian in spellings for word in self)

    def has_mostly(self, pattern: str) -> bool:
        return any(word.mostly(pattern) for word in self)

    def may_have(self, pattern: str) -> bool:
        """Even by an unlikely reading."""
        return any(word.read_as(pattern) for word in self)


class _Pattern(dict[frozenset[str], bool]):
    """Whether a set of grammemes fits. It remembers each answer, since the grammar asks little else."""

    def __init__(self, pattern: str) -> None:
        self._choices = [choice.split("|") for choice in pattern.split()]

    def __missing__(self, tags: frozenset[str]) -> bool:
        self[tags] = all(tags.intersection(choice) for choice in self._choices)
        return self[tags]


_pattern = cache(_Pattern)


class Text:
    def __init__(self, written: str) -> None:
        self.written = written
        self.plain, self._offsets = _simplify(written)
        """`plain` is in lower case, with no stress marks or invisible characters."""
        self.folded = self.plain.replace("ё", "е")
        self.parts: list[str] = _PART.findall(self.folded)
        """The words, split at their hyphens too."""
        self.bare = " ".join(self.parts)
        """The text with case, spacing and punctuation set aside."""

    @property
    def essence(self) -> str:
        """Equal for texts that differ only in capitals, spacing or punctuation."""
        return "".join(self.parts) or self.plain.strip()  # an emoji has no words

    def quote(self, start: int, end: int) -> str:
        """A span of the plain text, as it was written."""
        return self.written[self._offsets[start] : self._offsets[end]]

    def failure(self, check: str, span: Span, why: str) -> Failure:
        said = self.quote(*span)
        return Failure(check, f"«{said}» {why}", said)

    @cached_property
    def words(self) -> Words:
        words = Words()
        last = 0
        for match in _WORD.finditer(self.plain):
            start, end = match.span()
            words.append(Word(self.quote(start, end), match[0], self.plain[last:start], (start, end)))
            last = end
        return words

    @cached_property
    def quotations(self) -> list[list[Word]]:
        """The words of each title or reported speech. A text that is all in quotation marks is its author's own."""
        quotations = []
        for match in _QUOTATION.finditer(self.plain):
            words = [word for word in self.words if match.start() < word.start < match.end()]
            if 0 < len(words) < len(self.words):
                quotations.append(words)
        return quotations

    @cached_property
    def quoted_words(self) -> set[Word]:
        return {word for quotation in self.quotations for word in quotation}

    def find(self, phrases: Iterable[str], *, inflect: bool) -> Iterator[Span]:
        """Where any of the phrases stands. With `inflect`, their Russian words may be in any form."""
        for phrase in phrases:
            wanted = _spellings(phrase, inflect)
            if not wanted or wanted[0].isdisjoint(self.parts):
                continue
            spans = [match.span() for match in _PART.finditer(self.folded)]
            for first in range(len(spans) - len(wanted) + 1):
                if all(self.parts[first + index] in options for index, options in enumerate(wanted)):
                    yield spans[first][0], spans[first + len(wanted) - 1][1]


@lru_cache(maxsize=1024)
def suite_text(phrase: str) -> Text:
    """A text from the suite, which every case meets again."""
    return Text(phrase)


def _for_dictionary(plain: str) -> str:
    """Put Latin look-alikes right, so that one stray letter hides no other failure, and drop a particle: «выпей-ка»."""
    if _NOT_CYRILLIC.search(plain) and is_cyrillic(plain):
        return _PARTICLE.sub("", plain.translate(_LOOK_ALIKES))
    return plain


def is_cyrillic(plain: str) -> bool:
    return _CYRILLIC.search(plain) is not None


@lru_cache(maxsize=4096)
def _spellings(phrase: str, inflect: bool) -> list[frozenset[str]]:
    """For each word of the phrase, the ways in which a text may have it."""
    words = suite_text(phrase).parts
    return [_forms(word) if inflect and is_cyrillic(word) else frozenset([word]) for word in words]


def _simplify(written: str) -> tuple[str, Sequence[int]]:
    """Lower the case, compose letters, and drop what is not spelling. Say where each character came from."""
    if _ALREADY_PLAIN.fullmatch(written):
        return written.lower(), range(len(written) + 1)
    clusters: list[str] = []
    offsets = []
    for offset, char in enumerate(written):
        category = unicodedata.category(char)
        is_invisible = category == "Cf"
        if clusters and (category.startswith("M") or is_invisible):
            clusters[-1] += char
        elif not is_invisible:
            clusters.append(" " if category == "Zs" else _SIGNS.get(char, char))
            offsets.append(offset)
    return "".join(map(_letter, clusters)), [*offsets, len(written)]


def _letter(cluster: str) -> str:
    """One character for a character and its marks."""
    if "\u0400" <= cluster[0] <= "\u045f" and cluster[0].lower() not in "ѓќ":
        cluster = unicodedata.normalize("NFD", cluster).translate(_STRESS)
    return unicodedata.normalize("NFC", cluster).lower()[0]


# The Russian dictionary. It is loaded when a check first asks for a word.


_CACHED_WORDS = 50_000
_ABBREVIATIONS = frozenset({"Abbr"})
_NAMES_AND_ABBREVIATIONS = _ABBREVIATIONS | {"Name", "Surn", "Patr", "Geox", "Orgn", "Trad"}
_ASPECT_PREFIXES = ("по", "вы", "до", "съ")


@cache
def _analyzer() -> Any:
    import pymorphy3

    return pymorphy3.MorphAnalyzer(lang="ru", result_type=None)  # plain tuples are quicker


@lru_cache(maxsize=_CACHED_WORDS)
def is_known(word: str) -> bool:
    # The strict look-up is the quick one. The other also reads е as ё.
    return bool(_analyzer().word_is_known(word, strict=True) or _analyzer().word_is_known(word))


@lru_cache(maxsize=_CACHED_WORDS)
def readings(word: str, capital: bool) -> tuple[Reading, ...]:
    """How a word may be parsed, the likeliest first. Without a capital, it is a name only if it is nothing else."""
    if max(word) > "ё" and not all(unicodedata.name(char, "") for char in word):
        return (Reading(frozenset({"UNKN"}), word, 1.0),)  # pymorphy3 raises on a letter with no name, as in Tangut
    parses = [(tag.grammemes, lemma, score) for _, tag, lemma, score, _ in _analyzer().parse(word)]
    unlikely = _ABBREVIATIONS if capital else _NAMES_AND_ABBREVIATIONS
    likely = [(tags, lemma, score) for tags, lemma, score in parses if unlikely.isdisjoint(tags)] or parses
    total = sum(score for _, _, score in likely) or 1
    return tuple(Reading(tags, lemma, score / total) for tags, lemma, score in likely)


@lru_cache(maxsize=_CACHED_WORDS)
def _forms(word: str) -> frozenset[str]:
    """All forms of a word, with е for ё. A verb's include its plain perfectives: «пить» has «выпей»."""
    lexemes = [_analyzer().get_lexeme(parse) for parse in _analyzer().parse(word)]
    # «Душ» is also a form of «душа». The word that was meant is the one that it heads.
    headed = [lexeme for lexeme in lexemes if lexeme[0][0].replace("ё", "е") == word]
    found = {word}
    for lexeme in headed or lexemes:
        lemma, tag, *_ = lexeme[0]
        prefixes = [""]
        if {"INFN", "impf"} <= tag.grammemes:
            prefixes += [prefix for prefix in _ASPECT_PREFIXES if is_known(prefix + lemma)]
        for spelling, *_ in lexeme:
            found.update(prefix + spelling.replace("ё", "е") for prefix in prefixes)
    return frozenset(found)
