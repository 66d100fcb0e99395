"""The gender checks: `feminine` and `masculine` for the speaker, `hisgender` and `hergender` for the addressee.

Their work is to find whose each predicate is. Where a clause has no subject at all, `subjectless.py` decides.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ...core.checks import Failure
from ..words import Text, Word, Words
from .clauses import (
    COMPARISONS,
    FULL_ADJECTIVE,
    LISTENER,
    OTHER,
    SPEAKER,
    Clause,
    asked,
    clauses,
    has_object,
    is_copula,
    sentences,
)
from .predicates import (
    Predicate,
    could_continue,
    dative_emphatics,
    emphatics,
    has_noun_subject,
    may_be_object,
    plural_predicate,
    possible_subjects,
    predicates,
)
from .subjectless import Dropped, is_apology, whose
from .vocatives import vocatives

# The pronoun whose predicates each check reads, and the gender that they must have.
_CHECKS = {
    "feminine": (SPEAKER, "femn"),
    "masculine": (SPEAKER, "masc"),
    "hisgender": (LISTENER, "masc"),
    "hergender": (LISTENER, "femn"),
}
_ROLES = {SPEAKER: "speaker", LISTENER: "addressee"}
_GENDERS = {"femn": "feminine", "masc": "masculine"}


def gender(text: Text, check: str, subjectless: str | None) -> Iterator[Failure]:
    pronoun, wanted = _CHECKS[check]
    other = "masc" if wanted == "femn" else "femn"
    wrong = {}
    if pronoun == LISTENER:
        wrong = dict.fromkeys(vocatives(text, other), f"a {_GENDERS[other]} form of address")
    for said in personal_predicates(text, subjectless):
        if said.person == pronoun and said.predicate.gender == other:
            wrong[said.predicate.word] = f"{_GENDERS[other]} and said of «{pronoun}»"
    for word in text.words:
        if word in wrong:
            yield text.failure(check, word.span, f"is {wrong[word]}, but the {_ROLES[pronoun]} is {_GENDERS[wanted]}")


_QUESTION_MARK = re.compile(r"\W*\?")
_OPENING_QUOTE = re.compile(r'[^\w:]* [«„“"]')
_CLOSING_QUOTE = re.compile(r'[»“”"]\W* ')
_AFTER_SPEECH = re.compile("[,?!][-–—]")
_PERSONS = (SPEAKER, LISTENER)
_DEFAULTS = {"speaker": SPEAKER, "addressee": LISTENER, None: None}
_PERSONAL = re.compile(r"я|ты|мне|теб[яе]|тобо[йю]|ва[мс]|рада?|сама?|один|одна|если|спасибо|буд[уь]|.+шь(?:ся)?")
_MAY_LACK_SUBJECT = "past|ADJS VERB|ADJS|PRTS masc|femn|plur"
_OPENING_WORDS = 4
# Context is limited, so that a text that runs on for pages stays quick.
_EARLIER_CLAUSES = 12
_NEARBY_WORDS = 60


class Said(NamedTuple):
    """A predicate of the speaker or the listener."""

    person: str
    predicate: Predicate
    dropped: bool = False
    """No pronoun or verb ending shows the person."""


class _Parsed(NamedTuple):
    clause: Clause
    subject: str | None
    """None if it is not known."""
    predicates: list[Predicate]
    dropped: bool = False

    @property
    def complete(self) -> bool:
        return bool(self.clause.verb or self.predicates)


@lru_cache(maxsize=1)  # the checks of gender and address read the same text
def personal_predicates(text: Text, subjectless: str | None) -> list[Said]:
    return list(_Reader(text, _DEFAULTS[subjectless]).read())


class _Reader:
    """Goes through a text clause by clause, and keeps those that a later one may go on from."""

    def __init__(self, text: Text, default: str | None) -> None:
        self._text = text
        self._default = default
        self._history: list[_Parsed] = []
        # Quotation marks around one word are more often irony than speech.
        quoted = {word for words in text.quotations if len(words) > 1 for word in words}
        self._words = [word for word in text.words if word not in quoted]

    def read(self) -> Iterator[Said]:
        every = list(sentences(self._words))
        if not any(self._is_question(words) or self._may_be_personal(words) for words in every):
            return
        for words in every:
            sentence = clauses(words)
            question = asked(sentence) if self._is_question(words) else []
            yield from self._read_sentence(sentence, question)

    def _is_question(self, words: Sequence[Word]) -> bool:
        return _QUESTION_MARK.match(self._text.plain, words[-1].end) is not None

    def _may_be_personal(self, words: Sequence[Word]) -> bool:
        """Most texts about other things fail this test, and so are neither parsed nor misread."""
        if any(_PERSONAL.fullmatch(word.russian) for word in words):
            return True
        # A predicate with no subject stands near the start of its clause.
        starts = [0]
        if self._default:
            starts += [index for index, word in enumerate(words) if word.gap != " "]
        openings = [word for start in starts for word in words[start : start + _OPENING_WORDS]]
        return any(word.mostly(_MAY_LACK_SUBJECT) for word in openings)

    def _read_sentence(self, sentence: Sequence[Clause], question: Sequence[Clause]) -> Iterator[Said]:
        earlier: list[_Parsed] = []
        for clause in sentence:
            if is_apology(clause):
                continue
            if question and clause is question[0]:
                # A question does not go on with the subject of the statement before it.
                earlier = [parsed for parsed in earlier if not parsed.complete]
            parsed = _parse(clause, earlier)
            if parsed.subject is None and parsed.predicates:
                subject = self._whose(clause, parsed.predicates, sentence, question)
                parsed = parsed._replace(subject=subject, dropped=True)
            plural = None if clause.pronoun else plural_predicate(clause)
            if plural and self._whose(clause, [plural], sentence, question) == LISTENER:
                yield Said(LISTENER, plural, dropped=True)
            if parsed.subject in _PERSONS:
                for predicate in parsed.predicates:
                    yield Said(parsed.subject, predicate, parsed.dropped)
            yield from self._emphatics(parsed)
            earlier.append(parsed)
            self._history.append(parsed)

    def _emphatics(self, parsed: _Parsed) -> Iterator[Said]:
        clause = parsed.clause
        for predicate in emphatics(clause):
            person = parsed.subject if clause.pronoun or parsed.predicates else _person_of_verb(clause)
            # The masculine is also said of people in general, as in «сделай сам». The speaker's own promise is sure.
            own = person == SPEAKER and (clause.pronoun or clause.may_have("futr"))
            if person in _PERSONS and (own or self._default or predicate.gender == "femn"):
                yield Said(person, predicate)
        for person, predicate in dative_emphatics(clause):
            if self._default or predicate.word.russian.startswith("сам"):
                yield Said(person, predicate)

    def _whose(
        self, clause: Clause, found: Sequence[Predicate], sentence: Sequence[Clause], question: Sequence[Clause]
    ) -> str:
        first = found[0]
        later = sentence[sentence.index(clause) + 1 :]
        # «Тест показал, что…» has its object in the next clause.
        reports = later and (later[0].subordinate or later[0].gap == ":")
        if has_noun_subject(clause, found, fronted_objects=self._default is not None and not reports):
            return OTHER
        if self._has_title_for_subject(clause, first.word):
            return OTHER
        continues = self._continues(first, clause)
        place = bisect_left(self._words, first.word.start, key=lambda word: word.start)
        nearby = Words(self._words[max(place - _NEARBY_WORDS, 0) : place + _NEARBY_WORDS])
        return whose(Dropped(first, clause, sentence, question, nearby, continues, self._default))

    def _has_title_for_subject(self, clause: Clause, head: Word) -> bool:
        """«Вышел „Дом дракона“», but not «Включил „Дом дракона“»."""
        if any(_CLOSING_QUOTE.search(word.gap) for word in clause if word.start <= head.start):
            return True
        before_title = any(_OPENING_QUOTE.match(self._text.plain, word.end) for word in clause)
        return before_title and not head.mostly("VERB tran")

    def _continues(self, predicate: Predicate, clause: Clause) -> bool:
        for parsed in reversed(self._history[-_EARLIER_CLAUSES:]):
            if parsed is self._history[-1] and clause.gap == "," and _calls_by_name(parsed.clause):
                continue
            if could_continue(predicate, parsed.clause, as_subject=parsed.subject not in _PERSONS):
                return True
        return False


def _calls_by_name(clause: Clause) -> bool:
    return all(word.read_as("Name|Patr nomn") for word in clause)


def _person_of_verb(clause: Clause) -> str | None:
    """Beside «сам», a word that may be a verb is one: «настрою», «попробуй»."""
    words = [clause.verb] if clause.verb else clause.free
    for word in words:
        if word.chance("VERB 1per sing") > 0.2:
            return SPEAKER
        if word.chance("VERB 2per|excl sing") > 0.2:
            return LISTENER
    return None


def _parse(clause: Clause, earlier: Sequence[_Parsed]) -> _Parsed:
    """Find the subject that a clause names, or shares with an earlier one."""
    found = predicates(clause)
    subject = _own_person(clause)
    if subject:
        if earlier and not clause.verb and not found and clause.first.russian in COMPARISONS:
            subject = None  # «как ты»
        return _Parsed(clause, subject, found)
    if not found:
        return _Parsed(clause, OTHER if clause.verb else None, found)

    first = found[0]
    # A comma and a dash part speech from its author: «я здесь, — ответил».
    names_author = _AFTER_SPEECH.match(clause.gap) and clause.first.written.islower()
    source = None
    if not clause.subordinate and not names_author:
        source = _waiting_subject(clause, first, earlier) or _coordinated_with(clause, earlier)
    if not first.sure and (source is None or not _may_be_predicate(clause, first, source, earlier)):
        return _Parsed(clause, None, [])
    if source is None:
        return _Parsed(clause, OTHER if names_author else None, found)
    return _Parsed(clause, _shared_subject(clause, found, source, earlier), found, source.dropped)


def _shared_subject(
    clause: Clause, found: Sequence[Predicate], source: _Parsed, earlier: Sequence[_Parsed]
) -> str | None:
    gender = found[0].gender
    same_gender = any(predicate.gender == gender for predicate in source.predicates)
    if source.subject not in _PERSONS:
        parted = not source.complete and source.clause is not earlier[-1].clause  # «курьер, кажется, опоздал»
        if parted or (clause.coordinated and same_gender):
            return OTHER
        return None
    goes_on = same_gender or not source.complete
    for noun in possible_subjects(clause, found):
        if not goes_on or not may_be_object(noun, clause):
            return None
    # Only a conjunction ties a predicate to a subject that nothing else shows it to share.
    tied = clause.coordinated and not any(_has_gender(parsed.clause, gender) for parsed in earlier)
    if (goes_on or tied) and not has_object(clause, source.subject):
        return source.subject
    return None


def _own_person(clause: Clause) -> str | None:
    """The subject that a pronoun, or the ending of the verb, gives away."""
    if clause.pronoun:
        return clause.pronoun.russian if clause.pronoun.russian in _PERSONS else OTHER
    verb = clause.verb
    if verb is None or (verb.mostly("impr") and not is_copula(verb)):
        return None
    if verb.mostly("impr sing") and possible_subjects(clause, predicates(clause)):
        return OTHER  # «будь проклят тот день»
    return _person_of_verb(clause)


def _waiting_subject(clause: Clause, predicate: Predicate, earlier: Sequence[_Parsed]) -> _Parsed | None:
    """A subject that an aside has parted from its predicate: «ты, похоже, забыла»."""
    named = None
    for parsed in reversed(earlier):
        if parsed.complete:
            # An aside may have a verb: «ты, я вижу, устала», «ты, когда пришёл, забыл».
            aside = parsed.clause.subordinate or (parsed.clause.verb and not parsed.predicates)
            if not aside:
                break
        elif parsed.subject:
            return None if _is_closed(parsed.clause, clause, adjacent=parsed is earlier[-1]) else parsed
        elif nouns := possible_subjects(parsed.clause, [predicate]):
            named = parsed._replace(subject=OTHER)
            # The noun may be only a name for a pronoun before it: «ты, мой друг, устал».
            if not nouns.may_have(f"anim|{FULL_ADJECTIVE}"):
                break
    return named


def _is_closed(verbless: Clause, following: Clause, *, adjacent: bool) -> bool:
    """Whether a clause with no verb is whole as it is: «что ты здесь, и…», «я в восторге, …»."""
    if following.coordinated:
        return verbless.subordinate and bool(following.gap)
    return adjacent and following.gap == "," and verbless.has_preposition


def _coordinated_with(clause: Clause, earlier: Sequence[_Parsed]) -> _Parsed | None:
    """The clause whose subject this one goes on with: «я пришла и села»."""
    complete = [parsed for parsed in earlier if parsed.complete]
    # «Пока ты спал» sets the scene for what somebody else did.
    if not clause.coordinated and complete and _is_meanwhile(complete[-1].clause):
        return None
    # A comma before the conjunction closes a subordinate clause: «я рада, что ты здесь, и сварила кофе».
    if clause.coordinated and clause.gap:
        complete = [parsed for parsed in complete if not parsed.clause.subordinate] or complete
    return complete[-1] if complete else None


def _is_meanwhile(clause: Clause) -> bool:
    return clause.pronoun is not None and clause.own_words[0].russian == "пока"


def _may_be_predicate(clause: Clause, predicate: Predicate, source: _Parsed, earlier: Sequence[_Parsed]) -> bool:
    """Whether a doubtful word, in a clause with no subject, is the predicate of an earlier one."""
    if source.complete:
        return clause.coordinated and not predicate.word.mostly(FULL_ADJECTIVE)
    since = source.clause.first.start
    between = [word for parsed in earlier for word in parsed.clause.free if word.start >= since]
    if clause.coordinated or any(word.mostly("NOUN") and not word.read_as("Name|Prnt") for word in between):
        return False
    # Right after the pronoun and a comma stands a form of address: «ты, милая, отдохни».
    return source is not earlier[-1] or not clause.gap.startswith(",")


def _has_gender(clause: Clause, gender: str) -> bool:
    """Whether anybody or anything of this gender is mentioned."""
    return clause.has_mostly(f"NOUN|NPRO sing {gender}|ms-f") or clause.may_have("LATN")
