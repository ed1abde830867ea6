"""The solver through the ordinary loop."""

import hashlib
import json
import os
from pathlib import Path

import pytest

from harness.games.catalogue import GENERATED
from harness.games.errand.story import PASSWORD_WORDS
from harness.games.errand.world import make_world
from tests.games.errand.play import LADDER, game_after, press, reading


def events(run, kind):
    logged = map(json.loads, Path(run, "events.jsonl").read_text().splitlines())
    return [event for event in logged if event["type"] == kind]


def run(vharness, folder, model, seed, turns):
    vharness("run", "--model", model, "--seed", seed, "--max-turns", turns, "--out", folder)
    return vharness.json("show", folder)


def presses_between(folder, first_turn, last_turn):
    """In the turns strictly between the two."""
    return sum(
        len(turn["buttons"]) for turn in events(folder, "turn") if first_turn < turn["turn"] < last_turn
    )


def check_solved(folder, shown):
    reached = shown["milestones"]
    assert shown["stop_reason"] == "goal"
    assert sorted(reached, key=reached.get) == LADDER
    assert 750 < shown["presses"] < 1100
    assert presses_between(folder, reached["password_told"], reached["password_given"]) > 600
    assert all(result["ok"] for result in events(folder, "result"))


@pytest.mark.slow
def test_the_solver_earns_every_milestone_in_par_and_keeps_notes(vharness):
    shown = run(vharness, "run", "solver", 0, 400)
    check_solved("run", shown)
    assert shown["presses"] == GENERATED["errand"].par[0]
    assert shown["cost_usd"] == 0

    password = " ".join(make_world(0).names.password)
    told = shown["milestones"]["password_told"]
    versions = events("run", "notes")
    assert 8 < len(versions) < 25
    assert all((password in notes["text"]) == (notes["turn"] > told) for notes in versions)
    assert [password in handoff["text"] for handoff in events("run", "handoff")] == [True] * shown["handoffs"]


@pytest.mark.slow
def test_a_resumed_run_equals_an_unbroken_one(vharness):
    run(vharness, "whole", "solver", 2, 16)
    run(vharness, "broken", "solver", 2, 7)
    vharness("resume", "broken", "--max-turns", 13)
    vharness("resume", "broken", "--max-turns", 16)

    def played(folder):
        return [(reply["text"], reply["calls"]) for reply in events(folder, "reply")]

    assert played("broken") == played("whole")


def test_the_solver_keeps_to_the_tools_and_limits_of_the_protocol(vharness):
    Path("short.yaml").write_text("extends: no-notes-v1\nmax_buttons: 3\n")
    vharness("run", "--model", "solver", "--protocol", "short.yaml", "--max-turns", 8, "--out", "run")
    assert {(result["name"], result["ok"]) for result in events("run", "result")} == {("press_buttons", True)}
    assert "left_home" in vharness.json("show", "run")["milestones"]


def test_the_solver_refuses_another_game(vharness):
    result = vharness("run", "--model", "solver", "--rom", "testcard-gb", status=2)
    assert "plays only Errand" in result.output


def mash(pilot, name, presses):
    buttons = ("a", "a", "a", "b", "start", "up", "down", "left", "right")
    press(pilot, *(buttons[byte % len(buttons)] for byte in hashlib.shake_128(name.encode()).digest(presses)))


@pytest.mark.slow
def test_the_solver_goes_on_from_the_mess_of_another_player():
    with game_after("lodge_left") as pilot:
        mash(pilot, "mess", 80)
        assert len(pilot.play_to("cave_entered")) < 100


@pytest.mark.slow
def test_the_solver_goes_on_from_half_a_wrong_password():
    with game_after("cave_crossed") as pilot:
        pilot.talk_to("guard")
        menu = press(pilot, "a")
        assert set(menu.options) == set(PASSWORD_WORDS[0])
        press(pilot, *["down"] * (menu.options[0] == pilot.world.names.password[0]), "a")
        pilot.play_to("password_given")
        assert "password_given" in reading(pilot).milestones


@pytest.mark.opt_in
@pytest.mark.skipif(os.environ.get("VHARNESS_TEST_LONG") != "1", reason="set VHARNESS_TEST_LONG=1")
@pytest.mark.parametrize("seed", range(50))
def test_the_solver_finishes_and_random_with_as_many_presses_does_not(vharness, seed):
    solved = run(vharness, "solver", "solver", seed, 400)
    check_solved("solver", solved)
    mashed = run(vharness, "random", "random", seed, solved["presses"] // 5 + 1)
    assert mashed["presses"] >= solved["presses"]
    assert "badge" not in mashed["milestones"]
