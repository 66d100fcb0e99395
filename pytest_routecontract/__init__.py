"""Contract tests for routers and phrasers.

pytest imports this package in every run, so each public name is imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .answers import Decision as Decision
    from .answers import Phrase as Phrase
    from .checks.phrasing import check_phrase as check_phrase
    from .checks.request import invariant_part as invariant_part
    from .routers.cascade import Cascade as Cascade
    from .routers.centroid import CentroidRouter as CentroidRouter
    from .routers.chat import ChatPhraser as ChatPhraser
    from .routers.chat import ChatRouter as ChatRouter
    from .routers.command import CommandRouter as CommandRouter
    from .routers.hashing import HashEmbedder as HashEmbedder
    from .routers.http import HttpRouter as HttpRouter
    from .routers.keywords import KeywordRouter as KeywordRouter
    from .routers.onnx import OnnxClassifier as OnnxClassifier
    from .routers.onnx import OnnxEmbedder as OnnxEmbedder

_MODULES = {
    "Cascade": "routers.cascade",
    "CentroidRouter": "routers.centroid",
    "ChatPhraser": "routers.chat",
    "ChatRouter": "routers.chat",
    "CommandRouter": "routers.command",
    "Decision": "answers",
    "HashEmbedder": "routers.hashing",
    "HttpRouter": "routers.http",
    "KeywordRouter": "routers.keywords",
    "OnnxClassifier": "routers.onnx",
    "OnnxEmbedder": "routers.onnx",
    "Phrase": "answers",
    "check_phrase": "checks.phrasing",
    "invariant_part": "checks.request",
}

__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
