"""routecontract check and schema."""

import json
import os
import subprocess
import sys

import jsonschema
import pytest
import yaml

from pytest_routecontract.cli import main

TABLE = "text,intent\n" + "".join(f"lamp {n} on,act\ntell joke {n},chat\n" for n in range(5))
BASELINE = '{"version": 1}\n\n{"id": "gone", "label": "act", "failed": []}\n'


@pytest.fixture
def command(capsys):
    def command(*arguments):
        capsys.readouterr()
        status = main(arguments)
        return status, "".join(capsys.readouterr())

    return command


@pytest.mark.skipif(sys.platform == "win32", reason="a closed pipe is another error there")
def test_a_closed_pipe_is_no_traceback(write):
    write({"s.routing.yaml": "cases: c.csv", "c.csv": TABLE})
    reader, writer = os.pipe()
    os.close(reader)
    program = "import sys; from pytest_routecontract.cli import main; sys.exit(main())"
    result = subprocess.run(
        [sys.executable, "-c", program, "check"], stdout=writer, stderr=subprocess.PIPE, check=False
    )
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("keys", "files", "status", "words"),
    [
        ("", {}, 0, "1 suite: 0 failures, 0 warnings"),
        ("- {text: Lamp 1 on!, intent: act}", {}, 0, "warning  duplicate: c.csv:4: "),
        ("- {text: lamp 1 on, intent: chat}", {}, 1, "'act' at c.csv:4, 'chat' at s.routing.yaml:3. No router"),
        ("- {text: lamp 1 on, intent: chat, tolerated: act}", {}, 0, "warning  two labels"),
        ("- {text: 'lamp 1 on?', intent: chat}", {}, 0, "warning  two labels"),
        ("- {text: lamp 1 on, intent: chat, context: {a: 1}}", {}, 0, "0 warnings"),
        ("- {text: x, intent: note}", {}, 0, "Add some for note (1)"),
        ("- {text: x, intent: caht}", {}, 0, "'caht' is rare. Did you mean 'chat'?"),
        ("seeds: act.txt", {"act.txt": "lamp 1 on"}, 1, "FAILED   leak: c.csv:4"),
        ("seeds: act.txt\nheldout: {on_leak: report}", {"act.txt": "lamp 1 on"}, 0, "warning  leak: c.csv:4"),
        ("seeds: act.txt", {"act.txt": "x"}, 0, "cases have a label that no seed has: chat"),
        ("seeds: old.txt", {"old.txt": "x"}, 0, "seeds have a label that no case has: old"),
        ("seeds: old.txt\nlabels: [act, chat]", {"old.txt": "x"}, 0, "no case has: old"),
        ("labels: r.txt", {"r.txt": "act"}, 1, "FAILED   retired label: c.csv:3"),
        ("labels: r.txt", {"r.txt": "act\nchat\nnew"}, 0, "Add some for new (0)"),
        ("", {"baselines/s.routing.router-big.jsonl": '{"version": 1}'}, 0, "0 failures"),
        ("", {"baselines/s.routing.router.jsonl": BASELINE}, 1, "it has entries with no case (gone)"),
        ("", {"baselines/s.routing.old.jsonl": BASELINE}, 1, "does not list 'old'"),
        ("", {"baselines/t.routing.router.jsonl": BASELINE}, 1, "its suite is gone"),
        ("", {"baselines/s.routing.router.jsonl": "<<<<<<< HEAD"}, 2, "ERROR    baselines/s.routing.router.jsonl:1"),
        ("", {"a.routing.yaml": "cases: []"}, 2, "s.routing.yaml: 10 cases"),
        ("", {"p.phrasing.yaml": "cases: [{input: a}, {input: a}]"}, 0, "warning  duplicate: p.phrasing.yaml:1"),
    ],
)
def test_check(write, command, keys, files, status, words):
    write({"s.routing.yaml": f"cases:\n- c.csv\n{keys}", "c.csv": TABLE, **files})
    found, output = command("check")
    assert words in output
    assert found == status
    assert command("check", "--strict")[0] == (status or "warning " in output)


def test_check_needs_a_suite(write, command):
    assert command("check")[0] == command("check", "nowhere")[0] == 2
    assert "NAME.routing.yaml" in command("check")[1]


def test_check_shows_the_first_of_each_kind(write, command):
    write({"s.routing.yaml": "cases: a.txt\nseeds: a.txt", "a.txt": "\n".join(map(str, range(25)))})
    assert "and 15 more" in command("check")[1]
    assert command("check", "-v")[1].count("FAILED") == 25


def test_check_shows_nothing_of_a_sealed_suite(write, command):
    table = "id,text,intent\nsecret1,secret,a\n,secret,b\n,secret 2,a\n,Secret 2,a"
    write({"s.routing.yaml": "sealed: true\nseeds: a.txt\ncases: c.csv", "a.txt": "secret!", "c.csv": table})
    status, output = command("check")
    assert status == 1
    assert all(kind in output for kind in ("leak", "two labels", "duplicate"))
    assert "secret" not in output.lower()


def test_check_prints_no_escapes(write, command):
    write({"s.routing.yaml": 'cases: {text: a, intent: "\\e[2J"}'})
    assert "\\x1b[2J (1)" in command("check")[1]


@pytest.mark.parametrize(
    ("kind", "text", "valid"),
    [
        (
            "routing",
            "{$schema: x, cases: c.csv, seeds: [a.txt, {from: p.txt, format: prompt}], labels: {from: r.json}}",
            True,
        ),
        (
            "routing",
            "{routers: a, gates: {metric: errors, max: 0}, cases: [{text: 7, intent: a, tags: b}, c.csv]}",
            True,
        ),
        ("routing", "{episode: {stop: DONE}, cases: [{text: a, sequence: [b, {intent: c}]}]}", True),
        ("routing", "{cases: [{text: a, intnet: b}]}", False),
        ("routing", "{cases: c.csv, heldout: {match: fuzzy}}", False),
        ("routing", "{routers: [a]}", False),
        ("phrasing", "{cringe: true, cases: [{input: {a: 1}, topic: b}]}", True),
        ("phrasing", "{seeds: a.txt, cases: c.csv}", False),
    ],
)
def test_schema(command, kind, text, valid):
    schema = json.loads(command("schema", kind)[1])
    jsonschema.Draft202012Validator.check_schema(schema)
    assert jsonschema.Draft202012Validator(schema).is_valid(yaml.safe_load(text)) == valid
