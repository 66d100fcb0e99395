"""Noticing that an agent carries one case's message into the request of a later one."""

import threading
from collections import Counter
from collections.abc import Iterable

from ..core.folding import comparable


class EarlierCases:
    """Texts are compared without capitals and punctuation, which an agent may tidy."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._texts: dict[str, str] = {}
        """By each message that has brought a case to the model, the text of that case."""
        self._examples: Counter[str] = Counter()
        """The messages that the agent had before any case brought them, such as few-shot turns."""

    def are_in(self, messages: Iterable[str], text: str, other_inputs: Iterable[str], *, is_first: bool) -> bool:
        """Note the user's messages of a request, and tell whether one of them is left over from an earlier sample.

        After its first request, a sample may well repeat its own message, as for a hand-off.
        """
        counts, text = Counter(map(comparable, messages)), comparable(text)
        inputs = Counter([text, *map(comparable, other_inputs)])
        holders = [text] if text in counts else [message for message in counts if text and text in message]
        own = holders[0] if len(holders) == 1 else None
        if not holders and counts:  # the agent has reworded it, maybe into another case's text
            inputs[list(counts)[-1]] += 1

        with self._lock:
            for message, times in counts.items():
                unexplained = times - inputs[text if message == own else self._texts.get(message, message)]
                if unexplained > self._examples[message]:
                    if message in self._texts and (is_first or message != own):
                        return True
                    self._examples[message] = unexplained
            if own:
                self._texts[own] = text
        return False
