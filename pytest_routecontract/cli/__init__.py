"""The `routecontract` command. It exits 0 if all holds, 1 if something fails, and 2 on bad input."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from ..core.errors import InputError
from ..report.formatting import printable_lines
from .pythonpath import pytests_pythonpath

_COMMANDS = (
    "init",
    "draft",
    "check",
    "score",
    "history",
    "compare",
    "calibrate",
    "explain",
    "schema",
)
_PIPE_CLOSED = 141
"""What a shell reports for any command whose reader, such as `head`, has stopped."""


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(prog="routecontract", description="Work with suites and with stored answers.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('pytest-routecontract')}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    # Only the help needs them all.
    for name in [name for name in argv[:1] if name in _COMMANDS] or _COMMANDS:
        module = import_module(f".{name}", __name__)
        purpose = (module.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(name, help=purpose, description=purpose)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with pytests_pythonpath(_suites_named(args)):
            status = int(args.run(args))
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits
        return _PIPE_CLOSED
    except InputError as error:
        print(printable_lines(str(error)), file=sys.stderr)
        return 2


def _suites_named(args: argparse.Namespace) -> list[Path]:
    """The suites, or the folders of suites, that the verb was given."""
    named = getattr(args, "suite", None) or getattr(args, "paths", [])
    return named if isinstance(named, list) else [named]
