"""One router's requests to a model, over a run: a tape for each sample, and the paid replies that are kept."""

from collections.abc import Callable

from ..core.cases import Case
from ..core.errors import RunStopped
from ..core.observations import Requests, Sample
from .recording import Use
from .rules import Rules
from .tape import Tape

_NOT_REPLAYED = "a request that cannot be replayed"


class Replayer:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._used: list[Use] = []
        self._unread: list[Tape] = []
        """Those from before the router's first request to a chat model."""
        self._uncounted: list[Tape] = []
        self._setup_error: str | None = None

    def add_setup(self, tape: Tape) -> None:
        """Count a finished tape of the router's setup as its own."""
        self._setup_error = self._setup_error or tape.error
        self._uncounted.append(tape)
        self._keep(tape, is_setup=True)

    def warm_up(self, call: Callable[[], object]) -> None:
        tape = Tape(self.rules)
        with tape.playing():
            call()
        tape.error = None
        self.add_setup(tape)

    def sample(self, case: Case, number: int, run: Callable[[], Sample]) -> Sample:
        tape = Tape(self.rules, case, number)
        try:
            with tape.playing():
                sample = run()
        except BaseException:  # such as Ctrl-C
            self._keep(tape)
            raise
        if not (tape.is_used or self._uncounted or self.rules.is_declared or self._setup_error):
            return sample

        refusal = self._setup_error or tape.error
        if refusal:
            sample = Sample(error=refusal, exception=_NOT_REPLAYED)
        self._keep(tape, sample)

        tapes = [tape, *self._uncounted]
        self._uncounted = []
        for one in tapes:
            if one.stop:
                raise RunStopped(one.stop)
        # A request of the setup tells nothing of whether this case's answer varies.
        requests = Requests.total(one.requests for one in tapes)._replace(chats=tape.requests.chats)
        return sample._replace(
            requests=requests, changes=tuple(tape.changes), training=[*sample.training, *tape.training]
        )

    def batch(self, run: Callable[[], list[object]]) -> list[object] | None:
        """None if the router asks a chat model. That request would change with the selection of cases."""
        tape = Tape(self.rules, is_batch=True)
        try:
            with tape.playing():
                answers = run()
        except Exception:
            if tape.error is None:
                raise
        return None if tape.error else answers

    def refused(self, sample: Sample) -> bool:
        """Whether the sample's error is a request that was not sent, so that a second try is of no use."""
        return sample.exception == _NOT_REPLAYED

    def take_used(self) -> list[Use]:
        """Since the last call. Only an update has any."""
        return [self._used.pop(0) for _ in range(len(self._used))]

    def _keep(self, tape: Tape, sample: Sample | None = None, *, is_setup: bool = False) -> None:
        if not self.rules.is_replayed:
            if is_setup or self.rules.updating:
                self._unread.append(tape)
            return
        earlier, self._unread = self._unread, []
        for one in earlier:
            self._keep(one)
        tape.read_responses()
        used = tape.used
        if sample and sample.error is None:
            used = [*used, *tape.unanswered()]
        elif sample and not (tape.server_failed or tape.stop):
            # Replayed, a response that the router cannot read would fail the case for ever.
            used = [use for use in used if use.how == "replayed"]

        paid = [use for use in used if use.how != "replayed" and not use.entry.is_unanswered]
        for use in paid:
            self.rules.cache.add(use.entry)
        if self.rules.updating:
            self._used += used
            self.rules.file.add([use.entry for use in paid if use.how == "sent"])
