"""The detector against the real game."""

import shlex
from pathlib import Path

import pytest
from PIL import Image

from harness.backends.solver.pilot import Pilot
from harness.games.errand.adapter import Errand
from harness.games.referee import Record, Referee
from harness.runlog.frames import frame_hash
from harness.runlog.run import open_run
from harness.runlog.stalls import StallDetector
from tests.games.errand.play import TIMING
from tests.runlog.acts import DOORMAT_NOTES, write_script

pytestmark = pytest.mark.slow


def test_three_acted_stalls_are_found_at_their_turns_and_the_fork_replays_one(vharness):
    acts = write_script(Path("acts.txt"), seed=1)
    vharness("run", "--model", "script:acts.txt", "--seed", 1, "--out", "my runs/it's", status=1)

    places = sorted(vharness.json("stalls", "my runs"), key=lambda place: place["stalls"][0]["first_turn"])
    stalls = [stall for place in places for stall in place["stalls"]]
    assert [stall["kind"] for stall in stalls] == ["stuck", "door", "backtrack"]
    for stall, act in zip(stalls, acts, strict=True):
        assert stall["last_turn"] == act.last_turn
        assert 0 <= act.first_turn - stall["first_turn"] <= 2  # the way there may have held little new
    doormat = places[0]
    assert (doormat["map"], (doormat["x"], doormat["y"])) == acts[0].place
    assert doormat["buttons"] == ["a", "a", "a"]
    assert doormat["notes"]["text"] == DOORMAT_NOTES
    with Image.open(doormat["screenshot"]) as screenshot:
        assert screenshot.size == (160, 144)

    printed = vharness("stalls", "my runs").stdout
    assert doormat["fork"] in printed
    assert "a×3" in printed
    assert "\\x1b[31m[bold]" in printed

    vharness(*shlex.split(doormat["fork"])[1:], "--out", "fork")
    leg = [event["frame"] for event in open_run("my runs/it's").events("turn")]
    assert [event["frame"] for event in open_run("fork").events("turn")] == (
        leg[acts[0].first_turn - 1 : acts[0].last_turn]
    )


def solver_detectors(seed, paces):
    """One game, cut into turns of each of these lengths."""
    detectors = {pace: StallDetector() for pace in paces}
    with Pilot.switch_on(seed, TIMING) as pilot:
        referee, presses = Referee(Errand(), pilot.console.read, Record(), lambda: 0), []
        pilot.pad._on_look = referee.look
        while Errand.goal not in referee.record.latched:
            presses.append((pilot.press_next(), referee.report()))
            frame = frame_hash(pilot.pad.screen())
            for pace in (pace for pace in paces if len(presses) % pace == 0):
                buttons, reports = zip(*presses[-pace:], strict=True)
                report = reports[-1] | {
                    key: [news for each in reports for news in each.get(key, ())]
                    for key in ("path", "milestones")
                }
                turn = {"turn": len(presses) // pace, "buttons": buttons, "frame": frame, "referee": report}
                detectors[pace].add({"type": "turn", **turn})
    return detectors


def test_the_solver_never_stalls_at_any_number_of_presses_a_turn():
    detectors = solver_detectors(seed=2, paces=(1, 2, 3, 5, 8, 13, 20))
    assert {pace: detector.stalls for pace, detector in detectors.items() if detector.stalls} == {}
