"""Defines what a backend is given and returns, with the few helpers that backends share."""

import json
import time
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Protocol

from harness.config import Config
from harness.loop import Call, Reply, Request, Rules
from harness.runlog.conversation import digest, neutral_request
from harness.runlog.records import ReplyEvent
from harness.secrets import Secrets

if TYPE_CHECKING:
    from harness.consoles.cartridge import Cartridge
    from harness.consoles.pad import Pad


@dataclass(frozen=True)
class Wait:
    """A failed attempt, and the pause before the next one."""

    seconds: float
    cause: str
    attempt: int
    maybe_billed: bool = False  # the request may have been served without our hearing the answer
    estimate_usd: float | None = None  # the most that it then cost, where there is a price
    status: int | None = None  # None if no answer came
    last: bool = False  # no attempt follows; this one is reported because it may have been billed


@dataclass(frozen=True)
class GamelessSetup:
    """The part of a `Setup` that a hosted model needs, so that it can be asked things outside a game."""

    config: Config
    _: KW_ONLY
    secrets: Secrets = field(default_factory=Secrets)  # add any key that you read
    # This logs the wait and sleeps through it. It raises Stop if the user interrupts.
    wait: Callable[[Wait], None] = lambda wait: None
    answered_before: bool = False  # the server has answered in this run, so an outage is worth waiting for
    replies_before: Iterable[ReplyEvent] = ()  # this run's replies before a resume, to be read once


@dataclass(frozen=True)
class Setup(GamelessSetup):
    """What a backend is told about the run when it is made."""

    buttons: tuple[str, ...]
    cartridge: "Cartridge"
    # This makes a private copy of the game as it is now. Only the built-in solver is given it.
    private_game: "Callable[[], Pad] | None" = None
    yardstick: str | None = None  # the kind of yardstick, if the protocol reads game memory
    turns_before: int = 0  # the turns that this same player took before a fork
    _: KW_ONLY
    rules: Rules | None = None  # the protocol's rules
    notes: Callable[[], str] = lambda: ""  # the notebook as it stands; only a person's page is given it
    # This raises Stop if one is due. Call it while making a reply that can be dropped.
    check_stop: Callable[[], None] = lambda: None


class Backend(Protocol):
    """A player: anything that turns a request into a reply."""

    def reply(self, request: Request) -> Reply:
        """Return the reply, leaving the request unchanged. Raise Stop if the run cannot go on."""


def wait_out(wait: Wait, check_stop: Callable[[], None] = lambda: None) -> None:
    """Sleep until the next attempt is due, or return at once if there is to be none.

    `check_stop` is called first and then ten times a second. It ends the wait by raising Stop.
    """
    end = time.monotonic() + wait.seconds
    while not wait.last:
        check_stop()
        if (left := end - time.monotonic()) <= 0:
            return
        time.sleep(min(left, 0.1))


def request_hash(request: Request) -> str:
    """Return the hash by which a replay checks that it rebuilt the same request."""
    return digest(neutral_request(request.system, request.tools, request.messages, request.tools_off))


def notebook_in(request: Request) -> str:
    """Return the notebook as the request last showed it, or "" if it never did."""
    quoted = [part for message in request.messages for part in message.get("content", ()) if "notes" in part]
    if not quoted:
        return ""
    _, start, end = quoted[-1]["notes"]
    return str(quoted[-1]["text"][start:end])


def tool_call(request: Request, name: str, **arguments: object) -> Call:
    """Return a call to the named tool, with an id made from the request's turn."""
    return {"id": f"{name}_{request.turn}", "name": name, "arguments": json.dumps(arguments)}
