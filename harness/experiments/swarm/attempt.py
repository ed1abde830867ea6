"""One run of a swarm, as its log tells it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.runlog.events import BEGINNING, read_events
from harness.runlog.files import EVENTS, MANIFEST
from harness.runlog.records import Event
from harness.runlog.score import Score


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    turn: int
    milestones: int
    tiles: frozenset[tuple[str, int, int]]  # walked on, in this run and those that led to it

    @property
    def reach(self) -> tuple[int, int]:
        return self.milestones, len(self.tiles)


class Attempt:
    def __init__(self, folder: Path, number: int, ladder: list[str], start: Checkpoint | None) -> None:
        self.folder, self.number, self.start = folder, number, start
        self.furthest: Checkpoint | None = None
        self.score = Score()
        self.turns = self.presses = 0
        self.allowed_turns = 0  # in all, by the end of the segment that it is playing
        self.tried: set[str] = set()
        self.ending: str | None = None
        self._ladder = ladder
        self._tiles = set(start.tiles if start else ())
        self._position = BEGINNING

    @property
    def goal(self) -> str | None:
        """The first milestone that it lacks."""
        held = {*self.score.reached, *self.score.inherited}
        return next((name for name in self._ladder if name not in held), None)

    def catch_up(self) -> None:
        if not (self.folder / MANIFEST).exists():
            return
        for position, event in read_events(
            self.folder / EVENTS, self._position, ("start", "turn", "handoff")
        ):
            self._position = position
            self.add(event)

    def record(self) -> dict[str, Any]:
        return {
            "run": self.folder.name,
            "from": self.start and {"run": self.start.folder.name, "turn": self.start.turn},
            "turns": self.turns,
            "presses": self.presses,
            "place": self.score.place,
            "goal": self.goal,
            "earned": list(self.score.reached),
            "ending": self.ending,
        }

    def add(self, event: Event) -> None:
        goal = self.goal
        self.score.add(event)
        if event["type"] == "turn":
            self.turns, self.presses = event["turn"], self.presses + len(event["buttons"])
            self._tiles.update(tuple(tile) for tile in event.get("referee", {}).get("path", ()))
            self.tried.update(self.score.reached, [goal] if goal and goal not in self.score.inherited else [])
        elif event["type"] == "handoff":
            held = len(self.score.reached) + len(self.score.inherited)
            here = Checkpoint(self.folder, event["turn"], held, frozenset(self._tiles))
            # Strictly further, so that nobody takes over from deep inside a stall.
            if (best := self.furthest or self.start) is None or here.reach > best.reach:
                self.furthest = here
