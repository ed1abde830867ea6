"""The insides of buildings. Each is left by walking down off its mat."""

from harness.games.engine.area import Area
from harness.games.engine.art import scenery as art
from harness.games.engine.art.palettes import Theme
from harness.games.engine.dice import Dice

FIRST_ROW = 2  # below the darkness and the back wall


def _room(
    dice: Dice, id: str, outside: str, width: int, depth: int, mat: art.Piece = art.MAT, centred: bool = False
) -> Area:
    """Its floor is `width` by `depth`, and the furniture keeps to the back wall and the corners."""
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
    room = _room(dice, "lab", "hometown", 9, 6)
    _furnish(dice, room, *[(art.MACHINE, "machine"), (art.SHELF, "types")] * 3)
    _host(dice, room, "professor", row=4)
    room.people["aide"] = ((2, 5), "right")
    return room


def shop(dice: Dice) -> Area:
    room = _room(dice, "shop", "market", 8, 5)
    _furnish(dice, room, *[(art.SHELF, "wares")] * 5)
    _host(dice, room, "clerk", row=3)
    room.people["shopper"] = ((1, 4), "right")
    return room


def lodge(dice: Dice) -> Area:
    room = _room(dice, "lodge", "foothills", 9, 5)
    _furnish(dice, room, (art.SHELF, "caving"), (art.SHELF, "caving"))
    for x in (1, 9):
        room.place(art.BED, x, FIRST_ROW)
    _host(dice, room, "keeper", row=3, table_at=-2)
    return room


def hall(dice: Dice) -> Area:
    room = _room(dice, "hall", "summit", 7, 9, centred=True)
    room.paint(art.CARPET, (4, FIRST_ROW), (4, 9))
    for tile in ((2, 3), (6, 3), *((x, 6) for x in (1, 2, 3, 5, 6, 7))):
        room.post(art.STATUE, tile, "statue")
    room.people["pupil"] = ((4, 6), "down")
    room.people["leader"] = ((4, 3), "down")
    room.people["coach"] = ((dice.pick((3, 5)), 8), "down")
    return room
