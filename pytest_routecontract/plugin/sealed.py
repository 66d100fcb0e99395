"""The tests of a sealed suite, and keeping what happens in them from view.

A router may hold on to a text, and show it later: from a thread, a task, or its fixture's teardown. So sealed tests
run after all others, and the silence that the first one starts lasts to the end of the run.
"""

import atexit
import contextlib
import gc
import re
import sys
import threading
import time
import warnings
from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Any

import pytest

from ..core.cases import Case
from ..core.checks import HeldoutResult
from ..core.english import counted
from ..core.observations import Observation, Sample
from ..core.silence import no_logs, silence, silence_for_good
from ..report.formatting import printable, printable_lines
from ..running.sampler import failed_sample
from . import registered
from .items import CaseItem, HeldoutItem, PlainItem, Result

_REPRODUCE = "The set is sealed: reproduce it on an open suite."
_SECONDS_FOR_THREADS = 1.0


class SealedNotice(PlainItem):
    def runtest(self) -> None:
        pytest.skip("a sealed suite runs only in CI, or with --route-sealed")


class SealedHeldoutItem(HeldoutItem):
    def _describe(self, heldout: HeldoutResult) -> str:
        return f"{counted(len(heldout.leaks), 'sealed case')} leaked into the seeds or an open suite\n\nReplace them."


class SealedItem(CaseItem):
    """All the cases of a sealed suite in one test, so that none has a name or a result of its own."""

    shows_cases = False

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._seal = registered(self.config, "seal", Seal)

    @staticmethod
    def test_id(case_id: str) -> str:
        return "sealed"

    def _run(self) -> Result:
        self._seal.has_run_cases = True
        observations = []
        for case_id in self.contract.suite.cases:
            for observation in self.contract.observe(case_id, self.funcargs):
                observations.append(_without_text_in_stages(observation, self.contract.suite.cases[case_id]))
            self.contract.take_exception(case_id)
        payload = self.contract.payload(observations)
        errors = Counter(one.sample.exception or "an error" for one in observations if one.verdict.errored)
        if errors:
            kinds = ", ".join(f"{name} ×{times}" for name, times in errors.most_common())
            return Result("failed", printable(f"{kinds}. {_REPRODUCE}"), payload)
        return Result("passed", "", payload)

    def _broken(self, error: BaseException) -> Result:
        """Its fixture failed. The error can be shown as long as no code has seen a sealed case."""
        sample = failed_sample(error)
        if self._seal.has_run_cases and sample.exception is not None:
            sample = Sample(error=f"its fixture raised {sample.exception}. Run this test alone to see the message.")
        observations = [self.contract.observation(case_id, 0, sample) for case_id in self.contract.suite.cases]
        message = printable_lines(sample.traceback or str(sample.error))
        return Result("failed", message, self.contract.payload(observations))

    def amend(self, report: pytest.TestReport, call: pytest.CallInfo[None]) -> None:
        """Captured output, and an exception's message and traceback, would show the cases."""
        report.sections = []
        report.user_properties = []
        if call.excinfo is None or report.when == "setup":
            super().amend(report, call)
            return
        if report.when == "call":
            message = "a timeout, skip or fail stopped it. Reproduce that on an open suite."
        else:
            message = f"its teardown raised {call.excinfo.typename}. {_REPRODUCE}"
        report.outcome = "failed"
        report.longrepr = message
        try:
            raise AssertionError(message)
        except AssertionError:  # other plugins, and --pdb, would read the real one
            call.excinfo = pytest.ExceptionInfo.from_current()


def _without_text_in_stages(observation: Observation, case: Case) -> Observation:
    """Of all that an answer holds, a sealed suite's reports show only the names of its stages."""
    text = str(case.main_input)

    def shown(stage: str) -> str:
        if text in stage and re.search(rf"(?<!\w){re.escape(text)}(?!\w)", stage):
            return "(sealed)"
        return stage

    replies = []
    for reply in observation.replies:
        answer = reply.answer
        if answer.stage is not None:
            answer = replace(answer, stage=shown(answer.stage))
        if answer.attempts:
            answer = replace(answer, attempts=tuple(replace(one, stage=shown(one.stage)) for one in answer.attempts))
        replies.append(reply._replace(answer=answer))
    return observation._replace(sample=observation.sample._replace(replies=replies))


class Seal:
    """The hooks that keep the silence."""

    def __init__(self, config: pytest.Config) -> None:
        self.has_run_cases = False
        self._raised: set[str] = set()
        """The classes of the errors in threads and destructors."""
        self._lasting_silence = contextlib.ExitStack()
        self._older_threads: set[threading.Thread] = set()
        self._has_fixtures = False
        config.add_cleanup(self._end)

    # This is after every plugin has had its say on the order, and before xdist learns of it.
    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        session.items.sort(key=lambda item: isinstance(item, SealedItem))
        self._older_threads = set(threading.enumerate())

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> Generator[None, object, object]:
        # xdist may hand a worker another test after a sealed one, and that test needs its logs.
        self._lasting_silence.close()
        if not isinstance(item, SealedItem):
            return (yield)
        self._lasting_silence.enter_context(no_logs(self._raised))
        for stream in (sys.stdout, sys.stderr):
            self._lasting_silence.enter_context(_only_this_thread_writes(stream))
        self._has_fixtures = True
        with warnings.catch_warnings(record=True):
            result = yield
        self._has_fixtures = nextitem is not None
        self._tell_of_errors(item)
        return result

    def _tell_of_errors(self, item: pytest.Item) -> None:
        for name in sorted(self._raised):
            message = f"a thread or a destructor raised {name}. {_REPRODUCE}"
            warnings.showwarning(message, pytest.PytestUnhandledThreadExceptionWarning, str(item.path), 1)
        self._raised.clear()

    # pytest sets its own streams for each phase of a test, so ours are set inside each.

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        with self._silent(item):
            return (yield)

    pytest_runtest_call = pytest_runtest_setup

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item, nextitem: pytest.Item | None) -> Generator[None]:
        with self._silent(item):
            try:
                return (yield)
            finally:
                if isinstance(item, SealedItem) and not isinstance(nextitem, SealedItem):
                    self._wait_for_threads()

    def _silent(self, item: pytest.Item) -> contextlib.AbstractContextManager[None]:
        if isinstance(item, SealedItem):
            return silence(self._raised)
        return contextlib.nullcontext()

    def _wait_for_threads(self) -> None:
        """A short wait, since a pool's idle threads never end."""
        deadline = time.monotonic() + _SECONDS_FOR_THREADS
        for thread in set(threading.enumerate()) - self._older_threads:
            with contextlib.suppress(RuntimeError, AssertionError):  # one that Python did not start cannot be joined
                thread.join(max(deadline - time.monotonic(), 0))
        gc.collect()  # a task that failed is logged when it is collected

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self) -> Generator[None]:
        """After Ctrl-C or -x, fixtures may be torn down only here."""
        with silence() if self._has_fixtures else contextlib.nullcontext():
            return (yield)

    def _end(self) -> None:
        if self.has_run_cases:
            with silence():
                gc.collect()
            atexit.register(silence_for_good)  # it runs before those that the router has registered
        self._lasting_silence.close()


@contextlib.contextmanager
def _only_this_thread_writes(stream: Any) -> Iterator[None]:
    """Between the phases of a test and after the last one, pytest must print, and other threads must not.

    The stream itself is changed. A stand-in would not do, since pytest puts the stream back after each phase.
    """
    thread, write = threading.get_ident(), stream.write

    def write_if_ours(text: str) -> int:
        if threading.get_ident() == thread:
            write(text)
        return len(text)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stream, "write", write_if_ours)
        yield
