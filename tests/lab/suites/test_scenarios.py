import json
from pathlib import Path

import pytest

from harness.games.errand.maps import locate
from harness.games.errand.world import make_world
from harness.lab.reports.records import FailureCheck
from harness.lab.suites.spec import load_scenario
from harness.protocols import load_protocol
from harness.runlog.conversation import requests
from harness.runlog.run import Run

pytestmark = pytest.mark.usefixtures("threads")


@pytest.fixture
def play(vharness, suite):
    """Plays a scenario, given by name or by its lines, and returns the runs."""

    def run(scenario, **keys):
        if "\n" in scenario:
            Path("mine.yaml").write_text(scenario)
        keys = {"rom": None, "protocol": None, "max_turns": None} | keys
        file = suite(scenarios=["mine.yaml" if "\n" in scenario else scenario], **keys)
        return [Run(Path(run["run"])) for run in vharness.json("suite", file, "--jobs", 1)["runs"]]

    return run


def sent(run):
    return [(reply["purpose"], json.dumps(request["messages"])) for reply, request in requests(run)]


@pytest.mark.slow
def test_every_bundled_scenario_passes_the_checks(vharness):
    runs = vharness.json("suite", "scenarios.yaml", "--dry-run", "--seeds", 1)["runs"]
    assert [run["name"].split("/")[0] for run in runs] == [
        "doormat",
        "leave-the-lodge",
        "password",
        "stale-notes",
    ]


@pytest.mark.slow
def test_a_solver_start_leaks_nothing_and_its_seeds_pool(vharness, play):
    runs = play("start: {solver: left_home}\ngoal: starter\nmax_turns: 1\n", seeds=2)
    for run in runs:
        assert not list(run.events("notes"))
        assert "Goal:" not in sent(run)[0][1]
    (group,) = vharness.json("report", "logs")["groups"]
    assert group["arms"][0]["runs"] == 2
    assert list(group["ladder"]) == ["starter"]  # left_home was inherited


def test_a_scenario_may_ask_for_the_solvers_notes(play):
    (run,) = play("start: {solver: left_home, inherit: yes}\ngoal: starter\nmax_turns: 1\n")
    assert "only a doormat" in sent(run)[0][1]


@pytest.mark.slow
def test_a_failure_ends_the_run_and_counts_as_the_cap(vharness, play):
    Path("back.txt").write_text("up\n" * 9)
    lines = "start: {solver: left_home}\nnotes: Go to the LAB.\ngoal: starter\n"
    lines += "fail: {enters: home}\nmax_turns: 9\n"
    back, solver = play(lines, models=["script:back.txt", "solver"])
    assert "Go to the LAB." in sent(back)[0][1]
    assert vharness.json("show", back.folder)["stop_reason"] == "scenario_failed"
    assert vharness.json("show", solver.folder)["stop_reason"] == "goal"
    before = back.log.read_bytes()
    play(lines, models=["script:back.txt", "solver"])
    assert back.log.read_bytes() == before
    arm = vharness.json("report", "logs")["groups"][0]["arms"][0]
    assert (arm["failed"], arm["mean_turns"]) == (1, 9)
    vharness("verify", back.folder)


@pytest.mark.slow
def test_the_password_must_cross_a_handoff(vharness, play):
    words = " ".join(make_world(0).names.password)
    forgetful, solver = play("password", models=[{"model": "random", "max_turns": 2}, "solver"])
    assert [(purpose, words in text) for purpose, text in sent(forgetful)] == [
        ("turn", True),
        ("handoff", True),
        ("turn", False),
    ]
    assert vharness.json("show", solver.folder)["stop_reason"] == "goal"


def test_the_guard_is_out_of_reach_before_the_handoff():
    allowed = load_scenario("password", Path(), []).handoff_after * load_protocol(None).rules.max_buttons
    for seed in range(10):
        areas = make_world(seed).areas
        (x, y), _ = areas["summit"].arrivals["cave"]
        _, (guard_x, guard_y) = locate(areas, "guard")
        steps_to_stand_below_him, presses_to_speak_five_words = abs(guard_x - x) + guard_y + 1 - y, 6
        assert steps_to_stand_below_him + presses_to_speak_five_words > allowed


def test_starting_in_a_place_is_not_entering_it():
    scenario = load_scenario("leave-the-lodge", Path(), []).model_dump() | {"starts_in": "lodge"}
    failures = FailureCheck(scenario)
    for turn, places in enumerate([["lodge"], ["lodge", "foothills"], ["lodge", "foothills"]], 1):
        failures.add({"type": "turn", "turn": turn, "referee": {"path": [[place, 1, 1] for place in places]}})
    assert (failures.turn, failures.failure) == (3, "Entered lodge.")


@pytest.mark.slow
def test_a_turn_of_a_run_or_a_state_gives_every_seed_one_start(vharness, suite, play):
    Path("short.yaml").write_text("extends: blank-page-v1\nhandoff_every: 3\n")
    vharness("run", "--seed", 41, "--max-turns", 4, "--protocol", "short.yaml", "--out", "parent")
    notes = list(Run(Path("parent")).events("notes"))[-1]["text"]
    runs = play("start: {run: parent, turn: 4, inherit: true}\ngoal: starter\nmax_turns: 1\n", seeds=2)
    assert [next(run.events("notes"))["text"] for run in runs] == [notes] * 2

    state = "parent/checkpoints/turn-0000003.state"
    file = suite(rom="errand", protocol=None, state=state, seeds=2, max_turns=1, goal="starter")
    runs += [Run(Path(run["run"])) for run in vharness.json("suite", file, "--out", "logs/state")["runs"]]
    assert {run.manifest["rom"]["sha256"] for run in runs} == {Run(Path("parent")).manifest["rom"]["sha256"]}
    assert [group["arms"][0]["runs"] for group in vharness.json("report", "logs")["groups"]] == [2, 2]
    file = suite(rom="errand", protocol=None, state=state, goal="left_home")
    assert "already reached" in vharness("suite", file, "--out", "other", status=2).stderr


@pytest.mark.slow
def test_a_scenario_from_a_run_is_labelled_with_that_runs_world(vharness, play):
    vharness("run", "--seed", 5, "--max-turns", 1, "--out", "parent")
    (run,) = play("start: {run: parent, turn: 1}\ngoal: starter\nmax_turns: 1\n", seeds=[1])
    assert vharness.json("show", run.folder)["seed"] == 5
    assert vharness.json("score", run.folder)["par"] == 851
