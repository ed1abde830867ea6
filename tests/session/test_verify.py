"""One change anywhere in a run folder makes `verify` fail at that place."""

import json
from pathlib import Path

import pytest
from PIL import Image

from tests.session.support import contents, edit_log, events, quick, script


@pytest.fixture
def run(vharness):
    turns = [{"buttons": ["up", "a"], "notes": f"Turn {turn}.", "text": "On we go."} for turn in range(1, 8)]
    vharness("run", *script(*turns), *quick(), "--max-turns", 7, "--out", "r")
    Path("turns.jsonl").unlink()
    return "r"


def test_an_untouched_run_verifies_and_stays_untouched(vharness, run):
    before = contents(run)
    result = vharness.json("verify", run)
    assert (result["turns"], result["requests"], result["frames"]) == (7, 9, 8)
    assert contents(run) == before


def press_down(event):
    event["calls"][0]["arguments"] = '{"buttons": ["down", "a"]}'


@pytest.mark.parametrize(
    ("kind", "turn", "change"),
    [
        ("reply", 5, press_down),
        ("reply", 7, lambda event: event.update(text="On we went.")),
        ("reply", 2, lambda event: event["receipt"].update(cost_usd=1.0)),
        ("turn", 5, lambda event: event.update(buttons=["down", "a"])),
        ("turn", 4, lambda event: event.update(frame="0" * 64)),
        ("turn", 6, lambda event: event["totals"].update(presses=3)),
        ("turn", 6, lambda event: event.update(referee={"milestones": {"badge": 1}})),
        ("notes", 5, lambda event: event.update(text="Turn five.")),
        ("result", 2, lambda event: event.update(text="Pressed: the right ones.")),
        ("prompt", 2, lambda event: event["message"]["content"][1].update(text="Go north:")),
        ("handoff", 6, lambda event: event.update(text="A hint.")),
    ],
)
@pytest.mark.slow
def test_a_changed_event(vharness, run, kind, turn, change):
    line = edit_log(run, {"type": kind, "turn": turn}, change)
    result = vharness.json("verify", run, status=1)
    assert (result["turn"], result["line"]) == (turn, line)
    assert f"Turn {turn} differs" in vharness("verify", run, status=1).stderr


@pytest.mark.parametrize("harm", ["a pixel", "deleted"])
def test_a_changed_frame(vharness, run, harm):
    path = Path(run, "frames", events(run, "turn")[3]["frame"] + ".png")
    image = Image.open(path).convert("RGB")
    image.putpixel((5, 5), (1, 2, 3))
    path.unlink()
    if harm == "a pixel":
        image.save(path)
    assert vharness.json("verify", run, status=1)["turn"] == 4


def test_frames_encoded_by_another_library_still_verify(vharness, run):
    for path in Path(run, "frames").iterdir():
        Image.open(path).convert("RGB").save(path, compress_level=1)
    assert vharness.json("verify", run)["verified"]


@pytest.mark.parametrize("times", [1, -1])
def test_a_changed_prompt_word(vharness, run, times):
    path = Path(run, "run.json")
    path.write_text("win the game".join(path.read_text().rsplit("finish the game", times)))
    assert "Turn 1 differs" in vharness("verify", run, status=1).stderr


def test_a_false_label(vharness, run):
    manifest = json.loads(Path(run, "run.json").read_text())
    manifest["protocol"]["label"] = "blank-page-v1"
    Path(run, "run.json").write_text(json.dumps(manifest))
    assert "holds another" in vharness("verify", run, status=1).stderr


def test_a_missing_turn(vharness, run):
    log = Path(run, "events.jsonl")
    lines = log.read_bytes().splitlines(keepends=True)
    log.write_bytes(b"".join(line for line in lines if json.loads(line)["turn"] != 5))
    assert "differs" in vharness("verify", run, status=1).stderr
