"""YAML, JSON and JSON Lines, with the line of every value kept."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from ..core.errors import InputError, Place, suggest
from .files import MAX_FILE_BYTES, MAX_SEEDS, Reference, read_text
from .untyped import MAX_DEPTH, TOO_DEEP, Bare, Fields, Map, Number, Seq, items, locate, repeated

_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[][{}\n]|[^][{}\s,:]+')
_SYNTAX = "JSON takes double quotes, and has no trailing commas or comments inside it"


def parse_json(text: str, path: Path, most_items: int = MAX_SEEDS) -> Any:
    try:
        _check_json(text, path, most_items)
    except json.JSONDecodeError as error:
        raise InputError(Place(path, error.lineno), f"{_describe(error)}. {_SYNTAX}") from None
    except RecursionError:
        raise InputError(path, TOO_DEEP) from None
    # The json module tells no lines, so the text, now known to be valid, is walked once more.
    tokens = _tokens(text, path)
    return _build(*next(tokens), tokens, 0)


def _check_json(text: str, path: Path, most_items: int) -> None:
    """Keeps no mapping, so that a file with too many records is refused before it fills the memory."""

    def check_lists(pairs: list[tuple[str, Any]]) -> None:
        for _, value in pairs:
            if type(value) is list and len(value) > most_items:
                raise InputError(path, _too_many(most_items))

    check_lists([("", json.loads(text, parse_int=len, object_pairs_hook=check_lists))])


def _too_many(most_items: int) -> str:
    return f"a list has more than {most_items:,} items, which is the limit. Split the file"


def parse_json_line(line: str, place: Place) -> Any:
    try:
        return _DECODER.decode(line)
    except json.JSONDecodeError as error:
        remedy = "Put one whole record on each line, or name the file .json if it is one list"
        raise InputError(place, f"{_describe(error)}. {remedy}. {_SYNTAX}") from None
    except ValueError as error:
        raise InputError(place, str(error)) from None
    except RecursionError:
        raise InputError(place, TOO_DEEP) from None


def _describe(error: json.JSONDecodeError) -> str:
    return f"not valid JSON: {error.msg[0].lower()}{error.msg[1:].removesuffix(' at')} at column {error.colno}"


def _tokens(text: str, path: Path) -> Iterator[tuple[str, Place]]:
    line = 1
    for match in _TOKEN.finditer(text):
        if match[0] == "\n":
            line += 1
        else:
            yield match[0], Place(path, line)


def _build(token: str, place: Place, tokens: Iterator[tuple[str, Place]], depth: int) -> Any:
    if token not in "[{":
        return _DECODER.raw_decode(token)[0]
    if depth >= MAX_DEPTH:
        raise InputError(place, TOO_DEEP)
    container = Seq() if token == "[" else Map({})
    for inner, inner_place in tokens:
        if inner in "]}":
            break
        value = _build(inner, inner_place, tokens, depth + 1)
        if isinstance(container, Seq):
            container.add(value, inner_place.line or 1)
        else:
            container.add(value, _build(*next(tokens), tokens, depth + 1), inner_place)
    return container


def _unique(pairs: list[tuple[str, Any]]) -> Fields:
    mapping = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"{repeated(key)}. Keep one")
        mapping[key] = value
    return mapping


def _constant(word: str) -> Number | None:
    """These are not JSON, but Python writes them. NaN is what a data frame has for a missing value."""
    return None if word == "NaN" else Number(word)


_DECODER = json.JSONDecoder(object_pairs_hook=_unique, parse_float=Number, parse_int=Number, parse_constant=_constant)

_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_QUOTE_IT = "If this is text, put it in quotes"
_NODE_BYTES = 20
"""What a value weighs beside its text, so that aliases of many short values meet the limit too."""


def parse_yaml(text: str, path: Path, most_items: int = MAX_SEEDS) -> Any:
    try:
        return _Builder(text, path, most_items).document()
    except yaml.MarkedYAMLError as error:
        if "nesting" in str(error.problem):  # libyaml looks ahead, and may meet its own limit first
            raise InputError(path, TOO_DEEP) from None
        # A bracket or a quote that is not closed is noticed only later, so the line where it opens is told too.
        begun = f" {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
        place = Place(path, error.problem_mark.line + 1 if error.problem_mark else None)
        remedy = "Indent with spaces, close brackets and quotes, and quote a text that holds ': ' or starts with a sign"
        raise InputError(place, f"not valid YAML: {error.problem}{begun}. {remedy}") from None
    except yaml.reader.ReaderError as error:
        character = chr(int(error.character)) if int(error.character) >= 0 else ""
        place = Place(path, text.count("\n", 0, text.find(character)) + 1)
        raise InputError(place, f"YAML does not allow the character {character!a}. Remove it") from None


def _kind(event: object) -> str:
    """By name, since libyaml's events are of other classes once `yaml` has been imported anew."""
    return type(event).__name__.removesuffix("Event")


class _Builder:
    """Builds from the parser's events. `yaml.compose` would hold the whole file before any limit could be checked."""

    def __init__(self, text: str, path: Path, most_items: int) -> None:
        self._most_items = most_items
        self._next = _PARSER(text).get_event
        self._path = path
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0
        self._aliased = 0

    def document(self) -> Any:
        document = None
        for event in self._until("StreamEnd"):
            if _kind(event).startswith(("Stream", "Document")):
                continue
            value = self._node(event, 0)
            if value == "":
                continue
            if document is not None:
                raise self._error(event, "a second YAML document starts here. Remove the `---`, or split the file")
            document = value
        return document

    def _until(self, last_kind: str) -> Iterator[Any]:
        event = self._next()
        while _kind(event) != last_kind:
            yield event
            event = self._next()

    def _node(self, event: Any, depth: int) -> Any:
        if _kind(event) == "Alias":
            return self._alias(event)
        size_before = self._size
        self._size += _NODE_BYTES
        if event.tag and not event.tag.startswith("tag:yaml.org,2002:"):
            raise self._error(event, f"YAML reads a leading ! as a tag. {_QUOTE_IT}")
        if _kind(event) == "Scalar":
            self._size += len(event.value)
            value: Any = event.value if event.style or event.tag == "tag:yaml.org,2002:str" else Bare(event.value)
        elif depth >= MAX_DEPTH:
            raise self._error(event, TOO_DEEP)
        elif _kind(event) == "MappingStart":
            value = self._mapping(bool(event.flow_style), depth + 1)
        else:
            value = self._sequence(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size_before
        return value

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(event, f"YAML reads a leading * as an alias, and this one has no anchor. {_QUOTE_IT}")
        value, size = self._anchors[event.anchor]
        self._size += size
        self._aliased += size
        if self._aliased > MAX_FILE_BYTES:
            limit = f"{MAX_FILE_BYTES // 10**6} MB"
            raise self._error(event, f"the aliases expand to more than {limit}, which is the limit. Use fewer")
        return value

    def _sequence(self, depth: int) -> Seq:
        sequence = Seq()
        for event in self._until("SequenceEnd"):
            if len(sequence) == self._most_items:
                raise self._error(event, _too_many(self._most_items))
            sequence.add(self._node(event, depth), event.start_mark.line + 1)
        return sequence

    def _mapping(self, in_braces: bool, depth: int) -> Map:
        mapping = Map({})
        merged: list[Any] = []
        for event in self._until("MappingEnd"):
            key = self._node(event, depth)
            if not isinstance(key, str):
                raise self._error(event, f"YAML reads braces and brackets as a mapping or a list. {_QUOTE_IT}")
            value = self._node(self._next(), depth)
            if in_braces and value == "" and isinstance(value, Bare):
                problem = "a key in braces has no value. A comma ends a text there, and a colon needs a space after it"
                raise self._error(event, f"{problem}. Write a number with a point, as in 0.8. {_QUOTE_IT}")
            if key == "<<" and isinstance(key, Bare):
                merged += value if isinstance(value, Seq) else [value]
                if not all(isinstance(other, Map) for other in merged):
                    raise self._error(event, "only mappings can be merged. Write `<<: *anchor`")
            else:
                mapping.add(str(key), value, Place(self._path, event.start_mark.line + 1))
        for other in merged:
            for key in other:
                if key not in mapping:
                    mapping.add(key, other[key], Place(self._path, other.lines[key]))
        return mapping

    def _error(self, event: Any, message: str) -> InputError:
        return InputError(Place(self._path, event.start_mark.line + 1), message)


def parse_document(text: str, path: Path, *, is_json: bool, most_items: int = MAX_SEEDS) -> Any:
    """The file's one value, or None if it is empty."""
    if not text.strip():
        return None
    if is_json:
        return parse_json(text, path, most_items)
    return parse_yaml(text, path, most_items)


def parse_cell(cell: str) -> Any:
    """A list or a mapping in a string: JSON, or written as YAML or Python would. It raises ValueError."""
    with suppress(ValueError, RecursionError):
        return _DECODER.decode(cell)
    try:
        return parse_yaml(str(cell), Path())  # libyaml takes no subclass of str
    except InputError:
        raise ValueError("what is in brackets is not valid JSON, with each key once") from None


_QUOTED_OR_NONE = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|(?<=': )None(?=[,}])""")


def parse_answer(cell: str) -> Any:
    """Slots or calls in a string. A data frame writes them as Python does, where `'room': None` is a null."""
    return parse_cell(_QUOTED_OR_NONE.sub(lambda found: found[1] or "null", cell))


def read_document(path: Path, reference: Reference, most_items: int = MAX_SEEDS) -> Any:
    text = read_text(path, reference.encoding)
    return parse_document(text, path, is_json=reference.format_of(path) == "json", most_items=most_items)


def read_field(path: Path, reference: Reference, most_items: int = MAX_SEEDS) -> list[tuple[Any, Place]]:
    """What `select` gives, or the dotted `field` leads to.

    A field goes into every item of a list, and `*` into every value of a mapping.
    """
    document = read_document(path, reference, most_items)
    if reference.select:
        from .selection import SelectExpression

        document = SelectExpression(reference.select, Place(path)).apply(document, path)
    found = [(document, Place(path, 1))]
    if reference.field is None:
        return found
    for name in reference.field.split("."):
        parents = [item for value, place in found for item in items(value, place)]
        found = []
        for parent, place in parents:
            keys = list(parent) if isinstance(parent, dict) else []
            if name != "*" and name not in keys:
                raise InputError(place, f"`field: {reference.field}` finds no {name!r} here. {suggest(name, keys)}")
            found += [(parent[key], locate(parent, [key], place)) for key in keys if name in (key, "*")]
    return found
