"""Builds Errand's cartridge from a world, the built engine and the pictures of its creatures.

Bank 0 holds the engine and the creatures' pictures, bank 1 the world, and bank 2 the start-up graphics.
"""

import struct
from functools import cache
from pathlib import Path

from harness.games.engine import art
from harness.games.engine.drawing import Canvas, Shape, oval, polygon, rectangle
from harness.games.engine.rom import PERSON, SPOT, WORLD, Area, WorldBank, pack_cartridge
from harness.games.engine.seeds import Dice
from harness.games.errand import VERSION
from harness.games.errand import story as do
from harness.games.errand.adapter import DIRECTIONS, MAPS, MOVES, TITLE, TYPES, Flag, Item
from harness.games.errand.story import Ask, Battle, Do, If, Op, Script, paginate
from harness.games.errand.world import World, make_world

ENGINE = Path(__file__).with_name("engine.bin")
_TESTS: dict[type, Op] = {Flag: Op.IF_FLAG, Item: Op.IF_ITEM}

SIZE = 48  # of a creature's picture, in pixels
WHITE, LIGHT, MAIN, DARK = range(4)


class _ErrandBank(WorldBank):
    """A builder of bank 1 that also compiles the story's scripts."""

    def __init__(self, world: World) -> None:
        super().__init__()
        self.world = world

    def script(self, script: Script, then: int | None = None) -> int:
        """Compile a script and return its address. At its end it stops, or jumps to the address `then`."""
        code = bytearray()
        for index, command in enumerate(script):
            if isinstance(command, If):
                rest = self.script(script[index + 1 :], then)
                test = _TESTS.get(type(command.condition), Op.IF_ANSWER)
                code += struct.pack("<BBH", test, command.condition, self.script(command.then, rest))
                then = self.script(command.otherwise, rest)
                break
            code += self._command(command)
        if then is None:
            return self.store(bytes([*code, Op.END]))
        return self.store(bytes(code) + struct.pack("<BH", Op.JUMP, then)) if code else then

    def _command(self, command: str | Do | Ask | Battle) -> bytes:
        if isinstance(command, str):
            return struct.pack("<BH", Op.SAY, self.text(paginate(command)))
        if isinstance(command, Ask):
            options = [self.text(option) for option in command.options]
            return struct.pack(
                f"<BHB{len(options)}H", Op.ASK, self.text(command.question), len(options), *options
            )
        if isinstance(command, Battle):
            members = bytes(number for member in command.team for number in member)
            team = struct.pack("<HB", self.text(command.trainer), len(command.team)) + members
            return struct.pack("<BH", Op.BATTLE, self.store(team))
        return bytes([command.op, *command.arguments])

    def warp(self, source: str, target: str) -> Do:
        (x, y), facing = self.world.areas[target].arrivals[source]
        return Do(Op.WARP, (MAPS.index(target), x, y, DIRECTIONS.index(facing)))

    def _peopled(self, area: Area) -> bytes:
        story = self.world.story
        spots: dict[tuple[int, int], Script] = {
            tile: [story.notices[key]] for tile, key in area.signs.items()
        }
        for tile, target in area.exits.items():
            spots[tile] = [*story.crossings.get((area.id, target), ()), self.warp(area.id, target)]
        people = b""
        for name, (tile, facing) in area.people.items():
            role = story.roles[name]
            looks = (role.figure, role.clothes, DIRECTIONS.index(facing), role.manner)
            people += PERSON.pack(*tile, *looks, role.after or 0, role.until or 0, self.script(role.script))
        spot_table = b"".join(SPOT.pack(*tile, self.script(script)) for tile, script in spots.items())
        return self.area_record(area, self.world.names.places[area.id], spot_table, people)

    def pack(self) -> bytes:
        world, dice = self.world, Dice(self.world.seed, "looks")
        areas = self.store(b"".join(map(self._peopled, world.areas.values())))
        blocks = self.block_table()
        colours = (art.ROOFS, art.PUBLIC_ROOFS, art.WALLPAPERS, art.FLOORS)
        themes = self.store(art.themes(*map(dice.pick, colours)))
        opening = self.script(
            [self.warp("start", "home"), do.HEAL, do.give(Item.TONIC), *world.story.opening]
        )
        words = map(self.text, (*world.names.species, *(item.name for item in Item), *TYPES, *MOVES))
        header = WORLD.pack(
            areas, blocks, themes, opening, *words, *world.names.beats, dice.between(1, 0xFFFF)
        )
        return header + self.data[WORLD.size :]


def build_rom(seed: int) -> bytes:
    """Return the cartridge of this seed's world."""
    world = make_world(seed)
    world_bank = _ErrandBank(world)
    packed_world = world_bank.pack()
    caption = f"Tale of {world.names.places['hometown']}"
    graphics = art.title_bank(list(world_bank.tiles), TITLE.decode(), caption, _pictures()[:3], art.CREATURES)
    banks = (ENGINE.read_bytes() + b"".join(_pictures()), packed_world, graphics)
    return pack_cartridge(banks, TITLE, VERSION, world.seed)


def _pair(shape: Shape) -> Shape:
    """Return a shape together with its mirror image."""
    return shape | {(SIZE - 1 - x, y) for x, y in shape}


def _face(canvas: Canvas, x: int, y: int, mouth: str = "#  ##  #/ ##  ## ") -> Canvas:
    """Draw two eyes and a mouth. (x, y) is the corner of the left eye."""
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
def _pictures() -> tuple[bytes, ...]:
    """Return the tiles of the six creatures and the badge. The types go sun, mist, stone, twice over."""
    painters = (_fox, _seal, _tortoise, _moth, _jelly, _golem, _badge)
    return tuple(b"".join(paint().tiles()) for paint in painters)
