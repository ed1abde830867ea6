"""A tiny game that is its own adapter, for the rehearsal of a kit that reads memory.

Frozen yardstick protocols store a hash of it being played, so how it behaves may never change.
"""

from collections.abc import Mapping

from PIL.Image import Image, Resampling

from harness.consoles.base import Memory
from harness.games.reading import Direction, Ground, Member, Mode, Reading, Tile
from harness.loop import Game

# T opens text, B a battle, C a scene that passes and E one that only A ends. P is a person,
# X a barrier that looks like floor, S a slide two tiles up, and D a door to the other map.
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


class ToyWorld:
    """Passes each press on to `pad`, whose picture it shows at a Game Boy's size."""

    name = "errand"
    version = 1
    ladder: Mapping[str, str] = {"starter": "Chose a companion", "badge": "Won the badge"}
    goal = "badge"
    player_at = (64, 64)

    def __init__(self, pad: Game) -> None:
        self.buttons = pad.buttons
        self._pad = pad
        self._mode: Mode | None = None  # until the first press
        self._facing: Direction = "down"
        self._tile = _START
        self._indoors = self._has_fought = False

    def screen(self) -> Image:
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
