"""A shallow parse of Russian: sentences, cut into clauses of at most one subject and one verb."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from ..words import Text, Word, Words
from .lexicon import INNER, KNOWING, WordClass

_COORDINATORS = frozenset({"и", "а", "но", "да", "или", "либо", "зато"})
COMPARISONS = frozenset({"как", "чем", "словно", "будто", "точно", "нежели"})
_SUBORDINATORS = frozenset(
    {"что", "чтобы", "чтоб", "когда", "если", "пока", "хотя", "хоть", "где", "куда", "откуда", "почему", "зачем"}
    | {"поскольку", "потому", "ибо", "сколько", "кто", "раз", "едва"}
    | COMPARISONS - {"точно"}
)
_RELATIVES = ("который", "чей")
_STAND_ALONE = ("это", "весь", "всё", "который")  # adjectives that need no noun
_PERSONAL_PRONOUNS = frozenset({"я", "ты", "он", "она", "оно", "мы", "вы", "они"})
_COPULAS = frozenset(
    {"быть", "бывать", "стать", "становиться", "оказаться", "оказываться", "остаться", "оставаться", "казаться"}
    | {"выглядеть", "сделаться"}
)
# Verbs in form, and particles or asides in use.
_NOT_VERBS = frozenset({"было", "бывало", "может", "кажется", "значит", "видать", "пожалуй", "есть"})
# «ух ты», «на ты», «второе я»
_NO_SUBJECT_AFTER = frozenset({"ух", "ишь", "фу", "тьфу", "на", "второе", "свое", "своё", "моё", "твоё"})
# «как и ты», «ну и погода»
_NO_CLAUSE_AFTER = frozenset({"как", "так", "вот", "ну", "хоть", "хотя", "бы"})
_SENTENCE_END = re.compile(r"[!?\n]")
_STOP = re.compile("[.…]")
_PAUSE = re.compile(r"""[^\s«»„“”"'*_/%°№#+]""")

SPEAKER, LISTENER, OTHER = "я", "ты", "somebody else"
"""Whose a predicate can be."""
_OBJECTS = {
    SPEAKER: frozenset({"меня", "мне", "мной", "мною"}),
    LISTENER: frozenset({"тебя", "тебе", "тобой", "тобою", "вас", "вам", "вами"}),
}

FULL_ADJECTIVE = "ADJF|PRTF"
SHORT_ADJECTIVE = "ADJS|PRTS"
_OBLIQUE = "gent|datv|accs|ablt|loct|gen2|loc2|NUMB|LATN|UNKN"
_CASES = frozenset({"nomn", "gent", "datv", "accs", "ablt", "loct"})
_FORMS = frozenset({"masc", "femn", "neut", "plur"})


class Clause(Words):
    def __init__(self, words: Sequence[Word]) -> None:
        super().__init__(words)
        self.free = _free_words(words)
        """The words that no preposition governs."""
        self.verb = next(filter(_is_verb, self.free), None)
        self.pronoun = _pronoun(words)
        """The personal pronoun that is its subject."""
        self.coordinated = words[0].russian in _COORDINATORS
        self.own_words = words[1:] if self.coordinated else words
        """The words after the «и» or «но» that ties it to the clause before."""

    @property
    def gap(self) -> str:
        """The punctuation before it."""
        return "".join(_PAUSE.findall(self.first.gap))

    @property
    def subordinate(self) -> bool:
        if self.own_words and self.own_words[0].russian in _SUBORDINATORS:
            return True
        return self.relative

    @property
    def relative(self) -> bool:
        return any(word.lemma in _RELATIVES for word in self.own_words[:3])

    @property
    def after_dash(self) -> bool:
        return any(dash in self.gap for dash in "-–—")

    @property
    def has_preposition(self) -> bool:
        return len(self.free) < len(self)

    def has_one_of(self, word_class: WordClass) -> bool:
        return any(word in word_class for word in self)

    def verb_is(self, pattern: str) -> bool:
        return self.verb is not None and self.verb.mostly(pattern)


def _pronoun(words: Sequence[Word]) -> Word | None:
    for before, word in with_previous(words):
        if word.russian in _PERSONAL_PRONOUNS and not (before and before.russian in _NO_SUBJECT_AFTER):
            return word
    return None


def with_previous(words: Sequence[Word]) -> Iterator[tuple[Word | None, Word]]:
    return zip([None, *words], words, strict=False)


def has_object(clause: Clause, person: str) -> bool:
    """«Забыла тебе сказать» is not said of «ты», who would take «себе»."""
    for before, word in with_previous(clause):
        if word.russian in _OBJECTS[person] and not (before and before.russian == "у"):
            return True
    return False


def _free_words(words: Sequence[Word]) -> Words:
    free = Words()
    governed = False
    for word in words:
        if governed and word.read_as(_OBLIQUE):
            # The preposition reaches past adjectives and numbers, to their noun.
            governed = word.mostly(f"{FULL_ADJECTIVE}|NUMB|NUMR") and word.lemma not in _STAND_ALONE
        elif word.mostly("PREP"):
            governed = True
        else:
            governed = False
            free.append(word)
    return free


def _is_verb(word: Word) -> bool:
    return word.mostly("VERB") and word.russian not in _NOT_VERBS


def is_short_adjective(word: Word) -> bool:
    # The dictionary's texts are news, where «рада» is a parliament.
    return word.mostly(f"{SHORT_ADJECTIVE} masc|femn") or word.russian == "рада"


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


def sentences(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    start = 0
    for index, word in enumerate(words):
        if index == 0 or word.gap == " ":
            continue
        # After an abbreviation or a trailing-off, the sentence goes on in lower case.
        if _SENTENCE_END.search(word.gap) or (_STOP.search(word.gap) and word.written[0].isupper()):
            yield words[start:index]
            start = index
    if words:
        yield words[start:]


def clauses(sentence: Sequence[Word]) -> list[Clause]:
    cuts = [index for index in range(1, len(sentence)) if _opens_clause(sentence, index)]
    found: list[Clause] = []
    for start, end in pairwise([0, *cuts, len(sentence)]):
        found.extend(_cut_run_on(Clause(sentence[start:end])))
    return found


def clauses_of(text: Text) -> list[Clause]:
    return [clause for sentence in sentences(text.words) for clause in clauses(sentence)]


@lru_cache(maxsize=1)
def clause_of_each_word(text: Text) -> dict[Word, Clause]:
    return {word: clause for clause in clauses_of(text) for word in clause}


def _opens_clause(sentence: Sequence[Word], index: int) -> bool:
    before, word = sentence[index - 1], sentence[index]
    linked = word.russian in _COORDINATORS
    paused = word.gap != " " and _PAUSE.search(word.gap)
    if not paused:
        if not linked or before.russian in _NO_CLAUSE_AFTER:
            return False
        if before.russian in _PERSONAL_PRONOUNS and index > 1 and sentence[index - 2].russian == "как":
            return False  # «как ты и просил»
    # «добрая и милая девочка» and «старый, давно забытый друг» are each one phrase.
    if index + 1 < len(sentence) and (linked or word.mostly("ADVB")):
        word = sentence[index + 1]
    return not (_is_describing(before) and _is_describing(word))


def _is_describing(word: Word) -> bool:
    return word.mostly(FULL_ADJECTIVE) and not word.read_as("Apro")


def _cut_run_on(stretch: Clause) -> Iterator[Clause]:
    """Cut where a second predicate shows that punctuation was left out, as it is in chat and verse."""
    found = [stretch.index(word) for word in stretch.free if _is_verb(word) or is_short_adjective(word)]
    start = 0
    for first, second in pairwise(found):
        if not _one_predicate(stretch[first], stretch[second]):
            cut = next((place for place in range(first + 1, second + 1) if _may_open(stretch[place])), first + 1)
            yield Clause(stretch[start:cut])
            start = cut
    yield Clause(stretch[start:]) if start else stretch


def _may_open(word: Word) -> bool:
    return word.written.istitle() or word.russian in _PERSONAL_PRONOUNS or word.russian in _SUBORDINATORS


def _one_predicate(first: Word, second: Word) -> bool:
    """«была права», «должен был»"""
    return _is_verb(first) != _is_verb(second) and (is_copula(first) or is_copula(second))


# Questions


_QUESTION_WORDS = frozenset(
    {"что", "кто", "где", "куда", "откуда", "когда", "сколько", "почему", "зачем", "как", "какой", "чей"}
)
_TAGS = frozenset(
    {"да", "нет", "а", "ведь", "так", "же", "не", "ли", "верно", "правда", "правильно", "точно", "наверное", "небось"}
    | {"надеюсь", "что", "уже", "наконец", "кстати", "признавайся", "случайно", "может", "похоже", "кажется"}
    | {"забыл", "забыла", "забыли"}
)


def asked(sentence: Sequence[Clause]) -> list[Clause]:
    """The clauses that a question mark belongs to: the last in «Убавила звук, так лучше?», both in «Устала, да?»"""
    start = len(sentence) - 1
    while start > 0 and _leans_on(sentence[start], sentence[start - 1]):
        start -= 1
    marked = [clause for clause in sentence[:start] if _is_marked(clause, first=clause is sentence[0])]
    return [*marked, *sentence[start:]]


def question_word(clause: Clause) -> str | None:
    """The one that opens the clause, perhaps after a preposition or a particle."""
    for word in clause:
        if not word.mostly("PREP") and word.russian not in ("а", "ну"):
            return word.lemma if word.lemma in _QUESTION_WORDS else None
    return None


def _is_marked(clause: Clause, *, first: bool) -> bool:
    """«Куда положила ключи, помнишь?» «Как» and «когда» may be conjunctions instead."""
    return clause.has("ли", "разве", "неужели") or (first and question_word(clause) not in (None, "как", "когда"))


def _leans_on(clause: Clause, before: Clause) -> bool:
    """Whether a clause is no question by itself, so that the question began earlier."""
    if all(word.russian in _TAGS for word in clause) or _is_form_of_address(clause):
        return True
    if clause.gap not in ("", ","):
        return False
    if clause.first.russian in ("или", "если", "чтобы", "пока") or clause.relative or not clause.gap:
        return True
    if not (clause.subordinate or question_word(clause)):
        return False
    if any(word in KNOWING or is_short_adjective(word) for word in before[-2:]):
        return True
    # «Поела, когда пришла?», but not «Записала, когда напомнить?» or «Не поняла, что ты сказал?»
    tells_when = clause.first.russian in ("когда", "как") and clause.verb_is("past")
    return (tells_when or _same_doer(clause, before)) and not before.has_one_of(INNER)


def _same_doer(clause: Clause, before: Clause) -> bool:
    """«Нашла, что искала?»"""
    if clause.pronoun:
        return False
    return any(clause.verb_is(form) and before.verb_is(form) for form in ("past masc", "past femn"))


def _is_form_of_address(clause: Clause) -> bool:
    return clause.gap == "," and all(word.mostly("NOUN anim nomn") or word.lemma == "мой" for word in clause)
