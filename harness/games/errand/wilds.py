"""The country between the towns: a meadow of ledges, and two mazes."""

from harness.games.engine.area import STEPS, Area, beside
from harness.games.engine.art import scenery as art
from harness.games.engine.art.palettes import Theme
from harness.games.engine.dice import Dice
from harness.games.errand.routes import distances
from harness.games.errand.towns import clearing, plant_flowers
from harness.games.reading import Direction, Tile

WOODS_STEPS = 140
SLACK = 20  # how much longer than asked a maze may be


def meadow(dice: Dice) -> Area:
    """Northwards the road winds through a gap in each ledge. Southwards one can hop straight down."""
    width, bands = 20, 8
    field = clearing("meadow", width, 5 * bands + 8)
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
    plant_flowers(dice, field, 16)
    return field


def _carve(dice: Dice, area: Area, floor: art.Block, start: Tile, room: int, wall: int) -> list[Tile]:
    """Digs a maze with one way between any two rooms. Returns the corners of its dead ends."""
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
    far = distances(area, start)
    return [tile for tile in tiles if steps <= far[tile] <= steps + SLACK]


def woods(dice: Dice, inwards: Direction) -> Area:
    """A wide maze, entered from the side that faces the town and left at the top."""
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
    plant_flowers(dice, forest, 40)
    return forest


def cave(dice: Dice, steps: int) -> Area:
    """A maze that takes at least this many steps to cross, from the bottom to a ladder at the top."""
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
