import pytest

from pytest_routecontract import Decision, invariant_part

TOOLS = [{"name": "lamp", "about": "light"}, {"name": "clock"}]
SHAPE = {"invariant": ["tools"], "by_intent": {"chat": {"tool_choice": "none"}}}


def sending(project, **changes):
    def answer(case):
        request = {"tools": TOOLS, "tool_choice": "none" if case.get("intent") == "chat" else "auto"}
        request |= changes.get(case["id"], {})
        return {"intent": case.get("intent"), "request": {key: value for key, value in request.items() if value}}

    project.suite(request=SHAPE)
    project.answer(**{case["id"]: answer(case) for case in project.cases})


@pytest.mark.also_with_xdist
def test_tool_choice_may_vary(project):
    sending(project)
    project.run().assert_outcomes(passed=7)
    sending(project, lamp={"tools": TOOLS[::-1]})
    project.run().stdout.fnmatch_lines(['tools has *"name": "lamp"* for sleep, but *"name": "clock"* for lamp'])
    assert project.failures() == {"request[router]"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"hello": {"tools": None}}, "tools has * for sleep, but nothing for hello"),
        ({"hello": {"tools": TOOLS[:1]}}, 'tools has *}, {"name": "clock"* for sleep, but *}] for hello'),
        ({"lamp": {"tools": [{"about": "light", "name": "lamp"}, TOOLS[1]]}}, 'tools has [[]{"name"* but [[]{"about"*'),
        (
            {"hello": {"tool_choice": "auto"}},
            "tool_choice should be 'none' for the intent chat, but is 'auto' for hello",
        ),
    ],
)
def test_breaches(project, changes, message):
    sending(project, **changes)
    result = project.run("--route-accept=no baseline can excuse it")
    result.stdout.fnmatch_lines([message])
    assert result.ret == 1


def test_a_contract_with_nothing_to_check_fails(project):
    project.suite(request=SHAPE)
    project.run()
    assert project.failures() == {"request[router]"}
    sending(project)
    project.suite(request={"invariant": ["toolz"]})
    project.run().stdout.fnmatch_lines(["no request has the invariant field 'toolz'"])


def test_the_invariant_part_keeps_its_order_in_a_snapshot(snapshot):
    assert invariant_part(Decision("act", request={"temperature": 0, "tools": TOOLS}), ["tools"]) == snapshot
    with pytest.raises(ValueError, match="no 'tools'"):
        invariant_part({"intent": "act", "request": {"temperature": 0}}, ["tools"])


def test_a_field_named_like_a_key_is_still_compared(project):
    project.suite(request={"invariant": ["prompt_cache_key"]})
    project.answer(
        **{c["id"]: {"intent": c.get("intent"), "request": {"prompt_cache_key": c["id"]}} for c in project.cases}
    )
    project.run()
    assert project.failures() == {"request[router]"}


@pytest.mark.parametrize("intent", ["act", "*"])
def test_a_star_is_any_value_or_any_intent(project, intent):
    project.suite([{"id": "a", "text": "a", "intent": "act"}], request={"by_intent": {intent: {"model": "*"}}})
    for request, status in (({"model": "small"}, 0), ({"temperature": 0}, 1)):
        project.answer(a={"intent": "act", "request": request})
        assert project.run().ret == status
