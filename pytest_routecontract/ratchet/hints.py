"""The commands that messages offer."""

import re
from collections.abc import Iterable
from pathlib import Path

from ..core.checks import Hint
from ..core.english import quoted
from ..core.errors import Place
from ..core.observations import Observation
from ..core.spec import fixture_of
from ..core.suite import AnySuite
from .policy import Policy

UPDATE = "--route-update"
ACCEPT = '--route-accept="REASON"'


def how_to_accept(policy: Policy, samples: Iterable[Observation] = ()) -> list[Hint]:
    accept = command(policy.suite, ACCEPT)
    hints = [Hint("If that is intended", accept)]
    if not (policy.start.noisy or policy.start.now.is_steady or policy.start.now.varies(one.sample for one in samples)):
        key = f"noisy: [{fixture_of(policy.router)}]"
        hints.append(Hint(f"If its answers vary from run to run, add `{key}` to the suite, and record that", accept))
    return hints


def command(suite: AnySuite, *flags: str) -> str:
    return command_for(suite.path, *(["--route-sealed"] if suite.spec.sealed else []), *flags)


def command_for(path: Path, *flags: str) -> str:
    return " ".join(["pytest", *map(quoted, _selecting(str(Place(path)))), *flags])


def _selecting(path: str) -> list[str]:
    """The arguments that make pytest run this path."""
    if "[" in path:  # pytest takes no such path, but -k finds its names
        folder, _, _ = path[: path.index("[")].rpartition("/")
        words = re.findall(r"[\w+.\[\]-]+", path.removeprefix(folder))
        keywords = " and ".join(word for word in words if word not in ("and", "or", "not"))
        return [*_selecting(folder or "."), "-k", f"({keywords})"]
    if path.startswith(("-", "@")):
        return [f"./{path}"]
    return [path]
