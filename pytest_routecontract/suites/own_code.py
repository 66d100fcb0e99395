"""The user's own checks and metrics, which a suite names."""

import contextlib
import copy
import inspect
import math
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ..core.answers import Reply
from ..core.cases import Case
from ..core.checks import Check, Failure, valid_answers
from ..core.errors import InputError, OwnCodeError, Place, Where
from ..core.secrets import redact
from ..core.spec import Spec
from ..core.suite import AnySuite, OwnMetric
from ..sources.python_code import cause_of, check_signature, load_function

_RESERVED = ("error", "invalid", "fallback", "tolerated", "deferred")


def with_own_code(suite: AnySuite, where: Where) -> AnySuite:
    spec: Spec = suite.spec
    if not spec.checks and not spec.metrics:
        return suite
    taken: dict[str, Place] = {}

    def load(reference: str, place: Place) -> tuple[str, Callable[..., Any]]:
        function, name = load_function(reference, place), reference.rpartition(":")[2]
        if name in taken:
            raise InputError(place, f"the name {name!r} is already used at {taken[name]}. Rename one function")
        if name in (*_RESERVED, *suite.metrics, *(check.name for check in suite.built_in_checks())):
            raise InputError(place, f"{name!r} is the name of a built-in check or metric. Rename your function")
        _check_arguments(name, function, suite, place)
        taken[name] = place
        return name, function

    checks, metrics = [], []
    for index, reference in enumerate(spec.checks):
        name, function = load(reference, where("checks", index))
        guarded = _guarded(f"the check {name}", function, _reasons)
        checks.append(Check(name, guarded, reads=_reader(function, suite)))
    # A check may bring further metrics, such as its pass rate, whose names are then taken too.
    suite = replace(suite, own_checks=checks)
    for index, metric in enumerate(spec.metrics):
        name, function = load(metric.function, where("metrics", index))
        guarded = _guarded(f"the metric {name}", function, _number)
        metrics.append(OwnMetric(name, guarded, metric.better, _reader(function, suite)))
    return replace(suite, own_metrics=metrics)


# What a function is given


def _parameters(function: Callable[..., Any]) -> list[str]:
    try:
        return list(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        return []


def _check_arguments(name: str, function: Callable[..., Any], suite: AnySuite, place: Place) -> None:
    parameters = _parameters(function)
    if "steps" not in parameters:
        check_signature(name, function, {"case": "a case", "answer": "an answer"}, place)
        return
    if not hasattr(suite, "steps_taken"):
        raise InputError(place, f"{name!r} names `steps`, and a {suite.kind} suite has none. Remove that argument")
    named = {key: None for key in ("case", "answer", "steps") if key in parameters}
    try:
        inspect.signature(function).bind(**named)
    except TypeError:
        problem = f"beside `steps`, {name!r} may name only `case` and `answer`"
        raise InputError(place, f"{problem}. Define it as `def {name}(case, steps):`") from None
    if inspect.iscoroutinefunction(function):
        raise InputError(place, f"{name!r} is async. Make it an ordinary function")


def _reader(function: Callable[..., Any], suite: AnySuite) -> Callable[[Sequence[Reply]], Iterable[Any]]:
    if "steps" in _parameters(function):
        return partial(_whole_episode, suite)
    return valid_answers


def _whole_episode(suite: Any, replies: Sequence[Reply]) -> list[dict[str, Any]]:
    """The steps, and the last valid answer. With no such answer, the function is not called."""
    return [{"answer": answer, "steps": suite.steps_taken(replies)} for answer in list(valid_answers(replies))[-1:]]


def _guarded(title: str, function: Callable[..., Any], read: Callable[[Any], Any]) -> Callable[[Case, Any], Any]:
    parameters = _parameters(function)

    def call(case: Case, given: Any) -> Any:
        try:
            # Copies, so that it cannot change what the next check or router gets.
            case, given = copy.deepcopy((case, given))
            if "steps" not in parameters:
                return read(function(case, given))
            return read(function(**{key: value for key, value in {"case": case, **given}.items() if key in parameters}))
        except OwnCodeError as error:
            raise OwnCodeError(redact(f"{title} {error}")) from None
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # sys.exit or pytest.skip would take the case out of the count
            raise OwnCodeError(f"{title} raised {cause_of(error)}") from None

    return call


# What it returns


def _reasons(value: Any) -> list[str]:
    is_one = isinstance(value, str | bytes | Mapping | Failure) or not isinstance(value, Iterable)
    reasons = [value] if is_one else list(value)
    if not all(isinstance(reason, str | Failure | None) for reason in reasons):
        raise OwnCodeError(f"returned {reprlib.repr(value)}. Return None to pass, or the reason as a string to fail.")
    return [redact(str(reason)) for reason in reasons if reason]


def _number(value: Any) -> float | None:
    if value is None:
        return None
    with contextlib.suppress(TypeError, OverflowError):
        if math.isfinite(value):
            return float(value)
    raise OwnCodeError(f"returned {reprlib.repr(value)}. Return a finite number, or None to leave the case out.")
