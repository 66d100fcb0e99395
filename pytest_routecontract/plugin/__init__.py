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
from ..ratchet.options import Options, settled
from ..suites.load import load_suite

_T = TypeVar("_T")

_OPTIONS = pytest.StashKey[Options]()
_SUITES = pytest.StashKey[dict[Path, AnySuite]]()
_BASELINES = pytest.StashKey[dict[Path, dict[str, Baseline | None]]]()


def options(config: pytest.Config) -> Options:
    if _OPTIONS not in config.stash:
        is_part = bool(config.option.route_shard or config.getoption("splits", None))
        config.stash[_OPTIONS] = settled(config.option, is_part=is_part)
    return config.stash[_OPTIONS]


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
