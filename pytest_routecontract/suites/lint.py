"""What can be found wrong with a suite's cases without running a router."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from ..core.cases import Case
from ..core.checks import Lint
from ..core.english import listing
from ..core.suite import AnySuite

_C = TypeVar("_C", bound=Case)


def alike(cases: Iterable[_C], inputs: Callable[[_C], Mapping[str, Any]]) -> list[list[_C]]:
    """The groups of cases that have the same inputs."""
    groups: dict[str, list[_C]] = defaultdict(list)
    for case in cases:
        groups[json.dumps(inputs(case), sort_keys=True)].append(case)
    return [group for group in groups.values() if len(group) > 1]


def duplicate(group: list[_C], suite: AnySuite) -> Lint:
    first, *others = (str(suite.places[case.id]) for case in group)
    return Lint("duplicate", False, f"{first}: {name_of(group[0], suite)} is repeated at {listing(others)}. Keep one")


def name_of(case: Case, suite: AnySuite) -> str:
    """Otherwise a lint names a case only by its place, so that it is safe for a sealed suite."""
    return "the case" if suite.spec.sealed else case.id
