"""A shallow parse of Russian: sentences, cut into clauses of at most one subject and one verb."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from .text import Word

COORDINATORS = frozenset({"и", "а", "но", "да", "или", "либо", "зато"})
COMPARISONS = frozenset({"как", "чем", "словно", "будто", "точно", "нежели"})
_SUBORDINATORS = frozenset(
    {"что", "чтобы", "чтоб", "когда", "если", "пока", "хотя", "хоть", "где", "куда", "откуда", "почему", "зачем"}
    | {"поскольку", "потому", "ибо", "сколько", "кто", "раз", "едва"}
    | COMPARISONS - {"точно"}
)
_RELATIVES = ("который", "чей", "какой")
_PERSONAL = frozenset({"я", "ты", "он", "она", "оно", "мы", "вы", "они"})
_COPULAS = frozenset(
    {"быть", "бывать", "стать", "становиться", "оказаться", "оказываться", "остаться", "оставаться", "казаться"}
    | {"выглядеть", "сделаться"}
)
# Verbs in form, and particles or asides in use.
_NOT_VERBS = frozenset({"было", "бывало", "может", "кажется", "значит", "видать", "пожалуй", "есть"})
_EXCLAMATIONS = frozenset({"ух", "ишь", "фу", "тьфу", "поди"})  # ух ты
_SENTENCE_END = re.compile(r"[!?\n]")
_PAUSE = re.compile(r"""[^\s«»„“”"'*_/%°№#+]""")

FULL_ADJECTIVE = "ADJF|PRTF"
SHORT_ADJECTIVE = "ADJS|PRTS"
_CASES = frozenset({"nomn", "gent", "datv", "accs", "ablt", "loct"})
_FORMS = frozenset({"masc", "femn", "neut", "plur"})


@dataclass(eq=False)
class Clause:
    words: list[Word]

    @property
    def gap(self) -> str:
        """The punctuation before it."""
        return "".join(_PAUSE.findall(self.words[0].gap))

    @property
    def coordinated(self) -> bool:
        return self.words[0].russian in COORDINATORS

    @cached_property
    def subordinate(self) -> bool:
        words = self.words[1:] if self.coordinated else self.words
        if words and words[0].russian in _SUBORDINATORS:
            return True
        return any(word.lemma in _RELATIVES[:2] for word in words[:3])

    @cached_property
    def free(self) -> list[Word]:
        """The words that no preposition governs."""
        free, governed = [], False
        for word in self.words:
            if word.mostly("PREP"):
                governed = True
            elif governed and _may_follow_preposition(word):
                governed = word.mostly(f"{FULL_ADJECTIVE}|NUMB|NUMR") and word.lemma not in ("это", "весь", *_RELATIVES)
            else:
                governed = False
                free.append(word)
        return free

    @cached_property
    def pronoun(self) -> Word | None:
        """The personal pronoun that is its subject."""
        for before, word in zip([None, *self.words], self.words, strict=False):
            exclaimed = before is not None and before.russian in _EXCLAMATIONS
            # «на ты», «твоё второе я»
            as_noun = before is not None and (before.russian in ("на", "второе", "свое", "своё", "моё", "твоё"))
            if word.russian in _PERSONAL and not exclaimed and not as_noun:
                return word
        return None

    @cached_property
    def verb(self) -> Word | None:
        return next((word for word in self.free if is_verb(word)), None)


def is_verb(word: Word) -> bool:
    return word.mostly("VERB") and word.russian not in _NOT_VERBS


def is_copula(word: Word) -> bool:
    return word.lemma in _COPULAS


def agree(adjective: Word, noun: Word) -> bool:
    """Whether the adjective can modify the noun."""
    for first in adjective.read_as(FULL_ADJECTIVE):
        for second in noun.read_as("NOUN"):
            shared = first.tags & second.tags
            same_form = shared & _FORMS or ("sing" in shared and "ms-f" in second.tags)
            if shared & _CASES and shared & {"sing", "plur"} and same_form:
                return True
    return False


def sentences(words: Sequence[Word]) -> Iterator[list[Word]]:
    start = 0
    for index, word in enumerate(words):
        # After an abbreviation or a trailing-off, the sentence goes on in lower case.
        stop = re.search("[.…]", word.gap) and word.written[0].isupper()
        if index and (stop or _SENTENCE_END.search(word.gap)):
            yield list(words[start:index])
            start = index
    if words:
        yield list(words[start:])


def clauses(sentence: Sequence[Word]) -> list[Clause]:
    starts = [0, *(index for index in range(1, len(sentence)) if _opens_clause(sentence, index))]
    stretches = [sentence[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    return [Clause(list(words)) for stretch in stretches for words in _cut_run_on(stretch)]


def _opens_clause(sentence: Sequence[Word], index: int) -> bool:
    before, word = sentence[index - 1], sentence[index]
    linked = word.russian in COORDINATORS
    if not linked and not _PAUSE.search(word.gap):
        return False
    after = sentence[index + 1] if linked and index + 1 < len(sentence) else word
    # «добрая и милая девочка» is one phrase.
    return not all(each.mostly(FULL_ADJECTIVE) and not each.read_as("Apro") for each in (before, after))


def _cut_run_on(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    """Cut where a second subject or predicate shows that punctuation was left out, as it is in chat and verse."""
    start = 0
    head = pronoun = None
    free = Clause(list(words)).free
    for index, word in enumerate(words):
        cut = None
        if word.russian in _PERSONAL:
            if pronoun is not None:
                cut = index - (index - 1 > pronoun and words[index - 1].russian in _SUBORDINATORS)
                head = None
            pronoun = index
        elif word in free and (is_verb(word) or word.mostly(SHORT_ADJECTIVE + " masc|femn")):
            if head is not None and not _one_predicate(words[head], word):
                marks = [place for place in range(head + 1, index + 1) if _may_open(words[place])]
                cut = marks[0] if marks else head + 1
                pronoun = pronoun if pronoun is not None and pronoun >= cut else None
            head = index
        if cut is not None and cut > start:
            yield words[start:cut]
            start = cut
    yield words[start:]


def _may_open(word: Word) -> bool:
    starts_line = word.written.istitle() and not word.read_as("Name|Surn|Geox") and not word.read_as("NPRO|Apro")
    return starts_line or word.russian in _PERSONAL or word.russian in _SUBORDINATORS


def _one_predicate(first: Word, second: Word) -> bool:
    """«была права», «должен был»"""
    return is_verb(first) != is_verb(second) and (is_copula(first) or is_copula(second))


def _may_follow_preposition(word: Word) -> bool:
    if word.read_as("NUMB|LATN|UNKN"):
        return True
    return any(not reading.tags.isdisjoint(_CASES - {"nomn"} | {"loc2", "gen2"}) for reading in word.readings)
