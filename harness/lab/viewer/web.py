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
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
STATIC = Path(__file__).parent / "static"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def guarded_app(routes: Sequence[BaseRoute]) -> Starlette:
    """Return an app with these routes and the pages' files, which answers only under this machine's name."""
    mimetypes.add_type("text/javascript", ".js")  # some Windows registries say otherwise
    # Another Host header means that some web site has pointed its own name at this machine.
    hosts = Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"], www_redirect=False)
    return Starlette(
        routes=[*routes, Mount("/", StaticFiles(directory=STATIC, html=True))],
        middleware=[Middleware(_with_headers), hosts],
    )


def json_response(value: object, status: int = 200) -> Response:
    # The JSON is ASCII, since UTF-8 cannot carry the lone surrogates that a log may hold.
    return Response(json.dumps(value, separators=(",", ":")), status, media_type="application/json")


def address(listener: socket.socket) -> str:
    """Return the URL of the server on this socket."""
    return f"http://{HOST}:{listener.getsockname()[1]}/"


def server_for(app: ASGIApp) -> uvicorn.Server:
    """Return a server for the app that prints nothing and shuts down quickly."""
    config = uvicorn.Config(
        app,
        log_config=None,
        log_level="critical",
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=1,
    )
    return uvicorn.Server(config)


@contextmanager
def in_a_thread(app: ASGIApp, listener: socket.socket) -> Iterator[str]:
    """Serve the app from another thread, and yield its address."""

    def serve() -> None:
        if sys.platform != "win32":  # a signal that landed here would not wake a waiting main thread
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
        with listener, suppress(Exception):
            server.run([listener])

    server, url = server_for(app), address(listener)
    thread = threading.Thread(target=serve, name="viewer", daemon=True)
    thread.start()
    try:
        yield url
    finally:
        server.should_exit = True
        thread.join(2)


def _with_headers(app: ASGIApp) -> ASGIApp:
    """Wrap the app so that every response has the security headers."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await app(scope, receive, send_with_headers)

    return guarded
