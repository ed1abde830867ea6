"""The viewer's HTTP side: its routes, and the guards on all of them."""

import json
import mimetypes
import re
from collections.abc import Callable
from pathlib import Path

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders, QueryParams
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from harness.errors import BadInput
from harness.runlog.files import FRAMES
from harness.viewer.live import overview, turns
from harness.viewer.live.index import FAULTS, RunIndex, describe_fault, own_file
from harness.viewer.live.library import Library, NoSuchRun
from harness.viewer.live.worlds import Worlds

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


def make_app(library: Library) -> Starlette:
    mimetypes.add_type("text/javascript", ".js")  # some Windows registries say otherwise
    worlds = Worlds(library)

    def run(query: QueryParams) -> RunIndex:
        return library.open(query.get("run", ""))

    def run_and_turn(query: QueryParams, prefix: str = "") -> tuple[RunIndex, int]:
        index = library.open(query.get(f"{prefix}run", ""))
        return index, min(_number(query, f"{prefix}turn"), index.turns)

    def notes_diff(query: QueryParams) -> object:
        old, new = (turns.notes_at(*run_and_turn(query, side))["text"] for side in ("old_", "new_"))
        return turns.cached_diff(old, new)

    def frame(query: QueryParams) -> Response:
        if not re.fullmatch(r"[0-9a-f]{64}", name := query.get("frame", "")):
            raise BadInput("That is not the hash of a frame.")
        png = own_file(library.folder(query.get("run", "")), FRAMES, f"{name}.png").read_bytes()
        return Response(png, media_type="image/png", headers={"Cache-Control": "private, max-age=86400"})

    def map_picture(query: QueryParams) -> Response:
        return Response(worlds.picture(query.get("rom", ""), query.get("map", "")), media_type="image/png")

    answers: dict[str, Callable[[QueryParams], object]] = {
        "runs": lambda query: {"roots": list(map(str, library.roots)), "runs": overview.listing(library)},
        "run": lambda query: overview.overview(
            run(query), _number(query, "rewrites"), _number(query, "handoffs")
        ),
        "stalls": lambda query: overview.stalls(run(query)),
        "turn": lambda query: turns.turn_view(*run_and_turn(query)),
        "sent": lambda query: turns.calls_of(*run_and_turn(query)),
        "diff": notes_diff,
        "frame": frame,
        "world": lambda query: worlds.view(query.get("rom", "")),
        "trails": lambda query: worlds.trails(query.get("rom", ""), query.get("map", "")),
        "map": map_picture,
    }
    routes = [Route(f"/api/{name}", _endpoint(answer)) for name, answer in answers.items()]
    # A foreign Host is a page elsewhere that has pointed its own name at this machine.
    hosts = Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"], www_redirect=False)
    return Starlette(
        routes=[*routes, Mount("/", StaticFiles(directory=STATIC, html=True))],
        middleware=[Middleware(_with_headers), hosts],
    )


def _endpoint(answer: Callable[[QueryParams], object]) -> Callable[[Request], Response]:
    def respond(request: Request) -> Response:
        try:
            value = answer(request.query_params)
            return value if isinstance(value, Response) else _json(value, 200)
        except FAULTS as error:
            return _json({"error": describe_fault(error)}, 404 if isinstance(error, NoSuchRun) else 400)

    return respond


def _json(value: object, status: int) -> Response:
    # In ASCII, which also carries the lone surrogates that UTF-8 cannot.
    return Response(json.dumps(value, separators=(",", ":")), status, media_type="application/json")


def _number(query: QueryParams, name: str) -> int:
    if not re.fullmatch(r"[0-9]{1,15}", text := query.get(name, "0")):
        raise BadInput(f"{name} must be a whole number.")
    return int(text)


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await app(scope, receive, send_with_headers)

    return guarded
