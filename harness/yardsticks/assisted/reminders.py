"""Counts the turns since the player moved, and since the knowledge base changed."""

from dataclasses import dataclass

from harness.games.reading import Reading
from harness.loop import State


@dataclass
class ReminderCounts:
    """Counts rather than turn numbers, since a fork numbers its turns afresh."""

    still: int = 0
    unedited: int = 0
    tile: list[str | int] | None = None
    counted_at: list[int] | None = None  # the turn, and the turn of the conversation

    @classmethod
    def of(cls, state: State) -> "ReminderCounts":
        return cls(**state.kit.get("tally", {}))

    def keep(self, state: State) -> None:
        state.kit["tally"] = dict(vars(self))

    def count(self, state: State, reading: Reading | None) -> None:
        if self._is_new_turn(state):
            self.still += 1
            self.unedited += 1
        tile: list[str | int] | None = [reading.map, reading.x, reading.y] if reading else None
        if tile is None or tile != self.tile:
            self.still = 0
        self.tile, self.counted_at = tile, [state.turn, state.conversation_turns]

    def _is_new_turn(self, state: State) -> bool:
        """A turn is observed again after a rejected request. A fork of turn 1 repeats only its number."""
        if self.counted_at is None:
            return False
        turn, conversation_turns = self.counted_at
        return state.turn != turn or state.conversation_turns > conversation_turns


def is_due(turns: int, interval: int) -> bool:
    return turns > 0 and turns % interval == 0
