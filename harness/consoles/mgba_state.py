"""mGBA's own machine state, and the edits that make it load faithfully."""

import ctypes
import struct

from harness.consoles.headers import GBA_CLOCK_PINS, GBA_ROM_ADDRESS
from harness.consoles.libretro import Core

# Newer cores append to this, and lose the flash bank when they load that part.
MACHINE_BYTES = 0x61000
# Offsets into the state.
CYCLES = 0x00C
CPU_NEXT_EVENT = 0x06C
FRAME_COUNT = 0x1FC
PINS = 0x290
PIN_DIRECTIONS = 0x292
CLOCK_CONTROL = 0x2AC
DEVICES = 0x2B7
DEVICE_FLAGS = 0x2BE
SPRITE_TABLE = 0xC00

CLOCK_DEVICE = 1
PINS_READABLE = 1
ALL_OUTPUTS = 7
HOURS_TO_24 = 0x40


def capture(core: Core) -> bytes:
    return core.serialize()[:MACHINE_BYTES]


def without_clock(machine: bytes) -> bytes:
    """Left to itself, the core's cartridge clock tells wall time."""
    edited = bytearray(machine)
    edited[DEVICES] &= ~CLOCK_DEVICE
    return bytes(edited)


def with_clock(machine: bytes) -> bytes:
    """The core fits a clock only to games that it knows, and a state may be from a run without one."""
    edited = bytearray(machine)
    if not edited[DEVICES] & CLOCK_DEVICE:
        edited[DEVICES] |= CLOCK_DEVICE
        edited[CLOCK_CONTROL] = HOURS_TO_24
        edited[PIN_DIRECTIONS] = ALL_OUTPUTS  # or the core misses the first command, and Emerald resets it
    return bytes(edited)


def number_at(machine: bytes, offset: int) -> int:
    return int.from_bytes(machine[offset : offset + 4], "little")


def restore_clock(core: Core, machine: bytes) -> None:
    """The time, and the pins that a game may be half-way through reading, which lie over the ROM."""
    core.frames = number_at(machine, FRAME_COUNT)
    if machine[DEVICE_FLAGS] & PINS_READABLE:
        pins = machine[PINS : PINS + 4] + struct.pack("<H", PINS_READABLE)
        ctypes.memmove(core.memory[GBA_ROM_ADDRESS] + GBA_CLOCK_PINS - GBA_ROM_ADDRESS, pins, len(pins))


def restore(core: Core, machine: bytes) -> bool:
    """Whether the core took the state."""
    # mGBA 0.7 loses the sprites on a load that leaves their table unchanged, so a changed one goes first.
    changed = bytes([machine[SPRITE_TABLE] ^ 1])
    decoy = b"".join([machine[:SPRITE_TABLE], changed, memoryview(machine)[SPRITE_TABLE + 1 :]])
    return core.unserialize(decoy) and core.unserialize(machine)
