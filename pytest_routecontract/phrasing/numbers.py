"""Numbers and their units, as English and Russian write them."""

import re
from collections.abc import Container, Sequence
from typing import NamedTuple

from ..core.numerals import NUMERALS
from .words import Span

DIGITS = r"\d{1,3}(?:[ ,]\d{3})+(?!\d)|\d+(?:[.,/]\d+)?"


class Number(NamedTuple):
    value: float
    end: int
    """The index of the word after it."""


_ENGLISH_SCALES = {"hundred": 100.0, "thousand": 1000.0, "quarters": 0.25}  # after digits too: 10 thousand
_AND_A_HALF = (["с", "половиной"], ["and", "a", "half"])
_LONGEST_IN_ENGLISH = 16  # words and hyphens


def read_number(words: Sequence[str], start: int) -> Number | None:
    """The number that begins at `start`. The words must end with an empty one."""
    value = _value(words[start])
    first = _in_english(words, start) if value is None else Number(value, start + 1)
    if first is None:
        return None
    total, end = first
    last = total
    while True:
        total, end = add_half(total, words, end)
        word = words[end]
        value = _ENGLISH_SCALES.get(word) or _value(word)
        if not value or (word[0].isdecimal() and "/" not in word):
            return Number(total, end)
        is_fraction = value < 1 <= last and not word.isalpha()  # 1½
        if (value in (100, 1000) and total < value) or word in ("четверти", "четверть", "quarters"):
            total *= value
        elif is_fraction or _fills(value, last):
            total += value
        else:
            return Number(total, end)
        last = value
        end += 1


def _value(word: str) -> float | None:
    if not re.fullmatch(DIGITS, word):
        return NUMERALS.get(word)
    if "/" in word:
        top, bottom = map(float, word.split("/"))
        return top / bottom if bottom else None
    # A comma is Russian's decimal point, except where it plainly parts thousands.
    if re.fullmatch(r"[1-9]\d*(?:[ ,]\d{3})+", word):
        word = word.replace(",", "")
    return float(word.replace(" ", "").replace(",", "."))


def _in_english(words: Sequence[str], start: int) -> Number | None:
    """The longest run of words that spells a number: "one hundred and twenty", "two point five"."""
    # The library also reads "tens" as ten.
    if not re.fullmatch("[a-z]+(?<!s)", words[start]):
        return None
    from text_to_num import alpha2digit

    if not alpha2digit(words[start], "en", threshold=0).isdecimal():
        return None
    for end in range(min(start + _LONGEST_IN_ENGLISH, len(words)), start, -1):
        value = _value(alpha2digit(" ".join(words[start:end]).replace(" - ", "-"), "en", threshold=0))
        if value is not None and words[end - 1].isalpha():
            return Number(value, end)
    return None


def _fills(value: float, last: float) -> bool:
    """Whether a numeral fits in the empty places of the one before it: «двадцать пять»."""
    return any(last >= max(place, 20) and last % place == 0 and value < place for place in (10, 100, 1000))


def add_half(amount: float, words: Sequence[str], index: int) -> Number:
    """Take in "and a half", if it stands at `index`."""
    for half in _AND_A_HALF:
        if words[index : index + len(half)] == half:
            return Number(amount + 0.5, index + len(half))
    return Number(amount, index)


def skip(words: Sequence[str], index: int, optional: Container[str]) -> int:
    """The index after an optional word, if one stands at `index`."""
    return index + 1 if words[index] in optional else index


def tokenize(pattern: re.Pattern[str], plain: str) -> tuple[list[str], list[Span]]:
    """The words and their places. Empty words follow, so that every rule may look a few words to either side."""
    tokens = list(pattern.finditer(plain))
    return [token[0] for token in tokens] + [""] * 6, [token.span() for token in tokens]


# Units


class Unit(NamedTuple):
    name: str
    measures: str
    """Hours can stand for minutes, but steps cannot stand for pills."""
    size: float
    """In the smallest unit of what it measures."""


_DAY = 86_400
# A word that ends in a dash takes any of the endings. Few of those that do not fit it make another word.
_ENDINGS = "- s а у ом ой е ы и ов ам ами ах ь я ю ем ей ев й ям ями ях ый ая ое ую ые ого ому ым ых ыми"
_SPELLINGS = {
    Unit("s", "time", 1): "sec- second- сек секунд- секундочк- секундочек секундн-",
    Unit("min", "time", 60): "min- minute- мин минут- минутк- минуток минутн-",
    Unit("h", "time", 3600): "hr- hour- ч час- часик- часок часов-",
    Unit("days", "time", _DAY): (
        "d day день дня дню днем дне дни дней дням днями днях денек деньк- дн сут сутк- суток дневн-"
    ),
    Unit("weeks", "time", 7 * _DAY): "week нед недел- недельк- неделек недельн-",
    Unit("months", "time", 365 * _DAY / 12): "month мес месяц-",
    Unit("years", "time", 365 * _DAY): "year лет год-",
    Unit("ml", "volume", 1): "milliliter- millilitre- мл миллилитр-",
    Unit("l", "volume", 1e3): "liter- litre- л литр-",
    Unit("mg", "mass", 1): "milligram- мг миллиграмм-",
    Unit("g", "mass", 1e3): "gram- г гр грамм-",
    Unit("kg", "mass", 1e6): "kilo- kilogram- кг кило килограмм-",
    Unit("mm", "length", 1): "millimeter- millimetre- мм миллиметр-",
    Unit("cm", "length", 10): "centimeter- centimetre- см сантиметр-",
    Unit("m", "length", 1e3): "meter- metre- м метр-",
    Unit("km", "length", 1e6): "kilometer- kilometre- км километр-",
    Unit("mb", "data", 1): "megabyte- мб мегабайт-",
    Unit("gb", "data", 1e3): "gigabyte- гб гигабайт- гиг-",
    Unit("tb", "data", 1e6): "terabyte- тб терабайт-",
    Unit("%", "share", 1): "percent процент-",
    Unit("degrees", "temperature", 1): "degree ° °c °с градус-",
    Unit("kcal", "energy", 1): "calorie- ккал калори- килокалори-",
    Unit("roubles", "money", 1): "rouble rub ruble- ₽ руб рубл-",
    Unit("steps", "steps", 1): "step шаг-",
    Unit("pills", "pills", 1): "pill tablet- таблетк- таблеток",
    Unit("glasses", "glasses", 1): "glass стакан- стаканчик-",
    Unit("cups", "cups", 1): "cup чашк- чашек",
    Unit("times", "times", 1): "time раз раза",
}
UNITS = {
    spelling.replace("-", ending.strip("-")): unit
    for unit, spellings in _SPELLINGS.items()
    for spelling in [unit.name, *spellings.split()]
    for ending in _ENDINGS.split()
}
"""By each spelling, in lower case and with е for ё."""
