"""The replies that were paid for, in a file beside the log. It names no host, path or key."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NotRequired, Self, TypedDict

import msgspec
from filelock import FileLock, Timeout

from harness.errors import BadInput, HarnessError
from harness.runlog.records import Json, Receipt

PROBES, READINGS = "probes.jsonl", "readings.jsonl"
STORED_FILES = (PROBES, READINGS)


class Reader(TypedDict):
    """Who was asked, and in which words."""

    id: str  # a hash of the model, its server and its settings, and of the fingerprint
    model: str
    wording: str
    fingerprint: str


class Attempt(TypedDict):
    """A `sent` that nothing follows was cut off by a kill. That, and a `lost`, may have been billed."""

    type: Literal["sent", "lost", "failed"]
    reader: Reader
    estimate_usd: float | None


class StoredReply(TypedDict):
    type: Literal["reply"]
    reader: Reader
    key: str  # a hash of the request and of what it is about
    about: Json
    text: str
    receipt: Receipt
    estimate_usd: float | None
    too_large: NotRequired[bool]


Record = Attempt | StoredReply


@dataclass
class Spending:
    known_usd: float = 0.0
    unknown_calls: int = 0  # unpriced, or unanswered and perhaps billed
    estimated_usd: float = 0.0  # for those
    dearest_usd: float = 0.0

    @property
    def towards_cap(self) -> float:
        return self.known_usd + max(self.estimated_usd, self.unknown_calls * self.dearest_usd)

    def take(self, records: Iterable[Record]) -> Self:
        in_flight: Record | None = None
        for record in records:
            if record["type"] == "lost":
                self.add(None, record["estimate_usd"])
                continue
            if record["type"] == "sent" and in_flight:
                self.add(None, in_flight["estimate_usd"])
            if record["type"] == "reply":
                self.add(record["receipt"].get("cost_usd"), record["estimate_usd"])
            in_flight = record if record["type"] == "sent" else None
        if in_flight:
            self.add(None, in_flight["estimate_usd"])
        return self

    def add(self, cost_usd: float | None, estimate_usd: float | None) -> None:
        if cost_usd is None:
            self.unknown_calls += 1
            self.estimated_usd += estimate_usd or 0
        else:
            self.known_usd = round(self.known_usd + cost_usd, 12)
            self.dearest_usd = max(self.dearest_usd, cost_usd)

    def record(self) -> Json:
        known = {"known_cost_usd": self.known_usd, "unpriced_calls": self.unknown_calls}
        return {"cost_usd": None if self.unknown_calls else self.known_usd, **known}


def read_records(path: Path) -> list[Record]:
    """An unfinished last line is ignored, as in the log."""
    records: list[Record] = []
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                record = json.loads(line)
                msgspec.convert(record, StoredReply if record["type"] == "reply" else Attempt)
                records.append(record)
        except (ValueError, LookupError, TypeError, RecursionError, msgspec.ValidationError):
            raise damaged(path, f"line {number}") from None
    return records


def damaged(path: Path, where: str) -> HarnessError:
    return HarnessError(f"{path}, {where}: this is not a stored reply. Delete that line to ask it again.")


def by_reader(path: Path) -> list[list[Record]]:
    """The reader that was asked last comes last."""
    groups: dict[str, list[Record]] = {}
    for record in read_records(path):
        group = groups[record["reader"]["id"]] = groups.pop(record["reader"]["id"], [])
        group.append(record)
    return list(groups.values())


def append_record(path: Path, record: Record) -> None:
    with path.open("ab") as file:
        file.write(f"{json.dumps(record, ensure_ascii=False)}\n".encode(errors="backslashreplace"))
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Two askers at once would pay twice. The holder cuts off a line that a kill left unfinished."""
    try:
        lock = FileLock(path.with_name(f".{path.stem}.lock"), timeout=0).acquire()
    except Timeout:
        raise BadInput(f"Another process is writing {path}. Let it finish, or stop it.") from None
    except OSError as error:
        raise BadInput(f"Cannot store replies in {path.parent}: {error.strerror}. Copy the run.") from None
    with lock:
        if path.exists():
            os.truncate(path, path.read_bytes().rfind(b"\n") + 1)
        yield
