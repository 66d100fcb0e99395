"""Picking the lines of a log that are most worth a label. No model is used, and the picks are the same each time."""

import heapq
import re
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, FiniteFloat

from ..core.cases import Model
from ..core.checks import CLARIFY, NO_CALL, label_of_calls
from ..core.english import as_json, counted, listing
from ..core.errors import InputError, Place
from ..core.folding import ngrams, normalized
from ..core.secrets import keys_in
from ..core.stand_ins import Kind, with_stand_ins
from ..routing.cases import ENOUGH_CASES, RoutingCase
from ..routing.suite import RoutingSuite
from ..sources.answers import literal_slots
from ..sources.untyped import validate
from .drafts import Draft, count_cases, labels_of, labels_of_case, mutating_labels, passing_labels, text_key

HARD = "hard_pick"
TYPICAL = "typical_pick"

_FIRST_KEYS = ("text", "intent", "slots", "calls", "clarify")
_OTHER_KEYS = ("history", "context", "lang", "band", "tags")

_NGRAM_LENGTHS = (3, 4, 5)
_DIMENSIONS = 2**16
"""The n-grams are hashed, so that the position of each takes two bytes."""
_LONGEST_TEXT = 200
"""The start of a text tells what it is about, and a pasted document must not fill the memory."""
_MOST_RIVALS = 500
"""Each line is compared with this many of the commonest answers. Calls can be combined in thousands of ways."""
_NEAR_DUPLICATE = 0.7
"""The cosine from which a line says much the same as one that is picked."""
_TYPICAL_LINES = 2
"""For each label with no passing case. One alone may turn out to be the router's error."""

_T = TypeVar("_T")
_Floats = NDArray[np.floating[Any]]


class Progress(Protocol):
    def __call__(self, items: Sequence[_T], doing: str) -> Iterable[_T]: ...


class Line(NamedTuple):
    """A line of the log, or a case or seed of the suite."""

    draft: Draft
    labels: tuple[str, ...]
    """One for each call of the answer. In a log they are what the router said, and not the truth."""
    margin: float | None = None
    """How sure the router was."""
    disagreement: str = ""
    """A sentence, if the log has other answers to the same text."""
    forms: Sequence[Draft] = ()
    """The draft, and then the line as it was logged, if the draft has stand-ins."""
    stand_ins: Sequence[Kind] = ()


class _Pick(NamedTuple):
    row: int
    reason: str
    tag: str = HARD


class _Sureness(Model):
    scores: dict[str, FiniteFloat] = Field(default_factory=dict)
    confidence: FiniteFloat | None = None

    def margin(self) -> float | None:
        if len(self.scores) < 2:
            return self.confidence
        best, second = heapq.nlargest(2, self.scores.values())
        return best - second


def log_keys(suite: RoutingSuite) -> list[str]:
    """What is read of each line. Its id is not, since next month's log may have the same ones."""
    keys = [*_FIRST_KEYS, *_OTHER_KEYS, *_Sureness.model_fields]
    if suite.own_tools:
        keys.append("tools")
    if suite.spec.episode:
        keys.append("steps")
    return keys


def read_line(suite: RoutingSuite, place: Place, record: dict[str, Any], bad_scores: list[str]) -> Line:
    """It is checked as a case is, but may have no answer. Scores are only a hint, so bad ones stop nothing."""
    values = dict(record)
    sureness = {key: values.pop(key) for key in _Sureness.model_fields if key in values}
    has_answer = "intent" in values or "calls" in values or values.get("clarify")
    if not has_answer:
        values["clarify"] = True  # only so that the rest can be checked
    draft = validate(RoutingCase, values, record, place).model_dump(mode="json", exclude_defaults=True)

    if not has_answer:
        del draft["clarify"]
    elif draft.get("clarify"):
        draft.pop("intent", None)
        draft.pop("slots", None)
    elif len(draft.get("calls", ())) == 1:
        draft |= draft.pop("calls")[0]
    draft["note"] = f"{place.file.name}:{place.line}" if place.line else place.file.name

    margin = None
    try:
        margin = validate(_Sureness, sureness, record, place).margin()
    except InputError as error:
        bad_scores.append(str(error))
    return Line(draft, labels_of(suite, draft), margin, forms=[draft])


def without_personal_data(suite: RoutingSuite, log: Sequence[Line]) -> Iterator[Line]:
    keys = keys_in(as_json([line.draft for line in log]))
    for line in log:
        # The text comes first, so that the numbers of its stand-ins do not depend on the context.
        fields = {"text": line.draft["text"], **line.draft}
        note = fields.pop("note")
        draft, stand_ins = with_stand_ins(fields, keys)
        if stand_ins:
            draft["note"] = note
            yield Line(draft, labels_of(suite, draft), line.margin, "", [draft, line.draft], stand_ins)
        else:
            yield line


def with_commonest_answers(log: Sequence[Line]) -> list[Line]:
    """Of the lines with one text, the first that has its commonest answer."""
    by_text = defaultdict(list)
    for line in log:
        by_text[text_key(line.draft)].append(line)
    kept = []
    for lines in by_text.values():
        counts = Counter(map(_answer_of, lines))
        if len(counts) > 1:
            lines.sort(key=lambda line: -counts[_answer_of(line)])
            answers = listing(f"{answer} ({count})" for answer, count in counts.most_common())
            lines[0] = lines[0]._replace(disagreement=f"the log disagrees: {answers}")
        kept.append(lines[0])
    return kept


def _answer_of(line: Line) -> str:
    return label_of_calls(line.labels) if line.labels else "no answer"


def distinct_but_for_digits(log: Sequence[Line]) -> list[Line]:
    """Of the lines with one answer whose texts differ only in their digits, the most doubtful."""
    alike = defaultdict(list)
    for line in log:
        texts = tuple(re.sub(r"\d+", "0", text) for text in text_key(line.draft))
        alike[texts, line.labels].append(line)
    return [min(lines, key=lambda line: (not line.disagreement, line.margin or 0)) for lines in alike.values()]


def pick_drafts(suite: RoutingSuite, log: Sequence[Line], count: int, progress: Progress) -> list[Line]:
    """A reason never quotes a case or a seed, since they may be sealed."""
    lines = [*log, *_lines_of_suite(suite)]
    vectors = _Vectors(line.draft["text"] for line in progress(lines, "indexing texts"))
    averages = _Averages(lines, vectors, progress)
    if any(line.labels for line in log):
        picks = _Picker(suite, log, vectors, averages).picks()
    else:
        picks = _pick_unlike(vectors, averages.to_rival[: len(log)])
    turns = progress(range(min(count, len(log))), "picking lines")
    return [_for_review(log, next(picks)) for _ in turns]


def _lines_of_suite(suite: RoutingSuite) -> Iterator[Line]:
    for case in suite.written.values():
        yield Line({"text": case.text}, labels_of_case(suite, case))
    for seed in suite.seeds:
        if seed.label is not None:
            yield Line({"text": seed.text}, (suite.canonical(seed.label),))


def _for_review(log: Sequence[Line], pick: _Pick) -> Line:
    line = log[pick.row]
    draft = {key: line.draft[key] for key in _FIRST_KEYS if key in line.draft} | line.draft
    for call in (draft, *draft.get("calls", ())):
        if "slots" in call:
            call["slots"] = literal_slots(call["slots"])
    tags = dict.fromkeys([*draft.get("tags", ()), pick.tag])
    reasons = "; ".join(filter(None, [line.disagreement, pick.reason]))
    draft |= {"tags": list(tags), "unreviewed": reasons or "it is the most doubtful line left"}
    return line._replace(draft=draft)


# How alike texts are


class _Vectors:
    """Texts as TF-IDF vectors of character n-grams, each of length 1. Only the positions that are not 0 are stored."""

    def __init__(self, texts: Iterable[str]) -> None:
        positions = array("H")
        bounds = [0]
        for text in texts:
            positions.extend(_positions_of_ngrams(text))
            bounds.append(len(positions))
        self._positions = np.frombuffer(positions, dtype=np.uint16)
        self._bounds = np.array(bounds)

        count = len(bounds) - 1
        texts_with_ngram = np.zeros(_DIMENSIONS, dtype=np.float32)
        for row in range(count):
            texts_with_ngram[self._positions_in(row)] += 1
        self._idf = 1 + np.log((1 + count) / (1 + texts_with_ngram))
        self._norms = np.sqrt(self._sum_for_each_text(self._idf**2))

    def sum_of(self, rows: Sequence[int]) -> _Floats:
        total = np.zeros(_DIMENSIONS, dtype=np.float32)
        for row in rows:
            total[self._positions_in(row)] += 1 / self._norms[row]
        total *= self._idf
        return total

    def similarity_to(self, rows: Sequence[int]) -> _Floats:
        """The cosine of each text with the average of these."""
        total = self.sum_of(rows)
        weights = total * self._idf / np.linalg.norm(total)
        cosines: _Floats = self._sum_for_each_text(weights) / self._norms
        return cosines

    def similarity_to_the_others(self, rows: Sequence[int]) -> _Floats:
        """The cosine of each of these texts with the average of the rest of them."""
        total = self.sum_of(rows)
        weights = total * self._idf
        products: _Floats = np.array([weights[self._positions_in(row)].sum() for row in rows]) / self._norms[rows]
        # For a text t of length 1, this is t · (total - t) / |total - t|.
        lengths: _Floats = np.sqrt(total @ total - 2 * products + 1)
        cosines: _Floats = np.maximum(products - 1, 0) / lengths  # rounding can take it below 0
        return cosines

    def _positions_in(self, row: int) -> NDArray[np.uint16]:
        return self._positions[self._bounds[row] : self._bounds[row + 1]]

    def _sum_for_each_text(self, values: _Floats) -> _Floats:
        return np.add.reduceat(values[self._positions], self._bounds[:-1])


def _positions_of_ngrams(text: str) -> list[int]:
    """There is always at least one, so that no vector has the length 0."""
    found = ngrams(normalized(text[:_LONGEST_TEXT]) or " ", _NGRAM_LENGTHS)
    # Python's own hash() differs from one process to the next.
    return sorted({zlib.crc32(ngram.encode()) % _DIMENSIONS for ngram in found})


class _Averages:
    """How similar each line is to the average line with its own answer, and to that of the nearest other answer."""

    def __init__(self, lines: Sequence[Line], vectors: _Vectors, progress: Progress) -> None:
        rows_by_answer = defaultdict(list)
        for row, line in enumerate(lines):
            if line.labels:
                rows_by_answer[label_of_calls(line.labels)].append(row)

        # Each line is left out of its own average, or a wrong one would vouch for itself.
        self.to_own = np.zeros(len(lines), dtype=np.float32)
        for rows in rows_by_answer.values():
            if len(rows) > 1:
                self.to_own[rows] = vectors.similarity_to_the_others(rows)

        self.to_rival = np.zeros(len(lines), dtype=np.float32)
        self.rival = np.full(len(lines), None)
        commonest = heapq.nlargest(_MOST_RIVALS, rows_by_answer, key=lambda answer: len(rows_by_answer[answer]))
        for answer in progress(commonest, "comparing labels"):
            similarities = vectors.similarity_to(rows_by_answer[answer])
            similarities[rows_by_answer[answer]] = 0
            is_nearer = similarities > self.to_rival
            self.to_rival[is_nearer] = similarities[is_nearer]
            self.rival[is_nearer] = answer


# Picking


def _pick_unlike(vectors: _Vectors, to_suite: _Floats) -> Iterator[_Pick]:
    """Each pick is the line that is farthest from the suite's labels and from the earlier picks."""
    to_nearest = to_suite
    while True:
        row = int(to_nearest.argmin())
        yield _Pick(row, "it is unlike the suite and the other picks")
        to_nearest = np.maximum(to_nearest, vectors.similarity_to([row])[: len(to_nearest)])
        to_nearest[row] = np.inf


class _Picker:
    """Picks from a log that has answers. It takes typical lines for a start, and then the likeliest errors."""

    def __init__(self, suite: RoutingSuite, log: Sequence[Line], vectors: _Vectors, averages: _Averages) -> None:
        self._log = log
        self._vectors = vectors
        self._averages = averages
        self._rows_by_label: dict[str, list[int]] = defaultdict(list)
        for row, line in enumerate(log):
            for label in set(line.labels):
                self._rows_by_label[label].append(row)
        self._cases = count_cases(suite)
        self._mutating = {label: f"{label} is mutating" for label in mutating_labels(suite)}
        self._unknown = {label for label in self._rows_by_label if not suite.allows(label)} - {NO_CALL, CLARIFY}
        self._untested = self._rows_by_label.keys() - self._unknown - passing_labels(suite)

        # A ratio, since a short text is far from every average.
        fit = _percentiles(averages.to_own[: len(log)] / (averages.to_rival[: len(log)] + 1e-6))
        scored = [row for row, line in enumerate(log) if line.margin is not None]
        sureness = fit.copy()
        sureness[scored] = _percentiles(np.array([log[row].margin for row in scored]))
        self._is_unsure = sureness < np.minimum(fit, 0.25)
        # Where the log disagrees, one of its answers is an error, so those lines come before all others.
        is_disputed = np.array([bool(line.disagreement) for line in log])
        self._rank = _percentiles(fit + sureness - 2 * is_disputed)
        """The likeliest error has the lowest."""

        self._is_left = np.ones(len(log), dtype=bool)
        self._is_new = np.ones(len(log), dtype=bool)
        """Whether the line is no near duplicate of a pick."""
        self._picks_by_label = Counter[str]()
        self._picks_like_row = np.zeros(len(log))
        """How many picks have the line's label."""

    def picks(self) -> Iterator[_Pick]:
        """Of five hard picks, one is of a label with few cases and one of a mutating label, while there are any."""
        yield from self._typical()
        while True:
            yield self._of_any()
            yield self._of_few_cases() or self._of_any()
            yield self._of_labels(self._mutating) or self._of_any()
            yield self._of_any()
            yield self._of_any()

    def _typical(self) -> Iterator[_Pick]:
        """The labels with no passing case take turns. The mutating ones come first, and then the commonest."""
        rows_of = self._rows_by_label
        labels = sorted(self._untested, key=lambda label: (label not in self._mutating, -len(rows_of[label]), label))
        typicality = self._rank + _percentiles(self._averages.to_own[: len(self._log)])
        for label in labels * _TYPICAL_LINES:
            rows = np.flatnonzero(self._new_lines_of([label]))
            if len(rows):
                row = int(rows[typicality[rows].argmax()])
                # A near duplicate with another answer is a likely error, and must stay among the new lines.
                self._is_new[rows] = self._vectors.similarity_to([row])[rows] < _NEAR_DUPLICATE
                self._is_left[row] = False
                yield _Pick(row, f"{label} has no passing case", TYPICAL)

    def _of_few_cases(self) -> _Pick | None:
        """The labels that have the fewest cases and picks come first."""
        labels_by_count = defaultdict(list)
        for label in self._rows_by_label.keys() - self._unknown:
            if self._cases[label] < ENOUGH_CASES:
                labels_by_count[self._cases[label] + self._picks_by_label[label]].append(label)
        for _, labels in sorted(labels_by_count.items()):
            pick = self._of_labels({label: f"{label} has {counted(self._cases[label], 'case')}" for label in labels})
            if pick:
                return pick
        return None

    def _of_labels(self, reasons: Mapping[str, str]) -> _Pick | None:
        """`reasons` has one for each label that is wanted."""
        allowed = self._new_lines_of(reasons)
        return self._take(allowed, reasons) if allowed.any() else None

    def _of_any(self) -> _Pick:
        return self._take(self._is_new if self._is_new.any() else self._is_left, {})

    def _new_lines_of(self, labels: Iterable[str]) -> NDArray[np.bool_]:
        has_label = np.zeros(len(self._log), dtype=bool)
        for label in labels:
            has_label[self._rows_by_label.get(label, [])] = True
        has_label &= self._is_new
        return has_label

    def _take(self, allowed: NDArray[np.bool_], reasons: Mapping[str, str]) -> _Pick:
        """A line moves back with each pick of its label, which spreads the picks over the labels."""
        rows = np.flatnonzero(allowed)
        row = int(rows[(self._rank[rows] * (1 + self._picks_like_row[rows])).argmin()])
        self._is_left[row] = False
        self._is_new &= self._vectors.similarity_to([row])[: len(self._log)] < _NEAR_DUPLICATE
        for label in set(self._log[row].labels):
            self._picks_by_label[label] += 1
            self._picks_like_row[self._rows_by_label[label]] += 1
        wanted = [reasons[label] for label in self._log[row].labels if label in reasons]
        return _Pick(row, "; ".join([*wanted[:1], *self._doubts(row)]))

    def _doubts(self, row: int) -> Iterator[str]:
        labels = self._log[row].labels
        if not labels:
            yield "the line has no answer"
        for label in sorted(self._unknown.intersection(labels)):
            yield f"the suite has no {label}"
        if self._averages.to_rival[row] > self._averages.to_own[row]:
            yield f"it is more like the texts of {self._averages.rival[row]}"
        if self._is_unsure[row]:
            yield "the router was not sure"


def _percentiles(values: NDArray[Any]) -> NDArray[np.float64]:
    """For each value, the share of the values that are no higher."""
    return np.searchsorted(np.sort(values), values, side="right") / len(values)
