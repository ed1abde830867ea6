"""Counts the turns since the player moved, and since the knowledge base changed."""

from dataclasses import dataclass

from harness.games.reading import Reading
from tools import State


@dataclass
class Tally:
    """Counts rather than turn numbers, since a fork numbers its turns afresh."""

    still: int = 0
    unedited: int = 0
    tile: list[str | int] | None = None
    counted_at: int | None = None  # the same turn is observed again after a rejected request

    @classmethod
    def of(cls, state: State) -> "Tally":
        return cls(**state.kit.get("tally", {}))

    def keep(self, state: State) -> None:
        state.kit["tally"] = dict(vars(self))

    def count(self, turn: int, reading: Reading | None) -> None:
        if self.counted_at not in (None, turn):
            self.still += 1
            self.unedited += 1
        tile: list[str | int] | None = [reading.map, reading.x, reading.y] if reading else None
        if tile is None or tile != self.tile:
            self.still = 0
        self.tile, self.counted_at = tile, turn


def is_due(turns: int, interval: int) -> bool:
    return turns > 0 and turns % interval == 0
