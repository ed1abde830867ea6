"""Where things are in one run's log. It reads each byte once, and parses next to none of them."""

import math
import os
import re
import threading
import time
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple, cast

from pydantic_core import from_json

from harness.errors import HarnessError
from harness.runlog.files import BEGINNING, EVENTS, LOCK, MANIFEST, DamagedLog, Position, read_events
from harness.runlog.records import Event, HandoffEvent, NotesEvent, TurnEvent
from harness.runlog.run import Run, find_run_folders
from harness.runlog.stalls import Stall, StallDetector
from harness.runlog.summary import Score, Totals
from harness.text import printable

# What a file of the wrong shape can raise, wherever it is read.
FAULTS = (
    HarnessError,
    OSError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    RecursionError,
    OverflowError,
)
_PASSED_OVER = (b'{"type":"prompt",', b'{"type":"result",')
_HEAD = re.compile(rb'\{"type":"(reply|turn|notes|handoff)","turn":(\d+),')
# A model's words cannot imitate these, since quotes within a string are escaped.
_RECEIPT, _COST = b'"receipt":{', re.compile(rb'"cost_usd": ?(null|[-+.0-9eE]+)')
_REASONING = re.compile(rb'"reasoning_tokens": ?([0-9]+)')


def own_file(folder: Path, *parts: str) -> Path:
    """A plain file within the folder: a link that leads out of it is refused, and so is a pipe."""
    path = folder.joinpath(*parts)
    if not path.is_file():
        raise HarnessError(f"{path} is missing.")
    if not path.resolve().is_relative_to(folder.resolve()):
        raise HarnessError(f"{path} is a link that leads out of its run, so it is not shown.")
    return path


def describe_fault(error: Exception) -> str:
    if isinstance(error, HarnessError):
        return str(error)
    return f"This run's files are damaged ({type(error).__name__}: {error}). Restore them from a copy."


class Mark(NamedTuple):
    turn: int
    start: Position


class RunIndex:
    """Its lists only grow, so they can be read while another thread calls `refresh`."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name, self.run = name, Run(folder)
        self.end = BEGINNING
        self.rewrites: list[Mark] = []
        self.handoffs: list[Mark] = []
        self.score = Score()
        self.bill = Totals()  # only its costs, reasoning tokens, repairs and unanswered calls are whole
        self.config = dict(self.run.manifest["config"])
        self.damage: str | None = None
        self.playing = False
        self._last_start = BEGINNING
        # Where each turn event starts. Turn 0 stands for the start event.
        self._turn_lines, self._turn_offsets = array("q", [0]), array("q", [0])
        self._detector, self._turns_detected = StallDetector(self.run.frames()), 0
        self._reading, self._detecting = threading.Lock(), threading.Lock()

    @property
    def turns(self) -> int:
        return len(self._turn_offsets) - 1

    def refresh(self) -> None:
        with self._reading:
            # First, or it might look killed.
            playing = (self.run.folder / LOCK).is_file() and self.run.is_playing()
            if not self.damage:
                try:
                    self._read_on()
                except FAULTS as error:
                    self.damage = describe_fault(error)
            self.playing = playing

    def turn_start(self, turn: int) -> Position:
        return Position(self._turn_lines[turn], self._turn_offsets[turn])

    def event_at(self, start: Position) -> Event:
        for _, event in read_events(self.run.log, start):
            return event
        raise HarnessError(f"{self.run.log} has been cut short.")

    def turn_event(self, turn: int) -> TurnEvent:
        return cast(TurnEvent, self.event_at(self.turn_start(turn)))

    def notes(self, place: int) -> NotesEvent:
        return cast(NotesEvent, self.event_at(self.rewrites[place].start))

    def handoff(self, place: int) -> HandoffEvent:
        return cast(HandoffEvent, self.event_at(self.handoffs[place].start))

    def last_event(self) -> Event | None:
        return self.event_at(self._last_start) if self.end.offset else None

    def events(self, start: Position, stop: Position) -> Iterator[tuple[Position, Event]]:
        """Those that lie between, each with its end."""
        if start >= stop:
            return
        for end, event in read_events(self.run.log, start):
            if end <= stop:
                yield end, event
            if end >= stop:
                return

    def turn_events(self, after: int) -> Iterator[TurnEvent]:
        with self.run.log.open("rb") as file:
            for turn in range(after + 1, self.turns + 1):
                file.seek(self._turn_offsets[turn])
                try:
                    event = from_json(file.readline())
                except ValueError:  # the slower parser accepts more, and names the line if it does not
                    event = self.turn_event(turn)
                yield event

    def stalls(self) -> list[Stall]:
        """This alone needs every turn parsed, so a page asks for it last."""
        while not self.look_for_stalls(time.monotonic() + 0.1):
            pass
        return list(self._detector.stalls)

    def look_for_stalls(self, deadline: float) -> bool:
        """Whether it came to the last turn in time."""
        with self._detecting:
            for event in self.turn_events(self._turns_detected):
                self._detector.add(event)
                self._turns_detected += 1
                if time.monotonic() > deadline:
                    return self._turns_detected == self.turns
        return True

    def _read_on(self) -> None:
        number, offset = self.end
        last_line, last_offset = self._last_start
        try:
            with self.run.log.open("rb", buffering=1 << 18) as file:
                file.seek(offset)
                for line in file:
                    if not line.endswith(b"\n"):
                        break
                    skimmed = line.startswith(_PASSED_OVER) or self._skim(line, number, offset)
                    if skimmed or self._parse(Position(number, offset), len(line)):
                        last_line, last_offset = number, offset
                    number, offset = number + 1, offset + len(line)
        finally:
            self.end, self._last_start = Position(number, offset), Position(last_line, last_offset)

    def _skim(self, line: bytes, number: int, offset: int) -> bool:
        """False if the line must be parsed whole."""
        head = _HEAD.match(line)
        if head is None or not line.endswith(b"}\n"):
            return False
        kind = head[1]
        if kind == b"turn":
            first_reading = not self.score.scored and b'"referee"' in line
            if first_reading or b'"milestones"' in line or b'"inherited"' in line:
                return False
            self._add_turn(int(head[2]), number, offset)
        elif kind == b"reply":
            receipt = line[line.rfind(_RECEIPT) :]
            if not (cost := _COST.search(receipt)) or b'"repairs"' in receipt:
                return False
            if cost[1] == b"null":
                self.bill.unpriced_calls += 1
            else:
                self.bill.known_cost_usd += (paid := float(cost[1]))
                self.bill.dearest_call_usd = max(self.bill.dearest_call_usd, paid)
            if reasoning := _REASONING.search(receipt):
                self.bill.reasoning_tokens += int(reasoning[1])
        else:
            marks = self.rewrites if kind == b"notes" else self.handoffs
            marks.append(Mark(int(head[2]), Position(number, offset)))
        return True

    def _parse(self, start: Position, length: int) -> bool:
        """False for an event that only a later release knows."""
        for _, event in self.events(start, Position(start.line + 1, start.offset + length)):
            self._add(event, start)
            return True
        return False

    def _add(self, event: Event, start: Position) -> None:
        self.score.add(event)
        self.bill.add(event)
        match event["type"]:
            case "turn":
                self._add_turn(event["turn"], *start)
            case "notes":
                self.rewrites.append(Mark(event["turn"], start))
            case "handoff":
                self.handoffs.append(Mark(event["turn"], start))
            case "resume":
                self.config |= event["config"]

    def _add_turn(self, turn: int, number: int, offset: int) -> None:
        if turn != len(self._turn_offsets):
            raise DamagedLog(self.run.log, number + 1, f"turn {turn} follows turn {self.turns}")
        self._turn_lines.append(number)
        self._turn_offsets.append(offset)


# The runs that may be shown. A request names one of them, and never a path.


class NoSuchRun(HarnessError):
    pass


def name_of(folder: Path) -> str:
    return printable(Path(os.path.normpath(folder.absolute())).name)


class Library:
    def __init__(self, roots: Sequence[Path]) -> None:
        self.roots = [root.absolute() for root in roots]
        self._names: dict[Path, str] = {}  # kept for good, so that a link never comes to mean another run
        self._folders: dict[str, Path] = {}
        self._indexes: dict[str, tuple[int, RunIndex]] = {}
        self._last_asked = -math.inf
        self._lock = threading.Lock()

    def scan(self) -> list[str]:
        """The names of the runs that are there now."""
        found = [(root, folder) for root in self.roots for folder in find_run_folders(root)]
        with self._lock:
            self._folders = {self._name(root, folder): folder for root, folder in found}
            self._indexes = {name: kept for name, kept in self._indexes.items() if name in self._folders}
            return list(self._folders)

    def folder(self, name: str) -> Path:
        if name not in self._folders:
            self.scan()
        folder = self._folders.get(name)
        if folder is None:
            raise NoSuchRun(f"There is no run called {name} here yet.")
        return folder

    def name_now(self, name: str, run_id: str | None) -> str:
        """What a link's run is called here. Names depend on the folders served, and copies share an id."""
        if not run_id or self._has_id(name, run_id):
            return name
        for other in sorted(self.scan(), key=lambda other: other != name):
            if self._has_id(other, run_id):
                return other
        raise NoSuchRun(f"The run that this link calls {name} is not in the folders that this viewer shows.")

    def is_open(self, name: str) -> bool:
        return name in self._indexes

    def open(self, name: str) -> RunIndex:
        """Up to date with its log."""
        self._last_asked = time.monotonic()
        folder = self.folder(name)
        written = own_file(folder, MANIFEST).stat().st_mtime_ns
        size = own_file(folder, EVENTS).stat().st_size
        with self._lock:
            known, index = self._indexes.get(name, (None, None))
            # The folder may have been emptied and used again, or restored from a copy.
            if index is None or known != written or _was_cut(index, size):
                index = RunIndex(name, folder)
                self._indexes[name] = written, index
        index.refresh()
        return index

    def followed_within(self, seconds: float) -> bool:
        return time.monotonic() - self._last_asked < seconds

    def _has_id(self, name: str, run_id: str) -> bool:
        with suppress(*FAULTS):
            if self.is_open(name):
                return self.open(name).run.manifest["id"] == run_id
            return Run(own_file(self._folders[name], MANIFEST).parent).manifest["id"] == run_id
        return False

    def _name(self, root: Path, folder: Path) -> str:
        real = folder.resolve()
        if real not in self._names:
            plain = name_of(root) if folder == root else printable(folder.relative_to(root).as_posix())
            choices = (plain if n == 1 else f"{plain} ({n})" for n in count(1))
            self._names[real] = next(name for name in choices if name not in self._names.values())
        return self._names[real]


def _was_cut(index: RunIndex, size: int) -> bool:
    """The size is taken again, as another thread may have read on since."""
    return size < index.end.offset and index.run.log.stat().st_size < index.end.offset
