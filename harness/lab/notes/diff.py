"""Compares two notebooks by lines, by words, and as a patch."""

import difflib
import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel

# Kana, ideographs and Thai are written without spaces, so each character counts as a word.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
# Accents, variation selectors, skin tones and joined emoji stay with the character that they alter.
_ATTACHED = "[\u0300-\u036f\u3099\u309a\ufe0f\U0001f3fb-\U0001f3ff]|\u200d."
# Splits a text into words, spaces, line ends and marks, which join up to the text again.
_PIECE = re.compile(rf"(?:[^\W{UNSPACED}]+|[^\S\n]+|.)(?:{_ATTACHED})*|\n")

Kind = Literal["same", "added", "removed"]
Span = tuple[Kind, str]
# Two lines that share this much of their words are one line, changed.
_ALIKE = 0.5
# Pairing compares every line with every other. Beyond this many pairs, lines are paired in order.
_MOST_PAIRS = 40_000


def is_unspaced(text: str) -> bool:
    """Return True if the text has a character from a script that is written without spaces."""
    return bool(re.search(f"[{UNSPACED}]", text))


def folded(text: str) -> str:
    """Return the text without differences of letter case, character width or Latin accents."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).casefold()


class Row(NamedTuple):
    """A line before and after a change, with its line end. A side that lacks the line is empty."""

    old: str
    new: str


def word_diff(old: str, new: str) -> list[Span]:
    """Return the spans of text that stayed, were added and were removed.

    Without the added spans they join up to `old`, and without the removed ones to `new`.
    """
    return _joined([span for row in rows(old, new) for span in row_spans(row)])


def rows(old: str, new: str) -> list[Row]:
    """Return every line of both texts in order, with each changed line beside what it became."""
    return [
        row
        for same, before, after in _stretches(_lines(old), _lines(new))
        for row in (map(Row, before, after) if same else _paired(before, after))
    ]


def row_spans(row: Row) -> list[Span]:
    """Return the spans of one row that stayed, were added and were removed."""
    if row.old == row.new:
        return [("same", row.old)]
    stretches = list(_stretches(_PIECE.findall(row.old), _PIECE.findall(row.new)))
    spans: list[Span] = []
    removed = added = ""
    for index, (same, before, after) in enumerate(stretches):
        was, now = "".join(before), "".join(after)
        # A lone space between two changes is joined to them, so that they read as one change.
        if same and not (was.isspace() and 0 < index < len(stretches) - 1):
            spans += [("removed", removed), ("added", added), ("same", was)]
            removed = added = ""
        else:
            removed, added = removed + was, added + now
    return _joined([*spans, ("removed", removed), ("added", added)])


def unordered_diff(old: str, new: str) -> list[Span]:
    """Return the spans of two texts in which a line that only moved is no change. Each row ends a line."""
    ended = ([*row_spans(row), ("same", "\n")] for row in matched_rows(old, new))
    return _joined([span for spans in ended for span in spans])


def matched_rows(old: str, new: str) -> list[Row]:
    """Return the old text's lines in order, each beside its like in the new text, wherever that stands.

    A new line with no like follows the line that it follows in the new text. Blank lines are left out.
    """
    before, after = ([line.rstrip() for line in _lines(text) if line.strip()] for text in (old, new))
    places: dict[str, list[int]] = {}
    for i, line in enumerate(before):
        places.setdefault(line.strip(), []).append(i)
    moved = {j: same.pop(0) for j, line in enumerate(after) if (same := places.get(line.strip()))}
    rows = {(i, -1): Row(line, "") for i, line in enumerate(before)}
    rows |= {(i, -1): Row(before[i], before[i]) for i in moved.values()}
    left = sorted(i for unmatched in places.values() for i in unmatched)
    right = [j for j in range(len(after)) if j not in moved]
    for _, a, b in _likenesses([before[i] for i in left], [after[j] for j in right]):
        if not rows[left[a], -1].new and right[b] not in moved:
            moved[right[b]] = left[a]
            rows[left[a], -1] = Row(before[left[a]], after[right[b]])
    i = -1
    for j, line in enumerate(after):
        i = moved.get(j, i)
        if j not in moved:
            rows[i, j] = Row("", line)
    return [rows[place] for place in sorted(rows)]


def line_counts(old: str, new: str) -> dict[str, int]:
    """Count the lines that were added, changed and dropped. Moved and blank lines are not counted."""
    changes = [row for row in matched_rows(old, new) if row.old != row.new]
    added, dropped = sum(not row.old for row in changes), sum(not row.new for row in changes)
    return {"added": added, "changed": len(changes) - added - dropped, "dropped": dropped}


def as_file(text: str) -> str:
    """Return the text as `notes show` prints it, with a last line end that `run --notes` takes off again."""
    return f"{text}\n" if text else ""


def unified(old: str, new: str, old_name: str, new_name: str) -> str:
    """Return a patch that turns the old text's file into the new text's."""
    return "".join(difflib.unified_diff(_lines(as_file(old)), _lines(as_file(new)), old_name, new_name))


def _lines(text: str) -> list[str]:
    """Return the lines with their ends. Only a line feed ends a line, as for `patch`."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _stretches(old: list[str], new: list[str]) -> Iterator[tuple[bool, list[str], list[str]]]:
    """Split two lists into stretches that are alternately equal and different."""
    numbers: dict[str, int] = {}
    coded = [[numbers.setdefault(item, len(numbers)) for item in side] for side in (old, new)]
    for same, group in groupby(Indel.opcodes(*coded), key=lambda step: step.tag == "equal"):
        steps = list(group)
        first, last = steps[0], steps[-1]
        yield same, old[first.src_start : last.src_end], new[first.dest_start : last.dest_end]


def _likenesses(old: list[str], new: list[str]) -> list[tuple[float, int, int]]:
    """Return each pair of alike lines, closest first, as (negated likeness, old index, new index)."""
    numbers: dict[str, int] = {}
    before, after = (
        [
            [numbers.setdefault(word, len(numbers)) for word in _PIECE.findall(line) if word.strip()]
            for line in side
        ]
        for side in (old, new)
    )
    every = len(old) * len(new) <= _MOST_PAIRS
    pairs = [
        (-likeness, i, j)
        for i, words in enumerate(before)
        for j in (range(len(new)) if every else range(i, min(i + 1, len(new))))
        if (likeness := Indel.normalized_similarity(words, after[j])) >= _ALIKE
    ]
    return sorted(pairs)


def _paired(old: list[str], new: list[str]) -> Iterator[Row]:
    """Pair each changed line with the line that it became, keeping both in order."""
    chosen: list[tuple[int, int]] = []
    for _, i, j in _likenesses(old, new):
        if all((i - a) * (j - b) > 0 for a, b in chosen):  # neither line is taken, and no pairs cross
            chosen.append((i, j))
    old_from = new_from = 0
    for i, j in [*sorted(chosen), (len(old), len(new))]:
        yield from (Row(line, "") for line in old[old_from:i])
        yield from (Row("", line) for line in new[new_from:j])
        if i < len(old):
            yield Row(old[i], new[j])
        old_from, new_from = i + 1, j + 1


def _joined(spans: list[Span]) -> list[Span]:
    """Merge neighbouring spans of the same kind, and drop empty ones."""
    groups = groupby((span for span in spans if span[1]), key=lambda span: span[0])
    return [(kind, "".join(text for _, text in group)) for kind, group in groups]
