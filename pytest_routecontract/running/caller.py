"""Calling the user's function, sync or async, with the arguments that it names."""

import copy
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from ..core.errors import RouterError

ROUTER_INPUTS: dict[str, Callable[[], object]] = {"history": list, "context": dict, "steps": list, "tools": list}
"""What a router gets if its signature names it, and how to make the empty value of each."""


class RouterStopped(RouterError):
    """The router must not be called again in this run, since that may do harm."""


class Caller:
    """A function that gets its main arguments by position, and each extra only if its signature names it."""

    def __init__(self, function: object, extras: Mapping[str, Callable[[], object]] = ROUTER_INPUTS) -> None:
        if not callable(function):
            kind = type(function).__name__
            raise RouterError(f"the fixture gave a {kind}, which cannot be called. Return a function.")
        self._function = function
        parameters = _parameters(function)
        self.extras = {name: empty for name, empty in extras.items() if name in parameters}
        self._with_own_value = {name for name in self.extras if _has_own_value(parameters[name])}

    def bind(self, *main: object, **offered: object) -> Callable[[], Any]:
        """The call, ready to be timed. It gets copies, so that it cannot change a case for the next router."""
        args = copy.deepcopy(main)
        named = {}
        for name, empty in self.extras.items():
            if offered.get(name):
                named[name] = copy.deepcopy(offered[name])
            elif name not in self._with_own_value:
                named[name] = empty()
        return lambda: settle(self._function(*args, **named))


def _parameters(function: Callable[..., object]) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except ValueError:  # some builtins, such as dict.get, have no signature
        return {}


def _has_own_value(parameter: inspect.Parameter) -> bool:
    """As in `partial(route, context={...})` or `def route(text, tools=TOOLS)`. It stays unless the case has one."""
    default = parameter.default
    if default is inspect.Parameter.empty:
        return False
    if parameter.name == "tools":  # to a model's API, no tools are not the same as an empty list
        return True
    if isinstance(default, list | tuple | dict):
        return len(default) > 0
    return default is not None


def settle(value: object) -> Any:
    """The value itself, or its result if it is awaitable."""
    if not inspect.isawaitable(value):
        return value
    from .loop import wait_for  # asyncio is slow to import, and most routers are sync

    return wait_for(value)
