from contextlib import ExitStack

import pytest

from tests.backends.toy_run import ToyRun
from tests.servers import Server


@pytest.fixture
def serve(monkeypatch):
    """Starts a server and points its provider's variables at it."""
    with ExitStack() as stack:

        def start(wire, script=(), **options):
            server = stack.enter_context(Server(wire, script, **options))
            for name, value in server.env.items():
                monkeypatch.setenv(name, value)
            return server

        yield start


@pytest.fixture
def connect(serve):
    """A server and a run that talks to it. The test fails if the run breaks one of the server's rules."""
    servers = []

    def start(wire, script=(), *, config=None, rules=None, answered=False, **options):
        server = serve(wire, script, **options)
        servers.append(server)
        return server, ToyRun({"model": server.model, **(config or {})}, rules, answered)

    yield start
    assert [refusal for server in servers for refusal in server.refusals] == []
