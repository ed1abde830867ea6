"""What FireRed, LeafGreen and Emerald keep alike: the save blocks, the party and the people on the map."""

import struct
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from harness.consoles.base import Memory
from harness.games.pokemon.names import GEN3_ITEMS, member
from harness.games.reading import Direction, Member, Tile

PLAYER_AT = (112, 72)
PARTY_LIMIT = 6

_BLOCK_ADDRESSES = range(0x02000000, 0x0203C000, 4)
_MONEY_LIMIT = 9_999_999  # the game stops at a tenth of this, and some hacks do not
_GROUP_LIMIT, _SIZE_LIMIT = 64, 512
_BAG_BYTES = 186 * 4  # five pockets, one after another
_BATTLE_FLAGS, _IN_BATTLE = 0x439, 2
# Personality, trainer, flags, checksum, the encrypted words, level, HP, maximum HP.
_MEMBER = struct.Struct("<II11xB8xH2x48s4xBxHH10x")
_BAD_EGG, _EGG = 1, 4
# Which of the four parts of the encrypted words begins with the species, by personality.
_SPECIES_PART = (0,) * 6 + (1, 1, 2, 3, 2, 3) * 3
_OBJECT = struct.Struct("<BB14xhh4xB11x")  # in use, looks, x, y, directions
_OBJECT_BYTES, _INVISIBLE, _MAP_BORDER, _MID_STEP = 16 * _OBJECT.size, 0x20, 7, 1
_FACINGS: dict[int, Direction] = {1: "down", 2: "up", 3: "left", 4: "right"}


@dataclass(frozen=True)
class Offsets:
    distance: int  # of block 1 from block 2
    key: int  # in block 2; the rest are in block 1
    party: int  # a copy, made on saving and before a loan
    money: int
    bag: int
    flags: int
    variables: int  # where the flags end


@dataclass(frozen=True)
class Save:
    """The game that is being played, in the two blocks that would be saved."""

    memory: Memory
    offsets: Offsets
    block: int
    key: int
    money: int
    map: tuple[int, int]  # group and number
    tile: Tile

    def flags(self) -> int:
        at = self.offsets
        return _number(self.memory(self.block + at.flags, at.variables - at.flags))

    def variable(self, index: int) -> int:
        return _number(self.memory(self.block + self.offsets.variables + 2 * index, 2))

    def bag(self) -> tuple[tuple[str, int], ...]:
        return _bag(self.memory(self.block + self.offsets.bag, _BAG_BYTES), self.key & 0xFFFF)

    def has_other_party(self, live: int) -> bool:
        """Whether the members at `live` are not those of the copy, in whatever order or health."""
        ours, theirs = (
            {record[0] for record in _MEMBER.iter_unpack(self.memory(at, PARTY_LIMIT * _MEMBER.size))}
            for at in (live, self.block + self.offsets.party)
        )
        return ours != theirs


class Surroundings(NamedTuple):
    facing: Direction | None
    people: tuple[Tile, ...]
    stepping: bool


def find_save(memory: Memory, pointers: int, main: int, offsets: Offsets) -> Save | None:
    # The first callback is unset until the world is entered, though the title screen has loaded a save.
    # The second is taken away while the blocks move.
    field_callback, frame_callback = struct.unpack("<I8xI", memory(main, 16))
    if not field_callback or not frame_callback:
        return None
    first, second = struct.unpack("<II", memory(pointers, 8))
    if second not in _BLOCK_ADDRESSES or first - second != offsets.distance:
        return None
    # Money is stored under a key in the other block, so it shows when the two do not belong together.
    key = _number(memory(second + offsets.key, 4))
    money = _number(memory(first + offsets.money, 4)) ^ key
    x, y, group, number = struct.unpack("<hhBB", memory(first, 6))
    if money > _MONEY_LIMIT or group >= _GROUP_LIMIT or max(abs(x), abs(y)) >= _SIZE_LIMIT:
        return None
    return Save(memory, offsets, first, key, money, (group, number), (x, y))


def in_battle(memory: Memory, main: int) -> bool:
    return bool(memory(main + _BATTLE_FLAGS, 1)[0] & _IN_BATTLE)


def read_party(memory: Memory, at: int, count: int) -> tuple[Member, ...] | None:
    """None if a record fails its checksum, as while the game has it decrypted."""
    return _party(memory(at, count * _MEMBER.size))


def surroundings(memory: Memory, objects_at: int, player: Tile) -> Surroundings:
    objects = dict(enumerate(_OBJECT.iter_unpack(memory(objects_at, _OBJECT_BYTES))))
    step, _, own_index = memory(objects_at + _OBJECT_BYTES + 3, 3)  # the player's avatar follows them
    own = objects.pop(own_index, None)
    others = (
        (column - _MAP_BORDER, row - _MAP_BORDER)
        for in_use, looks, column, row, _ in objects.values()
        if in_use & 1 and not looks & _INVISIBLE
    )
    people = tuple((x, y) for x, y in others if abs(x - player[0]) <= 7 and abs(y - player[1]) <= 5)
    return Surroundings(_FACINGS.get(own[-1] & 0xF) if own else None, people, step == _MID_STEP)


@lru_cache(maxsize=8)
def _party(records: bytes) -> tuple[Member, ...] | None:
    party = []
    for personality, trainer, flags, checksum, secret, level, hp, max_hp in _MEMBER.iter_unpack(records):
        words = [word ^ personality ^ trainer for word in struct.unpack("<12I", secret)]
        if sum(word + (word >> 16) for word in words) & 0xFFFF != checksum and not flags & _BAD_EGG:
            return None
        if species := words[3 * _SPECIES_PART[personality % 24]] & 0xFFFF:
            party.append(member(species, level, hp, max_hp, egg=bool(flags & (_EGG | _BAD_EGG))))
    return tuple(party)


@lru_cache(maxsize=8)
def _bag(slots: bytes, key: int) -> tuple[tuple[str, int], ...]:
    pairs = struct.iter_unpack("<HH", slots)
    return tuple((GEN3_ITEMS.get(item, f"Item {item}"), count ^ key) for item, count in pairs if item)


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")
