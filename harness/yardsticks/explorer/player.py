"""Plays `--model explorer`, from the reading of game memory that its kit puts in each message.

A reply depends only on the request, because the handoff carries all that the explorer knows.
"""

import json
import logging
from dataclasses import asdict
from random import Random

from pydantic import TypeAdapter, ValidationError

from harness.backends.base import Setup
from harness.errors import BadInput
from harness.games.reading import Reading
from harness.loop import Json, Reply, Request, parse_json
from harness.yardsticks.explorer.memory import ExplorerMemory
from harness.yardsticks.explorer.menus import Choice, respond
from harness.yardsticks.explorer.routes import Planner

# How the JSON of a reading and of a handoff begins.
READING_OPENING = '{"map":'
HANDOFF_OPENING = '{"explorer":'
UNTRIED = (
    "Warning: the explorer is untried on a Red or Blue cartridge. It has met only dumps of Red's memory."
)
_READING = TypeAdapter(Reading)


def describe(reading: Reading) -> str:
    """Return a reading as JSON text, which is all that the player learns of the game.

    The fields are listed by name, so that adding one to `Reading` does not change a frozen protocol.
    """
    always = {name: getattr(reading, name) for name in ("map", "place", "x", "y", "facing", "mode")}
    if_any = {
        "people": reading.people,
        "text": reading.text,
        "options": reading.options,
        "party": [asdict(member) for member in reading.party],
        "bag": reading.bag,
        "milestones": sorted(reading.milestones),
    }
    shown = always | {name: value for name, value in if_any.items() if value}
    if reading.options:
        shown["cursor"] = reading.cursor
    return json.dumps(shown, ensure_ascii=False, separators=(",", ":"))


def _json_from(opening: str, text: str) -> object:
    """Return the JSON value that begins with `opening`, whatever words surround it, or None."""
    try:
        return json.JSONDecoder().raw_decode(text, text.index(opening))[0]
    except ValueError:
        return None


def reading_in(text: str) -> Reading | None:
    """Return the reading in a turn's message, or None if it has none."""
    try:
        return _READING.validate_python(_json_from(READING_OPENING, text))
    except ValidationError:
        return None


def decide(memory: ExplorerMemory, now: Reading | None, temperament: int, most_buttons: int) -> Choice:
    """Choose one turn's buttons. The same memory, reading and temperament always give the same choice."""
    dice = Random(f"{temperament} {memory.turns}")
    if now is None:
        return Choice("No game is under way.", ["start" if memory.turns % 4 == 1 else "a"])
    if now.mode == "busy":
        return Choice("The game is busy.", ["wait" if memory.turns % 4 else "b"])
    if now.mode == "world":
        return Planner(memory, now, temperament).choose(dice, most_buttons)
    why, buttons = respond(memory.habits, now, temperament, dice)
    return Choice(why, buttons[:most_buttons])


def memory_in(handoff: str) -> ExplorerMemory:
    """Return the memory in a handoff, or an empty one if another player wrote it, as after a fork."""
    try:
        return ExplorerMemory.model_validate(_json_from(HANDOFF_OPENING, handoff))
    except (ValueError, TypeError, KeyError, AttributeError):
        return ExplorerMemory()


class Explorer:
    """A rule-based player that maps the world by walking it."""

    def __init__(self, temperament: int) -> None:
        self._temperament = temperament
        # These are only a cache, which saves reading the whole conversation again on each turn.
        self._messages_read: list[Json] = []
        self._memory = ExplorerMemory()
        self._now: Reading | None = None

    def reply(self, request: Request) -> Reply:
        """Return the next buttons or, when a handoff is asked for, the whole memory as JSON."""
        free = {"cost_usd": 0.0}
        if request.purpose == "handoff":
            self._read_conversation(request.messages[:-1])
            return Reply(self._memory.model_dump_json(), receipt=free)
        self._read_conversation(request.messages)
        most_buttons = request.tools[0]["parameters"]["properties"]["buttons"]["maxItems"]
        why, buttons = decide(self._memory, self._now, self._temperament, most_buttons)
        arguments = json.dumps({"buttons": buttons})
        call_id = f"call_{self._memory.turns}"
        return Reply(why, [{"id": call_id, "name": "press_buttons", "arguments": arguments}], receipt=free)

    def _read_conversation(self, messages: list[Json]) -> None:
        """Bring the memory up to date. Start again from the handoff if this is another conversation."""
        if not self._messages_read or messages[: len(self._messages_read)] != self._messages_read:
            self._messages_read, self._now = [], None
            self._memory = memory_in(messages[0]["content"][0].get("text", ""))
        for message in messages[len(self._messages_read) :]:
            if message["role"] == "user":
                self._now = reading_in(message["content"][-1]["text"])
                self._memory.see(self._now)
            for call in message.get("calls", ()):
                if isinstance(arguments := parse_json(call["arguments"]), dict):
                    self._memory.did(self._now, arguments.get("buttons", []))
        self._messages_read = list(messages)


def make(setup: Setup) -> Explorer:
    """Return the explorer for a run. Raise BadInput if the protocol or the params do not suit it."""
    if setup.yardstick != "explorer":
        raise BadInput(
            "The explorer plays from a reading of game memory, which this protocol does not give. "
            "Use --protocol explorer-v1, or a file that extends it."
        )
    params = dict(setup.config.params)
    temperament = params.pop("temperament", 0)
    if params or type(temperament) is not int:
        raise BadInput("The explorer's only param is temperament, a whole number. Remove any other.")
    if setup.config.rom not in (None, "errand"):
        logging.getLogger(__name__).warning(UNTRIED)
    return Explorer(temperament)
