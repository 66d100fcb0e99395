"""Training data that a router tells of, with no `seeds` in the suite."""

import pytest

CENTROID = """
import pytest
from pytest_routecontract import Cascade, CentroidRouter

@pytest.fixture(scope="session")
def router():
    centroid = CentroidRouter({{"act": [{seed!r}], "query": ["how many steps today"]}})
    return {router}
"""
CASES = [
    {"id": "lamp", "text": "turn on the lamp", "intent": "act"},
    {"id": "steps", "text": "how many steps this week", "intent": "query"},
]


def centroid(project, seed, router="centroid", cases=CASES, **keys):
    project.write("conftest.py", CENTROID.format(seed=seed, router=router))
    project.suite(cases, **keys)
    return project.run()


@pytest.mark.also_with_xdist
@pytest.mark.parametrize("router", ["centroid", "Cascade(centroid)", "lambda text: centroid(text.strip())"])
def test_a_case_among_the_seeds_of_a_centroid_router(project, router):
    result = centroid(project, "Turn on the lamp!", router)
    assert project.failures() == {"heldout[router]"}
    result.stdout.fnmatch_lines(["lamp 'turn on the lamp'", "*as a seed of CentroidRouter 'Turn on the lamp!'"])
    assert project.summary()["heldout"][0]["normalized"] == ["lamp"]
    assert project.command("score", "out")[0] == 1


def test_what_lets_it_pass(project):
    result = centroid(project, "turn on the light")
    assert (result.ret, "held out from 2 seeds" in result.stdout.str()) == (0, True)
    assert centroid(project, "turn on the lamp", heldout={"on_leak": "report"}).ret == 0
    assert centroid(project, "turn on the lamp", cases=[CASES[0] | {"seen": True}]).ret == 0


def test_the_suites_seeds_add_to_the_routers(project):
    project.write("query.txt", "how many steps this week\n")
    centroid(project, "turn on the lamp", seeds="query.txt")
    assert project.failures() == {"heldout", "heldout[router]"}
    assert project.summary()["heldout"][0]["leaked"] == 2


@pytest.mark.parametrize(
    ("prompt", "leaks"),
    [
        (repr('Route it. For example:\n- "Turn on the lamp" -> act'), True),
        ("lambda text: [{'role': 'user', 'content': said} for said in ('turn on the lamp', text)]", True),
        ("lambda text: [{'role': 'system', 'content': f'The user said: {text}'}]", False),
        (repr("Answer act if you are to turn on the lamp or anything else."), False),
    ],
)
def test_a_case_in_the_prompt_of_a_chat_router(project, server, prompt, leaks):
    server.says('{"intent": "act"}')
    router = f"ChatRouter({server.url!r}, labels=['act'], prompt={prompt})"
    fixture = f"@pytest.fixture(scope='session')\ndef router():\n    with {router} as chat:\n        yield chat\n"
    project.write("conftest.py", f"import pytest\nfrom pytest_routecontract import ChatRouter\n{fixture}")
    project.suite(CASES[:1])
    project.run()
    assert project.failures() == ({"heldout[router]"} if leaks else set())
