import json
import struct
import zlib

import pytest
from support.model_apis import BUILDERS, reply_to

from pytest_routecontract import Call
from pytest_routecontract.core.answers import Usage
from pytest_routecontract.models.apis import BINARY_STREAM, Response
from pytest_routecontract.models.replies import FailedReply
from pytest_routecontract.models.streams import read_body
from pytest_routecontract.running.read_answer import as_decision

CALLS = [("lights", {"room": "кухня", "on": False}), ("lock", {})]


EXPECTED = tuple(Call(*call) for call in CALLS)


@pytest.mark.parametrize("path", BUILDERS)
def test_a_stream_says_what_the_whole_reply_says_and_one_that_is_cut_off_is_an_error(path):
    for said in ("Hello, мир\u2028!", CALLS):
        whole, streamed = (reply_to(path, {"stream": stream}, said)[1] for stream in (False, True))
        assert read_body(whole) == read_body(streamed) == read_body(streamed.replace(b"\n", b"\r\n"))
    with pytest.raises(FailedReply, match="ended before"):
        read_body(b"\n\n".join(streamed.split(b"\n\n")[:2]))


def test_bedrock_whole_and_streamed():
    use = {"toolUseId": "1", "name": "lock"}
    usage = {"inputTokens": 9, "outputTokens": 4, "totalTokens": 13}
    message = {"role": "assistant", "content": [{"toolUse": {**use, "input": {"door": 1}}}]}
    whole = {"output": {"message": message}, "stopReason": "tool_use", "usage": usage, "metrics": {"latencyMs": 1}}
    events = [
        {"messageStart": {"role": "assistant"}},
        {"contentBlockStart": {"contentBlockIndex": 0, "start": {"toolUse": use}}},
        {"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"toolUse": {"input": '{"door"'}}}},
        {"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"toolUse": {"input": ": 1}"}}}},
        {"messageStop": {"stopReason": "tool_use"}},
        {"metadata": {"usage": usage, "metrics": {"latencyMs": 1}}},
    ]
    validate = pytest.importorskip("botocore.validate").validate_parameters
    service = pytest.importorskip("botocore.session").get_session().get_service_model("bedrock-runtime")
    validate(whole, service.shape_for("ConverseResponse"))
    for event in events:
        validate(event, service.shape_for("ConverseStreamOutput"))

    for returned in (whole, {"stream": iter(events), "ResponseMetadata": {}}):
        decision = as_decision(returned)
        assert (decision.calls, Usage.read(decision.usage)[1:3]) == ((Call("lock", {"door": 1}),), (9, 4))


def test_ollama_whole_and_streamed():
    ollama = pytest.importorskip("ollama")
    calls = [{"function": {"name": name, "arguments": arguments}} for name, arguments in CALLS]
    message = {"role": "assistant", "content": "", "tool_calls": calls}
    end = {"done": True, "done_reason": "stop", "prompt_eval_count": 9, "eval_count": 4}
    chunks = [
        ollama.ChatResponse(message=message, done=False),
        ollama.ChatResponse(message={"role": "assistant"}, **end),
    ]
    for returned in (ollama.ChatResponse(message=message, **end), iter(chunks)):
        decision = as_decision(returned)
        assert (decision.calls, Usage.read(decision.usage)[1:3]) == (EXPECTED, (9, 4))
    assert "done: false" in as_decision(chunks[0]).invalid


def test_anthropics_stream_helper_which_repeats_the_message_at_its_end(server, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    client = pytest.importorskip("anthropic").Anthropic(base_url=server.replies(CALLS).url, api_key="dummy")
    with client, client.messages.stream(model="m", max_tokens=9, messages=[]) as stream:
        assert as_decision(iter(stream)).calls == EXPECTED


@pytest.mark.parametrize("said", ["Model produced invalid sequence as part of ToolUse.", "Too many requests."])
def test_an_exception_in_bedrocks_stream(said):
    pytest.importorskip("botocore")
    headers, payload = b"\x0d:message-type\x07\x00\x09exception", json.dumps({"message": said}).encode()
    content = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    content += struct.pack(">I", zlib.crc32(content)) + headers + payload
    response = Response(200, [("content-type", BINARY_STREAM)], content + struct.pack(">I", zlib.crc32(content)))
    if "ToolUse" in said:
        assert said in response.reply().invalid
    else:
        with pytest.raises(FailedReply, match=said):
            response.reply()
