"""The names in a run folder, and how a file gets there whole."""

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


def write_whole(path: Path, data: bytes) -> None:
    """After a crash the file is either complete or absent."""
    partial = path.with_name(f"{path.name}.part")
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


# Streams events.jsonl.

EVENT_TYPES = {kind: shape for shape in get_args(Event) for kind in get_args(shape.__annotations__["type"])}
_PART_KEYS = {"text": ("text",), "image": ("frame",), "notes": ("before", "after")}
_TYPE_FIRST = re.compile(rb'\{"type":"([a-z]+)",')


class Position(NamedTuple):
    """The end of a line of the log."""

    line: int = 0
    offset: int = 0


BEGINNING = Position()


class DamagedLog(HarnessError):
    def __init__(self, path: Path, line: int, problem: str) -> None:
        super().__init__(
            f"{path}, line {line}: {problem}. Restore the file from a copy, "
            "or keep the turns before that line with `vharness fork`."
        )
        self.line = line


def read_events(
    path: Path, after: Position = BEGINNING, types: Container[str] | None = None
) -> Iterator[tuple[Position, Event]]:
    """An unfinished last line is ignored: it is being written, or its writer was killed.

    So is an event of a type that only a later release knows. With `types`, other lines are
    skipped unparsed, which is several times quicker.
    """
    number, offset = after
    try:
        file = path.open("rb")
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
    """The end of the last whole line, which may hold an event that `read_events` skips."""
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
    """The first field that is missing or of the wrong type."""
    if not (isinstance(event["type"], str) and event["type"].isidentifier()):
        return "type"
    if "time" not in event:
        return "time"
    fault = first_fault(EVENT_TYPES[event["type"]], event) if event["type"] in EVENT_TYPES else None
    return fault or _inner_fault(event)


def _inner_fault(event: Json) -> str | None:
    """In what the types leave open, and readers rely on."""
    match event:
        case {"type": "prompt", "message": message} if not _has_whole_parts(message):
            return "message"
        case {"type": "start", "state": {"messages": messages}}:
            whole = all(message["role"] != "user" or _has_whole_parts(message) for message in messages)
            return None if whole else "state.messages"
        case {"type": "turn", "referee": {"events": told}}:
            return None if all(isinstance(one.get("id"), str) for one in told) else "referee.events"
    return None


def _has_whole_parts(message: Json) -> bool:
    parts = message.get("content")
    return isinstance(parts, list) and all(
        isinstance(part[key], str) for part in parts for key in _PART_KEYS.get(part["type"], ())
    )


def first_fault(shape: type, value: object) -> str | None:
    try:
        msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        place, missing = re.search(r"at `\$\.(.*)`$", str(error)), re.search("field `(.*?)`", str(error))
        return ".".join(found[1] for found in (place, missing) if found) or "content"
    return None


def seconds(event: Event) -> float:
    """When it was logged, in seconds since 1970."""
    return msgspec.convert(event["time"], datetime).timestamp()
