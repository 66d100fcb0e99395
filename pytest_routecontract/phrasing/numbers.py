"""Numbers and their units, as English and Russian write them."""

import re
from collections.abc import Container, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..core.numerals import NUMERALS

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
    first = _first_part(words, start)
    if first is None:
        return None
    total, end = first
    last = total
    while True:
        total, end = add_half(total, words, end)
        word = words[end]
        value = _later_part(word)
        if value is None:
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


def _first_part(words: Sequence[str], start: int) -> Number | None:
    word = words[start]
    value = _in_digits(word) if word[:1].isdecimal() else NUMERALS.get(word)
    if value is None:
        return _in_english(words, start)
    return Number(value, start + 1)


def _later_part(word: str) -> float | None:
    if "/" in word[1:]:
        return _in_digits(word)
    return NUMERALS.get(word) or _ENGLISH_SCALES.get(word)


def _in_english(words: Sequence[str], start: int) -> Number | None:
    """The longest run of words that spells a number: "one hundred and twenty", "two point five"."""
    first = words[start]
    # The library also reads "o" as zero, and "tens" as ten.
    if not (first.isascii() and first.isalpha()) or first == "o" or first.endswith("s") or _spelled(first) is None:
        return None
    for end in range(min(start + _LONGEST_IN_ENGLISH, len(words)), start, -1):
        if words[end - 1].isalpha():
            whole = _spelled(" ".join(words[start:end]).replace(" - ", "-"))
            if whole is not None:
                return _add_decimals(whole, words, end)
    return None


def _add_decimals(whole: int, words: Sequence[str], index: int) -> Number:
    """Take in "point five", if it stands at `index`."""
    decimals = ""
    if words[index] == "point":
        for word in words[index + 1 :]:
            digit = _spelled(word)
            if digit is None or digit >= 10:
                break
            decimals += str(digit)
    if not decimals:
        return Number(float(whole), index)
    return Number(float(f"{whole}.{decimals}"), index + 1 + len(decimals))


@lru_cache(maxsize=4096)
def _spelled(words: str) -> int | None:
    from text_to_num import text2num

    try:
        return int(text2num(words, "en"))
    except ValueError:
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


def _in_digits(word: str) -> float | None:
    if not re.fullmatch(DIGITS, word):  # a time or a date
        return None
    if "/" in word:
        top, bottom = map(float, word.split("/"))
        return top / bottom if bottom else None
    # A comma is Russian's decimal point, except where it plainly parts thousands.
    if re.fullmatch(r"[1-9]\d*(?:[ ,]\d{3})+", word):
        word = word.replace(",", "")
    return float(word.replace(" ", "").replace(",", "."))


# Units


class Unit(NamedTuple):
    name: str
    measures: str
    size: float
    """In the smallest unit of what it measures."""


def _forms(stems: str, endings: str) -> str:
    """Each stem with each ending. A dash is no ending."""
    return " ".join(stem + ending.strip("-") for stem in stems.split() for ending in endings.split())


def _english(stems: str) -> str:
    return _forms(stems, "- s")


def _hard(stems: str) -> str:
    return _forms(stems, "- а у ом ой е ы и ов ам ами ах")


def _soft(stems: str) -> str:
    return _forms(stems, "ь я ю ем ей е и ям ями ях")


def _in_ka(stems: str) -> str:
    return _forms(stems, "ка ки ке ку кой ок ек кам ками ках")


def _adjective(stem: str) -> str:
    return _forms(stem, "ый ой ая ое ую ые ого ому ым ом ых ыми")


_DAY = 86_400
_UNIT_SPELLINGS = {
    Unit("s", "time", 1): [_english("sec second"), "сек", _hard("секунд"), _in_ka("секундоч"), _adjective("секундн")],
    Unit("min", "time", 60): [_english("min minute"), "мин", _hard("минут"), _in_ka("минут"), _adjective("минутн")],
    Unit("h", "time", 3600): [_english("hr hour"), "ч часок", _hard("час часик"), _adjective("часов")],
    Unit("days", "time", _DAY): [
        "d day день денек дн сут",
        _soft("дн"),
        _hard("деньк"),
        _in_ka("сут"),
        _adjective("дневн"),
    ],
    Unit("weeks", "time", 7 * _DAY): ["week нед", _soft("недел"), _in_ka("недель"), _adjective("недельн")],
    Unit("months", "time", 365 * _DAY / 12): ["month мес месяцем месяцев", _hard("месяц")],
    Unit("years", "time", 365 * _DAY): ["year лет", _hard("год")],
    Unit("ml", "volume", 1): [_english("milliliter millilitre"), "мл", _hard("миллилитр")],
    Unit("l", "volume", 1e3): [_english("liter litre"), "л", _hard("литр")],
    Unit("mg", "mass", 1): [_english("milligram"), "мг", _hard("миллиграмм")],
    Unit("g", "mass", 1e3): [_english("gram"), "г гр", _hard("грамм")],
    Unit("kg", "mass", 1e6): [_english("kilo kilogram"), "кг кило", _hard("килограмм")],
    Unit("mm", "length", 1): [_english("millimeter millimetre"), "мм", _hard("миллиметр")],
    Unit("cm", "length", 10): [_english("centimeter centimetre"), "см", _hard("сантиметр")],
    Unit("m", "length", 1e3): [_english("meter metre"), "м", _hard("метр")],
    Unit("km", "length", 1e6): [_english("kilometer kilometre"), "км", _hard("километр")],
    Unit("mb", "data", 1): [_english("megabyte"), "мб", _hard("мегабайт")],
    Unit("gb", "data", 1e3): [_english("gigabyte"), "гб", _hard("гигабайт гиг")],
    Unit("tb", "data", 1e6): [_english("terabyte"), "тб", _hard("терабайт")],
    Unit("%", "share", 1): ["percent", _hard("процент")],
    Unit("degrees", "temperature", 1): ["degree ° °c °с", _hard("градус")],
    Unit("kcal", "energy", 1): [_english("calorie"), "ккал", _forms("калори килокалори", "я и ю й ям ями ях")],
    Unit("roubles", "money", 1): ["rouble rub ₽ руб", _english("ruble"), _soft("рубл")],
    Unit("steps", "count", 1): ["step", _hard("шаг")],
    Unit("pills", "count", 1): ["pill", _english("tablet"), _in_ka("таблет")],
    Unit("glasses", "count", 1): ["glass", _hard("стакан стаканчик")],
    Unit("cups", "count", 1): ["cup", _in_ka("чаш")],
    Unit("times", "count", 1): ["time раз раза"],
}

UNITS = {
    word: unit for unit, spellings in _UNIT_SPELLINGS.items() for word in " ".join([unit.name, *spellings]).split()
}
"""By each spelling, in lower case and with е for ё."""
