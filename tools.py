"""Defines what the model is shown and what it can do: one screenshot, the notebook, and two tools."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, Protocol, TypedDict

from PIL.Image import Image, Resampling

from prompts import Rules

Json = dict[str, Any]
# {"type": "text", "text": ...} or {"type": "image", "frame": hash, "scale": n}. A text part that
# quotes the notebook also has "notes": [version, start, end], so the log can store it by reference.
Part = Json

# The approximate count of tokens, which is within about 25% of real tokenizers on prose.
TOKEN = re.compile(r"[A-Za-z]{1,7}|[0-9]{1,3}|[!-/:-@\[-`{-~]{1,3}|[\x80-\u07ff]{1,3}|[ \n]{2,16}|[^ ]")


class Call(TypedDict):
    """A tool call that a model made."""

    id: str
    name: str
    arguments: str  # as the model wrote them, so perhaps not JSON


@dataclass
class Result:
    """The answer to a tool call."""

    text: str
    ok: bool = True
    details: Json = field(default_factory=dict)  # for the log; the model sees only the text


@dataclass
class State:
    """Everything that the loop remembers, held as plain JSON values."""

    turn: int = 0  # turns finished
    messages: list[Json] = field(default_factory=list)
    conversation_turns: int = 0  # turns since the last handoff
    handoff: str = ""
    notes: str = ""
    notes_version: int = 0
    pressed: list[str] = field(default_factory=list)  # the buttons pressed in this turn
    idle_turns: int = 0  # turns in a row with no valid call
    history_in_doubt: bool = False  # no history has been accepted since an unexplained rejection
    kit: Json = field(default_factory=dict)  # whatever else a kit must keep
    handoff_cut: bool = False  # the handoff was cut to fit its limit


class Game(Protocol):
    """A game as the loop sees it. It gives no access to memory, so the loop cannot leak any."""

    @property
    def buttons(self) -> tuple[str, ...]: ...
    def press(self, button: str) -> None: ...
    def screen(self) -> Image: ...


class Album(Protocol):
    """A store of pictures by their hash, which lets the state stay plain JSON."""

    def keep(self, image: Image) -> str: ...
    def get(self, frame: str) -> Image: ...


class Refused(Exception):
    """An error for a tool call that does nothing at all. Its text goes to the model."""

    def __init__(self, text: str, **details: object) -> None:
        super().__init__(text)
        self.details = details


def count_tokens(text: str) -> int:
    """Return the length of `text` in approximate tokens."""
    return sum(1 for _ in TOKEN.finditer(text))


def first_tokens(text: str, limit: int | None) -> str:
    """Return `text` cut to `limit` approximate tokens, or whole if `limit` is None."""
    excess = None if limit is None else next(islice(TOKEN.finditer(text), limit, None), None)
    return text[: excess.start()] if excess else text


class Tokenizer(NamedTuple):
    """A protocol's measure of text, to which every model is held alike."""

    count: Callable[[str], int] = count_tokens
    cut: Callable[[str, int | None], str] = first_tokens


def text_part(text: str) -> Part:
    return {"type": "text", "text": text}


def schema(name: str, description: str, **arguments: Json) -> Json:
    """Return the definition of a tool whose `arguments` are all required."""
    parameters = {"type": "object", "properties": arguments, "required": list(arguments)}
    return {"name": name, "description": description, "parameters": parameters}


def parse_json(text: str) -> object:
    """Return the value of JSON text, or None if it is invalid, ambiguous or unfit to send back."""

    def without_repeats(pairs: list[tuple[str, object]]) -> Json:
        if len(dict(pairs)) < len(pairs):
            raise ValueError("repeated key")
        return dict(pairs)

    try:
        value = json.loads(text, object_pairs_hook=without_repeats)
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return None
    return value


def quoted(word: str) -> str:
    """Return the start of a model's word in quotes, for use in an error message."""
    return json.dumps(word[:40], ensure_ascii=False)


class VisionKit:
    """The vision-only way to play: a screenshot, the notebook, and the two tools."""

    def __init__(self, rules: Rules, game: Game, album: Album, tokenizer: Tokenizer | None = None) -> None:
        self.rules, self.game, self.album, self.tokenizer = rules, game, album, tokenizer or Tokenizer()
        self.buttons = list(game.buttons)
        self.system = self.say(rules.system_prompt)
        button = {"type": "string", "enum": self.buttons}
        buttons = {"type": "array", "items": button, "description": self.say(rules.press_argument)}
        self.tools = [schema("press_buttons", self.say(rules.press_description), buttons=buttons)]
        self.handlers = {"press_buttons": self.press_buttons}
        self.notes_tools = [] if rules.notes_shown == "never" else ["update_notes"]
        if self.notes_tools:
            notes = {"type": "string", "description": self.say(rules.notes_argument)}
            self.tools.append(schema("update_notes", self.say(rules.notes_description), notes=notes))
            self.handlers["update_notes"] = self.update_notes

    def say(self, template: str, **values: object) -> str:
        """Return `template` with the button names, the rules' numbers and `values` filled in."""
        return self.rules.say(template, buttons=", ".join(self.buttons), **values)

    def sizes(self, text: str) -> Json:
        """Return the {size} of a text and the {room} that it leaves in the notebook, if they are told."""
        if not self.rules.sizes_told:
            return {}
        size = self.tokenizer.count(text)
        return {"size": size, "room": max(self.rules.notes_budget - size, 0)}

    def observe(self, state: State) -> list[Part]:
        """Return what this turn shows: the notebook, if it is due, and the screen."""
        notebook = [self.notes_part(state)] if self.notes_due(state) else []
        return [*notebook, text_part(self.say(self.rules.screen_text)), self.image_part(self.game.screen())]

    def notes_due(self, state: State) -> bool:
        """Return True if the rules call for the notebook to be shown in this turn."""
        if self.rules.notes_shown != "on_change":
            return self.rules.notes_shown == "every_turn"
        parts = (part for message in state.messages for part in message.get("content", ()))
        return not any("notes" in part and part["notes"][0] == state.notes_version for part in parts)

    def notes_part(self, state: State) -> Part:
        """Return the text part that shows the notebook."""
        template = self.rules.notes_text if state.notes else self.rules.notes_empty_text
        sizes = self.sizes(state.notes)
        start = len(self.say(template.partition("{notes}")[0], **sizes))
        where = [state.notes_version, start, start + len(state.notes)]
        return text_part(self.say(template, notes=state.notes, **sizes)) | {"notes": where}

    def image_part(self, image: Image) -> Part:
        """Keep `image` in the album, and return the part that stands for it."""
        return {"type": "image", "frame": self.album.keep(image), "scale": self.rules.image_scale}

    def picture(self, part: Part) -> Image:
        """Return the enlarged picture that an image part stands for."""
        frame = self.album.get(part["frame"])
        return frame.resize((frame.width * part["scale"], frame.height * part["scale"]), Resampling.NEAREST)

    def call(self, state: State, call: Call) -> Result:
        """Run a tool call and return its result. A refused call changes nothing."""
        try:
            if call["name"] not in self.handlers:
                tool, tools = quoted(call["name"]), ", ".join(self.handlers)
                raise Refused(self.say(self.rules.unknown_tool_error, tool=tool, tools=tools))
            return self.handlers[call["name"]](state, call["arguments"])
        except Refused as refusal:
            return Result(str(refusal), ok=False, details=refusal.details)

    def only_argument(self, arguments: str, key: str) -> object:
        """Return the value of a call's one argument, `key`, or raise Refused."""
        value = parse_json(arguments)
        if isinstance(value, str):  # the JSON was encoded twice
            value = parse_json(value)
        if isinstance(value, list):  # the model sent the list without its key
            return value
        # A further key, such as "repeat", may change the meaning, so it is never passed over.
        if not isinstance(value, dict) or list(value) != [key]:
            error = self.rules.unclosed_call_error if self.rules.calls_as_text else self.rules.arguments_error
            raise Refused(self.say(error, key=key))
        return value[key]

    def press_buttons(self, state: State, arguments: str) -> Result:
        """Press the buttons in order, or none of them if any is unknown or over the turn's limit."""
        asked = self.only_argument(arguments, "buttons")
        if isinstance(asked, str):  # '["up", "a"]', "up, a" and "up" each have one reading
            asked = parse_json(asked) or asked.replace(",", " ").split()
        if not asked or not isinstance(asked, list) or not all(isinstance(name, str) for name in asked):
            raise Refused(self.say(self.rules.buttons_type_error))
        buttons = [name.strip().lower() for name in asked]
        for name, button in zip(asked, buttons, strict=True):
            if button not in self.buttons:
                raise Refused(self.say(self.rules.unknown_button_error, button=quoted(name)))
        count = len(state.pressed) + len(buttons)
        if count > self.rules.max_buttons:
            raise Refused(self.say(self.rules.too_many_buttons_error, count=count))
        for button in buttons:
            state.pressed.append(button)
            self.game.press(button)
        return Result(self.say(self.rules.pressed_result, pressed=", ".join(buttons)))

    def update_notes(self, state: State, arguments: str) -> Result:
        """Replace the whole notebook, unless the new text is over the limit."""
        notes = self.only_argument(arguments, "notes")
        if not isinstance(notes, str):
            raise Refused(self.say(self.rules.notes_type_error))
        self.store_notes(state, notes, self.rules.notes_limit)
        return Result(self.say(self.rules.notes_result, **self.sizes(notes)))

    def store_notes(self, state: State, notes: str, limit: int) -> int:
        """Make `notes` the new notebook and return its size, or raise Refused if that is over `limit`."""
        size = self.tokenizer.count(notes)
        if size > limit:
            raise Refused(self.say(self.rules.notes_size_error, size=size), tokens=size, chars=len(notes))
        state.notes = notes
        state.notes_version += 1
        return size
