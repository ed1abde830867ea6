import pytest

from tests.servers import Server


@pytest.fixture
def kimi(monkeypatch):
    """A scripted Moonshot server that the bundled kimi-k3.yaml reaches."""
    with Server("moonshot") as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server
    assert server.refusals == []
