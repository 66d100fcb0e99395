"""Samples and observations as plain JSON: the lines of observations.jsonl."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from ..core.answers import Answer, OfferedTools, Reply
from ..core.checks import HeldoutResult
from ..core.judging import observe
from ..core.observations import Observation, Requests, Sample
from ..core.plain import plain
from ..core.suite import AnySuite

_FLAGS = ("contended", "retried", "resampled")


def observation_to_json(
    suite: AnySuite, router: str, observation: Observation, written: set[str] | None = None
) -> dict[str, Any]:
    return {
        "suite": suite.name,
        "router": router,
        "case": observation.case,
        "repeat": observation.repeat,
        "input": suite.cases[observation.case].inputs(),
        **sample_to_json(suite, observation.sample, written),
        "failed": list(observation.verdict.failed),
        **({"extra": True} if observation.extra else {}),
    }


def observation_from_json(suite: AnySuite, record: Mapping[str, Any]) -> Observation:
    """Judge a stored answer by the suite as it is today. What the record says it failed is not read."""
    sample = sample_from_json(suite, record)
    repeat, extra = record.get("repeat", 0), record.get("extra", False)
    return observe(suite, record["case"], sample, repeat, extra=extra, router=record.get("router"))


def read_offered_tools(suite: AnySuite, record: Mapping[str, Any]) -> None:
    """For a record that is not judged: later ones may name the tools that it lists."""
    for step in (record, *record.get("then", ())):
        answer = step.get("answer")
        if isinstance(answer, Mapping) and "offered_tools" in answer:
            suite.read_answer(answer)


def sample_to_json(suite: AnySuite, sample: Sample, written: set[str] | None = None) -> dict[str, Any]:
    """`written` has the ids of the lists of offered tools that need not be written again, and is added to."""
    steps = [_reply_to_json(suite.answer_model, reply, written) for reply in sample.replies]
    first, *later = steps or [{"answer": {}, "latency_ms": None}]
    rare: dict[str, Any] = {
        "then": later,
        "error": sample.error,
        "warnings": sample.warnings,
        "changes": sample.changes,
        "heldout": sample.heldout,
        "requests": sample.requests and sample.requests._asdict(),
    }
    rare |= {flag: getattr(sample, flag) for flag in _FLAGS}
    return first | {key: value for key, value in rare.items() if value or value == ""}


def sample_from_json(suite: AnySuite, record: Mapping[str, Any]) -> Sample:
    error = record.get("error")
    replies = []
    for step in (record, *record.get("then", ())):
        if error is None or step.get("answer"):
            answer = suite.read_answer(step["answer"])
            replies.append(Reply(answer, step.get("latency_ms"), step.get("ok", True), step.get("result")))
    counts = record.get("requests")
    requests = Requests._make(counts.get(name, 0) for name in Requests._fields) if counts else None
    flags = {flag: record.get(flag, False) for flag in _FLAGS}
    heldout = [HeldoutResult.from_json(fields) for fields in record.get("heldout", ())]
    warnings, changes = (tuple(record.get(key, ())) for key in ("warnings", "changes"))
    return Sample(replies, error, requests=requests, warnings=warnings, changes=changes, heldout=heldout, **flags)


def _reply_to_json(model: type[Answer], reply: Reply, written: set[str] | None) -> dict[str, Any]:
    stored = {"answer": _answer_to_json(model, reply.answer, written), "latency_ms": reply.latency_ms}
    return stored if reply.ok and reply.result is None else stored | {"ok": reply.ok, "result": reply.result}


def _answer_to_json(model: type[Answer], answer: Answer, written: set[str] | None) -> dict[str, Any]:
    """Its first field, such as the label, and each other one that is set. What a subclass adds is left out."""
    fields = dataclasses.fields(model)
    main = next(spec.name for spec in fields if not spec.kw_only)
    stored = {main: getattr(answer, main)}
    for spec in fields:
        value = getattr(answer, spec.name)
        if isinstance(value, OfferedTools):
            stored[spec.name] = value.to_json(written)
        elif value or (spec.default is None and value is not None):
            stored[spec.name] = plain(value) if isinstance(value, tuple) else value
    return stored
