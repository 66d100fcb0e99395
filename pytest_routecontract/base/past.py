"""What the base commit has: its baselines and its suites."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from ..core.errors import InputError, Place
from ..core.suite import AnySuite
from ..suites.discovery import suites_named
from ..suites.load import load_suite
from .git import Commit, GitError, is_checked_out, past_tree
from .services import how_to_get_history

_CHECK_OUT = (
    "Run `git submodule update --init --recursive`. On GitHub, give actions/checkout `submodules: recursive`. "
    "On GitLab, set `GIT_SUBMODULE_STRATEGY: recursive`."
)


def suite_at(stem: Path) -> AnySuite | None:
    """A suite's stem is its path without the last extension, which a baseline's name also gives."""
    paths = suites_named(stem.parent, stem.name)
    return load_suite(paths[0]) if paths else None


def past_suites(commit: Commit, stems: Collection[Path]) -> dict[Path, AnySuite | None]:
    """By stem, as they were at the commit. None for one that was not there. One that cannot be loaded is left out."""
    suites = {}
    try:
        with past_tree(commit, [stem.parent for stem in stems]) as root:
            for stem in stems:
                with contextlib.suppress(InputError):
                    suites[stem] = suite_at(root / stem.relative_to(commit.repository.top))
    except OSError as error:
        raise GitError(f"cannot make a copy of the base: {error.strerror}. Set TMPDIR to a folder with room.") from None
    return suites


def check_submodules(base: Commit, paths: Sequence[Path]) -> Iterator[str]:
    """Notes on those that cannot be read. Nothing tells whether they have suites, so a changed one is an error."""
    readable = {commit.repository.top for commit in base.with_submodules}
    for commit in base.with_submodules:
        for folder, old_pin in commit.pins.items():
            if folder in readable or not any(
                folder.is_relative_to(path) or path.is_relative_to(folder) for path in paths
            ):
                continue
            name, pin = f"the submodule {Place(folder)}", commit.repository.pins.get(folder)
            if pin is None:
                yield f"{name} was removed or moved. If it had baselines, they are not compared"
            elif is_checked_out(folder):
                problem = f"{name} lacks the commit {old_pin[:7]}, which it had at the base"
                raise GitError(f"{problem}. Fetch its history. {how_to_get_history()}")
            elif pin != old_pin:
                other_way = "If it has no suite, name the folders that this job is for."
                raise GitError(f"this branch changes {name}, which is not checked out. {_CHECK_OUT} {other_way}")
            else:
                yield f"{name} is not checked out. If it has suites, they did not run"
