"""What maps are built from: blocks of 16 by 16 pixels, alone or in larger pieces."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache

from harness.games.engine.art import palettes as colours
from harness.games.engine.art.canvas import Canvas, moved, oval, polygon, rectangle, rim
from harness.games.engine.art.font import INK, lettering, text_box
from harness.games.reading import Direction


class Footing(IntEnum):
    FLOOR = 0
    WALL = 1
    LEDGE = 2  # crossed downwards only
    WILD = 3  # floor on which creatures attack


@dataclass(frozen=True)
class Block:
    tiles: tuple[bytes, ...]
    palette: int
    footing: Footing


Piece = tuple[tuple[Block, ...], ...]
WHOLE = (0, 0, 16, 16)


def block(canvas: Canvas, palette: int, footing: Footing = Footing.WALL, x: int = 0, y: int = 0) -> Block:
    return Block(tuple(canvas.tile(x + i, y + j) for j in (0, 8) for i in (0, 8)), palette, footing)


def piece(canvas: Canvas, *row_palettes: int, footing: Footing = Footing.WALL) -> Piece:
    return tuple(
        tuple(block(canvas, palette, footing, x, 16 * row) for x in range(0, canvas.width, 16))
        for row, palette in enumerate(row_palettes)
    )


def _tree() -> Canvas:
    crown = oval(0, 3, 16, 11) | oval(2, 0, 12, 11)
    canvas = Canvas().fill(oval(2, 12, 12, 4), 1).panel(6, 11, 4, 5, 2).solid(crown, 1, shade=2)
    return canvas.draw("  ../ ..   +/ .   + +//+ +    + +/ +  + + +/     +", 3, 2)


def _cliff() -> Canvas:
    cracks = "--++++#-/-+++++#+/++++++#+/+++++###/######--/++#--+++/++#-++++/++#+++++"
    return Canvas(colour=2).repeat(cracks, 8, 8, WHOLE)


def _pond() -> Canvas:
    canvas = Canvas(64, 48, 1).repeat("  ../ .  .//////         ++/        +  +", 16, 16, (2, 6, 64, 48))
    return canvas.bar(0, 0, 64, 4, 2).fill(rim(rectangle(0, 0, 64, 48)), 3).bar(1, 46, 62, 1, 0)


def building(label: str, roof: int) -> Piece:
    canvas = Canvas(80, 48).bar(0, 0, 80, 32, 1).repeat("+///++++++++/    +///++++++++", 8, 8, (0, 0, 80, 32))
    canvas.bar(0, 0, 80, 3, 2).bar(0, 28, 80, 4, 2).fill(rim(rectangle(0, 0, 80, 32)), 3)
    if label:
        canvas.panel(16, 13, 48, 13, 0).fill(lettering(label, 40 - 4 * len(label), 16), INK)
    canvas.bar(0, 32, 80, 2, 2).bar(0, 44, 80, 3, 2).bar(0, 47, 80, 1, 3)
    canvas.bar(0, 32, 1, 16, 3).bar(79, 32, 1, 16, 3).bar(1, 32, 2, 15, 2).bar(77, 32, 2, 15, 2)
    for x in (10, 58):
        canvas.panel(x, 35, 12, 8, 1).bar(x + 6, 35, 1, 8, 3).draw("../.", x + 2, 37)
    canvas.panel(33, 32, 14, 16, 3).panel(34, 33, 12, 15, 2).panel(37, 35, 6, 5, 1).bar(42, 42, 2, 2, 0)
    *upper, wall = piece(canvas, roof, roof, colours.WALLS)
    door = Block(wall[2].tiles, colours.WALLS, Footing.FLOOR)
    return (*upper, (*wall[:2], door, *wall[3:]))


@cache
def road(verges: frozenset[Direction] = frozenset()) -> Block:
    """With a ragged fringe of grass on those sides."""
    canvas = Canvas(colour=1).fill([(4, 5), (10, 10), (11, 10)], 2)
    fringe = [(along, deep) for along in range(16) for deep in range(1 + along // 2 % 2)]
    sides = {
        "up": fringe,
        "down": [(x, 15 - y) for x, y in fringe],
        "left": [(y, x) for x, y in fringe],
        "right": [(15 - y, x) for x, y in fringe],
    }
    for side in verges:
        canvas.fill(sides[side], 0)
    return block(canvas, colours.EARTH, Footing.FLOOR)


_BLADES = "   ./.  +  ./+  +  +/ + + +/ ++#++/  ###"
_PETALS = " ++ /+--+/+--+/ ++ /# # / ## "
GRASS = block(Canvas().draw("- -/ -", 2, 3).draw("- -/ -", 10, 11), colours.GREEN, Footing.FLOOR)
TALL_GRASS = block(
    Canvas(colour=1).repeat(_BLADES, 8, 16, (0, 1, 16, 8)).repeat(_BLADES, 8, 16, (-4, 9, 24, 7)),
    colours.GREEN,
    Footing.WILD,
)
FLOWERS = block(Canvas().draw(_PETALS, 2, 1).draw(_PETALS, 10, 9), colours.BLOOM, Footing.FLOOR)
ROAD = road()
TREE = block(_tree(), colours.GREEN)
LEDGE = block(
    Canvas().repeat("  ----  /--++++--/++++++++/+++#++++/+#+#++#+/########/ ###### ", 8, 16, (0, 9, 16, 7)),
    colours.EARTH,
    Footing.LEDGE,
)
FENCE = block(
    Canvas().panel(-1, 6, 18, 4, 2).panel(2, 2, 5, 13, 1).panel(10, 2, 5, 13, 1),
    colours.EARTH,
)
SIGN = block(
    Canvas().panel(6, 10, 4, 6, 2).panel(1, 1, 14, 11, 1).draw("### ## ###//## #### ##//#### ##", 3, 4),
    colours.EARTH,
)
CLIFF = block(_cliff(), colours.EARTH)
CAVE_MOUTH = block(
    _cliff().fill(oval(0, 0, 16, 30), 1).fill(oval(1, 1, 14, 30), 3), colours.EARTH, Footing.FLOOR
)
POND = piece(_pond(), *[colours.WATER] * 3)
HOME = building("HOME", colours.ROOF)
HOUSE = building("", colours.ROOF)
LODGE = building("LODGE", colours.ROOF)
LAB = building("LAB", colours.PUBLIC_ROOF)
SHOP = building("SHOP", colours.PUBLIC_ROOF)
HALL = building("HALL", colours.PUBLIC_ROOF)


def _boards(width: int = 16, height: int = 16) -> Canvas:
    area = (0, 0, width, height)
    canvas = Canvas(width, height).repeat("///----------------", 16, 4, area)
    return canvas.repeat("   -/   -/   -//////           -/           -/           -", 16, 16, area)


def _wall() -> Canvas:
    return Canvas().repeat("/".join(["  --"] * 12), 4, 16, WHOLE).panel(-1, 12, 18, 4, 2)


def _doormat() -> Canvas:
    """Framed like a text box, with a line of almost-letters and the arrow that asks for a key."""
    canvas = text_box(80, 16).repeat(" ##/####/## ## ##/    ####/     ##", 8, 16, (7, 5, 56, 5))
    return canvas.fill(moved(polygon((0, 0), (6, 0), (3, 3)), 67, 7), INK)


def _shelf() -> Canvas:
    books = "++#-#++#-#+ /++#-#++#-#+#/++#-#++#-#+#/++#-#++#-#+#"
    canvas = Canvas().panel(0, 0, 16, 16, 0).bar(2, 2, 12, 5, 3).bar(2, 9, 12, 5, 3)
    return canvas.draw(books, 2, 3).draw(books[::-1], 2, 10)


def _plant() -> Canvas:
    leaves = oval(1, 3, 8, 7) | oval(7, 3, 8, 7) | oval(4, 0, 8, 9)
    pot = polygon((3, 9), (12, 9), (10, 15), (5, 15))
    return Canvas().solid(pot, 2).solid(leaves, 1).draw("#  #/ ##/ ##", 6, 5)


def _table() -> Canvas:
    canvas = _boards(32, 16).panel(2, 10, 4, 6, 2).panel(26, 10, 4, 6, 2).panel(0, 0, 32, 13, 2)
    return canvas.bar(1, 1, 30, 1, 1).bar(1, 10, 30, 1, 3).panel(6, 3, 9, 6, 0).solid(oval(20, 3, 6, 6), 0)


VOID = block(Canvas(colour=3), colours.WOOD)
# The way out of a room is the darkness below its mat.
THRESHOLD = block(Canvas(colour=3).bar(0, 0, 16, 2, 2), colours.WOOD, Footing.FLOOR)
BOARDS = block(_boards(), colours.WOOD, Footing.FLOOR)
WALL = block(_wall(), colours.WALLPAPER)
WINDOW = block(
    Canvas(colour=1).panel(0, 0, 16, 12, 2).bar(1, 1, 14, 10, 1).bar(2, 2, 5, 8, 2).bar(9, 2, 5, 8, 2)
    .draw(" -/-", 3, 3).draw(" -/-", 10, 3).panel(-1, 12, 18, 4, 0),
    colours.BLUE,
)  # fmt: skip
SHELF = block(_shelf(), colours.RED)
PLANT = block(_plant(), colours.LEAVES)
MACHINE = block(
    Canvas().panel(0, 0, 16, 16, 1).panel(2, 2, 12, 8, 2).draw("--/-", 4, 4).draw("## ## ++++/## ##", 3, 12),
    colours.BLUE,
)
STATUE = block(
    Canvas().panel(2, 10, 12, 6, 2).solid(polygon((8, 0), (14, 5), (8, 11), (2, 5)), 1, shade=2), colours.BLUE
)
CARPET = block(Canvas(colour=2).repeat(" -/- -/ -", 8, 8, (2, 2, 14, 14)), colours.RED, Footing.FLOOR)
TABLE = piece(_table(), colours.WOOD)
BED = piece(
    Canvas(16, 32).panel(0, 0, 16, 31, 1).panel(3, 3, 10, 6, 1).panel(0, 11, 16, 18, 2).bar(1, 12, 14, 2, 1),
    colours.BLUE,
    colours.BLUE,
)
MAT = piece(
    Canvas().panel(0, 2, 16, 14, 2).fill(polygon((3, 7), (12, 7), (8, 11), (7, 11)), 1),
    colours.RED,
    footing=Footing.FLOOR,
)
DOORMAT = piece(_doormat(), colours.PAGE, footing=Footing.FLOOR)

CAVE_FLOOR = block(Canvas().draw("--/ -", 3, 4).draw("-", 12, 2).draw(" -/--", 10, 11), 0, Footing.WILD)
ROCK = block(
    Canvas(colour=3)
    .solid(oval(-1, -1, 18, 18), 2)
    .draw("  ---/ --/--/-    #/     #/   ## #/       ##", 3, 3),
    0,
)
DAYLIGHT = block(Canvas().repeat(" -//   -/", 4, 4, (0, 0, 16, 4)), 1, Footing.FLOOR)
LADDER = block(
    Canvas(colour=3).bar(1, 0, 14, 16, 0).repeat("########/++++++++", 16, 4, (4, 1, 8, 16))
    .panel(2, -1, 3, 18, 2).panel(11, -1, 3, 18, 2),
    1,
    Footing.FLOOR,
)  # fmt: skip
