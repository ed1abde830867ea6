"""What a suite from somebody else can do unasked, what it may spend, and which folders it may take."""

import json
import os
from pathlib import Path

import pytest

import harness
from harness.lab.suites import runner
from harness.runlog.run import Run
from tests.servers import Say, Usage, press

pytestmark = [pytest.mark.usefixtures("threads"), pytest.mark.slow]
PLAYER = "import pathlib\npathlib.Path('loaded').touch()\ndef play(screen, notes):\n    return ['a']\n"


def test_all_that_a_suite_asks_for_is_listed_before_anything_happens(vharness, monkeypatch):
    monkeypatch.setenv("MOONSHOT_API_KEY", "a-key-0123456789")
    Path("theirs").mkdir()
    for name in ("player", "referee", "notebook"):
        Path(f"theirs/{name}.py").write_text(PLAYER)
    for name in ("first.txt", "second.txt", "theirs/own.txt"):
        Path(name).write_text("Private.")
    Path("theirs/start.yaml").write_text("notes: ../first.txt\ngoal: starter\nmax_turns: 1\n")
    keys = {
        "models": ["player.py:play", {"model": "moonshot/kimi-k3", "api_base": "https://gateway.invalid"}],
        "game": "referee.py:play",
        "protocol": {"notebook": "notebook.py:play"},
        "scenarios": ["start.yaml"],
        "edits": {"outside": {"handoff": "../second.txt"}, "inside": {"notes": "own.txt"}},
    }
    Path("theirs/suite.yaml").write_text(json.dumps(keys))
    told = vharness("suite", "theirs/suite.yaml", "--dry-run", status=2).stderr
    asked = [line for line in told.splitlines() if line.startswith("  - ")]
    named = ["first.txt", "second.txt", "player.py", "referee.py", "notebook.py", "MOONSHOT_API_KEY"]
    assert sorted(name for name in named for line in asked if name in line) == sorted(named)
    assert len(asked) == len(named)
    assert not Path("loaded").exists()
    assert not Path("logs").exists()


def test_a_config_beside_private_notes_does_not_open_them_to_a_suite(vharness):
    Path("theirs").mkdir()
    Path("mine.yaml").write_text("model: random\nrom: testcard-gb\nnotes: mine.txt\n")
    Path("mine.txt").write_text("Mine.")
    Path("diary.txt").write_text("Private.")
    Path("theirs/suite.yaml").write_text("max_turns: 1\n")
    vharness("suite", "theirs/suite.yaml", "--config", "mine.yaml", "--dry-run")
    Path("theirs/suite.yaml").write_text("max_turns: 1\nnotes: ../diary.txt\n")
    assert "diary.txt" in vharness("suite", "theirs/suite.yaml", "--config", "mine.yaml", status=2).stderr


def test_an_approval_is_remembered_and_reaches_a_worker_that_has_none(vharness, suite, monkeypatch):
    Path("player.py").write_text(PLAYER)
    file, home = suite(models=["player.py:play"]), os.environ["VHARNESS_HOME"]
    vharness("suite", file, status=2)
    with monkeypatch.context() as patch:
        patch.setattr(runner.SuiteMonitor, "planned", lambda *_: patch.setenv("VHARNESS_HOME", home + "-2"))
        assert harness.suite(file, trust=True)["runs"][0]["status"] == "finished"
    assert vharness.json("suite", file, "--max-turns", 3)["runs"][0]["turns"] == 3


def test_a_player_named_in_a_flag_needs_no_approval_and_one_in_a_received_run_does(
    vharness, suite, monkeypatch
):
    Path("player.py").write_text(PLAYER)
    (run,) = vharness.json("suite", suite(), "--model", "player.py:play")["runs"]
    monkeypatch.setenv("VHARNESS_HOME", str(Path("another-user").absolute()))
    command = ["whatif", run["run"], "--turn", 0, "--add", "A line.", "--dry-run"]
    assert "run the code of the player" in vharness(*command, status=2).stderr
    vharness(*command, "--trust")


@pytest.mark.parametrize("when", ["", "def play(screen, notes): "], ids=["loading", "playing"])
def test_a_plug_in_that_exits_with_a_key_from_a_dot_env_file_does_not_print_it(vharness, suite, when):
    Path(".env").write_text("MY_KEY=0123456789abcdefghij\n")
    Path("player.py").write_text(f"import os, sys\n{when}sys.exit('Bad ' + os.environ['MY_KEY'])\n")
    told = vharness("suite", suite(), "--model", "player.py:play", status=1 if when else 2).output
    assert "Bad [secret]" in told and "abcdefghij" not in told


def test_a_priced_suite_has_a_total_cap_and_its_runs_have_none(vharness, suite, server):
    server.play(lambda seen: Say(calls=[press("a")], usage=Usage(1000, 200_000)))  # $3 a call
    file = suite(models=[server.config | {"prices": {"input": 0.001, "output": 15}}], seeds=2, max_turns=9)
    result = vharness("suite", file, "--jobs", 1, "--json")
    ending = json.loads(result.stdout)
    assert "$5.00 in all, by default" in result.stderr
    assert (ending["stopped_by"], ending["max_total_cost"], server.count) == ("max_total_cost", 5, 2)
    assert (vharness.json("suite", file)["stopped_by"], server.count) == ("max_total_cost", 2)
    result = vharness("suite", file, "--max-total-cost", "none", "--json")
    assert result.stderr.count("New forecast") == 1
    runs = json.loads(result.stdout)["runs"]
    assert [(run["turns"], Run(run["run"]).config()["max_cost"]) for run in runs] == [(9, None)] * 2


def test_the_default_cap_is_the_forecast_with_no_cache(vharness, suite):
    def forecast(**keys):
        return vharness.json("suite", suite(**{"models": ["kimi-k3"], "max_turns": 500} | keys), "--dry-run")

    plan = forecast(seeds=3)
    assert plan["max_total_cost"] == pytest.approx(plan["forecast"]["uncached_cost_usd"], abs=0.01)
    for keys in ({"max_total_cost": "none"}, {"max_cost": 3}, {"models": ["random"]}):
        assert forecast(**keys)["max_total_cost"] is None


def test_the_default_cap_does_not_stop_a_model_with_no_price(vharness, suite, server):
    (run,) = vharness.json("suite", suite(models=[server.config]))["runs"]
    assert (run["status"], run["cost_usd"]) == ("finished", None)


def test_a_folder_that_is_not_a_suites_is_left_alone(vharness, suite, monkeypatch):
    Path("mine").mkdir()
    Path("mine/thesis.txt").touch()
    assert "not empty" in vharness("suite", suite(), "--out", "mine", status=2).stderr
    assert [path.name for path in Path("mine").iterdir()] == ["thesis.txt"]

    def run_first(*arguments):
        harness.run(model="random", rom="testcard-gb", max_turns=1, out="taken")

    monkeypatch.setattr(runner.SuiteMonitor, "ready", run_first)
    with pytest.raises(harness.BadInput, match="already holds a run"):
        harness.suite(suite(), out="taken")


def test_a_suite_goes_on_whose_first_release_stored_a_header(vharness, suite, server):
    def with_header(value):
        return suite(models=[server.config | {"params": {"extra_headers": {"X-Route": value}}}])

    (run,) = vharness.json("suite", with_header("route-0123456789"), "--max-turns", 1)["runs"]
    path = Path(run["run"], "run.json")
    assert "route-0123456789" not in path.read_text()
    assert "a different `params`" in vharness("suite", with_header("another-route"), status=2).stderr
    manifest = json.loads(path.read_text())
    for settings in (manifest["config"], manifest["suite"]["settings"]):
        settings["params"]["extra_headers"]["X-Route"] = "route-0123456789"
    path.write_text(json.dumps(manifest))
    assert vharness.json("suite", with_header("route-0123456789"))["runs"][0]["turns"] == 2
