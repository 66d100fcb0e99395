"""The folder that --route-report names."""

import contextlib
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.files import append_to_file, replace_file
from ..core.observations import Observation
from ..core.suite import AnySuite
from .document import Document
from .files import OBSERVATIONS, SUMMARIES, remove_reports
from .observations import observation_to_json


class ReportFolder:
    def __init__(self, path: Path, *, keep_observations: bool = False) -> None:
        """Clear out the last run's files at once: if this run is killed, they must not pass for its own."""
        self.path = path
        self._tools_written: dict[tuple[Path, str], set[str]] = {}
        remove_reports(path, SUMMARIES if keep_observations else [*SUMMARIES, OBSERVATIONS])
        with self._writing():
            path.mkdir(parents=True, exist_ok=True)
            if not keep_observations:
                (path / OBSERVATIONS).write_bytes(b"")

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # The run fails now, so no report that was written may say that it holds.
            remove_reports(self.path, SUMMARIES)
            raise InputError(self.path, f"cannot write reports here: {error.strerror}. Name another folder.") from None

    def append(
        self,
        suite: AnySuite,
        router: str,
        observations: Iterable[Observation],
        settings: Mapping[str, Any] | None,
        origin: Mapping[str, str],
    ) -> None:
        """`settings` go on the first line alone, since a prompt can be long. `origin` goes on each."""
        written = self._tools_written.setdefault((suite.path, router), set())
        records = [{**observation_to_json(suite, router, one, written), **origin} for one in observations]
        if settings is not None and records:
            records[0]["settings"] = settings
        lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        with self._writing():
            append_to_file(self.path / OBSERVATIONS, _encoded(lines))

    def write(self, document: Document) -> None:
        # Most runs write no report, and should not pay for a template engine.
        from .html import render_html
        from .markdown import render_markdown
        from .summary_json import render_json

        texts = [render_json(document)], [render_markdown(document)], render_html(document)
        contents = [list(map(_encoded, pieces)) for pieces in texts]
        with self._writing():
            for name, content in zip(SUMMARIES, contents, strict=True):
                replace_file(self.path / name, *content)


def _encoded(text: str) -> bytes:
    """A lone surrogate, as from a reply cut in mid-character, becomes the escape that JSON has for it."""
    return text.encode(errors="backslashreplace")
