"""How a text addresses its reader: `address` for «ты» or «вы», and `person` for a slip into «он» or «она»."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...core.checks import Failure
from ..words import Text, Word, Words, is_known
from .clauses import LISTENER, Clause, agree, clause_of_each_word, clauses_of, sentences
from .gender import personal_predicates
from .lexicon import BODILY, SPANS_OF_TIME, SPEECH, WordClass
from .subjectless import cites_a_saying


class _Way(NamedTuple):
    """A way to address somebody."""

    name: str
    pronoun: str
    pronouns: re.Pattern[str]
    verb: str
    endings: tuple[str, ...]
    """The dictionary is asked only about words that end so."""


_INFORMAL = _Way(
    "informal",
    "ты",
    re.compile("ты|теб[яе]|тобо[йю]|тво(?:[йяеёию]|[её]м|его|ему|е[йю]|и[мх]|ими)"),
    "VERB 2per|excl sing",
    ("и", "й", "ь", "йся", "ься", "ляг"),
)
_FORMAL = _Way(
    "formal",
    "вы",
    re.compile("вы|ва[см]|вами|ваш(?:[аеиу]|е[мйю]|его|ему|и[мх]|ими)?"),
    "VERB 2per|impr plur",
    ("те", "тесь"),
)
_VERB_ENDINGS = ("ешь", "ёшь", "ишь", "шься", "йте", "йтесь", "ьте", "ьтесь", "ите", "итесь")
_SEVERAL = frozenset(
    {"оба", "обе", "обоих", "обеих", "обоим", "обеим", "двое", "двоих", "двоим", "вдвоём", "вдвоем", "втроём", "втроем"}
)
_OPENING_QUOTE = re.compile(' [«„“"]')
_MESSAGES = WordClass("напоминание напоминать уведомление совет советовать")  # the speaker's own words to the listener
_JOINING = WordClass("соединить соединять связать связывать -знакомить")  # «соединю вас с врачом» is said to one person


def address(text: Text, wanted: str | None, subjectless: str | None) -> Iterator[Failure]:
    right, wrong = _FORMAL, _INFORMAL
    if wanted == "informal":
        right, wrong = _INFORMAL, _FORMAL
    found = set(_addressing(text, wrong))
    if found:
        found -= _said_by_others(text, right)

    if wrong is _INFORMAL:
        found -= _verbs_of_sayings(text)
    if wrong is _INFORMAL or not _addressing(text, right):  # beside «ты», a bare plural is about more people than one
        found.update(_bare_predicates(text, wrong, subjectless))
    if wrong is _FORMAL and found:
        plural_from = _true_plural(text)
        found = {word for word in found if word.start < plural_from}

    for word in sorted(found, key=lambda word: word.start):
        yield text.failure("address", word.span, f"goes with «{wrong.pronoun}», but the address must be {right.name}")


def _said_by_others(text: Text, right: _Way) -> set[Word]:
    # A text that has the right address in its own words is quoting somebody else.
    if not text.quoted_words.issuperset(_addressing(text, right)):
        return text.quoted_words
    return {word for words in text.quotations if _is_title(text, words) for word in words}


def _verbs_of_sayings(text: Text) -> set[Word]:
    """They are said to anybody: «Как говорится, тише едешь — дальше будешь»."""
    cited: set[Word] = set()
    for sentence in sentences(text.words):
        if cites_a_saying(sentence):
            cited.update(word for word in sentence if not _INFORMAL.pronouns.fullmatch(word.russian))
    return cited


def _addressing(text: Text, way: _Way) -> list[Word]:
    """The words that address somebody in this way."""
    return [
        word
        for word in text.words
        if way.pronouns.fullmatch(word.russian) or (word.russian.endswith(way.endings) and _is_verb(text, word, way))
    ]


def _is_title(text: Text, quoted: Sequence[Word]) -> bool:
    """A title is part of its sentence, and speech is set off by punctuation: «Включаю песню „Ты не один“»."""
    index = text.words.index(quoted[0])
    if not index or not _OPENING_QUOTE.fullmatch(quoted[0].gap) or not quoted[0].written[0].isupper():
        return False
    before = text.words[index - 1]
    introduces = before.mostly("NOUN|PREP|tran") and not before.mostly("ablt")
    return introduces and before not in SPEECH and before not in _MESSAGES


def _bare_predicates(text: Text, way: _Way, subjectless: str | None) -> Iterator[Word]:
    """Those that show the address by their number alone: «Уже проснулись?», «Готов?»"""
    for said in personal_predicates(text, subjectless):
        shown = _FORMAL if said.predicate.gender == "plur" else _INFORMAL
        if said.person == LISTENER and said.dropped and shown is way:
            yield said.predicate.word


def _true_plural(text: Text) -> int:
    """Where the text begins to address several people, as in «вы с братом». Its length if it never does."""
    for sentence in sentences(text.words):
        if any(_names_company(sentence, index) for index in range(len(sentence) - 1)):
            return sentence[0].start
    return len(text.plain)


def _names_company(words: Sequence[Word], index: int) -> bool:
    word, link = words[index : index + 2]
    plural = _FORMAL.pronouns.fullmatch(word.russian) is not None
    if link.gap != " " or not (plural or word.russian == "ты"):
        return False
    if link.russian in _SEVERAL:
        return plural
    if index and words[index - 1] in _JOINING:
        return False
    has_companion = link.russian in ("с", "со") or (link.russian == "и" and not plural)
    case = "nomn" if link.russian == "и" else "ablt"
    people = Words(other for other in words[index + 2 : index + 5] if other.chance("NOUN|NPRO anim|3per") >= 0.2)
    return has_companion and people.may_have(case)


def _is_verb(text: Text, word: Word, way: _Way) -> bool:
    """Whether a word is a verb in the second person, here."""
    chance = word.chance(way.verb)
    known = is_known(word.russian)
    has_verb_ending = word.russian.endswith(_VERB_ENDINGS)
    if not chance or not (known or has_verb_ending):
        return False
    if known and chance + word.chance("INTJ") > 0.99:  # «здравствуй» is listed as an interjection too
        return True
    # Many imperatives are spelled like something else: «пришли», «три», «мой», «полей».
    clause = clause_of_each_word(text)[word]
    if word not in clause.free:
        return False
    return (has_verb_ending and not (known and word.mostly("NOUN"))) or _is_command(word, chance, clause)


def _is_command(word: Word, chance: float, clause: Clause) -> bool:
    before, after = clause.before(word), clause.after(word)
    if any(agree(word, other) for other in after[:2]):  # «мой телефон»
        return False
    if word.read_as("VERB past plur"):
        # «Пришли мне фото», but not «пришли гости» or «мы пришли».
        plural = any(other.read_as("nomn plur") for other in clause.free if not other.read_as("Fixd"))
        return not plural and (after.has_mostly("NPRO datv") or after.has_mostly("accs"))
    if chance > 0.5:
        return True
    if word.read_as("NUMR|PRCL|ADVB|PREP|PRED") or clause.verb:
        return False
    # It leads its clause, and is as often a verb as not («выпей») or has an object («полей цветы»).
    leads = all(other.mostly("CONJ|PRCL|ADVB|NPRO") for other in before)
    has_object = word.read_as("impr tran") and any(other.chance("NOUN|NPRO accs") > 0.2 for other in after[:1])
    return leads and bool(chance > 0.4 or has_object)


# The third person


_THIRD_PERSON = {"он": "sing masc|ms-f", "она": "sing femn|ms-f", "они": "plur"}
_OF_THINGS_TOO = WordClass("-лежать встать -ехать -ездить -ходить -бежать двигаться добраться спать уснуть -мерзнуть")


def person(text: Text) -> Iterator[Failure]:
    if _THIRD_PERSON.keys().isdisjoint(text.parts):
        return
    parsed = clauses_of(text)
    unjudged = set(_THIRD_PERSON)
    for index, clause in enumerate(parsed):
        pronoun = clause.pronoun
        if pronoun is None or pronoun.russian not in unjudged or pronoun in text.quoted_words:
            continue
        unjudged.remove(pronoun.russian)
        earlier = text.words.before(pronoun)
        after_title = not text.quoted_words.isdisjoint(earlier)
        if not (after_title or _named_before(pronoun, clause, earlier) or _named_after(pronoun, parsed[index + 1 :])):
            yield text.failure("person", pronoun.span, "is the subject, and the text names no one that it could be")


def _named_before(pronoun: Word, clause: Clause, earlier: Words) -> bool:
    # In «воду он не пил» the noun is the object.
    outside = earlier.before(clause.first)
    nouns = [word for word in outside if word.chance("NOUN|LATN|UNKN") > 0.2 and word not in SPANS_OF_TIME]
    # In «чайник вскипел, а он спит» the sleeper is no kettle.
    verb = clause.verb
    if verb and verb in BODILY and (clause.first.russian == "а" or verb not in _OF_THINGS_TOO):
        nouns = [noun for noun in nouns if noun.read_as("anim|LATN|UNKN")]
    if any(_fits(pronoun, noun) for noun in nouns):
        return True
    if pronoun.russian == "он":
        return any(word.lemma.startswith("кто") for word in earlier)
    # Any noun may stand for several: «мама и папа», «два письма», «напиши в поддержку». So may «звонили».
    return pronoun.russian == "они" and (bool(nouns) or outside.has_mostly("VERB plur"))


def _named_after(pronoun: Word, later: Sequence[Clause]) -> bool:
    """«Вот и он, твой заказ», «Когда он приедет, курьер позвонит»."""
    for clause in later:
        if clause.has_mostly("INFN|PRED"):
            continue
        explains_pronoun = clause is later[0] and not clause.verb
        for word in clause.free:
            is_subject = word.mostly("NOUN") and word.read_as("nomn")
            if is_subject and _fits(pronoun, word) and (explains_pronoun or word.read_as("anim")):
                return True
    return False


def _fits(pronoun: Word, noun: Word) -> bool:
    # A doctor or a director may be a she.
    profession = pronoun.russian == "она" and noun.read_as("NOUN anim masc sing") and not noun.read_as("Name")
    return bool(noun.read_as(f"NOUN {_THIRD_PERSON[pronoun.russian]}") or noun.read_as("LATN|UNKN") or profession)
