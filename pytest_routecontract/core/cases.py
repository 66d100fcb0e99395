"""What the cases of every kind of suite have in common."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints

from .english import as_json
from .errors import Place

_T = TypeVar("_T")


class Model(BaseModel):
    # Building is deferred because a run uses few of the models, and pays for each at start-up.
    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

Several = Annotated[
    tuple[_T, ...], BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
]
"""A list, which may be written as its only item."""

Facet = Literal["band", "tag", "lang", "intent", "variant"]
"""A way to slice a suite. Each value of each facet is a marker, and can be gated."""

FACETS: tuple[Facet, ...] = get_args(Facet)


class Case(Model):
    id: str = ""
    """Derived from the input when the case is loaded, if it has none."""
    band: Name | None = None
    tags: Several[Name] = ()
    lang: Name | None = None
    note: str | None = None

    @property
    def variant(self) -> str | None:
        """How the case was changed from one that is written, such as `typos`."""
        return None

    @property
    def original(self) -> "Case":
        """The case that this one is a variant of, or else itself."""
        return self

    @property
    def wording(self) -> str | None:
        """For a variant, the text that it was made from."""
        return None

    def inputs(self) -> dict[str, Any]:
        """All that a router or phraser may see, as plain JSON. The first item is the argument that it always gets."""
        raise NotImplementedError

    @property
    def main_input(self) -> Any:
        return next(iter(self.inputs().values()))

    @property
    def input_as_text(self) -> str:
        main = self.main_input
        return main if isinstance(main, str) else as_json(main)

    def values_of(self, facet: Facet) -> Iterable[str]:
        if facet == "tag":
            return dict.fromkeys(self.tags)
        value = getattr(self, facet, None)
        return () if value is None else (value,)

    def facets(self) -> list[tuple[Facet, str]]:
        return [(facet, value) for facet in FACETS for value in self.values_of(facet)]


class Seed(NamedTuple):
    """An utterance that the router learned from. Those from a prompt file have no label."""

    text: str
    label: str | None
    place: Place | str


# Baselines store the ids of variants, so their form is fixed.
_VARIANT_MARK = "+variant_"


def variant_id(case_id: str, variant: str) -> str:
    return f"{case_id}{_VARIANT_MARK}{variant}"


def split_variant_id(stored_id: str) -> tuple[str, str | None]:
    """The id of the case as written, and the name of the variant. It is for a stored id whose case is not at hand."""
    case_id, _, variant = stored_id.partition(_VARIANT_MARK)
    return case_id, variant or None
