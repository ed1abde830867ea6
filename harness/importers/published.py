"""Reads a run in the layout that pokemon-vision-agent publishes: run.log, and debug_frames/ beside it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from harness.errors import BadInput
from harness.importers.entries import Entry, read_entries
from harness.importers.playthrough import Call, Playthrough, Rewrite

LOG, PICTURES = "run.log", "debug_frames"
THINKING = " · thinking"
_ANNOUNCEMENT = re.compile(r"compressing .*")
_RESUMED = re.compile(r"resumed: (\d{1,12}) actions")


def read_published(log: Path) -> list[Playthrough]:
    """One for each fresh start that got as far as a turn."""
    games = [_Game()]
    for entry in read_entries(log):
        if entry.tag == "state" and "--fresh" in entry.text:
            games.append(_Game())
        else:
            games[-1].add(entry)

    playthroughs = [
        Playthrough("published", game.model, game.calls, pictures)
        for game, pictures in zip(games, _share_pictures(log.parent / PICTURES, games), strict=True)
        if game.turns()
    ]
    if not any(call.acted for each in playthroughs for call in each.calls):
        raise BadInput(f"{log}, line 1: no turn follows. A log of play has [press] entries.")
    return playthroughs


def _share_pictures(folder: Path, games: list["_Game"]) -> list[dict[int, Path]]:
    """Each start writes them from number 1, so an earlier one keeps only those of its later turns."""
    owners: dict[int, tuple[int, int | None]] = {}  # a picture's game and turn
    for index, game in enumerate(games):
        turns = {call: turn for turn, call in enumerate(game.turns(), 1)}
        owners |= {number: (index, turns.get(call)) for number, call in enumerate(game.pictured, 1)}
        # One more may have been taken before the game stopped. If an earlier game got there, who can say?
        following = len(game.pictured) + 1
        owners[following] = index, None if following in owners else len(turns) + 1
    shares: list[dict[int, Path]] = [{} for _ in games]
    for number, (index, turn) in owners.items():
        if turn and (path := folder / f"turn_{number:05}.png").is_file():
            shares[index][turn] = path
    return shares


@dataclass
class _Game:
    """Gathers entries into calls. The log marks no turns: a turn is a reply that was not thrown away."""

    model: str | None = None
    calls: list[Call] = field(default_factory=list)
    pictured: list[Call] = field(default_factory=list)  # the call that saw picture 1, picture 2, ...
    _open: Call | None = None
    _handing_off: bool = False
    _actions: int = 0  # press entries, as the source counts them
    _saved: bool = True  # nothing has been played since the source last closed in good order

    def turns(self) -> list[Call]:
        return [call for call in self.calls if call.used and call.purpose == "turn"]

    def add(self, entry: Entry) -> None:
        call = self._open
        # A usage entry opens a call. Where there are none, the first words or buttons after a deed do.
        metered = call is not None and call.receipt is not None
        match entry.tag:
            case "usage" if not entry.text.startswith("SESSION TOTAL"):
                self._begin(entry).receipt = entry.receipt()
            case "press":
                call = call if call and (metered or call.buttons is None) else self._begin(entry)
                call.buttons, call.ended = [*(call.buttons or ()), *entry.buttons()], entry.time
                self._actions += 1
            case "notes":
                (call or self._begin(entry)).rewrites.append(Rewrite(entry.time, entry.text))
            case "memory" if not self._handing_off and _ANNOUNCEMENT.fullmatch(entry.text):
                self._open, self._handing_off = None, True
            case "memory":
                self._handing_off = True
                call = call if call and call.purpose == "handoff" else self._begin(entry)
                call.text, call.used = entry.text, True
                self._open, self._handing_off = None, False
            case "warn":
                self._warn(entry)
            case "usage" | "state" | "fatal":
                self._break_off(entry)
            case _:
                self._say(call if call and (metered or not call.acted) else self._begin(entry), entry)

    def _begin(self, entry: Entry) -> Call:
        call = Call(entry.time, "handoff", used=False) if self._handing_off else Call(entry.time)
        self.calls.append(call)
        self.pictured += [call] * call.used
        self._open, self._saved = call, False
        return call

    def _warn(self, entry: Entry) -> None:
        call = self._open
        if "discard" in entry.text:
            # The words of a discarded reply are not logged, so a call that has some is the one before it.
            if not call or call.acted or (call.text and call.receipt is None):
                call = self._begin(entry)
            if call.used:
                self.pictured.pop()
            call.used, self._open = False, None
        if self.calls:
            self.calls[-1].warnings.append(entry.text)

    def _break_off(self, entry: Entry) -> None:
        if self._open and entry.tag == "fatal" and not self._open.acted:
            self._open.used = False
        self._open, self._handing_off = None, False
        self._saved |= entry.tag == "usage"
        if resumed := _RESUMED.match(entry.text):
            # After a crash the source counts on from its last save, and overwrites the pictures since.
            unsaved, self._actions = self._actions - int(resumed[1]), int(resumed[1])
            while not self._saved and self.pictured and (unsaved > 0 or not self.pictured[-1].used):
                unsaved -= self.pictured.pop().buttons is not None

    def _say(self, call: Call, entry: Entry) -> None:
        self.model = entry.tag.removesuffix(THINKING)
        if entry.tag.endswith(THINKING):
            call.reasoning = f"{call.reasoning}\n\n{entry.text}".strip()
        else:
            call.text = f"{call.text}\n\n{entry.text}".strip()
