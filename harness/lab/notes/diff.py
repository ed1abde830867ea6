"""How two notebooks differ: by lines, by words, and as a patch."""

import difflib
import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel

# What counts as a word, in scripts that are written with spaces and without.

# Kana, ideographs and Thai: with no spaces to go by, each character stands alone.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
# Accents, variation selectors, skin tones and joined emoji stay with the character that they alter.
_ATTACHED = "[\u0300-\u036f\u3099\u309a\ufe0f\U0001f3fb-\U0001f3ff]|\u200d."
_PIECE = re.compile(rf"(?:[^\W{UNSPACED}]+|[^\S\n]+|.)(?:{_ATTACHED})*|\n")


def pieces(text: str) -> list[str]:
    """Words, spaces, line ends and marks, which join up to the text again."""
    return _PIECE.findall(text)


def lines(text: str) -> list[str]:
    """With their ends. Only a line feed ends one, as for `patch`."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def is_unspaced(text: str) -> bool:
    return bool(re.search(f"[{UNSPACED}]", text))


def folded(text: str) -> str:
    """The same for any letter case, for full-width forms, and with or without Latin accents."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).casefold()


Kind = Literal["same", "added", "removed"]
Span = tuple[Kind, str]
# Two lines that share this much of their words are one line, changed.
ALIKE = 0.5
# Pairing compares every line with every other. Beyond this many pairs, lines are paired in order.
MOST_PAIRS = 40_000


class Row(NamedTuple):
    """A line before and after, with its end. A side that lacks it is empty."""

    old: str
    new: str


def word_diff(old: str, new: str) -> list[Span]:
    """Without the added spans this joins up to `old`, and without the removed ones to `new`."""
    return _joined([span for row in rows(old, new) for span in row_spans(row)])


def rows(old: str, new: str) -> list[Row]:
    """Every line of both, in order, with each changed line beside what it became."""
    return [
        row
        for same, before, after in _stretches(lines(old), lines(new))
        for row in (map(Row, before, after) if same else _paired(before, after))
    ]


def row_spans(row: Row) -> list[Span]:
    if row.old == row.new:
        return [("same", row.old)]
    stretches = list(_stretches(pieces(row.old), pieces(row.new)))
    spans: list[Span] = []
    removed = added = ""
    for index, (same, before, after) in enumerate(stretches):
        was, now = "".join(before), "".join(after)
        # A lone space between two changes would only chop them into confetti.
        if same and not (was.isspace() and 0 < index < len(stretches) - 1):
            spans += [("removed", removed), ("added", added), ("same", was)]
            removed = added = ""
        else:
            removed, added = removed + was, added + now
    return _joined([*spans, ("removed", removed), ("added", added)])


def line_counts(old: str, new: str) -> dict[str, int]:
    """Lines added, changed and dropped. A line that only moved is none of these, nor is a blank one."""
    before, after = ([line.strip() for line in lines(text) if line.strip()] for text in (old, new))
    dropped = []
    for line in before:
        if line in after:
            after.remove(line)
        else:
            dropped.append(line)
    changed, taken = set(), set()
    for _, i, j in _likenesses(dropped, after):
        if i not in changed and j not in taken:
            changed.add(i)
            taken.add(j)
    return {"added": len(after) - len(taken), "changed": len(taken), "dropped": len(dropped) - len(changed)}


def as_file(text: str) -> str:
    """What `notes show` prints. `run --notes` takes the last line end off again."""
    return f"{text}\n" if text else ""


def unified(old: str, new: str, old_name: str, new_name: str) -> str:
    """A patch from the one's file to the other's."""
    return "".join(difflib.unified_diff(lines(as_file(old)), lines(as_file(new)), old_name, new_name))


def _stretches(old: list[str], new: list[str]) -> Iterator[tuple[bool, list[str], list[str]]]:
    """The longest common subsequence, as stretches that are by turns the same and not."""
    numbers: dict[str, int] = {}
    coded = [[numbers.setdefault(item, len(numbers)) for item in side] for side in (old, new)]
    for same, group in groupby(Indel.opcodes(*coded), key=lambda step: step.tag == "equal"):
        steps = list(group)
        first, last = steps[0], steps[-1]
        yield same, old[first.src_start : last.src_end], new[first.dest_start : last.dest_end]


def _likenesses(old: list[str], new: list[str]) -> list[tuple[float, int, int]]:
    """The pairs of lines that are alike, the closest first."""
    numbers: dict[str, int] = {}
    before, after = (
        [[numbers.setdefault(word, len(numbers)) for word in pieces(line) if word.strip()] for line in side]
        for side in (old, new)
    )
    every = len(old) * len(new) <= MOST_PAIRS
    pairs = [
        (-likeness, i, j)
        for i, words in enumerate(before)
        for j in (range(len(new)) if every else range(i, min(i + 1, len(new))))
        if (likeness := Indel.normalized_similarity(words, after[j])) >= ALIKE
    ]
    return sorted(pairs)


def _paired(old: list[str], new: list[str]) -> Iterator[Row]:
    chosen: list[tuple[int, int]] = []
    for _, i, j in _likenesses(old, new):
        if all((i - a) * (j - b) > 0 for a, b in chosen):  # neither taken, and no crossing
            chosen.append((i, j))
    old_from = new_from = 0
    for i, j in [*sorted(chosen), (len(old), len(new))]:
        yield from (Row(line, "") for line in old[old_from:i])
        yield from (Row("", line) for line in new[new_from:j])
        if i < len(old):
            yield Row(old[i], new[j])
        old_from, new_from = i + 1, j + 1


def _joined(spans: list[Span]) -> list[Span]:
    groups = groupby((span for span in spans if span[1]), key=lambda span: span[0])
    return [(kind, "".join(text for _, text in group)) for kind, group in groups]
