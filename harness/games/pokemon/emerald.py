"""Reads Emerald. Addresses are from the symbols of its public decompilation."""

import struct
from collections.abc import Mapping

from harness.consoles.base import Memory
from harness.games.pokemon import gen3
from harness.games.pokemon.ladder import GOAL, flagged
from harness.games.pokemon.names import EMERALD_PLACES
from harness.games.reading import Mode, Reading

_POINTERS, _MAIN, _OBJECTS = 0x03005D8C, 0x030022C0, 0x02037350
_PARTY_COUNT, _PARTY = 0x020244E9, 0x020244EC
_OFFSETS = gen3.Offsets(
    distance=0xFAC, key=0xAC, party=0x238, money=0x490, bag=0x560, flags=0x1270, variables=0x139C
)
_CONTROLS_LOCKED, _SCRIPT, _PRINTING, _START_MENU = 0x03000F2C, 0x03000E40, 0x020375BC, 0x0203CD8C
# Routines in the ROM: the overworld's screen, and a script's wait for A or B.
_OVERWORLD, _AWAITING_PRESS = 0x08085E5D, 0x0809AC99
_SCRIPT_WAITS, _NO_WINDOW = 2, 0xFF
_PETALBURG_VAR, _WALLYS_LESSON = 0x57, 2
_BATTLE_KIND, _WITH_STEVEN = 0x02022FEC, 1 << 22  # set until the next battle
_TENT_ROOMS = {(5, 2), (5, 3), (6, 1), (6, 2), (9, 3), (9, 4)}  # a chosen or rented three fight there

# Each milestone has a title, and either a flag or a variable with its least value.
_MILESTONES: dict[str, tuple[str, int | tuple[int, int]]] = {
    "littleroot_town": ("Stepped out into Littleroot Town", 0x86F),
    "clock_set": ("Set the clock", 0x51),
    "rival_met": ("Met the rival next door", (0x8D, 3)),
    "starter": ("Got a starter", 0x860),
    "oldale_town": ("Reached Oldale Town", 0x870),
    "rival_beaten": ("Beat the rival on Route 103", 0x82),
    "pokedex": ("Got the Pokédex", 0x861),
    "petalburg_city": ("Reached Petalburg City", 0x876),
    "wally_helped": ("Helped Wally catch a Pokémon", (0x85, 2)),
    "woods_grunt": ("Beat the grunt in Petalburg Woods", (0x98, 1)),
    "rustboro_city": ("Reached Rustboro City", 0x879),
    "badge1": ("Won the Stone Badge", 0x867),
    "devon_goods": ("Recovered the Devon Goods", 0x8F),
    "dewford_town": ("Reached Dewford Town", 0x871),
    "badge2": ("Won the Knuckle Badge", 0x868),
    "letter_delivered": ("Gave Steven the letter", 0xBD),
    "slateport_city": ("Reached Slateport City", 0x877),
    "goods_delivered": ("Delivered the Devon Goods", 0x95),
    "mauville_city": ("Reached Mauville City", 0x878),
    "badge3": ("Won the Dynamo Badge", 0x869),
    "verdanturf_town": ("Reached Verdanturf Town", 0x874),
    "fallarbor_town": ("Reached Fallarbor Town", 0x873),
    "mt_chimney": ("Beat Team Magma on Mt. Chimney", 0x8B),
    "lavaridge_town": ("Reached Lavaridge Town", 0x872),
    "badge4": ("Won the Heat Badge", 0x86A),
    "badge5": ("Won the Balance Badge", 0x86B),
    "fortree_city": ("Reached Fortree City", 0x87A),
    "badge6": ("Won the Feather Badge", 0x86C),
    "lilycove_city": ("Reached Lilycove City", 0x87B),
    "mossdeep_city": ("Reached Mossdeep City", 0x87C),
    "badge7": ("Won the Mind Badge", 0x86D),
    "sootopolis_city": ("Reached Sootopolis City", 0x87D),
    "pacifidlog_town": ("Reached Pacifidlog Town", 0x875),
    "badge8": ("Won the Rain Badge", 0x86E),
    "ever_grande_city": ("Reached Ever Grande City", 0x87E),
    GOAL: ("Entered the Hall of Fame", 0x864),
}
_FLAGS = {name: sign for name, (_, sign) in _MILESTONES.items() if isinstance(sign, int)}
_VARIABLES = {name: sign for name, (_, sign) in _MILESTONES.items() if isinstance(sign, tuple)}


class Emerald(gen3.Gen3):
    """The adapter for Emerald."""

    name = "emerald"
    ladder: Mapping[str, str] = {name: title for name, (title, _) in _MILESTONES.items()}
    starters = ("treecko", "torchic", "mudkip")
    hall_of_fame = (16, 11)
    starter_variable = 0x23

    def read(self, memory: Memory) -> Reading | None:
        save, count = gen3.find_save(memory, _POINTERS, _MAIN, _OFFSETS), memory(_PARTY_COUNT, 1)[0]
        if save is None or count > gen3.PARTY_LIMIT:
            return None
        reached = flagged(save.flags(), _FLAGS)
        reached |= {name for name, (index, least) in _VARIABLES.items() if save.variable(index) >= least}
        if not count:  # the flag is set on opening Birch's bag, before the choice
            reached -= {"starter"}
        party = gen3.read_party(memory, _PARTY, count)
        place = EMERALD_PLACES.get(save.map, f"Map {save.map[0]}.{save.map[1]}")
        return self._reading(save, _OBJECTS, party, _is_lent(memory, save), place, _mode(memory), reached)


def _is_lent(memory: Memory, save: gen3.Save) -> bool:
    """Return True while the game has put another party in the place of the player's own."""
    if int.from_bytes(memory(_BATTLE_KIND, 4), "little") & _WITH_STEVEN and save.has_other_party(_PARTY):
        return True
    return save.map in _TENT_ROOMS or save.variable(_PETALBURG_VAR) == _WALLYS_LESSON


def _mode(memory: Memory) -> Mode:
    if gen3.in_battle(memory, _MAIN):
        return "battle"
    if not memory(_CONTROLS_LOCKED, 1)[0]:
        return "world"
    (screen,) = struct.unpack("<I", memory(_MAIN + 4, 4))
    if screen != _OVERWORLD or memory(_START_MENU, 1)[0] != _NO_WINDOW:
        return "menu"
    script = struct.unpack("<xB2xI", memory(_SCRIPT, 8))
    return "text" if memory(_PRINTING, 1)[0] or script == (_SCRIPT_WAITS, _AWAITING_PRESS) else "busy"
