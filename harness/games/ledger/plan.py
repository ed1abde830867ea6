"""Fits facts into the stops of the clerk's round, so that `load` of them are live at every stop.

Facts come in groups: a convoy of ships, or one errand. A lane holds one group after another.
"""

from dataclasses import dataclass, replace
from itertools import cycle, islice
from typing import Literal

from harness.games.engine.dice import Dice
from harness.games.ledger.words import CONVOY

Kind = Literal["kept", "changed", "done", "refuted"]
STOPS = 24  # more if the lanes are too few to hold the questions
FAR_STOPS = 3  # the fewest from a telling to a question that needs memory
_CARGO_KINDS: tuple[Kind, ...] = ("kept", "changed", "kept", "refuted")
_EXTRA_STOPS = (0, 1, 3, 5, 8, 11, 14)  # spreads the spans


@dataclass(frozen=True)
class Group:
    kind: Kind
    retold: bool  # its first values are replaced
    questions: int
    stagger: int = 0  # its members arrive over this many further stops, mixed with other groups'
    near: bool = False  # told and asked at one stop
    longest: bool = False  # told at the first stop, and asked eight conversations later
    extra: int = 0  # stops beyond the fewest that it needs
    start: int = 0

    @property
    def stops(self) -> int:
        return 1 if self.near else 1 + FAR_STOPS + self.retold + self.stagger + self.extra

    @property
    def last_stop(self) -> int:
        return self.start + self.stops - 1


def plan_lanes(dice: Dice, load: int) -> list[list[Group]]:
    convoy_lanes = max(1, (load - 3) // CONVOY)
    errand_lanes = load - CONVOY * convoy_lanes
    # With few lanes, more of each convoy's ships are asked about.
    asked = 1 if convoy_lanes >= 12 else 2 if convoy_lanes >= 8 else 3
    count = {1: 36, 2: 16, 3: 12}[asked] if convoy_lanes > 2 else 8
    convoys = [Group(kind, kind != "kept", asked, stagger=2 if asked == 1 else 0) for kind in _CARGO_KINDS]
    errands = [Group("done", retold, 1) for retold in dice.shuffled((False, True))]
    cargo = _fill(dice, convoy_lanes, convoys, count, with_longest=convoy_lanes > 3)
    letters = _fill(dice, errand_lanes, errands, min(8, 2 + 2 * errand_lanes), with_longest=convoy_lanes <= 3)
    stops = max(STOPS, *map(_stops, cargo + letters))
    unasked = cycle(replace(convoy, questions=0) for convoy in convoys)
    return [
        *(_laid_out(dice, lane, stops, next(unasked)) for lane in cargo),
        *(_laid_out(dice, lane, stops, None) for lane in letters),
    ]


def _stops(lane: list[Group]) -> int:
    return sum(group.stops for group in lane)


def _fill(dice: Dice, lanes: int, patterns: list[Group], count: int, with_longest: bool) -> list[list[Group]]:
    """Shares out `count` far groups, and a near one of each pattern."""
    far = list(islice(cycle(patterns), count))
    groups = [replace(group, near=True, stagger=0) for group in patterns]
    if with_longest:
        first = replace(far.pop(0), longest=True)
        groups.append(replace(first, extra=STOPS - first.stops))
    extras = dice.shuffled(islice(cycle(_EXTRA_STOPS), len(far)))
    room = max(0, min(sum(extras), lanes * STOPS * 7 // 8 - _stops(groups + far)))
    groups += [replace(g, extra=extra * room // sum(extras)) for g, extra in zip(far, extras, strict=True)]
    filled: list[list[Group]] = [[] for _ in range(lanes)]
    for group in sorted(groups, key=lambda group: -group.stops):
        min(filled, key=_stops).append(group)
    return filled


def _laid_out(dice: Dice, lane: list[Group], stops: int, unasked: Group | None) -> list[Group]:
    """Spare stops go to a convoy that nobody asks about, or to a longer errand."""
    spare = stops - _stops(lane)
    closing = []
    if not unasked:
        lane = [replace(lane[0], extra=lane[0].extra + spare), *lane[1:]]
    elif spare >= unasked.stops:
        lane = [replace(unasked, extra=spare - unasked.stops), *lane]
    elif spare:  # it cuts the last stop's queue of questions
        closing = [Group("kept", retold=False, questions=0, extra=spare - 1 - FAR_STOPS)]
    lane = dice.shuffled(lane) + closing
    # The first stop tells a whole load, which is too long for a near group.
    lane.insert(0, lane.pop(lane.index(min(lane, key=lambda group: (not group.longest, group.near)))))
    return [replace(group, start=_stops(lane[:index])) for index, group in enumerate(lane)]
