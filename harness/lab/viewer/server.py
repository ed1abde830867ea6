"""Serves the viewer on 127.0.0.1, to whoever has its address. It only reads run folders."""

import asyncio
import re
import shlex
import socket
import threading
import time
import webbrowser
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from harness.errors import BadInput
from harness.lab.notes.diff import unordered_diff
from harness.lab.notes.stats import COMPARED, notes_stats, with_ratios
from harness.lab.viewer import views
from harness.lab.viewer.index import FAULTS, Library, RunIndex, name_of
from harness.lab.viewer.web import HOST, PrivateApp, guarded_app, in_a_thread, json_response
from harness.lab.viewer.world import WorldMaps
from harness.runlog.files import FRAMES, MANIFEST
from harness.runlog.frames import FrameStore

USUAL_PORT = 8642
# A viewer that ends with its run stays up this long, so that an open page can fetch its last losses.
LINGER_SECONDS = 1.0
# After that it waits at most this long for its answers to go out, which on a busy machine takes a while.
LAST_ANSWER_SECONDS = 15
# A browser opens six connections to one server, and its other tabs need some of them.
MOST_HELD_REQUESTS = 4


def serve(
    roots: Sequence[Path], port: int | None, on_ready: Callable[[str], None], open_browser: bool = False
) -> None:
    """Serve the runs in these folders until Ctrl-C. `on_ready` is given the address to open."""
    app = PrivateApp(_make_app(library := Library(roots), threading.Event()))
    with in_a_thread(app, _listen(port)) as origin, suppress(KeyboardInterrupt):
        page = _page_of(roots[0]) if len(roots) == 1 and (roots[0] / MANIFEST).is_file() else ""
        on_ready(f"{origin}{app.token}/{page}")
        if open_browser:
            threading.Thread(
                target=webbrowser.open, args=[f"{origin}{app.ticket}/{page}"], daemon=True
            ).start()
        with suppress(*FAULTS):  # a long log is read while the browser starts
            if page:
                library.open(name_of(roots[0]))
        while True:
            time.sleep(3600)


@contextmanager
def in_background(roots: Sequence[Path], port: int | None = 0) -> Iterator[str]:
    """Serve the runs in these folders from another thread, and yield the viewer's address."""
    library, closing = Library(roots), threading.Event()
    app = PrivateApp(_make_app(library, closing))
    with in_a_thread(app, _listen(port), LAST_ANSWER_SECONDS) as origin:
        try:
            yield f"{origin}{app.token}/"
            if library.followed_within(5 * LINGER_SECONDS):
                with suppress(KeyboardInterrupt):
                    time.sleep(LINGER_SECONDS)
        finally:
            closing.set()


@contextmanager
def watching(folder: Path) -> Iterator[str | None]:
    """Serve one run in the background, even before its folder exists, and yield the address of its page.

    If the viewer cannot start, yield None, since that must not stop the run.
    """
    with ExitStack() as stack:
        page = None
        with suppress(Exception):
            page = stack.enter_context(in_background([folder], port=None)) + _page_of(folder)
        yield page


def _page_of(folder: Path) -> str:
    return f"#run?{urlencode({'name': name_of(folder)})}"


def _listen(port: int | None) -> socket.socket:
    """Open a port. With none given, take the usual one, so that links keep working, or else any free one."""
    if port is None:
        with suppress(BadInput):
            return _listen(USUAL_PORT)
    try:
        return socket.create_server((HOST, port or 0))
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise BadInput(f"Cannot serve on port {port}: {cause}. Choose another --port.") from None


def _make_app(library: Library, closing: threading.Event) -> Starlette:
    worlds, held = WorldMaps(library), asyncio.Semaphore(MOST_HELD_REQUESTS)

    def name(query: QueryParams, prefix: str = "") -> str:
        return library.name_now(query.get(f"{prefix}run", ""), query.get(f"{prefix}id"))

    def run(query: QueryParams) -> RunIndex:
        return library.open(name(query))

    def turn_asked(query: QueryParams, prefix: str = "") -> tuple[RunIndex, int, int | None]:
        """Return the run, the turn and the version of the notes that a query names."""
        index = library.open(name(query, prefix))
        version = _number(query, f"{prefix}version") if f"{prefix}version" in query else None
        return index, min(_number(query, f"{prefix}turn"), index.turns), version

    def notes_diff(query: QueryParams) -> object:
        sides = (turn_asked(query, side) for side in ("old_", "new_"))
        return unordered_diff(*(views.notes_at(*side)["text"] for side in sides))

    def systems(query: QueryParams) -> object:
        runs = (library.open(name(query, side)).run for side in ("a_", "b_"))
        return {"labels": COMPARED, "runs": with_ratios(list(map(notes_stats, runs)))}

    def frame(query: QueryParams) -> bytes:
        return FrameStore(library.folder(name(query)) / FRAMES).png(query.get("frame", ""))

    async def ending(request: Request) -> Response:
        """Hold the request open until the run has ended, and answer with all that its last turn needs."""
        if held.locked():
            raise HTTPException(429, "Too many pages are waiting.")
        async with held:
            while True:
                is_last_look = closing.is_set() or await request.is_disconnected()
                if (index := await run_in_threadpool(run, request.query_params)).status != "playing":
                    return json_response(views.ending(index))
                if is_last_look:
                    raise HTTPException(503, "The viewer has closed.")
                await asyncio.sleep(0.25)

    def viewer(request: Request) -> Response:
        """Answer with the command that starts this viewer again, for the page to show when it is gone."""
        folders, port = shlex.join(map(str, library.roots)), request.scope["server"][1]
        return json_response({"command": f"vharness view {folders} --port {port}"})

    def known(query: QueryParams, notes_key: str) -> tuple[RunIndex, int, int]:
        """Return the run that a query names, and how many rewrites and handoffs the page has already."""
        return run(query), _number(query, notes_key), _number(query, "handoffs")

    answers: dict[str, Callable[[QueryParams], object]] = {
        "runs": lambda query: {"roots": list(map(str, library.roots)), "runs": views.listing(library)},
        "run": lambda query: views.overview(*known(query, "rewrites")),
        "stalls": lambda query: views.stalls(run(query)),
        "turn": lambda query: views.turn_view(*turn_asked(query)),
        "sent": lambda query: views.attempts_of(*turn_asked(query)[:2]),
        "memory": lambda query: views.memory_view(run(query)),
        "writings": lambda query: views.search_texts(*known(query, "notes")),
        "diff": notes_diff,
        "systems": systems,
        "frame": frame,
        "world": lambda query: worlds.view(query.get("rom", "")),
        "trails": lambda query: worlds.trails(query.get("rom", ""), query.get("map", "")),
        "map": lambda query: worlds.picture(query.get("rom", ""), query.get("map", "")),
    }
    routes = [Route(f"/api/{route}", partial(_respond, answer)) for route, answer in answers.items()]
    return guarded_app([*routes, Route("/api/ending", ending), Route("/api/viewer", viewer)])


def _respond(answer: Callable[[QueryParams], object], request: Request) -> Response:
    """Answer a request with `answer`'s value: a PNG file if that is bytes, and otherwise JSON."""
    value = answer(request.query_params)
    return Response(value, media_type="image/png") if isinstance(value, bytes) else json_response(value)


def _number(query: QueryParams, name: str) -> int:
    if not re.fullmatch(r"[0-9]{1,15}", text := query.get(name, "0")):
        raise BadInput(f"{name} must be a whole number.")
    return int(text)
