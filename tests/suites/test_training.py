"""The examples in the requests that a router sends."""

import pytest
from support.own_agent import tool, write_agent

from pytest_routecontract.core.training import TrainingData
from pytest_routecontract.routing.cases import RoutingCase
from pytest_routecontract.suites.training import NewExamples

TEXT = "turn on the lamp"
CASES = [
    {"id": "lamp", "text": TEXT, "intent": "book"},
    {"id": "taxi", "text": "get me a taxi, and be quick", "intent": "book"},
]


def examples(new, kind, prompt, **case):
    case = RoutingCase(**{"id": "one", "text": "hello", "intent": "act"} | case)
    return [example for data in new.of(case, [TrainingData("", [prompt], kind)]) for example in data.texts]


@pytest.mark.parametrize(
    ("description", "is_example"),
    [
        (TEXT, False),
        (f"\n{TEXT}\nIt is quick.", False),
        (f'Use it for "{TEXT}". It is quick.', True),
        (f"Switches a light. Example: {TEXT}", True),
        (f"Switches a light\n- {TEXT}", True),
    ],
)
def test_the_first_sentence_of_a_description_is_no_example_unless_quoted(description, is_example):
    assert (TEXT in examples(NewExamples(), "descriptions", description)) == is_example


@pytest.mark.parametrize(
    "inputs",
    [{"text": f"Um, {TEXT}"}, {"history": [{"role": "user", "content": TEXT}]}, {"context": {"last": [TEXT]}}],
    ids=["text", "history", "context"],
)
def test_what_quotes_the_asking_case_counts_only_in_the_request_of_another(inputs):
    new, prompt = NewExamples(), f"They said: um, {TEXT}"
    assert examples(new, "system prompt", prompt, **inputs) == []
    assert TEXT in examples(new, "system prompt", prompt, id="two")


def test_an_example_is_given_once_unless_its_case_is_run_again():
    new = NewExamples()
    given = [examples(new, "system prompt", f"{TEXT}\nthis is {name}\nhi there", id=name) for name in "aba"]
    assert given == [[TEXT, "this is a"], ["this is b"], [TEXT, "this is a"]]


PROMPT = f'For example: "{TEXT.capitalize()}!"'
IN_PROMPT = f"lambda text: ask(system({PROMPT!r}), user(text), tools=TOOLS)"


@pytest.mark.also_with_xdist
@pytest.mark.parametrize(
    ("router", "tools", "source"),
    [
        (IN_PROMPT, [tool("book")], "the system prompt"),
        ("AgentRouter(agent)", [tool("book", PROMPT)], "the description of a tool"),
    ],
    ids=["function", "agent"],
)
def test_a_case_in_a_request_fails_the_held_out_test(project, server, router, tools, source):
    server.replies([("book", {})])
    write_agent(project, server, router, tools)
    project.suite(CASES)
    result = project.run()
    assert project.failures() == {"heldout[router]"}
    result.stdout.fnmatch_lines([f"lamp {TEXT!r}", f"*as an example in {source}*"])
    assert project.summary()["heldout"][0]["normalized"] == ["lamp"]


@pytest.mark.parametrize(("prompt", "leaks"), [("f'They said: {text}'", 0), ("'- turn on the lamps'", 1)])
def test_a_template_is_no_leak_even_with_variants_and_near_matches(project, server, prompt, leaks):
    server.replies([("book", {})])
    write_agent(project, server, f"lambda text: ask(system({prompt}), user(text), tools=TOOLS)")
    project.suite(CASES, variants=["typos", "fillers", "speech"], heldout={"match": "near", "similarity": 0.6})
    project.run()
    assert project.failures() == ({"heldout[router]"} if leaks else set())


@pytest.mark.parametrize(
    ("router", "test"),
    [(IN_PROMPT, "heldout[router]"), (f"AgentRouter(lambda text: ask(system({PROMPT!r})))", "router[sealed]")],
    ids=["leak", "request with no tools"],
)
def test_a_sealed_case_in_a_prompt_is_not_shown(project, server, router, test):
    server.replies([("book", {})])
    write_agent(project, server, router)
    project.suite(CASES, sealed=True)
    result = project.pytester.runpytest_subprocess("--route-sealed", "--route-report=out", "--junitxml=junit.xml")
    assert test in project.failures()
    files = [*(project.path / "out").iterdir(), project.path / "junit.xml"]
    assert "the lamp" not in result.stdout.str() + "".join(file.read_text("utf-8") for file in files)
