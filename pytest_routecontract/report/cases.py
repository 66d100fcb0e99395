"""One case in words: its input, and what was expected, answered and recorded before."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from ..core.answers import Answer, Decision, Phrase, Reply
from ..core.checks import MISSING, UNTESTED, Hint, Problem, Verdict, Verdicts
from ..core.describe import describe_answer, describe_call, describe_calls
from ..core.english import as_json, how_it_went, shortened, with_and
from ..core.observations import Observation
from ..core.suite import AnySuite
from ..ratchet.hints import UPDATE, command, how_to_accept
from ..ratchet.policy import Policy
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
_MEANINGS_OF_PARTS = {
    "slots": "has a wrong value for {}",
    "schema": "breaks the schema in {}",
    "sequence": "gets {} wrong",
    "deferred": "leaves {} for later",
}


def in_words(suite: AnySuite, verdict: Verdict, before: Verdicts = (), said: str = "") -> str:
    """Such as `unlock, which is destructive`. `said` is the answer itself, where more than its label is known."""
    problems = verdict.problems
    if before and not verdict.errored:
        problems |= new_problems(suite, before, verdict)
    wrong = what_is_wrong(suite, verdict, problems)
    answer = said or verdict.label
    if answer is None:
        return f"an answer that {wrong or 'passes'}"
    return f"{answer}, which {wrong}" if wrong else answer


def what_is_wrong(suite: AnySuite, verdict: Verdict, problems: Collection[Problem]) -> str:
    """The words that can follow `which`. A wrong label speaks for itself, so it has none."""
    missing = {problem.tool for problem in problems if problem.check == suite.label_check and problem.part == MISSING}
    evident = {suite.label_check, *(problem.check for problem in verdict.wrong)}
    if suite.label_check in verdict.failed and not any(part.check == suite.label_check for part in verdict.wrong):
        evident |= {"slots", "invalid", "missed_clarify", "false_clarify"}

    named: dict[str, list[str]] = defaultdict(list)
    for problem in sorted(problems):
        is_whole = problem == Problem(problem.check)
        if not (is_whole and problem.check in evident) and not (problem.check == "slots" and problem.tool in missing):
            words, name = _meaning(suite, problem)
            named[words].append(name)
    phrases = [words.format(with_and(list(dict.fromkeys(names)))) for words, names in named.items()]
    return with_and([*phrases, "is only tolerated"] if verdict.tolerated else phrases)


def _meaning(suite: AnySuite, problem: Problem) -> tuple[str, str]:
    """Words that several problems can share, and the name that goes into them."""
    if problem.check == suite.label_check:
        name = f"another {problem.tool}" if problem.number > 1 else problem.tool
        return "leaves out {}" if problem.part == MISSING else "calls {} needlessly", name
    if problem.check == UNTESTED:
        return "now goes to a tool that no case expects ({})", problem.tool
    if problem.check in suite.harmful_checks and problem.part:
        return "makes more unwanted changes than before", ""
    if problem.part:
        # The number counts the expected calls, so it could point at a right call of the answer.
        name = f"{problem.part} in a call of {problem.tool}" if problem.number else problem.path
        return _MEANINGS_OF_PARTS.get(problem.check, "gets {} wrong"), name
    return _MEANINGS.get(problem.check, "fails the check {}"), problem.check


def commonest(verdicts: Sequence[Verdict]) -> Verdict:
    return Counter(verdicts).most_common(1)[0][0]


def recorded(suite: AnySuite, verdicts: Verdicts) -> str:
    told = []
    for verdict, times in Counter(verdicts).most_common():
        share = f"{times} of {len(verdicts)} times " if len(verdicts) > 1 else ""
        told.append(share + in_words(suite, verdict))
    return "; ".join(told) or "nothing"


def telling_verdict(suite: AnySuite, case: CaseResult) -> Verdict:
    """The one to show: an error, else a harmful one, else the commonest that has a new problem, or any problem."""
    counts = Counter(case.now)

    def weight(verdict: Verdict) -> tuple[object, ...]:
        new = new_problems(suite, case.before, verdict) if case.before else verdict.problems
        is_harmful = any(problem.check in suite.harmful_checks for problem in new)
        has_problem = not verdict.is_clean and case.status is not Status.BETTER
        return verdict.errored, is_harmful, bool(new), has_problem, counts[verdict]

    return case.now[0] if len(counts) == 1 else max(counts, key=weight)


def telling_sample(suite: AnySuite, case: CaseResult) -> Observation:
    verdict = telling_verdict(suite, case)
    return next(sample for sample in case.samples if sample.verdict == verdict)


def change(suite: AnySuite, case: CaseResult) -> str:
    """What became of the case, in a few words: `was query, now fact, which is destructive`."""
    sample = telling_sample(suite, case)
    if sample.error is not None:
        return sample.error.partition("\n")[0]
    now, expected = sample.verdict, suite.expected_label(suite.cases[case.id])

    if case.before and case.status is not Status.KNOWN_MISS:
        was = commonest(case.before)
        new = new_problems(suite, case.before, now)
        if new and now.label is not None and now.label == was.label:
            is_edited = any(problem.check in (suite.label_check, *suite.harmful_checks) for problem in new)
            when = "in the edited suite" if is_edited and not suite.in_steps else "now"
            return f"still {now.label}, but {when} it {what_is_wrong(suite, now, new) or 'is wrong'}"
        return f"was {in_words(suite, was)}; now {in_words(suite, now, case.before)}"
    if expected is None:
        return in_words(suite, now)
    if expected == now.label and now.failed and suite.label_check not in now.failed:
        return f"{expected} is the right label, but it {what_is_wrong(suite, now, now.problems)}"
    return f"expected {expected}, got {in_words(suite, now)}"


# A failed test


def failure_message(suite: AnySuite, case: CaseResult, hints: Sequence[str]) -> str:
    lines = [clip(f"{case.status.value}: {change(suite, case)}", 200), ""]
    lines += [f"{label:<9} {clip(text, 2000)}" for label, text in facts(suite, case)]
    if hints:
        lines += ["", *hints]
    return "\n".join(lines)


def failure_hints(policy: Policy, case: CaseResult) -> list[str]:
    hints = []
    if case.status is Status.NEW_MISS:
        hints = [Hint("To keep it as a known miss", command(policy.suite, UPDATE))]
    elif case.status is Status.WORSE:
        hints = how_to_accept(policy, case.samples)
    return [printable(str(hint)) for hint in hints]


def facts(suite: AnySuite, result: CaseResult) -> Iterator[tuple[str, str]]:
    """All that is known of one router on one case, as titled lines."""
    yield from case_facts(suite, result.id)
    yield from answer_facts(suite, result)
    yield from source_facts(suite, result.id)


def case_facts(suite: AnySuite, case_id: str) -> Iterator[tuple[str, str]]:
    case = suite.cases[case_id]
    inputs = case.inputs()
    for message in inputs.get("history", ()):
        calls = f" {as_json(message['tool_calls'])}" if "tool_calls" in message else ""
        yield "history", f'{message["role"]}: "{message["content"]}"{calls}'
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
    case, worst = suite.cases[result.id], telling_sample(suite, result)
    for number, reply in enumerate(worst.replies, 1):
        yield f"step {number}" if suite.in_steps else "answered", answered(reply)
    yield "recorded", recorded(suite, result.before)
    for text in dict.fromkeys(map(str, worst.failures)):  # several wrong parts may have one reason
        first, *rest = text.split("\n")
        yield "failed", first
        yield from (("", line) for line in rest)
    if worst.failures:
        yield from suite.explain_miss(case, worst)
    samples = result.samples
    if len(samples) > 1:
        alike = sum(sample.verdict.problems == worst.verdict.problems for sample in samples)
        yield "samples", f"{alike} of {len(samples)} went this way"


def source_facts(suite: AnySuite, case_id: str) -> Iterator[tuple[str, str]]:
    note = suite.cases[case_id].note
    if note:
        yield "note", note
    yield "case", str(suite.places[case_id])
