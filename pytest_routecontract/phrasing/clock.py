"""Times of day, as a case writes them and as people say them: 7:30, «в половине восьмого», "half past seven"."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..core.numerals import HOURS_GONE
from .numbers import UNITS, Number, read_number, skip, tokenize
from .words import readings

_DAY = 24 * 60
_HALF_A_DAY = 12 * 60
_TOKEN = re.compile(r"\d+(?:[:.,]\d+)*(?:-[а-я]{1,2}\b)?|[ap]\.m\b\.?|o['’]clock|пол(?=\w+(?:ого|его)\b)|[^\W\d_]+|\S")
_DIGITS = re.compile(r"([01]?\d|2[0-4])[:.]([0-5]\d)(?::[0-5]\d)?")
_NAMED = {
    **dict.fromkeys(("полдень", "полудня", "полудню", "noon", "midday"), _HALF_A_DAY),
    **dict.fromkeys(("полночь", "полуночи", "midnight"), 0),
}
_PREPOSITIONS = frozenset({"в", "к", "до", "с", "после", "около", "на", "at", "by", "until", "till", "for"})
_HOURS = frozenset({"час", "часа", "часов", "часам", "часу", "ч", "o'clock", "o’clock"})
_MINUTES = frozenset({"минута", "минуту", "минуты", "минут", "мин", "minute", "minutes"})
# For each part of the day, the hour at which its twelve hours begin.
_PARTS_OF_DAY = {
    **dict.fromkeys(("утра", "утром", "am", "a.m", "morning"), 0),
    **dict.fromkeys(("дня", "днем"), 10),
    **dict.fromkeys(("вечера", "вечером", "pm", "p.m", "afternoon", "evening"), 12),
    **dict.fromkeys(("ночи", "ночью"), 18),
}
_OTHER_UNITS = UNITS.keys() - _PARTS_OF_DAY.keys() - _HOURS


class TimeOfDay(NamedTuple):
    minutes: frozenset[int]
    """Since midnight. «В семь» may be either of two times."""
    start: int
    end: int
    sure: bool = True
    """«На семь часов» may be a span of time instead."""


def find_times(plain: str, *, twelve_hour: bool) -> Iterator[TimeOfDay]:
    """Each time in a text that is in lower case, with е for ё. With `twelve_hour`, 7:00 may be in the evening."""
    words, spans = tokenize(_TOKEN, plain)
    end = 0
    for index, (start, _) in enumerate(spans):
        found = _read(words, index, twelve_hour) if index >= end else None
        if found:
            end = found.end
            yield found._replace(start=start, end=spans[end - 1][1])


def _read(words: Sequence[str], start: int, twelve_hour: bool) -> TimeOfDay | None:
    """The time that begins at `start`, with its place counted in words."""
    word = words[start]
    if word in _NAMED:
        return TimeOfDay(frozenset([_NAMED[word]]), start, start + 1)

    digits = _DIGITS.fullmatch(word)
    if digits:
        may_be_decimal = words[start - 1] not in _PREPOSITIONS or words[start + 1] in UNITS
        if "." in word and may_be_decimal:
            return None
        minutes = Number(int(digits[1]) * 60 + int(digits[2]), start + 1)
        return _with_part_of_day(minutes, words, start, either_half=twelve_hour and word[0] != "0")

    relative = _from_the_hour(words, start)
    if relative:
        return _with_part_of_day(relative, words, start, either_half=True)
    return _hour_first(words, start)


def _hour_first(words: Sequence[str], start: int) -> TimeOfDay | None:
    """«В семь», «в 7 часов 30 минут», «семь утра», "at seven thirty"."""
    hour = _hour(words, start)
    if hour is None:
        return None
    total = hour.value * 60
    end = skip(words, hour.end, _HOURS)
    minutes = _whole_number(words, skip(words, end, ("ноль", "oh")), below=60)
    if minutes:
        total += minutes.value
        end = skip(words, minutes.end, _MINUTES)
    time = _with_part_of_day(Number(total, end), words, start, either_half=True)

    has_part_of_day = time.end > end
    # «Три дня» is a span of time, and «три часа дня» is a time of day.
    if has_part_of_day and (words[end] not in ("дня", "ночи") or words[end - 1] in _HOURS):
        return time
    if words[end - 1].endswith("clock"):
        return time

    before = words[start - 1]
    if before not in _PREPOSITIONS and before not in ("сейчас", "уже"):
        return None
    if not has_part_of_day and _is_counted(words[end], before):
        return None
    has_unit = end > hour.end or words[end] in UNITS
    may_be_span = before == "уже" or (has_unit and before in ("на", "около", "for", "сейчас"))
    is_frequency = words[start - 2] == "раз"  # «раз в три часа»
    return time._replace(sure=not may_be_span and not is_frequency)


def _from_the_hour(words: Sequence[str], start: int) -> Number | None:
    """«Без десяти восемь», «полвосьмого», "a quarter to eight", "half past seven", in minutes since midnight."""
    first = skip(words, start, ("без",))
    minutes = _minutes(words, first)
    if minutes is None:
        return None
    end = skip(words, minutes.end, (*_MINUTES, "-"))
    if words[end] in HOURS_GONE and (end > minutes.end or words[start].startswith(("пол", "четверт"))):
        return Number(HOURS_GONE[words[end]] * 60 + minutes.value, end + 1)
    hour = _hour(words, skip(words, end, ("to", "past")))
    if (
        hour is None
        and words[start : end - 1] == ["без", "двадцати"]
        and minutes.value > 20
        and words[end] not in _OTHER_UNITS
    ):
        # In «без двадцати восемь», the two numerals are not one number.
        return Number(minutes.value % 10 * 60 - 20, end)
    if hour is None or words[hour.end] in _OTHER_UNITS:
        return None
    if words[end] == "past":
        return Number(hour.value * 60 + minutes.value, hour.end)
    if first > start or (words[end] == "to" and minutes.value % 5 == 0 and words[start - 1] != "from"):
        return Number((hour.value * 60 - minutes.value) % _DAY, hour.end)
    return None


def _hour(words: Sequence[str], start: int) -> Number | None:
    if words[start] in ("час", "часу"):
        return Number(1, start + 1)
    return _whole_number(words, start, below=25)


def _minutes(words: Sequence[str], start: int) -> Number | None:
    if words[start] == "половине":
        return Number(30, start + 1)
    number = read_number(words, start)
    if number and number.value in (0.25, 0.5):
        return Number(number.value * 60, number.end)
    return _whole_number(words, start, below=60)


def _whole_number(words: Sequence[str], start: int, *, below: int) -> Number | None:
    number = read_number(words, start)
    if number and "." not in words[start] and number.value % 1 == 0 and number.value < below:
        return number
    return None


def _with_part_of_day(time: Number, words: Sequence[str], start: int, *, either_half: bool) -> TimeOfDay:
    """The time that so many minutes since midnight stand for. A part of the day that follows settles it."""
    minutes = int(time.value)
    on_the_dial = minutes % _HALF_A_DAY
    after = time.end
    if (words[after], words[after + 1]) == ("in", "the"):
        after += 2
    first_hour = _PARTS_OF_DAY.get(words[after].rstrip("."))
    if first_hour is not None:
        earliest = first_hour * 60
        settled = earliest + (on_the_dial - earliest) % _HALF_A_DAY
        return TimeOfDay(frozenset([settled % _DAY]), start, after + 1)
    if either_half and minutes < _HALF_A_DAY + 60:
        return TimeOfDay(frozenset([on_the_dial, on_the_dial + _HALF_A_DAY]), start, time.end)
    return TimeOfDay(frozenset([minutes % _DAY]), start, time.end)


def _is_counted(word: str, preposition: str) -> bool:
    """Whether the word after a number is what it counts: «в двух шагах», but not «в восемь тренировка»."""
    if word in UNITS:
        return True
    if word.isascii():
        return word.isalpha() and preposition in ("for", "by") and word not in ("tomorrow", "today", "tonight", "and")
    tags = readings(word, False)[0].tags
    if tags.isdisjoint(("NOUN", "ADJF")) or "Apro" in tags:
        return False
    return "nomn" not in tags or preposition == "на"
