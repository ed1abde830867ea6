"""A seed's whole world: its names, maps and story."""

from dataclasses import dataclass
from functools import lru_cache, partial

from harness.games.engine.area import Area
from harness.games.engine.dice import Dice
from harness.games.engine.stamp import SEEDS
from harness.games.errand import rooms, towns, wilds
from harness.games.errand.names import Names, make_names
from harness.games.errand.routes import fewest_steps, locate
from harness.games.errand.state import MAPS
from harness.games.errand.story import Story, write_story
from harness.games.reading import Direction

# More than a conversation can hold: 30 turns of 20 presses.
PASSWORD_STEPS = 601
_SIDES: tuple[tuple[Direction, str], ...] = (("left", "WEST"), ("right", "EAST"))


@dataclass(frozen=True)
class World:
    seed: int
    names: Names
    areas: dict[str, Area]
    story: Story


@lru_cache(maxsize=8)
def make_world(seed: int) -> World:
    if seed < 0:
        raise ValueError("A seed cannot be negative.")
    seed %= SEEDS
    dice = partial(Dice, seed)
    side, way = dice("side").pick(_SIDES)
    plain = (rooms.home, rooms.lab, rooms.shop, rooms.lodge, rooms.hall)
    made = [
        make(dice(make.__name__))
        for make in (*plain, wilds.meadow, towns.market, towns.foothills, towns.summit)
    ]
    made += [towns.hometown(dice("hometown"), side), wilds.woods(dice("woods"), side)]
    for area in made:
        area.fringe_roads()
    areas = {area.id: area for area in made}

    # The cave is dug last, and long enough to put the guard far from the telling of the password.
    errands = [locate(areas, role) for role in ("elder", "clerk", "professor", "keeper")]
    cave_mouth = ("foothills", areas["foothills"].arrivals["cave"][0])
    cave_top = ("summit", areas["summit"].arrivals["cave"][0])
    walked = fewest_steps(areas, *errands, cave_mouth) + fewest_steps(areas, cave_top, locate(areas, "guard"))
    areas["cave"] = wilds.cave(dice("cave"), PASSWORD_STEPS - walked)

    names = make_names(dice("names"))
    return World(seed, names, {id: areas[id] for id in MAPS}, write_story(dice("story"), names, way))
