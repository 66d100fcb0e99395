"""Made-up values of the same form, in place of e-mail addresses, card and phone numbers, keys and passwords.

A stand-in is numbered within its record and is not computed from the real value, so nobody can work back from it.
"""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from itertools import count
from typing import Any, Literal

from .english import as_json
from .secrets import KEY_SHAPE, SECRET, SECRET_IN_TEXT

Kind = Literal["e-mail address", "card number", "phone number", "secret"]

# Chinese and Japanese put no space before an address, so their letters are no part of one.
_LETTER = r"A-Za-z\u00c0-\u052f"
_IN_A_NAME = rf"[{_LETTER}\d_.+%-]"
_EMAIL = re.compile(rf"(?<!{_IN_A_NAME})(?:[OoDd]')?{_IN_A_NAME}+@(?:[{_LETTER}\d-]+\.)+[{_LETTER}]{{2,}}")

_GAP = r"[ \u00a0\u202f.\u2010-\u2013-]"
_DIGIT = rf"(?:(?:{_GAP}|[()]){{0,3}}\d)"
_DIGITS = re.compile(rf"\d{_DIGIT}*", re.ASCII)
_CARD = rf"(?=[3-6]|2[2-7])(?:\d{{13,19}}|\d{{4}}(?:{_GAP}\d{{4}}){{3}}|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}})"
_DATE_OR_AMOUNT = (
    rf"\d\d?{_GAP}\d\d?{_GAP}(?:19|20)\d\d",
    r"\d\d[.-]\d\d[.-]\d\d(?![.-]\d)",
    r"\+?\d+[.]\d\d?(?![.]\d)",
    r"\d{10,11} ?(?:[$€£₽](?!\d)|(?i:usd|eur|dollar|руб)\w*)",
)
_PHONE = (
    rf"\+\d{_DIGIT}{{10,14}}?",  # +44 20 7946 0958
    rf"\+\d{_DIGIT}{{9}}",  # +47 22 34 56 78
    rf"0[1-9]{_DIGIT}{{8,9}}?",  # 020 7946 0958
    rf"(?:1{_GAP})?[1-9]\d\d(?:\){_GAP}?|{_GAP})\d{{3}}{_GAP}\d{{4}}",  # (415) 867-5309
    rf"(?:[78]{_GAP}?\(?)?\d{{3}}\)?{_GAP}?\d{{3}}{_GAP}\d\d{_GAP}\d\d",  # 8 916 123-45-67
    r"(?:[178]\d|[2-9])\d{9}(?<!000)",  # 4158675309, but no round sum and no Unix time
    r"[6-9]\d{4} \d{5}(?<!000)",  # 98765 43210
    r"[2-9]\d\d-\d{4}(?<!00)",  # 867-5309, but no range such as 500-1000
)
_NUMBER = re.compile(
    rf"(?<![\w$€£₽¥₹])(?<!\d[.-])(?:(?P<card>{_CARD})|{'|'.join(_DATE_OR_AMOUNT)}|(?P<phone>{'|'.join(_PHONE)}))(?!\w)",
    re.ASCII,
)
_PHONE_DIGITS = 7
"""Only the last ones are replaced, since they are the same with and without the country's code."""

_PASSWORD = r"(?:pass[_-]?(?:word|phrase|code)|passwd|pwd|пароль)"
_CODE = r"(?:(?<![a-z])(?:pin|otp)|cvv|cvc|(?:private|api)[ _-]?key)(?:[ _-]?(?:code|number))?"
_PASSWORD_FIELD = re.compile(rf"{_PASSWORD}s?(?:_?confirm\w*|\d)?$", re.IGNORECASE)
_SECRET_FIELD = re.compile(rf"(?:{SECRET}|{_CODE}|^pass)(?<!token)s?$|token$", re.IGNORECASE)
_CARD_FIELD = re.compile(r"card|^pan$", re.IGNORECASE)
_PHONE_FIELD = re.compile(r"phone|mobile|msisdn|^tel$", re.IGNORECASE)
_AMOUNT_FIELD = re.compile(r"(?:amount|price|total|balance|time|timestamp|date)$", re.IGNORECASE)
_SAID_SECRET = re.compile(
    rf"""(?P<name>{_PASSWORD}|{SECRET}|{_CODE})(?:
        ['"]?(?:\s*[:=]|\ is|\ to)\s*(?P<quote>['"])(?P<quoted>[^\n]{{1,200}}?)(?P=quote)
        | (?:=|:\ *(?=\w+(?:[,;\n]|$)))(?P<assigned>[^\s&'"]*[^\s&'",;])
        | (?:\s*[:=]|\ is:?|\ to|(?=\s\S{{12}})|(?<!token)(?<!secret)(?<!cookie)(?=\s))
          \s*(?![\d.,]*\d[-./:,]\d)(?P<word>[^\s'"]{{2,}}[^\s'".,;?)])
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_KEY_PREFIX = re.compile(r"(?:sk|gsk|xai|xox[a-z]|hf|gh[pousr]|github_pat)[-_]|AKIA|AIza|eyJ|")
_MAY_HOLD_ONE = re.compile(r"""[\d@="']|\S{16}""")
_SHORT = 8
"""A shorter secret is replaced only where it stands alone."""


def with_stand_ins(record: Any, keys: Collection[str] = ()) -> tuple[Any, list[Kind]]:
    """Plain JSON in which one value has one stand-in, and the kind of each. `keys` are known to be secret."""
    texts = list(_texts(record, ""))
    found = {value: kind for field, text in texts for kind, value in _found(field, text, keys)}
    for field, text in texts:
        if text.isdigit() and _AMOUNT_FIELD.search(field):  # it only looks like a phone number
            found.pop(text[-_PHONE_DIGITS:], None)
    if not found:
        return record, []
    numbers = {kind: count(1) for kind in found.values()}
    stand_ins = {}
    for value, kind in found.items():
        offers = (_stand_in(kind, value, number) for number in numbers[kind])
        stand_ins[value] = kind, next(one for one in offers if one not in found)
    # A short value, such as a PIN, may be a part of a longer one.
    longest_first = {value: stand_ins[value] for value in sorted(found, key=len, reverse=True)}
    return _replaced(record, longest_first), list(found.values())


# Finding them


def _texts(value: Any, field: str) -> Iterator[tuple[str, str]]:
    """Each text, number and key, with the name of its field."""
    if isinstance(value, dict):
        # A schema only describes a password.
        is_all_secret = "type" not in value and (_PASSWORD_FIELD.search(field) or _SECRET_FIELD.search(field))
        for name, part in value.items():
            yield "", name
            yield from _texts(part, field if is_all_secret and not _PASSWORD_FIELD.search(name) else name)
    elif isinstance(value, list):
        for part in value:
            yield from _texts(part, field)
    elif isinstance(value, str):
        inner = _json_in(value)
        yield from [(field, value)] if inner is None else _texts(inner, field)
    elif type(value) in (int, float):
        yield field, str(value).removesuffix(".0")


def _json_in(text: str) -> Any:
    """In a history, a call's arguments and its result are JSON in a string."""
    try:
        return json.loads(text) if text.startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None


def _found(field: str, text: str, keys: Collection[str]) -> Iterator[tuple[Kind, str]]:
    yield from (("secret", key) for key in keys if key in text)
    if _is_secret(field, text):
        yield "secret", re.sub(r"^(?:Bearer|Basic) ", "", text)
    if not _MAY_HOLD_ONE.search(text):
        return
    yield from (("secret", secret) for secret in _secrets_in(text))
    yield from (("e-mail address", address.lower()) for address in _EMAIL.findall(text))

    digits = _digits(text) if _DIGITS.fullmatch(text.lstrip("+(")) else ""
    if _CARD_FIELD.search(field) and 13 <= len(digits) <= 19:
        yield "card number", digits
    elif _PHONE_FIELD.search(field) and _PHONE_DIGITS <= len(digits) <= 15:
        yield "phone number", digits[-_PHONE_DIGITS:]
    else:
        yield from _numbers_in(text)


def _is_secret(name: str, value: str) -> bool:
    """Any word may be a password. But a `token` may be ETH, and a `pin` may be 13."""
    if _PASSWORD_FIELD.search(name):
        return any(map(str.isalnum, value))
    return bool(_SECRET_FIELD.search(name)) and _is_no_word(value)


def _is_no_word(value: str) -> bool:
    return len(value) >= 16 or (len(value) >= 3 and any(map(str.isdigit, value)))


def _secrets_in(text: str) -> Iterator[str]:
    yield from KEY_SHAPE.findall(text)
    yield from filter(_is_no_word, (match[0][len(match[1]) :] for match in SECRET_IN_TEXT.finditer(text)))
    yield from re.findall(r"://[^/\s:@]*:([^/\s@]+)@", text)
    for match in _SAID_SECRET.finditer(text):
        value = match["quoted"] or match["assigned"] or match["word"]
        # In "my password is wrong", the word is no password.
        if _is_no_word(value) if match["word"] else _is_secret(match["name"], value):
            yield value


def _numbers_in(text: str) -> Iterator[tuple[Kind, str]]:
    for match in _NUMBER.finditer(text):
        digits = _digits(match[0])
        if match["card"]:
            # In groups, it is a card's number even with a typo.
            if digits != match[0] or digits[-1] == _check_digit(digits[:-1]):
                yield "card number", digits
        elif match["phone"]:
            yield "phone number", digits[-_PHONE_DIGITS:]


def _digits(text: str) -> str:
    return re.sub(r"[^0-9]", "", text)


def _check_digit(digits: str) -> str:
    """By Luhn's rule."""
    weighted = (int(digit) * (2 - place % 2) for place, digit in enumerate(reversed(digits)))
    return str(-sum(sum(divmod(number, 10)) for number in weighted) % 10)


# Replacing them


def _stand_in(kind: Kind, value: str, number: int) -> str:
    if kind == "e-mail address":
        return f"user{number}@example.com"
    if kind == "phone number":
        return str(5550100 + number)
    if kind == "card number":
        digits = value[0] + str(number).zfill(len(value) - 2)
        return digits + _check_digit(digits)
    prefix = "".join(_KEY_PREFIX.findall(value)[:1]) if KEY_SHAPE.match(value) else ""
    filler = "9" if value.isdigit() else "X" if value.isupper() else "x"
    return prefix + str(number).rjust(len(value) - len(prefix), filler)


def _replaced(value: Any, stand_ins: Mapping[str, tuple[Kind, str]], is_name: bool = False) -> Any:
    if isinstance(value, dict):
        return {
            _replaced(name, stand_ins, is_name=True): _replaced(part, stand_ins, name in ("intent", "role"))
            for name, part in value.items()
        }
    if isinstance(value, list):
        return [_replaced(part, stand_ins) for part in value]
    if type(value) in (int, float):
        text = _replaced(str(value), stand_ins)
        return type(value)(text) if re.fullmatch(r"-?\d+(\.0)?", text) else value
    # The password may be "login", and so may the label.
    if not isinstance(value, str) or (is_name and value.replace("_", "").isalpha()):
        return value

    inner = _json_in(value)
    if inner is not None:
        replaced = _replaced(inner, stand_ins)
        return value if replaced == inner else as_json(replaced)
    for real, (kind, stand_in) in stand_ins.items():
        value = _with_stand_in(value, kind, real, stand_in)
    return value


def _with_stand_in(text: str, kind: Kind, real: str, stand_in: str) -> str:
    def in_same_groups(number: re.Match[str]) -> str:
        digits = iter(stand_in.join(_digits(number[0]).rsplit(real)))
        return re.sub(r"[0-9]", lambda _: next(digits), number[0])

    if kind == "e-mail address":
        return _EMAIL.sub(lambda address: stand_in if address[0].lower() == real else address[0], text)
    if kind != "secret":
        return _DIGITS.sub(in_same_groups, text)
    if len(real) >= _SHORT or real not in text:
        return text.replace(real, stand_in)
    return re.sub(rf"(?<![^\W_])(?<!\d[-.,:/]){re.escape(real)}(?![^\W_]|[-.,:/]\d)", stand_in, text)
