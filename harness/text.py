"""Text from a model, a game or a user, made fit for a terminal; and numbers made fit to read."""

import re
import sys
from functools import cache

# Control codes, and the marks that reverse the direction of text.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return UNPRINTABLE.sub(lambda code: ascii(code[0])[1:-1], text)


@cache
def tell_once(message: str) -> None:
    print(printable(message), file=sys.stderr)


def one_line(text: str, limit: int = 200) -> str:
    line = printable(" ".join(text.split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def inert_cell(value: object) -> object:
    """For a CSV file: text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) or text.startswith("\t") else text


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def player_mark(kind: str) -> str | None:
    """What to say beside a player that is not known to be a model."""
    return {"scripted": "scripted, not a model", "plug-in": "a plug-in", "human": "a person"}.get(kind)


def marked_player(name: str, kind: str) -> str:
    return f"{name} ({mark})" if (mark := player_mark(kind)) else name
