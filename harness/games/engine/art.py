"""Holds the games' shared art: people, colours, scenery and the title screen.

All of it is drawn with whole numbers, so that every platform gives the same bytes.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache

from harness.games.engine.drawing import (
    INK,
    Canvas,
    font_tiles,
    lettering,
    moved,
    oval,
    polygon,
    rectangle,
    rim,
    text_box,
)
from harness.games.reading import Direction

# The people. Each is a head on a common body; '.' is see-through, '-' skin and '+' clothes.


class Figure(IntEnum):
    """A kind of person or object on the map. Its value is its sprite's first tile."""

    HERO = 0
    WOMAN = 24
    MAN = 48
    ELDER = 72
    GUARD = 96
    CHEST = 120


def _mirrored(half: str) -> str:
    return "/".join(row + row[::-1] for row in half.split())


def _whole(rows: str) -> str:
    return "/".join(rows.split())


# From the front and from behind (left halves), and facing left.
_HEADS = {
    Figure.HERO: (
        ".....### ....#+++ ...#+++- ...#++++ ..###### ..##---- ..#--#-- ...#-#-- ....#---",
        ".....### ....#+++ ...#++++ ...#++++ ..##++++ ..###### ..#-#### ...#-### ....#---",
        """......#####..... .....#+++++#.... ....#-++++++#... ..###+++++++#... .#++#########...
        ..##----#####... ...#-#---#-##... ...#-#-----#.... ....#-----#.....""",
    ),
    Figure.WOMAN: (
        ".....### ...##+++ ..#+++++ ..#++++# .#+++##- .#+#---- .#+#-#-- .#+#-#-- .#++#---",
        ".....### ...##+++ ..#+++++ ..#+++++ .#++++++ .#++++++ .#++#+++ .#++#+++ ..##+###",
        """.....#####...... ...##+++++##.... ..#+++++++++#... ..#+##++++++#... ...#--#++++++#..
        ...#----#++++#.. ...#-#--#++++#.. ...#-#---#+++#.. ....#----#++#...""",
    ),
    Figure.MAN: (
        "....#.## ....#### ...##### ..###### ..####-# ..##---- ..#--#-- ...#-#-- ....#---",
        "....#.## ....#### ...##### ..###### ..###### ..###### ..#-#### ...#-### ....#---",
        """.....####.#..... ...#########.... ..###########... ..###########... ...#-#-######...
        ...#----#####... ...#-#---#-##... ...#-#-----#.... ....#-----#.....""",
    ),
    Figure.ELDER: (
        "........ .....### ....#--- ...#---- ..#+---- ..#+-##- ..#----- ...#-+++ ...#++## ....#+++",
        "........ .....### ....#--- ...#---- ..#+---- ..#++--- ..#-++++ ...#++++ ....####",
        """................ .....#####...... ....#-----#..... ...#-------#.... ...#-----+++#...
        ...###---+++#... ..#------#-+#... ...#+++----#.... ...#++++--#..... ....#++#""",
    ),
    Figure.GUARD: (
        ".......# .....##+ ....#+++ ...#+++- ...#++++ .####### ..#--#-- ...#-#-- ....#---",
        ".......# .....##+ ....#+++ ...#++++ ...#++++ .####### ..#-#### ...#-### ....#---",
        """.......##....... .....##++##..... ....#++++++#.... ...#-+++++++#... ...#++++++++#...
        .##############. ...#-#---#-##... ...#-#-----#.... ....#-----#.....""",
    ),
}
_FRONT = _mirrored("...##### ..#+#+++ .#--#+++ ..###+++ ....#### ....#++# .....##.")
_FRONT_STEP = _whole(
    """...##########... ..#+#++++++#-#.. ..#-#++++++##... ...##++++++#.... ....########....
    ....#++#.##..... .....##........."""
)
_SIDE = _whole(
    """.....######..... .....#++#++#.... .....#+#--#+#... .....#++##+#.... ......#####.....
    ......#++#...... .....#####......"""
)
_SIDE_STEP = _whole(
    """.....######..... ....##+#+++#.... ...#--#++++#.... ....###++++#.... ....########....
    ...#++#..#++#... ....##....##...."""
)
_CHEST = _mirrored(
    """........ ........ ...##### ..#+++++ .#+----- .#++++++ .#++++## .######-
    .#++++#- .#++++## .#++++++ .#+----- .#++++++ .####### ........"""
)


def _sprite(canvas: Canvas) -> bytes:
    return b"".join(canvas.tile(x, y) for x in (0, 8) for y in (0, 8))


@cache
def _sprite_tiles() -> bytes:
    """Return the tiles of every figure in every pose."""
    out = bytearray()
    for front, back, side in _HEADS.values():
        heads = (_mirrored(front), _mirrored(back), _whole(side))
        for bodies in ((_FRONT, _FRONT, _SIDE), (_FRONT_STEP, _FRONT_STEP, _SIDE_STEP)):
            for head, body in zip(heads, bodies, strict=True):
                out += _sprite(Canvas().draw(body, 0, 9).draw(head.replace(".", " ")))
    return bytes(out) + _sprite(Canvas().draw(_CHEST))


# Colours. A theme is eight palettes for the map and eight for sprites, each light to dark.


class Theme(IntEnum):
    """A set of colours for one kind of map."""

    SCENE = 0  # the engine's SCENE_THEME
    TOWN = 1
    WOODS = 2
    INDOORS = 3
    CAVE = 4


# Palette numbers, out of doors and then indoors.
GREEN, EARTH, WATER, ROOF, PUBLIC_ROOF, WALLS, BLOOM, PAGE = range(8)
WOOD, WALLPAPER, LEAVES, RED, BLUE = range(5)

CREATURES = ("ffffff ffd860 f07830 401810", "ffffff c0e8ff 5898e8 182050", "ffffff d8d0b0 908870 282420")
TEXT = "ffffff ffffff 6880c0 181828"
_BARS = ("d8d8d8 ffffff 38b848 181828", "d8d8d8 ffffff e83830 181828")
_PONDS = "e8f8ff 80c0f8 5090e8 305078"
_PLASTER = "f8f0d8 88c8f0 b87848 403030"
_CAVE = ("c8b090 a88868 705040 281820", "fff8d0 c8b090 705040 281820")
_CLOTHES = ("2860e8", "20a0b0", "30a048", "a058c8", "e89020", "e868a0", "8890a0", "a86830")

ROOFS = ("f88868 d04838", "f8b858 d07820", "d098e8 9058b8", "f8a0b8 d05880")
PUBLIC_ROOFS = ("80b0f8 4068c8", "68d0c8 289090", "b0b8d0 687098")
WALLPAPERS = ("f8f0d0 a8d8c0", "f8f0e0 f0b8b0", "f0f0f8 a8c0f0", "f8f8d8 e8c870", "f8f0f8 c8b0e8")
FLOORS = ("f0d8a0 d8b878", "e8e0c8 c8c0a0", "f0c898 d8a878")


def pack(palettes: list[str]) -> bytes:
    """Return a theme's colours as bytes: the map's palettes padded with the text's, then the sprites'."""
    sprites = [f"ffffff f8d8b0 {clothes} 201820" for clothes in _CLOTHES]
    out = bytearray()
    for palette in (*palettes, *[TEXT] * (8 - len(palettes)), *sprites):
        for colour in palette.split():
            red, green, blue = (channel >> 3 for channel in bytes.fromhex(colour))
            out += struct.pack("<H", red | green << 5 | blue << 10)
    return bytes(out)


def outdoors(greens: str, roof: str, public_roof: str) -> list[str]:
    """Return the palettes of an outdoor map."""
    lawn = greens.split()[0]
    roofs = [f"fff8e8 {pair} 382830" for pair in (roof, public_roof)]
    return [greens, f"{lawn} f0e0a8 b88850 503020", _PONDS, *roofs, _PLASTER, f"{lawn} ffffff f05058 408838"]


def themes(roof: str, public_roof: str, wallpaper: str, floor: str) -> bytes:
    """Return the packed colours of every theme."""
    boards = floor.split()[0]
    indoors = [
        f"{floor} a06838 181018",
        f"{wallpaper} a06838 181018",
        f"{boards} 70c858 b86038 183020",
        f"{boards} ffffff e05048 301820",
        f"{boards} ffffff 5888d8 182038",
    ]
    by_theme = {
        Theme.SCENE: [*CREATURES, *_BARS],
        Theme.TOWN: outdoors("b0e080 70c050 309040 184028", roof, public_roof),
        Theme.WOODS: outdoors("98d078 50a858 287048 103028", roof, public_roof),
        Theme.INDOORS: indoors,
        Theme.CAVE: list(_CAVE),
    }
    return b"".join(pack(by_theme[theme]) for theme in Theme)


# Scenery. Maps are built from blocks, alone or in larger pieces.


class Footing(IntEnum):
    """What a block does to a player who walks into it."""

    FLOOR = 0
    WALL = 1
    LEDGE = 2  # crossed downwards only
    WILD = 3  # floor on which creatures attack


@dataclass(frozen=True)
class Block:
    """A square of scenery, 16 by 16 pixels."""

    tiles: tuple[bytes, ...]
    palette: int
    footing: Footing


Piece = tuple[tuple[Block, ...], ...]
WHOLE = (0, 0, 16, 16)


def block(canvas: Canvas, palette: int, footing: Footing = Footing.WALL, x: int = 0, y: int = 0) -> Block:
    """Cut one block out of a canvas, with its top left corner at (x, y)."""
    return Block(tuple(canvas.tile(x + i, y + j) for j in (0, 8) for i in (0, 8)), palette, footing)


def piece(canvas: Canvas, *row_palettes: int, footing: Footing = Footing.WALL) -> Piece:
    """Cut a whole canvas into blocks, with one palette for each row of them."""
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
    """Return a building five blocks wide and three high, with a labelled roof and a door in the middle."""
    canvas = Canvas(80, 48).bar(0, 0, 80, 32, 1).repeat("+///++++++++/    +///++++++++", 8, 8, (0, 0, 80, 32))
    canvas.bar(0, 0, 80, 3, 2).bar(0, 28, 80, 4, 2).fill(rim(rectangle(0, 0, 80, 32)), 3)
    if label:
        canvas.panel(16, 13, 48, 13, 0).fill(lettering(label, 40 - 4 * len(label), 16), INK)
    canvas.bar(0, 32, 80, 2, 2).bar(0, 44, 80, 3, 2).bar(0, 47, 80, 1, 3)
    canvas.bar(0, 32, 1, 16, 3).bar(79, 32, 1, 16, 3).bar(1, 32, 2, 15, 2).bar(77, 32, 2, 15, 2)
    for x in (10, 58):
        canvas.panel(x, 35, 12, 8, 1).bar(x + 6, 35, 1, 8, 3).draw("../.", x + 2, 37)
    canvas.panel(33, 32, 14, 16, 3).panel(34, 33, 12, 15, 2).panel(37, 35, 6, 5, 1).bar(42, 42, 2, 2, 0)
    *upper, wall = piece(canvas, roof, roof, WALLS)
    door = Block(wall[2].tiles, WALLS, Footing.FLOOR)
    return (*upper, (*wall[:2], door, *wall[3:]))


@cache
def road(verges: frozenset[Direction] = frozenset()) -> Block:
    """Return a block of road, with a ragged fringe of grass on the sides in `verges`."""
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
    return block(canvas, EARTH, Footing.FLOOR)


_BLADES = "   ./.  +  ./+  +  +/ + + +/ ++#++/  ###"
_PETALS = " ++ /+--+/+--+/ ++ /# # / ## "
GRASS = block(Canvas().draw("- -/ -", 2, 3).draw("- -/ -", 10, 11), GREEN, Footing.FLOOR)
TALL_GRASS = block(
    Canvas(colour=1).repeat(_BLADES, 8, 16, (0, 1, 16, 8)).repeat(_BLADES, 8, 16, (-4, 9, 24, 7)),
    GREEN,
    Footing.WILD,
)
FLOWERS = block(Canvas().draw(_PETALS, 2, 1).draw(_PETALS, 10, 9), BLOOM, Footing.FLOOR)
ROAD = road()
TREE = block(_tree(), GREEN)
LEDGE = block(
    Canvas().repeat("  ----  /--++++--/++++++++/+++#++++/+#+#++#+/########/ ###### ", 8, 16, (0, 9, 16, 7)),
    EARTH,
    Footing.LEDGE,
)
FENCE = block(
    Canvas().panel(-1, 6, 18, 4, 2).panel(2, 2, 5, 13, 1).panel(10, 2, 5, 13, 1),
    EARTH,
)
SIGN = block(
    Canvas().panel(6, 10, 4, 6, 2).panel(1, 1, 14, 11, 1).draw("### ## ###//## #### ##//#### ##", 3, 4),
    EARTH,
)
CLIFF = block(_cliff(), EARTH)
CAVE_MOUTH = block(_cliff().fill(oval(0, 0, 16, 30), 1).fill(oval(1, 1, 14, 30), 3), EARTH, Footing.FLOOR)
POND = piece(_pond(), *[WATER] * 3)
HOME = building("HOME", ROOF)
HOUSE = building("", ROOF)
LODGE = building("LODGE", ROOF)
LAB = building("LAB", PUBLIC_ROOF)
SHOP = building("SHOP", PUBLIC_ROOF)
HALL = building("HALL", PUBLIC_ROOF)


def _boards(width: int = 16, height: int = 16) -> Canvas:
    area = (0, 0, width, height)
    canvas = Canvas(width, height).repeat("///----------------", 16, 4, area)
    return canvas.repeat("   -/   -/   -//////           -/           -/           -", 16, 16, area)


def _wall() -> Canvas:
    return Canvas().repeat("/".join(["  --"] * 12), 4, 16, WHOLE).panel(-1, 12, 18, 4, 2)


def _doormat() -> Canvas:
    """Draw a mat that looks like a text box, with almost-letters and the arrow that asks for a key."""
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


VOID = block(Canvas(colour=3), WOOD)
# The way out of a room is the darkness below its mat.
THRESHOLD = block(Canvas(colour=3).bar(0, 0, 16, 2, 2), WOOD, Footing.FLOOR)
BOARDS = block(_boards(), WOOD, Footing.FLOOR)
WALL = block(_wall(), WALLPAPER)
WINDOW = block(
    Canvas(colour=1).panel(0, 0, 16, 12, 2).bar(1, 1, 14, 10, 1).bar(2, 2, 5, 8, 2).bar(9, 2, 5, 8, 2)
    .draw(" -/-", 3, 3).draw(" -/-", 10, 3).panel(-1, 12, 18, 4, 0),
    BLUE,
)  # fmt: skip
SHELF = block(_shelf(), RED)
PLANT = block(_plant(), LEAVES)
MACHINE = block(
    Canvas().panel(0, 0, 16, 16, 1).panel(2, 2, 12, 8, 2).draw("--/-", 4, 4).draw("## ## ++++/## ##", 3, 12),
    BLUE,
)
STATUE = block(
    Canvas().panel(2, 10, 12, 6, 2).solid(polygon((8, 0), (14, 5), (8, 11), (2, 5)), 1, shade=2), BLUE
)
CARPET = block(Canvas(colour=2).repeat(" -/- -/ -", 8, 8, (2, 2, 14, 14)), RED, Footing.FLOOR)
TABLE = piece(_table(), WOOD)
BED = piece(
    Canvas(16, 32).panel(0, 0, 16, 31, 1).panel(3, 3, 10, 6, 1).panel(0, 11, 16, 18, 2).bar(1, 12, 14, 2, 1),
    BLUE,
    BLUE,
)
MAT = piece(
    Canvas().panel(0, 2, 16, 14, 2).fill(polygon((3, 7), (12, 7), (8, 11), (7, 11)), 1),
    RED,
    footing=Footing.FLOOR,
)
DOORMAT = piece(_doormat(), PAGE, footing=Footing.FLOOR)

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


# The title screen, and what the console's video memory holds from power-on.

TILE = 16
_LOGO, _BAND = 3, 4  # the palettes after those of the three pictures
_COLOURS = ["284890 ffd860 f07830 101838", "284890 284890 284890 ffffff"]
SECOND_BANK = 8  # the tile attribute


@cache
def _logo(title: str) -> list[bytes]:
    small = lettering(title)
    letters = frozenset((9 + 3 * x + i, 4 + 3 * y + j) for x, y in small for i in range(3) for j in range(3))
    canvas = Canvas(160, 32)
    for right, down in ((-1, -1), (1, -1), (-1, 1), (1, 1), (2, 3), (0, 3), (2, 1)):
        canvas.fill(moved(letters, right, down), 3)
    canvas.fill(letters, 1).fill(((x, y) for x, y in letters if y > 17 or (y > 14 and (x + y) % 2)), 2)
    return list(canvas.tiles())


def title_bank(
    scenery: list[bytes], title: str, caption: str, pictures: Sequence[bytes], colours: Sequence[str]
) -> bytes:
    """Return bank 2 of the cartridge: each video bank's tiles and map, and then the title's colours.

    The title has six letters, and stands over three pictures of six by six tiles, each with its colours.
    """
    numbers, attributes = bytearray(b" " * 1024), bytearray([PAGE]) * 1024

    def place(x: int, y: int, width: int, tiles: bytes | range, attribute: int) -> None:
        for index, tile in enumerate(tiles):
            cell = (y + index // width) * 32 + x + index % width
            numbers[cell], attributes[cell] = tile, attribute

    # The logo's tiles follow the scenery's, in the second bank.
    logo = list(dict.fromkeys(_logo(title)))
    second = [*scenery, *logo]
    if len(second) > 256:
        raise ValueError(f"{len(second)} scenery and logo tiles do not fit in a video bank.")
    place(0, 0, 20, b" " * 140, _BAND)
    place(0, 1, 20, bytes(len(scenery) + logo.index(tile) for tile in _logo(title)), _LOGO | SECOND_BANK)
    place(0, 5, 20, caption.center(20).encode(), _BAND)
    for kind in range(3):
        place(7 * kind, 8, 6, range(128 + 36 * kind, 164 + 36 * kind), kind)
    place(0, 15, 20, b" " * 60, _BAND)
    place(4, 16, 12, b"PRESS  START", _BAND)

    # Tiles 128 to 255 lie before tiles 0 to 127, and sprites before both.
    first_bank = (_sprite_tiles(), b"".join(pictures), font_tiles())
    second_bank = (b"", b"".join(second[128:]), b"".join(second[:128]))
    first, other = (
        b"".join(part.ljust(128 * TILE, b"\0") for part in bank) for bank in (first_bank, second_bank)
    )
    return first + numbers + other + attributes + pack([*colours, *_COLOURS])
