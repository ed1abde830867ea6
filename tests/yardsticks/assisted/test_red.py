"""Red, as memory that a test cartridge holds still: no step ever succeeds."""

from types import SimpleNamespace

import pytest
from PIL.Image import new as new_picture

from harness.games.catalogue import adapters
from harness.runlog.run import open_run
from harness.yardsticks.assisted import overlay
from harness.yardsticks.assisted.navigation import SeenTiles
from tests.games.carriers import game_boy
from tests.games.images import DUMPS, NEEDS_DUMPS, PEWTER, Image, dump
from tests.games.test_red_dumps import OUTDOOR_TILES
from tests.session.support import events, script
from tests.yardsticks.assisted.support import calls, go, kit_for, protocol, shown
from tools import State

RED = adapters()["red"]
WALKABLE_LIST = {0x1735: OUTDOOR_TILES}


def needs_dumps(test):
    for mark in NEEDS_DUMPS:
        test = mark(test)
    return test


def play_on(vharness, image, line, title="POKEMON RED"):
    rom = game_boy(image, title=title, bank0=WALKABLE_LIST)
    vharness("run", "--rom", rom, *script(line), *protocol({"fixed_wait": 4}), "--max-turns", 1, "--out", "r")


def label_colours(picture):
    """Return the colour of each tile's label, by column and row."""
    size = overlay.TILE
    return {(x, y): picture.getpixel((x * size, y * size)) for x in range(10) for y in range(9)}


def marked_screen():
    *_, part = (part for part in events("r", "prompt")[0]["message"]["content"] if part["type"] == "image")
    return open_run("r").frames().load(part["frame"])


@pytest.mark.parametrize("title", ["POKEMON RED", "POKEMON BLUE"])
@pytest.mark.slow
def test_a_walk_gives_up_when_its_steps_do_nothing(vharness, title):
    open_ground = PEWTER.poked({0xD530: (0x35, 0x17)})
    play_on(vharness, open_ground, calls(go(3, 4)), title)
    assert "Place: Pewter City\nTile: (3, 6)\nParty: none\nBag: none\nBadges: 1\n" in shown("r")[0]
    assert events("r", "result")[0]["outcome"] == "barrier"
    assert events("r", "turn")[0]["buttons"] == ["up", "up", "left", "left", "right", "right"]


@needs_dumps
def test_the_reading_and_the_marks_of_a_real_route(vharness):
    play_on(vharness, dump("red_20"), calls(go(76, 13), go(75, 16)))
    assert "Place: Route 4\nTile: (75, 15)\n" in shown("r")[0] and "Badges: 1" in shown("r")[0]
    colours = label_colours(marked_screen())
    expected = {(4, 4): overlay.BLUE, (5, 2): overlay.PURPLE, (6, 2): overlay.WHITE, (4, 5): overlay.RED}
    assert expected.items() <= colours.items()
    assert [event["outcome"] for event in events("r", "result")] == ["ledge", "wall"]


@needs_dumps
def test_routes_on_a_real_route_take_its_ledges_one_way():
    chart = SeenTiles()
    chart.add(RED.terrain(Image(WALKABLE_LIST | dump("red_20").parts)), ())
    assert chart.first_step((78, 12), (78, 14)) == ("down", (78, 14))
    assert chart.first_step((78, 14), (78, 12)) == ("left", (77, 14))


@needs_dumps
def test_a_real_battle_has_a_reading_and_no_marks(vharness):
    play_on(vharness, dump("red_14"), calls(go(1, 1)))
    assert "no marked screen" in shown("r")[0] and ", HP " in shown("r")[0]
    assert events("r", "result")[0]["outcome"] == "not_free"


@needs_dumps
def test_every_dump_can_be_shown():
    game = SimpleNamespace(buttons=("a",), screen=lambda: new_picture("RGB", (160, 144)))
    for entry in (entry for entry in DUMPS if entry["game"] == "red"):
        parts = kit_for(game, Image(WALKABLE_LIST | dump(entry["file"]).parts), RED).observe(State())
        known = entry["decoded"]
        if entry["valid_game"]:
            assert f"Tile: ({known['x']}, {known['y']})" in parts[-1]["text"]
            assert f"Badges: {known['badges_byte'].bit_count()}" in parts[-1]["text"]
        else:
            assert "no reading" in parts[-1]["text"]
