"""Names the files in a run folder, and reads and checks its log one line at a time."""

import json
import os
import re
import stat
from collections.abc import Container, Iterator
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, get_args

import msgspec

from harness.errors import BadInput, HarnessError
from harness.runlog.records import Event, Json

FORMAT = 1
MANIFEST = "run.json"
EVENTS = "events.jsonl"
FRAMES = "frames"
CHECKPOINTS = "checkpoints"
LOCK = ".lock"
OWN_CARTRIDGE = "cartridge.rom"
START_STATE = "start.state"
START_SAVE = "start.battery"
# A larger file or line is refused unread. A log of 50,000 turns has some 200 MB.
MAX_LOG_BYTES, MAX_LINE_BYTES, MAX_FILE_BYTES = 2_000_000_000, 32_000_000, 8_000_000
EVENT_TYPES = {kind: shape for shape in get_args(Event) for kind in get_args(shape.__annotations__["type"])}
# The text fields that each kind of message part must have.
_PART_KEYS = {"text": ("text",), "image": ("frame",), "notes": ("before", "after")}


class Position(NamedTuple):
    """A place in the log, just after a line: that line's number, and the byte offset."""

    line: int = 0
    offset: int = 0


BEGINNING = Position()


class DamagedLog(HarnessError):
    """An error that names the line of a log that cannot be read."""

    def __init__(self, path: Path, line: int, problem: str) -> None:
        super().__init__(
            f"{path}, line {line}: {problem}. Restore the file from a copy, "
            "or keep the turns before that line with `vharness fork`."
        )
        self.line = line


def write_whole(path: Path, data: bytes) -> None:
    """Write a file so that after a crash it is either complete or absent."""
    unfinished = path.with_name(f"{path.name}.part")
    with unfinished.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)


def own_file(folder: Path, *parts: str) -> Path:
    """Return the path of a file in a run. Raise HarnessError if a link takes it out of the run's folder."""
    path = folder.joinpath(*parts)
    if not path.resolve().is_relative_to(folder.resolve()):
        raise HarnessError(f"{path} is a link that leads out of its run, so it is not shown.")
    return path


def open_limited(path: Path, limit: int = MAX_FILE_BYTES) -> BinaryIO:
    """Open one of a run's files. Raise BadInput if it is unreadable, not a plain file, or over `limit`."""
    try:
        status = path.stat()
        if stat.S_ISREG(status.st_mode) and status.st_size <= limit:
            return path.open("rb", buffering=1 << 16)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
    fault = f"is over the limit of {limit // 10**6:,} MB" if status.st_size > limit else "is not a plain file"
    raise BadInput(f"{path} {fault}. Restore it from a copy.")


def bounded_lines(path: Path, after: Position = BEGINNING) -> Iterator[bytes]:
    """Yield each whole line after a position. Raise HarnessError if the file or a line is too large.

    An unfinished last line is ignored, since it is being written or its writer was killed.
    """
    with open_limited(path, MAX_LOG_BYTES) as file:
        file.seek(after.offset)
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES), b""), after.line + 1):
            if line.endswith(b"\n"):
                yield line
            elif len(line) == MAX_LINE_BYTES:
                raise DamagedLog(path, number, f"this line is over the limit of {MAX_LINE_BYTES // 10**6} MB")
            else:
                return


def read_events(
    path: Path, after: Position = BEGINNING, types: Container[str] | None = None
) -> Iterator[tuple[Position, Event]]:
    """Yield each event after a position, with the position of its end. Raise DamagedLog at a bad line.

    An event of a type that only a later release knows is ignored. With `types`, other lines are skipped
    unparsed, which is several times quicker.
    """
    number, offset = after
    # The writer puts an event's type first, so a line of an unwanted type is known by how it starts.
    unwanted = tuple(f'{{"type":"{kind}",'.encode() for kind in EVENT_TYPES if types and kind not in types)
    for line in bounded_lines(path, after):
        number, offset = number + 1, offset + len(line)
        if types and line.startswith(unwanted) and line.endswith(b"}\n"):
            continue
        try:
            fault = shape_fault(event := _decoded(line))
        except (ValueError, TypeError, KeyError, RecursionError):
            raise DamagedLog(path, number, "this line is not a whole event") from None
        if fault:
            raise DamagedLog(path, number, f'this event has no valid "{fault}"')
        if event["type"] in (types or EVENT_TYPES):
            yield Position(number, offset), event


def end_of(path: Path, after: Position) -> Position:
    """Return the end of the last whole line, which may hold an event that `read_events` skips."""
    lengths = list(map(len, bounded_lines(path, after)))
    return Position(after.line + len(lengths), after.offset + sum(lengths))


def _decoded(line: bytes) -> Any:
    # msgspec is three times as fast as json, but refuses NaN and half characters, which a log may hold.
    try:
        return msgspec.json.decode(line)
    except ValueError:
        return json.loads(line)


def shape_fault(event: Any) -> str | None:
    """Return the name of the event's first field that is missing or of the wrong type, if any."""
    kind = event["type"]
    if not (isinstance(kind, str) and kind.isidentifier()):
        return "type"
    if "time" not in event:
        return "time"
    if kind in EVENT_TYPES and (fault := first_fault(EVENT_TYPES[kind], event)):
        return fault
    # The declared types leave these open, but readers rely on them.
    if kind == "prompt" and not _has_whole_parts(event["message"]):
        return "message"
    if kind == "start":
        from_user = (message for message in event["state"].get("messages", ()) if message["role"] == "user")
        return None if all(map(_has_whole_parts, from_user)) else "state.messages"
    if kind == "turn" and (told := event.get("referee", {}).get("events")):
        return None if all(isinstance(one.get("id"), str) for one in told) else "referee.events"
    return None


def _has_whole_parts(message: Json) -> bool:
    if not isinstance(parts := message.get("content"), list):
        return False
    for part in parts:
        for key in _PART_KEYS.get(part["type"], ()):
            if not isinstance(part[key], str):
                return False
    return True


def first_fault(shape: type, value: object) -> str | None:
    """Return the path of the first field in which `value` does not fit the type `shape`, if any."""
    try:
        msgspec.convert((value,), _holder_of(shape))
    except msgspec.ValidationError as error:
        place, missing = re.search(r"at `\$\[0]\.(.*)`$", str(error)), re.search("field `(.*?)`", str(error))
        return ".".join(found[1] for found in (place, missing) if found) or "content"
    return None


@cache
def _holder_of(shape: type) -> type:
    """Return a struct of one field. msgspec studies a struct once, and any other type at each call."""
    return msgspec.defstruct("Holder", [("value", shape)], array_like=True)


def seconds(event: Event) -> float:
    """Return the time at which an event was logged, in seconds since 1970."""
    return msgspec.convert(event["time"], datetime).timestamp()
