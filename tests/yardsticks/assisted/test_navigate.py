"""navigate_to in the real emulator, in the world of Errand's seed 1."""

import random
from contextlib import contextmanager

import pytest

from tests.games.errand.play import game_after, reading
from tests.yardsticks.assisted.support import call, kit_for
from tools import State


class Walker:
    def __init__(self, pilot):
        self.pilot = pilot
        self.kit = kit_for(pilot.pad, pilot.console.read)

    def go(self, x, y, pressed_before=0):
        state = State(pressed=["b"] * pressed_before)
        self.result = call(self.kit, "navigate_to", state, x=x, y=y)
        assert self.result.ok
        return self.result.details["outcome"], state.pressed[pressed_before:]

    @property
    def place(self):
        now = reading(self.pilot)
        return now.map, (now.x, now.y)


@contextmanager
def standing_at(milestone, area, tile):
    with game_after(milestone) as pilot:
        pilot.walk_to((area, tile))
        yield Walker(pilot)


def test_it_walks_round_people_and_walls_and_stops_in_a_new_place():
    with standing_at(None, "home", (4, 3)) as walker:
        assert walker.go(4, 5) == ("arrived", ["right", "down", "down", "left"])  # Mum is between
        assert walker.go(2, 5) == ("arrived", ["left", "left"])
        assert walker.go(2, 3) == ("arrived", ["left", "up", "up", "right"])  # and here the table
        assert walker.place == ("home", (2, 3))
        assert walker.go(3, 7)[0] == "new_map"
        assert walker.place == ("hometown", (7, 7))
        assert "(7, 7)" in walker.result.text


def test_it_says_why_it_cannot_and_leaves_the_game_alone():
    with standing_at("left_home", "hometown", (11, 3)) as walker:
        frames = walker.pilot.pad.frames
        reasons = {(12, 3): "wall", (11, 1): "occupied", (11, 0): "people_in_way", (11, 8): "off_screen"}
        for tile, reason in (reasons | {(11, 3): "arrived"}).items():
            assert walker.go(*tile) == (reason, [])
        assert walker.pilot.pad.frames == frames
        walker.pilot.pad.press("start")
        assert walker.go(11, 4) == ("not_free", [])


def test_its_steps_count_towards_the_turns_buttons():
    with standing_at("left_home", "hometown", (7, 7)) as walker:
        assert walker.go(11, 7, pressed_before=18) == ("out_of_presses", ["right", "right"])
        assert walker.go(11, 7, pressed_before=20) == ("out_of_presses", [])
        assert walker.go(11, 7, pressed_before=18) == ("arrived", ["right", "right"])


def test_it_tells_the_truth_beside_someone_who_roams():
    dice, outcomes = random.Random(0), []
    with standing_at("left_home", "hometown", (6, 10)) as walker:
        for _ in range(25):
            tile = (dice.randint(5, 7), dice.randint(10, 14))
            outcomes.append(walker.go(*tile)[0])
            assert (outcomes[-1] == "arrived") == (walker.place[1] == tile)
    assert set(outcomes) == {"arrived", "occupied"}


def test_ledges_are_jumped_downwards_and_walked_round_upwards():
    with standing_at("password_told", "meadow", (2, 42)) as walker:
        assert walker.go(2, 41) == ("ledge", [])
        assert walker.go(2, 40) == ("arrived", ["right", "up", "up", "left"])
        assert walker.go(2, 42) == ("arrived", ["down"])
        walker.pilot.walk_to(("meadow", (14, 42)))
        assert walker.go(14, 40) == ("no_route", [])


def test_a_battle_interrupts():
    with standing_at("password_told", "meadow", (5, 39)) as walker:
        walks = (walker.go(x, 39) for x in [10, 6] * 20)
        outcome, pressed = next(walk for walk in walks if walk[0] != "arrived")
        assert (outcome, reading(walker.pilot).mode) == ("battle", "battle")
        assert set(pressed) <= {"left", "right"}
        assert walker.go(5, 39) == ("not_free", [])


@pytest.mark.slow
def test_text_interrupts():
    with game_after("rival") as pilot:
        hills = pilot.world.areas["foothills"]
        pilot.walk_to(("foothills", hills.arrivals["cave"][0]))
        mouth = next(tile for tile, beyond in hills.exits.items() if beyond == "cave")
        assert Walker(pilot).go(*mouth) == ("text", ["up"])
        assert "dark" in reading(pilot).text


@pytest.mark.parametrize(
    "arguments", [{"x": 1}, {"x": 1.5, "y": 1}, {"x": True, "y": 1}, {"x": 1, "y": 1, "run": True}]
)
def test_odd_arguments_are_refused(arguments):
    with game_after(None) as pilot:
        result = call(Walker(pilot).kit, "navigate_to", **arguments)
    assert not result.ok and "whole number" in result.text
