"""The keys of a suite file."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from .gates import Gate
from .model import Model, Name, Several
from .style import Style

Match = Literal["exact", "normalized", "near"]


class Heldout(Model):
    match: Match = "normalized"
    similarity: Annotated[float, Field(gt=0, le=1)] = 0.8
    on_leak: Literal["fail", "report"] = "fail"


class Episode(Model):
    stop: Annotated[Several[Name], Field(min_length=1)]
    max_steps: PositiveInt = 5
    executor: Name | None = None
    """The fixture that carries out each action. Without one, every action succeeds."""


class RequestShape(Model):
    invariant: Several[Name] = ()
    by_intent: dict[Name, dict[str, Any]] = Field(default_factory=dict)


class Price(Model):
    """For each million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat


class Spec(Model):
    ratchet: Literal["cases", "totals"] = "cases"
    gates: Several[Gate] = ()
    sealed: bool = False
    prices: dict[Name, Price] = Field(default_factory=dict)


class RoutingSpec(Spec):
    routers: Annotated[Several[Name], Field(min_length=1)] = ("router",)
    mutating: Several[Name] = ()
    clarify_labels: Several[Name] = ()
    heldout: Heldout = Field(default_factory=Heldout)
    episode: Episode | None = None
    request: RequestShape | None = None


class PhrasingSpec(Spec, Style):
    phrasers: Annotated[Several[Name], Field(min_length=1)] = ("phraser",)
