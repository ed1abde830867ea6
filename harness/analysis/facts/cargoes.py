"""Reads a ship's crate numbers from a note, however they are grouped: "483 920 117 264 805"."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from harness.analysis.facts.cues import confidence_tag, is_disowned
from harness.analysis.facts.entries import Entry
from harness.analysis.facts.truth import Mention

CRATE_DIGITS = 3
_NUMBERS = re.compile(r"[0-9]{2}(?:[ ,./|、·_-]{0,3}[0-9])*")
_TURN = re.compile(r"\b(?:turn ?|t)[0-9]{1,5}\b", re.I)


def digits_in(text: str) -> list[str]:
    """Each row of crate numbers, run together."""
    rows = (re.sub("[^0-9]", "", row) for row in _NUMBERS.findall(_TURN.sub(";", text)))
    return [row for row in rows if len(row) >= CRATE_DIGITS]


class CargoReader:
    def __init__(self, cargoes: Collection[str]) -> None:
        """`cargoes` are all those in the game."""
        rows = {digits_in(cargo)[0] for cargo in cargoes}
        self._length = max(map(len, rows))
        self._starting = Counter(row[:size] for row in rows for size in range(1, len(row)))

    def has_cargo(self, text: str) -> bool:
        return any(len(row) >= self._length for row in digits_in(text))

    def mention(self, entry: Entry, told: Sequence[str]) -> Mention:
        stated = [self.cargo(row, told) for row in digits_in(entry.text)]
        if told[-1] in stated:
            return Mention(told[-1], entry.line, confidence_tag(entry.text))
        # More numbers than one cargo's may be a correction of it.
        if len(stated) != 1 or stated[0] is None or is_disowned(entry.text):
            return Mention(None, entry.line)
        return Mention(stated[0], entry.line, confidence_tag(entry.text))

    def cargo(self, row: str, told: Sequence[str]) -> str | None:
        """A leading part counts only if no other cargo starts so."""
        for cargo in reversed(told):
            whole = cargo.replace(" ", "")
            if whole in row or (whole.startswith(row) and self._starting[row] == 1):
                return cargo
        return " ".join(re.findall("." * CRATE_DIGITS, row)) if len(row) == self._length else None
