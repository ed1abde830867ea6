"""`vharness swarm`, with real processes."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness.lab.suites import swarm as supervisor
from harness.lab.suites.swarm import Attempt
from harness.runlog.run import find_run_folders, open_run
from harness.yardsticks.explorer.atlas import FLOOR, Atlas
from harness.yardsticks.explorer.player import memory_in


def walked(run):
    return {tuple(tile) for event in run.events("turn") for tile in event.get("referee", {}).get("path", ())}


@pytest.mark.slow
def test_explorers_take_turns_and_share_their_map(vharness, monkeypatch):
    monkeypatch.setattr(supervisor, "SEGMENT_TURNS", 52)
    summary = vharness.json(
        "swarm", "--explorers", 2, "--jobs", 1, "--seed", 3, "--max-turns", 110, "--out", "s"
    )
    assert summary == json.loads(Path("s/swarm.json").read_text())
    assert (summary["stop_reason"], [run["turns"] for run in summary["runs"]]) == ("max_turns", [58, 52])
    first, second = map(open_run, find_run_folders(Path("s")))
    left_home = sum("left_home" in vharness.json("show", run.folder)["milestones"] for run in (first, second))
    assert summary["goals"][0] == {"goal": "left_home", "attempts": 2, "successes": left_home, "stalls": 0}

    (handoff,) = second.events("handoff")
    told = {spot for spot, tile in memory_in(handoff["text"]).atlas.tiles.items() if tile == FLOOR}
    assert (told - walked(second)) and told <= walked(first) | walked(second)
    (rested, _), (resumed,) = first.events("stop"), first.events("resume")
    assert rested["time"] < next(second.events())["time"] < handoff["time"] < resumed["time"]
    vharness("verify", second.folder)
    assert vharness.json("show", first.folder)["model"] == "explorer-in-swarm"
    assert "in 2 runs" in vharness("stalls", "s").stdout


@pytest.mark.slow
def test_the_watchdog_puts_a_fork_of_the_furthest_checkpoint_in_a_stuck_explorers_place(vharness):
    result = vharness(
        "swarm", "--explorers", 1, "--seed", 3, "--patience", 6, "--max-turns", 113, "--out", "s"
    )
    stuck, heir = json.loads(Path("s/swarm.json").read_text())["runs"][:2]
    checkpoint = stuck["turns"] // 50 * 50
    assert stuck["ending"] == vharness.json("show", "s/explorer-001")["stop_reason"] == "watchdog"
    assert checkpoint and heir["from"] == {"run": "explorer-001", "turn": checkpoint}
    assert f"explorer-002 takes over from explorer-001, turn {checkpoint}" in result.stderr
    fork = open_run("s/explorer-002")
    assert fork.manifest["parent"]["turn"] == checkpoint
    assert fork.manifest["config"]["params"] == {"temperament": 2}
    assert memory_in(next(fork.events("handoff"))["text"]).turns == checkpoint
    assert ["starter", "2", "0", "1"] in [line.split() for line in result.stdout.splitlines()]
    vharness("verify", fork.folder)


def test_a_checkpoint_inside_a_stall_is_not_the_furthest(tmp_path):
    def turn(number, x):
        report = {"path": [["home", x, 1]]}
        return {"type": "turn", "turn": number, "buttons": ["left"], "totals": {}, "referee": report}

    attempt = Attempt(tmp_path, 1, ["left_home"], None)
    for number, x in enumerate([1, 2, 1, 2], 1):
        attempt.add(turn(number, x))
        attempt.add({"type": "handoff", "turn": number})
    assert attempt.furthest.turn == 2


def test_floor_that_anyone_stood_on_beats_a_wall():
    ours, theirs = Atlas(), Atlas()
    ours.tiles = {("m", 0, 0): 1, ("m", 1, 0): FLOOR, ("m", 2, 0): 1}
    theirs.tiles = {("m", 0, 0): FLOOR, ("m", 1, 0): 2, ("m", 2, 0): 2, ("m", -1, 5): 4}
    ours.merge(Atlas.model_validate_json(theirs.model_dump_json()))
    assert ours.tiles == {("m", 0, 0): FLOOR, ("m", 1, 0): FLOOR, ("m", 2, 0): 3, ("m", -1, 5): 4}


@pytest.mark.usefixtures("threads")
@pytest.mark.slow
def test_it_gives_up_when_no_explorer_can_start(vharness, monkeypatch):
    monkeypatch.setattr(supervisor, "play_segment", divmod)
    summary = vharness.json("swarm", "--out", "s", "--jobs", 1, status=1)
    assert summary["stop_reason"] == "error" and "3 explorers in a row failed" in summary["stop_message"]


@pytest.mark.slow
def test_the_time_limit(vharness):
    assert vharness.json("swarm", "--max-minutes", 0.0001)["stop_reason"] == "max_minutes"


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (("--rom", "testcard-gb"), "no referee"),
        (("--goal", "bagde"), "Did you mean badge?"),
        (("--out", "."), "not empty"),
    ],
)
def test_refusals_write_nothing(vharness, options, reason):
    Path("mine.txt").touch()
    assert reason in vharness("swarm", *options, status=2).stderr
    assert [path.name for path in Path().iterdir()] == ["mine.txt"]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=lambda ending: ending.name)
def test_no_explorer_outlives_the_swarm(tmp_path, ending):
    folder = tmp_path / "s" / "explorer-001"
    command = [
        Path(sys.executable).with_name("vharness"),
        "swarm",
        "--explorers",
        "1",
        "--out",
        tmp_path / "s",
    ]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        # A shell leaves Ctrl-C ignored in what it runs in the background.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as swarm:
        try:
            wait_for(lambda: (folder / "run.json").exists() and any(open_run(folder).events("turn")))
            swarm.send_signal(ending)
            output, _ = swarm.communicate(timeout=60)
        finally:
            swarm.kill()
    run = open_run(folder)
    if ending == signal.SIGINT:
        assert swarm.returncode == 1 and "Stopped (interrupted)" in output and not run.is_playing()
    wait_for(lambda: not run.is_playing())
    assert [stop["reason"] for stop in run.events("stop")] == ["interrupted"]
