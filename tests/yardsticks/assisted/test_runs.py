"""Whole runs: what is sent, the reminders, and replay."""

import json
import shutil
from pathlib import Path

import pytest

from harness.protocols import frozen
from harness.runlog.run import open_run
from tests.servers import Call, Fail, Say, press
from tests.session.freezing.test_snapshots import transcript
from tests.session.support import events, story
from tests.yardsticks.assisted.support import WAKE_UP, calls, go, know, play, protocol, shown

SHORT = {"stuck_turns": 3, "knowledge_turns": 4}
# Moves in turn 2, changes the knowledge base in turn 3, and then stands still.
LINES = [WAKE_UP, calls(go(5, 5)), calls(know("add", "Home", "Mum is in."), go(0, 0)), *[["select"]] * 6]


def say(*made):
    return Say(calls=[Call(call["name"], json.dumps(call["arguments"])) for call in made])


def reminded(run, words):
    return [turn for turn, text in enumerate(shown(run), 1) if words in text]


@pytest.mark.slow
def test_what_the_model_sees(vharness, kimi, snapshot):
    answers = [
        Say(calls=[press(*WAKE_UP)]),
        say(know("add", "Goal", "See the professor."), go(4, 4), go(4, 5), go(30, 1)),
        Say(calls=[press("start")]),
        say(go(4, 6), know("edit", "Map", "The door is south."), {"name": "update_notes", "arguments": {}}),
        Fail(413),
        Say("I am at home, with the menu open."),
        Say(calls=[press("b")]),
        say(go(4, 7)),
        say(know("delete", "Goal")),
    ]
    kimi.play(answers)
    options = ("--config", "kimi-k3", "--protocol", "assisted-v1", "--seed", 1)
    vharness("run", *options, "--max-turns", 7, "--out", "r")
    pinned = open_run("r").manifest["protocol"]
    assert pinned["label"] == "assisted-v1" and kimi.count == len(answers)
    head = f"fingerprint {pinned['fingerprint']}\nrehearsal {frozen()['assisted-v1']['rehearsal']}\n"
    snapshot.snapshot_dir = Path(__file__).with_name("snapshots")
    snapshot.assert_match((head + transcript(kimi.requests)).encode(), "assisted-v1.txt")
    vharness("verify", "r")


@pytest.mark.slow
def test_reminders_come_at_each_interval(vharness):
    play(vharness, *LINES, options=protocol(**SHORT))
    assert reminded("r", "same spot") == [6, 9]
    assert reminded("r", "has not changed in 4 turns") == [7]
    play(
        vharness, *LINES, options=protocol(**SHORT, stuck_reminder=False, knowledge_reminder=False), out="off"
    )
    assert reminded("off", "Reminder") == []


@pytest.mark.slow
def test_a_rejected_request_is_not_counted_as_a_turn(vharness, kimi):
    idle = Say(calls=[press("select")])
    kimi.play([Say(calls=[press(*WAKE_UP)]), idle, Fail(413), Say("At home."), idle, idle, idle])
    vharness("run", "--config", "kimi-k3", *protocol(**SHORT), "--max-turns", 5, "--out", "r")
    told = [event["turn"] for event in events("r", "prompt") if "same spot" in str(event)]
    assert told == [5]


@pytest.mark.slow
def test_resume_fork_and_verify_hold(vharness):
    options = protocol({"handoff_every": 4}, **SHORT)
    play(vharness, *LINES, options=options, out="whole")
    assert sorted(events("whole", "turn")[1]["buttons"]) == ["down", "down", "left", "left", "left"]
    vharness("verify", "whole")

    play(vharness, *LINES, options=options, out="halves", turns=5)
    shutil.copytree("halves", "uncached", ignore=shutil.ignore_patterns("checkpoints"))
    for run in ("halves", "uncached"):
        vharness("resume", run, "--max-turns", len(LINES))
        assert story(run) == story("whole")

    vharness("fork", "whole", "--turn", 5, "--max-turns", 4, "--out", "fork")
    assert shown("fork") == shown("whole")[5:]
    vharness("verify", "fork")


@pytest.mark.slow
def test_a_fork_of_the_first_turn_counts_that_turn(vharness):
    play(vharness, ["b"], ["b"], options=protocol({"fixed_wait": 4}, knowledge_turns=1), turns=1)
    vharness("fork", "r", "--turn", 1, "--max-turns", 1, "--out", "fork")
    assert reminded("fork", "has not changed in 1 turns") == [1]


def test_a_milestone_on_a_walk_counts_the_presses_up_to_it(vharness):
    play(vharness, WAKE_UP, calls(go(7, 7)))
    presses = vharness.json("show", "r")["presses"]
    assert events("r", "turn")[1]["referee"]["milestones"] == {"left_home": presses}
    assert presses == len(WAKE_UP) + 5
