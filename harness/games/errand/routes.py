"""Shortest walks through the world, over ledges and through doors. One press is one step."""

from collections import deque
from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from harness.games.engine.area import STEPS, Area, beside
from harness.games.engine.art.scenery import Footing
from harness.games.reading import Direction, Tile

Place = tuple[str, Tile]  # a map's id, and a tile on it
Route = list[tuple[Direction, Place]]  # each step, and where it ends


class Step(NamedTuple):
    place: Place
    distance: int
    direction: Direction
    previous: "Step | None"


def _moves(
    areas: Mapping[str, Area], place: Place, blocked: Collection[Place]
) -> Iterator[tuple[Direction, Place]]:
    area = areas[place[0]]
    for direction in STEPS:
        tile = beside(place[1], direction)
        footing = area.footing(tile)
        if footing == Footing.LEDGE and direction == "down":
            tile = beside(tile, direction)
        elif footing in (Footing.WALL, Footing.LEDGE):
            continue
        if (area.id, tile) in blocked:
            continue
        if tile not in area.exits:
            yield direction, (area.id, tile)
        elif other := areas.get(area.exits[tile]):
            yield direction, (other.id, other.arrivals[area.id][0])


def _search(areas: Mapping[str, Area], start: Place, blocked: Collection[Place]) -> Iterator[Step]:
    """Every place that can be reached, nearest first."""
    seen = {start}
    frontier = deque([Step(start, 0, "down", None)])
    while frontier:
        step = frontier.popleft()
        yield step
        for direction, place in _moves(areas, step.place, blocked):
            if place not in seen:
                seen.add(place)
                frontier.append(Step(place, step.distance + 1, direction, step))


def find_route(
    areas: Mapping[str, Area], start: Place, goals: Collection[Place], blocked: Collection[Place] = ()
) -> Route | None:
    """To the nearest of the goals; None if there is no way."""
    for step in _search(areas, start, blocked):
        if step.place in goals:
            route: Route = []
            while step.previous:
                route.append((step.direction, step.place))
                step = step.previous
            return route[::-1]
    return None


def distances(area: Area, start: Tile) -> dict[Tile, int]:
    return {step.place[1]: step.distance for step in _search({area.id: area}, (area.id, start), ())}


def locate(areas: Mapping[str, Area], role: str) -> Place:
    return next((area.id, area.people[role][0]) for area in areas.values() if role in area.people)


def around(place: Place) -> list[Place]:
    return [(place[0], beside(place[1], direction)) for direction in STEPS]


def fewest_steps(areas: Mapping[str, Area], *stops: Place) -> int:
    """A lower bound on the walk from beside the first stop to beside each of the others in turn."""
    total = 0
    for start, goal in pairwise(stops):
        route = find_route(areas, start, [goal])
        if route is None:
            raise ValueError(f"There is no way from {start} to {goal}.")
        total += len(route) - 2
    return total
