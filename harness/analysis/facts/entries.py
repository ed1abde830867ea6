"""Cuts a text into what it says of each of Ledger's names."""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import groupby
from typing import NamedTuple

from harness.analysis.facts.passage import Passage, Word

# No two names share four first letters. Three stand for a name only before a value that it was given.
SURE_NAME, SHORTEST_NAME = 4, 3
STATUSES = ("OPEN", "DONE")
# Fewer short names than this may be ordinary words, such as "note" or "same".
HABIT = 3
LONGEST_ENTRY = 200


class Name(NamedTuple):
    owner: str
    word: Word


class Entry(NamedTuple):
    owner: str
    text: str
    line: str  # to quote: only its own part of a line that several names share


class NameFinder:
    def __init__(self, owners: Collection[str], fits: Callable[[str, str], bool]) -> None:
        """`fits` says whether a text starts with a value of that owner's."""
        self._fits = fits
        self._owners: dict[str, list[str]] = {}
        for owner in owners:
            for size in range(SHORTEST_NAME, len(owner) + 1):
                self._owners.setdefault(owner[:size], []).append(owner)

    def names_in(self, passage: Passage) -> list[Name]:
        words = [word for word in passage.words if word.text in self._owners and word.text not in STATUSES]
        short = {text for text, *_ in words if len(text) >= SURE_NAME and text not in self._owners[text]}
        names = []
        for word in words:
            owners = self._owners[word.text]
            if len(word.text) < SURE_NAME or not (
                word.text in owners or len(short) >= HABIT or _opens_a_line(passage, word)
            ):
                after = passage.text[word.end : word.end + LONGEST_ENTRY]
                owners = [owner for owner in owners if self._fits(owner, after)]
            names += [Name(owner, word) for owner in owners[:1]]
        return names


def _opens_a_line(passage: Passage, word: Word) -> bool:
    digit_follows = re.match(r"\W{0,3}\d", passage.text[word.end : word.end + 4])
    return bool(digit_follows) and not re.search("[A-Za-z]", passage.before(word))


def entries(passage: Passage, names: list[Name], has_value: Callable[[str], bool]) -> Iterator[Entry]:
    """A value follows its name, on that line or below, except in a line that opens with a value."""
    text = passage.text
    next_starts = dict(zip(names, [*(name.word.start for name in names[1:]), len(text)], strict=False))
    for _, group in groupby(names, key=lambda name: passage.line_number(name.word)):
        on_line = list(group)
        line_start, line_end = passage.line_span(on_line[0].word)
        values_first = has_value(text[line_start : on_line[0].word.start][-LONGEST_ENTRY:])
        for index, name in enumerate(on_line):
            start, end = name.word.start, min(next_starts[name], line_end)
            if values_first:
                start, end = on_line[index - 1].word.end if index else line_start, name.word.end
            elif end == line_end and not re.search(r"\w", text[name.word.end : end]) and len(on_line) == 1:
                end = _end_of_value_below(text, line_end, next_starts[name])
            own = text[start:end][:LONGEST_ENTRY]
            if len(on_line) == 1 and end <= line_end:
                yield Entry(name.owner, text[line_start:line_end], passage.lines(name.word, name.word))
            else:
                yield Entry(name.owner, own, own.strip(" \n,;|"))


def _end_of_value_below(text: str, line_end: int, next_name: int) -> int:
    """Whole lines only: what stands before the next name, on its line, is that name's."""
    return max(line_end, next_name if next_name == len(text) else text.rfind("\n", line_end, next_name))
