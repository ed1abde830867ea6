import json
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.servers import Server


@pytest.fixture
def reader(vharness):
    """Return a function that starts a scripted server and writes reader.yaml for it."""
    servers = []
    with ExitStack() as stack:

        def start(script, wire="openai", **settings):
            servers.append(stack.enter_context(Server(wire, script)))
            config = servers[-1].config | {"prices": {"input": 3, "output": 15}} | settings
            Path("reader.yaml").write_text(json.dumps(config))
            return servers[-1]

        yield start
    assert not [refusal for server in servers for refusal in server.refusals]
