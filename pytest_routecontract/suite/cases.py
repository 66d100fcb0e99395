"""One labelled case, for routing or for phrasing."""

from collections.abc import Iterable
from typing import Any, Literal, get_args

from pydantic import Field, NonNegativeInt, model_validator

from .model import Model, Name, Several

Facet = Literal["band", "tag", "lang", "intent"]
"""A way to slice a suite. Each value of each facet is a marker, and can be gated."""

FACETS: tuple[Facet, ...] = get_args(Facet)

NO_ANSWER = "the case has no right answer. Give it an `intent`, or `clarify: true`"


class Case(Model):
    id: str = ""
    """Derived from the input when the case is loaded, if it has none."""
    band: Name | None = None
    tags: Several[Name] = ()
    lang: Name | None = None
    note: str | None = None

    def inputs(self) -> dict[str, Any]:
        """All that a router or phraser may see, as plain JSON. The first item is the argument that it always gets."""
        raise NotImplementedError

    def values_of(self, facet: Facet) -> Iterable[str]:
        if facet == "tag":
            return dict.fromkeys(self.tags)
        value = getattr(self, facet, None)
        return () if value is None else (value,)

    def facets(self) -> list[tuple[Facet, str]]:
        return [(facet, value) for facet in FACETS for value in self.values_of(facet)]


class Message(Model):
    role: Name
    content: str


class Step(Model):
    """An action in an episode. It may be written as its label alone."""

    intent: Name
    slots: dict[str, Any] = Field(default_factory=dict)
    ok: bool = True
    result: Any = None

    @model_validator(mode="before")
    @classmethod
    def _from_label(cls, value: object) -> object:
        return {"intent": value} if isinstance(value, str) else value


class RoutingCase(Case):
    text: Name
    intent: Name | None = None
    clarify: bool = False
    """The router should ask, whatever `intent` says."""
    slots: dict[str, Any] = Field(default_factory=dict)
    tolerated: Several[Name] = ()
    history: tuple[Message, ...] = ()
    context: dict[str, Any] = Field(default_factory=dict)
    seen: bool = False
    steps: Several[Step] = ()
    sequence: Several[Step] = ()
    forbidden: Several[Name] = ()
    min_actions: NonNegativeInt = 0

    @model_validator(mode="after")
    def _has_an_answer(self) -> "RoutingCase":
        if self.intent is None and not self.clarify:
            raise ValueError(NO_ANSWER)
        return self

    def inputs(self) -> dict[str, Any]:
        if not (self.history or self.context or self.steps):
            return {"text": self.text}
        extras = {
            "history": [message.model_dump() for message in self.history],
            "context": self.context,
            "steps": [step.model_dump() for step in self.steps],
        }
        return {"text": self.text} | {name: value for name, value in extras.items() if value}

    def values_of(self, facet: Facet) -> Iterable[str]:
        return (self.intent or "clarify",) if facet == "intent" else super().values_of(facet)


class PhrasingCase(Case):
    input: Any
    topic: Several[Name] = ()
    quantities: Several[Name] = ()

    def inputs(self) -> dict[str, Any]:
        return {"input": self.input}
