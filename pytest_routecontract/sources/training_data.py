"""The files that routers learn from: lines of text, fastText, Rasa's NLU data, and prompts with examples in them."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import starmap
from pathlib import Path
from typing import Any

from ..core.errors import InputError, Place
from .files import SEQ_IN, SettingNeeded, Source, read_lines
from .untyped import Fields, Record, is_null, items, locate

# A text on each line

_Lines = Sequence[tuple[Place, str]]

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+?),?(?:\s+,(?!\S))?(?:\s+|$)")
_LIKE_A_RECORD = re.compile(r'.*\S[,;|][^\s,;|]+|[^\s,;|]+[,;|]\S.*|\{\s*".*\}')


def read_utterances(path: Path, source: Source, label: str | None) -> tuple[str, Iterator[Record]]:
    """How the file is read, and its records. `label` is for lines that have none."""
    lines = list(read_lines(path, source.encoding))
    label_file = _label_file(path, source)
    if label_file:
        layout = f"a text on each line, with its label on the same line of {label_file.name!r}"
        return layout, _paired(lines, path, list(read_lines(label_file, source.encoding)), label_file)
    if any(_FASTTEXT_LABEL.search(line) for _, line in lines):
        return "fastText lines, each with a text and its `__label__`", starmap(_fasttext, lines)
    are_records = len(lines) > 1 and all(_LIKE_A_RECORD.fullmatch(line) for _, line in lines)
    for place, line in () if source.format else lines:
        if are_records or "\t" in line:
            remedy = "Give the source `format: tsv`, `csv` or `jsonl` if it holds a label too, or else `format: text`"
            raise SettingNeeded(place, f"the line looks like a record. {remedy}", "--format NAME")
    records = ((place, {"text": line, "intent": label}) for place, line in lines)
    return f"a text on each line, with {source.label or 'the name of the file'} as its label", records


def _label_file(path: Path, source: Source) -> Path | None:
    if source.label_file:
        return path.parent / source.label_file
    if path.name == SEQ_IN and path.with_name("label").is_file():
        return path.with_name("label")
    return None


def _paired(texts: _Lines, path: Path, labels: _Lines, label_file: Path) -> Iterator[Record]:
    labels_by_line = {place.line: label for place, label in labels}
    unpaired = labels_by_line.keys() ^ {place.line for place, _ in texts}
    if unpaired:
        problem = f"the line has a text or a label in {Place(label_file)}, but not both"
        raise InputError(Place(path, min(filter(None, unpaired))), f"{problem}. Put each label on the line of its text")
    return ((place, {"text": text, "intent": labels_by_line[place.line]}) for place, text in texts)


def _fasttext(place: Place, line: str) -> Record:
    """Of several labels, the first is the right one and the others are tolerated."""
    labels = _FASTTEXT_LABEL.findall(line)
    if not labels:
        raise InputError(place, "the line has no `__label__NAME`, and other lines have one. Add it")
    return place, {"text": _FASTTEXT_LABEL.sub("", line).strip(), "intent": labels[0], "tolerated": labels[1:]}


# Rasa

_RASA_MARK = re.compile(r"\[(?P<text>[^][]+)\](?:\((?P<short>[^()]+)\)|(?P<json>\{[^{}]*\}|\[\s*\{[^][]*\}\s*\]))")
_OTHER_MARKS = (
    re.compile(r"\[\w+ : (?P<text>[^][]+)\]"),  # [city : Oslo]
    re.compile(r"\{@?[\w.: ]+= *(?P<text>[^{}]+)\}"),  # {@city=Oslo}
    re.compile(r"\{(?P<text>[^{}|]+)\|\w+\}"),  # {Oslo|city}
)


def unmarked(text: str) -> str:
    """The text as it would be said, whichever usual way its entities are marked in."""
    for mark in (_RASA_MARK, *_OTHER_MARKS):
        text = mark.sub(r"\g<text>", text)
    return text


def _entities_of(mark: re.Match[str]) -> list[Fields]:
    if mark["short"]:
        name, _, value = mark["short"].partition(":")
        return [{"entity": name, "value": value or mark["text"]}]
    parsed = json.loads(mark["json"], parse_constant=str)
    return [{"value": mark["text"]} | entity for entity in (parsed if isinstance(parsed, list) else [parsed])]


_HEADING = re.compile(r"##\s*(intent|synonym|regex|lookup):(.+)")
_RASA_BULLET = re.compile(r"[-*+]\s*(.+)")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)


def read_rasa(document: Fields, place: Place, labels: Collection[str]) -> Iterator[Record]:
    """The examples of each intent. Synonyms, regexes and lookup tables are no utterances."""
    for block, block_place in items(document.get("nlu"), locate(document, ["nlu"], place)):
        if is_null(block) or (isinstance(block, dict) and block.keys() & {"synonym", "regex", "lookup"}):
            continue
        if not isinstance(block, dict) or "intent" not in block or is_null(block.get("examples")):
            raise InputError(block_place, "an item of `nlu` needs `intent` and `examples`. Add what is missing")
        for example, example_place in _examples(block["examples"], locate(block, ["examples"], block_place)):
            yield _record(example, block["intent"], example_place, labels)


def read_rasa_markdown(text: str, path: Path, labels: Collection[str]) -> list[Record] | None:
    """None if the text has a line that Rasa's format has no place for, as a prompt does."""
    examples, heading = [], None
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        bullet = _RASA_BULLET.fullmatch(line)
        if new_heading := _HEADING.fullmatch(line):
            heading = new_heading
        elif heading and heading[1] == "intent" and bullet:
            examples.append((bullet[1], heading[2].strip(), Place(path, number)))
        elif line and (heading is None or heading[1] == "intent" or line.startswith("##")):
            return None
    if heading is None:
        return None
    return [_record(*example, labels) for example in examples]


def _record(example: str, intent: Any, place: Place, labels: Collection[str]) -> Record:
    try:
        entities = [entity for mark in _RASA_MARK.finditer(example) for entity in _entities_of(mark)]
    except (ValueError, TypeError, RecursionError):
        raise InputError(place, 'cannot read an entity. Write [text](name), or [text]{"entity": "name"}') from None
    # A domain lists the retrieval intent `faq`, and Rasa answers with that, for the examples of `faq/ask_name`.
    if isinstance(intent, str) and intent not in labels and intent.partition("/")[0] in labels:
        intent = intent.partition("/")[0]
    return place, {"text": _RASA_MARK.sub(r"\g<text>", example), "intent": intent, "slots": entities}


def _examples(examples: Any, place: Place) -> Iterator[tuple[str, Place]]:
    if isinstance(examples, str):
        for number, line in enumerate(map(str.strip, examples.split("\n")), (place.line or 0) + 1):
            if line.startswith("-"):
                yield line[1:].strip(), Place(place.file, number)
            elif line and not line.startswith("#"):
                raise InputError(Place(place.file, number), "an example must start with '- '. Add that")
        return
    for item, item_place in items(examples, place):
        text = item.get("text") if isinstance(item, dict) else item
        if not isinstance(text, str):
            raise InputError(item_place, "the example has no `text`. Add it, or write `examples: |`")
        yield text.strip(), item_place


# Prompts

_QUOTED = re.compile(
    r'"(?:[^"\\]|\\.)*"|“[^“”]*”|„[^„“]*“|«[^«»]*»|‘[^‘]*’(?!\w)|`[^`]*`|(?<!\w)\'(?:[^\']|\'(?=\w))*\''
)
_MARKUP = re.compile(r"</?[A-Za-z|][^<>]*>|\{[%#][^{}]*[%#]\}|\[/?[A-Z]+\]")
_BULLET = re.compile(r"^\s*(?:(?:[-*+•–—>#]+|\d+[.)])\s+)+")
_LEAD = re.compile(r"^[^:]{1,40}:\**\s+")
_DIVIDER = re.compile(r"-+>|=+>|[→⇒➔|\t]|\s(?:[-–—=#]+|//)\s")
_LAST_LABEL = re.compile(r"(?:[:,;]\s*[\w./-]+|\s[(\[][^][()]+[)\]]|\s\w+:\s*[\w./-]+)\.?$")
_LONGEST_LINE = 2000


def examples_in(line: str) -> list[str]:
    """Every piece of the line that could be an example, once."""
    return [piece for piece in dict.fromkeys(map(str.strip, _pieces(line))) if any(map(str.isalnum, piece))]


def _pieces(line: str) -> Iterator[str]:
    for quoted in _QUOTED.findall(line):
        # What is quoted may be a whole prompt, if that is kept in a JSON string.
        for inner in _unquote(quoted).split("\n"):
            if len(inner) < len(line) <= 100 * _LONGEST_LINE:
                yield from _pieces(inner)
    for part in _MARKUP.split(line):
        bare = _BULLET.sub("", part).strip()
        for piece in map(str.strip, dict.fromkeys([bare, *_DIVIDER.split(bare)])):
            for text in dict.fromkeys([piece, _LEAD.sub("", piece), _LEAD.sub("", _LEAD.sub("", piece))]):
                yield text
                if len(text) <= _LONGEST_LINE:
                    yield _LAST_LABEL.sub("", text)
            if _LEAD.match(piece):  # `label: one example, another`
                yield from re.split(r"[,;]\s|\s/\s", _LEAD.sub("", piece))


def _unquote(quoted: str) -> str:
    try:
        return str(json.loads(quoted))
    except ValueError:
        return quoted[1:-1]
