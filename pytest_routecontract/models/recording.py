"""The recording: the committed file with a model's responses to one router's requests.

A recording always agrees with its baseline. Two things can be done to it, both under the suite's lock:

- Responses to requests that it does not have can be added at any time, since that changes no answer. An update adds
  them as each sample ends, so that they are kept however the run ends.
- Responses are replaced or dropped only together with the baseline.
"""

import base64
import contextlib
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, NonNegativeInt, TypeAdapter, ValidationError

from ..core.cases import Case
from ..core.errors import InputError, Place
from ..core.files import (
    CONFLICT_MARKERS,
    append_to_file,
    changing,
    current_file,
    locked,
    parse_json_lines,
    reading,
    replace_file,
    replacing_together,
    settle_pair,
)
from ..core.plain import json_object
from ..core.suite import AnySuite
from .migrations import VERSION, upgraded, version_of

SETUP = ""
"""In place of a case, for a request that was made while the router was set up."""

UNANSWERED = 424
"""A status after which no SDK tries again."""

_RESTORE = "Restore the file from version control, or delete it and record again with --route-update."
_ADDED = "\t"
"""It starts a line that a running update has added. Only such a line can be cut off by a kill."""
_SCRAMBLED = "sealed:"
_NONCE_BYTES = 8
_USUAL = {"case": SETUP, "turn": 0, "status": 200, "parts": "", "server": "", "served": "", "tools": {}}
"""The fields that a line leaves out."""

_Slot = tuple[str, int, str, int]


class Entry(NamedTuple):
    """One response."""

    case: str
    sample: NonNegativeInt
    request: str
    """A digest of the request's key."""
    turn: NonNegativeInt
    """How many times the sample had made the same request before."""
    ms: Annotated[float, Field(ge=0, allow_inf_nan=False)]
    status: Annotated[int, Field(ge=200, lt=600)]
    parts: str
    """A short digest of each part of the request. It may be empty."""
    server: str
    """A digest of the host and port. It may be empty."""
    response: dict[str, Any] | list[Any] | str
    served: str
    """A digest of the model that a server on this machine had. It may be empty."""
    tools: dict[str, str]
    """Digests of each tool. The file has them only on the first line that offers these tools."""

    @property
    def slot(self) -> _Slot:
        return self.case, self.sample, self.request, self.turn

    @property
    def is_unanswered(self) -> bool:
        """It stands for a request that failed or was late, and that the router did without."""
        return self.status == UNANSWERED

    @property
    def tools_digest(self) -> str:
        return " ".join(self.parts.split()[1:2])


class Use(NamedTuple):
    """An entry that an update has used."""

    how: Literal["replayed", "sent", "sent again"]
    """A recorded request is sent again for further samples, with --route-replay=off, or to another local model."""
    entry: Entry
    old_request: str = ""
    """The digest that the recording had it under, if its key has been renewed."""


class Recording:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._by_request: dict[tuple[str, int], list[Entry]] = defaultdict(list)
        self.by_case: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            self._by_request[entry.request, entry.turn].append(entry)
            self.by_case[entry.case].append(entry)
        self.servers = {entry.server for entry in entries}
        self.versions = set(map(version_of, {entry.parts for entry in entries}))
        self.tools = {entry.tools_digest: entry.tools for entry in entries if entry.tools}

    def samples(self, case: str, request: str, turn: int) -> dict[int, Entry]:
        """By their numbers. The case may have been renamed, or the router may make this request for one case alone."""
        entries = self._by_request.get((request, turn), ())
        own = [entry for entry in entries if entry.case == case]
        return {entry.sample: entry for entry in reversed(own or entries)}


# A sealed suite's response may quote its case. So it is scrambled with its request, and takes the case to be read.


def name_in_recording(suite: AnySuite, case: Case) -> str:
    if not suite.spec.sealed:
        return case.id
    return hashlib.sha256(json.dumps([case.id, case.inputs()], sort_keys=True).encode()).hexdigest()[:16]


def encode_response(suite: AnySuite, body: Any, fingerprint: bytes) -> Any:
    if not suite.spec.sealed:
        return body
    text = json.dumps(body).encode()
    text += b" " * (-len(text) % 256)  # its length would tell one label from another
    nonce = hashlib.sha256(fingerprint + text).digest()[:_NONCE_BYTES]
    return _SCRAMBLED + base64.b64encode(nonce + _masked(text, fingerprint + nonce)).decode()


def decode_response(body: Any, fingerprint: bytes) -> Any:
    """It raises ValueError if the body is damaged."""
    if not isinstance(body, str) or not body.startswith(_SCRAMBLED):
        return body
    data = base64.b64decode(body.removeprefix(_SCRAMBLED))
    return json.loads(_masked(data[_NONCE_BYTES:], fingerprint + data[:_NONCE_BYTES]))


def _masked(data: bytes, key: bytes) -> bytes:
    mask = hashlib.shake_256(key).digest(len(data))
    return (int.from_bytes(data, "big") ^ int.from_bytes(mask, "big")).to_bytes(len(data), "big")


def recording_path(suite: Path, router: str) -> Path:
    return suite.parent / "recordings" / f"{suite.stem}.{router}.jsonl"


class RecordingFile:
    def __init__(self, suite: AnySuite, router: str) -> None:
        self._suite = suite
        self._baseline = suite.baseline_path(router)
        self.path = recording_path(suite.path, router)

    def read(self, *, updating: bool) -> list[Entry]:
        """Nothing if there is no file, or if it was written before the suite was sealed or opened."""
        path = current_file(self.path, self._baseline)
        if not path.exists():
            return []
        is_sealed, entries = read_entries(path, updating=updating)
        if is_sealed != self._suite.spec.sealed:
            return []
        return entries

    def add(self, entries: Sequence[Entry]) -> None:
        """Keep responses that were just paid for. If that fails, the end of the run tries again, and says why."""
        if not entries:
            return
        lines = "".join(f"\n{_ADDED}{_render_line(entry)}" for entry in entries) + "\n"
        with contextlib.suppress(OSError, InputError), locked(self._suite.path):
            settle_pair(self.path, self._baseline)
            if not self.path.exists():
                replace_file(self.path, self._render([]))
            append_to_file(self.path, lines.encode(errors="backslashreplace"))

    # The caller of the following three holds the suite's lock. `used` has each Use as a list, as JSON gives it.

    def keep(self, used: Iterable[Any]) -> None:
        """For an update that stores no baseline. A request that was sent again may have met another model."""
        kept = [use.entry for use in _as_uses(used) if use.how == "sent" and not use.entry.is_unanswered]
        self._write([*self.read(updating=True), *kept])

    def replace(self, used: Iterable[Any], *, drop_unused: bool) -> None:
        """For an update whose responses give the baseline as it stands."""
        self._write(self._after_update(used, drop_unused))

    @contextlib.contextmanager
    def replacing(self, used: Iterable[Any], baseline: bytes, *, drop_unused: bool) -> Iterator[None]:
        """The block writes `baseline`, and the recording changes at that very moment."""
        with changing(self.path, "write this recording"), contextlib.ExitStack() as stack:
            content = self._new_content(self._after_update(used, drop_unused))
            if content is not None:
                stack.enter_context(replacing_together(self.path, content, self._baseline, baseline))
            yield

    def _write(self, entries: Sequence[Entry]) -> None:
        with changing(self.path, "write this recording"):
            content = self._new_content(entries)
            if content is not None:
                replace_file(self.path, content)

    def _after_update(self, used: Iterable[Any], drop_unused: bool) -> list[Entry]:
        """A request that the update has made keeps only the samples that it used."""
        uses = _as_uses(used)
        made = {(use.entry.case, request) for use in uses for request in (use.entry.request, use.old_request)}
        old = [] if drop_unused else self.read(updating=True)
        entries = [use.entry for use in reversed(uses)]  # a sample's second try comes first
        return [*entries, *(entry for entry in old if (entry.case, entry.request) not in made)]

    def _new_content(self, entries: Sequence[Entry]) -> bytes | None:
        """None if the file is to stay as it is."""
        settle_pair(self.path, self._baseline)
        if not self.path.exists():
            return self._render(entries) if entries else None
        content = self._render(entries)
        return None if content == self.path.read_bytes() else content

    def _render(self, entries: Sequence[Entry]) -> bytes:
        header: dict[str, Any] = {"version": VERSION}
        if self._suite.spec.sealed:
            header["sealed"] = True

        lines, last_case = [json.dumps(header)], None
        unwritten = Recording(entries).tools
        for entry in _first_of_each_slot(entries):
            if entry.case != last_case:  # git cannot merge changes to lines that touch
                lines.append("")
            last_case = entry.case
            lines.append(_render_line(entry._replace(tools=unwritten.pop(entry.tools_digest, {}))))
        return "\n".join([*lines, ""]).encode(errors="backslashreplace")


def _as_uses(used: Iterable[Any]) -> list[Use]:
    return [Use(how, Entry(*fields), old_request) for how, fields, old_request in used]


def _first_of_each_slot(entries: Iterable[Entry]) -> list[Entry]:
    by_slot: dict[_Slot, Entry] = {}
    for entry in entries:
        by_slot.setdefault(entry.slot, entry)
    return [by_slot[slot] for slot in sorted(by_slot)]


def _render_line(entry: Entry) -> str:
    fields = {name: value for name, value in entry._asdict().items() if _USUAL.get(name) != value}
    return json.dumps(fields, ensure_ascii=False)


def read_entries(path: Path, *, updating: bool) -> tuple[bool, list[Entry]]:
    """Whether the file is a sealed suite's, and its entries. An update reads both sides of a merge conflict."""
    is_sealed, entries = None, []
    adapter = TypeAdapter(Entry)
    for place, record in parse_json_lines(_lines(path, updating), path, _RESTORE):
        if "version" in record or is_sealed is None:  # each side of a conflict may have a header
            _check_header(record, place)
            is_sealed = bool(is_sealed or record.get("sealed"))
            continue
        try:
            entries.append(adapter.validate_python(_USUAL | upgraded(record)))
        except ValidationError as error:
            first = error.errors()[0]
            problem = f"this recording is damaged at `{first['loc'][0]}`: {first['msg']}"
            raise InputError(place, f"{problem}. {_RESTORE}") from None
    if is_sealed is None:
        _check_header({}, Place(path))
    return bool(is_sealed), _first_of_each_slot(entries)  # after a merge, either side has a true response


def _check_header(header: dict[str, Any], place: Place) -> None:
    version = header.get("version")
    if not isinstance(version, int):
        raise InputError(place, f"this recording has no header. {_RESTORE}")
    if version > VERSION:
        raise InputError(place, f"this recording has format version {version}. Upgrade pytest-routecontract.")


def _lines(path: Path, updating: bool) -> Iterator[str]:
    """A line that is left out comes as an empty one, so that the others keep their numbers."""
    with reading(path), path.open(encoding="utf-8-sig", errors="surrogateescape") as lines:
        for number, line in enumerate(lines, 1):
            is_marker = line.startswith(CONFLICT_MARKERS)
            if is_marker and not updating:
                remedy = "Leave it as it is, and run pytest with --route-update: that keeps what both sides have."
                raise InputError(Place(path, number), f"this recording has a merge conflict. {remedy}")
            is_cut_off = line.startswith(_ADDED) and json_object(line) is None
            if is_marker or is_cut_off:
                yield ""
            else:
                yield line.encode(errors="surrogateescape").decode()
