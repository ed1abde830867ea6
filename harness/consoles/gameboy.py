"""Game Boy and Game Boy Color, on PyBoy."""

import io
import warnings
from contextlib import suppress
from functools import partial
from importlib.metadata import version

import numpy
from PIL import Image

from harness.consoles import headers, pyboy_state
from harness.consoles.base import GBA_STATE_MAGIC, Clock, read_regions
from harness.consoles.cartridge import Cartridge
from harness.consoles.gameboy_clock import FrameClock, split_trailer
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
RAM_BANK = headers.GB_RAM_BANK
CLOCK_FOOTERS = (44, 48)  # other emulators append the cartridge clock to a save
HALT = 0x76
JUMP_TO_ITSELF = [0x18, 0xFE]
# Runs have begun on the wrong picture of other versions' states, and must replay with it.
MENDED_ON_LOAD = range(pyboy_state.FIRST_WITH_COLOUR, STATE_VERSION)
# Offsets in a PyBoy state.
STATE_COLOUR_FLAG = 5
STATE_HALTED = {"gb": 20, "gbc": 30}


class GameBoy:
    buttons: tuple[str, ...] = ("a", "b", "start", "select", "up", "down", "left", "right")
    clock_warning: str | None = None

    def __init__(self, cartridge: Cartridge, save: bytes | None = None, clock: Clock = "stopped") -> None:
        self.emulator = f"pyboy {version('pyboy')}"
        self._cartridge = cartridge
        self._rom = _bootable(cartridge.data)
        self._pyboy = self._switch_on(None if save is None else _battery_ram(cartridge, save))
        self._clock = FrameClock(self._pyboy) if clock == "running" and cartridge.has_clock else None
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
        """PyBoy's states load exactly."""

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
        """ROM bank 0, work RAM and high RAM. D000-DFFF is always bank 1, whichever the game has selected."""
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
        return _state_of(self._pyboy) + (self._clock.state_trailer() if self._clock else b"")

    def load_state(self, state: bytes) -> None:
        state, latches = split_trailer(state)
        _check_state_header(state, self._cartridge)
        pyboy = self._loaded(state)
        if _sleeps_in_other_code(pyboy, self._cartridge):
            pyboy.stop(save=False)
            raise BadInput(
                f"The state was made with another ROM than {self._cartridge.name}. Name the ROM it is from."
            )
        if state[0] in MENDED_ON_LOAD:
            pyboy_state.mend_picture(pyboy.screen.ndarray, state[0], self._cartridge.console == "gbc")
        self.close()
        self._pyboy, self._in_emulator = pyboy, False
        self._clock = self._clock and FrameClock(pyboy, latches)
        self._down = set(self.buttons)  # any of them may be down in the state

    def _loaded(self, state: bytes) -> PyBoy:
        """A new machine: a refused state then harms nothing, and nothing of the old one lingers."""
        for reading in pyboy_state.readings(state, self._rom[headers.GB_TYPE]):
            pyboy, stream = self._switch_on(None), io.BytesIO(reading)
            with suppress(PyBoyException, ValueError, IndexError, OverflowError):
                pyboy.load_state(stream)
                if stream.tell() == len(reading):
                    return pyboy
            pyboy.stop(save=False)
        problem = "is cut short" if stream.tell() == len(reading) else "has the wrong length"
        if state[0] < STATE_VERSION:
            problem = f"is from an older PyBoy, and {problem}"
        raise BadInput(f"The state {problem}, or was made with another ROM than {self._cartridge.name}.")

    def load_with_true_picture(self, state: bytes) -> bool:
        """Whether the picture that `load_state` shows had to be mended."""
        self.load_state(state)
        picture, version = self._pyboy.screen.ndarray, state[0]
        shown, colour = picture[..., :3].copy(), self._cartridge.console == "gbc"
        if version < pyboy_state.FIRST_WITH_PICTURE or (shown == shown[0, 0]).all():
            picture[:] = self._drawn_without_the_game(state)  # it was saved by a program that never drew
        elif version not in MENDED_ON_LOAD:
            pyboy_state.mend_picture(picture, version, colour)
        return not numpy.array_equal(shown, picture[..., :3])

    def _drawn_without_the_game(self, state: bytes) -> numpy.ndarray:
        pyboy = self._loaded(split_trailer(state)[0])
        pyboy.memory[0xFFFF] = 0  # no interrupts
        pyboy.memory[0xFF80:0xFF82] = JUMP_TO_ITSELF
        pyboy.register_file.PC = 0xFF80
        watched(partial(pyboy.tick, 2, True, False))
        pyboy.stop(save=False)
        return numpy.array(pyboy.screen.ndarray)

    def close(self) -> None:
        if not self._in_emulator:  # or it would lose its memory while it runs
            self._pyboy.stop(save=False)


def _bootable(data: bytes) -> bytes:
    """A copy that PyBoy accepts: whole banks, a known RAM size and a true header checksum."""
    size = max(len(data), headers.gb_declared_size(data) or 2 * headers.GB_BANK)
    rom = bytearray(data.ljust(size + -size % headers.GB_BANK, b"\xff"))
    if rom[headers.GB_RAM_SIZE] not in headers.GB_RAM_BYTES:
        rom[headers.GB_RAM_SIZE] = 4  # the largest
    rom[headers.GB_CHECKSUM] = headers.gb_checksum(rom)
    return bytes(rom)


def _battery_ram(cartridge: Cartridge, save: bytes) -> bytes:
    size = headers.gb_save_size(cartridge.data)
    pyboy_size = max(size, RAM_BANK)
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
    if pyboy_state.is_colour(state) != colour:
        modes = ("plain Game Boy", "Game Boy Color")
        raise BadInput(
            f"The state was made in {modes[not colour]} mode, "
            f"but {cartridge.name} runs in {modes[colour]} mode."
        )


def _sleeps_in_other_code(pyboy: PyBoy, cartridge: Cartridge) -> bool:
    """A state holds no ROM hash. But a sleeping CPU rests at a HALT instruction, which this ROM must have."""
    counter = pyboy.register_file.PC
    # Bank 0 only, where games keep that loop: another ROM's state may select a bank that is not there.
    if not 0x100 < counter < headers.GB_BANK or not _state_of(pyboy)[STATE_HALTED[cartridge.console]]:
        return False
    return HALT not in (*cartridge.data[counter - 1 : counter + 1], *pyboy.memory[counter - 1 : counter + 1])
