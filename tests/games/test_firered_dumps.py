"""Real memory of FireRed. The dumps end in the first house, so everything later is patched in."""

import struct
from pathlib import Path

import pytest

from harness.games.catalogue import adapters
from harness.games.pokemon.ladder import LADDER
from harness.runlog.run import open_run
from tests.games.carriers import advance
from tests.games.images import DUMPS, NEEDS_DUMPS, dump, relaid, save_block, with_story

pytestmark = NEEDS_DUMPS
FIRERED = adapters()["firered"]
FIELD_CALLBACK, FRAME_CALLBACK, RECAP = 0x030030F0, 0x030030FC, 0x0203ADFA
JAPAN = (0x03005048, 0x03003130, 0x02023F89, 0x02036D6C, -0xA0)
JAPAN_REVISED = (0x03004FA8, 0x03003090, 0x02023F89, 0x02036D6C, -0xA0)
SWITCH = (0x030042D8, 0x03002380, 0x02024025, 0x02036E34, -4)


def house(*flags, **story):
    return with_story(dump("firered_02"), *flags, **story)


@pytest.mark.parametrize("entry", [e for e in DUMPS if e["game"] == "firered"], ids=lambda e: e["file"])
def test_each_dump_scores_as_its_manifest_says(play, entry):
    known, card = entry["decoded"], play(advance(dump(entry["file"])))
    assert (card["scored"], card["milestones"], card["facts"]) == (entry["valid_game"], {}, {})
    if entry["valid_game"]:
        (turn,) = open_run("run").events("turn")
        expected = [f"{known['map_group']}.{known['map_num']}", known["x"], known["y"], "world"]
        assert [turn["referee"][key] for key in ("map", "x", "y", "mode")] == expected
        assert card["place"] == f"Home {known['map_name'][-2:]}"


def test_facing_and_people():
    reading = FIRERED.read(dump("firered_02"))
    assert (reading.facing, reading.people) == ("up", ((8, 4),))  # Mom, at the table


def test_the_whole_ladder_while_the_save_blocks_move(play, vharness):
    story = (0x828, 0x829, 0x232, 0x234, 0x237, *range(0x820, 0x828), *range(0x890, 0x8B3))
    images = (
        dump("firered_00"),
        with_story(dump("firered_01"), 0x890, 0x828, starter=2, at=(4, 3)),
        house(0x890, 0x828, starter=2, parcel=1, at=(5, 3)),
        with_story(dump("firered_01"), *story, starter=2, parcel=2, at=(1, 80)),
    )
    card = play(advance(*images), "a", "b a", "a", "b")
    assert card["milestones"] == dict.fromkeys(LADDER, 3) | {"pallet_town": 1, "starter": 1, "parcel": 2}
    assert (card["facts"], card["place"]) == ({"starter": "charmander"}, "Hall of Fame")
    assert vharness.json("show", "run")["stop_reason"] == "goal"


@pytest.mark.parametrize(
    ("flag", "name"),
    [
        (0x820, "badge1"),
        (0x827, "badge8"),
        (0x829, "pokedex"),
        (0x82C, "hall_of_fame"),
        (0x89A, "saffron_city"),
    ],
)
def test_one_flag_is_one_milestone(flag, name):
    assert FIRERED.read(house(flag)).milestones == {name}


@pytest.mark.parametrize(
    ("name", "code", "revision", "layout"),
    [
        ("firered-jp", "BPRJ", 0, JAPAN),
        ("leafgreen-jp", "BPGJ", 1, JAPAN_REVISED),
        ("firered-switch", "BPRE", 0x0A, SWITCH),
    ],
)
def test_other_releases_have_their_own_addresses(play, name, code, revision, layout):
    real = house(0x828, 0x820, starter=1)
    card = play(advance(relaid(real, *layout), code=code, revision=revision))
    assert (card["game"], card["facts"]) == (name, {"starter": "squirtle"})
    assert set(card["milestones"]) == {"starter", "badge1"}
    assert adapters()[name].read(real) is None
    assert FIRERED.read(relaid(real, *layout)) is None


def test_a_translation_with_a_misleading_header_can_be_forced(play, game, vharness):
    rom = advance(relaid(house(0x820), *JAPAN))
    assert not play(rom)["scored"]
    assert vharness.json("score", "run", "--game", "firered-jp")["milestones"] == {"badge1": 1}
    assert play(rom, options=game("firered-jp"), out="forced")["milestones"] == {"badge1": 1}


def test_a_save_is_inherited_whole_though_the_recap_shows_less(play):
    saved = house(0x828, 0x890, 0x891, 0x8A4)
    title, recap = saved.poked({FIELD_CALLBACK: bytes(4)}), house(0x828).poked({RECAP: 2})
    Path("game.sav").write_bytes(b"\xff" * 0x20000)
    rom = advance(title, recap, saved, with_story(saved, 0x892))
    card = play(rom, "a", "a", "a", options=("--save", "game.sav"))
    assert card["inherited"] == ["pallet_town", "starter", "viridian_city", "viridian_forest"]
    assert card["milestones"] == {"pewter_city": 3}


def test_blocks_caught_on_the_move_are_not_read():
    real = house(0x828)
    block = save_block(real)
    assert FIRERED.read(real.poked({FRAME_CALLBACK: bytes(4)})) is None
    assert FIRERED.read(real.poked({0x03005008: struct.pack("<I", block - 8)})) is None
    assert FIRERED.read(real.poked({block - 0xFA4 + 0xF20: b"\x12\x34\x56\x78"})) is None  # another key


def test_a_battle_and_a_step():
    in_battle, mid_step = house().poked({0x030030F0 + 0x439: 2}), house().poked({0x0203707B: 1})
    assert (FIRERED.read(in_battle).mode, FIRERED.read(in_battle).people) == ("battle", ())
    assert FIRERED.read(mid_step).mode == "busy"
