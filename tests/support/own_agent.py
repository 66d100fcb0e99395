"""A project whose agent is a loop written by hand. It notes each tool that it runs."""

import json

CONFTEST = """
import json, pathlib, urllib.request, pytest
from pytest_routecontract import AgentRouter, Cascade

def user(text):
    return dict(role="user", content=text)

def system(text):
    return dict(role="system", content=text)

def ask(*messages, **fields):
    body = json.dumps(dict(model="m", messages=messages, **fields)).encode()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({{}}))
    with opener.open({url!r} + "/v1/chat/completions", body) as response:
        reply = json.load(response)["choices"][0]["message"]
    with pathlib.Path(__file__).with_name("ran.log").open("a") as log:
        log.writelines(call["function"]["name"] + "\\n" for call in reply.get("tool_calls", ()))
    return reply

TOOLS, KEPT = json.loads({tools!r}), []

def agent(text):
    while ask(user(text), tools=TOOLS).get("tool_calls"):
        pass

@pytest.fixture(scope={scope!r})
def router():
    return {router}
"""


def tool(name, description="", **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


TOOLS = [tool("search"), tool("book")]


def write_agent(project, server, router="AgentRouter(agent)", tools=TOOLS, scope="session"):
    project.write("conftest.py", CONFTEST.format(url=server.url, tools=json.dumps(tools), router=router, scope=scope))
    project.write("ran.log", "")


def ran(project):
    return (project.path / "ran.log").read_text("utf-8").split()


def failed_checks(project):
    return {line["case"]: line["failed"] for line in project.jsonl("out/observations.jsonl")}
