"""A Game Boy cartridge's clock that counts frames.

PyBoy's own can add wall time, runs twice as fast when the CPU does, and leaves its latches out of a state.
It offers no way in, so this works on its fields directly. They are those of the pinned version.
"""

import ctypes
import gc
from ctypes import c_double, c_int, c_uint8, c_uint64, c_void_p

FRAME_CYCLES = 70_224
SECOND_CYCLES = 1 << 22
DAYS = 512
HALTED_BY_GAME = 1
# PyBoy counts nothing while any bit of `halt` is set, and a game cannot read this one.
HALTED_BY_US = 4
# Follows PyBoy's state, and is followed by the latches.
STATE_MARK = b"vharness clock 1\n"
LATCH_BYTES = 6


class _Fields(ctypes.Structure):
    _fields_ = (
        ("head", c_uint8 * object.__basicsize__),
        ("methods", c_void_p),
        ("latched", c_int),
        ("wall_time", c_double),
        ("locked", c_int),
        *((name, c_uint8) for name in ("seconds", "minutes", "hours", "day_low", "day_high", "day_carry")),
        ("halt", c_uint8),
        ("latches", c_uint8 * 5),
        ("cycles", c_uint64),
        ("cpu_cycles", c_uint64),
    )


class FrameClock:
    """Takes over a locked clock where it stands."""

    def __init__(self, pyboy: object, latches: bytes = b"") -> None:
        self._rtc = _part(_part(_part(pyboy, "Motherboard"), "MBC3"), "RTC")  # keeps the fields alive
        if type(self._rtc).__basicsize__ != ctypes.sizeof(_Fields):
            raise RuntimeError("This is not the PyBoy that vharness pins. Install vharness again.")
        self._fields = _Fields.from_address(id(self._rtc))
        self._fields.locked = False
        if latches:
            self._fields.latched, *self._fields.latches[:] = latches
        self.advance(0)

    def advance(self, frames: int) -> None:
        rtc = self._fields
        rtc.halt |= HALTED_BY_US  # again, since a game that starts its clock clears it
        if rtc.halt & HALTED_BY_GAME:
            return
        seconds, rtc.cycles = divmod(rtc.cycles + frames * FRAME_CYCLES, SECOND_CYCLES)
        minutes, rtc.seconds = divmod(rtc.seconds + seconds, 60)
        hours, rtc.minutes = divmod(rtc.minutes + minutes, 60)
        days, rtc.hours = divmod(rtc.hours + hours, 24)
        overflow, days = divmod(256 * rtc.day_high + rtc.day_low + days, DAYS)
        rtc.day_high, rtc.day_low = divmod(days, 256)
        rtc.day_carry |= overflow

    def state_trailer(self) -> bytes:
        return STATE_MARK + bytes([self._fields.latched, *self._fields.latches])


def split_trailer(state: bytes) -> tuple[bytes, bytes]:
    """PyBoy's own state, and the latches if they follow it."""
    if state[:-LATCH_BYTES].endswith(STATE_MARK):
        return state[: -LATCH_BYTES - len(STATE_MARK)], state[-LATCH_BYTES:]
    return state, b""


def _part(whole: object, kind: str) -> object:
    """PyBoy's parts are hidden from Python, but not from its garbage collector."""
    return next(part for part in gc.get_referents(whole) if type(part).__name__.startswith(kind))
