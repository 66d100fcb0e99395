"""Print the JSON Schema of a suite file, for editors."""

import argparse
import json
from typing import Annotated, Any

from pydantic import Field, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from .. import KINDS
from ..core.cases import Model, Name, Several
from ..core.spec import Noise, Replay
from ..core.suite import AnySuite
from ..sources.files import Source
from ..suites.discovery import suite_class


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "kind", nargs="?", choices=list(KINDS), default="routing", help="the kind of suite (default: routing)"
    )


def run(args: argparse.Namespace) -> int:
    print(json.dumps(json_schema(args.kind), indent=2))
    return 0


class _AsWritten(GenerateJsonSchema):
    """Allows the short forms that the loader does, which the models' types don't show."""

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        # An editor takes 010 for a number and `true` for a boolean, where the loader keeps the text.
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> JsonSchemaValue:
        full = super().function_before_schema(schema)
        return {"anyOf": [full, full["items"]]} if "items" in full else full

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        full = super().model_schema(schema)
        # A model that looks at its value first takes a bare name too.
        validators = schema["cls"].__pydantic_decorators__.model_validators.values()
        return {"anyOf": [full, {"type": "string"}]} if any(one.info.mode == "before" for one in validators) else full

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def file_model(suite: type[AnySuite]) -> type[Model]:
    """The loader takes the same keys one by one, so as to tell the line of each mistake."""
    draft: dict[str, Any] = {"unreviewed": (str | None, Field(None, description="While it is set, this is no case."))}
    case: Any = create_model(suite.case_model.__name__, __base__=suite.case_model, **draft)
    keys: dict[str, Any] = {
        "schema_url": (str | None, Field(None, alias="$schema")),
        "cases": (Annotated[Several[case | Source | Name], Field(min_length=1)], ...),
        "noisy": (dict[Name, Noise | bool | None] | list[Name] | Name, None),
        "replay": (dict[Name, Replay | bool | None] | list[Name] | Name, None),
        **{key: (annotation, None) for key, annotation in suite.file_keys.items()},
    }
    about = f"A {suite.kind} suite: NAME.{suite.kind}.yaml, .yml or .json."
    return create_model(f"{suite.kind.title()}File", __base__=suite.spec_model, __doc__=about, **keys)


def json_schema(kind: str) -> dict[str, Any]:
    model = file_model(suite_class(kind))
    return {"$schema": _AsWritten.schema_dialect, **model.model_json_schema(schema_generator=_AsWritten)}
