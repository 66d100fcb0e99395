import jsonschema

from pytest_routecontract.core.errors import Place
from pytest_routecontract.routing.tools import OfferedToolbox


def test_a_schema_is_checked_once_in_whatever_order_it_is_offered(monkeypatch, tmp_path):
    checked = []
    monkeypatch.setattr(jsonschema.Draft202012Validator, "check_schema", lambda schema, **_: checked.append(schema))
    tools = [{"name": name, "parameters": {"title": f"{tmp_path} {name}"}} for name in "abc"]
    for first in range(3):
        OfferedToolbox(tools[first:] + tools[:first], Place(tmp_path))
    assert len(checked) == 3
