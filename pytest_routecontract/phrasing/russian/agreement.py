"""The `agreement` check: the form that a number asks of its noun, as in «1 час», «2 часа», «5 часов»."""

import re
from collections.abc import Iterator, Sequence

from ...core.checks import Failure
from ...core.numerals import NUMERALS
from ..numbers import UNITS
from ..words import Text, Word
from .clauses import FULL_ADJECTIVE, Clause, agree, clause_of_each_word
from .lexicon import BODILY, SPANS_OF_TIME, WordClass

_ONE = "nomn|accs sing"
_FEW = "gent|gen2 sing"
_MANY = "gent plur"
_LONGEST_NOUN_PHRASE = 4
_DIGITS = re.compile(r"(?:\d+-)?(\d+)([.,]\d+)?")
_OBLIQUE = "gent|datv|ablt|loct"
_GENDERS = frozenset({"masc", "femn", "neut"})
_FORMS = {"masc": "sing masc|ms-f", "femn": "sing femn|ms-f", "neut": "sing neut", "plur": "plur"}
_CASES = {"gent": "gent|gen2", "datv": "datv", "accs": "accs", "ablt": "ablt", "loct": "loct|loc2"}
_SET_PHRASE = re.compile(r"\b(?:номер один|один (?:на|в) один|вс[её] одно)$")
_ABBREVIATED = frozenset({"мин", "сек", "мес", "нед", "руб", "сут", "гиг", "кило", "ккал"})
_TELLS_TIME = frozenset({"в", "к", "с", "до", "после", "около", "на"})
_PARTS_OF_DAY = frozenset({"утра", "дня", "вечера", "ночи"})
_TAKES_ACCUSATIVE = frozenset({"в", "на", "за", "через", "про", "спустя", "по"})
_TAKES_GENITIVE = WordClass("нет достичь достигнуть достигать хватать хватить более менее больше меньше свыше около")
_MEASURES = WordClass(r"\w+[нт]ие \w+ость район предел возраст размер высота глубина длина порядок начало конец")
_ORDERED = WordClass("""
    январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь число век класс курс сезон
    место этаж уровень
""")


def agreement(text: Text) -> Iterator[Failure]:
    for index, number in enumerate(text.words):
        value = _value(number)
        if value is None:
            continue
        is_one = NUMERALS.get(number.folded) == 1
        phrase = _noun_phrase(text.words[index + 1 : index + 1 + _LONGEST_NOUN_PHRASE], after_one=is_one)
        if not phrase:
            continue
        noun = phrase[-1]
        if is_one:
            is_wrong = _is_wrong_after_one(text, number, phrase)
        else:
            before = text.words[index - 1] if index and number.gap == " " else None
            is_wrong = not _is_something_else(before, number, value, noun) and not _agrees(before, number, value, noun)
        if is_wrong:
            said = text.quote(number.start, noun.end)
            yield Failure("agreement", f"in «{said}», the noun does not agree with the number", said)


def _value(word: Word) -> float | None:
    """Of a compound numeral, the last word decides the noun's form."""
    if not word.plain[0].isdecimal():
        value = NUMERALS.get(word.folded, 0)
        return value if 1 <= value < 1000 else None
    match = _DIGITS.fullmatch(word.plain)
    if match is None or word.gap.endswith(("/", "№", "№ ", "#")) or len(match[2] or "") > 3:
        return None
    whole = int(match[1][-4:])
    return whole + 0.5 if match[2] else whole


def _noun_phrase(following: Sequence[Word], *, after_one: bool) -> Sequence[Word]:
    """The adjectives after a number, and then their noun. It is empty if the form of the noun cannot be told."""
    for index, word in enumerate(following):
        is_numeral = word.folded in NUMERALS
        if word.gap != " " or (is_numeral and not after_one):  # but «одна тысяча» agrees as any noun does
            return []
        if word.mostly(FULL_ADJECTIVE) or word.russian == "очень":
            continue
        if _shows_its_form(word, after_one=after_one):
            return following[: index + 1]
        break
    return []


def _shows_its_form(word: Word, *, after_one: bool) -> bool:
    if len(word.plain) < 3 or word.plain in _ABBREVIATED or word.read_as("Fixd|Abbr"):
        return False
    if word.folded in UNITS:
        return bool(word.read_as("NOUN"))
    if not word.mostly("NOUN") or word.read_as("Name|Surn|Geox"):
        return False
    # Other numbers have special rules for these: «два выходных», «двое ножниц».
    return after_one or not word.read_as(f"Pltm|{FULL_ADJECTIVE}")


def _is_something_else(before: Word | None, number: Word, value: float, noun: Word) -> bool:
    """Whether the number is a time of day, a date, an ordinal or a label, and so counts nothing."""
    after_preposition = before is not None and before.russian in _TELLS_TIME
    in_digits = number.plain[0].isdecimal()
    # «5 дня» is a time of day after «в», and a mistake in «на 5 дня».
    tells_time = before is not None and before.russian in _TELLS_TIME - {"на"} and value <= 12
    is_time_of_day = noun.plain in _PARTS_OF_DAY and (noun.plain != "дня" or tells_time)
    if is_time_of_day or (in_digits and _is_year(value, noun)):
        return True
    if noun.folded in UNITS or (in_digits and _announces_a_count(before) and noun not in _ORDERED):
        return False
    if not noun.read_as("gent") or (after_preposition and value <= 24 and noun.read_as("nomn")):
        return in_digits or after_preposition or bool(number.read_as("VERB"))  # «три морковь»
    if noun.read_as(_FEW) and (noun in _ORDERED or _may_be_oblique(before, noun)):
        return in_digits  # «5 мая», «ученик 5 класса», «с 5 этажа»
    return in_digits and before is not None and before.mostly("NOUN") and value % 10 == 1  # «пункт 1 правил»


def _is_year(value: float, noun: Word) -> bool:
    return noun.lemma == "год" and noun.plain != "лет" and (value >= 100 or noun.plain not in ("год", "года"))


def _announces_a_count(before: Word | None) -> bool:
    """«У тебя 5 задача» and «найдено 2 рейс» are a template's mistakes, though digits can be an ordinal."""
    return before is not None and (before.russian in ("тебя", "вас") or before.mostly("VERB|PRTS past neut"))


def _may_be_oblique(before: Word | None, noun: Word) -> bool:
    """Whether the word before digits may put them in another case: «до 2 часов», «в течение 2 часов»."""
    if before is None:
        return False
    if before.mostly("PREP"):
        return before.russian not in _TAKES_ACCUSATIVE
    # Most nouns before a unit only stand beside it: «на улице 22 градуса».
    governs = before.mostly("NOUN") and (before in _MEASURES or noun.folded not in UNITS)
    return governs or before in _TAKES_GENITIVE or before.russian in ("и", "или", "чем") or before.mostly("COMP")


def _agrees(before: Word | None, number: Word, value: float, noun: Word) -> bool:
    form = _form_after(value)
    if not number.plain[0].isdecimal():
        return _agrees_with_word(number, form, noun)
    if noun.read_as(form):
        return True
    # Digits show no case. The others are rare enough to need no word that asks for them, but the genitive is not.
    size = "sing" if form == _ONE else "plur"
    may_be_ordinal = before is not None and before.russian in ("в", "на")  # «на 5 минуте»
    if not noun.read_as("nomn|gent") and (may_be_ordinal or noun.read_as(f"datv|ablt|loct|loc2 {size}")):
        return True
    return (_may_be_oblique(before, noun) or noun.mostly("anim")) and bool(noun.read_as(f"{_OBLIQUE} {size}"))


def _agrees_with_word(number: Word, form: str, noun: Word) -> bool:
    readings = number.read_as("NUMR")
    return not readings or any(noun.read_as(_asked_by(reading.tags, form)) for reading in readings)


def _asked_by(numeral: frozenset[str], form: str) -> str:
    """The grammemes that one reading of a numeral asks of its noun."""
    case = _case_of(numeral)
    if case not in ("nomn", "accs") or "anim" in numeral:
        return f"{case} plur"
    if "Coll" in numeral:
        return _MANY
    if "femn" in numeral:
        return f"{form} femn|ms-f"
    if numeral & _GENDERS:
        return f"{form} masc|neut|ms-f"
    return form


def _case_of(numeral: frozenset[str]) -> str:
    return next((pattern for name, pattern in _CASES.items() if name in numeral), "nomn")


def _form_after(value: float) -> str:
    if value % 1:
        return _FEW
    if 11 <= value % 100 <= 14:
        return _MANY
    if value % 10 == 1:
        return _ONE
    if 2 <= value % 10 <= 4:
        return _FEW
    return _MANY


# «Один» agrees with its noun as an adjective does. It also means "alone" and "one of them", and then has no noun.


def _is_wrong_after_one(text: Text, one: Word, phrase: Sequence[Word]) -> bool:
    noun = phrase[-1]
    clause = clause_of_each_word(text)[one]
    if _agrees_with_one(one, noun, clause) or _has_another_noun(one, phrase, clause):
        return False
    before = [word.russian for word in clause.before(one)]
    is_compound = before and before[-1] in NUMERALS and NUMERALS[before[-1]] % 10 == 0
    if is_compound:
        # It may end a time: «в двадцать один тренировка», «семь двадцать одна утра».
        return noun.plain not in _PARTS_OF_DAY and before[-2:] != ["в", "двадцать"]
    if _SET_PHRASE.search(" ".join([*before, one.russian])):
        return False
    return not (
        _tells_when_or_where(phrase) or _means_alone(one, noun, clause) or _means_one_of_them(text, one, phrase)
    )


def _agrees_with_one(one: Word, noun: Word, clause: Clause) -> bool:
    if one.russian == "одна" and noun.read_as("anim masc nomn sing") and not clause.verb_is("masc"):
        return True  # «одна врач сказала»
    for reading in one.read_as("ADJF"):
        form = next(pattern for name, pattern in _FORMS.items() if name in reading.tags)
        animacy = "".join(reading.tags & {"anim", "inan"})  # the accusative is «один стол», but «одного кота»
        if noun.read_as(f"{_case_of(reading.tags)} {form} {animacy}"):
            return True
    return False


def _has_another_noun(one: Word, phrase: Sequence[Word], clause: Clause) -> bool:
    """Whether the noun belongs to the adjective before it: «одна десятая литра», «одна полная воды бутылка»."""
    *adjectives, noun = phrase
    if not adjectives or agree(adjectives[-1], noun) or not _same_gender(one, adjectives[-1]):
        return False
    if noun.read_as("gent") and adjectives[-1].read_as("Anum|Subx|anim") and not adjectives[-1].read_as("Apro"):
        return True
    later = clause.after(noun)
    return bool(later) and _agrees_with_one(one, later.first, clause)


def _same_gender(one: Word, other: Word) -> bool:
    return any(one.read_as(form) and other.read_as(form) for form in _FORMS)


def _tells_when_or_where(phrase: Sequence[Word]) -> bool:
    """«Один дома», «одна днём», «один вечерами», «одна весь день»."""
    first, noun = phrase[0], phrase[-1]
    if first.russian == "дома" or (noun.chance("ADVB") > 0.05 and noun.read_as("ablt")):
        return True
    tells_how_long = first.lemma in ("весь", "целый", "каждый", "этот") or first.read_as("Anum")
    return noun in SPANS_OF_TIME and bool(noun.read_as("ablt plur") or (tells_how_long and noun.read_as("accs")))


def _means_alone(one: Word, noun: Word, clause: Clause) -> bool:
    """«Ты один задачу решил», but not «ты решил один задачу»."""
    later_verbs = [word for word in clause.after(noun) if word.mostly("VERB|INFN")]
    is_object = any(not noun.read_as("nomn") or (verb.read_as("tran") and noun.read_as("accs")) for verb in later_verbs)
    if one.russian not in ("один", "одна", "одни"):
        return is_object and one in clause.free and bool(one.read_as("datv"))  # «одному задачу не решить»
    earlier = clause.before(one)
    verb = clause.verb
    if verb is None:
        return clause.pronoun in earlier  # «ты один моя надежда»
    if not is_object and not (verb in BODILY and noun.mostly("ablt")):  # «поеду одна поездом»
        return False
    if verb.mostly("past"):
        return _same_gender(one, verb)
    return verb.mostly("1per|2per") or earlier.has_mostly("NOUN|NPRO nomn")


def _means_one_of_them(text: Text, one: Word, phrase: Sequence[Word]) -> bool:
    """«Одно другому помеха», «У одного машина, у другого велосипед», «Пришло два письма, в одном вложение»."""
    if one.read_as(_OBLIQUE) and phrase[-1].read_as("nomn"):
        return any(word.lemma == "другой" or (_value(word) or 0) > 1 for word in text.words)
    return phrase[0].lemma == "другой"
