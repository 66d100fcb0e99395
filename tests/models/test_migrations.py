"""Recordings of earlier releases replay with no new request. tests/formats has real ones."""

import hashlib
import json

import pytest
from support.replayed import CASES, ONLY, STRICT, UPDATE

PATH = "/v1/a%3Ab/chat/completions"
ROUTER = f"return lambda text: post({PATH!r}, user='u', messages=messages(text), text=dict(properties=dict(b=1, a=2)))"


def as_in_version_1(line, path):
    messages = [{"role": "system", "content": "Route it."}, {"role": "user", "content": f"please {line['case']}"}]
    body = {"user": "u", "messages": messages, "text": {"properties": [["b", 1], ["a", 2]]}}
    fingerprint = hashlib.sha256(json.dumps([path, body], sort_keys=True).encode()).digest()
    request = hashlib.sha256(fingerprint).hexdigest()[:20]
    response = line["response"] | {"__verbose": {"prompt": "Route it."}}
    return {"case": line["case"], "sample": 0, "request": request, "ms": 1, "response": response}


@pytest.mark.parametrize("path", [PATH, PATH.replace("%3A", ":")], ids=["quoted", "unquoted"])
def test_lines_of_version_1_replay_also_beside_newer_ones_and_lose_their_echo(replayed, path):
    replayed.router(ROUTER)
    replayed.suite(CASES[:2])
    replayed.run(UPDATE)
    lines = [{"version": 1}, *(as_in_version_1(line, path) for line in replayed.entries())]
    replayed.recording.write_text("\n".join(map(json.dumps, lines)), "utf-8")
    assert replayed.run(ONLY, STRICT) == (0, 0)

    replayed.suite(CASES)
    assert replayed.run(UPDATE) == (0, 1)
    assert ["parts" in line for line in replayed.entries()] == [True] * 3
    assert "Route it." not in replayed.recording.read_text("utf-8")
    assert replayed.run(ONLY, STRICT) == (0, 0)


def test_a_request_that_was_recorded_before_the_suite_had_ignore_replays(replayed):
    replayed.run(UPDATE)
    replayed.suite(replay={"router": {"ignore": ["Route"]}})
    assert replayed.run(ONLY, STRICT) == (0, 0)
