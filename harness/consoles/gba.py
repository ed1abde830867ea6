"""Game Boy Advance, on mGBA's libretro core."""

import ctypes
import hashlib
import re
import struct
import zlib
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy
from PIL import Image

from harness.consoles import gba_clock, mgba_stall, mgba_state
from harness.consoles.archives import SIZE_LIMIT
from harness.consoles.base import GBA_STATE_MAGIC, Clock, Region, read_regions
from harness.consoles.cartridge import Cartridge
from harness.consoles.headers import GBA_ROM_ADDRESS, KB
from harness.consoles.libretro import Core
from harness.consoles.mgba_state import MACHINE_BYTES
from harness.consoles.saves import GBA_SIZES, RZIP_MARK, plain_save
from harness.consoles.watchdog import pieces, watched
from harness.errors import BadInput

WIDTH, HEIGHT = 240, 160
ROW_BYTES = 2 * WIDTH
# The console has five bits a channel. The core pads green to six, which would tint white pink.
FIVE_BITS = [level & 0xF8 | level >> 5 for level in range(256)] * 3
BUTTON_IDS = {
    "a": 8,
    "b": 0,
    "start": 3,
    "select": 2,
    "up": 4,
    "down": 5,
    "left": 6,
    "right": 7,
    "l": 10,
    "r": 11,
}
WORK_RAM = {0x02000000: 256 * KB, 0x03000000: 32 * KB}
SAVE_BYTES = 128 * KB  # the core's buffer, whatever chip the game has
CLOCK_FOOTER = 16  # mGBA appends the cartridge clock to a save
LONGEST_STEP = 600  # frames, so that a long run is not taken for a hang
# A state is the magic, this header, then the machine, the save and the screen: the core keeps only the first.
STATE_HEADER = struct.Struct("<32sI")  # the ROM's SHA-256, and a CRC of the rest
STATE_BYTES = len(GBA_STATE_MAGIC) + STATE_HEADER.size + MACHINE_BYTES + SAVE_BYTES + ROW_BYTES * HEIGHT
CORE_HELP = "Set gba_core in the config to a libretro mGBA core (mgba_libretro.so, .dylib or .dll)."


class GameBoyAdvance:
    buttons: tuple[str, ...] = tuple(BUTTON_IDS)

    def __init__(
        self,
        cartridge: Cartridge,
        save: bytes | None = None,
        core: Path | None = None,
        clock: Clock = "stopped",
    ) -> None:
        battery = b"" if save is None else _battery_save(save, cartridge)
        self.clock_warning: str | None = None
        self._cartridge = cartridge
        self._clock_runs = clock == "running" and cartridge.has_clock
        self._core, self.emulator = _open_core(core)
        self._just_loaded = False
        # The machine's state, until the next frame outdates it.
        self._machine: bytes | None = self._switch_on(battery.ljust(SAVE_BYTES, b"\xff"))  # as erased flash
        self.align()
        self._pixels = bytes(ROW_BYTES * HEIGHT)
        self._regions: tuple[Region, ...] = (
            *((address, size, partial(self._work_ram, address)) for address, size in WORK_RAM.items()),
            (GBA_ROM_ADDRESS, len(cartridge.data), lambda start, stop: cartridge.data[start:stop]),
        )

    def _switch_on(self, save: bytes) -> bytes:
        """The state at power-on."""
        if not self._core.load_game(self._cartridge.data):
            self._core.close()
            raise BadInput(f"mGBA cannot load {self._cartridge.name}. Check that it is a GBA cartridge.")
        self._write_save(save)
        machine = mgba_state.without_clock(mgba_state.capture(self._core))
        if self._clock_runs and not gba_clock.follow_frames(self._core, machine):
            self._clock_runs = False
            self.clock_warning = gba_clock.CANNOT_RUN.format(
                emulator=self.emulator, game=self._cartridge.name
            )
        return self._with_our_clock(machine)

    def align(self) -> None:
        """Loading a state shifts the sound timers a little, so an unbroken game loads one too."""
        self._restore(self._captured())

    def _restore(self, machine: bytes) -> bool:
        if not mgba_state.restore(self._core, machine):
            return False
        if self._clock_runs:
            mgba_state.restore_clock(self._core, machine)
        self._machine, self._just_loaded = machine, True
        return True

    def _with_our_clock(self, machine: bytes) -> bytes:
        return mgba_state.with_clock(machine) if self._clock_runs else mgba_state.without_clock(machine)

    def _captured(self) -> bytes:
        self._machine = self._machine or mgba_state.capture(self._core)
        return self._machine

    def run(self, frames: int, held: str | None = None) -> None:
        for step in pieces(frames, LONGEST_STEP):
            watched(partial(self._run, step, BUTTON_IDS[held] if held else None))

    def _run(self, frames: int, held: int | None) -> None:
        self._core.held = held
        if self._just_loaded:
            self._run_first_frame()
            frames -= 1
        self._core.run(frames)
        self._machine, self._just_loaded = None, False
        if self._core.frame:
            address, pitch = self._core.frame
            rows = ctypes.string_at(address, pitch * (HEIGHT - 1) + ROW_BYTES)
            self._pixels = numpy.ndarray((HEIGHT, ROW_BYTES), numpy.uint8, rows, strides=(pitch, 1)).tobytes()

    def _run_first_frame(self) -> None:
        machine, save, seconds = self._captured(), self._read_save(), mgba_stall.FIRST_WAIT_SECONDS
        while not watched(partial(mgba_stall.run_first_frame, self._core, machine, seconds)):
            if mgba_stall.has_stalled(self._core, machine):
                machine = mgba_stall.with_event_due(machine)
            spoilt, self._core = self._core, Core(self._core.binary)
            self._core.held = spoilt.held
            spoilt.close()
            self._restore(self._switch_on(save))
            self._restore(machine)
            self._write_save(save)
            seconds *= 2

    def pixels(self) -> bytes:
        return self._pixels

    def screen(self) -> Image.Image:
        return Image.frombytes("RGB", (WIDTH, HEIGHT), self._pixels, "raw", "BGR;16").point(FIVE_BITS)

    def read(self, address: int, length: int) -> bytes:
        """EWRAM, IWRAM and the ROM, without their mirrors."""
        return read_regions(self._regions, address, length)

    def _work_ram(self, address: int, start: int, stop: int) -> bytes:
        return ctypes.string_at(self._core.memory[address] + start, stop - start)

    def _read_save(self) -> bytes:
        return ctypes.string_at(self._core.save_ram(), SAVE_BYTES)

    def _write_save(self, save: bytes) -> None:
        ctypes.memmove(self._core.save_ram(), save, SAVE_BYTES)

    def save_state(self) -> bytes:
        body = self._captured() + self._read_save() + self._pixels
        header = STATE_HEADER.pack(bytes.fromhex(self._cartridge.sha256), zlib.crc32(body))
        return GBA_STATE_MAGIC + header + body

    def load_state(self, state: bytes) -> None:
        body = _checked_state(state, self._cartridge)
        if not watched(partial(self._restore, self._with_our_clock(body[:MACHINE_BYTES]))):
            raise BadInput(f"{self.emulator} refuses the state. Use the core that made it.")
        self._write_save(body[MACHINE_BYTES : MACHINE_BYTES + SAVE_BYTES])
        self._pixels = body[MACHINE_BYTES + SAVE_BYTES :]

    def close(self) -> None:
        self._core.close()


def bundled_core() -> Path:
    """Found without importing stable-retro, which is slow and noisy."""
    package = find_spec("stable_retro")
    folders = package.submodule_search_locations if package else None
    for folder in folders or ():
        for path in Path(folder, "cores").glob("mgba_libretro.*"):
            return path
    raise BadInput(f"No GBA emulator comes with vharness on this platform. {CORE_HELP}")


def _open_core(named: Path | None) -> tuple[Core, str]:
    path = named or bundled_core()
    try:
        if not path.is_file() or path.stat().st_size > 4 * SIZE_LIMIT:
            raise BadInput(f"There is no GBA core at {path}. {CORE_HELP}")
        binary = path.read_bytes()
        core = Core(binary)
    except (OSError, AttributeError) as error:
        reason = re.sub(r"/proc/self/fd/\d+: ", "", str(error))  # the private copy's name means nothing
        raise BadInput(f"{path} does not load as a libretro core here ({reason}). {CORE_HELP}") from None
    if core.name != "mGBA":
        core.close()
        raise BadInput(f"{path} is the core of {core.name!r}, not mGBA. {CORE_HELP}")
    emulator = f"mgba {core.version.split()[0]}"
    return core, f"{emulator} {hashlib.sha256(binary).hexdigest()[:12]}" if named else emulator


def _battery_save(save: bytes, cartridge: Cartridge) -> bytes:
    # Runs have stored saves of these sizes as they were given, and replay with every byte.
    for size in GBA_SIZES:
        if len(save) in (size, size + CLOCK_FOOTER) and not save.startswith(RZIP_MARK):
            return save[:size]
    return plain_save(save, cartridge)


def _checked_state(state: bytes, cartridge: Cartridge) -> bytes:
    if not state.startswith(GBA_STATE_MAGIC):
        raise BadInput(
            f"The state is not a GBA state from vharness, which {cartridge.name} needs. "
            "It may be from a Game Boy or another emulator; start from a battery save instead."
        )
    if len(state) < STATE_BYTES:
        raise BadInput(f"The state is cut short: {len(state):,} of {STATE_BYTES:,} bytes. Copy it again.")
    rom_hash, checksum = STATE_HEADER.unpack_from(state, len(GBA_STATE_MAGIC))
    body = state[len(GBA_STATE_MAGIC) + STATE_HEADER.size :]
    if zlib.crc32(body) != checksum:
        raise BadInput("The state is damaged: its checksum is wrong. Copy it again.")
    if rom_hash.hex() != cartridge.sha256:
        raise BadInput(f"The state was made with another ROM than {cartridge.name}. Name the ROM it is from.")
    return body
