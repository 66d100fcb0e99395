"""Labels that are spelt wrongly, or may be."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from pydantic.alias_generators import to_snake

from ..core.errors import InputError, Place, misspelt
from ..core.folding import unspaced
from .expectations import Expectations

_RARE = 2
_LONGEST_NAME = 100
# Labels that differ only in these are meant to: floor_1 and floor_2, plan_a and plan_b, get_alarm and set_alarm.
_VARYING = re.compile(r"\d+|(?<![^\W_])[^\W_](?![^\W_])|[gs]et", re.IGNORECASE)


def check_spelling(suite: Expectations, labels: Iterable[tuple[str, Place]]) -> None:
    """Refuse labels that only case or spacing tells apart, which would be scored as two classes."""
    first: dict[str, tuple[str, Place]] = {}
    for label, place in labels:
        other, other_place = first.setdefault(unspaced(label), (label, place))
        if other != label and not suite.listed_labels >= {label, other}:
            problem = f"the label {label!r} differs only in case or spacing from {other!r} at {other_place}"
            raise InputError(place, f"{problem}. Spell them alike")


def lookalikes(suite: Expectations, used: Mapping[str, Place]) -> Iterator[str]:
    """A rare label that is one slip from a commoner or an earlier one, and that no key or seed bears out."""
    counts = Counter(case.intent for case in suite.cases.values())
    meant = suite.control_labels | suite.listed_labels | suite.tested_labels.intersection(suite.spec.mutating)
    # Two labels that are one slip apart are the same once each has lost a letter or none, so few need comparing.
    by_remnant: dict[str, list[str]] = defaultdict(list)
    for label in sorted(used, key=lambda label: -counts[label]):
        if not 2 < len(label) <= _LONGEST_NAME:
            continue
        remnants = {label[:index] + label[index + 1 :] for index in range(len(label) + 1)}
        if counts[label] <= _RARE and label not in meant:
            others = {other for remnant in remnants for other in by_remnant.get(remnant, ())}
            # Of `time` and `timer`, neither is the likelier slip unless it is the rarer.
            others = {one for one in others if counts[one] > counts[label] or not (label in one or one in label)}
            near = _one_slip_from(label, others)
            if near and all(seed.label != label for seed in suite.seeds):
                yield f"{used[label]}: the label {label!r} is rare. Did you mean {near!r}? If not, list it in `labels`"
        for remnant in remnants:
            by_remnant[remnant].append(label)


def is_mistaken_for(name: str, label: str) -> bool:
    """Whether it looks like an attempt to write the label: `unlcok` for `unlock`, or `unlock` for `unlock_door`."""
    ours, theirs = (set(re.split(r"[\W_]+", to_snake(one))) for one in (name, label))
    return ours <= theirs or _one_slip_from(name, [label]) is not None


def _one_slip_from(label: str, others: Iterable[str]) -> str | None:
    return misspelt(label, [other for other in others if _VARYING.sub("", other) != _VARYING.sub("", label)])
