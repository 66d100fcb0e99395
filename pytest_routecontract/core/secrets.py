"""Hiding keys and tokens: in what a router says about itself, in its answers, and in what a server echoes."""

import base64
import dataclasses
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from .answers import Reply
from .observations import Observation
from .plain import plain_fields

HIDDEN = "***"
_SHORTEST_SECRET = 8  # a short dummy key, such as "ollama", may well be a word of an answer
_KEY_LIKE = 20

_SECRET = r"(?:api[_-]?key|access[_-]?key|secret[_-]?key|token|secret|password|authorization|credentials?|cookie)"
_SECRET_NAME = re.compile(rf"{_SECRET}$", re.IGNORECASE)
# Settings call a key all sorts of things. In a request, `prompt_cache_key` or a tool's `key` is data to be compared.
_SECRET_SETTING = re.compile(rf"(?:{_SECRET}|^key|[_-]key)$", re.IGNORECASE)
# These say which router it is. A variable such as MODEL_KEY may well hold the same word, and that is no secret.
_IDENTITY = ("family", "model")
_SECRET_IN_TEXT = re.compile(
    rf"""(
        \bBearer\s+(?=[\w.~+/=-]{{8}}) | \bBasic\s+(?=[\w+/]{{8,}}=)
        | (?<=://)(?=[^/\s@]+@)
        | [?&]key= | {_SECRET}(?:=['"]?|['"]:\s*['"])(?!Bearer\s|Basic\s)
        | \b(?=sk-[\w-]{{16}})
    )[^\s&@'",)]+""",
    re.IGNORECASE | re.VERBOSE,
)


def redact(value: Any, context: Any = None) -> Any:
    """Plain JSON with its secrets hidden. `context` is the router's settings, unless the value itself is.

    A secret is told by the name of its field or by its look. One that the environment or the settings hold under such
    a name is hidden wherever else it stands too, as in an error that quotes it.
    """
    if context is None:
        return _Hider(_SECRET_SETTING, _known_secrets(value)).hide(value)
    return _Hider(_SECRET_NAME, _known_secrets(context)).hide(value)


class _Hider(NamedTuple):
    secret_fields: re.Pattern[str]
    known: tuple[tuple[str, str], ...]

    def hide(self, value: Any, field: str = "") -> Any:
        if isinstance(value, dict):
            return {name: self.hide(part, name) for name, part in value.items()}
        if isinstance(value, list):
            return [self.hide(part) for part in value]
        if not isinstance(value, str):
            return value
        if _is_named(self.secret_fields, field):
            return HIDDEN
        for name, secret in self.known:
            if field not in _IDENTITY or _is_named(_SECRET_NAME, name):
                value = value.replace(secret, HIDDEN)
        return _hidden_by_look(value)


def _known_secrets(settings: Any) -> tuple[tuple[str, str], ...]:
    """Each with its name."""
    environment = {name: os.environ[name] for name in os.environ if _is_named(_SECRET_SETTING, name)}
    return tuple(_named_secrets([environment, settings]))


def _named_secrets(value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, list):
        for part in value:
            yield from _named_secrets(part)
    elif isinstance(value, dict):
        for name, part in value.items():
            if not isinstance(part, str):
                yield from _named_secrets(part)
                continue
            secret = part.removeprefix("Bearer ")
            if _is_named(_SECRET_SETTING, name) and len(secret) >= _SHORTEST_SECRET:
                yield name, secret


# These two are cached because every request of a router repeats the same names, prompt and labels.


@lru_cache(maxsize=4096)
def _is_named(names: re.Pattern[str], name: str) -> bool:
    return names.search(name) is not None


@lru_cache(maxsize=4096)
def _hidden_by_look(text: str) -> str:
    return _SECRET_IN_TEXT.sub(rf"\1{HIDDEN}", text)


# A router's answers


def redact_observation(observation: Observation, settings: Mapping[str, Any]) -> Observation:
    """The observation as it may be shown and stored. Its verdict stays. `settings` are the router's, with any key."""
    replies = [_redacted_reply(reply, settings) for reply in observation.replies]
    failures = observation.failures
    if failures and (replies != observation.replies or (settings and redact(settings) != settings)):
        # A check's reason may quote what is now hidden in the answer or in the settings.
        holders = [settings]
        for reply in observation.replies:
            holders.append(plain_fields(reply.answer, reply.answer.MAY_HOLD_SECRETS) | {"result": reply.result})
        failures = [failure._replace(reason=redact(failure.reason, holders)) for failure in failures]
    return observation._replace(sample=observation.sample._replace(replies=replies), failures=failures)


def _redacted_reply(reply: Reply, settings: Mapping[str, Any]) -> Reply:
    answer = reply.answer
    told = plain_fields(answer, set(answer.MAY_HOLD_SECRETS) - {"request"})
    if not (told or answer.request or reply.result):
        return reply
    hider = _Hider(_SECRET_NAME, _known_secrets(settings))
    hidden = hider.hide(told)
    if answer.request:
        hidden["request"] = {name: _hidden_part(hider, name, json.dumps(part)) for name, part in answer.request.items()}
    return reply._replace(answer=dataclasses.replace(answer, **hidden), result=hider.hide(reply.result))


@lru_cache(maxsize=64)
def _hidden_part(hider: _Hider, name: str, text: str) -> Any:
    """Requests differ in little but their messages. So their tools are searched once, and kept in memory once."""
    return hider.hide(json.loads(text), name)


# A program's command line


def redact_option(option: str, value: str) -> str:
    """The value, unless the option is one such as --api-key."""
    return value and redact({option: value})[option]


def redact_output(text: str, command: Sequence[str], env: Mapping[str, str]) -> str:
    """What a program wrote, without the secrets that it was started with."""
    words = [word for argument in command for word in argument.split("=", 1)]
    options = dict(pairwise(words))  # each word as the name of the next, as in --api-key KEY
    return str(redact(text, [env, options]))


# What a server echoes


def credentials(url: str, headers: Iterable[tuple[str, str]], *, long_values: bool = False) -> set[str]:
    """The keys that a request carries. With `long_values`, a long header or query value is one, whatever its name."""
    address = urlsplit(url)
    user, password = unquote(address.username or ""), unquote(address.password or "")
    secrets = {password or user, address.password or ""}
    if user or password:
        secrets.add(base64.b64encode(f"{user}:{password}".encode()).decode())

    named = [*headers, *parse_qsl(address.query)]
    hidden = redact([{name: value} for name, value in named])
    for (name, value), shown in zip(named, hidden, strict=True):
        if shown[name] != value or (long_values and len(value) >= _KEY_LIKE):
            secrets.add(value)
            if shown[name] == HIDDEN:
                secrets.update(value.split()[-1:])  # without "Bearer"
    return secrets


def without_secrets(text: str, secrets: Collection[str], shortest: int = _SHORTEST_SECRET) -> str:
    """They may stand in the text as they are, or as JSON writes them."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= shortest:
            in_json = json.dumps(secret)[1:-1]
            for form in (secret, in_json, in_json.replace("/", r"\/")):
                text = text.replace(form, HIDDEN)
    return text
