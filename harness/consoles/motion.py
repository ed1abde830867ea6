"""Whether a screen is still moving, judged from its pixels alone. Frozen protocols depend on this rule."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy import uint64
    from numpy.typing import NDArray

# Squares of this many pixels are judged one by one: water and flowers each loop long before the whole does.
TILE = 8


class Watch:
    """What the screen has shown since the release, and not before it: a sentence may be retyped."""

    def __init__(self, pixels: bytes, size: tuple[int, int]) -> None:
        self.pixels = pixels
        self._width, self._height = size
        self._pixel_bytes = len(pixels) // (self._width * self._height)
        self.blank = self._is_blank()
        self._pictures = [self._tiled()]
        # For a tile's place: what it has shown, in how many of the pictures. Filled only when asked for.
        self._shown: dict[tuple[int, int], tuple[set[bytes], int]] = {}
        self._swept = False  # whether most tiles changed at the last look

    def moved(self, pixels: bytes) -> bool:
        """The game is moving if the screen is blank, flashes, or has a tile that is new to its place."""
        if pixels == self.pixels:
            self._swept = False
            return self.blank
        self.pixels = pixels
        picture = self._tiled()
        changed = (picture != self._pictures[-1]).any(axis=1).any(axis=2)
        rows, columns = changed.nonzero()
        swept = 2 * len(rows) > changed.size
        self.blank, flashing, self._swept = self._is_blank(), swept and self._swept, swept
        places = zip(rows.tolist(), columns.tolist(), strict=True)
        moving = self.blank or flashing or any(self._is_new(picture, *place) for place in places)
        if self.blank:  # forget the old scene, or fading back into it would pass for a loop
            self._pictures, self._shown = [], {}
        self._pictures.append(picture)
        return moving

    def _is_new(self, picture: "NDArray[uint64]", row: int, column: int) -> bool:
        shown, known = self._shown.get((row, column), (set(), 0))
        shown.update(earlier[row, :, column].tobytes() for earlier in self._pictures[known:])
        self._shown[row, column] = shown, len(self._pictures)
        return picture[row, :, column].tobytes() not in shown

    def _is_blank(self) -> bool:
        return self.pixels.startswith(memoryview(self.pixels)[self._pixel_bytes :])  # each pixel is the next

    def _tiled(self) -> "NDArray[uint64]":
        """Indexed by a tile's row, a line within it, the tile's column, and eight bytes of that line."""
        import numpy

        shape = (self._height // TILE, TILE, self._width // TILE, -1)
        return numpy.frombuffer(self.pixels, numpy.uint64).reshape(shape)
