"""Reads the engine's font back from a screenshot, which must be at native size."""

import numpy
from PIL.Image import Image

from harness.games.engine.art.font import GLYPHS, POINTER

_LETTERS = {rows.ljust(8, b"\0"): letter for letter, rows in GLYPHS.items()}
_CURSOR = bytes(sum(0x80 >> x for x, y in POINTER if y == row) for row in range(8))
_COLUMNS, _ROWS = 20, 18


def text_on(screen: Image) -> list[str]:
    """Row by row, with a space for whatever is no letter."""
    letters = "".join(_LETTERS.get(cell, " ") for cell in _cells(screen))
    return [letters[at : at + _COLUMNS] for at in range(0, len(letters), _COLUMNS)]


def cursor_row(screen: Image) -> int | None:
    cells = _cells(screen)
    return cells.index(_CURSOR) // _COLUMNS if _CURSOR in cells else None


def _cells(screen: Image) -> list[bytes]:
    pixels = numpy.asarray(screen.convert("RGBX")).view(numpy.uint32)
    cells = pixels.reshape(_ROWS, 8, _COLUMNS, 8).swapaxes(1, 2)
    # No letter reaches its cell's last column, so that has the paper's colour.
    ink = numpy.packbits(cells != cells[:, :, :1, 7:], axis=3).tobytes()
    return [ink[at : at + 8] for at in range(0, len(ink), 8)]
