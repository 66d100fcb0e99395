"""What can be found wrong with a routing suite without running a router."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..core.checks import CLARIFY, Lint
from ..core.english import as_json, listing
from ..core.errors import Place
from ..core.folding import comparable
from ..suites.lint import alike, duplicate, name_of
from .calls import ANY_OTHER
from .cases import ENOUGH_CASES, RoutingCase
from .expectations import Expectations
from .heldout import describe, suite_leaks
from .matchers import same_values
from .tools import arguments_of


def lint_routing(suite: Expectations, root: Path) -> Iterator[Lint]:
    yield from _same_inputs(suite)
    for leak in suite_leaks(suite, root):
        place = "" if suite.spec.sealed else f"{suite.places[leak.case.id]}: "
        yield Lint("leak", suite.spec.heldout.on_leak == "fail", place + describe(leak, suite))
    for case in suite.written.values():
        reason = suite.why_unanswerable(case)
        if reason:
            yield Lint("retired label", True, f"{suite.places[case.id]}: {reason}")
    for toolbox in dict.fromkeys(suite.own_tools.values()):
        yield from (Lint("schema", True, str(error)) for error in toolbox.invalid_schemas())
    yield from _thin_intents(suite)
    yield from _drift(suite)


def _same_inputs(suite: Expectations) -> Iterator[Lint]:
    def folded_inputs(case: RoutingCase) -> Mapping[str, Any]:
        return case.inputs() | {"text": comparable(case.text), "tools": case.tools}

    for group in alike(suite.written.values(), folded_inputs):
        if len({suite.expected(case) for case in group}) == 1:
            yield duplicate(group, suite)
        elif not any(case.only_forbids for case in group) or _no_answer_passes(group, suite):
            yield _two_labels(group, suite)


def _two_labels(group: list[RoutingCase], suite: Expectations) -> Lint:
    # A question mark can change the intent, so only the very same input is a contradiction.
    impossible = any(_no_answer_passes(same, suite) for same in alike(group, RoutingCase.inputs))
    labels = listing(f"{suite.expected(case)!r} at {suite.places[case.id]}" for case in group)
    remedy = "No router can pass both. Relabel one" if impossible else "See that this is meant"
    message = f"{suite.places[group[0].id]}: the input of {name_of(group[0], suite)} is {labels}. {remedy}"
    return Lint("two labels", impossible, message)


def _no_answer_passes(cases: list[RoutingCase], suite: Expectations) -> bool:
    candidates: set[str] = set()
    for case in cases:
        candidates.update(map(suite.expected, case.right_answers), map(suite.canonical, case.tolerated))
    if not all(case.only_forbids for case in cases):
        candidates.discard(ANY_OTHER)
    return not any(all(suite.accepts(case, label) for case in cases) for label in candidates)


def _thin_intents(suite: Expectations) -> Iterator[Lint]:
    counts = Counter(dict.fromkeys(suite.without_a_case(suite.labels if suite.registry else suite.toolbox.tools), 0))
    for case in suite.written.values():
        # A case that brings its own tools is not one of many for a label.
        if case.tools is None and not case.only_forbids and not suite.should_ask(case):
            counts.update({call.intent for call in case.calls or ()} or [suite.expected(case)])
    fewest_first = sorted(sorted(counts), key=counts.__getitem__)
    thin = [f"{label} ({counts[label]})" for label in fewest_first if counts[label] < ENOUGH_CASES]
    if thin:
        message = f"under {ENOUGH_CASES} cases say little of an intent. Add some for {listing(thin)}"
        yield Lint("few cases", False, f"{Place(suite.path)}: {message}")


def _drift(suite: Expectations) -> Iterator[Lint]:
    """Labels that the cases and the seeds don't agree on."""
    seeded = {seed.label for seed in suite.seeds if seed.label}
    for problem, labels in (
        ("cases have a label that no seed has", suite.expected_labels - seeded),
        ("seeds have a label that no case has", suite.without_a_case(seeded - {CLARIFY})),
    ):
        if seeded and labels:
            yield Lint("label drift", False, f"{Place(suite.path)}: {problem}: {listing(sorted(labels))}")


# Arguments that no case expects


def unexpected_arguments(suite: Expectations) -> Iterator[str]:
    """Of the tools that some case expects. Any other tool has no case at all."""
    expected: dict[str, list[Mapping[str, Any]]] = defaultdict(list)
    for case in suite.written.values():
        for action in case.expected_actions:
            expected[action.intent].append(action.slots)

    tools = suite.toolbox.tools
    for name in sorted(tools.keys() & expected.keys()):
        for argument, allowed in arguments_of(tools[name]).items():
            values = list(_single_values([slots.get(argument) for slots in expected[name]]))
            unexpected = [one for one in allowed.choices if not any(same_values(one, value) for value in values)]
            if all(slots.get(argument) is None for slots in expected[name]):
                yield f"{name}.{argument}"
            elif unexpected:
                yield f"{name}.{argument} = {listing(map(as_json, unexpected))}"


def _single_values(expected: Any) -> Iterator[Any]:
    """Those that are written out, in lists and matchers too. `*` accepts every choice, and so expects none of them."""
    if isinstance(expected, list | dict):
        for item in expected.values() if isinstance(expected, dict) else expected:
            yield from _single_values(item)
    else:
        yield expected
