"""The routers that made these samples. Every request is in a recording, so nothing has to listen at the address."""

import itertools
import os

import httpx
import pytest

from pytest_routecontract import AgentRouter

URL = os.environ.get("SAMPLE_MODEL_URL", "http://127.0.0.1:9") + "/v1"
TOOLS = [{"type": "function", "function": {"name": name, "parameters": {}}} for name in ("lights", "unlock", "clock")]


def post(path, **body):
    return httpx.post(URL + path, json={"model": "m", **body}, trust_env=False).json()


@pytest.fixture(scope="session")
def agent():
    post("/embeddings", input=["a seed"])
    return AgentRouter(
        lambda text: post("/chat/completions", messages=[{"role": "user", "content": text}], tools=TOOLS)
    )


@pytest.fixture(scope="session")
def echoing():
    return lambda text: post("/responses", instructions="You control a house.", input=text, tools=TOOLS)


@pytest.fixture
def moody():
    asks = itertools.count()
    return lambda text: "query" if "oven" in text and next(asks) % 2 else "act"


@pytest.fixture
def stepper():
    return lambda text, steps: [{"intent": "SAVE", "slots": {"name": "b"}}, "DONE"][len(steps)]


@pytest.fixture
def phraser():
    return lambda event: {"text": event["say"], "fallback": "canned" in event}
