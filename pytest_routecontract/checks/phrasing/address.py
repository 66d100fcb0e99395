"""The `address` check: «ты» or «вы»."""

from collections.abc import Iterator

from ..fault import Fault
from .clauses import FULL_ADJECTIVE, Clause, agree, clauses, sentences
from .dictionary import is_known
from .text import Text, Word

_PRONOUNS = {"ты": "informal", "твой": "informal", "вы": "formal", "ваш": "formal"}
_SAYS = {"informal": "ты", "formal": "вы"}
_IMPERATIVE = "VERB impr sing excl"


def address(text: Text, wanted: str | None) -> Iterator[Fault]:
    found = {
        word: kind
        for sentence in sentences(text.words)
        for clause in clauses(sentence)
        for word in clause.words
        if (kind := _address_of(word, clause))
    }
    quoted = {word for words in text.quotations for word in words}
    # A text that has the right address in its own words is quoting somebody else.
    if any(kind == wanted and word not in quoted for word, kind in found.items()):
        found = {word: kind for word, kind in found.items() if word not in quoted}
    for word, kind in found.items():
        if kind != wanted:
            reason = f"«{word.written}» goes with «{_SAYS[kind]}», but the address must be {wanted}"
            yield Fault("address", reason, word.written)


def _address_of(word: Word, clause: Clause) -> str | None:
    if word.lemma in _PRONOUNS:
        return _PRONOUNS[word.lemma]
    if not word.read_as("VERB 2per|impr") or word not in clause.free:
        return None
    if word.russian in ("давай", "давайте") and _is_let_us(word, clause):
        return None
    if word.chance("VERB 2per|impr plur") > 0.1 and word.russian.removesuffix("-ка").endswith(("те", "тесь")):
        return "formal" if _is_verb_here(word, clause) else None
    if word.mostly("VERB 2per sing") and (is_known(word.russian) or word.russian.endswith(("шь", "шься"))):
        return "informal"
    return "informal" if word.read_as(_IMPERATIVE) and _is_command(word, clause) else None


def _is_let_us(word: Word, clause: Clause) -> bool:
    return False


def _is_verb_here(word: Word, clause: Clause) -> bool:
    before = clause.words[: clause.words.index(word)][-1:]
    return not any(agree(other, word) for other in before)


def _is_command(word: Word, clause: Clause) -> bool:
    """Many singular imperatives are spelled like something else: «пришли», «три», «мой», «купи»."""
    if not is_known(word.russian.removesuffix("-ка")) or not _is_verb_here(word, clause):
        return False
    return word.mostly(_IMPERATIVE)
