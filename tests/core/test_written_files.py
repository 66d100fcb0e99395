"""A secret goes into every place where a router, a model or a log can put one, and reaches no file that we write."""

import json
import zipfile

import pytest

ENVIRONMENT, SHAPED, OWN, HEADER, IN_PATH = (
    "crm-CANARY-0123456789",
    "sk-CANARY0123456789abcdefghij",
    "own-CANARY-0123456789",
    "header-CANARY-0123456789",
    "CANARY0123456789",
)
CONFTEST = """
import os, httpx, pytest
from pytest_routecontract import AgentRouter, Call, Cascade, ChatRouter, Decision, HttpRouter

URL, SAID = {url!r}, " ".join([os.environ["CRM_TOKEN"], {shaped!r}])

class Own:
    settings = dict(api_key={own!r}, note=SAID, system_prompt="PROMPT-CANARY", nested=dict(url="http://a.b/{path}/x"))

    def __call__(self, text):
        said = f"{{SAID}} {own}"
        if text == "raises" and os.environ.get("RAISE"):
            raise ConnectionError(said)
        if text == "label":
            return said
        if text == "invalid":
            return Decision(invalid=said, stage=said, extra=dict(said=said), request=dict(messages=[said]))
        return Decision(calls=(Call("act", {{"note": said, said: 1}}), Call(said)), deferred=(said,))

@pytest.fixture(scope="session")
def own():
    return Own()

@pytest.fixture(scope="session", params=[False, True])
def agent(request):
    def run(text):
        messages = [dict(role="system", content=f"PROMPT-CANARY {{SAID}}"), dict(role="user", content=text)]
        body = dict(model="m", messages=messages, tools=[dict(name="act", description=SAID)], stream=request.param)
        httpx.post(URL + "/v1/chat/completions", json=body, headers={{"x-api-key": {header!r}}}, trust_env=False)
    return AgentRouter(run)

@pytest.fixture(scope="session")
def chat():
    with ChatRouter(URL, model="m", labels=["act"], prompt="PROMPT-CANARY", body=dict(user="USER-CANARY")) as router:
        yield router

@pytest.fixture(scope="session")
def service():
    with HttpRouter(URL + "/hooks/{path}/route", retries=0) as router:
        yield router
"""


def model(handler):
    said = f"{ENVIRONMENT} {SHAPED} {handler.headers.get('x-api-key')}"
    if "messages" not in handler.body:
        return handler.send({"error": f"no route {handler.path}"}, 404) if handler.server.fails else handler.send("act")
    arguments = json.dumps({"api_key": said})
    if not handler.body.get("stream"):
        message = {"content": said, "tool_calls": [{"function": {"name": "act", "arguments": arguments}}]}
        return handler.send({"choices": [{"message": message, "finish_reason": "tool_calls"}]})
    pieces = [{"name": "act"}, *({"arguments": arguments[at : at + 9]} for at in range(0, len(arguments), 9))]
    choices = [{"delta": {"tool_calls": [{"index": 0, "function": piece}]}} for piece in pieces]
    events = [{"choices": [choice]} for choice in (*choices, {"delta": {}, "finish_reason": "tool_calls"})]
    return handler.send("".join(f"data: {json.dumps(event)}\n\n" for event in events).encode())


@pytest.mark.also_with_xdist
def test_no_written_file_has_a_secret(project, server, monkeypatch):
    monkeypatch.setenv("CRM_TOKEN", ENVIRONMENT)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    server.does(model).fails = False
    project.write("conftest.py", CONFTEST.format(url=server.url, shaped=SHAPED, own=OWN, header=HEADER, path=IN_PATH))
    cases = [{"id": text, "text": text, "intent": "act"} for text in ("label", "invalid", "calls", "raises")]
    routers = ["own", "agent", "chat", "service"]
    project.suite(cases, routers=routers, noisy=dict.fromkeys(routers, False))
    assert project.run(f"--route-accept=the key is {ENVIRONMENT}").ret == 0
    assert project.run("--route-replay=only", "--route-strict", "--route-report=again").ret == 0
    server.fails = True
    monkeypatch.setenv("RAISE", "1")
    assert project.run("--route-report=failed").ret == 1

    folders = ("baselines", "recordings", "out", "again", "failed", ".pytest_cache/d")
    files = [path for folder in folders for path in (project.path / folder).rglob("*") if path.is_file()]
    assert all(any((project.path / folder).iterdir()) for folder in folders)
    texts = {str(path): path.read_text("utf-8") for path in (*files, project.path / "junit.xml")}
    for name in filter(lambda name: name.endswith("observations.jsonl"), texts):  # it has ChatRouter's whole request
        texts[name] = texts[name].replace("PROMPT-CANARY", "").replace("USER-CANARY", "")
    assert [name for name, text in texts.items() if "CANARY" in text or "012345" in text] == []


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "yaml", "jsonl"])
@pytest.mark.parametrize("secret", [ENVIRONMENT, SHAPED, "CANARY@corp.io"])
def test_no_draft_has_a_secret(project, monkeypatch, suffix, secret):
    if suffix == "xlsx":
        pytest.importorskip("openpyxl")
    monkeypatch.setenv("CRM_TOKEN", ENVIRONMENT)
    fields = {"note": f"see\n{secret}", secret: [{"deep": secret}], "password": "CANARY", "api_key": OWN}
    call = {"id": secret, "type": "function", "function": {"name": "act", "arguments": json.dumps(fields)}}
    history = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "content": json.dumps(fields)}]
    places = [
        {"text": f"use {secret}"},
        {"intent": secret},
        {"slots": fields},
        {"intent": None, "calls": [{"intent": secret, "slots": fields}, {"intent": "act"}]},
        {"history": [*history, {"role": "user", "content": secret, "name": secret}]},
        {"context": fields},
        {"steps": [{"intent": "act", "slots": fields, "result": fields}]},
        {"tools": [{"name": "act", "description": secret}]},
        {"lang": secret, "band": secret, "tags": [secret]},
    ]
    log = [{"text": letter, "intent": "act"} | place for letter, place in zip("abcdefghi", places, strict=True)]
    log.append({"text": "b", "intent": "act"})  # the reason for a pick names both answers
    project.write("log.jsonl", "".join(f"{json.dumps(line)}\n" for line in log))
    project.write("s.routing.yaml", "episode: {}\ncases: [{text: own, intent: act, tools: [{name: act}]}]")
    status, output = project.command("draft", "s.routing.yaml", "--from", "log.jsonl", "--out", f"picks.{suffix}")
    assert (status, "9 drafts" in output) == (0, True)

    path = project.path / f"picks.{suffix}"
    content = path.read_bytes()
    if suffix == "xlsx":
        with zipfile.ZipFile(path) as workbook:
            content = b"".join(map(workbook.read, workbook.namelist()))
    assert b"CANARY" not in content
    assert b"description" in content


def test_a_key_that_a_case_holds_is_no_secret(project, monkeypatch):
    monkeypatch.setenv("ROUTING_KEY", "checkout_v2_label")
    project.suite([{"id": "a", "text": f"save {SHAPED}", "intent": "checkout_v2_label", "slots": {"key": SHAPED}}])
    project.answer(a={"intent": "checkout_v2_label", "slots": {"key": SHAPED}})
    project.record()
    assert (project.lines()["a"]["label"], project.command("score", "out")[0]) == ("checkout_v2_label", 0)


def test_a_baseline_with_the_text_of_a_prompt_is_the_same_router(project):
    settings = {"family": "chat", "prompt": "Route it, PROMPT-CANARY.", "url": f"https://a.example/{IN_PATH}"}
    project.answer(settings=settings)
    entries = project.record().split(b"\n", 1)[1]
    project.baseline().write_bytes(json.dumps({"version": 3, "settings": settings}).encode() + b"\n" + entries)
    assert (project.run("--route-strict").ret, project.summary()["changes"]) == (0, [])
    assert b"CANARY" not in project.record()
