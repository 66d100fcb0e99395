"""Replacing methods of other libraries for a while, and putting them back.

No library is imported for this. One that is first imported while the patches last is patched at that moment.
"""

import contextlib
import functools
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NamedTuple


class Patch(NamedTuple):
    module: str
    """The one that defines the class. A user's mock may have taken the class's place in its package."""
    owner: str
    method: str
    replace: Callable[[Any, Any], Any]
    """Makes the new method from the library's package and the old method."""


class Patches:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._scopes = 0
        self._wanted: Sequence[Patch] = ()
        self._patched: set[tuple[type, str]] = set()

    @property
    def are_applied(self) -> bool:
        return bool(self._wanted)

    @contextlib.contextmanager
    def scope(self, wanted: Sequence[Patch] = ()) -> Iterator[None]:
        """Scopes may overlap, in any threads. The patches of each stay until the last has ended."""
        try:
            with self._lock:
                self._scopes += 1
                self._wanted = wanted or self._wanted
                self._apply()
            yield
        finally:
            with self._lock:
                self._scopes -= 1
                if not self._scopes:
                    self._undo()

    def _apply(self) -> None:
        """Each scope looks again, since a user's mock that ends takes away a patch that was made on top of it."""
        with self._lock:
            if self._wanted and self not in sys.meta_path:
                sys.meta_path.insert(0, self)
            for patch in self._wanted:
                if patch.module not in sys.modules:
                    continue
                owner = getattr(sys.modules[patch.module], patch.owner, object)
                old: Any = vars(owner).get(patch.method)
                if not hasattr(old, "__get__"):  # it is still being imported, or it is a Mock, which sends nothing
                    continue
                self._patched.add((owner, patch.method))
                if not _is_ours(old):
                    library = sys.modules[patch.module.partition(".")[0]]
                    new: Any = functools.wraps(old)(patch.replace(library, _as_function(old)))
                    new.routecontract_patch = new
                    setattr(owner, patch.method, new)

    def _undo(self) -> None:
        if self in sys.meta_path:  # a new list, since another thread may be going through the old one
            sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
        for owner, name in self._patched:
            method = vars(owner)[name]
            if _is_ours(method):  # or else the user has replaced it since
                setattr(owner, name, method.__wrapped__)
        self._wanted = ()
        self._patched.clear()

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        """Python asks this for each module that it is about to import."""
        finders = sys.meta_path
        if self in finders and any(patch.module == name for patch in self._wanted):
            for finder in finders[finders.index(self) + 1 :]:
                spec = finder.find_spec(name, path, target)
                if spec is not None:
                    spec.loader = _PatchingLoader(spec.loader, self._apply)
                    return spec
        return None


class _PatchingLoader(Loader):
    def __init__(self, loader: Any, apply_patches: Callable[[], None]) -> None:
        self._loader = loader
        self._apply_patches = apply_patches

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._apply_patches()


def _as_function(method: Any) -> Callable[..., Any]:
    """A wrapper of wrapt's, as OpenTelemetry and Strands put on threads, knows its object only if it is bound to it."""
    return lambda instance, /, *args, **kwargs: method.__get__(instance, type(instance))(*args, **kwargs)


def _is_ours(method: object) -> bool:
    """Another wrapper around ours may have copied the attribute, but it then names ours and not that wrapper."""
    return getattr(method, "routecontract_patch", None) is method


patches = Patches()
