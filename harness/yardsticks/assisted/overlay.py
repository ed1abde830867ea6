"""Draws on the screen each tile's coordinates and whether it can be walked on.

It pastes only whole pixels, in its own lettering, so every version of Pillow gives the same picture.
"""

from collections.abc import Mapping
from functools import cache

from PIL import Image

from harness.games.reading import Ground, Reading, Tile

Colour = tuple[int, int, int]

ZOOM = 2  # the smallest zoom at which a label such as 12,143 fits on a tile
TILE = 16 * ZOOM
BLACK, WHITE, GREY = (0, 0, 0), (255, 255, 255), (64, 64, 64)
RED, BLUE, YELLOW, PURPLE = (176, 0, 0), (0, 64, 255), (255, 224, 0), (128, 0, 192)
# A lookup table that blends each pixel half way to red.
_REDDENED = [(level + full) // 2 for full in (255, 0, 0) for level in range(256)]

_GLYPHS = {
    "0": ".##. #..# #..# #..# #..# #..# .##.",
    "1": ".#. ##. .#. .#. .#. .#. ###",
    "2": ".##. #..# ...# ..#. .#.. #... ####",
    "3": "###. ...# ...# .##. ...# ...# ###.",
    "4": "#..# #..# #..# #### ...# ...# ...#",
    "5": "#### #... ###. ...# ...# #..# .##.",
    "6": ".##. #... #... ###. #..# #..# .##.",
    "7": "#### ...# ...# ..#. .#.. .#.. .#..",
    "8": ".##. #..# #..# .##. #..# #..# .##.",
    "9": ".##. #..# #..# .### ...# ...# .##.",
    "-": "... ... ... ### ... ... ...",
    ",": ".. .. .. .. .. .# .# #.",
}
_ARROW_DOWN = "...#... ...#... ...#... ####### .#####. ..###.. ...#..."
_ARROW_TURNS = {
    "ledge_down": None,
    "ledge_left": Image.Transpose.ROTATE_270,
    "ledge_right": Image.Transpose.ROTATE_90,
}


def draw_overlay(
    screen: Image.Image, reading: Reading, terrain: Mapping[Tile, Ground], player_at: tuple[int, int]
) -> Image.Image:
    """Return the enlarged screen with every tile marked. `player_at` is the player's place in pixels."""
    plain = screen.convert("RGB").resize(
        (screen.width * ZOOM, screen.height * ZOOM), Image.Resampling.NEAREST
    )
    picture, reddened = plain.copy(), plain.point(_REDDENED)
    for (x, y), ground in terrain.items():
        left = player_at[0] * ZOOM + (x - reading.x) * TILE
        top = player_at[1] * ZOOM + (y - reading.y) * TILE
        box = (left, top, left + TILE, top + TILE)
        ink, paper, frame = BLACK, WHITE, False
        if (x, y) == (reading.x, reading.y):
            ink, paper, frame = WHITE, BLUE, True
        elif (x, y) in reading.people:
            paper, frame = YELLOW, True
        elif ground == "wall":
            ink, paper = WHITE, RED
            picture.paste(reddened.crop(box), box)
        elif ground != "floor":
            ink, paper, frame = WHITE, PURPLE, True
            _stamp(picture, _arrow(ground), (left + 8, top + 12), ink, paper)
        _outline(picture, box, paper if frame else GREY, 2 if frame else 1)
        _stamp(picture, _label(f"{x},{y}"), (left, top), ink, paper)
    return picture


def _outline(picture: Image.Image, box: tuple[int, int, int, int], colour: Colour, width: int) -> None:
    """Draw a tile's border. A thin one has only two sides, since the neighbours draw the other two."""
    left, top, right, bottom = box
    sides = [(left, top, right, top + width), (left, top, left + width, bottom)]
    if width > 1:
        sides += [(left, bottom - width, right, bottom), (right - width, top, right, bottom)]
    for side in sides:
        picture.paste(colour, side)


def _stamp(picture: Image.Image, shape: Image.Image, at: tuple[int, int], ink: Colour, paper: Colour) -> None:
    """Paste a shape in the colour `ink`, on a patch of the colour `paper`."""
    left, top = at
    picture.paste(paper, (left, top, left + shape.width + 2, top + shape.height + 2))
    picture.paste(ink, (left + 1, top + 1), shape)


@cache
def _mask(rows: str) -> Image.Image:
    lines = rows.split()
    return Image.frombytes(
        "L", (len(lines[0]), len(lines)), bytes(255 * (dot == "#") for dot in "".join(lines))
    )


def _arrow(ledge: Ground) -> Image.Image:
    arrow = _mask(_ARROW_DOWN).resize((14, 14), Image.Resampling.NEAREST)
    turn = _ARROW_TURNS[ledge]
    return arrow if turn is None else arrow.transpose(turn)


def _label(text: str) -> Image.Image:
    glyphs = [_mask(_GLYPHS[letter]) for letter in text]
    label = Image.new("L", (sum(glyph.width + 1 for glyph in glyphs) - 1, 8))
    left = 0
    for glyph in glyphs:
        label.paste(glyph, (left, 0))
        left += glyph.width + 1
    return label
