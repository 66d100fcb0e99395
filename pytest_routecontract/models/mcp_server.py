"""The tools of a live MCP server, through the official SDK. No tool is ever called."""

import contextlib
import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TextIO

import anyio
from mcp import Client, StdioServerParameters, stdio_client

from ..core.english import shortened

_LINES_OF_LOG = 5


class ServerError(Exception):
    """Its message says what went wrong."""


def list_tools(server: str | Sequence[str], folder: Path, timeout: float) -> list[dict[str, Any]]:
    """Every page of tools/list. `server` is a URL, or a command that is run in `folder` and then ended."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log, _without_sdk_logs():
        transport = server if isinstance(server, str) else _started(server, folder, log)
        try:
            # In a thread, since a loop in this one would replace the one that async fixtures use.
            with ThreadPoolExecutor(1) as thread:
                return thread.submit(anyio.run, _all_pages, transport, timeout).result()
        except Exception as error:
            log.seek(0)
            raise ServerError(_explained(error, timeout, log.read())) from None


def _started(command: Sequence[str], folder: Path, log: TextIO) -> Any:
    # `python` is the one that runs the tests, even if its environment is not activated.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    program = str(folder / command[0]) if Path(command[0]).name != command[0] else command[0]
    found = shutil.which(program, path=path)
    if found is None:
        raise ServerError(f"cannot be started: there is no program {command[0]!r}")
    parameters = StdioServerParameters(command=found, args=list(command[1:]), env=dict(os.environ), cwd=folder)
    return stdio_client(parameters, errlog=log)


async def _all_pages(transport: Any, timeout: float) -> list[dict[str, Any]]:
    tools: list[dict[str, Any]] = []
    cursor = None
    with anyio.fail_after(timeout):
        async with Client(transport) as client:
            while True:
                page = await client.list_tools(cursor=cursor)
                tools += [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in page.tools]
                cursor = page.next_cursor
                if cursor is None:
                    return tools


def _explained(error: BaseException, timeout: float, log: str) -> str:
    while getattr(error, "exceptions", None):  # the SDK's task groups wrap it
        error = error.exceptions[0]  # type: ignore[attr-defined]
    if isinstance(error, TimeoutError):
        problem = f"did not list its tools within {timeout:g} seconds, which is its `timeout`"
    else:
        problem = f"did not list its tools: {shortened(str(error), 300) or type(error).__name__}"
    last_lines = [line.strip() for line in log.splitlines() if line.strip()][-_LINES_OF_LOG:]
    if last_lines:
        problem += f". It wrote: {shortened(' | '.join(last_lines), 1000)}"
    return problem


@contextlib.contextmanager
def _without_sdk_logs() -> Iterator[None]:
    """The SDK logs a traceback for each line of a server's output that is no message."""
    logger, handler = logging.getLogger("mcp"), logging.NullHandler()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
