"""What can be found wrong with a routing suite without running a router."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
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
from .matchers import Matching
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
    yield from _tools_without_a_case(suite)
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


def _tools_without_a_case(suite: Expectations) -> Iterator[Lint]:
    """These are not among the suite's notes, since a run reports them as unguarded."""
    untested = suite.without_a_case(suite.labels if suite.registry else suite.toolbox.tools)
    if untested:
        yield Lint("note", False, f"{Place(suite.path)}: declared, but no case expects it: {listing(untested)}")


def _thin_intents(suite: Expectations) -> Iterator[Lint]:
    counts = Counter[str]()
    for case in suite.written.values():
        # A case that brings its own tools is not one of many for a label.
        if case.tools is None and not case.only_forbids and not suite.should_ask(case):
            counts.update({call.intent for call in case.calls or ()} or [suite.expected(case)])
    thin = [f"{label} ({number})" for label, number in sorted(counts.items()) if number < ENOUGH_CASES]
    if thin:
        message = f"under {ENOUGH_CASES} cases say little of an intent. Add some for {listing(thin)}"
        yield Lint("few cases", False, f"{Place(suite.path)}: {message}")


def _drift(suite: Expectations) -> Iterator[Lint]:
    """Labels that the cases, the seeds and `labels` don't agree on."""
    tested: dict[str, Place] = {}
    for case in suite.written.values():
        for action in case.calls or [case]:
            if action.intent:
                tested.setdefault(action.intent, suite.places[case.id])
    seeded = {seed.label: seed.place for seed in reversed(suite.seeds) if seed.label}
    implied = {*suite.control_labels, CLARIFY}
    unseeded = tested.keys() - seeded.keys() - implied if seeded else set()
    undeclared = {label for label in seeded if not suite.allows(label)}
    for problem, labels, places in (
        ("cases have a label that no seed has", unseeded, tested),
        ("seeds have a label that is not in `labels`", undeclared, seeded),
        ("seeds have a label that no case has", seeded.keys() - tested.keys() - implied - undeclared, seeded),
    ):
        if labels:
            yield Lint("label drift", False, f"{places[min(labels)]}: {problem}: {listing(sorted(labels))}")


# Arguments that no case expects


def unexpected_arguments(suite: Expectations) -> Iterator[str]:
    """Of the tools that some case expects. Any other tool has no case at all."""
    tools = suite.toolbox.tools

    expected: dict[str, list[Mapping[str, Any]]] = defaultdict(list)
    for case in suite.written.values():
        for answer in suite.right_answers(case):
            for call in answer.calls:
                expected[call.intent].append(call.written)
        for step in case.sequence:
            expected[step.intent].append(step.slots)

    for name in sorted(tools.keys() & expected.keys()):
        for argument, allowed in arguments_of(tools[name]).items():
            values = [slots[argument] for slots in expected[name] if slots.get(argument) is not None]
            if not values:
                yield f"{name}.{argument}"
                continue
            unexpected = _unexpected_choices(allowed.choices, values)
            if unexpected:
                yield f"{name}.{argument} = {listing(map(as_json, unexpected))}"


def _unexpected_choices(choices: Sequence[Any], expected: Sequence[Any]) -> tuple[Any, ...]:
    """`*` accepts every choice, and so expects none of them."""
    matchers = [Matching().matcher(value) for value in _single_values(expected) if value != "*"]
    return tuple(choice for choice in choices if not any(matches(choice) for matches in matchers))


def _single_values(expected: Any) -> Iterator[Any]:
    """The items of lists too, for an argument that is a list of choices."""
    if isinstance(expected, list):
        for item in expected:
            yield from _single_values(item)
    elif isinstance(expected, Mapping) and expected.keys() & {"$any", "$optional", "$unordered", "$contains"}:
        yield from _single_values(list(expected.values()))
    else:
        yield expected
