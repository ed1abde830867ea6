"""Faults in the middle of a turn, and damage to what is stored."""

import errno
import json
import os
import resource
import shutil
from pathlib import Path

import pytest

import harness
from harness.runlog import frames
from harness.runlog.conversation import frames_named
from tests.servers import HangUp, Say, Usage, press
from tests.session.support import edit_log, events, quick, quick_protocol, write_yaml

RANDOM = ["--model", "random"]


def test_a_disk_that_fills_before_a_frame_is_written_leaves_a_log_that_verifies(vharness, monkeypatch):
    vharness("run", *RANDOM, *quick(), "--max-turns", 1, "--out", "r")

    def full(path, data):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(frames, "write_whole", full)
        assert "disk_full" in vharness("resume", "r", "--max-turns", 3, status=1).stderr
    assert [stop["turn"] for stop in events("r", "stop")] == [1, 1]
    # As the first release wrote it.
    edit_log("r", {"reason": "disk_full"}, lambda stop: stop.update(turn=2))
    assert vharness.json("verify", "r")["turns"] == 1
    vharness("resume", "r")
    assert vharness.json("verify", "r")["turns"] == 3


@pytest.mark.parametrize("name_is_taken", [False, True])
@pytest.mark.slow
def test_a_folder_that_is_renamed_during_play_resumes_and_verifies(vharness, name_is_taken):
    def rename(event):
        if (event["type"], event["turn"]) == ("reply", 2):
            Path("r").rename("moved")
            if name_is_taken:
                shutil.copytree("moved", "r")

    settings = {"rom": "testcard-gb", "protocol": quick_protocol(), "max_turns": 3}
    run = harness.run(model="random", out="r", on_event=rename, **settings)
    assert run.folder == Path("r")
    assert "moved or deleted" in vharness.json("show", "moved")["stop_message"]
    vharness("resume", "moved", "--max-turns", 4)
    assert vharness.json("verify", "moved")["turns"] == 4


@pytest.mark.parametrize(
    ("wanted", "change", "field"),
    [
        ({"type": "turn"}, lambda event: event.update(time="2026-12-2xT10:00"), "time"),
        ({"type": "reply"}, lambda event: event["receipt"].update(cost_usd="0.01"), "receipt.cost_usd"),
        ({"type": "turn"}, lambda event: event.update(referee={"milestones": 3}), "referee.milestones"),
        ({"type": "prompt"}, lambda event: event["message"].update(content="Hi"), "message"),
        ({"type": "turn"}, lambda event: event.update(referee={"events": [{}]}), "referee.events"),
        (
            {"type": "start"},
            lambda event: event.update(state={"messages": [{"role": "user"}]}),
            "state.messages",
        ),
        ({"type": "stop"}, lambda event: event.pop("reason"), "reason"),
    ],
)
def test_a_damaged_field_is_named_with_its_line_and_hides_no_other_run(vharness, wanted, change, field):
    for out in ("logs/bad", "logs/good"):
        vharness("run", *RANDOM, *quick(), "--max-turns", 1, "--out", out)
    line = edit_log("logs/bad", wanted, change)
    for command in ("show", "verify", "resume"):
        assert f'line {line}: this event has no valid "{field}"' in vharness(command, "bad", status=1).stderr
    assert [run["status"] for run in vharness.json("runs")] == ["damaged", "stopped"]


def test_a_damaged_record_of_ledger_is_named_and_a_replay_scores_it(vharness):
    vharness("run", "--model", "scribe", "--max-turns", 2, "--out", "r")
    edit_log("r", {"type": "turn"}, lambda turn: turn["referee"]["events"][0].update(seed="1x"))
    assert "--replay" in vharness("score", "r", status=1).stderr
    assert vharness.json("score", "r", "--replay")["questions"]


def test_each_key_of_the_manifest_is_missed_by_name(vharness):
    vharness("run", *RANDOM, *quick(), "--max-turns", 1, "--out", "logs/r")
    path = Path("logs/r/run.json")
    whole = json.loads(path.read_text())
    for key in set(whole) - {"format", "cost_cap"}:
        path.write_text(json.dumps({name: value for name, value in whole.items() if name != key}))
        assert f'no valid "{key}"' in vharness("show", "r", status=2).stderr
    assert vharness.json("runs")[0]["status"] == "damaged"


def test_an_event_of_a_later_release_is_skipped(vharness):
    vharness("run", *RANDOM, *quick(), "--max-turns", 2, "--out", "r")
    log = Path("r/events.jsonl")
    lines = log.read_text().splitlines(keepends=True)
    later = json.dumps({"type": "weather_report", "turn": 1, "time": json.loads(lines[0])["time"]}) + "\n"
    log.write_text("".join([*lines[:3], later, *lines[3:], later]))
    vharness("resume", "r", "--max-turns", 4)
    assert vharness.json("verify", "r")["turns"] == vharness.json("show", "r")["turns"] == 4
    assert log.read_text().count("weather_report") == 2


@pytest.mark.parametrize("damage", [lambda path: path.write_bytes(b""), Path.unlink])
@pytest.mark.parametrize("turn", [0, 2])
@pytest.mark.slow
def test_resume_rebuilds_a_frame_from_before_the_last_checkpoint(vharness, damage, turn):
    vharness("run", *RANDOM, *quick(), "--max-turns", 7, "--out", "r")
    frame = events("r", "prompt")[turn]["message"]["content"][-1]["frame"]
    damage(Path(f"r/frames/{frame}.png"))
    assert "vharness resume" in vharness("verify", "r", status=1).stderr
    vharness("resume", "r")
    vharness("verify", "r")


@pytest.mark.slow
def test_resume_rebuilds_a_picture_that_a_yardstick_drew(vharness):
    protocol = quick_protocol(extends="assisted-v1", fixed_wait=None)
    vharness("run", "--model", "solver", "--protocol", protocol, "--max-turns", 7, "--out", "r")
    screens = {turn["frame"] for turn in events("r", "turn")}
    drawn = next(f for prompt in events("r", "prompt")[1:] for f in frames_named(prompt) if f not in screens)
    Path(f"r/frames/{drawn}.png").unlink()
    vharness("resume", "r")
    vharness("verify", "r")


def priced(kimi):
    """Make each call cost ten cents."""
    write_yaml("c.yaml", **kimi.config, prices={"input": 100, "output": 0}, max_wait=60)
    return ["--config", "c.yaml", *quick(handoff_every=30), "--out", "r"]


def test_a_paid_reply_that_cannot_be_stored_counts_as_unanswered_and_towards_the_cap(vharness, kimi):
    kimi.play([Say(calls=[press("a")], usage=Usage(1000)), Say("x" * 900_000, usage=Usage(1500))])
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (800_000, before[1]))
    try:
        vharness("run", *priced(kimi), "--max-cost", 0.2, status=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    shown = vharness.json("show", "r")
    assert (shown["stop_reason"], shown["calls"], shown["unanswered_calls"]) == ("disk_full", 1, 1)
    assert (shown["cost_usd"], shown["unanswered_usd"]) == pytest.approx((0.1, 0.15))
    assert "whose answers were lost" in vharness("resume", "r").stdout and kimi.count == 2


def test_lost_answers_count_towards_the_cap_across_a_resume(vharness, kimi):
    kimi.play([Say(calls=[press("a")], usage=Usage(1000)), *[HangUp()] * 9])
    vharness("run", *priced(kimi), "--max-cost", 0.15)
    vharness("resume", "r")
    assert kimi.count == 2
    assert (
        "1 unanswered call that may have been billed, counted towards the cap" in vharness("show", "r").stdout
    )


@pytest.mark.slow
def test_max_stall_stops_a_run_resumably(vharness):
    Path("stuck.txt").write_text("b b b b b\n" * 200)
    flags = ["--model", "script:stuck.txt", *quick(handoff_every=30), "--max-turns", 100, "--out", "r"]
    assert "--max-stall N" in vharness("run", *flags, "--max-stall", 60).stderr
    stopped = vharness.json("show", "r")
    assert stopped["stop_reason"] == "max_stall" and 60 <= stopped["turns"] <= 62
    vharness("resume", "r", "--max-stall", 70)
    assert vharness.json("show", "r")["turns"] == stopped["turns"] + 10
    vharness("resume", "r", "--max-stall", "none")
    assert vharness.json("show", "r")["stop_reason"] == "max_turns"


def test_a_stored_cartridge_that_is_too_large_is_named(vharness):
    vharness("run", "--model", "random", *quick(), "--max-turns", 1, "--out", "big")
    os.truncate("big/cartridge.rom", 100_000_000)
    assert "big/cartridge.rom is over" in vharness("resume", "big", status=2).stderr
