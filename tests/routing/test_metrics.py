"""Precision, unguarded tools, and the tools that an agent's requests offer."""

import json

import pytest

FIND = {"properties": {"q": {"type": "string"}, "sort": {"enum": ["new", "old", "best"]}, "limit": {}}}
TOOLS = [{"name": "find", "parameters": FIND}, {"name": "news"}, {"name": "purge"}]
CASES = [
    {"id": "cats", "text": "cats", "intent": "find", "slots": {"q": "cats", "sort": {"$any": ["new", "old"]}}},
    {"id": "news", "text": "news", "intent": "news"},
    {"id": "joke", "text": "joke", "calls": []},
    {"id": "test", "text": "test", "forbidden": ["purge"]},
]
CATS = {"intent": "find", "slots": {"q": "cats", "sort": "new"}}


def answers(**changes):
    return {"cats": CATS, "news": {"intent": "news"}, "joke": {"calls": []}, "test": {"intent": "find"}} | changes


def test_precision_counts_the_cases_that_expect_another_tool_and_is_ratcheted(project):
    gates = [
        {"metric": "precision", "each": "intent", "min": 0.9},
        {"metric": "precision", "intent": "news", "ratchet": True},
    ]
    project.suite(CASES, tools=TOOLS, gates=gates)
    project.answer(**answers(joke="find"))
    project.run("--route-update").stdout.fnmatch_lines(["precision *2/3*", "  find *1/2*", "*find: 0.500 (1 of 2) is*"])
    assert project.result()["precision"] == {"find": 0.5, "news": 1}
    assert project.result()["slices"]["intent"]["find"]["precision"] == 0.5
    project.answer(**answers(joke="news"))
    project.run()
    assert "gate[router: precision >= baseline in intent news]" in project.failures()
    assert project.tests()["router[joke]"] == "xfailed"


def test_a_tool_with_no_passing_case_is_unguarded(project):
    gates = [{"metric": "unguarded", "max": 1}, {"metric": "cases", "each": "intent", "min": 1}]
    project.suite(CASES, tools=TOOLS, gates=gates)
    project.answer(**answers(news="find"))
    project.run().stdout.fnmatch_lines(["*2 of 3 is above 1*", "*purge: 0 of 0 is below 1*"])
    assert project.result()["unguarded"] == ["news", "purge"]
    project.run("-k", "cats").stdout.no_fnmatch_line("*are unguarded*")


def test_check_lists_what_no_case_expects(project):
    project.suite(CASES, tools=TOOLS)
    output = project.command("check", "-v")[1]
    assert "Add some for purge (0)" in output
    assert 'no case expects find.sort = "best"' in output
    assert "no case expects find.limit" in output
    assert "find.q" not in output
    assert "find.limit" not in project.command("check")[1]


def test_tools_beside_cases_that_name_no_arguments_bring_a_hint(project):
    project.suite([{"id": "cats", "text": "cats", "intent": "find"}], tools=TOOLS)
    project.answer(cats=CATS)
    project.run().stdout.fnmatch_lines(["*add `extra_slots: ignore`*"])


def offer(project, tools, **changes):
    agent = {"offered_tools": tools, "may_execute": ["search"]}
    project.answer(**{case: answer | agent for case, answer in answers(**changes).items()})


@pytest.mark.also_with_xdist
def test_offered_tools_serve_invalid_schema_and_unguarded_and_are_stored_once(project):
    project.suite(CASES)
    tools = [*TOOLS, {"name": "search", "description": "A PROMPT"}]
    extra = {"intent": "find", "slots": CATS["slots"] | {"limit": 3}}
    offer(project, tools, cats=extra, news={"intent": "wipe"}, test={"intent": "find", "slots": {"q": 1}})
    project.run("--route-update")
    lines = project.lines()
    assert [lines[case]["failed"] for case in ("cats", "news", "test")] == [
        ["slots"],
        ["intent", "invalid"],
        ["schema"],
    ]
    assert project.result()["unguarded"] == ["find", "news", "purge"]
    stored = (project.path / "out/observations.jsonl").read_text()
    assert (stored.count('"purge"'), "A PROMPT" in stored) == (1, False)

    project.suite([case | {"text": "edited"} if case["id"] == "cats" else case for case in CASES])
    assert "no earlier observation" not in project.command("score", "out")[1]
    project.write("part.jsonl", stored.splitlines()[-1])
    assert "no earlier observation lists" in project.command("score", "part.jsonl")[1]


def test_a_hosted_servers_token_is_not_stored(project):
    project.suite(CASES)
    offer(project, [*TOOLS, {"type": "mcp", "server_label": "wiki", "headers": {"X-Team": "hunter2"}}])
    project.run().stdout.fnmatch_lines(["*'wiki' does not list its tools*"])
    assert "hunter2" not in (project.path / "out/observations.jsonl").read_text()


STRICT_FIND = {
    "properties": FIND["properties"] | {"sort": {"anyOf": [{"$ref": "#/$defs/Sort"}, {"type": "null"}]}},
    "$defs": {"Sort": {"type": "string", "enum": ["best", "new", "old"]}},
    "additionalProperties": False,
}


@pytest.mark.parametrize(
    ("offered", "message"),
    [
        ([{"name": "find", "parameters": STRICT_FIND}, *TOOLS[1:], {"name": "search"}], None),
        ([*TOOLS, {"name": "pay"}], "the requests offer pay, which `tools` does not list"),
        (TOOLS[:2], "`tools` lists purge, which the requests do not offer"),
        (json.loads(json.dumps(TOOLS).replace("best", "top")), "the arguments of find are not the same"),
    ],
)
def test_offered_tools_must_be_the_suites(project, offered, message):
    project.suite(CASES, tools=TOOLS)
    offer(project, offered)
    project.run()
    assert project.failures() == ({"tools[router]"} if message else set())
    assert (message or "") in str(project.result()["gates"])
