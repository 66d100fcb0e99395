"""The rules that a phraser's text must keep."""

from typing import Literal

from pydantic import PositiveInt

from .cases import PhrasingCase
from .model import Model, Name, Several

Gender = Literal["feminine", "masculine"]


class Style(Model):
    language: Name | None = None
    moods: Several[Name] = ()
    max_chars: PositiveInt | None = None
    max_words: PositiveInt | None = None
    speaker: Gender | None = None
    addressee: Gender | None = None
    address: Literal["informal", "formal"] | None = None
    cringe: bool | Several[Name] = False
    fallback_texts: Several[Name] = ()
    examples: Several[Name] = ()
    vocabulary: Several[Name] = ()
    words: bool = False

    def checks(self, case: PhrasingCase) -> list[str]:
        """The names of the checks that run on this case: those whose key is set."""
        turned_on = {
            "placeholder": True,
            "russian" if self.language == "ru" else "script": self.language,
            "mood": self.moods,
            "length": self.max_chars or self.max_words,
            "feminine" if self.speaker == "feminine" else "masculine": self.speaker,
            "hergender" if self.addressee == "feminine" else "hisgender": self.addressee,
            "address": self.address,
            "cringe": self.cringe,
            "topic": case.topic,
            "echo": self.examples,
            "quantity": case.quantities,
            "words": self.words,
        }
        return [name for name, key in turned_on.items() if key]
