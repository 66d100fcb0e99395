"""What every output must keep harmless, and what it must keep out."""

import json
import re
import xml.etree.ElementTree as ET

import pytest

CONFTEST = """
import json, pathlib, pytest

def scripted(value):
    answer = json.loads(pathlib.Path("answers.json").read_text())[value]
    if "raise" in answer:
        raise RuntimeError(answer["raise"])
    return answer

@pytest.fixture
def router():
    return lambda text: scripted(text)

@pytest.fixture
def phraser():
    return lambda input: scripted(input)

@pytest.fixture
def rival():
    return lambda text: None

@pytest.fixture
def absent():
    pytest.skip("no server")
"""

# Each holds "evil", so that a test can find where it went.
HOSTILE = {
    "<img src=evil onerror=alert(1)>": None,
    "</script><script>alert('evil')</script><!--": None,
    '"><b id=evil>&amp;]]>': None,
    "a|evil|b \\| ``` `x`": None,
    "[evil](x.html) @evil #1 **evil**": None,
    "{{ 7*7 }}{% evil %}${evil}": None,
    "evil\x1b[2J\x1b]0;title\x07\x9b1m": r"evil\x1b[2J\x1b]0;title\x07\x9b1m",
    "evil\x00\x08\ufffe\u202eend": r"evil\x00\x08\ufffe\u202eend",
    "evil\r\n```\n# evil": r"evil\r\n```\n# evil",
}
SHOWN = {text: shown or text for text, shown in HOSTILE.items()}
IDS = {text: re.sub("[\x00-\x1f]", "", text) for text in HOSTILE}  # the loader refuses these in an id
ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e\ufffe\ud800-\udfff]")


@pytest.fixture(params=[[], ["-n", "1"]], ids=["serial", "xdist"])
def run(pytester, monkeypatch, request):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTHONUTF8", "1")
    pytester.makeconftest(CONFTEST)

    def run(answers, *flags):
        pytester.makefile(".json", answers=json.dumps(answers))
        outputs = ["--route-report=out", "--junitxml=junit.xml", "--color=no", "-v", "--assert=plain"]
        return pytester.runpytest_subprocess("-p", "routecontract", "-p", "xdist", *outputs, *request.param, *flags)

    return run


def test_hostile_text_stays_text(pytester, run, visit, read_markdown):
    cases = [{"id": IDS[text], "text": text, "intent": text, "band": text, "note": text} for text in HOSTILE]
    cases += [{"id": name, "text": name, "intent": "chat"} for name in ("cut", "raises")]
    nudges = [{"id": IDS[text], "input": f"say {text}"} for text in HOSTILE] + [{"id": "cut", "input": "say cut"}]
    gates = [{"metric": "intent_accuracy", "band": text, "min": 1} for text in HOSTILE]
    pytester.makefile(".routing.json", bad=json.dumps({"cases": cases, "gates": gates}))
    pytester.makefile(".phrasing.json", bad=json.dumps({"cases": nudges, "max_chars": 5}))
    right = {case["text"]: case["intent"] for case in cases} | {case["input"]: "Fine." for case in nudges}
    assert run(right, "--route-update").ret == 0

    wrong = {text: {"intent": f"{text}!", "stage": text, "slots": {text: text}} for text in HOSTILE}
    wrong |= {f"say {text}": text for text in HOSTILE}
    result = run(wrong | {"cut": "evil \ud83d", "say cut": "evil \ud83d", "raises": {"raise": "".join(HOSTILE)}})
    assert result.ret == 1

    everything = [*SHOWN.values(), r"evil \ud83d"]
    terminal = result.stdout.str()
    assert not ACTIVE.search(terminal + result.stderr.str())
    assert [shown for shown in everything if shown not in terminal] == []

    junit = "".join(ET.parse(pytester.path / "junit.xml").getroot().itertext())
    assert not ACTIVE.search(junit)
    assert [shown for shown in everything if shown not in junit] == []

    markdown = (pytester.path / "out/summary.md").read_bytes().decode()
    code, prose = read_markdown(markdown)
    assert not ACTIVE.search(markdown)
    assert [text for text in prose if "evil" in text] == []
    assert [shown for shown in SHOWN.values() if not any(shown in text for text in code)] == []

    assert not ACTIVE.search((pytester.path / "out/report.html").read_bytes().decode())
    page = visit(pytester.path / "out")
    for more in page.locator(".more:not([hidden])").all():
        more.dispatch_event("click")
    for button in page.locator(".case button").all():
        button.dispatch_event("click")
    assert page.locator("img, b, #evil").count() == 0
    assert page.locator("script").count() == 3
    for suite in page.locator(".cases .rows").all_text_contents():
        assert [shown for shown in everything if shown not in suite] == []
    assert set(SHOWN.values()) < set(page.locator(".matrix thead th").evaluate_all("all => all.map(one => one.title)"))
    for shown in SHOWN.values():
        row = page.locator(".slices tr").filter(has=page.get_by_text(shown, exact=True)).first
        row.locator("a").dispatch_event("click")
        assert page.get_by_label("bad.routing").locator(".input").all_text_contents() == [shown]


@pytest.mark.parametrize("last", ["secret-wrong", {"raise": "secret error"}], ids=["miss", "error"])
def test_a_sealed_suite_gives_totals_alone(pytester, run, last):
    cases = [
        {"id": f"secret-{n}", "text": f"secret text {n}", "intent": f"secret{n}", "band": "secret", "tags": ["secret"]}
        for n in range(4)
    ]
    keys = {"sealed": True, "routers": ["router", "rival", "absent"], "seeds": ["chat.txt"]}
    gates = [{"metric": "intent_accuracy", "router": "router", "min": 0.7}]
    pytester.makefile(".routing.json", exam=json.dumps({**keys, "gates": gates, "cases": cases}))
    pytester.maketxtfile(chat="secret text 0")
    answers = {case["text"]: {"intent": case["intent"], "confidence": 0.5} for case in cases}
    assert run(answers | {"secret text 3": last}, "--route-sealed").ret == 1

    markdown, html = ((pytester.path / "out" / name).read_text("utf-8") for name in ("summary.md", "report.html"))
    for report in (markdown, html):
        assert "secret" not in report
        for total in (
            "75% (30–95)",
            "only router gets 3 cases right",
            "1 leaked",
            "absent was skipped: no server",
        ):
            assert total in report
    assert not re.search("<figure|application/json", html)
