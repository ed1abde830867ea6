"""Reads what FireRed, LeafGreen and Emerald store alike: the save blocks, the party and the map's people."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from harness.consoles.base import Memory
from harness.games.pokemon.ladder import GOAL, PokemonAdapter
from harness.games.pokemon.names import GEN3_ITEMS, member
from harness.games.reading import Direction, Member, Mode, Reading, Tile

PARTY_LIMIT = 6
Party = tuple[Member, ...] | None  # None if it cannot be read just now
Ids = frozenset[str]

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
    """The places of the fields within a game's two save blocks."""

    distance: int  # of block 1 from block 2
    key: int  # in block 2; the rest are in block 1
    party: int  # a copy, made on saving and before a loan
    money: int
    bag: int
    flags: int
    variables: int  # where the flags end


@dataclass(frozen=True)
class Save:
    """The game that is being played, as the two blocks that would be saved hold it."""

    memory: Memory
    offsets: Offsets
    block: int
    key: int
    money: int
    map: tuple[int, int]  # group and number
    tile: Tile

    def flags(self) -> int:
        """Return the story's flags as one row of bits."""
        at = self.offsets
        return _number(self.memory(self.block + at.flags, at.variables - at.flags))

    def variable(self, index: int) -> int:
        """Return one of the story's variables."""
        return _number(self.memory(self.block + self.offsets.variables + 2 * index, 2))

    def bag(self) -> tuple[tuple[str, int], ...]:
        return _bag(self.memory(self.block + self.offsets.bag, _BAG_BYTES), self.key & 0xFFFF)

    def has_other_party(self, live: int) -> bool:
        """Return True if the party at `live` is not the saved copy's, ignoring order and health."""
        ours, theirs = (
            {record[0] for record in _MEMBER.iter_unpack(self.memory(at, PARTY_LIMIT * _MEMBER.size))}
            for at in (live, self.block + self.offsets.party)
        )
        return ours != theirs


class Gen3(PokemonAdapter):
    """The base of the GBA games' adapters."""

    player_at = (112, 72)
    hall_of_fame: tuple[int, int]  # the map's group and number
    starter_variable: int

    def _reading(
        self, save: Save, objects_at: int, party: Party, lent: bool, place: str, mode: Mode, reached: Ids
    ) -> Reading:
        """Complete a reading with what the games store alike. The mode "world" becomes "busy" in mid-step."""
        objects = dict(enumerate(_OBJECT.iter_unpack(save.memory(objects_at, _OBJECT_BYTES))))
        step, _, own_index = save.memory(objects_at + _OBJECT_BYTES + 3, 3)  # the player's avatar follows
        own = objects.pop(own_index, None)
        starter = dict(enumerate(self.starters)).get(save.variable(self.starter_variable))
        return Reading(
            map=f"{save.map[0]}.{save.map[1]}",
            place=place,
            x=save.tile[0],
            y=save.tile[1],
            facing=_FACINGS.get(own[-1] & 0xF) if own else None,
            mode="busy" if mode == "world" and step == _MID_STEP else mode,
            people=() if mode == "battle" else _people(objects.values(), save.tile),
            party=party or (),
            bag=save.bag(),
            money=save.money,
            party_in_doubt=party is None or lent,
            milestones=reached | {GOAL} if save.map == self.hall_of_fame else reached,
            facts={"starter": starter} if starter and "starter" in reached else {},
        )


def find_save(memory: Memory, pointers: int, main: int, offsets: Offsets) -> Save | None:
    """Return the game under way, or None if there is none or its blocks are being moved."""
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
    """Return True during a battle."""
    return bool(memory(main + _BATTLE_FLAGS, 1)[0] & _IN_BATTLE)


def read_party(memory: Memory, at: int, count: int) -> Party:
    """Return the party, or None if a record fails its checksum, as it does while it is decrypted."""
    return _party(memory(at, count * _MEMBER.size))


def _people(objects: Iterable[tuple[int, ...]], player: Tile) -> tuple[Tile, ...]:
    tiles = (
        (column - _MAP_BORDER, row - _MAP_BORDER)
        for in_use, looks, column, row, _ in objects
        if in_use & 1 and not looks & _INVISIBLE
    )
    return tuple((x, y) for x, y in tiles if abs(x - player[0]) <= 7 and abs(y - player[1]) <= 5)


@lru_cache(maxsize=8)
def _party(records: bytes) -> Party:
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
