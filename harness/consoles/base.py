"""The one interface that both emulators sit behind."""

from collections.abc import Callable, Iterable
from typing import Literal, Protocol

from PIL.Image import Image

# (address, length) on the console's bus. Reading never changes the game.
Memory = Callable[[int, int], bytes]
# A stretch of the bus: its address, its size, and what lies between two offsets into it.
Region = tuple[int, int, Callable[[int, int], bytes]]
# A cartridge's clock either follows the frames run, or stands still.
Clock = Literal["running", "stopped"]

GBA_STATE_MAGIC = b"vharness gba state 1\n"


class Console(Protocol):
    """A headless, silent, deterministic machine. It runs only inside `run`."""

    buttons: tuple[str, ...]
    emulator: str  # name and version; runs compare only when this agrees

    def align(self) -> None:
        """Called before each press: from here on, a game that was just loaded plays like one that was not."""

    def run(self, frames: int, held: str | None = None) -> None:
        """Advance with one button down, or none, and draw the last frame."""

    def pixels(self) -> bytes:
        """The last frame in the emulator's own colours, row by row: cheap, and only good for comparing."""

    def screen(self) -> Image:
        """The last frame, in RGB at native size."""

    def read(self, address: int, length: int) -> bytes: ...

    def save_state(self) -> bytes:
        """Everything that another process needs to go on frame for frame."""

    def load_state(self, state: bytes) -> None:
        """Raises BadInput, with the reason, for a state that does not fit this cartridge."""

    def close(self) -> None: ...


class Emulator(Console, Protocol):
    """A console as `open_console` gives it."""

    clock_warning: str | None  # why the clock is stopped, if it was asked to run


def read_regions(regions: Iterable[Region], address: int, length: int) -> bytes:
    """Exactly `length` bytes, with zeros wherever no region lies."""
    result = bytearray(max(length, 0))
    for base, size, fetch in regions:
        if base <= address < address + length <= base + size:
            return fetch(address - base, address + length - base).ljust(length, b"\0")
        start, stop = max(address, base), min(address + length, base + size)
        if start < stop:
            result[start - address : stop - address] = fetch(start - base, stop - base)
    return bytes(result)
