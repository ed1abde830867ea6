"""Real memory of Red, through `vharness run` and against what the dumps' manifest decodes."""

import pytest

from harness.games.catalogue import adapters
from harness.games.pokemon.names import GEN1_ITEMS, GEN1_SPECIES
from harness.games.reading import Member
from harness.runlog.run import open_run
from tests.games.carriers import game_boy
from tests.games.images import DUMPS, NEEDS_DUMPS, Image, as_japanese, as_yellow, dump

pytestmark = NEEDS_DUMPS
RED = adapters()["red"]
GAMES = [entry for entry in DUMPS if entry["game"] == "red" and entry["valid_game"]]
FLAGS = {
    "starter": ["got_starter"],
    "parcel": ["got_parcel"],
    "pokedex": ["got_pokedex"],
    "fossil": ["got_dome_fossil", "got_helix_fossil"],
    "ss_ticket": ["got_ss_ticket"],
    "hm01": ["got_hm01"],
}
OUTDOOR_TILES = bytes.fromhex("00 10 1b 20 21 23 2c 2d 2e 30 31 33 39 3c 3e 52 54 58 5b ff")


@pytest.mark.parametrize("entry", GAMES, ids=lambda entry: entry["file"])
@pytest.mark.slow
def test_each_dump_scores_as_its_manifest_says(play, entry):
    known, image = entry["decoded"], dump(entry["file"])
    card = play(game_boy(image))
    reached = set(card["milestones"])
    assert (card["scored"], card["game"], card["verified"]) == (True, "red", False)
    assert reached & set(FLAGS) == {name for name in FLAGS if any(map(known["flags"].get, FLAGS[name]))}
    assert sum(1 << bit for bit in range(8) if f"badge{bit + 1}" in reached) == known["badges_byte"]
    assert "hall_of_fame" not in reached
    here = {name for name in RED.ladder if known["map_name"].lower().startswith(name)}
    assert here <= reached
    (turn,) = open_run("run").events("turn")
    assert [turn["referee"][key] for key in ("map", "x", "y")] == [str(known["map"]), known["x"], known["y"]]

    reading = RED.read(image)
    assert turn["referee"]["money"] == known["money"]
    party = zip(known["party_species"], known["party_levels"], known["party_hp"], strict=True)
    assert reading.party == tuple(Member(GEN1_SPECIES[species], level, *hp) for species, level, hp in party)
    assert [name for name, _ in reading.bag] == [
        GEN1_ITEMS[item] for item in known["bag_item_ids"] if item != 0xFF
    ]
    assert reading.mode == ("battle" if known["in_battle"] else "busy" if known["joy_ignore"] else "world")


def test_no_place_is_credited_before_it_is_reached():
    def reached(name):
        return RED.read(dump(name)).milestones

    assert reached("red_00") == set()
    assert reached("red_08") == {"pallet_town", "starter", "viridian_city", "parcel", "pokedex"}
    assert reached("red_09") - reached("red_08") == {"viridian_forest"}
    assert reached("red_15") - reached("red_09") == {"pewter_city", "badge1"}
    assert reached("red_14") - reached("red_15") == {"mt_moon"}
    assert reached("red_28") - reached("red_27") >= {"rock_tunnel"}
    assert {"rocket_hideout", "pokemon_tower"} <= reached("red_34") - reached("red_30")


@pytest.mark.parametrize(("name", "starter"), [("04", "bulbasaur"), ("05", "charmander"), ("39", "squirtle")])
def test_the_starter_is_recorded_wherever_it_is_now(play, name, starter):
    assert play(game_boy(dump(f"red_{name}")))["facts"] == {"starter": starter}


def test_a_glitched_game_is_unscored(play):
    card = play(game_boy(dump("red_40")))
    assert (card["scored"], card["earned"], card["milestones"]) == (False, None, {})


def test_a_moment_of_glitched_memory_earns_nothing(play):
    card = play(game_boy(dump("red_00"), dump("red_40"), dump("red_04"), fleeting=[1]), "a b", "b")
    assert set(card["milestones"]) == {"pallet_town", "starter", "viridian_city", "parcel", "pokedex"}
    assert card["facts"] == {"starter": "bulbasaur"}


@pytest.mark.parametrize(
    ("name", "lay_out", "header"),
    [
        ("blue", lambda image: image, {"title": "POKEMON BLUE"}),
        ("yellow", as_yellow, {"title": "POKEMON YELLOW", "colour": True}),
        ("red-jp", as_japanese, {"japanese": True}),
        ("blue-jp", as_japanese, {"title": "POKEMON BLUE", "japanese": True}),
        ("yellow-jp", as_japanese, {"title": "POKEMON YELLOW", "japanese": True}),
    ],
)
def test_other_releases_score_the_same_game_laid_out_their_way(play, name, lay_out, header):
    real = dump("red_34")
    card = play(game_boy(lay_out(real), **header))
    assert (card["game"], card["place"]) == (name, "Lavender Town")
    assert set(card["milestones"]) == RED.read(real).milestones


def test_no_dump_makes_sense_under_the_addresses_of_another_release():
    for entry in GAMES:
        real = dump(entry["file"])
        european = real.moved((0xC000, 0xC000, 0xF00), (0xCF00, 0xCF05, 0x1000))
        misfits = {
            "red": (as_yellow(real), as_japanese(real), european),
            "yellow": (real, as_japanese(real), european),
            "red-jp": (real, as_yellow(real), european),
        }
        assert not [name for name in misfits if any(map(adapters()[name].read, misfits[name]))], entry["file"]


def test_names_people_and_battle_text():
    lab = RED.read(dump("red_04"))
    assert (lab.place, lab.facing, lab.party[0].species) == ("Oak's Lab", "up", "Bulbasaur")
    assert lab.bag[0][0] == "Poké Ball"
    assert (5, 2) in lab.people  # Oak, whom the player faces
    assert RED.read(dump("red_14")).text == "It's super effective!"


def test_terrain_has_walls_and_ledges():
    def terrain(name, tiles=OUTDOOR_TILES):
        return RED.terrain(Image({0x1735: tiles, **dump(name).parts}))

    route = terrain("red_15")
    assert len(route) == 90
    assert route[17, 14] == "floor"
    assert "wall" in route.values()
    ledges = [tile for tile, ground in terrain("red_20").items() if ground == "ledge_down"]
    assert len(ledges) > 2
    assert terrain("red_14") is None  # a battle
    assert terrain("red_15", tiles=bytes(64)) is None  # not Red's ROM
