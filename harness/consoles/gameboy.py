"""Plays Game Boy and Game Boy Color cartridges on PyBoy.

It adds two things that PyBoy lacks: a cartridge clock that counts frames, and loading the states that earlier
versions of PyBoy wrote.
"""

import ctypes
import gc
import io
import warnings
from collections.abc import Iterator
from contextlib import suppress
from ctypes import c_double, c_int, c_uint8, c_uint64, c_void_p
from functools import partial
from importlib.metadata import version

import numpy
from PIL import Image

from harness.consoles import headers
from harness.consoles.base import GBA_STATE_MAGIC, Clock, read_regions
from harness.consoles.cartridge import Cartridge
from harness.consoles.saves import plain_save
from harness.consoles.watchdog import pieces, watched
from harness.errors import BadInput

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # PySDL2 announces its binaries
    from pyboy import PyBoy
    from pyboy.utils import STATE_VERSION, PyBoyException

SIZE = (160, 144)
GREYS = (0xFFFFFF, 0xAAAAAA, 0x555555, 0x000000)
SILENT = 5  # above PyBoy's highest log level; its own "DISABLE" still prints
WARM_UP_FRAMES = 8
LONGEST_STEP = 60  # frames, so that the clock misses no second and a long run is not taken for a hang
CLOCK_FOOTERS = (44, 48)  # other emulators append the cartridge clock to a save
HALT = 0x76
JUMP_TO_ITSELF = [0x18, 0xFE]
# Versions of PyBoy's state. PyBoy 1.5 wrote 8 and 2.7.1 wrote 17; the next release, 2.8, writes 29.
FIRST_WITH_COLOUR, FIRST_WHOLE = 8, 29
FIRST_WITH_PICTURE, FIRST_RGBA, FIRST_WITH_SOUND = 6, 10, 14
# Stored runs have begun on the unfixed picture of states outside this range, and must replay with it.
FIXED_ON_LOAD = range(FIRST_WITH_COLOUR, STATE_VERSION)
# Offsets in a PyBoy state.
STATE_COLOUR_FLAG = 5
STATE_HALTED = {"gb": 20, "gbc": 30}
# A cartridge clock writes the wall time at these two. No load here uses it, so equal games save equal bytes.
STATE_WALL_TIMES = (-10_450, -10_425)

# The cartridge's clock.
FRAME_CYCLES = 70_224
SECOND_CYCLES = 1 << 22
DAYS = 512
HALTED_BY_GAME = 1
# PyBoy counts nothing while any bit of `halt` is set, and a game cannot read this one.
HALTED_BY_US = 4
# Our state is PyBoy's, then this mark, then the clock's latches.
STATE_MARK = b"vharness clock 1\n"
LATCH_BYTES = 6

# The parts of old states.
VIDEO_BYTES = 8192 + 160 + 11  # tiles and maps, sprites, registers
COLOUR_VIDEO_BYTES = 8192 + 1 + 2 * 68  # the second bank, its selector, the palettes
TONE_BYTES = 57
MBC5_TYPES = range(0x19, 0x1F)
FULL_VOLUME = b"\x77"
OLD_LIGHT_GREY, LIGHT_GREY = 0x99, 0xAA


class GameBoy:
    """A Game Boy or Game Boy Color that implements `Emulator`."""

    buttons: tuple[str, ...] = ("a", "b", "start", "select", "up", "down", "left", "right")
    clock_warning: str | None = None
    keeps_timers = True

    def __init__(self, cartridge: Cartridge, save: bytes | None = None, clock: Clock = "stopped") -> None:
        self.emulator = f"pyboy {version('pyboy')}"
        self._cartridge = cartridge
        self._rom = _bootable(cartridge.data)
        self._pyboy = self._switch_on(None if save is None else _battery_ram(cartridge, save))
        self._clock = _FrameClock(self._pyboy) if clock == "running" and cartridge.has_clock else None
        self._down: set[str] = set()
        self._in_emulator = False  # stays true if it never returns
        self._regions = (
            (0x0000, 0x4000, lambda start, stop: cartridge.data[start:stop].ljust(stop - start, b"\xff")),
            (0xC000, 0x1000, lambda start, stop: self._work_ram(0, start, stop)),
            (0xD000, 0x1000, lambda start, stop: self._work_ram(1, start, stop)),
            (0xFF80, 0x7F, lambda start, stop: bytes(self._pyboy.memory[0xFF80 + start : 0xFF80 + stop])),
        )

    def _switch_on(self, ram: bytes | None) -> PyBoy:
        # Given a path rather than bytes, PyBoy would read and overwrite the saves beside it.
        pyboy = PyBoy(
            io.BytesIO(self._rom),
            ram_file=None if ram is None else io.BytesIO(ram),
            window="null",
            no_input=True,
            log_level=SILENT,
            color_palette=GREYS,
        )
        pyboy.set_emulation_speed(0)
        if self._cartridge.has_clock:
            pyboy.rtc_lock_experimental(True)
        # The window's line counter is in no state, and is off by one until a whole frame has been drawn.
        for _ in range(WARM_UP_FRAMES):
            pyboy.tick(1, True, False)
        return pyboy

    def align(self) -> None:
        """Do nothing, since PyBoy's states load exactly."""

    def run(self, frames: int, held: str | None = None) -> None:
        if frames < 1:
            return
        down = {held} if held else set()
        for button in sorted(self._down - down):
            self._pyboy.button_release(button)
        if held:
            self._pyboy.button_press(held)
        self._down = down
        for step in pieces(frames, LONGEST_STEP):
            frames -= step
            watched(partial(self._tick, step, draw=not frames))

    def _tick(self, frames: int, draw: bool) -> None:
        self._in_emulator = True
        self._pyboy.tick(frames, draw, False)
        self._in_emulator = False
        if self._clock:
            self._clock.advance(frames)

    def pixels(self) -> bytes:
        return bytes(self._pyboy.screen.raw_buffer)

    def screen(self) -> Image.Image:
        return Image.frombytes("RGB", SIZE, self.pixels(), "raw", "RGBX")

    def read(self, address: int, length: int) -> bytes:
        """Read ROM bank 0, work RAM or high RAM. D000-DFFF is always bank 1, whichever the game selected."""
        return read_regions(self._regions, address, length)

    def _work_ram(self, bank: int, start: int, stop: int) -> bytes:
        memory = self._pyboy.memory
        base = 0xC000 + bank * 0x1000
        if self._cartridge.console == "gb":
            return bytes(memory[base + start : base + stop])
        # PyBoy refuses a banked slice that reaches the bank's last byte.
        last = base + stop - 1
        body = memory[bank, base + start : last] if stop - start > 1 else []
        return bytes([*body, memory[bank, last]])

    def save_state(self) -> bytes:
        state = bytearray(_state_of(self._pyboy))
        for at in STATE_WALL_TIMES if self._cartridge.has_clock else ():
            state[at : at + 8] = bytes(8)
        return bytes(state) + (self._clock.state_trailer() if self._clock else b"")

    def load_state(self, state: bytes) -> None:
        state, latches = _split_trailer(state)
        _check_state_header(state, self._cartridge)
        pyboy = self._loaded(state)
        if _sleeps_in_other_code(pyboy, self._cartridge):
            pyboy.stop(save=False)
            raise BadInput(
                f"The state was made with another ROM than {self._cartridge.name}. Name the ROM it is from."
            )
        if state[0] in FIXED_ON_LOAD:
            _fix_picture(pyboy.screen.ndarray, state[0], self._cartridge.console == "gbc")
        self.close()
        self._pyboy, self._in_emulator = pyboy, False
        self._clock = self._clock and _FrameClock(pyboy, latches)
        self._down = set(self.buttons)  # any of them may be down in the state

    def _loaded(self, state: bytes) -> PyBoy:
        """Load the state into a new PyBoy, so that a refused state harms nothing and nothing old lingers."""
        for upgraded in _upgraded(state, self._rom[headers.GB_TYPE]):
            pyboy, stream = self._switch_on(None), io.BytesIO(upgraded)
            with suppress(PyBoyException, ValueError, IndexError, OverflowError):
                pyboy.load_state(stream)
                if stream.tell() == len(upgraded):
                    return pyboy
            pyboy.stop(save=False)
        problem = "is cut short" if stream.tell() == len(upgraded) else "has the wrong length"
        if state[0] < STATE_VERSION:
            problem = f"is from an older PyBoy, and {problem}"
        raise BadInput(f"The state {problem}, or was made with another ROM than {self._cartridge.name}.")

    def load_with_true_picture(self, state: bytes) -> bool:
        """Load a state and fix its picture. Return True if that changed what `load_state` shows."""
        self.load_state(state)
        picture, version = self._pyboy.screen.ndarray, state[0]
        shown, colour = picture[..., :3].copy(), self._cartridge.console == "gbc"
        if version < FIRST_WITH_PICTURE or (shown == shown[0, 0]).all():
            picture[:] = self._drawn_without_the_game(state)  # it was saved by a program that never drew
        elif version not in FIXED_ON_LOAD:
            _fix_picture(picture, version, colour)
        return not numpy.array_equal(shown, picture[..., :3])

    def _drawn_without_the_game(self, state: bytes) -> numpy.ndarray:
        """Return the picture that the state's video memory draws while the CPU is kept idle."""
        pyboy = self._loaded(_split_trailer(state)[0])
        pyboy.memory[0xFFFF] = 0  # no interrupts
        pyboy.memory[0xFF80:0xFF82] = JUMP_TO_ITSELF
        pyboy.register_file.PC = 0xFF80
        watched(partial(pyboy.tick, 2, True, False))
        pyboy.stop(save=False)
        return numpy.array(pyboy.screen.ndarray)

    def close(self) -> None:
        if not self._in_emulator:  # a hung thread may still be using PyBoy's memory
            self._pyboy.stop(save=False)


def _bootable(data: bytes) -> bytes:
    """Return a copy of the ROM that PyBoy accepts: whole banks, a known RAM size and a true checksum."""
    size = max(len(data), headers.gb_declared_size(data) or 2 * headers.GB_BANK)
    rom = bytearray(data.ljust(size + -size % headers.GB_BANK, b"\xff"))
    if rom[headers.GB_RAM_SIZE] not in headers.GB_RAM_BYTES:
        rom[headers.GB_RAM_SIZE] = 4  # the largest
    rom[headers.GB_CHECKSUM] = headers.gb_checksum(rom)
    return bytes(rom)


def _battery_ram(cartridge: Cartridge, save: bytes) -> bytes:
    size = headers.gb_save_size(cartridge.data)
    pyboy_size = max(size, headers.GB_RAM_BANK)
    # Runs have stored saves of these sizes as they were given, and replay with every byte.
    as_given = len(save) in (pyboy_size, *(size + footer for footer in CLOCK_FOOTERS))
    if not (as_given and cartridge.data[headers.GB_TYPE] in headers.GB_BATTERY_TYPES):
        save = plain_save(save, cartridge)
    return save[:pyboy_size].ljust(pyboy_size, b"\0")


def _state_of(pyboy: PyBoy) -> bytes:
    stream = io.BytesIO()
    pyboy.save_state(stream)
    return stream.getvalue()


def _check_state_header(state: bytes, cartridge: Cartridge) -> None:
    if state.startswith(GBA_STATE_MAGIC):
        raise BadInput(f"The state is from a GBA, but {cartridge.name} is a Game Boy cartridge.")
    if len(state) <= STATE_COLOUR_FLAG:
        raise BadInput("The state is empty or cut short. Copy it again.")
    if not 2 <= state[0] <= STATE_VERSION or state[1] > 1:
        raise BadInput(f"The state is not one that PyBoy {version('pyboy')} or an earlier one wrote.")
    colour = cartridge.console == "gbc"
    if _is_colour(state) != colour:
        modes = ("plain Game Boy", "Game Boy Color")
        raise BadInput(
            f"The state was made in {modes[not colour]} mode, "
            f"but {cartridge.name} runs in {modes[colour]} mode."
        )


def _sleeps_in_other_code(pyboy: PyBoy, cartridge: Cartridge) -> bool:
    """Return True if the state's CPU is halted where this ROM has no HALT instruction.

    A state holds no ROM hash, so this is the best sign that it was made with another ROM.
    """
    counter = pyboy.register_file.PC
    # Bank 0 only, where games keep that loop: another ROM's state may select a bank that is not there.
    if not 0x100 < counter < headers.GB_BANK or not _state_of(pyboy)[STATE_HALTED[cartridge.console]]:
        return False
    return HALT not in (*cartridge.data[counter - 1 : counter + 1], *pyboy.memory[counter - 1 : counter + 1])


class _ClockFields(ctypes.Structure):
    """The memory layout of the clock object in the pinned version of PyBoy."""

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


class _FrameClock:
    """A cartridge clock that counts frames. It takes over PyBoy's locked clock at the time that it shows.

    PyBoy's own clock can add wall time, runs twice as fast when the CPU does, and leaves its latches out of a
    state. It has no public interface, so this class works on its fields directly.
    """

    def __init__(self, pyboy: object, latches: bytes = b"") -> None:
        self._rtc = _part(_part(_part(pyboy, "Motherboard"), "MBC3"), "RTC")  # keeps the fields alive
        if type(self._rtc).__basicsize__ != ctypes.sizeof(_ClockFields):
            raise RuntimeError("This is not the PyBoy that vharness pins. Install vharness again.")
        self._fields = _ClockFields.from_address(id(self._rtc))
        self._fields.locked = False
        if latches:
            self._fields.latched, *self._fields.latches[:] = latches
        self.advance(0)

    def advance(self, frames: int) -> None:
        """Add the time of this many frames, unless the game has halted the clock."""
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
        """Return the bytes to append to PyBoy's state, which hold the latches."""
        return STATE_MARK + bytes([self._fields.latched, *self._fields.latches])


def _split_trailer(state: bytes) -> tuple[bytes, bytes]:
    """Split a state into PyBoy's own part and the clock's latches, which may be absent."""
    if state[:-LATCH_BYTES].endswith(STATE_MARK):
        return state[: -LATCH_BYTES - len(STATE_MARK)], state[-LATCH_BYTES:]
    return state, b""


def _part(whole: object, kind: str) -> object:
    """Find a part of PyBoy by its class name, through the garbage collector, since Python cannot see it."""
    return next(part for part in gc.get_referents(whole) if type(part).__name__.startswith(kind))


def _is_colour(state: bytes) -> bool:
    return state[0] >= FIRST_WITH_COLOUR and state[5 if state[0] >= 16 else 4] == 1


def _upgraded(state: bytes, cartridge_type: int) -> Iterator[bytes]:
    """Yield an old state with the fields that PyBoy now expects, once for each layout its version had."""
    version, colour = state[0], _is_colour(state)
    if version < FIRST_WHOLE and cartridge_type in MBC5_TYPES:
        # The missing flag for a rumble motor goes before the state of the buttons and the serial port.
        state = _inserted(state, {len(state) - 2 * (version >= 7) - 36 * (version >= 15): bytes(1)})
    if not FIRST_WITH_COLOUR <= version < FIRST_WHOLE:
        yield state
        return
    # Each part's size, and what later versions added to it.
    header = 5 + 10 * colour + (version >= 16)
    cpu = 18 + 8 * (version >= 12)
    video = VIDEO_BYTES + 19 + 720 * (version >= 11) + 8 * (version >= 12) + 3 * (version >= 13)
    video_end = header + cpu + video + (version >= 16) + (version >= 17)
    missing = {video_end: bytes(1)}  # whether the LCD is between two modes
    if version >= FIRST_WITH_SOUND:
        volume, channels = _missing_sound(state, video_end + COLOUR_VIDEO_BYTES * colour)
        yield _inserted(state, missing | {volume + 1 + at: field for at, field in channels.items()})
        missing |= {volume: FULL_VOLUME} | {volume + at: field for at, field in channels.items()}
    yield _inserted(state, missing)


def _missing_sound(state: bytes, start: int) -> tuple[int, dict[int, bytes]]:
    """Return the volume's offset from PyBoy 2.7 on, and the channels' new fields by offset after it."""
    samples = int.from_bytes(state[start + 8 : start + 16], "little")
    volume = start + 24 + 2 * (samples + 1) + 67
    sweep = TONE_BYTES + 11
    wave = sweep + 9 + TONE_BYTES + 55
    return volume, {sweep: bytes(9), wave: bytes(1), wave + 8: bytes(1)}


def _inserted(state: bytes, fields: dict[int, bytes]) -> bytes:
    for offset in sorted(fields, reverse=True):
        state = state[:offset] + fields[offset] + state[offset:]
    return state


def _fix_picture(pixels: numpy.ndarray, version: int, colour: bool) -> None:
    """Fix, in place, the colours of the picture that an old state has loaded."""
    if version < FIRST_RGBA:
        pixels[..., :3] = pixels[..., :0:-1].copy()  # it was ABGR, with flags for alpha
        pixels[..., 3] = 0xFF
    if not colour:
        pixels[(pixels[..., :3] == OLD_LIGHT_GREY).all(axis=2), :3] = LIGHT_GREY
