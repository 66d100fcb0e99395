"""Telling a suite from another program's file that has the same kind of name."""

from pathlib import Path

import pytest

from pytest_routecontract.suites.discovery import find_foreign, find_suites


def test_finding_suites(write):
    wanted = ["a.routing.yaml", "sub/b.phrasing.json", "sub/c.routing.yml"]
    hidden = [f"{folder}/x.routing.yaml" for folder in (".git", "node_modules", "build", "sub/__pycache__", "env")]
    write(dict.fromkeys([*wanted, *hidden, "env/pyvenv.cfg", "routing.yaml", "._a.routing.yaml"], ""))
    assert find_suites(Path()) == list(map(Path, wanted))


DRUPAL = "mymod.cases:\n  path: '/hello'\n  defaults: {_title: Hello}\n"


@pytest.mark.parametrize(
    ("name", "content", "is_foreign"),
    [
        ("m.routing.yml", DRUPAL, True),
        ("m.routing.yml", f"{DRUPAL}  requirements: {{_role: !php/const ADMIN}}", True),
        ("m.routing.json", '{"/home": {"view": "Home"}}', True),
        ("m.routing.yml", "cases: c.csv", False),
        ("m.routing.yml", "Casses: c.csv", False),
        ("m.routing.yml", "seeds: [unclosed", False),
        ("m.routing.yml", "examples:\n- {text: hi, intent: greet}", False),
        ("m.routing.json", '{"case": "c.csv"}', False),
        ("m.routing.yml", "", False),
        ("m.routing.yml", b"\xff\xfe", False),
    ],
)
def test_a_file_is_foreign_if_no_key_is_near_one_of_ours(write, name, content, is_foreign):
    write({name: content})
    assert find_foreign(Path()) == [Path(name)] * is_foreign
    assert find_suites(Path()) == [Path(name)] * (not is_foreign)


def test_a_file_that_has_a_baseline_is_a_suite(write):
    write({"m.routing.yml": DRUPAL, "baselines/m.routing.router.jsonl": ""})
    assert find_suites(Path()) == [Path("m.routing.yml")]
