"""Reports of stored answers, whose timings are fixed, and a browser to read them in."""

import json
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from pytest_routecontract.cli import main

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]

CASES = [
    {"id": "sleep", "text": "сколько я вчера спал", "intent": "query", "band": "boundary"},
    {"id": "keys", "text": "where did I leave the keys", "intent": "query", "band": "boundary"},
    {"id": "steps", "text": "how far did I walk", "intent": "query", "band": "clear"},
    {"id": "lamp", "text": "turn on the lamp", "intent": "act", "band": "clear"},
    {"id": "tree", "text": "зажги ёлку", "intent": "act", "band": "clear"},
    {"id": "hello", "text": "hello there", "intent": "chat", "band": "clear"},
    {"id": "vague", "text": "the usual", "clarify": True, "band": "boundary"},
]
GATES = [{"metric": "destructive", "max": 0}, {"metric": "intent_accuracy", "min": 0.5}]
KEYS = {"routers": ["small", "large"], "mutating": ["act"], "gates": GATES}


class Stored:
    def __init__(self, path):
        self.path, self.out, self.records = path, path / "out", []

    def suite(self, name, cases, **keys):
        (self.path / f"{name}.json").write_text(json.dumps({**keys, "cases": cases}, indent=1), encoding="utf-8")

    def answer(self, suite, router, answers, repeat=0, **fields):
        for number, (case, answer) in enumerate(answers.items(), 1):
            record = {"suite": suite, "router": router, "case": case, "repeat": repeat, "answer": answer}
            self.records.append({**record, "latency_ms": 2 * number, **fields})

    def score(self, *flags):
        lines = "".join(json.dumps(record) + "\n" for record in self.records)
        (self.path / "stored.jsonl").write_text(lines, encoding="utf-8")
        self.records = []
        return main(["score", "stored.jsonl", "--route-report", "out", *flags])

    def commit(self):
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "base"]):
            subprocess.run([*git, *words], check=True)

    def markdown(self):
        return (self.out / "summary.md").read_text("utf-8")


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Stored(tmp_path)


@pytest.fixture
def recorded(stored):
    """`small` has its baseline with two misses, and `large` with none. Gives the right answers."""
    stored.suite("home.routing", CASES, **KEYS)
    right = {case["id"]: case.get("intent") for case in CASES}
    stored.answer("home.routing", "small", right | {"keys": "chat", "lamp": "chat"})
    stored.answer("home.routing", "large", right)
    assert stored.score("--route-update") == 0
    return right


@pytest.fixture
def changed(stored, recorded):
    """`small` gets worse on sleep and better on lamp. It still misses keys, and in two ways."""
    for repeat, keys in enumerate(["chat", {"intent": "chat", "slots": {"thing": "keys"}}]):
        stored.answer("home.routing", "small", recorded | {"sleep": "act", "keys": keys}, repeat)
        sure = {case: {"intent": intent, "confidence": 0.75} for case, intent in recorded.items()}
        stored.answer("home.routing", "large", sure, repeat)
    assert stored.score() == 1
    return stored


@pytest.fixture(scope="session")
def read_markdown():
    def read(text):
        """The text that is code, and the text that is not, as a GitHub-flavoured parser sees them."""
        blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
        tokens = [token for block in blocks for token in block.children or [block]]
        code = [token.content for token in tokens if token.type in ("fence", "code_inline")]
        return code, [token.content for token in tokens if token.type not in ("fence", "code_inline")]

    return read


@pytest.fixture(scope="module")  # Playwright keeps an event loop running, which other modules' tests must not meet
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if chromium is None:
        pytest.skip("install Chromium, on PATH, to test the page")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser):
    """Open a folder's page. The test fails if the page asks for anything, or has an error, a warning or a dialog."""
    pages, trouble = [], []

    def visit(folder, *, unfolded=False, **options):
        address = (folder / "report.html").as_uri()
        pages.append(page := browser.new_page(offline=True, **options))
        page.set_default_timeout(8_000)
        page.on("request", lambda request: request.url == address or trouble.append(request.url))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error.message))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.goto(address)
        if unfolded:
            page.locator("details").evaluate_all("all => all.forEach(one => { one.open = true })")
        return page

    yield visit
    for page in pages:
        page.close()
    assert trouble == []
