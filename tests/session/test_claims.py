"""`verify` passes a run only if its score and its labels are true, and trusts no checkpoint."""

import json
import shutil
from pathlib import Path

import pytest

from harness.errors import HarnessError
from harness.runlog.conversation import reply_digest
from harness.runlog.run import Run
from harness.runlog.states import StateFile, unpack_state
from harness.runlog.summary import Totals
from harness.session import verify
from tests.session.support import edit_log, quick, script

CARD = """
from harness import Reading
open("loaded", "w").close()

class Card:
    name, version, ladder, goal = "card", 1, {"won": "Won"}, "won"
    def read(self, memory):
        return Reading(map="card", place="Card", x=0, y=0, facing=None, mode="walking")
"""


def edit_manifest(run, **changes):
    """Set each key of run.json, where `config__seed` means the seed within the config."""
    path = Path(run, "run.json")
    manifest = json.loads(path.read_text())
    for name, value in changes.items():
        outer, _, inner = name.rpartition("__")
        (manifest[outer] if outer else manifest)[inner] = value
    path.write_text(json.dumps(manifest))


def forge_receipts(run, change):
    """Change every receipt, and redo the digests and totals as a careful forger would."""
    events, totals = list(Run(run).events()), Totals()
    for event in events:
        if event["type"] == "reply":
            change(event["receipt"])
            event["digest"] = reply_digest(event)
        totals.add(event)
        if event["type"] == "turn":
            event["totals"] = totals.for_turn_event()
    Path(run, "events.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))


def problem(vharness, run, *flags, status=1):
    verdict = vharness.json("verify", run, *flags, status=status)
    assert not verdict["verified"] and not verdict["official"]
    return verdict["problem"]


@pytest.fixture(scope="module")
def solved_once(tmp_path_factory):
    import harness

    return harness.run(seed=2, max_turns=3, protocol="blank-page-v1", out=tmp_path_factory.mktemp("a") / "r")


@pytest.fixture
def solved(vharness, solved_once):
    return shutil.copytree(solved_once, "r")


@pytest.mark.parametrize(
    ("disguise", "status"),
    [
        ({}, 1),
        ({"game__version": [1, 99]}, 1),
        ({"config__game": "none"}, 1),
        ({"config__game": "none", "game": None}, 1),
        ({"config__game": "mine.py:Mine"}, 1),
        ({"game__source": {"spec": "mine.py:Mine", "sha256": "0"}}, 3),
    ],
)
def test_a_forged_milestone_never_passes(vharness, solved, disguise, status):
    edit_log(
        solved, {"type": "turn", "turn": 3}, lambda turn: turn["referee"].update(milestones={"rival": 9})
    )
    edit_manifest(solved, **disguise)
    assert "referee" in problem(vharness, solved, status=status)


def test_an_honest_run_of_another_referee_is_scored_again(vharness, solved):
    edit_manifest(solved, game__version=[0, 0])
    assert "scored it again" in vharness("verify", solved).stderr


KIMI = {"player__name": "moonshot/kimi-k3", "player__kind": "model", "config__model": "moonshot/kimi-k3"}


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        (KIMI | {"official": True}, "calls its player"),
        (KIMI | {"official": True, "endpoint": "api.moonshot.ai"}, "no receipts"),
        (KIMI | {"endpoint": "api.moonshot.ai"}, "no model's receipt"),
        ({"player__name": "moonshot/kimi-k3"}, "calls its player"),
        ({"official": True}, "does not meet the rules"),
        ({"config__seed": 3}, "another cartridge"),
        ({"rom__identity": "ledger-v1-load120"}, "another cartridge"),
        ({"config__max_turns": 2}, "past the cap"),
        ({"config__max_turns": 2000}, "stop reason"),
        ({"game__goal": "left_home"}, "goal"),
        ({"game__goal": "left_home", "game__version": [0, 0]}, "goal"),
        ({"rom__name": "another"}, "another cartridge"),
        ({"start": {"kind": "fork"}}, "fork"),
    ],
)
def test_a_false_label_fails(vharness, solved, labels, words):
    edit_manifest(solved, **labels)
    assert words in problem(vharness, solved)
    assert not vharness.json("show", solved)["official"]


@pytest.mark.parametrize(
    "reason", ["goal", "max_cost", "max_stall", "interrupted", "no_tool_calls", "scenario_failed"]
)
def test_an_edited_stop_reason_fails(vharness, solved, reason):
    edit_log(solved, {"type": "stop"}, lambda stop: stop.update(reason=reason))
    assert "stop reason" in problem(vharness, solved)


def test_notes_cannot_be_slipped_in_after_the_start(vharness, solved):
    log = Path(solved, "events.jsonl")
    *played, stop = log.read_text().splitlines(keepends=True)
    hint = {"type": "notes", "turn": 0, "version": 9, "tokens": 2, "text": "A hint.", "source": "user"}
    log.write_text("".join([*played, json.dumps(json.loads(stop) | hint) + "\n", stop]))
    assert "notes event" in problem(vharness, solved)


def test_a_start_is_checked_on_any_cartridge(vharness):
    vharness("run", "--model", "random", *quick(), "--seed", 4, "--max-turns", 1, "--out", "r")
    vharness("fork", "r", "--turn", 1, "--max-turns", 1, "--out", "f")
    edit_manifest("r", config__seed=5)
    assert "idle frames" in problem(vharness, "r")
    edit_manifest("f", start={"kind": "power-on"}, parent=None, config__seed=0)
    assert "under way" in problem(vharness, "f")


def test_a_protocol_that_this_install_lacks_is_not_called_verified(vharness, solved):
    edit_manifest(solved, protocol__label="blank-page-v9")
    assert "blank-page-v9" in problem(vharness, solved, status=3)


@pytest.mark.slow
def test_costs_are_checked_against_tokens_and_prices(vharness, kimi):
    vharness(
        "run",
        "--config",
        "kimi-k3.yaml",
        "--rom",
        "testcard-gb",
        "--official",
        "--max-turns",
        2,
        "--out",
        "r",
    )
    assert "It is official" in vharness("verify", "r").stdout
    for copy in ("released", "reported", "renamed"):
        shutil.copytree("r", copy)
    forge_receipts("r", lambda receipt: receipt.update(cost_usd=receipt["cost_usd"] / 10))
    assert "recorded prices" in problem(vharness, "r")

    forge_receipts("reported", lambda receipt: receipt.update(cost_usd=0.0, cost_reported=True))
    assert "recorded prices" in problem(vharness, "reported")
    edit_manifest("reported", endpoint="api.moonshot.ai")
    forge_receipts("reported", lambda receipt: receipt.pop("prices"))
    assert "recorded prices" in problem(vharness, "reported")

    forge_receipts("renamed", lambda receipt: receipt.update(model="gpt-5"))
    assert "named its model gpt-5" in vharness("verify", "renamed").stderr
    edit_manifest("renamed", endpoint="api.moonshot.ai")
    assert "came from gpt-5" in problem(vharness, "renamed")

    edit_manifest("released", config__prices=None)
    forge_receipts("released", lambda receipt: receipt.pop("prices", None))
    edit_manifest("released", versions__litellm="1.0")
    forge_receipts("released", lambda receipt: receipt.update(cost_usd=receipt["cost_usd"] / 10))
    assert "litellm 1.0" in problem(vharness, "released", status=3)


def test_a_plug_in_that_the_release_called_official_verifies_as_unofficial(vharness):
    Path("mine.py").write_text(
        "import harness\nclass Mine:\n    is_model = True\n"
        "    def reply(self, request):\n        return harness.Reply('Hm.')\n"
    )
    flags = ("--model", "mine.py:Mine", "--rom", "testcard-gb", "--max-turns", 1, "--out", "r")
    vharness("run", *flags)
    edit_manifest("r", official=True)
    verdict = vharness.json("verify", "r")
    assert not verdict["official"] and "plug-in" in str(verdict["remarks"])
    assert not vharness.json("show", "r")["official"]


def test_an_outside_referee_is_run_only_when_it_is_named(vharness):
    Path("card.py").write_text(CARD)
    vharness("run", "--model", "random", *quick(), "--game", "card.py:Card", "--max-turns", 2, "--out", "r")
    Path("loaded").unlink()
    assert "--game" in problem(vharness, "r", status=3)
    assert not Path("loaded").exists()
    vharness("verify", "r", "--game", "card.py:Card")
    edit_log("r", {"type": "turn"}, lambda turn: turn.update(referee={"milestones": {"won": 1}}))
    assert problem(vharness, "r", "--game", "card.py:Card").endswith("the position or the milestones.")
    Path("other.py").write_text(CARD + "\n# Another file.")
    assert "not the referee that this run began with" in problem(vharness, "r", "--game", "other.py:Card")


def test_a_log_that_lost_its_end(vharness, solved):
    vharness("export", solved, "copy")
    for run in (solved, "copy"):
        log = Path(run, "events.jsonl")
        log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:-5]))
    said = vharness("verify", solved)
    assert said.stdout.startswith("Unfinished: 2 turns") and "unfinished" in said.stderr
    vharness("export", "copy", "again")
    for run in ("copy", "again"):
        assert "exported with 3 turns" in problem(vharness, run)


@pytest.fixture
def in_parts(vharness, monkeypatch):
    """Return a function that verifies the run r on two cores, and lists the turns replayed here."""
    monkeypatch.setattr(verify, "START_UP", 1)
    lines = [{"buttons": ["up", "a"], "notes": f"Turn {turn}."} for turn in range(1, 13)]
    vharness("run", *script(*lines), *quick(), "--max-turns", 12, "--out", "r")

    def check():
        here = []
        return verify.verify_run(Run("r"), on_turn=here.append, cores=2), here

    return check


@pytest.mark.slow
def test_a_long_run_is_shared_between_cores_and_is_checked_as_strictly(in_parts):
    verdict, here = in_parts()
    assert verdict == verify.verify_run(Run("r"), cores=1)
    assert here == [1, 2, 3, 4, 5, 6]
    line = edit_log("r", {"type": "turn", "turn": 11}, lambda turn: turn.update(frame="0" * 64))
    with pytest.raises(HarnessError, match=f"Turn 11 differs .*line {line}"):
        in_parts()


@pytest.mark.slow
def test_a_forged_checkpoint_cannot_vouch_for_what_follows_it(vharness, in_parts):
    log, path = Path("r/events.jsonl"), Path("r/checkpoints/turn-0000006.state")
    checkpoint = unpack_state(path.read_bytes(), "it")
    checkpoint.about["state"]["handoff"] = "A hint that no reply wrote."
    path.write_bytes(StateFile(checkpoint.about, checkpoint.console).pack())
    assert in_parts()[1] == list(range(1, 13))  # the log is honest, so only time is lost

    log.write_bytes(log.read_bytes()[: checkpoint.about["position"][1]])
    Path("r/checkpoints/turn-0000009.state").unlink()
    vharness("resume", "r")
    assert b"A hint" in log.read_bytes()
    with pytest.raises(HarnessError, match="Turn 7 differs"):
        in_parts()
