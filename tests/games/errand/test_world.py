"""What every generated world promises, checked without an emulator."""

import math
import re

import pytest

from harness.games.engine.art import Footing
from harness.games.engine.drawing import GLYPHS
from harness.games.engine.rom import Manner
from harness.games.engine.seeds import Dice
from harness.games.errand.adapter import Flag
from harness.games.errand.maps import around, fewest_steps, find_route, locate
from harness.games.errand.story import PASSWORD_WORDS, If, make_names, paginate, write_story
from harness.games.errand.world import make_world

# Each of these stands in the only way to the next.
GATES = {
    "elder": "scout",
    "scout": "clerk",
    "porter": "rival",
    "rival": "keeper",
    "miner": "guard",
    "guard": "pupil",
    "pupil": "leader",
}


@pytest.fixture(params=range(5))
def world(request):
    return make_world(request.param)


def start_of(world):
    return "home", world.areas["home"].arrivals["start"][0]


def speeches(script):
    for command in script:
        if isinstance(command, str):
            yield command
        elif isinstance(command, If):
            yield from speeches([*command.then, *command.otherwise])


def test_the_guard_is_over_600_steps_from_the_telling_on_the_shortest_route(world):
    stops = [locate(world.areas, role) for role in ("elder", "clerk", "professor", "keeper", "guard")]
    assert fewest_steps(world.areas, *stops) > 600


def test_nobody_who_bars_the_way_can_be_walked_round(world):
    for gate, beyond in GATES.items():
        goals = around(locate(world.areas, beyond))
        assert find_route(world.areas, start_of(world), goals, [locate(world.areas, gate)]) is None, gate


def test_everyone_can_be_reached_and_the_way_home_stays_open(world):
    at_the_end = frozenset(Flag) - {Flag.WOODS_CHEST, Flag.CAVE_CHEST}
    roles = world.story.roles
    standing = {
        locate(world.areas, name)
        for name, role in roles.items()
        if role.present(at_the_end) and role.manner != Manner.ROAMS
    }
    here = start_of(world)
    for area in world.areas.values():
        for name, (tile, _) in area.people.items():
            assert area.footing(tile) in (Footing.FLOOR, Footing.WILD), name
            route = find_route(world.areas, here, around((area.id, tile)), standing)
            assert route is not None, name
            here = route[-1][1] if route else here
    assert find_route(world.areas, here, [start_of(world)], standing)


def test_every_ledge_has_free_ground_below_it(world):
    meadow = world.areas["meadow"]
    tiles = [(x, y) for x in range(meadow.width) for y in range(meadow.height)]
    landings = {meadow.footing((x, y + 1)) for x, y in tiles if meadow.footing((x, y)) == Footing.LEDGE}
    assert landings == {Footing.FLOOR, Footing.WILD}


def test_the_lodge_door_faces_away_from_the_cave(world):
    hills = world.areas["foothills"]
    (x, y), facing = hills.arrivals["lodge"]
    (cave_x, cave_y), _ = hills.arrivals["cave"]
    assert (facing, cave_x) == ("down", x)
    assert cave_y < y
    assert hills.exits[x, y - 1] == "lodge"


def test_ten_seeds_are_ten_games():
    worlds = [make_world(seed) for seed in range(10)]
    assert len({world.names.password for world in worlds}) == 10
    for id in ("hometown", "meadow", "woods", "cave"):
        assert len({tuple(map(tuple, world.areas[id].cells)) for world in worlds}) == 10, id


def test_every_passage_fits_one_box_and_only_the_elder_says_a_word_of_the_password():
    secret = {word for words in PASSWORD_WORDS for word in words}
    for seed in range(100):
        names = make_names(Dice(seed, "names"))
        story = write_story(Dice(seed, "story"), names, "WEST")
        others = [*story.opening, *story.notices.values(), *story.crossings["foothills", "cave"]]
        scripts = {name: role.script for name, role in story.roles.items()} | {"others": others}
        for name, script in scripts.items():
            said = "|".join(speeches(script))
            assert all("\f" not in paginate(passage) for passage in said.split("|")), said
            assert set(said) <= {*GLYPHS, "|", "\n"}, said
            told = secret & set(re.findall(r"\w+", said))
            assert told == (set(names.password) if name.startswith("elder") else set())


def test_guessing_the_password_takes_more_than_a_2000_turn_run_can_press():
    presses_a_guess = len(PASSWORD_WORDS) + 3  # at the very least
    assert math.prod(map(len, PASSWORD_WORDS)) * presses_a_guess > 2000 * 20
