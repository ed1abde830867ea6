import re
from pathlib import Path

import pytest

from harness.backends.solver import backend
from harness.games import scorecard
from tests.games.carriers import game_boy
from tests.games.images import BEDROOM, BLANK, IN_LAB, LAB, PEWTER


def test_the_ladder_shows_what_was_earned_inherited_and_not_reached(play, vharness):
    play(game_boy(LAB, PEWTER), "b", "b a")
    vharness("fork", "run", "--turn", 1, "--max-turns", 1, "--out", "fork")
    result = vharness("score", "fork")
    for line in (
        r"Score +6 of 36 milestones earned, 2 inherited, unverified ROM",
        r"Starter +charmander",
        r"starter +Got a starter +inherited",
        r"badge1 +Won the Boulder Badge +1 +2 +\$0\.00",
        r"badge2 +Won the Cascade Badge +-",
    ):
        assert re.search(f"^{line} *$", result.stdout, re.MULTILINE), result.stdout
    assert "unverified" in result.stderr
    assert "Par" not in result.stdout.split()


def test_unscored_is_a_warning_and_never_zero(play, vharness):
    for out, rom, cause in (("a", "testcard-gb", "No referee"), ("b", game_boy(BLANK), "never made sense")):
        card = play(rom, out=out)
        assert (card["scored"], card["earned"], card["ladder"]) == (False, None, [])
        for options in ((), ("--replay",)):
            result = vharness("score", out, *options)
            assert re.search(r"Score +unscored\n", result.stdout)
            assert cause in result.stderr


def test_a_run_still_on_the_title_screen_is_told_why_it_is_unscored(vharness):
    Path("idle.txt").write_text("wait\n")
    assert "play has not begun" in vharness("run", "--model", "script:idle.txt", "--max-turns", 1).stderr
    assert "unscored" not in vharness("run", "--max-turns", 3).stderr


def test_a_game_under_way_with_nothing_reached_is_zero(play):
    assert play(game_boy(BEDROOM))["earned"] == 0


def test_rescoring_finds_what_the_wrong_referee_missed_and_writes_nothing(play, vharness, game):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in Path("run").rglob("*")}

    rom = game_boy(BEDROOM, LAB)
    assert not play(rom, "b", "a", options=game("yellow"))["scored"]
    before = files()
    Path(rom).rename("moved.gb")
    assert "--rom" in vharness("score", "run", "--replay", status=2).stderr
    assert (
        "not a Game Boy"
        in vharness("score", "run", "--rom", "moved.gb", "--game", "firered", status=2).stderr
    )
    card = vharness.json("score", "run", "--game", "red", "--rom", "moved.gb")
    assert (card["replayed"], card["game"], card["milestones"]) == (True, "red", dict.fromkeys(IN_LAB, 2))
    assert files() == before


@pytest.mark.slow
def test_the_shipped_par_is_the_solvers_under_the_official_timing(vharness):
    vharness("run", "--model", "random", "--max-turns", 1, "--out", "run")
    card = vharness.json("score", "run")
    assert (card["par"], card["par_comparable"], card["verified"]) == (
        backend.par(0, scorecard.TIMING),
        True,
        True,
    )
    assert f"{card['par']} presses, by the solver from power-on\n" in vharness("score", "run").stdout


def test_a_later_seed_is_played_and_another_timing_is_marked(play, vharness, monkeypatch):
    monkeypatch.setattr(backend, "par", lambda seed, timing: 1000 + seed)
    card = play("errand", options=("--seed", 77))
    assert (card["par"], card["par_comparable"]) == (1077, False)
    assert "not comparable" in vharness("score", "run").stdout
