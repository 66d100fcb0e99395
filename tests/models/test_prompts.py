import pytest

from pytest_routecontract.models.prompts import system_prompts, user_messages

TEXT = {"type": "text", "text": "hi"}
BODIES = {
    "chat": {
        "messages": [
            {"role": "developer", "content": "Route."},
            {"role": "assistant", "content": "Yes?"},
            {"role": "tool", "content": "found"},
            {"role": "user", "content": [TEXT, {"type": "image_url", "image_url": {"url": "data:"}}]},
        ]
    },
    "responses": {"instructions": "Route.", "input": "hi"},
    "responses items": {
        "instructions": "Route.",
        "input": [{"type": "function_call_output", "output": "found"}, {"role": "user", "content": "hi"}],
    },
    "anthropic": {
        "system": [{"type": "text", "text": "Route.", "cache_control": {"type": "ephemeral"}}],
        "messages": [{"role": "user", "content": [{"type": "tool_result", "content": "found"}, TEXT]}],
    },
    "gemini": {
        "systemInstruction": {"role": "user", "parts": [{"text": "Route."}]},
        "contents": [{"role": "model", "parts": [{"text": "Yes?"}]}, {"parts": [{"text": "hi"}]}],
    },
    "bedrock": {
        "system": [{"text": "Route."}],
        "messages": [{"role": "user", "content": [{"toolResult": {"content": [{"text": "found"}]}}, {"text": "hi"}]}],
    },
}


@pytest.mark.parametrize("api", BODIES)
def test_the_system_prompt_and_the_users_messages(api):
    assert (system_prompts(BODIES[api]), user_messages(BODIES[api])) == (["Route."], ["hi"])
