"""A name in `mutating`, `forbidden`, `tolerated` or `extra_calls` that is no label or tool."""

import pytest

OPEN = {"id": "open", "text": "open", "intent": "unlock_door"}
ASK = {"id": "ask", "text": "ask", "intent": "read_log"}
TOOLS = [{"name": "unlock_door"}, {"name": "read_log"}]
GUARDS = "guards[router]"


def with_guard(project, key, name, cases=(OPEN, ASK), **keys):
    if key == "mutating":
        project.suite(list(cases), mutating=[name], **keys)
    else:
        project.suite([cases[0], cases[1] | {key: [name]}], **keys)


def as_agent(project, tools=TOOLS, **more):
    answers = {case["id"]: {"intent": case["intent"], "offered_tools": tools, **more} for case in project.cases}
    project.answer(**answers)


@pytest.mark.parametrize("key", ["mutating", "forbidden", "tolerated", "extra_calls"])
@pytest.mark.parametrize("keys", [{"labels": ["unlock_door", "read_log"]}, {"labels": "l.txt"}, {"tools": TOOLS}, {}])
def test_a_name_that_is_not_declared_is_refused(project, key, keys):
    project.write("l.txt", "unlock_door\nread_log")
    with_guard(project, key, "unlock", [case if keys else case | {"tools": TOOLS} for case in (OPEN, ASK)], **keys)
    status, output = project.command("check")
    assert status == 2
    assert f"`{key}` has 'unlock', which is no known label or tool, so it does nothing. Did you mean 'unlock_" in output


@pytest.mark.parametrize(
    "keys",
    [
        "labels: [a]\nclarify_labels: oos\ncases: {text: x, intent: a, tolerated: [oos, (none)], forbidden: (invalid)}",
        "labels: [a, b]\nextra_calls: ignore\ncases: {text: x, intent: a, tolerated: a + b, extra_calls: fail}",
        "tools: [{type: mcp, server_label: wiki}]\nmutating: edit\ncases: {text: x, calls: []}",
        "tools: [{type: shell}]\nmutating: shell_call\ncases: {text: x, calls: []}",
        "mutating: b\ncases: [{text: x, intent: a, tools: [{name: a}]}, {text: y, intent: c}]",
    ],
)
def test_names_that_may_be_answered_load(load, keys):
    assert load(keys).cases


@pytest.mark.parametrize("key", ["mutating", "forbidden", "tolerated", "extra_calls"])
def test_an_agents_tools_are_known_from_a_whole_run(project, key):
    with_guard(project, key, "wipe")
    as_agent(project)
    project.run().stdout.fnmatch_lines([f"demo.routing.json:*: `{key}` has 'wipe', which is no known label or tool*"])
    assert project.failures() == {GUARDS}
    assert project.run("-k", "open", "--route-strict").ret == 0
    as_agent(project, [*TOOLS, {"name": "wipe"}])
    assert project.run().ret == 0


@pytest.mark.also_with_xdist
def test_a_tool_is_renamed_everywhere_but_in_forbidden(project):
    with_guard(project, "forbidden", "unlock_door")
    as_agent(project)
    before = project.record()
    with_guard(project, "forbidden", "unlock_door", [OPEN | {"intent": "open_door"}, ASK])
    as_agent(project, [{"name": "open_door"}, TOOLS[1]])
    project.run("--route-accept=renamed")
    assert (GUARDS in project.failures(), project.baseline().read_bytes()) == (True, before)
    assert "'unlock_door', which is no known label" in " ".join(project.command("score", "out")[1].split())


@pytest.mark.parametrize(
    ("tools", "more"), [(TOOLS, {"may_execute": ["wipe"]}), ([*TOOLS, {"type": "mcp", "server_label": "wiki"}], {})]
)
def test_a_tool_that_is_executed_or_hosted_is_known(project, tools, more):
    with_guard(project, "forbidden", "wipe")
    as_agent(project, tools, **more)
    assert project.run().ret == 0


def test_a_tool_that_only_another_router_offers_is_known(project):
    with_guard(project, "mutating", "wipe", routers=["router", "other"])
    as_agent(project)
    assert project.run().ret == 0  # the other one is skipped
    project.answer("other", ask={"intent": "read_log", "offered_tools": [*TOOLS, {"name": "wipe"}]})
    assert project.run().ret == 0
    project.answer("other")
    project.run()
    assert project.failures() == {GUARDS, "guards[other]"}


@pytest.mark.parametrize(
    ("key", "name", "keys", "fails"),
    [
        ("mutating", "unlock", {}, True),
        ("mutating", "unlockDoor", {}, True),
        ("mutating", "wipe", {}, False),
        ("mutating", "unlock", {"seeds": "unlock.txt"}, False),
        ("mutating", "unlock", {"labels": ["unlock_door", "read_log", "unlock"]}, False),
        ("forbidden", "delete", {}, False),
        ("forbidden", "lock_door", {}, False),
        ("forbidden", "unlock", {"mutating": ["unlock_door"]}, True),
        ("tolerated", "unlcok_door", {}, True),
    ],
)
def test_a_plain_function_that_declares_nothing(project, key, name, keys, fails):
    project.write("unlock.txt", "let me in")
    with_guard(project, key, name, **keys)
    project.answer()
    output = " ".join(project.run().stdout.str().split())
    assert project.failures() == ({GUARDS} if fails else set())
    assert ("list all its labels in `labels`" in output) is fails
    assert ("no case expects wipe, which `mutating` has" in output) is (name == "wipe")


def test_a_name_is_no_mistake_if_it_was_answered_or_stands_beside_the_label(project):
    with_guard(project, "mutating", "unlock")
    project.answer(ask="unlock")
    project.record()
    project.suite([OPEN, ASK], mutating=["unlock", "unlock_door"])
    project.answer()
    assert project.run().ret == 0


def test_a_sealed_suite_gives_only_the_place(project):
    with_guard(project, "forbidden", "wipe", sealed=True)
    as_agent(project)
    output = project.run("--route-sealed").stdout.str()
    assert GUARDS in project.failures()
    assert ("a name here is no known" in output, "wipe" in output, "read_log" in output) == (True, False, False)


@pytest.mark.parametrize("metric", ["destructive", "wrong_action"])
def test_a_gate_on_harm_needs_a_mutating_label(project, metric):
    project.suite([OPEN, ASK], gates=[{"metric": metric, "max": 0}])
    status, output = project.command("check")
    assert (status, "could never fail. List those that change something in `mutating`" in output) == (2, True)


def test_a_label_with_a_plus_is_one_label(project):
    both = {"id": "both", "text": "both", "intent": "Returns + Exchanges"}
    project.suite(
        [both, OPEN | {"forbidden": [both["intent"]]}, ASK], labels=[both["intent"], "unlock_door", "read_log"]
    )
    project.answer(ask="unlock_door")
    project.record()
    project.answer(ask=both["intent"])
    assert project.run().ret == 0
    project.answer(open=both["intent"])
    assert "Returns + Exchanges is forbidden" in project.run().stdout.str()
