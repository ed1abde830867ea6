"""Runs that start from another's turn, or from a notebook, a state or a save."""

import json
import shutil
from pathlib import Path

import pytest

from harness.consoles import open_console
from harness.consoles.cartridge import builtin_cartridge
from tests.session.support import contents, events, quick, quick_protocol, script, sent, texts, write_yaml

TURNS = [{"buttons": ["a"], "notes": f"Notes {n}.", "handoff": f"Handoff {n}."} for n in range(1, 9)]
RANDOM = ["--model", "random"]


@pytest.fixture
def parent(vharness):
    vharness("run", *script(*TURNS), *quick(), "--max-turns", 8, "--out", "parent")
    return "parent"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("turn", "base"), [(0, "blank-page-v1"), (3, "blank-page-v1"), (5, "blank-page-lean-v1")]
)
def test_the_same_model_goes_on_with_the_same_conversation(vharness, kimi, turn, base):
    vharness("run", "--config", "kimi-k3", *quick(extends=base), "--max-turns", 8, "--out", "parent")
    before, original = contents("parent"), [request.body for request in kimi.requests]
    kimi.requests.clear()
    paid = kimi.bill.usd
    vharness("fork", "parent", "--turn", turn, "--max-turns", 8 - turn, "--out", "fork")
    assert [request.body for request in kimi.requests] == original[turn + (turn > 3) :]
    assert sent("fork") == sent("parent")[turn + (turn > 3) :]
    assert contents("parent") == before
    last_frame = vharness.json("show", "parent")["last_frame"]
    shutil.rmtree("parent")
    fork = vharness.json("show", "fork")
    assert (fork["turns"], fork["last_frame"], fork["parent"]["turn"]) == (8 - turn, last_frame, turn)
    assert fork["cost_usd"] == pytest.approx(kimi.bill.usd - paid)
    vharness("resume", "fork", "--max-turns", 9)
    vharness("verify", "fork")


@pytest.mark.parametrize(("turn", "handoff"), [(5, "Handoff 3."), (6, "Handoff 6.")])
@pytest.mark.slow
def test_another_model_opens_from_the_handoff_and_the_notes(vharness, kimi, parent, turn, handoff):
    vharness("fork", parent, "--turn", turn, "--config", "kimi-k3", "--max-turns", 1, "--out", "fork")
    (message,) = kimi.requests[0].messages
    assert handoff in message.text and f"Notes {turn}." in message.text
    assert (
        events("fork", "prompt")[0]["message"]["content"][-1]["frame"]
        == events(parent, "turn")[turn - 1]["frame"]
    )
    assert vharness.json("show", "fork")["notes_versions"] == 0


def test_another_protocol_opens_a_new_conversation(vharness, parent):
    vharness("fork", parent, "--turn", 5, "--protocol", "no-notes-v1", "--max-turns", 1, "--out", "fork")
    (message,) = sent("fork")[0]["messages"]
    assert "Handoff 3." in texts(message) and "Notes" not in texts(message)
    assert vharness.json("show", "fork")["protocol"] == "no-notes-v1"


def test_edited_notes_are_a_rewrite_under_the_same_budget(vharness, parent):
    Path("notes.txt").write_text("町" * 1251, encoding="utf-8")
    assert "1,251 tokens" in vharness("fork", parent, "--turn", 5, "--notes", "notes.txt", status=2).stderr
    Path("notes.txt").write_bytes("Delivered.\r\n已送达\r\n".encode("utf-16"))
    vharness("fork", parent, "--turn", 5, "--notes", "notes.txt", "--max-turns", 1, "--out", "fork")
    messages = sent("fork")[0]["messages"]
    assert len(messages) == 1 and "\nDelivered.\n已送达\n</" in texts(messages[-1])
    assert [event["version"] for event in events("fork", "notes")] == [0, 1, 2]
    vharness("fork", "fork", "--turn", 0, "--max-turns", 1, "--out", "again")
    assert sent("again") == sent("fork")


def test_new_notes_open_a_new_conversation_and_what_the_handoff_still_holds_is_shown(vharness):
    old = {
        "notes": "The ledge is a dead end.\nBuy potions.",
        "handoff": "I lost twice.\nRemember: THE LEDGE IS A DEAD END!",
    }
    vharness("run", *script(*[{"buttons": ["a"], **old}] * 6), *quick(), "--max-turns", 5, "--out", "parent")
    Path("new.txt").write_text("Buy potions.")
    said = vharness(
        "fork", "parent", "--turn", 5, "--notes", "new.txt", "--max-turns", 1, "--out", "f"
    ).stderr
    assert "| Remember: THE LEDGE" in said.partition("turn 1/1")[0] and "I lost" not in said
    assert "The ledge" not in str(sent("f")[0]) and "a new conversation opens" in said


def test_a_turn_that_was_never_played(vharness, parent):
    assert "only 8 turns" in vharness("fork", parent, "--turn", 9, "--out", "fork", status=2).stderr
    assert not Path("fork").exists()


def test_a_key_and_prices_do_not_follow_to_another_provider(vharness, kimi, monkeypatch):
    config = write_yaml(
        "c.yaml", **kimi.config, api_key_env="MOONSHOT_API_KEY", prices={"input": 1, "output": 1}
    )
    vharness("run", "--config", config, *quick(), "--max-turns", 1, "--out", "parent")
    vharness("fork", "parent", "--turn", 1, *RANDOM, "--out", "fork")
    stored = json.loads(Path("fork/run.json").read_text())["config"]
    assert [stored[key] for key in ("api_base", "api_key_env", "prices")] == [None] * 3


@pytest.mark.parametrize("rom", ["testcard-gb", "testcard-gba"])
def test_a_checkpoint_is_a_state(vharness, rom):
    flags = ["--rom", rom, "--protocol", quick_protocol()]
    vharness("run", *script(*[["start", "up"]] * 5), *flags, "--max-turns", 5, "--out", "first")
    shutil.copy("first/checkpoints/turn-0000003.state", "three.state")
    vharness(
        "run",
        "--model",
        "script:turns.jsonl",
        *flags,
        "--state",
        "three.state",
        "--max-turns",
        2,
        "--out",
        "r",
    )
    other = "testcard-gb" if rom == "testcard-gba" else "testcard-gba"
    assert (
        "another ROM" in vharness("run", *RANDOM, "--rom", other, "--state", "three.state", status=2).stderr
    )
    Path("three.state").write_bytes(Path("three.state").read_bytes()[:2000])
    assert "three.state" in vharness("run", *RANDOM, *flags, "--state", "three.state", status=2).stderr
    assert vharness.json("verify", "r")["last_frame"] == vharness.json("show", "first")["last_frame"]


def test_a_plain_emulator_state(vharness):
    console = open_console(builtin_cartridge("testcard-gb"))
    console.run(200)
    console.run(8, "a")
    console.run(8)
    state = console.save_state()
    Path("game.state").write_bytes(state)
    vharness("run", *RANDOM, *quick(), "--state", "game.state", "--max-turns", 4, "--out", "r")
    assert vharness.json("show", "r")["start"]["kind"] == "state" and vharness.json("verify", "r")["verified"]
    Path("game.state").write_bytes(state[: len(state) // 2])
    assert "game.state" in vharness("run", *RANDOM, *quick(), "--state", "game.state", status=2).stderr


def test_a_battery_save_is_used_only_when_asked_and_never_changed(vharness):
    Path("game.gb").write_bytes(builtin_cartridge("testcard-gb").data)
    save = bytes([41]) + bytes(8191)
    for name in ("game.sav", "game.gb.ram"):
        Path(name).write_bytes(save)
    flags = [*script(["start"]), *quick(), "--max-turns", 1]
    vharness("run", *flags, "--out", "clean")
    vharness("run", *flags, "--rom", "game.gb", "--out", "beside")
    vharness("run", *flags, "--rom", "game.gb", "--save", "game.sav", "--out", "saved")
    assert Path("game.sav").read_bytes() == Path("game.gb.ram").read_bytes() == save
    Path("game.sav").unlink()
    clean, beside, saved = (
        vharness.json("verify", run)["last_frame"] for run in ("clean", "beside", "saved")
    )
    assert clean == beside != saved


@pytest.mark.slow
def test_what_a_memory_reader_knew_is_marked_down_the_whole_line(vharness):
    vharness("run", "--max-turns", 2, "--out", "solver")
    vharness("fork", "solver", "--turn", 2, *RANDOM, "--max-turns", 1, "--out", "child")
    vharness("fork", "child", "--turn", 0, "--out", "grandchild")
    for command in (["show"], ["report"], ["notes", "stats"]):
        assert "forked from a memory reader" in " ".join(vharness(*command, "grandchild").stdout.split())
