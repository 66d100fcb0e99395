"""The records of a source in any format, each with the keys of a case. A format's module is imported when it is met."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..core.english import listing
from ..core.errors import InputError, Place, private, suggest
from .answers import with_answer
from .column_names import is_transcript
from .columns import Columns
from .documents import parse_json_line, read_document, read_field
from .files import (
    MAX_SEEDS,
    SettingNeeded,
    Source,
    UnknownShape,
    find_files,
    read_lines,
    read_source,
    read_text,
    unread_links,
)
from .python_code import file_of, load_function, names_code, read_function
from .untyped import Bare, Built, Record, at_line, first_line, items, locate, numbered

if TYPE_CHECKING:
    from .selection import SelectExpression
    from .transcripts import Conversations

Entry = tuple[Place, Any]
"""What should be a record, with the keys that its file gives it."""

ReadPrompt = Callable[[Path, Source], Iterator[Record]]

_OTLP_KEYS = ("resourceSpans", "resourceLogs", "resource_spans", "resource_logs")
_RECIPE_KEYS = ("text", "intent", "slots", "calls", "context")


class Origin(NamedTuple):
    """A source, where the suite names it, and what it was found to stand for."""

    source: Source
    place: Place
    files: list[Path]
    function: Callable[..., Any] | None = None


def find_origin(written: Any, place: Place, keys: Collection[str]) -> Origin:
    source = read_source(written, place, keys)
    if names_code(source.pattern) and not (place.file.parent / source.pattern).is_file():
        function = load_function(source.pattern, place)
        return Origin(source, locate(written, ["select"], place), [file_of(function) or place.file], function)
    return Origin(source, locate(written, ["select"], place), find_files(source.pattern, place))


class Reader:
    """Reads one source, and keeps what the user should know about how it was read."""

    def __init__(
        self,
        origin: Origin,
        keys: Collection[str],
        labels: Collection[str] = (),
        prompts: ReadPrompt | None = None,
        *,
        is_log: bool = False,
        most_records: int = MAX_SEEDS,
    ) -> None:
        """`labels` are those that the suite declares. Only seeds come with a way to read `prompts`.

        A log needs no answers.
        """
        self._origin = origin
        self._source = origin.source
        self._keys = keys
        self._labels = labels
        self._prompts = prompts
        self._is_log = is_log
        self._most_records = most_records
        self._selection = _selection(origin)
        self._conversations: Conversations | None = None
        """Of the file that is being read, once it is seen to have some."""
        self._skipped: list[Path] = []
        self.columns: list[Columns] = []
        """Of each file that was read. The last is that of the latest record."""

    def __iter__(self) -> Iterator[Record]:
        """At least one record, or an error."""
        for path in self._origin.files:
            columns = Columns(self._keys, self._source, path, is_log=self._is_log)
            self.columns.append(columns)
            is_empty = True
            try:
                for record in self._records(path, columns):
                    is_empty = False
                    yield record
            except UnknownShape as error:
                raise self._with_a_recipe(error, path) from None

            if not is_empty:
                columns.check_whole_file()
            elif self._conversations:  # its last note says why every message was left out
                no_case = UnknownShape(path, f"the file gives no case: {list(columns.notes)[-1]}")
                raise self._with_a_recipe(no_case, path)
            elif not (self._selection or columns.may_be_empty):
                raise self._empty(path)
            else:
                self._skipped.append(self.columns.pop().path)
        if not self.columns:
            raise self._empty(self._origin.files[0])

    # What the user is told

    @property
    def notes(self) -> list[str]:
        found = [f"{place}: {note}" for columns in self.columns for note, place in columns.notes.items()]
        found += [f"{self._origin.place}: {problem}" for problem in self._never_found()]
        if self.links:
            found.append(f"{self.links[0]}: {unread_links(self.links)}")
        return found

    @property
    def details(self) -> list[str]:
        """Which column became which key: one line for all the files that were read alike."""
        alike: dict[str, list[Path]] = {}
        for columns in self.columns:
            alike.setdefault(columns.describe(), []).append(columns.path)
        if self._skipped:
            alike["skipped, with no utterances"] = self._skipped
        how = "after `select`, " if self._selection else ""
        return [f"{listing((str(Place(path)) for path in paths), 2)}: {how}{text}" for text, paths in alike.items()]

    def _never_found(self) -> Iterator[str]:
        if self._selection is None:
            return
        for name, keys in self._selection.never_found.items():
            hint = f"Write it as `{name}`." if name in ("true", "false") else suggest(name, keys)
            yield f"`select` finds no {name!r} in any record, and reads it as null. {hint}"

    @property
    def links(self) -> list[Place]:
        """Where `select` met a link to another file."""
        return list(self._selection.links.values()) if self._selection else []

    def _empty(self, path: Path) -> InputError:
        if self._selection:
            remedy = next(self._never_found(), "Correct its path or its filter")
            if self.links:
                remedy = unread_links(self.links)
            return InputError(path, f"`select` gives no records. {remedy}")
        subject = f"{self._source.pattern} gives" if self._origin.function else "the file holds"
        return InputError(path, f"{subject} no utterances. Fill it in, or take it out of the suite")

    def _with_a_recipe(self, error: UnknownShape, path: Path) -> InputError:
        """The error, with the `select` for another tool's files, if one of those reads this file."""
        if self._selection or self._origin.function or "text" not in self._keys:
            return error
        if self._source.format_of(path) not in ("json", "yaml", "jsonl"):
            return error
        from .selection import offer_recipe

        return offer_recipe(error, self._source, partial(_try_reading, path, error.place))

    # From a file to records

    def _records(self, path: Path, columns: Columns) -> Iterator[Record]:
        self._conversations = None
        for place, record in self._read(path, columns):
            text = record.get("text")
            if is_transcript(text):
                singles = self._conversations_of(columns).from_transcript(record, place)
            elif isinstance(text, list | dict):
                singles = _one_for_each_text(record, place)
            else:
                singles = iter([(place, record)])
            for single_place, single in singles:
                yield single_place, with_answer(single, single_place, self._source, columns)
        if self._conversations:
            self._conversations.finish()

    def _conversations_of(self, columns: Columns) -> "Conversations":
        if self._conversations is None:
            from .transcripts import Conversations

            keeps_unanswered = self._is_log or self._source.if_blank is not None
            self._conversations = Conversations(columns, keeps_unanswered=keeps_unanswered)
        return self._conversations

    def _read(self, path: Path, columns: Columns) -> Iterable[Record]:
        source = self._source
        match "function" if self._origin.function else source.format_of(path):
            case "csv" | "tsv" | "xlsx":
                from .tables import read_cells

                return read_cells(self._rows(path, columns), columns)
            case "json" | "yaml" if self._selection:
                result = self._selection.apply(read_document(path, source), path)
                return self._picked(_selected_entries(result, Place(path, 1), columns), columns)
            case "json" | "yaml":
                return self._picked(self._in_document(path, columns), columns)
            case "jsonl" | "function":
                return self._picked(self._selected(self._listed(path), path, columns), columns)
            case "text":
                from .training_data import read_utterances

                records: Iterable[Record] = read_utterances(path, source, columns)
            case _:
                records = self._in_markdown(path, columns)
        if self._selection:
            return self._picked(self._selected(records, path, columns), columns)
        return records

    def _picked(self, entries: Iterable[Entry], columns: Columns) -> Iterator[Record]:
        entries = iter(entries)
        first = list(islice(entries, 1))
        if first and _is_otlp(first[0][1]) and "text" in self._keys:
            yield from self._conversations_of(columns).from_spans(chain(first, entries))
            return
        for number, (place, entry) in enumerate(chain(first, entries)):
            record = columns.with_nested(_as_mapping(entry, self._source, place))
            if number == 0 and not columns.fits(record):
                raise columns.missing(list(record), place)
            values = columns.pick(record, place)
            if "text" not in values and _has_no_text_on_purpose(record, values):
                values["text"] = ""
            yield place, values

    def _listed(self, path: Path) -> Iterator[Entry]:
        if self._origin.function:
            return read_function(self._origin.function, self._source.pattern, path)
        return ((place, parse_json_line(line, place)) for place, line in read_lines(path, self._source.encoding))

    def _selected(self, entries: Iterable[Entry], path: Path, columns: Columns) -> Iterable[Entry]:
        if not self._selection:
            return entries
        document = [at_line(entry, place.line) if place.line else entry for place, entry in entries]
        return _selected_entries(self._selection.apply(document, path), Place(path), columns)

    def _rows(self, path: Path, columns: Columns) -> Iterable[Record]:
        from .tables import read_table

        if not self._selection:
            return read_table(path, self._source, columns)
        rows = read_table(path, self._source, columns, self._selection.names)
        entries = list(self._selected(((place, _untyped(row)) for place, row in rows), path, columns))
        for problem in self._never_found():  # every row has every column, so this is no optional key
            raise InputError(path, problem)
        for place, entry in entries[:1]:
            if isinstance(entry, dict) and columns.lacks(list(entry)):
                raise columns.missing(list(entry), place)
        return [(place, entry if isinstance(entry, dict) else {"text": entry}) for place, entry in entries]

    def _in_document(self, path: Path, columns: Columns) -> Iterator[Entry]:
        try:
            found = read_field(path, self._source, MAX_SEEDS if self._source.field else self._most_records)
        except SettingNeeded as error:
            # OpenTelemetry's collector writes an export on each line, whatever the file is named.
            if error.choices != ({"format": "jsonl"},) or not self._starts_with_otlp(path):
                raise
            yield from self._listed(path)
            return
        for value, place in found:
            if isinstance(value, dict):
                from .training_data import is_rasa, is_rasa_dialogue, read_rasa

                if is_rasa(value) or is_rasa_dialogue(value):
                    columns.layout, columns.may_be_empty = "Rasa's NLU data, with entities as slots", True
                    if is_rasa(value):
                        yield from read_rasa(value, place, self._labels)
                    continue
            yield from _entries_in(value, place, columns)

    def _starts_with_otlp(self, path: Path) -> bool:
        try:
            return _is_otlp(next(self._listed(path))[1])
        except InputError:
            return False

    def _in_markdown(self, path: Path, columns: Columns) -> Iterable[Record]:
        from .training_data import read_rasa_markdown

        if not self._source.format:
            records = read_rasa_markdown(read_text(path, self._source.encoding), path, self._labels)
            if records is not None:
                columns.layout, columns.may_be_empty = "Rasa's Markdown, with entities as slots", True
                return records
        if not self._prompts:
            message = "a prompt gives no cases, only seeds. If it is no prompt, give it a `format:`"
            raise SettingNeeded(path, message, {"format": "NAME"})
        columns.layout = "a prompt, in which each piece of a line is a seed with no label"
        return self._prompts(path, self._source)


def _selection(origin: Origin) -> "SelectExpression | None":
    if origin.source.select is None:
        return None
    from .selection import SelectExpression

    return SelectExpression(origin.source.select, origin.place)


def _try_reading(path: Path, place: Place, source: Source) -> tuple[list[dict[str, Any]], list[Place]]:
    """The records that the file gives by these settings, if any, and the links that were met."""
    reader = Reader(Origin(source, place, [path]), _RECIPE_KEYS, is_log=True)
    try:
        records = [record for _, record in reader]
    except InputError:
        records = []
    return records, reader.links


def _untyped(row: dict[str, Any]) -> dict[str, Any]:
    return {name: Bare(cell) if type(cell) is str else cell for name, cell in row.items()}


# Where a document has its records


def _entries_in(document: Any, place: Place, columns: Columns) -> Iterator[Entry]:
    """The records of a list, of a mapping from each label to its texts, or of the list that a mapping holds."""
    if _is_otlp(document) or _is_one_transcript(document, columns):
        yield place, document
    elif isinstance(document, list):
        yield from ((item_place, item) for item, item_place in items(document, place))
    elif isinstance(document, dict) and all(map(_is_list_of_texts, document.values())):
        if _is_table(document, columns):
            remedy = "Save it as records, as in [{text: …, intent: …}]"
            raise InputError(place, f"these lists look like the columns of a table, not each label's texts. {remedy}")
        columns.layout = "a mapping from each label to its texts"
        for label, texts in document.items():
            for text, text_place in items(texts, place):
                yield text_place, {"text": text, "intent": label}
    elif isinstance(document, dict):
        key = columns.list_name = _key_of_records(document, place, columns)
        yield from _entries_in(document[key], locate(document, [key], place), columns)
    elif document is not None:
        raise InputError(place, "a list of records is expected here, as in [{text: …, intent: …}]")


def _is_otlp(value: Any) -> bool:
    return isinstance(value, dict) and not value.keys().isdisjoint(_OTLP_KEYS)


def _is_one_transcript(document: Any, columns: Columns) -> bool:
    """Records that have a `role` beside their text and their label are no transcript."""
    if isinstance(document, dict):
        lists = [value for value in document.values() if isinstance(value, list)]
        return any(_is_one_transcript(value, columns) for value in lists) and columns.fits(document)
    return is_transcript(document) and not columns.fits(document[0])


def _key_of_records(document: dict[str, Any], place: Place, columns: Columns) -> str:
    lists = [key for key, value in document.items() if isinstance(value, list) and not _is_list_of_texts(value)]
    fitting = [key for key in lists if isinstance(document[key][0], dict) and columns.fits(document[key][0])]
    candidates = fitting or lists
    if len(candidates) == 1:
        return candidates[0]
    choice = f": one of {listing(map(private, candidates))}" if candidates else " that leads to one"
    message = f"cannot tell which list holds the records. Give the source a `field:`{choice}"
    if fitting:
        raise SettingNeeded(place, message, {"field": "NAME"})
    raise UnknownShape(place, message, {"field": "NAME"})


def _is_list_of_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _is_table(lists: dict[str, list[str]], columns: Columns) -> bool:
    """As in {text: [hi, bye], label: [greet, part]}."""
    keys = {key for name in lists for key in columns.holds(name)}
    return keys >= {"text", "intent"} and len(set(map(len, lists.values()))) == 1


def _selected_entries(result: Any, place: Place, columns: Columns) -> list[Entry]:
    """The records in what `select` gave. They are numbered if no line tells them apart."""
    if result is None:
        return []
    if isinstance(result, dict) and not columns.fits(result):
        return list(_entries_in(result, place, columns))
    entries = list(_flattened(result, place, columns))
    if len(entries) > 1 and len({entry_place.line for entry_place, _ in entries}) == 1:
        return [(numbered(at, number), entry) for number, (at, entry) in enumerate(entries, 1)]
    return entries


def _flattened(value: Any, place: Place, columns: Columns) -> Iterator[Entry]:
    for item, item_place in items(value, place):
        is_nested = isinstance(item, list) and all(isinstance(inner, dict | list) for inner in item)
        if is_nested and not _is_one_transcript(item, columns):
            yield from _flattened(item, item_place, columns)
        else:
            yield Place(place.file, first_line(item) or item_place.line), item


# One record


def _as_mapping(entry: Any, source: Source, place: Place) -> dict[str, Any]:
    if isinstance(entry, dict):
        return entry
    if isinstance(entry, str):
        return {"text": entry}
    if isinstance(entry, list) and len(entry) == len(source.header):
        return dict(zip(source.header, entry, strict=True))
    if is_transcript(entry):
        return {"messages": entry}
    remedy = "Write {text: …, intent: …}, or name a list's items in the source's `header:`"
    choices = [{"header": ["NAME"] * len(entry)}] if isinstance(entry, list) else []
    raise SettingNeeded(place, f"the record is no mapping. {remedy}", *choices)


def _has_no_text_on_purpose(record: dict[str, Any], values: dict[str, Any]) -> bool:
    """An export has empty texts by accident too, but not with the answer that nothing should be done."""
    written = record.get("text")
    nothing = values.get("calls") == [] or str(values.get("clarify")).lower() == "true"
    return written == "" and not isinstance(written, Bare) and nothing


def _one_for_each_text(record: dict[str, Any], place: Place) -> Iterator[Record]:
    """For a record whose `text` is a list."""
    texts = record["text"]
    shared = record | {"text": ""}
    if len(texts) != 1:
        shared.pop("id", None)
    for text, text_place in items(texts, place):
        if isinstance(text, Built):
            own = {key: value for key, value in text.items() if value is not None}
        elif isinstance(text, dict | list):
            remedy = "Give the source a `select:` that leads to the texts, or joins the pieces of one"
            raise UnknownShape(place, f"`text` must be a text, or a list of texts. {remedy}")
        else:
            own = {"text": text}
        line = first_line(text) or text_place.line
        yield place if line == place.line else Place(place.file, line), shared | own
