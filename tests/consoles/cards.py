"""Plays the test cards, and reads the counters that they keep in memory."""

import hashlib
import io
import os
import random
import struct
import zipfile
import zlib
from collections import namedtuple
from pathlib import Path

import pytest

from harness.consoles import headers
from harness.consoles.cartridge import builtin_cartridge, load_cartridge, parse_cartridge
from harness.consoles.pad import Pad
from harness.games.scorecard import TIMING

GB = builtin_cartridge("testcard-gb")
GBA = builtin_cartridge("testcard-gba")
GbCard = namedtuple("GbCard", "presses trail a_count room saved clock x y window storm")
GbaCard = namedtuple("GbaCard", "presses trail steps clock room saved x y facing typing storm animated")


def patched(cartridge, changes):
    data = bytearray(cartridge.data)
    for offset, value in changes.items():
        data[offset : offset + len(value)] = value
    return parse_cartridge(bytes(data), cartridge.name)


GBC = patched(GB, {headers.GB_COLOUR_FLAG: b"\x80"})
# mGBA gives a clock to Emerald's game code.
GBA_WITH_CLOCK = patched(GBA, {0xAC: b"BPEE"})
both_cards = pytest.mark.parametrize("cartridge", [GB, GBA], ids=["gb", "gba"])


def zipped(files, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method, compresslevel=1) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return stream.getvalue()


def rzip(data, chunk_size=131072):
    chunks = [zlib.compress(data[at : at + chunk_size]) for at in range(0, len(data), chunk_size)]
    header = b"#RZIPv\x01#" + struct.pack("<IQ", chunk_size, len(data))
    return header + b"".join(struct.pack("<I", len(chunk)) + chunk for chunk in chunks)


def card(console):
    if "l" in console.buttons:
        return GbaCard(*struct.unpack("<4H8B", console.read(0x02000000, 16)))
    return GbCard(*struct.unpack("<2H8B", console.read(0xC000, 12)))


def play(console, buttons="", timing=TIMING, on_look=None):
    """Powers on and presses the buttons, given as words."""
    pad = Pad(console, timing, on_look)
    pad.power_on(0)
    for button in buttons.split():
        pad.press(button)
    return pad


def frames_for(pad, button):
    before = pad.frames
    pad.press(button)
    return pad.frames - before


def digest(console):
    """The screen, and the work RAM of whichever console this is."""
    areas = [(0xC000, 0x2000), (0xFF80, 0x7F), (0x02000000, 0x40000), (0x03000000, 0x8000)]
    memory = b"".join(console.read(*area) for area in areas)
    return hashlib.sha256(console.screen().tobytes() + memory).hexdigest()


def trace(console, buttons):
    """A digest now, after one frame, and after each press."""
    digests = [digest(console)]
    console.align()
    console.run(1)
    digests.append(digest(console))
    pad = Pad(console, TIMING)
    for button in buttons:
        pad.press(button)
        digests.append(digest(console))
    return digests


def random_buttons(console, count, seed):
    return random.Random(seed).choices(console.buttons, k=count)


def open_game_path(name):
    folder = os.environ.get("VHARNESS_TEST_GAMES")
    if not folder or not Path(folder, name).exists():
        pytest.skip(f"needs {name} in the folder that VHARNESS_TEST_GAMES names")
    return Path(folder, name)


def open_game(name):
    return load_cartridge(open_game_path(name))
