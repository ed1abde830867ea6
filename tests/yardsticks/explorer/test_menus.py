"""Menus and battles: on Errand, and on readings shaped like Red's."""

from dataclasses import replace

import pytest

from harness.games.reading import Member, Reading
from harness.yardsticks.explorer.memory import ExplorerMemory
from tests.games.errand.play import choose, game_after, press, reading
from tests.yardsticks.explorer.toy import turn

MENU = Reading("1", "Town", 3, 3, "up", "menu", cursor=0, party=(Member("RAT", 5, 20, 20),))


@pytest.mark.slow
def test_it_tries_every_other_entry_but_never_tosses():
    memory, offered = ExplorerMemory(), set()
    memory.habits.heard.add("TOSS")  # as the shopper says it
    with game_after("parcel") as pilot:
        for _ in range(14):
            now = press(pilot, "start")
            while now.mode != "world":
                offered.add(now.options)
                now = press(pilot, *turn(memory, now))
            memory.see(now)
        assert ("USE", "TOSS", "BACK") in offered and ("YES", "NO") not in offered
        assert {key.partition("|")[2] for key in memory.habits.tries} >= {"TEAM", "BAG", "PARCEL", "USE"}

        press(pilot, "start")
        for entry in ("BAG", "PARCEL", "TOSS"):
            question = choose(pilot, entry)
        assert question.options[question.cursor] == "YES"
        assert press(pilot, *turn(memory, question)).mode == "world"
        assert reading(pilot).bag == (("TONIC", 1), ("PARCEL", 1))


@pytest.mark.parametrize(
    "pages", [["Is it OK to toss POTION?"], ["Once released, RAT is", "gone forever. OK?"]], ids=str
)
def test_it_backs_out_of_a_question_even_if_its_start_has_scrolled_away(pages):
    memory = ExplorerMemory()
    for page in pages[:-1]:
        assert turn(memory, replace(MENU, mode="text", text=page)) == ["b"]
    assert turn(memory, replace(MENU, text=pages[-1], options=("YES", "NO"))) == ["b"]
    memory.see(replace(MENU, mode="world"))
    assert turn(memory, replace(MENU, text="Shall we heal them?", options=("YES", "NO"))) == ["a"]


def test_beside_a_harmful_entry_it_confirms_only_where_it_sees_the_cursor():
    memory, menu = ExplorerMemory(), replace(MENU, options=("USE", "TOSS"), cursor=1)
    assert [turn(memory, menu) for _ in range(3)] == [["up"]] * 3
    assert turn(memory, replace(menu, cursor=0)) == ["a"]


@pytest.mark.parametrize("temperament", range(3))
def test_it_prefers_a_word_that_it_was_told_but_not_for_ever(temperament):
    memory, menu = ExplorerMemory(), replace(MENU, text="Which?", options=("OAK", "ELM", "FIR"))
    turn(memory, replace(MENU, mode="text", text="The word is FIR, not oak."))
    picks = [len(turn(memory, menu, temperament)) - 1 for _ in range(6)]
    assert picks[:3] == [2, 2, 2] and set(picks[3:]) == {0, 1, 2}


def test_it_keeps_to_the_move_that_was_praised():
    memory, battle = ExplorerMemory(), replace(MENU, mode="battle")
    reports = ["It's not very effective...", "It's super effective!", "A hit."]
    picks = []
    for _ in range(6):
        picks.append(len(turn(memory, replace(battle, options=("EMBER", "BUBBLE", "TACKLE")))) - 1)
        turn(memory, replace(battle, text=reports[picks[-1]]))
    assert picks[2:] == [1] * 4


def test_when_hurt_it_tries_once_to_run_across_the_square_menu():
    memory, menu = ExplorerMemory(), replace(MENU, mode="battle", options=("FIGHT", "PKMN", "ITEM", "RUN"))
    assert turn(memory, menu) == ["a"]
    hurt = replace(menu, party=(Member("RAT", 5, 4, 20),))
    assert turn(memory, hurt) == ["down", "right", "a"]
    assert turn(memory, replace(hurt, cursor=3)) == ["up", "left", "a"]
