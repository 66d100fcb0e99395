"""The ratchet's review in words: the result of the test `ratchet[ROUTER]`."""

from collections.abc import Sequence
from itertools import chain

from ..core.checks import GateResult, Hint, Term
from ..core.english import counted, few
from ..core.errors import Place
from ..core.spec import fixture_of
from ..ratchet.hints import ACCEPT, UPDATE, command, how_to_accept
from ..ratchet.review import Cause
from ..ratchet.run import ScoredRun
from ..ratchet.score import Orphan, SuiteScore
from ..ratchet.status import Status
from .change import term_in_words
from .subject import Subject


def results_of_run(subject: Subject, run: ScoredRun) -> list[GateResult]:
    """The ratchet's result, and then those of the gates."""
    results = [_ratchet_result(subject, run), *run.gates]
    if run.policy.options.strict:
        results = [_with_no_skip(run, result) for result in results]
    return list(map(subject.result, results))


def _with_no_skip(run: ScoredRun, result: GateResult) -> GateResult:
    if result.status != "skipped":
        return result
    needs = result.needs or [(run.router, case_id) for case_id in run.suite.cases]
    hint = Hint("A strict run allows no skip. To run only some cases in CI, add --route-local")
    if run.skipped is not None:
        leaving_out = f'pytest -m "{run.suite.kind} and not router_{fixture_of(run.router)}"'
        hint = Hint("A strict run allows no skip. Give the router what it needs, or leave it out", leaving_out)
    return result._replace(status="failed", hints=[*result.hints, hint], needs=needs)


def _ratchet_result(subject: Subject, run: ScoredRun) -> GateResult:
    router, ran = run.router, len(run.side.verdicts)
    result = GateResult("ratchet", router, "", "skipped", "")
    if run.write_error:
        return result._replace(status="failed", summary=run.write_error)
    if run.violations:
        return _failed(subject, run)
    if not ran:
        return result._replace(summary=f"{router} was skipped: {run.skipped}")
    if not run.side.complete and not run.policy.is_by_case:
        return result._replace(summary=f"only {ran} of {len(run.suite.cases)} cases ran, and totals take them all")
    if run.skipped is not None and run.policy.options.strict:
        return result._replace(summary=f"{router} skipped cases: {run.skipped}")

    worse = len(run.comparison.having(Status.WORSE))
    summary = f"{worse or 'none'} of {counted(ran, 'case')} got worse"
    if worse:
        summary += ", and that is accepted" if run.policy.accepting else ", and the totals hold"
    return result._replace(status="passed", summary=summary)


def _failed(subject: Subject, run: ScoredRun) -> GateResult:
    problems: list[str] = []
    hints: list[Hint] = []
    cases: list[str] = []
    needs_all = False
    for cause, terms in run.violations.items():
        problem, next_steps = _in_words(subject, run, cause, terms)
        ids = [term.name for term in terms if term.kind == "case"]
        problems.append(f"{problem} ({few(ids)})" if subject.shown(ids) else problem)
        hints += next_steps
        cases += ids
        needs_all = needs_all or not ids or cause is Cause.REMOVED

    needs = [(run.router, case_id) for case_id in (run.suite.cases if needs_all else cases)]
    summary, hints = "; ".join(problems), list(dict.fromkeys(hints))
    return GateResult("ratchet", run.router, "", "failed", summary, hints=hints, needs=needs, cases=cases)


def _in_words(subject: Subject, run: ScoredRun, cause: Cause, terms: Sequence[Term]) -> tuple[str, Sequence[Hint]]:
    suite, cases = run.suite, counted(len(terms), "case")
    record = [Hint("Record that", command(suite, UPDATE))]
    accept_the_whole = [Hint("If that is intended, accept it in a whole run", command(suite, ACCEPT))]

    if cause is Cause.GIVEN_UP:
        words = ", ".join(term_in_words(subject, run.comparison, term) for term in terms)
        return words, how_to_accept(run.policy) if terms[0].kind == "figure" else accept_the_whole
    if cause is Cause.STALE_GUARD:
        old = terms[0].name
        problem = f"the label {old!r} seems to be {run.comparison.renamed[old]!r} now, but `{terms[0].kind}` has only"
        return f"{problem} {old!r}. Rename it there too, or list {old!r} in `labels` if the router still has it", []
    if cause is Cause.UNRECORDED:
        return f"the baseline is out of date for {cases}" if terms else "a gain in the totals is not recorded", record

    clients = "Call the model in this process, through httpx, aiohttp, requests, urllib3 or urllib."
    return {
        Cause.ERRORS: (
            f"{cases} errored",
            [Hint("A baseline cannot hold an error. Follow the message of the case that failed.")],
        ),
        Cause.WORSE: (f"{cases} got worse", how_to_accept(run.policy, chain(*run.side.samples.values()))),
        Cause.NEW_MISSES: (f"{cases} missed with no entry in the baseline", record),
        Cause.REMOVED: (f"{cases} in the baseline left the suite", accept_the_whole),
        Cause.NO_TOTALS: ("the sealed set, or a variant of it, has no baseline", record),
        Cause.TOO_FEW_SAMPLES: (f"{cases} had too few samples to be recorded", record),
        Cause.PARTIAL_RECORDING: ("a partial run cannot record totals", record),
        Cause.NO_REQUESTS: (
            f"{run.router} is listed under `replay`, but made no request that can be recorded",
            [Hint(clients), Hint("If it calls no model, take it out of `replay`.")],
        ),
    }[cause]


def result_of_orphan(score: SuiteScore, orphan: Orphan) -> GateResult:
    suite, router = score.suite, orphan.router
    path = Place(suite.baseline_path(router))
    if orphan.removed:
        return GateResult("ratchet", router, "", "passed", f"removed {path}")
    if orphan.error:
        return GateResult("ratchet", router, "", "failed", orphan.error)

    if fixture_of(router) in suite.routers:
        problem = f"{path} is the baseline of a router that the fixture {fixture_of(router)} does not give here"
        hints = [
            Hint("If it needs something, such as a key, keep its parameter and call pytest.skip in the fixture."),
            Hint("If it was renamed, rename the file too. If it is gone, delete the file."),
        ]
    else:
        problem = f"{path} is the baseline of a router that the suite no longer has"
        advice = "If it was renamed, rename the file too. If it is gone, in a whole run"
        hints = [Hint(advice, command(suite, ACCEPT))]
    needs = [(run.router, next(iter(suite.cases))) for run in score.runs]
    return GateResult("ratchet", router, "", "failed", problem, hints=hints, needs=needs)
