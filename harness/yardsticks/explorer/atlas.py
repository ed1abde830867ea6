"""Holds the map that an explorer has learned by walking.

It is true for every explorer in the same world, so a swarm shares it.
"""

from collections import defaultdict
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, PlainSerializer

from harness.games.reading import STEPS, Direction, Reading

Spot = tuple[str, int, int]
Move = tuple[str, int, int, Direction]
OPPOSITE: dict[Direction, Direction] = {"up": "down", "down": "up", "left": "right", "right": "left"}
# A tile is FLOOR, or a wall with a bit set for each direction in which the player has pushed against it.
# Directions are kept apart because a ledge can be crossed in just one.
FLOOR = 0
PUSHED: dict[Direction, int] = {"up": 1, "down": 2, "left": 4, "right": 8}
_MARKS, _UNKNOWN = ".123456789abcdef", " "

Key = TypeVar("Key")
Value = TypeVar("Value")
# JSON has no sets and no tuple keys, so these are stored as lists, sorted so that equal values read alike.
JsonDict = Annotated[
    dict[Key, Value],
    BeforeValidator(lambda pairs: {tuple(key): value for key, value in pairs}),
    PlainSerializer(lambda table: sorted(table.items())),
]
JsonSet = Annotated[set[Key], PlainSerializer(lambda group: sorted(group))]


def spot_of(reading: Reading) -> Spot:
    """Return the map and the tile on which the player stands."""
    return reading.map, reading.x, reading.y


def beside(spot: Spot, direction: Direction) -> Spot:
    """Return the next tile in this direction."""
    right, down = STEPS[direction]
    return spot[0], spot[1] + right, spot[2] + down


def within(reach: int, one: Spot, other: Spot) -> bool:
    """Return True if both spots are on one map, and at most `reach` tiles apart along each axis."""
    return one[0] == other[0] and abs(one[1] - other[1]) <= reach and abs(one[2] - other[2]) <= reach


def _tiles_as_rows(tiles: dict[Spot, int]) -> dict[str, Any]:
    """Return each map's tiles as rows of characters, which keeps a handoff short."""
    by_map: dict[str, list[Spot]] = defaultdict(list)
    for spot in tiles:
        by_map[spot[0]].append(spot)
    drawings = {}
    for name, spots in sorted(by_map.items()):
        _, xs, ys = zip(*spots, strict=True)
        left, top = min(xs), min(ys)
        rows = [[_UNKNOWN] * (max(xs) - left + 1) for _ in range(top, max(ys) + 1)]
        for spot in spots:
            rows[spot[2] - top][spot[1] - left] = _MARKS[tiles[spot]]
        drawings[name] = {"left": left, "top": top, "rows": ["".join(row).rstrip() for row in rows]}
    return drawings


def _tiles_from_rows(drawings: dict[str, Any]) -> dict[Spot, int]:
    return {
        (name, x, y): _MARKS.index(mark)
        for name, drawing in drawings.items()
        for y, row in enumerate(drawing["rows"], drawing["top"])
        for x, mark in enumerate(row, drawing["left"])
        if mark != _UNKNOWN
    }


class Atlas(BaseModel):
    """The tiles, doors, ledges and places that are known."""

    tiles: Annotated[dict[Spot, int], BeforeValidator(_tiles_from_rows), PlainSerializer(_tiles_as_rows)] = {}
    jumps: JsonDict[Move, Spot] = {}  # doors and ledges: moves that do not end on the next tile
    places: dict[str, str] = {}  # each map's place name
    haunts: JsonSet[Spot] = set()  # every tile on which a person has been seen

    @property
    def floor(self) -> int:
        """The number of tiles that are known to be floor."""
        return sum(tile == FLOOR for tile in self.tiles.values())

    def after(self, spot: Spot, direction: Direction) -> Spot:
        """Return the tile on which a move ends if nothing is in the way."""
        return self.jumps.get((*spot, direction)) or beside(spot, direction)

    def merge(self, other: "Atlas") -> None:
        """Add what another explorer has learned.

        A tile that either has stood on is floor. Where they disagree on anything else, this atlas wins.
        """
        for spot, theirs in other.tiles.items():
            ours = self.tiles.get(spot, theirs)
            self.tiles[spot] = FLOOR if FLOOR in (ours, theirs) else ours | theirs
        self.jumps = other.jumps | self.jumps
        self.places = other.places | self.places
        self.haunts |= other.haunts
