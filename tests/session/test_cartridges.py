"""A run's patch and clock, from its start to its resume, fork and verify."""

import hashlib
import json
from pathlib import Path

import pytest

from harness.bundled import PACKAGE
from tests.session.support import quick_protocol

CARD = (PACKAGE / "consoles/roms/testcard-gb.gb").read_bytes()


def ips(value):
    return b"PATCH" + (len(CARD) - 1).to_bytes(3) + b"\0\1" + bytes([value]) + b"EOF"


def play(vharness, *flags):
    Path("roms").mkdir(exist_ok=True)
    Path("roms/game.gb").write_bytes(CARD)
    common = ["--model", "random", "--rom", "roms/game.gb", "--protocol", quick_protocol(), "--max-turns", 2]
    return vharness("run", *common, *flags, "--out", "r")


@pytest.mark.slow
def test_a_patched_game_is_known_by_its_patched_bytes_and_its_patch_is_found_again(vharness):
    Path("fan.ips").write_bytes(ips(7))
    assert "game.gb with fan.ips" in play(vharness, "--patch", "fan.ips").stderr
    rom = json.loads(Path("r/run.json").read_text())["rom"]
    assert rom["sha256"] == rom["identity"] == hashlib.sha256(CARD[:-1] + b"\7").hexdigest()
    assert Path("roms/game.gb").read_bytes() == CARD
    vharness("resume", "r", "--max-turns", 3)
    Path("fan.ips").rename("roms/fan.ips")
    vharness("verify", "r")
    Path("roms/fan.ips").rename("moved.ips")
    Path("fan.ips").write_bytes(ips(8))
    assert "--patch" in vharness("verify", "r", status=2).stderr
    vharness("resume", "r", "--patch", "moved.ips", "--max-turns", 4)
    vharness("fork", "r", "--turn", 4, "--max-turns", 1, "--out", "f")
    assert [vharness.json("verify", run)["turns"] for run in "rf"] == [4, 1]


def test_a_patch_beside_the_rom_is_pointed_out_and_cannot_join_a_run_later(vharness):
    Path("roms").mkdir()
    Path("roms/game.ips").write_bytes(ips(7))
    assert "--patch" in play(vharness).stderr
    assert json.loads(Path("r/run.json").read_text())["rom"]["sha256"] == hashlib.sha256(CARD).hexdigest()
    assert "another game" in vharness("resume", "r", "--patch", "roms/game.ips", status=2).stderr


def test_a_run_that_records_no_clock_goes_on_with_a_stopped_one(vharness):
    play(vharness, "--clock", "Stopped")
    manifest = json.loads(Path("r/run.json").read_text())
    assert manifest["config"].pop("clock") == "stopped" and manifest["rom"].pop("has_clock")
    Path("r/run.json").write_text(json.dumps(manifest))
    vharness("resume", "r", "--max-turns", 3)
    vharness("fork", "r", "--turn", 3, "--max-turns", 1, "--out", "f")
    assert json.loads(Path("f/run.json").read_text())["config"]["clock"] == "stopped"
    assert '"clock"' not in Path("r/events.jsonl").read_text()
    vharness("verify", "r")
