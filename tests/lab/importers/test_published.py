from pathlib import Path

import pytest

from harness.runlog.run import open_run
from tests.lab.importers.logs import (
    ANNOUNCEMENT,
    DISCARDED,
    FRESH,
    USAGE,
    press,
    says,
    write_log,
    write_pictures,
)


def shades_seen(name):
    """Return the shade of the picture that each turn was shown."""
    run, seen = open_run(name), {}
    for prompt in run.events("prompt"):
        for part in prompt["message"]["content"]:
            picture = run.frames().load(part["frame"])
            assert picture.size == (160, 144)
            seen[prompt["turn"]] = picture.getpixel((0, 0))[0]
    return seen


def test_turns_notes_handoffs_and_cost(vharness):
    write_log(
        "source",
        FRESH,
        *(USAGE, "\n[some-model · thinking] Hm.", says("Go.\n[press] is my own word"), press("up a")),
        *(USAGE, "[notes]  first\nsecond line", press("(wait)"), "[notes]  "),
        *(ANNOUNCEMENT, USAGE, "[memory] I am at home."),
        *(USAGE, DISCARDED, USAGE, says("No buttons.")),
        "[usage]  SESSION TOTAL — in=10 out=250 cache_write=500 cache_read=5000 cost=$0.13",
    )
    [summary] = vharness.json("import", "source", "--out", "run")
    counts = [summary[key] for key in ("turns", "presses", "notes_versions", "handoffs", "calls")]
    assert counts == [3, 3, 2, 1, 5]
    assert (summary["cost_usd"], summary["input_tokens"], summary["model"]) == (0.125, 5510, "some-model")
    log = vharness.json("notes", "log", "run")
    sizes = [(entry["name"], entry["turn"], entry["chars"]) for entry in log]
    assert sizes == [("v1", 2, 17), ("v2", 2, 0), ("h1", 2, 13)]
    reply = next(open_run("run").events("reply"))
    assert (reply["reasoning"], reply["text"]) == ("Hm.", "Go.\n[press] is my own word")
    assert "not known" in vharness("stalls", "run").stderr


def test_usage_that_begins_midway_leaves_the_totals_unknown(vharness):
    write_log("source", says("One"), press(), press(), DISCARDED, says("Three"), "[notes]  n", USAGE, press())
    [summary] = vharness.json("import", "source/run.log", "--out", "run")
    assert (summary["turns"], summary["known_cost_usd"]) == (4, 0.025)
    assert summary["cost_usd"] is summary["input_tokens"] is summary["refused_calls"] is None
    assert vharness.json("notes", "show", "run")["turn"] == 3


def test_each_fresh_start_is_a_run_with_the_pictures_that_outlasted_later_ones(vharness):
    source = write_log("source", *[press()] * 5, FRESH, FRESH, "[notes]  anew", *[press()] * 2)
    write_pictures(source, [1, 2, 3, 40, 50])
    summaries = vharness.json("import", "source", "--out", "runs")
    assert [(Path(each["run"]).name, each["turns"]) for each in summaries] == [("run-1", 5), ("run-2", 2)]
    assert shades_seen("runs/run-1") == {4: 40, 5: 50}
    assert shades_seen("runs/run-2") == {1: 1, 2: 2}
    assert vharness.json("notes", "show", "runs/run-2@v1")["turn"] == 1


def test_pictures_keep_to_their_turns_after_a_crash_that_lost_one(vharness):
    crash = (says("Cut short"), "[fatal]  Traceback", "[state]  resumed: 1 actions so far, notes 0 chars")
    write_pictures(write_log("source", press(), press(), *crash, press(), press()), [1, 3, 4])
    vharness("import", "source", "--out", "run")
    assert shades_seen("run") == {1: 1, 3: 3, 4: 4}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_log_saved_on_windows(vharness, encoding):
    log = write_log("source", says("走"), press(), "[notes]  甲\n乙") / "run.log"
    log.write_text(log.read_text("utf-8"), encoding, newline="\r\n")
    vharness("import", "source", "--out", "run")
    assert vharness.json("notes", "show", "run")["text"] == "甲\n乙"


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        ("07-13 09:00:00 [press]  jump  [settled in 1 frames]", "not a list of buttons"),
        ("07-13 09:00:00 [usage]  in=two", "not a count of tokens"),
        ("17-13 09:00:00 [press]  a", "not a date"),
        ("07-13 09:00:00 INFO server started", "no tag"),
    ],
)
def test_damage_is_named_by_its_line_and_nothing_is_written(vharness, damage, problem):
    with (write_log("source", says("a\nb"), press()) / "run.log").open("a") as log:
        log.write(f"{damage}\n")
    error = vharness("import", "source", "--out", "run", status=2).stderr
    assert "line 5" in error
    assert problem in error
    assert [path.name for path in Path().iterdir()] == ["source"]


def test_a_foreign_log_a_bad_picture_and_a_used_folder_are_refused(vharness):
    Path("other.log").write_text("\nhello\n")
    assert "other.log, line 2" in vharness("import", "other.log", "--out", "run", status=2).stderr
    Path("other.log").write_text("07-13 09:00:00 [INFO] server started\n")
    assert "other.log, line 1" in vharness("import", "other.log", "--out", "run", status=2).stderr
    write_pictures(write_log("source", press()), [1])
    assert "not empty" in vharness("import", "source", "--out", "source", status=2).stderr
    Path("source/debug_frames/turn_00001.png").write_bytes(b"\x89PNG")
    assert "turn_00001.png" in vharness("import", "source", "--out", "run", status=2).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["other.log", "source"]
