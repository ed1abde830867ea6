"""Watches a game's memory for milestones. The referee only reads, and never runs a frame."""

import traceback
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, cast

from PIL.Image import Image

from harness.consoles.base import Memory
from harness.games.reading import Adapter, BadReading, Member, Reading
from harness.runlog.records import GameRecord, RefereeReport
from harness.runlog.run import Run
from harness.runlog.summary import Score
from harness.text import one_line

# Increase this whenever the same readings would score differently.
VERSION = 1
_PARTY_KEYS = frozenset({"party", "bag", "money", "wipes"})


@dataclass
class Record:
    """What the referee remembers from turn to turn. It is stored as JSON, so keep the field names."""

    latched: list[str] = field(default_factory=list)  # every milestone reached, even if no longer true
    facts: dict[str, str] = field(default_factory=dict)
    earned: list[str] = field(default_factory=list)  # those of `latched` that were not inherited
    tile: list[Any] | None = None
    # Set when the game came from a save or a state: what is true at first sight was not earned here.
    inheriting: bool = False
    events: list[str] = field(default_factory=list)  # the ids already logged
    belongings: dict[str, Any] = field(default_factory=dict)  # the party, bag and money, as last logged
    wiped: bool = False
    faults: list[str] = field(default_factory=list)  # the places in the adapter already logged


class Referee:
    """An observer that turns an adapter's readings into a report of what was new in each turn."""

    def __init__(self, adapter: Adapter, memory: Memory, record: Record, presses: Callable[[], int]) -> None:
        self.adapter, self.record = adapter, record
        self._memory, self._presses = memory, presses
        self._previous: Reading | None = None
        self._news: RefereeReport = {}
        self._bytes_read: dict[tuple[int, int], bytes] = {}
        self._reading: Reading | None = None
        self._owner: Reading | None = None  # this turn's latest reading with a steady party, bag and money
        self._noted_events: object = None

    def read(self) -> Reading | None:
        """Return the adapter's reading now. It is reused if the bytes that it came from have not changed."""
        if not self._bytes_read or any(
            self._memory(*span) != data for span, data in self._bytes_read.items()
        ):
            self._bytes_read = {}
            try:
                self._reading = self.adapter.read(self._noted_memory)
            except (Exception, SystemExit) as error:  # a fault in an adapter must never cost a paid run
                self._reading = error.sound_part if isinstance(error, BadReading) else None
                self._note_fault(error)
        return self._reading

    def _noted_memory(self, address: int, length: int) -> bytes:
        data = self._bytes_read[address, length] = self._memory(address, length)
        return data

    def open(self) -> None:
        """Start watching a loaded state. Whatever is true before the first press counts as inherited."""
        self._previous = self.read()
        # A fork needs this too: its parent may have had no referee, or only one look at something new.
        self.record.inheriting |= self._previous is not None or hasattr(self.adapter, "shown_on")
        self.look()

    def look(self) -> None:
        """Note what is new. Memory can be caught half-written, so two looks in a row must agree."""
        before, now = self._previous, self.read()
        self._previous = now
        if before is None or now is None:
            return
        record = self.record
        if before.new_game and now.new_game and len(record.latched) > len(record.earned):
            self._forget_inheritance()
        self._note_milestones(before.milestones & now.milestones)
        self._note_events(before, now)
        if self.adapter.logs_party:
            self._note_party(before, now)
        record.inheriting &= before.milestones != now.milestones
        for name, value in now.facts.items():
            if name not in record.facts and before.facts.get(name) == value:
                record.facts[name] = self._news.setdefault("facts", {})[name] = value
        tile = [now.map, now.x, now.y]
        if now.mode != "busy" and tile != record.tile and tile == [before.map, before.x, before.y]:
            record.tile = tile
            self._news.setdefault("path", []).append(tile)

    def see(self, screen: Callable[[], Image]) -> None:
        """Note the milestones that the screen shows. Call it before the first turn, and as each one ends."""
        if shown_on := getattr(self.adapter, "shown_on", None):
            self._note_milestones(shown_on(screen()))
            self.record.inheriting = False
            self._news.setdefault("milestones", {})  # a report shows that the run is scored, if only at 0

    def report(self) -> RefereeReport:
        """Return where the player is and what was new since the last report; empty if nothing was read."""
        now = self._previous = self.read()
        news, self._news = self._news | self._changed_belongings(), {}
        if now is None:
            return news
        if now.showing:
            news["showing"] = list(now.showing)
        return {"map": now.map, "place": now.place, "x": now.x, "y": now.y, "mode": now.mode, **news}

    def _forget_inheritance(self) -> None:
        """Let the player earn what a saved game held, now that it has begun a new one."""
        record = self.record
        record.latched, record.facts, record.inheriting = list(record.earned), {}, False
        self._news.pop("inherited", None)
        self._news.pop("facts", None)
        self._news["new_game"] = True

    def _note_milestones(self, true_now: frozenset[str]) -> None:
        record = self.record
        agreed = true_now.difference(record.latched)
        for name in filter(agreed.__contains__, self.adapter.ladder if agreed else ()):
            record.latched.append(name)
            if record.inheriting:
                self._news.setdefault("inherited", []).append(name)
            else:
                record.earned.append(name)
                self._news.setdefault("milestones", {})[name] = self._presses()

    def _note_events(self, before: Reading, now: Reading) -> None:
        if not now.events or now.events is self._noted_events:
            return
        logged = set(self.record.events)
        when = {"inherited": True} if self.record.inheriting else {"presses": self._presses()}
        for name, details in now.events.items():
            if name not in logged and before.events.get(name) == details:
                self.record.events.append(name)
                self._news.setdefault("events", []).append({**details, "id": name, **when})
        if before.events is now.events:
            self._noted_events = now.events

    def _note_party(self, before: Reading, now: Reading) -> None:
        steady = (before.party, before.bag, before.money) == (now.party, now.bag, now.money)
        if now.party_in_doubt or not steady:
            return
        self._owner, wiped = now, _all_fainted(now.party)
        if wiped and not self.record.wiped and not self.record.inheriting:
            self._news.setdefault("wipes", []).append({"presses": self._presses(), "place": now.place})
        self.record.wiped = wiped

    def _changed_belongings(self) -> RefereeReport:
        owner, self._owner = self._owner, None
        if owner is None:
            return {}
        bag = Counter[str]()
        for item, count in owner.bag:
            bag[item] += count
        held = {"party": [asdict(member) for member in owner.party], "bag": dict(bag), "money": owner.money}
        changed = {key: value for key, value in held.items() if value != self.record.belongings.get(key)}
        self.record.belongings = held
        return cast(RefereeReport, changed)

    def _note_fault(self, error: BaseException) -> None:
        file, line = _place_of(error)
        if f"{file}:{line}" not in self.record.faults:
            self.record.faults.append(f"{file}:{line}")
            message = one_line(f"{type(error).__name__}: {error}", 300)
            self._news.setdefault("faults", []).append({"error": message, "file": file, "line": line})


def logged_score(run: Run) -> Score:
    """Return what the referee reported while the run was played."""
    score = Score()
    for event in run.events("start", "turn"):
        score.add(event)
    return score


def same_report(
    logged: RefereeReport | None, replayed: RefereeReport | None, game: GameRecord | None
) -> bool:
    """Return True if a turn's logged report matches its replay. `game` is the manifest's record.

    A run that began before parties were logged has them only from where it was resumed, if at all.
    """
    old, new = dict(logged or {}), dict(replayed or {})
    ignored = {"faults"}  # their line numbers move with the code
    if not (game and game.get("logs_party")):
        ignored |= _PARTY_KEYS - (old.keys() & new.keys())
    return all(key in old and key in new and old[key] == new[key] for key in {*old, *new} - ignored)


def _all_fainted(party: tuple[Member, ...]) -> bool:
    """Return True if the whole party has fainted. Eggs and half-written newcomers have no health to lose."""
    return any(member.max_hp for member in party) and not any(member.hp for member in party)


def _place_of(error: BaseException) -> tuple[str, int]:
    """Return the file name and line where the adapter's own code failed, leaving out library frames."""
    if isinstance(error, BadReading):
        return Path(error.place[0]).name, error.place[1]
    frames = traceback.extract_tb(error.__traceback__)
    folders = [Path(frame.filename).parent for frame in frames]
    adapters = next((folder for folder in folders if folder != folders[0]), folders[0])
    frame = [frame for frame, folder in zip(frames, folders, strict=True) if folder == adapters][-1]
    return Path(frame.filename).name, frame.lineno or 0
