"""The milestones of Red, Green, Blue and Yellow, from their flags."""

from functools import lru_cache

from harness.games.pokemon.ladder import BADGES, TOWNS, named_bits

EVENT_BYTES = 320


def _span(first: int, last: int) -> int:
    """A mask over the event flags, both ends included."""
    return (2 << last) - (1 << first)


_EVENTS = {
    "starter": 1 << 0x022,
    "parcel": 1 << 0x039,
    "pokedex": 1 << 0x025,
    "ss_ticket": 1 << 0x55C,
    "hm01": 1 << 0x5E0,
    # The game keeps no list of the dungeons seen, and a save must not earn one again.
    # So any flag that can only be set inside, such as a beaten trainer's, counts as a visit.
    "viridian_forest": _span(0x560, 0x56F),
    "mt_moon": _span(0x570, 0x57F),
    "ss_anne": _span(0x5C0, 0x61F),
    "rock_tunnel": _span(0x458, 0x45F) | _span(0x9B0, 0x9BF),
    "rocket_hideout": _span(0x670, 0x6AF),
    "pokemon_tower": _span(0x0EE, 0x116),
    "safari_zone": 1 << 0x880,
    "silph_co": _span(0x6F0, 0x78F),
    "pokemon_mansion": 1 << 0x289 | _span(0x800, 0x82F),
    "victory_road": _span(0x538, 0x53F) | _span(0x660, 0x66F) | _span(0x910, 0x917),
}
_HELIX_FOSSIL = 0x57F
_MAPS = {
    "viridian_forest": {0x33},
    "mt_moon": {0x3B, 0x3C, 0x3D},
    "ss_anne": set(range(0x5E, 0x69)),
    "rock_tunnel": {0x52, 0xE8},
    "rocket_hideout": set(range(0xC7, 0xCC)),
    "pokemon_tower": set(range(0x8E, 0x95)),
    "safari_zone": set(range(0xD9, 0xE2)),
    "silph_co": {0xB5, *range(0xCF, 0xD6), *range(0xE9, 0xED)},
    "pokemon_mansion": {0xA5, 0xD6, 0xD7, 0xD8},
    "victory_road": {0x6C, 0xC2, 0xC6},
    "hall_of_fame": {0x76},
}
# The only first way to each of these towns. The forest can be crossed without setting a flag.
_WAY_TO = {
    "pewter_city": "viridian_forest",
    "cerulean_city": "mt_moon",
    "lavender_town": "rock_tunnel",
    "cinnabar_island": "safari_zone",
    "indigo_plateau": "victory_road",
}


@lru_cache(maxsize=8)
def milestones(
    events: bytes, badges: int, towns: int, map_number: int, champion: bool, dome_fossil: int
) -> frozenset[str]:
    flags = int.from_bytes(events, "little")
    masks = _EVENTS | {"fossil": 1 << dome_fossil | 1 << _HELIX_FOSSIL}
    reached = {*named_bits(badges, BADGES), *named_bits(towns, TOWNS)}
    reached |= {way for town, way in _WAY_TO.items() if town in reached}
    reached |= {name for name, mask in masks.items() if flags & mask}
    reached |= {name for name, maps in _MAPS.items() if map_number in maps}
    return frozenset(reached | {"hall_of_fame"} if champion else reached)
