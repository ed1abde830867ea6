"""Writes a run folder, so that no crash or full disk loses a reply that was paid for."""

import contextlib
import errno
import json
import os
import shutil
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import cast

from harness.errors import Stop
from harness.runlog.claim import claimed, filling
from harness.runlog.files import BEGINNING, EVENTS, MANIFEST, MAX_LOG_BYTES, Position, write_whole
from harness.runlog.records import Event, Manifest

# Room for the longest reply and a checkpoint, so that no call is paid for that cannot be stored.
SPARE_BYTES = 8_000_000
# This file is deleted to make room for a reply, if the disk or a quota fills while the reply is on its way.
RESERVE, RESERVE_BYTES = ".reserve", 256_000
NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# These events are forced to disk, since they cost money or say why a run stopped. A replay rebuilds the rest.
DURABLE = {"reply", "stop"}


def now() -> str:
    """Return the time as a log stores it."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class LogWriter:
    """The only writer of a run folder. It locks the folder at once; call `create` or `reopen` next."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.position = folder, BEGINNING
        self._file = -1  # the log's descriptor, while it is open
        self._claim = contextlib.ExitStack()
        self._claim.enter_context(claimed(folder))

    def create(self, manifest: Manifest, files: Mapping[str, bytes], opening: Sequence[Event]) -> None:
        """Write a new run's manifest, files and opening events, all or none of them, and open its log."""
        log = b"".join(_line(_stamped(event)) for event in opening)
        described = _encode(json.dumps(manifest, indent=2, ensure_ascii=False))
        with filling(self.folder) as staging:
            for name, data in {**files, EVENTS: log, MANIFEST: described}.items():
                (staging / name).parent.mkdir(exist_ok=True)
                write_whole(staging / name, data)
        self.reopen(Position(len(opening), len(log)))

    def reopen(self, end: Position, opening: Sequence[Event] = ()) -> None:
        """Open the log, drop any unfinished line after `end`, and append the `opening` events."""
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
        self._file = os.open(self.folder / EVENTS, flags, 0o666)
        os.ftruncate(self._file, end.offset)
        self.position = end
        for event in opening:
            self.append(event)
        os.fsync(self._file)

    def append(self, event: Event) -> Event:
        """Add an event to the log, and return it with its time."""
        line = _line(stamped := _stamped(event))
        try:
            self._write(line)
        except OSError as error:
            if error.errno not in NO_SPACE or event["type"] not in DURABLE:
                raise
            (self.folder / RESERVE).unlink(missing_ok=True)
            self._write(line)
        if event["type"] in DURABLE:
            os.fsync(self._file)
        return stamped

    def _write(self, line: bytes) -> None:
        """Write the whole line, or none of it."""
        try:
            unwritten = line
            while unwritten:
                unwritten = unwritten[os.write(self._file, unwritten) :]
        except BaseException:
            with contextlib.suppress(OSError):
                os.ftruncate(self._file, self.position.offset)
            raise
        self.position = Position(self.position.line + 1, self.position.offset + len(line))

    def is_in_place(self) -> bool:
        """Return True if the folder's log is still the file that is being written."""
        try:
            return os.path.samestat(os.fstat(self._file), (self.folder / EVENTS).stat())
        except OSError:
            return False

    def require_space(self) -> None:
        """Raise OSError or Stop if the disk or the log may have no room for the next reply."""
        if self.position.offset > MAX_LOG_BYTES - SPARE_BYTES:
            raise Stop("disk_full", "The log is as long as one may be. `vharness fork` goes on in a new one.")
        if shutil.disk_usage(self.folder).free < SPARE_BYTES:
            raise OSError(errno.ENOSPC, "The disk is nearly full")
        if not (self.folder / RESERVE).exists():
            (self.folder / RESERVE).write_bytes(os.urandom(RESERVE_BYTES))

    def close(self) -> None:
        """Close the log, delete the reserve and release the lock."""
        if self._file >= 0:
            os.close(self._file)
            self._file = -1
            with contextlib.suppress(OSError):
                (self.folder / RESERVE).unlink()
        self._claim.close()


def _stamped(event: Event) -> Event:
    return cast(Event, {"type": event["type"], "turn": event["turn"], "time": now(), **event})


def _line(event: Event) -> bytes:
    return _encode(json.dumps(event, ensure_ascii=False, separators=(",", ":")))


def _encode(text: str) -> bytes:
    # A path that is not UTF-8 holds lone surrogates, whose escaped form is valid JSON.
    return f"{text}\n".encode(errors="backslashreplace")
