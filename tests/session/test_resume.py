"""A run survives whatever stops it, and then goes on as an unbroken one would."""

import errno
import json
import os
import shutil
import signal
import subprocess
import threading
import time
from dataclasses import replace
from pathlib import Path

import pytest

from harness.consoles.cartridge import builtin_cartridge
from harness.runlog import writer
from harness.session import limits
from tests.servers import Fail, Say, Usage, autoplay, press
from tests.session.support import (
    VHARNESS,
    contents,
    edit_log,
    events,
    quick,
    quick_protocol,
    story,
    write_yaml,
)

RANDOM = ["--model", "random"]


def log_of(run):
    return Path(run) / "events.jsonl"


@pytest.mark.slow
def test_a_log_cut_anywhere_resumes_to_the_same_run(vharness, kimi):
    kimi.play(lambda seen: replace(autoplay(seen), usage=Usage(900, 50)))
    vharness("run", "--config", "kimi-k3", *quick(handoff_every=2), "--max-turns", 3, "--out", "whole")
    lines = log_of("whole").read_bytes().splitlines(keepends=True)
    unbroken = [request.body for request in kimi.requests]
    for cut in range(1, len(lines)):
        shutil.copytree("whole", f"cut{cut}")
        log_of(f"cut{cut}").write_bytes(b"".join(lines[:cut]) + lines[cut][:25])
        logged = len(events(f"cut{cut}", "reply"))
        kimi.requests.clear()
        vharness("resume", f"cut{cut}")
        assert [request.body for request in kimi.requests] == unbroken[logged:]
        assert story(f"cut{cut}") == story("whole")


@pytest.mark.slow
@pytest.mark.parametrize("rom", ["testcard-gb", "testcard-gba"])
def test_fifty_kills(vharness, rom):
    flags = [*RANDOM, "--rom", rom, "--protocol", quick_protocol(fixed_wait=4, hold_frames=4)]
    vharness("run", *flags, "--max-turns", 1, "--out", "killed")
    victim = subprocess.run(
        [Path(VHARNESS).with_name("python"), "-P", Path(__file__).with_name("killer.py"), "killed", "50"],
        capture_output=True,
        text=True,
    )
    assert victim.stdout.split() == ["killed"] * 50, victim.stderr
    turns = vharness.json("show", "killed")["turns"] + 2
    vharness("resume", "killed", "--max-turns", turns)
    vharness("run", *flags, "--max-turns", turns, "--out", "whole")
    assert turns > 20 and story("killed") == story("whole")
    assert vharness.json("verify", "killed")["last_frame"] == vharness.json("show", "whole")["last_frame"]


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_real_process_cleanly(vharness, number):
    with subprocess.Popen(
        [VHARNESS, "run", *RANDOM, *quick(), "--out", "r"], stderr=subprocess.PIPE, text=True
    ) as run:
        next(line for line in run.stderr if line.startswith("turn 2"))
        assert vharness.json("show", "r")["status"] == "playing"
        assert "Another process" in vharness("resume", "r", status=2).stderr
        run.send_signal(number)
        said = run.stderr.read()
    assert run.returncode == 1 and "vharness resume r" in said and "Traceback" not in said
    assert vharness.json("show", "r")["stop_reason"] == "interrupted"


def interrupting(delay):
    def answer(seen):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return Say(calls=[press("a")], delay=delay)

    return answer


def test_ctrl_c_keeps_the_reply_that_is_being_paid_for(vharness, kimi):
    kimi.play(interrupting(delay=0.1))
    vharness("run", "--config", "kimi-k3", *quick(), "--out", "r", status=1)
    summary = vharness.json("show", "r")
    assert (summary["turns"], summary["unanswered_calls"], kimi.count) == (1, 0, 1)


def test_a_call_that_hangs_is_given_up_and_counted(vharness, kimi, monkeypatch):
    monkeypatch.setattr(limits, "GRACE_SECONDS", 0.05)
    kimi.play(interrupting(delay=60))
    vharness("run", "--config", "kimi-k3", *quick(), "--out", "r", status=1)
    summary = vharness.json("show", "r")
    assert (summary["turns"], summary["unanswered_calls"], summary["stop_reason"]) == (0, 1, "interrupted")


def test_a_disk_that_is_nearly_full_stops_the_run_before_it_pays(vharness, kimi, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(writer, "SPARE_BYTES", 10**18)
        vharness("run", "--config", "kimi-k3", *quick(), "--max-turns", 2, "--out", "r", status=1)
    assert (vharness.json("show", "r")["stop_reason"], kimi.count) == ("disk_full", 0)
    vharness("resume", "r")
    assert vharness.json("verify", "r")["turns"] == 2


def test_a_disk_that_fills_during_a_call_still_takes_the_reply(vharness, kimi, monkeypatch):
    real_write = os.write

    def write(file, data):
        fits = data.startswith(b'{"type":"reply"') and not Path("r", writer.RESERVE).exists()
        if kimi.count and data.startswith(b'{"type":"') and not fits:
            real_write(file, data[:10])
            raise OSError(errno.ENOSPC, "No space left on device")
        return real_write(file, data)

    with monkeypatch.context() as patch:
        patch.setattr(os, "write", write)
        result = vharness("run", "--config", "kimi-k3", *quick(), "--max-turns", 1, "--out", "r", status=1)
    assert "Free some space" in result.stderr
    vharness("resume", "r")
    assert (vharness.json("verify", "r")["turns"], kimi.count) == (1, 1)


@pytest.mark.slow
def test_an_exhausted_balance_and_totals_across_resumes(vharness, kimi):
    reply = Say(calls=[press("a")], usage=Usage(100))
    kimi.play(
        [reply] * 3
        + [Fail(429, "Your account is suspended: insufficient balance", "exceeded_current_quota_error")]
    )
    result = vharness(
        "run", "--config", "kimi-k3", *quick(handoff_every=9), "--max-turns", 4, "--out", "r", status=1
    )
    assert "vharness resume r" in result.stderr
    kimi.play([reply] * 9)
    vharness("resume", "r", "--max-turns", 5)
    vharness("resume", "r")
    summary = vharness.json("show", "r")
    assert (summary["turns"], summary["input_tokens"], summary["max_turns"]) == (5, 500, 5)


@pytest.mark.slow
def test_waiting_is_shown_and_logged_and_the_game_stands_still(vharness, kimi):
    kimi.play([Fail(429, retry_after=0.2)] * 2)
    started = time.monotonic()
    result = vharness("run", "--config", "kimi-k3", *quick(), "--max-turns", 1, "--out", "r")
    assert time.monotonic() - started >= 0.4 and result.stderr.count("Waiting") == 2
    assert [event["seconds"] for event in events("r", "wait")] == [0.2, 0.2]
    vharness("verify", "r")


def test_a_moved_run_finds_its_rom_again_by_hash(vharness):
    data = builtin_cartridge("testcard-gb").data
    Path("口袋 妖怪.gb").write_bytes(data)
    vharness("run", *RANDOM, *quick(), "--rom", "口袋 妖怪.gb", "--max-turns", 4, "--out", "r")
    assert not any(data[:1000] in stored for stored in contents("r").values())
    Path("r").rename("moved")
    Path("口袋 妖怪.gb").rename("renamed.gb")
    Path("other.gb").write_bytes(data[:-1] + b"?")
    assert "--rom" in vharness("resume", "moved", "--max-turns", 5, status=2).stderr
    assert "not the ROM" in vharness("resume", "moved", "--rom", "other.gb", status=2).stderr
    vharness("resume", "moved", "--rom", "renamed.gb", "--max-turns", 5)
    assert vharness.json("verify", "moved")["turns"] == 5


@pytest.mark.slow
@pytest.mark.parametrize("harm", ["deleted", "cut", "flipped", "another run's"])
def test_checkpoints_are_rebuilt(vharness, harm):
    vharness("run", *RANDOM, *quick(), "--max-turns", 9, "--out", "whole")
    vharness("run", *RANDOM, *quick(), "--max-turns", 7, "--out", "r")
    vharness("run", *RANDOM, *quick(), "--max-turns", 7, "--seed", 1, "--out", "other")
    before = contents("r/checkpoints")
    for name, data in before.items():
        Path(name).unlink()
        harmed = {
            "cut": data[: len(data) // 2],
            "flipped": data[:100] + bytes([data[100] ^ 1]) + data[101:],
            "another run's": Path("other/checkpoints", Path(name).name).read_bytes(),
        }
        if harm != "deleted":
            Path(name).write_bytes(harmed[harm])
    assert vharness("resume", "r", "--max-turns", 9).stderr.count("Rebuilt") == 2
    assert story("r") == story("whole")
    assert "Rebuilt" not in vharness("resume", "r", "--max-turns", 10).stderr


@pytest.mark.slow
@pytest.mark.parametrize("command", ["resume", "verify", "show"])
@pytest.mark.parametrize(
    "damage", [b"\0\0\0\0\n", b'{"type":"reply","turn":1,"te\n', b'{"type":"turn"}\n', b"[]\n"]
)
def test_damage_in_the_middle_of_the_log_is_reported_with_its_line(vharness, command, damage):
    vharness("run", *RANDOM, *quick(), "--max-turns", 7, "--out", "r")
    lines = log_of("r").read_bytes().splitlines(keepends=True)
    log_of("r").write_bytes(b"".join([*lines[:6], damage, *lines[7:]]))
    before = log_of("r").read_bytes()
    assert "line 7" in vharness(command, "r", status=1).stderr
    assert log_of("r").read_bytes() == before
    vharness("fork", "r", "--turn", 1, "--max-turns", 1)


def test_an_edit_before_the_last_checkpoint_is_not_passed_over(vharness):
    vharness("run", *RANDOM, *quick(), "--max-turns", 7, "--out", "r")
    line = edit_log("r", {"type": "reply", "turn": 2}, lambda event: event.update(text="I never said this."))
    assert f"line {line}" in vharness("resume", "r", "--max-turns", 9, status=1).stderr


def test_a_run_keeps_its_protocol_when_the_file_changes(vharness):
    vharness("run", *RANDOM, *quick(), "--max-turns", 2, "--out", "r")
    quick_protocol(handoff_every=50)
    vharness("resume", "r", "--max-turns", 4)
    assert vharness.json("show", "r")["handoffs"] == 1


def test_another_emulator_or_model_is_refused(vharness):
    vharness("run", *RANDOM, *quick(), "--max-turns", 1, "--out", "r")
    assert (
        "fork" in vharness("resume", "r", "--config", write_yaml("c.yaml", model="solver"), status=2).stderr
    )
    manifest = json.loads(Path("r/run.json").read_text())
    manifest["versions"]["emulator"] = "pyboy 2.7.0"
    Path("r/run.json").write_text(json.dumps(manifest))
    assert "pyboy 2.7.0" in vharness("resume", "r", status=2).stderr


def test_a_run_stops_before_its_log_is_too_long_to_read(vharness, monkeypatch):
    monkeypatch.setattr(writer, "MAX_LOG_BYTES", writer.SPARE_BYTES + 2000)
    assert "vharness fork" in vharness("run", *RANDOM, *quick(), "--out", "r", status=1).stderr
    vharness("fork", "r", "--turn", 1, "--max-turns", 1)


REFEREE = """
from harness import Adapter, Reading

class Won(Adapter):
    name, version, ladder, goal = "won", 1, {"won": "Won"}, "won"

    def read(self, memory):
        return Reading("map", "Place", 0, 0, None, "world", milestones=frozenset({"won"}))
"""


def test_a_goal_that_is_true_from_the_boot_stops_the_run_only_once_it_is_scored(vharness):
    Path("won.py").write_text(REFEREE)
    vharness("run", *RANDOM, *quick(), "--game", "won.py:Won", "--max-turns", 3, "--out", "r")
    whole = vharness.json("show", "r")
    log_of("r").write_bytes(log_of("r").read_bytes().splitlines(keepends=True)[0])
    vharness("resume", "r")
    for summary in (whole, vharness.json("show", "r")):
        assert (summary["stop_reason"], summary["turns"], summary["milestones"]) == ("goal", 1, {"won": 1})
