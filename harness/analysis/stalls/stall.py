"""One stall, and how the turns that it holds are summed up."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

DOOR_CROSSINGS = 4
STEPS_PER_CROSSING = 8
ONE_SPOT_TILES = 4

Kind = Literal["stuck", "door", "backtrack", "screen"]
KINDS: dict[Kind, str] = {
    "stuck": "Stuck on one spot",
    "door": "In and out of one door",
    "backtrack": "Walking through known places",
    "screen": "Little new on screen",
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
    ongoing: bool  # the run has not got going again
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


class Turn(NamedTuple):
    number: int
    buttons: tuple[str, ...]
    frame: str
    start: Spot | None
    path: list[Spot]
    end: Spot | None  # None where the game could not be read
    place: str
    idle: bool  # or a battle or a talk went on


def _distance(one: Spot, other: Spot) -> tuple[bool, int]:
    return one[0] != other[0], abs(one[1] - other[1]) + abs(one[2] - other[2])


class Stretch:
    """The turns since the last progress."""

    def __init__(self, first_turn: int) -> None:
        self.first_turn = self.last_turn = first_turn
        self.presses = self.idle_turns = self.idle_presses = self._steps = 0
        self.tiles: set[Spot] = set()
        self._sequences: Counter[tuple[str, ...]] = Counter()
        self._screens: Counter[str] = Counter()
        self._ends: Counter[Spot] = Counter()
        self._stays: Counter[Spot] = Counter()
        self._arrivals: Counter[Spot] = Counter()
        self._views: dict[Spot, tuple[str, str]] = {}

    @property
    def turns(self) -> int:
        return self.last_turn - self.first_turn + 1

    def add(self, turn: Turn) -> None:
        self.last_turn = turn.number
        self.presses += len(turn.buttons)
        self._sequences[turn.buttons] += 1
        self._steps += len(turn.path)
        self.tiles.update(turn.path)
        for before, spot in zip([turn.start, *turn.path], turn.path, strict=False):
            if before and before[0] != spot[0]:
                self._arrivals[spot] += 1
        if turn.end:
            self._ends[turn.end] += 1
            self._stays[turn.end] += not turn.path
            self._views[turn.end] = (turn.place, turn.frame)
        else:
            self._screens[turn.frame] += 1
        if turn.idle:
            self.idle_turns += 1
            self.idle_presses += len(turn.buttons) or 1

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
        few_tiles = len(self.tiles) <= ONE_SPOT_TILES
        return "stuck" if few_tiles else "backtrack", self._ends.most_common(1)[0][0]
