"""The rules of the map, in toy worlds."""

import pytest

from tests.yardsticks.explorer.toy import Toy

ROAD_WITH_A_TRAINER = """
#########
####x####
###...###
###.T.###
###...###
####.####
####@####
#########
"""
GUARDED = """
##############
#x.G@.......K#
##############
"""


@pytest.mark.parametrize("temperament", range(4))
def test_it_goes_round_somebody_who_stands_still(temperament):
    toy = Toy(ROAD_WITH_A_TRAINER)
    toy.play_to("x", turns=50, temperament=temperament)
    assert toy.talks == ["T"]
    assert toy.pushes[4, 3] <= 1  # to face them


def test_a_move_blocked_by_a_person_is_remembered_and_is_not_a_wall():
    toy = Toy(ROAD_WITH_A_TRAINER)
    toy.at, trainer = (4, 4), toy.people.popitem()
    toy.memory.see(toy.reading())
    toy.memory.did(toy.reading(), ["up"])
    toy.people.update([trainer])  # who steps into the way during the press
    toy.press("up")
    toy.play_to("x", turns=50)
    assert toy.pushes[4, 3] == 1

    toy.leave("T")
    toy.play_until(lambda: (4, 3) in toy.visited, turns=30)


def test_a_blocker_is_remembered_out_of_sight_and_tried_again_after_a_milestone():
    def on_talk(toy, name):
        if name == "K":
            toy.milestones.add("key")
        elif toy.milestones:
            toy.leave("G")

    toy = Toy(GUARDED, on_talk)
    toy.play_until(lambda: toy.milestones)
    assert ("toy", 3, 1) in toy.memory.people and (3, 1) not in toy.reading().people
    toy.play_to("x", turns=60)
    assert toy.talks == ["G", "K", "G"] and toy.pushes[3, 1] <= 2
    assert toy.memory.fruitless_rounds == 0 and toy.memory.era == 1


def test_a_blocker_is_tried_again_when_nothing_else_is_left():
    toy = Toy(GUARDED, lambda toy, name: toy.talks.count("G") == 2 and toy.leave("G"))
    toy.play_to("x", turns=100)
    assert toy.talks[:2] == ["G", "K"]


def test_each_wall_is_pushed_once_and_every_tile_is_found():
    toy = Toy("####### #@..#.# #.#.#.# #.#...# #######")
    toy.play_until(lambda: toy.memory.fruitless_rounds)
    assert toy.visited == {tile for tile, mark in toy.cells.items() if mark != "#"}
    assert set(toy.pushes.values()) == {1}


def test_a_ledge_that_was_a_wall_from_the_side_is_tried_from_above():
    toy = Toy("#### #..# #@_# ##x# ####")
    toy.memory.see(toy.reading())
    toy.memory.did(toy.reading(), ["right"])
    toy.press("right")
    toy.play_to("x")
    assert toy.pushes[2, 2] == 1


def test_it_talks_across_a_counter():
    toy = Toy("##### #@=N# #####")
    toy.play_until(lambda: toy.talks, turns=10)
    assert toy.talks == ["N"]


def test_temperaments_set_off_differently():
    trails = set()
    for temperament in range(1, 9):
        toy = Toy(" ".join(["#" * 11, *["#.........#"] * 4, "#....@....#", *["#.........#"] * 4, "#" * 11]))
        toy.play_until(lambda toy=toy: len(toy.visited) > 30, temperament=temperament)
        trails.add(frozenset(toy.visited))
    assert len(trails) >= 6
