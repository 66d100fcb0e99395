"""Hiding the secrets in a router's answers, once the checks have seen them."""

import dataclasses
import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ..core.answers import Answer, Call, Reply
from ..core.observations import Observation
from ..core.plain import plain_fields
from ..core.secrets import Hider, hider_for, masked, redact


def redact_observation(observation: Observation, settings: Mapping[str, Any]) -> Observation:
    """The observation as it may be shown and stored. `settings` are the router's, with any key."""
    replies = [_redacted_reply(reply, settings) for reply in observation.replies]
    failures = observation.failures
    # A wrong answer is quoted, and perhaps cut short, before it reaches a file.
    told = [observation.verdict, [reply.answer.content for reply in replies]] if failures else None
    if told and _has_a_key(repr(told)):
        replies, failures, verdict = _masked_parts([replies, failures, observation.verdict])
        observation = observation._replace(verdict=verdict)
    if failures and (replies != observation.replies or (settings and redact(settings) != settings)):
        # A check's reason may quote what is now hidden in the answer or in the settings.
        holders = [settings]
        for reply in observation.replies:
            holders.append(plain_fields(reply.answer, reply.answer.MAY_HOLD_SECRETS) | {"result": reply.result})
        failures = [failure._replace(reason=redact(failure.reason, holders)) for failure in failures]
    return observation._replace(sample=observation.sample._replace(replies=replies), failures=failures)


@lru_cache(maxsize=4096)
def _has_a_key(text: str) -> bool:
    return masked(text) != text


def _masked_parts(value: Any) -> Any:
    if isinstance(value, str):
        return masked(value)
    if isinstance(value, dict):
        return {_masked_parts(name): _masked_parts(part) for name, part in value.items()}
    if isinstance(value, Answer | Call):
        fields = (field.name for field in dataclasses.fields(value) if field.name != "offered_tools")
        return dataclasses.replace(value, **{name: _masked_parts(getattr(value, name)) for name in fields})
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))(map(_masked_parts, value))
    return value


def _redacted_reply(reply: Reply, settings: Mapping[str, Any]) -> Reply:
    answer = reply.answer
    told = plain_fields(answer, set(answer.MAY_HOLD_SECRETS) - {"request"})
    if not (told or answer.request or reply.result):
        return reply
    hider = hider_for(settings)
    hidden = hider.hide(told)
    if answer.request:
        hidden["request"] = {name: _hidden_part(hider, name, json.dumps(part)) for name, part in answer.request.items()}
    return reply._replace(answer=dataclasses.replace(answer, **hidden), result=hider.hide(reply.result))


@lru_cache(maxsize=64)
def _hidden_part(hider: Hider, name: str, text: str) -> Any:
    """Requests differ in little but their messages. So their tools are searched once, and kept in memory once."""
    return hider.hide(json.loads(text), name)
