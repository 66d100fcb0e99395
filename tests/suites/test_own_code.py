"""Users' own `checks` and `metrics`."""

import json
import textwrap

import pytest

RULES = """
    def no_shouting(case, answer):
        if answer.extra.get("thinking", "").isupper():
            return f"{case.id} was <b>shouted</b> | twice"

    def thinking_chars(case, answer):
        return len(answer.extra["thinking"]) if "thinking" in answer.extra else None
"""
KEYS = {"checks": ["rules.py:no_shouting"], "metrics": ["rules.py:thinking_chars"]}
IDS = ("one", "two", "three")
KINDS = {
    "routing": ({"text": "{}", "intent": "act"}, {"intent": "act"}),
    "phrasing": ({"input": "{}"}, {"text": "Done."}),
}


class Own:
    """A suite of either kind. Its router passes every built-in check, and says what it thought."""

    def __init__(self, project, kind):
        self.project, self.kind = project, kind
        (project.path / "demo.routing.json").unlink()
        project.write("rules.py", RULES)
        self.suite()
        self.think()

    def __getattr__(self, name):
        return getattr(self.project, name)

    def suite(self, **keys):
        cases = [{"id": id} | {key: value.format(id) for key, value in KINDS[self.kind][0].items()} for id in IDS]
        named = {"routers" if self.kind == "routing" else "phrasers": ["router"]}
        self.project.suite(cases, name=f"demo.{self.kind}", **(named | KEYS | keys))
        self.write("conftest.py", CONFTEST)

    def think(self, router="router", **thoughts):
        answers = {id: KINDS[self.kind][1] | ({"thinking": thoughts[id]} if id in thoughts else {}) for id in IDS}
        self.write(f"{router}.json", json.dumps(answers))

    def define(self, name, body):
        self.write("rules.py", f"{textwrap.dedent(RULES)}\ndef {name}(case, answer):\n    {body}\n")

    def failed(self):
        lines = self.jsonl(self.baseline(suite=f"demo.{self.kind}"))[1:]
        return {line["id"]: line["failed"] for line in lines if line.get("failed")}

    def report(self, name):
        return (self.path / "out" / name).read_text("utf-8")


CONFTEST = """
    import json, pathlib, pytest

    @pytest.fixture
    def router():
        return json.loads(pathlib.Path("router.json").read_text()).get

    @pytest.fixture
    def other():
        return json.loads(pathlib.Path("other.json").read_text()).get
"""


@pytest.fixture(params=KINDS)
def own(project, request):
    """Both kinds, serially and under xdist."""
    return Own(project, request.param)


@pytest.fixture(params=KINDS)
def either(project, request):
    return Own(project, request.param)


@pytest.fixture
def routing(project):
    return Own(project, "routing")


def test_a_check_runs_on_a_right_answer_and_is_ratcheted(own):
    own.think(one="HM")
    assert own.run("--route-update").ret == 0
    assert own.tests()["router[one]"] == "xfailed"
    assert own.failed() == {"one": ["no_shouting"]}

    own.think(two="HM")
    own.run().stdout.fnmatch_lines(["*no_shouting*two was <b>shouted</b> | twice"])
    assert own.failures() == {"router[two]", "ratchet[router]"}
    assert (own.result()["regressed"], own.result()["improved"]) == (["two"], ["one"])


def test_gates_and_every_report(own):
    own.suite(gates=[{"metric": "no_shouting", "max": 0}, {"metric": "thinking_chars", "max": 4}])
    own.think(one="HM", two="let me")
    result = own.run("--route-update")
    assert own.failures() == {"gate[router: no_shouting <= 0]"}
    assert own.tests()["gate[router: thinking_chars <= 4]"] == "passed"
    result.stdout.re_match_lines([r"(passed)? *no_shouting +(1|2/3)\b", r"thinking_chars +4\b.*\b2\b"])
    metrics = own.result()["metrics"]
    assert (
        metrics.items()
        >= {
            "no_shouting": 1,
            "thinking_chars": 4,
            (own.kind == "routing" and "full_accuracy") or "pass_rate": 2 / 3,
        }.items()
    )
    markdown, page = own.report("summary.md").replace("`", ""), own.report("report.html")
    assert ("no_shouting | 1" if own.kind == "routing" else "no_shouting | 2/3") in markdown
    assert "thinking_chars | 4" in markdown
    assert all(text in page for text in ("no_shouting", "thinking_chars", "shouted"))
    assert "<b>shouted" not in page

    status, output = own.command("score", "out", "--route-report=again")
    assert (status, own.summary("again")["results"][0]["metrics"]) == (1, metrics)
    assert "no_shouting <= 0" in output


def test_score_applies_code_that_was_written_after_the_run(either):
    either.suite(checks=[], metrics=[])
    either.think(one="HM")
    either.run("--route-update")
    either.suite(gates=[{"metric": "thinking_chars", "max": 1}])
    status, output = either.command("score", "out", "--route-report=again")
    assert (status, either.summary("again")["results"][0]["regressed"]) == (1, ["one"])
    assert "2 (1 case) is above 1" in output
    either.suite()
    assert either.command("score", "out", "--route-accept=a new check")[0] == 0
    assert either.failed() == {"one": ["no_shouting"]}


def test_a_known_miss_may_not_fail_a_check_too(routing):
    routing.write("router.json", json.dumps({"one": "chat", "two": "act", "three": "act"}))
    routing.run("--route-update")
    routing.write(
        "router.json", json.dumps({"one": {"intent": "chat", "thinking": "HM"}, "two": "act", "three": "act"})
    )
    routing.run()
    assert routing.failures() == {"router[one]", "ratchet[router]"}


@pytest.mark.parametrize("keys", [{"ratchet": "totals"}, {"sealed": True}], ids=["totals", "sealed"])
def test_a_check_is_one_of_the_totals(either, keys):
    either.suite(**keys)
    either.think(one="HM")
    assert either.run("--route-sealed", "--route-update").ret == 0
    either.think(two="HM")
    assert either.run("--route-sealed").ret == 0
    either.think(one="HM", two="HM")
    either.run("--route-sealed")
    assert "ratchet[router]" in either.failures()
    assert "no_shouting" in either.result()["ratchet"]["message"]


@pytest.mark.parametrize(
    "body", ["return 'secret ' + case.id", "raise ValueError('secret ' + case.id)", "return {'secret': 1}"]
)
def test_what_a_check_says_of_a_sealed_case_is_not_shown(project, body):
    own = Own(project, "routing")
    own.define("tells", body)
    own.suite(sealed=True, checks=["rules.py:tells"])
    result = own.run("--route-sealed", "-v", "-rA")
    shown = [result.stdout.str(), *map(own.report, ("summary.json", "summary.md", "report.html", "../junit.xml"))]
    assert own.result()["metrics"]["full_accuracy"] == 0
    assert not [text for text in shown if "secret" in text]


def test_a_gate_against_another_router_needs_a_direction(routing):
    gates = [{"metric": "thinking_chars", "router": "router", "against": "other"}]
    routing.think(one="long thought")
    routing.think("other", one="short")
    routing.suite(routers=["router", "other"], gates=gates)
    routing.run().stdout.fnmatch_lines(["*whether higher or lower is better*"])
    for better, failures in {"higher": set(), "lower": {"gate[router: thinking_chars <= other]"}}.items():
        routing.suite(
            routers=["router", "other"], gates=gates, metrics=[{"from": "rules.py:thinking_chars", "better": better}]
        )
        routing.run()
        assert routing.failures() == failures
        assert len(routing.result()["gates"]) == 1


def test_a_gate_on_a_metric_with_no_value_is_skipped(routing):
    routing.suite(gates=[{"metric": "thinking_chars", "max": 4}])
    routing.run("--route-update")
    assert routing.tests()["gate[router: thinking_chars <= 4]"] == "skipped"
    assert routing.run("--route-strict").ret == 1


@pytest.mark.parametrize("key", ["checks", "metrics"])
def test_code_that_raises_is_an_error_and_is_never_recorded(own, key):
    own.define("broken", "return {'one': None, 'three': None}[case.id]")
    own.suite(**{key: ["rules.py:broken"]})
    result = own.run("--route-update")
    result.stdout.fnmatch_lines([f"*the {key[:-1]} broken raised KeyError: 'two' (rules.py:10)*"])
    assert "router[two]" in own.failures()
    assert own.result()["metrics"].items() >= {"cases": 3, "errors": 1}.items()
    assert [line["id"] for line in own.jsonl(own.baseline(suite=f"demo.{own.kind}"))[1:]] == ["one", "three"]
    assert own.command("score", "out")[0] == 1


@pytest.mark.parametrize(
    ("key", "body", "message"),
    [
        ("checks", "return False", "returned False. Return None to pass"),
        ("checks", "return True", "returned True. Return None to pass"),
        ("checks", "return 0", "returned 0. Return None to pass"),
        ("checks", "return {}", "returned {}. Return None to pass"),
        ("checks", "return b''", "returned b''. Return None to pass"),
        ("checks", "return False, 'too long'", "returned (False, 'too long'). Return None to pass"),
        ("checks", "yield 1 / 0", "raised ZeroDivisionError"),
        ("checks", "assert not case.id", "raised AssertionError (rules.py:10)"),
        ("checks", "import json; json.loads('')", "(rules.py:10)"),
        ("checks", "import sys; sys.exit(0)", "raised SystemExit: 0"),
        ("checks", "import pytest; pytest.skip('not today')", "raised Skipped: not today (rules.py:10)"),
        ("checks", "import pytest; pytest.xfail('known')", "raised XFailed: known"),
        ("metrics", "return '12'", "returned '12'. Return a finite number"),
        ("metrics", "return float('nan')", "returned nan. Return a finite number"),
        ("metrics", "return float('inf')", "returned inf. Return a finite number"),
        ("metrics", "return 10**400", "Return a finite number"),
        ("metrics", "return [1]", "returned [1]. Return a finite number"),
        ("metrics", "import numpy; return numpy.ones(2)", "returned array([1., 1.]). Return a finite number"),
    ],
)
def test_what_is_an_error(routing, key, body, message):
    routing.define("odd", body)
    routing.suite(**{key: ["rules.py:odd"]})
    assert message in routing.run().stdout.str()
    assert routing.result()["metrics"]["errors"] == 3


@pytest.mark.parametrize(
    ("body", "reasons"),
    [
        ("return ''", []),
        ("return []", []),
        ("return [None, '']", []),
        ("return ['too long', None, 'too rude']", ["too long", "too rude"]),
        ("yield 'too long'; yield 'too rude'", ["too long", "too rude"]),
        ("import pytest_routecontract as rc; return rc.check_phrase('a b', max_words=1)", ["length: "]),
        ("import pytest_routecontract as rc; return rc.check_phrase('a b', max_words=1)[0]", ["length: "]),
    ],
)
def test_a_check_may_give_any_number_of_reasons(routing, body, reasons):
    routing.define("odd", body)
    routing.suite(checks=["rules.py:odd"])
    output = routing.run("-k", "one").stdout.str()
    assert routing.result()["metrics"].items() >= {"odd": bool(reasons), "errors": 0}.items()
    assert all(reason in output for reason in reasons)


@pytest.mark.parametrize(
    ("body", "mean"),
    [
        ("return 0", 0),
        ("return -2", -2),
        ("return case.id == 'one'", 1 / 3),
        ("import numpy; return numpy.float32(0.5)", 0.5),
        ("import decimal; return decimal.Decimal('0.25')", 0.25),
    ],
)
def test_a_metric_may_give_any_number(routing, body, mean):
    routing.define("odd", body)
    routing.suite(metrics=["rules.py:odd"])
    assert routing.run().ret == 0
    assert routing.result()["metrics"]["odd"] == mean


def test_a_check_cannot_change_the_answer(routing):
    routing.define("clears", "answer.extra.clear()")
    routing.suite(checks=["rules.py:clears", "rules.py:no_shouting"])
    routing.think(one="HM")
    routing.run()
    assert routing.result()["metrics"].items() >= {"no_shouting": 1, "errors": 0}.items()


def test_code_is_found_beside_its_suite_or_in_a_package(project):
    for folder, verdict in {"lenient": None, "harsh": "never good enough"}.items():
        project.write(f"{folder}/rules.py", f"def taste(case, answer): return {verdict!r}")
        project.suite(name=f"{folder}/{folder}.routing", checks=["rules.py:taste"])
    project.write("house/style.py", "def taste(case, answer): return 'no' if case.id == 'lamp' else None")
    project.suite(checks=["house.style:taste"])
    project.run()
    counts = {result["suite"]: result["metrics"]["taste"] for result in project.summary()["results"]}
    assert counts == {"lenient.routing": 0, "harsh.routing": 5, "demo.routing": 1}


@pytest.mark.parametrize(
    ("code", "keys", "message"),
    [
        ("", {"checks": ["rulez.py:tidy"]}, "rulez.py"),
        ("TOOLS = []", {"checks": ["rules.py:tools"]}, "rules.py has no 'tools'. Did you mean 'TOOLS'?"),
        ("import os\nA = []\ndef _t(): ...", {"checks": ["rules.py:tools"]}, "Choose from: A."),
        ("def tidy(case, answer): ...", {"checks": ["rules.py:tidi"]}, "rules.py has no 'tidi'. Did you mean 'tidy'?"),
        ("", {"metrics": ["no.such:tidy"]}, "cannot import no.such"),
        ("", {"checks": ["tidy"]}, "'tidy' names no function. Write FILE.py:NAME"),
        ("tidy = 3", {"checks": ["rules.py:tidy"]}, "Name a function"),
        ("\n1 / 0", {"checks": ["rules.py:tidy"]}, "cannot import rules.py at line 2: ZeroDivisionError"),
        ("def tidy(:", {"checks": ["rules.py:tidy"]}, "cannot import rules.py: SyntaxError"),
        ("def tidy(answer): ...", {"checks": ["rules.py:tidy"]}, "Define it as `def tidy(case, answer):`"),
        ("async def tidy(case, answer): ...", {"checks": ["rules.py:tidy"]}, "'tidy' is async"),
        ("def invalid(case, answer): ...", {"checks": ["rules.py:invalid"]}, "'invalid' is the name of a built-in"),
        ("def error(case, answer): ...", {"checks": ["rules.py:error"]}, "'error' is the name of a built-in"),
        ("def cases(case, answer): ...", {"metrics": ["rules.py:cases"]}, "'cases' is the name of a built-in"),
        ("def tidy(case, answer): ...", dict.fromkeys(KEYS, "rules.py:tidy"), "'tidy' is already used at demo."),
    ],
)
def test_a_mistake_is_named_with_its_place(either, code, keys, message):
    either.write("rules.py", code)
    either.suite(**{"checks": [], "metrics": [], **keys})
    result, (status, checked) = either.run(), either.command("check")
    assert (result.ret, status) == (2, 2)
    for output in (result.stdout.str(), checked):
        assert message in output
        assert f"demo.{either.kind}.json:" in output
        assert "Traceback" not in output


@pytest.mark.parametrize(
    ("kind", "name"), [("routing", "slots"), ("routing", "macro_f1"), ("phrasing", "no_shouting_pass_rate")]
)
def test_the_names_of_a_kind_are_taken_too(project, kind, name):
    own = Own(project, kind)
    own.define(name, "return 1")
    own.suite(metrics=[f"rules.py:{name}"])
    status, output = own.command("check")
    assert status == 2
    assert f"{name!r} is the name of a built-in check or metric. Rename your function" in output
