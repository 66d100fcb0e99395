"""What a routing suite's file says: its keys, and its labelled cases."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, NonNegativeInt, PositiveInt, StringConstraints, model_validator

from ..core.cases import Case, Facet, Model, Name, Several
from ..core.errors import Place
from ..core.spec import Heldout, Spec

ENOUGH_CASES = 5
"""Fewer say little of a label."""


class Episode(Model):
    stop: Several[Name] = ()
    """The labels that end it. Asking for clarification, or making no call, always does."""
    max_steps: PositiveInt = 5
    executor: Name | None = None
    """The fixture that carries out each action. Without one, every action succeeds."""
    stop_on_repeat: bool = False
    """End it when the router repeats an action that has just succeeded."""


ANY_INTENT = "*"
"""As a key of `by_intent`."""


class RequestShape(Model):
    invariant: Several[Name] = ()
    by_intent: dict[Name, dict[str, Any]] = Field(default_factory=dict)


class RoutingSpec(Spec):
    routers: Annotated[Several[Name], Field(min_length=1)] = ("router",)
    mutating: Several[Name] = ()
    clarify_labels: Several[Name] = ()
    extra_slots: Literal["fail", "ignore"] | None = None
    """By default they fail in a case that has `calls` or tools, and in a tool call for which the case lists slots."""
    extra_calls: Several[Name] = ()
    """The tools that may be called besides; or `ignore`, for any that is not mutating; or `fail`, the default."""
    heldout: Heldout = Field(default_factory=Heldout)
    variants: Several[Name] = ()
    episode: Episode | None = None
    request: RequestShape | None = None


class Guard(NamedTuple):
    """A label or a tool, as a key such as `mutating` or `forbidden` names it."""

    key: str
    name: str
    place: Place
    has_own_tools: bool
    """Whether each case that it applies to has `tools`."""


class Message(Model):
    """A turn as OpenAI's chat completions have it."""

    role: Name
    content: str
    tool_calls: tuple[dict[str, Any], ...] = ()
    tool_call_id: str | None = None
    name: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _calls_need_no_text(cls, turn: object) -> object:
        if isinstance(turn, dict) and turn.get("tool_calls") and turn.get("content") in (None, "null", "~"):
            return {**turn, "content": ""}
        return turn


class _Labelled(Model):
    @model_validator(mode="before")
    @classmethod
    def _from_label(cls, value: object) -> object:
        return {"intent": value} if isinstance(value, str) else value


class Action(_Labelled):
    """A call that a case expects. It may be written as its label alone."""

    intent: Name
    slots: dict[str, Any] = Field(default_factory=dict)


class Step(Action):
    """An action in an episode."""

    ok: bool = True
    result: Any = None


class Alternative(_Labelled):
    """Another answer that is just as right. It may be written as its label alone."""

    intent: Name | None = None
    slots: dict[str, Any] = Field(default_factory=dict)
    calls: Several[Action] | None = None
    clarify: bool = False

    @model_validator(mode="after")
    def _has_an_answer(self) -> "Alternative":
        _check_answer(self, "an alternative")
        return self


def _check_answer(answer: "Alternative | RoutingCase", subject: str) -> None:
    if answer.calls is None and answer.intent is None and not answer.clarify:
        if not isinstance(answer, RoutingCase) or not answer.forbidden:
            raise ValueError(f"{subject} has no right answer. Give it an `intent`, or `clarify: true`")
        if answer.slots or answer.alternatives or answer.tolerated:
            raise ValueError("`slots`, `alternatives` and `tolerated` need a right answer. Add one, or remove them")
    if answer.calls is not None and (answer.intent or answer.slots or answer.clarify):
        raise ValueError(f"{subject} has `calls` beside `intent`, `slots`, `sequence` or `clarify`. Keep one answer")


class RoutingCase(Case):
    text: Annotated[str, StringConstraints(strip_whitespace=True)]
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
    """Labels that must not be answered. If the case has no right answer, any other one is right."""
    extra_calls: Several[Name] | None = None
    """In place of the suite's."""
    min_actions: NonNegativeInt = 0
    calls: Several[Action] | None = None
    """In place of `intent`: any number of calls, in any order."""
    alternatives: Several[Alternative] = ()
    tools: tuple[Any, ...] | Name | dict[str, Any] | None = None
    """In place of the suite's: a list, or a file that has one."""
    answered_by: Several[Name] = ()
    """The stage of a cascade that must answer."""

    @model_validator(mode="after")
    def _has_an_answer(self) -> "RoutingCase":
        _check_answer(self, "the case")
        return self

    @property
    def only_forbids(self) -> bool:
        return self.intent is None and self.calls is None and not self.clarify

    @property
    def right_answers(self) -> "tuple[RoutingCase | Alternative, ...]":
        return self, *self.alternatives

    @property
    def expected_actions(self) -> list[Action]:
        """Each that a right answer or a step of one has."""
        actions: list[Any] = []
        for answer in self.right_answers:
            actions += [answer] if answer.intent else answer.calls or ()
        return [*actions, *self.sequence]

    @property
    def expected_intents(self) -> list[str]:
        return [action.intent for action in self.expected_actions]

    def inputs(self) -> dict[str, Any]:
        inputs: dict[str, Any] = {"text": self.text}
        if self.history:
            inputs["history"] = [message.model_dump(mode="json", exclude_defaults=True) for message in self.history]
        if self.context:
            inputs["context"] = self.context
        if self.steps:
            inputs["steps"] = [step.model_dump() for step in self.steps]
        return inputs

    def values_of(self, facet: Facet) -> Iterable[str]:
        if facet != "intent":
            return super().values_of(facet)
        if self.only_forbids:
            return ()
        if self.calls is None:
            return (self.intent or "clarify",)
        return dict.fromkeys(call.intent for call in self.calls) or ("none",)
