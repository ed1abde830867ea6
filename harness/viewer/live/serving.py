"""Puts the app on a port of 127.0.0.1, in this thread or in one of its own."""

import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import uvicorn

from harness.errors import BadInput
from harness.viewer.live.app import make_app
from harness.viewer.live.library import Library
from harness.viewer.web import HOST, in_a_thread, server_for

USUAL_PORT = 8642
# Long enough for an open page to fetch the last turn of a run that has just ended.
LINGER_SECONDS = 1.0


def listen(port: int | None) -> socket.socket:
    """Without a port, the usual one, so that links keep working; or any, if that is taken."""
    if port is None:
        with suppress(BadInput):
            return listen(USUAL_PORT)
    try:
        return socket.create_server((HOST, port or 0))
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise BadInput(f"Cannot serve on port {port}: {cause}. Choose another --port.") from None


def make_server(library: Library) -> uvicorn.Server:
    return server_for(make_app(library))


@contextmanager
def in_background(roots: Sequence[Path], port: int | None = 0) -> Iterator[str]:
    library = Library(roots)
    with in_a_thread(make_server(library), listen(port)) as url:
        yield url
        if library.followed_within(LINGER_SECONDS):
            with suppress(KeyboardInterrupt):
                time.sleep(LINGER_SECONDS)
