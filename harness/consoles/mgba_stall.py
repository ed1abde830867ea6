"""Gets mGBA 0.7 past a first frame that never ends.

After a load, the core sets its scheduled events aside until the next one is due, some hundred cycles later.
A game that reads a running timer in between starts a new schedule. That never empties, so the old one, with
the end of the frame on it, never comes back. Making an event due at once avoids this, but also moves other
games' frames. So it is done only after a frame is seen to stall.
"""

import ctypes

from harness.consoles.libretro import Core
from harness.consoles.mgba_state import CPU_NEXT_EVENT, CYCLES, FRAME_COUNT, capture, number_at
from harness.consoles.watchdog import alarm

FIRST_WAIT_SECONDS = 0.2
STALL_CYCLES = 1 << 24  # sixty frames' worth
# In the core's memory, the count of frames follows the sprite table.
SPRITES, SPRITE_BYTES = 0x07000000, 0x400
REGISTERS, INTERRUPTS_ON = 0x04000000, 0x208


def run_first_frame(core: Core, machine: bytes, seconds: float) -> bool:
    """Whether the frame after loading `machine` ended in time. If not, it is cut off, and the core spoilt."""
    count = SPRITES in core.memory and ctypes.c_uint32.from_address(core.memory[SPRITES] + SPRITE_BYTES)
    if count is False or count.value != number_at(machine, FRAME_COUNT):  # another core's layout
        core.run(1)
        return True
    interrupts_on = ctypes.c_uint16.from_address(core.memory[REGISTERS] + INTERRUPTS_ON)
    on_time = True

    def cut_off() -> None:
        nonlocal on_time
        on_time = False
        count.value += 1  # the core runs until this changes
        interrupts_on.value = 0  # and looks only if the CPU cannot be woken

    with alarm(seconds, cut_off):
        core.run(1)
    return on_time


def has_stalled(core: Core, machine: bytes) -> bool:
    """Judged by emulated time, since a frame may also be late because the computer is busy."""
    return (number_at(capture(core), CYCLES) - number_at(machine, CYCLES)) % (1 << 32) > STALL_CYCLES


def with_event_due(machine: bytes) -> bytes:
    return machine[:CPU_NEXT_EVENT] + bytes(4) + machine[CPU_NEXT_EVENT + 4 :]
