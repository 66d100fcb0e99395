"""The id of each case that has none written.

It is derived from the case's input, without personal data. Once a baseline has a line for the case, the case keeps
that line's id, even if its text is corrected or a case with the same input is added. A line knows its case by a
fingerprint.
"""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count, product, takewhile
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ..core.cases import Case
from ..core.errors import InputError, Place, private
from ..core.files import json_lines
from ..core.folding import with_letters_only
from ..core.stand_ins import with_stand_ins

_C = TypeVar("_C", bound=Case)

MAX_ID_CHARS = 200

_SLUG_CHARS = 32
# The stem is made from the input. The ending tells apart cases that have the same input.
_DERIVED_ID = re.compile(r"(?P<stem>.+-[0-9a-f]{8})(-[0-9a-f]{1,6})?")
_FINGERPRINT = re.compile(r"([0-9a-f]{8})([0-9a-f]{4})([0-9a-f]{4})([0-9a-f]{4})")
_ANSWER_KEYS = {"intent", "clarify", "slots", "calls", "sequence", "forbidden"}

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


class _Fingerprint(NamedTuple):
    """Digests of a case. A line's case has the same `input`. The others choose among several that do."""

    input: str
    """Without the capitals, spacing and punctuation of the text."""
    tools: str
    answer: str
    whole: str


_STRICTEST_FIRST: tuple[Callable[[_Fingerprint], tuple[str, ...]], ...] = (
    lambda case: case,
    lambda case: (case.input, case.tools, case.answer),
    lambda case: (case.input, case.tools),
    lambda case: (case.input, case.answer),
    lambda case: (case.input,),
)


class _Line(NamedTuple):
    stem: str
    fingerprint: _Fingerprint | None
    """Versions 1 and 2 of the baseline have none."""
    label: object


def fingerprint_of(case: Case) -> str | None:
    """What the case's line in a baseline stores. An id that a person wrote needs none."""
    if case.variant or _has_written_id(case):
        return None
    return "".join(_fingerprint(case))


def id_of_wording(case: Case) -> str:
    """Unlike the case's id, it changes when the text is corrected. So do the variants that are made from the text."""
    if _has_written_id(case):
        return case.id
    digest = _digest(_inputs(case))
    if digest in case.id:
        return case.id
    return f"{case.id}-{digest}"


def id_in_seal(case: Case) -> str:
    """For the digest of a sealed suite, which must not depend on what is recognised as personal data."""
    if _has_written_id(case):
        return case.id
    inputs = _inputs(case)
    return case.id.replace(_public_stem(inputs), _stem(inputs), 1)


def _has_written_id(case: Case) -> bool:
    return "id" in case.model_fields_set


def with_ids(cases: Sequence[_C], places: Sequence[Place], baselines: Sequence[Path]) -> list[_C]:
    written = _written_ids(cases, places)
    inputs = {index: _inputs(case) for index, case in enumerate(cases) if not case.id}
    lines = {}
    if inputs:
        lines = {case_id: line for case_id, line in _stored_lines(baselines).items() if case_id not in written}
    stored_stems = {line.stem for line in lines.values()}
    stems = {index: _public_stem(one, stored_stems) for index, one in inputs.items()}

    matching = _Matching(cases, stems, lines)
    matching.keep_plain_matches()
    matching.match_by_fingerprint()
    matching.match_old_lines()
    matching.name_the_rest(written)

    result = list(cases)
    for index, case_id in matching.ids.items():
        result[index] = cases[index].model_copy(update={"id": case_id})
        result[index].model_fields_set.discard("id")  # it is not among the keys that were written
    return result


def _written_ids(cases: Sequence[Case], places: Sequence[Place]) -> dict[str, Place]:
    taken: dict[str, Place] = {}
    for case, place in zip(cases, places, strict=True):
        if not case.id:
            continue
        if case.id in taken:
            raise InputError(place, f"the id {private(case.id)} is already used at {taken[case.id]}. Change one")
        if len(case.id) > MAX_ID_CHARS or re.search(r"[\x00-\x1f]", case.id):
            raise InputError(place, f"an id must be one line of at most {MAX_ID_CHARS} characters. Change it")
        taken[case.id] = place
    return taken


def _stored_lines(baselines: Sequence[Path]) -> dict[str, _Line]:
    """Those with a derived id, of all the suite's routers."""
    lines: dict[str, _Line] = {}
    for path in baselines:
        with suppress(InputError):  # the ratchet reports a damaged baseline, where it needs it
            for _, record in json_lines(path, ""):
                derived = _DERIVED_ID.fullmatch(str(record.get("id")))
                if derived is None:
                    continue
                parts = _FINGERPRINT.fullmatch(str(record.get("case")))
                if parts:
                    lines[derived[0]] = _Line(derived["stem"], _Fingerprint(*parts.groups()), None)
                else:
                    lines.setdefault(derived[0], _Line(derived["stem"], None, record.get("label")))
    return lines


class _Matching:
    """Gives each case the id of its line, from the surest match to the least sure. A case is known by its index."""

    def __init__(self, cases: Sequence[Case], stems: Mapping[int, str], lines: Mapping[str, _Line]) -> None:
        self._cases = cases
        self._lines = lines
        self._waiting = dict(stems)
        self._free = dict(lines)
        self.ids: dict[int, str] = {}

    def keep_plain_matches(self) -> None:
        """Most cases are alone with their input, and have a line under their stem. They need no fingerprint."""
        plain = {}
        for stem, indexes in self._waiting_by_stem().items():
            if len(indexes) == 1 and stem in self._lines:
                plain[stem] = indexes[0]
        contested = {
            line.fingerprint.input for name, line in self._lines.items() if line.fingerprint and name not in plain
        }
        if self._lines:
            others = self._waiting.keys() - plain.values()
            contested |= {_input_digest(self._cases[index]) for index in others}
        old_twins = {line.stem for name, line in self._lines.items() if name != line.stem and not line.fingerprint}
        for stem, index in plain.items():
            fingerprint = self._lines[stem].fingerprint
            if stem not in old_twins and not (fingerprint and fingerprint.input in contested):
                self._give(index, stem)

    def match_by_fingerprint(self) -> None:
        if not any(line.fingerprint for line in self._free.values()):
            return
        fingerprints = {index: _fingerprint(self._cases[index]) for index in self._waiting}
        for key_of, same_stem in product(_STRICTEST_FIRST, (True, False)):
            names = defaultdict(list)
            for name, line in self._free.items():
                if line.fingerprint:
                    names[key_of(line.fingerprint), same_stem and line.stem].append(name)
            for index, stem in list(self._waiting.items()):
                alike = names.get((key_of(fingerprints[index]), same_stem and stem))
                if alike:
                    self._give(index, alike.pop(0))

    def match_old_lines(self) -> None:
        """Cases with one input were numbered by what they say. Any that are too many have been added since."""
        names_by_stem = defaultdict(list)
        for name in sorted(self._free, key=lambda name: (len(name), name)):
            if self._free[name].fingerprint is None:
                names_by_stem[self._free[name].stem].append(name)
        for stem, indexes in self._waiting_by_stem().items():
            names = names_by_stem.get(stem, [])
            labels = [self._free[name].label for name in names]
            # The old ones are those with a label that was answered, and then those that come first in the file.
            indexes.sort(key=lambda index: _label(self._cases[index]) not in labels)
            for index, name in zip(self._by_content(indexes[: len(names)]), names, strict=False):
                self._give(index, name)

    def name_the_rest(self, written: Mapping[str, Place]) -> None:
        taken = {*written, *self._lines}
        stored_stems = {line.stem for line in self._lines.values()}
        for stem, indexes in self._waiting_by_stem().items():
            numbered = _numbered(stem)
            for index in self._by_content(indexes):
                names = numbered
                if stem in stored_stems:  # two branches that each add such a case must not give both one id
                    names = _with_digest(stem, self._cases[index])
                name = next(name for name in names if name not in taken)
                taken.add(name)
                self._give(index, name)

    def _give(self, index: int, case_id: str) -> None:
        self.ids[index] = case_id
        del self._waiting[index]
        self._free.pop(case_id, None)

    def _waiting_by_stem(self) -> dict[str, list[int]]:
        indexes = defaultdict(list)
        for index, stem in self._waiting.items():
            indexes[stem].append(index)
        return indexes

    def _by_content(self, indexes: list[int]) -> list[int]:
        """The label comes first, so that editing a tag or a note does not make two cases trade ids."""

        def content(index: int) -> tuple[str, str]:
            case = self._cases[index]
            return _label(case), _canonical(case.model_dump(exclude_defaults=True))

        return sorted(indexes, key=content) if len(indexes) > 1 else indexes


def _numbered(stem: str) -> Iterator[str]:
    yield stem
    yield from (f"{stem}-{number}" for number in count(2))


def _with_digest(stem: str, case: Case) -> Iterator[str]:
    whole = _fingerprint(case).whole
    yield f"{stem}-{whole}"
    yield from (f"{stem}-{_digest([whole, number])[:6]}" for number in count())


def _public_stem(inputs: Mapping[str, Any], stored: Collection[str] = ()) -> str:
    """Its words end before the first personal data, unless a baseline has them already."""
    stem = _stem(inputs)
    if stem in stored:
        return stem
    first_input = next(iter(inputs.values()))
    harmless, replaced = with_stand_ins(first_input)
    if not replaced:
        return stem
    pairs = zip(_slug_words(first_input), _slug_words(harmless), strict=False)
    words = [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
    return f"{_slug(words)}-{_digest(inputs)}"


# What ids and fingerprints are made of. Baselines store them, so none of this may change.


def _stem(inputs: Mapping[str, Any]) -> str:
    first_input = next(iter(inputs.values()))
    return f"{_slug(_slug_words(first_input))}-{_digest(inputs)}"


def _slug_words(value: Any) -> list[str]:
    return re.findall(r"[^\W_]+", _words(value)[:200].lower())


def _slug(words: Sequence[str]) -> str:
    slug = "-".join(words)
    if len(slug) > _SLUG_CHARS:
        slug = slug[: _SLUG_CHARS + 1].rsplit("-", 1)[0][:_SLUG_CHARS]
    return slug or "case"


def _fingerprint(case: Case) -> _Fingerprint:
    content = case.model_dump(exclude_defaults=True, exclude={"id", "note"})
    answer = {key: value for key, value in content.items() if key in _ANSWER_KEYS}
    return _Fingerprint(
        _input_digest(case), _digest(content.get("tools"))[:4], _digest(answer)[:4], _digest(content)[:4]
    )


def _input_digest(case: Case) -> str:
    return _digest(with_letters_only(_inputs(case)))


def _inputs(case: Case) -> dict[str, Any]:
    inputs = case.inputs()
    for step in inputs.get("steps", ()):  # JSON keeps a slot's number, which YAML and cells keep as text
        step["slots"] = _as_words(step["slots"])
    return inputs


def _label(case: Case) -> str:
    return getattr(case, "intent", None) or ""


def _digest(value: object) -> str:
    return hashlib.sha256(_canonical(value).encode()).hexdigest()[:8]


def _as_words(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_words(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_as_words, value))
    return value if isinstance(value, str) else json.dumps(value)


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return _words([value[key] for key in sorted(value)])
    return " ".join(map(_words, value)) if isinstance(value, list) else str(value)
