"""Reads Crystal in English. Addresses are from the symbol files of its public disassembly."""

import struct
from collections.abc import Mapping

from harness.consoles.base import Memory
from harness.games.pokemon import gen1
from harness.games.pokemon.ladder import GOAL, PokemonAdapter, flagged
from harness.games.pokemon.names import CRYSTAL_ITEMS, CRYSTAL_MACHINES, CRYSTAL_PLACES, member
from harness.games.reading import Member, Mode, Reading, Tile, on_game_boy_screen

_TILES, _UNDER_WAY, _BATTLE, _MAP_STATUS, _SCRIPT_RUNNING = 0xC4A0, 0xCFBC, 0xD22D, 0xD432, 0xD438
_OBJECTS, _MONEY, _MACHINES, _POSITION, _PARTY = 0xD4D6, 0xD84E, 0xD859, 0xDCB5, 0xDCD7
# Address, capacity, and bytes for each entry: key items have no quantity.
_POCKETS = ((0xD892, 20, 2), (0xD8D7, 12, 2), (0xD8BC, 25, 1))
# The story's flags are read as one row of bits: two bytes of status, the badges, the towns, the events.
_FLAG_SPANS = ((0xD84C, 2), (0xD857, 1), (0xDCA5, 4), (0xDA72, 9))
_STATUS, _BADGE, _TOWN, _EVENT = 0, 16, 24, 56
_BUG_CONTEST, _FIRST_STARTER = _STATUS + 10, _EVENT + 27

_MEMBER = struct.Struct(">B30xB2xHH10x")  # species, level, HP, maximum HP
_OBJECT = struct.Struct("B3xB2xBB7xBB22x")  # sprite, flags, step, direction, x, y
_OBJECT_COUNT, _UNSEEN, _MAP_BORDER = 13, 0x81, 4
_END = _STANDING = _NO_SPRITE = 0xFF
_EGG, _PARTY_LIMIT, _TRAINER_BATTLE, _MAP_READY = 0xFD, 6, 2, 2
_HALL_OF_FAME = (16, 8)

_MILESTONES = {
    "new_bark_town": ("Stepped out into New Bark Town", _TOWN + 14),
    "starter": ("Got a starter", _EVENT + 26),
    "cherrygrove_city": ("Reached Cherrygrove City", _TOWN + 15),
    "mystery_egg": ("Got the Mystery Egg", _EVENT + 30),
    "pokedex": ("Got the Pokédex", _STATUS),
    "egg_returned": ("Gave Elm the Mystery Egg", _EVENT + 31),
    "violet_city": ("Reached Violet City", _TOWN + 16),
    "hm05": ("Got HM05 in Sprout Tower", _EVENT + 20),
    "badge1": ("Won the Zephyr Badge", _BADGE),
    "azalea_town": ("Reached Azalea Town", _TOWN + 18),
    "slowpoke_well": ("Cleared Slowpoke Well", _EVENT + 43),
    "badge2": ("Won the Hive Badge", _BADGE + 1),
    "hm01": ("Got HM01", _EVENT + 16),
    "goldenrod_city": ("Reached Goldenrod City", _TOWN + 20),
    "badge3": ("Won the Plain Badge", _BADGE + 2),
    "sudowoodo": ("Moved Sudowoodo off the road", _EVENT + 42),
    "ecruteak_city": ("Reached Ecruteak City", _TOWN + 22),
    "hm03": ("Got HM03", _EVENT + 18),
    "badge4": ("Won the Fog Badge", _BADGE + 3),
    "olivine_city": ("Reached Olivine City", _TOWN + 21),
    "cianwood_city": ("Reached Cianwood City", _TOWN + 19),
    # Memory holds these two the other way round from the trainer card.
    "badge5": ("Won the Storm Badge", _BADGE + 5),
    "badge6": ("Won the Mineral Badge", _BADGE + 4),
    "mahogany_town": ("Reached Mahogany Town", _TOWN + 23),
    "mahogany_hideout": ("Cleared the Rocket Hideout", _EVENT + 34),
    "badge7": ("Won the Glacier Badge", _BADGE + 6),
    "radio_tower": ("Cleared the Radio Tower", _EVENT + 33),
    "blackthorn_city": ("Reached Blackthorn City", _TOWN + 25),
    "badge8": ("Won the Rising Badge", _BADGE + 7),
    "indigo_plateau": ("Reached Indigo Plateau", _TOWN + 13),
    GOAL: ("Entered the Hall of Fame", _EVENT + 68),
}
_FLAGS = {name: flag for name, (_, flag) in _MILESTONES.items()}


class Crystal(PokemonAdapter):
    """The adapter for Crystal."""

    name = "crystal"
    ladder: Mapping[str, str] = {name: title for name, (title, _) in _MILESTONES.items()}
    starters = ("cyndaquil", "totodile", "chikorita")

    def read(self, memory: Memory) -> Reading | None:
        # Continue copies a save into place before the player confirms, but leaves this bit clear until then.
        if not memory(_UNDER_WAY, 1)[0] & 1:
            return None
        group, number, y, x = memory(_POSITION, 4)
        party, bag, battle = _party(memory), _bag(memory), memory(_BATTLE, 1)[0]
        if (group, number) not in CRYSTAL_PLACES or party is None or bag is None or battle > _TRAINER_BATTLE:
            return None

        flags = int.from_bytes(b"".join(memory(*span) for span in _FLAG_SPANS), "little")
        reached = flagged(flags, _FLAGS)
        if (group, number) == _HALL_OF_FAME:  # the ceremony clears the bit above, and a reset follows it
            reached |= {GOAL}
        taken = [name for flag, name in enumerate(self.starters, _FIRST_STARTER) if flags >> flag & 1]
        own, *others = _OBJECT.iter_unpack(memory(_OBJECTS, _OBJECT_COUNT * _OBJECT.size))
        _, _, step, direction, _, _ = own
        return Reading(
            map=f"{group}.{number}",
            place=CRYSTAL_PLACES[group, number],
            x=x,
            y=y,
            facing=None if battle else gen1.FACINGS.get(direction),
            mode="battle" if battle else _mode(memory, stepping=step != _STANDING),
            people=() if battle else _people(others, (x, y)),
            party=party,
            bag=bag,
            money=int.from_bytes(memory(_MONEY, 3), "big"),
            party_in_doubt=bool(flags >> _BUG_CONTEST & 1),  # the rest of the party waits at the gate
            milestones=reached,
            facts={"starter": taken[0]} if taken and "starter" in reached else {},
        )


def _mode(memory: Memory, stepping: bool) -> Mode:
    if memory(_MAP_STATUS, 1)[0] != _MAP_READY:
        return "busy"
    tiles = memory(_TILES, gen1.WIDTH * gen1.HEIGHT)
    if gen1.has_cursor(tiles):
        return "menu"
    if gen1.has_text_box(tiles):
        return "text"
    return "busy" if stepping or memory(_SCRIPT_RUNNING, 1)[0] else "world"


def _people(objects: list[tuple[int, ...]], player: Tile) -> tuple[Tile, ...]:
    tiles = (
        (x - _MAP_BORDER, y - _MAP_BORDER)
        for sprite, flags, _, _, x, y in objects
        if sprite not in (0, _NO_SPRITE) and not flags & _UNSEEN
    )
    return on_game_boy_screen(tiles, player)


def _party(memory: Memory) -> tuple[Member, ...] | None:
    count, *listed = memory(_PARTY, _PARTY_LIMIT + 2)
    if count > _PARTY_LIMIT or listed[count] != _END:
        return None
    records = _MEMBER.iter_unpack(memory(_PARTY + _PARTY_LIMIT + 2, count * _MEMBER.size))
    return tuple(member(*record, egg=kind == _EGG) for kind, record in zip(listed, records, strict=False))


def _bag(memory: Memory) -> tuple[tuple[str, int], ...] | None:
    bag = []
    for address, capacity, width in _POCKETS:
        count = memory(address, 1)[0]
        if count > capacity:
            return None
        entries = memory(address + 1, count * width)
        quantities = entries[1::2] if width == 2 else [1] * count
        bag += [
            (CRYSTAL_ITEMS.get(item, f"Item {item}"), quantity)
            for item, quantity in zip(entries[::width], quantities, strict=True)
        ]
    machines = zip(CRYSTAL_MACHINES, memory(_MACHINES, len(CRYSTAL_MACHINES)), strict=True)
    return (*bag, *((name, quantity) for name, quantity in machines if quantity))
