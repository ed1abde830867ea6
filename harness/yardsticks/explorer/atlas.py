"""What walking has shown of the world. It is true for every explorer, so a swarm shares it."""

from collections import defaultdict
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, PlainSerializer

from harness.games.reading import Direction, Reading

Spot = tuple[str, int, int]
Move = tuple[str, int, int, Direction]
STEPS: dict[Direction, tuple[int, int]] = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
OPPOSITE: dict[Direction, Direction] = {"up": "down", "down": "up", "left": "right", "right": "left"}
# A tile is floor, or a wall with a bit for each direction in which it was pushed: a ledge gives way to one.
FLOOR = 0
PUSHED: dict[Direction, int] = {"up": 1, "down": 2, "left": 4, "right": 8}
_MARKS, _UNKNOWN = ".123456789abcdef", " "

Key = TypeVar("Key")
Value = TypeVar("Value")
# JSON has neither sets nor keys that are tuples. Sorted, so that the same knowledge is the same text.
Table = Annotated[
    dict[Key, Value],
    BeforeValidator(lambda pairs: {tuple(key): value for key, value in pairs}),
    PlainSerializer(lambda table: sorted(table.items())),
]
Group = Annotated[set[Key], PlainSerializer(lambda group: sorted(group))]


def spot_of(reading: Reading) -> Spot:
    return reading.map, reading.x, reading.y


def beside(spot: Spot, direction: Direction) -> Spot:
    right, down = STEPS[direction]
    return spot[0], spot[1] + right, spot[2] + down


def within(reach: int, one: Spot, other: Spot) -> bool:
    return one[0] == other[0] and abs(one[1] - other[1]) <= reach and abs(one[2] - other[2]) <= reach


def _drawn(tiles: dict[Spot, int]) -> dict[str, Any]:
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


def _undrawn(drawings: dict[str, Any]) -> dict[Spot, int]:
    return {
        (name, x, y): _MARKS.index(mark)
        for name, drawing in drawings.items()
        for y, row in enumerate(drawing["rows"], drawing["top"])
        for x, mark in enumerate(row, drawing["left"])
        if mark != _UNKNOWN
    }


class Atlas(BaseModel):
    tiles: Annotated[dict[Spot, int], BeforeValidator(_undrawn), PlainSerializer(_drawn)] = {}
    jumps: Table[Move, Spot] = {}  # doors and ledges: moves that do not end on the next tile
    places: dict[str, str] = {}  # by map
    haunts: Group[Spot] = set()  # wherever somebody has been seen

    @property
    def floor(self) -> int:
        return sum(tile == FLOOR for tile in self.tiles.values())

    def after(self, spot: Spot, direction: Direction) -> Spot:
        """Where a move ends, if nothing is in the way."""
        return self.jumps.get((*spot, direction)) or beside(spot, direction)

    def merge(self, other: "Atlas") -> None:
        """Floor that anyone has stood on is floor. Otherwise what this one has seen for itself stands."""
        for spot, theirs in other.tiles.items():
            ours = self.tiles.get(spot, theirs)
            self.tiles[spot] = FLOOR if FLOOR in (ours, theirs) else ours | theirs
        self.jumps = other.jumps | self.jumps
        self.places = other.places | self.places
        self.haunts |= other.haunts
