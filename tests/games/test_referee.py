"""The referee's rules, on made-up memory: these need no dump."""

from pathlib import Path

import pytest

from harness.games.catalogue import adapters
from harness.games.reading import Adapter, Reading
from harness.games.referee import Record, Referee
from harness.runlog.run import open_run
from harness.runlog.states import Checkpoints
from tests.games.carriers import FROM_BATTERY, advance, crystal, emerald, game_boy
from tests.games.images import (
    BEDROOM,
    BLANK,
    HALL_OF_FAME,
    IN_LAB,
    IN_PEWTER,
    LAB,
    LITTLEROOT,
    NEW_BARK,
    PALLET_GBA,
    PEWTER,
    red_party,
)

AFTER_LAB = [name for name in IN_PEWTER if name not in IN_LAB]


def test_milestones_keep_their_first_turn_and_presses_though_memory_is_wiped(play):
    card = play(game_boy(BLANK, BEDROOM, LAB, BLANK, LAB), "a", "b b a b", "a", "a")
    assert card["milestones"] == dict.fromkeys(IN_LAB, 2)
    assert [rung["presses"] for rung in card["ladder"][:3]] == [4, 4, None]
    assert card["facts"] == {"starter": "charmander"}
    assert "referee" not in list(open_run("run").events("turn"))[2]


@pytest.mark.slow
def test_requests_are_identical_with_the_referee_on_and_off(vharness, game):
    def played(out, *options):
        vharness("run", "--model", "solver", "--max-turns", 6, "--out", out, *options)
        run = open_run(out)
        return [e["request"] for e in run.events("reply")], [e["frame"] for e in run.events("turn")]

    assert played("on") == played("off", *game("none"))
    watched = vharness.json("score", "on")
    assert watched["milestones"]
    assert not vharness.json("score", "off")["scored"]
    assert vharness.json("score", "off", "--replay")["ladder"] == watched["ladder"]


@pytest.mark.parametrize(
    ("carrier", "image"),
    [(game_boy, red_party(LAB, 0)), (crystal, NEW_BARK), (advance, PALLET_GBA), (emerald, LITTLEROOT)],
    ids=["red", "crystal", "firered", "emerald"],
)
def test_no_pokemon_referee_changes_a_request(play, game, carrier, image):
    rom = carrier(image)
    assert play(rom, "b", "b", out="on")["milestones"]
    assert not play(rom, "b", "b", out="off", options=game("none"))["scored"]
    on, off = ([event["request"] for event in open_run(out).events("reply")] for out in ("on", "off"))
    assert on == off
    assert "party" in next(open_run("on").events("turn"))["referee"]


def reports(*looks, adapter=None):
    now = [BLANK]
    referee = Referee(adapter or adapters()["red"], lambda *span: now[0](*span), Record(), lambda: 0)
    for now[0] in looks:
        referee.look()
    return referee.report()


def test_only_what_two_looks_in_a_row_agree_on_counts():
    assert reports(BEDROOM, PEWTER, BEDROOM, PEWTER, BLANK, PEWTER).keys().isdisjoint({"milestones", "facts"})
    assert list(reports(BEDROOM, PEWTER, LAB)["milestones"]) == IN_LAB


def test_a_fault_in_an_adapter_costs_only_the_reading():
    class Broken:
        def read(self, memory):
            raise IndexError

    line = Broken.read.__code__.co_firstlineno + 1
    fault = {"error": "IndexError:", "file": "test_referee.py", "line": line}
    assert reports(LAB, LAB, adapter=Broken()) == {"faults": [fault]}


def test_an_event_is_logged_once_when_two_looks_agree_on_it():
    class Teller(Adapter):
        def read(self, memory):
            count, value = memory(0xC000, 2)
            events = {f"told{number}": {"value": value} for number in range(count)}
            return Reading("0", "Quay", 0, 0, None, "text", events=events, showing=tuple(events)[-1:])

    torn, one, two = (BLANK.poked({0xC000: told}) for told in ((1, 9), (1, 5), (2, 5)))
    report = reports(BLANK, torn, one, one, one, BLANK, two, two, adapter=Teller())
    assert report["events"] == [{"id": name, "value": 5, "presses": 0} for name in ("told0", "told1")]
    assert report["showing"] == ["told1"]


def test_the_fade_at_a_door_leaves_no_false_step():
    stairs = BEDROOM.poked({0xD3AE: (1, 6, 3, 0, 0x25)})
    fading = stairs.poked({0xD35E: 0x25, 0xD73C: 0x26})
    arrived = fading.poked({0xD361: (1, 7), 0xD3AE: (1, 1, 7, 0, 0x26)})
    assert reports(stairs, stairs, fading, fading, arrived, arrived)["path"] == [["38", 3, 6], ["37", 7, 1]]


@pytest.mark.parametrize(
    "image",
    [
        BLANK,
        BEDROOM.poked({0xD732: 0}),
        BEDROOM.poked({0xD367: (0, 0, 0)}),
        PEWTER.poked({0xD163: 7}),
        PEWTER.poked({0xD163: 1}),
        PEWTER.poked({0xD70C: 0xFF}),
    ],
    ids=["title", "speech", "speech after a save", "party too long", "party half written", "no such towns"],
)
def test_no_game_is_read_in(image):
    assert adapters()["red"].read(image) is None


def test_a_battery_save_is_inherited_and_later_progress_is_earned(play):
    Path("game.sav").write_bytes(bytes(PEWTER.parts[0xC000]).ljust(0x8000, b"\0"))
    back_in_the_forest, onward = PEWTER.poked({0xD35E: 0x33}), PEWTER.poked({0xD35E: 0x3B})
    rom = game_boy(BLANK, FROM_BATTERY, back_in_the_forest, onward)
    card = play(rom, "b", "a", "a", "a", options=("--save", "game.sav"))
    assert (card["inherited"], card["milestones"], card["earned"]) == (IN_PEWTER, {"mt_moon": 4}, 1)


@pytest.mark.slow
def test_a_state_is_inherited(play, vharness):
    rom = game_boy(LAB, PEWTER)
    play(rom)
    Path("often.yaml").write_text("extends: blank-page-v1\nfixed_wait: 8\nhandoff_every: 1\n")
    Path("presses.txt").write_text("b\nb\nb\n")
    vharness("fork", "run", "--turn", 1, "--protocol", "often.yaml", "--max-turns", 2, "--out", "saver")
    _, state = Checkpoints(Path("saver")).latest(None)
    Path("lab.state").write_bytes(state.pack())
    card = play(rom, "a", options=("--state", "lab.state"), out="later")
    assert (card["inherited"], list(card["milestones"])) == (IN_LAB, AFTER_LAB)
    assert vharness.json("score", "later", "--replay")["ladder"] == card["ladder"]


@pytest.mark.slow
@pytest.mark.parametrize("parents_referee", ["red", "none"])
def test_a_fork_inherits_what_its_parent_reached(play, vharness, game, parents_referee):
    play(game_boy(BEDROOM, LAB, PEWTER), "a", "a", options=game(parents_referee))
    Path("red.yaml").write_text("game: red\n")
    vharness("fork", "run", "--turn", 1, "--config", "red.yaml", "--max-turns", 1, "--out", "fork")
    card = vharness.json("score", "fork")
    assert (card["inherited"], card["milestones"]) == (IN_LAB, dict.fromkeys(AFTER_LAB, 1))
    assert vharness.json("score", "fork", "--replay")["ladder"] == card["ladder"]


def test_the_goal_ends_a_run_and_resume_does_not_go_past_it(play, vharness):
    play(game_boy(PEWTER, HALL_OF_FAME), "b", "a", "b", "b")
    vharness("resume", "run", "--max-turns", 4)
    shown = vharness.json("show", "run")
    assert (shown["stop_reason"], shown["turns"], shown["milestones"]["hall_of_fame"]) == ("goal", 2, 2)
    vharness("verify", "run")


def test_an_inherited_goal_does_not_end_a_run(play, vharness):
    Path("game.sav").write_bytes(bytes(PEWTER.poked({0xD5A2: 1}).parts[0xC000]).ljust(0x8000, b"\0"))
    card = play(game_boy(FROM_BATTERY), "b", "b", options=("--save", "game.sav"))
    assert (card["inherited"][-1], card["earned"]) == ("hall_of_fame", 0)
    assert vharness.json("show", "run")["stop_reason"] == "max_turns"


def test_a_new_game_clears_what_a_save_had_given(play, vharness):
    Path("game.sav").write_bytes(bytes(PEWTER.parts[0xC000]).ljust(0x8000, b"\0"))
    rom = game_boy(FROM_BATTERY, BLANK, BEDROOM, LAB.poked({0xD717: 0xB1}))
    card = play(rom, "b", "a", "a", "a", options=("--save", "game.sav"))
    assert (card["inherited"], card["milestones"]) == ([], dict.fromkeys(IN_LAB, 4))
    assert card["facts"] == {"starter": "squirtle"}
    vharness("verify", "run")


def test_a_goal_that_is_true_from_the_boot_is_earned_by_the_turn_that_stops_for_it(play, vharness):
    play(game_boy(HALL_OF_FAME), "b", "b")
    log = Path("run/events.jsonl")
    for killed_before_turn_1 in (False, True):
        if killed_before_turn_1:
            log.write_bytes(log.read_bytes().splitlines(keepends=True)[0])
            vharness("resume", "run")
        shown = vharness.json("show", "run")
        assert (shown["stop_reason"], shown["turns"], shown["milestones"]["hall_of_fame"]) == ("goal", 1, 1)
