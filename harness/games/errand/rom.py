"""Packs a world and the built engine into a cartridge.

Bank 0 holds the engine and the creatures' pictures, bank 1 the world, bank 2 the start-up graphics.
"""

import struct
from pathlib import Path

from harness.games.engine import art
from harness.games.engine.art import title_bank
from harness.games.engine.rom import PERSON, SPOT, WORLD, Area, Dice, WorldBank, pack_cartridge
from harness.games.errand import VERSION
from harness.games.errand import story as do
from harness.games.errand.adapter import DIRECTIONS, MAPS, MOVES, TITLE, TYPES, Flag, Item
from harness.games.errand.story import Ask, Battle, Do, If, Op, Script, paginate
from harness.games.errand.world import World, make_world, pictures

ENGINE = Path(__file__).with_name("engine.bin")
_TESTS: dict[type, Op] = {Flag: Op.IF_FLAG, Item: Op.IF_ITEM}


class _ErrandBank(WorldBank):
    def __init__(self, world: World) -> None:
        super().__init__()
        self.world = world

    def script(self, script: Script, then: int | None = None) -> int:
        """It ends, or goes on at `then`."""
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


def video_image(scenery: list[bytes], caption: str) -> bytes:
    return title_bank(scenery, TITLE.decode(), caption, pictures()[:3], art.CREATURES)


def build_rom(seed: int) -> bytes:
    """Return the cartridge of this seed's world."""
    world = make_world(seed)
    world_bank = _ErrandBank(world)
    packed_world = world_bank.pack()
    graphics = video_image(list(world_bank.tiles), f"Tale of {world.names.places['hometown']}")
    banks = (ENGINE.read_bytes() + b"".join(pictures()), packed_world, graphics)
    return pack_cartridge(banks, TITLE, VERSION, world.seed)
