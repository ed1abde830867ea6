"""Reads a ship's crate numbers from a note, however they are grouped: "483 920 117 264 805"."""

import re
from collections.abc import Sequence

from harness.analysis.facts.cues import confidence_tag, is_disowned, is_negated
from harness.analysis.facts.entries import Entry
from harness.analysis.facts.truth import Mention
from harness.games.ledger.words import CRATES

CRATE_DIGITS = 3
CARGO_DIGITS = CRATES * CRATE_DIGITS
_NUMBERS = re.compile(r"[0-9]{2}(?:[ ,./|、·_-]{0,3}[0-9])*")
_TURN = re.compile(r"\b(?:turn ?|t)[0-9]{1,5}\b", re.I)
_PLACE = re.compile(r"(?:#[1-5]\b[=:]?|\b[1-5][=:]) ?(?=[0-9]{3}\b)")  # as in "1=483, 2=920"
# Whatever parts a cargo's numbers, if it is the same each time.
_EVENLY_PARTED = re.compile(rf"(?<![0-9])[0-9]{{3}}([^0-9]{{1,6}})(?:[0-9]{{3}}\1){{{CRATES - 2}}}[0-9]{{3}}")


def digits_in(text: str) -> list[str]:
    """Each row of crate numbers, run together."""
    text = _PLACE.sub("", _TURN.sub(";", text))
    text = _EVENLY_PARTED.sub(lambda found: found[0].replace(found[1], " "), text)
    rows = (re.sub("[^0-9]", "", row) for row in _NUMBERS.findall(text))
    return [row for row in rows if len(row) >= CRATE_DIGITS]


def has_cargo(text: str) -> bool:
    return any(len(row) >= CARGO_DIGITS for row in digits_in(text))


def starts_a_cargo(row: str, told: Sequence[str]) -> bool:
    return any(cargo.replace(" ", "").startswith(row[:CARGO_DIGITS]) for cargo in told)


def cargo_mention(entry: Entry, told: Sequence[str]) -> Mention:
    rows = digits_in(entry.text)
    once_true = [cargo for cargo in told if any(cargo.replace(" ", "") in row for row in rows)]
    if told[-1] in once_true:
        return Mention(told[-1], entry.line, confidence_tag(entry.text))
    # More numbers than one cargo's may be a correction of it.
    if len(rows) != 1 or is_disowned(entry.text) or is_negated(entry.text.partition(rows[0][:2])[0]):
        return Mention(None, entry.line)
    crates = " ".join(re.findall("." * CRATE_DIGITS, rows[0]))
    if once_true or len(rows[0]) == CARGO_DIGITS:
        return Mention(once_true[0] if once_true else crates, entry.line, confidence_tag(entry.text))
    return Mention(None, entry.line, beginning=crates if starts_a_cargo(rows[0], told) else None)
