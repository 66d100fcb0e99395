"""How the tools that a router's requests offered to its model differ from those that the suite names."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..core.checks import CLARIFY, NO_CALL, GateResult, calls_in
from ..core.english import counted, listing
from ..core.errors import suggest
from ..core.metrics import Results
from ..models.tools import Tool
from .expectations import Expectations, executable_in
from .tools import Toolbox, arguments_of


def judge_offered_tools(suite: Expectations, results: Results) -> GateResult:
    """After a hand-off a request has other tools, so only a whole run shows that one is never offered."""
    executable = map(suite.toolbox.name_of, executable_in(results))
    found = _difference(suite.toolbox, suite.offered_in(results), set(executable))
    needs = [(results.router, case_id) for case_id in suite.written]
    result = GateResult("tools", results.router, "", "passed", "", needs=needs)

    if found.added or found.changed or (found.absent and _is_whole(suite, results)):
        return result._replace(status="failed", summary=f"{found}. Correct `tools`, or the agent")
    if found.absent:
        summary = f"not every case was answered, and no request offered {listing(found.absent)}"
        return result._replace(status="skipped", summary=summary)
    return result._replace(summary=f"the requests offer the suite's {counted(len(suite.toolbox.tools), 'tool')}")


def names_not_offered(suite: Expectations, results: Results) -> Iterator[str]:
    """With no `tools` in the suite, only the requests can show that a name is misspelt."""
    if not _is_whole(suite, results):
        return
    offers = suite.offered_in(results)
    tools = {name for toolbox in offers for name in toolbox.tools}
    answered = set()  # another stage of a cascade may have labels that are no tools
    for verdicts in results.verdicts:
        for verdict in verdicts:
            answered.update(calls_in(verdict.label))

    for name in sorted({*suite.spec.mutating, *suite.expected_labels} - answered):
        if any(toolbox.has(name) for toolbox in offers):
            continue
        problem = f"{name!r}, which is none of the offered tools"
        if name in suite.spec.mutating:
            yield f"`mutating` lists {problem}, so it guards nothing. {suggest(name, tools)}"
        if name in suite.expected_labels:
            yield f"a case expects {problem}. {suggest(name, [*tools, NO_CALL, CLARIFY])}"


def _is_whole(suite: Expectations, results: Results) -> bool:
    has_errors = any(verdict.errored for verdicts in results.verdicts for verdict in verdicts)
    return len(results.cases) == len(suite.written) and not has_errors


class _Difference(NamedTuple):
    """How the tools that requests offered differ from those that the suite lists."""

    added: list[str]
    absent: list[str]
    changed: list[str]

    def __str__(self) -> str:
        parts = []
        if self.added:
            parts.append(f"the requests offer {listing(self.added)}, which `tools` does not list")
        if self.absent:
            parts.append(f"`tools` lists {listing(self.absent)}, which the requests do not offer")
        if self.changed:
            parts.append(f"the arguments of {listing(self.changed)} are not the same in the requests as in `tools`")
        return "; ".join(parts)


def _difference(listed: Toolbox, offers: Sequence[Toolbox], left_out: Collection[str] = ()) -> _Difference:
    """Frameworks rewrite a schema on its way, so only the names, types and enums of its arguments are compared."""
    offered, changed = set(), set()
    for toolbox in offers:
        for name, tool in toolbox.tools.items():
            offered.add(name)
            if name in listed.tools and not _have_same_arguments(listed.tools[name], tool):
                changed.add(name)
    added = offered - listed.tools.keys() - set(left_out)
    absent = listed.tools.keys() - offered - set(left_out)
    if listed.toolsets:
        added = set()
    if any(toolbox.toolsets for toolbox in offers):
        absent = set()
    return _Difference(sorted(added), sorted(absent), sorted(changed))


def _have_same_arguments(one: Tool, other: Tool) -> bool:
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
    return {json.dumps(value, sort_keys=True).strip('"') for value in values}
