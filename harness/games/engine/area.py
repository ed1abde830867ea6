"""One map: its blocks, its people, and the ways in and out."""

from dataclasses import dataclass, field
from enum import IntEnum

from harness.games.engine.art.palettes import Theme
from harness.games.engine.art.scenery import FLOWERS, GRASS, ROAD, Block, Footing, Piece, road
from harness.games.reading import Direction, Tile

STEPS: dict[Direction, Tile] = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}


def beside(tile: Tile, direction: Direction) -> Tile:
    return tile[0] + STEPS[direction][0], tile[1] + STEPS[direction][1]


class Manner(IntEnum):
    STANDS = 0
    ROAMS = 1  # within one block of where it starts
    OBJECT = 2


@dataclass
class Area:
    id: str
    theme: Theme
    cells: list[list[Block]]
    wild_level: int = 0
    wild_gap: int = 0  # the fewest steps on wild ground between two attacks
    people: dict[str, tuple[Tile, Direction]] = field(default_factory=dict)  # by role
    signs: dict[Tile, str] = field(default_factory=dict)  # to a key of the story's notices
    exits: dict[Tile, str] = field(default_factory=dict)  # to a map's id
    arrivals: dict[str, tuple[Tile, Direction]] = field(default_factory=dict)  # by the map just left

    @classmethod
    def filled(cls, id: str, theme: Theme, width: int, height: int, block: Block) -> "Area":
        return cls(id, theme, [[block] * width for _ in range(height)])

    @property
    def width(self) -> int:
        return len(self.cells[0])

    @property
    def height(self) -> int:
        return len(self.cells)

    def footing(self, tile: Tile) -> Footing:
        x, y = tile
        return self.cells[y][x].footing if 0 <= x < self.width and 0 <= y < self.height else Footing.WALL

    def paint(
        self, block: Block, corner: Tile, opposite: Tile | None = None, over: Block | None = None
    ) -> None:
        """Fills a rectangle, or only those of its cells that hold `over`."""
        (left, right), (top, bottom) = (sorted(pair) for pair in zip(corner, opposite or corner, strict=True))
        for row in self.cells[top : bottom + 1]:
            for x in range(left, right + 1):
                if over is None or row[x] is over:
                    row[x] = block

    def place(self, piece: Piece, left: int, top: int) -> None:
        for y, row in enumerate(piece, top):
            self.cells[y][left : left + len(row)] = row

    def link(self, tile: Tile, other: str, inwards: Direction) -> None:
        """Stepping on the tile leads to the other map; coming from there, one stands beside it."""
        self.exits[tile] = other
        self.arrivals[other] = (beside(tile, inwards), inwards)

    def post(self, block: Block, tile: Tile, notice: str) -> None:
        self.paint(block, tile)
        self.signs[tile] = notice

    def fringe_roads(self) -> None:
        cells = {(x, y): block for y, row in enumerate(self.cells) for x, block in enumerate(row)}
        for tile, block in cells.items():
            if block is ROAD:
                verges = frozenset(
                    side for side in STEPS if cells.get(beside(tile, side)) in (GRASS, FLOWERS)
                )
                self.paint(road(verges), tile)
