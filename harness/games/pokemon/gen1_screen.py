"""What the 20 by 18 tiles on a first-generation screen show: words, menus and ground."""

from collections.abc import Container
from string import ascii_lowercase, ascii_uppercase, digits

from harness.games.reading import Ground, Tile

WIDTH, HEIGHT = 20, 18
FIRST_FONT_TILE = 0x60  # scenery lies below it
_BOX_CORNER, _BOX_SIDE, _BLANK, _IDLE_CURSOR, _CURSOR = 0x79, 0x7C, 0x7F, 0xEC, 0xED
_BOX_ROW, _TEXT_ROWS = 12, (14, 16)
_LETTERS = {
    **dict(enumerate(ascii_uppercase + "():;[]" + ascii_lowercase, 0x80)),
    **dict(enumerate(("é", "'d", "'l", "'s", "'t", "'v"), 0xBA)),
    **dict(enumerate(("'", "PK", "MN", "-", "'r", "'m", "?", "!", "."), 0xE0)),
    **dict(enumerate("♂¥×./,♀" + digits, 0xEF)),
    0x75: "…",
}
# Where the cursor stands for each entry of the battle menu, which is a square and not a list.
_BATTLE_MENU = {(9, 14): "FIGHT", (15, 14): "PKMN", (9, 16): "ITEM", (15, 16): "RUN"}
# Outdoors only: the tile jumped from, and the ledge.
_LEDGES: dict[Ground, tuple[Tile, set[tuple[int, int]]]] = {
    "ledge_down": ((0, 1), {(0x2C, 0x37), (0x39, 0x36), (0x39, 0x37)}),
    "ledge_left": ((-1, 0), {(0x2C, 0x27), (0x39, 0x27)}),
    "ledge_right": ((1, 0), {(0x2C, 0x0D), (0x2C, 0x1D), (0x39, 0x0D)}),
}


def has_text_box(tiles: bytes) -> bool:
    return tiles[_BOX_ROW * WIDTH] == _BOX_CORNER


def has_cursor(tiles: bytes) -> bool:
    return _CURSOR in tiles


def box_text(tiles: bytes) -> str:
    if not has_text_box(tiles):
        return ""
    return " ".join(_words(tiles, 1, row) for row in _TEXT_ROWS).strip()


def menu(tiles: bytes) -> tuple[tuple[str, ...], int | None]:
    """The entries on screen and the one at the cursor. Nothing where no word follows the cursor."""
    if not has_cursor(tiles):
        return (), None
    row, column = divmod(tiles.index(_CURSOR), WIDTH)
    if (column, row) in _BATTLE_MENU and _words(tiles, 10, 14).startswith("FIGHT"):
        return tuple(_BATTLE_MENU.values()), list(_BATTLE_MENU).index((column, row))

    def in_menu(line: int) -> bool:
        return 0 <= line < HEIGHT and tiles[line * WIDTH + column] in (_BLANK, _CURSOR, _IDLE_CURSOR)

    top = bottom = row
    while in_menu(top - 1):
        top -= 1
    while in_menu(bottom + 1):
        bottom += 1
    # Prices and quantities are indented, on lines of their own.
    entries = [
        line
        for line in range(top, bottom + 1)
        if column + 1 < WIDTH and tiles[line * WIDTH + column + 1] in _LETTERS
    ]
    if row not in entries:
        return (), None
    return tuple(_words(tiles, column + 1, line) for line in entries), entries.index(row)


def ground(tiles: bytes, player: Tile, walkable: Container[int], outdoors: bool) -> dict[Tile, Ground]:
    """A step is 2 by 2 tiles, of which the lower left decides. The player is at column 4, row 4."""
    cells = {
        (player[0] + column - 4, player[1] + row - 4): tiles[(2 * row + 1) * WIDTH + 2 * column]
        for row in range(HEIGHT // 2)
        for column in range(WIDTH // 2)
    }

    def kind(x: int, y: int) -> Ground:
        if cells[x, y] in walkable:
            return "floor"
        for ledge, ((right, down), pairs) in _LEDGES.items():
            if outdoors and (cells.get((x - right, y - down)), cells[x, y]) in pairs:
                return ledge
        return "wall"

    return {cell: kind(*cell) for cell in cells}


def _words(tiles: bytes, column: int, row: int) -> str:
    """As far as the side of the box."""
    line = tiles[row * WIDTH + column : (row + 1) * WIDTH].partition(bytes([_BOX_SIDE]))[0]
    return " ".join("".join(_LETTERS.get(tile, " ") for tile in line).split())
