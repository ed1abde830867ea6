"""Finds stalls: the stretches in which a run got nowhere. The player is never told of them.

A counter, the debt, rises with each press that finds nothing new, and falls when the player finds new ground.
Only a turn that brings it down to zero is progress, so a trickle of new tiles neither hides a stall nor ends
one.
"""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal

import msgspec

from harness.errors import HarnessError
from harness.runlog.records import Event, TurnEvent

if TYPE_CHECKING:
    from harness.runlog.frames import FrameStore


# A stall lasts both this many idle turns and this many idle presses, since a turn holds 1 to 20 presses.
MIN_TURNS = 15
MIN_PRESSES = 50
# At least this share of its turns are idle. Pages of text show few new blocks, but seldom repeat.
MIN_IDLE_SHARE = 1 / 8
# A walk back through known places gets more presses for each tile that it crosses, up to a limit.
PRESSES_PER_TILE = 2
MAX_PRESSES = 300
# In these modes a screen that was not seen before is not idle, although the player stands still.
EVENTFUL_MODES = ("battle", "text", "menu")

# A stall needs a debt of STALL_DEBT, and the debt never exceeds MOST_DEBT.
STALL_DEBT, MOST_DEBT = 30, 50
# With a referee, each press adds 1 to the debt, and each new tile takes this much off.
TILE_PAYS = 10
# Without one, each turn adds TURN_COSTS, and each new block of the screen takes 1 off. One screen can take
# off only so much, since a menu that opens is no discovery.
TURN_COSTS, SCREEN_PAYS_AT_MOST = 2, 20

# Screens are compared in squares of this many pixels. That is one step in most games, so known ground gives
# known blocks wherever it lies on the screen.
BLOCK = 16
# A blinking arrow, a clock or a passer-by changes no more blocks than this.
FLICKER = 3
# A new screen whose picture is missing counts as this many new blocks.
BLOCKS_IF_UNSEEN = 4

# These tell the kinds of stall apart. Going in and out of a door takes this many crossings, with few steps
# between them. A stall on no more than ONE_SPOT_TILES is on one spot.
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
    """A stretch of turns in which a run made no progress."""

    first_turn: int
    last_turn: int
    kind: Kind
    place: str | None  # this and the next three are None where the game could not be read
    map: str | None
    x: int | None
    y: int | None
    ongoing: bool  # the run has not got going again
    presses: int
    buttons: tuple[str, ...]  # the sequence that most of its turns pressed
    repeats: int  # how many turns pressed exactly that
    frame: str  # the screen after a turn that ended at that spot, or nearest to it

    @property
    def turns(self) -> int:
        return self.last_turn - self.first_turn + 1

    @property
    def title(self) -> str:
        """Return the kind of stall and its place, in words."""
        return KINDS[self.kind] + (f" in {self.place}" if self.place else "")


class _Screens:
    """A memory of the screens that a run has shown, which tells how much of the next one is new."""

    def __init__(self, frames: "FrameStore | None") -> None:
        self._frames = frames
        self._seen: set[str] = set()
        self._blocks: set[int] = set()
        self._last: list[int] = []

    def see(self, frame: str) -> bool:
        """Mark a frame as seen, and return True if it was new."""
        known = frame in self._seen
        self._seen.add(frame)
        return not known

    def look_at(self, frame: str) -> tuple[int, bool]:
        """Return how many of a frame's blocks are new, and whether it all but repeats an earlier screen."""
        if not self.see(frame):
            return 0, True
        blocks = self._blocks_of(frame)
        if not blocks:
            return BLOCKS_IF_UNSEEN, False
        changed = len(blocks) - sum(map(int.__eq__, blocks, self._last))
        new = set(blocks) - self._blocks
        self._blocks |= new
        self._last = blocks
        return len(new), changed <= FLICKER

    def _blocks_of(self, frame: str) -> list[int]:
        import numpy

        if self._frames is None:
            return []
        try:
            pixels = numpy.asarray(self._frames.get(frame).convert("RGB"))
        except HarnessError:
            return []
        rows, columns = pixels.shape[0] // BLOCK, pixels.shape[1] // BLOCK
        grid = pixels[: rows * BLOCK, : columns * BLOCK].reshape(rows, BLOCK, columns, BLOCK * 3)
        return [hash(block.tobytes()) for block in grid.swapaxes(1, 2).reshape(-1, BLOCK * BLOCK * 3)]


class _Move(msgspec.Struct, gc=False):
    """The part of a turn that the detector needs."""

    number: int
    buttons: tuple[str, ...]
    frame: str
    start: Spot | None
    path: list[Spot]
    end: Spot | None  # None where the game could not be read
    place: str
    idle: bool  # False if the screen moved on, as in a battle or a talk


def _distance(one: Spot, other: Spot) -> tuple[bool, int]:
    """Return a sort key by which any spot on the same map is nearer than one on another map."""
    return one[0] != other[0], abs(one[1] - other[1]) + abs(one[2] - other[2])


class _Stretch:
    """A tally of the turns since the last progress, which may become a stall."""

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

    def add(self, turn: _Move) -> None:
        self.last_turn = turn.number
        self.presses += len(turn.buttons)
        self._sequences[turn.buttons] += 1
        self._steps += len(turn.path)
        self.tiles.update(turn.path)
        before = turn.start
        for spot in turn.path:
            if before and before[0] != spot[0]:
                self._arrivals[spot] += 1
            before = spot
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
        """Return these turns as a stall, with its kind and its place."""
        [(buttons, repeats)] = self._sequences.most_common(1)
        known = partial(Stall, ongoing=ongoing, presses=self.presses, buttons=buttons, repeats=repeats)
        stall = partial(known, self.first_turn, self.last_turn)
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
            # Always name the same side of the door, so that the stalls of different runs match.
            return "door", min(sides)
        few_tiles = len(self.tiles) <= ONE_SPOT_TILES
        return "stuck" if few_tiles else "backtrack", self._ends.most_common(1)[0][0]


class StallDetector:
    """A finder of stalls, which is given a run's events in order.

    It reads pictures from `frames` only while no referee reports the player's steps.
    """

    def __init__(self, frames: "FrameStore | None" = None) -> None:
        self._screens = _Screens(frames)
        self._tiles: set[Spot] = set()
        self._shown: set[str] = set()
        self._at: Spot | None = None
        self._ended: list[Stall] = []
        self._stretch: _Stretch | None = None
        self._stalled = False
        self._debt = self._highest_debt = 0
        self.new_blocks = 0  # all the new blocks seen on screen while no referee reported steps
        self.presses_without_progress = 0  # since the last turn that found anything new, battles included
        self._recovering: list[_Move] = []  # turns of falling debt, added only if it rises again

    @property
    def follows_steps(self) -> bool:
        """Return True once a referee has reported a step. From then on, no picture is read."""
        return bool(self._tiles)

    @property
    def ongoing(self) -> Stall | None:
        """Return the stall that the run is in now, if any."""
        return self._stretch.describe(ongoing=True) if self._stretch and self._stalled else None

    @property
    def stalls(self) -> list[Stall]:
        """Return all stalls so far in order, with any ongoing one last."""
        return [*self._ended, *filter(None, [self.ongoing])]

    @property
    def stalled_turns(self) -> int:
        """Return the length of the ongoing stall, or 0. This is cheap enough to ask at every turn."""
        return self._stretch.turns if self._stretch and self._stalled else 0

    def add(self, event: Event) -> None:
        """Take in the next event. Only turns with a screenshot count."""
        if event["type"] != "turn" or event["frame"] is None:
            return
        turn, paid, cost = self._weigh(event, event["frame"])
        self.presses_without_progress = 0 if paid else self.presses_without_progress + len(turn.buttons)
        self._debt = min(self._debt + cost - paid, MOST_DEBT)
        if paid and self._debt <= 0:
            self._start_afresh()
            return
        self._recovering.append(turn)
        if self._debt >= self._highest_debt:
            self._extend_stretch()

    def _weigh(self, event: TurnEvent, frame: str) -> tuple[_Move, int, int]:
        """Return the turn, how much it takes off the debt, and how much it adds."""
        report, buttons = event.get("referee") or {}, tuple(event["buttons"])
        path: list[Spot] = [(area, x, y) for area, x, y in report.get("path", ())]
        end = (report["map"], report["x"], report["y"]) if "map" in report else None
        if self._tiles or path:
            eventful = self._screens.see(frame) and (not end or report["mode"] in EVENTFUL_MODES)
            known = len(self._tiles)
            self._tiles.update(path)
            paid, cost = TILE_PAYS * (len(self._tiles) - known), 0 if eventful else len(buttons) or 1
            idle = not eventful
        else:
            new_blocks, idle = self._screens.look_at(frame)
            self.new_blocks += new_blocks
            paid, cost = min(new_blocks, SCREEN_PAYS_AT_MOST), TURN_COSTS
        showing = report.get("showing", ())
        if report.get("milestones") or report.get("events") or not self._shown.issuperset(showing):
            paid = MOST_DEBT + cost
        turn = _Move(event["turn"], buttons, frame, self._at, path, end, report.get("place", ""), idle)
        self._shown.update(showing)
        self._at = path[-1] if path else self._at
        return turn, paid, cost

    def _extend_stretch(self) -> None:
        stretch = self._stretch = self._stretch or _Stretch(self._recovering[0].number)
        for turn in self._recovering:
            stretch.add(turn)
        self._recovering, self._highest_debt = [], self._debt
        if self._stalled or self._debt < STALL_DEBT:
            return
        allowed = min(MIN_PRESSES + PRESSES_PER_TILE * len(stretch.tiles), MAX_PRESSES)
        self._stalled = (
            stretch.idle_turns >= max(MIN_TURNS, MIN_IDLE_SHARE * stretch.turns)
            and stretch.idle_presses >= allowed
        )

    def _start_afresh(self) -> None:
        if self._stretch and self._stalled:
            self._ended.append(self._stretch.describe(ongoing=False))
        self._stretch, self._stalled, self._recovering = None, False, []
        self._debt = self._highest_debt = 0
