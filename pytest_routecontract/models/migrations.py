"""What earlier releases recorded in another way. No other module knows of an older version of a recording.

An update keeps the lines that it replays, so a file of version 2 may still have lines of version 1. They have no
`parts` and no `server`.
"""

from collections.abc import Collection
from typing import Any

from .apis import Request, body_in_schema_order, digest, without_echo

VERSION = 2


def upgraded(line: dict[str, Any]) -> dict[str, Any]:
    """A line of a recording, with today's fields."""
    if "parts" in line:
        return line
    return line | {"response": without_echo(line.get("response"))}  # version 1 stored the echo


def older_fingerprints(request: Request, servers: Collection[str], *, ignores: bool) -> list[bytes]:
    """Those under which a recording may have this request, beside today's. `servers` are those that its lines name."""
    has_version_1 = "" in servers
    paths = set()
    if has_version_1 or ignores:  # the whole body was the key in version 1, and until `ignore` was added to the suite
        paths.add(request.path)
    if has_version_1:  # some clients' paths were quoted
        paths.add(request.address.path.rstrip("/"))
    return [digest([path, body_in_schema_order(request)]) for path in sorted(paths)]
