"""Holds what the Pokémon adapters share: Kanto's ladder, their settings, and the reading of flags."""

from collections.abc import Iterable, Iterator, Mapping

from harness.games.reading import Adapter

LADDER: Mapping[str, str] = {
    "pallet_town": "Stepped out into Pallet Town",
    "starter": "Got a starter",
    "viridian_city": "Reached Viridian City",
    "parcel": "Got Oak's parcel",
    "pokedex": "Got the Pokédex",
    "viridian_forest": "Entered Viridian Forest",
    "pewter_city": "Reached Pewter City",
    "badge1": "Won the Boulder Badge",
    "mt_moon": "Entered Mt. Moon",
    "fossil": "Got a fossil",
    "cerulean_city": "Reached Cerulean City",
    "badge2": "Won the Cascade Badge",
    "ss_ticket": "Got the S.S. Ticket",
    "vermilion_city": "Reached Vermilion City",
    "ss_anne": "Reached the S.S. Anne",
    "hm01": "Got HM01",
    "badge3": "Won the Thunder Badge",
    "rock_tunnel": "Entered Rock Tunnel",
    "lavender_town": "Reached Lavender Town",
    "celadon_city": "Reached Celadon City",
    "badge4": "Won the Rainbow Badge",
    "rocket_hideout": "Entered the Rocket Hideout",
    "pokemon_tower": "Entered Pokémon Tower",
    "fuchsia_city": "Reached Fuchsia City",
    "badge5": "Won the Soul Badge",
    "safari_zone": "Entered the Safari Zone",
    "saffron_city": "Reached Saffron City",
    "silph_co": "Entered Silph Co.",
    "badge6": "Won the Marsh Badge",
    "cinnabar_island": "Reached Cinnabar Island",
    "pokemon_mansion": "Entered the Pokémon Mansion",
    "badge7": "Won the Volcano Badge",
    "badge8": "Won the Earth Badge",
    "victory_road": "Entered Victory Road",
    "indigo_plateau": "Reached Indigo Plateau",
    "hall_of_fame": "Entered the Hall of Fame",
}
GOAL = "hall_of_fame"
BADGES = tuple(f"badge{number}" for number in range(1, 9))
# In the order of both generations' map numbers and "visited" bits.
TOWNS = (
    "pallet_town",
    "viridian_city",
    "pewter_city",
    "cerulean_city",
    "lavender_town",
    "vermilion_city",
    "celadon_city",
    "fuchsia_city",
    "cinnabar_island",
    "indigo_plateau",
    "saffron_city",
)


class PokemonAdapter(Adapter):
    """The base of the Pokémon adapters, with the settings that most of them share."""

    version = 1
    ladder = LADDER
    goal = GOAL
    logs_party = True
    starters: tuple[str, ...] = ("bulbasaur", "squirtle", "charmander")


def named_bits(bits: int, names: Iterable[str]) -> Iterator[str]:
    """Yield the names of the bits that are set, counting from the lowest."""
    return (name for bit, name in enumerate(names) if bits >> bit & 1)


def flagged(bits: int, flags: Mapping[str, int]) -> frozenset[str]:
    """Return the names whose bits are set."""
    return frozenset(name for name, flag in flags.items() if bits >> flag & 1)
