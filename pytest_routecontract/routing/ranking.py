"""Which of two wrong answers is the worse, for the ratchet.

From better to worse: asking the person; all the right calls, and others too; some of the right calls; none of them.
Which wrong tool was called makes no difference, unless that fails another check, such as `destructive`.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache, partial

from ..core.checks import Verdict, check_of
from .calls import intents_in
from .expectations import Expectations

_WRONG_ANSWER = {"intent", "slots", "schema", "sequence", "forbidden", "destructive", "wrong_action"}
_COME_WITH_ASKING = {"intent", "slots", "sequence", "unfinished", "answered_by"}
_ABOUT_ARGUMENTS = ("slots", "schema")
_MISSING, _EXTRA = "intent: missing ", "intent: extra "

_SEVERAL_CHANGES = "several changes"
"""A problem that no check has: two unwanted changes do more harm than one."""


def problems_of(suite: Expectations, verdict: Verdict) -> frozenset[str]:
    found = ranked_problems(verdict)
    if _makes_several_changes(verdict, partial(_is_mutating, suite)):
        return found | {_SEVERAL_CHANGES}
    return found


def has_problem(suite: Expectations, verdict: Verdict, problem: str) -> bool:
    if problem == _SEVERAL_CHANGES:
        return _makes_several_changes(verdict, partial(_may_have_been_mutating, suite))
    if _has_problem(verdict, problem):
        return True
    return any(_has_problem(verdict, other) for other in _with_other_names(problem, verdict, suite.known_labels))


@lru_cache(maxsize=4096)
def ranked_problems(verdict: Verdict) -> frozenset[str]:
    """A verdict's problems, without those that only follow from another."""
    problems = verdict.problems
    if "false_clarify" in verdict.failed:
        return frozenset(problem for problem in problems if check_of(problem) not in _COME_WITH_ASKING)
    if "intent" not in verdict.failed:
        return problems
    if _has_no_right_call(verdict):
        others = [problem for problem in problems if check_of(problem) not in ("intent", *_ABOUT_ARGUMENTS)]
        return frozenset(["intent", *others])

    calls = Counter(intents_in(verdict.label))
    only_extra = calls.keys() - (calls - Counter(_tools_after(_EXTRA, verdict))).keys()
    never_called = set(_tools_after(_MISSING, verdict)) - calls.keys()
    kept = set(problems) - {"intent"}
    kept -= {problem for problem in problems if _is_about_arguments_of(problem, only_extra | never_called)}
    for check in _ABOUT_ARGUMENTS:
        if not any(problem.startswith(f"{check}: ") for problem in kept):
            kept.discard(check)
    return frozenset(kept)


def _has_problem(verdict: Verdict, problem: str) -> bool:
    """Whether the answer has this problem, or one that is as bad."""
    problems, check = ranked_problems(verdict), check_of(problem)
    if problem in problems:
        return True
    if check == "false_clarify":  # a wrong answer did not help the person either
        return not _WRONG_ANSWER.isdisjoint(verdict.failed)
    if "intent" in problems and check in ("intent", *_ABOUT_ARGUMENTS):  # to find a right call is a gain
        return True
    if problem.startswith(_EXTRA):
        return any(check_of(other) == "intent" for other in problems)
    missing = _tools_after(_MISSING, verdict)
    if missing and check in _ABOUT_ARGUMENTS and (problem == check or _is_about_arguments_of(problem, missing)):
        return True
    # A check that failed with no part named failed in all of them.
    return check in problems and check not in map(check_of, verdict.wrong)


def _makes_several_changes(verdict: Verdict, is_mutating: Callable[[str], bool]) -> bool:
    if "destructive" not in verdict.failed and "wrong_action" not in verdict.failed:
        return False
    return sum(map(is_mutating, _tools_after(_EXTRA, verdict))) > 1


def _is_mutating(suite: Expectations, label: str) -> bool:
    return label in suite.spec.mutating or label in suite.toolbox.mutating


def _may_have_been_mutating(suite: Expectations, label: str) -> bool:
    """A name that the suite does not know may be the earlier name of a mutating tool."""
    return _is_mutating(suite, label) or label not in suite.known_labels


def _with_other_names(problem: str, verdict: Verdict, known: Collection[str]) -> Iterator[str]:
    """The problem as it would read in this verdict, if the tool that it names was renamed between the two.

    A name that the suite does not know any more may stand for any name that the other side does not use.
    """
    check, _, part = problem.partition(": ")
    theirs = {*intents_in(verdict.label), *_tools_after(_MISSING, verdict)}
    if check == "intent":
        prefix, ours = _MISSING, [_untitled(part.removeprefix("missing "))]
    else:  # a tool's name may have dots, too
        prefix, ours = f"{check}: ", [_untitled(part[:end]) for end, char in enumerate(part) if char == "."]
    if not problem.startswith(prefix) or not theirs.isdisjoint(ours):
        return
    for name in ours:
        for other in theirs:
            if (name in known) != (other in known):
                yield prefix + other + problem.removeprefix(prefix + name)


def _has_no_right_call(verdict: Verdict) -> bool:
    if not any(check_of(part) == "intent" for part in verdict.wrong):
        return True
    return len(_tools_after(_EXTRA, verdict)) >= len(intents_in(verdict.label))


def _tools_after(prefix: str, verdict: Verdict) -> list[str]:
    return [_untitled(part.removeprefix(prefix)) for part in verdict.wrong if part.startswith(prefix)]


def _untitled(title: str) -> str:
    name, _, number = title.rpartition("#")
    return name if name and number.isdigit() else title


def _is_about_arguments_of(problem: str, tools: Collection[str]) -> bool:
    check, _, part = problem.partition(": ")
    return check in _ABOUT_ARGUMENTS and any(part.startswith((f"{tool}.", f"{tool}#")) for tool in tools)


# Baselines from before a change


def why_stale(suite: Expectations, old_label: str, new_label: str) -> str | None:
    """A label that is renamed everywhere but in `mutating` turns off the checks that it stands for."""
    before, now = set(intents_in(old_label)), set(intents_in(new_label))
    if len(before - now) != 1 or len(now - before) != 1:
        return None
    [old], [new] = before - now, now - before
    if old not in suite.spec.mutating or new in suite.spec.mutating or old in suite.labels:
        return None
    remedy = f"Rename it there too, or list {old!r} in `labels` if the router still has it"
    return f"the label {old!r} seems to be {new!r} now, but `mutating` has only {old!r}. {remedy}"
