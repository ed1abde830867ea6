"""State files, which hold an emulator's state and name its ROM, and the checkpoints made of them."""

import hashlib
import io
import json
import math
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.errors import BadInput
from harness.runlog.files import BEGINNING, CHECKPOINTS, EVENTS, Position, write_whole

MAX_STATE_BYTES = 32_000_000


@dataclass(frozen=True)
class StateFile:
    """An emulator's state, with a record of what it belongs to."""

    about: dict[str, Any]  # rom_sha256, rom_name and emulator; a checkpoint adds the rest of the run
    console: bytes

    def pack(self) -> bytes:
        """Return the bytes of the file, which is a zip archive."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            files = {"about.json": json.dumps(self.about).encode(), "console.bin": self.console}
            for name, data in files.items():  # a bare ZipInfo has a fixed date, so the bytes repeat
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
        return buffer.getvalue()


def is_state_file(data: bytes) -> bool:
    """Return True if the data begins as our state files do, and not as a plain emulator state."""
    return data.startswith(b"PK\x03\x04")


def unpack_state(data: bytes, name: str) -> StateFile:
    """Read a state file, or raise BadInput with its `name` if it is damaged."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) <= MAX_STATE_BYTES:
                state = StateFile(json.loads(archive.read("about.json")), archive.read("console.bin"))
                if all(isinstance(state.about[key], str) for key in ("rom_sha256", "rom_name", "emulator")):
                    return state
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError, EOFError, RuntimeError):
        pass
    raise BadInput(f"{name} is cut short, damaged, or not a vharness state. Use another copy.")


class Checkpoints:
    """A cache of moments from which a replay can start.

    Each checkpoint holds the hash of the log up to its moment, and is used only while that still agrees.
    """

    def __init__(self, run_folder: Path) -> None:
        self._folder = run_folder / CHECKPOINTS
        self._log = run_folder / EVENTS
        self._hasher, self._hashed = hashlib.sha256(), 0

    def save(self, turn: int, position: Position, state: StateFile) -> None:
        """Store the state at `turn`, which the log reaches at `position`."""
        about = state.about | {"position": position, "log_sha256": self._log_hash(position.offset)}
        self._folder.mkdir(exist_ok=True)
        write_whole(self._folder / f"turn-{turn:07}.state", StateFile(about, state.console).pack())

    def latest(self, before_turn: int | None = None) -> tuple[Position, StateFile | None]:
        """Return a late checkpoint that agrees with the log, and its position there, or (BEGINNING, None)."""
        search_below = math.inf
        for path in sorted(self._folder.glob("turn-[0-9]*.state"), reverse=True):
            try:
                state = unpack_state(path.read_bytes(), path.name)
                position = Position(*state.about["position"])
                too_late = before_turn is not None and state.about["state"]["turn"] >= before_turn
                if too_late or position.offset > search_below:
                    continue
                if self._log_hash(position.offset) == state.about["log_sha256"]:
                    return position, state
                # Without halving, an early change in a long log would cost a pass over it per checkpoint.
                search_below = position.offset // 2
            except (BadInput, OSError, KeyError, TypeError):
                continue
        return BEGINNING, None

    def _log_hash(self, offset: int) -> str:
        """Return the hash of the log up to `offset`, reading on from the last call where it can."""
        if offset < self._hashed:
            self._hasher, self._hashed = hashlib.sha256(), 0
        with self._log.open("rb") as log:
            log.seek(self._hashed)
            while chunk := log.read(min(offset - self._hashed, 1 << 20)):
                self._hasher.update(chunk)
                self._hashed += len(chunk)
        return self._hasher.hexdigest()
