"""What a run is to do: its flags and what CI implies, settled before anything runs."""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..base.services import in_ci, pull_request_base
from ..suites.discovery import kind_of_suite


@dataclass(frozen=True)
class Options:
    update: bool = False
    accept: str | None = None
    strict: bool = False
    sealed: bool = False
    base: str | None = None
    replay: Literal["auto", "only", "off", "recorded"] = "auto"
    """`recorded` is `only` for a router that has a recording, and else `auto`."""
    in_ci: bool = False
    is_part: bool = False
    """Whether the run is a shard or a group of pytest-split."""

    @property
    def recording(self) -> bool:
        return self.update or self.accept is not None


def settled(flags: argparse.Namespace, *, is_part: bool = False) -> Options:
    """A flag that is given wins. A part of a run leaves strictness and the base to `routecontract score`."""
    ci = in_ci() and not flags.route_local
    records = flags.route_update or flags.route_accept is not None
    base = flags.route_base
    if ci and not is_part and (not base or base.endswith("/")):  # as from a variable that is not set
        base = pull_request_base() or base
    return Options(
        flags.route_update,
        flags.route_accept,
        strict=flags.route_strict or (ci and not is_part and not records),
        sealed=getattr(flags, "route_sealed", False) or ci,
        base=base,
        replay=getattr(flags, "route_replay", None) or ("recorded" if ci and not records else "auto"),
        in_ci=ci,
        is_part=is_part,
    )


def in_force(options: Options, *, runs_routers: bool = True) -> str:
    """The line that a run in CI begins with."""
    parts = ["strict" if options.strict else "not strict"]
    if options.base:
        parts.append(f"base {options.base}")
    else:
        parts.append("the base is left to `score`" if options.is_part else "no base, as this is no pull request")
    if runs_routers:
        replay = "only, where there is a recording" if options.replay == "recorded" else options.replay
        parts += ["sealed suites run", f"replay {replay}"]
    return f"routecontract in CI: {'; '.join(parts)}. --route-local turns this off"


def read_reason(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("say why, as the reason is stored in the baseline")
    if kind_of_suite(Path(text)) and " " not in text:
        raise argparse.ArgumentTypeError(f'{text!r} is a path. Give a reason first, as in --route-accept="why"')
    return text.strip()
