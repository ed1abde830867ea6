"""Reads a run in the layout that pokemon-vision-agent publishes: run.log, and debug_frames/ beside it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from harness.errors import BadInput
from harness.lab.importers.run_folder import ImportedReply, Playthrough, Rewrite
from harness.runlog.records import Receipt
from harness.text import one_line
from harness.userfiles import read_text

LOG, PICTURES = "run.log", "debug_frames"
THINKING = " · thinking"
MAX_LOG_BYTES = 200_000_000
# The log has no year and no zone. A leap year can hold any date.
STAND_IN_YEAR = 2000
BUTTONS = ("a", "b", "start", "select", "up", "down", "left", "right", "l", "r", "wait")

_TIME = re.compile(r"^(\d\d)-(\d\d) (\d\d):(\d\d):(\d\d)(?=[ \n])", re.M)
_TAGGED = re.compile(r"\s*\[([^\]\n]+)\](.*)", re.S)
_PRESS = re.compile(r"([^\[\n]*)(?:\[.*\])?")
_COUNT = re.compile(r"\b(in|out|cache_write|cache_read)=(\S*)")
_COST = re.compile(r"\(\$(\d{1,9}(?:\.\d+)?)[,)]")
_ANNOUNCEMENT = re.compile(r"compressing .*")
_RESUMED = re.compile(r"resumed: (\d{1,12}) actions")


def read_published(log: Path) -> list[Playthrough]:
    """Return a playthrough for each fresh start in the log that played at least one turn."""
    games = [_Game()]
    for entry in _read_entries(log):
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
    """Return each game's pictures, by turn.

    Each fresh start numbers its pictures from 1 again, so an earlier game keeps only those of its later
    turns.
    """
    owners: dict[int, tuple[int, int | None]] = {}  # a picture's game and turn
    for index, game in enumerate(games):
        turns = {call: turn for turn, call in enumerate(game.turns(), 1)}
        owners |= {number: (index, turns.get(call)) for number, call in enumerate(game.pictured, 1)}
        # It may have taken one more picture. If an earlier game used that number too, neither gets it.
        following = len(game.pictured) + 1
        owners[following] = index, None if following in owners else len(turns) + 1
    shares: list[dict[int, Path]] = [{} for _ in games]
    for number, (index, turn) in owners.items():
        if turn and (path := folder / f"turn_{number:05}.png").is_file():
            shares[index][turn] = path
    return shares


@dataclass(frozen=True)
class _LogEntry:
    """One entry of run.log, with the file and line to name in an error."""

    path: Path
    line: int
    time: str
    tag: str
    text: str

    def buttons(self) -> list[str]:
        """Return the buttons in a press entry. Raise BadInput if it holds anything else."""
        listed = _PRESS.fullmatch(self.text)
        buttons = [word.strip("()").lower() for word in listed[1].split()] if listed else []
        if not listed or not set(buttons) <= set(BUTTONS):
            raise _fault(self.path, self.line, f'"{one_line(self.text, 60)}" is not a list of buttons')
        return buttons

    def receipt(self) -> Receipt:
        """Return the tokens and cost in a usage entry. The log's `in` omits cached tokens; ours has them."""
        figures = _COUNT.findall(self.text)
        counts = {name: int(count) for name, count in figures if count.isdecimal() and len(count) < 13}
        if "\n" in self.text or len(counts) < len(figures) or not {"in", "out"} <= set(counts):
            raise _fault(self.path, self.line, f'"{one_line(self.text, 60)}" is not a count of tokens')
        written, cached = counts.get("cache_write", 0), counts.get("cache_read", 0)
        cost = _COST.search(self.text)
        return {
            "input_tokens": counts["in"] + written + cached,
            "cached_tokens": cached,
            "cache_write_tokens": written,
            "output_tokens": counts["out"],
            "cost_usd": float(cost[1]) if cost else None,
        }


def _read_entries(path: Path) -> Iterator[_LogEntry]:
    """Yield the log's entries. Each starts with its time, and ends at the next line that does."""
    text = read_text(path, "run log", MAX_LOG_BYTES)
    starts = list(_TIME.finditer(text))
    before = text[: starts[0].start()] if starts else text
    if before.strip() or not starts:
        line = before.count("\n", 0, len(before) - len(before.lstrip())) + 1
        raise _fault(path, line, "this is not an entry, which starts like `07-13 09:48:46 [press]`")

    line, year, month = before.count("\n") + 1, STAND_IN_YEAR, 0
    for start, end in zip(starts, [*(start.start() for start in starts[1:]), len(text)], strict=True):
        body = text[start.end() : end]
        year += int(start[1]) == 1 and month == 12
        month, day, hour, minute, second = map(int, start.groups())
        try:
            time = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
        except ValueError:
            raise _fault(path, line, f"{start[0]} is not a date and time") from None
        tagged = _TAGGED.fullmatch(body)
        if not tagged:
            raise _fault(path, line, "this entry has no tag, such as [press] or [notes]")
        yield _LogEntry(path, line, time.isoformat(timespec="milliseconds"), tagged[1], tagged[2].strip())
        line += body.count("\n")


def _fault(path: Path, line: int, problem: str) -> BadInput:
    return BadInput(
        f"{path}, line {line}: {problem}. If it is a pokemon-vision-agent log, fix or remove that entry."
    )


@dataclass
class _Game:
    """The calls of one fresh start, gathered from its entries.

    The log marks no turns, so a turn is any reply that was not thrown away.
    """

    model: str | None = None
    calls: list[ImportedReply] = field(default_factory=list)
    pictured: list[ImportedReply] = field(default_factory=list)  # the call that saw picture 1, picture 2, ...
    _open: ImportedReply | None = None
    _handing_off: bool = False
    _actions: int = 0  # press entries, as the source counts them
    _saved: bool = True  # nothing has been played since the source last closed in good order

    def turns(self) -> list[ImportedReply]:
        return [call for call in self.calls if call.used and call.purpose == "turn"]

    def add(self, entry: _LogEntry) -> None:
        """Add the next entry to the open call, or begin a new call with it."""
        call = self._open
        # A usage entry opens a call. In a log without them, the first words or buttons after an action do.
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

    def _begin(self, entry: _LogEntry) -> ImportedReply:
        is_turn = not self._handing_off  # a handoff is used only once its text is logged
        call = ImportedReply(entry.time, "turn" if is_turn else "handoff", used=is_turn)
        self.calls.append(call)
        self.pictured += [call] * call.used
        self._open, self._saved = call, False
        return call

    def _warn(self, entry: _LogEntry) -> None:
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

    def _break_off(self, entry: _LogEntry) -> None:
        """End the open call, because the source stopped, crashed or resumed."""
        if self._open and entry.tag == "fatal" and not self._open.acted:
            self._open.used = False
        self._open, self._handing_off = None, False
        self._saved |= entry.tag == "usage"
        if resumed := _RESUMED.match(entry.text):
            # After a crash the source counts on from its last save, and overwrites the pictures since.
            unsaved, self._actions = self._actions - int(resumed[1]), int(resumed[1])
            while not self._saved and self.pictured and (unsaved > 0 or not self.pictured[-1].used):
                unsaved -= self.pictured.pop().buttons is not None

    def _say(self, call: ImportedReply, entry: _LogEntry) -> None:
        self.model = entry.tag.removesuffix(THINKING)
        if entry.tag.endswith(THINKING):
            call.reasoning = f"{call.reasoning}\n\n{entry.text}".strip()
        else:
            call.text = f"{call.text}\n\n{entry.text}".strip()
