"""How the tools that a router's requests offered to its model differ from those that the suite names."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..core.checks import GateResult
from ..core.english import counted, listing
from ..core.metrics import Results
from ..models.tools import Tool
from .expectations import Expectations, executable_in
from .label_field import replaced_in
from .matchers import exactly
from .tools import Toolbox, arguments_of


def judge_offered_tools(suite: Expectations, results: Results, offers: Sequence[Toolbox]) -> GateResult:
    offered = [tool for toolbox in offers for tool in toolbox.tools.values()]
    listed, replaced = suite.toolbox.tools, replaced_in(offers)
    if replaced:  # the suite's labels stand for the tools that have the field with the label
        labels = {tool.name: tool for tool in reversed(offered) if tool.name in suite.listed_labels}
        listed = {name: tool for name, tool in (labels | listed).items() if name not in replaced}
    names, executable = {tool.name for tool in offered}, set(map(suite.toolbox.name_of, executable_in(results)))
    added = names - listed.keys() - executable
    absent = listed.keys() - names - executable
    changed = {tool.name for tool in offered if not _have_same_arguments(listed.get(tool.name, tool), tool)}
    is_absent = absent and not any(toolbox.toolsets for toolbox in offers)

    problems = []
    if added and not suite.toolbox.toolsets:
        problems.append(f"the requests offer {listing(sorted(added))}, which `tools` does not list")
    if is_absent and suite.is_whole(results):
        problems.append(f"`tools` lists {listing(sorted(absent))}, which the requests do not offer")
    if changed:
        problems.append(f"the arguments of {listing(sorted(changed))} are not the same in the requests as in `tools`")

    needs = [(results.router, case_id) for case_id in suite.written]
    result = GateResult("tools", results.router, "", "passed", "", needs=needs)
    if problems:
        return result._replace(status="failed", summary=f"{'; '.join(problems)}. Correct `tools`, or the agent")
    if is_absent:
        summary = f"not every case was answered, and no request offered {listing(sorted(absent))}"
        return result._replace(status="skipped", summary=summary)
    return result._replace(summary=f"the requests offer the suite's {counted(len(listed), 'tool')}")


def _have_same_arguments(one: Tool, other: Tool) -> bool:
    """Frameworks rewrite a schema on its way, so only the names, types and enums of its arguments are compared."""
    if one.schema is None or other.schema is None:
        return True
    ours, theirs = arguments_of(one), arguments_of(other)
    if ours.keys() != theirs.keys():
        return False
    for name, argument in ours.items():
        rival = theirs[name]
        if argument.types and rival.types and argument.types != rival.types:
            return False
        if argument.choices and rival.choices and _as_texts(argument.choices) != _as_texts(rival.choices):
            return False
    return True


def _as_texts(values: Iterable[Any]) -> set[str]:
    return {exactly(value).strip('"') for value in values}
