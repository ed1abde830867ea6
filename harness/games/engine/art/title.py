"""The title screen, and what the console's video memory holds from power-on."""

from collections.abc import Sequence
from functools import cache

from harness.games.engine.art import palettes
from harness.games.engine.art.canvas import Canvas, moved
from harness.games.engine.art.figures import sprite_tiles
from harness.games.engine.art.font import font_tiles, lettering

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
    """Bank 2 of the cartridge: each video bank's tiles and map, and then the title's colours.

    The title has six letters, and stands over three pictures of six by six tiles, each with its colours.
    """
    numbers, attributes = bytearray(b" " * 1024), bytearray([palettes.PAGE]) * 1024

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
    first_bank = (sprite_tiles(), b"".join(pictures), font_tiles())
    second_bank = (b"", b"".join(second[128:]), b"".join(second[:128]))
    first, other = (
        b"".join(part.ljust(128 * TILE, b"\0") for part in bank) for bank in (first_bank, second_bank)
    )
    return first + numbers + other + attributes + palettes.pack([*colours, *_COLOURS])
