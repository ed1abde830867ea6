"""Describes a game's maps, and packs them with the built engine into a cartridge.

The records have the shapes that cartridges/engine/engine.h declares.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from harness.consoles import headers
from harness.games.engine.art import FLOWERS, GRASS, ROAD, SECOND_BANK, Block, Footing, Piece, Theme, road
from harness.games.engine.seeds import STAMP, STAMP_AT
from harness.games.reading import STEPS, Direction, Tile, beside

BANK = headers.GB_BANK
WORLD = struct.Struct("<4H15H3BH")
PERSON = struct.Struct("<8BH")
SPOT = struct.Struct("<BBH")
_MBC5, _COLOUR_ONLY = 0x19, 0xC0


class Manner(IntEnum):
    """How a person on the map behaves."""

    STANDS = 0
    ROAMS = 1  # within one block of where it starts
    OBJECT = 2


@dataclass
class Area:
    """One map, with its blocks, its people and the ways in and out."""

    id: str
    theme: Theme
    cells: list[list[Block]]
    wild_level: int = 0
    wild_gap: int = 0  # the fewest steps on wild ground between two attacks
    people: dict[str, tuple[Tile, Direction]] = field(default_factory=dict)  # by role
    signs: dict[Tile, str] = field(default_factory=dict)  # to a key of the story's notices
    exits: dict[Tile, str] = field(default_factory=dict)  # to a map's id
    arrivals: dict[str, tuple[Tile, Direction]] = field(default_factory=dict)  # by the map just left

    @classmethod
    def filled(cls, id: str, theme: Theme, width: int, height: int, block: Block) -> "Area":
        """Return a map that is all one block."""
        return cls(id, theme, [[block] * width for _ in range(height)])

    @property
    def width(self) -> int:
        return len(self.cells[0])

    @property
    def height(self) -> int:
        return len(self.cells)

    def footing(self, tile: Tile) -> Footing:
        """Return what is underfoot at a tile. Everything outside the map is a wall."""
        x, y = tile
        return self.cells[y][x].footing if 0 <= x < self.width and 0 <= y < self.height else Footing.WALL

    def paint(
        self, block: Block, corner: Tile, opposite: Tile | None = None, over: Block | None = None
    ) -> None:
        """Fill a rectangle with a block or, if `over` is given, only the cells that hold `over`."""
        (left, right), (top, bottom) = (sorted(pair) for pair in zip(corner, opposite or corner, strict=True))
        for row in self.cells[top : bottom + 1]:
            for x in range(left, right + 1):
                if over is None or row[x] is over:
                    row[x] = block

    def place(self, piece: Piece, left: int, top: int) -> None:
        """Put a piece on the map by its top left corner."""
        for y, row in enumerate(piece, top):
            self.cells[y][left : left + len(row)] = row

    def link(self, tile: Tile, other: str, inwards: Direction) -> None:
        """Make a tile lead to another map. A player who comes from that map stands beside the tile."""
        self.exits[tile] = other
        self.arrivals[other] = (beside(tile, inwards), inwards)

    def post(self, block: Block, tile: Tile, notice: str) -> None:
        """Put a block on a tile that shows a notice when the player reads it."""
        self.paint(block, tile)
        self.signs[tile] = notice

    def fringe_roads(self) -> None:
        """Give each road a ragged edge on the sides where it meets grass."""
        cells = {(x, y): block for y, row in enumerate(self.cells) for x, block in enumerate(row)}
        for tile, block in cells.items():
            if block is ROAD:
                verges = frozenset(
                    side for side in STEPS if cells.get(beside(tile, side)) in (GRASS, FLOWERS)
                )
                self.paint(road(verges), tile)


class WorldBank:
    """A builder of ROM bank 1, which opens with the engine's `World` record."""

    def __init__(self) -> None:
        self.data = bytearray(WORLD.size)
        self.blocks: dict[Block, int] = {}
        self.tiles: dict[bytes, int] = {}
        self._stored: dict[bytes, int] = {}

    def store(self, data: bytes) -> int:
        """Store bytes, once however often they are given, and return their address."""
        if data not in self._stored:
            self._stored[data] = BANK + len(self.data)
            self.data += data
        return self._stored[data]

    def text(self, text: str) -> int:
        """Store a string, and return its address."""
        return self.store(text.encode("ascii") + b"\0")

    def area_record(self, area: Area, name: str, spots: bytes, people: bytes) -> bytes:
        """Store a map's tables, and return the engine's record that points to them."""
        cells = bytes(self.blocks.setdefault(block, len(self.blocks)) for row in area.cells for block in row)
        tables = (self.text(name), *map(self.store, (cells, spots, people)))
        numbers = (area.width, area.height, area.theme, area.wild_level, area.wild_gap)
        return struct.pack("<4H7Bx", *tables, *numbers, len(spots) // SPOT.size, len(people) // PERSON.size)

    def block_table(self) -> int:
        """Store the blocks of the maps recorded so far, and return the table's address."""
        table = bytearray()
        for block in self.blocks:
            tiles = [self.tiles.setdefault(tile, len(self.tiles)) for tile in block.tiles]
            table += bytes([*tiles, block.palette | SECOND_BANK, block.footing, 0, 0])
        return self.store(bytes(table))


def pack_cartridge(banks: Sequence[bytes], title: bytes, version: int, seed: int, more: bytes = b"") -> bytes:
    """Join banks into a ROM with a header and a stamp. `more` is what the game adds to the stamp."""
    if (longest := max(map(len, banks))) > BANK:
        raise ValueError(f"{longest} bytes do not fit in a bank.")
    doublings = (len(banks) - 1).bit_length()
    rom = bytearray().join(bank.ljust(BANK, b"\xff") for bank in banks).ljust(BANK << doublings, b"\xff")
    rom[0x104 : headers.GB_HEADER_END] = bytes(headers.GB_HEADER_END - 0x104)  # this leaves the logo blank
    rom[0x134 : 0x134 + len(title)] = title
    rom[headers.GB_COLOUR_FLAG] = _COLOUR_ONLY
    rom[headers.GB_TYPE] = _MBC5
    rom[headers.GB_ROM_SIZE] = doublings - 1
    rom[headers.GB_REVISION] = version
    rom[headers.GB_CHECKSUM] = headers.gb_checksum(rom)
    stamp = STAMP.pack(title, version, seed.to_bytes(32, "little")) + more
    rom[STAMP_AT : STAMP_AT + len(stamp)] = stamp
    rom[0x14E:0x150] = (sum(rom) & 0xFFFF).to_bytes(2, "big")
    return bytes(rom)
