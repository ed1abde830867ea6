"""Plays a fixed script of replies on a toy console, and hashes it to pin the loop and the button timing.

Each frozen protocol stores this hash, so nothing that this file feeds the loop may ever change. A yardstick
plays it through its own kit, after some turns in a toy world.
"""

import hashlib
import itertools
import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from PIL import Image
from PIL.Image import Resampling

from harness.backends.base import request_hash
from harness.backends.text_calls import as_heard, as_sent
from harness.consoles.base import Memory
from harness.consoles.pad import Pad, timing_of
from harness.errors import BadInput
from harness.games.reading import Adapter, Direction, Ground, Member, Mode, Reading, Tile
from harness.loop import Call, Game, Reply, Request, Rules, State, play
from harness.protocols import Protocol, frozen, load_protocol
from harness.runlog.frames import FrameStore, frame_hash
from harness.session.approval import needs_to_replay, require
from harness.yardsticks.kits import Access, make_kit

# These keep a rehearsal short under a protocol with very large limits.
LONGEST_CONVERSATION = 100
LONGEST_NOTES = 8000
_REHEARSED: dict[str, str] = {}  # rehearsal hashes, by the protocol's fingerprint

# The toy world's map. T opens text, B a battle, C a scene that passes and E one that only A ends.
# P is a person, X a barrier that looks like floor, S a slide two tiles up, and D a door to the other map.
_ROWS = (
    "##########",
    "#.#.C....#",
    "###.B.P..#",
    "#P..T....#",
    "#.#.....S#",
    "###.vv#..#",
    "#.<...X..#",
    "#E..>...D#",
    "##########",
)
_START = (4, 4)
_GROUNDS: dict[str, Ground] = {"#": "wall", "v": "ledge_down", "<": "ledge_left", ">": "ledge_right"}
_EVENTS: dict[str, Mode] = {"T": "text", "B": "battle", "C": "busy", "E": "busy"}
_STEPS: dict[Direction, Tile] = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}


def _cell(x: int, y: int) -> str:
    return _ROWS[y][x] if 0 <= y < len(_ROWS) and 0 <= x < len(_ROWS[y]) else "#"


class _ToyWorld(Adapter):
    """A tiny game that is its own adapter, for rehearsing a kit that reads game memory.

    It passes each press on to `pad`, and shows the pad's picture at a Game Boy's size.
    """

    name = "errand"
    version = 1
    ladder: Mapping[str, str] = {"starter": "Chose a companion", "badge": "Won the badge"}
    goal = "badge"
    player_at = (64, 64)

    def __init__(self, pad: Game) -> None:
        self.buttons = pad.buttons
        self._pad = pad
        self._mode: Mode | None = None  # None until the first press
        self._facing: Direction = "down"
        self._tile = _START
        self._indoors = self._has_fought = False

    def screen(self) -> Image.Image:
        return self._pad.screen().resize((160, 144), Resampling.NEAREST)

    def press(self, button: str) -> None:
        self._pad.press(button)
        self._has_fought |= self._mode == "battle"
        scene_passes = self._mode == "busy" and _cell(*self._tile) == "C"
        if self._mode is None or button in ("a", "b") or scene_passes:
            self._mode = "world"
        elif self._mode == "world" and button == "start":
            self._mode = "menu"
        elif self._mode == "world" and button in _STEPS:
            self._walk(button)

    def _walk(self, direction: Direction) -> None:
        self._facing = direction
        (x, y), (right, down) = self._tile, _STEPS[direction]
        reach = 2 if _GROUNDS.get(_cell(x + right, y + down)) == f"ledge_{direction}" else 1
        x, y = x + reach * right, y + reach * down
        cell = _cell(x, y)
        if cell in _GROUNDS or cell in "PX":
            return
        self._tile = {"S": (x, y - 2), "D": _START}.get(cell, (x, y))
        self._indoors ^= cell == "D"
        self._mode = _EVENTS.get(cell, "world")

    def read(self, memory: Memory) -> Reading | None:
        if self._mode is None:
            return None
        in_menu, won = self._mode == "menu", self._has_fought
        return Reading(
            map="hut" if self._indoors else "yard",
            place="Toy {hut}" if self._indoors else "Toy Yard",
            x=self._tile[0],
            y=self._tile[1],
            facing=None if self._mode == "battle" else self._facing,
            mode=self._mode,
            people=tuple(tile for tile in self._on_screen() if _cell(*tile) == "P"),
            party=(Member("Pip", 5, 12, 20), Member("Élan", 17, 0, 48)) if won else (),
            bag=(("Tonic", 3), ("Lamp", 1)) if won else (),
            milestones=frozenset(self.ladder if won else ()),
            facts={"starter": "pip"} if won else {},
            text="Mind the step!" if self._mode == "text" else "",
            options=("BAG", "EXIT") if in_menu else (),
            cursor=1 if in_menu else None,
        )

    def terrain(self, memory: Memory) -> Mapping[Tile, Ground] | None:
        if self._mode in (None, "battle"):
            return None
        return {tile: _GROUNDS.get(_cell(*tile), "floor") for tile in self._on_screen()}

    def _on_screen(self) -> list[Tile]:
        x, y = self._tile
        return [(column, row) for row in range(y - 4, y + 5) for column in range(x - 4, x + 6)]


class _ToyConsole:
    """A console on which each button starts a scene that tests another part of the settle rule."""

    buttons: tuple[str, ...] = ("a", "b", "start", "select", "up", "down", "left", "right")
    emulator = "toy"

    def __init__(self) -> None:
        self._frame = self._pressed_at = 0
        self._scene = ""
        self._inputs = hashlib.sha256()

    def align(self) -> None:
        """Do nothing, since no state is ever loaded into this console."""

    def run(self, frames: int, held: str | None = None) -> None:
        self._inputs.update(f"{held},".encode() * frames)
        self._frame += frames
        if held:
            self._scene, self._pressed_at = held, self._frame

    def screen(self) -> Image.Image:
        since = self._frame - self._pressed_at
        if self._scene == "start" and since < 100:
            return Image.new("RGB", (32, 16))
        if self._scene == "up" and since < 40:  # a flash
            return Image.frombytes("RGB", (32, 16), bytes([0, 0, 0, 255, 255, since // 4 % 2]) * 256)
        shades = {
            "a": (min(since // 6, 9) + (since > 120), since // 8 % 3),  # typing with a pause, beside a loop
            "b": (since % 256, since // 256),  # never at rest
            "select": (since // 4 % 3, since // 4 % 5),  # two loops of different lengths
            "down": (int(since > 14), 0),  # a late change, still in time to be seen
            "left": (int(since > 30), 0),  # a change that comes too late to be seen
        }.get(self._scene, (min(since, 8), 0))
        image = Image.new("RGB", (32, 16), (255, 255, 255))
        image.putpixel((0, 0), (shades[0], 0, 0))
        image.putpixel((24, 8), (0, shades[1] % 256, 0))
        return image

    def pixels(self) -> bytes:
        return self.screen().tobytes()

    def read(self, address: int, length: int) -> bytes:
        return bytes(length)

    def save_state(self) -> bytes:
        return self._inputs.digest()

    def load_state(self, state: bytes) -> None:
        raise BadInput("The toy console has no states.")

    def close(self) -> None:
        """Do nothing, since there is nothing to free."""


def _calls(*calls: tuple[str, object]) -> Reply:
    made: list[Call] = [
        {"id": f"call_{i}", "name": name, "arguments": value if isinstance(value, str) else json.dumps(value)}
        for i, (name, value) in enumerate(calls)
    ]
    return Reply("Here goes.", made, "Let me think.", {"signature": "abc"})


def _press(buttons: object) -> tuple[str, object]:
    return "press_buttons", {"buttons": buttons}


def _write(notes: object) -> tuple[str, object]:
    return "update_notes", {"notes": notes}


def _turn_replies(rules: Rules) -> list[Reply]:
    """Return one of every kind of reply that the loop has a rule for."""
    return [
        _calls(_press(["a", "B", " start", "select", "down", "left", "wait"])),
        _calls(_write("Gate {notes} → 北の町\n  [x] naïve 12345"), _press(["up"])),
        _calls(
            _press("up, right"), _press('["a"]'), ("press_buttons", ["up"]), ("press_buttons", '"[\\"up\\"]"')
        ),
        _calls(
            _press(["up", "jump"]), _press([]), _press(7), _press([["a"]]), ("fly away", {}), _write(["a"])
        ),
        _calls(
            ("press_buttons", '{"buttons": ["up", "le'), ("press_buttons", {"buttons": ["a"], "repeat": 2})
        ),
        _calls(("press_buttons", '{"buttons": ["a"], "buttons": ["b"]}'), _press(["up"])),
        _calls(_press(["up"] * min(rules.max_buttons, 100)), _press(["up"])),
        *[Reply(reasoning="Only thoughts.")] * (rules.empty_retries + 2),
        _calls(_write("word " * min(rules.notes_limit, LONGEST_NOTES))),
        _calls(
            _write("wordiest 1234 ...! привет 町\n\n" * min(rules.notes_limit, LONGEST_NOTES)), _write("")
        ),
        Reply(rejected="too_large"),
        Reply(rejected="unexplained"),
        _calls(_write("Second thoughts."), _press(["right"])),
        Reply(rejected="unexplained"),
        Reply(rejected="unexplained"),
        *[Reply("No call.")] * min(rules.idle_limit + 1, LONGEST_CONVERSATION),
    ]


def _yardstick_replies(protocol: Protocol) -> list[Reply]:
    """Return replies that take a yardstick's kit through each mode of the toy world."""
    tour = (["a"], ["start"], ["b", "up"], ["a", "up"], ["a", "up"], ["wait"])
    replies = [_calls(_press(buttons)) for buttons in tour] if protocol.yardstick else []
    return replies + (_assisted_replies(protocol.rules) if protocol.yardstick == "assisted" else [])


def _know(action: str, section: str, text: str | None = None) -> tuple[str, object]:
    return "update_knowledge_base", {"action": action, "section": section, "text": text}


def _section_replies(rules: Rules) -> list[Reply]:
    """Return replies that reach the answers of a notebook in sections."""
    return [
        _calls(_know("add", "Gate", "{text} → 北の町\n## . ##"), _know(" ADD", "## To  do", "\nRest.\n")),
        _calls(_know("add", "gate", "Again."), _know("edit", "Wall", "High."), _know("read", "Gate")),
        _calls(
            _know("add", "Empty"),
            _know("add", " ", "No name."),
            _know("add", "Big", "word " * min(rules.notes_limit, LONGEST_NOTES)),
        ),
    ]


def _design_replies(rules: Rules) -> list[Reply]:
    """Return replies that reach every answer of a built-in notebook design other than `rewrite`."""
    texts = ("{size} 北\n", "# Next", " ", 7, "word " * min(rules.notes_limit, LONGEST_NOTES))
    edits = _know("edit", "GATE", "# Shut"), _know("add", "C#", "Odd."), _know("delete", "To do")
    return {
        "append": [_calls(*(("append_notes", {"text": text}) for text in texts))],
        "sections": [*_section_replies(rules), _calls(*edits)],
    }.get(rules.notebook, [])


def _assisted_replies(rules: Rules) -> list[Reply]:
    """Return replies that reach every end of a walk, and every answer of the knowledge base."""

    def go(x: object, y: object) -> tuple[str, object]:
        return "navigate_to", {"x": x, "y": y}

    return [
        *_section_replies(rules),
        _calls(
            _know("edit", "GATE", "Shut."), _know("delete", "To do"), go("left", 1), ("navigate_to", [4, 1])
        ),
        _calls(go(4, 1), go(0, 0), go(6, 2), go(4, 5), go(4, 7), go(1, 1), go(1, 4)),
        _calls(go("4", 2.0), go(5, 1), _press(["a"]), go(4, 3), _press(["a"]), go(4, 6), go(7, 6)),
        _calls(go(6, 6)),
        _calls(go(8, 4), go(4, 1)),
        _calls(go(5, 1), go(5, 4), go(3, 4), go(3, 6), go(1, 6), go(1, 7), _press(["a"]), go(5, 7)),
        _calls(go(8, 7), _press(["b"] * min(rules.max_buttons - 4, 100)), go(7, 4)),
    ]


def _handoff_replies() -> list[Reply]:
    """Return one of every kind of answer to the request for a handoff."""
    return [
        Reply(rejected="too_large"),
        Reply("The {handoff} so far.", _calls(_press(["a"])).calls),
        Reply(calls=_calls(_press(["a"])).calls),
        Reply(" \n"),
        Reply(),
        Reply("Said with the tools off."),
    ]


def _bounded_replies(rules: Rules) -> list[Reply]:
    """Return replies that reach every outcome of a bounded handoff or a last rewrite of the notes."""
    if rules.handoff_written and rules.handoff_limit is None and not rules.handoff_screen:
        return []
    fits = "word " * min(rules.handoff_limit or 1, LONGEST_NOTES)
    too_many = _write("町" * (min(rules.notes_limit, LONGEST_NOTES) + 1))
    return [
        Reply(fits),
        Reply(fits + "Over.", _calls(_press(["a"]), too_many).calls),
        Reply("Shorter.", _calls(_write("Just in time.")).calls),
        *[Reply("町 {size} " + fits, _calls(too_many).calls)] * 2,
        Reply(),
        Reply(),
        Reply("First. " + fits, _calls(too_many).calls),
        Reply(rejected="too_large"),
        _calls(_write("The last word."), _press(["b"])),
    ]


def _text_replies(rules: Rules) -> list[Reply]:
    """Return every form of a call written as text, and of text that only looks like one."""
    texts = [
        "Go.\n<press_buttons>up, A\n b</press_buttons><update_notes>\n{notes} 北\n</update_notes>",
        '<PRESS_BUTTONS>["left"]</press_buttons> <press_buttons></press_buttons>',
        "<press_buttons>up x3</press_buttons>",
        "I use <press_buttons> so: <press_buttons>down</press_buttons><update_notes>Cut o",
        "<update_notes>Not <press_buttons>a</press_buttons> yet.</update_notes>",
        "<think><press_buttons>a</press_buttons></think><press_buttons>b</press_buttons>",
        '<tool_call>{"name": "press_buttons", "arguments": {"buttons": ["a"]}}</tool_call>',
    ]
    return [Reply(text) for text in texts] if rules.calls_as_text else []


class _ScriptedModel:
    """A model that gives the scripted replies in order, and hashes every request that it gets."""

    def __init__(self, protocol: Protocol) -> None:
        self.heard = hashlib.sha256()
        self._rules = rules = protocol.rules
        bounded = _bounded_replies(rules)
        clearings = [_calls(_press(["down"])), Reply(rejected="too_large")] * len(bounded)
        turns = _yardstick_replies(protocol) + _design_replies(rules) + _text_replies(rules)
        turns += clearings + _turn_replies(rules)
        self.script_length = len(turns)
        self._replies = {
            "turn": itertools.chain(turns, itertools.repeat(_calls(_press(["right"])))),
            "handoff": itertools.chain(bounded, _handoff_replies(), itertools.repeat(Reply("All is well."))),
        }

    def reply(self, request: Request) -> Reply:
        request = as_sent(self._rules, request)
        newest = [part for part in request.messages[-1]["content"] if part["type"] == "image"]
        pictures = [frame_hash(request.picture(part)) for part in newest]
        self.heard.update(json.dumps([request_hash(request), request.history_edited, pictures]).encode())
        return as_heard(self._rules, next(self._replies[request.purpose]), request)


def rehearse(protocol: Protocol) -> str:
    """Play the script of replies under `protocol`, and return the hash of its requests and presses."""
    require(needs_to_replay({}, protocol))
    rules, console = protocol.rules, _ToyConsole()
    pad, model = Pad(console, timing_of(rules)), _ScriptedModel(protocol)
    pad.power_on(3)
    world = _ToyWorld(pad)
    kit = make_kit(
        Access(protocol, world if protocol.yardstick else pad, FrameStore(Path()), world, console.read)
    )
    last_turn = model.script_length + min(rules.handoff_every, LONGEST_CONVERSATION)
    for event in play(rules, State(), model, kit):
        if event["type"] == "halt":
            model.heard.update(event["reason"].encode())
        if event["type"] == "turn" and event["turn"] == last_turn:
            break
    return hashlib.sha256(model.heard.digest() + console.save_state()).hexdigest()


def as_played_here(protocol: Protocol) -> Protocol:
    """Return `protocol` with the rehearsal hash that the installed loop gives it."""
    if protocol.fingerprint not in _REHEARSED:
        _REHEARSED[protocol.fingerprint] = rehearse(protocol)
    return replace(protocol, rehearsal=_REHEARSED[protocol.fingerprint])


def verify_frozen(name: str) -> str | None:
    """Return what is wrong with a frozen protocol in this install, or None if it plays as it did."""
    try:
        protocol = load_protocol(name)
        played = rehearse(protocol)
    except BadInput as error:
        return str(error)
    if played != frozen()[name].get("rehearsal"):
        kit = f", the {protocol.yardstick} kit" if protocol.yardstick else ""
        return (
            f"{name} no longer plays as it did when it was frozen: agent.py, tools.py{kit} or the button "
            f"timing has changed. Undo that, or install the tag frozen-protocol-{name}."
        )
    return None
