"""The `quantity` check: it reads the amounts in a case and in a text, and finds those that contradict each other."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..core.checks import Failure
from ..core.numerals import NUMERALS
from .clock import TimeOfDay, find_times
from .numbers import DIGITS, UNITS, Unit, add_half, read_number, skip, tokenize
from .words import Text, Words, is_cyrillic

# A number may make one word with its unit: полчаса, трехчасовой. «Полудня» is noon.
_FUSED = f"(?:{'|'.join(NUMERALS)})(?=(?:час|минут|секунд|дн|сут|недел|месяц|год|литр|кило|стакан)(?<!полудн))"
_TOKEN = re.compile(rf"\d+:\d+|{DIGITS}|°[cс]?|{_FUSED}|[^\W\d_]+|\S")
_RANGE = ("-", "–", "—", "…", "или", "до", "or", "to")
_SIGN = re.compile(r"(?<![\w°%])(?:(?P<minus>[-−–]|(?:минус|minus|negative) )|\+|(?:плюс|plus) )$")
_SIDE_OF_ZERO = re.compile(
    r"(?: по цельсию| celsius)? "
    r"(?:(?P<below>мороза|ниже нуля|below(?: zero)?)|тепла|выше нуля|above zero)\b"
)
_WHOLE = "цел(?:ый|ая|ую|ые|ого|ой)|whole"
# The words that make a bare <unit> of time one of it.
_MEANS_ONE = re.compile(
    rf"\b(?:уже|через|an) (?:(?:{_WHOLE}) )?<|<(?:час|день|сутки|месяц|год|\w+[ую])> назад"
    rf"|(?<!впереди )\b(?:{_WHOLE}) <\w+> (?!впереди)"
    # Only if nothing else is said of it: «как прошёл день» and «прошла неделя отлично» tell no amount.
    r"|(?<![^\W\d] )\b(?:прош(?:ел|ла) <\w+>|прошли <сутки>) (?:[\W\d]*|с|после)$"
)
_MOST_BARE_DEGREES = 100  # more is a phone number or a score
_SIGN_WORDS = ("-", "−", "–", "+", "минус", "плюс", "minus", "plus")
_CASE_ENDINGS = ("х", "ти", "ми", "и")  # 2-х часов


class Quantity(NamedTuple):
    amount: float
    unit: Unit
    up_to: float
    """Above `amount` in a range, such as 2–3 hours."""
    start: int
    end: int
    sign: int = 0
    """1 or -1 where a sign is written. The amounts have none."""
    vague: bool = False


@lru_cache(maxsize=1024)
def parse_quantity(text: str) -> Quantity | TimeOfDay:
    """Read one of a case's `quantities`."""
    plain = " ".join(text.casefold().replace("ё", "е").split()).rstrip(".")
    for time in find_times(plain, twelve_hour=False):
        if (time.start, time.end) == (0, len(plain)) and len(time.minutes) == 1:  # not «в семь», which is two times
            return time
    for spelling in (plain, f"1 {plain}" if is_cyrillic(plain) else ""):  # a Russian hour needs no "one"
        for found in find_quantities(spelling):
            if (found.start, found.end) == (0, len(spelling)):
                return found
    names = ", ".join(dict.fromkeys(unit.name for unit in UNITS.values()))
    raise ValueError(
        f"{text!r} is not a quantity. Write a number and a unit, in English or Russian, such as '3 hours' or '1,5 л', "
        f"or a time of day, such as '19:30'. The units are: {names}"
    )


def find_quantities(plain: str, *, bare_degrees: bool = False) -> Iterator[Quantity]:
    """Each quantity in a text that is in lower case, with е for ё. With `bare_degrees`, «минус пять» is one too."""
    words, spans = tokenize(_TOKEN, plain)
    if not bare_degrees and UNITS.keys().isdisjoint(words):
        return
    next_index = 0
    for index, (start, _) in enumerate(spans):
        signed = _SIGN.search(plain, max(start - len("negative "), 0), start)
        found = _read(words, index, bare_degrees and bool(signed)) if index >= next_index else None
        if found is None:
            continue
        found = _add_smaller_units(found, words)
        next_index = found.end
        found = found._replace(start=start, end=spans[found.end - 1][1])
        if signed:
            found = found._replace(start=signed.start(), sign=-1 if signed["minus"] else 1)
        side = _SIDE_OF_ZERO.match(plain, found.end)
        if side and found.unit.measures == "temperature":
            found = found._replace(end=side.end(), sign=-1 if side["below"] else 1)
        yield found


def _add_smaller_units(whole: Quantity, words: Sequence[str]) -> Quantity:
    """«1 час 30 минут» is one quantity."""
    while True:
        part = _read(words, skip(words, whole.end, ("и", "and", ".")))
        if part is None or part.unit.measures != whole.unit.measures or part.up_to * part.unit.size >= whole.unit.size:
            return whole
        extra = part.amount * part.unit.size / whole.unit.size
        whole = whole._replace(amount=whole.amount + extra, up_to=whole.up_to + extra, end=part.end)


def _read(words: Sequence[str], start: int, bare_degrees: bool = False) -> Quantity | None:
    """The quantity that begins at `start`, with its place counted in words."""
    number = read_number(words, start)
    if number is None:
        return _read_from_unit(words, start)
    amount, end = number
    up_to = amount
    if words[end] in _RANGE:
        other = read_number(words, skip(words, end + 1, _SIGN_WORDS))  # «от -5 до -2 градусов»
        if other:
            amount, up_to = sorted([amount, other.value])
            end = other.end
    if words[end] == "-":
        end = skip(words, end + 1, _CASE_ENDINGS)
    while words[end] in ("a", "an", "of", "целых", "полных"):
        end += 1
    unit = UNITS.get(words[end])
    if unit is None:
        if bare_degrees and up_to < _MOST_BARE_DEGREES:
            return Quantity(amount, UNITS["degrees"], up_to, start, number.end)
        return None
    half, end = add_half(0, words, end + 1)
    return Quantity(amount + half, unit, up_to + half, start, end)


def _read_from_unit(words: Sequence[str], start: int) -> Quantity | None:
    """A unit with no number before it. Most are no quantity, as in «хорошего дня»."""
    word = words[start]
    if len(word) <= 2 or word not in UNITS:
        return None
    unit = UNITS[word]
    number = read_number(words, skip(words, start + 1, ("и",)))
    if number:
        amount, end = number
        after = UNITS.get(words[end])
        if after and after.measures == unit.measures and after.size < unit.size:  # час двадцать минут
            return Quantity(1, unit, 1, start, start + 1)
        if word == "час" and not after and 5 <= amount < 60:  # час двадцать
            return Quantity(1 + amount / 60, unit, 1 + amount / 60, start, end)
        if not after and word.endswith(("а", "я", "ы", "ов", "ей", "ут")):  # часа три
            return Quantity(amount, unit, amount, start, end)
    amount, end = add_half(1, words, start + 1)
    around = " ".join([*words[max(start - 3, 0) : start], f"<{word}>", words[end]])
    if unit.measures == "time" and (amount > 1 or _MEANS_ONE.search(around)):
        return Quantity(amount, unit, amount, start, end)
    return None


# Comparing what a text says with what its case gives


# For the words that may stand before a number: the least and the most, as shares of it, that they leave open.
_HEDGES = {
    r"почти|almost|nearly": (0.75, 1.0),
    r"около|примерно|приблизительно|где-то|порядка|about|around|roughly": (0.75, 1.25),
    r"(?<!не )(?:больше|более|дольше|свыше)(?: чем)?|не (?:меньше|менее)|more than|over|at least": (1.0, 2.0),
    r"(?<!не )(?:меньше|менее)(?: чем)?|не (?:больше|более)|less than|under": (0.5, 1.0),
}
# For each vague amount, the least and the most that it may mean.
_VAGUE = {
    r"пар(?:[аыеу]|ой|очк\w+)(?:-тройк\w+)?|couple": (1, 5),
    r"нескольк(?:о|их|им|ими)|считан+ы[ех]|few|several": (1, 15),
    r"много|немало|уже котор(?:ый|ую|ые)|десят(?:ок|к[аи]|ков)|many|dozens": (2, 100),
}
_SUGGESTS = re.compile(r"\b(?:бы|давай\w*|(?<!все )еще|кажд\w+|хват\w+|достаточно|хотя|хоть|every|take|off)\b")
_REPORTS = re.compile(r"\b(?:уже|через|назад|ago|been|left)\b")
_PAUSE = re.compile("[,.!?;:—]")
_ROUNDING = 0.025  # also covers 30 days as a month, and 1,024 MB as a gigabyte
_COUNTS = ("steps", "pills", "glasses", "cups", "times")
_FIRST_YEAR = 1000
_FROST = re.compile(r"мороз|ниже нуля|frost|below")
_ALL_DAY = re.compile(r"целый день$|whole day$")
_CLOCK_BEFORE = re.compile(r"\b(?:в|к|до|с|после) $")
_CLOCK_AFTER = re.compile(r" (?:утра|дня|вечера|ночи)\b")


def quantity(text: Text, quantities: Sequence[str], language: str | None) -> Iterator[Failure]:
    given = {written: parse_quantity(written) for written in quantities}
    amounts = {written: fact for written, fact in given.items() if isinstance(fact, Quantity)}
    times = {written: fact for written, fact in given.items() if isinstance(fact, TimeOfDay)}
    if amounts:
        compare = _by_units if language in (None, "ru", "en") else _by_digits
        yield from compare(text, amounts)
    if times:
        yield from _by_clock(text, times)


def _contradiction(text: Text, start: int, end: int, written: str) -> Failure:
    return text.failure("quantity", (start, end), f"contradicts the case's {written}")


def _by_clock(text: Text, given: dict[str, TimeOfDay]) -> Iterator[Failure]:
    """Beside the right time, another is about something else: «Встреча в семь, выйди в шесть»."""
    stated = list(find_times(text.folded, twelve_hour=not is_cyrillic(text.plain)))
    untold = [written for written, fact in given.items() if not any(fact.minutes & said.minutes for said in stated)]
    for said in stated:
        if untold and said.sure and not any(fact.minutes & said.minutes for fact in given.values()):
            yield _contradiction(text, said.start, said.end, untold[0])


def _by_units(text: Text, given: dict[str, Quantity]) -> Iterator[Failure]:
    signed = any(fact.sign and fact.unit.measures == "temperature" for fact in given.values())
    stated = list(find_quantities(text.folded, bare_degrees=signed))
    for said in [*stated, *_vague_quantities(text.folded)]:
        if _is_date_or_time(text, said) or any(_agrees(text, said, fact) for fact in given.values()):
            continue
        for written, fact in given.items():
            if _contradicts(text, said, fact, told=any(_agrees(text, other, fact) for other in stated)):
                yield _contradiction(text, said.start, said.end, written)
                break


def _vague_quantities(plain: str) -> Iterator[Quantity]:
    for words, (least, most) in _VAGUE.items():
        for match in re.finditer(rf"\b(?:{words}) (?:\w+[ыи]х |of )?(\w+)", plain):
            if match[1] in UNITS:
                yield Quantity(least, UNITS[match[1]], most, *match.span(), vague=True)


def _is_reported(text: Text, said: Quantity, fact: Quantity) -> bool:
    """Most vague amounts belong to advice or a promise: «Пара минут отдыха поможет», «Напомню через пару часов»."""
    *earlier, opening = _PAUSE.split(_before(text, said))
    clause = Text(opening + _PAUSE.split(text.folded[said.start :])[0])
    # After another clause, the future is what will come of it: «Полей цветы, иначе через пару недель засохнут».
    promise = "futr" if earlier else "1per|2per futr"
    if _SUGGESTS.search(clause.bare) or clause.words.has_mostly(promise):
        return False
    # Advice is made to sound small, so a smaller amount counts only in a report of what has been or is due.
    is_larger = said.amount * said.unit.size > fact.up_to * fact.unit.size
    return is_larger or bool(_REPORTS.search(clause.bare)) or clause.words.has_mostly("past")


def _before(text: Text, said: Quantity) -> str:
    return text.folded[max(said.start - 60, 0) : said.start]


def _agrees(text: Text, said: Quantity, fact: Quantity) -> bool:
    if said.unit.measures != fact.unit.measures or _has_other_sign(text, said, fact):
        return False
    if said.vague and said.unit == fact.unit:
        return True
    least, most = _leeway(text, said, fact)
    scale = said.unit.size / fact.unit.size
    return said.amount * scale * least <= fact.up_to and fact.amount <= said.up_to * scale * most


def _leeway(text: Text, said: Quantity, fact: Quantity) -> tuple[float, float]:
    """The least and the most that the text may mean, as shares of what it says."""
    before = _before(text, said)
    for hedge, shares in _HEDGES.items():
        if re.search(rf"\b(?:{hedge}) (?:через |на )?(?:цел\w+ )?$", before):
            return shares
    if said.unit == fact.unit and fact.amount % 1 == 0:
        return 1.0, 1.0
    return 1 - _ROUNDING, 1 + _ROUNDING


def _has_other_sign(text: Text, said: Quantity, fact: Quantity) -> bool:
    """A case with no sign accepts either. A text with none may have it in a verb: «упал на 5%»."""
    if said.sign or not said.amount:
        return said.sign * fact.sign < 0 and said.amount > 0
    below_zero = fact.sign < 0 and fact.unit.measures == "temperature"
    return below_zero and not _FROST.search(text.folded) and not _before(text, said).endswith((" на ", " by "))


def _contradicts(text: Text, said: Quantity, fact: Quantity, *, told: bool) -> bool:
    """Whether a quantity takes the place of the case's, rather than speaks of something else."""
    same_unit = said.unit == fact.unit
    if fact.unit.size < said.unit.size and _ALL_DAY.search(text.folded[max(said.start - 6, 0) : said.end]):
        return False  # «целый день» is any long part of one
    if said.vague and not _is_reported(text, said, fact):
        return False
    if told:
        return same_unit and not _is_advice(text, said)
    if same_unit:
        return True
    if said.amount == fact.amount and said.unit.name not in _COUNTS and not said.vague:
        return said.unit.measures == fact.unit.measures or said.amount != 1
    return said.unit.measures == fact.unit.measures and not _is_advice(text, said)


def _is_advice(text: Text, said: Quantity) -> bool:
    """«Отдохни пять минут» and «перерыв на пять минут» do not say how long he has worked."""
    before = Text(_PAUSE.split(_before(text, said))[-1])
    clause = Words(word for word in before.words if is_cyrillic(word.plain) and not re.fullmatch(_WHOLE, word.plain))
    if not clause or re.search(r"\b(?:через|уже|то есть)\b", before.plain):
        return False
    return clause.last.plain == "на" or clause.has_mostly("impr|INFN")


def _is_date_or_time(text: Text, said: Quantity) -> bool:
    if said.unit.name == "years":
        return said.amount > _FIRST_YEAR
    marked = _CLOCK_BEFORE.search(_before(text, said)) or _CLOCK_AFTER.match(text.folded, said.end)
    return said.unit.name == "h" and marked is not None


def _by_digits(text: Text, given: dict[str, Quantity]) -> Iterator[Failure]:
    """In a language whose units are unknown, each number must be the case's in some unit."""
    allowed = []
    for fact in given.values():
        units = {unit for unit in UNITS.values() if unit.measures == fact.unit.measures}
        allowed += [fact.amount * fact.unit.size / unit.size for unit in units]
    for match in re.finditer(rf"\d+:\d+|{DIGITS}", text.plain):
        number = read_number([match[0], ""], 0)
        if number and not any(abs(number.value - amount) <= _ROUNDING * amount for amount in allowed):
            yield _contradiction(text, match.start(), match.end(), " and ".join(given))
