"""Holds what the viewer's server and the human player's share: their guards, and a thread to run in."""

import json
import mimetypes
import signal
import socket
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from harness.lab.viewer.index import FAULTS, NoSuchRun, describe_fault

HOST = "127.0.0.1"
STATIC = Path(__file__).parent / "static"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
HEADERS = [
    ("Content-Security-Policy", POLICY),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Referrer-Policy", "no-referrer"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "no-cache"),
]


def guarded_app(routes: Sequence[BaseRoute]) -> Starlette:
    """Return an app with these routes and the pages' files, which answers only under this machine's name.

    An endpoint refuses a request by raising HTTPException or one of the FAULTS.
    """
    mimetypes.add_type("text/javascript", ".js")  # some Windows registries say otherwise
    # Another Host header means that some web site has pointed its own name at this machine.
    hosts = Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"], www_redirect=False)
    return Starlette(
        routes=[*routes, Mount("/", StaticFiles(directory=STATIC, html=True))],
        middleware=[hosts],
        exception_handlers=dict.fromkeys((HTTPException, *FAULTS), _refusal),
    )


def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return json_response({"error": error.detail}, error.status_code)
    return json_response({"error": describe_fault(error)}, 404 if isinstance(error, NoSuchRun) else 400)


def json_response(value: object, status: int = 200) -> Response:
    # The JSON is ASCII, since UTF-8 cannot carry the lone surrogates that a log may hold.
    return Response(json.dumps(value, separators=(",", ":")), status, media_type="application/json")


@contextmanager
def in_a_thread(app: Starlette, listener: socket.socket) -> Iterator[str]:
    """Serve the app from another thread, and yield its address. The server prints nothing."""

    def serve() -> None:
        if sys.platform != "win32":  # a signal that landed here would not wake a waiting main thread
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
        with listener, suppress(Exception):
            server.run([listener])

    config = uvicorn.Config(
        app, headers=HEADERS, log_config=None, log_level="critical", ws="none", timeout_graceful_shutdown=1
    )
    server, url = uvicorn.Server(config), f"http://{HOST}:{listener.getsockname()[1]}/"
    thread = threading.Thread(target=serve, name="viewer", daemon=True)
    thread.start()
    try:
        yield url
    finally:
        server.should_exit = True
        thread.join(2)
