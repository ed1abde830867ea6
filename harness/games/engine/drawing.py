"""Draws four-colour pictures and the engine's font, and reads that font back from a screenshot."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Self

import numpy
from PIL.Image import Image

Point = tuple[int, int]
Shape = frozenset[Point]
DARKEST = 3
# In a text drawing, from colour 0 to colour 3. A space leaves the pixel as it is.
SHADES = ".-+#"

PAPER, ACCENT, INK = 1, 2, 3
# The engine's GLYPH_ constants.
FRAME, CHOSEN, CURSOR, MORE, BAR = 1, 13, 14, 15, 16

# Each is a character and its rows of pixels, in hexadecimal.
_GLYPHS = """
A386CC6C6FEC6C6 BFCC6C6FCC6C6FC C3C66C0C0C0663C DF8CCC6C6C6CCF8 EFEC0C0FCC0C0FE FFEC0C0FCC0C0C0
G3C60C0CEC6663E HC6C6C6FEC6C6C6 I7E18181818187E J1E060606C6C67C KC6CCD8F0D8CCC6 LC0C0C0C0C0C0FE
MC6EEFED6C6C6C6 NC6E6F6DECEC6C6 O7CC6C6C6C6C67C PFCC6C6C6FCC0C0 Q7CC6C6C6DACC76 RFCC6C6FCD8CCC6
S7CC6C07C06C67C T7E181818181818 UC6C6C6C6C6C67C VC6C6C6C66C3810 WC6C6C6D6FEEEC6 XC66C3838386CC6
Y6666663C181818 ZFE0C183060C0FE
a00007C067EC67E bC0C0FCC6C6C6FC c00007CC6C0C67C d06067EC6C6C67E e00007CC6FEC07C f1E307C30303030
g00007EC6C67E067C hC0C0FCC6C6C6C6 i1800381818183C j0C001C0C0C0CCC78 kC0C0CCD8F0D8CC l3818181818183C
m0000ECFED6D6C6 n0000FCC6C6C6C6 o00007CC6C6C67C p0000FCC6C6FCC0C0 q00007EC6C67E0606 r0000DEF0E0C0C0
s00007EC07C06FC t30307C3030301E u0000C6C6C6C67E v0000C6C66C3810 w0000C6D6D6FE6C x0000C66C386CC6
y0000C6C6C67E067C z0000FE1C3870FE
0386CC6C6C66C38 11838181818187E 27CC6061C70C0FE 37CC6063C06C67C 41C3C6CCCFE0C0C 5FEC0FC0606C67C
63C60C0FCC6C67C 7FE060C18303030 87CC6C67CC6C67C 97CC6C67E060C78
.00000000003030 ,0000000000303060 !18181818180018 ?7CC6061C300030 '181830 -0000007E :00303000303000
/02060C183060C0
"""
GLYPHS = {entry[0]: bytes.fromhex(entry[1:]) for entry in _GLYPHS.split()} | {" ": b""}

_LETTERS = {rows.ljust(8, b"\0"): letter for letter, rows in GLYPHS.items()}

_COLUMNS, _ROWS = 20, 18


def rectangle(x: int, y: int, width: int, height: int) -> Shape:
    return frozenset((x + i, y + j) for i in range(width) for j in range(height))


def oval(x: int, y: int, width: int, height: int) -> Shape:
    """Return the ellipse that fills this rectangle."""

    def inside(i: int, j: int) -> bool:
        across, down = 2 * (i - x) + 1 - width, 2 * (j - y) + 1 - height
        return (across * height) ** 2 + (down * width) ** 2 <= (width * height) ** 2

    return frozenset(point for point in rectangle(x, y, width, height) if inside(*point))


def polygon(*corners: Point) -> Shape:
    """Return a convex polygon, given its corners in either order."""
    edges = list(zip(corners, (*corners[1:], corners[0]), strict=True))
    xs, ys = [x for x, _ in corners], [y for _, y in corners]

    def inside(x: int, y: int) -> bool:
        sides = [(bx - ax) * (y - ay) - (by - ay) * (x - ax) for (ax, ay), (bx, by) in edges]
        return min(sides) >= 0 or max(sides) <= 0

    bounds = rectangle(min(xs), min(ys), max(xs) - min(xs) + 1, max(ys) - min(ys) + 1)
    return frozenset(point for point in bounds if inside(*point))


def moved(shape: Shape, right: int, down: int) -> Shape:
    return frozenset((x + right, y + down) for x, y in shape)


def rim(shape: Shape) -> Shape:
    """Return the points on the edge of a shape."""
    return frozenset(
        (x, y) for x, y in shape if not {(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)} <= shape
    )


class Canvas:
    """A four-colour picture. Each drawing method returns the canvas, so that calls can be chained."""

    def __init__(self, width: int = 16, height: int = 16, colour: int = 0) -> None:
        self.width, self.height = width, height
        self.rows = [bytearray([colour]) * width for _ in range(height)]

    def fill(self, shape: Iterable[Point], colour: int) -> Self:
        for x, y in shape:
            if 0 <= x < self.width and 0 <= y < self.height:
                self.rows[y][x] = colour
        return self

    def bar(self, x: int, y: int, width: int, height: int, colour: int) -> Self:
        """Fill a rectangle."""
        return self.fill(rectangle(x, y, width, height), colour)

    def solid(self, shape: Shape, colour: int, shade: int | None = None) -> Self:
        """Fill a shape and outline it. If `shade` is given, add a shadow on its lower right."""
        self.fill(shape, colour)
        if shade is not None:
            self.fill(shape - moved(shape, -2, -3), shade)
        return self.fill(rim(shape), DARKEST)

    def panel(self, x: int, y: int, width: int, height: int, colour: int) -> Self:
        """Fill a rectangle and outline it."""
        return self.solid(rectangle(x, y, width, height), colour)

    def draw(self, drawing: str, x: int = 0, y: int = 0) -> Self:
        """Copy a text drawing, whose marks are SHADES and whose rows are separated by slashes."""
        for j, row in enumerate(drawing.split("/")):
            for i, mark in enumerate(row):
                if mark != " ":
                    self.fill([(x + i, y + j)], SHADES.index(mark))
        return self

    def repeat(self, drawing: str, across: int, down: int, area: tuple[int, int, int, int]) -> Self:
        """Repeat a text drawing over an area, every `across` and `down` pixels."""
        left, top, width, height = area
        for y in range(top, top + height, down):
            for x in range(left, left + width, across):
                self.draw(drawing, x, y)
        return self

    def tile(self, left: int, top: int) -> bytes:
        """Return eight by eight pixels in the console's layout, which is two bit planes to a row."""
        out = bytearray()
        for row in self.rows[top : top + 8]:
            low = high = 0
            for colour in row[left : left + 8]:
                low, high = low << 1 | colour & 1, high << 1 | colour >> 1
            out += bytes((low, high))
        return bytes(out)

    def tiles(self) -> Iterator[bytes]:
        """Yield every tile, row by row."""
        for top in range(0, self.height, 8):
            for left in range(0, self.width, 8):
                yield self.tile(left, top)


POINTER = polygon((2, 0), (5, 3), (2, 6)) | rectangle(1, 0, 1, 7)


def lettering(text: str, x: int = 0, y: int = 0) -> Shape:
    """Return the shape of a line of text in the engine's font."""
    return frozenset(
        (x + 8 * place + column, y + row)
        for place, letter in enumerate(text)
        for row, bits in enumerate(GLYPHS[letter])
        for column in range(8)
        if bits << column & 0x80
    )


def text_box(width: int, height: int) -> Canvas:
    """Return an empty text box with its frame."""
    outer = rectangle(1, 1, width - 2, height - 2)
    corners = {(x, y) for x in (1, width - 2) for y in (1, height - 2)}
    canvas = Canvas(width, height, PAPER).fill(rim(outer) - corners, INK)
    return canvas.fill(rim(rectangle(2, 2, width - 4, height - 4)), ACCENT)


@cache
def font_tiles() -> bytes:
    """Return the tiles of the letters, frame, cursor and health bar. Letters are at their ASCII codes."""

    def glyph(shape: Shape) -> Canvas:
        return Canvas(8, 8, PAPER).fill(shape, INK)

    tiles = {ord(letter): glyph(lettering(letter)).tile(0, 0) for letter in GLYPHS}
    tiles |= dict(enumerate(text_box(24, 24).tiles(), FRAME))
    tiles[CURSOR], tiles[CHOSEN] = glyph(POINTER).tile(0, 0), glyph(rim(POINTER)).tile(0, 0)
    tiles[MORE] = glyph(moved(polygon((0, 1), (6, 1), (3, 4)) | rectangle(0, 0, 7, 1), 0, 1)).tile(0, 0)
    for filled in range(9):
        bar = glyph(rectangle(0, 1, 8, 6)).bar(0, 2, 8, 4, 0).bar(0, 2, filled, 4, ACCENT)
        tiles[BAR + filled] = bar.tile(0, 0)
    return b"".join(tiles.get(code, bytes(16)) for code in range(128))


_CURSOR = bytes(sum(0x80 >> x for x, y in POINTER if y == row) for row in range(8))


def text_on(screen: Image) -> list[str]:
    """Return the text on a native-size screenshot, row by row, with a space for whatever is not a letter."""
    letters = "".join(_LETTERS.get(cell, " ") for cell in _cells(screen))
    return [letters[at : at + _COLUMNS] for at in range(0, len(letters), _COLUMNS)]


def cursor_row(screen: Image) -> int | None:
    """Return the row of a native-size screenshot that has the menu cursor, or None if none has."""
    cells = _cells(screen)
    return cells.index(_CURSOR) // _COLUMNS if _CURSOR in cells else None


def _cells(screen: Image) -> list[bytes]:
    pixels = numpy.asarray(screen.convert("RGBX")).view(numpy.uint32)
    cells = pixels.reshape(_ROWS, 8, _COLUMNS, 8).swapaxes(1, 2)
    # No letter reaches its cell's last column, so that has the paper's colour.
    ink = numpy.packbits(cells != cells[:, :, :1, 7:], axis=3).tobytes()
    return [ink[at : at + 8] for at in range(0, len(ink), 8)]
