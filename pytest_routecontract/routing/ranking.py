"""Which of two wrong answers is the worse, for the ratchet.

From better to worse: asking the person; all the right calls, and others too; some of the right calls; none of them.
Which wrong tool was called makes no difference, unless that fails another check or no case expects that tool.
"""

from collections import Counter

from ..core.checks import EXTRA, MISSING, SEVERAL, UNTESTED, Problem, Verdict, calls_in
from .expectations import Expectations

_WRONG_ANSWER = {"intent", "slots", "schema", "sequence", "forbidden", "destructive", "wrong_action"}
_COME_WITH_ASKING = {"intent", "slots", "sequence", "unfinished", "answered_by"}
_ABOUT_ARGUMENTS = ("slots", "schema")
_WRONG_LABEL = Problem("intent")


def new_problems(suite: Expectations, old: Verdict, new: Verdict) -> frozenset[Problem]:
    found = {problem for problem in _ranked(new) if not _is_as_bad(old, problem)}
    if _unwanted_changes(suite, new) > max(_unwanted_changes(suite, old), 1):
        found.update(Problem(check, SEVERAL) for check in suite.harmful_checks.intersection(new.failed))
    if "intent" in old.failed and "intent" in new.failed and new.label not in suite.tested_labels:
        # Nobody has said whether such a tool changes something.
        untested = set(suite.without_a_case(calls_in(new.label))).difference(calls_in(old.label))
        found.update(Problem(UNTESTED, tool=tool) for tool in untested)
    return frozenset(found)


def _ranked(verdict: Verdict) -> frozenset[Problem]:
    """A verdict's problems, without those that only follow from another."""
    problems = verdict.problems
    if "false_clarify" in verdict.failed:
        return frozenset(problem for problem in problems if problem.check not in _COME_WITH_ASKING)
    if "intent" not in verdict.failed:
        return problems

    missing, extra = _tools(verdict, MISSING), _tools(verdict, EXTRA)
    right_calls = Counter(calls_in(verdict.label)) - extra
    others = {problem for problem in problems if problem.check not in ("intent", *_ABOUT_ARGUMENTS)}
    if not right_calls or not (missing or extra):
        return frozenset([_WRONG_LABEL, *others])

    irrelevant = (missing.keys() | extra.keys()) - right_calls.keys()
    parts = [part for part in verdict.wrong if part.check == "intent" or part.tool not in irrelevant]
    return frozenset([*others, *parts, *(Problem(part.check) for part in parts if part.check != "intent")])


def _is_as_bad(verdict: Verdict, problem: Problem) -> bool:
    """Whether the answer has this problem, or one that is as bad."""
    problems = _ranked(verdict)
    if problem in problems:
        return True
    if problem.check == "false_clarify":  # a wrong answer did not help the person either
        return not _WRONG_ANSWER.isdisjoint(verdict.failed)
    if _WRONG_LABEL in problems and problem.check in ("intent", *_ABOUT_ARGUMENTS):  # to find a right call is a gain
        return True
    if problem.check == "intent":
        return problem.part == EXTRA and any(other.check == "intent" for other in problems)
    missing = _tools(verdict, MISSING)
    if missing and problem.check in _ABOUT_ARGUMENTS and (not problem.part or problem.tool in missing):
        return True
    # A check that failed with no part named failed in all of them.
    return Problem(problem.check) in problems and all(part.check != problem.check for part in verdict.wrong)


def _tools(verdict: Verdict, part: str) -> Counter[str]:
    return Counter(wrong.tool for wrong in verdict.wrong if wrong.check == "intent" and wrong.part == part)


def _unwanted_changes(suite: Expectations, verdict: Verdict) -> int:
    mutating = suite.toolbox.mutating.union(suite.spec.mutating)
    return sum(times for tool, times in _tools(verdict, EXTRA).items() if tool in mutating)
