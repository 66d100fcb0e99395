"""The built-in variants: `typos`, `fillers` and `speech`.

Users' baselines depend on their texts. So the options of every random choice, and their order, must stay as they are.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby
from random import Random
from typing import Any, TypeVar

from ...core.numerals import SPARED_BY_TYPOS
from .utterance import ENGLISH, RUSSIAN, Language, Utterance, is_negation

_T = TypeVar("_T")


def _pick(chance: Random, choices: Sequence[_T]) -> _T:
    """Of Random's methods, Python promises only `random` to give the same numbers in every version."""
    return choices[int(chance.random() * len(choices))]


def _pick_by_kind(chance: Random, kinds: Sequence[Sequence[str]]) -> str:
    """Each kind is equally likely, however many options it has."""
    return _pick(chance, _pick(chance, [kind for kind in kinds if kind]))


# typos


_SHORTEST_WORD = 4
_FIRST_LETTERS = 2
"""The first letters tell "unlock" from "lock" and «выключи» from «включи», so no slip touches them."""

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")
_CODE = re.compile(r"[\d@/\\_]|\w\.\w")
_OFFENSIVE = re.compile(r"(?:shit|coon|cock|dick|slut|whore|nigger|spic|piss|tit|rape)s?|сук[аиу]|бля\w*|ху[йея]\w*")
"""A slip can make these of ordinary words, and reports are read by a whole team."""


def typos(utterance: Utterance, chance: Random) -> str | None:
    """One slip of a finger in one word."""
    words = list(_open_words(utterance))
    if not words:
        return None
    word = _pick(chance, words)
    slipped = _pick_by_kind(chance, _slips(word[0], utterance.language))
    return utterance.text[: word.start()] + slipped + utterance.text[word.end() :]


def _open_words(utterance: Utterance) -> Iterator[re.Match[str]]:
    """Those that a reader still knows with a letter wrong. That rules out addresses, numerals and acronyms."""
    text = utterance.text
    for token in re.finditer(r"\S+", text):
        if _CODE.search(token[0]):
            continue
        for word in _WORD.finditer(text, *token.span()):
            letters = word[0]
            # In a script with no case, such as Chinese, a character may be a whole word.
            spelt = letters.isalpha() and all(letter.lower() != letter.upper() for letter in letters)
            acronym = letters.isupper() and not text.isupper()
            exact = acronym or is_negation(letters) or SPARED_BY_TYPOS.fullmatch(letters.lower())
            if spelt and len(letters) >= _SHORTEST_WORD and not exact and not utterance.keeps(*word.span()):
                yield word


def _slips(word: str, language: Language) -> list[list[str]]:
    places = range(_FIRST_LETTERS, len(word))
    inner = places[:-1]  # without its last letter, a word is often another: "card", "plane"
    wrong_key = [word[:at] + key + word[at + 1 :] for at in places for key in _keys_beside(word[at], language)]
    dropped = [word[:at] + word[at + 1 :] for at in inner]
    doubled = [word[:at] + word[at] + word[at:] for at in places]
    swapped = [word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in inner]
    kinds = []
    for slips in (wrong_key, dropped, doubled, swapped):
        kinds.append([slip for slip in slips if slip != word and _is_harmless(slip)])
    return kinds


def _is_harmless(slip: str) -> bool:
    return not is_negation(slip) and not _OFFENSIVE.fullmatch(slip.lower())


def _keys_beside(letter: str, language: Language) -> str:
    keys = language.neighbours.get(letter.lower(), "")
    return keys.upper() if letter.isupper() else keys


# fillers


_GAP = re.compile(r"""([^\W\d_]+(?:['’][^\W\d_]+)?) (?=[^\W\d_])""")
_QUOTE = re.compile(r"""["«“„]|(?<!\w)['‘]""")


def fillers(utterance: Utterance, chance: Random) -> str | None:
    """One hesitation, or one word of politeness."""
    if not any(map(str.isalpha, utterance.text)):
        return None
    kinds = [list(place(utterance)) for place in (_at_the_start, _in_the_middle, _politely)]
    if not any(kinds):
        return None
    return _pick_by_kind(chance, kinds)


def _at_the_start(utterance: Utterance) -> Iterator[str]:
    for word in (*utterance.language.openers, *utterance.language.hesitations):
        if _lacks(utterance, word):
            yield _opened(utterance, word)


def _in_the_middle(utterance: Utterance) -> Iterator[str]:
    """Only before the first value or quotation, where it cannot be taken for a part of one."""
    if utterance.has_slots and not utterance.kept:
        return  # a slot may expect any value, which then has no place that we know
    text = utterance.text
    end = min(utterance.kept, default=len(text))
    quote = _QUOTE.search(text)
    if quote:
        end = min(end, quote.start())
    for gap in _GAP.finditer(text, 0, end):
        if is_negation(gap[1]):
            continue
        for word in utterance.language.hesitations:
            yield f"{text[: gap.end(1)]}, {word}, {text[gap.end() :]}"


def _politely(utterance: Utterance) -> Iterator[str]:
    please = utterance.language.please
    if please is None or not _lacks(utterance, please):
        return
    yield _opened(utterance, please)
    # After the text of a message or a note, it would become a part of that.
    body = utterance.text.rstrip(".!?… ")
    if not utterance.has_slots and body[-1:].isalnum():
        yield f"{body}, {please}{utterance.text[len(body) :]}"


def _opened(utterance: Utterance, filler: str) -> str:
    text = utterance.text
    if not text[0].isupper():
        return f"{filler}, {text}"
    keeps_capital = utterance.keeps(0, 1) or text[1:2].isupper() or re.match(r"I\b", text)
    if not keeps_capital:
        text = text[0].lower() + text[1:]
    return f"{filler.capitalize()}, {text}"


def _lacks(utterance: Utterance, word: str) -> bool:
    return not re.search(rf"\b{word}\b", utterance.text, re.IGNORECASE)


# speech


_TOKEN = re.compile(r"[^\s—]+")
_RUSSIAN_TOKEN = re.compile(r"\d{1,3}(?:[ \u00a0\u202f]\d{3})+(?!\d)[^\s—]*|[^\s—]+")
"""Russian sets thousands off with a space."""
_ADDRESS = re.compile(r"\w[@_]\w|://|\w\w\.[a-z]{2}")
_SAID_ALOUD = "%#&@*/"
"""Unicode calls these punctuation."""


def speech(utterance: Utterance, chance: Random) -> str:
    """The text as a speech recogniser writes it."""
    pattern = _RUSSIAN_TOKEN if utterance.language is RUSSIAN else _TOKEN
    tokens = list(pattern.finditer(utterance.text))
    words = ["", *(token[0][_core(token[0])].lower() for token in tokens), ""]
    said = []
    for before, token, after in zip(words, tokens, words[2:], strict=False):
        said += _said(utterance, token, before, after).split()
    return " ".join(said)


def _said(utterance: Utterance, token: re.Match[str], before: str, after: str) -> str:
    """`before` and `after` are the words beside the token."""
    core = token[0][_core(token[0])]
    is_exact = any(map(str.isdigit, core)) or _ADDRESS.search(core)
    if utterance.keeps(*token.span()):
        kept = utterance.kept
        if is_exact:  # its punctuation is a part of a value such as 7:30
            kept = kept.union(range(*token.span())[_core(token[0])])
        return _plain_outside(kept, token)
    if is_exact:
        spoken = None
        if utterance.language is ENGLISH:
            spoken = _english(core.lower(), after)
        elif utterance.language is RUSSIAN:
            spoken = _russian(core.lower(), before, after)
        return spoken or core.lower().replace("ё", "е")
    # Between two numbers, a dash is a minus or a range.
    if token[0] in "-–" and before[-1:].isdigit() and after[:1].isdigit():
        return token[0]
    return _plain(token[0])


def _plain_outside(kept: frozenset[int], token: re.Match[str]) -> str:
    said = ""
    for is_kept, places in groupby(range(*token.span()), kept.__contains__):
        piece = "".join(token.string[at] for at in places)
        said += piece if is_kept else _plain(piece, within_word=True)
    return said


def _core(token: str) -> slice:
    """The token without the punctuation around it. A number keeps its sign and its point."""
    inner = [at for at, character in enumerate(token) if not _is_silent(character)]
    if not inner:
        return slice(0, 0)
    signed = re.search(r"(?<![.-])[-–]?\.?\d$", token[: inner[0] + 1])
    start = signed.start() if signed else inner[0]
    return slice(start, inner[-1] + 1)


def _plain(text: str, *, within_word: bool = False) -> str:
    """An apostrophe in a word stays, as in "don't"."""
    text = text.lower().replace("ё", "е").replace("’", "'")
    text = re.sub(r"\b(?:[^\W\d]\.){2,}", lambda initials: initials[0].replace(".", ""), text)
    inside = r"(?:(?<=\w)|^)'(?=\w)" if within_word else r"(?<=\w)'(?=\w)"
    spared = {found.start() for found in re.finditer(inside, text)}
    return "".join(" " if _is_silent(one) and at not in spared else one for at, one in enumerate(text))


def _is_silent(character: str) -> bool:
    return unicodedata.category(character).startswith("P") and character not in _SAID_ALOUD


# Numbers in the words that a person says for them. One with no sure reading, such as 3/4, is left as it is.


_LONGEST_AMOUNT = 6
"""With more digits in a row, it is a phone or an account."""

_ENGLISH_AMOUNT = re.compile(
    r"(?P<minus>[-–−])?(?P<currency>[$€£])?(?P<whole>\d{1,3}(?:,\d{3}){1,3}|\d+)(?:\.(?P<fraction>\d+))?"
    r"(?P<unit>%|am|pm)?",
    re.ASCII,
)
_RUSSIAN_AMOUNT = re.compile(
    r"(?P<minus>[-–−])?(?P<whole>\d{1,3}(?:[ \u00a0\u202f]\d{3}){1,3}|\d+)(?:,(?P<fraction>\d{1,2}))?(?P<unit>%)?",
    re.ASCII,
)
_TIME = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)(am|pm)?", re.ASCII)
_CURRENCIES = {"$": "dollar", "€": "euro", "£": "pound"}
_SCALES = ("hundred", "thousand", "million", "billion")

_TAKE_GENITIVE = ("до", "от", "с", "из", "около", "после", "более", "менее", "больше", "меньше", "выше", "ниже")
_FEMININE = re.compile(r"(?:минут|секунд|недел|тысяч|штук|копе[ей]к)\w?")
_MONTH = re.compile(r"(?:январ|феврал|апрел|ма|июн|июл|сентябр|октябр|ноябр|декабр)я|марта|августа")
_ORDINAL_FORMS = (("n", "m"), ("g", "m"), ("n", "n"), ("n", "f"), ("p", "m"), ("d", "m"), ("a", "f"))
_PERCENT_AFTER = {"один": "процент", **dict.fromkeys(("два", "три", "четыре", "одного"), "процента")}


def _in_words(number: int, lang: str, **form: Any) -> str:
    from num2words import num2words  # it imports all its languages

    return str(num2words(number, lang=lang, **form)).replace(",", "").replace("-", " ").replace("ё", "е")


def _digit_by_digit(digits: str, lang: str) -> str:
    return " ".join(_in_words(int(digit), lang) for digit in digits)


def _whole(written: str, lang: str, **form: Any) -> str:
    if written.isdigit() and (len(written) > _LONGEST_AMOUNT or written.startswith("0")):
        return _digit_by_digit(written, lang)
    return _in_words(int(re.sub(r"\D", "", written)), lang, **form)


def _english(token: str, after: str) -> str | None:
    time = _TIME.fullmatch(token)
    if time:
        return _english_time(time, after)
    ordinal = re.fullmatch(r"(\d{1,4})(?:st|nd|rd|th)", token, re.ASCII)
    if ordinal:
        return _in_words(int(ordinal[1]), "en", to="ordinal")
    amount = _ENGLISH_AMOUNT.fullmatch(token)
    if amount is None or (amount["currency"] and after in _SCALES):
        return None
    return _english_amount(amount, after)


def _english_time(time: re.Match[str], after: str) -> str:
    hour, minute, half = time.groups()
    words = [_in_words(int(hour), "en")]
    if minute != "00":
        if minute.startswith("0"):
            words.append("oh")
        words.append(_in_words(int(minute), "en"))
    elif not half and after.replace(".", "") not in ("am", "pm"):
        words.append("o'clock")
    return " ".join([*words, half or ""])


def _english_amount(amount: re.Match[str], after: str) -> str:
    whole, fraction = amount["whole"], amount["fraction"]
    currency = _CURRENCIES.get(amount["currency"])
    unit = (amount["unit"] or "").replace("%", "percent")
    if currency and not after.startswith(currency):
        unit = currency if whole == "1" else f"{currency}s"

    said = _whole(whole, "en")
    if amount["minus"]:
        said = f"minus {said}"
    if not fraction or (currency and fraction == "00"):
        return f"{said} {unit}"
    if currency and len(fraction) == 2:
        return f"{said} {unit} and {_in_words(int(fraction), 'en')} cents"
    return f"{said} point {_digit_by_digit(fraction, 'en')} {unit}"


def _russian(token: str, before: str, after: str) -> str | None:
    case = "g" if before in _TAKE_GENITIVE else "n"
    time = _TIME.fullmatch(token)
    if time and not time[3]:
        return f"{_in_words(int(time[1]), 'ru', case=case)} {_whole(time[2], 'ru', case=case)}"
    ordinal = re.fullmatch(r"([1-9][0-9]{0,3})-?(ы?й|о?го|о?е|а?я|о?му?|у?ю)", token)
    if ordinal:
        return _russian_ordinal(int(ordinal[1]), ending=ordinal[2])
    if re.fullmatch("[0-3]?[0-9]", token) and _MONTH.fullmatch(after):
        case = "n" if before == "на" else "g"
        return _in_words(int(token), "ru", to="ordinal", case=case, gender="n")
    amount = _RUSSIAN_AMOUNT.fullmatch(token)
    if amount:
        return _russian_amount(amount, case, after)
    return None


def _russian_ordinal(number: int, ending: str) -> str | None:
    for case, gender in _ORDINAL_FORMS:
        said = _in_words(number, "ru", to="ordinal", case=case, gender=gender)
        if said.endswith(ending):
            return said
    return None


def _russian_amount(amount: re.Match[str], case: str, after: str) -> str:
    form = {"case": case}
    if _FEMININE.fullmatch(after):
        form["gender"] = "f"
        if after.endswith(("у", "ю")):
            form["case"] = "a"
    said = _whole(amount["whole"], "ru", **form, animate=False)
    if amount["minus"]:
        said = f"минус {said}"
    if amount["fraction"]:
        said += f" и {_whole(amount['fraction'], 'ru', case=case)}"
    if amount["unit"]:
        said += f" {_PERCENT_AFTER.get(said.split()[-1], 'процентов')}"
    return said
