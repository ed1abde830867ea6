"""Makes mGBA's cartridge clock tell a fixed date plus the frames run, in any time zone."""

import ctypes
import struct
import sys
from ctypes import POINTER, c_long, c_void_p
from datetime import UTC, datetime

from harness.consoles.libretro import Core

# In daylight, and after any save from another emulator: Emerald's berries stop when the clock goes back.
START = datetime(2040, 1, 1, 10)
FRAME_CYCLES = 280_896
SECOND_CYCLES = 1 << 24
# Newer cores take items after a state: a list of (tag, size, offset) that ends with zeros, then the items.
ITEM_HEADER = struct.Struct("<IIq")
CLOCK_ITEM = struct.Struct("<i4xq")  # how to tell the time, and milliseconds
CLOCK_TAG = 4
FROM_FRAMES = 2

CANNOT_RUN = (
    "{emulator} cannot run a cartridge's clock on this platform, so the clock of {game} is stopped, and the "
    "game may say that its battery has run dry. The libretro core of mGBA 0.10 can: name it with gba_core."
)


def follow_frames(core: Core, machine: bytes) -> bool:
    """Whether this core can. It may be left with `machine` half loaded."""
    return _set_start(core, machine) or (sys.platform == "linux" and _answer_for_the_calendar(core))


def _set_start(core: Core, machine: bytes) -> bool:
    if len(core.serialize()) == len(machine):  # a core that writes no items reads none
        return False
    # The core shows local time, so it is given the moment at which this zone's clocks show START.
    item = CLOCK_ITEM.pack(FROM_FRAMES, 1000 * int(START.timestamp()))
    header = ITEM_HEADER.pack(CLOCK_TAG, len(item), len(machine) + 2 * ITEM_HEADER.size)
    core.unserialize(machine + header + bytes(ITEM_HEADER.size) + item)
    return item in core.serialize()[len(machine) :]


def _answer_for_the_calendar(core: Core) -> bool:
    """An older core hands the wall time to `localtime_r`, and uses it nowhere else."""
    libc, start = ctypes.CDLL(None), int(START.replace(tzinfo=UTC).timestamp())
    libc.gmtime_r.argtypes = (POINTER(c_long), c_void_p)

    def calendar(wall_time: int, result: int) -> int:
        libc.gmtime_r(c_long(start + core.frames * FRAME_CYCLES // SECOND_CYCLES), result)
        return result

    return core.replace_import("localtime_r", ctypes.CFUNCTYPE(c_void_p, c_void_p, c_void_p)(calendar))
