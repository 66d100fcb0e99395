"""`select`: a JMESPath expression over values that have no type yet, and that know their lines.

An unquoted scalar takes the type of what it is compared with, and is otherwise passed on as it was written.
That takes jmespath's interpreter, which is no part of its public API. No other module imports jmespath.
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any
from unicodedata import normalize

import jmespath
from jmespath.exceptions import JMESPathError, JMESPathTypeError, ParseError
from jmespath.functions import Functions, signature
from jmespath.visitor import Options, TreeInterpreter

from ..core.errors import InputError, Place, private, suggest
from .column_names import is_draft
from .untyped import Bare, Built, Fields, Number, as_flag, as_typed, first_line, is_null

_NUMBER = re.compile(r"[-+]?(\d{1,100}\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_Node = Any


class _Functions(Functions):
    path: Path
    """Of the file that is being read."""

    @signature()
    def _func_file_name(self) -> str:
        return self.path.stem

    @signature()
    def _func_folder_name(self) -> str:
        return self.path.resolve().parent.name

    @signature({"types": ["object"]})
    def _func_to_entries(self, mapping: Fields) -> list[Fields]:
        return [{"key": key, "value": value} for key, value in mapping.items()]

    @signature({"types": ["string"]}, {"types": ["string"]})
    def _func_split(self, text: str, separator: str) -> list[str]:
        return text.split(separator)

    @signature({"types": ["object"]})
    def _func_any_of(self, record: Fields) -> Fields:
        """For files in which a list among the slots holds the values that are each right."""
        slots = record.get("slots")
        if not isinstance(slots, dict):
            return record
        choices = {name: {"$any": value} for name, value in slots.items() if isinstance(value, list)}
        return record | {"slots": slots | choices}

    # The rest are JMESPath's own. They take any type, so they must settle an unquoted scalar's type themselves.

    @signature({"types": ["array", "string"]}, {"types": []})
    def _func_contains(self, subject: Any, sought: Any) -> bool:
        if isinstance(subject, str):
            return isinstance(sought, str) and sought in subject
        return any(_like(item, sought) == _like(sought, item) for item in subject)

    @signature({"types": [], "variadic": True})
    def _func_not_null(self, *values: Any) -> Any:
        return next((value for value in values if not is_null(value)), None)

    @signature({"types": ["array"]}, {"types": ["expref"]})
    def _func_sort_by(self, values: list[Any], expref: Any) -> list[Any]:
        return sorted(values, key=self._create_key_func(expref))

    def _create_key_func(self, expref: Any, *_: Any) -> Any:
        """For sort_by, min_by and max_by."""
        return lambda item: _number(expref.visit(expref.expression, item))


class SelectExpression(TreeInterpreter):
    """An expression, and what it has met so far in the files of one source."""

    def __init__(self, expression: str, place: Place, *, hides_drafts: bool = False) -> None:
        try:
            self._tree: Any = jmespath.compile(normalize("NFC", expression)).parsed
        except (JMESPathError, RecursionError) as error:
            at = f" at character {error.lex_position + 1}" if isinstance(error, ParseError) else ""
            remedy = "Write a text as 'yes', a number as `3`, and a name that has spaces or is not ASCII as \"my name\""
            raise InputError(place, f"`select` is not valid JMESPath{at}. {remedy}") from None
        self._library = _Functions()
        super().__init__(Options(custom_functions=self._library))
        self._hides_drafts = hides_drafts
        self._found = {"null", "unreviewed"}  # `a != null` is a common way to write it, and works
        self._missed: dict[str, list[str]] = {}
        self.drafts: dict[int, Fields] = {}
        """The records that were kept from the expression, which could have dropped their `unreviewed`."""

    def apply(self, document: Any, path: Path) -> Any:
        self._library.path = path
        self.drafts = {}
        try:
            return self.visit(self._tree, self._entered(document))
        except JMESPathTypeError as error:
            given = private(str(error.current_value))
            problem = f"{error.function_name}() needs {' or '.join(error.expected_types)}, and gets {given}"
            message = f"{problem}. Leave such records out with a filter, as in [?NAME]"
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            message = f"{error}. Correct the expression"
        raise InputError(path, f"in `select`, {message}")

    def check_names(self, path: Path) -> None:
        """JMESPath reads a misspelt name as null."""
        for name, keys in self._missed.items():
            if name not in self._found:
                hint = f"Write it as `{name}`." if name in ("true", "false") else suggest(name, keys)
                raise InputError(path, f"`select` finds no {name!r} in any record. Correct it or remove it. {hint}")

    def _entered(self, value: Any) -> Any:
        """The value, as the expression may see it."""
        if not isinstance(value, list):
            return value
        drafts = {id(item): item for item in value if self._hides_drafts and is_draft(item)}
        self.drafts |= drafts
        return [item for item in value if id(item) not in drafts] if drafts else value

    def visit_field(self, node: _Node, value: Any) -> Any:
        if not isinstance(value, dict):
            return None
        name = node["value"]
        if name in value:
            self._found.add(name)
        elif name not in self._missed:
            self._missed[name] = list(value)
        return self._entered(value.get(name))

    def visit_filter_projection(self, node: _Node, value: Any) -> Any:
        condition = node["children"][2]
        if condition["type"] == "field":  # [?NAME] asks who has it, and nobody may
            self._found.add(condition["value"])
        return super().visit_filter_projection(node, value)

    def visit_multi_select_dict(self, node: _Node, value: Any) -> Any:
        mapping = super().visit_multi_select_dict(node, value)
        return mapping and Built(mapping, first_line(value))

    def visit_comparator(self, node: _Node, value: Any) -> Any:
        left, right = (self.visit(child, value) for child in node["children"])
        if node["value"] not in ("eq", "ne") and isinstance(left, Bare) and isinstance(right, Bare):
            left, right = _number(left), _number(right)
        literals = [{"type": "literal", "value": side} for side in (_like(left, right), _like(right, left))]
        try:
            return super().visit_comparator(node | {"children": literals}, value)
        except TypeError:
            text = private(left if isinstance(left, str) else right)
            raise ValueError(f"{text} is compared with a number. to_number(NAME) leaves such a text out") from None

    def visit_not_expression(self, node: _Node, value: Any) -> bool:
        return self._is_false(self.visit(node["children"][0], value))

    def visit_function_expression(self, node: _Node, value: Any) -> Any:
        name = node["value"]
        arguments = [self.visit(child, value) for child in node["children"]]
        known: Any = self._library.FUNCTION_TABLE.get(name, {"signature": ()})
        for index, parameter in enumerate(known["signature"][: len(arguments)]):
            arguments[index] = _argument(arguments[index], parameter["types"])
        result = self._library.call_function(name, as_typed(arguments) if name == "type" else arguments)
        return Built(result, first_line(value)) if name == "merge" else result

    def _is_false(self, value: Any) -> bool:
        value = as_typed(value) if isinstance(value, Bare) else value
        return value is None or value is False or value in ("", [], {})


def _number(value: Any) -> Any:
    if isinstance(value, Bare) and _NUMBER.fullmatch(value):
        return int(value) if value.lstrip("+-").isdigit() else float(value)
    return value


def _like(value: Any, other: Any) -> Any:
    """The value, read as the type of the other one if it was written without quotes."""
    if not isinstance(value, Bare) or isinstance(other, str):
        return value
    if isinstance(other, bool) and not isinstance(value, Number):
        with suppress(ValueError):
            return as_flag(value)
    return None if is_null(value) else _number(value)


def _argument(value: Any, types: list[str]) -> Any:
    """The library tells types by their exact class."""
    if not types:
        return value
    if isinstance(value, dict):
        return dict(value)
    if isinstance(value, list):
        item_types = [kind.removeprefix("array-") for kind in types if kind.startswith("array-")]
        return [_argument(item, item_types) for item in value]
    value = _number(value) if "number" in types else value
    return str(value) if isinstance(value, str) else value
