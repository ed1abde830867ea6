"""Stores the replies that were paid for, in a file beside the log that names no host, path or key."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NotRequired, TypedDict

import msgspec
from filelock import FileLock, Timeout

from harness.errors import BadInput, HarnessError
from harness.runlog.files import bounded_lines
from harness.runlog.records import Json, Receipt
from harness.runlog.summary import Totals

PROBES, READINGS = "probes.jsonl", "readings.jsonl"
STORED_FILES = (PROBES, READINGS)


class Reader(TypedDict):
    """The model that was asked, and the version of the wording that it was asked in."""

    id: str  # a hash of the model, its server and its settings, and of the fingerprint
    model: str
    wording: str
    fingerprint: str


class StoredAttempt(TypedDict):
    """A line that records a request with no reply yet.

    A `sent` that nothing follows was cut off by a kill. Both that and a `lost` may have been billed.
    """

    type: Literal["sent", "lost", "failed"]
    reader: Reader
    estimate_usd: float | None


class StoredReply(TypedDict):
    """A line that records a reply and its receipt."""

    type: Literal["reply"]
    reader: Reader
    key: str  # a hash of the request and of what it is about
    about: Json
    text: str
    receipt: Receipt
    estimate_usd: float | None
    too_large: NotRequired[bool]


StoredLine = StoredAttempt | StoredReply


def by_reader(path: Path) -> list[list[StoredLine]]:
    """Return a store's lines grouped by reader, with the reader that was asked last at the end.

    An unfinished last line is ignored, as in the log.
    """
    groups: dict[str, list[StoredLine]] = {}
    for number, line in enumerate(bounded_lines(path) if path.exists() else (), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            msgspec.convert(record, StoredReply if record["type"] == "reply" else StoredAttempt)
        except (ValueError, LookupError, TypeError, RecursionError, msgspec.ValidationError):
            raise damaged(path, f"line {number}") from None
        group = groups[record["reader"]["id"]] = groups.pop(record["reader"]["id"], [])
        group.append(record)
    return list(groups.values())


def damaged(path: Path, where: str) -> HarnessError:
    """Return the error for a line of a store that cannot be read."""
    return HarnessError(f"{path}, {where}: this is not a stored reply. Delete that line to ask it again.")


def append_record(path: Path, record: StoredLine) -> None:
    """Add a line to a store, and wait until it is on the disk."""
    with path.open("ab") as file:
        file.write(f"{json.dumps(record, ensure_ascii=False)}\n".encode(errors="backslashreplace"))
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a store's lock, so that two processes cannot pay for the same replies.

    Taking the lock also cuts off a last line that a kill left unfinished.
    """
    try:
        lock = FileLock(path.with_name(f".{path.stem}.lock"), timeout=0).acquire()
    except Timeout:
        raise BadInput(f"Another process is writing {path}. Let it finish, or stop it.") from None
    except OSError as error:
        raise BadInput(f"Cannot store replies in {path.parent}: {error.strerror}. Copy the run.") from None
    with lock:
        if path.exists():
            os.truncate(path, sum(map(len, bounded_lines(path))))
        yield


def add_spending(totals: Totals, records: Iterable[StoredLine]) -> Totals:
    """Add the cost of these calls to `totals`, and return it.

    A call with no known cost counts at its estimate: one that was unpriced, lost, or cut off by a kill.
    """
    in_flight: StoredLine | None = None
    for record in records:
        if record["type"] == "sent" and in_flight:
            totals.add_unanswered(totals.estimate_call(in_flight["estimate_usd"]))
        if record["type"] == "reply" and record["receipt"].get("cost_usd") is not None:
            totals.add_receipt(record["receipt"])
        elif record["type"] in ("reply", "lost"):
            totals.add_unanswered(totals.estimate_call(record["estimate_usd"]))
        if record["type"] != "lost":  # after a lost attempt, the same call is tried again
            in_flight = record if record["type"] == "sent" else None
    if in_flight:
        totals.add_unanswered(totals.estimate_call(in_flight["estimate_usd"]))
    return totals


def cost_of_calls(records: Iterable[StoredLine]) -> Json:
    """Return the cost keys of a result. Its `cost_usd` is None if the cost of any call is unknown."""
    totals = add_spending(Totals(), records)
    known, unknown = totals.known_cost_usd, totals.unanswered_calls
    return {"cost_usd": None if unknown else known, "known_cost_usd": known, "unpriced_calls": unknown}
