"""The examples in what a router has learned from, as it tells that or as its requests show it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from ..core.cases import Case
from ..core.folding import normalized
from ..core.training import TrainingData
from ..models.prompts import texts_in

# Chinese and Japanese have no spaces, and about two characters to a word.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|\w+")
_FIRST_SENTENCE = re.compile(r"\A\s*.*?(?:[.!?](?!\S)|[。！？]|$)", re.MULTILINE)
_OPENING_QUOTES = "\"'“„«‘`"


class NewExamples:
    """Gives each example of one router once, so that a prompt which differs for each case costs only what differs."""

    def __init__(self) -> None:
        self._given: dict[TrainingData | str, str] = {}
        """With the id of a case. If pytest-rerunfailures runs that again, its first report is dropped."""

    def of(self, case: Case, told: Iterable[TrainingData]) -> Iterator[TrainingData]:
        for data in told:
            is_of_request = data.kind in ("system prompt", "descriptions")
            if not is_of_request and self._given.setdefault(data, case.id) != case.id:
                continue
            if data.kind == "seeds":
                yield data
                continue
            examples = [example for example in _examples(data) if self._given.get(example, case.id) == case.id]
            if examples and is_of_request:
                examples = _not_from(case, examples)
            self._given.update(dict.fromkeys(examples, case.id))
            yield replace(data, texts=examples)


def _examples(data: TrainingData) -> Iterable[str]:
    if data.kind == "descriptions":
        return {example: None for text in data.texts for example in _in_description(text)}
    return {example: None for text in data.texts for line in text.splitlines() for example in _in_line(line)}


@lru_cache(maxsize=8192)
def _in_line(line: str) -> Sequence[str]:
    from ..sources.training_data import examples_in

    return list(filter(_is_long, examples_in(line)))


def _is_long(text: str) -> bool:
    """One or two words are too likely to be there by chance."""
    return len(_WORD.findall(text)) >= 3


@lru_cache(maxsize=8192)
def _in_description(text: str) -> Sequence[str]:
    """Its first sentence says what the tool does, as a user may well say it. There, only a quotation is an example."""
    pieces = [piece for line in text.splitlines() for piece in _in_line(line)]
    quoted = [piece for piece in pieces if any(mark + piece in text for mark in _OPENING_QUOTES)]
    return quoted + [piece for line in _FIRST_SENTENCE.sub("", text).splitlines() for piece in _in_line(line)]


def _not_from(case: Case, examples: Iterable[str]) -> list[str]:
    """A template may quote the case that is asked. If it is a real example, the next case's request has it too."""
    lines = [normalized(line) for text in texts_in(case.inputs()) for line in text.splitlines()]
    whole, long_lines = " ".join(lines), list(filter(_is_long, lines))
    forms = {example: normalized(example) for example in examples}
    return [one for one, form in forms.items() if form not in whole and not any(line in form for line in long_lines)]
