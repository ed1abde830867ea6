"""What would make a comparison false, and what a report says of it."""

import re
import shutil
from pathlib import Path

import pytest

from harness.runlog.run import Run
from tests.conftest import Command
from tests.lab.reports.made_up import CHECKLIST, group_of, in_suite, write_arm, write_run

SIX = range(10, 16)


def play_ledger(vharness, name, turns, protocol="bounded-v1", seed=0):
    settings = ("--rom", "ledger", "--model", "scribe", "--protocol", protocol, "--seed", seed)
    vharness("run", *settings, "--max-turns", turns, "--out", f"logs/{name}")


def page_text():
    return " ".join(re.sub(r"<[^>]*>", " ", Path("logs/report/report.html").read_text()).split())


@pytest.mark.parametrize("trial", [{}, {"model": "lab/three"}])
def test_a_short_trial_is_set_apart_and_leaves_the_verdict(vharness, trial):
    write_arm("a", SIX, cap=30)
    write_arm("b", [turn + 5 for turn in SIX], cap=30, model="lab/two")
    write_run("trial", cap=1, **trial)
    report = vharness.json("report", "logs")
    (group,) = report["groups"]
    assert (group["cap"], group["comparisons"][0]["verdict"]) == (30, "different")
    assert [(run["run"], run["why"]) for run in report["apart"]] == [
        ("logs/trial", "its cap is under 30 turns")
    ]
    assert group_of(vharness, "--cap", 1)["cap"] == 1


def test_one_run_that_was_played_on_sets_no_other_apart(vharness):
    write_arm("a", [5, 6, 7], cap=10)
    write_run("longer", {"parcel": 25}, seed=3, cap=30)
    group = group_of(vharness)
    assert (group["cap"], len(group["runs"])) == (10, 4)


def test_the_key_agrees_with_the_intervals_of_two_runs(vharness):
    write_arm("a", [4, 6])
    printed = vharness("report", "logs").stdout
    assert "5.0 (0.0 to 17.7)" in printed
    assert "A mean has its 95% interval in brackets, if it has two runs or more" in printed
    assert "A median needs six runs to have an interval" in printed


def test_two_servers_that_call_their_model_local_are_two_arms(vharness):
    for host in ("127.0.0.1:8000", "127.0.0.1:8001"):
        write_arm(host[-4:], [5, 6], model="openai/local", served="local", endpoint=host)
    assert [(arm["label"], arm["runs"]) for arm in group_of(vharness)["arms"]] == [
        ("openai/local at 127.0.0.1:8000", 2),
        ("openai/local at 127.0.0.1:8001", 2),
    ]


def test_a_suite_whose_server_moved_keeps_its_arm_and_another_suite_does_not_join_it(vharness):
    for name, seed, port in (("mine", 0, 8000), ("mine", 1, 8001), ("theirs", 0, 9000)):
        settings = {"model": "openai/local", "endpoint": f"localhost:{port}", "suite": in_suite("local")}
        write_run(f"{name}/local/seed-{seed}", seed=seed, cap=1, **settings)
    assert [arm["runs"] for arm in group_of(vharness)["arms"]] == [2, 1]


def test_a_hosted_model_is_one_arm_at_any_address(vharness):
    for seed, host in enumerate(("api.openai.com", "eu.api.openai.com")):
        write_run(host, seed=seed, cap=1, model="openai/gpt-4o", endpoint=host)
    assert [arm["runs"] for arm in group_of(vharness)["arms"]] == [2]


def test_hosts_and_cut_handoffs_are_counted_by_arm(vharness):
    cut = {"type": "handoff", "turn": 0, "text": "So far", "forced": False, "cut_from": 900}
    write_run("a", cap=2, receipt={"provider": "Fireworks"}, before=[cut])
    write_run("b", cap=2, seed=1, receipt={"provider": "Together"})
    (arm,) = group_of(vharness)["arms"]
    assert (arm["hosts"], arm["cut_handoffs"]) == ({"Fireworks": 2, "Together": 2}, 1)
    printed = vharness("report", "logs").stdout
    assert "Fireworks ×2, Together ×2" in printed
    assert "Cut handoffs" in printed


def test_a_cost_that_is_an_upper_bound_is_shown_as_one_and_not_compared(vharness):
    write_arm("a", SIX, cap=20)
    write_arm("b", SIX, cap=20, model="lab/two", cost=0.1, receipt={"cost_is_upper_bound": True})
    group = group_of(vharness, "--outcome", "dollars")
    assert group["comparisons"][0]["verdict"] == "unknown"
    assert [arm["milestones"][-1]["cost_usd"] is None for arm in group["arms"]] == [False, True]
    printed = vharness("report", "logs").stdout
    assert "at most $7.50" in printed
    assert "The cost of lab/two is only an upper bound" in printed


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"suite": in_suite("lab/one", lost_conversation=True)}, "forked within a conversation"),
        (CHECKLIST | {"protocol__mapping": {"tokenizer": "other"}}, "count tokens differently"),
    ],
)
@pytest.mark.slow
def test_a_caution_is_given_only_where_it_applies(vharness, changes, words):
    write_arm("a", [5, 6])
    assert words not in vharness("report", "logs").stdout
    write_arm("b", [7, 9], **changes)
    assert words in vharness("report", "logs").stdout


def test_the_page_says_at_the_top_why_an_arm_is_missing_and_what_a_verdict_needs(vharness):
    write_arm("a", [5, 6])
    write_arm("b", [7, 9], **CHECKLIST)
    write_arm("c", [None, None], model="lab/broken", turns=3, stop="no_tool_calls")
    vharness("report", "logs")
    text = page_text()
    reason = "is left out, since none of its runs counts: stopped by a fault (no_tool_calls) ×2"
    assert text.index(reason) < text.index("Mean turns")
    assert "2 paired worlds, and a verdict needs at least 6 paired worlds" in text
    assert "These runs count in their arm's total cost" in text.replace("&#39;", "'")


@pytest.mark.slow
def test_recall_comes_with_its_unreached_questions_and_the_scribes(vharness):
    play_ledger(vharness, "bounded", 3)
    play_ledger(vharness, "unbounded", 3, "blank-page-v1")
    write_run("errand", cap=1)
    _, bounded, unbounded = vharness.json("report", "logs")["groups"]
    assert "kind of memory (bounded here, unbounded there)" in bounded["not_pooled"][1]
    assert bounded["comparisons"] == unbounded["comparisons"] == []
    (arm,), (run,) = bounded["arms"], bounded["runs"]
    assert run["unreached"] == arm["recall"]["questions"] > 30
    assert arm["references"]["oldest-first scribe"] > 0.5
    printed = vharness("report", "logs").stdout
    for text in (printed, page_text()):
        assert f"{run['unreached']} of {run['unreached']}" in text
        assert "Oldest-first scribe" in text
        assert "ledger at load" in text


def test_figures_on_notes_in_a_code_are_unknown_and_not_zero(vharness, monkeypatch):
    write_arm("a", [5, 6])
    figures = iter([{"facts_seen": 12, "facts_held": 3}, {"facts_seen": 14, "facts_held": None}])
    monkeypatch.setattr("harness.lab.reports.records.measures_of", lambda lives: next(figures))
    assert re.search(r"Facts seen +13\s+Facts written down +unknown", vharness("report", "logs").stdout)


@pytest.fixture(scope="module")
def unrefereed_once(tmp_path_factory):
    """A player that gets on, and one that only waits, on a game that no referee watches."""
    folder = tmp_path_factory.mktemp("logs")
    (folder / "idle.txt").write_text("wait\n" * 60)
    for name, model in (("solver", "solver"), ("idle", f"script:{folder}/idle.txt")):
        Command()("run", "--model", model, "--game", "none", "--max-turns", 60, "--out", folder / name)
    return folder


@pytest.fixture
def unrefereed(vharness, unrefereed_once):
    shutil.copytree(unrefereed_once, "logs")


@pytest.mark.slow
def test_with_no_referee_arms_are_compared_on_exploration(vharness, unrefereed):
    group = group_of(vharness)
    idle, solver = group["arms"]
    assert (group["outcome"], group["milestone"], len(group["comparisons"])) == ("explored", None, 1)
    assert solver["outcome"]["value"] > 2 * idle["outcome"]["value"] > 0
    assert idle["stalled_share"] > 0.8 > solver["stalled_share"] == 0
    assert group_of(vharness, "--cap", 10)["arms"][1]["outcome"]["value"] < solver["outcome"]["value"]
    assert "Mean exploration" in vharness("report", "logs").stdout
    assert "Turns stalled" in page_text()
    assert [run["why"] for run in vharness.json("report", "logs", "--outcome", "turns")["apart"]] == [
        "unscored"
    ] * 2
    shutil.rmtree("logs/idle/frames")
    assert group_of(vharness)["comparisons"][0]["verdict"] == "unknown"


@pytest.mark.slow
def test_another_referee_scores_the_runs_again(vharness, unrefereed):
    run = Run("logs/solver")
    frames = [event["frame"] for event in run.events("turn")]
    Path("shots").mkdir()
    shutil.copy(run.frames().path(frames[39]), "shots/outside.png")
    group = group_of(vharness, "--game", "shots")
    assert group["milestone"] == "outside"
    assert [run["outcome"] for run in group["runs"]] == [60, frames.index(frames[39]) + 1]
    by_memory = group_of(vharness, "--game", "errand", "--outcome", "milestones")
    idle, solver = (run["outcome"] for run in by_memory["runs"])
    assert solver > idle == 0
    assert "eraand" in vharness("report", "logs", "--game", "eraand", status=2).stderr
