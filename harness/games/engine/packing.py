"""Packs maps and a built engine into a cartridge, in the shapes of cartridges/engine/engine.h."""

import struct
from collections.abc import Sequence

from harness.consoles import headers
from harness.games.engine.area import Area
from harness.games.engine.art.scenery import Block
from harness.games.engine.art.title import SECOND_BANK
from harness.games.engine.stamp import STAMP, STAMP_AT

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
