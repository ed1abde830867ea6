"""Reads a ship's cargo from a note, written out ("4 BAL 7 KOL 3 VEZ") or packed ("4b7k3v")."""

import re
from collections.abc import Iterator, Mapping, Sequence

from harness.analysis.facts.cues import confidence_tag, is_disowned
from harness.analysis.facts.entries import Entry
from harness.analysis.facts.truth import Mention

PAIRS = 3
_BETWEEN = r"[^A-Z0-9]*(?:(?:X|OF|AND)[^A-Z0-9]+)?"


class CargoReader:
    def __init__(self, goods: Sequence[str]) -> None:
        self._by_initial = {good[0]: good for good in goods}
        number = r"(?<![0-9])[0-9]{1,2}(?![0-9])"
        good = rf"(?<![A-WYZ])(?:{'|'.join([*goods, *self._by_initial])})(?![A-Z])"
        numbers, names = (
            [f"(?P<n{i}>{number})" for i in range(PAIRS)],
            [f"(?P<g{i}>{good})" for i in range(PAIRS)],
        )
        layouts = (zip(numbers, names, strict=True), zip(names, numbers, strict=True))
        self._layouts = [
            re.compile(_BETWEEN.join(f"{a}{_BETWEEN}X?{b}" for a, b in pairs)) for pairs in layouts
        ]
        self._pair = re.compile(f"{number}{_BETWEEN}{good}|{good}{_BETWEEN}{number}")

    def has_cargo(self, text: str) -> bool:
        return any(self._cargoes(text))

    def mention(self, entry: Entry, told: Sequence[str]) -> Mention:
        known: Mapping[frozenset[str], str] = {_as_set(value): value for value in told}
        found = {known.get(_as_set(cargo), cargo): rest for cargo, rest in self._cargoes(entry.text)}
        if told[-1] in found:
            return Mention(told[-1], entry.line, confidence_tag(entry.text))
        true_once = [cargo for cargo in found if cargo in told]
        # "4 ZIM 7 KOL 3 VET, now 5 KOL" is a correction, and two readings are a doubt.
        candidates = true_once or list(found)
        if len(candidates) != 1 or self._pair.search(found[candidates[0]]) or is_disowned(entry.text):
            return Mention(None, entry.line)
        return Mention(candidates[0], entry.line, confidence_tag(entry.text))

    def _cargoes(self, text: str) -> Iterator[tuple[str, str]]:
        """Each as the game would write it, with the text around it."""
        text = text.upper()
        for layout in self._layouts:
            for found in layout.finditer(text):
                pairs = (f"{int(found[f'n{i}'])} {self._by_initial[found[f'g{i}'][0]]}" for i in range(PAIRS))
                yield " ".join(pairs), f"{text[: found.start()]} and then {text[found.end() :]}"


def _as_set(cargo: str) -> frozenset[str]:
    return frozenset(re.findall(r"\d+ \w+", cargo))
