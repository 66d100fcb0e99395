import pytest
from support.replayed import Replayed


@pytest.fixture
def replayed(project, server, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    return Replayed(project, server)
