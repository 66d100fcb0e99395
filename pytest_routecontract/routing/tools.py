"""A set of tools, and checking a call against its tool's JSON Schema."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ..core.answers import Call, OfferedTools
from ..core.english import shortened
from ..core.errors import InputError, OwnCodeError, Place, private
from ..models.replies import Fields, as_list
from ..models.tools import Tool, read_tools
from .matchers import same_values


class Toolbox:
    """The tools that a router may call."""

    def __init__(
        self,
        entries: Sequence[tuple[Any, Place]] = (),
        registry: Path | str | None = None,
        *,
        mutating_by_default: bool = False,
    ) -> None:
        self.registry = registry
        """The file or the server that they are read from."""
        self.written = [written for written, _ in entries]
        """In the user's own shape, which is what a router gets."""
        self.tools: dict[str, Tool] = {}
        self.toolsets: list[str] = []
        """Such as a hosted MCP server. Its tools are not listed, so any name may be one of them."""
        self.places: dict[str, Place] = {}
        self._mutating_by_default = mutating_by_default
        for written, place in entries:
            try:
                tools = read_tools([written])
            except ValueError as error:
                raise InputError(place, f"in `tools`, {error}") from None
            for tool in tools:
                self._add(tool, place)

    def _add(self, tool: Tool, place: Place) -> None:
        self.places.setdefault(tool.name, place)
        if tool.kind == "toolset":
            self.toolsets.append(tool.name)
        elif self.tools.setdefault(tool.name, tool) != tool:
            raise InputError(place, f"two tools are named {private(tool.name)}. Rename one")

    def name_of(self, label: str) -> str:
        """The tool that a call with this label goes to: `web_search_call` goes to `web_search_preview`."""
        if label not in self.tools and label.endswith("_call"):
            for name, tool in self.tools.items():
                if tool.kind == "built-in" and name.startswith(label.removesuffix("_call")):
                    return name
        return label

    def has(self, label: str) -> bool:
        return bool(self.toolsets) or self.name_of(label) in self.tools

    @cached_property
    def mutating(self) -> frozenset[str]:
        """By MCP's hints."""
        names = []
        for name, tool in self.tools.items():
            if tool.mutating or (tool.mutating is None and self._mutating_by_default):
                names.append(name)
        return frozenset(names)

    def invalid_schemas(self) -> Iterator[InputError]:
        for name, tool in self.tools.items():
            problem = _why_no_schema(tool)
            if problem:
                message = f"the parameters of {private(name)} are no JSON Schema: {problem}. Correct that"
                yield InputError(self.places[name], message)

    def give_up_on_invalid_schemas(self) -> None:
        """For tools that the user does not write, one bad schema must not stop every case."""
        for name, tool in self.tools.items():
            problem = _why_no_schema(tool)
            if problem:
                self.tools[name] = tool._replace(schema=None, unchecked=f"its schema is not valid: {problem}")

    def not_checked(self) -> dict[str, str]:
        """By name, a sentence on each tool whose calls cannot be checked."""
        sentences = {}
        for name, tool in self.tools.items():
            if tool.unchecked:
                sentences[name] = f"the arguments of {name!r} are not checked, because {tool.unchecked}"
        for name in self.toolsets:
            sentences[name] = f"{name!r} does not list its tools, so their names and arguments are not checked"
        return sentences

    def is_default(self, tool: str, *names: str, value: Any) -> bool:
        """`names` lead to an argument, or to a field inside one."""
        with suppress(LookupError, AttributeError, TypeError):  # the check `schema` reports a schema that is broken
            root = schema = self.tools[tool].schema or {}
            for name in names:
                schema = _properties(schema, root)[name]
            return any(same_values(part.get("default"), value) for part in _branches(schema, root))
        return False

    def violations(self, call: Call, deferred: Collection[str]) -> Iterator[tuple[str, str]]:
        """Each argument that breaks the schema, and how."""
        tool = self.tools.get(call.intent)
        if tool is None or not tool.schema:
            return
        try:
            errors = list(_validator(_as_text(tool)).iter_errors(dict(call.slots)))
        except Exception as error:  # jsonschema trusts its schema, and raises whatever a bad one leads to
            cause = _why_no_schema(tool) or shortened(str(error), 200)
            problem = f"the schema of {private(tool.name)} cannot be used: {cause}. Correct it"
            raise OwnCodeError(f"{self.places[tool.name]}: {problem}.") from None

        for found in errors:
            how = shortened(found.message, 300)
            path = found.json_path.removeprefix("$").removeprefix(".")
            for name in _arguments_in(found, call.slots):
                if name in call.slots or name not in deferred:
                    yield name, f"{path}: {how}" if path else how


# JSON Schema


def _as_text(tool: Tool) -> str:
    """What the caches go by, since an agent may offer the same tools in another order for each case."""
    return json.dumps(tool.schema, default=str)


@lru_cache(maxsize=4096)
def _validator(text: str) -> Any:
    from referencing import Registry

    schema = json.loads(text)
    validator = _with_unicode_patterns(_dialect(schema))
    schema.pop("$schema", None)  # with it, a `$ref` to the root would go back to jsonschema's own validator
    return validator(schema, registry=Registry())  # with a registry of its own, it fetches no `$ref` from the network


def _dialect(schema: Fields) -> Any:
    from jsonschema import Draft202012Validator, validators

    return validators.validator_for(schema, Draft202012Validator)


@cache
def _with_unicode_patterns(dialect: Any) -> Any:
    from jsonschema import ValidationError, validators

    def pattern(validator: Any, written: str, instance: Any, schema: Any) -> Iterator[ValidationError]:
        if isinstance(instance, str) and not _compiled(written).search(instance):
            yield ValidationError(f"{instance!r} does not match {written!r}")

    extend: Any = validators.extend
    return extend(dialect, {"pattern": pattern})


def _compiled(pattern: str) -> Any:
    r"""A schema's patterns are JavaScript's. Python's `re` knows neither \p{L} nor (?<name>…)."""
    import regex

    try:
        return regex.compile(pattern)
    except regex.error as error:
        raise ValueError(str(error)) from None


def _why_no_schema(tool: Tool) -> str | None:
    return _problem_of_schema(_as_text(tool)) if tool.schema else None


@lru_cache(maxsize=4096)
def _problem_of_schema(text: str) -> str | None:
    from jsonschema import FormatChecker, SchemaError

    schema = json.loads(text)
    formats = FormatChecker(())
    formats.checks("regex", raises=ValueError)(lambda value: not isinstance(value, str) or bool(_compiled(value)))
    try:
        _dialect(schema).check_schema(schema, format_checker=formats)
    except SchemaError as error:
        return f"at {error.json_path}, {shortened(error.message, 200)}"
    return None


def _arguments_in(error: Any, slots: Fields) -> list[str]:
    if error.path:
        return [str(error.path[0])]
    if error.validator == "required":
        return [name for name in error.validator_value if name not in slots and repr(name) in error.message]
    return ["(arguments)"]


class Argument(NamedTuple):
    """What a schema allows for an argument, apart from null. Either is empty if the schema does not say."""

    types: frozenset[str]
    choices: tuple[Any, ...]
    """Its enum, or that of its items."""


def arguments_of(tool: Tool) -> dict[str, Argument]:
    root = tool.schema or {}
    return {name: _argument(schema, root) for name, schema in _properties(root, root).items()}


def _properties(schema: Any, root: Fields) -> dict[str, Any]:
    return {name: one for part in _with_items(schema, root) for name, one in part.get("properties", {}).items()}


def _argument(schema: Any, root: Fields) -> Argument:
    types = frozenset(name for branch in _branches(schema, root) for name in as_list(branch.get("type")))
    choices = [choice for part in _with_items(schema, root) for choice in (*part.get("enum", ()), part.get("const"))]
    return Argument(types - {"null"}, tuple(choice for choice in choices if choice is not None))


def _with_items(schema: Any, root: Fields) -> Iterator[Fields]:
    for branch in _branches(schema, root):
        yield branch
        yield from _branches(branch.get("items"), root)


def _branches(schema: Any, root: Fields, followed: tuple[str, ...] = ()) -> Iterator[Fields]:
    """The schema, and each one that it refers to or combines."""
    if not isinstance(schema, Mapping):
        return
    yield schema
    for key in ("anyOf", "oneOf", "allOf"):
        for part in schema.get(key, ()):
            yield from _branches(part, root, followed)
    reference = schema.get("$ref", "")
    if reference.startswith("#/") and reference not in followed:
        target: Any = root
        for key in reference.split("/")[1:]:
            target = target.get(key) if isinstance(target, Mapping) else None
        yield from _branches(target, root, (*followed, reference))


# The tools that a router's requests offered


class OfferedToolbox(Toolbox):
    """It keeps only names and schemas. A description is a part of the prompt, and a hosted server has headers."""

    def __init__(self, definitions: Iterable[Any], place: Place) -> None:
        by_name = {}
        for definition in definitions:
            tools = [Tool("a definition that cannot be read", kind="toolset")]
            with suppress(ValueError):
                tools = read_tools([definition])
            by_name.update({tool.name: tool for tool in tools})
        super().__init__()
        for tool in by_name.values():
            self._add(tool, place)
        self.give_up_on_invalid_schemas()
        self.stored = OfferedTools(map(_definition, by_name.values()))
        """What an observation keeps."""


def _definition(tool: Tool) -> dict[str, Any]:
    if tool.kind == "toolset":
        return {"type": "mcp", "server_label": tool.name}
    if tool.kind == "built-in":
        return {"type": tool.name}
    if tool.schema is None:
        return {"name": tool.name}
    return {"name": tool.name, "parameters": tool.schema}
