"""The places with buildings in them."""

from harness.games.engine.area import Area
from harness.games.engine.art import scenery as art
from harness.games.engine.art.palettes import Theme
from harness.games.engine.dice import Dice
from harness.games.reading import Direction, Tile


def clearing(id: str, width: int, height: int) -> Area:
    """Grass, inside a wall of trees two deep."""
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
        area.post(
            art.Block(area.cells[y][x].tiles, area.cells[y][x].palette, art.Footing.WALL), door, "locked"
        )


def plant_flowers(dice: Dice, area: Area, count: int) -> None:
    for _ in range(count):
        x, y = dice.between(2, area.width - 4), dice.between(2, area.height - 3)
        area.paint(art.FLOWERS, (x, y), (x + 1, y), over=art.GRASS)


def hometown(dice: Dice, woods_side: Direction) -> Area:
    town = clearing("hometown", 21, 17)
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
    plant_flowers(dice, town, 10)
    return town


def market(dice: Dice) -> Area:
    town = clearing("market", 21, 18)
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
    plant_flowers(dice, town, 10)
    return town


def foothills(dice: Dice) -> Area:
    """The lodge's door faces south, and the cave lies due north of it, out of sight from there."""
    hills = clearing("foothills", 17, 19)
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
    plant_flowers(dice, hills, 6)
    return hills


def summit(dice: Dice) -> Area:
    top = clearing("summit", 21, 16)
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
    plant_flowers(dice, top, 8)
    return top
