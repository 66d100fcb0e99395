"""JSON Schema in the strict form that OpenAI demands.

Every object is closed and all its fields are required, so an optional field becomes one that may be null.
There is no `oneOf`, and nothing stands beside a `$ref`.
"""

from collections.abc import Mapping
from typing import Any

from ..models.replies import as_list

_SUBSCHEMAS = ("items", "prefixItems", "anyOf", "oneOf", "allOf")


class StrictSchema:
    """The schema of an object with these properties, which are all required."""

    def __init__(self, name: str, properties: Mapping[str, Any]) -> None:
        self._optional: set[str] = set()
        self._written_definitions: dict[str, Any] = {}
        self._definitions: dict[str, Any] = {}
        self._is_strict = True
        schema = self._convert({"type": "object", "properties": properties, "required": list(properties)})
        if self._definitions:  # a reference starts at the root, so pydantic's definitions must move there
            schema["$defs"] = self._definitions
        json_schema = {"name": name, "strict": self._is_strict, "schema": schema}
        self.request_fields = {"response_format": {"type": "json_schema", "json_schema": json_schema}}

    def restore(self, value: Any) -> Any:
        """A value from the reply, without the nulls that stand for optional fields."""
        if isinstance(value, list):
            return [self.restore(item) for item in value]
        if not isinstance(value, dict):
            return value
        return {key: self.restore(item) for key, item in value.items() if item is not None or key not in self._optional}

    def _convert(self, schema: Any) -> Any:
        if isinstance(schema, list):
            return [self._convert(item) for item in schema]
        if not isinstance(schema, dict):
            return schema
        schema = dict(schema)
        definitions = schema.pop("definitions", {}) | schema.pop("$defs", {})  # the first is draft 7's name
        self._written_definitions.update({f"#/$defs/{name}": written for name, written in definitions.items()})
        for name, written in definitions.items():
            self._definitions[name] = self._convert(written)

        if len(schema.get("allOf", ())) == 1:  # there is no `allOf`, and pydantic 1 puts a described reference in one
            return self._convert({**schema.pop("allOf")[0], **schema})
        if "$ref" in schema:
            schema["$ref"] = schema["$ref"].replace("#/definitions/", "#/$defs/")
            if len(schema) > 1:
                return self._inline_reference(schema)
        if "oneOf" in schema and "anyOf" not in schema:
            schema["anyOf"] = schema.pop("oneOf")
        for key in schema.keys() & _SUBSCHEMAS:
            schema[key] = self._convert(schema[key])
        if "properties" in schema or "object" in as_list(schema.get("type")):
            return self._close(schema)
        return schema

    def _inline_reference(self, schema: dict[str, Any]) -> Any:
        reference = schema.pop("$ref")
        # The definition is taken out meanwhile, since one that refers to itself would have no end.
        definition = self._written_definitions.pop(reference, None)
        if definition is None:
            return {**schema, "anyOf": [{"$ref": reference}]}
        converted = self._convert({**definition, **schema})
        self._written_definitions[reference] = definition
        return converted

    def _close(self, schema: dict[str, Any]) -> dict[str, Any]:
        has_free_keys = schema.get("additionalProperties", "properties" not in schema) is not False
        if has_free_keys:  # such an object has no strict form
            self._is_strict = False
            return schema
        required = list(schema.get("required", []))
        properties = {}
        for name, field in schema.get("properties", {}).items():
            properties[name] = self._convert(field)
            if name not in required:
                properties[name] = {"anyOf": [properties[name], {"type": "null"}]}
                required.append(name)
                self._optional.add(name)
        return schema | {"properties": properties, "required": required, "additionalProperties": False}
