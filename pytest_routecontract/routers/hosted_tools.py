"""The tools that a provider runs itself. Once a request that offers one is sent, nothing here can stop that tool.

The tools that the agent runs are listed. A tool of any other type counts as the provider's.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ..models.replies import Fields, api_fields, as_list
from ..models.tools import tools_of_request

_RUN_BY_THE_AGENT = {
    *("function", "custom", "apply_patch", "local_shell", "computer", "computer_use"),  # OpenAI
    *("bash", "text_editor", "memory", "wait", "computer_toolset", "browser_toolset"),  # Anthropic
    *("function_declarations", "tool_spec", "cache_point"),  # Gemini and Bedrock
}
_VERSION = re.compile(r"(_preview)?(_\d+)*$")
# Most calls are named after their tool, as `web_search_call` is. These are not.
_TOOL_OF_CALL = {
    "executable_code": "code_execution",
    "bash_code_execution": "code_execution",
    "text_editor_code_execution": "code_execution",
    "google_search_web": "google_search",
    "google_search_image": "google_search",
    "program": "programmatic_tool_calling",
}


def hosted_tools_outside(execute: Collection[str], body: Mapping[str, Any]) -> list[str]:
    """The tools and servers that this request lets the provider run with no approval, and that are not in `execute`."""
    names = [str(api_fields(server).get("name")) for server in as_list(body.get("mcp_servers"))]
    if body.get("web_search_options") is not None:
        names.append("web_search")
    for definition in tools_of_request(body):
        names += _hosted_in(api_fields(definition), execute)
    allowed = {*execute, *map(_without_version, execute)}
    return [name for name in dict.fromkeys(names) if name not in allowed]


def is_hosted_call_in(execute: Collection[str], call_name: str) -> bool:
    tool = call_name.lower().removesuffix("_call")
    return _TOOL_OF_CALL.get(tool, tool) in map(_without_version, execute)


def _without_version(type_name: str) -> str:
    return _VERSION.sub("", type_name)


def _hosted_in(tool: Fields, execute: Collection[str]) -> Iterator[str]:
    if "type" not in tool:
        if tool.keys().isdisjoint(("name", "function")):
            yield from _hosted_in_group(tool)
        return
    tool_type = _without_version(str(tool["type"]))
    if tool_type == "namespace":
        for inner in as_list(tool.get("tools")):
            yield from _hosted_in(api_fields(inner), execute)
    elif tool_type == "mcp":
        if not _needs_approval(tool, execute):
            yield str(tool.get("server_label"))
    elif not _is_run_by_the_agent(tool_type, tool):
        yield str(tool.get("name") or tool.get("mcp_server_name") or tool_type)


def _hosted_in_group(group: Fields) -> Iterator[str]:
    """Gemini and Bedrock have no `type`. Each key says what its value is."""
    for key, value in group.items():
        if key in ("mcp_servers", "system_tool"):
            yield from (str(api_fields(one).get("name", key)) for one in as_list(value))
        elif key not in _RUN_BY_THE_AGENT:
            yield key


def _is_run_by_the_agent(tool_type: str, tool: Fields) -> bool:
    if tool_type == "shell":
        return api_fields(tool.get("environment")).get("type") in (None, "local")
    return tool_type in _RUN_BY_THE_AGENT or tool.get("execution") == "client"


def _needs_approval(server: Fields, execute: Collection[str]) -> bool:
    """Whether each tool of one of OpenAI's MCP servers either waits for approval or is in `execute`."""
    approval = server.get("require_approval", "always")
    if approval == "always":
        return True
    if approval == "never":
        unapproved = server.get("allowed_tools")
    else:
        unapproved = api_fields(approval).get("never")
    if isinstance(unapproved, Mapping):
        unapproved = api_fields(unapproved).get("tool_names")
    return isinstance(unapproved, list) and bool(unapproved) and all(name in execute for name in unapproved)
