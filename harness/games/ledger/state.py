"""The cartridge's stamp and the engine's `Progress` (cartridges/ledger/ledger.h), from memory."""

import struct
from dataclasses import dataclass

from harness.consoles.base import Memory
from harness.games.engine.stamp import STAMP, STAMP_AT, stamp_of
from harness.games.ledger import LOADS, VERSION
from harness.games.reading import Mode, Tile

TITLE = b"LEDGER"
_GAME_AT, _GAME = 0xC100, struct.Struct("<HB2x2B")
_PROGRESS_AT, _PROGRESS = 0xC380, struct.Struct("<HB80s")
_STARTED = 0xE44A
_MODES: tuple[Mode, ...] = ("busy", "world", "text", "menu")


@dataclass(frozen=True)
class Progress:
    mode: Mode = "busy"
    tile: Tile = (0, 0)
    page: int = 0  # how many have been turned
    answers: bytes = b""  # each one's entry in its menu

    @property
    def showing(self) -> bool:
        return self.mode in ("text", "menu")


def read_seed_and_load(memory: Memory) -> tuple[int, int] | None:
    """None if this is another game, or another version of this one."""
    stamp, load = stamp_of(memory, TITLE), stamped_load(memory)
    return (stamp[1], load) if stamp and stamp[0] == VERSION and load else None


def stamped_load(memory: Memory) -> int | None:
    load = memory(STAMP_AT + STAMP.size, 1)[0]
    return load if load in LOADS else None


def read_progress(memory: Memory) -> Progress:
    started, mode, x, y = _GAME.unpack(memory(_GAME_AT, _GAME.size))
    if started != _STARTED:
        return Progress()
    page, answered, answers = _PROGRESS.unpack(memory(_PROGRESS_AT, _PROGRESS.size))
    return Progress(_MODES[mode], (x, y), page, answers[:answered])
