"""Puts the Game Boy and GBA emulators behind one interface, with cartridge checks and button timing.

Each emulator is imported only when a console is opened, so that code which reads runs loads neither.
"""

from contextlib import closing
from pathlib import Path

from harness.consoles.base import Clock, Emulator
from harness.consoles.cartridge import Cartridge


def open_console(
    cartridge: Cartridge, *, save: bytes | None = None, gba_core: Path | None = None, clock: Clock = "stopped"
) -> Emulator:
    """Switch on the console that the cartridge is for. `save` is a copy of a battery save."""
    if cartridge.console == "gba":
        from harness.consoles.gba import GameBoyAdvance

        return GameBoyAdvance(cartridge, save, gba_core, clock)

    from harness.consoles.gameboy import GameBoy

    return GameBoy(cartridge, save, clock)


def with_true_picture(state: bytes, cartridge: Cartridge) -> bytes:
    """Return another program's state for a new run to start from, with a wrong or blank picture fixed."""
    if cartridge.console == "gba":
        return state

    from harness.consoles.gameboy import GameBoy

    with closing(GameBoy(cartridge)) as console:
        return console.save_state() if console.load_with_true_picture(state) else state
