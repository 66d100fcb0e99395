"""The keys of a phrasing suite and of its cases: the rules that a phraser's text must keep."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt, field_validator, model_validator

from ..core.cases import Case, Model, Name, Several
from ..core.spec import Spec

Gender = Literal["feminine", "masculine"]
Subjectless = Literal["speaker", "addressee"]

_LANGUAGES = {
    "LATIN": "af az ca cs cy da de en eo es et eu fi fr ga gl hr hu id is it lt lv ms mt nb nl nn no pl pt ro sk sl "
    "sq sv sw tl tr uz vi",
    "CYRILLIC": "be bg kk ky mk mn ru tg tt uk",
    "CYRILLIC LATIN": "bs sr",
    "ARABIC": "ar fa ps ur",
    "ARMENIAN": "hy",
    "BENGALI": "bn",
    "CJK IDEOGRAPHIC": "zh",
    "CJK IDEOGRAPHIC HIRAGANA KATAKANA HALFWIDTH": "ja",
    "DEVANAGARI": "hi mr ne",
    "GEORGIAN": "ka",
    "GREEK": "el",
    "HANGUL": "ko",
    "HEBREW": "he yi",
    "TAMIL": "ta",
    "TELUGU": "te",
    "THAI": "th",
}
SCRIPTS = {code: tuple(scripts.split()) for scripts, codes in _LANGUAGES.items() for code in codes.split()}
"""For each language, how the Unicode names of its letters begin."""
_RUSSIAN_ONLY = ("speaker", "addressee", "address", "subjectless", "words", "person", "agreement")


class Style(Model):
    language: Name | None = None
    moods: Several[Name] = ()
    max_chars: PositiveInt | None = None
    max_words: PositiveInt | None = None
    speaker: Gender | None = None
    addressee: Gender | None = None
    address: Literal["informal", "formal"] | None = None
    subjectless: Subjectless | None = None
    cringe: bool | Several[Name] = False
    fallback_texts: Several[Name] = ()
    examples: Several[Name] = ()
    vocabulary: Several[Name] = ()
    words: bool = False
    person: bool = False
    agreement: bool = False
    repetition: bool = False
    banned: Several[Name] = ()

    @field_validator("language")
    @classmethod
    def _has_a_known_script(cls, language: str | None) -> str | None:
        if language is None:
            return None
        code = re.split("[-_]", language)[0].lower()
        if code not in SCRIPTS:
            raise ValueError(f"{language!r} is not a known language. Use one of: {', '.join(sorted(SCRIPTS))}")
        return code

    @model_validator(mode="after")
    def _asks_only_what_its_language_has(self) -> "Style":
        asked = [key for key in _RUSSIAN_ONLY if getattr(self, key)]
        if self.cringe is True:
            asked.append("cringe: true")
        if asked and not self.may_be_russian:
            raise ValueError(self.russian_only(asked[0]))
        return self

    def russian_only(self, key: str) -> str:
        return f"`{key}` works only for Russian, and `language` is {self.language!r}. Remove it, or set `language: ru`"

    @property
    def may_be_russian(self) -> bool:
        return self.language in (None, "ru")

    @property
    def unspaced(self) -> bool:
        """Whether spaces cannot be relied on to part the words of the language."""
        return self.language in ("ja", "ko", "th", "zh")


class PhrasingSpec(Spec, Style):
    phrasers: Annotated[Several[Name], Field(min_length=1)] = ("phraser",)


class PhrasingCase(Case):
    input: Any
    topic: Several[Name] = ()
    quantities: Several[Name] = ()
    subjectless: Subjectless | None = None

    def inputs(self) -> dict[str, Any]:
        return {"input": self.input}
