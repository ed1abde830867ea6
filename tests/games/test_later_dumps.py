"""Real memory of Crystal, Emerald and FireRed's revision 1, and what is patched into it."""

import struct
from random import Random

import pytest

from harness.games.catalogue import adapters
from harness.games.reading import Member
from harness.runlog.run import open_run
from tests.games.carriers import advance, crystal, emerald
from tests.games.images import DUMPS, LATER_DUMPS, NEEDS_DUMPS, Image, dump

pytestmark = NEEDS_DUMPS
CRYSTAL, EMERALD, FIRERED = (adapters()[name] for name in ("crystal", "emerald", "firered"))
EMERALD_PARTY = 0x020244EC
# Those in the manifest, written out apart from the adapters' table.
SPECIES = {
    7: "Squirtle",
    16: "Pidgey",
    41: "Zubat",
    63: "Abra",
    92: "Gastly",
    129: "Magikarp",
    150: "Mewtwo",
    152: "Chikorita",
    156: "Quilava",
    183: "Marill",
    214: "Heracross",
    216: "Teddiursa",
    219: "Magcargo",
    277: "Treecko",
    280: "Torchic",
    289: "Linoone",
    295: "Lotad",
    304: "Taillow",
    314: "Wailord",
    381: "Relicanth",
    397: "Salamence",
    411: "Chimecho",
}


def game_of(entry):
    return entry["game"].partition(",")[0]


def emerald_block(image):
    return struct.unpack("<I", image(0x03005D8C, 4))[0]


@pytest.mark.parametrize("entry", LATER_DUMPS, ids=lambda entry: entry["file"])
def test_each_dump_reads_as_its_manifest_says(entry):
    known, now = entry["decoded"], adapters()[game_of(entry)].read(dump(entry["file"]))
    assert (now is not None) == known["under_way"]
    if now:
        found = {
            "under_way": True,
            "map": now.map,
            "x": now.x,
            "y": now.y,
            "money": now.money,
            **{
                name: name in now.milestones for name in ("starter", "pokedex", "mystery_egg", "egg_returned")
            },
            "game_clear": "hall_of_fame" in now.milestones,
            "badges": sum(name.startswith("badge") for name in now.milestones),
            "in_battle": now.mode == "battle",
            "party": [(member.species, member.level) for member in now.party],
        }
        party = [(SPECIES[species], level) for species, level in known["party"]]
        assert {key: found[key] for key in known} == known | {"party": party}
        assert not now.party_in_doubt
        assert all(0 < count <= 999 and not item.startswith("Item ") for item, count in now.bag)


def test_no_game_is_read_in_the_memory_of_another():
    families = ("red", "crystal", "firered", "emerald")
    for entry in DUMPS + LATER_DUMPS:
        image = dump(entry["file"])
        readers = {name for name in families if adapters()[name].read(image)}
        assert readers <= {game_of(entry)}, entry["file"]


def test_no_game_is_read_in_noise():
    dice = Random(0)
    for _ in range(300):
        noise = dice.randbytes(0x8000)
        image = Image({0xC000: noise[:0x2000], 0x02000000: noise * 8, 0x03000000: noise})
        assert not any(adapter.read(image) for adapter in adapters().values())


@pytest.mark.parametrize(
    ("rom", "facts", "earned", "bag"),
    [
        (
            lambda: crystal(*map(dump, ("crystal_bedroom", "crystal_battle", "crystal_goldenrod"))),
            {"starter": "chikorita"},
            {"new_bark_town": 1, "starter": 1, "pokedex": 2, "badge2": 2, "goldenrod_city": 2},
            {"Potion": 5, "Poké Ball": 9, "Coin Case": 1, "HM01": 1},
        ),
        (
            lambda: emerald(*map(dump, ("emerald_title", "emerald_starter", "emerald_rustboro"))),
            {"starter": "treecko"},
            {"clock_set": 1, "starter": 1, "pokedex": 2, "woods_grunt": 2, "rustboro_city": 2},
            {"Parlyz Heal": 1, "Poké Ball": 4, "Oran Berry": 2},
        ),
        (
            lambda: advance(*map(dump, ("firered1_lab", "firered1_starter", "firered1_route")), revision=1),
            {"starter": "squirtle"},
            {"starter": 1, "parcel": 2, "pokedex": 2},
            {"Poké Ball": 5},
        ),
    ],
    ids=["crystal", "emerald", "firered"],
)
def test_a_story_is_scored_and_logged(play, vharness, rom, facts, earned, bag):
    card = play(rom(), "a b", "a b", "b")
    assert (card["facts"], card["verified"]) == (facts, False)
    assert earned.items() <= card["milestones"].items()
    _, second, third = (turn["referee"] for turn in open_run("run").events("turn"))
    assert bag.items() <= second["bag"].items()
    assert third.keys().isdisjoint({"party", "bag", "money"})
    vharness("verify", "run")


def test_emeralds_whole_ladder_ends_a_run(play, vharness):
    card = play(emerald(dump("emerald_truck"), dump("emerald_game_clear")), "b", "a b", "b")
    assert card["milestones"] == dict.fromkeys(EMERALD.ladder, 2)
    assert vharness.json("show", "run")["stop_reason"] == "goal"


@pytest.mark.parametrize(
    ("changes", "name"),
    [
        ({0xD857: 1 << 4}, "badge6"),
        ({0xD857: 1 << 5}, "badge5"),
        ({0xD857: 1 << 7}, "badge8"),
        ({0xDA7A: 1 << 4}, "hall_of_fame"),
        ({0xDCB5: (16, 8)}, "hall_of_fame"),
        ({0xDCA6: 1 << 5}, "indigo_plateau"),
        ({0xDCA8: 1 << 1}, "blackthorn_city"),
    ],
)
def test_one_of_crystals_bits_is_one_milestone(changes, name):
    assert CRYSTAL.read(dump("crystal_bedroom").poked(changes)).milestones == {name}


def test_crystals_save_is_not_read_until_the_player_continues():
    assert CRYSTAL.read(dump("crystal_goldenrod").poked({0xCFBC: 0})) is None


@pytest.mark.parametrize(
    ("prefix", "changes", "mode"),
    [
        ("crystal_home", {}, "world"),
        ("crystal_home", {0xD4DD: 4}, "busy"),
        ("crystal_home", {0xD432: 1, 0xC590: 0x79}, "busy"),
        ("crystal_home", {0xD438: 0xFF, 0xC590: 0x79}, "text"),
        ("crystal_home", {0xD438: 0xFF, 0xC4D3: 0xED}, "menu"),
        ("emerald_petalburg", {}, "world"),
        ("emerald_text_open", {}, "text"),
        ("emerald_text_open", {0x020375BC: 0}, "busy"),
        ("emerald_rustboro", {0x03000F2C: 1, 0x03000E41: 2}, "text"),
        ("emerald_rustboro", {0x03000F2C: 1, 0x0203CD8C: 1}, "menu"),
    ],
)
def test_modes(prefix, changes, mode):
    assert adapters()[prefix.partition("_")[0]].read(dump(prefix).poked(changes)).mode == mode


def test_opening_birchs_bag_is_not_yet_a_starter():
    image = dump("emerald_before_starter")
    choosing = EMERALD.read(image.flagged(emerald_block(image) + 0x1270, 0x860))
    assert ("starter" in choosing.milestones, choosing.facts) == (False, {})


def test_an_egg_keeps_its_secret_and_has_no_health():
    in_crystal = CRYSTAL.read(dump("crystal_battle").poked({0xDCD8: 0xFD}))
    in_emerald = EMERALD.read(dump("emerald_starter").poked({EMERALD_PARTY + 19: 6}))
    assert in_crystal.party == in_emerald.party == (Member("Egg", 5, 0, 0),)


def test_a_party_that_is_lent_or_half_written_is_in_doubt():
    image = dump("emerald_rustboro")
    assert EMERALD.read(image.poked({EMERALD_PARTY + 40: b"torn"})).party_in_doubt
    assert EMERALD.read(image.poked({emerald_block(image) + 0x139C + 2 * 0x57: 2})).party_in_doubt
    assert CRYSTAL.read(dump("crystal_goldenrod").poked({0xD84D: 4})).party_in_doubt
    after_lesson = dump("firered1_route").poked({0x02022B4D: 2})
    assert not FIRERED.read(after_lesson).party_in_doubt
    assert FIRERED.read(after_lesson.poked({0x030030F0 + 0x439: 2})).party_in_doubt
