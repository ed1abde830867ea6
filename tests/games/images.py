"""Memory images: real dumps, made-up ones, and changes to either. The addresses here are the US games'."""

import gzip
import json
import os
import struct
from pathlib import Path

import pytest

DATA = Path(os.environ.get("VHARNESS_TEST_DATA", ""))
HAVE_DUMPS = bool(os.environ.get("VHARNESS_TEST_DATA"))


def _listed(folder):
    entries = json.loads((DATA / folder / "manifest.json").read_text())["dumps"] if HAVE_DUMPS else []
    return [entry | {"folder": DATA / folder} for entry in entries]


DUMPS, LATER_DUMPS = _listed("ram"), _listed("ram-gen2-gen3")
NEEDS_DUMPS = [
    pytest.mark.opt_in,
    pytest.mark.skipif(not HAVE_DUMPS, reason="set VHARNESS_TEST_DATA to the folder that holds ram/"),
]


class Image:
    """Reads like a console's memory. Every change gives a new image."""

    def __init__(self, parts):
        self.parts = parts

    def __call__(self, address, length):
        for base, data in self.parts.items():
            if base <= address < base + len(data):
                return bytes(data[address - base : address - base + length]).ljust(length, b"\0")
        return bytes(length)

    def poked(self, changes):
        parts = {base: bytearray(data) for base, data in self.parts.items()}
        for address, value in changes.items():
            data = bytes([value]) if isinstance(value, int) else bytes(value)
            base = max(base for base in parts if base <= address)
            parts[base][address - base : address - base + len(data)] = data
        return Image(parts)

    def flagged(self, start, *flags):
        image = self
        for flag in flags:
            address = start + flag // 8
            image = image.poked({address: image(address, 1)[0] | 1 << flag % 8})
        return image

    def moved(self, *moves):
        """Blank but for these stretches, each (from, to, length)."""
        blank = Image({base: bytes(len(data)) for base, data in self.parts.items()})
        return blank.poked({target: self(source, length) for source, target, length in moves})


def dump(prefix):
    (entry,) = (entry for entry in DUMPS + LATER_DUMPS if entry["file"].startswith(prefix))
    on_gba = {0x02000000: "file", 0x03000000: "iwram_file"}
    files = on_gba if "iwram_file" in entry else {0xC000: "file"}
    return Image(
        {at: gzip.decompress((entry["folder"] / entry[key]).read_bytes()) for at, key in files.items()}
    )


BLANK = Image({0xC000: bytes(0x2000)})
EVENTS = 0xD747
# Made up, with no more in them than the adapter asks for.
BEDROOM = BLANK.poked({0xD164: 0xFF, 0xD35E: 0x26, 0xD361: (6, 3), 0xD367: (4, 4, 4), 0xD732: 1})
LAB = BEDROOM.poked({0xD35E: 0x28, 0xD70B: 0b1, 0xD717: 0xB0}).flagged(EVENTS, 0x22)
PEWTER = LAB.poked({0xD35E: 0x02, 0xD70B: 0b111, 0xD356: 1}).flagged(EVENTS, 0x39, 0x25)
HALL_OF_FAME = PEWTER.poked({0xD35E: 0x76})
IN_LAB = ["pallet_town", "starter"]
IN_PEWTER = [*IN_LAB, "viridian_city", "parcel", "pokedex", "viridian_forest", "pewter_city", "badge1"]
NEW_BARK = BLANK.poked({0xCFBC: 1, 0xD432: 2, 0xD4DD: 0xFF, 0xDCA6: 0x40, 0xDCB5: (24, 4), 0xDCD8: 0xFF})
BLANK_GBA = Image({0x02000000: bytes(0x40000), 0x03000000: bytes(0x8000)})
_CALLBACKS, _BLOCK = b"\1" * 16, 0x02025A00
LITTLEROOT = BLANK_GBA.poked(
    {0x030022C0: _CALLBACKS, 0x03005D8C: struct.pack("<II", _BLOCK, _BLOCK - 0xFAC), _BLOCK + 4: (0, 9)}
).flagged(_BLOCK + 0x1270, 0x86F)
PALLET_GBA = BLANK_GBA.poked(
    {0x030030F0: _CALLBACKS, 0x03005008: struct.pack("<II", _BLOCK, _BLOCK - 0xFA4), _BLOCK + 4: (3, 0)}
).flagged(_BLOCK + 0xEE0, 0x890)


def red_party(image, *healths):
    """Charmanders of level 5, with so much of 20 HP."""
    records = b"".join(struct.pack(">BH30xBH8x", 0xB0, hp, 5, 20) for hp in healths)
    return image.poked({0xD163: (len(healths), *[0xB0] * len(healths), 0xFF), 0xD16B: records})


def as_yellow(red):
    return red.moved((0xC000, 0xC000, 0xF00), (0xCFC4, 0xCFC3, 0x103C))


def as_japanese(red):
    status = ((0xCD6B, 0xCD66, 1), (0xCFC4, 0xCFAB, 2), (0xD057, 0xD034, 1))
    saved = ((0xD163, 0xD123, 0x110), (0xD31D, 0xD2A1, 42), (0xD356, 0xD2D5, 0x600))
    return red.moved((0xC000, 0xC000, 0xC00), *status, *saved)


def save_block(firered):
    return struct.unpack("<I", firered(0x03005008, 4))[0]


def with_story(firered, *flags, starter=0, parcel=0, at=None):
    block = save_block(firered)
    changes = {block + 0x1062: starter, block + 0x10AE: parcel} | ({block + 4: at} if at else {})
    return firered.poked(changes).flagged(block + 0xEE0, *flags)


def relaid(firered, pointers, main, party_count, objects, blocks_by):
    """As another release lays it out."""
    block = save_block(firered)
    return firered.moved(
        (block - 0xFA4, block - 0xFA4 + blocks_by, 0x4D00),
        (0x030030F0, main, 0x43C),
        (0x02024029, party_count, 1),
        (0x02036E38, objects, 0x260),
    ).poked({pointers: struct.pack("<II", block + blocks_by, block - 0xFA4 + blocks_by)})
