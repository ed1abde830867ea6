"""Red's text and menus, on screens drawn here after the game's own."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.games.catalogue import adapters
from tests.games.images import BEDROOM, Image

RED = adapters()["red"]
TILES = {"┌": 0x79, "─": 0x7A, "┐": 0x7B, "│": 0x7C, "└": 0x7D, "┘": 0x7E, " ": 0x7F, "~": 0x01}
TILES |= {">": 0xED, "?": 0xE6, "×": 0xF1, "1": 0xF7, "<": 0xE1, "=": 0xE2}
TOP, EMPTY, BOTTOM = "┌" + "─" * 18 + "┐", "│" + " " * 18 + "│", "└" + "─" * 18 + "┘"


def showing(first_row, *rows):
    def tile(letter):
        return TILES.get(letter) or ord(letter) + (0x80 - ord("A") if letter.isupper() else 0xA0 - ord("a"))

    drawn = [tile(letter) for row in rows for letter in row.rjust(20, "~")]
    return BEDROOM.poked({0xC3A0 + 20 * first_row: drawn, 0xCFC4: 1})


QUESTION = (TOP, EMPTY, "│Is it OK to toss  │", EMPTY, "│POTION?           │", BOTTOM)


def test_a_text_box():
    reading = RED.read(showing(12, *QUESTION))
    assert (reading.mode, reading.text, reading.options) == ("text", "Is it OK to toss POTION?", ())


def test_a_question():
    reading = RED.read(showing(7, "┌────┐", "│ YES│", "│    │", "│>NO │", "└────┘", *QUESTION))
    assert (reading.mode, reading.options, reading.cursor) == ("menu", ("YES", "NO"), 1)


def test_a_list_without_its_quantities():
    rows = ("┌────────┐", "│        │", "│>POTION │", "│    × 1 │", "│ CANCEL │", "└────────┘")
    reading = RED.read(showing(2, *rows))
    assert (reading.options, reading.cursor, reading.text) == (("POTION", "CANCEL"), 0, "")


def test_the_battle_menu():
    rows = ("┌──────────┐", "│          │", "│ FIGHT <= │", "│          │", "│ ITEM >RUN│", "└──────────┘")
    reading = RED.read(showing(12, *rows).poked({0xD057: 1}))
    assert (reading.mode, reading.options, reading.cursor) == ("battle", ("FIGHT", "PKMN", "ITEM", "RUN"), 3)


@pytest.mark.parametrize(("ledge", "from_tile", "kind"), [(0x37, (8, 9), "down"), (0x27, (10, 11), "left")])
def test_a_ledge_counts_only_outdoors_and_from_the_right_side(ledge, from_tile, kind):
    def ground(tileset, neighbour):
        column, row = from_tile
        tiles = {0xC3A0 + 20 * 11 + 8: ledge, 0xC3A0 + 20 * row + column: neighbour}
        image = BEDROOM.poked({0xD367: tileset, 0xD530: (0x00, 0x10), **tiles})
        return RED.terrain(Image({0x1000: b"\x2c\x23\xff", **image.parts}))[3, 7]

    assert (ground(0, 0x2C), ground(0, 0x23), ground(3, 0x2C)) == (f"ledge_{kind}", "wall", "wall")


@given(st.dictionaries(st.integers(0xC100, 0xD880), st.binary(min_size=1, max_size=40), max_size=20))
@pytest.mark.slow
def test_damaged_memory_never_raises_or_leaves_the_ladder(damage):
    image = BEDROOM.poked(damage)
    for adapter in adapters().values():
        reading = adapter.read(image)
        assert reading is None or reading.milestones <= set(adapter.ladder)
        assert reading is not None or adapter.terrain(image) is None
