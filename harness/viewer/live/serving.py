"""Puts the app on a port of 127.0.0.1, in this thread or in one of its own."""

import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import uvicorn

from harness.errors import BadInput
from harness.viewer.live.app import make_app
from harness.viewer.live.library import Library

HOST = "127.0.0.1"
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


def address(listener: socket.socket) -> str:
    return f"http://{HOST}:{listener.getsockname()[1]}/"


def make_server(library: Library) -> uvicorn.Server:
    config = uvicorn.Config(
        make_app(library),
        log_config=None,
        log_level="critical",
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=1,
    )
    return uvicorn.Server(config)


@contextmanager
def in_background(roots: Sequence[Path]) -> Iterator[str]:
    library = Library(roots)
    server, listener = make_server(library), listen(0)

    def serve() -> None:
        if sys.platform != "win32":  # or a signal might land here, and not wake a waiting main thread
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
        with listener, suppress(Exception):
            server.run([listener])

    url = address(listener)
    thread = threading.Thread(target=serve, name="viewer", daemon=True)
    thread.start()
    try:
        yield url
        if library.followed_within(LINGER_SECONDS):
            with suppress(KeyboardInterrupt):
                time.sleep(LINGER_SECONDS)
    finally:
        server.should_exit = True
        thread.join(2)
