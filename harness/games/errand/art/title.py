"""The title screen, and what the console's video memory holds from power-on."""

from functools import cache

from harness.games.errand.art import palettes
from harness.games.errand.art.canvas import Canvas, moved
from harness.games.errand.art.creatures import pictures
from harness.games.errand.art.figures import sprite_tiles
from harness.games.errand.art.font import font_tiles, lettering

TILE = 16
_SUN, _MIST, _STONE, _LOGO, _BAND = range(5)
_COLOURS = [*palettes.CREATURES, "284890 ffd860 f07830 101838", "284890 284890 284890 ffffff"]
_SECOND_BANK = 8


@cache
def _logo() -> list[bytes]:
    small = lettering("ERRAND")
    letters = frozenset((9 + 3 * x + i, 4 + 3 * y + j) for x, y in small for i in range(3) for j in range(3))
    canvas = Canvas(160, 32)
    for right, down in ((-1, -1), (1, -1), (-1, 1), (1, 1), (2, 3), (0, 3), (2, 1)):
        canvas.fill(moved(letters, right, down), 3)
    canvas.fill(letters, 1).fill(((x, y) for x, y in letters if y > 17 or (y > 14 and (x + y) % 2)), 2)
    return list(canvas.tiles())


def video_image(scenery: list[bytes], caption: str) -> bytes:
    """Bank 2 of the cartridge: each video bank's tiles and map, and then the title's colours."""
    numbers, attributes = bytearray(b" " * 1024), bytearray([palettes.PAGE]) * 1024

    def place(x: int, y: int, width: int, tiles: bytes | range, attribute: int) -> None:
        for index, tile in enumerate(tiles):
            cell = (y + index // width) * 32 + x + index % width
            numbers[cell], attributes[cell] = tile, attribute

    # The logo's tiles follow the scenery's, in the second bank.
    logo = list(dict.fromkeys(_logo()))
    second = [*scenery, *logo]
    if len(second) > 256:
        raise ValueError(f"{len(second)} scenery and logo tiles do not fit in a video bank.")
    place(0, 0, 20, b" " * 140, _BAND)
    place(0, 1, 20, bytes(len(scenery) + logo.index(tile) for tile in _logo()), _LOGO | _SECOND_BANK)
    place(0, 5, 20, caption.center(20).encode(), _BAND)
    for kind in (_SUN, _MIST, _STONE):
        place(7 * kind, 8, 6, range(128 + 36 * kind, 164 + 36 * kind), kind)
    place(0, 15, 20, b" " * 60, _BAND)
    place(4, 16, 12, b"PRESS  START", _BAND)

    # Tiles 128 to 255 lie before tiles 0 to 127, and sprites before both.
    first_bank = (sprite_tiles(), b"".join(pictures()[:3]), font_tiles())
    second_bank = (b"", b"".join(second[128:]), b"".join(second[:128]))
    first, other = (
        b"".join(part.ljust(128 * TILE, b"\0") for part in bank) for bank in (first_bank, second_bank)
    )
    return first + numbers + other + attributes + palettes.pack(_COLOURS)
