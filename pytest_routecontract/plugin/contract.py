"""One router under one suite, in the process that asks it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice

import pytest

from ..asking.asker import Asker, Exchange
from ..checks.verdict import judge
from ..scoring.baseline import Baseline
from ..scoring.observations import Observation, fixture_of
from ..scoring.ratchet import Ratchet
from ..suite.gates import LATENCY_METRICS
from ..suite.suites import RoutingSuite, Suite
from .parcel import Parcel
from .state import policy

_BATCH = 64
# Enough to keep the threads busy, and few enough that a killed run loses little.
_ASKS_PER_THREAD = 4


class Contract:
    def __init__(
        self, session: pytest.Session, suite: Suite, router: str, baseline: Baseline | None, collected: list[str]
    ) -> None:
        self.suite, self.router = suite, router
        self.ratchet = Ratchet(suite, baseline, None, policy(session.config))
        self._fixture = fixture_of(router)
        self._session, self._collected = session, collected
        options, worker = session.config.option, getattr(session.config, "workerinput", None)
        self._repeats: int = options.route_repeats
        self._threads: int = options.route_concurrency
        self._among_workers = worker is not None and worker["workercount"] > 1
        episode = suite.spec.episode if isinstance(suite, RoutingSuite) else None
        self._executor = episode and episode.executor
        # An xdist worker does not know which cases it will get, and an executor's world belongs to one case.
        self._may_ask_ahead = not self._executor and (worker is None or suite.spec.sealed)
        self._timed = any(
            gate.metric in LATENCY_METRICS and (gate.binds(self._fixture) or gate.against == self._fixture)
            for gate in suite.spec.gates
        )
        self._asker: Asker | None = None
        self._ahead: dict[str, list[Exchange]] = {}

    @cached_property
    def _waiting(self) -> dict[str, None]:
        """The selected cases that have not been asked yet, in the order of the run."""
        if self.suite.spec.sealed:
            return dict.fromkeys(self.suite.cases)
        ours = (item for item in self._session.items if getattr(item, "contract", None) is self)
        return dict.fromkeys(item.case_id for item in ours if not item.get_closest_marker("skip"))  # type: ignore[attr-defined]

    def observe(self, case_id: str, fixtures: Mapping[str, object]) -> tuple[list[Observation], str | None]:
        """Every ask of a case, the ratchet's extra ones too, and the traceback if the router raised."""
        asker, case = self._asker_for(case_id, fixtures), self.suite.cases[case_id]
        exchanges = self._ahead.pop(case_id, None) or self._ask(asker, case_id)
        asks = [self.observation(case_id, repeat, exchange) for repeat, exchange in enumerate(exchanges)]
        counted = [ask.outcome for ask in asks]
        while self.ratchet.wants_another_ask(case_id, counted, [ask.outcome for ask in asks if ask.extra]):
            exchanges.append(asker.ask(case))
            asks.append(self.observation(case_id, len(asks), exchanges[-1], extra=True))
        return asks, next((exchange.traceback for exchange in exchanges if exchange.traceback), None)

    def observation(self, case_id: str, repeat: int, exchange: Exchange, *, extra: bool = False) -> Observation:
        verdict = judge(self.suite, case_id, exchange.replies, exchange.error)
        return Observation(case_id, repeat, exchange.replies, verdict, exchange.contended or self._among_workers, extra)

    def parcel(self, observations: Sequence[Observation]) -> Parcel:
        return Parcel(self.suite, observations, self._asker.settings if self._asker else None, self._collected)

    def _asker_for(self, case_id: str, fixtures: Mapping[str, object]) -> Asker:
        router, executor = fixtures[self._fixture], fixtures[self._executor] if self._executor else None
        last = self._asker
        if last is not None and last.router is router and last.executor is executor:
            return last
        self._asker = asker = Asker(self.suite, router, executor)
        if last is None:
            self.ratchet = Ratchet(self.suite, self.ratchet.stored, asker.settings, self.ratchet.policy)
            if self._timed and self._threads == 1 and not self._among_workers:
                asker.warm_up(self.suite.cases[case_id])
        return asker

    def _ask(self, asker: Asker, case_id: str) -> list[Exchange]:
        """Ask this case, and the next few with it where that is faster. They are all done before its test ends."""
        cases, repeats = self.suite.cases, self._repeats
        batched = not self._timed and self._threads == 1 and asker.can_batch(cases[case_id])
        if not self._may_ask_ahead or not (batched or self._threads > 1):
            return [asker.ask(cases[case_id]) for _ in range(repeats)]
        self._waiting.pop(case_id, None)
        size = _BATCH if batched else max(self._threads * _ASKS_PER_THREAD // repeats, 1)
        upcoming = (other for other in self._waiting if not batched or asker.can_batch(cases[other]))
        window = [cases[other] for other in (case_id, *islice(upcoming, size - 1))]
        if batched:
            exchanges = [exchange for _ in range(repeats) for exchange in asker.ask_in_batch(window)]
        else:
            exchanges = asker.ask_side_by_side(window * repeats, self._threads)
        for index, case in enumerate(window):
            self._waiting.pop(case.id, None)
            self._ahead[case.id] = exchanges[index :: len(window)]
        return self._ahead.pop(case_id)
