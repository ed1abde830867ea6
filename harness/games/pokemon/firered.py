"""FireRed and LeafGreen. Addresses are from the public decompilation, and from tools for Japanese ROMs."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from harness.consoles.base import Memory
from harness.games.pokemon.firered_places import place
from harness.games.pokemon.ladder import BADGES, GOAL, LADDER, TOWNS
from harness.games.reading import Direction, Ground, Mode, Reading, Tile


@dataclass(frozen=True)
class Layout:
    pointers: int  # to save blocks 1 and 2, which move about
    main: int
    party_count: int
    objects: int  # the player's avatar follows them
    recap: int


US = Layout(0x03005008, 0x030030F0, 0x02024029, 0x02036E38, 0x0203ADFA)
JAPAN = Layout(0x03005048, 0x03003130, 0x02023F89, 0x02036D6C, 0x0203AD72)
JAPAN_REVISED = replace(JAPAN, pointers=0x03004FA8, main=0x03003090)
SWITCH = Layout(0x030042D8, 0x03002380, 0x02024025, 0x02036E34, 0x0203ADF6)

_BLOCK_ADDRESSES, _BLOCK_DISTANCE = range(0x02000000, 0x0203C000, 4), 0xFA4
_MONEY, _FLAGS, _FLAG_BYTES, _VARS = 0x290, 0xEE0, 0x120, 0x1000  # in block 1
_KEY = 0xF20  # in block 2
_STARTER_VAR, _PARCEL_VAR = 0x31, 0x57
_BATTLE_FLAGS, _IN_BATTLE = 0x439, 2
_RECAP_PLAYING = (2, 3)
_MONEY_LIMIT = 9_999_999  # the game stops at a tenth of this, and some hacks do not
_GROUP_LIMIT, _SIZE_LIMIT, _PARTY_LIMIT = 64, 512, 6
_HALL_OF_FAME = (1, 80)
_OBJECT = struct.Struct("<BB14xhh4xB11x")  # in use, looks, x, y, directions
_OBJECT_BYTES, _INVISIBLE, _MAP_BORDER, _MID_STEP = 16 * _OBJECT.size, 0x20, 7, 1
_FACINGS: dict[int, Direction] = {1: "down", 2: "up", 3: "left", 4: "right"}
_STARTERS = {0: "bulbasaur", 1: "squirtle", 2: "charmander"}
_MILESTONE_FLAGS = {
    "starter": 0x828,
    "pokedex": 0x829,
    "fossil": 0x232,
    "ss_ticket": 0x234,
    "hm01": 0x237,
    "hall_of_fame": 0x82C,
    **{name: flag for flag, name in enumerate(BADGES, 0x820)},
    # The town map's record of the places seen.
    **{name: flag for flag, name in enumerate(TOWNS, 0x890)},
    "viridian_forest": 0x8A4,
    "mt_moon": 0x8A5,
    "ss_anne": 0x8A6,
    "victory_road": 0x8AA,
    "rocket_hideout": 0x8AB,
    "silph_co": 0x8AC,
    "pokemon_mansion": 0x8AD,
    "safari_zone": 0x8AE,
    "rock_tunnel": 0x8B0,
    "pokemon_tower": 0x8B2,
}


class FireRed:
    version = 1
    ladder = LADDER
    goal = GOAL
    player_at = (112, 72)

    def __init__(self, name: str, *layouts: Layout) -> None:
        """One layout for each revision. Memory makes sense under one at most."""
        self.name, self.layouts = name, layouts

    def read(self, memory: Memory) -> Reading | None:
        for layout in self.layouts:
            if block := _sound_block(memory, layout):
                return self._read(memory, layout, block)
        return None

    def _read(self, memory: Memory, at: Layout, block: int) -> Reading | None:
        x, y, group, number = struct.unpack("<hhBB", memory(block, 6))
        in_world = (group, number) != (0, 0) and group < _GROUP_LIMIT and max(abs(x), abs(y)) < _SIZE_LIMIT
        if not in_world or memory(at.party_count, 1)[0] > _PARTY_LIMIT:
            return None

        reached = _flagged(memory(block + _FLAGS, _FLAG_BYTES))
        if _variable(memory, block, _PARCEL_VAR):
            reached |= {"parcel"}
        if (group, number) == _HALL_OF_FAME:
            reached |= {"hall_of_fame"}
        starter = _STARTERS.get(_variable(memory, block, _STARTER_VAR)) if "starter" in reached else None

        objects = dict(enumerate(_OBJECT.iter_unpack(memory(at.objects, _OBJECT_BYTES))))
        step, _, own_index = memory(at.objects + _OBJECT_BYTES + 3, 3)
        own = objects.pop(own_index, None)
        battle = memory(at.main + _BATTLE_FLAGS, 1)[0] & _IN_BATTLE
        mode: Mode = "battle" if battle else "busy" if step == _MID_STEP else "world"
        others = (
            (column - _MAP_BORDER, row - _MAP_BORDER)
            for in_use, looks, column, row, _ in objects.values()
            if in_use & 1 and not looks & _INVISIBLE and not battle
        )
        return Reading(
            map=f"{group}.{number}",
            place=place(group, number),
            x=x,
            y=y,
            facing=_FACINGS.get(own[-1] & 0xF) if own else None,
            mode=mode,
            people=tuple(
                (column, row) for column, row in others if abs(column - x) <= 7 and abs(row - y) <= 5
            ),
            milestones=reached,
            facts={"starter": starter} if starter else {},
        )

    def terrain(self, memory: Memory) -> Mapping[Tile, Ground] | None:
        return None


def _sound_block(memory: Memory, at: Layout) -> int | None:
    """The address of save block 1, if it holds the game that is being played."""
    # The first callback is unset until the world is entered, though the title screen has loaded a save.
    # The second is taken away while the blocks move.
    field_callback, frame_callback = struct.unpack("<I8xI", memory(at.main, 16))
    if not field_callback or not frame_callback or memory(at.recap, 1)[0] in _RECAP_PLAYING:
        return None
    first, second = struct.unpack("<II", memory(at.pointers, 8))
    if second not in _BLOCK_ADDRESSES or first - second != _BLOCK_DISTANCE:
        return None
    # Money is stored under a key in the other block, so it shows when the two do not belong together.
    money = _number(memory(first + _MONEY, 4)) ^ _number(memory(second + _KEY, 4))
    return int(first) if money <= _MONEY_LIMIT else None


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def _variable(memory: Memory, block: int, index: int) -> int:
    return _number(memory(block + _VARS + 2 * index, 2))


@lru_cache(maxsize=8)
def _flagged(flags: bytes) -> frozenset[str]:
    bits = _number(flags)
    return frozenset(name for name, flag in _MILESTONE_FLAGS.items() if bits >> flag & 1)
