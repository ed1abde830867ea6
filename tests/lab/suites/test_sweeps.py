"""Sweeps, inline protocols, repeats, and what a dry run says of a design."""

import base64
import csv
import re
from pathlib import Path

import pytest

from harness.bundled import SUITES
from harness.lab.suites.forecast import DesignShape, shape_of
from harness.lab.suites.plan import plan_suite
from harness.lab.suites.shared_state import SharedState
from harness.lab.suites.worker import play_job
from harness.runlog.run import Run

pytestmark = [pytest.mark.usefixtures("threads"), pytest.mark.slow]
COMPARISONS = [path.stem for path in SUITES.glob("*.yaml") if not re.match("scenarios|official", path.stem)]
QUICK = {"extends": "blank-page-v1", "fixed_wait": 1, "name": "quick"}


def test_one_command_plays_a_sweep_and_plots_it(vharness, suite, server):
    sweep = {"Notes-Budget": ["1,000", 250], "params.temperature": [0.5]}
    file = suite(models=[server.config], rom="errand", protocol=QUICK, sweep=sweep, repeats=2, max_turns=2)
    assert "Facts seen" not in vharness("suite", file, "--jobs", 1).stdout
    assert {seen.body["temperature"] for seen in server.requests} == {0.5}
    rules = Run("logs/trial/scripted-model+quick+notes_budget-250+params.temperature-0.5/seed-0-repeat-2")
    assert rules.manifest["protocol"]["mapping"]["notes_limit"] == 313
    with Path("logs/trial/report/runs.csv").open(encoding="utf-8-sig") as opened:
        rows = list(csv.DictReader(opened))
    assert [(row["notes_budget"], row["repeat"]) for row in rows] == [
        (b, r) for b in ("250", "1000") for r in "12"
    ]
    assert all(int(row["input_tokens"]) and row["notes.rewrites"] == "1" for row in rows)
    picture = re.search(r"base64,([^\"]+)", Path("logs/trial/report/report.html").read_text())[1]
    assert re.search(r">250<.*>1000<.*>notes_budget", base64.b64decode(picture).decode(), re.S)
    (comparison,) = vharness.json("report", "logs")["groups"][0]["comparisons"]
    assert comparison["varied"] == "notes_budget"


def test_a_sweep_of_the_game_is_one_group_paired_by_seed(vharness, suite):
    file = suite(rom="ledger", sweep={"load": [30, 20]}, seeds=2, max_turns=1, outcome="milestones")
    vharness.json("suite", file, "--jobs", 1)
    (group,) = vharness.json("report", "logs")["groups"]
    assert [arm["name"] for arm in group["arms"]] == ["load=20", "load=30"]
    assert group["comparisons"][0]["paired"]


@pytest.mark.parametrize(("base", "limit"), [("bounded-v1", 313), ("bounded-v2", 250)])
def test_a_swept_budget_keeps_its_protocols_slack(vharness, suite, base, limit):
    (arm,) = plan_suite(suite(protocol=base, sweep={"notes_budget": [250]}), {}, None).arms
    assert arm.protocol.rules.notes_limit == limit


def test_ledger_is_bounded_unless_its_suite_began_otherwise(vharness, suite):
    keys = {"rom": "ledger", "max_turns": 1, "outcome": "milestones"}
    plan = vharness.json("suite", suite(protocol=None, **keys), "--dry-run")
    assert plan["runs"][0]["name"] == "random+bounded-v2/seed-0"
    assert "bounded-v2" in plan["warnings"][0]
    vharness.json("suite", suite(protocol="working", **keys))  # as the first release played it
    (run,) = vharness.json("suite", suite(protocol=None, **keys), "--dry-run")["runs"]
    assert (run["name"], run["status"]) == ("random+working/seed-0", "finished")


def test_a_dry_run_says_what_could_be_found(vharness, suite):
    keys = {"rom": "errand", "sweep": {"max_buttons": [1, 2, 3, 4]}, "max_turns": 100, "spread": 10}
    few = vharness.json("suite", suite(seeds=6, **keys), "--dry-run")
    assert (few["can_reach_verdict"], few["contrasts"], few["seeds_needed"]) == (False, 3, 7)
    assert "cannot reach a verdict" in few["warnings"][0]
    plan = vharness.json("suite", suite(seeds=10, compare=[4, 1], **keys), "--dry-run")
    assert (plan["can_reach_verdict"], plan["contrasts"], plan["warnings"]) == (True, 1, [])
    # By Student's test, ten pairs find one standard deviation of their difference, and 0.71 of one takes 18.
    assert plan["least_difference"] == pytest.approx(10 * 2**0.5, rel=0.1)
    assert 16 <= plan["seeds_for_difference"] <= 20


def test_an_interaction_must_be_larger_than_a_main_effect(vharness, suite):
    file = suite(rom="errand", sweep={"max_buttons": [1, 2], "image_scale": [1, 2]}, seeds=6, max_turns=40)
    plan = vharness.json("suite", file, "--dry-run")
    assert plan["can_reach_verdict"]
    assert plan["least_interaction"] == 2 * plan["least_difference"]


@pytest.mark.parametrize(
    ("keys", "words", "can_conclude"),
    [
        ({"protocol": None, "protocols": ["blank-page-v1", "working"]}, "have the same settings", False),
        (
            {"rom": None, "max_turns": 400, "sweep": {"rom": ["errand", "ledger"]}},
            "different referees",
            False,
        ),
        ({"models": ["random", "solver"], "outcome": "dollars"}, "every arm is free", False),
        ({"max_turns": None, "sweep": {"max_turns": [5, 400]}}, "at the lowest max_turns", True),
    ],
)
def test_arms_that_cannot_be_told_apart_are_warned_of(vharness, suite, keys, words, can_conclude):
    plan = vharness.json("suite", suite(**{"rom": "errand", "seeds": 6} | keys), "--dry-run")
    assert (words in plan["warnings"][0], plan["can_reach_verdict"]) == (True, can_conclude)


def test_a_suite_that_cannot_conclude_warns_before_it_plays(vharness, suite):
    told = vharness("suite", suite(sweep={"max_buttons": [1, 2]}, max_turns=1), "--json").stderr
    assert told.index("cannot reach a verdict") < told.index("max_turns at turn 1")


@pytest.mark.parametrize("name", COMPARISONS)
def test_every_bundled_comparison_can_reach_a_verdict(vharness, name):
    assert shape_of(plan_suite(name, {}, None)).can_reach_verdict()


def test_a_game_with_no_referee_is_compared_on_exploration(vharness, suite):
    plan = vharness.json("suite", suite(sweep={"max_buttons": [1, 2]}, seeds=6), "--dry-run")
    assert (plan["outcome"], plan["can_reach_verdict"], plan["spread"]) == ("explored", True, None)


@pytest.mark.parametrize(
    "shape",
    [DesignShape(6), DesignShape(4, paired=False), DesignShape(9, contrasts=7), DesignShape(900, pairs=2)],
)
def test_the_least_effect_is_found_four_times_in_five(shape):
    assert shape.power(shape.least_effect()) == pytest.approx(0.8, abs=0.03)


def test_repeats_do_not_stand_in_for_worlds():
    assert not DesignShape(5, repeats=100).can_reach_verdict()
    assert DesignShape(10, repeats=4).power(1) > DesignShape(10).power(1)


def test_an_official_suite_demands_what_an_official_run_does(vharness, suite, server):
    file = suite(models=[server.config], protocol="blank-page-v1", max_turns=1)
    (run,) = vharness.json("suite", file, "--official")["runs"]
    assert Run(run["run"]).manifest["official"]
    vharness.json("suite", file, "--out", "plain")
    assert (
        "not played as official" in vharness("suite", file, "--out", "plain", "--official", status=2).stderr
    )


def test_a_stalled_run_is_finished_until_its_cap_is_raised(vharness, suite):
    Path("wall.txt").write_text("left left left left\n" * 99)
    file = suite(models=["script:wall.txt"], rom="errand", max_stall=15, max_turns=60)
    (first,) = vharness.json("suite", file)["runs"]
    assert (first["status"], first["stop_reason"]) == ("finished", "max_stall")
    assert vharness.json("suite", file)["runs"] == [first]
    (later,) = vharness.json("suite", file, "--max-stall", "none")["runs"]
    assert (later["stop_reason"], later["turns"]) == ("max_turns", 60)


def test_ledger_stays_bounded_beside_a_game_that_is_not(vharness, suite):
    file = suite(protocol=None, sweep={"rom": ["testcard-gb", "ledger"]}, max_turns=1, outcome="milestones")
    played = [run["name"] for run in vharness.json("suite", file, "--jobs", 1)["runs"]]
    assert [name.split("+")[1] for name in played] == ["working", "bounded-v2"]
    assert [job.name for job in plan_suite(file, {}, None).jobs] == played


@pytest.mark.parametrize("name", ["memory", "recall", "false-belief"])
def test_a_bundled_suite_goes_on_in_the_edition_that_began_it(vharness, name):
    flags = {"models": ["random"], "seeds": 1, "max_turns": 1, "outcome": "milestones"}
    earlier = plan_suite(str(SUITES / "earlier" / name), flags, None)
    with SharedState(earlier.out).opened() as launch:
        play_job(earlier.jobs[0], launch)
    begun, new = (plan_suite(name, flags, out) for out in (None, Path("new")))
    assert [job.name for job in begun.unfinished] == [job.name for job in earlier.jobs[1:]]
    assert "-v2" in new.jobs[0].name
