"""Tools and labels from where an application keeps them: files, Python names, skills and MCP servers."""

import json
import os
import socket
import subprocess
import sys
import textwrap

import pytest

from pytest_routecontract.core.answers import Reply
from pytest_routecontract.core.errors import InputError
from pytest_routecontract.core.judging import observe
from pytest_routecontract.core.observations import Sample
from pytest_routecontract.suites.load import load_suite


@pytest.fixture
def load(tmp_path):
    def load(keys, files=None, case="{id: a, text: x, calls: []}"):
        for name, text in (files or {}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(textwrap.dedent(text), encoding="utf-8")
        (tmp_path / "s.routing.yaml").write_text(f"{keys}\ncases: [{case}]", encoding="utf-8")
        return load_suite(tmp_path / "s.routing.yaml")

    return load


def failed(suite, intent, **slots):
    """The checks that this call fails, apart from being unexpected."""
    answer = suite.read_answer({"intent": intent, "slots": slots})
    return " ".join(check for check in observe(suite, "a", Sample([Reply(answer)])).verdict.failed if check != "intent")


N = {"type": "object", "properties": {"n": {"type": "integer", "maximum": 30}}, "required": ["n"]}
GEMINI_N = {"type": "OBJECT", "properties": {"n": {"type": "INTEGER", "maximum": 30}}}


@pytest.mark.parametrize(
    "tools",
    [
        {"result": {"tools": [{"name": "rm", "inputSchema": N}]}},
        {"tools": [{"type": "web_search"}, {"type": "function", "name": "rm", "parameters": N}]},
        {"tools": [{"functionDeclarations": [{"name": "rm", "parameters": GEMINI_N}]}], "toolConfig": {}},
        [{"name": "rm", "parametersJsonSchema": N}],
        {"toolConfig": {"tools": [{"toolSpec": {"name": "rm", "inputSchema": {"json": N}}}]}},
        [{"name": "rm", "inputSchema": {"json": N}}],
    ],
)
def test_each_providers_schema_is_checked(load, tools):
    suite = load("tools: t.json", {"t.json": json.dumps(tools)})
    assert [failed(suite, "rm", n=1), failed(suite, "rm", n=99), failed(suite, "fs")] == ["", "schema", "invalid"]


def test_a_namespace_is_part_of_its_tools_names(load):
    tools = {"type": "namespace", "name": "fs", "tools": [{"type": "function", "name": "rm", "parameters": N}]}
    assert load("tools: t.json", {"t.json": json.dumps(tools)}).labels == ["fs.rm"]
    suite = load("tools: " + json.dumps([tools, tools | {"name": "db"}]))
    assert [failed(suite, name, n=99) for name in ("fs.rm", "db.rm", "rm")] == ["schema", "schema", "invalid"]


@pytest.mark.parametrize(
    ("hints", "checks"),
    [
        ({}, ""),
        ({"destructive_hint": True}, "destructive"),
        ({"readOnlyHint": False}, "destructive"),
        ({"readOnlyHint": True, "destructiveHint": True}, ""),
    ],
)
def test_mcp_hints_in_a_file(load, hints, checks):
    assert failed(load("tools: " + json.dumps([{"name": "rm", "annotations": hints}])), "rm") == checks


@pytest.mark.parametrize(("pattern", "good", "bad"), [(r"^[\p{L} ]+$", "José", "R2"), (r"^(?<y>\d{4})$", "2026", "x")])
def test_javascript_patterns(load, pattern, good, bad):
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"n": {"pattern": pattern}}}
    suite = load("tools: " + json.dumps([{"name": "rm", "inputSchema": schema}]))
    assert [failed(suite, "rm", n=good), failed(suite, "rm", n=bad)] == ["", "schema"]


@pytest.mark.parametrize(
    ("tools", "note"),
    [
        ([{"name": "rm", "args_schema": N}], "under the unknown key `args_schema`"),
        ([{"name": "rm"}, {"type": "mcp", "server_label": "wiki"}], "'wiki' does not list its tools"),
    ],
)
def test_what_cannot_be_checked_is_said(load, tools, note):
    assert note in "\n".join(load("tools: t.json", {"t.json": json.dumps(tools)}).notes)


def test_a_call_of_a_built_in_tool_goes_by_its_type(load):
    suite = load("tools: [{type: web_search_preview}]", case="{id: a, text: x, intent: web_search_call}")
    assert [failed(suite, "web_search_call"), failed(suite, "shell_call")] == ["", "invalid"]
    assert not suite.notes
    with pytest.raises(InputError, match="such as `shell_call`"):
        load("tools: [{type: shell}]\nmutating: [shell]")


APP = f'''
import enum, typing

LISTED = [{{"name": "rm", "parameters": {N}}}]
def made(): return LISTED
async def awaited(): return LISTED
def rm(n: int):
    """Remove."""
FUNCTIONS = [rm]

class Intent(enum.Enum):
    RM = "rm"
    ls = 2
Literal = typing.Literal["rm", "ls"]
async def names(): return ["rm", "ls"]

NUMBER = 3
OBJECTS = [object()]
def broken(): raise KeyError("HOME_URL")
'''


@pytest.mark.parametrize("name", ["LISTED", "made", "awaited", "FUNCTIONS"])
def test_tools_from_a_python_name(load, name):
    suite = load(f"tools: app.py:{name}", {"app.py": APP})
    assert [failed(suite, "rm", n=1), failed(suite, "rm", n="x"), failed(suite, "ls")] == ["", "schema", "invalid"]


@pytest.mark.parametrize("name", ["Intent", "Literal", "names"])
def test_labels_from_a_python_name(load, name):
    assert load(f"labels: app.py:{name}", {"app.py": APP}).labels == ["rm", "ls"]


@pytest.mark.parametrize(
    ("module", "wrapper"), [("pydantic_ai", "Tool"), ("agents", "function_tool"), ("langchain_core.tools", "tool")]
)
def test_a_frameworks_own_tools(load, module, wrapper):
    pytest.importorskip(module)
    suite = load("tools: app.py:tools", {"app.py": f"{APP}\nimport {module}\ntools = [{module}.{wrapper}(rm)]"})
    assert [failed(suite, "rm", n=1), failed(suite, "rm", n="x")] == ["", "schema"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("tools: app.py:NUMBER", "gives a int. Name a list of tools"),
        ("labels: app.py:NUMBER", "gives a int. Name a list of labels"),
        ("tools: app.py:OBJECTS", "cannot read tool 1 of app.py:OBJECTS"),
        ("tools: app.py:broken", r"raised KeyError: 'HOME_URL' \(app.py:19\)"),
        ("tools: app.md", "app.md:1: the skill has no front matter"),
        ("tools: [{name: a, parameters: {pattern: '('}}]", "no JSON Schema"),
        ("tools: {mcp: [python], timeot: 1}", "Did you mean 'timeout'"),
    ],
)
def test_a_mistake(load, keys, message):
    with pytest.raises(InputError, match=message):
        load(keys, {"app.py": APP, "app.md": "# Title"})


def test_a_file_of_cases_cannot_name_code(load):
    cases = '{"text": "x", "intent": "rm", "tools": "app.py:tools"}'
    with pytest.raises(InputError, match="cannot name code"):
        load("", {"c.yaml": f"[{cases}]"}, case="{from: c.yaml, columns: {tools: tools}}")


# A live MCP server

PAGED_SERVER = """
import json, sys

PAGES = {
    None: {"tools": [{"name": "ls", "annotations": {"readOnlyHint": True}}], "nextCursor": "2"},
    "2": {"tools": [{"name": "rm"}, {"name": "odd", "inputSchema": {"type": "object", "minProperties": "x"}}]},
}
print("starting", flush=True)
for request in map(json.loads, sys.stdin):
    reply = {"error": {"code": -32601, "message": "no such method"}}
    if request["method"] == "initialize":
        server = {"name": "files", "version": "1"}
        reply = {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": server}}
    if request["method"] == "tools/list":
        page = PAGES[request.get("params", {}).get("cursor")]
        reply = {"result": page | {"tools": [{"inputSchema": {"type": "object"}} | tool for tool in page["tools"]]}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


def test_every_page_of_an_mcp_server_is_read_and_no_hint_means_mutating(load):
    pytest.importorskip("mcp")
    suite = load("tools: {mcp: [python, server.py]}", {"server.py": PAGED_SERVER})
    assert (suite.labels, failed(suite, "ls"), failed(suite, "rm")) == (["ls", "rm", "odd"], "", "destructive")
    assert "the arguments of 'odd' are not checked" in suite.notes[0]
    suite = load("tools: {mcp: python server.py}\nmutating: [odd]")
    assert (failed(suite, "rm"), failed(suite, "odd")) == ("", "destructive")


HTTP_SERVER = """
import socket, sys, uvicorn
from mcp.server.mcpserver import MCPServer

server = MCPServer("files")

@server.tool()
def rm(n: int) -> str:
    return "done"

uvicorn.Server(uvicorn.Config(server.streamable_http_app())).run([socket.socket(fileno=int(sys.argv[1]))])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="the server inherits a socket")
def test_an_mcp_server_over_http(load):
    pytest.importorskip("mcp")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-c", HTTP_SERVER, str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as server:
            try:
                suite = load(f"tools: {{mcp: 'http://127.0.0.1:{listener.getsockname()[1]}/mcp', timeout: 120}}")
            finally:
                server.kill()
    assert failed(suite, "rm", n="x") == "destructive schema"


def test_a_url_that_does_not_speak_streamable_http_gets_a_hint(load, server):
    pytest.importorskip("mcp")
    with pytest.raises(InputError, match="Give its Streamable HTTP URL"):
        load(f"tools: {{mcp: '{server.sends(b'Method Not Allowed', 405).url}/sse'}}")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("[python, dies.py]", "did not list its tools.* It wrote: set HOME_URL first"),
        ("[no-such-program]", "there is no program 'no-such-program'"),
    ],
)
def test_an_mcp_server_that_does_not_start(load, command, message):
    pytest.importorskip("mcp")
    with pytest.raises(InputError, match=message):
        load(f"tools: {{mcp: {command}}}", {"dies.py": "raise SystemExit('set HOME_URL first')"})


@pytest.mark.skipif(sys.platform == "win32", reason="it looks for the process with a signal")
def test_an_mcp_server_that_hangs_is_ended(load, tmp_path):
    pytest.importorskip("mcp")
    hangs = "import os, pathlib, time\npathlib.Path('pid').write_text(str(os.getpid()))\ntime.sleep(600)"
    with pytest.raises(InputError, match=r"within 0\.5 seconds"):
        load("tools: {mcp: [python, hangs.py], timeout: 0.5}", {"hangs.py": hangs})
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)
