"""What a backend is given and what it returns. A plug-in needs this file and agent.py only."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from harness.config import Config
from harness.loop import Call, Reply, Request, Rules
from harness.runlog.conversation import digest, neutral_request
from harness.secrets import Secrets

if TYPE_CHECKING:
    from harness.consoles.cartridge import Cartridge
    from harness.consoles.pad import Pad


@dataclass(frozen=True)
class Wait:
    """A failed attempt, and how long it is until the next."""

    seconds: float
    cause: str
    attempt: int
    maybe_billed: bool = False  # the request may have been served without our hearing the answer
    estimate_usd: float | None = None  # the most that it then cost, where there is a price
    status: int | None = None  # None if no answer came
    last: bool = False  # the backend gives up after this one, which is told because it may have been billed


@dataclass(frozen=True)
class Setup:
    config: Config
    buttons: tuple[str, ...]
    cartridge: "Cartridge"
    # A private copy of the game as it is now. Only the built-in solver is given one.
    private_game: "Callable[[], Pad] | None" = None
    yardstick: str | None = None  # the kind, when the protocol reads game memory
    turns_before: int = 0  # that this same player took before a fork
    answered_before: bool = False  # in this run, so that an outage is worth waiting for
    # Logs the wait and sleeps through it. Raises Stop if the user interrupts.
    wait: Callable[[Wait], None] = lambda wait: None
    secrets: Secrets = field(default_factory=Secrets)  # add any key that you read
    repairs_before: frozenset[str] = frozenset()  # named in this run's receipts so far
    rules: Rules | None = None  # the protocol's
    check_stop: Callable[[], None] = lambda: (
        None
    )  # raises Stop if one is due, for a reply that can be dropped


@dataclass(frozen=True)
class GamelessSetup:
    """As much of a `Setup` as a hosted model needs, for asking it about something other than a game."""

    config: Config
    secrets: Secrets = field(default_factory=Secrets)
    wait: Callable[[Wait], None] = lambda wait: None
    answered_before: bool = False
    repairs_before: frozenset[str] = frozenset()


class Backend(Protocol):
    def reply(self, request: Request) -> Reply:
        """Must not change the request. Raises Stop when the run cannot go on."""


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
    return digest(neutral_request(request.system, request.tools, request.messages, request.tools_off))


# How a built-in player reads its notebook from a request, and writes a call.


def notebook_in(request: Request) -> str:
    """As it was last shown."""
    quoted = [part for message in request.messages for part in message.get("content", ()) if "notes" in part]
    if not quoted:
        return ""
    _, start, end = quoted[-1]["notes"]
    return str(quoted[-1]["text"][start:end])


def tool_call(request: Request, name: str, **arguments: object) -> Call:
    return {"id": f"{name}_{request.turn}", "name": name, "arguments": json.dumps(arguments)}
