"""Finds the stretches in which a run reached no new tile, or on an unscored game no new screen."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Literal

from harness.runlog.events import Event
from harness.runlog.run import Run

# Both a number of turns and a number of presses must pass, since a turn holds 1 to 20 presses.
MIN_TURNS = 15
MIN_PRESSES = 50
# A walk back through known places is allowed for by its length, up to a limit.
PRESSES_PER_TILE = 2
MAX_PRESSES = 300
DOOR_CROSSINGS = 4
STEPS_PER_CROSSING = 8
ONE_SPOT_TILES = 4
EVENTFUL_MODES = ("battle", "text", "menu")

Kind = Literal["stuck", "door", "backtrack", "screen"]
KINDS: dict[Kind, str] = {
    "stuck": "Stuck on one spot",
    "door": "In and out of one door",
    "backtrack": "Walking through known places",
    "screen": "No new screen",
}
Spot = tuple[str, int, int]


@dataclass(frozen=True)
class Stall:
    first_turn: int
    last_turn: int
    kind: Kind
    place: str | None  # this and the next three are None where the game could not be read
    map: str | None
    x: int | None
    y: int | None
    ongoing: bool  # nothing new has been reached since
    presses: int
    buttons: tuple[str, ...]  # the commonest turn
    repeats: int  # how many turns were exactly that
    frame: str  # the screen after a turn that ended at that spot, or nearest to it

    @property
    def turns(self) -> int:
        return self.last_turn - self.first_turn + 1

    @property
    def title(self) -> str:
        return KINDS[self.kind] + (f" in {self.place}" if self.place else "")


def _distance(one: Spot, other: Spot) -> tuple[bool, int]:
    return one[0] != other[0], abs(one[1] - other[1]) + abs(one[2] - other[2])


class _Stretch:
    """The turns since the last progress."""

    def __init__(self, first_turn: int) -> None:
        self.first_turn = self.last_turn = first_turn
        self.is_stall = False
        self.presses = 0
        self._idle_turns = self._idle_presses = self._steps = 0
        self._covered: set[Spot | str] = set()
        self._sequences: Counter[tuple[str, ...]] = Counter()
        self._screens: Counter[str] = Counter()
        self._ends: Counter[Spot] = Counter()
        self._stays: Counter[Spot] = Counter()
        self._arrivals: Counter[Spot] = Counter()
        self._views: dict[Spot, tuple[str, str]] = {}

    def walk(self, start: Spot | None, path: list[Spot]) -> None:
        self._steps += len(path)
        self._covered.update(path)
        for spot in path:
            if start and start[0] != spot[0]:
                self._arrivals[spot] += 1
            start = spot

    def end_turn(self, event: Event, spot: Spot | None, *, eventful: bool) -> None:
        buttons, frame = event["buttons"], event["frame"]
        self.last_turn = event["turn"]
        self.presses += len(buttons)
        self._sequences[tuple(buttons)] += 1
        if spot:
            self._ends[spot] += 1
            self._stays[spot] += not event["referee"].get("path")
            self._views[spot] = (event["referee"]["place"], frame)
        else:
            self._screens[frame] += 1
            self._covered.add(frame)
        if not eventful and not self.is_stall:
            self._idle_turns += 1
            self._idle_presses += len(buttons) or 1
            allowed = min(MIN_PRESSES + PRESSES_PER_TILE * len(self._covered), MAX_PRESSES)
            self.is_stall = self._idle_turns >= MIN_TURNS and self._idle_presses >= allowed

    def describe(self, *, ongoing: bool) -> Stall:
        [(buttons, repeats)] = self._sequences.most_common(1)
        stall = partial(
            Stall,
            self.first_turn,
            self.last_turn,
            ongoing=ongoing,
            presses=self.presses,
            buttons=buttons,
            repeats=repeats,
        )
        if self._screens.total() > self._ends.total():
            return stall("screen", None, None, None, None, frame=self._screens.most_common(1)[0][0])
        kind, spot = self._kind_and_spot()
        place, frame = self._views[min(self._views, key=lambda other: _distance(spot, other))]
        return stall(kind, place, *spot, frame=frame)

    def _kind_and_spot(self) -> tuple[Kind, Spot]:
        [(spot, stays)] = self._stays.most_common(1)
        if 2 * stays > self._ends.total():
            return "stuck", spot
        sides = dict(self._arrivals.most_common(2))
        crossings = sum(sides.values())
        one_door = crossings >= max(DOOR_CROSSINGS, 0.75 * self._arrivals.total())
        if one_door and self._steps <= STEPS_PER_CROSSING * crossings:
            # The same side wherever a run's turns happened to end, so that runs can be matched.
            return "door", min(sides)
        few_tiles = len(self._covered) <= ONE_SPOT_TILES
        return "stuck" if few_tiles else "backtrack", self._ends.most_common(1)[0][0]


class StallDetector:
    """Give it a run's events in order. Progress is a new tile or a milestone."""

    def __init__(self) -> None:
        self._ended: list[Stall] = []
        self._stretch: _Stretch | None = None
        self._tiles: set[Spot] = set()
        self._screens: set[str] = set()
        self._at: Spot | None = None

    @property
    def ongoing(self) -> Stall | None:
        stretch = self._stretch
        return stretch.describe(ongoing=True) if stretch and stretch.is_stall else None

    @property
    def stalls(self) -> list[Stall]:
        """In order, with the ongoing one last."""
        return [*self._ended, *filter(None, [self.ongoing])]

    @property
    def presses_without_progress(self) -> int:
        """In the turns after the last that made progress, battles included."""
        return self._stretch.presses if self._stretch else 0

    def add(self, event: Event) -> None:
        if event["type"] != "turn":
            return
        report = event.get("referee") or {}
        path: list[Spot] = [tuple(step) for step in report.get("path", ())]
        new_screen = event["frame"] not in self._screens
        self._screens.add(event["frame"])
        if report.get("milestones") or not self._tiles.issuperset(path) or (new_screen and not self._tiles):
            self._tiles.update(path)
            if self._stretch and self._stretch.is_stall:
                self._ended.append(self._stretch.describe(ongoing=False))
            self._stretch = None
        else:
            stretch = self._stretch = self._stretch or _Stretch(event["turn"])
            spot = (report["map"], report["x"], report["y"]) if "map" in report else None
            stretch.walk(self._at, path)
            # A battle or a talk that keeps showing something new is neither progress nor idleness.
            eventful = new_screen and (not spot or report["mode"] in EVENTFUL_MODES)
            stretch.end_turn(event, spot, eventful=eventful)
        if path:
            self._at = path[-1]


def find_stalls(run: Run) -> list[Stall]:
    detector = StallDetector()
    for event in run.events("turn"):
        detector.add(event)
    return detector.stalls
