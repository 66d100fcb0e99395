"""pytest's setting `pythonpath`, so that a suite finds the same modules here as in a run."""

import contextlib
import inspect
import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from _pytest.config.exceptions import UsageError
from _pytest.config.findpaths import locate_config
from _pytest.outcomes import Failed

from ..core.errors import InputError


@contextlib.contextmanager
def pytests_pythonpath(paths: Sequence[Path]) -> Iterator[None]:
    """As if pytest had been given these paths."""
    before = sys.path.copy()
    sys.path[:0] = _folders([path.resolve() for path in paths] or [Path.cwd()])
    try:
        yield
    finally:
        sys.path[:] = before


def _folders(paths: Sequence[Path]) -> list[str]:
    arguments: dict[str, Any] = {}
    # No public API finds the file without loading every plugin. The function gained this argument in pytest 8.1.
    if "invocation_dir" in inspect.signature(locate_config).parameters:
        arguments["invocation_dir"] = Path.cwd()
    try:
        # pytest looks upwards from the folder that all the paths share, and then from each of them.
        starts = [Path(os.path.commonpath(paths)), *paths, Path.cwd()]
        root, _, settings, *_ = locate_config(args=starts, **arguments)
    except (UsageError, Failed, OSError, ValueError) as error:
        raise InputError(Path.cwd(), f"pytest cannot read its settings: {error}. Correct that file") from None

    setting: Any = settings.get("pythonpath", [])
    written = getattr(setting, "value", setting)  # pytest 9 wraps it
    if isinstance(written, str):
        written = shlex.split(written)
    return [str(Path(root or "", folder)) for folder in written]
