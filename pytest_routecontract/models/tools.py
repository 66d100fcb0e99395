"""Tool definitions, as OpenAI, Anthropic, Gemini, Bedrock, Ollama and MCP write them."""

import contextlib
import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

from pydantic.alias_generators import to_camel

from .replies import Fields, api_fields, as_list, qualified_name

_NO_NAME = "a tool has no `name`. Write it as {name: …, description: …, parameters: …}"

# Keys are compared in snake case, since the SDKs write both spellings.
_WRAPPERS = ("function", "custom", "tool_spec")
_SCHEMA_KEYS = ("parameters", "input_schema", "parameters_json_schema", "params_json_schema")
_RESULT_KEYS = ("output_schema", "return_schema", "response", "response_json_schema")
_TOOLSETS = ("mcp", "mcp_server", "mcp_toolset", "stored_toolset")
_ITEMS_WITH_TOOLS = ("additional_tools", "tool_search_output")
_TOOL_KEYS = ("name", "description", *_WRAPPERS, *_SCHEMA_KEYS)


class Tool(NamedTuple):
    name: str
    description: str = ""
    schema: Fields | None = None
    """The JSON Schema of its arguments."""
    mutating: bool | None = None
    """What MCP's hints say, if they say anything."""
    strict: bool = False
    kind: Literal["function", "built-in", "toolset"] = "function"
    """A built-in tool is defined by the provider. A toolset, such as a hosted MCP server, does not list its tools."""
    unchecked: str | None = None
    """Why its arguments cannot be checked, though the definition describes them."""


def tools_of_request(body: Fields) -> list[Any]:
    """The tool definitions in the body of a request to a model, as they are written there."""
    fields = api_fields(body)
    holders = [fields, fields.get("tool_config"), fields.get("additional_model_request_fields")]  # Bedrock
    holders += [item for item in as_list(fields.get("input")) if api_fields(item).get("type") in _ITEMS_WITH_TOOLS]
    definitions = [tool for holder in holders for tool in as_list(api_fields(holder).get("tools"))]
    definitions += as_list(fields.get("functions"))
    for message in as_list(fields.get("messages")):
        for block in as_list(api_fields(message).get("content")):  # Anthropic's `tool_addition`
            definitions += as_list(api_fields(api_fields(block).get("tool")).get("definition"))
    # The provider may keep the tools, in Gemini's cache or in a stored prompt of OpenAI or Bedrock.
    is_stored = "cached_content" in fields or "prompt_variables" in fields or isinstance(fields.get("prompt"), dict)
    if is_stored and not definitions:
        return [{"type": "stored_toolset", "name": "the stored prompt"}]
    return definitions


def read_tools(definitions: Iterable[Any]) -> list[Tool]:
    """One definition may hold several tools, or none. It raises ValueError, with the remedy."""
    return [tool for definition in definitions for tool in _read_definition(api_fields(definition))]


def _read_definition(fields: Fields) -> list[Tool]:
    for key in _WRAPPERS:
        if isinstance(fields.get(key), Mapping):
            return [_function({**fields, **api_fields(fields[key])})]

    type_name = fields.get("type")
    if type_name == "namespace":
        tools = read_tools(fields.get("tools", ()))
        return [tool._replace(name=qualified_name(fields.get("name"), tool.name)) for tool in tools]
    if type_name in _TOOLSETS and fields.keys().isdisjoint(_SCHEMA_KEYS):
        name = fields.get("server_label") or fields.get("mcp_server_name") or fields.get("name") or type_name
        return [Tool(str(name), kind="toolset")]
    if "name" in fields:
        return [_function(fields)]
    if isinstance(type_name, str) and type_name not in ("function", "custom", "object"):
        return [Tool(type_name, kind="toolset" if "toolset" in type_name else "built-in")]
    return _read_group(fields)


def _read_group(fields: Fields) -> list[Tool]:
    """Gemini and Bedrock have no `type`. Each key says what its value is."""
    if not fields or not fields.keys().isdisjoint(_TOOL_KEYS):
        raise ValueError(_NO_NAME)
    tools: list[Tool] = []
    for key, value in fields.items():
        if key == "function_declarations":
            tools += [_function(api_fields(declaration), is_gemini=True) for declaration in as_list(value)]
        elif key == "mcp_servers":
            tools += [Tool(str(api_fields(server).get("name", key)), kind="toolset") for server in as_list(value)]
        elif key == "system_tool":
            tools.append(Tool(_name(api_fields(value)), kind="built-in"))
        elif not isinstance(value, Mapping) or not api_fields(value).keys().isdisjoint(_TOOL_KEYS):
            raise ValueError(_NO_NAME)
        elif key != "cache_point":
            tools.append(Tool(key, kind="built-in"))
    return tools


def _function(fields: Fields, *, is_gemini: bool = False) -> Tool:
    schema = _schema(fields, is_gemini)
    return Tool(
        name=_name(fields),
        description=str(fields.get("description", "")),
        schema=schema,
        mutating=_is_mutating({**fields, **api_fields(fields.get("annotations"))}),
        strict=fields.get("strict") is True,
        unchecked=_why_unchecked(fields) if schema is None else None,
    )


def _name(fields: Fields) -> str:
    name = fields.get("name")
    if not isinstance(name, str) or not name.strip():
        raise ValueError(_NO_NAME)
    return name.strip()


def _is_mutating(hints: Fields) -> bool | None:
    if hints.get("read_only_hint") is True:
        return False
    if hints.get("destructive_hint") is True or hints.get("read_only_hint") is False:
        return True
    return None


def _schema(fields: Fields, is_gemini: bool) -> Fields | None:
    key = next((key for key in _SCHEMA_KEYS if key in fields), None)
    if key is None:
        return None
    schema: Fields = fields[key]
    if not isinstance(schema, Mapping):
        raise ValueError("a tool's parameters are no JSON Schema. Write {type: object, properties: …}")
    if schema.keys() == {"json"}:  # Bedrock
        return _schema({key: schema["json"]}, is_gemini)
    if schema.get("type") == "OBJECT" or (is_gemini and key == "parameters"):
        schema = _from_gemini(schema)
    return schema


def _why_unchecked(fields: Fields) -> str | None:
    for key, value in fields.items():
        if key not in _RESULT_KEYS and isinstance(value, Mapping) and "properties" in value:
            return f"its schema is under the unknown key `{key}`. Rename that to `parameters`"
    return None


def _from_gemini(written: Any) -> Any:
    """Gemini's own kind of schema as a JSON Schema. It has types in capitals, `nullable`, and numbers as text."""
    if isinstance(written, list):
        return list(map(_from_gemini, written))
    if not isinstance(written, Mapping):
        return written
    schema: dict[str, Any] = {}
    for key, value in api_fields(written).items():
        if key in ("properties", "defs", "$defs") and isinstance(value, Mapping):
            schema[key] = {name: _from_gemini(part) for name, part in value.items()}
        elif key in ("ref", "$ref"):
            schema["$ref"] = value
        elif key == "type" and isinstance(value, str):
            if value.lower() != "type_unspecified":
                schema[key] = value.lower()
        else:
            schema[to_camel(key)] = _number(value) if key.startswith(("min_", "max_")) else _from_gemini(value)
    if schema.get("type") in ("integer", "number") and "enum" in schema:
        schema["enum"] = list(map(_number, as_list(schema["enum"])))
    return {"anyOf": [schema, {"type": "null"}]} if schema.pop("nullable", False) else schema


def _number(value: Any) -> Any:
    with contextlib.suppress(ValueError, TypeError):
        return json.loads(value)
    return value
