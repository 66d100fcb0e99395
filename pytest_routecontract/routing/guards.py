"""A name in `mutating`, `forbidden`, `tolerated` or `extra_calls` must be a label or a tool, or it does nothing.

Where the suite declares its labels or tools, that is checked when it is loaded. Otherwise a whole run tells them.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from ..core.checks import GateResult, calls_in
from ..core.english import listing
from ..core.errors import InputError, Place, Where, suggest
from ..core.metrics import Results
from ..core.spec import fixture_of
from .cases import ANY_INTENT, Guard, RoutingCase, RoutingSpec
from .expectations import Expectations, executable_in
from .label_field import replaced_in
from .labels import is_mistaken_for
from .tools import Toolbox


def read_guards(
    spec: RoutingSpec,
    cases: Mapping[str, RoutingCase],
    places: Mapping[str, Place],
    where: Where,
    known: Collection[str],
) -> Iterator[Guard]:
    def named(key: str, written: Sequence[str]) -> Iterable[str]:
        return () if key == "extra_calls" and written in (("fail",), ("ignore",)) else written

    have_tools = bool(cases) and all(case.tools is not None for case in cases.values())
    for key in ("mutating", "extra_calls"):
        for index, name in enumerate(named(key, getattr(spec, key))):
            yield Guard(key, name, where(key, index), have_tools)
    for name in spec.request.by_intent if spec.request else ():
        if name != ANY_INTENT:
            yield Guard("by_intent", name, where("request", "by_intent", name), have_tools)
    for case in cases.values():
        for key in ("forbidden", "tolerated", "extra_calls"):
            for label in named(key, getattr(case, key) or ()):
                names = [label] if label in known else calls_in(label)  # one label may be "Returns + Exchanges"
                yield from (Guard(key, name, places[case.id], case.tools is not None) for name in names)


def check_declared_guards(suite: Expectations, labels: Collection[str]) -> None:
    """`labels` are those of the key `labels`. If an expected label has left a registry, its cases say so."""
    guards = [guard for guard in suite.guards if suite.declared_labels or guard.has_own_tools]
    toolboxes = dict.fromkeys([suite.toolbox, *suite.own_tools.values()])
    for error in _unknown(guards, {*labels, *suite.tested_labels}, toolboxes):
        raise error


def judge_guards(suite: Expectations, router: str, everyone: Sequence[Results]) -> Iterator[GateResult | str]:
    """A name may be that of any of the suite's routers, so it takes all their answers to tell."""
    offers = [toolbox for run in everyone for toolbox in suite.offered_in(run)]
    replaced = replaced_in(offers)  # they may be declared, but their calls have other labels
    guards = [one for one in suite.guards if one.name in replaced or not (suite.declared_labels or one.has_own_tools)]
    have_all_run = {fixture_of(run.router) for run in everyone} == set(suite.routers)
    if not (guards and have_all_run and all(map(suite.is_whole, everyone))):
        return

    known = set(suite.control_labels)
    for run in everyone:
        known.update(executable_in(run), (call.intent for call in suite.calls_made(run.replies)))
    if not offers or any(toolbox.toolsets for toolbox in offers):
        # Nothing lists all of the router's labels, and it may well have one that no case expects.
        known.update(suite.tested_labels, *(toolbox.tools for toolbox in offers))
        offers = []
        if any(guard.name not in known for guard in guards):
            known.update(seed.label for seed in suite.seeds if seed.label)
        unseen = set(suite.spec.mutating) - known
        guards = [*_mistaken(guards, known), *(guard for guard in guards if guard.name in replaced)]
        if unseen and not guards:
            yield f"no case expects {listing(sorted(unseen))}, which `mutating` has. To have it checked, add `labels`"

    errors = _unknown(guards, known, offers)
    if errors:
        remedy = "If the router does have it, list all its labels in `labels`"
        needs = [(run.router, case_id) for run in everyone for case_id in suite.written]
        result = GateResult("guards", router, "", "failed", f"{errors[0]} {remedy}", needs=needs)
        vague = f"{errors[0].place}: a name here is no known label or tool. {remedy}"
        yield result._replace(details=list(map(str, errors[1:])), without_cases=vague)


def _mistaken(guards: Sequence[Guard], labels: set[str]) -> Iterator[Guard]:
    """Those that look like an attempt to write a label which their key does not have."""
    first = {(guard.key, guard.name): guard for guard in reversed(guards)}
    for (key, name), guard in reversed(first.items()):
        if name not in labels and any(is_mistaken_for(name, one) for one in labels if (key, one) not in first):
            yield guard


def _unknown(guards: Iterable[Guard], labels: set[str], toolboxes: Collection[Toolbox]) -> list[InputError]:
    """One for each name that is neither a label nor a tool, at its first place."""
    kinds = {name: tool.kind for toolbox in toolboxes for name, tool in toolbox.tools.items()}
    errors = {}
    for key, name, place, _ in guards:
        if name in labels or name in errors:
            continue
        if kinds.get(name) == "built-in":
            problem = f"`{key}` has the built-in tool {name!r}. Name its call, such as `shell_call`."
            errors[name] = InputError(place, problem)
        elif name not in kinds and not any(toolbox.has(name) for toolbox in toolboxes):
            problem = f"`{key}` has {name!r}, which is no known label or tool, so it does nothing"
            errors[name] = InputError(place, f"{problem}. {suggest(name, labels | kinds.keys())}")
    return list(errors.values())
