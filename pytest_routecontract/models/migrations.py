"""What earlier releases recorded in another way. No other module knows of an older version of a recording.

A line's version is told by its `parts`: version 1 had none, and version 2 had five. An update gives each line that it
replays today's key, so a partial one leaves a file with lines of several versions.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from .apis import Request
from .keys import NOT_IN_THE_KEY, digest, json_in_schema_order, without, without_made_up_ids
from .stored import without_echo

VERSION = 3


def upgraded(line: dict[str, Any]) -> dict[str, Any]:
    """A line of a recording, with today's fields."""
    if "parts" in line:
        return line
    return line | {"response": without_echo(line.get("response"))}  # version 1 stored the echo


def version_of(parts: str) -> int:
    return {0: 1, 5: 2}.get(len(parts.split()), VERSION)


def older_fingerprints(
    request: Request, versions: Collection[int], ignore: Sequence[re.Pattern[str]], case_text: str
) -> Iterator[bytes]:
    """Those under which lines of these versions may have this request."""
    whole = json_in_schema_order(request.text) if request.body else {}
    if 2 in versions:
        # Its key had no host and no `metadata`, and `ignore` applied to the whole body.
        left_out = {*NOT_IN_THE_KEY, "metadata"}
        body = {name: value for name, value in whole.items() if name not in left_out}
        body, from_the_case = without_made_up_ids(body), []
        yield digest([request.path, body])
        for pattern in ignore:
            before, body = body, without(pattern, body)
            if body != before:
                from_the_case += [match[0] for match in pattern.finditer(case_text)]
                yield digest([request.path, body, *from_the_case])
    if 1 in versions:
        # Its key was the whole body, and some clients' paths were quoted.
        for path in sorted({request.path, request.address.path.rstrip("/")}):
            yield digest([path, whole])
