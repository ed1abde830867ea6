"""Finds the stretches in which a run met too little that was new.

Play runs up a debt, up to a limit, and whatever is new pays it off. A turn that clears it is progress.
So a trickle of new tiles neither hides a stall nor ends one.
"""

from typing import TYPE_CHECKING

from harness.analysis.stalls.screens import Screens
from harness.analysis.stalls.stall import Spot, Stall, Stretch, Turn
from harness.runlog.records import Event, TurnEvent

if TYPE_CHECKING:
    from harness.runlog.frames import FrameStore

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
