"""Lets a person be the player, through a page on 127.0.0.1 that shows each request and takes the reply."""

import json
import os
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial

from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request as HttpRequest
from starlette.responses import Response
from starlette.routing import Route

from harness.backends.base import Setup
from harness.backends.text_calls import as_sent
from harness.lab.viewer.web import HOST, guarded_app, in_a_thread, json_response
from harness.loop import Call, Json, Part, Reply, Request, Rules
from harness.runlog.conversation import neutral_request
from harness.runlog.frames import encode_png
from harness.tokens import tokenizer_for

LONGEST_HOLD_SECONDS = 10
MAX_MOVE_BYTES = 1_000_000
NOT_THIS_TAB = (
    "This run takes moves only from the tab that it opened. If that tab is gone, "
    "press Ctrl-C in the terminal, and `vharness resume` opens a new one."
)


class Move(BaseModel, extra="forbid", strict=True):
    """A person's answer to one request. The loop checks its buttons and notes, as it would a model's."""

    number: int  # the number of the request that it answers
    buttons: list[str] = []
    notes: str | None = None
    text: str = ""
    other_calls: dict[str, str] = {}  # any further tools of the protocol, each with its arguments


class Mailbox:
    """A meeting point that passes each request from the run's thread to the server's, and one move back."""

    def __init__(self) -> None:
        self.key = secrets.token_urlsafe()
        self.pictures: dict[str, bytes] = {}
        self._claimed = False
        self._changed = threading.Condition()
        self._view: Json = {"number": 0}
        self._answered = 0
        self._move: Move | None = None

    def claim(self) -> str:
        """Swap the key in the printed address for one that only the first tab knows. This works once."""
        with self._changed:
            if self._claimed:
                raise HTTPException(403, NOT_THIS_TAB)
            self._claimed, self.key = True, secrets.token_urlsafe()
            return self.key

    def ask(self, view: Json, pictures: dict[str, bytes]) -> None:
        """Show a new request to the page."""
        with self._changed:
            self._view, self.pictures = view | {"number": self._view["number"] + 1}, pictures
            self._changed.notify_all()

    def close(self, message: str) -> None:
        """Tell the page that the run has stopped. The first message given is the one shown."""
        with self._changed:
            self._view = {"number": 0, "stopped": self._view.get("stopped", message)}
            self._changed.notify_all()

    def view_after(self, number: str) -> Json:
        """Wait a while for a request other than the one with this number, and return the current one."""
        with self._changed:
            self._changed.wait_for(lambda: str(self._view["number"]) != number, LONGEST_HOLD_SECONDS)
            return self._view

    def give_move(self, move: Move) -> None:
        """Hand a move to the run, or refuse it if its request has been answered already."""
        with self._changed:
            if not self._answered < move.number == self._view["number"]:
                raise HTTPException(409, "That request has been answered already.")
            self._move, self._answered = move, move.number
            self._changed.notify_all()

    def take_move(self, timeout: float) -> Move | None:
        """Return the person's move, or None if none comes in time."""
        with self._changed:
            move, self._move = self._changed.wait_for(lambda: self._move, timeout), None
            return move


def _make_app(mailbox: Mailbox, rules: Rules) -> Starlette:
    """Return the app behind the person's page, which answers only the tab that holds the key."""

    def require_key(asked: HttpRequest) -> None:
        if not secrets.compare_digest(asked.query_params.get("key", "").encode(), mailbox.key.encode()):
            raise HTTPException(403, NOT_THIS_TAB)

    def claim(asked: HttpRequest) -> Response:
        require_key(asked)
        return json_response({"key": mailbox.claim()})

    def request(asked: HttpRequest) -> Response:
        require_key(asked)
        return json_response(mailbox.view_after(asked.query_params.get("after", "")))

    def frame(asked: HttpRequest) -> Response:
        require_key(asked)
        if (png := mailbox.pictures.get(asked.query_params.get("frame", ""))) is None:
            raise HTTPException(404, "The request holds no such picture.")
        return Response(png, media_type="image/png")

    async def move(asked: HttpRequest) -> Response:
        require_key(asked)
        try:
            mailbox.give_move(Move.model_validate_json(await asked.body()))
        except ValidationError as error:
            raise HTTPException(400, f"That is not a move: {error.errors()[0]['msg']}.") from None
        return json_response({})

    async def count(asked: HttpRequest) -> Response:
        require_key(asked)
        return json_response({"tokens": tokenizer_for(rules).count((await asked.json())["text"])})

    methods = {claim: "POST", request: "GET", frame: "GET", move: "POST", count: "POST"}
    route = partial(Route, max_body_size=MAX_MOVE_BYTES)
    return guarded_app([route(f"/api/{each.__name__}", each, methods=[how]) for each, how in methods.items()])


def _request_view(request: Request, rules: Rules, setup: Setup) -> Json:
    """Return a request as the page gets it: all that a model would get, and nothing else of the run.

    The notebook and the handoff are repeated for their own panels, and `may` says which answers are allowed.
    """
    is_turn = request.purpose == "turn"
    writes_handoff = not is_turn and rules.handoff_written
    has_notes_tool = any(tool["name"] == "update_notes" for tool in request.tools)
    request = as_sent(rules, request)
    opening = next(_parts(request))
    handoff = _handoff(opening, rules)
    notebooks = [part for part in _parts(request) if "notes" in part][-1:]
    return neutral_request(request.system, request.tools, request.messages, request.tools_off) | {
        "notes": setup.notes() if notebooks else None,  # the last move may have changed it since it was shown
        "handoff": handoff,
        "quoted": [part["text"] for part in notebooks + [opening] * bool(handoff)]
        + [rules.say(rules.screen_text)],
        "buttons": list(setup.buttons),
        "may": {
            "press": is_turn and rules.max_buttons,
            "rewrite": has_notes_tool and not writes_handoff,
            "write_handoff": writes_handoff,
        },
        "budgets": {"notes": rules.notes_budget, "handoff": rules.handoff_budget},
    }


def _pictures_of(request: Request, encoded: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the request's pictures as PNG files, by frame, reusing those that are in `encoded`."""
    images = (part for part in _parts(request) if part["type"] == "image")
    return {part["frame"]: encoded.get(part["frame"]) or encode_png(request.picture(part)) for part in images}


def _parts(request: Request) -> Iterator[Part]:
    return (part for message in request.messages for part in message.get("content", ()))


def _handoff(part: Part, rules: Rules) -> str | None:
    """Return the handoff that the first part of a conversation quotes, or None if it quotes none."""
    before, _, after = map(rules.say, rules.handoff_text.partition("{handoff}"))
    text: str = part.get("text", "")
    return text.removeprefix(before).removesuffix(after) if before and text.startswith(before) else None


class HumanBackend:
    """A backend that waits for a person's move, and turns it into the reply that a model might give."""

    def __init__(self, stack: ExitStack, tell: Callable[[str], None], setup: Setup) -> None:
        assert setup.rules
        self._stack, self._tell, self._setup, self._rules = stack, tell, setup, setup.rules
        self._mailbox = Mailbox()
        self._serving = False

    def reply(self, request: Request) -> Reply:
        mailbox = self._mailbox
        mailbox.ask(_request_view(request, self._rules, self._setup), _pictures_of(request, mailbox.pictures))
        if not self._serving:
            self._open_page()
        while not (move := mailbox.take_move(timeout=0.1)):
            self._setup.check_stop()
        calls = _calls(move, request.turn)
        # Going on from the warning of a clearing, with no rewrite, must not look like an empty reply.
        is_warning = request.purpose == "handoff" and not self._rules.handoff_written
        text = move.text or ("Nothing to add." if is_warning and not calls else "")
        return Reply(text, calls, receipt={"cost_usd": 0.0})

    def stopped(self, message: str) -> None:
        """Show on the person's page why the run has stopped."""
        self._mailbox.close(message)

    def _open_page(self) -> None:
        served = in_a_thread(_make_app(self._mailbox, self._rules), socket.create_server((HOST, 0)))
        url = f"{self._stack.enter_context(served)}human.html#{self._mailbox.key}"
        self._stack.callback(self.stopped, "The run has stopped.")
        self._serving = True
        self._tell(f"Play at {url} in one tab. Ctrl-C here stops the run, and `vharness resume` goes on.")
        if sys.stdout.isatty() or "BROWSER" in os.environ:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()


def _calls(move: Move, turn: int) -> list[Call]:
    wanted = list(move.other_calls.items())
    if move.buttons:
        wanted.append(("press_buttons", json.dumps({"buttons": move.buttons})))
    if move.notes is not None:
        wanted.append(("update_notes", json.dumps({"notes": move.notes}, ensure_ascii=False)))
    return [
        {"id": f"call_{turn}_{number}", "name": name, "arguments": arguments}
        for number, (name, arguments) in enumerate(wanted)
    ]


@contextmanager
def serving(tell: Callable[[str], None]) -> Iterator[Callable[[Setup], HumanBackend]]:
    """Yield a function that makes the backend, whose page is served until the block ends."""
    with ExitStack() as stack:
        yield partial(HumanBackend, stack, tell)
