"""The words of a clause that show its subject's gender, and the nouns that could be that subject."""

from collections.abc import Container, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from ..words import Word, Words, is_known
from .clauses import (
    COMPARISONS,
    FULL_ADJECTIVE,
    LISTENER,
    SHORT_ADJECTIVE,
    SPEAKER,
    Clause,
    agree,
    is_copula,
    is_short_adjective,
    with_previous,
)
from .lexicon import AFFECTING, AGENTS, BODILY, EVENTS, INNER, PHASES, PRAISE, SERVICES, SPANS_OF_TIME

_PAST = "VERB past sing masc|femn"
_SHORT = f"{SHORT_ADJECTIVE} sing masc|femn"
_FULL = f"{FULL_ADJECTIVE} sing masc|femn"
_RARE = 0.02
_EMPHATICS = {"сам": "masc", "сама": "femn", "один": "masc", "одна": "femn"}
_DATIVE_EMPHATICS = {"самому": "masc", "самой": "femn", "одному": "masc", "одной": "femn"}
_COUNTING = ("из", "на", "раз", "и")  # «один из двух»
_DATIVES = {"мне": SPEAKER, "тебе": LISTENER}


class Predicate(NamedTuple):
    word: Word
    gender: str
    """masc, femn, or plur"""
    sure: bool = True
    """It is hardly anything but a predicate. «Права» and «пила» may be nouns, and «милая» a form of address."""


def predicates(clause: Clause) -> list[Predicate]:
    verb = clause.verb
    found = []
    if verb and verb.read_as(_PAST):
        found.append(_predicate(verb, _PAST))
    if verb and not is_copula(verb):
        return found
    found += [_predicate(word, _SHORT) for word in clause.free if is_short_adjective(word)]
    if all(predicate.word is verb for predicate in found):
        homographs = list(_homographs(clause))
        found += homographs[:1] or _full_adjectives(clause)
    return found


def plural_predicate(clause: Clause) -> Predicate | None:
    """One that shows no person, so that it may be a polite «вы»: «проснулись», «согласны»."""
    if clause.verb and not clause.verb.mostly("past plur"):
        return None
    for word in clause.free:
        if word.mostly(f"{SHORT_ADJECTIVE} plur"):
            return Predicate(word, "plur")
    if clause.verb:
        return Predicate(clause.verb, "plur")
    return None


def emphatics(clause: Clause) -> Iterator[Predicate]:
    """«Сам» and «один», where they describe the subject: «проверю сам», but not «сам процесс» or «выбери один»."""
    for word in _with_no_noun(clause, _EMPHATICS):
        if word.russian != "один" or not clause.has_mostly("VERB|INFN tran"):
            yield Predicate(word, _EMPHATICS[word.russian])


def dative_emphatics(clause: Clause) -> Iterator[tuple[str, Predicate]]:
    """Where the one who acts or feels is in the dative, «сам» and «один» are too: «тебе решать самой»."""
    for word in _with_no_noun(clause, _DATIVE_EMPHATICS):
        # In «Позвонить тебе самой?», the one who would call is the speaker.
        before_infinitive = takewhile(lambda other: not other.mostly("INFN"), clause.free)
        dative = next((other.russian for other in before_infinitive if other.russian in _DATIVES), None)
        is_alone = word.russian.startswith("сам") or clause.has_mostly("INFN intr")  # not «тебе хватит одной»
        if dative and is_alone and not clause.pronoun and not clause.verb_is("1per|2per|masc|femn|impr"):
            yield _DATIVES[dative], Predicate(word, _DATIVE_EMPHATICS[word.russian])


def _with_no_noun(clause: Clause, spellings: Container[str]) -> Iterator[Word]:
    for word in clause.free:
        if word.russian not in spellings:
            continue
        after = clause.after(word)
        phrase = takewhile(lambda other: other.mostly(f"NOUN|{FULL_ADJECTIVE}"), after)
        counts = (
            word.russian.startswith("од")
            and after
            and (after.first.russian in _COUNTING or after.first.read_as("LATN"))
        )
        is_dative = word.russian in _DATIVE_EMPHATICS  # «самой» before an adjective means "the most"
        if not counts and not any(is_dative or (other.mostly("NOUN") and agree(word, other)) for other in phrase):
            yield word


def could_be_subject(word: Word, gender: str) -> bool:
    """Whether a word, if it stands free, can be the subject of a predicate of this gender, or of a plural one."""
    if word.read_as("LATN|UNKN"):
        return True
    if gender == "masc" and word.russian.endswith("й") and not is_known(word.russian):
        return True  # the dictionary guesses that slang such as «деплой» is an adjective
    if word.chance("NOUN|NPRO|ADJF|PRTF nomn|accs") < _RARE or word.mostly("INFN") or word.lemma == "сам":
        return False
    if word.mostly("PRCL|CONJ|ADVB|INTJ"):  # with a capital, «Куда» is also a river
        return False
    if gender == "plur":
        return bool(word.read_as(f"NOUN|NPRO|{FULL_ADJECTIVE} nomn plur")) or word.mostly("NOUN anim nomn")
    if word.russian == "никто":
        return gender == "masc"
    # A doctor or a director may be a she.
    patterns = [f"NOUN|NPRO|{FULL_ADJECTIVE} {gender}|ms-f", "NOUN anim masc", "NOUN Fixd"]
    return any(word.read_as(f"{pattern} nomn sing") for pattern in patterns)


def modifies_a_noun(word: Word, clause: Clause) -> bool:
    return any(other is not word and other.chance("NOUN") > _RARE and agree(word, other) for other in clause)


def _predicate(word: Word, pattern: str, *, sure: bool = True) -> Predicate:
    return Predicate(word, "masc" if "masc" in word.read_as(pattern)[0].tags else "femn", sure)


def _homographs(clause: Clause) -> Iterator[Predicate]:
    """Words that are more often nouns, in a clause that has no other predicate."""
    for before, word in with_previous(clause):
        if word not in clause.free or (before and agree(before, word)):
            continue
        if word.chance(_PAST) > _RARE and not clause.verb:
            yield _predicate(word, _PAST, sure=False)
        elif word.read_as(_SHORT) and not (before and before.mostly("NOUN") and word.read_as("NOUN gent")):
            yield _predicate(word, _SHORT, sure=False)


def _full_adjectives(clause: Clause) -> Iterator[Predicate]:
    """«Ты голодная», «ты выглядишь усталой», but not «ты большая умница» or «ты как маленькая»."""
    pattern = f"{_FULL} nomn|ablt" if clause.verb else f"{_FULL} nomn"
    for word in takewhile(lambda word: word.russian not in COMPARISONS, clause):
        if not word.read_as(pattern) or word.chance(FULL_ADJECTIVE) < 0.2 or word not in clause.free:
            continue
        if not word.read_as("Apro") and not modifies_a_noun(word, clause):
            yield _predicate(word, pattern, sure=False)


# The nouns that could be a subject, in the clause of the predicate or before it


def possible_subjects(clause: Clause, found: Sequence[Predicate]) -> Words:
    """The words of a clause that agree with its predicates as a subject would."""
    if not found:
        return Words()
    taken = [predicate.word for predicate in found]
    agreeing = [word for word in clause.free if word not in taken and could_be_subject(word, found[0].gender)]
    return Words(word for word in agreeing if word.mostly("NOUN|NPRO") or not modifies_a_noun(word, clause))


def may_be_object(noun: Word, clause: Clause) -> bool:
    """«Открыл шкаф» and «ждал час», but not «зазвонил телефон» or «наступила ночь»."""
    if not noun.read_as("accs inan") and noun.chance("accs|gent|LATN|UNKN") < 0.3:
        return False
    return _tells_how_long(noun, clause) or any(word.chance("VERB|INFN tran") > 0.3 for word in clause.free)


def has_noun_subject(clause: Clause, found: Sequence[Predicate], *, fronted_objects: bool) -> bool:
    """Whether a clause names its subject. Many nouns are spelled alike as subject and object, so word order decides.

    With `fronted_objects`, «Заказ оформил» has no subject.
    """
    head = found[0].word
    for noun in possible_subjects(clause, found):
        if _tells_how_long(noun, clause):
            continue
        if not may_be_object(noun, clause):
            return True
        if noun.start < head.start:
            if not (fronted_objects and _lacks_object(head, noun, clause)):
                return True
        elif head in EVENTS or _follows_object(head, noun, clause):
            return True
    return False


def _tells_how_long(noun: Word, clause: Clause) -> bool:
    lasts = clause.verb_is("impf") and not clause.has("был", "была", "шёл", "шел", "шла")
    return noun.russian == "раз" or (lasts and noun in SPANS_OF_TIME and bool(noun.read_as("accs")))


def _follows_object(verb: Word, noun: Word, clause: Clause) -> bool:
    """«Письмо прислал банк», «Тебе написал банк», «Разбудил тебя будильник»."""
    for word in clause.free:
        if word.start < verb.start and word not in SPANS_OF_TIME:
            if word.chance("NOUN|NPRO accs|datv") > 0.1 and word.russian not in ("что", "всё", "все", "это"):
                return True
        elif word.start < noun.start and word.russian in ("тебя", "вас", "меня"):
            return True
    return False


def _lacks_object(verb: Word, noun: Word, clause: Clause) -> bool:
    """Whether a verb needs an object, and has none but the noun before it."""
    if not verb.mostly("VERB perf tran") or verb in PHASES or verb in AFFECTING or verb in EVENTS:
        return False
    if (noun in SPANS_OF_TIME or noun in AGENTS) and verb not in SERVICES:
        return False
    later = Words(word for word in clause.free.after(noun) if word is not verb)
    return not clause.has("не") and not later.may_have("INFN|NUMB|NUMR|LATN|accs")


def could_continue(predicate: Predicate, clause: Clause, *, as_subject: bool) -> bool:
    """Whether an earlier clause names somebody or something that a predicate with no subject could be said of.

    `as_subject` is false when that clause is known to be about the speaker or the listener.
    """
    word, gender = predicate.word, predicate.gender
    form = "plur" if gender == "plur" else f"sing {gender}|ms-f"
    # «Добрый вечер!» and «Отличный выбор!» tell of nothing that could go on to act.
    tells = clause.verb or clause.has_preposition or clause.may_have("ADJS|PRTS|ADVB")
    for noun in clause:
        if noun in PRAISE or _tells_how_long(noun, clause):
            continue
        names = not noun.mostly("ADJF") or noun.read_as("NOUN anim")  # «рабочий», «управляющий»
        if as_subject and tells and names and noun in clause.free and could_be_subject(noun, gender):
            return True
        # A thing that is only mentioned may arrive or break, but it does not do things to others.
        may_act = noun.mostly("anim|3per") or not (word in BODILY or word in INNER or word.mostly("VERB tran"))
        if (noun.mostly(f"NOUN|NPRO {form}") or noun.read_as("LATN")) and may_act:
            return True
    return False
