"""Puts the app on a port of 127.0.0.1, in this thread or in one of its own."""

import asyncio
import re
import shlex
import socket
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from harness.errors import BadInput
from harness.lab.viewer import views
from harness.lab.viewer.index import FAULTS, Library, NoSuchRun, RunIndex, describe_fault, own_file
from harness.lab.viewer.web import HOST, guarded_app, in_a_thread, json_response, server_for
from harness.lab.viewer.world import Worlds
from harness.runlog.files import FRAMES

# The live viewer: a page on 127.0.0.1 that only reads run folders.


@contextmanager
def watching(folder: Path) -> Iterator[str | None]:
    """Serves one run in the background, even before its folder exists, and yields the URL of its page.

    A viewer that cannot start must not cost the run, so that yields None.
    """
    with ExitStack() as stack:
        page = None
        with suppress(Exception):
            from harness.lab.viewer.index import name_of

            url = stack.enter_context(in_background([folder], port=None))
            page = f"{url}#run?{urlencode({'name': name_of(folder)})}"
        yield page


# The viewer's routes.

# A browser opens six connections to one server, and its other tabs need some of them.
MOST_HELD_REQUESTS = 4


def make_app(library: Library) -> Starlette:
    worlds = Worlds(library)

    def name(query: QueryParams, prefix: str = "") -> str:
        return library.name_now(query.get(f"{prefix}run", ""), query.get(f"{prefix}id"))

    def run(query: QueryParams) -> RunIndex:
        return library.open(name(query))

    def moment(query: QueryParams, prefix: str = "") -> tuple[RunIndex, int, int | None]:
        index = library.open(name(query, prefix))
        version = _number(query, f"{prefix}version") if f"{prefix}version" in query else None
        return index, min(_number(query, f"{prefix}turn"), index.turns), version

    def notes_diff(query: QueryParams) -> object:
        sides = (moment(query, side) for side in ("old_", "new_"))
        return views.cached_diff(*(views.notes_at(index, turn, 0, v)["text"] for index, turn, v in sides))

    def frame(query: QueryParams) -> Response:
        if not re.fullmatch(r"[0-9a-f]{64}", wanted := query.get("frame", "")):
            raise BadInput("That is not the hash of a frame.")
        png = own_file(library.folder(name(query)), FRAMES, f"{wanted}.png").read_bytes()
        return Response(png, media_type="image/png", headers={"Cache-Control": "private, max-age=86400"})

    def map_picture(query: QueryParams) -> Response:
        return Response(worlds.picture(query.get("rom", ""), query.get("map", "")), media_type="image/png")

    def ending(query: QueryParams) -> object:
        whole = views.overview(index := run(query), 0, 0)
        return whole["status"] != "playing" and {"run": whole, "turn": views.turn_view(index, index.turns)}

    def viewer(request: Request) -> Response:
        port = request.scope["server"][1]
        return json_response(
            {"command": f"vharness view {shlex.join(map(str, library.roots))} --port {port}"}
        )

    answers: dict[str, Callable[[QueryParams], object]] = {
        "runs": lambda query: {"roots": list(map(str, library.roots)), "runs": views.listing(library)},
        "run": lambda query: views.overview(
            run(query), _number(query, "rewrites"), _number(query, "handoffs")
        ),
        "stalls": lambda query: views.stalls(run(query)),
        "turn": lambda query: views.turn_view(*moment(query)),
        "sent": lambda query: views.calls_of(*moment(query)[:2]),
        "memory": lambda query: views.memory_view(run(query)),
        "writings": lambda query: views.writings(
            run(query), _number(query, "notes"), _number(query, "handoffs")
        ),
        "diff": notes_diff,
        "frame": frame,
        "world": lambda query: worlds.view(query.get("rom", "")),
        "trails": lambda query: worlds.trails(query.get("rom", ""), query.get("map", "")),
        "map": map_picture,
    }
    routes = [Route(f"/api/{route}", _endpoint(answer)) for route, answer in answers.items()]
    return guarded_app([*routes, Route("/api/ending", _held(ending)), Route("/api/viewer", viewer)])


def _endpoint(answer: Callable[[QueryParams], object]) -> Callable[[Request], Response]:
    def respond(request: Request) -> Response:
        try:
            value = answer(request.query_params)
            return value if isinstance(value, Response) else json_response(value)
        except FAULTS as error:
            return _failure(error)

    return respond


def _held(answer: Callable[[QueryParams], object]) -> Callable[[Request], Awaitable[Response]]:
    """Keeps a request open until there is an answer."""
    places = asyncio.Semaphore(MOST_HELD_REQUESTS)

    async def respond(request: Request) -> Response:
        if places.locked():
            return json_response({"error": "Too many pages are waiting."}, 429)
        async with places:
            try:
                while not (value := await run_in_threadpool(answer, request.query_params)):
                    if await request.is_disconnected():
                        break
                    await asyncio.sleep(0.25)
                return json_response(value)
            except FAULTS as error:
                return _failure(error)

    return respond


def _failure(error: Exception) -> Response:
    return json_response({"error": describe_fault(error)}, 404 if isinstance(error, NoSuchRun) else 400)


def _number(query: QueryParams, name: str) -> int:
    if not re.fullmatch(r"[0-9]{1,15}", text := query.get(name, "0")):
        raise BadInput(f"{name} must be a whole number.")
    return int(text)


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
