"""The glue to pytest: a worker collects and asks, the controller scores and reports."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder


class _AsCompiled:
    """Imports the rest of this package as Python would.

    pytest recompiles every module of an installed plugin, to rewrite its asserts. Where it cannot keep the result, as
    in most containers and on every fresh CI machine, that takes longer than a small suite does.
    """

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("pytest_routecontract.") else None


sys.meta_path.insert(0, _AsCompiled())
