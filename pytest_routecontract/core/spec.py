"""The keys that every kind of suite has."""

import re
from typing import Annotated, Literal, get_args

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
    model_validator,
)

from .cases import FACETS, Case, Facet, Model, Name, Several


class _Fraction(float):
    """A bound such as 28/76, which is shown as it was written."""

    written: str

    def __format__(self, format_spec: str) -> str:
        return self.written


def _read_bound(value: object, read_number: ValidatorFunctionWrapHandler) -> object:
    if not isinstance(value, str) or "/" not in value:
        return read_number(value)
    parts = re.fullmatch(r"\s*(\d{1,9})\s*/\s*([1-9]\d{0,8})\s*", value)
    if parts is None:
        raise ValueError("write a number, or a fraction of two whole numbers such as 28/76")
    fraction = _Fraction(int(parts[1]) / int(parts[2]))
    fraction.written = f"{parts[1]}/{parts[2]}"
    return fraction


_BOUND_SCHEMA = {"anyOf": [{"type": "number"}, {"type": "string", "pattern": r"^\s*\d+\s*/\s*\d+\s*$"}]}
Bound = Annotated[float, WrapValidator(_read_bound), WithJsonSchema(_BOUND_SCHEMA)]


class Gate(Model):
    metric: Name
    router: Name | None = None
    """By default, each of the suite's routers."""
    band: Name | None = None
    tag: Name | None = None
    lang: Name | None = None
    intent: Name | None = None
    variant: Name | None = None
    stage: Name | None = None
    each: Literal[Facet, "stage"] | None = None
    min: Bound | None = None
    max: Bound | None = None
    ratchet: bool = False
    against: Name | None = None
    slack: NonNegativeFloat = 0.0

    @model_validator(mode="after")
    def _can_fail_and_can_hold(self) -> "Gate":
        relative = self.ratchet or self.against is not None
        if self.min is None and self.max is None and not relative:
            raise ValueError("the gate has no bound. Give it `min`, `max`, `ratchet: true` or `against`")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`. Swap them")
        if self.slack and not relative:
            raise ValueError("`slack` goes with `against` or `ratchet: true`. Add one, or remove it")
        if self.against is not None and self.against == self.router:
            raise ValueError("the gate compares a router with itself. Name another in `against`")
        return self

    @property
    def filters(self) -> list[tuple[Facet, str]]:
        return [(facet, getattr(self, facet)) for facet in FACETS if getattr(self, facet) is not None]

    def covers(self, case: Case) -> bool:
        if case.variant and not (self.variant or self.each == "variant"):
            return False
        return all(value in case.values_of(facet) for facet, value in self.filters)

    def binds(self, router: str) -> bool:
        return router == self.router if self.router else router != self.against


class Price(Model):
    """For each million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached: NonNegativeFloat | None = None
    """For input tokens that were read from the cache. By default they cost as much as the others."""


class MetricReference(Model):
    """A function that gives a number for each answer. It may be written as `FILE.py:NAME` alone."""

    function: Name = Field(alias="from")
    better: Literal["higher", "lower"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: object) -> object:
        return {"from": value} if isinstance(value, str) else value


class Noise(Model):
    """How a router is recorded and judged whose answers differ from call to call."""

    repeats: int | None = Field(None, ge=2, le=1000)
    """The samples of each case that a recording takes. By default 5, and more in a large suite."""
    drift: float = Field(0.0, ge=0, lt=1)
    """A fall in the pass rate that is no regression."""


class Replay(Model):
    ignore: Several[re.Pattern[str]] = ()
    """Text of prompts and messages that is left out of a request's key, such as a clock or a random id."""


def _by_router(value: object) -> object:
    """`false` turns it off for a router, which is None here."""
    if isinstance(value, dict):
        return {name: None if str(keys).lower() == "false" else _keys_of(keys) for name, keys in value.items()}
    names = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(name, str) for name in names):
        raise ValueError("write a list of names, such as [llm], or a mapping, such as {llm: {KEY: VALUE}}")
    return {name: {} for name in names}


def _keys_of(written: object) -> object:
    return {} if not written or str(written).lower() == "true" else written


class Spec(Model):
    ratchet: Literal["cases", "totals"] = "cases"
    gates: Several[Gate] = ()
    sealed: bool = False
    prices: dict[Name, Price] = Field(default_factory=dict)
    checks: Several[Name] = ()
    metrics: Several[MetricReference] = ()
    noisy: Annotated[dict[Name, Noise | None], BeforeValidator(_by_router)] = Field(default_factory=dict)
    replay: Annotated[dict[Name, Replay | None], BeforeValidator(_by_router)] = Field(default_factory=dict)


def fixture_of(router: str) -> str:
    """A parametrized fixture gives one router for each parameter, named FIXTURE-PARAMETER."""
    return router.partition("-")[0]


Match = Literal["exact", "normalized", "near"]


class Heldout(Model):
    match: Match = "normalized"
    similarity: Annotated[float, Field(gt=0, le=1)] = 0.8
    on_leak: Literal["fail", "report"] = "fail"

    @property
    def strictness(self) -> tuple[int, float]:
        """The higher it is, the more leaks are found."""
        return get_args(Match).index(self.match), -self.similarity if self.match == "near" else 0


class McpServer(Model):
    """A live MCP server, as the source of `tools`."""

    mcp: Several[Name] = Field(min_length=1)
    """Its URL, or the command that starts it."""
    timeout: PositiveFloat = 30
    """The seconds that it has to start and to list its tools."""
