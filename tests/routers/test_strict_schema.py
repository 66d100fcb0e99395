import enum
import json
from typing import Literal

import jsonschema
import pydantic
import pytest
from openai.lib._pydantic import to_strict_json_schema

from pytest_routecontract import ChatRouter
from pytest_routecontract.routers.strict_schema import StrictSchema


class Unit(str, enum.Enum):
    CELSIUS = "c"
    FAHRENHEIT = "f"


class Now(pydantic.BaseModel):
    kind: Literal["now"]


class Later(pydantic.BaseModel):
    kind: Literal["later"]


class Temperature(pydantic.BaseModel):
    unit: Unit = pydantic.Field(description="The scale")
    when: Now | Later = pydantic.Field(discriminator="kind")


def test_a_described_reference_and_one_of_are_rewritten_as_by_openais_sdk():
    fields = StrictSchema("route", {"temperature": Temperature.model_json_schema()}).request_fields
    sent = fields["response_format"]["json_schema"]
    theirs = to_strict_json_schema(Temperature)
    assert sent["strict"]
    assert sent["schema"]["$defs"] == theirs.pop("$defs")
    assert sent["schema"]["properties"]["temperature"] == theirs


@pytest.fixture
def route(server):
    return lambda labels=("note", "act"), **options: ChatRouter(server.url, labels=labels, **options)("hi")


class Place(pydantic.BaseModel):
    city: str
    street: str = ""


class Trip(pydantic.BaseModel):
    stops: list[Place]
    note: str | None


def objects(schema):
    if isinstance(schema, dict) and schema.get("type") == "object":
        yield schema
    for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from objects(part)


def test_nested_slots_are_made_strict(server, route):
    reply = {"intent": "act", "slots": {"trip": {"stops": [{"city": "Oslo", "street": None}], "note": None}}}
    server.says(json.dumps(reply))
    decision = route(slots={"trip": Trip.model_json_schema()})
    sent = decision.request["response_format"]["json_schema"]
    assert sent["strict"] is True
    closed = [(o["additionalProperties"], set(o["required"]) == set(o["properties"])) for o in objects(sent["schema"])]
    assert closed == [(False, True)] * 4
    jsonschema.validate(reply, sent["schema"])
    assert decision.slots == {"trip": {"stops": [{"city": "Oslo"}], "note": None}}


@pytest.mark.parametrize("slot", [{"type": "object"}, {"type": "object", "additionalProperties": {"type": "string"}}])
def test_a_slot_with_free_keys_turns_strict_off(server, route, slot):
    server.says("act")
    sent = route(slots={"options": slot}).request["response_format"]["json_schema"]
    assert sent["strict"] is False
    jsonschema.validate({"intent": "act", "slots": {"options": {"any": "key"}}}, sent["schema"])


@pytest.mark.parametrize("described", [False, True])
def test_the_definitions_of_draft_7(server, route, described):
    reference = {"$ref": "#/definitions/Place"}
    items = {"description": "A stop", "allOf": [reference]} if described else reference
    slot = {"type": "array", "items": items, "definitions": {"Place": Place.model_json_schema()}}
    server.says("act")
    sent = route(slots={"stops": slot}).request["response_format"]["json_schema"]
    assert sent["strict"]
    assert not any(word in json.dumps(sent) for word in ("allOf", "definitions"))
    is_valid = jsonschema.Draft202012Validator(sent["schema"]).is_valid
    stops = [{"city": "Oslo", "street": None}, {"city": "Oslo", "street": None, "zip": 1}]
    assert [is_valid({"intent": "act", "slots": {"stops": [stop]}}) for stop in stops] == [True, False]
