"""Events: suite files that fix all of a comparison but the player."""

from pathlib import Path

import pytest

import harness
from harness.lab.suites.events import load_event
from harness.lab.suites.plan import plan_suite

pytestmark = pytest.mark.usefixtures("threads")
EVENT = "official: true\nprotocol: blank-page-v1\nrom: errand\nseeds: 2\nmax_turns: 1\n"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["official-ledger", "official-errand"])
def test_entering_an_event_that_needs_no_rom_costs_under_40_dollars(vharness, name):
    plan = vharness.json("suite", name, "--config", "kimi-k3", "--dry-run")
    assert len(plan["runs"]) == len(load_event(name).seeds)
    assert plan["forecast"]["cost_usd"] < 40
    assert not any("leaderboard" in warning for warning in plan["warnings"])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, None),
        ({"max_turns": 2}, "max_turns is 2"),
        ({"max_stall": 50}, "max_stall is 50"),
        ({"goal": "starter"}, "goal is starter"),
        ({"protocol": "no-notes-v1"}, "protocol is no-notes-v1"),
        ({"rom": "testcard-gb"}, "not the event's cartridge"),
    ],
)
def test_a_run_fits_an_event_only_on_its_terms(vharness, keys, words):
    Path("event.yaml").write_text(EVENT)
    misfit = load_event("event").misfit(harness.run(**{"model": "random", "max_turns": 1} | keys))
    assert words in misfit if words else misfit is None


def test_an_event_with_no_rom_takes_only_a_known_release_of_its_game(vharness):
    run = harness.run(model="random", rom="testcard-gba", game="firered", max_turns=1)
    assert "not the event's cartridge" in load_event("official-firered").misfit(run)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("official: true", "", "official: true"),
        ("blank-page-v1", "mine.yaml", "one frozen protocol"),
        ("seeds: 2", "sweep: {max_stall: [5, 9]}", "without `sweep`"),
    ],
)
def test_what_is_no_event(vharness, old, new, words):
    Path("event.yaml").write_text(EVENT.replace(old, new))
    with pytest.raises(harness.BadInput, match=words):
        load_event("event")


@pytest.mark.slow
def test_an_entrant_is_warned_of_a_departure_before_paying(vharness):
    Path("event.yaml").write_text(EVENT)
    Path("mine.yaml").write_text("model: moonshot/kimi-k3\nmax_stall: 50\n")
    Path("saved.yaml").write_text("model: moonshot/kimi-k3\nsave: mine.sav\n")
    Path("mine.sav").write_bytes(bytes(8192))
    assert "power-on" in plan_suite("event", {"models": ["saved.yaml"]}, None).notices[0]
    for flags, words in ((["mine.yaml"], "max_stall is 50"), (["kimi-k3", "--seeds", 1], "its seeds")):
        assert words in vharness.json("suite", "event", "--dry-run", "--config", *flags)["warnings"][0]
    assert "needs a real model" in vharness("suite", "event", "--model", "random", status=2).stderr
    vharness("suite", "event", "--model", "random", "--no-official", "--dry-run")
