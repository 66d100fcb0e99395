"""The shape of the requests that a router sends. A server caches a prompt's prefix, so order counts as content does."""

import json
import reprlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple, cast

from ..core.answers import Decision
from ..core.checks import GateResult
from ..core.english import counted
from ..core.metrics import Results
from ..core.spec import fixture_of
from ..running.read_answer import as_decision
from .cases import ANY_INTENT, RequestShape
from .expectations import Expectations
from .matchers import REQUEST_MATCHING


class Sent(NamedTuple):
    case: str
    intents: Collection[str | None]
    request: Mapping[str, Any] | None


class _Absent:
    def __repr__(self) -> str:
        return "absent"


_ABSENT = _Absent()


def invariant_part(answer: object, fields: Iterable[str]) -> str:
    """These fields of an answer's `request`, as text for a snapshot: a snapshot of a mapping would lose its order."""
    request = as_decision(answer).request
    if request is None:
        raise ValueError("the answer has no `request`. Have the router return Decision(..., request=body).")
    names = [fields] if isinstance(fields, str) else list(fields)
    missing = [name for name in names if name not in request]
    if missing:
        raise ValueError(f"the request has no {missing[0]!r}. It has: {', '.join(request)}.")
    return json.dumps({name: request[name] for name in names}, ensure_ascii=False, indent=2)


def judge_requests(suite: Expectations, results: Results, everyone: Sequence[Results]) -> Iterator[GateResult]:
    assert suite.spec.request is not None
    needs = [(results.router, case_id) for case_id in suite.written]
    result = GateResult("request", results.router, "", "passed", "", needs=needs)
    sent = _sent(results)
    requests = _count_requests(sent)
    if not requests:
        if not any(_count_requests(_sent(other)) for other in everyone):
            whole = {fixture_of(other.router) for other in everyone if len(other.observations) == len(suite.written)}
            problem = "no answer had a `request`. Have the router return Decision(..., request=body)"
            yield result._replace(status="failed" if whole == set(suite.routers) else "skipped", summary=problem)
        return

    breaches = list(_breaches(suite.spec.request, sent))
    if breaches:
        # A difference quotes the request, which may hold the case's text.
        vague = "the requests break the contract"
        yield result._replace(status="failed", summary=breaches[0], details=breaches[1:], without_cases=vague)
    elif len(results.cases) < len(suite.written):
        yield result._replace(status="skipped", summary=f"only {len(results.cases)} of {len(suite.written)} cases ran")
    else:
        yield result._replace(summary=f"holds in {counted(requests, 'request')}")


def _sent(results: Results) -> list[Sent]:
    sent = []
    for samples in results.observations:
        for sample in samples:
            for reply in sample.replies:
                decision = cast(Decision, reply.answer)
                intents = [decision.intent, *(call.intent for call in decision.calls or ())]
                sent.append(Sent(sample.case, intents, decision.request))
    return sent


def _count_requests(sent: Sequence[Sent]) -> int:
    return sum(one.request is not None for one in sent)


def _breaches(shape: RequestShape, sent: Sequence[Sent]) -> Iterator[str]:
    """The first breach of each rule."""
    found = [_change_of(field, sent) for field in shape.invariant]
    for intent, wanted in shape.by_intent.items():
        found += [_mismatch(intent, field, value, sent) for field, value in wanted.items()]
    return filter(None, found)


def _change_of(field: str, sent: Sequence[Sent]) -> str | None:
    values = [(case, request.get(field, _ABSENT)) for case, _, request in sent if request is not None]
    first_case, first = values[0]
    for case, value in values[1:]:
        difference = _first_difference(first, value, field)
        if difference:
            where, one, other = difference
            return f"{where} is {reprlib.repr(one)} for {first_case}, but {reprlib.repr(other)} for {case}"
    if first is _ABSENT:
        return f"no request has the invariant field {field!r}"
    return None


def _mismatch(intent: str, field: str, wanted: Any, sent: Sequence[Sent]) -> str | None:
    matches = REQUEST_MATCHING.matcher(wanted)
    for case, answered, request in sent:
        applies = intent in answered or (intent == ANY_INTENT and request is not None)
        value = (request or {}).get(field)
        if applies and not matches(value):
            whose = "every intent" if intent == ANY_INTENT else f"the intent {intent}"
            return f"{field} should be {wanted!r} for {whose}, but is {reprlib.repr(value)} for {case}"
    return None


def _first_difference(one: Any, other: Any, where: str) -> tuple[str, Any, Any] | None:
    if isinstance(one, dict) and isinstance(other, dict):
        if one.keys() == other.keys() and list(one) != list(other):
            return f"the order of the keys in {where}", list(one), list(other)
        parts = [(one.get(key, _ABSENT), other.get(key, _ABSENT), f"{where}.{key}") for key in one | other]
    elif isinstance(one, list) and isinstance(other, list):
        pairs = zip_longest(one, other, fillvalue=_ABSENT)
        parts = [(*pair, f"{where}[{index}]") for index, pair in enumerate(pairs)]
    else:
        return None if one == other and type(one) is type(other) else (where, one, other)
    return next(filter(None, (_first_difference(*part) for part in parts)), None)
