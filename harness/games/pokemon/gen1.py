"""Reads Red, Green, Blue and Yellow. Addresses are from the symbol files of their public disassemblies."""

import struct
from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase, digits

from harness.consoles.base import Memory
from harness.consoles.headers import GB_BANK
from harness.games.pokemon.ladder import BADGES, TOWNS, PokemonAdapter, named_bits
from harness.games.pokemon.names import GEN1_ITEMS, GEN1_PLACES, GEN1_SPECIES
from harness.games.reading import Direction, Ground, Member, Mode, Reading, Tile, on_game_boy_screen

# The screen's tiles.
WIDTH, HEIGHT = 20, 18
FIRST_FONT_TILE = 0x60  # scenery lies below it
_BOX_CORNER, _BOX_SIDE, _BLANK, _IDLE_CURSOR, _CURSOR = 0x79, 0x7C, 0x7F, 0xEC, 0xED
_BOX_ROW, _TEXT_ROWS = 12, (14, 16)
_LETTERS = {
    **dict(enumerate(ascii_uppercase + "():;[]" + ascii_lowercase, 0x80)),
    **dict(enumerate(("é", "'d", "'l", "'s", "'t", "'v"), 0xBA)),
    **dict(enumerate(("'", "PK", "MN", "-", "'r", "'m", "?", "!", "."), 0xE0)),
    **dict(enumerate("♂¥×./,♀" + digits, 0xEF)),
    0x75: "…",
}
# Where the cursor stands for each entry of the battle menu, which is a square and not a list.
_BATTLE_MENU = {(9, 14): "FIGHT", (15, 14): "PKMN", (9, 16): "ITEM", (15, 16): "RUN"}
# Outdoors only: the tile jumped from, and the ledge.
_LEDGES: dict[Ground, tuple[Tile, set[tuple[int, int]]]] = {
    "ledge_down": ((0, 1), {(0x2C, 0x37), (0x39, 0x36), (0x39, 0x37)}),
    "ledge_left": ((-1, 0), {(0x2C, 0x27), (0x39, 0x27)}),
    "ledge_right": ((1, 0), {(0x2C, 0x0D), (0x2C, 0x1D), (0x39, 0x0D)}),
}

EVENT_BYTES = 320

_HELIX_FOSSIL = 0x57F
_MAPS = {
    "viridian_forest": {0x33},
    "mt_moon": {0x3B, 0x3C, 0x3D},
    "ss_anne": set(range(0x5E, 0x69)),
    "rock_tunnel": {0x52, 0xE8},
    "rocket_hideout": set(range(0xC7, 0xCC)),
    "pokemon_tower": set(range(0x8E, 0x95)),
    "safari_zone": set(range(0xD9, 0xE2)),
    "silph_co": {0xB5, *range(0xCF, 0xD6), *range(0xE9, 0xED)},
    "pokemon_mansion": {0xA5, 0xD6, 0xD7, 0xD8},
    "victory_road": {0x6C, 0xC2, 0xC6},
    "hall_of_fame": {0x76},
}
# The only first way to each of these towns. The forest can be crossed without setting a flag.
_WAY_TO = {
    "pewter_city": "viridian_forest",
    "cerulean_city": "mt_moon",
    "lavender_town": "rock_tunnel",
    "cinnabar_island": "safari_zone",
    "indigo_plateau": "victory_road",
}

# The same in every release.
_SPRITES, _SPRITE_PLACES, _TILES = 0xC100, 0xC200, 0xC3A0
# Distances from Gen1Layout.map.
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
FACINGS: dict[int, Direction] = {0: "down", 4: "up", 8: "left", 12: "right"}


def has_text_box(tiles: bytes) -> bool:
    """Return True if the screen's tiles show a text box."""
    return tiles[_BOX_ROW * WIDTH] == _BOX_CORNER


def has_cursor(tiles: bytes) -> bool:
    """Return True if the screen's tiles show a menu cursor."""
    return _CURSOR in tiles


def _box_text(tiles: bytes) -> str:
    if not has_text_box(tiles):
        return ""
    return " ".join(_words(tiles, 1, row) for row in _TEXT_ROWS).strip()


def _menu(tiles: bytes) -> tuple[tuple[str, ...], int | None]:
    """Return the menu's entries and the index at the cursor, or nothing if no word follows a cursor."""
    if not has_cursor(tiles):
        return (), None
    row, column = divmod(tiles.index(_CURSOR), WIDTH)
    if (column, row) in _BATTLE_MENU and _words(tiles, 10, 14).startswith("FIGHT"):
        return tuple(_BATTLE_MENU.values()), list(_BATTLE_MENU).index((column, row))

    def in_menu(line: int) -> bool:
        return 0 <= line < HEIGHT and tiles[line * WIDTH + column] in (_BLANK, _CURSOR, _IDLE_CURSOR)

    top = bottom = row
    while in_menu(top - 1):
        top -= 1
    while in_menu(bottom + 1):
        bottom += 1
    # Prices and quantities are indented, on lines of their own.
    entries = [
        line
        for line in range(top, bottom + 1)
        if column + 1 < WIDTH and tiles[line * WIDTH + column + 1] in _LETTERS
    ]
    if row not in entries:
        return (), None
    return tuple(_words(tiles, column + 1, line) for line in entries), entries.index(row)


def _ground(tiles: bytes, player: Tile, walkable: Container[int], outdoors: bool) -> dict[Tile, Ground]:
    """Return the ground on screen. A step is 2 by 2 tiles, of which the lower left decides."""
    # The player stands at column 4, row 4.
    cells = {
        (player[0] + column - 4, player[1] + row - 4): tiles[(2 * row + 1) * WIDTH + 2 * column]
        for row in range(HEIGHT // 2)
        for column in range(WIDTH // 2)
    }

    def kind(x: int, y: int) -> Ground:
        if cells[x, y] in walkable:
            return "floor"
        for ledge, ((right, down), pairs) in _LEDGES.items():
            if outdoors and (cells.get((x - right, y - down)), cells[x, y]) in pairs:
                return ledge
        return "wall"

    return {cell: kind(*cell) for cell in cells}


def _words(tiles: bytes, column: int, row: int) -> str:
    """Return the words on a row, from a column as far as the side of the box."""
    line = tiles[row * WIDTH + column : (row + 1) * WIDTH].partition(bytes([_BOX_SIDE]))[0]
    return " ".join("".join(_LETTERS.get(tile, " ") for tile in line).split())


def _span(first: int, last: int) -> int:
    """Return a mask over the event flags, with both ends included."""
    return (2 << last) - (1 << first)


_STORY_EVENTS = {
    "starter": 1 << 0x022,
    "parcel": 1 << 0x039,
    "pokedex": 1 << 0x025,
    "ss_ticket": 1 << 0x55C,
    "hm01": 1 << 0x5E0,
    # The game keeps no list of the dungeons seen, and a save must not earn one again.
    # So any flag that can only be set inside, such as a beaten trainer's, counts as a visit.
    "viridian_forest": _span(0x560, 0x56F),
    "mt_moon": _span(0x570, 0x57F),
    "ss_anne": _span(0x5C0, 0x61F),
    "rock_tunnel": _span(0x458, 0x45F) | _span(0x9B0, 0x9BF),
    "rocket_hideout": _span(0x670, 0x6AF),
    "pokemon_tower": _span(0x0EE, 0x116),
    "safari_zone": 1 << 0x880,
    "silph_co": _span(0x6F0, 0x78F),
    "pokemon_mansion": 1 << 0x289 | _span(0x800, 0x82F),
    "victory_road": _span(0x538, 0x53F) | _span(0x660, 0x66F) | _span(0x910, 0x917),
}


@lru_cache(maxsize=8)
def _milestones(
    events: bytes, badges: int, towns: int, map_number: int, champion: bool, dome_fossil: int
) -> frozenset[str]:
    """Return the milestones that the game's flags and the present map show."""
    flags = int.from_bytes(events, "little")
    masks = _STORY_EVENTS | {"fossil": 1 << dome_fossil | 1 << _HELIX_FOSSIL}
    reached = {*named_bits(badges, BADGES), *named_bits(towns, TOWNS)}
    reached |= {way for town, way in _WAY_TO.items() if town in reached}
    reached |= {name for name, mask in masks.items() if flags & mask}
    reached |= {name for name, maps in _MAPS.items() if map_number in maps}
    return frozenset(reached | {"hall_of_fame"} if champion else reached)


@dataclass(frozen=True)
class Gen1Layout:
    """The addresses that differ between releases."""

    ignored_buttons: int
    font_loaded: int  # the step counter follows it
    in_battle: int
    party: int
    bag: int  # the money follows it
    map: int  # the rest of the saved game lies at fixed distances from it
    english: bool
    yellow: bool = False


RED = Gen1Layout(0xCD6B, 0xCFC4, 0xD057, 0xD163, 0xD31D, 0xD35E, english=True)
YELLOW = Gen1Layout(0xCD6B, 0xCFC3, 0xD056, 0xD162, 0xD31C, 0xD35D, english=True, yellow=True)
RED_JP = Gen1Layout(0xCD66, 0xCFAB, 0xD034, 0xD123, 0xD2A1, 0xD2DD, english=False)
YELLOW_JP = replace(RED_JP, yellow=True)


class Gen1(PokemonAdapter):
    """The adapter for one release of Red, Green, Blue or Yellow."""

    version = 2

    def __init__(self, name: str, layout: Gen1Layout) -> None:
        self.name, self.layout = name, layout
        self.starters = ("pikachu",) if layout.yellow else self.starters

    def read(self, memory: Memory) -> Reading | None:
        at = self.layout
        story = memory(at.map + _STORY, _EVENTS + EVENT_BYTES)
        towns = int.from_bytes(story[:2], "little")
        number, y, x, outside, tileset, height, width = _MAP_HEADER.unpack(memory(at.map, _MAP_HEADER.size))
        # The clock's flag alone will not do: a battery save leaves it set through Oak's speech,
        # when no map has been loaded. The tileset's top bit marks a save that was just read.
        under_way = story[_CLOCK_FLAGS] & 1 and height and width and tileset & 0x7F < _TILESETS
        if not under_way or towns >> len(TOWNS) or number not in GEN1_PLACES:
            return None
        party, bag, battle = _party(memory, at.party), _bag(memory, at.bag), memory(at.in_battle, 1)[0]
        if party is None or bag is None or battle not in _BATTLE_STATES:
            return None

        tiles, sprites = memory(_TILES, WIDTH * HEIGHT), memory(_SPRITES, 0x100)
        mode: Mode = "battle" if battle else self._mode(memory, story, tiles)
        in_bounds = x < 2 * width and y < 2 * height
        if mode == "world" and (not in_bounds or self._leaving(memory, story, number, outside, (x, y))):
            mode = "busy"
        reached = _milestones(
            story[_EVENTS:],
            badges=memory(at.map + _BADGES, 1)[0],
            towns=towns,
            map_number=number,
            champion=memory(at.map + _HALL_OF_FAME_TEAMS, 1)[0] > 0,
            dome_fossil=0x578 if at.yellow else 0x57E,
        )
        starter = GEN1_SPECIES.get(story[_STARTER]) if "starter" in reached else None
        options, cursor = _menu(tiles) if at.english else ((), None)
        return Reading(
            map=str(number),
            place=GEN1_PLACES[number],
            x=x,
            y=y,
            facing=None if battle else FACINGS.get(sprites[9]),
            mode=mode,
            people=() if battle else self._people(memory, sprites, x, y),
            party=party,
            bag=bag,
            money=_money(memory, at.bag),
            party_in_doubt=len(party) != memory(at.party, 1)[0],
            milestones=reached,
            facts={"starter": starter.lower()} if starter else {},
            text=_box_text(tiles) if at.english else "",
            options=options,
            cursor=cursor,
            new_game=not (reached or party),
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
        tiles = memory(_TILES, WIDTH * HEIGHT)
        return _ground(tiles, (now.x, now.y), walkable, outdoors=tileset == 0)

    def _mode(self, memory: Memory, story: bytes, tiles: bytes) -> Mode:
        if has_cursor(tiles):
            return "menu"
        if has_text_box(tiles):
            return "text"
        font_loaded, step = memory(self.layout.font_loaded, 2)
        ignored = memory(self.layout.ignored_buttons, 1)[0]
        if font_loaded & 1 and ignored != _ALL_BUTTONS:
            return "menu"  # a page without a cursor, such as the town map
        moved = step or story[_SCRIPT_FLAGS] & _SCRIPTED or story[_MOVEMENT_FLAGS] & _JUMPING_OR_SPINNING
        return "busy" if moved or ignored or max(tiles) >= FIRST_FONT_TILE else "world"

    def _leaving(self, memory: Memory, story: bytes, number: int, outside: int, player: Tile) -> bool:
        """Return True during the fade at a door, when the map's number is new and the rest is old."""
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
        return on_game_boy_screen(((places[slot + 5] - 4, places[slot + 4] - 4) for slot in shown), (x, y))


def _party(memory: Memory, at: int) -> tuple[Member, ...] | None:
    count, *listed = memory(at, _PARTY_LIMIT + 2)
    if count > _PARTY_LIMIT or listed[count] != _END:
        return None
    records = _MEMBER.iter_unpack(memory(at + _PARTY_LIMIT + 2, count * _MEMBER.size))
    # The list and the record disagree while a newcomer is nicknamed, or one that evolved learns a move.
    return tuple(
        Member(GEN1_SPECIES.get(species, f"Species {species}"), level, hp, max_hp)
        for expected, (species, hp, level, max_hp) in zip(listed, records, strict=False)
        if species == expected
    )


def _bag(memory: Memory, at: int) -> tuple[tuple[str, int], ...] | None:
    count = memory(at, 1)[0]
    if count > _BAG_LIMIT:
        return None
    pairs = struct.iter_unpack("BB", memory(at + 1, 2 * count))
    return tuple((GEN1_ITEMS.get(item, f"Item {item}"), quantity) for item, quantity in pairs if item != _END)


def _money(memory: Memory, bag: int) -> int | None:
    digits = memory(bag + 2 * _BAG_LIMIT + 2, 3).hex()
    return int(digits) if digits.isdigit() else None
