"""One case in words: its input, and what was expected, answered and recorded before."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from ..core.answers import Answer, Decision, Phrase, Reply
from ..core.checks import Hint, Verdict, check_of
from ..core.describe import describe_answer, describe_call, describe_calls
from ..core.english import as_json, how_it_went, shortened, with_and
from ..core.suite import AnySuite
from ..ratchet.baseline import Line
from ..ratchet.hints import UPDATE, command
from ..ratchet.status import CaseResult, Status, new_problems
from .formatting import clip, printable


def quoted_input(suite: AnySuite, case_id: str) -> str:
    """In quotes, if it is a text."""
    main = suite.cases[case_id].main_input
    return f'"{main}"' if isinstance(main, str) else as_json(main)


def answered(reply: Reply) -> str:
    remarks = ", ".join(_remarks(reply.answer))
    said = describe_answer(reply.answer)
    if remarks:
        said += f" ({remarks})"
    return said + how_it_went(reply.ok, reply.result)


def _remarks(answer: Answer) -> Iterator[str]:
    if answer.fallback:
        yield "fallback"
    if answer.stage:
        yield f"stage {answer.stage}"
    if isinstance(answer, Phrase) and answer.mood:
        yield f"mood {answer.mood}"
    if not isinstance(answer, Decision):
        return
    if answer.confidence is not None:
        yield f"confidence {answer.confidence:.2f}"
    if answer.deferred:
        yield f"deferred {', '.join(answer.deferred)}"
    if answer.executed:
        yield "after it ran " + " → ".join(describe_calls([call]) for call in answer.executed)
    if answer.calls == () and answer.extra.get("text"):
        yield f'said "{shortened(str(answer.extra["text"]), 200)}"'


# A verdict, for a reader who does not know the names of the checks

_MEANINGS = {
    "destructive": "is destructive",
    "wrong_action": "changes the wrong thing",
    "several changes": "makes more than one unwanted change",
    "forbidden": "is forbidden",
    "invalid": "is no valid answer",
    "missed_clarify": "does not ask first",
    "false_clarify": "asks needlessly",
    "slots": "has wrong slots",
    "schema": "breaks the schema",
    "sequence": "takes wrong steps",
    "repeat": "repeats an action",
    "unfinished": "does not finish",
    "answered_by": "comes from the wrong stage",
    "fallback": "comes from the fallback",
}
_MISSING_CALL = "intent: missing "
_MEANINGS_OF_PARTS = {
    _MISSING_CALL: "leaves out {}",
    "intent: extra ": "calls {} needlessly",
    "slots: ": "has a wrong value for {}",
    "schema: ": "breaks the schema in {}",
    "sequence: ": "gets {} wrong",
    "deferred ": "leaves {} for later",
}


def in_words(suite: AnySuite, verdict: Verdict, problems: Collection[str] | None = None, said: str = "") -> str:
    """Such as `unlock, which is destructive`. `said` is the answer itself, where more than its label is known."""
    wrong = what_is_wrong(suite, verdict, verdict.problems if problems is None else problems)
    answer = said or verdict.label
    if answer is None:
        return f"an answer that {wrong or 'passes'}"
    return f"{answer}, which {wrong}" if wrong else answer


def what_is_wrong(suite: AnySuite, verdict: Verdict, problems: Collection[str]) -> str:
    """The words that can follow `which`. A wrong label speaks for itself, so it has none."""
    said_by_parts = {check_of(problem) for problem in problems if problem in verdict.wrong}
    evident = {suite.label_check}
    if suite.label_check in problems and suite.label_check not in said_by_parts:
        evident |= {"slots", "invalid", "missed_clarify", "false_clarify"}
    for problem in problems:
        if problem.startswith(_MISSING_CALL):  # its slots are missing with it
            tool = re.escape(problem.removeprefix(_MISSING_CALL).partition("#")[0])
            evident.update(slot for slot in problems if re.match(rf"slots$|slots: {tool}[.#]", slot))

    parts: dict[str, list[str]] = defaultdict(list)
    others = []
    for problem in sorted(set(problems) - said_by_parts - evident - _MEANINGS.keys()):
        start = next((start for start in _MEANINGS_OF_PARTS if problem.startswith(start)), None)
        if start is None:
            others.append(problem.replace(": ", " in ", 1))
        else:
            parts[_MEANINGS_OF_PARTS[start]].append(problem.removeprefix(start))

    phrases = [words for check, words in _MEANINGS.items() if check in set(problems) - said_by_parts - evident]
    phrases += [meaning.format(with_and(names)) for meaning, names in parts.items()]
    if others:
        phrases.append(f"fails the {'check' if len(others) == 1 else 'checks'} {with_and(others)}")
    if verdict.tolerated:
        phrases.append("is only tolerated")
    return with_and(phrases)


def commonest(verdicts: Sequence[Verdict]) -> Verdict:
    return Counter(verdicts).most_common(1)[0][0]


def recorded(suite: AnySuite, line: Line | None) -> str:
    if line is None:
        return "nothing"
    told = []
    for verdict, times in Counter(line.verdicts).most_common():
        share = f"{times} of {len(line.verdicts)} times " if len(line.verdicts) > 1 else ""
        told.append(share + in_words(suite, verdict))
    if line.reason:
        told.append(f"accepted: {line.reason}")
    return "; ".join(told)


def change(suite: AnySuite, case: CaseResult) -> str:
    """What became of the case, in a few words: `was query, now fact, which is destructive`."""
    worst = case.worst
    if worst.error is not None:
        return worst.error.partition("\n")[0]
    if case.before and case.status in (Status.REGRESSED, Status.IMPROVED, Status.FLAKY, Status.UNCONFIRMED):
        return _change_from_line(suite, case, case.before)

    now, expected = worst.verdict, suite.expected_label(suite.cases[case.id])
    if expected is None:
        return in_words(suite, now)
    if expected == now.label and now.failed and suite.label_check not in now.failed:
        return f"{expected} is the right label, but it {what_is_wrong(suite, now, now.problems)}"
    return f"expected {expected}, got {in_words(suite, now)}"


def _change_from_line(suite: AnySuite, case: CaseResult, line: Line) -> str:
    was, now = commonest(line.verdicts), case.worst.verdict
    if case.status is Status.IMPROVED and now.failed:
        return f"was {in_words(suite, was)}; now {in_words(suite, now)}"

    new = new_problems(suite, now, line)
    if new and now.label is not None and now.label == was.label:
        if new & {suite.label_check, *suite.harmful_checks} and len(case.worst.replies) == 1:
            return f"still {now.label}, but in the edited suite it {what_is_wrong(suite, now, new) or 'is wrong'}"
        return f"still {now.label}, but now it {what_is_wrong(suite, now, new) or 'fails'}"
    return f"was {was.label or in_words(suite, was)}, now {in_words(suite, now, new)}"


# A failed test


def failure_message(suite: AnySuite, case: CaseResult, hints: Sequence[str]) -> str:
    lines = [clip(f"{case.status.value}: {change(suite, case)}", 200), ""]
    lines += [f"{label:<9} {clip(text, 2000)}" for label, text in facts(suite, case)]
    if hints:
        lines += ["", *hints]
    return "\n".join(lines)


def failure_hints(suite: AnySuite, case: CaseResult, how_to_accept: Sequence[Hint]) -> list[str]:
    if case.status is Status.NEW_MISS:
        return [printable(str(Hint("To keep it as a known miss", command(suite, UPDATE))))]
    if case.status is Status.REGRESSED and case.before:
        return [printable(str(hint)) for hint in how_to_accept]
    return []


def facts(suite: AnySuite, result: CaseResult) -> Iterator[tuple[str, str]]:
    """All that is known of one router on one case, as titled lines."""
    yield from case_facts(suite, result.id)
    yield from answer_facts(suite, result)
    yield from source_facts(suite, result.id)


def case_facts(suite: AnySuite, case_id: str) -> Iterator[tuple[str, str]]:
    case = suite.cases[case_id]
    inputs = case.inputs()
    for message in inputs.get("history", ()):
        yield "history", f'{message["role"]}: "{message["content"]}"'
    for step in inputs.get("steps", ()):
        yield "done", describe_call(step["intent"], step["slots"]) + how_it_went(step["ok"], step["result"])
    if "context" in inputs:
        yield "context", as_json(inputs["context"])
    yield "input", quoted_input(suite, case_id)
    if case.variant:
        yield "variant", f"{case.variant} of {quoted_input(suite, case.original.id)}"
    expected = suite.describe_expected(case)
    if expected is not None:
        yield "expected", expected


def answer_facts(suite: AnySuite, result: CaseResult) -> Iterator[tuple[str, str]]:
    case, worst = suite.cases[result.id], result.worst
    for number, reply in enumerate(worst.replies, 1):
        yield f"step {number}" if suite.in_steps else "answered", answered(reply)
    yield "recorded", recorded(suite, result.before)
    for text in dict.fromkeys(map(str, worst.failures)):  # several wrong parts may have one reason
        first, *rest = text.split("\n")
        yield "failed", first
        yield from (("", line) for line in rest)
    if worst.failures:
        yield from suite.explain_miss(case, worst)
    samples = [*result.samples, *result.extra]
    if len(samples) > 1:
        alike = sum(sample.verdict.problems == worst.verdict.problems for sample in samples)
        yield "samples", f"{alike} of {len(samples)} went this way"


def source_facts(suite: AnySuite, case_id: str) -> Iterator[tuple[str, str]]:
    note = suite.cases[case_id].note
    if note:
        yield "note", note
    yield "case", str(suite.places[case_id])
