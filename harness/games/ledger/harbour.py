"""The quay, its people, and the pictures of ships."""

from functools import cache

from harness.games.engine.area import Area
from harness.games.engine.art import palettes
from harness.games.engine.art import scenery as art
from harness.games.engine.art.canvas import Canvas, polygon
from harness.games.engine.art.figures import Figure
from harness.games.engine.dice import Dice

# Palettes, as in cartridges/ledger/pages.c. They take the places of some that Errand's towns have.
SAND, BAND, NAME, PAPER = palettes.EARTH, palettes.PUBLIC_ROOF, palettes.BLOOM, palettes.PAGE
TITLE_COLOURS = [f"ffffff {sail} a86830 203858" for sail in ("f88868", "80c0f8", "ffd860")]
_HOSTS = {
    "POST": Figure.GUARD,
    "INN": Figure.WOMAN,
    "NETS": Figure.MAN,
    "BAKER": Figure.WOMAN,
    "ROPES": Figure.ELDER,
    "STORE": Figure.MAN,
}
_FIRST_DOOR, _SPACING, _QUAY = 10, 6, 4
_RIPPLES = "  ../ .  ./////////         ../        .  ."


def colours(dice: Dice) -> bytes:
    town = palettes.outdoors("b0e080 70c050 309040 184028", *[dice.pick(palettes.ROOFS)] * 2)
    town[palettes.WATER] = "ffffff 68b0f0 a86830 203858"
    town[SAND] = "b0e080 f0e0a8 b88850 301808"
    town[BAND] = "b8d8f8 b8d8f8 b8d8f8 101838"
    town[NAME] = "ffffff ffffff ffffff b02818"
    return palettes.pack(town)


def _ship(canvas: Canvas, sail: int) -> Canvas:
    deck = canvas.height - 13
    canvas.solid(polygon((25, 1), (41, deck - 3), (25, deck - 3)), sail)
    canvas.solid(polygon((21, 5), (21, deck - 3), (8, deck - 3)), sail).bar(23, 0, 1, deck, 3)
    canvas.solid(polygon((2, deck), (45, deck), (38, deck + 9), (8, deck + 9)), 2)
    return canvas.repeat("../..", 7, 8, (12, deck + 3, 26, 2))


def _water(width: int, height: int) -> Canvas:
    return Canvas(width, height, 1).repeat(_RIPPLES, 16, 16, (1, 3, width, height))


def title_pictures() -> list[bytes]:
    return [b"".join(_ship(Canvas(48, 48), sail=1).tiles())] * 3


@cache
def quay() -> tuple[Area, dict[int, Figure]]:
    """And who waits there, by their column."""
    hosts = {_FIRST_DOOR + _SPACING * index: figure for index, figure in enumerate(_HOSTS.values())}
    width = max(hosts) + 6
    area = Area.filled("quay", palettes.Theme.SCENE, width, 9, art.block(_water(16, 16), palettes.WATER))
    area.paint(art.TREE, (0, 0), (width - 1, 2))
    area.paint(art.GRASS, (0, 3), (width - 1, 3))
    area.paint(art.ROAD, (0, _QUAY), (width - 1, _QUAY))
    planks = Canvas(colour=1).panel(-1, 0, 18, 10, 2).bar(7, 1, 1, 8, 3).panel(1, 6, 5, 9, 2)
    area.paint(art.block(planks, palettes.WATER), (0, _QUAY + 1), (width - 1, _QUAY + 1))
    ship = art.piece(_ship(_water(48, 32), sail=0), palettes.WATER, palettes.WATER)
    for door, label in {_FIRST_DOOR - _SPACING: "HOME", **dict(zip(hosts, _HOSTS, strict=True))}.items():
        area.place(art.building(label, palettes.ROOF), door - 2, 1)
        area.place(ship, door - door // _SPACING % 3 - 1, _QUAY + 2)
    area.fringe_roads()
    return area, hosts
