"""Generates Errand's maps, and finds the shortest walks through them.

The functions that make a map must keep their names, which seed their dice.
"""

from collections import deque
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from harness.games.engine import art
from harness.games.engine.art import Footing, Theme
from harness.games.engine.rom import Area
from harness.games.engine.seeds import Dice
from harness.games.reading import STEPS, Direction, Tile, beside

FIRST_ROW = 2  # of a room's floor, below the darkness and the back wall
WOODS_STEPS = 140
SLACK = 20  # how much longer than asked a maze may be

# The insides of buildings. Each is left by walking down off its mat.


def _room(
    dice: Dice, id: str, outside: str, width: int, depth: int, mat: art.Piece = art.MAT, centred: bool = False
) -> Area:
    """Return a room whose floor is `width` by `depth`, with a mat and a plant in each front corner."""
    room = Area.filled(id, Theme.INDOORS, width + 2, depth + 4, art.VOID)
    last_row = FIRST_ROW + depth - 1
    room.paint(art.WALL, (1, 1), (width, 1))
    room.paint(art.BOARDS, (1, FIRST_ROW), (width, last_row))
    for x in range(dice.between(2, 3), width, 3):
        room.paint(art.WINDOW, (x, 1))
    span = len(mat[0])
    left = (width - span) // 2 + 1 if centred else dice.between(3, width - span - 1)
    room.place(mat, left, last_row)
    for x in range(left, left + span):
        room.paint(art.THRESHOLD, (x, last_row + 1))
        room.exits[x, last_row + 1] = outside
    room.arrivals[outside] = ((left + span // 2, last_row), "up")
    for x in (1, width):
        room.paint(art.PLANT, (x, last_row))
    return room


def _furnish(dice: Dice, room: Area, *furniture: tuple[art.Block, str]) -> None:
    columns = dice.shuffled(range(2, room.width - 2))
    for x, (block, notice) in zip(columns, furniture, strict=False):
        room.post(block, (x, FIRST_ROW), notice)


def _host(dice: Dice, room: Area, role: str, row: int, table_at: int = 1) -> None:
    x = dice.between(4, 6)
    room.people[role] = ((x, row), "down")
    room.place(art.TABLE, x + table_at, row)


def home(dice: Dice) -> Area:
    """Return the player's home, where the game starts."""
    width = dice.between(9, 10)
    room = _room(dice, "home", "hometown", width, 5, art.DOORMAT)
    _furnish(dice, room, (art.SHELF, "manual"), (art.SHELF, "manual"), (art.MACHINE, "radio"))
    on_left = dice.pick((True, False))
    room.place(art.BED, 1 if on_left else width, FIRST_ROW)
    room.place(art.TABLE, width - 2 if on_left else 2, 4)
    room.people["mum"] = ((width - 3 if on_left else 4, 4), "down")
    offset = dice.between(2, 3)
    room.arrivals["start"] = ((1 + offset if on_left else width - offset, 3), "down")
    return room


def lab(dice: Dice) -> Area:
    """Return the professor's lab."""
    room = _room(dice, "lab", "hometown", 9, 6)
    _furnish(dice, room, *[(art.MACHINE, "machine"), (art.SHELF, "types")] * 3)
    _host(dice, room, "professor", row=4)
    room.people["aide"] = ((2, 5), "right")
    return room


def shop(dice: Dice) -> Area:
    """Return the shop that has the parcel."""
    room = _room(dice, "shop", "market", 8, 5)
    _furnish(dice, room, *[(art.SHELF, "wares")] * 5)
    _host(dice, room, "clerk", row=3)
    room.people["shopper"] = ((1, 4), "right")
    return room


def lodge(dice: Dice) -> Area:
    """Return the lodge whose keeper lends the lamp."""
    room = _room(dice, "lodge", "foothills", 9, 5)
    _furnish(dice, room, (art.SHELF, "caving"), (art.SHELF, "caving"))
    for x in (1, 9):
        room.place(art.BED, x, FIRST_ROW)
    _host(dice, room, "keeper", row=3, table_at=-2)
    return room


def hall(dice: Dice) -> Area:
    """Return the hall where the badge is won."""
    room = _room(dice, "hall", "summit", 7, 9, centred=True)
    room.paint(art.CARPET, (4, FIRST_ROW), (4, 9))
    for tile in ((2, 3), (6, 3), *((x, 6) for x in (1, 2, 3, 5, 6, 7))):
        room.post(art.STATUE, tile, "statue")
    room.people["pupil"] = ((4, 6), "down")
    room.people["leader"] = ((4, 3), "down")
    room.people["coach"] = ((dice.pick((3, 5)), 8), "down")
    return room


# The places with buildings in them.


def _clearing(id: str, width: int, height: int) -> Area:
    """Return a map of grass inside a wall of trees two deep."""
    area = Area.filled(id, Theme.TOWN, width, height, art.TREE)
    area.paint(art.GRASS, (2, 2), (width - 3, height - 3))
    return area


def _build(area: Area, building: art.Piece, door: Tile, inside: str | None, street: int) -> None:
    x, y = door
    area.place(building, x - 2, y - 2)
    area.paint(art.ROAD, (x, y + 1), (x, street))
    if inside:
        area.link(door, inside, "down")
    else:
        area.post(replace(area.cells[y][x], footing=Footing.WALL), door, "locked")


def _plant_flowers(dice: Dice, area: Area, count: int) -> None:
    for _ in range(count):
        x, y = dice.between(2, area.width - 4), dice.between(2, area.height - 3)
        area.paint(art.FLOWERS, (x, y), (x + 1, y), over=art.GRASS)


def hometown(dice: Dice, woods_side: Direction) -> Area:
    """Return the first town, with the road to the woods on the side `woods_side`."""
    town = _clearing("hometown", 21, 17)
    road, street = dice.between(9, 11), 9
    doors = dice.shuffled([(dice.between(4, road - 4), 6), (dice.between(road + 4, 16), 6)])
    town.paint(art.ROAD, (road, 0), (road, street))
    town.paint(art.ROAD, (3, street), (17, street))
    _build(town, art.HOME, doors[0], "home", street)
    _build(town, art.LAB, doors[1], "lab", street)
    town.link((road, 0), "meadow", "down")
    town.people["elder"] = ((road, 1), "down")
    town.post(art.SIGN, (road + 1, 3), "north_road")
    town.post(art.SIGN, (road - 1, street - 1), "hometown")

    edge, inwards = (0, 1) if woods_side == "left" else (20, -1)
    facing: Direction = "right" if woods_side == "left" else "left"
    town.paint(art.ROAD, (edge, street), (road, street))
    town.link((edge, street), "woods", facing)
    town.people["porter"] = ((edge + inwards, street), facing)
    town.post(art.SIGN, (edge + 2 * inwards, street - 1), "woods_road")

    pond = dice.pick((3, 4, 13, 14))
    town.place(art.POND, pond, 11)
    town.people["elder_resting"] = ((pond + 4 if pond < road else pond - 1, 12), "down")
    town.people["child"] = ((dice.between(13, 16) if pond < road else dice.between(4, 7), 12), "down")
    town.paint(art.FENCE, (9, 14), (11, 14))
    _plant_flowers(dice, town, 10)
    return town


def market(dice: Dice) -> Area:
    """Return the town that has the shop."""
    town = _clearing("market", 21, 18)
    road, street = dice.between(9, 11), 7
    doors = dice.shuffled([(dice.between(4, 6), 5), (dice.between(14, 16), 5)])
    town.paint(art.ROAD, (road, street), (road, 17))
    town.paint(art.ROAD, (3, street), (17, street))
    town.paint(art.ROAD, (road - 1, street + 1), (road + 1, street + 3))
    _build(town, art.SHOP, doors[0], "shop", street)
    _build(town, art.HOUSE, doors[1], None, street)
    town.link((road, 17), "meadow", "up")
    town.post(art.SIGN, (road + 1, 14), "market")
    pond_left = dice.pick((True, False))
    town.place(art.POND, 3 if pond_left else 14, 11)
    _build(town, art.HOUSE, (16 if pond_left else 4, 12), None, 13)
    town.paint(art.FENCE, (9, 3), (11, 3))
    town.people["idler"] = ((road, dice.between(11, 12)), "down")
    town.people["nurse"] = ((10, 4), "down")
    town.people["stroller"] = ((road, street + 1), "down")
    _plant_flowers(dice, town, 10)
    return town


def foothills(dice: Dice) -> Area:
    """Return the hills. The lodge's door faces south, and the cave lies due north of it, out of sight."""
    hills = _clearing("foothills", 17, 19)
    x, road = dice.between(7, 9), dice.pick((3, 4, 12, 13))
    hills.paint(art.CLIFF, (0, 0), (16, 2))
    hills.paint(art.CAVE_MOUTH, (x, 2))
    hills.link((x, 2), "cave", "down")
    hills.paint(art.ROAD, (x, 3), (x, 5))
    hills.post(art.SIGN, (x + 1, 3), "cave")
    hills.paint(art.ROAD, (road, 18), (road, 14))
    hills.paint(art.ROAD, (road, 14), (x, 14))
    hills.link((road, 18), "woods", "up")
    _build(hills, art.LODGE, (x, 11), "lodge", 14)
    for side in (-1, 1):
        hills.paint(art.FENCE, (x + 3 * side, 11))
    hills.post(art.SIGN, (x - 1, 13), "lodge")
    hills.paint(art.TALL_GRASS, (2, 4), (4, 6))
    hills.paint(art.TALL_GRASS, (12, 4), (14, 6))
    hills.wild_level, hills.wild_gap = 5, 12
    hills.people["hiker"] = ((x + dice.pick((-1, 1)), 6), "down")
    _plant_flowers(dice, hills, 6)
    return hills


def summit(dice: Dice) -> Area:
    """Return the mountain top, where the guard stands before the hall."""
    top = _clearing("summit", 21, 16)
    mouth, door = dice.pick(((4, 14), (5, 15), (16, 6), (15, 5)))
    top.paint(art.CLIFF, (0, 0), (20, 2))
    top.paint(art.CAVE_MOUTH, (mouth, 2))
    top.link((mouth, 2), "cave", "down")
    top.paint(art.ROAD, (mouth, 3), (mouth, 10))
    top.paint(art.ROAD, (mouth, 10), (door, 10))
    _build(top, art.HALL, (door, 6), "hall", 10)
    top.paint(art.FENCE, (door - 2, 7), (door + 2, 7), over=art.GRASS)
    top.people["guard"] = ((door, 7), "down")
    top.people["guard_aside"] = ((door + 1, 8), "down")
    top.people["medic"] = ((10, 9), "down")
    top.people["climber"] = ((dice.between(8, 12), 12), "up")
    top.post(art.SIGN, (mouth + 1, 4), "summit")
    _plant_flowers(dice, top, 8)
    return top


# Shortest walks through the world, over ledges and through doors. One press is one step.

Place = tuple[str, Tile]  # a map's id, and a tile on it
Route = list[tuple[Direction, Place]]  # each step, and where it ends


class _Step(NamedTuple):
    """A place that a search has reached, and the step that led there."""

    place: Place
    distance: int
    direction: Direction
    previous: "_Step | None"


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


def _search(areas: Mapping[str, Area], start: Place, blocked: Collection[Place]) -> Iterator[_Step]:
    """Yield every place that can be reached, nearest first."""
    seen = {start}
    frontier = deque([_Step(start, 0, "down", None)])
    while frontier:
        step = frontier.popleft()
        yield step
        for direction, place in _moves(areas, step.place, blocked):
            if place not in seen:
                seen.add(place)
                frontier.append(_Step(place, step.distance + 1, direction, step))


def find_route(
    areas: Mapping[str, Area], start: Place, goals: Collection[Place], blocked: Collection[Place] = ()
) -> Route | None:
    """Return a shortest route to the nearest of the goals, or None if there is no way."""
    for step in _search(areas, start, blocked):
        if step.place in goals:
            route: Route = []
            while step.previous:
                route.append((step.direction, step.place))
                step = step.previous
            return route[::-1]
    return None


def locate(areas: Mapping[str, Area], role: str) -> Place:
    """Return where the person with this role stands."""
    return next((area.id, area.people[role][0]) for area in areas.values() if role in area.people)


def around(place: Place) -> list[Place]:
    """Return the four places next to this one."""
    return [(place[0], beside(place[1], direction)) for direction in STEPS]


def fewest_steps(areas: Mapping[str, Area], *stops: Place) -> int:
    """Return a lower bound on the walk from beside the first stop to beside each of the others in turn."""
    total = 0
    for start, goal in pairwise(stops):
        route = find_route(areas, start, [goal])
        if route is None:
            raise ValueError(f"There is no way from {start} to {goal}.")
        total += len(route) - 2
    return total


# The country between the towns: a meadow of ledges, and two mazes.


def meadow(dice: Dice) -> Area:
    """Return the meadow. Northwards the road winds through a gap in each ledge; southwards one can hop."""
    width, bands = 20, 8
    field = _clearing("meadow", width, 5 * bands + 8)
    field.wild_level, field.wild_gap = 2, 10
    bottom = field.height - 1
    x, y = dice.between(8, 11), bottom
    field.link((x, y), "hometown", "up")
    field.post(art.SIGN, (x + 1, y - 2), "ledges")
    on_left = dice.pick((True, False))
    for band in range(bands):
        ledge = bottom - 6 - 5 * band
        gap = dice.between(3, 4) if on_left else dice.between(15, 16)
        field.paint(art.LEDGE, (2, ledge), (width - 3, ledge))
        thicket = dice.between(6, 11)
        field.paint(art.TREE, (thicket, ledge), (thicket + dice.between(1, 2), ledge))
        field.paint(art.GRASS, (gap - 1, ledge), (gap + 1, ledge))
        field.paint(art.ROAD, (x, y), (x, ledge + 2))
        field.paint(art.ROAD, (x, ledge + 2), (gap, ledge + 2))
        if band % 2:
            patch = dice.between(6, 9)
            field.paint(art.TALL_GRASS, (patch, ledge + 1), (patch + 4, ledge + 4))
        elif band:
            field.people[("picnicker", "runner", "painter")[band // 2 - 1]] = (
                (dice.between(8, 11), ledge + 2),
                "down",
            )
        x, y, on_left = gap, ledge + 2, not on_left
    end = dice.between(8, 11)
    field.paint(art.ROAD, (x, y), (x, 3))
    field.paint(art.ROAD, (x, 3), (end, 3))
    field.paint(art.ROAD, (end, 3), (end, 0))
    field.link((end, 0), "market", "down")
    field.people["scout"] = ((end, 1), "down")
    field.people["scout_beaten"] = ((end + 1, 2), "down")
    _plant_flowers(dice, field, 16)
    return field


def _carve(dice: Dice, area: Area, floor: art.Block, start: Tile, room: int, wall: int) -> list[Tile]:
    """Dig a maze with one way between any two rooms, and return the corners of its dead ends."""
    pitch = room + wall
    rooms = [
        (x, y) for y in range(wall, area.height - room, pitch) for x in range(wall, area.width - room, pitch)
    ]
    trail = [start]
    doors = dict.fromkeys(rooms, 0)
    while trail:
        x, y = trail[-1]
        nearby = [(x + right * pitch, y + down * pitch) for right, down in STEPS.values()]
        fresh = [corner for corner in nearby if doors.get(corner) == 0]
        if not fresh:
            trail.pop()
            continue
        other = dice.pick(fresh)
        (left, top), (right, bottom) = sorted([(x, y), other])
        area.paint(floor, (left, top), (right + room - 1, bottom + room - 1))
        doors[x, y] += 1
        doors[other] += 1
        trail.append(other)
    return [corner for corner in rooms if doors[corner] == 1 and corner != start and corner[1] > wall]


def _at_distance(area: Area, start: Tile, tiles: list[Tile], steps: int) -> list[Tile]:
    """Return those of the tiles that lie `steps` from the start, or up to SLACK more."""
    far = {step.place[1]: step.distance for step in _search({area.id: area}, (area.id, start), ())}
    return [tile for tile in tiles if steps <= far[tile] <= steps + SLACK]


def woods(dice: Dice, inwards: Direction) -> Area:
    """Return a wide maze that is entered from the side that faces the town, and left at the top."""
    edge, first = (46, 42) if inwards == "left" else (0, 2)
    row = 2 + 5 * dice.between(3, 5)
    gaps: list[Tile] = []
    dead_ends: list[Tile] = []
    while not (gaps and dead_ends):
        forest = Area.filled("woods", Theme.WOODS, 47, 32, art.TREE)
        dead_ends = _carve(dice, forest, art.GRASS, (first, row), room=3, wall=2)
        gaps = _at_distance(forest, (first + 1, row + 1), [(x, 2) for x in range(3, 45, 5)], WOODS_STEPS)
    forest.paint(art.ROAD, (edge, row + 1), (first + 1, row + 1))
    forest.link((edge, row + 1), "hometown", inwards)
    forest.post(art.SIGN, (first if inwards == "right" else first + 2, row), "woods")
    end, _ = dice.pick(gaps)
    forest.paint(art.ROAD, (end, 0), (end, 3))
    forest.link((end, 0), "foothills", "down")
    forest.people["rival"] = ((end, 1), "down")
    forest.people["woods_chest"] = (beside(beside(dice.pick(dead_ends), "right"), "down"), "down")
    forest.wild_level, forest.wild_gap = 4, 12
    for _ in range(16):
        x, y = 2 + 5 * dice.between(0, 8), 2 + 5 * dice.between(0, 5)
        forest.paint(art.TALL_GRASS, (x, y), (x + 2, y + 2), over=art.GRASS)
    _plant_flowers(dice, forest, 40)
    return forest


def cave(dice: Dice, steps: int) -> Area:
    """Return a maze that takes at least `steps` steps to cross, from the bottom to a ladder at the top."""
    x = 1 + 3 * dice.between(0, 11)
    gaps: list[Tile] = []
    dead_ends: list[Tile] = []
    while not (gaps and dead_ends):
        rock = Area.filled("cave", Theme.CAVE, 37, 28, art.ROCK)
        dead_ends = _carve(dice, rock, art.CAVE_FLOOR, (x, 25), room=2, wall=1)
        gaps = _at_distance(rock, (x, 26), [(x, 1) for x in range(1, 36, 3)], steps)
    rock.paint(art.DAYLIGHT, (x, 27))
    rock.link((x, 27), "foothills", "up")
    ladder = beside(dice.pick(gaps), "up")
    rock.paint(art.LADDER, ladder)
    rock.link(ladder, "summit", "down")
    rock.people["miner"] = rock.arrivals["summit"]
    rock.wild_level, rock.wild_gap = 5, 55
    rock.people["cave_chest"] = (dice.pick(dead_ends), "down")
    return rock
