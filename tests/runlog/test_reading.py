"""What the one reader refuses, and what the one summary makes of receipts."""

import os
from pathlib import Path

import pytest

from harness.errors import BadInput
from harness.runlog.frames import frame_hash
from harness.runlog.run import Run
from harness.runlog.summary import Summary
from harness.runlog.turns import notes_shown, screen_shown
from tests.lab.viewer.runs import play_script, walk
from tests.runlog.logs import Log


@pytest.mark.parametrize(
    ("file", "size", "words"),
    [
        ("events.jsonl", 3 * 10**9, "events.jsonl is over the limit of 2,000 MB"),
        ("events.jsonl", 10**9, "events.jsonl, line 2: this line is over the limit of 32 MB"),
        ("run.json", 3 * 10**9, "run.json is over the limit of 8 MB"),
    ],
)
def test_a_huge_file_is_refused_by_name_and_other_runs_are_listed(vharness, file, size, words):
    Log().walk([1]).write(Path("logs/fine"))
    os.truncate(Log().walk([1]).write(Path("logs/huge")) / file, size)  # a sparse file, which takes no room
    assert [run["status"] for run in vharness.json("runs")] == ["killed", "damaged"]
    assert words in vharness("runs").stderr
    assert words in vharness("show", "huge", status=1 if "line" in words else 2).stderr


def test_a_pipe_in_a_run_hangs_no_reader(vharness):
    os.mkfifo(Log().walk([1]).write(Path("logs/locked")) / ".lock")
    (log := Log().write(Path("logs/piped")) / "events.jsonl").unlink()
    os.mkfifo(log)
    locked, piped = vharness.json("runs")
    assert locked["turns"] == 1
    assert "events.jsonl is not a plain file" in piped["error"]


def test_half_a_character_and_nan_are_read_as_they_were_logged(tmp_path):
    Log().add("warning", message="half \ud83c", extra=float("inf"), seed=2**200 + 1).write(tmp_path)
    [event] = Run(tmp_path).events()
    assert (event["message"], event["extra"], event["seed"]) == ("half \ud83c", float("inf"), 2**200 + 1)


def reply(log, purpose="turn", text="Words.", **receipt):
    said = {"text": text, "calls": [], "reasoning": "", "native": {}, "rejected": None}
    return log.add("reply", purpose=purpose, **said, receipt={"cost_usd": 0.5, **receipt})


def test_show_counts_hosts_refusals_and_handoffs_that_ran_out_of_tokens(vharness):
    log = Log().walk([1])
    reply(log, provider="Alpha", finish="length").add("handoff", text="Whole.", forced=False)
    reply(log, provider="Alpha", refusal="cyber", cost_is_upper_bound=True)
    reply(log, "handoff", provider="Beta", finish="MAX_TOKENS").add("handoff", text="I was", forced=False)
    reply(reply(log, "handoff", finish="length"), "handoff").add("handoff", text="Shorter.", forced=False)
    log.write(Path("logs/run"))
    summary = vharness.json("show", "run")
    keys = ("hosts", "cut_handoffs", "refused_replies", "cost_is_upper_bound")
    assert [summary[key] for key in keys] == [{"Alpha": 2, "Beta": 1}, 1, 1, True]
    printed = vharness("show", "run").stdout
    assert all(
        words in printed for words in ("Alpha (2 calls), Beta (1 call)", "3 (1 cut)", "1 by the model")
    )


def test_a_refused_rewrite_is_counted_when_calls_are_written_as_text(tmp_path):
    log = Log()
    for name in ("update_notes", "press_buttons"):
        log.add("result", id="1", name=name, text="No.", ok=False)
    assert Summary.of(Run(log.write(tmp_path, tools=[]))).notes_refusals == 1


def test_a_turn_was_shown_the_notes_and_the_screen_that_the_turn_before_left(tmp_path):
    run = Run(play_script(tmp_path / "run", walk(3)))
    assert [notes_shown(run, turn)[-8:] for turn in (1, 2, 3)] == ["", "", "2 steps."]
    screen = screen_shown(run, 3)
    assert screen.size == (480, 432)
    assert frame_hash(screen.reduce(3)) == list(run.events("turn"))[1]["frame"]
    with pytest.raises(BadInput, match="Its turns are 1 to 3"):
        notes_shown(run, 0)
