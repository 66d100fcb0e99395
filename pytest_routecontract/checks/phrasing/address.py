"""The `address` check: «ты» or «вы»."""

from collections.abc import Iterator

from ..fault import Fault
from .text import Text


def address(text: Text, wanted: str | None) -> Iterator[Fault]:
    lemmas, number, said = (("вы", "ваш"), "plur", "вы") if wanted == "informal" else (("ты", "твой"), "sing", "ты")
    for word in text.words:
        if word.lemma in lemmas or word.mostly(f"VERB 2per|excl {number}"):
            yield Fault("address", f"«{word.written}» says «{said}», and the address must be {wanted}", word.written)
