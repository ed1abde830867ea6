"""Contrasts, outcomes and repeats, and what is never pooled."""

import csv
from pathlib import Path

import pytest

from tests.lab.reports.made_up import CHECKLIST, group_of, in_suite, write_arm, write_run

SIX = range(10, 16)


def verdicts(group):
    return {comparison["varied"]: comparison["verdict"] for comparison in group["comparisons"]}


def test_a_two_by_two_on_six_worlds_reaches_a_verdict(vharness):
    for model, slower in (("lab/one", 0), ("lab/two", 9)):
        write_arm(f"{model}/a", [turn + slower + turn % 2 for turn in SIX], model=model)
        write_arm(f"{model}/b", [turn + slower + turn // 13 for turn in SIX], model=model, **CHECKLIST)
    group = group_of(vharness)
    assert verdicts(group) == {"player": "different", "protocol": "unclear", "player × protocol": "unclear"}
    assert group["comparisons"][0]["words"].startswith(
        "Main effect of player: lab/one is faster than lab/two, by 9.0 turns"
    )


def test_an_interaction_is_the_difference_of_two_effects(vharness):
    for model, (blank, checklist) in (("lab/one", (0, 4)), ("lab/two", (4, 0))):
        write_arm(f"{model}/a", [turn + blank for turn in SIX], model=model)
        write_arm(f"{model}/b", [turn + checklist for turn in SIX], model=model, **CHECKLIST)
    *main_effects, interaction = group_of(vharness)["comparisons"]
    assert [effect["verdict"] for effect in main_effects] == ["unclear"] * 2
    assert (interaction["verdict"], interaction["difference"]["value"]) == ("different", -8)
    assert "is -4.0 turns with blank-page-v1, and 4.0 with checklist-v1" in interaction["words"]


def test_only_declared_contrasts_are_tested_and_a_late_choice_is_named(vharness):
    for name, slower in (("a", 0), ("b", 5), ("c", 9)):
        suite = in_suite(name, design={"compare": [[["c"], ["a"]]]})
        write_arm(name, [turn + slower for turn in SIX], model=name, suite=suite)
    group = group_of(vharness)
    assert [(one["first"], one["second"], one["verdict"]) for one in group["comparisons"]] == [
        ("c", "a", "different")
    ]
    assert not any("chosen after" in line for line in group["cautions"])
    group = group_of(vharness, "--baseline", "B")
    assert [(one["first"], one["second"]) for one in group["comparisons"]] == [("a", "b"), ("c", "b")]
    assert "chosen after 18 runs began" in group["cautions"][0]
    assert "no arm is called d" in vharness("report", "logs", "--baseline", "d", status=2).stderr


@pytest.mark.parametrize("game", [{}, {"rom__identity": "x", "rom__sha256": "x"}])
def test_repeats_of_a_world_count_once(vharness, game):
    for repeat in range(1, 6):
        for name, turn in (("a", 2), ("b", 6)):
            write_arm(
                f"{name}{repeat}",
                [turn + repeat % 2] * 3,
                model=name,
                suite=in_suite(name, repeat=repeat),
                **game,
            )
    group = group_of(vharness)
    (comparison,) = group["comparisons"]
    assert (comparison["sizes"], comparison["runs"], comparison["verdict"]) == ([3, 3], [15, 15], "too_few")
    assert group["arms"][0]["milestones"][-1]["share"]["low"] < 0.5


def test_a_gap_that_is_only_the_cap_is_a_bound(vharness):
    write_arm("a", SIX, cap=20)
    write_arm("b", [None] * 6, cap=20, model="lab/two")
    assert group_of(vharness)["comparisons"][0]["words"].startswith(
        "lab/one reached parcel by turn 20 in 6 of 6 runs, and lab/two in 0 of 6. "
        "lab/one is faster than lab/two, by at least 7.5 turns (12.5 against at least 20.0;"
    )


def test_each_outcome_says_how_it_counts_a_stalled_run(vharness):
    write_run("quick", {"starter": 2, "parcel": 10}, cap=20, cost=0.02, config__max_stall=4)
    write_run(
        "stuck", {"starter": 2}, cap=20, turns=6, stop="max_stall", model="lab/two", config__max_stall=4
    )
    for outcome, means in (("turns", [10, 20]), ("milestones", [2, 1]), ("Dollars", [0.2, 0.2])):
        group = group_of(vharness, "--outcome", outcome)
        assert group["comparisons"][0]["means"] == pytest.approx(means)
        assert ("never arriving" in group["cautions"][-1]) == (outcome != "milestones")
    assert (
        "max_stall stopped 1 run short of parcel. Such a run counts as never arriving." in group["cautions"]
    )
    assert "never arriving" not in str(group_of(vharness, "--milestone", "starter")["cautions"])


@pytest.mark.parametrize(("turn", "how"), [(None, "never got there"), (9, "got there less often")])
def test_an_arm_that_does_not_arrive_is_not_called_cheaper(vharness, turn, how):
    write_arm("a", SIX, cap=20, cost=1)
    write_arm("b", [turn, *[None] * 5], cap=20, model="lab/two")
    (comparison,) = group_of(vharness, "--outcome", "dollars")["comparisons"]
    assert comparison["headline"].endswith(f"less than lab/one but {how}, so it may not be cheaper.")


@pytest.mark.slow
def test_an_unknown_cost_is_compared_with_none(vharness):
    write_arm("a", [5])
    write_arm("b", [5], cost=None, model="lab/two")
    assert group_of(vharness, "--outcome", "dollars")["comparisons"][0]["verdict"] == "unknown"
    assert "unknown" in vharness("report", "logs", "--outcome", "dollars").stdout


def test_runs_under_different_stall_caps_are_other_arms(vharness):
    write_run("a", {"parcel": 3})
    write_run("b", turns=5, stop="max_stall", config__max_stall=5)
    group = group_of(vharness)
    assert sorted(arm["name"] for arm in group["arms"]) == ["max_stall=5", "max_stall=none"]
    assert any("different rules" in line for line in group["cautions"])


@pytest.mark.parametrize(
    ("served", "arms"),
    [
        (["/models/a/model.gguf", "/models/b/model.gguf"], 2),
        (["qwen3-vl-8b", "qwen3-vl-32b"], 2),
        (["checkpoint-1000", "checkpoint-1200", "lora-001", "lora-002"], 4),
        (["other", "other-2026-01-31", "other-20260301"], 3),
        (["local", "local-2026-01-31", "openai/local@20260131", "local-latest"], 1),
    ],
)
def test_the_served_model_is_the_player(vharness, served, arms):
    for seed, name in enumerate(served):
        write_run(f"run-{seed}", cap=1, seed=seed, model="openai/local", served=name)
    assert len(group_of(vharness)["arms"]) == arms


def test_two_served_models_are_not_paired_as_two_protocols(vharness):
    write_arm("a", [5], model="openai/local", served="small.gguf")
    write_arm("b", [9], model="openai/local", served="large.gguf", **CHECKLIST)
    for arguments in ([], ["--outcome", "turns"]):
        group = group_of(vharness, *arguments)
        assert group["comparisons"] == []
        assert "differ in player and protocol" in group["cautions"][0]


def test_what_changes_nothing_in_play_is_pooled(vharness):
    write_run("old", cap=1)
    write_run("shown", cap=1, config__params={"show_reasoning": True, "stream": True})
    write_run("no-clock", cap=1, config__clock="running", rom__has_clock=False)
    write_run("stopped", cap=1, config__clock="stopped", rom__has_clock=True)
    write_run("imported", cap=1, imported={"source": "theirs", "layout": "git", "unknown": []})
    report = vharness.json("report", "logs")
    assert [arm["runs"] for group in report["groups"] for arm in group["arms"]] == [4]
    assert [run["why"] for run in report["apart"]] == ["imported"]


@pytest.mark.slow
def test_notes_repairs_and_reasoning_are_shown_by_arm(vharness):
    write_arm("a", [2, 3], receipt={"repairs": ["tool_name"], "reasoning_tokens": 1000})
    printed = vharness("report", "logs").stdout
    assert all(words in printed for words in ("tool_name ×5", "5,000", "Refused for size"))
    with Path("logs/report/notes.csv").open(encoding="utf-8-sig") as file:
        assert [(row["arm"], row["rewrites"]) for row in csv.DictReader(file)] == [("lab/one", "0.0")]


def test_an_arm_keeps_its_colour_from_group_to_group(vharness):
    write_run("a", cap=1, model="a")
    write_run("b", cap=1, model="b")
    write_run("b-elsewhere", cap=1, model="b", rom__identity="other")
    groups = vharness.json("report", "logs")["groups"]
    assert {(arm["label"], arm["number"]) for group in groups for arm in group["arms"]} == {
        ("a", 1),
        ("b", 2),
    }


def test_a_swept_cap_makes_no_arm_faster(vharness):
    for cap in (5, 40):
        write_arm(f"cap{cap}", [None] * 5 + [4], cap=cap, suite=in_suite("one", sweep={"max_turns": cap}))
    for outcome in ("turns", "dollars"):
        group = group_of(vharness, "--outcome", outcome)
        assert (group["cap"], group["comparisons"][0]["difference"]["value"]) == (5, 0)


def test_survival_counts_only_the_turns_played(vharness):
    notes = {"type": "notes", "turn": 0, "version": 1, "tokens": 3, "text": "Go north.", "source": "user"}
    edit = {"edit": {"name": "north", "add": ["Go north."]}, "settings": {"model": "one", "edit": "e"}}
    write_run("a", {"parcel": 8}, cap=120, before=[notes], suite=in_suite("one", **edit))
    group = group_of(vharness, "--outcome", "survival")
    assert [(run["outcome"], run["arrived"]) for run in group["runs"]] == [(8, False)]
    assert "1 run ended before turn 120 with the line intact" in group["cautions"][-1]


def test_a_cap_does_not_hide_that_recall_is_of_whole_runs(vharness):
    write_run("a", cap=5)
    write_run("b", cap=9, model="lab/two")
    cautions = group_of(vharness, "--outcome", "recall", "--cap", 5)["cautions"]
    assert "caps differ" in cautions[0]
    assert "does not cut it off at turn 5" in cautions[1]


def test_transport_settings_do_not_make_another_player(vharness):
    write_run("a", config__params={"temperature": 0.7})
    write_run("b", seed=1, config__params={"temperature": "0.7", "stream": True, "timeout": 900})
    (arm,) = group_of(vharness)["arms"]
    assert (arm["runs"], arm["params"]) == (2, {"temperature": 0.7})
