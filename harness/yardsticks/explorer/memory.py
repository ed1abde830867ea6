"""Holds all that the explorer knows. It learns only from readings and from the buttons that it pressed."""

import re
from itertools import accumulate
from typing import Literal

from pydantic import BaseModel

from harness.games.reading import STEPS, Direction, Reading
from harness.yardsticks.explorer.atlas import (
    FLOOR,
    OPPOSITE,
    PUSHED,
    Atlas,
    JsonDict,
    JsonSet,
    Move,
    Spot,
    beside,
    spot_of,
    within,
)
from harness.yardsticks.explorer.menus import MenuMemory

SIGHT = 4  # tiles, in every direction
ROAMING = 2  # how many tiles a person may wander from where they were seen
NEVER = -1


class LastPresses(BaseModel):
    """The buttons last pressed on the map. Their effect is judged after any text or battle has ended."""

    start: Spot
    steps: list[Direction] = []
    talk: Direction | None = None
    people: list[Spot] = []  # in sight at the start
    halted_at: Spot | None = None
    fought: bool = False


class ExplorerMemory(BaseModel):
    """Everything that the explorer knows. It is stored as its handoff, so the field names are fixed."""

    explorer: Literal[1] = 1  # the format's version; it also marks a handoff as the explorer's
    turns: int = 0
    # It rises whenever the world may have changed. People are then asked again, and barred ways tried again.
    era: int = 0
    gains: JsonSet[str] = set()  # milestones and kinds of item
    fruitless_rounds: int = 0
    careful_steps: int = 0  # how many steps to take singly, after a walk that went astray
    people: JsonDict[Spot, int] = {}  # where somebody stands, and the era of the last talk
    vacated: JsonSet[Spot] = set()
    barred: JsonDict[Move, int] = {}  # the era in which the move failed
    unanswered: JsonDict[Move, int] = {}  # the era in which nobody answered across a counter
    leads: JsonSet[str] = set()  # maps that somebody has just named
    outing: LastPresses | None = None
    habits: MenuMemory = MenuMemory()
    atlas: Atlas = Atlas()

    def see(self, now: Reading | None) -> None:
        """Learn from a new turn's reading, including what the last presses did."""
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
        """Remember the buttons that were pressed in answer to this reading."""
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
        """Merge in a swarm's atlas. A person whom another explorer saw is assumed to be there still."""
        for spot in shared.haunts - self.atlas.haunts:
            self.people[spot] = NEVER
        self.atlas.merge(shared)

    def acquaintances_due(self) -> set[Spot]:
        """Return where people stand who were spoken to in an earlier era, and may now say more."""
        return {spot for spot, era in self.people.items() if NEVER < era < self.era}

    def listener(self, spot: Spot, direction: Direction) -> Spot | None:
        """Return the tile of whoever would answer from here: the next tile, or one behind a counter."""
        near = beside(spot, direction)
        if near in self.people:
            return near
        far = beside(near, direction)
        counter = far in self.people and self.atlas.tiles.get(near, FLOOR) != FLOOR
        return far if counter and self.unanswered.get((*spot, direction)) != self.era else None

    def _interrupted(self, now: Reading) -> None:
        """Note where text or a battle stopped the player, and any known place that the text names."""
        if self.outing:
            self.outing.halted_at = self.outing.halted_at or spot_of(now)
            self.outing.fought |= now.mode == "battle"
        for name, place in self.atlas.places.items():
            if name != now.map and re.search(rf"\b{re.escape(place)}\b", now.text, re.I):
                self.leads.add(name)

    def _look_round(self, now: Reading) -> None:
        """Update who stands nearby. A person seen close to where another has gone is the same person."""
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
        """Record who answered the last press of A, or that nobody did."""
        if outing.fought and spot_of(now) != outing.start:
            return  # the player lost a battle and was carried off, so that person is still to be asked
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
        """Learn of walls, doors and ledges by comparing where the last walk ended with its plan."""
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
        """Record that a step failed: as a wall or, if the tile is known floor, as barred for this era."""
        target = beside(spot, direction)
        if target in people:
            return  # routes already go round people, and the tile is tried again once they have left
        self.atlas.jumps.pop((*spot, direction), None)
        if self.atlas.tiles.get(target) != FLOOR:
            self.atlas.tiles[target] = self.atlas.tiles.get(target, 0) | PUSHED[direction]
        self.barred = {move: era for move, era in self.barred.items() if era == self.era}
        if self.atlas.tiles[target] == FLOOR:
            self.barred[*spot, direction] = self.era

    def _jumped(self, spot: Spot, direction: Direction, end: Spot, facing: Direction) -> None:
        """Record a door or a ledge, which is a step that did not end on the next tile."""
        self.atlas.jumps[*spot, direction] = end
        self._stand_on(end)
        back = OPPOSITE[facing]
        if end[0] != spot[0] and beside(end, back) not in self.atlas.tiles:
            # Guess that the door leads back, or it would be the nearest unexplored edge. Use corrects this.
            self.atlas.jumps.setdefault((*end, back), spot)


def _people_in(reading: Reading) -> list[Spot]:
    return [(reading.map, x, y) for x, y in reading.people]
