"""Reads Errand's memory. It looks only at the running game, never at the generator."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Literal

from harness.consoles.base import Memory
from harness.games.engine.seeds import stamp_of
from harness.games.reading import Adapter, Direction, Ground, Member, Reading, Tile, on_game_boy_screen

MAPS = (
    "home", "hometown", "lab", "meadow", "market", "shop",
    "woods", "foothills", "lodge", "cave", "summit", "hall",
)  # fmt: skip
DIRECTIONS: tuple[Direction, ...] = ("down", "up", "left", "right")
TYPES = ("SUN", "MIST", "STONE")
MOVES = ("SUN RAY", "MIST JET", "STONE HIT")

TITLE = b"ERRAND"
TERRAIN_AT = 0xD000

# The engine's `Game` record, as in cartridges/engine/engine.h.
_GAME_AT = 0xC100
_GAME = struct.Struct("<H6B4B4B5B3s24s18s7s60s60s48s")
_STARTED = 0xE44A
_NO_SPECIES = 255
_WILD_BATTLE = 1
_OPTION_BYTES, _ACTOR_BYTES = 10, 6
Activity = Literal["busy", "world", "text", "menu"]
_ACTIVITIES: tuple[Activity, ...] = ("busy", "world", "text", "menu")

_GROUNDS: dict[int, Ground] = {0: "floor", 2: "ledge_down", 3: "floor"}
_LADDER = {
    "left_home": "Left home, past the doormat",
    "starter": "Chose a companion",
    "password_told": "Was told the password",
    "parcel": "Fetched the parcel",
    "delivered": "Delivered the parcel",
    "rival": "Beat the rival",
    "lodge_entered": "Entered the lodge",
    "lodge_left": "Left the lodge with the lamp",
    "cave_entered": "Entered the cave",
    "cave_crossed": "Crossed the cave",
    "password_given": "Gave the password",
    "badge": "Won the badge",
}


class Item(IntEnum):
    """A thing that the bag can hold."""

    TONIC = 0
    PARCEL = 1
    LAMP = 2


class Flag(IntEnum):
    """An event of the story. The flags up to BADGE are the milestones, and are never unset."""

    LEFT_HOME = 1
    STARTER = auto()
    PASSWORD_TOLD = auto()
    PARCEL = auto()
    DELIVERED = auto()
    RIVAL = auto()
    LODGE_ENTERED = auto()
    LODGE_LEFT = auto()
    CAVE_ENTERED = auto()
    CAVE_CROSSED = auto()
    PASSWORD_GIVEN = auto()
    BADGE = auto()
    SCOUT = auto()
    MINER = auto()
    PUPIL = auto()
    WRONG_WORD = auto()
    WOODS_CHEST = auto()
    CAVE_CHEST = auto()


@dataclass(frozen=True)
class Creature:
    """The player's companion or a foe."""

    species: int
    level: int
    hp: int
    max_hp: int

    @property
    def type(self) -> int:
        return self.species % len(TYPES)


@dataclass(frozen=True)
class GameState:
    """Everything that the engine's `Game` record says, which is more than a `Reading` holds."""

    activity: Activity
    map: str
    place: str
    size: tuple[int, int]
    tile: Tile
    facing: Direction
    people: tuple[Tile, ...]  # on the whole map
    own: Creature | None
    companion: str
    foe: Creature | None  # in a battle
    can_run: bool
    bag: dict[Item, int]
    flags: frozenset[Flag]
    text: str
    options: tuple[str, ...]
    cursor: int


def _string(field: bytes) -> str:
    return field.partition(b"\0")[0].decode("ascii", "replace").replace("\n", " ")


def read_state(memory: Memory) -> GameState | None:
    """Return the game's state, or None on the title screen and while one map replaces another."""
    fields = _GAME.unpack(memory(_GAME_AT, _GAME.size))
    started, activity, in_battle, area, x, y, facing = fields[:7]
    own, foe = Creature(*fields[7:11]), Creature(*fields[11:15])
    width, height, cursor, option_count, actor_count = fields[15:20]
    bag, flags, place, companion, text, options, actors = fields[20:]
    if started != _STARTED or area >= len(MAPS) or max(activity, facing) > 3 or x >= width or y >= height:
        return None
    doing = _ACTIVITIES[activity]
    offered = range(0, option_count * _OPTION_BYTES, _OPTION_BYTES) if doing == "menu" else ()
    return GameState(
        activity=doing,
        map=MAPS[area],
        place=_string(place),
        size=(width, height),
        tile=(x, y),
        facing=DIRECTIONS[facing],
        people=tuple(zip(actors[::_ACTOR_BYTES], actors[1::_ACTOR_BYTES], strict=True))[:actor_count],
        own=None if own.species == _NO_SPECIES else own,
        companion=_string(companion),
        foe=foe if in_battle else None,
        can_run=in_battle == _WILD_BATTLE,
        bag={item: bag[item] for item in Item if bag[item]},
        flags=frozenset(flag for flag in Flag if flags[flag]),
        text=_string(text) if doing in ("text", "menu") else "",
        options=tuple(_string(options[at : at + _OPTION_BYTES]) for at in offered),
        cursor=cursor,
    )


_MILESTONES = {Flag[name.upper()]: name for name in _LADDER}


def _state(memory: Memory) -> GameState | None:
    return read_state(memory) if stamp_of(memory, TITLE) else None


class Errand(Adapter):
    """The adapter for Errand."""

    name = "errand"
    version = 1
    ladder: Mapping[str, str] = _LADDER
    goal = "badge"
    starters = tuple(kind.lower() for kind in TYPES)

    def read(self, memory: Memory) -> Reading | None:
        state = _state(memory)
        if state is None:
            return None
        own = state.own
        return Reading(
            map=state.map,
            place=state.place,
            x=state.tile[0],
            y=state.tile[1],
            facing=state.facing,
            mode="battle" if state.foe else state.activity,
            people=on_game_boy_screen(state.people, state.tile),
            party=(Member(state.companion, own.level, own.hp, own.max_hp),) if own else (),
            bag=tuple((item.name, count) for item, count in state.bag.items()),
            milestones=frozenset(name for flag, name in _MILESTONES.items() if flag in state.flags),
            # Creatures' names change with the seed, so runs are compared by type.
            facts={"starter": TYPES[own.type].lower()} if own else {},
            text=state.text,
            options=state.options,
            cursor=state.cursor if state.options else None,
        )

    def terrain(self, memory: Memory) -> Mapping[Tile, Ground] | None:
        state = _state(memory)
        if state is None or state.foe:
            return None
        width, height = state.size
        cells = memory(TERRAIN_AT, min(width * height, 0x1000))
        if len(cells) < width * height:
            return None

        def ground(x: int, y: int) -> Ground:
            inside = 0 <= x < width and 0 <= y < height
            return _GROUNDS.get(cells[y * width + x], "wall") if inside else "wall"

        left, top = state.tile[0] - 4, state.tile[1] - 4
        return {(x, y): ground(x, y) for y in range(top, top + 9) for x in range(left, left + 10)}
