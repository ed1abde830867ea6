"""The routes of the person's page, which answer only the tab that holds the key."""

import secrets
import threading
from collections.abc import Awaitable, Callable

from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from harness.loop import Json
from harness.viewer.web import guarded_app, json_response

LONGEST_HOLD_SECONDS = 10
MAX_MOVE_BYTES = 1_000_000
NOT_THIS_TAB = (
    "This run takes moves only from the tab that it opened. If that tab is gone, "
    "press Ctrl-C in the terminal, and `vharness resume` opens a new one."
)


class Move(BaseModel, extra="forbid", strict=True):
    """The loop judges it, as it would a model's."""

    number: int  # of the request that it answers
    buttons: list[str] = []
    notes: str | None = None
    text: str = ""
    other_calls: dict[str, str] = {}  # a yardstick's further tools, each with its arguments


class Mailbox:
    """Passes each request from the run's thread to the server's, and one move back."""

    def __init__(self) -> None:
        self.key = secrets.token_urlsafe()
        self.pictures: dict[str, bytes] = {}
        self._claimed = False
        self._changed = threading.Condition()
        self._view: Json = {"number": 0}
        self._answered = 0
        self._move: Move | None = None

    def claim(self) -> str | None:
        """The key in the printed address works once, and is swapped for one that only its tab knows."""
        with self._changed:
            if self._claimed:
                return None
            self._claimed, self.key = True, secrets.token_urlsafe()
            return self.key

    def ask(self, view: Json, pictures: dict[str, bytes]) -> None:
        with self._changed:
            self._view, self.pictures = view | {"number": self._view["number"] + 1}, pictures
            self._changed.notify_all()

    def close(self, message: str) -> None:
        with self._changed:
            self._view = {"number": 0, "stopped": self._view.get("stopped", message)}
            self._changed.notify_all()

    def view_after(self, number: str) -> Json:
        with self._changed:
            self._changed.wait_for(lambda: str(self._view["number"]) != number, LONGEST_HOLD_SECONDS)
            return self._view

    def give_move(self, move: Move) -> bool:
        """False if its request has been answered already."""
        with self._changed:
            if not self._answered < move.number == self._view["number"]:
                return False
            self._move, self._answered = move, move.number
            self._changed.notify_all()
            return True

    def take_move(self, timeout: float) -> Move | None:
        with self._changed:
            move, self._move = self._changed.wait_for(lambda: self._move, timeout), None
            return move


def make_app(mailbox: Mailbox) -> Starlette:
    def claim(query: QueryParams, body: bytes) -> Response:
        key = mailbox.claim()
        return json_response({"key": key}) if key else _refusal(NOT_THIS_TAB, 403)

    def request(query: QueryParams, body: bytes) -> Response:
        return json_response(mailbox.view_after(query.get("after", "")))

    def frame(query: QueryParams, body: bytes) -> Response:
        png = mailbox.pictures.get(query.get("frame", ""))
        if png is None:
            return _refusal("The request holds no such picture.", 404)
        return Response(png, media_type="image/png", headers={"Cache-Control": "private, max-age=600"})

    def move(query: QueryParams, body: bytes) -> Response:
        try:
            taken = mailbox.give_move(Move.model_validate_json(body))
        except ValidationError as error:
            return _refusal(f"That is not a move: {error.errors()[0]['msg']}.", 400)
        return json_response({}) if taken else _refusal("That request has been answered already.", 409)

    def keyed(answer: Callable[[QueryParams, bytes], Response]) -> Callable[[Request], Awaitable[Response]]:
        async def respond(asked: Request) -> Response:
            if not secrets.compare_digest(asked.query_params.get("key", "").encode(), mailbox.key.encode()):
                return _refusal(NOT_THIS_TAB, 403)
            body = bytearray()
            async for chunk in asked.stream():
                body += chunk
                if len(body) > MAX_MOVE_BYTES:
                    return _refusal(f"A move may be {MAX_MOVE_BYTES:,} bytes at most. Shorten the text.", 413)
            return await run_in_threadpool(answer, asked.query_params, bytes(body))

        return respond

    methods = {claim: "POST", request: "GET", frame: "GET", move: "POST"}
    return guarded_app(
        [Route(f"/api/{each.__name__}", keyed(each), methods=[how]) for each, how in methods.items()]
    )


def _refusal(message: str, status: int) -> Response:
    return json_response({"error": message}, status)
