"""A seed's whole world: its names, maps and story."""

from dataclasses import dataclass
from functools import cache, lru_cache, partial

from harness.games.engine.drawing import Canvas, Shape, oval, polygon, rectangle
from harness.games.engine.rom import Area
from harness.games.engine.seeds import SEEDS, Dice
from harness.games.errand import maps
from harness.games.errand.adapter import MAPS
from harness.games.errand.maps import fewest_steps, locate
from harness.games.errand.story import Names, Story, make_names, write_story
from harness.games.reading import Direction

# The six creatures and the badge, 48 pixels square. Their types go sun, mist, stone, twice over.

SIZE = 48
WHITE, LIGHT, MAIN, DARK = range(4)


def _pair(shape: Shape) -> Shape:
    return shape | {(SIZE - 1 - x, y) for x, y in shape}


def _face(canvas: Canvas, x: int, y: int, mouth: str = "#  ##  #/ ##  ## ") -> Canvas:
    """(x, y) is the corner of the left eye."""
    for left in (x, SIZE - 5 - x):
        canvas.draw(" ### /#..##/#..##/#####/###-#/ ### ", left, y)
    return canvas.draw(mouth, (SIZE - len(mouth.split("/")[0])) // 2, y + 7)


def _fox() -> Canvas:
    canvas = Canvas(SIZE, SIZE)
    canvas.solid(oval(33, 26, 14, 18) | polygon((37, 30), (46, 17), (46, 35)), MAIN)
    canvas.fill(oval(38, 31, 6, 10) | polygon((40, 33), (44, 26), (43, 36)), LIGHT)
    canvas.solid(oval(13, 25, 22, 21), MAIN).fill(oval(19, 30, 10, 14), LIGHT)
    canvas.solid(_pair(oval(11, 41, 11, 7)), LIGHT)
    ears = _pair(polygon((7, 0), (21, 9), (9, 18)))
    canvas.solid(ears | oval(8, 7, 32, 24) | _pair(polygon((3, 23), (12, 16), (15, 28))), MAIN)
    canvas.fill(_pair(polygon((10, 5), (15, 9), (11, 12))) | oval(14, 20, 20, 10), LIGHT)
    return _face(canvas.fill(oval(21, 10, 6, 5), LIGHT), 14, 15, "  ####  /   ##   /#  ##  #/ ##  ## ")


def _seal() -> Canvas:
    canvas = Canvas(SIZE, SIZE)
    canvas.solid(polygon((32, 42), (40, 26), (47, 30), (42, 44)), MAIN)
    canvas.solid(oval(10, 22, 28, 25) | oval(9, 9, 30, 24), MAIN).fill(oval(16, 31, 16, 14), LIGHT)
    canvas.solid(_pair(oval(4, 39, 15, 8)), MAIN).fill(oval(15, 22, 18, 8), LIGHT)
    canvas.solid(oval(13, 4, 11, 9) | oval(19, 0, 12, 12) | oval(26, 5, 10, 8), WHITE, shade=LIGHT)
    canvas.fill(_pair(rectangle(5, 24, 7, 1) | rectangle(6, 27, 7, 1)), DARK)
    return _face(canvas, 14, 16, "  ####  /   ##   /#  ##  #/ ##  ## ")


def _tortoise() -> Canvas:
    canvas = Canvas(SIZE, SIZE)
    spikes = _pair(polygon((6, 8), (17, 14), (7, 22))) | polygon((23, 1), (24, 1), (31, 13), (16, 13))
    canvas.solid(spikes, LIGHT).solid(_pair(oval(4, 33, 13, 14)), LIGHT, shade=MAIN)
    canvas.solid(oval(2, 9, 44, 44) & rectangle(0, 0, SIZE, 37), MAIN)
    canvas.solid(_pair(oval(5, 22, 9, 11)) | _pair(oval(12, 13, 10, 9)), LIGHT)
    canvas.solid(oval(11, 23, 26, 21), LIGHT, shade=MAIN).draw("# #/# #", 8, 44).draw("# #/# #", 37, 44)
    return _face(canvas, 15, 29, "#    #/ #### ")


def _moth() -> Canvas:
    canvas = Canvas(SIZE, SIZE)
    canvas.solid(_pair(oval(4, 27, 17, 17)), LIGHT).solid(_pair(oval(0, 7, 20, 24)), MAIN)
    canvas.solid(_pair(oval(3, 13, 9, 10)), LIGHT).fill(_pair(oval(8, 34, 6, 6)), MAIN)
    canvas.solid(oval(18, 27, 12, 20), MAIN).bar(19, 35, 10, 2, DARK).bar(20, 40, 8, 2, DARK)
    canvas.fill(_pair(polygon((16, 4), (17, 4), (21, 14), (20, 14))), DARK)
    canvas.solid(_pair(oval(13, 0, 6, 6)), LIGHT).solid(oval(13, 12, 22, 20), LIGHT, shade=MAIN)
    return _face(canvas, 17, 18, "#  #/ ## ")


def _jelly() -> Canvas:
    canvas = Canvas(SIZE, SIZE)
    canvas.solid(_pair(oval(8, 24, 7, 19) | oval(3, 37, 9, 6)), LIGHT).solid(
        _pair(oval(17, 24, 6, 24)), LIGHT
    )
    frill = _pair(oval(3, 22, 12, 10) | oval(13, 24, 12, 9))
    canvas.solid(oval(4, 2, 40, 46) & rectangle(0, 0, SIZE, 27) | frill, MAIN)
    canvas.fill(oval(11, 12, 26, 17), LIGHT).fill(oval(14, 6, 8, 4) | oval(9, 11, 3, 4), WHITE)
    return _face(canvas, 15, 15, " ## /#++#/ ## ")


def _golem() -> Canvas:
    canvas = Canvas(SIZE, SIZE)
    canvas.solid(_pair(polygon((13, 36), (21, 36), (21, 47), (10, 47))), MAIN)
    canvas.solid(_pair(polygon((9, 1), (19, 9), (11, 15))), WHITE)
    canvas.solid(
        polygon((16, 6), (31, 6), (40, 16), (39, 33), (31, 40), (16, 40), (8, 33), (7, 16)), LIGHT, MAIN
    )
    canvas.solid(_pair(polygon((4, 22), (10, 24), (12, 34), (6, 39), (0, 35), (0, 27))), MAIN)
    canvas.fill(_pair(polygon((13, 13), (21, 16), (21, 17), (13, 14))), DARK).draw("#/ #/ #/#/ ##", 25, 7)
    return _face(canvas, 15, 18, "##############/#..#..##..#..#/#..#..##..#..#/ ############ ")


def _badge() -> Canvas:
    canvas = Canvas(SIZE, SIZE).solid(_pair(polygon((14, 26), (23, 30), (17, 47), (7, 42))), MAIN)
    canvas.solid(oval(5, 0, 38, 38), MAIN).solid(oval(9, 4, 30, 30), LIGHT)
    points = _pair(polygon((23, 7), (23, 23), (19, 19)) | polygon((12, 15), (23, 15), (23, 23)))
    return canvas.solid(points | _pair(polygon((16, 29), (20, 16), (23, 16), (23, 24))), WHITE)


@cache
def pictures() -> tuple[bytes, ...]:
    painters = (_fox, _seal, _tortoise, _moth, _jelly, _golem, _badge)
    return tuple(b"".join(paint().tiles()) for paint in painters)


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
    plain = (maps.home, maps.lab, maps.shop, maps.lodge, maps.hall)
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
