"""The forms in which names and texts are compared."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any
from unicodedata import normalize

_UNSEEN = re.compile(r"[\s\u00ad\u200b-\u200f\u2060\ufeff]")

_NUMBER_SIGN = re.compile(r"((?<=\d)[-.,:/ ](?=\d)|(?<![\w.])[-.](?=\d)|%)")


def caseless(text: str) -> str:
    return normalize("NFKC", text).casefold()


def lower_cases(text: str) -> tuple[str, str]:
    """As most languages fold it, and as Turkish does, where I is the capital of ı, and İ that of i."""
    usual, turkish = (one.casefold().replace("i\u0307", "i") for one in (text, text.replace("I", "ı")))
    return usual, turkish


def unspaced(name: str) -> str:
    """Without case, white space or invisible characters."""
    return _UNSEEN.sub("", caseless(name))


def ngrams(text: str, lengths: Iterable[int]) -> set[str]:
    """Every run of so many characters, with a space added at each end of the text."""
    padded = f" {text} "
    return {padded[start : start + length] for length in lengths for start in range(len(padded) - length + 1)}


def trigrams(text: str) -> set[str]:
    return ngrams(text, [3])


class _Folding(dict[int, str]):
    """A table for str.translate that fills as characters are met, since all of Unicode takes long to list."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        self[code] = "" if unicodedata.category(character).startswith("P") else character.replace("ё", "е")
        return self[code]


_FOLDING = _Folding()


def normalized(text: str) -> str:
    # Turkish has two letters i. Ids depend on `letters`, so that keeps them apart.
    text = caseless(text).replace("i\u0307", "i").replace("ı", "i")
    return " ".join(text.translate(_FOLDING).split())


def comparable(text: str) -> str:
    """Normalized, unless nothing would be left: `???` is not `...`."""
    return normalized(text) or text


def letters(text: str) -> str:
    """What stays the same when only capitals, spacing or punctuation are corrected.

    Signs that belong to a number are kept: 1.5 is not 15, and -5 is not 5.
    """
    pieces = _NUMBER_SIGN.split(caseless(text))
    pieces[::2] = [unspaced(piece).translate(_FOLDING) for piece in pieces[::2]]
    return "".join(pieces) or text


def with_letters_only(inputs: Mapping[str, Any]) -> dict[str, Any]:
    """A case's keys, with `letters` in place of its text and of each message of its history."""
    folded = dict(inputs)
    for key in ("text", "input"):
        if isinstance(folded.get(key), str):
            folded[key] = letters(folded[key])
    if "history" in folded:
        folded["history"] = [message | {"content": letters(message["content"])} for message in folded["history"]]
    return folded
