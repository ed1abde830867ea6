"""Generates a seed's whole world: its names, maps and story."""

from dataclasses import dataclass
from functools import lru_cache, partial

from harness.games.engine.rom import Area
from harness.games.engine.seeds import SEEDS, Dice
from harness.games.errand import maps
from harness.games.errand.adapter import MAPS
from harness.games.errand.maps import fewest_steps, locate
from harness.games.errand.story import Names, Story, make_names, write_story
from harness.games.reading import Direction

# The walk from hearing the password to giving it outlasts a conversation, which is 30 turns of 20 presses.
PASSWORD_STEPS = 601
_SIDES: tuple[tuple[Direction, str], ...] = (("left", "WEST"), ("right", "EAST"))


@dataclass(frozen=True)
class World:
    """Everything that one seed of Errand generates."""

    seed: int
    names: Names
    areas: dict[str, Area]
    story: Story


@lru_cache(maxsize=8)
def make_world(seed: int) -> World:
    """Return the world of a seed."""
    seed %= SEEDS
    dice = partial(Dice, seed)
    side, way = dice("side").pick(_SIDES)
    plain = (maps.home, maps.lab, maps.shop, maps.lodge, maps.hall)
    # Each function's name seeds its dice, so renaming one would change the cartridge.
    made = [
        make(dice(make.__name__)) for make in (*plain, maps.meadow, maps.market, maps.foothills, maps.summit)
    ]
    made += [maps.hometown(dice("hometown"), side), maps.woods(dice("woods"), side)]
    for area in made:
        area.fringe_roads()
    areas = {area.id: area for area in made}

    # The cave is dug last, and long enough to put the guard far from the telling of the password.
    errands = [locate(areas, role) for role in ("elder", "clerk", "professor", "keeper")]
    cave_mouth = ("foothills", areas["foothills"].arrivals["cave"][0])
    cave_top = ("summit", areas["summit"].arrivals["cave"][0])
    walked = fewest_steps(areas, *errands, cave_mouth) + fewest_steps(areas, cave_top, locate(areas, "guard"))
    areas["cave"] = maps.cave(dice("cave"), PASSWORD_STEPS - walked)

    names = make_names(dice("names"))
    return World(seed, names, {id: areas[id] for id in MAPS}, write_story(dice("story"), names, way))
