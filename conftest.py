"""The routers of the assistant and documents examples. See fixtures/README.md."""

import os

import pytest

import pytest_routecontract as rc
from fixtures import assistant
from fixtures.documents import WithHistory


def required(variable, meaning):
    return os.environ.get(variable) or pytest.skip(f"set {variable} to {meaning}")


@pytest.fixture(scope="module", name="hash")
def hash_router(route_suite):
    return assistant.WithSlots(rc.CentroidRouter(route_suite.seeds, min_score=0.1, min_margin=0.01))


@pytest.fixture(scope="module")
def onnx(route_suite):
    embedder = rc.OnnxEmbedder(required("ROUTECONTRACT_ONNX_MODEL", "a multilingual model's folder or hub name"))
    return assistant.WithSlots(rc.CentroidRouter(route_suite.seeds, embedder, min_score=0.3, min_margin=0.01))


@pytest.fixture(scope="module")
def llm():
    with rc.ChatRouter(
        required("ROUTECONTRACT_LLM_URL", "an OpenAI-compatible server, such as http://127.0.0.1:8080/v1"),
        model=os.environ.get("ROUTECONTRACT_LLM_MODEL"),
        labels=assistant.MEANINGS,
        prompt=assistant.PROMPT,
        slots=assistant.SLOTS,
    ) as router:
        yield router


@pytest.fixture(scope="module")
def cascade(llm, hash):
    return rc.Cascade(keywords=assistant.WithSlots(rc.KeywordRouter(assistant.KEYWORDS)), llm=llm, hash=hash)


@pytest.fixture(scope="module")
def documents(route_suite):
    return WithHistory(rc.CentroidRouter(route_suite.seeds, min_score=0.1))
