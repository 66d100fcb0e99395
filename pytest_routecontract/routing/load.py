"""Loading what only a routing suite has, and checking that its keys and labels agree with each other."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from ..core.cases import Seed
from ..core.errors import InputError, Place, Where, misspelt, nearest, suggest
from ..core.folding import unspaced
from ..sources.untyped import as_typed, is_null
from ..suites.labels import Declared, read_labels
from ..suites.load import ParsedSuite, check_fixture_name
from ..suites.seeds import find_seed_files, read_seeds
from .cases import ANY_INTENT, RequestShape, RoutingCase, RoutingSpec
from .matchers import REQUEST_MATCHING
from .suite import RoutingSuite
from .tools import Toolbox

SUITE_CLASS = RoutingSuite


def load(file: ParsedSuite) -> RoutingSuite:
    document, where = file.document, file.where
    spec = file.read_spec(RoutingSpec, RoutingSuite.file_keys)
    declared = Declared({}, None)
    if not is_null(document.get("labels")):
        declared = read_labels(document["labels"], where("labels"))
    cases, places = file.read_cases(RoutingCase, declared.labels)

    seed_files = find_seed_files(document["seeds"], where("seeds")) if "seeds" in document else []

    toolbox = Toolbox()
    if not is_null(document.get("tools")):
        toolbox = _toolbox(document["tools"], where("tools"), file)
    for error in toolbox.invalid_schemas():
        raise error
    tool_places = {name: toolbox.places[name] for name in toolbox.tools}
    declared = Declared(tool_places | declared.labels, declared.registry or toolbox.registry)

    def seeds() -> Sequence[Seed]:
        known = declared.labels | _labels_of_cases(suite)
        found = read_seeds(seed_files, known, suite.notes, suite.details, declared.labels)
        first_places = {seed.label: cast(Place, seed.place) for seed in reversed(found) if seed.label is not None}
        _check_spelling([*known.items(), *first_places.items()], _distinct_labels(suite))
        return found

    suite = RoutingSuite(
        file.path,
        _with_typed_request(spec, document),
        cases,
        places,
        file.notes,
        file.details,
        known_labels={*declared.labels, *(label for case in cases.values() for label in case.expected_intents)},
        in_steps=spec.episode is not None,
        other_fixtures=[spec.episode.executor] if spec.episode and spec.episode.executor else [],
        # With nothing to be held out from, it would be a check that cannot fail.
        has_heldout_check=bool(seed_files) or spec.sealed,
        declared_labels=list(declared.labels) or None,
        registry=declared.registry,
        read_seeds=seeds,
        toolbox=toolbox,
        own_tools=_own_toolboxes(file, cases, places),
    )
    _check_labels(suite, declared.labels, where)
    _check_keys(suite, where)
    for case in cases.values():
        _check_case(suite, case)
    if spec.variants:
        from ..tuning.variants import with_variants

        return with_variants(suite, where)
    return suite


def _toolbox(written: Any, place: Place, file: ParsedSuite) -> Toolbox:
    from ..suites.tools import list_tools, runs_code

    if runs_code(written) and place.file != file.path:
        raise InputError(place, "a file of cases cannot name code to run. Move this case to the suite file")
    listed = list_tools(written, place)
    # By MCP's specification, a tool with no hints may change anything.
    mutating_by_default = listed.is_live and is_null(file.document.get("mutating"))
    toolbox = Toolbox(listed.entries, listed.registry, mutating_by_default=mutating_by_default)
    if listed.is_live:
        toolbox.give_up_on_invalid_schemas()
    file.notes += listed.notes
    for name, sentence in toolbox.not_checked().items():
        file.notes.append(f"{toolbox.places[name]}: {sentence}")
    return toolbox


def _own_toolboxes(
    file: ParsedSuite, cases: Mapping[str, RoutingCase], places: Mapping[str, Place]
) -> dict[str, Toolbox]:
    """Their schemas can be thousands. `routecontract check` reads them all, and a run those that are used."""
    own: dict[str, Toolbox] = {}
    by_reference: dict[tuple[Path, str], Toolbox] = {}
    for case_id, case in cases.items():
        place = places[case_id]
        if isinstance(case.tools, tuple):
            own[case_id] = _toolbox(case.tools, place, file)
        elif case.tools is not None:
            key = place.file, str(case.tools)
            if key not in by_reference:
                by_reference[key] = _toolbox(case.tools, place, file)
            own[case_id] = by_reference[key]
    return own


def _with_typed_request(spec: RoutingSpec, document: Mapping[str, Any]) -> RoutingSpec:
    """A request is JSON, in which 0 is a number. Everywhere else in a suite's keys it is text."""
    if spec.request is None or not spec.request.by_intent:
        return spec
    request = RequestShape(invariant=spec.request.invariant, by_intent=as_typed(document["request"]["by_intent"]))
    return spec.model_copy(update={"request": request})


# Keys and cases


def _check_keys(suite: RoutingSuite, where: Where) -> None:
    episode, request = suite.spec.episode, suite.spec.request
    if episode and episode.executor:
        check_fixture_name(episode.executor, where("episode", "executor"))
    if request is None:
        return
    if not request.invariant and not any(request.by_intent.values()):
        raise InputError(where("request"), "`request` checks nothing. Give it `invariant` or `by_intent`, or remove it")
    for intent, fields in request.by_intent.items():
        try:
            REQUEST_MATCHING.slots(fields)
        except ValueError as error:
            raise InputError(where("request", "by_intent", intent), f"in `request`, {error}") from None


def _check_case(suite: RoutingSuite, case: RoutingCase) -> None:
    place = suite.places[case.id]
    if case.tools is not None:
        for label in case.expected_intents:
            if not suite.allows(label, case):
                hint = suggest(label, suite.toolbox_of(case).tools)
                raise InputError(place, f"the case expects {label!r}, which is not in its `tools`. {hint}")

    if not suite.in_steps:
        _check_single_step(suite, case, place)
    if case.slots or case.calls or case.alternatives or case.sequence:
        try:
            suite.right_answers(case)
            suite.expected_calls(case, case.sequence)
        except ValueError as error:
            raise InputError(place, f"in `slots`, {error}") from None


def _check_single_step(suite: RoutingSuite, case: RoutingCase, place: Place) -> None:
    for key in ("sequence", "min_actions", "steps"):
        if getattr(case, key):
            remedy = "Give the suite `episode: {stop: [DONE]}`, or remove the key"
            raise InputError(place, f"`{key}` is for episodes. {remedy}")
    for label in case.forbidden:
        if label in suite.expected_at_once(case) or label in case.tolerated:
            raise InputError(place, f"the case both accepts and forbids {label!r}. Remove one")


# Labels


def _labels_of_cases(suite: RoutingSuite) -> dict[str, Place]:
    """Each label that a case names, with the first place that does."""
    used: dict[str, Place] = {}
    for case_id, case in suite.cases.items():
        for label in (*case.expected_intents, *case.tolerated, *case.forbidden):
            if label not in used:
                used[label] = suite.places[case_id]
    return used


def _forbidden_labels(suite: RoutingSuite) -> dict[str, Place]:
    """Of the cases that have no other answer. If such a label is misspelt, its case can never fail."""
    labels: dict[str, Place] = {}
    for case in suite.cases.values():
        if case.only_forbids:
            for label in case.forbidden:
                labels.setdefault(label, suite.places[case.id])
    return labels


def _labels_of_keys(suite: RoutingSuite, where: Where) -> dict[str, Place]:
    spec = suite.spec
    labels = _with_places(spec.mutating, where, "mutating")
    if spec.request:
        for label in spec.request.by_intent:
            if label != ANY_INTENT:
                labels[label] = where("request", "by_intent", label)
    return labels


def _labels_of_extra_calls(suite: RoutingSuite, where: Where) -> dict[str, Place]:
    labels = _with_places(suite.spec.extra_calls, where, "extra_calls")
    for case_id, case in suite.cases.items():
        for label in case.extra_calls or ():
            labels.setdefault(label, suite.places[case_id])
    return {label: place for label, place in labels.items() if label not in ("fail", "ignore")}


def _with_places(labels: Iterable[str], where: Where, *keys: str) -> dict[str, Place]:
    return {label: where(*keys, index) for index, label in enumerate(labels)}


def _distinct_labels(suite: RoutingSuite) -> set[str]:
    """Those that are declared, and so are meant as they are spelt."""
    labels = set(suite.declared_labels or ())
    for toolbox in suite.own_tools.values():
        labels.update(toolbox.tools)
    return labels


def _check_spelling(labels: Iterable[tuple[str, Place]], distinct: Collection[str]) -> None:
    """Refuse labels that only case or spacing tells apart, which would be scored as two classes."""
    first: dict[str, tuple[str, Place]] = {}
    for label, place in labels:
        other, other_place = first.setdefault(unspaced(label), (label, place))
        if other != label and not (label in distinct and other in distinct):
            problem = f"the label {label!r} differs only in case or spacing from {other!r} at {other_place}"
            raise InputError(place, f"{problem}. Spell them alike")


def _check_labels(suite: RoutingSuite, declared: Mapping[str, Place], where: Where) -> None:
    """Raise on a label that is wrong, and add a note on those that may be."""
    spec = suite.spec
    used, keyed, extra = _labels_of_cases(suite), _labels_of_keys(suite, where), _labels_of_extra_calls(suite, where)
    control = _with_places(spec.clarify_labels, where, "clarify_labels")
    control |= _with_places(spec.episode.stop if spec.episode else (), where, "episode", "stop")
    distinct = _distinct_labels(suite)
    _check_spelling([*declared.items(), *used.items(), *control.items(), *keyed.items(), *extra.items()], distinct)

    # A registry may lose a label at any time. Then its cases are errors, and the rest of the suite still runs.
    must_be_declared = _forbidden_labels(suite) if suite.registry else keyed | used
    for label, place in (must_be_declared | extra).items():
        if label not in distinct and not suite.allows(label):
            key = "tools" if suite.toolbox.tools else "labels"
            raise InputError(place, f"the label {label!r} is not in `{key}`. {suggest(label, declared)}")
    suite.notes.extend(_built_in_tools_among(keyed | used, suite))
    if declared and not suite.registry:
        return

    known = {*distinct, *used, *control, *extra}
    for label, place in keyed.items():
        if label not in known:
            suite.notes.append(_stray(label, place, known, suite))
    if not declared:
        suite.notes.extend(_lookalikes(suite, used, {*control, *keyed, *distinct}))


def _built_in_tools_among(labels: Mapping[str, Place], suite: RoutingSuite) -> Iterator[str]:
    """`mutating: [shell]` does not catch a call that is named `shell_call`."""
    called = {suite.toolbox.name_of(label) for label in labels if label not in suite.toolbox.tools}
    for name, tool in suite.toolbox.tools.items():
        if tool.kind == "built-in" and name in labels and name not in called:
            problem = f"{name!r} is a built-in tool, and most APIs name its calls by their type"
            yield f"{labels[name]}: {problem}. Write the name of the call, such as `shell_call` or `web_search_call`"


def _stray(label: str, place: Place, known: set[str], suite: RoutingSuite) -> str:
    """A misspelt label in `mutating` would turn off the check that it stands for."""
    problem = f"no case has the label {label!r}"
    if label in suite.spec.mutating:
        problem += ", which `mutating` lists. If it is misspelt, a wrong call of the real one is not `destructive`"
    near = misspelt(label, known)
    if near and all(seed.label != label for seed in suite.seeds):
        raise InputError(place, f"{problem}. Did you mean {near!r}? If not, list it in `labels`")
    near = nearest(label, known - set(suite.spec.mutating))
    if near:
        problem += f". Did you mean {near!r}?"
    return f"{place}: {problem}"


_RARE = 2
_LONGEST_NAME = 100
# Labels that differ only in these are meant to: floor_1 and floor_2, plan_a and plan_b, get_alarm and set_alarm.
_VARYING = re.compile(r"\d+|(?<![^\W_])[^\W_](?![^\W_])|[gs]et", re.IGNORECASE)


def _lookalikes(suite: RoutingSuite, used: Mapping[str, Place], meant: set[str]) -> Iterator[str]:
    """A rare label that is one slip from a commoner or an earlier one, and that no key or seed bears out."""
    counts = Counter(case.intent for case in suite.cases.values())
    commonest_first = sorted(used, key=lambda label: -counts[label])
    # Two labels that are one slip apart are the same once each has lost a letter or none, so few need comparing.
    by_remnant: dict[str, list[str]] = defaultdict(list)
    for label in commonest_first:
        if not 2 < len(label) <= _LONGEST_NAME:
            continue
        remnants = {label[:index] + label[index + 1 :] for index in range(len(label) + 1)}
        if counts[label] <= _RARE and label not in meant:
            others = {other for remnant in remnants for other in by_remnant.get(remnant, ())}
            near = misspelt(label, [other for other in others if _may_be_a_slip(label, other, counts)])
            if near and all(seed.label != label for seed in suite.seeds):
                yield f"{used[label]}: the label {label!r} is rare. Did you mean {near!r}? If not, list it in `labels`"
        for remnant in remnants:
            by_remnant[remnant].append(label)


def _may_be_a_slip(label: str, other: str, counts: Mapping[str | None, int]) -> bool:
    # Of `time` and `timer`, neither is the likelier slip unless it is the rarer.
    if counts[other] == counts[label] and (label in other or other in label):
        return False
    return _VARYING.sub("", other) != _VARYING.sub("", label)
