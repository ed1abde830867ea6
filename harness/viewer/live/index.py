"""Where things are in one run's log. It reads each byte once, and parses next to none of them."""

import re
import threading
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic_core import from_json

from harness.analysis.stalls.detector import Stall, StallDetector
from harness.errors import HarnessError
from harness.runlog.events import BEGINNING, DamagedLog, Event, Position, read_events
from harness.runlog.files import EVENTS, LOCK, MANIFEST
from harness.runlog.run import Run
from harness.runlog.summary import Score

# What a file of the wrong shape can raise, wherever it is read.
FAULTS = (HarnessError, OSError, LookupError, TypeError, ValueError, AttributeError, RecursionError)
_PASSED_OVER = (b'{"type":"prompt",', b'{"type":"result",')
_HEAD = re.compile(rb'\{"type":"(reply|turn|notes|handoff)","turn":(\d+),')
# A model's words cannot imitate these, since quotes within a string are escaped.
_RECEIPT, _COST = b'"receipt":{', re.compile(rb'"cost_usd": ?([-+.0-9eE]+)')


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
        own_file(folder, MANIFEST)
        self.name, self.run = name, Run(folder)
        self.end = BEGINNING
        self.rewrites: list[Mark] = []
        self.handoffs: list[Mark] = []
        self.score = Score()
        self.known_cost_usd, self.all_priced = 0.0, True
        self.config = dict(self.run.manifest["config"])
        self.damage: str | None = None
        self.playing = False
        self._last_start = BEGINNING
        # Where each turn event starts. Turn 0 stands for the start event.
        self._turn_lines, self._turn_offsets = array("q", [0]), array("q", [0])
        self._detector, self._turns_detected = StallDetector(), 0
        self._reading, self._detecting = threading.Lock(), threading.Lock()

    @property
    def turns(self) -> int:
        return len(self._turn_offsets) - 1

    def refresh(self) -> None:
        with self._reading:
            folder = self.run.folder
            playing = (folder / LOCK).is_file() and self.run.is_playing()  # first, or it might look killed
            log = own_file(folder, EVENTS)
            if not self.damage:
                try:
                    self._read_on(log)
                except FAULTS as error:
                    self.damage = describe_fault(error)
            self.playing = playing

    def turn_start(self, turn: int) -> Position:
        return Position(self._turn_lines[turn], self._turn_offsets[turn])

    def event_at(self, start: Position) -> Event:
        for _, event in read_events(self.run.log, start):
            return event
        raise HarnessError(f"{self.run.log} has been cut short.")

    def last_event(self) -> Event:
        return self.event_at(self._last_start) if self.end.offset else {}

    def events(self, start: Position, stop: Position) -> Iterator[tuple[Position, Event]]:
        """Those that lie between, each with its end."""
        if start >= stop:
            return
        for end, event in read_events(self.run.log, start):
            yield end, event
            if end >= stop:
                return

    def turn_events(self, after: int) -> Iterator[Event]:
        with own_file(self.run.folder, EVENTS).open("rb") as file:
            for turn in range(after + 1, self.turns + 1):
                file.seek(self._turn_offsets[turn])
                try:
                    event = from_json(file.readline())
                except ValueError:  # the slower parser accepts more, and names the line if it does not
                    event = self.event_at(self.turn_start(turn))
                yield event

    def stalls(self) -> list[Stall]:
        """This alone needs every turn parsed, so a page asks for it last."""
        with self._detecting:
            for event in self.turn_events(self._turns_detected):
                self._detector.add(event)
                self._turns_detected += 1
            return list(self._detector.stalls)

    def _read_on(self, log: Path) -> None:
        number, offset = self.end
        last = self._last_start.offset
        try:
            with log.open("rb", buffering=1 << 18) as file:
                file.seek(offset)
                for line in file:
                    if not line.endswith(b"\n"):
                        break
                    if not line.startswith(_PASSED_OVER) and not self._skim(line, number, offset):
                        self._add(self.event_at(Position(number, offset)), Position(number, offset))
                    last, number, offset = offset, number + 1, offset + len(line)
        finally:
            self.end, self._last_start = Position(number, offset), Position(max(number - 1, 0), last)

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
            if (receipt := line.rfind(_RECEIPT)) < 0:
                return False
            cost = _COST.search(line, receipt)
            self._add_cost(float(cost[1]) if cost else None)
        else:
            marks = self.rewrites if kind == b"notes" else self.handoffs
            marks.append(Mark(int(head[2]), Position(number, offset)))
        return True

    def _add(self, event: Event, start: Position) -> None:
        self.score.add(event)
        match event["type"]:
            case "turn":
                self._add_turn(event["turn"], *start)
            case "reply":
                self._add_cost(event["receipt"].get("cost_usd"))
            case "notes":
                self.rewrites.append(Mark(event["turn"], start))
            case "handoff":
                self.handoffs.append(Mark(event["turn"], start))
            case "resume":
                self.config |= event["config"]

    def _add_cost(self, cost: float | None) -> None:
        if cost is None:
            self.all_priced = False
        else:
            self.known_cost_usd += cost

    def _add_turn(self, turn: int, number: int, offset: int) -> None:
        if turn != len(self._turn_offsets):
            raise DamagedLog(self.run.log, number + 1, f"turn {turn} follows turn {self.turns}")
        self._turn_lines.append(number)
        self._turn_offsets.append(offset)
