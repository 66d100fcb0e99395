"""The routers that made these samples."""

from itertools import cycle

import pytest

REQUEST = {"tools": ["lamp"], "tool_choice": "none"}


@pytest.fixture
def steady():
    answers = {
        "разбуди в семь": {"intent": "act", "deferred": ["time"], "confidence": 0.5, "scores": {"act": 0.5}},
        "is the oven off?": {"intent": "act", "stage": "rules", "attempts": [{"stage": "rules", "latency_ms": 1}]},
        "yes please": {"intent": "chat", "fallback": True, "stage": "floor"},
        "ну то самое": {"invalid": "truncated"},
    }

    def route(text):
        return answers[text] | {"request": REQUEST}

    route.settings = {"family": "rules"}
    return route


@pytest.fixture
def noisy():
    labels = cycle(["query", "query", None])
    return lambda text: {"intent": next(labels), "usage": {"input_tokens": 9, "output_tokens": 1}, "request": REQUEST}


@pytest.fixture
def agent():
    return lambda text, steps: "CLICK" if len(steps) < 2 else "DONE"


@pytest.fixture
def phraser():
    return lambda input: {"text": "Ты забыла про воду.", "mood": "neutral", "fallback": input["rule"] == "rest"}
