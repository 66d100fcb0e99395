"""The `tools` key: a list, or the files, the Python name or the MCP server where the application keeps its tools."""

import inspect
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from ..core.errors import InputError, Place
from ..core.plain import plain
from ..core.secrets import redact
from ..core.spec import McpServer
from ..sources.documents import read_field
from ..sources.files import Reference, find_files, reference
from ..sources.python_code import file_named_in, load_value, names_code
from ..sources.untyped import as_text, as_typed, items, locate, validate
from .skills import read_skill

_Entry = tuple[Any, Place]


class ListedTools(NamedTuple):
    entries: list[_Entry]
    """Each definition as plain JSON, and where it is written."""
    registry: Path | str | None = None
    """The file or the server that has them, unless the suite itself does."""
    is_live: bool = False


def runs_code(written: Any) -> bool:
    return (isinstance(written, dict) and "mcp" in written) or (isinstance(written, str) and names_code(written))


def list_tools(written: Any, place: Place) -> ListedTools:
    if isinstance(written, tuple):  # a case's own, which are typed already
        return ListedTools([(tool, place) for tool in written])
    if isinstance(written, list):
        return ListedTools([_typed(*entry) for entry in items(written, place)])
    if not runs_code(written):
        listed = _from_files(reference(Reference, written, place), place)
    elif isinstance(written, str):
        listed = _from_python(written, place)
    else:
        listed = _from_server(validate(McpServer, as_text(written), written, place), place)
    if not listed.entries:
        remedy = "Add some, or give `tools` a `field:` that leads to them in its file"
        raise InputError(place, f"`tools` leads to no tools that a model may call. {remedy}")
    return listed


def _typed(written: Any, place: Place) -> _Entry:
    try:
        return as_typed(written), place
    except ValueError as error:
        raise InputError(place, f"in `tools`, {error}") from None


# Files


def _from_files(source: Reference, place: Place) -> ListedTools:
    files = find_files(source.pattern, place)
    entries: list[_Entry] = []
    for file in files:
        if file.suffix.lower() == ".md" and source.format is None:
            entries += [(tool, Place(file, 1)) for tool in read_skill(file, source.encoding)]
        elif source.format_of(file) in ("json", "yaml"):
            for value, value_place in read_field(file, source):
                entries += _listed(value, value_place)
        else:
            raise InputError(file, "tools are kept in JSON, YAML or SKILL.md files. Save them as one of those")
    registry = files[0] if len(files) == 1 else source.pattern
    return ListedTools([_typed(*entry) for entry in entries], registry)


def _listed(value: Any, place: Place) -> list[_Entry]:
    """A request has its list under `tools` or `toolConfig.tools`, and an MCP server's reply under `result.tools`."""
    for key in ("result", "toolConfig", "tools"):
        if not isinstance(value, dict) or key not in value or value.get("type") == "namespace":
            continue
        if key == "toolConfig" and "tools" in value:  # Gemini's has only settings
            continue
        value, place = value[key], locate(value, [key], place)
    return [] if value is None else items(value, place)


# A Python name


def _from_python(name: str, place: Place) -> ListedTools:
    value = load_value(name, place)
    # An MCP reply, a request and an agent have them under `tools`.
    value = value.get("tools", value) if isinstance(value, Mapping) else getattr(value, "tools", value)
    if isinstance(value, Mapping):
        value = value.values()
    if not isinstance(value, Iterable) or isinstance(value, str | bytes):
        remedy = "Name a list of tools, or a function that returns one"
        raise InputError(place, f"{name} gives a {type(value).__name__}. {remedy}")

    entries = []
    for number, tool in enumerate(value, 1):
        try:
            entries.append((plain(_definition(tool)), place))
        except Exception as error:  # a framework's own properties run here
            remedy = "Give it as {'name': …, 'description': …, 'parameters': …}"
            raise InputError(place, f"cannot read tool {number} of {name}: {redact(str(error))}. {remedy}") from None
    return ListedTools(entries, file_named_in(name, place))


def _definition(tool: Any) -> Any:
    """A framework's tool as a mapping that `models/tools.py` reads."""
    if isinstance(tool, Mapping):
        return tool
    if isinstance(tool, str):
        return {"name": tool}
    if inspect.isroutine(tool):
        parameters = TypeAdapter(tool).json_schema()
        return {"name": tool.__name__, "description": inspect.getdoc(tool) or "", "parameters": parameters}

    tool = getattr(tool, "tool_def", tool)  # pydantic-ai
    # These are of pydantic-ai, the OpenAI Agents SDK and LangChain.
    for attribute in ("parameters_json_schema", "params_json_schema", "tool_call_schema"):
        schema = getattr(tool, attribute, None)
        if schema is not None:
            if isinstance(schema, type):
                schema = TypeAdapter(schema).json_schema()
            return {"name": tool.name, "description": tool.description or "", "parameters": schema}
    if hasattr(tool, "to_mcp_tool"):  # FastMCP
        tool = tool.to_mcp_tool()
    if hasattr(tool, "model_dump") and not isinstance(tool, type):
        return tool.model_dump(mode="json", by_alias=True, exclude_none=True)
    raise TypeError(f"it is a {type(tool).__name__}")


# An MCP server

_URL = re.compile("https?://", re.IGNORECASE)


def _from_server(server: McpServer, place: Place) -> ListedTools:
    try:
        from ..models import mcp_server
    except ImportError:
        remedy = "Install it: pip install 'pytest-routecontract[mcp]'"
        raise InputError(place, f"`mcp` needs version 2 of the MCP SDK. {remedy}") from None

    folder = place.file.parent.resolve()
    try:
        tools = mcp_server.list_tools(_url_or_command(server.mcp, folder), folder, server.timeout)
    except (mcp_server.ServerError, ValueError) as error:
        problem = redact(f"the MCP server {' '.join(server.mcp)!r} {error}")
        remedy = "Check that it runs by itself, from the suite's folder"
        if _URL.match(server.mcp[0]):
            remedy = "Give its Streamable HTTP URL, which often ends in /mcp. The older SSE transport is not supported"
        raise InputError(place, f"{problem}. {remedy}") from None
    return ListedTools([(tool, place) for tool in tools], "the MCP server's tools", is_live=True)


def _url_or_command(written: Sequence[str], folder: Path) -> str | Sequence[str]:
    """A command may be written as one line."""
    first = written[0]
    if len(written) > 1:
        return written
    if _URL.match(first):
        return first
    return written if (folder / first).is_file() else shlex.split(first)
