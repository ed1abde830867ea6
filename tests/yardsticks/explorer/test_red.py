"""The explorer on Red's memory, which never answers a step: a cartridge of ours only holds it."""

from pathlib import Path

import pytest

from harness.games.catalogue import adapters
from harness.games.reading import STEPS
from harness.runlog.run import open_run
from harness.yardsticks.explorer.player import reading_in
from tests.games.carriers import game_boy
from tests.games.images import BEDROOM, DUMPS, NEEDS_DUMPS, dump

GAMES = [entry["file"] for entry in DUMPS if entry["game"] == "red" and entry["valid_game"]]


def explore(vharness, image, title="POKEMON RED"):
    """Return the first reading, and the buttons of each turn."""
    Path("quick.yaml").write_text("extends: explorer-v1\nfixed_wait: 8\nboot_frames: 100\n")
    given = ("--rom", game_boy(*[image] * 7, title=title), "--protocol", "quick.yaml", "--max-turns", 5)
    vharness("run", "--model", "explorer", *given, "--out", "r")
    run = open_run("r")
    first = next(run.events("prompt"))["message"]["content"][-1]["text"]
    return reading_in(first), [event["buttons"] for event in run.events("turn")]


@pytest.mark.parametrize("title", ["POKEMON RED", "POKEMON BLUE"])
def test_it_learns_that_it_is_walled_in_and_says_that_it_is_untried(vharness, caplog, title):
    seen, turns = explore(vharness, BEDROOM, title)
    assert (seen.map, seen.x, seen.y) == ("38", 3, 6)
    assert sorted(turns[:4]) == sorted([step] for step in STEPS) and turns[4] == ["start"]
    assert "untried on a Red or Blue cartridge" in caplog.text


@pytest.mark.parametrize("name", [pytest.param(name, marks=NEEDS_DUMPS) for name in GAMES or ["none"]])
@pytest.mark.slow
def test_on_real_memory(vharness, name):
    truth = adapters()["red"].read(dump(name))
    seen, turns = explore(vharness, dump(name))
    assert vars(seen) == vars(truth) | {"facts": {}, "money": None, "new_game": False}
    if truth.mode == "world":
        walls = [turn[0] for turn in turns if len(turn) == 1 and turn[0] in STEPS]
        assert walls and len(walls) == len(set(walls))
    else:
        assert turns[0] == {"busy": ["wait"], "battle": ["a"]}[truth.mode]
