"""Loading what only a routing suite has, and checking that its keys and labels agree with each other."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from ..core.cases import Seed
from ..core.errors import InputError, Place, Where, suggest
from ..sources.untyped import as_typed, is_null
from ..suites.labels import Declared, read_labels
from ..suites.load import ParsedSuite, check_fixture_name
from ..suites.seeds import find_seed_files, read_seeds
from .cases import RequestShape, RoutingCase, RoutingSpec
from .guards import check_declared_guards, read_guards
from .labels import check_spelling, lookalikes
from .matchers import REQUEST_MATCHING
from .suite import RoutingSuite
from .tools import Toolbox

SUITE_CLASS = RoutingSuite


def load(file: ParsedSuite) -> RoutingSuite:
    document, where = file.document, file.where
    spec = file.read_spec(RoutingSpec, RoutingSuite.file_keys)
    listed = Declared({}, None)
    if not is_null(document.get("labels")):
        listed = read_labels(document["labels"], where("labels"))
    cases, places = file.read_cases(RoutingCase, listed.labels)

    seed_files = find_seed_files(document["seeds"], where("seeds")) if "seeds" in document else []

    toolbox = Toolbox()
    if not is_null(document.get("tools")):
        toolbox = _toolbox(document["tools"], where("tools"), file)
    for error in toolbox.invalid_schemas():
        raise error
    tool_places = {name: toolbox.places[name] for name in toolbox.tools}
    declared = Declared(tool_places | listed.labels, listed.registry or toolbox.registry)

    def seeds() -> Sequence[Seed]:
        known = declared.labels | used
        found = read_seeds(seed_files, known, suite.notes, suite.details, declared.labels)
        first_places = {seed.label: cast(Place, seed.place) for seed in reversed(found) if seed.label is not None}
        check_spelling(suite, [*known.items(), *first_places.items()])
        return found

    known_labels = {*declared.labels, *(label for case in cases.values() for label in case.expected_intents)}
    suite = RoutingSuite(
        file.path,
        _with_typed_request(spec, document),
        cases,
        places,
        file.notes,
        file.details,
        known_labels=known_labels,
        in_steps=spec.episode is not None,
        other_fixtures=[spec.episode.executor] if spec.episode and spec.episode.executor else [],
        seed_sources=len(seed_files),
        heldout=spec.heldout,
        declared_labels=list(declared.labels) or None,
        registry=declared.registry,
        read_seeds=seeds,
        toolbox=toolbox,
        own_tools=_own_toolboxes(file, cases, places),
        guards=list(read_guards(spec, cases, places, where, known_labels)),
    )
    used = _labels_in_use(suite, where)
    check_spelling(suite, [*declared.labels.items(), *used.items()])
    _check_keys(suite, where)
    _check_gates_on_harm(suite, where)
    for case in cases.values():
        _check_case(suite, case)
    check_declared_guards(suite, listed.labels)
    if not declared.labels:
        suite.notes.extend(lookalikes(suite, used))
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
    for name, sentence in toolbox.not_checked().items():
        file.notes.append(f"{toolbox.places[name]}: {sentence}")
    return toolbox


def _own_toolboxes(
    file: ParsedSuite, cases: Mapping[str, RoutingCase], places: Mapping[str, Place]
) -> dict[str, Toolbox]:
    """Their schemas can be thousands. `routecontract check` reads them all, and a run those that are used."""
    own: dict[str, Toolbox] = {}
    shared: dict[object, Toolbox] = {}
    for case_id, case in cases.items():
        if case.tools is not None:
            source = case_id if isinstance(case.tools, tuple) else (places[case_id].file, str(case.tools))
            if source not in shared:
                shared[source] = _toolbox(case.tools, places[case_id], file)
            own[case_id] = shared[source]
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


def _check_gates_on_harm(suite: RoutingSuite, where: Where) -> None:
    if not suite.cases or any(map(suite.mutating, suite.cases.values())):
        return
    for index, gate in enumerate(suite.spec.gates):
        if gate.metric in ("destructive", "wrong_action"):
            problem = f"no label is mutating, so the gate on `{gate.metric}` could never fail"
            raise InputError(where("gates", index), f"{problem}. List those that change something in `mutating`")


def _check_case(suite: RoutingSuite, case: RoutingCase) -> None:
    place = suite.places[case.id]
    # A registry may lose a label at any time. Then its cases are errors, and the rest of the suite still runs.
    if case.tools is not None or suite.registry is None:
        for label in case.expected_intents:
            if not suite.allows(label, case):
                key = "`tools`" if suite.toolbox_of(case).tools or case.tools is not None else "`labels`"
                hint = suggest(label, suite.labels_for(case) or ())
                raise InputError(place, f"the label {label!r} is not in {key}. {hint}")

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


def _labels_in_use(suite: RoutingSuite, where: Where) -> dict[str, Place]:
    """Each label that a case or a key names, with the first place that does."""
    spec = suite.spec
    found = [(label, suite.places[case.id]) for case in suite.cases.values() for label in case.expected_intents]
    found += [(label, where("clarify_labels")) for label in spec.clarify_labels]
    found += [(label, where("episode", "stop")) for label in (spec.episode.stop if spec.episode else ())]
    found += [(guard.name, guard.place) for guard in suite.guards]
    return dict(found) | dict(reversed(found))  # in their first order, each with its first place
