"""Defines the one interface that both emulators sit behind."""

from collections.abc import Callable, Iterable
from typing import Literal, Protocol

from PIL.Image import Image

# Reads bytes from the console's bus, given an address and a length. Reading never changes the game.
Memory = Callable[[int, int], bytes]
# A stretch of the bus: its address, its size, and a function that reads between two offsets into it.
Region = tuple[int, int, Callable[[int, int], bytes]]
# A cartridge's clock either follows the frames run, or stands still.
Clock = Literal["running", "stopped"]

GBA_STATE_MAGIC = b"vharness gba state 1\n"


class Console(Protocol):
    """A headless, silent, deterministic machine that advances only inside `run`."""

    buttons: tuple[str, ...]
    emulator: str  # name and version; runs compare only when this agrees

    def align(self) -> None:
        """Make an unbroken game and one that was just loaded play alike. Call it before each press."""

    def run(self, frames: int, held: str | None = None) -> None:
        """Advance with one button down, or none, and draw the last frame."""

    def pixels(self) -> bytes:
        """Return the last frame in the emulator's own colours, which is cheap and only good for comparing."""

    def screen(self) -> Image:
        """Return the last frame in RGB, at native size."""

    def read(self, address: int, length: int) -> bytes:
        """Return `length` bytes of the console's memory, with zeros wherever it cannot be read."""

    def save_state(self) -> bytes:
        """Return everything that another process needs in order to go on frame for frame."""

    def load_state(self, state: bytes) -> None:
        """Go on from a saved state. Raise BadInput, with the reason, if it does not fit the cartridge."""

    def close(self) -> None:
        """Free the emulator."""


class Emulator(Console, Protocol):
    """A real console, as `open_console` returns it."""

    clock_warning: str | None  # why the clock is stopped, if it was asked to run
    # Set this to False to replay a GBA run of the first release, whose loads reset some timers.
    keeps_timers: bool


def read_regions(regions: Iterable[Region], address: int, length: int) -> bytes:
    """Return exactly `length` bytes from the regions, with zeros wherever no region lies."""
    result = bytearray(max(length, 0))
    for base, size, fetch in regions:
        if base <= address < address + length <= base + size:
            return fetch(address - base, address + length - base).ljust(length, b"\0")
        start, stop = max(address, base), min(address + length, base + size)
        if start < stop:
            result[start - address : stop - address] = fetch(start - base, stop - base)
    return bytes(result)
