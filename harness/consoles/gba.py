"""Plays Game Boy Advance cartridges on mGBA's libretro core.

It adds three things that the core lacks: a cartridge clock that tells a fixed date plus the frames run,
states that load faithfully, and a way past a first frame that never ends.
"""

import ctypes
import hashlib
import re
import struct
import sys
import zlib
from ctypes import POINTER, c_long, c_void_p
from datetime import UTC, datetime
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy
from PIL import Image

from harness.consoles.base import GBA_STATE_MAGIC, Clock, Region, read_regions
from harness.consoles.cartridge import SIZE_LIMIT, Cartridge
from harness.consoles.headers import GBA_CLOCK_PINS, GBA_ROM_ADDRESS, KB
from harness.consoles.libretro import Core
from harness.consoles.saves import GBA_SIZES, RZIP_MARK, plain_save
from harness.consoles.watchdog import alarm, pieces, watched
from harness.errors import BadInput

# The clock starts in daylight, and later than any other emulator's save: Emerald's berries stop growing if
# the clock goes back.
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
CORE_HELP = "Set gba_core in the config to a libretro mGBA core (mgba_libretro.so, .dylib or .dll)."
_FROM_RETROARCH = "Install RetroArch, and choose Online Updater, Core Downloader, mGBA. The core is then "
CORE_SOURCES = {
    "linux": "On Debian or Ubuntu, `sudo apt install libretro-mgba` puts one in /usr/lib/*/libretro. "
    "Elsewhere, install RetroArch and use its Core Downloader.",
    "darwin": _FROM_RETROARCH + "in ~/Library/Application Support/RetroArch/cores.",
    "win32": _FROM_RETROARCH + "in RetroArch's cores folder.",
}

# The size of mGBA's own machine state. Newer cores append more, and lose the flash bank if they load it.
MACHINE_BYTES = 0x61000
# Our state is the magic, this header, then the machine, the save and the screen. The core saves only
# the machine.
STATE_HEADER = struct.Struct("<32sI")  # the ROM's SHA-256, and a CRC of the rest
STATE_BYTES = len(GBA_STATE_MAGIC) + STATE_HEADER.size + MACHINE_BYTES + SAVE_BYTES + ROW_BYTES * HEIGHT
# Offsets into the machine state.
CYCLES = 0x00C
CPU_NEXT_EVENT = 0x06C
FRAME_COUNT = 0x1FC
CASCADING_TIMERS = (0x214, 0x228, 0x23C)
PINS = 0x290
PIN_DIRECTIONS = 0x292
CLOCK_CONTROL = 0x2AC
DEVICES = 0x2B7
DEVICE_FLAGS = 0x2BE
SPRITE_TABLE = 0xC00

TIMER_NEXT_EVENT, TIMER_FLAGS = 8, 16  # offsets into a timer
CASCADED_AND_ON = 0x50
FAR_OFF = 0x7F00_0000  # cycles, which is over two minutes: longer than any press

CLOCK_DEVICE = 1
PINS_READABLE = 1
ALL_OUTPUTS = 7
HOURS_TO_24 = 0x40

FIRST_WAIT_SECONDS = 0.2
STALL_CYCLES = 1 << 24  # sixty frames' worth
# In the core's memory, the count of frames follows the sprite table.
SPRITES, SPRITE_BYTES = 0x07000000, 0x400
REGISTERS, INTERRUPTS_ON = 0x04000000, 0x208


class GameBoyAdvance:
    """A Game Boy Advance that implements `Emulator`."""

    buttons: tuple[str, ...] = tuple(BUTTON_IDS)
    keeps_timers = True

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
        """Load the game and its battery save into the core, and return the state at power-on."""
        if not self._core.load_game(self._cartridge.data):
            self._core.close()
            raise BadInput(f"mGBA cannot load {self._cartridge.name}. Check that it is a GBA cartridge.")
        self._write_save(save)
        machine = _with_clock(_capture(self._core), runs=False)
        if self._clock_runs and not (_set_start(self._core, machine) or _answer_for_the_calendar(self._core)):
            self._clock_runs = False
            self.clock_warning = CANNOT_RUN.format(emulator=self.emulator, game=self._cartridge.name)
        return _with_clock(machine, self._clock_runs)

    def align(self) -> None:
        """Reload the present state. A load shifts the sound timers, so an unbroken game needs one too."""
        self._restore(self._captured())

    def _restore(self, machine: bytes) -> bool:
        """Load a machine state, and return True if the core accepts it."""
        core = self._core
        # mGBA 0.7 loses the sprites on a load that leaves their table unchanged, so a changed one goes first.
        changed = bytes([machine[SPRITE_TABLE] ^ 1])
        decoy = b"".join([machine[:SPRITE_TABLE], changed, memoryview(machine)[SPRITE_TABLE + 1 :]])
        loaded = _with_timers_kept(machine) if self.keeps_timers else machine
        if not (core.unserialize(decoy) and core.unserialize(loaded)):
            return False
        if self._clock_runs:
            core.frames = _number_at(machine, FRAME_COUNT)
            # The clock's pins lie over the ROM, and the game may be half-way through reading them.
            if machine[DEVICE_FLAGS] & PINS_READABLE:
                pins = machine[PINS : PINS + 4] + struct.pack("<H", PINS_READABLE)
                address = core.memory[GBA_ROM_ADDRESS] + GBA_CLOCK_PINS - GBA_ROM_ADDRESS
                ctypes.memmove(address, pins, len(pins))
        self._machine, self._just_loaded = machine, True
        return True

    def _captured(self) -> bytes:
        self._machine = self._machine or _capture(self._core)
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
        """Run the frame after a load, starting again on a new core if it does not end.

        After a load, mGBA 0.7 sets its scheduled events aside until the next one is due, some hundred cycles
        later. A game that reads a running timer in between starts a new schedule. That never empties, so the
        old one, which holds the end of the frame, never comes back. Making an event due at once avoids this,
        but also moves other games' frames, so it is done only after a frame is seen to stall.
        """
        machine, save, seconds = self._captured(), self._read_save(), FIRST_WAIT_SECONDS
        while not watched(partial(_run_timed_frame, self._core, machine, seconds)):
            # A stall is judged by emulated time, since a frame is also late when the computer is busy.
            cycles = (_number_at(_capture(self._core), CYCLES) - _number_at(machine, CYCLES)) % (1 << 32)
            if cycles > STALL_CYCLES:
                machine = machine[:CPU_NEXT_EVENT] + bytes(4) + machine[CPU_NEXT_EVENT + 4 :]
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
        """Read EWRAM, IWRAM or the ROM, but not their mirrors."""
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
        if not watched(partial(self._restore, _with_clock(body[:MACHINE_BYTES], self._clock_runs))):
            raise BadInput(f"{self.emulator} refuses the state. Use the core that made it.")
        self._write_save(body[MACHINE_BYTES : MACHINE_BYTES + SAVE_BYTES])
        self._pixels = body[MACHINE_BYTES + SAVE_BYTES :]

    def close(self) -> None:
        self._core.close()


def bundled_core() -> Path:
    """Return the path of the mGBA core in stable-retro, without importing that slow and noisy package."""
    package = find_spec("stable_retro")
    folders = package.submodule_search_locations if package else None
    for folder in folders or ():
        for path in Path(folder, "cores").glob("mgba_libretro.*"):
            return path
    source = CORE_SOURCES.get(sys.platform, CORE_SOURCES["linux"])
    raise BadInput(f"No GBA emulator comes with vharness on this platform. {CORE_HELP} {source}")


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


def _set_start(core: Core, machine: bytes) -> bool:
    """Tell a newer core to count its clock in frames from START. Return False if it cannot."""
    if len(core.serialize()) == len(machine):  # a core that writes no items reads none
        return False
    # The core shows local time, so it is given the moment at which this zone's clocks show START.
    item = CLOCK_ITEM.pack(FROM_FRAMES, 1000 * int(START.timestamp()))
    header = ITEM_HEADER.pack(CLOCK_TAG, len(item), len(machine) + 2 * ITEM_HEADER.size)
    core.unserialize(machine + header + bytes(ITEM_HEADER.size) + item)
    return item in core.serialize()[len(machine) :]


def _answer_for_the_calendar(core: Core) -> bool:
    """Make an older core's clock count frames from START. Return False if that fails.

    Such a core passes the wall time to `localtime_r` and uses it nowhere else, so that function is replaced.
    """
    if sys.platform != "linux":
        return False
    libc, start = ctypes.CDLL(None), int(START.replace(tzinfo=UTC).timestamp())
    libc.gmtime_r.argtypes = (POINTER(c_long), c_void_p)

    def calendar(wall_time: int, result: int) -> int:
        libc.gmtime_r(c_long(start + core.frames * FRAME_CYCLES // SECOND_CYCLES), result)
        return result

    return core.replace_import("localtime_r", ctypes.CFUNCTYPE(c_void_p, c_void_p, c_void_p)(calendar))


def _with_timers_kept(machine: bytes) -> bytes:
    """Return the machine state with no overflow due for any timer that counts another's overflows.

    Such a timer waits for no event of its own, but a load in mGBA 0.7 schedules one, which resets it.
    """
    for timer in CASCADING_TIMERS:
        if machine[timer + TIMER_FLAGS] & CASCADED_AND_ON == CASCADED_AND_ON:
            due = timer + TIMER_NEXT_EVENT
            machine = machine[:due] + FAR_OFF.to_bytes(4, "little") + machine[due + 4 :]
    return machine


def _capture(core: Core) -> bytes:
    return core.serialize()[:MACHINE_BYTES]


def _with_clock(machine: bytes, runs: bool) -> bytes:
    """Return the machine state with a cartridge clock fitted or removed.

    Left alone, the core fits a clock only to the games that it knows, and that clock tells wall time.
    """
    edited = bytearray(machine)
    if not runs:
        edited[DEVICES] &= ~CLOCK_DEVICE
    elif not edited[DEVICES] & CLOCK_DEVICE:
        edited[DEVICES] |= CLOCK_DEVICE
        edited[CLOCK_CONTROL] = HOURS_TO_24
        edited[PIN_DIRECTIONS] = ALL_OUTPUTS  # or the core misses the first command, and Emerald resets it
    return bytes(edited)


def _number_at(machine: bytes, offset: int) -> int:
    return int.from_bytes(machine[offset : offset + 4], "little")


def _run_timed_frame(core: Core, machine: bytes, seconds: float) -> bool:
    """Run the frame after loading `machine`, and return True if it ended within `seconds`.

    A late frame is cut off, which leaves the core unusable.
    """
    count = SPRITES in core.memory and ctypes.c_uint32.from_address(core.memory[SPRITES] + SPRITE_BYTES)
    if count is False or count.value != _number_at(machine, FRAME_COUNT):  # another core's layout
        core.run(1)
        return True
    interrupts_on = ctypes.c_uint16.from_address(core.memory[REGISTERS] + INTERRUPTS_ON)
    on_time = True

    def cut_off() -> None:
        nonlocal on_time
        on_time = False
        count.value += 1  # the core runs until this changes
        interrupts_on.value = 0  # and checks the count only when the CPU cannot be woken

    with alarm(seconds, cut_off):
        core.run(1)
    return on_time
