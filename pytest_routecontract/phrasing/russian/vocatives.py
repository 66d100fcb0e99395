"""Forms of address that show the listener's gender: «дорогая», «мой хороший», «уважаемая Анна», «сударь»."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ..words import Text, Word
from .clauses import Clause, sentences
from .lexicon import SPANS_OF_TIME

_ADJECTIVES = "дорог|мил|родн|любим|(?:много|глубоко)?уважаем|ненаглядн|драгоценн|миленьк|родненьк|бедненьк"
# Not «друг», «умница» or «зайка», which are said to anybody.
_FORMS = {
    "femn": re.compile(
        f"(?:{_ADJECTIVES})ая|госпожа|сударыня|мадам|мисс|миссис|леди|барышня|хозяйка|хозяюшка|девушка|девочка|женщина"
        "|подруга|подружка|красавица|красотка|принцесса|королева|голубушка|сестра|сестр[её]нка|дочка|доченька"
    ),
    "masc": re.compile(
        f"(?:{_ADJECTIVES})[оыи]й|господин|сударь|сэр|мистер|месье|хозяин|юноша|парень|мальчик|мужчина|мужик"
        "|красавец|голубчик|приятель|брат|братан|братец|братишка|сынок"
    ),
}
_MY = {"femn": "моя", "masc": "мой"}
_GREETINGS = ("ну", "эй", "ой", "ах", "эх", "привет", "здравствуй", "здравствуйте", "спасибо")


def vocatives(text: Text, gender: str) -> Iterator[Word]:
    for words in sentences(text.words):
        if any(_FORMS[gender].fullmatch(word.russian) or word.russian == _MY[gender] for word in words):
            yield from _in_sentence(text, words, gender)


def _in_sentence(text: Text, words: Sequence[Word], gender: str) -> Iterator[Word]:
    # A form of address is set off by punctuation.
    cuts = [index for index in range(1, len(words)) if words[index].gap != " "]
    stretches = [Clause(words[start:end]) for start, end in pairwise([0, *cuts, len(words)])]
    for index, stretch in enumerate(stretches):
        if ":" in stretch.gap:  # a list or a message follows
            return
        word = _form_of_address(stretch, gender)
        if word is None or word in text.quoted_words or stretch.after_dash:
            continue
        if not _belongs_to_earlier(text, word, stretch, stretches, gender) and not _goes_on(
            word, stretches[index + 1 :]
        ):
            yield word
            return  # one is enough, and a model may repeat it for pages


def _form_of_address(stretch: Clause, gender: str) -> Word | None:
    """Its first word, if the stretch has nothing else but a greeting, «моя» or a name."""
    words = [word for word in stretch if word.russian not in (*_GREETINGS, _MY[gender])]
    if not words:
        return None
    first, *rest = words
    is_endearment = stretch.has(_MY[gender]) and first.read_as(f"ADJF nomn {gender}")
    if not (is_endearment or _FORMS[gender].fullmatch(first.russian)):
        return None
    if all(_FORMS[gender].fullmatch(word.russian) or word.read_as("Name|Patr|Surn nomn") for word in rest):
        return first
    return None


def _belongs_to_earlier(text: Text, word: Word, stretch: Clause, sentence: Sequence[Clause], gender: str) -> bool:
    """Whether it describes what was just named: «Звонила Оля, подруга», «Нашла куртку. Дорогая!»"""
    place = text.words.index(stretch.first)
    before = text.words[place - 1]
    if place == 0 or before in SPANS_OF_TIME or before.russian in _GREETINGS:
        return False
    if len(sentence) == 1 or before.mostly(f"NOUN anim {gender}"):
        return True
    if not word.read_as("ADJF") or any(map(_speaks_to_listener, sentence)):
        return False
    if stretch not in sentence[:2] and before.read_as("Prnt|INTJ"):  # «Эта марка, кстати, дорогая»
        return True
    case = "nomn|accs" if stretch is sentence[0] else "nomn"
    return before.chance(f"NOUN|ADJF sing {gender} {case}") > 0.2


def _goes_on(word: Word, later: Sequence[Clause]) -> bool:
    """Whether the sentence goes on about it: «Дорогая, но тёплая», «Брат, мама и Оля», «Хозяин, кажется, уехал»."""
    if not later:
        return False
    following, opening = later[0], later[0].first
    is_list = following.has("и") and opening.mostly("NOUN anim nomn")
    if is_list or following.relative or opening.russian in ("но", "зато", "хотя", "и"):
        return True
    is_aside = following.subordinate or not (following.verb or following.has("пора"))
    return is_aside and len(later) > 1 and not word.read_as("ADJF") and not _speaks_to_listener(later[-1])


def _speaks_to_listener(stretch: Clause) -> bool:
    return any(word.chance("2per|excl nomn|VERB") > 0.3 for word in stretch)
