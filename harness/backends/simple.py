"""Holds the three players that need no model or game knowledge: a function, random presses and a script."""

import hashlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PIL.Image import Image

from harness.backends.base import Setup, notebook_in, tool_call
from harness.errors import BadInput, Stop, suggest
from harness.loop import Call, Reply, Request, parse_json
from harness.text import one_line
from harness.userfiles import read_text

PRESSES_A_TURN = 5
MAX_SCRIPT_BYTES = 200_000_000
KEYS = {"buttons": list, "notes": str, "text": str, "reasoning": str, "handoff": str, "calls": list}
Line = dict[str, Any]
Buttons = Sequence[str]
PlayerFunction = Callable[[Image, str], Buttons | tuple[Buttons, str | None]]


class FunctionPlayer:
    """A player that is one Python function, from the screen and notebook to buttons and notebook."""

    def __init__(self, function: PlayerFunction, setup: Setup) -> None:
        self._function, self._buttons = function, setup.buttons

    def reply(self, request: Request) -> Reply:
        if request.purpose == "handoff":
            return Reply("This player keeps only its notebook.", receipt={"cost_usd": 0.0})
        notes = notebook_in(request)
        screen = next(part for part in request.messages[-1]["content"] if part["type"] == "image")
        buttons, new_notes = self._buttons_and_notes(self._function(request.picture(screen), notes))
        calls = [tool_call(request, "press_buttons", buttons=buttons)]
        if new_notes not in (None, notes) and any(tool["name"] == "update_notes" for tool in request.tools):
            calls.append(tool_call(request, "update_notes", notes=new_notes))
        return Reply(calls=calls, receipt={"cost_usd": 0.0})

    def _buttons_and_notes(self, answer: object) -> tuple[object, object]:
        """Split the function's answer in two. Raise Stop if it has another shape."""
        buttons, notes = answer, None
        match answer:
            case (list() | tuple(), str() | None):
                buttons, notes = answer
            case tuple((str(), str() | None as second)) if str(second).strip().lower() not in self._buttons:
                buttons, notes = answer
        if not (isinstance(buttons, str | list | tuple) and all(isinstance(name, str) for name in buttons)):
            raise Stop(
                "error",
                f"The player returned {one_line(repr(answer), 80)}. "
                'Return buttons, such as ["up", "a"], or buttons and notes, such as ["a"], "my notes".',
            )
        return buttons, notes


class RandomPlayer:
    """A player that presses buttons at random: the floor that any other should beat."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._buttons = [button for button in setup.buttons if button != "wait"]

    def reply(self, request: Request) -> Reply:
        if request.purpose == "handoff":
            return Reply(text="I pressed buttons at random.", receipt={"cost_usd": 0.0})
        turn = self._setup.turns_before + request.turn
        # The rolls depend only on the seed and the turn, so a resumed run goes on as an unbroken one would.
        dice = hashlib.sha256(f"{self._setup.config.seed}:{turn}".encode()).digest()
        rolls = [int.from_bytes(dice[4 * i : 4 * i + 4]) for i in range(PRESSES_A_TURN)]
        buttons = [self._buttons[roll % len(self._buttons)] for roll in rolls]
        call = _call(f"call_{turn}", {"name": "press_buttons", "arguments": {"buttons": buttons}})
        return Reply(calls=[call], receipt={"cost_usd": 0.0})


class Script:
    """A player that follows a file, one line a turn. docs/configuration.md has the format."""

    def __init__(self, setup: Setup) -> None:
        if not setup.config.model.startswith("script:"):
            raise BadInput("Name the script's file too, as in --model script:presses.txt.")
        path = Path(setup.config.model.removeprefix("script:"))
        self._turns_before = setup.turns_before
        self._lines: list[Line] = []
        for number, text in enumerate(read_text(path, "script", MAX_SCRIPT_BYTES).split("\n"), 1):
            try:
                if text.strip() and not text.lstrip().startswith("#"):
                    self._lines.append(_parse(text.strip(), setup.buttons))
            except ValueError as error:
                raise BadInput(f"{path}, line {number}: {error}") from None
        if not self._lines:
            raise BadInput(f"{path} holds no turn. Write one a line, such as: up up a")

    def reply(self, request: Request) -> Reply:
        turn = self._turns_before + request.turn
        if turn > len(self._lines):
            raise Stop("script_ended", f"The script has only {len(self._lines)} turns. Add lines to go on.")
        line = self._lines[turn - 1]
        if request.purpose == "handoff":
            text = line.get("handoff", f"I have played the script up to its turn {turn}.")
            return Reply(text=text, receipt={"cost_usd": 0.0})
        tools = {"buttons": "press_buttons", "notes": "update_notes"}
        wanted = [{"name": tools[key], "arguments": {key: line[key]}} for key in line if key in tools]
        calls = [_call(f"call_{turn}_{i}", call) for i, call in enumerate(wanted + line.get("calls", []))]
        return Reply(line.get("text", ""), calls, line.get("reasoning", ""), receipt={"cost_usd": 0.0})


def _call(call_id: str, call: Line) -> Call:
    arguments = call.get("arguments", {})
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return {"id": call_id, "name": call["name"], "arguments": text}


def _parse(text: str, buttons: tuple[str, ...]) -> Line:
    """Return one line of a script as a mapping. Raise ValueError, saying why, if it is not valid."""
    if not text.startswith(("{", "[")):
        names = text.partition("#")[0].replace(",", " ").lower().split()
        for name in names:
            if name not in buttons:
                raise ValueError(f"{name[:40]!r} is not a button. {suggest(name, buttons)}")
        return {"buttons": names}
    # JSON is not checked against the console's buttons, so that a script can act out a model's mistakes.
    value = parse_json(text)
    line = {"buttons": value} if isinstance(value, list) else value
    if not isinstance(line, dict):
        raise ValueError("this is not valid JSON. A turn's object stays on one line, with each key once.")
    for key, entry in line.items():
        if key not in KEYS:
            raise ValueError(f"unknown key {key[:40]!r}. {suggest(key, KEYS)}")
        if not isinstance(entry, KEYS[key]):
            raise ValueError(f"{key} must be {'a list' if KEYS[key] is list else 'text'}.")
    calls = line.get("calls", ())
    if not all(isinstance(call, dict) and isinstance(call.get("name"), str) for call in calls):
        raise ValueError('each of the calls must be an object with a "name" and "arguments".')
    return line


make_script_player = Script
