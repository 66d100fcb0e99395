"""With AgentRouter's `label`, the field's values are the labels for every check and gate."""

import json

import pytest
from support.own_agent import failed_checks, ran, tool, write_agent

LISTED = {"type": "string", "enum": ["billing", "refund", "travel"]}
CASES = [
    {"id": "bill", "text": "billing", "intent": "billing", "slots": {"year": 2020}},
    {"id": "back", "text": "refund", "intent": "refund"},
]
BY_TOOL = "AgentRouter(agent, label='route')"
BY_JSON = "AgentRouter(lambda text: ask(user(text), response_format=TOOLS[0]['function']), label='route')"
BY_PROMPT = "AgentRouter(lambda text: ask(user(text)), label='route')"


@pytest.fixture
def run(project, server):
    def model(body):
        label, _, year = body["messages"][0]["content"].partition(" ")
        fields = {"route": label, "year": year or 2020} if label != "nothing" else {"year": 2020}
        return [("transfer", fields)] if "tools" in body else json.dumps(fields)

    def run(router=BY_TOOL, field=LISTED, cases=CASES, **keys):
        server.replies(model)
        write_agent(project, server, router, [tool("transfer", route=field, year={"type": "integer"})])
        project.suite(cases, **keys)
        result = project.run()
        assert ran(project) == []
        return " ".join(result.stdout.str().split())

    return run


@pytest.mark.also_with_xdist
@pytest.mark.parametrize("router", [BY_TOOL, BY_JSON], ids=["tool", "json"])
def test_the_values_of_the_schema_are_the_known_labels(project, run, router):
    assert "no passing case: travel " in run(router, mutating=["refund", "travel"])
    assert project.failures() == set()
    assert project.command("score", "out")[0] == 0


@pytest.mark.parametrize("router", [BY_TOOL, BY_JSON], ids=["tool", "json"])
def test_the_checks_see_labels(project, run, router):
    wrong = {"harm": "refund", "year": "billing soon", "made-up": "lunch"}
    cases = [{"id": name, "text": text, "intent": "billing"} for name, text in wrong.items()]
    run(router, cases=[*cases, {"id": "never", "text": "travel", "forbidden": ["travel"]}], mutating=["refund"])
    assert failed_checks(project) == {
        "harm": ["destructive", "intent"],
        "year": ["schema"],
        "made-up": ["intent", "invalid"],
        "never": ["forbidden", "intent"],
    }


def test_a_call_that_leaves_the_field_out_breaks_its_schema(project, run):
    said = run(cases=[*CASES, {"id": "none", "text": "nothing", "intent": "travel"}])
    assert failed_checks(project)["none"] == ["intent", "schema"]
    assert "no passing case: travel " in said


@pytest.mark.parametrize("router", [BY_TOOL, BY_PROMPT], ids=["tool", "prompt"])
def test_where_no_values_are_listed_any_may_come(project, run, router):
    said = run(router, {"type": "string"}, mutating=["travel"], gates=[{"metric": "unguarded", "max": 0}])
    assert (project.failures(), "not checked," in said) == (set(), False)
    run(router, {"type": "string"}, mutating=["refnud"])
    assert project.failures() == {"guards[router]"}


@pytest.mark.parametrize("field", [LISTED, {"type": "string"}], ids=["listed", "any"])
@pytest.mark.parametrize(
    "keys", [{}, {"tools": [{"name": "transfer"}], "labels": LISTED["enum"]}], ids=["bare", "tools"]
)
def test_the_tool_that_has_the_field_guards_nothing(project, run, field, keys):
    run(field=field, mutating=["transfer"], extra_slots="ignore", **keys)
    assert project.failures() == {"guards[router]"}


@pytest.mark.parametrize(
    "keys",
    [
        {"tools": [{"name": name} for name in LISTED["enum"]]},
        {"tools": [{"name": "transfer"}], "labels": LISTED["enum"]},
    ],
    ids=["skills", "definitions"],
)
def test_the_suite_may_list_the_values_or_the_tool(project, run, keys):
    assert "no passing case: travel " in run(extra_slots="ignore", **keys)
    assert (project.failures(), project.tests()["tools[router]"]) == (set(), "passed")
