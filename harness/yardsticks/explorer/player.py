"""`--model explorer`. Its reply is a function of the request: its handoff carries all that it knows."""

import json
import logging
from dataclasses import asdict
from random import Random

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from harness.backends.base import Setup
from harness.config import validate
from harness.errors import BadInput
from harness.games.reading import Reading
from harness.loop import Json, Part, Reply, Request, State, VisionKit, parse_json, text_part
from harness.yardsticks.explorer.memory import Memory
from harness.yardsticks.explorer.menus import Choice, respond
from harness.yardsticks.explorer.routes import Planner
from harness.yardsticks.kits import Access

# A reading as text: the kit writes it, and it is all that the player learns of the game.

OPENING = '{"map":'
_READING = TypeAdapter(Reading)


def describe(reading: Reading) -> str:
    """Each field is named, so that one added to `Reading` does not change a frozen protocol."""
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


def json_from(opening: str, text: str) -> object:
    """The JSON value that begins with `opening`, whatever words a protocol puts round it."""
    try:
        return json.JSONDecoder().raw_decode(text, text.index(opening))[0]
    except ValueError:
        return None


def reading_in(text: str) -> Reading | None:
    try:
        return _READING.validate_python(json_from(OPENING, text))
    except ValidationError:
        return None


# The vision-only kit, with a reading of game memory after each screenshot. It never shows terrain.

GAMES = ("errand", "red", "blue")


class Texts(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: str
    reading_text: str
    no_reading_text: str


class ExplorerKit(VisionKit):
    def __init__(self, access: Access) -> None:
        super().__init__(access.rules, access.game, access.album)
        self._adapter, self._memory = access.adapter, access.memory
        if self._adapter is None or self._adapter.name not in GAMES:
            found = f"this game is {self._adapter.name}" if self._adapter else "this game has no referee"
            raise BadInput(
                "The explorer needs the position, text and menus from game memory, which it can read only in "
                f"Errand and the English Red and Blue, and {found}. Choose one of those, or another player."
            )
        self._read = self._adapter.read
        try:
            self._texts = validate(Texts, access.settings)
        except BadInput as error:
            raise BadInput(f"In the protocol's yardstick: {error}") from None
        if "{reading}" not in self._texts.reading_text:
            raise BadInput("The yardstick's reading_text must hold {reading}, or the player would be blind.")
        self.tools[0]["parameters"]["properties"]["buttons"]["maxItems"] = self.rules.max_buttons

    def observe(self, state: State) -> list[Part]:
        if reading := self._read(self._memory):
            text = self.say(self._texts.reading_text, reading=describe(reading))
        else:
            text = self.say(self._texts.no_reading_text)
        return [*super().observe(state), text_part(text)]


def make_kit(access: Access) -> ExplorerKit:
    return ExplorerKit(access)


HANDOFF_OPENING = '{"explorer":'
UNTRIED = (
    "Warning: the explorer is untried on a Red or Blue cartridge. It has met only dumps of Red's memory."
)


def decide(memory: Memory, now: Reading | None, temperament: int, most_buttons: int) -> Choice:
    dice = Random(f"{temperament} {memory.turns}")
    if now is None:
        return Choice("No game is under way.", ["start" if memory.turns % 4 == 1 else "a"])
    if now.mode == "busy":
        return Choice("The game is busy.", ["wait" if memory.turns % 4 else "b"])
    if now.mode == "world":
        return Planner(memory, now, temperament).choose(dice, most_buttons)
    why, buttons = respond(memory.habits, now, temperament, dice)
    return Choice(why, buttons[:most_buttons])


def memory_in(handoff: str) -> Memory:
    """Empty if the handoff is another player's, as after a fork."""
    try:
        return Memory.model_validate(json_from(HANDOFF_OPENING, handoff))
    except (ValueError, TypeError, KeyError, AttributeError):
        return Memory()


class Explorer:
    def __init__(self, temperament: int) -> None:
        self._temperament = temperament
        # Only to save going through the conversation again on each turn.
        self._digested: list[Json] = []
        self._memory = Memory()
        self._now: Reading | None = None

    def reply(self, request: Request) -> Reply:
        free = {"cost_usd": 0.0}
        if request.purpose == "handoff":
            self._digest(request.messages[:-1])
            return Reply(self._memory.model_dump_json(), receipt=free)
        self._digest(request.messages)
        most_buttons = request.tools[0]["parameters"]["properties"]["buttons"]["maxItems"]
        why, buttons = decide(self._memory, self._now, self._temperament, most_buttons)
        arguments = json.dumps({"buttons": buttons})
        call_id = f"call_{self._memory.turns}"
        return Reply(why, [{"id": call_id, "name": "press_buttons", "arguments": arguments}], receipt=free)

    def _digest(self, messages: list[Json]) -> None:
        if not self._digested or messages[: len(self._digested)] != self._digested:
            self._digested, self._now = [], None
            self._memory = memory_in(messages[0]["content"][0].get("text", ""))
        for message in messages[len(self._digested) :]:
            if message["role"] == "user":
                self._now = reading_in(message["content"][-1]["text"])
                self._memory.see(self._now)
            for call in message.get("calls", ()):
                if isinstance(arguments := parse_json(call["arguments"]), dict):
                    self._memory.did(self._now, arguments.get("buttons", []))
        self._digested = list(messages)


def make(setup: Setup) -> Explorer:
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
