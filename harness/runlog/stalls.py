"""Stretches in which a run got nowhere. They are read from the log, and the model is never told."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from harness.errors import HarnessError
from harness.runlog.records import Event, TurnEvent

if TYPE_CHECKING:
    from harness.runlog.frames import FrameStore


# How much of a screenshot is new, for a game with no referee.

# The size of a step in most games, so that known ground gives known blocks wherever it lies on screen.
BLOCK = 16
# A blinking arrow, a clock or a passer-by changes no more blocks than this.
FLICKER = 3
# What a new screen counts as when its picture is not at hand.
BLOCKS_IF_UNSEEN = 4


class Novelty(NamedTuple):
    new_blocks: int
    repeats: bool  # it was seen before, or is all but the same as the last


class Screens:
    def __init__(self, frames: "FrameStore | None") -> None:
        self._frames = frames
        self._seen: set[str] = set()
        self._blocks: set[int] = set()
        self._last: list[int] = []

    def is_new(self, frame: str) -> bool:
        """Asking makes it a known one."""
        known = frame in self._seen
        self._seen.add(frame)
        return not known

    def look_at(self, frame: str) -> Novelty:
        if not self.is_new(frame):
            return Novelty(0, True)
        blocks = self._blocks_of(frame)
        if not blocks:
            return Novelty(BLOCKS_IF_UNSEEN, False)
        changed = len(blocks) - sum(map(int.__eq__, blocks, self._last))
        new = set(blocks) - self._blocks
        self._blocks |= new
        self._last = blocks
        return Novelty(len(new), changed <= FLICKER)

    def _blocks_of(self, frame: str) -> list[int]:
        if self._frames is None:
            return []
        import numpy

        try:
            pixels = numpy.asarray(self._frames.get(frame).convert("RGB"))
        except HarnessError:
            return []
        rows, columns = pixels.shape[0] // BLOCK, pixels.shape[1] // BLOCK
        grid = pixels[: rows * BLOCK, : columns * BLOCK].reshape(rows, BLOCK, columns, BLOCK * 3)
        return [hash(block.tobytes()) for block in grid.swapaxes(1, 2).reshape(-1, BLOCK * BLOCK * 3)]


# One stall, and how the turns that it holds are summed up.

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


# Finds the stretches in which a run met too little that was new.
#
# Play runs up a debt, up to a limit, and whatever is new pays it off. A turn that clears it is progress.
# So a trickle of new tiles neither hides a stall nor ends one.

# Both a number of turns and a number of presses must pass, since a turn holds 1 to 20 presses.
MIN_TURNS = 15
MIN_PRESSES = 50
# Pages of text give few new blocks, but seldom repeat.
MIN_IDLE_SHARE = 1 / 8
# A walk back through known places is allowed for by its length, up to a limit.
PRESSES_PER_TILE = 2
MAX_PRESSES = 300
EVENTFUL_MODES = ("battle", "text", "menu")

STALL_DEBT, MOST_DEBT = 30, 50
# With a referee, a press costs 1.
TILE_PAYS = 10
# Without one, a new block pays 1, but one screen only so much: a menu that opens is no discovery.
TURN_COSTS, SCREEN_PAYS_AT_MOST = 2, 20


class StallDetector:
    """Give it a run's events in order, and its frames, which are read only while no referee reports."""

    def __init__(self, frames: "FrameStore | None" = None) -> None:
        self._screens = Screens(frames)
        self._tiles: set[Spot] = set()
        self._shown: set[str] = set()
        self._at: Spot | None = None
        self._ended: list[Stall] = []
        self._stretch: Stretch | None = None
        self._stalled = False
        self._debt = self._highest_debt = self._presses_without_progress = 0
        self._recovering: list[Turn] = []  # these join the stretch only if the debt climbs back

    @property
    def ongoing(self) -> Stall | None:
        return self._stretch.describe(ongoing=True) if self._stretch and self._stalled else None

    @property
    def stalls(self) -> list[Stall]:
        """In order, with the ongoing one last."""
        return [*self._ended, *filter(None, [self.ongoing])]

    @property
    def stalled_turns(self) -> int:
        """How long the ongoing stall has lasted, or 0. Cheap enough to ask at every turn."""
        return self._stretch.turns if self._stretch and self._stalled else 0

    @property
    def presses_without_progress(self) -> int:
        """Since the last turn with anything new at all, battles included."""
        return self._presses_without_progress

    def add(self, event: Event) -> None:
        if event["type"] != "turn" or event["frame"] is None:
            return
        turn, paid, cost = self._weigh(event, event["frame"])
        self._presses_without_progress = 0 if paid else self._presses_without_progress + len(turn.buttons)
        self._debt = min(self._debt + cost - paid, MOST_DEBT)
        if paid and self._debt <= 0:
            self._start_afresh()
            return
        self._recovering.append(turn)
        if self._debt >= self._highest_debt:
            self._extend_stretch()

    def _weigh(self, event: TurnEvent, frame: str) -> tuple[Turn, int, int]:
        """The turn, what it paid and what it cost."""
        report, buttons = event.get("referee") or {}, tuple(event["buttons"])
        path: list[Spot] = [(area, x, y) for area, x, y in report.get("path", ())]
        end = (report["map"], report["x"], report["y"]) if "map" in report else None
        if self._tiles or path:
            eventful = self._screens.is_new(frame) and (not end or report["mode"] in EVENTFUL_MODES)
            paid, cost = TILE_PAYS * len(set(path) - self._tiles), 0 if eventful else len(buttons) or 1
            idle = not eventful
        else:
            new_blocks, idle = self._screens.look_at(frame)
            paid, cost = min(new_blocks, SCREEN_PAYS_AT_MOST), TURN_COSTS
        showing = report.get("showing", ())
        if report.get("milestones") or report.get("events") or not self._shown.issuperset(showing):
            paid = MOST_DEBT + cost
        turn = Turn(event["turn"], buttons, frame, self._at, path, end, report.get("place", ""), idle)
        self._shown.update(showing)
        self._tiles.update(path)
        self._at = path[-1] if path else self._at
        return turn, paid, cost

    def _extend_stretch(self) -> None:
        stretch = self._stretch = self._stretch or Stretch(self._recovering[0].number)
        for turn in self._recovering:
            stretch.add(turn)
        self._recovering, self._highest_debt = [], self._debt
        allowed = min(MIN_PRESSES + PRESSES_PER_TILE * len(stretch.tiles), MAX_PRESSES)
        long_enough = (
            stretch.idle_turns >= max(MIN_TURNS, MIN_IDLE_SHARE * stretch.turns)
            and stretch.idle_presses >= allowed
        )
        self._stalled |= long_enough and self._debt >= STALL_DEBT

    def _start_afresh(self) -> None:
        if self._stretch and self._stalled:
            self._ended.append(self._stretch.describe(ongoing=False))
        self._stretch, self._stalled, self._recovering = None, False, []
        self._debt = self._highest_debt = 0
