"""English names for the maps of FireRed and LeafGreen, which are numbered within groups."""

from functools import lru_cache

from harness.games.pokemon.gen1_names import PLACES
from harness.games.pokemon.ladder import TOWNS

_DUNGEONS, _OUTDOORS, _FIRST_TOWN_INDOORS, _FIRST_SEVII_INDOORS = 1, 3, 4, 31
_TOWN_NAMES = [PLACES[number] for number in range(len(TOWNS))]
_ROUTES = (*range(1, 22), *range(21, 26))  # Route 21 is two maps
# Each name holds up to the next number.
_DUNGEON_NAMES = {
    0: "Viridian Forest",
    1: "Mt. Moon",
    4: "S.S. Anne",
    30: "Underground Path",
    36: "Diglett's Cave",
    39: "Victory Road",
    42: "Rocket Hideout",
    47: "Silph Co.",
    59: "Pokémon Mansion",
    63: "Safari Zone",
    72: "Cerulean Cave",
    75: "Pokémon League",
    80: "Hall of Fame",
    81: "Rock Tunnel",
    83: "Seafoam Islands",
    88: "Pokémon Tower",
    95: "Power Plant",
    96: "Sevii Islands",
}
_NAMES = {
    **{(_OUTDOORS, number): name for number, name in enumerate(_TOWN_NAMES)},
    (_OUTDOORS, 11): "Saffron City",
    **{(_OUTDOORS, number): f"Route {route}" for number, route in enumerate(_ROUTES, 19)},
    (4, 0): "Home 1F",
    (4, 1): "Home 2F",
    (4, 2): "Rival's House",
    (4, 3): "Oak's Lab",
    (5, 1): "Viridian Gym",
    (5, 3): "Viridian Mart",
    (5, 4): "Viridian Pokémon Center",
    (6, 2): "Pewter Gym",
    (7, 5): "Cerulean Gym",
    (9, 6): "Vermilion Gym",
    (10, 16): "Celadon Gym",
    (11, 3): "Fuchsia Gym",
    (12, 0): "Cinnabar Gym",
    (14, 3): "Saffron Gym",
    (15, 0): "Viridian Forest South Gate",
    (15, 3): "Viridian Forest North Gate",
    (30, 0): "Bill's House",
}
_ROUTES_WITH_HOUSES = (2, 4, 5, 6, 7, 8, 10, 11, 12, 15, 16, 18, 19, 22, 23, 25)
_INDOORS = dict(
    enumerate([*_TOWN_NAMES, *(f"Route {route}" for route in _ROUTES_WITH_HOUSES)], _FIRST_TOWN_INDOORS)
)


@lru_cache(maxsize=8)
def place(group: int, number: int) -> str:
    if (group, number) in _NAMES:
        return _NAMES[group, number]
    if group == _DUNGEONS:
        return _DUNGEON_NAMES[max(first for first in _DUNGEON_NAMES if first <= number)]
    if group in _INDOORS:
        return f"{_INDOORS[group]}, indoors"
    return "Sevii Islands" if group == _OUTDOORS or group >= _FIRST_SEVII_INDOORS else f"Map {group}.{number}"
