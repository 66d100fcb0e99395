"""Collecting a suite: a test for each router and each case, with the fixtures and the markers that it needs."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import pytest

from ..core.errors import InputError
from ..core.spec import fixture_of
from ..core.suite import AnySuite
from ..ratchet.migrations import rename_files
from ..report.formatting import printable_lines
from ..suites.discovery import kind_of_baseline
from . import compat, options, registered, suite_at
from .contract import Contract
from .items import ALL_CASES, CaseItem, HeldoutItem, OrphanItem, ReportHooks
from .selection import Selector

_PLACEHOLDER = "<case>"
"""The id of the parameter that stands for the cases."""

_EXAMPLE = '@pytest.fixture(scope="module")\ndef {name}():\n    return lambda text: ...'

Templates = dict[str, pytest.Function]
"""By a router's name, a test that has its fixtures and parameters. The tests of its cases are copies of that one."""


def collect_suite(file: pytest.Module) -> tuple[AnySuite, list[pytest.Item | pytest.Collector]]:
    try:
        if "::" in file.nodeid:
            raise InputError(file.path, "pytest uses `::` to part a file from a test's name. Rename the file or folder")
        suite = suite_at(file.config, file.path)
        file.add_marker(suite.kind)
        registered(file.config, "reports", ReportHooks)
        items = list(_tests(file, suite))
    except InputError as error:
        raise file.CollectError(printable_lines(str(error))) from None
    return suite, [*items, *_gates_in_the_command(file, suite, items)]


def collect_orphan(file: pytest.File) -> pytest.Item:
    item = OrphanItem.from_parent(file, name="ratchet")
    item.add_marker(str(kind_of_baseline(file.path)))
    return item


# The tests


def item_class(suite: AnySuite) -> type[CaseItem]:
    """The one place where the plugin asks whether a suite is sealed."""
    if suite.spec.sealed:
        from .sealed import SealedItem

        return SealedItem
    return CaseItem


def _tests(file: pytest.Module, suite: AnySuite) -> Iterator[pytest.Item]:
    selector = registered(file.config, "selector", Selector)
    templates = _templates(file, suite)
    if options(file.config).recording:
        rename_files(suite, templates)
    router_marks = {}
    for router in templates:
        router_marks[router] = list(selector.markers([("router", router), ("router", fixture_of(router))]).values())

    kind = item_class(suite)
    if kind.shows_cases:
        heldout = HeldoutItem
        case_marks = _case_marks(suite, selector)
    else:
        from .sealed import SealedHeldoutItem, SealedNotice

        if not options(file.config).sealed:
            yield SealedNotice.from_parent(file, name="sealed")
            return
        heldout = SealedHeldoutItem
        case_marks = {ALL_CASES: []}  # its tags must not show in `pytest --markers` or in a hint

    if suite.has_heldout_check:
        yield heldout.from_parent(file, name="heldout", suite=suite)
    for router, template in templates.items():
        scope = compat.fixture_definitions(template)[fixture_of(router)][-1].scope
        lasting = scope not in ("function", "class")
        contract = Contract(file, suite, router, list(templates), lasting=lasting, in_one_test=not kind.shows_cases)
        for case_id, own_marks in case_marks.items():
            marks = router_marks[router] + own_marks
            yield compat.copy_test(
                template, kind, router, kind.test_id(case_id), marks, contract=contract, case_id=case_id
            )


def _case_marks(suite: AnySuite, selector: Selector) -> dict[str, list[pytest.Mark]]:
    facets = {case_id: case.facets() for case_id, case in suite.cases.items()}
    marks = selector.markers(facet for own in facets.values() for facet in own)
    return {case_id: [marks[facet] for facet in own] for case_id, own in facets.items()}


class _Gate(pytest.Collector):
    """A gate is reported as a test, but only after the last case. Its id selects the cases that it is judged by."""

    def __init__(self, *, items: list[pytest.Item], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._items = items

    def collect(self) -> list[pytest.Item]:
        return self._items


def _gates_in_the_command(file: pytest.Module, suite: AnySuite, items: list[pytest.Item]) -> Iterator[_Gate]:
    """For an argument such as `home.routing.yaml::ratchet[router]`."""
    cases = [item for item in items if isinstance(item, CaseItem)]
    names = set()
    for argument in file.config.args:
        path, _, name = argument.partition("::")
        if path.endswith(file.path.name):
            names.add(name)

    for name in sorted(names):
        match = re.fullmatch(r"(ratchet|gate|request|tools|guards|heldout)\[([\w-]+)(?:: .+)?\]", name)
        if match is None:
            continue
        kind, router = match.groups()
        rivals = {gate.against for gate in suite.spec.gates if kind == "gate"}
        if any(item.contract.router == router for item in cases):
            wanted = {router, *rivals}
            needed = [item for item in cases if wanted & {item.contract.router, fixture_of(item.contract.router)}]
            yield _Gate.from_parent(file, name=name, items=needed)
        elif router in suite.baselines():  # the router is gone, which it takes a whole run to know
            yield _Gate.from_parent(file, name=name, items=items)


# The routers, and their names


def _templates(file: pytest.Module, suite: AnySuite) -> Templates:
    templates: Templates = {}
    for fixture in suite.routers:
        fixtures = [fixture, *suite.other_fixtures]
        tests = _tests_that_use(file, fixtures)
        _check_fixtures(file, suite, tests[0], fixtures)
        for router, test in _named_routers(tests, fixtures):
            if router in templates:
                problem = f"two parameters would both be the router {router}"
                raise InputError(file.path, f"{problem}. Give the fixture `ids=`.")
            templates[router] = test
    return templates


def _tests_that_use(file: pytest.Module, fixtures: Sequence[str]) -> list[pytest.Function]:
    """Have pytest collect a function that uses these fixtures. It gives a test for each set of their parameters."""

    @pytest.mark.usefixtures(*fixtures)
    @pytest.mark.parametrize((), [()], ids=[_PLACEHOLDER])
    def template() -> None: ...

    template.__test__ = True  # type: ignore[attr-defined]  # whatever python_functions says
    setattr(file.obj, fixtures[0], template)
    return list(file.ihook.pytest_pycollect_makeitem(collector=file, name=fixtures[0], obj=template))


def _named_routers(tests: Sequence[pytest.Function], fixtures: Sequence[str]) -> list[tuple[str, pytest.Function]]:
    """A router's baseline is found by its name, which is that of its fixture with the ids of its parameters.

    An autouse fixture that the router does not use brings parameters too. They count only if they make several routers.
    """
    by_short_name: dict[str, list[tuple[str, pytest.Function]]] = {}
    for test in tests:
        short_name, long_name = _names(test, fixtures)
        by_short_name.setdefault(short_name, []).append((long_name, test))

    routers = []
    for short_name, group in by_short_name.items():
        routers += group if len(group) > 1 else [(short_name, group[0][1])]
    return routers


def _names(test: pytest.Function, fixtures: Sequence[str]) -> tuple[str, str]:
    """The router's name by the parameters that it uses, and by all that the test has."""
    every = [re.sub(r"\W", "_", part) for part in compat.parameter_ids(test) if part != _PLACEHOLDER]
    own = every
    if len(every) == len(test.callspec.params):  # not so if one id stands for several arguments
        used = _with_all_they_take(test, fixtures)
        own = [part for name, part in zip(test.callspec.params, every, strict=True) if name in used]
    return "-".join([fixtures[0], *own]), "-".join([fixtures[0], *every])


def _with_all_they_take(test: pytest.Function, fixtures: Sequence[str]) -> set[str]:
    definitions = compat.fixture_definitions(test)
    used = set()
    waiting = list(fixtures)
    while waiting:
        name = waiting.pop()
        if name not in used:
            used.add(name)
            for definition in definitions.get(name, ()):
                waiting.extend(definition.argnames)
    return used


# The usual mistakes in a fixture. pytest would report each once for every case, and in its own terms.


def _check_fixtures(file: pytest.Module, suite: AnySuite, test: pytest.Function, names: Sequence[str]) -> None:
    definitions = compat.fixture_definitions(test)
    for name in names:
        if not definitions.get(name):
            problem = f"there is no fixture named {name!r}"
            remedy = f"Name yours in the suite, as `{suite.routers_key}: [NAME]`. Or define it in a conftest.py:"
            raise InputError(file.path, f"{problem}.\n{remedy}\n\n{_EXAMPLE.format(name=name)}")
        fixture = definitions[name][-1]
        for argument in fixture.argnames:
            if argument != "request" and not definitions.get(argument):
                problem = f"the fixture {name} takes {argument!r}, and there is no such fixture"
                remedy = "The fixture is not called with each case. It returns the function that is:"
                raise InputError(file.path, f"{problem}.\n{remedy}\n\n{_EXAMPLE.format(name=name)}")
        if "route_suite" in fixture.argnames and fixture.scope in ("session", "package"):
            problem = f"the fixture {name} uses route_suite, which differs from suite to suite"
            raise InputError(file.path, f'{problem}. Give it scope="module".')
