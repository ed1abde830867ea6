"""What the commands show: check, the display, show and runs; and plug-ins."""

import ast
import os
import pty
import random
import subprocess
import sys
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image

from harness.session.check import CARD_BUTTONS
from tests.servers import Fail, Say, Usage, press
from tests.session.support import REPOSITORY, VHARNESS, events, quick, script

ON_THE_CARD = random.Random(0).sample(CARD_BUTTONS, 4)
CHECK = ["check", "--config", "kimi-k3.yaml"]


def test_check_passes_a_model_that_reads_the_card(vharness, kimi):
    kimi.play([Say(calls=[press(*ON_THE_CARD)], usage=Usage(800, 200))] * 2)
    model = vharness.json(*CHECK)["model"]
    assert model["sees_picture"] and model["calls_tools"] and kimi.count == 2
    assert model["cost_usd"] == pytest.approx(kimi.bill.usd)
    forecast = model["forecast"]
    assert forecast["turns"] == 2000 and forecast["hours"] > 0
    assert 10 < forecast["cached_usd"] < 50 < forecast["uncached_usd"]
    assert ", ".join(ON_THE_CARD) not in str(kimi.requests[0].body) and list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("answers", "said"),
    [
        ([Say(calls=[press("start")])], "Sees the picture  NO"),
        ([Say("It says " + ", then ".join(ON_THE_CARD)), Say("Hm.")], "yes\nCalls tools       NO"),
        ([Fail(401, "Bad key.")], "NO ANSWER"),
        ([Say(calls=[press(*ON_THE_CARD)]), Fail(413, "History refused.")], "History refused."),
    ],
)
def test_check_says_what_is_wrong(vharness, kimi, answers, said):
    kimi.play(answers)
    assert said in vharness(*CHECK, status=1).stdout
    assert kimi.count <= 2


@pytest.mark.slow
def test_check_draws_a_cartridge_without_a_key_and_shows_its_readings(vharness):
    cartridge = vharness.json("check", "--rom", "errand")["cartridge"]
    assert cartridge["different_screens"] > 5 and cartridge["readings"][-1]["place"]
    assert Image.open(cartridge["sheet"]).width > 1000


def test_piped_progress_is_plain_lines(vharness, kimi):
    result = vharness("run", "--config", "kimi-k3.yaml", *quick(), "--max-turns", 2)
    for label in (
        "kimi-k3.yaml",
        "testcard-gb",
        "unfrozen",
        "quick.yaml",
        "Forecast  about $",
        "Cap       2 turns",
    ):
        assert label in result.stderr
    first = next(line for line in result.stderr.splitlines() if line.startswith("turn 1/2"))
    assert all(word in first for word in ("notes", "cost $", "cache", "left")) and "\x1b" not in result.output
    (run,) = vharness.json("runs")
    assert run["run"] in result.stdout and vharness.json("show", Path(run["run"]).name) == run


def test_ledger_gets_a_bounded_protocol_unless_one_is_named(vharness):
    flags = ["run", "--model", "random", "--rom", "ledger-2", "--max-turns", 1]
    assert "played under bounded-v2" in vharness(*flags, "--out", "a").stderr
    vharness(*flags, "--protocol", "blank-page-v1", "--out", "b")
    assert [run["protocol"] for run in vharness.json("runs", ".")] == ["bounded-v2", "blank-page-v1"]


def at_a_terminal(*arguments, typed=b""):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen(
        [VHARNESS, *arguments], stdin=theirs, stdout=theirs, stderr=theirs, env=environment
    ) as run:
        os.close(theirs)
        os.write(ours, typed)
        shown = b""
        try:
            while chunk := os.read(ours, 65536):
                shown += chunk
        except OSError:  # how Linux says that the other end has closed
            pass
    os.close(ours)
    return run.returncode, shown.decode()


@pytest.mark.slow
def test_the_live_panel_shows_a_models_text_as_text(vharness):
    turn = {"buttons": ["up", "up"], "text": "[bold]x[/nope] \x1b]0;title\x07"}
    status, shown = at_a_terminal("run", *script(turn), *quick(), "--max-turns", "1")
    assert status == 0 and "up×2" in shown and "[bold]x[/nope]" in shown and "\x1b]0;" not in shown


@pytest.mark.slow
def test_a_terminal_is_asked_before_money_goes_on_the_default_game(vharness, kimi):
    status, shown = at_a_terminal("run", "--config", "kimi-k3.yaml", typed=b"n\n")
    assert (status, kimi.count) == (1, 0) and "No ROM was named" in shown and not Path("logs").exists()


def test_runs_that_start_in_the_same_second_get_folders_of_their_own(vharness, monkeypatch):
    monkeypatch.setattr("harness.session.start.datetime", SimpleNamespace(now=lambda: datetime(2027, 1, 2)))
    for _ in range(2):
        vharness("run", "--model", "random", *quick(), "--max-turns", 1)
    assert len(list(Path("logs").glob("20270102-000000-random-*/run.json"))) == 2


def test_one_damaged_run_does_not_hide_the_others(vharness):
    for name in ("a", "b"):
        vharness("run", *script(["a"]), *quick(), "--max-turns", 1, "--out", f"logs/{name}")
    Path("logs/a/events.jsonl").write_text("oops\n")
    assert [run["status"] for run in vharness.json("runs")] == ["damaged", "stopped"]


@pytest.mark.slow
@pytest.mark.parametrize("command", [["--help"], ["show", "r"], ["runs", "."]])
def test_readers_import_neither_the_loop_nor_anything_heavy(vharness, command):
    vharness("run", *script(["a"]), *quick(), "--max-turns", 1, "--out", "r")
    code = f"import sys, harness.cli as cli; cli.main({command}, standalone_mode=False); print(*sys.modules)"
    imported = subprocess.run(
        [sys.executable, "-P", "-c", code], capture_output=True, text=True, check=True
    ).stdout
    assert not {"agent", "tools", "prompts", "litellm", "pyboy", "pydantic", "PIL", "numpy"} & set(
        imported.splitlines()[-1].split()
    )


PLUG_IN = """
from agent import Reply

class Player:
    def __init__(self, setup):
        assert setup.private_game is None
        self.button = setup.config.model.partition(":")[2]

    def reply(self, request):
        if request.turn == 3:
            raise ValueError("out of ideas")
        return Reply("\\ud800", [{"id": "1", "name": "press_buttons", "arguments": f'["{self.button}"]'}])
"""


def test_a_plug_in_is_found_by_entry_point_and_its_crash_loses_nothing(vharness, tmp_path, monkeypatch):
    Path("my_player.py").write_text(PLUG_IN)
    Path("my_player-1.dist-info").mkdir()
    Path("my_player-1.dist-info/METADATA").write_text("Name: my-player\nVersion: 1\n")
    Path("my_player-1.dist-info/entry_points.txt").write_text(
        "[vharness.backends]\nmine = my_player:Player\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert "out of ideas" in vharness("run", "--model", "mine:left", *quick(), "--out", "r", status=1).stderr
    assert [event["buttons"] for event in events("r", "turn")] == [["left"], ["left"]]
    summary = vharness.json("show", "r")
    assert (summary["player"], summary["cost_usd"]) == ("plug-in", None)
    vharness("verify", "r")


@pytest.mark.parametrize(
    ("name", "below"), [("agent", {"tools", "prompts"}), ("tools", {"prompts"}), ("prompts", set())]
)
def test_the_experiment_imports_only_itself_the_standard_library_and_pillow(name, below):
    nodes = list(ast.walk(ast.parse((REPOSITORY / f"{name}.py").read_text(encoding="utf-8"))))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    assert {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"PIL"} == below
