import random

import pytest
from PIL import Image

from harness.errors import HarnessError
from harness.lab.viewer.world import StitchedWorld

RED = (255, 0, 0)
LAND = Image.frombytes("RGB", (30 * 16, 30 * 16), random.Random(0).randbytes(30 * 16 * 30 * 16 * 3))


def visit(world, x, y, *, run="a", size=(160, 144), player_at=(64, 64), land=LAND, stranger=None, **report):
    def screenshot(frame):
        left, top = x * 16 - player_at[0], y * 16 - player_at[1]
        scene = land.copy()
        for column, row in filter(None, [(x, y), stranger]):
            scene.paste(RED, (column * 16 + 3, row * 16, column * 16 + 13, row * 16 + 16))
        return scene.crop((left, top, left + size[0], top + size[1]))

    referee = {"map": "town", "place": "Town", "x": x, "y": y, "mode": "world", "path": [["town", x, y]]}
    world.add(run, {"frame": "", "referee": referee | report}, player_at, screenshot)


def shows(chart, land):
    return chart.picture().convert("RGB") == land.crop(tuple(16 * edge for edge in chart.box))


@pytest.mark.parametrize(("size", "player_at"), [((160, 144), (64, 64)), ((240, 160), (112, 72))])
def test_screens_join_up_without_the_player_or_passers_by(size, player_at):
    world = StitchedWorld()
    for x in range(10, 16):
        visit(world, x, 10, size=size, player_at=player_at, stranger=(12, 12) if x == 10 else None)
    assert world.charts["town"].box[2] - world.charts["town"].box[0] == size[0] // 16 + 5
    assert shows(world.charts["town"], LAND)


def test_ground_that_was_only_seen_under_the_player_is_taken_from_beside_it():
    world, lawn = StitchedWorld(), Image.new("RGB", LAND.size, "green")
    for x in range(0, lawn.width, 16):
        lawn.paste("white", (x, 0, x + 1, lawn.height))
    visit(world, 10, 10, land=lawn)
    assert shows(world.charts["town"], lawn)


def test_battles_darkness_and_lost_frames_paint_nothing():
    def lost(frame):
        raise HarnessError("missing")

    world = StitchedWorld()
    visit(world, 10, 10, land=LAND.rotate(90), mode="battle")
    world.add(
        "a",
        {"frame": "", "referee": {"map": "town", "place": "Town", "x": 10, "y": 10, "mode": "world"}},
        (64, 64),
        lost,
    )
    for x, y in ((10, 10), (11, 10)):
        visit(world, x, y)
    for x, y in ((10, 9), (11, 9), (10, 11), (11, 11)):
        visit(world, x, y, land=Image.new("RGB", LAND.size))
    assert shows(world.charts["town"], LAND)


def test_trails_follow_steps_and_hops_but_not_warps_or_misreadings():
    world = StitchedWorld()
    path = [
        ["town", 5, 5],
        ["town", 5, 6],
        ["town", 5, 8],
        ["town", 9000, 8],
        ["town", 20, 8],
        ["hut", 20, 9],
    ]
    visit(world, 20, 9, map="hut", mode="text", path=path)
    visit(world, 5, 5, run="b", mode="text", path=[])
    assert world.charts["town"].trails == {
        "a": {(5, 5, 5, 5), (5, 5, 5, 6), (5, 6, 5, 8), (20, 8, 20, 8)},
        "b": {(5, 5, 5, 5)},
    }
    assert world.positions == {"a": ("hut", 20, 9), "b": ("town", 5, 5)}
    world.forget("a")
    assert list(world.charts["town"].trails) == list(world.positions) == ["b"]
