"""Reads FireRed and LeafGreen. Addresses are from the public decompilation and tools for Japanese ROMs."""

from dataclasses import dataclass, replace

from harness.consoles.base import Memory
from harness.games.pokemon import gen3
from harness.games.pokemon.ladder import BADGES, TOWNS, flagged
from harness.games.pokemon.names import firered_place
from harness.games.reading import Reading


@dataclass(frozen=True)
class FireRedLayout:
    """The addresses that differ between releases."""

    pointers: int  # to save blocks 1 and 2, which move about
    main: int
    party_count: int
    objects: int
    recap: int


US = FireRedLayout(0x03005008, 0x030030F0, 0x02024029, 0x02036E38, 0x0203ADFA)
JAPAN = FireRedLayout(0x03005048, 0x03003130, 0x02023F89, 0x02036D6C, 0x0203AD72)
JAPAN_REVISED = replace(JAPAN, pointers=0x03004FA8, main=0x03003090)
SWITCH = FireRedLayout(0x030042D8, 0x03002380, 0x02024025, 0x02036E34, 0x0203ADF6)

_OFFSETS = gen3.Offsets(
    distance=0xFA4, key=0xF20, party=0x38, money=0x290, bag=0x310, flags=0xEE0, variables=0x1000
)
_PARTY, _BATTLE_KIND = 0x25B, -0x14DD  # distances from FireRedLayout.party_count
_OLD_MAN, _TEACHY_TV = 1 << 9, 1 << 16  # lessons, with their own bag or party; set until the next battle
_TEACHY_BAG = {("Potion", 1), ("Antidote", 1), ("Poké Ball", 5), ("Great Ball", 1), ("Nest Ball", 1)}
_PARCEL_VAR = 0x57
_RECAP_PLAYING = (2, 3)
_NO_GAME = (0, 0)
_MILESTONE_FLAGS = {
    "starter": 0x828,
    "pokedex": 0x829,
    "fossil": 0x232,
    "ss_ticket": 0x234,
    "hm01": 0x237,
    "hall_of_fame": 0x82C,
    **{name: flag for flag, name in enumerate(BADGES, 0x820)},
    # The town map's record of the places seen.
    **{name: flag for flag, name in enumerate(TOWNS, 0x890)},
    "viridian_forest": 0x8A4,
    "mt_moon": 0x8A5,
    "ss_anne": 0x8A6,
    "victory_road": 0x8AA,
    "rocket_hideout": 0x8AB,
    "silph_co": 0x8AC,
    "pokemon_mansion": 0x8AD,
    "safari_zone": 0x8AE,
    "rock_tunnel": 0x8B0,
    "pokemon_tower": 0x8B2,
}


class FireRed(gen3.Gen3):
    """The adapter for one release of FireRed or LeafGreen."""

    hall_of_fame = (1, 80)
    starter_variable = 0x31

    def __init__(self, name: str, *layouts: FireRedLayout) -> None:
        """Take one layout for each revision. Memory makes sense under at most one of them."""
        self.name, self.layouts = name, layouts

    def read(self, memory: Memory) -> Reading | None:
        for layout in self.layouts:
            save = gen3.find_save(memory, layout.pointers, layout.main, _OFFSETS)
            if save and memory(layout.recap, 1)[0] not in _RECAP_PLAYING:
                return self._read(memory, layout, save)
        return None

    def _read(self, memory: Memory, at: FireRedLayout, save: gen3.Save) -> Reading | None:
        count = memory(at.party_count, 1)[0]
        if save.map == _NO_GAME or count > gen3.PARTY_LIMIT:
            return None
        reached = flagged(save.flags(), _MILESTONE_FLAGS)
        if save.variable(_PARCEL_VAR):
            reached |= {"parcel"}
        party_at, bag, battle = at.party_count + _PARTY, save.bag(), gen3.in_battle(memory, at.main)
        party = gen3.read_party(memory, party_at, count)
        kind = int.from_bytes(memory(at.party_count + _BATTLE_KIND, 4), "little")
        in_lesson = (battle and kind & _OLD_MAN) or (kind & _TEACHY_TV and save.has_other_party(party_at))
        lent = bool(in_lesson) or _TEACHY_BAG.issubset(bag)
        place = firered_place(*save.map)
        return self._reading(save, at.objects, party, lent, place, "battle" if battle else "world", reached)
