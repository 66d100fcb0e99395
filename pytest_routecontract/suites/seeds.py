"""The `seeds` key: what the router learned from, the cases that leak from it, and the seeds nearest to a text."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ..core.cases import Seed
from ..core.errors import InputError, Place
from ..core.folding import comparable, normalized
from ..core.spec import Heldout, Match
from ..sources.files import MAX_SEEDS, Source, read_lines
from ..sources.records import Origin, Reader, find_origin
from ..sources.untyped import Record, as_flag, clean, is_null, items

if TYPE_CHECKING:
    from .trigrams import TrigramIndex

SEED_KEYS = ("text", "intent", "clarify")


def find_seed_files(written: Any, place: Place) -> list[Origin]:
    if is_null(written) or written == []:
        raise InputError(place, "`seeds` is empty. Name the files that the router learned from, or remove the key")
    return [find_origin(item, item_place, SEED_KEYS) for item, item_place in items(written, place)]


def read_seeds(
    origins: Sequence[Origin],
    labels: Collection[str],
    notes: list[str] | None = None,
    details: list[str] | None = None,
    declared: Collection[str] = (),
) -> list[Seed]:
    """`labels` are all that the suite knows, and `declared` those that it lists. It adds to `notes` and `details`."""
    seeds: list[Seed] = []
    for origin in origins:
        reader = Reader(origin, SEED_KEYS, declared, partial(_from_prompt, labels=labels))
        seeds += islice(_seeds(reader, origin.source), MAX_SEEDS + 1 - len(seeds))
        if len(seeds) > MAX_SEEDS:
            problem = f"the suite has more than {MAX_SEEDS:,} seeds, which is the limit"
            raise InputError(origin.place, f"{problem}. Use fewer")
        if notes is not None:
            notes += [note for note in reader.notes if note not in notes]
        if details is not None:
            details += [f"seeds in {line}" for line in reader.details]
    return seeds


def _seeds(records: Iterable[Record], source: Source) -> Iterator[Seed]:
    unlabelled = source.columns.get("intent") == ()
    for place, record in records:
        try:
            text = _text(record, "text")
            yield Seed(text, None if unlabelled else _label(record), place)
        except ValueError as error:
            raise InputError(place, str(error)) from None
        if "[" in text or "{" in text:
            from ..sources.training_data import unmarked

            # For the held-out test. It has no label, so that a router still learns from the file as it is written.
            said = unmarked(text)
            if said != text:
                yield Seed(said, None, place)


def _label(record: dict[str, Any]) -> str | None:
    """A seed has one label. It has none if the router should ask, make no call or several, or avoid a label."""
    if "intent" in record:
        return _text(record, "intent")
    calls = record.get("calls")
    if isinstance(calls, str):
        return clean(calls.strip())
    if isinstance(calls, list) and len(calls) == 1:
        return _text(calls[0] if isinstance(calls[0], dict) else {"intent": calls[0]}, "intent")
    if calls is not None or record.get("forbidden") or as_flag(record.get("clarify", False)):
        return None
    return _text(record, "intent")


def _text(record: dict[str, Any], key: str) -> str:
    value = record.get(key, "")
    if not isinstance(value, str):
        raise ValueError(f"the seed's `{key}` must be text. Put it in quotes")
    text = value.strip()
    if not text:
        raise ValueError(f"the seed has no `{key}`. Fill it in, or remove the seed")
    return clean(text)


def _from_prompt(path: Path, source: Source, labels: Collection[str]) -> Iterator[Record]:
    from ..sources.training_data import examples_in, unmarked

    is_empty = True
    names = {_words(label) for label in labels}
    for place, line in read_lines(path, source.encoding):
        try:
            pieces = [piece for form in dict.fromkeys([line, unmarked(line)]) for piece in examples_in(clean(form))]
        except ValueError as error:
            raise InputError(place, str(error)) from None
        # A prompt names every label, which leaks no case that happens to be that word.
        for text in dict.fromkeys(pieces):
            if _words(text) not in names:
                is_empty = False
                yield place, {"text": text, "clarify": True}  # as a seed with no label is written
    if is_empty:
        raise InputError(path, "the prompt is empty. Fill it in, or take it out of the suite")


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", text.casefold()))


# Leaks


class Utterance(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def text(self) -> str: ...

    @property
    def seen(self) -> bool: ...


class Overlap(NamedTuple):
    case: Utterance
    seed: Seed
    level: Match
    similarity: float


def find_leaks(cases: Iterable[Utterance], seeds: Sequence[Seed], heldout: Heldout) -> list[Overlap]:
    """Each leaked case once, at its strictest level, with the nearest seed; of equally near seeds, the first."""
    by_text = _first_of_each(seeds, str.strip)
    by_form = {} if heldout.match == "exact" else _first_of_each(by_text.values(), normalized)
    by_form.pop("", None)  # "???" is not "..."

    forms = list(by_form)
    index = None
    if heldout.match == "near":
        from .trigrams import TrigramIndex  # it imports numpy

        index = TrigramIndex(forms)

    leaks = []
    for case in cases:
        if case.seen:
            continue
        form = normalized(case.text)
        if case.text in by_text:
            leaks.append(Overlap(case, by_text[case.text], "exact", 1.0))
        elif form in by_form:
            leaks.append(Overlap(case, by_form[form], "normalized", 1.0))
        elif form and index:
            for position, similarity in index.nearest(form, 1, heldout.similarity):
                leaks.append(Overlap(case, by_form[forms[position]], "near", similarity))
    return leaks


class CaseIndex:
    """Finds the few cases that some texts may leak, without going through all of them."""

    def __init__(self, cases: Iterable[Utterance], heldout: Heldout) -> None:
        self._by_form: dict[str, list[Utterance]] = defaultdict(list)
        for case in cases:
            self._by_form[comparable(case.text)].append(case)
        self._forms, self._similarity = list(filter(None, self._by_form)), heldout.similarity
        self._index = None
        if heldout.match == "near":
            from .trigrams import TrigramIndex  # it imports numpy

            self._index = TrigramIndex(self._forms)

    def like(self, texts: Iterable[str]) -> list[Utterance]:
        forms = list(map(comparable, texts))
        if self._index:
            near = [self._index.nearest(form, len(self._forms), self._similarity) for form in forms]
            forms = [self._forms[position] for found in near for position, _ in found]
        return [case for form in dict.fromkeys(forms) for case in self._by_form.get(form, ())]


def _first_of_each(seeds: Iterable[Seed], form: Callable[[str], str]) -> dict[str, Seed]:
    by_form: dict[str, Seed] = {}
    for seed in seeds:
        by_form.setdefault(form(seed.text), seed)
    return by_form


# The nearest seeds

_BARELY_ALIKE = 0.1


class NearSeed(NamedTuple):
    seed: Seed
    similarity: float


class SeedPair(NamedTuple):
    first: Seed
    second: Seed
    similarity: float


class SeedIndex:
    """A label's seeds are indexed when a miss first needs them."""

    def __init__(self, seeds: Iterable[Seed], canonical: Callable[[str], str]) -> None:
        self._seeds: dict[str, list[Seed]] = defaultdict(list)
        for seed in seeds:
            if seed.label is not None:
                self._seeds[canonical(seed.label)].append(seed)
        self._indexes: dict[str, TrigramIndex] = {}

    @property
    def sizes(self) -> dict[str, int]:
        return {label: len(seeds) for label, seeds in self._seeds.items()}

    def __contains__(self, label: str) -> bool:
        return label in self._seeds

    def nearest(self, text: str, label: str, most: int) -> list[NearSeed]:
        if label not in self:
            return []
        from .trigrams import TrigramIndex  # it imports numpy

        seeds = self._seeds[label]
        if label not in self._indexes:
            self._indexes[label] = TrigramIndex([comparable(seed.text) for seed in seeds])
        ranked = self._indexes[label].nearest(comparable(text), most)
        return [NearSeed(seeds[position], similarity) for position, similarity in ranked]

    def closest_pairs(self, first: str, second: str, most: int) -> list[SeedPair]:
        """The seeds of one label that are most like a seed of the other, each with that seed."""
        pairs = []
        for seed in self._seeds.get(first, ()):
            for near in self.nearest(seed.text, second, 1):
                if near.similarity >= _BARELY_ALIKE:
                    pairs.append(SeedPair(seed, *near))
        return sorted(pairs, key=lambda pair: -pair.similarity)[:most]
