from pytest_routecontract.core.errors import Place
from pytest_routecontract.routing import tools
from pytest_routecontract.routing.tools import OfferedToolbox


def test_a_schema_is_checked_once_in_whatever_order_it_is_offered(monkeypatch, tmp_path):
    checked = []
    monkeypatch.setattr(tools, "_compiled", lambda pattern: checked.append(pattern) or pattern)
    offered = [{"name": name, "parameters": {"title": str(tmp_path), "pattern": name}} for name in "abc"]
    for first in range(3):
        OfferedToolbox(offered[first:] + offered[:first], Place(tmp_path))
    assert checked == ["a", "b", "c"]
