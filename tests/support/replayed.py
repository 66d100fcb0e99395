"""A project whose router is listed under `replay`, and the model that it talks to."""

import json
import textwrap

KEY = "sk-never-store-this-key"
LABELS = ["act", "chat", "query"]
CASES = [{"id": label, "text": f"please {label}", "intent": label} for label in LABELS]
UPDATE, ONLY, OFF, STRICT = "--route-update", "--route-replay=only", "--route-replay=off", "--route-strict"

CONFTEST = """
import datetime, functools, json, os, pathlib, uuid
import httpx, pytest
from pytest_routecontract import ChatRouter, HttpRouter

URL, KEY, PROMPT, LABELS = {url!r}, {key!r}, {prompt!r}, {labels!r}

def messages(text):
    return [dict(role="system", content=PROMPT), dict(role="user", content=text)]

def post(path, **body):
    with httpx.Client(verify=False, trust_env=False, follow_redirects=True) as client:
        return client.post(URL + path, json=body).raise_for_status().json()

def chat(text, **more):
    return post("/v1/chat/completions", **dict(model="m", messages=messages(text)) | more)

@pytest.fixture(scope="session")
def router():
{router}
"""
CHAT_ROUTER = """
with ChatRouter(URL + "/v1", model="m", labels=LABELS, answer="grammar", api_key=KEY, prompt=messages) as router:
    yield router
"""


def completion(label, tokens=7):
    choice = {"index": 0, "message": {"role": "assistant", "content": label}, "finish_reason": "stop"}
    return {"id": KEY, "choices": [choice], "usage": {"prompt_tokens": tokens, "completion_tokens": 1}}


class Replayed:
    """The model answers with the last word of the last message, unless `label_for` is replaced."""

    def __init__(self, project, server):
        self.project, self.server = project, server
        self.recording = project.path / "recordings/demo.routing.router.jsonl"
        self.baseline = project.baseline()
        self.label_for = lambda right: right
        self.flags = ["-p", "no:cacheprovider"]
        server.does(self._reply)
        self.suite()
        self.router()

    def _reply(self, handler):
        messages = handler.body.get("messages")
        if messages is None:
            return handler.send({"intent": "act", "data": [{"embedding": [0.5]}]})
        label = self.label_for(messages[-1]["content"].split()[-1])
        if label is None:
            return handler.send({"error": {"message": "no such model"}}, 404)
        return handler.send(completion(label, tokens=len(messages[0]["content"])))

    def suite(self, cases=CASES, **keys):
        self.project.suite(cases, **{"replay": ["router"], "noisy": {"router": False}, "labels": LABELS} | keys)

    def router(self, code="return chat", prompt="Route it.", url=None):
        code = textwrap.indent(textwrap.dedent(code), "    ")
        text = CONFTEST.format(url=url or self.server.url, key=KEY, prompt=prompt, labels=LABELS, router=code)
        self.project.write("conftest.py", text)

    def run(self, *flags):
        """The exit status, and how many requests reached the server."""
        self.server.seen.clear()
        self.result = self.project.pytester.runpytest(*self.flags, *flags)
        return self.result.ret, len(self.server.seen)

    @property
    def said(self):
        """The output of the last run, as one line."""
        return " ".join(self.result.stdout.str().split())

    def entries(self):
        return [json.loads(line) for line in self.recording.read_text("utf-8").splitlines() if line][1:]
