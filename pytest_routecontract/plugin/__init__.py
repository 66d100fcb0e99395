"""The glue to pytest, in the order of a run: collection, selection, items, contract, controller.

The process that runs the cases is each xdist worker, or else pytest itself. The controller is the one process that
sees every report. This file has the little that both must agree on.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import pytest

from ..core.suite import AnySuite
from ..ratchet.baseline import Baseline
from ..ratchet.policy import Options
from ..suites.load import load_suite

_T = TypeVar("_T")

_SUITES = pytest.StashKey[dict[Path, AnySuite]]()
_BASELINES = pytest.StashKey[dict[Path, dict[str, Baseline | None]]]()


def options(config: pytest.Config) -> Options:
    option = config.option
    return Options(option.route_update, option.route_accept, option.route_strict, option.route_replay == "only")


def suite_at(config: pytest.Config, path: Path) -> AnySuite:
    """A process loads each suite once."""
    suites = config.stash.setdefault(_SUITES, {})
    if path not in suites:
        suites[path] = load_suite(path)
    return suites[path]


def baselines_read(config: pytest.Config, suite: AnySuite) -> dict[str, Baseline | None]:
    """By router, those that this process has read."""
    return config.stash.setdefault(_BASELINES, {}).setdefault(suite.path, {})


def registered(config: pytest.Config, name: str, make: Callable[[pytest.Config], _T]) -> _T:
    """The hooks of one feature. They are registered when a run first needs them, and cost the other runs nothing."""
    plugin: _T | None = config.pluginmanager.get_plugin(f"routecontract-{name}")
    if plugin is None:
        plugin = make(config)
        config.pluginmanager.register(plugin, f"routecontract-{name}")
    return plugin
