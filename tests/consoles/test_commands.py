"""Hangs, clocks and other programs' files, as a user meets them."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness.consoles.gba import GameBoyAdvance
from harness.runlog.run import open_run
from tests.consoles.cards import GB, patched, rzip
from tests.consoles.programs import clock_reader, overflow_counter
from tests.session.support import events, quick_protocol, script

# Once A is down it meets an illegal opcode, on which PyBoy spins.
HANGS_ON_A = patched(GB, {0x150: bytes.fromhex("3e10 e000 f000 1f 38f7 d3")})
WITH_LIMIT = """
import sys
from harness.cli import main
from harness.consoles import watchdog
watchdog.LIMIT_SECONDS, watchdog.OVERDUE_SECONDS = float(sys.argv.pop(1)), 0.25
main()
"""


def presses(*turns):
    return script(*({"buttons": buttons.split()} for buttons in turns))


def frames(run):
    return [event["frame"] for event in events(run, "turn")]


@pytest.mark.slow
@pytest.mark.parametrize(("limit", "reason"), [(2, "emulator_hung"), (60, "interrupted")])
def test_a_hang_ends_the_process_at_the_limit_or_a_signal_with_a_whole_log(limit, reason, vharness):
    Path("game.gb").write_bytes(HANGS_ON_A.data)
    arguments = [
        "run",
        "--rom",
        "game.gb",
        "--protocol",
        quick_protocol(),
        *presses("up", "a"),
        "--out",
        "run",
    ]
    command = [sys.executable, "-c", WITH_LIMIT, str(limit), *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        if reason == "interrupted":
            next(line for line in process.stdout if line.startswith("turn 1"))
            while len(events("run", "reply")) < 2:
                assert process.poll() is None
                time.sleep(0.02)
            process.send_signal(signal.SIGTERM)
        output = process.stdout.read()
    assert process.returncode > 0 and "Traceback" not in output
    assert (events("run")[-1]["reason"], events("run")[-1]["turn"]) == (reason, 1)
    assert vharness.json("verify", "run")["turns"] == 1


@pytest.mark.slow
@pytest.mark.parametrize("cartridge", [GB, clock_reader()], ids=["gb", "gba"])
def test_unbroken_resumed_forked_and_verified_runs_see_the_same_seconds(cartridge, vharness):
    Path("game.rom").write_bytes(cartridge.data)
    protocol = quick_protocol(handoff_every=2, boot_frames=100)
    game = ["--rom", "game.rom", "--protocol", protocol, *presses(*["wait a"] * 3)]
    vharness("run", *game, "--max-turns", 3, "--out", "unbroken")
    vharness("run", *game, "--max-turns", 2, "--out", "resumed")
    vharness("resume", "resumed", "--max-turns", 3)
    vharness("fork", "unbroken", "--turn", 1, "--max-turns", 2, "--out", "forked")
    vharness("verify", "resumed")
    vharness("run", *game, "--max-turns", 1, "--clock", "stopped", "--out", "stopped")
    assert frames("resumed") == frames("unbroken") == [frames("unbroken")[0], *frames("forked")]
    assert frames("stopped")[0] != frames("unbroken")[0]


def test_a_packed_and_padded_save_starts_the_same_game_as_the_plain_one(vharness):
    save = b"\x03" + bytes(8191)
    for name, data in {"plain": save, "packed": rzip(save.ljust(131072, b"\xff"))}.items():
        Path("game.sav").write_bytes(data)
        game = ["--rom", "testcard-gb", "--protocol", quick_protocol(), "--save", "game.sav"]
        vharness("run", *game, *presses("start"), "--max-turns", 1, "--out", name)
    assert open_run("packed").manifest["start"] == open_run("plain").manifest["start"]
    assert frames("packed") == frames("plain")


@pytest.mark.slow
def test_a_run_keeps_cascaded_timers_and_one_from_the_first_release_still_verifies(vharness, monkeypatch):
    Path("game.gba").write_bytes(overflow_counter().data)
    Path("quick.yaml").write_text("extends: blank-page-v1\nfixed_wait: 8\nboot_frames: 12\n")
    played = ("run", "--rom", "game.gba", "--model", "random", "--protocol", "quick.yaml", "--max-turns", 3)
    vharness(*played, "--out", "new")
    with monkeypatch.context() as released:
        released.setattr(GameBoyAdvance, "keeps_timers", False)
        vharness(*played, "--out", "old")
    manifest = json.loads(Path("old/run.json").read_bytes())
    del manifest["keeps_timers"]
    Path("old/run.json").write_text(json.dumps(manifest))
    new, old = ([turn["frame"] for turn in open_run(run).events("turn")] for run in ("new", "old"))
    assert new != old
    for run in ("new", "old"):
        vharness("verify", run)
