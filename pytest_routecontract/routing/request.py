"""The shape of the requests that a router sends. A server caches a prompt's prefix, so order counts as content does."""

import json
import os
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, cast

from ..core.answers import Decision
from ..core.checks import GateResult
from ..core.english import as_json, counted
from ..core.metrics import Results
from ..core.spec import fixture_of
from ..running.read_answer import as_decision
from .cases import ANY_INTENT
from .expectations import Expectations
from .matchers import REQUEST_MATCHING

_CHARACTERS_SHOWN = 30


def invariant_part(answer: object, fields: Iterable[str]) -> str:
    """These fields of an answer's `request`, as text for a snapshot: a snapshot of a mapping would lose its order."""
    request = as_decision(answer).request or {}
    names = [fields] if isinstance(fields, str) else list(fields)
    for name in names:
        if name not in request:
            raise ValueError(f"the answer's `request` has no {name!r}. Have the router return Decision(request=body).")
    return json.dumps({name: request[name] for name in names}, ensure_ascii=False, indent=2)


def judge_requests(suite: Expectations, results: Results, everyone: Sequence[Results]) -> Iterator[GateResult]:
    assert suite.spec.request is not None
    needs = [(results.router, case_id) for case_id in suite.written]
    result = GateResult("request", results.router, "", "passed", "", needs=needs)
    sent = _sent(results)
    requests = [(case, decision.request) for case, decision in sent if decision.request is not None]
    if not requests:
        if all(reply.answer.request is None for other in everyone for reply in other.replies):
            whole = {fixture_of(other.router) for other in everyone if len(other.cases) == len(suite.written)}
            problem = "no answer had a `request`. Have the router return Decision(..., request=body)"
            yield result._replace(status="failed" if whole == set(suite.routers) else "skipped", summary=problem)
        return

    found = [_change_of(field, requests) for field in suite.spec.request.invariant]
    for intent, wanted in suite.spec.request.by_intent.items():
        found += [_mismatch(intent, field, value, sent) for field, value in wanted.items()]
    breaches = list(filter(None, found))
    if breaches:
        # A difference quotes the request, which may hold the case's text.
        vague = "the requests break the contract"
        yield result._replace(status="failed", summary=breaches[0], details=breaches[1:], without_cases=vague)
    elif len(results.cases) < len(suite.written):
        yield result._replace(status="skipped", summary=f"only {len(results.cases)} of {len(suite.written)} cases ran")
    else:
        yield result._replace(summary=f"holds in {counted(len(requests), 'request')}")


def _sent(results: Results) -> list[tuple[str, Decision]]:
    """Each answer, with the id of its case."""
    samples = chain.from_iterable(results.observations)
    return [(sample.case, cast(Decision, reply.answer)) for sample in samples for reply in sample.replies]


def _change_of(field: str, requests: Sequence[tuple[str, Mapping[str, Any]]]) -> str | None:
    """They are compared as the server's cache compares them: as text, up to the first difference."""
    texts = [(case, as_json(request[field]) if field in request else "") for case, request in requests]
    first_case, first = texts[0]
    for case, text in texts:
        if text != first:
            start = max(len(os.path.commonprefix([first, text])) - _CHARACTERS_SHOWN, 0)  # noqa: RUF071, no paths
            one, other = (whole[start : start + 2 * _CHARACTERS_SHOWN] or "nothing" for whole in (first, text))
            return f"{field} has {one} for {first_case}, but {other} for {case}"
    return None if first else f"no request has the invariant field {field!r}"


def _mismatch(intent: str, field: str, wanted: Any, sent: Sequence[tuple[str, Decision]]) -> str | None:
    matches = REQUEST_MATCHING.matcher(wanted)
    for case, decision in sent:
        answered = [decision.intent, *(call.intent for call in decision.calls or ())]
        applies = intent in answered or (intent == ANY_INTENT and decision.request is not None)
        value = (decision.request or {}).get(field)
        if applies and not matches(value):
            whose = "every intent" if intent == ANY_INTENT else f"the intent {intent}"
            return f"{field} should be {wanted!r} for {whose}, but is {reprlib.repr(value)} for {case}"
    return None
