"""One router under one suite, in the process that runs it: which samples are taken, and what the controller is sent."""

from __future__ import annotations

import json
import operator
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import pytest

from ..core.cases import Case
from ..core.checks import Failure, HeldoutResult, Problem, Verdict
from ..core.judging import observe
from ..core.metrics import Unit
from ..core.observations import Observation, Sample
from ..core.secrets import masked
from ..core.spec import fixture_of
from ..core.suite import AnySuite
from ..ratchet.baseline import read_baseline
from ..ratchet.policy import Policy, recorded_samples
from ..ratchet.sampling import further_passes, samples_wanted
from ..ratchet.status import CaseResult
from ..report.observations import sample_from_json, sample_to_json
from ..running.sampler import InBatches, InThreads, Sampler, Upcoming, side_by_side
from ..suites.training import NewExamples
from . import baselines_read, compat, options, registered
from .replay import replayer_for


class Contract:
    def __init__(
        self,
        file: pytest.Module,
        suite: AnySuite,
        router: str,
        collected: list[str],
        *,
        lasting: bool,
        in_one_test: bool,
    ) -> None:
        """`collected` names all the suite's routers. `lasting` says that the router's fixture outlives each test."""
        config = file.config
        self.suite = suite
        self.router = router
        self.hooks = file.ihook
        stored = baselines_read(config, suite)[router] = read_baseline(suite.baseline_path(router), suite)
        self.policy = Policy(suite, router, stored, options(config))
        self._file = file
        self._fixture = fixture_of(router)
        self._other_fixtures = suite.other_fixtures
        self._collected = collected
        self._lasting = lasting
        self._in_one_test = in_one_test

        self._among_workers = (compat.worker_count(config) or 1) > 1
        self._repeats: int = config.option.route_repeats
        self._threads: int = 1 if self._other_fixtures else config.option.route_concurrency
        self._judged: dict[str, CaseResult] = {}
        """The cases of a noisy router, which its last test may sample again."""
        self._new_examples = NewExamples()
        self._sampler: Sampler | None = None
        self._prefetcher: InBatches | InThreads | None = None
        self.stopped_at: tuple[pytest.Item, str] | None = None
        """The test after which no other case is run, and why."""

        self.last_test: LastTest | None = None
        """Only a noisy router has anything to do in its last test."""
        if self.policy.start.noisy or self.policy.options.recording:
            self.last_test = registered(config, "last-test", LastTest)
        self.replayer = replayer_for(config, suite, router)

    # A case's samples

    def observe(self, case_id: str, fixtures: Mapping[str, object]) -> list[Observation]:
        """Every sample of a case, the ratchet's extra ones too."""
        case = self.suite.cases[case_id]
        sampler = self._sampler_for(case, fixtures)
        samples = self._prefetcher.take(sampler, case) if self._prefetcher else []
        samples = samples or [sampler.sample(case, number) for number in range(self._repeats)]
        observed = [self.observation(case_id, repeat, sample) for repeat, sample in enumerate(samples[: self._repeats])]
        is_scored = self.policy.options.recording or recorded_samples(observed) > 0
        while (wanted := samples_wanted(self.policy, observed)) > len(observed):
            if len(samples) > len(observed):
                observed.append(self.observation(case_id, len(observed), samples[len(observed)]))
            else:
                numbers = [(case_id, number) for number in range(len(observed), wanted)]
                observed += self._further(numbers, extra=not is_scored)
        return observed

    def observation(self, case_id: str, repeat: int, sample: Sample, *, extra: bool = False) -> Observation:
        """The checks see the answer as it is. Nothing after them sees a key."""
        if self._among_workers:
            sample = sample._replace(contended=True)
        if sample.training:
            new = self._new_examples.of(self.suite.cases[case_id], () if repeat else sample.training)
            sample = sample._replace(training=(), heldout=list(filter(None, map(self.suite.check_training, new))))
        observation = observe(self.suite, case_id, sample, repeat, extra=extra, router=self.router)
        if self._sampler is None:
            return observation
        return self._sampler.redacted(observation)

    def judge(self, observations: list[Observation]) -> CaseResult:
        case = self.policy.start.judge(observations[0].case, observations)
        if self.last_test:
            self._judged[case.id] = case
        return case

    def take_exception(self, case_id: str) -> Exception | None:
        """What the router raised on this case, if anything."""
        if self._sampler is None:
            return None
        return self._sampler.exceptions.pop(case_id, None)

    @property
    def why_stopped(self) -> str | None:
        """Why the router has asked not to be called again."""
        return self._sampler.stopped if self._sampler else None

    def payload(self, observations: Sequence[Observation]) -> Payload:
        settings = self._sampler.settings if self._sampler else None
        return Payload(self.suite, observations, settings, self._collected, self.replayer.take_used())

    # The router's object, and how it is called

    def _sampler_for(self, case: Case, fixtures: Mapping[str, object]) -> Sampler:
        """A fixture may give a new object for each test."""
        router = fixtures[self._fixture]
        others = [fixtures[name] for name in self._other_fixtures]
        last = self._sampler
        if last is not None:
            is_the_same = last.router is router and all(map(operator.is_, last.fixtures, others))
            if is_the_same or last.stopped:
                return last
        self._sampler = Sampler(self.suite, router, others, self.replayer, retries=self._retries_errors)
        if last is None:
            self._start(self._sampler, case)
        return self._sampler

    def _retries_errors(self, sample: Sample) -> bool:
        is_repeated = self.policy.options.recording and self._repeats > 1
        return is_repeated or self.policy.start.noisy or self.policy.start.now.varies([sample])

    def _samples_ahead(self, case: Case) -> int:
        """Those of an update that are sure to be wanted can run side by side."""
        rules = self.replayer.rules
        if not self.policy.options.recording:
            return self._repeats
        usual = self.policy.repeats(varies=rules.has_chats)
        recorded = {entry.sample for entry in rules.recording.by_case.get(case.id, ())}
        return max(self._repeats, min(len(recorded) or usual, usual))

    def _start(self, sampler: Sampler, first_case: Case) -> None:
        is_timed = self._has_latency_gate()
        if self._threads > 1:
            self._prefetcher = InThreads(self._upcoming(), self._samples_ahead, self._threads, lasting=self._lasting)
            self._file.addfinalizer(self._prefetcher.close)
        elif sampler.has_batches and not is_timed:
            self._prefetcher = InBatches(self._upcoming(), self._repeats)
        elif is_timed and not self._among_workers:
            sampler.warm_up(first_case)

    def _has_latency_gate(self) -> bool:
        for gate in self.suite.spec.gates:
            is_ours = gate.binds(self._fixture) or gate.against == self._fixture
            if is_ours and self.suite.metrics[gate.metric].unit is Unit.MILLISECONDS:
                return True
        return False

    def _upcoming(self) -> Upcoming:
        """Which cases this process will run next, so that they can be run before their turn."""
        session = self._file.session
        if self._in_one_test:
            return _in_order(list(self.suite.cases.values()))
        if compat.worker_count(session.config) is None:
            return _in_order(list(self._cases_of(session.items)))
        waiting = compat.worker_queue(session)
        return lambda case: self._cases_of(waiting())

    def _cases_of(self, items: Iterable[Any]) -> Iterator[Case]:
        for item in items:
            if getattr(item, "contract", None) is self and not _may_not_run(item):
                yield self.suite.cases[item.case_id]

    # Extra samples, which tell a noisy router's change from chance

    def finish(self, item: pytest.Item, payload: Payload) -> Payload:
        """The router's last test samples its cases again if need be, while the router's fixture is still alive."""
        if self.last_test is None or not self.last_test.is_last(item):
            return payload
        cases, self._judged = self._judged.values(), {}
        if self.policy.options.recording or any(self.policy.blocks(case.status) for case in cases):
            return payload
        live = {case.id: case.samples for case in cases if case.before and not recorded_samples(case.samples)}
        return payload._replace(resampled=further_passes(self.policy, live, self._further))

    def _further(self, numbers: Sequence[tuple[str, int]], *, extra: bool = True) -> Iterator[Observation]:
        """A sample for each pair of a case's id and a number."""
        assert self._sampler is not None
        cases = self.suite.cases
        jobs = [partial(self._sampler.sample, cases[case_id], number) for case_id, number in numbers]
        self._restart_timeout()
        for (case_id, number), sample in zip(numbers, side_by_side(jobs, min(self._threads, len(jobs))), strict=True):
            self._restart_timeout()
            yield self.observation(case_id, number, sample, extra=extra)

    def _restart_timeout(self) -> None:
        if self.last_test:
            self.last_test.restart_timeout()


def _in_order(cases: Sequence[Case]) -> Upcoming:
    positions = {case.id: position for position, case in enumerate(cases)}

    def after(case: Case) -> Iterator[Case]:
        for position in range(positions.get(case.id, len(cases)) + 1, len(cases)):
            yield cases[position]

    return after


def _may_not_run(item: pytest.Item) -> bool:
    for mark in item.iter_markers():
        if mark.name in ("skip", "skipif") or (mark.name == "xfail" and not mark.kwargs.get("run", True)):
            return True
    return False


class LastTest:
    """Finds the last test that this process runs of a router, and gives a test the time for extra samples."""

    def __init__(self, config: pytest.Config) -> None:
        self._hooks = config.hook
        self._item: Any = None
        self._next: pytest.Item | None = None
        self._timeout: object = None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> Generator[None, object, object]:
        self._item, self._next, self._timeout = item, nextitem, None
        return (yield)

    def is_last(self, item: Any) -> bool:
        """An xdist worker knows only its next test, but tests are handed out in the order of the run."""
        if self._next is None:
            return True
        return self._positions.get(self._next, 0) > self._last_positions.get(item.contract, 0)

    @cached_property
    def _positions(self) -> dict[pytest.Item, int]:
        return {item: position for position, item in enumerate(self._item.session.items)}

    @cached_property
    def _last_positions(self) -> dict[object, int]:
        """By contract, that of its last test which is sure to run."""
        last = {}
        for item, position in self._positions.items():
            if not _may_not_run(item):
                last[getattr(item, "contract", None)] = position
        return last

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self, settings: object) -> None:
        self._timeout = settings

    def restart_timeout(self) -> None:
        """pytest-timeout's limit was chosen for one case, and not for many samples or a pass over the suite."""
        if self._timeout is not None:
            self._hooks.pytest_timeout_cancel_timer(item=self._item)
            self._hooks.pytest_timeout_set_timer(item=self._item, settings=self._timeout)


class Payload(NamedTuple):
    """What a test's report carries to the controller."""

    suite: AnySuite
    observations: Sequence[Observation] = ()
    settings: Mapping[str, Any] | None = None
    collected: Sequence[str] | None = None
    used: Sequence[Any] = ()
    """What its recording is to hold, if the run writes one."""
    resampled: Sequence[Observation] = ()
    """Further samples of cases that have been reported, from the router's last test."""
    heldout: HeldoutResult | None = None

    def packed(self, sent_tools: set[str]) -> str:
        """For another process, as ASCII JSON: xdist crashes on anything that it cannot send.

        `sent_tools` has the ids of the lists of tools that this worker has sent for this suite, and is added to.
        """
        fields = self._asdict()
        del fields["suite"]
        for name in ("observations", "resampled"):
            fields[name] = [_packed_observation(self.suite, one, sent_tools) for one in fields[name]]
        return masked(json.dumps(fields))  # only this process knows the router's keys

    @classmethod
    def unpacked(cls, suite: AnySuite, text: str) -> Payload:
        """The worker has judged each answer, and that is not done again."""
        fields = json.loads(text)
        for name in ("observations", "resampled"):
            fields[name] = [_unpacked_observation(suite, one) for one in fields[name]]
        if fields["heldout"] is not None:
            fields["heldout"] = HeldoutResult.from_json(fields["heldout"])
        return cls(suite, **fields)


def _packed_observation(suite: AnySuite, observation: Observation, sent_tools: set[str]) -> dict[str, Any]:
    return observation._asdict() | {"sample": sample_to_json(suite, observation.sample, sent_tools)}


def _unpacked_observation(suite: AnySuite, fields: dict[str, Any]) -> Observation:
    fields["sample"] = sample_from_json(suite, fields["sample"])
    verdict = Verdict._make(tuple(part) if isinstance(part, list) else part for part in fields["verdict"])
    fields["verdict"] = verdict._replace(wrong=tuple(map(Problem._make, verdict.wrong)))
    fields["failures"] = [Failure._make([*told, part and Problem(*part)]) for *told, part in fields["failures"]]
    return Observation(**fields)
