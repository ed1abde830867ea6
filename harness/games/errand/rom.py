"""Packs a world and the built engine into a cartridge, in the shapes of cartridges/errand/errand.h.

Bank 0 holds the engine and the creatures' pictures, bank 1 the world, bank 2 the start-up graphics.
"""

import struct
from pathlib import Path

from harness.consoles import headers
from harness.games.errand import VERSION
from harness.games.errand import script as do
from harness.games.errand.area import Area
from harness.games.errand.art import palettes
from harness.games.errand.art.creatures import pictures
from harness.games.errand.art.scenery import Block
from harness.games.errand.art.title import video_image
from harness.games.errand.dice import Dice
from harness.games.errand.script import Ask, Battle, Do, If, Op, Script, paginate
from harness.games.errand.state import DIRECTIONS, MAPS, MOVES, STAMP, STAMP_AT, TITLE, TYPES, Flag, Item
from harness.games.errand.world import World

ENGINE = Path(__file__).with_name("engine.bin")
BANK = headers.GB_BANK
_WORLD = struct.Struct("<4H15H3BH")
_TESTS: dict[type, Op] = {Flag: Op.IF_FLAG, Item: Op.IF_ITEM}
_SECOND_VIDEO_BANK = 8
_MBC5, _FOUR_BANKS, _COLOUR_ONLY = 0x19, 1, 0xC0


class _WorldBank:
    """Bank 1. Each method stores something and returns its address."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.data = bytearray(_WORLD.size)
        self.blocks: dict[Block, int] = {}
        self.tiles: dict[bytes, int] = {}
        self._stored: dict[bytes, int] = {}

    def store(self, data: bytes) -> int:
        if data not in self._stored:
            self._stored[data] = BANK + len(self.data)
            self.data += data
        return self._stored[data]

    def text(self, text: str) -> int:
        return self.store(text.encode("ascii") + b"\0")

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

    def area_record(self, area: Area) -> bytes:
        story = self.world.story
        cells = bytes(self.blocks.setdefault(block, len(self.blocks)) for row in area.cells for block in row)
        spots: dict[tuple[int, int], Script] = {
            tile: [story.notices[key]] for tile, key in area.signs.items()
        }
        for tile, target in area.exits.items():
            spots[tile] = [*story.crossings.get((area.id, target), ()), self.warp(area.id, target)]
        people = b""
        for name, (tile, facing) in area.people.items():
            role = story.roles[name]
            looks = (role.figure, role.clothes, DIRECTIONS.index(facing), role.manner)
            people += struct.pack(
                "<8BH", *tile, *looks, role.after or 0, role.until or 0, self.script(role.script)
            )
        spot_table = b"".join(
            struct.pack("<BBH", *tile, self.script(script)) for tile, script in spots.items()
        )
        tables = (self.text(self.world.names.places[area.id]), *map(self.store, (cells, spot_table, people)))
        numbers = (area.width, area.height, area.theme, area.wild_level, area.wild_gap)
        return struct.pack("<4H7Bx", *tables, *numbers, len(spots), len(area.people))

    def block_record(self, block: Block) -> bytes:
        tiles = [self.tiles.setdefault(tile, len(self.tiles)) for tile in block.tiles]
        return bytes([*tiles, block.palette | _SECOND_VIDEO_BANK, block.footing, 0, 0])

    def pack(self) -> bytes:
        world, dice = self.world, Dice(self.world.seed, "looks")
        areas = self.store(b"".join(map(self.area_record, world.areas.values())))
        blocks = self.store(b"".join(map(self.block_record, self.blocks)))
        colours = (palettes.ROOFS, palettes.PUBLIC_ROOFS, palettes.WALLPAPERS, palettes.FLOORS)
        themes = self.store(palettes.themes(*map(dice.pick, colours)))
        opening = self.script(
            [self.warp("start", "home"), do.HEAL, do.give(Item.TONIC), *world.story.opening]
        )
        words = map(self.text, (*world.names.species, *(item.name for item in Item), *TYPES, *MOVES))
        header = _WORLD.pack(
            areas, blocks, themes, opening, *words, *world.names.beats, dice.between(1, 0xFFFF)
        )
        return header + self.data[_WORLD.size :]


def _bank(data: bytes) -> bytes:
    if len(data) > BANK:
        raise ValueError(f"{len(data)} bytes do not fit in a bank.")
    return data.ljust(BANK, b"\xff")


def pack_rom(world: World) -> bytes:
    world_bank = _WorldBank(world)
    packed_world = world_bank.pack()
    graphics = video_image(list(world_bank.tiles), f"Tale of {world.names.places['hometown']}")
    rom = bytearray().join(
        map(_bank, (ENGINE.read_bytes() + b"".join(pictures()), packed_world, graphics, b""))
    )
    rom[0x104 : headers.GB_HEADER_END] = bytes(headers.GB_HEADER_END - 0x104)  # and so no logo
    rom[0x134 : 0x134 + len(TITLE)] = TITLE
    rom[headers.GB_COLOUR_FLAG] = _COLOUR_ONLY
    rom[headers.GB_TYPE] = _MBC5
    rom[headers.GB_ROM_SIZE] = _FOUR_BANKS
    rom[headers.GB_REVISION] = VERSION
    rom[headers.GB_CHECKSUM] = headers.gb_checksum(rom)
    STAMP.pack_into(rom, STAMP_AT, TITLE, VERSION, world.seed.to_bytes(32, "little"))
    rom[0x14E:0x150] = (sum(rom) & 0xFFFF).to_bytes(2, "big")
    return bytes(rom)
