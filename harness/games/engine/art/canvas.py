"""A four-colour picture, and the shapes that the art is made of."""

from collections.abc import Iterable, Iterator
from typing import Self

Point = tuple[int, int]
Shape = frozenset[Point]
DARKEST = 3
# In a text drawing, from colour 0 to colour 3. A space leaves the pixel as it is.
SHADES = ".-+#"


def rectangle(x: int, y: int, width: int, height: int) -> Shape:
    return frozenset((x + i, y + j) for i in range(width) for j in range(height))


def oval(x: int, y: int, width: int, height: int) -> Shape:
    def inside(i: int, j: int) -> bool:
        across, down = 2 * (i - x) + 1 - width, 2 * (j - y) + 1 - height
        return (across * height) ** 2 + (down * width) ** 2 <= (width * height) ** 2

    return frozenset(point for point in rectangle(x, y, width, height) if inside(*point))


def polygon(*corners: Point) -> Shape:
    """A convex one, with its corners in either order."""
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
    return frozenset(
        (x, y) for x, y in shape if not {(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)} <= shape
    )


class Canvas:
    def __init__(self, width: int = 16, height: int = 16, colour: int = 0) -> None:
        self.width, self.height = width, height
        self.rows = [bytearray([colour]) * width for _ in range(height)]

    def fill(self, shape: Iterable[Point], colour: int) -> Self:
        for x, y in shape:
            if 0 <= x < self.width and 0 <= y < self.height:
                self.rows[y][x] = colour
        return self

    def bar(self, x: int, y: int, width: int, height: int, colour: int) -> Self:
        return self.fill(rectangle(x, y, width, height), colour)

    def solid(self, shape: Shape, colour: int, shade: int | None = None) -> Self:
        """With a dark outline and, if `shade` is given, a shadow on its lower right."""
        self.fill(shape, colour)
        if shade is not None:
            self.fill(shape - moved(shape, -2, -3), shade)
        return self.fill(rim(shape), DARKEST)

    def panel(self, x: int, y: int, width: int, height: int, colour: int) -> Self:
        return self.solid(rectangle(x, y, width, height), colour)

    def draw(self, drawing: str, x: int = 0, y: int = 0) -> Self:
        """Rows are separated by slashes."""
        for j, row in enumerate(drawing.split("/")):
            for i, mark in enumerate(row):
                if mark != " ":
                    self.fill([(x + i, y + j)], SHADES.index(mark))
        return self

    def repeat(self, drawing: str, across: int, down: int, area: tuple[int, int, int, int]) -> Self:
        left, top, width, height = area
        for y in range(top, top + height, down):
            for x in range(left, left + width, across):
                self.draw(drawing, x, y)
        return self

    def tile(self, left: int, top: int) -> bytes:
        """Eight by eight pixels in the console's layout: two bit planes a row."""
        out = bytearray()
        for row in self.rows[top : top + 8]:
            low = high = 0
            for colour in row[left : left + 8]:
                low, high = low << 1 | colour & 1, high << 1 | colour >> 1
            out += bytes((low, high))
        return bytes(out)

    def tiles(self) -> Iterator[bytes]:
        for top in range(0, self.height, 8):
            for left in range(0, self.width, 8):
                yield self.tile(left, top)
