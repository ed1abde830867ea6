"""Makes outside text safe for a terminal or a spreadsheet, and numbers and file names easy to read."""

import re
import sys
from functools import cache
from pathlib import Path

# Control codes, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Return `text` with each code that a terminal would obey written as an escape."""
    return _UNPRINTABLE.sub(lambda code: ascii(code[0])[1:-1], text)


def tell(message: str) -> None:
    """Print a line of progress or a warning on standard error."""
    print(printable(message), file=sys.stderr, flush=True)


@cache
def tell_once(message: str) -> None:
    """Print a message on standard error, unless this process has printed it before."""
    tell(message)


def one_line(text: str, limit: int = 200) -> str:
    """Return `text` as one printable line of at most `limit` characters."""
    line = printable(" ".join(text.split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def natural_order(path: Path) -> tuple[list[str | int], str]:
    """Return a sort key for files that puts "2 cave" before "10 gym", whatever their letter case."""
    parts = re.split("([0-9]+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def inert_cell(value: object) -> object:
    """Return a CSV cell's value, with an apostrophe before text that a spreadsheet would run."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) or text.startswith("\t") else text


def dollars(amount: float | None) -> str:
    """Return an amount such as "$12.50" or "$0.0042", or "unknown" for None."""
    if amount is None:
        return "unknown"
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


def duration(seconds: float) -> str:
    """Return a length of time in seconds, minutes or hours, whichever reads best."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return a count with its noun, such as "1 turn" or "2,000 turns"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def player_mark(kind: str) -> str | None:
    """Return the remark to show beside a player of this kind, or None for a model."""
    return {"scripted": "scripted, not a model", "plug-in": "a plug-in", "human": "a person"}.get(kind)


def marked_player(name: str, kind: str) -> str:
    """Return a player's name, with a remark in brackets if it is not a model."""
    return f"{name} ({mark})" if (mark := player_mark(kind)) else name
