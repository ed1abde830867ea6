"""Cuts a published run.log into its entries, and reads the figures in them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from harness.errors import BadInput
from harness.runlog.records import Receipt
from harness.text import one_line
from harness.userfiles import read_text

MAX_LOG_BYTES = 200_000_000
# The log has no year and no zone. A leap year can hold any date.
STAND_IN_YEAR = 2000
BUTTONS = ("a", "b", "start", "select", "up", "down", "left", "right", "l", "r", "wait")

_TIME = re.compile(r"^(\d\d)-(\d\d) (\d\d):(\d\d):(\d\d)(?=[ \n])", re.M)
_TAGGED = re.compile(r"\s*\[([^\]\n]+)\](.*)", re.S)
_PRESS = re.compile(r"([^\[\n]*)(?:\[.*\])?")
_COUNT = re.compile(r"\b(in|out|cache_write|cache_read)=(\S*)")
_COST = re.compile(r"\(\$(\d{1,9}(?:\.\d+)?)[,)]")


@dataclass(frozen=True)
class Entry:
    path: Path
    line: int
    time: str
    tag: str
    text: str

    def buttons(self) -> list[str]:
        listed = _PRESS.fullmatch(self.text)
        buttons = [word.strip("()").lower() for word in listed[1].split()] if listed else []
        if not listed or not set(buttons) <= set(BUTTONS):
            raise _fault(self.path, self.line, f'"{one_line(self.text, 60)}" is not a list of buttons')
        return buttons

    def receipt(self) -> Receipt:
        """The log's `in` leaves out what was cached. Ours includes it."""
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


def read_entries(path: Path) -> Iterator[Entry]:
    """An entry starts with its time, and runs to the next line that does."""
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
        yield Entry(path, line, time.isoformat(timespec="milliseconds"), tagged[1], tagged[2].strip())
        line += body.count("\n")


def _fault(path: Path, line: int, problem: str) -> BadInput:
    return BadInput(
        f"{path}, line {line}: {problem}. If it is a pokemon-vision-agent log, mend or remove that entry."
    )
