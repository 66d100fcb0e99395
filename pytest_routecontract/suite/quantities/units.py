"""The units that a quantity may have, as English and Russian spell them."""

import re
from functools import lru_cache
from typing import NamedTuple


class Unit(NamedTuple):
    name: str
    measures: str
    size: float
    """In the smallest common unit of what it measures."""
    spellings: str


_NOUN = "(?:|а|у|ом|е|ы|и|ов|ам|ами|ах|ой)"
_KA = "(?:ка|ки|ке|ку|кой|ок|ек|кам|ками|ках)"
_ADJECTIVE = "(?:[ыо]й|ая|ое|ую|ые|ого|ому|[ыо]м|ых|ыми)"
_DAY = 86_400

UNITS = (
    Unit("s", "time", 1, f"sec(?:ond)?s?|сек|секунд{_NOUN}|секундоч{_KA}|секундн{_ADJECTIVE}"),
    Unit("min", "time", 60, f"min(?:ute)?s?|мин|минут{_NOUN}|минут(?:оч)?{_KA}|минутн{_ADJECTIVE}"),
    Unit("h", "time", 3600, f"hrs?|hours?|ч|час(?:ик)?{_NOUN}|часок|часов{_ADJECTIVE}"),
    Unit("days", "time", _DAY, f"d|day|день|дн(?:|я|ю|ем|е|и|ей|ям|ями|ях)|денек|деньк{_NOUN}|дневн{_ADJECTIVE}"),
    Unit("days", "time", _DAY, f"сут|сут{_KA}"),
    Unit("weeks", "time", 7 * _DAY, f"week|нед|недел(?:[яиеюь]|ей|ям|ями|ях)|недельн{_ADJECTIVE}"),
    Unit("months", "time", 365 * _DAY / 12, "month|мес|месяц(?:|[ауеы]|е[мв]|ам|ами|ах)"),
    Unit("years", "time", 365 * _DAY, f"year|год{_NOUN}|лет"),
    Unit("ml", "volume", 1, f"millilit(?:er|re)s?|мл|миллилитр{_NOUN}"),
    Unit("l", "volume", 1000, f"lit(?:er|re)s?|л|литр{_NOUN}"),
    Unit("mg", "mass", 1, f"milligrams?|мг|миллиграмм{_NOUN}"),
    Unit("g", "mass", 1e3, f"grams?|гр?|грамм{_NOUN}"),
    Unit("kg", "mass", 1e6, f"kilo(?:gram)?s?|кг|кило|килограмм{_NOUN}"),
    Unit("mm", "length", 1, f"millimet(?:er|re)s?|мм|миллиметр{_NOUN}"),
    Unit("cm", "length", 10, f"centimet(?:er|re)s?|см|сантиметр{_NOUN}"),
    Unit("m", "length", 1e3, f"met(?:er|re)s?|м|метр{_NOUN}"),
    Unit("km", "length", 1e6, f"kilomet(?:er|re)s?|км|километр{_NOUN}"),
    Unit("mb", "data", 1, f"megabytes?|мб|мегабайт{_NOUN}"),
    Unit("gb", "data", 1e3, f"gigabytes?|гб|гигабайт{_NOUN}"),
    Unit("tb", "data", 1e6, f"terabytes?|тб|терабайт{_NOUN}"),
    Unit("%", "share", 1, f"percent|процент{_NOUN}"),
    Unit("degrees", "temperature", 1, f"degree|°[cс]?|градус{_NOUN}"),
    Unit("kcal", "energy", 1, "calories?|ккал|(?:кило)?калори(?:[яиюй]|ям|ями|ях)"),
    Unit("roubles", "money", 1, "rub|ro?ubles?|₽|руб|рубл(?:[ьяюеи]|е[мй]|ям|ями|ях)"),
    Unit("steps", "count", 1, f"step|шаг{_NOUN}"),
    Unit("pills", "count", 1, f"pill|tablets?|таблет{_KA}"),
    Unit("glasses", "count", 1, f"glass|стакан(?:чик)?{_NOUN}"),
    Unit("cups", "count", 1, f"cup|чаш{_KA}"),
    Unit("times", "count", 1, "time|раза?"),
)

_ANY_UNIT = re.compile("|".join(f"({re.escape(unit.name)}|{unit.spellings})" for unit in UNITS))


@lru_cache(maxsize=4096)
def unit_of(word: str) -> Unit | None:
    """The unit that a word names. The word is in lower case, with е for ё."""
    match = _ANY_UNIT.fullmatch(word)
    return UNITS[match.lastindex - 1] if match and match.lastindex else None
