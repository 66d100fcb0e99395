"""Finding today's date in a prompt. Tomorrow it would make every request a new one."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timezone
from functools import cache

# How each month's name begins in English, Russian, German, French, Spanish, Italian and Portuguese.
_MONTHS = (
    "jan|янв|ene|gen",
    "feb|фев|fév|fev",
    "mar|мар|mär",
    "apr|апр|avr|abr",
    "may|ма[йя]|mai|mag",
    "jun|июн|juin|giu",
    "jul|июл|juil|lug",
    "aug|авг|aoû|ago",
    "sep|сен|set",
    "oct|окт|okt|ott|out",
    "nov|ноя",
    "dec|дек|dez|déc|dic",
)
_WEEKDAY = r"\b(?:mon|tue|wed|thu|fri|sat|sun|пон|вто|сре|чет|пят|суб|вос)[^\W\d]*"
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?:Z|[+-]\d\d:?\d\d)?"


def ignore_for_today(texts: Iterable[str]) -> str | None:
    """If one of the texts has today's date, a regular expression for any date that is spelt like that one."""
    days = {date.today(), datetime.now(timezone.utc).date()}
    for text in texts:
        for day in days:
            found = _spellings(day).search(text)
            if found:
                return "".join(map(_any_like, re.findall(r"\d+|[^\W\d]+| +|.", found[0])))
    return None


@cache
def _spellings(day: date) -> re.Pattern[str]:
    """With the weekday and the time beside it, which change too."""
    year, month, number = day.year, f"0?{day.month}", f"0?{day.day}"
    name, ordinal = rf"\b(?:{_MONTHS[day.month - 1]})[^\W\d]*\.?", rf"{number}(?:st|nd|rd|th|er|\.)?"
    in_words = rf"(?:{name} +{ordinal}|{ordinal}[ -](?:of |de )?{name})"
    spellings = (
        rf"{year}[-/.年] ?{month}[-/.月] ?{number}日?|{day:%Y%m%d}",
        rf"(?:{number}[-/.]{month}|{month}[-/.]{number})[-/.](?:{year}|{day:%y})",
        rf"{in_words}(?: {_TIME}(?: [A-Z]+)?)?,?[ -](?:de )?{year}",
    )
    dated = rf"(?:{_WEEKDAY},? )?(?:the )?(?<!\d)(?:{'|'.join(spellings)})(?!\d)(?:,? \(?{_WEEKDAY}day\)?)?"
    with_no_year = rf"{_WEEKDAY},? (?:the )?{in_words}(?!,? ?\d)"
    return re.compile(rf"(?:{_TIME},? (?:on )?)?(?:{dated}|{with_no_year})(?:(?:T|,? | at ){_TIME})?", re.IGNORECASE)


def _any_like(token: str) -> str:
    if token.isdecimal():
        return r"\d{4}" if len(token) == 4 else r"\d+"
    if token.isalpha() and len(token) > 1:
        return r"\w+"
    return " +" if token.isspace() else re.sub(r"[.+()]", r"\\\g<0>", token)
