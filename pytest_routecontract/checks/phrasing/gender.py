"""The gender checks."""

from collections.abc import Iterator

from ..fault import Fault
from .text import Text


def gender(text: Text, check: str) -> Iterator[Fault]:
    pronoun = "я" if check in ("feminine", "masculine") else "ты"
    wrong = "masc" if check in ("feminine", "hergender") else "femn"
    subject = None
    for word in text.words:
        if word.mostly("NOUN|NPRO nomn"):
            subject = word.plain
        elif subject == pronoun and word.mostly(f"VERB|ADJS|PRTS {wrong}"):
            yield Fault(check, f"«{word.written}» gives «{pronoun}» the wrong gender", word.written)
