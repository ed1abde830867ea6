"""Chooses where the explorer goes next on the map."""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, permutations
from random import Random

from harness.games.reading import STEPS, Direction, Reading
from harness.yardsticks.explorer.atlas import FLOOR, PUSHED, Spot, beside, spot_of, within
from harness.yardsticks.explorer.memory import ROAMING, ExplorerMemory
from harness.yardsticks.explorer.menus import Choice

ORDERS = list(permutations(STEPS))
# Costs are in steps. The explorer walks EDGE steps further for a person, or for a tile that a person has
# left, than for an ordinary unexplored edge.
EDGE = 30
DOOR = 12
PULL = 3  # the cost of each tile between an edge and somebody still to be met

# An appraisal returns the cost and the name of what can be done from a tile in a direction, if anything.
Appraisal = Callable[[Spot, Direction], tuple[int, str] | None]
TALK, EXPLORE, PUSH = "somebody to talk to", "an unexplored edge", "an untried side of a wall"


@dataclass
class Route:
    """A walk to a tile, the direction to face or step in from there, and what it is for."""

    what: str
    walk: list[tuple[Direction, Spot]]  # each step, with where it ends
    direction: Direction


class Planner:
    """A planner that finds the most promising thing to do from one reading of the map."""

    def __init__(self, memory: ExplorerMemory, now: Reading, temperament: int) -> None:
        self._memory, self._now, self._atlas = memory, now, memory.atlas
        # Five shares no factor with the number of orders, and gives neighbours different first choices.
        self._order = ORDERS[5 * temperament % len(ORDERS)]
        self._due = {spot for spot, era in memory.people.items() if era < memory.era}
        self._due_here = [spot for spot in self._due if spot[0] == now.map]
        self._named = {spot for spot in memory.acquaintances_due() if spot[0] in memory.leads}

    def choose(self, dice: Random, most_buttons: int) -> Choice:
        """Return the buttons that lead to a named place's people, to anything new, or to an untried wall."""
        memory = self._memory
        opening = any(spot[0] == self._now.map and spot not in self._atlas.tiles for spot in memory.vacated)
        route = self._best(self._lead) if self._named else None
        route = route or self._best(self._anything_new, cheapest=0 if self._due_here or opening else EDGE)
        if not route and memory.fruitless_rounds:
            route = self._best(self._untried_side)
        if route:
            return Choice(f"Making for {route.what}.", self._buttons(route)[:most_buttons])
        if memory.fruitless_rounds and dice.random() < 0.9:
            return Choice("Wandering.", [dice.choice(self._order)])
        return Choice("Nothing is left, so I try the menu, and then everybody again.", ["start"])

    def _lead(self, spot: Spot, direction: Direction) -> tuple[int, str] | None:
        """Value only a talk with a person in a place that somebody has just named."""
        return (0, TALK) if self._memory.listener(spot, direction) in self._named else None

    def _anything_new(self, spot: Spot, direction: Direction) -> tuple[int, str] | None:
        """Value a talk that is due, or a step onto an unknown tile."""
        if self._memory.listener(spot, direction) in self._due:
            return 0, TALK
        target = beside(spot, direction)
        if target in self._atlas.tiles or not self._untried(spot, direction):
            return None
        if target in self._memory.vacated:
            return 0, EXPLORE
        due = self._due_here if spot[0] == self._now.map else ()
        gaps = (abs(target[1] - x) + abs(target[2] - y) for _, x, y in due)
        return min(PULL * min(gaps, default=EDGE), EDGE), EXPLORE

    def _untried_side(self, spot: Spot, direction: Direction) -> tuple[int, str] | None:
        """Value a push against a wall from a new side, in case it is a ledge."""
        wall = self._atlas.tiles.get(beside(spot, direction), FLOOR)
        untried = wall != FLOOR and not wall & PUSHED[direction] and self._untried(spot, direction)
        return (0, PUSH) if untried else None

    def _untried(self, spot: Spot, direction: Direction) -> bool:
        return (*spot, direction) not in self._atlas.jumps and self._open(spot, direction)

    def _open(self, spot: Spot, direction: Direction) -> bool:
        memory = self._memory
        return (
            beside(spot, direction) not in memory.people
            and memory.barred.get((*spot, direction)) != memory.era
        )

    def _best(self, appraise: Appraisal, cheapest: int = 0) -> Route | None:
        """Return the route whose length and appraised cost are lowest together, or None if there is none.

        No appraisal is under `cheapest`, which lets the search end early.
        """
        came_from: dict[Spot, tuple[Spot, Direction]] = {}
        best: tuple[int, str, Spot, Direction] | None = None
        for distance, spot in self._nearest_tiles(came_from):
            if best and distance + cheapest >= best[0]:
                break
            for direction in self._order:
                found = appraise(spot, direction)
                if found and (not best or distance + found[0] < best[0]):
                    best = distance + found[0], found[1], spot, direction
        if not best:
            return None
        _, what, spot, direction = best
        walk = []
        while spot in came_from:
            before, step = came_from[spot]
            walk.append((step, spot))
            spot = before
        return Route(what, walk[::-1], direction)

    def _nearest_tiles(self, came_from: dict[Spot, tuple[Spot, Direction]]) -> Iterator[tuple[int, Spot]]:
        """Yield each reachable tile with its distance, nearest first, and fill in `came_from`."""
        start, tickets = spot_of(self._now), count(1)
        queue, distances = [(0, 0, start)], {start: 0}
        while queue:
            distance, _, spot = heapq.heappop(queue)
            if distance > distances[spot]:
                continue
            yield distance, spot
            for direction in self._order:
                end = self._atlas.after(spot, direction)
                further = distance + (1 if end[0] == spot[0] else DOOR)
                nearer = further < distances.get(end, further + 1)
                if nearer and self._atlas.tiles.get(end) == FLOOR and self._open(spot, direction):
                    distances[end], came_from[end] = further, (spot, direction)
                    heapq.heappush(queue, (further, next(tickets), end))

    def _buttons(self, route: Route) -> list[str]:
        """Return the route's buttons, up to the first step that may not end as planned.

        The next reading then shows what that step did.
        """
        if not route.walk and route.what == TALK:
            return ["a"] if self._now.facing == route.direction else [route.direction, "a"]
        here = spot_of(self._now)
        haunts = [spot for spot in self._atlas.haunts if spot[0] == here[0]]
        buttons: list[str] = []
        for direction, end in route.walk:
            buttons.append(direction)
            crowded = any(within(ROAMING, end, spot) for spot in haunts)
            if crowded or end[0] != here[0] or self._memory.careful_steps:
                return buttons
        return buttons if route.what == TALK else [*buttons, route.direction]
