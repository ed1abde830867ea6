"""`vharness run --model explorer`, on Errand."""

import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

from agent import Request
from harness.games.errand.adapter import Errand
from harness.protocols import frozen
from harness.runlog.conversation import requests
from harness.runlog.run import open_run
from harness.yardsticks.explorer.player import Explorer
from tests.games.carriers import game_boy
from tests.games.images import BEDROOM, as_yellow

RUN = ("run", "--model", "explorer", "--out", "r")


def steps(folder):
    return [(event["buttons"], event["frame"]) for event in open_run(folder).events("turn")]


@pytest.mark.slow
def test_a_run_is_labelled_and_each_reply_follows_from_its_request(vharness, monkeypatch):
    monkeypatch.delattr(Errand, "terrain")
    vharness(*RUN, "--seed", 3, "--max-turns", 155)
    shown = vharness.json("show", "r")
    assert list(shown["milestones"]) == ["left_home"]
    labels = [shown[key] for key in ("stop_reason", "protocol", "yardstick", "player", "cost_usd")]
    assert labels == ["max_turns", "explorer-v1", "explorer", "scripted", 0]

    # A player that has seen nothing before gives the same reply to the same request.
    for event, sent in list(requests(open_run("r")))[1::7]:
        request = Request("", sent["tools"], sent["messages"], None, False, False, event["purpose"], 0)
        assert asdict(Explorer(0).reply(request)).items() <= event.items()


@pytest.mark.slow
def test_a_resumed_or_forked_run_plays_as_an_unbroken_one(vharness):
    vharness("run", "--model", "explorer", "--out", "whole", "--max-turns", 64)
    vharness(*RUN, "--max-turns", 55)
    vharness("resume", "r", "--max-turns", 64)
    vharness("fork", "r", "--turn", 47, "--max-turns", 17, "--out", "fork")
    assert steps("r") == steps("whole") and steps("fork") == steps("whole")[47:]


@pytest.mark.slow
def test_it_takes_over_from_another_player_and_keeps_to_the_button_limit(vharness):
    Path("p.yaml").write_text("extends: explorer-v1\nmax_buttons: 1\n")
    Path("moves.txt").write_text(
        json.dumps({"buttons": ["start"], "handoff": '{"explorer": "no"}'}) + "\na\n"
    )
    Path("short.yaml").write_text("extends: blank-page-v1\nhandoff_every: 1\n")
    vharness("run", "--model", "script:moves.txt", "--protocol", "short.yaml", "--max-turns", 2, "--out", "a")
    given = ("--model", "explorer", "--protocol", "p.yaml", "--max-turns", 25)
    vharness("fork", "a", "--turn", 1, *given, "--out", "r")
    shown = vharness.json("show", "r")
    assert (shown["presses"], shown["refused_calls"]) == (25, 0)


def test_what_the_player_sees(vharness, snapshot):
    Path("moves.txt").write_text("start\na a a\nstart\ndown\nb\ndown\n")
    vharness(
        "run", "--model", "script:moves.txt", "--protocol", "explorer-v1", "--max-turns", 6, "--out", "r"
    )
    run = open_run("r")
    *_, (_, last) = requests(run)
    pinned = {
        "fingerprint": run.manifest["protocol"]["fingerprint"],
        "rehearsal": frozen()["explorer-v1"]["rehearsal"],
        "request": last,
    }
    snapshot.snapshot_dir = Path(__file__).with_name("snapshots")
    snapshot.assert_match(json.dumps(pinned, indent=1) + "\n", "explorer-v1.txt")


def test_the_player_imports_nothing_that_knows_the_world():
    code = "import sys, harness.yardsticks.explorer.player; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "harness.yardsticks.explorer.routes" in loaded
    assert [name for name in loaded.split() if {"errand", "solver"} & set(name.split("."))] == []
    source = Path(sys.modules[Explorer.__module__].__file__).parent
    for path in source.glob("*.py"):
        assert not any(
            word in path.read_text() for word in (".cartridge", ".private_game", ".terrain", ".seed")
        )


@pytest.mark.parametrize(
    ("options", "file", "reason"),
    [
        (("--official",), "", "reads game memory"),
        (("--protocol", "blank-page-v1"), "", "--protocol explorer-v1"),
        (("--rom", "testcard-gb"), "", "this run has no referee"),
        (("--config", "f.yaml"), "params: {temperament: calm}", "a whole number"),
        (("--config", "f.yaml"), "params: {max_tokens: 9}", "only param"),
        (("--protocol", "f.yaml"), "extends: explorer-v1\nyardstick: {reading_text: Hm}", "{reading}"),
        (("--protocol", "f.yaml"), "extends: explorer-v1\nyardstick: {terrain: true}", "unknown key terrain"),
    ],
)
def test_refusals(vharness, options, file, reason):
    Path("f.yaml").write_text(file)
    assert reason in vharness(*RUN, *options, status=2).stderr
    assert not Path("r").exists()


def test_yellow_is_refused(vharness):
    rom = game_boy(as_yellow(BEDROOM), title="POKEMON YELLOW")
    assert "this game is yellow" in vharness(*RUN, "--rom", rom, status=2).stderr
