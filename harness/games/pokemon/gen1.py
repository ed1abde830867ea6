"""Red, Green, Blue and Yellow. Addresses are from the symbol files of the games' public disassemblies."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass, replace

from harness.consoles.base import Memory
from harness.consoles.headers import GB_BANK
from harness.games.pokemon import gen1_screen as screen
from harness.games.pokemon.gen1_names import ITEMS, PLACES, SPECIES
from harness.games.pokemon.gen1_story import EVENT_BYTES, milestones
from harness.games.pokemon.ladder import GOAL, LADDER, TOWNS
from harness.games.reading import Direction, Ground, Member, Mode, Reading, Tile


@dataclass(frozen=True)
class Layout:
    ignored_buttons: int
    font_loaded: int  # the step counter follows it
    in_battle: int
    party: int
    bag: int  # the money follows it
    map: int  # the rest of the saved game lies at fixed distances from it
    english: bool
    yellow: bool = False


RED = Layout(0xCD6B, 0xCFC4, 0xD057, 0xD163, 0xD31D, 0xD35E, english=True)
YELLOW = Layout(0xCD6B, 0xCFC3, 0xD056, 0xD162, 0xD31C, 0xD35D, english=True, yellow=True)
RED_JP = Layout(0xCD66, 0xCFAB, 0xD034, 0xD123, 0xD2A1, 0xD2DD, english=False)
YELLOW_JP = replace(RED_JP, yellow=True)

# The same in every release.
_SPRITES, _SPRITE_PLACES, _TILES = 0xC100, 0xC200, 0xC3A0
# Distances from Layout.map.
_BADGES, _WARPS, _WALKABLE_LIST, _HALL_OF_FAME_TEAMS = -8, 0x50, 0x1D2, 0x244
_STORY = 0x3AD
# Distances from the towns visited, with which the story begins.
_STARTER, _SCRIPT_FLAGS, _CLOCK_FLAGS, _MOVEMENT_FLAGS, _WARPED_FROM, _EVENTS = 12, 37, 39, 43, 49, 60

_MAP_HEADER = struct.Struct("<B2xBB2xBxBBB")  # map, y, x, last outdoor map, tileset, height, width
_MEMBER = struct.Struct(">BH30xBH8x")  # species, HP, level, maximum HP
_END = _OUTSIDE = _OFF_SCREEN = _ALL_BUTTONS = 0xFF
_PARTY_LIMIT, _BAG_LIMIT, _WARP_LIMIT, _TILESETS = 6, 20, 32, 25
_BATTLE_STATES = (0, 1, 2, 0xFF)
_SCRIPTED, _JUMPING_OR_SPINNING = 0xA0, 0xC0
_FACINGS: dict[int, Direction] = {0: "down", 4: "up", 8: "left", 12: "right"}


class Gen1:
    version = 1
    ladder = LADDER
    goal = GOAL
    player_at = (64, 64)
    logs_party = True

    def __init__(self, name: str, layout: Layout) -> None:
        self.name, self.layout = name, layout
        self.starters = ("pikachu",) if layout.yellow else ("bulbasaur", "squirtle", "charmander")

    def read(self, memory: Memory) -> Reading | None:
        at = self.layout
        story = memory(at.map + _STORY, _EVENTS + EVENT_BYTES)
        towns = int.from_bytes(story[:2], "little")
        number, y, x, outside, tileset, height, width = _MAP_HEADER.unpack(memory(at.map, _MAP_HEADER.size))
        # The clock's flag alone will not do: a battery save leaves it set through Oak's speech,
        # when no map has been loaded. The tileset's top bit marks a save that was just read.
        under_way = story[_CLOCK_FLAGS] & 1 and height and width and tileset & 0x7F < _TILESETS
        if not under_way or towns >> len(TOWNS) or number not in PLACES:
            return None
        party, bag, battle = _party(memory, at.party), _bag(memory, at.bag), memory(at.in_battle, 1)[0]
        if party is None or bag is None or battle not in _BATTLE_STATES:
            return None

        tiles, sprites = memory(_TILES, screen.WIDTH * screen.HEIGHT), memory(_SPRITES, 0x100)
        mode: Mode = "battle" if battle else self._mode(memory, story, tiles)
        in_bounds = x < 2 * width and y < 2 * height
        if mode == "world" and (not in_bounds or self._leaving(memory, story, number, outside, (x, y))):
            mode = "busy"
        reached = milestones(
            story[_EVENTS:],
            badges=memory(at.map + _BADGES, 1)[0],
            towns=towns,
            map_number=number,
            champion=memory(at.map + _HALL_OF_FAME_TEAMS, 1)[0] > 0,
            dome_fossil=0x578 if at.yellow else 0x57E,
        )
        starter = SPECIES.get(story[_STARTER]) if "starter" in reached else None
        options, cursor = screen.menu(tiles) if at.english else ((), None)
        return Reading(
            map=str(number),
            place=PLACES[number],
            x=x,
            y=y,
            facing=None if battle else _FACINGS.get(sprites[9]),
            mode=mode,
            people=() if battle else self._people(memory, sprites, x, y),
            party=party,
            bag=bag,
            money=_money(memory, at.bag),
            party_in_doubt=len(party) != memory(at.party, 1)[0],
            milestones=reached,
            facts={"starter": starter.lower()} if starter else {},
            text=screen.box_text(tiles) if at.english else "",
            options=options,
            cursor=cursor,
        )

    def terrain(self, memory: Memory) -> Mapping[Tile, Ground] | None:
        at, now = self.layout, self.read(memory)
        # Yellow keeps its lists of walkable tiles in a ROM bank that `memory` does not show.
        if now is None or now.mode != "world" or at.yellow:
            return None
        pointer = int.from_bytes(memory(at.map + _WALKABLE_LIST, 2), "little")
        walkable, ended, _ = memory(pointer, 32).partition(bytes([_END]))
        if pointer >= GB_BANK or not (walkable and ended):
            return None
        *_, tileset, _height, _width = _MAP_HEADER.unpack(memory(at.map, _MAP_HEADER.size))
        tiles = memory(_TILES, screen.WIDTH * screen.HEIGHT)
        return screen.ground(tiles, (now.x, now.y), walkable, outdoors=tileset == 0)

    def _mode(self, memory: Memory, story: bytes, tiles: bytes) -> Mode:
        if screen.has_cursor(tiles):
            return "menu"
        if screen.has_text_box(tiles):
            return "text"
        font_loaded, step = memory(self.layout.font_loaded, 2)
        ignored = memory(self.layout.ignored_buttons, 1)[0]
        if font_loaded & 1 and ignored != _ALL_BUTTONS:
            return "menu"  # a page without a cursor, such as the town map
        moved = step or story[_SCRIPT_FLAGS] & _SCRIPTED or story[_MOVEMENT_FLAGS] & _JUMPING_OR_SPINNING
        return "busy" if moved or ignored or max(tiles) >= screen.FIRST_FONT_TILE else "world"

    def _leaving(self, memory: Memory, story: bytes, number: int, outside: int, player: Tile) -> bool:
        """During the fade at a door, the new map's number stands beside the old map's doors and position."""
        if story[_WARPED_FROM] == number:  # a teleporter within one map
            return False
        count = min(memory(self.layout.map + _WARPS, 1)[0], _WARP_LIMIT)
        return any(
            (x, y) == player and (outside if target == _OUTSIDE else target) == number
            for y, x, _, target in struct.iter_unpack("4B", memory(self.layout.map + _WARPS + 1, 4 * count))
        )

    def _people(self, memory: Memory, sprites: bytes, x: int, y: int) -> tuple[Tile, ...]:
        places = memory(_SPRITE_PLACES, 0x100)
        # The first slot is the player. In Yellow the last is Pikachu, who is never in the way.
        slots = range(0x10, 0xF0 if self.layout.yellow else 0x100, 0x10)
        shown = (slot for slot in slots if sprites[slot] and sprites[slot + 2] != _OFF_SCREEN)
        tiles = ((places[slot + 5] - 4, places[slot + 4] - 4) for slot in shown)
        return tuple((column, row) for column, row in tiles if -4 <= column - x <= 5 and abs(row - y) <= 4)


def _party(memory: Memory, at: int) -> tuple[Member, ...] | None:
    count, *listed = memory(at, _PARTY_LIMIT + 2)
    if count > _PARTY_LIMIT or listed[count] != _END:
        return None
    records = _MEMBER.iter_unpack(memory(at + _PARTY_LIMIT + 2, count * _MEMBER.size))
    # The list and the record disagree while a newcomer is nicknamed, or one that evolved learns a move.
    return tuple(
        Member(SPECIES.get(species, f"Species {species}"), level, hp, max_hp)
        for expected, (species, hp, level, max_hp) in zip(listed, records, strict=False)
        if species == expected
    )


def _bag(memory: Memory, at: int) -> tuple[tuple[str, int], ...] | None:
    count = memory(at, 1)[0]
    if count > _BAG_LIMIT:
        return None
    pairs = struct.iter_unpack("BB", memory(at + 1, 2 * count))
    return tuple((ITEMS.get(item, f"Item {item}"), quantity) for item, quantity in pairs if item != _END)


def _money(memory: Memory, bag: int) -> int | None:
    digits = memory(bag + 2 * _BAG_LIMIT + 2, 3).hex()
    return int(digits) if digits.isdigit() else None
