"""Packs maps and a built engine into a cartridge, in the shapes of cartridges/engine/engine.h."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum

import numpy
from PIL.Image import Image

from harness.consoles import headers
from harness.games.engine.art import FLOWERS, GRASS, ROAD, SECOND_BANK, Block, Footing, Piece, Theme, road
from harness.games.engine.drawing import GLYPHS, POINTER
from harness.games.engine.seeds import STAMP, STAMP_AT
from harness.games.engine.seeds import Dice as Dice
from harness.games.engine.seeds import as_memory as as_memory
from harness.games.reading import Direction, Tile

# One map: its blocks, its people, and the ways in and out.

STEPS: dict[Direction, Tile] = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}


def beside(tile: Tile, direction: Direction) -> Tile:
    return tile[0] + STEPS[direction][0], tile[1] + STEPS[direction][1]


class Manner(IntEnum):
    STANDS = 0
    ROAMS = 1  # within one block of where it starts
    OBJECT = 2


@dataclass
class Area:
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
        return cls(id, theme, [[block] * width for _ in range(height)])

    @property
    def width(self) -> int:
        return len(self.cells[0])

    @property
    def height(self) -> int:
        return len(self.cells)

    def footing(self, tile: Tile) -> Footing:
        x, y = tile
        return self.cells[y][x].footing if 0 <= x < self.width and 0 <= y < self.height else Footing.WALL

    def paint(
        self, block: Block, corner: Tile, opposite: Tile | None = None, over: Block | None = None
    ) -> None:
        """Fills a rectangle, or only those of its cells that hold `over`."""
        (left, right), (top, bottom) = (sorted(pair) for pair in zip(corner, opposite or corner, strict=True))
        for row in self.cells[top : bottom + 1]:
            for x in range(left, right + 1):
                if over is None or row[x] is over:
                    row[x] = block

    def place(self, piece: Piece, left: int, top: int) -> None:
        for y, row in enumerate(piece, top):
            self.cells[y][left : left + len(row)] = row

    def link(self, tile: Tile, other: str, inwards: Direction) -> None:
        """Stepping on the tile leads to the other map; coming from there, one stands beside it."""
        self.exits[tile] = other
        self.arrivals[other] = (beside(tile, inwards), inwards)

    def post(self, block: Block, tile: Tile, notice: str) -> None:
        self.paint(block, tile)
        self.signs[tile] = notice

    def fringe_roads(self) -> None:
        cells = {(x, y): block for y, row in enumerate(self.cells) for x, block in enumerate(row)}
        for tile, block in cells.items():
            if block is ROAD:
                verges = frozenset(
                    side for side in STEPS if cells.get(beside(tile, side)) in (GRASS, FLOWERS)
                )
                self.paint(road(verges), tile)


# Reads the engine's font back from a screenshot, which must be at native size.

_LETTERS = {rows.ljust(8, b"\0"): letter for letter, rows in GLYPHS.items()}
_CURSOR = bytes(sum(0x80 >> x for x, y in POINTER if y == row) for row in range(8))
_COLUMNS, _ROWS = 20, 18


def text_on(screen: Image) -> list[str]:
    """Row by row, with a space for whatever is no letter."""
    letters = "".join(_LETTERS.get(cell, " ") for cell in _cells(screen))
    return [letters[at : at + _COLUMNS] for at in range(0, len(letters), _COLUMNS)]


def cursor_row(screen: Image) -> int | None:
    cells = _cells(screen)
    return cells.index(_CURSOR) // _COLUMNS if _CURSOR in cells else None


def _cells(screen: Image) -> list[bytes]:
    pixels = numpy.asarray(screen.convert("RGBX")).view(numpy.uint32)
    cells = pixels.reshape(_ROWS, 8, _COLUMNS, 8).swapaxes(1, 2)
    # No letter reaches its cell's last column, so that has the paper's colour.
    ink = numpy.packbits(cells != cells[:, :, :1, 7:], axis=3).tobytes()
    return [ink[at : at + 8] for at in range(0, len(ink), 8)]


BANK = headers.GB_BANK
WORLD = struct.Struct("<4H15H3BH")
PERSON = struct.Struct("<8BH")
SPOT = struct.Struct("<BBH")
_MBC5, _COLOUR_ONLY = 0x19, 0xC0


class WorldBank:
    """Bank 1, which opens with a `World`. Each method stores something and returns its address."""

    def __init__(self) -> None:
        self.data = bytearray(WORLD.size)
        self.blocks: dict[Block, int] = {}
        self.tiles: dict[bytes, int] = {}
        self._stored: dict[bytes, int] = {}

    def store(self, data: bytes) -> int:
        if data not in self._stored:
            self._stored[data] = BANK + len(self.data)
            self.data += data
        return self._stored[data]

    def text(self, text: str) -> int:
        return self.store(text.encode("ascii") + b"\0")

    def area_record(self, area: Area, name: str, spots: bytes, people: bytes) -> bytes:
        cells = bytes(self.blocks.setdefault(block, len(self.blocks)) for row in area.cells for block in row)
        tables = (self.text(name), *map(self.store, (cells, spots, people)))
        numbers = (area.width, area.height, area.theme, area.wild_level, area.wild_gap)
        return struct.pack("<4H7Bx", *tables, *numbers, len(spots) // SPOT.size, len(people) // PERSON.size)

    def block_table(self) -> int:
        """Of the areas recorded so far."""
        table = bytearray()
        for block in self.blocks:
            tiles = [self.tiles.setdefault(tile, len(self.tiles)) for tile in block.tiles]
            table += bytes([*tiles, block.palette | SECOND_BANK, block.footing, 0, 0])
        return self.store(bytes(table))


def pack_cartridge(banks: Sequence[bytes], title: bytes, version: int, seed: int, more: bytes = b"") -> bytes:
    """`more` is what the game adds to the stamp."""
    if (longest := max(map(len, banks))) > BANK:
        raise ValueError(f"{longest} bytes do not fit in a bank.")
    doublings = (len(banks) - 1).bit_length()
    rom = bytearray().join(bank.ljust(BANK, b"\xff") for bank in banks).ljust(BANK << doublings, b"\xff")
    rom[0x104 : headers.GB_HEADER_END] = bytes(headers.GB_HEADER_END - 0x104)  # and so no logo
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
