"""The labels that a request offers, where a router reads its label from a field of a call."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

from ..core.answers import labels_in
from ..core.errors import Place
from .tools import OfferedToolbox, Toolbox, arguments_of


class LabelToolbox(OfferedToolbox):
    """Each tool that has the field gives way to one tool for each of its values.

    If the schema lists no values, they are those that the suite expects, and any other may come too.
    """

    def __init__(self, offered: OfferedToolbox, field: str, expected: Set[str], place: Place) -> None:
        super().__init__(offered.stored, place)
        self._not_checked = offered.not_checked()
        with_field = {name: tool for name, tool in self.tools.items() if field in arguments_of(tool)}
        for name in with_field:
            del self.tools[name]
        for name, tool in with_field.items():
            labels = labels_in(arguments_of(tool)[field].choices)
            if not labels:
                self.toolsets.append(name)
            for label in dict.fromkeys(labels or expected - offered.tools.keys()):
                schema = None if label in self.tools else _without(field, tool.schema or {})
                self.tools[label], self.places[label] = tool._replace(name=label, schema=schema), place
        self.replaced = with_field.keys() - self.tools.keys()

    def not_checked(self) -> dict[str, str]:
        return self._not_checked


def replaced_in(offers: Iterable[Toolbox]) -> set[str]:
    return {name for offer in offers if isinstance(offer, LabelToolbox) for name in offer.replaced}


def _without(field: str, schema: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """None if the field is in a part of the schema, such as one of `anyOf`."""
    properties = dict(schema.get("properties", {}))
    if properties.pop(field, None) is None:
        return None
    required = [name for name in schema.get("required", ()) if name != field]
    return {**schema, "properties": properties, "required": required}
