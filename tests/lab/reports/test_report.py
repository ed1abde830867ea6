import csv
import json
import shutil
from pathlib import Path

import pytest

from harness.lab.reports import tables
from harness.runlog.writer import LogWriter
from tests.lab.reports.made_up import CHECKLIST, group_of, write_arm, write_run


def test_capped_runs_are_censored_in_medians_and_count_as_the_cap_in_means(vharness):
    write_arm("a", [10, 20, 30, 40, None, None, None])
    (arm,) = group_of(vharness)["arms"]
    row = arm["milestones"][-1]
    assert (row["id"], row["reached"], row["runs"]) == ("parcel", 4, 7)
    assert [row[key]["value"] for key in ("turns", "presses", "cost_usd")] == pytest.approx([40, 120, 0.4])
    assert row["turns"]["high"] is None
    assert arm["mean_turns"] == pytest.approx(400 / 7)
    assert not Path("logs/report").exists()


def test_an_interval_holds_no_impossible_mean(vharness):
    write_arm("a", [4, 5, 30])
    (arm,) = group_of(vharness)["arms"]
    assert list(arm["outcome"].values()) == pytest.approx([13, 0, 49.6], abs=0.1)


def test_only_finished_runs_count_and_each_once(vharness):
    shutil.copytree(write_run("counted", {"parcel": 50}), "logs/export")
    write_run("cost", {"starter": 2}, turns=5, stop="max_cost")
    write_run("fault", turns=5, stop="no_tool_calls")
    write_run("killed", {"parcel": 2}, stop=None)
    write_run("unscored", game__verified=False, unread=True)
    write_run("early-goal", {"starter": 2}, config__goal="starter")
    (write_run("damaged") / "events.jsonl").write_text("nonsense\n")
    writer = LogWriter(write_run("playing", turns=5, stop=None))
    report = vharness.json("report", "logs", "logs/counted", "--milestone", "parcel")
    writer.close()
    assert [run["run"] for run in report["groups"][0]["runs"]] == ["logs/counted"]
    assert {Path(run["run"]).name: run["why"] for run in report["apart"]} == {
        "cost": "stopped by cost",
        "fault": "stopped by a fault (no_tool_calls)",
        "killed": "killed",
        "playing": "still playing",
        "unscored": "unscored",
        "early-goal": "its goal, starter, comes before parcel",
        "damaged": "damaged",
        "export": "a copy",
    }


def test_pairing_finds_what_the_worlds_would_hide(vharness):
    turns = [10, 20, 30, 40, 50, 60, 70, 80]
    for folder, changes in (("worlds", {}), ("one-rom", {"rom__identity": "x", "rom__sha256": "x"})):
        write_arm(f"{folder}/a", turns, **changes)
        write_arm(f"{folder}/b", [turn + 3 + turn % 3 for turn in turns], **CHECKLIST, **changes)
    found = {
        comparison["paired"]: comparison["words"]
        for group in vharness.json("report", "logs")["groups"]
        for comparison in group["comparisons"]
    }
    assert found[True].startswith(
        "lab/one · blank-page-v1 is faster than lab/one · checklist-v1, by 4.1 turns"
    )
    assert "no clear difference" in found[False]


def test_the_best_run_does_not_win(vharness):
    write_arm("lucky", [1, *[None] * 9], model="lab/lucky", rom__identity="x", rom__sha256="x")
    write_arm("steady", range(30, 40), model="lab/steady", rom__identity="x", rom__sha256="x")
    assert "lab/steady is faster than lab/lucky" in group_of(vharness)["comparisons"][0]["words"]


def test_one_run_against_one_is_too_few(vharness):
    write_arm("a", [5])
    write_arm("b", [None], **CHECKLIST)
    write_run("slow", seed=1, turns=9, stop="max_cost")
    (comparison,) = group_of(vharness)["comparisons"]
    assert "too few runs to tell" in comparison["words"]
    assert "leaves out 1 run" in comparison["cautions"][0]


def test_arms_are_compared_at_the_lowest_cap_unless_told(vharness):
    write_arm("a", [None], cap=20)
    write_arm("b", [60], **CHECKLIST)
    group = group_of(vharness)
    assert [arm["mean_turns"] for arm in group["arms"]] == [20, 20]
    assert group["comparisons"][0]["verdict"] == "not_reached"
    assert "1 run reached parcel, but only after turn 20" in group["comparisons"][0]["words"]
    assert "caps differ" in group["cautions"][0]
    assert [arm["mean_turns"] for arm in group_of(vharness, "--cap", 100)["arms"]] == [60]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"rom__identity": "errand-v2"}, "game (errand-v1 here, errand-v2 there)"),
        ({"start": {"kind": "state", "sha256": "abc"}}, "start (power-on here, abc there)"),
        ({"versions__emulator": "pyboy 3"}, "emulator (pyboy 2.8.1 here, pyboy 3 there)"),
        ({"config__clock": "running", "rom__has_clock": True}, "clock (stopped here, running there)"),
        (
            {"game__source": {"spec": "mine.py:Game", "sha256": "abc"}},
            "referee (errand 1.1 here, errand 1.1 abc there)",
        ),
        ({"game__version": [1, 2]}, "referee (errand 1.1 here, errand 1.2 there)"),
    ],
)
def test_other_conditions_are_not_pooled(vharness, change, named):
    write_run("a", cap=1)
    write_run("b", cap=1, **change)
    first, second = vharness.json("report", "logs")["groups"]
    assert named in first["not_pooled"][0]
    assert (len(first["runs"]), len(second["runs"]), first["comparisons"]) == (1, 1, [])


def test_arms_that_differ_in_two_things_are_not_compared(vharness):
    write_arm("a", [5])
    write_arm("b", [9], model="lab/two", **CHECKLIST)
    group = group_of(vharness)
    assert group["comparisons"] == []
    assert "differ in player and protocol" in group["cautions"][0]


def test_what_else_differs_is_shown(vharness):
    given = {"type": "notes", "turn": 0, "version": 1, "tokens": 2, "text": "Go north.", "source": "user"}
    forced = {"type": "handoff", "turn": 0, "text": "", "forced": True}
    write_run("plain", cap=1)
    write_run("renamed", cap=1, seed=1, served="one-0613", before=[forced])
    write_run("warm", cap=1, config__params={"temperature": 1})
    write_run("hinted", cap=1, before=[given])
    write_run("assisted", cap=1, protocol__yardstick="assisted", protocol__fingerprint="a" * 64)
    group = group_of(vharness)
    assert sorted(arm["runs"] for arm in group["arms"]) == [1, 1, 1, 2]
    printed = json.dumps([tables.arm_table(group), group["cautions"]], ensure_ascii=False)
    for words in ("temperature=1", "one-0613", "1 forced handoff", "mist ×1, sun ×1", "[reads memory]"):
        assert words in printed


def test_unknown_cost_is_never_zero_and_text_stays_text(vharness):
    hostile = "=cmd|<script>alert(1)</script>$x^$\x1b[2J[red]"
    write_arm("a", [5, 6], model=hostile, cost=None)
    write_arm("b", [7, 8])
    printed = vharness("report", "logs", "--out", "out").stdout
    assert "\x1b" not in printed
    assert "[red]" in printed
    assert "unknown" in printed
    assert "$0.00 " not in printed
    page = Path("out/report.html").read_text()
    assert "<script" not in page
    assert "Not drawn, since their cost is unknown: 2." in page
    for name, column in (("runs", "cost_usd"), ("milestones", "cost_usd.value"), ("comparisons", None)):
        with Path(f"out/{name}.csv").open(encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
        assert any(cell.startswith("'=cmd") for cell in rows[0].values())
        assert not any(cell.startswith("=") for row in rows for cell in row.values())
        assert not column or rows[0][column] == ""


def test_a_fork_of_the_solver_is_marked(vharness):
    parent = {"run": "demo", "id": "1", "turn": 9, "continues": False, "read_memory": True}
    write_run("fork", cap=1, parent=parent, start={"kind": "fork", "sha256": "abc"})
    assert group_of(vharness)["arms"][0]["label"] == "lab/one [forked from a memory reader]"


def test_bad_input(vharness):
    assert "no run at" in vharness("report", "nowhere", status=2).stderr
    assert "no runs" in vharness("report", ".", status=2).stderr
    write_run("a", cap=1)
    assert "Did you mean parcel" in vharness("report", "logs", "--milestone", "parcle", status=2).stderr
