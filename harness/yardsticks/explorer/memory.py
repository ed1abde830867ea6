"""All that the explorer knows, and how it learns: only from readings and the buttons that it pressed."""

import re
from itertools import accumulate
from typing import Literal

from pydantic import BaseModel

from harness.games.reading import Direction, Reading
from harness.yardsticks.explorer.atlas import (
    FLOOR,
    OPPOSITE,
    PUSHED,
    STEPS,
    Atlas,
    Group,
    Move,
    Spot,
    Table,
    beside,
    spot_of,
    within,
)
from harness.yardsticks.explorer.menus import MenuMemory

SIGHT = 4  # tiles, in every direction
ROAMING = 2  # how far from where they were seen somebody may turn up
NEVER = -1


class LastPresses(BaseModel):
    """What was pressed on the map. It is judged once the map is back, after any text or battle."""

    start: Spot
    steps: list[Direction] = []
    talk: Direction | None = None
    people: list[Spot] = []  # in sight at the start
    halted_at: Spot | None = None
    fought: bool = False


class Memory(BaseModel):
    explorer: Literal[1] = 1  # the format, and the mark by which a handoff is known
    turns: int = 0
    # Goes up whenever the world may have changed: people are then worth another word, and barred ways a try.
    era: int = 0
    gains: Group[str] = set()  # milestones and kinds of item
    fruitless_rounds: int = 0
    careful_steps: int = 0  # to take one at a time, after a walk that went astray
    people: Table[Spot, int] = {}  # where somebody stands, and the era of the last talk
    vacated: Group[Spot] = set()
    barred: Table[Move, int] = {}  # the era in which the move failed
    unanswered: Table[Move, int] = {}  # and in which nobody answered across a counter
    leads: Group[str] = set()  # maps that somebody has just named
    outing: LastPresses | None = None
    habits: MenuMemory = MenuMemory()
    atlas: Atlas = Atlas()

    def see(self, now: Reading | None) -> None:
        self.turns += 1
        self.habits.see(now)
        if now is None or now.mode == "busy":
            return
        gains = now.milestones | {name for name, _ in now.bag}
        if not gains <= self.gains:
            self.gains |= gains
            self.era += 1
            self.fruitless_rounds = 0
        if now.mode != "world":
            self._interrupted(now)
            return
        self._look_round(now)
        if self.outing and self.outing.talk:
            self._judge_talk(self.outing, self.outing.talk, now)
        elif self.outing:
            self._judge_walk(self.outing, now)
        self.outing = None
        self._stand_on(spot_of(now))
        self.leads = {spot[0] for spot in self.acquaintances_due() if spot[0] in self.leads}

    def did(self, now: Reading | None, buttons: list[str]) -> None:
        self.habits.did(now, buttons)
        if now is None or now.mode != "world":
            return
        steps = [step for button in buttons for step in STEPS if step == button]
        if buttons == ["start"]:
            self.era += 1
            self.fruitless_rounds += 1
        elif buttons[-1:] == ["a"]:
            self.outing = LastPresses(start=spot_of(now), talk=steps[-1] if steps else now.facing)
        elif steps:
            self.outing = LastPresses(start=spot_of(now), steps=steps, people=_people_in(now))
            self.careful_steps = max(self.careful_steps - 1, 0)

    def hear_of(self, shared: Atlas) -> None:
        """Whoever another explorer saw is taken to be there, until a look says otherwise."""
        for spot in shared.haunts - self.atlas.haunts:
            self.people[spot] = NEVER
        self.atlas.merge(shared)

    def acquaintances_due(self) -> set[Spot]:
        return {spot for spot, era in self.people.items() if NEVER < era < self.era}

    def listener(self, spot: Spot, direction: Direction) -> Spot | None:
        """Who would answer from here: the person on the next tile, or behind a counter."""
        near = beside(spot, direction)
        if near in self.people:
            return near
        far = beside(near, direction)
        counter = far in self.people and self.atlas.tiles.get(near, FLOOR) != FLOOR
        return far if counter and self.unanswered.get((*spot, direction)) != self.era else None

    def _interrupted(self, now: Reading) -> None:
        if self.outing:
            self.outing.halted_at = self.outing.halted_at or spot_of(now)
            self.outing.fought |= now.mode == "battle"
        for name, place in self.atlas.places.items():
            if name != now.map and re.search(rf"\b{re.escape(place)}\b", now.text, re.I):
                self.leads.add(name)

    def _look_round(self, now: Reading) -> None:
        here, seen = spot_of(now), _people_in(now)
        self.atlas.places[now.map] = now.place
        missing = sorted(spot for spot in self.people if within(SIGHT, here, spot) and spot not in seen)
        gone = {spot: self.people.pop(spot) for spot in missing}
        for spot in seen:
            same_person = (era for was, era in gone.items() if within(ROAMING, spot, was))
            self.people.setdefault(spot, max(same_person, default=NEVER))
        self.vacated.update(gone)
        self.atlas.haunts.update(seen)

    def _stand_on(self, spot: Spot) -> None:
        if self.atlas.tiles.get(spot) != FLOOR:
            self.atlas.tiles[spot] = FLOOR
            self.fruitless_rounds = 0

    def _judge_talk(self, outing: LastPresses, direction: Direction, now: Reading) -> None:
        if outing.fought and spot_of(now) != outing.start:
            return  # beaten, and carried off: that talk is still to be had
        person = self.listener(outing.start, direction)
        if person and (outing.halted_at or person == beside(outing.start, direction)):
            self.people[person] = self.era
        elif person:
            self.unanswered[*outing.start, direction] = self.era
        elif outing.halted_at:  # they answered, and have moved since
            for spot in self.people:
                if within(1, spot, beside(outing.start, direction)):
                    self.people[spot] = self.era

    def _judge_walk(self, outing: LastPresses, now: Reading) -> None:
        path = list(accumulate(outing.steps, self.atlas.after, initial=outing.start))
        end, last, direction = outing.halted_at or spot_of(now), path[-2], outing.steps[-1]
        single = len(outing.steps) == 1
        # Only the last step of a walk can be into the unknown.
        tried = single or not (
            self.atlas.tiles.get(path[-1]) == FLOOR or (*last, direction) in self.atlas.jumps
        )

        if outing.halted_at and end in path:
            taken = path.index(end)
            turned_back = not outing.fought and spot_of(now) != end
            if turned_back or (single and not taken and not outing.fought):
                step = max(taken - 1, 0)
                self.barred[*path[step], outing.steps[step]] = self.era
            else:
                self._stand_on(end)
        elif end == path[-1]:
            return
        elif tried and end == last:
            self._blocked(last, direction, outing.people + _people_in(now))
        elif single and end == beside(last, direction):
            del self.atlas.jumps[*last, direction]
        elif single or (tried and (end[0] != last[0] or end == beside(path[-1], direction))):
            self._jumped(last, direction, end, now.facing or direction)
        else:
            self.careful_steps = len(outing.steps)

    def _blocked(self, spot: Spot, direction: Direction, people: list[Spot]) -> None:
        target = beside(spot, direction)
        if target in people:
            return  # `people` has them, so routes go round, and the tile is tried when they have left
        self.atlas.jumps.pop((*spot, direction), None)
        if self.atlas.tiles.get(target) != FLOOR:
            self.atlas.tiles[target] = self.atlas.tiles.get(target, 0) | PUSHED[direction]
        self.barred = {move: era for move, era in self.barred.items() if era == self.era}
        if self.atlas.tiles[target] == FLOOR:
            self.barred[*spot, direction] = self.era

    def _jumped(self, spot: Spot, direction: Direction, end: Spot, facing: Direction) -> None:
        self.atlas.jumps[*spot, direction] = end
        self._stand_on(end)
        back = OPPOSITE[facing]
        if end[0] != spot[0] and beside(end, back) not in self.atlas.tiles:
            # A guess, mended on first use. Without it the way back would be the nearest unexplored edge.
            self.atlas.jumps.setdefault((*end, back), spot)


def _people_in(reading: Reading) -> list[Spot]:
    return [(reading.map, x, y) for x, y in reading.people]
