"""The viewer's routes."""

import asyncio
import re
import shlex
from collections.abc import Awaitable, Callable

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from harness.errors import BadInput
from harness.runlog.files import FRAMES
from harness.viewer.live import attempts, memory, overview, turns
from harness.viewer.live.index import FAULTS, RunIndex, describe_fault, own_file
from harness.viewer.live.library import Library, NoSuchRun
from harness.viewer.live.worlds import Worlds
from harness.viewer.web import guarded_app, json_response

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
        return turns.cached_diff(*(turns.notes_at(index, turn, 0, v)["text"] for index, turn, v in sides))

    def frame(query: QueryParams) -> Response:
        if not re.fullmatch(r"[0-9a-f]{64}", wanted := query.get("frame", "")):
            raise BadInput("That is not the hash of a frame.")
        png = own_file(library.folder(name(query)), FRAMES, f"{wanted}.png").read_bytes()
        return Response(png, media_type="image/png", headers={"Cache-Control": "private, max-age=86400"})

    def map_picture(query: QueryParams) -> Response:
        return Response(worlds.picture(query.get("rom", ""), query.get("map", "")), media_type="image/png")

    def ending(query: QueryParams) -> object:
        whole = overview.overview(index := run(query), 0, 0)
        return whole["status"] != "playing" and {"run": whole, "turn": turns.turn_view(index, index.turns)}

    def viewer(request: Request) -> Response:
        port = request.scope["server"][1]
        return json_response(
            {"command": f"vharness view {shlex.join(map(str, library.roots))} --port {port}"}
        )

    answers: dict[str, Callable[[QueryParams], object]] = {
        "runs": lambda query: {"roots": list(map(str, library.roots)), "runs": overview.listing(library)},
        "run": lambda query: overview.overview(
            run(query), _number(query, "rewrites"), _number(query, "handoffs")
        ),
        "stalls": lambda query: overview.stalls(run(query)),
        "turn": lambda query: turns.turn_view(*moment(query)),
        "sent": lambda query: attempts.calls_of(*moment(query)[:2]),
        "memory": lambda query: memory.memory_view(run(query)),
        "writings": lambda query: memory.writings(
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
