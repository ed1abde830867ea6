"""The party, bag, money and wipes in the log, on made-up memory."""

import json
import struct
from pathlib import Path

import pytest

from harness.games.catalogue import adapters
from harness.runlog.run import open_run
from tests.games.carriers import FROM_BATTERY, crystal, game_boy
from tests.games.images import LAB, LITTLEROOT, NEW_BARK, PALLET_GBA, red_party, save_block

PARTY_KEYS = ("party", "bag", "money", "wipes")
FIT, HURT, WIPED = (red_party(LAB, *healths) for healths in ((20, 20), (0, 20), (0, 0)))
SHOPPED = FIT.poked({0xD31D: (3, 0x14, 99, 0x04, 5, 0x14, 2, 0xFF), 0xD347: (0x00, 0x12, 0x50)})


def logged(run="run"):
    reports = (turn.get("referee", {}) for turn in open_run(run).events("turn"))
    return [{key: report[key] for key in PARTY_KEYS if key in report} for report in reports]


def charmanders(*healths):
    return [{"species": "Charmander", "level": 5, "hp": hp, "max_hp": 20} for hp in healths]


def rewrite(change_report, change_manifest=lambda manifest: None):
    log, manifest_file = Path("run/events.jsonl"), Path("run/run.json")
    events = [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()]
    for event in events:
        change_report(event.get("referee", {}))
    log.write_text("".join(json.dumps(event) + "\n" for event in events))
    manifest = json.loads(manifest_file.read_text(encoding="utf-8"))
    change_manifest(manifest)
    manifest_file.write_text(json.dumps(manifest))


def forget_party(report):
    for key in PARTY_KEYS:
        report.pop(key, None)


def test_each_is_logged_whole_when_it_changes(play):
    play(game_boy(FIT, SHOPPED, HURT), "b", "b", "a", "a")
    assert logged() == [
        {"party": charmanders(20, 20), "bag": {}, "money": 0},
        {},
        {"bag": {"Potion": 101, "Poké Ball": 5}, "money": 1250},
        {"party": charmanders(0, 20), "bag": {}, "money": 0},
    ]


def test_a_wipe_is_listed_once_even_if_healed_within_the_turn_or_resumed(play, vharness):
    Path("often.yaml").write_text(
        "extends: blank-page-v1\nfixed_wait: 8\nboot_frames: 100\nhandoff_every: 1\n"
    )
    options = ("--protocol", "often.yaml", "--max-turns", 3)
    play(game_boy(FIT, HURT, WIPED, FIT, WIPED), "a", "a a", "a", "b", options=options)
    vharness("resume", "run", "--max-turns", 4)
    wipes = [{"turn": turn, "presses": presses, "place": "Oak's Lab"} for turn, presses in ((2, 2), (3, 4))]
    assert (
        vharness.json("score", "run")["wipes"] == vharness.json("score", "run", "--replay")["wipes"] == wipes
    )
    assert "Party wipes" in vharness("score", "run").stdout
    vharness("verify", "run")


def test_no_wipe_without_a_whole_party_that_fainted_in_this_run(play):
    evolving = HURT.poked({0xD16B + 44: 0xB2})  # the fit one's record is ahead of the list
    Path("game.sav").write_bytes(bytes(WIPED.parts[0xC000]).ljust(0x8000, b"\0"))
    rom = game_boy(FROM_BATTERY, LAB, HURT, evolving)
    assert play(rom, "b", "a", "a", "a", options=("--save", "game.sav"))["wipes"] == []
    assert logged()[-1] == {}


BLOCK = save_block(PALLET_GBA)  # and Littleroot's
TEACHY_TV, STEVEN = {0x02022B4E: 1}, {0x02022FEE: 0x40}
TEACHY_BAG = struct.pack("<4H", 13, 1, 14, 1), struct.pack("<6H", 4, 5, 3, 1, 8, 1)


@pytest.mark.parametrize(
    ("name", "changes", "lent"),
    [
        ("firered", TEACHY_TV | {0x02024284: 7}, True),
        ("firered", TEACHY_TV | {0x02024284: 7, BLOCK + 0x38 + 100: 7}, False),
        ("firered", {0x02024284: 7}, False),
        ("firered", {BLOCK + 0x310: TEACHY_BAG[0], BLOCK + 0x430: TEACHY_BAG[1]}, True),
        ("emerald", STEVEN | {0x020244EC + 300: 7}, True),
        ("emerald", STEVEN | {0x020244EC: 7, BLOCK + 0x238: 7}, False),
        ("emerald", {BLOCK + 4: (9, 4)}, True),
    ],
)
def test_a_loan_is_in_doubt_outside_its_battle_too(name, changes, lent):
    image = {"firered": PALLET_GBA, "emerald": LITTLEROOT}[name].poked(changes)
    assert adapters()[name].read(image).party_in_doubt == lent


@pytest.mark.parametrize(
    "tamper",
    [forget_party, lambda report: report.pop("wipes", None), lambda report: report.update(money=9)],
    ids=["all gone", "no wipe", "richer"],
)
def test_verify_catches_a_changed_log(play, vharness, tamper):
    play(game_boy(FIT, WIPED), "b", "a")
    rewrite(tamper)
    assert "disagrees" in vharness("verify", "run", status=1).stderr


@pytest.mark.slow
def test_a_run_from_before_parties_were_logged_verifies_and_resumes(play, vharness):
    play(game_boy(FIT, WIPED, SHOPPED), "b", "a", "a", options=("--max-turns", 2))
    rewrite(forget_party, lambda manifest: manifest["game"].pop("logs_party"))
    vharness("resume", "run", "--max-turns", 3)
    vharness("verify", "run")
    assert vharness.json("score", "run")["wipes"] is None
    assert len(vharness.json("score", "run", "--replay")["wipes"]) == 1
    rewrite(lambda report: report.update(x=0))
    vharness("verify", "run", status=1)


def test_a_crystal_run_that_was_unscored_stays_so_until_replayed(play, vharness):
    play(crystal(NEW_BARK), "b", "b", options=("--max-turns", 1))
    rewrite(lambda report: report.clear(), lambda manifest: manifest.update(game=None))
    vharness("resume", "run", "--max-turns", 2)
    vharness("verify", "run")
    assert not any(turn.get("referee") for turn in open_run("run").events("turn"))
    assert vharness.json("score", "run", "--replay")["milestones"] == {"new_bark_town": 1}
