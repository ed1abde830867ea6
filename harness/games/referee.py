"""Watches game memory for milestones. It can only read, and runs no frame."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from harness.consoles.base import Memory
from harness.games.reading import Adapter, Reading

# Raised whenever the same readings would be reported differently.
VERSION = 1


@dataclass
class Record:
    """All that the referee remembers from turn to turn, in plain JSON."""

    latched: list[str] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)
    earned: list[str] = field(default_factory=list)  # those of `latched` that were not inherited
    tile: list[Any] | None = None
    # Set when the game came from a save or a state: what is true at first sight was not earned here.
    inheriting: bool = False


class Referee:
    def __init__(self, adapter: Adapter, memory: Memory, record: Record, presses: Callable[[], int]) -> None:
        self.adapter, self.record = adapter, record
        self._memory, self._presses = memory, presses
        self._previous: Reading | None = None
        self._news: dict[str, Any] = {}
        self._bytes_read: dict[tuple[int, int], bytes] = {}
        self._reading: Reading | None = None

    def read(self) -> Reading | None:
        """At most looks nothing has changed, and the bytes are quicker to compare than to read again."""
        if not self._bytes_read or any(
            self._memory(*span) != data for span, data in self._bytes_read.items()
        ):
            self._bytes_read = {}
            try:
                self._reading = self.adapter.read(self._noted_memory)
            except Exception:  # a fault in an adapter must never cost a paid run
                self._reading = None
        return self._reading

    def _noted_memory(self, address: int, length: int) -> bytes:
        data = self._bytes_read[address, length] = self._memory(address, length)
        return data

    def open(self) -> None:
        """For a loaded state: what is true before the first press is inherited."""
        self._previous = self.read()
        # Even in a fork, whose parent may have had no referee, or only one look at something new.
        self.record.inheriting |= self._previous is not None
        self.look()

    def look(self) -> None:
        """Memory can be caught half-written, so only what two looks in a row agree on counts."""
        before, now = self._previous, self.read()
        self._previous = now
        if before is None or now is None:
            return
        record = self.record
        agreed = (before.milestones & now.milestones).difference(record.latched)
        for name in filter(agreed.__contains__, self.adapter.ladder if agreed else ()):
            record.latched.append(name)
            if record.inheriting:
                self._news.setdefault("inherited", []).append(name)
            else:
                record.earned.append(name)
                self._news.setdefault("milestones", {})[name] = self._presses()
        record.inheriting &= before.milestones != now.milestones
        for name, value in now.facts.items():
            if name not in record.facts and before.facts.get(name) == value:
                record.facts[name] = self._news.setdefault("facts", {})[name] = value
        tile = [now.map, now.x, now.y]
        if now.mode != "busy" and tile != record.tile and tile == [before.map, before.x, before.y]:
            record.tile = tile
            self._news.setdefault("path", []).append(tile)

    def report(self) -> dict[str, Any]:
        """Where the player is, and what was new since the last report. Empty if there is no game to read."""
        news, self._news = self._news, {}
        now = self._previous = self.read()
        if now is None:
            return news
        return {"map": now.map, "place": now.place, "x": now.x, "y": now.y, "mode": now.mode, **news}
