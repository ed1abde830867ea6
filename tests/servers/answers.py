"""What a script can make the server do."""

import json
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tests.servers.seen import Call, Json, Seen


@dataclass(frozen=True)
class Usage:
    input: int  # cached reads and writes included
    output: int = 0
    cached: int = 0
    written: int = 0


@dataclass(frozen=True)
class Say:
    text: str = ""
    calls: Sequence[Call] = ()
    reasoning: str = ""  # signed or encrypted as the provider would, and demanded back
    usage: Usage | None = None  # None counts the request and the reply
    reports_usage: bool = True
    finish: str | None = None  # in the provider's own word
    delay: float = 0
    cut_off: bool = False  # billed, but only half of it arrives


@dataclass(frozen=True)
class NoChoices:
    usage: Usage | None = None


@dataclass(frozen=True)
class Fail:
    status: int
    message: str = "Something went wrong."
    kind: str = "error"
    retry_after: float | str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Raw:
    body: bytes | Json
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    cut_off: bool = False


@dataclass(frozen=True)
class HangUp:
    pass


Answer = Say | NoChoices | Fail | Raw | HangUp


def press(*buttons: str) -> Call:
    return Call("press_buttons", json.dumps({"buttons": buttons}))


def notes(text: str) -> Call:
    return Call("update_notes", json.dumps({"notes": text}))


def autoplay(seen: Seen) -> Say:
    """Thinks, presses a few buttons, and rewrites its notes in the second turn of every five."""
    mark = seen.prefixes[-1][:8]
    reasoning = f"I weigh what this screen shows against what I tried before ({mark})."
    if seen.is_handoff or seen.tools_off:
        return Say(f"I wandered for {seen.turn - 1} turns ({mark}).", reasoning=reasoning)
    if not seen.tools:
        return Say(f"I have no tool to call ({mark}).", reasoning=reasoning)
    chance = random.Random(mark)
    calls = [press(*chance.choices(["up", "down", "left", "right", "a", "b"], k=chance.randint(1, 3)))]
    if seen.turn % 5 == 2 and any(tool["name"] == "update_notes" for tool in seen.tools):
        calls.append(notes(f"Still exploring.\nLast looked round at {mark}."))
    return Say("Moving on." if seen.turn % 2 else "", calls, reasoning)
