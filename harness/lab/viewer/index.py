"""Keeps track of the runs that the viewer may show, and of where each turn lies in their logs."""

import math
import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple, cast

from harness.errors import HarnessError
from harness.runlog.files import BEGINNING, EVENTS, MANIFEST, DamagedLog, Position, own_file, read_events
from harness.runlog.records import Event, Json, NotesEvent, TurnEvent
from harness.runlog.run import Run, find_run_folders
from harness.runlog.stalls import Stall, StallDetector
from harness.runlog.summary import Summary
from harness.text import printable

# The errors that a file of the wrong shape can cause, wherever it is read.
_WRONG_SHAPE = (LookupError, TypeError, ValueError, AttributeError, RecursionError, OverflowError)
FAULTS = (HarnessError, OSError, *_WRONG_SHAPE)
# How many turns a game's introduction may take, before the referee reports the first step.
INTRODUCTION_TURNS = 300


def describe_fault(error: Exception) -> str:
    """Return what to tell the user about one of the FAULTS."""
    if isinstance(error, HarnessError):
        return str(error)
    return f"This run's files are damaged ({type(error).__name__}: {error}). Restore them from a copy."


class Mark(NamedTuple):
    """The turn of a rewrite or a handoff, and the position to read its event from."""

    turn: int
    start: Position


class RunIndex:
    """One run's summary, and the positions of its turns, rewrites and handoffs in its log.

    Its lists only grow, so they can be read while another thread calls `refresh`.
    """

    def __init__(self, name: str, folder: Path) -> None:
        self.name, self.run = name, Run(folder)
        self.summary = Summary(self.run)
        self.figures = self.summary.as_json(playing=False)  # as of the last refresh
        self.end = BEGINNING
        self.turn_starts = [BEGINNING]  # where to read each turn event from; turn 0 is the start event
        self.rewrites: list[Mark] = []
        self.handoffs: list[Mark] = []
        self.damage: str | None = None
        self._detector, self._turns_detected = StallDetector(self.run.frames()), 0
        self._reading, self._detecting = threading.Lock(), threading.Lock()

    @property
    def turns(self) -> int:
        return len(self.turn_starts) - 1

    @property
    def status(self) -> str:
        # A run that has logged its stop may hold its lock a moment longer.
        return "damaged" if self.damage else "stopped" if self.summary.stop else self.figures["status"]

    def refresh(self) -> None:
        """Read whatever has been logged since the last call. Reading ends for good at any damage."""
        with self._reading:
            # Asked first, or a run that ends meanwhile would look killed.
            playing, before = self.run.is_playing(), self.summary.position
            try:
                if not self.damage:
                    self._read_on()
            except FAULTS as error:
                self.damage = describe_fault(error)
            if before != self.summary.position or playing != (self.figures["status"] == "playing"):
                self.figures = self.summary.as_json(playing=playing)

    def _read_on(self) -> None:
        for start, event in self.summary.read_on():
            match event["type"]:
                case "turn" if event["turn"] != len(self.turn_starts):
                    problem = f"turn {event['turn']} follows turn {self.turns}"
                    raise DamagedLog(self.run.log, self.summary.position.line, problem)
                case "turn":
                    self.turn_starts.append(start)
                    self._detect_in_passing(event)
                case "notes":
                    self.rewrites.append(Mark(event["turn"], start))
                case "handoff" | "start" if _handoff_of(event):
                    self.handoffs.append(Mark(event["turn"], start))
            self.end = self.summary.position

    def _detect_in_passing(self, event: TurnEvent) -> None:
        """Give the stall detector this turn now, unless it would have to read a long run's screenshots."""
        turn = event["turn"]
        if self._detector.follows_steps or (self.run.manifest["game"] and turn <= INTRODUCTION_TURNS):
            with self._detecting:
                if self._turns_detected == turn - 1:
                    self._detector.add(event)
                    self._turns_detected = turn

    def event_at(self, start: Position) -> Event:
        """Return the first event after a position."""
        for _, event in read_events(self.run.log, start):
            return event
        raise HarnessError(f"{self.run.log} has been cut short.")

    def turn_event(self, turn: int) -> TurnEvent:
        return cast(TurnEvent, self.event_at(self.turn_starts[turn]))

    def notes(self, place: int) -> NotesEvent:
        """Return the notes event at this index of `rewrites`."""
        return cast(NotesEvent, self.event_at(self.rewrites[place].start))

    def handoff(self, place: int) -> Json:
        """Return the handoff at this index of `handoffs`, and whether its reply ran out of tokens."""
        start = self.handoffs[place].start
        number = place + (self.handoffs[0].start != BEGINNING)  # one that a fork began with is number 0
        return _handoff_of(self.event_at(start)) | {"cut_short": number in self.summary.cut_short}

    def events(self, start: Position, last_turn: int) -> Iterator[Event]:
        """Yield the events from `start` up to the end of the turn after `last_turn`, or of the log."""
        stop = self.turn_starts[last_turn + 1] if last_turn < self.turns else self.end
        for end, event in read_events(self.run.log, start) if start < stop else ():
            yield event
            if end >= stop:  # the next line may be damaged
                return

    def turn_events(self, after: int) -> Iterator[TurnEvent]:
        """Yield the turn event of each turn after this one."""
        if (wanted := self.turns - after) > 0:
            for _, event in islice(read_events(self.run.log, self.turn_starts[after + 1], ("turn",)), wanted):
                yield cast(TurnEvent, event)

    def stalls(self) -> list[Stall]:
        """Return all stalls so far. This may read every screenshot, so a page asks for it last."""
        while not self.look_for_stalls(time.monotonic() + 0.1):
            continue  # the lock is free between tries, so other requests need not wait for the whole log
        return self._detector.stalls

    def look_for_stalls(self, deadline: float) -> bool:
        """Give the stall detector more turns, and return True if it reached the last before the deadline."""
        with self._detecting:
            for event in self.turn_events(self._turns_detected):
                self._detector.add(event)
                self._turns_detected += 1
                if time.monotonic() > deadline:
                    return self._turns_detected == self.turns
        return True


def _handoff_of(event: Event) -> Json:
    """Return a handoff event as it is, or from a start event any handoff that a fork began with."""
    if event["type"] != "start":
        return dict(event)
    return {"turn": 0, "text": text} if (text := event["state"].get("handoff")) else {}


class NoSuchRun(HarnessError):
    """An error for a request that names a run which is not being served."""


def name_of(folder: Path) -> str:
    """Return the name that the viewer gives to a run when it serves that folder itself."""
    return printable(Path(os.path.normpath(folder.absolute())).name)


class Library:
    """The runs under the folders being served. A request gives a run's name here, and never a path."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self.roots = [root.absolute() for root in roots]
        self._names: dict[Path, str] = {}  # never forgotten, so that no name passes to another run
        self._folders: dict[str, Path] = {}
        self._indexes: dict[str, tuple[int, RunIndex]] = {}
        self._last_asked = -math.inf
        self._lock = threading.Lock()

    def scan(self) -> list[str]:
        """Look through the folders again, and return the names of the runs that are there now."""
        found = [(root, folder) for root in self.roots for folder in find_run_folders(root)]
        with self._lock:
            self._folders = {self._name(root, folder): folder for root, folder in found}
            self._indexes = {name: kept for name, kept in self._indexes.items() if name in self._folders}
            return list(self._folders)

    def folder(self, name: str) -> Path:
        """Return the folder of the run with this name. Raise NoSuchRun if there is none."""
        if name not in self._folders:
            self.scan()
        if (folder := self._folders.get(name)) is None:
            raise NoSuchRun(f"There is no run called {name} here yet.")
        return folder

    def name_now(self, name: str, run_id: str | None) -> str:
        """Return this viewer's name for the run that a link gives by name and id.

        Names depend on which folders are served, so the id decides. Copies share an id, so the name breaks a
        tie.
        """
        if not run_id or self._has_id(name, run_id):
            return name
        for other in sorted(self.scan(), key=lambda other: other != name):
            if self._has_id(other, run_id):
                return other
        raise NoSuchRun(f"The run that this link calls {name} is not in the folders that this viewer shows.")

    def is_open(self, name: str) -> bool:
        """Return True if the run's log has been read before."""
        return name in self._indexes

    def open(self, name: str) -> RunIndex:
        """Return the run's index, brought up to date with its log."""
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
        """Return True if a page has asked for a run in the last so many seconds."""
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
    """Return True if the log is shorter than what was read of it.

    The size is taken a second time, since another thread may have read on after `size` was measured.
    """
    return size < index.end.offset and index.run.log.stat().st_size < index.end.offset
