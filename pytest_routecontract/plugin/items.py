"""The tests that a suite becomes, and how each one ends.

A case's test does not raise. Its outcome is set on its report, which costs far less than pytest's traceback would.
"""

import sys
from collections.abc import Generator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, cast

import pytest

from ..core.checks import HeldoutResult
from ..core.english import counted
from ..core.errors import InputError, Place, RouterError, RunStopped
from ..core.observations import Observation, Sample
from ..core.secrets import redact
from ..core.suite import AnySuite
from ..ratchet.hints import ACCEPT
from ..ratchet.status import CaseResult, Status
from ..report.cases import change, failure_hints, failure_message, telling_sample
from ..report.formatting import clip, printable, printable_lines
from ..running.sampler import failed_sample
from .contract import Contract, Payload

PAYLOAD = "routecontract"
"""The attribute of a report that holds its payload."""

ALL_CASES = ""
"""In place of a case's id, for a test that runs them all."""

_LEAKS_SHOWN = 30


class Result(NamedTuple):
    outcome: Literal["passed", "xfailed", "skipped", "failed"]
    message: str
    """The failure's text, the reason for an xfail or a skip, or the word that -v shows for a pass."""
    payload: Payload
    cause: str | None = None
    """Failures with the same cause are printed once."""
    is_new_miss: bool = False
    hints: Sequence[str] = ()
    """The lines of the message that say what to do next. The terminal prints each once."""
    exception: BaseException | None = None
    """What the router or its fixture raised."""


class CaseItem(pytest.Function):
    """One router on one case."""

    shows_cases: ClassVar[bool] = True
    """Whether a case may have a test, markers and a line of observations.jsonl of its own."""

    def __init__(self, *, contract: Contract, case_id: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.contract = contract
        self.case_id = case_id
        self.result: Result | None = None

    @staticmethod
    def test_id(case_id: str) -> str:
        """What stands in the brackets of the test that runs this case."""
        # pytest puts the name of the running test in an environment variable.
        encoding = sys.getfilesystemencoding()
        return printable(case_id).encode(encoding, "backslashreplace").decode(encoding)

    # For these two, pytest would work out the same things about the file anew for every case.
    @property
    def ihook(self) -> Any:
        return self.contract.hooks

    @cached_property
    def location(self) -> tuple[str, int, str]:
        return cast(pytest.Module, self.parent).nodeid, *self.reportinfo()[1:]

    def reportinfo(self) -> tuple[Path, int, str]:
        place = self.contract.suite.places.get(self.case_id)
        if place and place.line and str(place.file) == str(self.path):
            return self.path, place.line - 1, self.name
        return self.path, 0, self.name

    def setup(self) -> None:
        stopped_at = self.contract.stopped_at
        if stopped_at is not None and stopped_at[0] is not self:  # pytest-rerunfailures may run that test again
            self.result = self._not_run(*stopped_at)
            return
        try:
            super().setup()
        except pytest.FixtureLookupError as error:
            # A fixture has asked for another that does not exist. It would do so for every case.
            self.contract.stopped_at = self, f"there is no fixture named {error.argname!r}"
            raise
        except (pytest.exit.Exception, pytest.xfail.Exception):
            raise
        except (Exception, pytest.fail.Exception) as error:
            # pytest would render the same long traceback for every case, with the arguments, and so any key, in it.
            self.result = self._broken(error)

    def runtest(self) -> None:
        try:
            self.result = self._run()
        except RouterError as error:
            self.result = self._broken(error)
        except RunStopped as stop:
            self.session.shouldfail = printable_lines(str(stop))
            self.result = Result("failed", str(stop), self.contract.payload([]))
        why_stopped = self.contract.why_stopped
        if why_stopped is not None:
            self.contract.stopped_at = self, why_stopped

    def _run(self) -> Result:
        try:
            observations = self.contract.observe(self.case_id, self.funcargs)
            exception = self.contract.take_exception(self.case_id)
            if isinstance(exception, pytest.exit.Exception):  # as when the debugger is quit at a breakpoint
                raise exception
            result = self._judged(observations, exception)
            return result._replace(payload=self.contract.finish(self, result.payload))
        except pytest.xfail.Exception:
            raise
        except pytest.fail.Exception as error:  # as from pytest-timeout; pytest's traceback would show any key
            return self._broken(error)

    def _broken(self, error: BaseException) -> Result:
        return self._judged([self.contract.observation(self.case_id, 0, failed_sample(error))], error)

    def _not_run(self, culprit: pytest.Item, why: str) -> Result:
        """The case is an error in the score. One failed test is enough to say why."""
        result = self._judged([self.contract.observation(self.case_id, 0, Sample(error=f"not run: {why}"))], None)
        return Result("skipped", f"not run after the error in {culprit.name}", result.payload)

    def _judged(self, observations: list[Observation], exception: BaseException | None) -> Result:
        case = self.contract.judge(observations)
        payload = self.contract.payload(observations)
        verdicts = [one.verdict for one in observations if not one.extra]
        missed = any(verdict.failed for verdict in verdicts)
        if self.contract.policy.blocks(case.status) or (missed and self.config.getoption("runxfail", False)):
            return self._failed(case, payload, exception)
        if missed:
            return Result("xfailed", clip(f"{case.status.value}: {change(self.contract.suite, case)}", 200), payload)
        if any(verdict.fallback for verdict in verdicts):
            return Result("passed", "FALLBACK", payload)
        if case.status is not Status.PASSED:
            return Result("passed", f"PASSED ({case.status.value})", payload)
        return Result("passed", "", payload)

    def _failed(self, case: CaseResult, payload: Payload, exception: BaseException | None) -> Result:
        suite, worst = self.contract.suite, telling_sample(self.contract.suite, case)
        hints = failure_hints(self.contract.policy, case)
        message = failure_message(suite, case, hints)
        if worst.sample.traceback and self.config.getoption("tbstyle", None) not in ("no", "line"):
            message += f"\n\n{printable_lines(worst.sample.traceback).rstrip()}"
        if worst.error is None:  # the router raised, but its second try gave an answer
            exception = None
        return Result("failed", message, payload, worst.error, case.status is Status.NEW_MISS, hints, exception)

    def amend(self, report: pytest.TestReport, call: pytest.CallInfo[None]) -> None:
        """Change what pytest made of an exception that was let through, such as a skip. It may quote a key."""
        if call.excinfo is None:
            return
        error = call.excinfo.value
        if isinstance(report.longrepr, tuple):
            file, line, reason = report.longrepr
            report.longrepr = file, line, redact(reason)
        elif isinstance(error, pytest.xfail.Exception):
            error.msg = report.longrepr = redact(error.msg)
        elif report.when == "teardown":
            sample = failed_sample(error)
            report.longrepr = printable_lines(sample.traceback or str(sample.error))


# The tests that run no router


class PlainItem(pytest.Item):
    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class HeldoutItem(PlainItem):
    """The check that a suite's cases are not among its seeds."""

    def __init__(self, *, suite: AnySuite, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.suite = suite
        self.result: Result | None = None
        self.add_marker("heldout")

    def runtest(self) -> None:
        try:
            heldout = self.suite.check_heldout(self.config.rootpath)
        except InputError as error:
            raise pytest.fail.Exception(printable_lines(str(error)), pytrace=False) from None
        payload = Payload(self.suite, heldout=heldout)
        if heldout is not None and heldout.fails:
            self.result = Result("failed", self._describe(heldout), payload)
        else:
            self.result = Result("passed", "", payload)

    def _describe(self, heldout: HeldoutResult) -> str:
        lines = heldout.lines(None if self.config.option.verbose > 0 else _LEAKS_SHOWN)
        return "\n".join([f"{counted(len(heldout.leaks), 'case')} leaked from the seeds", "", *lines])


class OrphanItem(PlainItem):
    """A baseline whose suite is gone. If it passes, the controller removes the baseline."""

    def runtest(self) -> None:
        if self.config.option.route_accept is None:
            problem = printable(f"{Place(self.path)} is the baseline of a suite that is gone")
            remedy = f"If the suite was renamed, rename this file too. If it was deleted, run pytest with {ACCEPT}"
            pytest.fail(f"{problem}\n{remedy}", pytrace=False)


# From a result to a report


class ReportHooks:
    def __init__(self, config: pytest.Config) -> None:
        self._sent_tools: dict[Path, set[str]] = {}

    # It is the innermost wrapper, so the others, such as the one for `xfail` marks, see the outcome that it sets.
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, CaseItem):
            item.amend(report, call)
        elif not isinstance(item, HeldoutItem):
            return report
        if item.result is not None:
            _set_result(report, call, item.result)
            item.result = None
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_report_to_serializable(self) -> Generator[None, dict[str, Any] | None, dict[str, Any] | None]:
        data = yield
        if data and PAYLOAD in data:
            payload = data[PAYLOAD]
            data[PAYLOAD] = payload.packed(self._sent_tools.setdefault(payload.suite.path, set()))
        return data


def _set_result(report: Any, call: pytest.CallInfo[None], result: Result) -> None:
    setattr(report, PAYLOAD, result.payload)
    if result.outcome == "failed":
        report.outcome = "failed"
        report.longrepr = printable_lines(result.message)
        report.routecontract_cause = result.cause
        report.routecontract_is_new_miss = result.is_new_miss
        report.routecontract_hints = list(result.hints)
        # By this, `xfail` marks, --pdb and other plugins know that a test has failed.
        call.excinfo = pytest.ExceptionInfo.from_exception(result.exception or _assertion_error(result))
    elif result.outcome == "xfailed":
        report.outcome = "skipped"
        report.wasxfail = result.message
    elif result.outcome == "skipped":
        report.outcome = "skipped"
        report.longrepr = report.location[0], 1, f"Skipped: {result.message}"
    elif result.message:
        report.routecontract_word = result.message


def _assertion_error(result: Result) -> AssertionError:
    """For a wrong answer, --pdb stops here. The answers are in `result.payload.observations`."""
    try:
        raise AssertionError(result.message)
    except AssertionError as error:
        return error
