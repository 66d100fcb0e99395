"""The records of a source in any format, each with the keys of a case. A format's module is imported when it is met."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..core.english import listing
from ..core.errors import InputError, Place, private
from .answers import with_answer
from .column_names import TRIGGER, fold, has_answer, is_transcript
from .columns import Columns
from .documents import parse_json_line, read_document, read_field
from .files import MAX_SEEDS, SettingNeeded, Source, UnknownShape, find_files, read_lines, read_source, read_text
from .python_code import file_of, load_function, names_code, read_function
from .tables import read_cells, read_table
from .untyped import Built, Fields, Map, Record, items, locate, numbered, own_place

if TYPE_CHECKING:
    from .selection import SelectExpression
    from .transcripts import Conversations

Entry = tuple[Place, Any]
"""What should be a record, with the keys that its file gives it."""

ReadPrompt = Callable[[Path, Source], Iterator[Record]]

_OTLP_KEYS = ("resourceSpans", "resourceLogs", "resource_spans", "resource_logs")
_RASA_KEYS = {"version", "nlu", "stories", "rules", "responses"}
_ANSWERS = ("intent", "calls", TRIGGER)
_TABLES = ("csv", "tsv", "xlsx")
_KEPT_OF_A_DRAFT = ("text", "history", "intent", "unreviewed")
_RECORD_ON_EACH_LINE = re.compile(r"\{.*\}\s*\n\s*\{")


class Origin(NamedTuple):
    """A source, where the suite names it, and what it was found to stand for."""

    source: Source
    place: Place
    files: list[Path]
    function: Callable[..., Any] | None = None


def find_origin(written: Any, place: Place, keys: Collection[str]) -> Origin:
    source = read_source(written, place, keys)
    if not names_code(source.pattern):
        return Origin(source, place, find_files(source.pattern, place))
    function = load_function(source.pattern, place)
    return Origin(source, place, [file_of(function) or place.file], function)


@dataclass
class Reader:
    """Reads one source, and keeps what the user should know about how it was read."""

    origin: Origin
    keys: Collection[str]
    labels: Collection[str] = ()
    """Those that the suite declares."""
    prompts: ReadPrompt | None = None
    """Only seeds come with a way to read a prompt."""
    _: KW_ONLY
    is_log: bool = False
    """A log needs no answers."""
    most_records: int = MAX_SEEDS

    def __post_init__(self) -> None:
        self._source = self.origin.source
        self._selection: SelectExpression | None = None
        if self._source.select:
            from . import selection

            self._selection = selection.SelectExpression(
                self._source.select, self.origin.place, hides_drafts="unreviewed" in self.keys
            )
        self._conversations: Conversations | None = None
        self._files_by_reading: dict[str, list[str]] = {}
        self.notes: list[str] = []
        """What was left out. It is whole once every record is read."""

    def __iter__(self) -> Iterator[Record]:
        """At least one record, or an error."""
        try:
            yield from self._of_all_files()
        except SettingNeeded as error:
            raise self._recipe() or error from None

    def _of_all_files(self) -> Iterator[Record]:
        is_empty = True
        for path in self.origin.files:
            self.columns = Columns(self.keys, self._source, path, is_log=self.is_log)
            """Of the file that is being read."""
            for record in self._records(path):
                is_empty = False
                yield record
            self.columns.check_whole_file(path)
            self._files_by_reading.setdefault(self.columns.describe() or "no utterances", []).append(str(Place(path)))

        path = self.origin.files[0]
        if self._selection:
            self._selection.check_names(path)
        if self._conversations:
            self.notes += self._conversations.finish(path)
        if is_empty:
            raise self._empty(path)

    @property
    def details(self) -> list[str]:
        """Which column became which key: one line for all the files that were read alike."""
        return [f"{listing(files, 2)}: {reading}" for reading, files in self._files_by_reading.items()]

    def _empty(self, path: Path) -> InputError:
        if self.notes:
            return InputError(path, f"the file gives no case. {'. '.join(self.notes)}")
        if self._selection:
            return InputError(path, "`select` gives no records. Correct its path or its filter")
        return InputError(path, "the file holds no utterances. Fill it in, or take it out of the suite")

    def _recipe(self) -> SettingNeeded | None:
        """Any of the files may tell the tool, since an export has others beside those with utterances."""
        from .recipes import offer_recipe

        if self._selection or self._source.columns or self._source.field or "text" not in self.keys:
            return None
        for path in self.origin.files:
            with suppress(InputError):
                kind = self._format_of(path)
                if kind in ("json", "yaml", "jsonl") and (offer := offer_recipe(self._whole(path, kind), path)):
                    return offer
        return None

    # From entries to records

    def _records(self, path: Path) -> Iterator[Record]:
        kind = self._format_of(path)
        entries = iter(self._entries(path, kind))
        first = next(entries, None)
        if first is None:
            # A glob may match files that `select` has no use for, or Rasa's stories.
            if not self._selection and not self.columns.layout.startswith("Rasa"):
                raise self._empty(path)
            return
        entries = chain([first], entries)
        if _is_otlp(first[1]) and "text" in self.keys:
            self.columns.layout = "OpenTelemetry's GenAI spans, each with the user's last message and the reply to it"
            records = self._conversations_so_far().from_spans(entries, path)
        else:
            records = self._picked(entries, is_table=kind in _TABLES)
        for place, record in records:
            if self._selection and str(record.get("text")).startswith("file://"):
                remedy = "Write the text in its place, or leave the record out in `select`"
                raise InputError(place, f"the text is a link of the form file://NAME, which is not followed. {remedy}")
            yield place, with_answer(record, place, self._source)

    def _picked(self, entries: Iterable[Entry], *, is_table: bool) -> Iterator[Record]:
        columns = self.columns
        for number, (place, entry) in enumerate(entries):
            record = columns.with_nested(_as_mapping(entry, self._source, place))
            values = columns.pick(record, place)
            if number == 0 and columns.lacks(record) and not is_transcript(values.get("text")):
                raise columns.missing(record, place, in_table=is_table)
            if is_table:
                if columns.is_blank(values):
                    continue
                values = read_cells(values, place)

            text = values.get("text")
            if is_transcript(text):
                has_own_answer = has_answer(values) or bool(columns.plan(record, place).columns.keys() & _ANSWERS)
                yield from self._conversations_so_far().from_transcript(values, place, has_own_answer=has_own_answer)
            elif isinstance(text, list | dict):
                yield from _one_for_each_text(values, place)
            else:
                yield place, values

    def _conversations_so_far(self) -> "Conversations":
        if self._conversations is None:
            from .transcripts import Conversations

            self._conversations = Conversations(keeps_unanswered=self.is_log or self._source.if_blank is not None)
        return self._conversations

    # From a file to entries

    def _format_of(self, path: Path) -> str:
        if self.origin.function:
            return "function"
        kind = self._source.format_of(path)
        # OpenTelemetry's collector and pandas write a record on each line, whatever the file is named.
        if kind == "json" and _RECORD_ON_EACH_LINE.match(read_text(path, self._source.encoding)):
            return "jsonl"
        return kind

    def _entries(self, path: Path, kind: str) -> Iterable[Entry]:
        if self._selection:
            return self._selected(self._selection, path, kind)
        if kind not in ("json", "yaml"):
            return self._listed(path, kind)
        found = read_field(path, self._source, MAX_SEEDS if self._source.field else self.most_records)
        return (entry for value, place in found for entry in self._in_document(value, place))

    def _whole(self, path: Path, kind: str) -> Any:
        """The file as one value, which is what `select` gets."""
        if kind in ("json", "yaml"):
            return read_document(path, self._source)
        return [Map(one, place.line) if isinstance(one, dict) else one for place, one in self._listed(path, kind)]

    def _selected(self, selection: "SelectExpression", path: Path, kind: str) -> list[Entry]:
        """The records that `select` gives, and then the drafts. They are numbered if no line tells them apart."""
        result = selection.apply(self._whole(path, kind), path)
        place = Place(path, 1 if kind in ("json", "yaml") else None)
        entries = [*self._in_document([result] if self.columns.fits(result) else result, place)]
        for draft in selection.drafts.values():
            kept = {key: value for key, value in draft.items() if fold(key) in _KEPT_OF_A_DRAFT}
            entries.append((own_place(draft, place), kept))
        if len(entries) > 1 and len({at.line for at, _ in entries}) == 1:
            return [(numbered(at, number), entry) for number, (at, entry) in enumerate(entries, 1)]
        return entries

    def _listed(self, path: Path, kind: str) -> Iterable[Entry]:
        """The entries of a file that is one list by its format."""
        source, columns = self._source, self.columns
        if self.origin.function:
            return read_function(self.origin.function, source.pattern, path)
        if kind in _TABLES:
            return read_table(path, source, columns)
        if kind == "jsonl":
            lines = read_lines(path, source.encoding)
            return ((place, parse_json_line(line, place)) for place, line in lines if not line.startswith(("#", "//")))

        from .training_data import read_rasa_markdown, read_utterances

        if kind == "text":
            label = source.label or (None if self.is_log else columns.file_name)
            columns.layout, records = read_utterances(path, source, label)
            return records
        examples = None if source.format else read_rasa_markdown(read_text(path, source.encoding), path, self.labels)
        if examples is not None:
            columns.layout = "Rasa's Markdown, with entities as slots"
            return examples
        if not self.prompts:
            message = "a prompt gives no cases, only seeds. If it is no prompt, give it a `format:`"
            raise SettingNeeded(path, message, "--format NAME")
        columns.layout = "a prompt, in which each piece of a line is a seed with no label"
        return self.prompts(path, source)

    def _in_document(self, document: Any, place: Place) -> Iterator[Entry]:
        """The records of a list, of a mapping from each label to its texts, or of the list that a mapping holds."""
        columns = self.columns
        if _is_otlp(document) or _is_one_transcript(document, columns):
            yield place, document
        elif isinstance(document, list):
            for item, item_place in items(document, place):
                if isinstance(item, list) and all(isinstance(inner, dict | list) for inner in item):
                    yield from self._in_document(item, item_place)
                else:
                    yield own_place(item, item_place), item
        elif not isinstance(document, dict):
            if document is not None:
                raise InputError(place, "a list of records is expected here, as in [{text: …, intent: …}]")
        elif "nlu" not in document and all(map(_is_list_of_texts, document.values())):
            yield from _by_label(document, place, columns)
        elif _is_rasa(document, columns):
            from .training_data import read_rasa

            columns.layout = "Rasa's NLU data, with entities as slots"
            yield from read_rasa(document, place, self.labels)
        else:
            key = _key_of_records(document, place, columns)
            yield from self._in_document(document[key], locate(document, [key], place))


# Where a document has its records


def _is_otlp(value: Any) -> bool:
    return isinstance(value, dict) and not value.keys().isdisjoint(_OTLP_KEYS)


def _is_one_transcript(document: Any, columns: Columns) -> bool:
    """Records that have a `role` beside their text and their label are no transcript."""
    if isinstance(document, dict):
        texts = [value for name, value in document.items() if isinstance(value, list) and "text" in columns.holds(name)]
        return any(_is_one_transcript(value, columns) for value in texts)
    return is_transcript(document) and not columns.fits(document[0])


def _is_rasa(document: Fields, columns: Columns) -> bool:
    """Stories, rules and responses are kept in the same folder as the examples."""
    return "nlu" in document or (document.keys() <= _RASA_KEYS and not _fitting_lists(document, columns))


def _fitting_lists(document: Fields, columns: Columns) -> list[str]:
    return [key for key, value in document.items() if isinstance(value, list) and any(map(columns.fits, value[:1]))]


def _key_of_records(document: Fields, place: Place, columns: Columns) -> str:
    fitting = _fitting_lists(document, columns)
    if len(fitting) > 1:
        message = f"the lists {listing(map(private, fitting))} all fit. Give the source a `field:` that names one"
        raise SettingNeeded(place, message, "--field NAME")
    others = [key for key, value in document.items() if isinstance(value, list) and not _is_list_of_texts(value)]
    lists = fitting or others
    if len(lists) != 1:
        raise UnknownShape(
            place, "cannot tell which list of the file holds the records (`field:` or --field names one)", document
        )
    return lists[0]


def _is_list_of_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _by_label(document: dict[str, list[str]], place: Place, columns: Columns) -> Iterator[Entry]:
    keys = {key for name in document for key in columns.holds(name)}
    if keys >= {"text", "intent"} and len(set(map(len, document.values()))) == 1:
        remedy = "Save it as records, as in [{text: …, intent: …}]"
        raise InputError(place, f"these lists look like the columns of a table, not each label's texts. {remedy}")
    columns.layout = "a mapping from each label to its texts"
    for label, texts in document.items():
        for text, text_place in items(texts, place):
            yield text_place, {"text": text, "intent": label}


# One record


def _as_mapping(entry: Any, source: Source, place: Place) -> Fields:
    if isinstance(entry, dict):
        return entry
    if isinstance(entry, str):
        return {"text": entry}
    if is_transcript(entry):
        return {"messages": entry}
    if isinstance(entry, list) and len(entry) == len(source.header):
        return dict(zip(source.header, entry, strict=True))
    remedy = "Write {text: …, intent: …}, or name a list's items in the source's `header:`"
    raise SettingNeeded(place, f"the record is no mapping. {remedy}", "--header NAME,NAME")


def _one_for_each_text(record: Fields, place: Place) -> Iterator[Record]:
    """For a record whose `text` is a list."""
    texts = record["text"]
    shared = record | {"text": ""}
    if len(texts) != 1:
        shared.pop("id", None)
    for text, text_place in items(texts, place):
        if isinstance(text, Built):
            own = {key: value for key, value in text.items() if value is not None}
        elif isinstance(text, dict | list):
            raise UnknownShape(place, "the record's `text` must be a text, or a list of texts", record, ["text"])
        else:
            own = {"text": text}
        yield own_place(text, text_place), shared | own
