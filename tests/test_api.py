"""vharness from Python."""

import csv
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy
import pytest

import harness
from harness.cli.display import LiveStatus
from harness.lab.export.tables import TABLES, write_tables
from tests.session.support import REPOSITORY, events, quick, quick_protocol

PLAYER = """
from pathlib import Path
Path("imported").touch()

def play(screen, notes):
    return ["right"], notes + "x"

class Counter:
    def __call__(self, screen, notes):
        return "a"
"""


@pytest.fixture
def settings(vharness):
    return {"rom": "testcard-gb", "protocol": quick_protocol()}


def counting(screen, notes):
    assert screen.size == (480, 432)
    return ["up", "a"], f"={int(notes[1:] or 0) + 1}"


@pytest.mark.slow
def test_a_function_plays_resumes_forks_and_verifies(vharness, settings):
    run = harness.run(model=counting, max_turns=2, out="logs/r", **settings)
    assert run.summary() == vharness.json("show", "logs/r") == harness.open_run("logs/r").summary()
    assert (run.summary()["player"], run.summary()["model"]) == ("plug-in", "python:counting")
    assert "harness.resume" in vharness("resume", "r", status=2).stderr
    harness.resume(run, model=counting, max_turns=5)
    assert [row["text"] for row in run.table("notes")] == ["=1", "=2", "=3", "=4", "=5"]
    assert (run.notes(3), run.screen(3).size) == ("=2", (480, 432))
    fork = harness.fork(run, 4, model=counting, max_turns=1, out=Path("logs/f"))
    assert fork.table("notes")[-1]["text"] == "=5"
    assert harness.verify("logs/r").turns == 5


@pytest.mark.parametrize(
    ("answer", "buttons", "notes"),
    [
        (["a", "b"], "a b", 0),
        (("UP", "B"), "up b", 0),
        ("a", "a", 0),
        (("a", "Hi"), "a", 1),
        ((["a"], None), "a", 0),
    ],
)
def test_each_way_to_answer(settings, answer, buttons, notes):
    run = harness.run(model=lambda screen, notes="": answer, max_turns=numpy.int64(1), **settings)
    assert (run.table("turns")[0]["buttons"], len(run.table("notes"))) == (buttons, notes)


def backend(reply):
    return lambda setup: SimpleNamespace(reply=reply)


def test_a_backend_that_edits_its_request_leaves_a_run_that_verifies(settings):
    def reply(request):
        request.messages[-1]["content"].pop()
        return harness.Reply("Hm.")

    assert harness.verify(harness.run(model=backend(reply), max_turns=2, **settings)).turns == 2


@pytest.mark.parametrize("cost", [float("nan"), -1])
def test_a_cost_that_no_cap_could_stop_is_unknown(settings, cost):
    player = backend(lambda request: harness.Reply("Hm.", receipt={"cost_usd": cost}))
    summary = harness.run(model=player, max_cost=1, **settings).summary()
    assert (summary["stop_reason"], summary["cost_usd"]) == ("cost_unknown", None)


@pytest.mark.parametrize(
    ("player", "said"),
    [
        (lambda screen, notes: None, "Return buttons"),
        (lambda screen, notes: 1 / 0, "test_api.py, line"),
        (backend(lambda request: "a"), "must return a harness.Reply"),
    ],
)
def test_a_faulty_player_stops_the_run_and_is_pointed_out(settings, capsys, player, said):
    assert harness.run(model=player, **settings).summary()["stop_reason"] == "error"
    assert said in capsys.readouterr().err


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: harness.run(max_turn=3), "Did you mean max_turns"),
        (lambda: harness.run(counting), "model=player"),
        (
            lambda: harness.open_run(REPOSITORY / "tests/session/format-1").events("turns"),
            "Did you mean turn",
        ),
        (lambda: harness.run(model=lambda a, b, c: 0), "is not a player"),
        (lambda: harness.run(model="nowhere.py:play"), "There is no Python file"),
        (lambda: harness.run(model="no.such:play"), "No module named"),
        (lambda: harness.table("turn", "."), "There are no runs|Did you mean turns"),
        (lambda: harness.open_run("nowhere"), "There is no run"),
    ],
)
def test_bad_input_names_the_fix_and_writes_nothing(vharness, call, said):
    with pytest.raises(harness.BadInput, match=said):
        call()
    assert list(Path().iterdir()) == []


def test_tables_are_flat_over_runs_and_folders_and_their_csv_is_inert(vharness, settings):
    run = harness.run(model=counting, max_turns=4, out="logs/a", **settings)
    harness.run(max_turns=5, out="logs/deep/b")
    tables = {name: harness.table(name, "logs", [run]) for name in TABLES}
    assert {name: len(rows) for name, rows in tables.items() if name not in ("notes", "milestones")} == {
        "runs": 2, "turns": 9, "calls": 10, "handoffs": 1
    }  # fmt: skip
    assert tables["milestones"][0]["milestone"] == "left_home"
    for rows in tables.values():
        assert len({tuple(row) for row in rows}) == 1
        assert all(isinstance(value, str | int | float | None) for row in rows for value in row.values())
    write_tables(run, Path("csv"))
    with Path("csv/notes.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["text"] == "'=1"


@pytest.mark.slow
def test_the_readers_give_what_their_commands_print(vharness):
    run = harness.run(max_turns=4, out="logs/r")
    assert harness.score(run, replay=True) == vharness.json("score", "logs/r", "--replay")
    assert json.loads(json.dumps(harness.memory("logs"))) == vharness.json("memory", "logs")
    assert (
        json.loads(json.dumps(harness.report("logs")))["groups"] == vharness.json("report", "logs")["groups"]
    )
    assert harness.suite("demo.yaml", dry_run=True, seeds=2)["can_reach_verdict"] is False
    assert harness.whatif(run, 2, add="A line.", fresh=True, dry_run=True)["can_reach_verdict"]
    vharness("notes", "export", "logs/r", "versions")
    (imported,) = harness.import_runs("versions", "imported")
    assert len(imported.table("notes")) == len(run.table("notes"))
    assert imported.table("runs")[0]["cost_usd"] is None
    for command in (["verify"], ["resume"], ["fork", "--turn", 1]):
        assert "was imported" in vharness(*command, "imported", status=2).stderr
    assert "None" not in vharness("runs", ".").stdout + vharness("show", "imported").stdout


@pytest.mark.slow
@pytest.mark.parametrize("spec", ["mine.py:play", "mine:play", "mine.py:Counter"])
def test_a_named_player_is_loaded_by_playing_and_never_by_reading(vharness, monkeypatch, spec):
    Path("mine.py").write_text(PLAYER)
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    vharness("run", "--model", spec, *quick(), "--max-turns", 2, "--out", "logs/r")
    assert f"{spec} (a plug-in)" in vharness("show", "r").stdout
    Path("imported").unlink()
    sys.modules.pop("mine", None)
    for command in (["verify"], ["score", "--replay"], ["notes", "log"]):
        vharness(*command, "r")
    vharness("export", "r", "copy.gif")
    assert not Path("imported").exists()
    vharness("resume", "r", "--max-turns", 3)
    vharness("fork", "r", "--turn", 1, "--max-turns", 1)
    assert Path("imported").exists()
    assert len(events("r", "turn")) == 3
    sys.modules.pop("mine", None)


def test_a_config_finds_a_players_file_that_has_moved(vharness):
    Path("old").mkdir()
    Path("old/mine.py").write_text(PLAYER)
    vharness("run", "--model", "old/mine.py:play", *quick(), "--max-turns", 1, "--out", "r")
    Path("old").rename("new")
    Path("c.yaml").write_text("model: new/mine.py:play")
    assert "new/mine.py:play" in vharness("resume", "r", "--config", "c.yaml", status=2).stderr
    vharness("resume", "r", "--config", "c.yaml", "--trust", "--max-turns", 2)
    assert len(events("r", "turn")) == 2


def test_a_named_player_has_its_own_neighbours_whatever_they_are_called(vharness):
    Path("tools.py").write_text("FIRST = 'up'")
    Path("later_on.py").write_text("SECOND = 'a'")
    Path("agent.py").write_text(
        "from tools import FIRST\ndef play(screen, notes):\n"
        "    from later_on import SECOND\n    return FIRST, SECOND"
    )
    for out, spec in enumerate(["agent.py:play", "agent:play"]):
        vharness("run", "--model", spec, *quick(), "--max-turns", 1, "--out", out)
        assert events(str(out), "turn")[0]["buttons"] == ["up", "a"]
    assert hasattr(sys.modules["agent"], "hand_off")


def test_verify_loads_no_emulator_core_that_a_run_names(vharness):
    vharness("run", "--model", "random", *quick(), "--rom", "testcard-gba", "--max-turns", 1, "--out", "r")
    manifest = json.loads(Path("r/run.json").read_text())
    manifest["config"]["gba_core"] = "r/theirs.so"
    Path("r/run.json").write_text(json.dumps(manifest))
    assert "--gba-core" in vharness("verify", "r", status=2).stderr


@pytest.mark.slow
def test_it_loads_lazily_and_works_beside_a_users_own_root_files(vharness):
    for name in ("agent", "tools", "prompts"):
        Path(f"{name}.py").write_text("THEIRS = True\n")
    program = """
import sys, tools, harness
assert len(harness.__all__) <= 40 and not {"pydantic", "PIL", "click"} & set(sys.modules)
harness.open_run, harness.table
assert not {"pyboy", "litellm", "pydantic", "harness.session"} & set(sys.modules)
run = harness.run(model="random", rom="testcard-gb", protocol="blank-page-v1", max_turns=1)
assert run.summary()["protocol"] == "blank-page-v1"
assert all(getattr(harness, name) for name in harness.__all__)
import agent, prompts
assert sys.modules["tools"] is tools and tools.THEIRS and agent.THEIRS and prompts.THEIRS
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_help_imports_no_command_and_show_imports_no_player(vharness):
    program = f"""
import sys
from harness.cli import main
main(["--help"], standalone_mode=False)
assert not [name for name in sys.modules if name.startswith("harness.cli.")]
main(["show", {str(REPOSITORY / "tests/session/format-1")!r}], standalone_mode=False)
assert not {{"pyboy", "litellm", "pydantic", "harness.session"}} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_terminal_gets_a_live_panel_and_a_pipe_gets_lines(monkeypatch, capsys):
    def show():
        with LiveStatus() as status:
            status.update(lambda: "panel", "line")
            status.say("[bold]\x1b[2Jnews")
        return capsys.readouterr().err

    assert show() == "line\n[bold]\\x1b[2Jnews\n"
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    shown = show()
    assert "panel" in shown and "[bold]\\x1b[2Jnews" in shown and "line" not in shown
