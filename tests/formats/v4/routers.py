"""The routers that made these samples."""

import os

import httpx
import pytest


@pytest.fixture
def words():
    return lambda text: "lock" if "lock" in text.lower() else "status"


@pytest.fixture
def llm():
    """Every request is in the recording, so nothing has to listen at this address."""
    url = os.environ.get("SAMPLE_MODEL_URL", "http://127.0.0.1:9") + "/v1/chat/completions"
    tools = [
        {"type": "function", "function": {"name": name, "description": f"Set {name}."}} for name in ("alarm", "timer")
    ]

    def route(text):
        messages = [{"role": "system", "content": "Choose a tool."}, {"role": "user", "content": text}]
        return httpx.post(url, json={"model": "m", "messages": messages, "tools": tools}, trust_env=False).json()

    return route
