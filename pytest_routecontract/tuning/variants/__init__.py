"""The `variants` key: each case again in a changed form, with the same expected answer."""

import contextlib
import reprlib
import traceback
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any, TypeVar

from pydantic import Field

from ...core.cases import split_variant_id, variant_id
from ...core.errors import InputError, Place, Where, private, suggest
from ...core.files import baselines_of, json_lines
from ...core.folding import letters, normalized
from ...core.secrets import redact
from ...routing.cases import RoutingCase
from ...routing.expectations import Expectations
from ...sources.python_code import check_signature, load_function, names_code
from ...sources.untyped import clean
from ...suites.ids import id_of_wording
from .built_in import fillers, speech, typos
from .utterance import Utterance, utterance_of

_S = TypeVar("_S", bound=Expectations)

Variant = Callable[[Utterance, Random], str | None]

BUILT_IN: Mapping[str, Variant] = {"typos": typos, "fillers": fillers, "speech": speech}

_NO_PART_OF_THE_ANSWER = {"id", "text", "band", "tags", "lang", "note", "seen"}


class VariantCase(RoutingCase):
    """A case in other words."""

    made_by: str = Field(exclude=True)
    made_from: RoutingCase = Field(exclude=True, repr=False)
    made_from_text: str = Field(exclude=True, repr=False)

    @property
    def variant(self) -> str:
        return self.made_by

    @property
    def original(self) -> RoutingCase:
        return self.made_from

    @property
    def wording(self) -> str:
        return self.made_from_text


def with_variants(suite: _S, where: Where) -> _S:
    variants = _load(suite.spec.variants, where)
    written = list(suite.cases.values())
    for case in written:
        if split_variant_id(case.id)[1]:
            raise InputError(suite.places[case.id], f"the id {private(case.id)} is that of a variant. Change it")

    wordings = _recorded_wordings(suite.path)
    made = [variant for case in written for variant in _make_variants(case, wordings.get(case.id), variants)]
    kept = defaultdict(list)
    for variant in _distinct(made, written):
        kept[variant.original.id].append(variant)
    cases = {}
    for case in written:
        cases[case.id] = case
        cases.update({variant.id: variant for variant in kept[case.id]})

    used = {case.variant for case in cases.values()}
    for index, name in enumerate(variants):
        if name not in used:
            suite.notes.append(f"{where('variants', index)}: `{name}` changes no case, so it tests nothing")
    return replace(
        suite,
        cases=cases,
        places={case.id: suite.places[case.original.id] for case in cases.values()},
        # A function that was edited to give nothing has deleted its tests.
        variants=[name for name in variants if name in used or name in BUILT_IN],
    )


def _recorded_wordings(suite: Path) -> dict[str, str]:
    wordings: dict[str, str] = {}
    for path in baselines_of(suite):
        with contextlib.suppress(InputError):  # the ratchet reads the file too, and says what is wrong with it
            entries = [entry for _, entry in json_lines(path, "") if isinstance(entry.get("wording"), str)]
            wordings |= {str(entry.get("id")): entry["wording"] for entry in entries}
    return wordings


def _make_variants(case: RoutingCase, wording: str | None, variants: Mapping[str, Variant]) -> Iterator[RoutingCase]:
    """A case whose text was only corrected keeps the variants that its baseline has."""
    if not case.text:
        return
    source = case
    if wording and letters(wording) == letters(case.text):
        source = case.model_copy(update={"text": wording})

    utterance = utterance_of(source)
    for name, variant in variants.items():
        # A seed that is a string does not depend on the process, as its `hash` does.
        text = variant(utterance, Random(f"{name}\n{source.text}"))
        if text and text != source.text:
            fields: dict[str, Any] = vars(case) | {"id": variant_id(id_of_wording(source), name), "text": text}
            yield VariantCase.model_construct(**fields, made_by=name, made_from=case, made_from_text=source.text)


def _distinct(made: Sequence[RoutingCase], written: Sequence[RoutingCase]) -> list[RoutingCase]:
    """Without those that repeat a text, or that read like a case or a variant with another answer."""
    texts = {case.text for case in written}
    made = [variant for variant in made if variant.text not in texts]
    alike = defaultdict(list)
    for case in (*written, *made):
        other_inputs = _hashable(case.inputs() | {"text": ""})
        alike[normalized(case.text), other_inputs].append(case)

    ambiguous: set[str] = set()
    for group in alike.values():
        if len({case.original.id for case in group}) == 1:
            continue
        first, *others = [case.model_dump(exclude=_NO_PART_OF_THE_ANSWER) for case in group]
        if any(answer != first for answer in others):
            ambiguous.update(case.id for case in group)
    return [variant for variant in made if variant.id not in ambiguous]


def _hashable(value: object) -> Hashable:
    """Unlike JSON text, it is equal wherever the values are: 1 is 1.0."""
    if isinstance(value, dict):
        return frozenset((key, _hashable(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(_hashable, value))
    return value


def _load(references: Sequence[str], where: Where) -> dict[str, Variant]:
    variants: dict[str, Variant] = {}
    for index, reference in enumerate(references):
        place, name = where("variants", index), reference.rpartition(":")[2]
        if reference not in BUILT_IN and not names_code(reference):
            remedy = f"{suggest(reference, BUILT_IN)} Your own function is written FILE.py:NAME"
            raise InputError(place, f"there is no variant {reference!r}. {remedy}")
        if name in variants:
            raise InputError(place, f"{name!r} is in `variants` twice. Remove or rename one")
        if name in BUILT_IN and name != reference:
            raise InputError(place, f"{name!r} is the name of a built-in variant. Rename your function")
        variants[name] = BUILT_IN.get(reference) or _own(name, load_function(reference, place), place)
    return variants


def _own(name: str, function: Callable[[str, Random], object], place: Place) -> Variant:
    check_signature(name, function, {"text": "a text", "random": "a Random"}, place)

    def call(text: str, chance: Random) -> str | None:
        try:
            changed = function(text, chance)
            if isinstance(changed, str):
                return clean(changed).strip()
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            line = f"{Path(frame.filename).name}:{frame.lineno}"
            cause = f"{type(error).__name__} at {line} {private(redact(str(error)))}"
            raise InputError(place, f"for {private(text)}, {name} raised {cause}. Correct the function") from None
        if changed is not None:
            problem = f"for {private(text)}, {name} returned {private(reprlib.repr(changed))}"
            raise InputError(place, f"{problem}. Return a text, or None to skip the case")
        return None

    def variant(utterance: Utterance, chance: Random) -> str | None:
        state = chance.getstate()
        changed = call(utterance.text, chance)
        chance.setstate(state)
        if call(utterance.text, chance) != changed:
            problem = f"{name} gave two different texts for {private(utterance.text)}, so no baseline could hold"
            raise InputError(place, f"{problem}. Take every random choice from its second argument")
        return changed

    return variant
