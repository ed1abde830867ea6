"""Streams events.jsonl."""

import json
import re
from collections.abc import Container, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from harness.errors import HarnessError

Event = dict[str, Any]

# What every reader may rely on, besides a turn and a time.
FIELDS: dict[str, dict[str, type]] = {
    "start": {"state": dict},
    "prompt": {"purpose": str, "after": int, "message": dict},
    "reply": {"purpose": str, "text": str, "calls": list, "reasoning": str, "native": dict, "receipt": dict},
    "result": {"id": str, "name": str, "text": str, "ok": bool},
    "notes": {"version": int, "tokens": int, "text": str},
    "turn": {"buttons": list, "frame": str, "totals": dict},
    "handoff": {"text": str, "forced": bool},
    "halt": {"reason": str},
    "wait": {"seconds": object, "cause": str},
    "warning": {"message": str},
    "resume": {"config": dict},
    "stop": {"reason": str, "message": str},
}
_EVERY_EVENT = {"turn": int, "time": str}
_REQUIRED = {kind: list((_EVERY_EVENT | fields).items()) for kind, fields in FIELDS.items()}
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

    With `types`, other lines are skipped unparsed, which is several times quicker.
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
                if kind not in types and kind in FIELDS and line.endswith(b"}\n"):
                    continue
            event = _parse(line, path, number)
            if types is None or event["type"] in types:
                yield Position(number, offset), event


def _parse(line: bytes, path: Path, number: int) -> Event:
    try:
        event: Event = json.loads(line)
        fault = shape_fault(event)
    except (ValueError, TypeError, KeyError, RecursionError):
        raise DamagedLog(path, number, "this line is not a whole event") from None
    if fault:
        raise DamagedLog(path, number, f'this event has no valid "{fault}"')
    return event


def shape_fault(event: Event) -> str | None:
    """The first field that is missing or of the wrong type."""
    kind = event["type"]
    if kind not in _REQUIRED:
        return "type"
    for name, expected in _REQUIRED[kind]:
        if name not in event or not isinstance(event[name], expected):
            return name
    for call in event["calls"] if kind == "reply" else ():
        if not all(isinstance(call[key], str) for key in ("id", "name", "arguments")):
            return "calls"
    return None


def seconds(event: Event) -> float:
    """When it was logged, in seconds since 1970."""
    return datetime.fromisoformat(event["time"]).timestamp()
