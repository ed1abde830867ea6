"""Holds what the viewer's server and the human player's share: their guards, and a thread to run in."""

import json
import mimetypes
import os
import re
import secrets
import signal
import socket
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Router
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from harness.bundled import user_folder
from harness.lab.viewer.index import FAULTS, NoSuchRun, describe_fault
from harness.runlog.records import Json

HOST = "127.0.0.1"
STATIC = Path(__file__).parent / "static"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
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


class PrivateApp:
    """An app that answers only under /TOKEN/, so that the machine's other users cannot read it.

    The token is in the path and not in a cookie, since a browser sends a cookie to every port of a host.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.token = _users_token()
        # This leads to the token once. A browser is started with it, since anyone can read a command line.
        self.ticket = secrets.token_hex(16)
        self._app = Router([Mount(f"/{self.token}", app)])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        given = scope["path"][1:].partition("/")[0].encode(errors="replace")
        answer: ASGIApp = PlainTextResponse("Open the whole address that `vharness view` prints.", 403)
        if secrets.compare_digest(given, self.token.encode()):
            answer = self._app
        elif secrets.compare_digest(given, self.ticket.encode()):
            answer, self.ticket = RedirectResponse(f"/{self.token}/"), secrets.token_hex(16)
        await answer(scope, receive, send)


def _users_token() -> str:
    """Return the token that this user's viewers share, so that links outlast a restart.

    If it cannot be kept, return a new one.
    """
    fresh, path = secrets.token_hex(16), user_folder() / "viewer-token"
    with suppress(OSError, ValueError):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        # If two viewers start at once, both append a line, and both read the first.
        with open(path, "a+", encoding="ascii", opener=partial(os.open, mode=0o600)) as file:
            if not file.tell():
                print(fresh, file=file)
            file.seek(0)
            if re.fullmatch("[0-9a-f]{32}", kept := file.readline().strip()):
                return kept
    return fresh


def json_response(value: object, status: int = 200) -> Response:
    # The JSON is ASCII, since UTF-8 cannot carry the lone surrogates that a log may hold.
    return Response(json.dumps(value, separators=(",", ":")), status, media_type="application/json")


@contextmanager
def in_a_thread(app: ASGIApp, listener: socket.socket, patience: int = 1) -> Iterator[str]:
    """Serve the app from another thread, and yield its address. The server prints nothing.

    At the end, it waits up to `patience` seconds to finish the answers that it has begun.
    """

    def serve() -> None:
        if sys.platform != "win32":  # a signal that landed here would not wake a waiting main thread
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
        with listener, suppress(Exception):
            server.run([listener])

    quiet: Json = {"log_config": None, "log_level": "critical", "lifespan": "off", "ws": "none"}
    config = uvicorn.Config(app, headers=HEADERS, timeout_graceful_shutdown=patience, **quiet)
    server, url = uvicorn.Server(config), f"http://{HOST}:{listener.getsockname()[1]}/"
    thread = threading.Thread(target=serve, name="viewer", daemon=True)
    thread.start()
    try:
        yield url
    finally:
        server.should_exit = True
        thread.join(patience + 1)
