"""The `placeholder` check: what a program or a model has left where a text should be."""

import re
from collections.abc import Iterator

from ..core.checks import Failure
from .words import Text

_LEFTOVERS = {
    "is raw JSON": re.compile(r"""[{\[]\s*["'][^"'\n]*["']\s*[:,\]]|"[A-Za-z_]+"\s*:\s*["\[{\d]"""),
    "is an unfilled template": re.compile(
        r"\$?\{{1,3}[^{}]{0,80}\}{1,3}|\[(?:[^\W\d][\w ]{0,40}|\.\.\.|…)\]"
        r"|\$[A-Za-z_]\w+|%\(\w+\)[sd]|(?<!\d)%[sd]\b|_{3,}"
    ),
    "is markup or an unfilled template": re.compile(r"```|</?\|?(?:[^\W\d][^<>\n]{0,40}|\.\.\.|…)>"),
    "is a program's empty value": re.compile(r"\b(?:undefined|NaN)\b|\A(?:null|None|nil)\Z"),
    "stands in for a text": re.compile(
        r"\b(?:lorem ipsum|лорем ипсум)\b|\A(?:текст|заглушка|плейсхолдер|placeholder|todo|tbd)\.*\Z", re.IGNORECASE
    ),
}

# A template says in words where its text goes: «Здесь текст твоего сообщения», "Your message here".
_MESSAGE = (
    "текста?|сообщени[ея]|напоминани[ея]|уведомлени[ея]|оповещени[ея]|ответа?|фраз[аыу]|реплик[аиу]"
    "|text|message|reminder|notification|reply|response|answer"
)
_PLACE = "текст|здесь|тут|сюда|место|пример|образец|шаблон|встав(?:ь|ьте|ить)|text|here|insert|sample|placeholder"
_FILLER = (
    "(?:тво|сво|ваш)(?:[йяеаую]|его|ей)?|коротк(?:ий|ое|ого)|какой-(?:то|нибудь)|основной|любой|произвольный"
    "|будет|быть|идет|долж(?:ен|н[ао])"
    "|мог(?:л[ао])?|бы|для|по умолчанию|ассистента|пользовател[яю]|goes|your|the|of|some|example|default"
)
_STAND_IN = re.compile(
    rf"(?=.*\b(?:{_MESSAGE})\b)(?=.*\b(?:{_PLACE})\b)(?:(?:{_MESSAGE}|{_PLACE}|{_FILLER})\b ?){{2,9}}"
)
_PLACE_OF_TEXT = re.compile(r"(?:здесь|тут|сюда) .*текст|текст.* (?:здесь|тут|сюда)|text (?:goes )?here")
_STRETCH = re.compile(r"(\w+(?:[ -]\w+)*)(\W*)")


def placeholder(text: Text) -> Iterator[Failure]:
    written = text.written.strip()
    if not written:
        yield Failure("placeholder", "the text is empty")
        return
    for why, pattern in _LEFTOVERS.items():
        found = pattern.search(written)
        if found:
            yield Failure("placeholder", f"«{found[0]}» {why}", found[0])
            return
    if not any(map(str.isalpha, text.bare)):
        yield Failure("placeholder", f"«{written}» has no words", written)
    yield from _stand_ins(text)


def _stand_ins(text: Text) -> Iterator[Failure]:
    stretches = list(_STRETCH.finditer(text.folded))
    for stretch in stretches:
        words, punctuation = stretch.groups()
        # «Текст сообщения?» asks for one, and «Здесь текст сообщения: …» gives it.
        if not _STAND_IN.fullmatch(words) or re.search("[?:,—«]", punctuation):
            continue
        # Beside other words, «Твоё сообщение здесь» may mean what it says.
        if len(stretches) == 1 or _PLACE_OF_TEXT.search(words):
            yield text.failure("placeholder", stretch.span(1), "stands in for a text")
