"""The commands that messages offer, and how they count things."""

import shlex
from collections.abc import Iterable

from ..suite.errors import Place, listing
from ..suite.suites import Suite

UPDATE = "--route-update"
ACCEPT = '--route-accept="REASON"'


def command(suite: Suite, *flags: str) -> str:
    sealed = ["--route-sealed"] if suite.spec.sealed else []
    return " ".join(["pytest", shlex.quote(str(Place(suite.path))), *sealed, *flags])


def how_to_accept(suite: Suite, baseline_repeats: int) -> str:
    if baseline_repeats > 1:
        return f"If that is intended: {command(suite, f'--route-repeats={baseline_repeats}', ACCEPT)}"
    return (
        f"If that is intended: {command(suite, ACCEPT)}\n"
        f"If the router is noisy, record its noise: {command(suite, '--route-repeats=10', ACCEPT)}"
    )


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}{'es' if noun.endswith('s') else 's'}"


def some(names: Iterable[str], most: int = 3) -> str:
    return listing(names, most)
