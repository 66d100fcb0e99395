"""Hiding keys and tokens. Every file that we write goes through `masked`.

`redact` hides more, such as any field that is named like a password. That would spoil an answer that is to be judged
again, so it is for settings, errors, and what a router tells beside its answer.
"""

import base64
import hashlib
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlsplit
from weakref import WeakSet

HIDDEN = "***"
_SHORTEST_SECRET = 8  # a short dummy key, such as "ollama", may well be a word of an answer
_KEY_LIKE = 20

SECRET = r"(?:api[_-]?key|access[_-]?key|secret[_-]?key|token|secret|password|authorization|credentials?|cookie)"
_SECRET_NAME = re.compile(rf"{SECRET}$", re.IGNORECASE)
# Settings call a key all sorts of things. In a request, `prompt_cache_key` or a tool's `key` is data to be compared.
_SECRET_SETTING = re.compile(rf"(?:{SECRET}|^key|[_-]key)$", re.IGNORECASE)
# These say which router it is. A variable such as MODEL_KEY may well hold the same word, and that is no secret.
_IDENTITY = ("family", "model")
SECRET_IN_TEXT = re.compile(
    rf"""(
        \bBearer\s+(?=[\w.~+/=-]{{8}}) | \bBasic\s+(?=[\w+/]{{8,}}=)
        | (?<=://)(?=[^/\s@]+@)
        | [?&]key= | {SECRET}(?:=['"]?|['"]:\s*['"])(?!Bearer\s|Basic\s)
        | \b(?=sk-[\w-]{{16}})
    )[^\s&@'",)]+""",
    re.IGNORECASE | re.VERBOSE,
)


KEY_SHAPE = re.compile(
    r"(?<![\w-])(?:(?:sk|gsk|xai|xox[a-z])[-_](?=[\w-]*[\dA-Z])[\w-]{16,}|(?:hf|gh[pousr]|github_pat)_\w{30,}"
    r"|AKIA[A-Z\d]{16}|AIza[\w-]{35}|eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,})"
)
_learnt: set[tuple[str, str]] = set()
"""The secrets that this process has met in settings and requests, each with its name."""
loaded_suites: "WeakSet[Any]" = WeakSet()


def masked(text: str) -> str:
    """Without the keys of the environment and of the routers, and without whatever has the shape of a key."""
    without_keys = without_secrets(text, keys_in(text))
    return KEY_SHAPE.sub(lambda key: key[0] if _is_harmless(key[0]) else HIDDEN, without_keys)


def keys_in(text: str) -> list[str]:
    """Those of the environment and of the routers."""
    found = [(name, secret) for name, secret in (*_known_secrets(None), *_learnt) if _has(text, secret)]
    # ROUTING_KEY may well hold a label.
    return [secret for name, secret in found if _is_named(_SECRET_NAME, name) or not _is_in_a_suite(secret)]


def _is_harmless(key: str) -> bool:
    is_stand_in = re.fullmatch(r".{3,11}[xX]{12,}\d{1,4}", key) is not None
    return is_stand_in or _is_in_a_suite(key)


def without_environment(text: str) -> str:
    """For a digest of a prompt. It is then the same with another key, and with a key that a recording has masked."""
    keys = [secret for name, secret in _known_secrets(None) if _is_named(_SECRET_NAME, name) and _has(text, secret)]
    return without_secrets(text, keys)


def _has(text: str, secret: str) -> bool:
    """A dummy such as "not-needed" does not count, since it may be a word of an answer."""
    is_word = len(secret) < 16 and not any(map(str.isdigit, secret))
    return not is_word and any(form in text for form in _forms(secret))


def _is_in_a_suite(text: str) -> bool:
    """What a case holds is committed already, and an answer may have to repeat it."""
    return any(text in _cases_as_text(suite) for suite in list(loaded_suites))


@lru_cache(maxsize=8)
def _cases_as_text(suite: Any) -> str:
    return repr([suite.cases, suite.known_labels])


def redact(value: Any, context: Any = None) -> Any:
    """Plain JSON with its secrets hidden. `context` is the router's settings, unless the value itself is.

    A secret is told by the name of its field or by its look. One that the environment or the settings hold under such
    a name is hidden wherever else it stands too, as in an error that quotes it.
    """
    if context is None:
        return Hider(_SECRET_SETTING, _known_secrets(value)).hide(value)
    return hider_for(context).hide(value)


def hider_for(settings: Any) -> "Hider":
    return Hider(_SECRET_NAME, _known_secrets(settings))


_PRIVATE_SETTING = re.compile(r"(?:prompt|instructions|template|^system|^messages|^user)$", re.IGNORECASE)
_LONGEST_SETTING = 200
_DIGEST = "sha256:"


def public_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A router's settings as they are stored. A prompt, a URL's path and any long text become digests."""
    _learnt.update(pair for pair in _named_secrets(settings) if pair[1] != settings.get("model"))
    return dict(_digested(redact(dict(settings)), ""))


def _digested(value: Any, name: str) -> Any:
    is_private = value and _PRIVATE_SETTING.search(name) and isinstance(value, str | list | dict)
    if is_private or (isinstance(value, str) and len(value) > _LONGEST_SETTING):
        return _digest(value)
    if isinstance(value, dict):
        return {key: _digested(part, key) for key, part in value.items()}
    if isinstance(value, list):
        return [_digested(part, "") for part in value]
    if isinstance(value, str):
        return re.sub(r"(https?://[^/\s]+/)(\S+)", lambda url: url[1] + _digest(url[2]), value)
    return value


def _digest(value: object) -> str:
    if isinstance(value, str) and value.startswith(_DIGEST):
        return value
    return _DIGEST + hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


class Hider(NamedTuple):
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
    return SECRET_IN_TEXT.sub(rf"\1{HIDDEN}", text)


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
    _learnt.update(("key", secret) for secret in secrets if len(secret) >= _SHORTEST_SECRET and " " not in secret)
    return secrets


def without_secrets(text: str, secrets: Collection[str], shortest: int = _SHORTEST_SECRET) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= shortest:
            for form in _forms(secret):
                text = text.replace(form, HIDDEN)
    return text


@lru_cache(maxsize=256)
def _forms(secret: str) -> set[str]:
    """As it is, in JSON, in JSON that is inside JSON, and in a URL."""
    in_json = json.dumps(secret)[1:-1]
    return {
        secret,
        in_json,
        in_json.replace("/", r"\/"),
        json.dumps(in_json)[1:-1],
        quote(secret, safe="", errors="replace"),
    }
