"""Names the files in a run folder, and reads and checks its log one line at a time."""

import json
import os
import re
from collections.abc import Container, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, get_args

import msgspec

from harness.errors import HarnessError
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
EVENT_TYPES = {kind: shape for shape in get_args(Event) for kind in get_args(shape.__annotations__["type"])}
# The text fields that each kind of message part must have.
_PART_KEYS = {"text": ("text",), "image": ("frame",), "notes": ("before", "after")}
# The writer puts an event's type first, so a line of an unwanted type can be skipped without parsing it.
_TYPE_FIRST = re.compile(rb'\{"type":"([a-z]+)",')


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
    partial = path.with_name(f"{path.name}.part")
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def read_events(
    path: Path, after: Position = BEGINNING, types: Container[str] | None = None
) -> Iterator[tuple[Position, Event]]:
    """Yield each event after a position, with the position of its end. Raise DamagedLog at a bad line.

    An unfinished last line is ignored, since it is being written or its writer was killed. So is an event of
    a type that only a later release knows. With `types`, other lines are skipped unparsed, which is several
    times quicker.
    """
    number, offset = after
    try:
        file = path.open("rb", buffering=1 << 16)
    except OSError as error:
        raise HarnessError(f"Cannot read {path}: {error.strerror}.") from None
    with file:
        file.seek(offset)
        for line in file:
            if not line.endswith(b"\n"):
                return
            number, offset = number + 1, offset + len(line)
            if types is not None and (start := _TYPE_FIRST.match(line)):
                kind = start[1].decode()
                if kind not in types and kind in EVENT_TYPES and line.endswith(b"}\n"):
                    continue
            event = _parse(line, path, number)
            if event["type"] in EVENT_TYPES and (types is None or event["type"] in types):
                yield Position(number, offset), event


def end_of(path: Path, after: Position) -> Position:
    """Return the end of the last whole line, which may hold an event that `read_events` skips."""
    with path.open("rb") as file:
        file.seek(after.offset)
        whole = [len(line) for line in file if line.endswith(b"\n")]
    return Position(after.line + len(whole), after.offset + sum(whole))


def _parse(line: bytes, path: Path, number: int) -> Event:
    try:
        event: Event = json.loads(line)
        fault = shape_fault(event)
    except (ValueError, TypeError, KeyError, RecursionError):
        raise DamagedLog(path, number, "this line is not a whole event") from None
    if fault:
        raise DamagedLog(path, number, f'this event has no valid "{fault}"')
    return event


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
    parts = message.get("content")
    return isinstance(parts, list) and all(
        isinstance(part[key], str) for part in parts for key in _PART_KEYS.get(part["type"], ())
    )


def first_fault(shape: type, value: object) -> str | None:
    """Return the path of the first field in which `value` does not fit the type `shape`, if any."""
    try:
        msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        place, missing = re.search(r"at `\$\.(.*)`$", str(error)), re.search("field `(.*?)`", str(error))
        return ".".join(found[1] for found in (place, missing) if found) or "content"
    return None


def seconds(event: Event) -> float:
    """Return the time at which an event was logged, in seconds since 1970."""
    return msgspec.convert(event["time"], datetime).timestamp()
