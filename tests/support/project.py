"""A small project of a user's, run as they would run it."""

import compileall
import contextlib
import gc
import importlib
import json
import pkgutil
import sys
import textwrap
import xml.etree.ElementTree as ET

import pytest

import pytest_routecontract
from pytest_routecontract.cli import main

# pytester forgets what an in-process run imports, and numpy cannot be imported twice.
compileall.compile_dir(pytest_routecontract.__path__[0], quiet=2)  # for child processes, which write no bytecode
for module in pkgutil.walk_packages(pytest_routecontract.__path__, "pytest_routecontract."):
    with contextlib.suppress(ModuleNotFoundError):  # an extra that is not installed
        importlib.import_module(module.name)
for name in ("xdist.plugin", "xdist.dsession", "pdb", "faulthandler"):
    importlib.import_module(name)


@pytest.fixture(scope="module", autouse=True)
def frozen_heap():
    """Or the collections of each in-process run would scan all that earlier tests have imported."""
    gc.collect()
    gc.freeze()


CASES = [
    {"id": "sleep", "text": "сколько я вчера спал", "intent": "query", "band": "boundary", "lang": "ru"},
    {"id": "blank", "text": "are there any blank pages?", "intent": "query", "band": "clear", "tags": ["hard"]},
    {"id": "lamp", "text": "turn on the lamp", "intent": "act", "band": "clear"},
    {"id": "hello", "text": "привет", "intent": "chat", "band": "clear", "lang": "ru"},
    {"id": "vague", "text": "ну то самое", "clarify": True, "band": "boundary", "lang": "ru"},
]

SCRIPTED = """
import json, os, pathlib, pytest

HERE = pathlib.Path(__file__).parent

class Scripted:
    '''Answers as NAME.json says. A list is gone through, an item for each ask.'''

    def __init__(self, name):
        self.name, self.asks = name, {}
        self.answers = json.loads((HERE / f"{name}.json").read_text("utf-8"))
        self.settings = self.answers.get("settings")

    def __call__(self, text):
        with (HERE / "calls.log").open("a", encoding="utf-8") as log:
            log.write(f"{self.name} {text}\\n")
        answer = self.answers[text]
        if isinstance(answer, list):
            self.asks[text] = self.asks.get(text, -1) + 1
            answer = answer[self.asks[text] % len(answer)]
        if answer == "RAISE":
            raise ConnectionError("the model is down")
        if answer == "CRASH":
            os._exit(1)
        if answer == "CTRL-C":
            raise KeyboardInterrupt
        return answer

@pytest.fixture(scope="session")
def router():
    return Scripted("router")

@pytest.fixture(scope="session")
def other():
    if not (HERE / "other.json").exists():
        pytest.skip("set OTHER_URL")
    return Scripted("other")
"""


class Project:
    def __init__(self, pytester, capsys):
        self.pytester, self.path, self._capsys = pytester, pytester.path, capsys
        self.flags = []
        self.write("conftest.py", SCRIPTED)
        self.suite()
        self.answer()

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(textwrap.dedent(text), encoding="utf-8")

    def suite(self, cases=CASES, name="demo.routing", **keys):
        self.cases = cases
        self.write(f"{name}.json", json.dumps({**keys, "cases": cases}, ensure_ascii=False, indent=1))

    def answer(self, router="router", settings=None, **by_id):
        """Have a router answer every case rightly, but for those named."""
        answers = {case["text"]: by_id.get(case.get("id"), case.get("intent")) for case in self.cases}
        self.write(f"{router}.json", json.dumps({**answers, "settings": settings}))

    def run(self, *args):
        (self.path / "calls.log").unlink(missing_ok=True)
        return self.pytester.runpytest(
            "--strict-markers", "--route-report=out", "--junitxml=junit.xml", *self.flags, *args
        )

    def record(self, *args):
        assert self.run("--route-update", *args).ret == 0
        return self.baseline().read_bytes()

    def command(self, *args):
        self._capsys.readouterr()
        status = main(list(args))
        return status, "".join(self._capsys.readouterr())

    def baseline(self, router="router", suite="demo.routing"):
        return self.path / "baselines" / f"{suite}.{router}.jsonl"

    def lines(self, router="router"):
        return {line["id"]: line for line in self.jsonl(self.baseline(router))[1:]}

    def jsonl(self, name):
        return [json.loads(line) for line in (self.path / name).read_text("utf-8").split("\n") if line]

    def calls(self):
        return (self.path / "calls.log").read_text("utf-8").splitlines()

    def summary(self, folder="out"):
        return json.loads((self.path / folder / "summary.json").read_text("utf-8"))

    def result(self):
        return self.summary()["results"][0]

    def tests(self):
        """Each test's outcome in JUnit."""
        outcomes = {}
        for test in ET.parse(self.path / "junit.xml").iter("testcase"):
            ending = next((child for child in test if child.tag in ("failure", "error", "skipped")), None)
            xfailed = ending is not None and ending.get("type") == "pytest.xfail"
            outcomes[test.get("name")] = "passed" if ending is None else "xfailed" if xfailed else ending.tag
        return outcomes

    def failures(self):
        return {name for name, outcome in self.tests().items() if outcome in ("failure", "error")}


@pytest.fixture
def few_plugins(pytester, monkeypatch):
    """For a test that makes its own project. Loading every installed plugin would take most of each run's time."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p routecontract -p xdist --assert=plain")


@pytest.fixture
def project(pytester, capsys, monkeypatch, request):
    # Each test names the other plugins that it is about, which keeps a few hundred runs quick.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    # A file that is rewritten within a second, at the same size, would be taken from its old bytecode.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    unused = "-p no:doctest -p no:unittest -p no:pastebin -p no:stepwise --assert=plain --no-header"
    # A run in this process may collect an event loop that an earlier test's framework has left open.
    warnings = "filterwarnings =\n  error\n  ignore::ResourceWarning"
    pytester.makeini(f"[pytest]\naddopts = -p routecontract -p xdist {unused}\n{warnings}")
    project = Project(pytester, capsys)
    if getattr(request, "param", None) == "xdist":
        project.flags = ["-n", "1"]  # one worker is enough to cross to the controller, at half the cost of two
    return project


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("also_with_xdist"):
        metafunc.parametrize("project", ["serial", "xdist"], indirect=True)
