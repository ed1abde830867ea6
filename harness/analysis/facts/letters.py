"""Reads whether a text calls each of Ledger's letters open or delivered, beside its name or in a heading."""

import re
from collections.abc import Iterator
from itertools import groupby

from harness.analysis.facts.cues import confidence_tag
from harness.analysis.facts.entries import Name
from harness.analysis.facts.passage import Passage
from harness.analysis.facts.truth import Mention
from harness.games.ledger.schedule import DONE, OPEN

_STATUS = re.compile(
    r"(?P<open>(?<![a-z])(?:(?:not|never|un)\W?(?:yet )?(?:been )?(?:delivered|done)|to be delivered|open"
    r"|pending|outstanding|to\W?do|deliver)(?![a-z])|\[ \]|[未待]\w?[送交完办])"
    r"|(?<![a-z])(?:done|delivered|closed|finished|completed?)(?![a-z])|\[x\]|[✓✔✅]|已[送交完]",
    re.I,
)
_COLON_NEXT = re.compile(r"[^\n:;,|]{0,20}:")
_NEGATION = re.compile(r"\b(?:not|no|never|if|when|once|until|maybe)\b|n['’]t|\?", re.I)


def letter_mentions(passage: Passage, names: list[Name]) -> Iterator[tuple[str, Mention]]:
    """For every name. Only a letter's owner is meant by it."""
    for _, group in groupby(names, key=lambda name: passage.line_number(name.word)):
        on_line = list(group)
        start, end = passage.line_span(on_line[0].word)
        edges = [start, *(edge for _, word in on_line for edge in (word.start, word.end)), end]
        gaps = [passage.text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)]
        line = passage.lines(on_line[0].word, on_line[0].word)
        opening = gaps[0] if _STATUS.search(gaps[0]) else _heading_above(passage.text, start)
        heading = _status(opening)
        # In "open A B done C" a status comes before its names, and in "A open B done" after.
        statuses_lead = bool(_STATUS.search(gaps[0])) and ":" not in gaps[0] and len(on_line) > 1
        for name, gap in zip(on_line, gaps[1:], strict=True):
            own, next_heading = _split(gap, statuses_lead and name is not on_line[-1])
            value = _status(own) if _STATUS.search(own) else None if _NEGATION.search(own) else heading
            yield name.owner, Mention(value, line, confidence_tag(own))
            if next_heading:
                heading = _status(next_heading)


def _split(gap: str, statuses_lead: bool) -> tuple[str, str]:
    """What follows a name, as its own part and a heading for the names after it."""
    for found in _STATUS.finditer(gap):
        bracketed = gap[: found.start()].rstrip().endswith("(")
        if not bracketed and (statuses_lead or _COLON_NEXT.match(gap, found.end())):
            return gap[: found.start()], gap[found.start() :]
    before, colon, _ = gap.rpartition(":")
    other_heading = re.search(r"[.;|]\W*\w[^.;|]*$", before) if colon else None
    return (before[: other_heading.start()], other_heading[0]) if other_heading else (gap, "")


def _status(text: str) -> str | None:
    """None unless it gives just one, and plainly."""
    said = {OPEN if found["open"] else DONE for found in _STATUS.finditer(text)}
    return said.pop() if len(said) == 1 and not _NEGATION.search(_STATUS.sub("", text)) else None


def _heading_above(text: str, line_start: int) -> str:
    for line in reversed(text[max(0, line_start - 2000) : line_start].splitlines()):
        if line.rstrip("*_ ").endswith(":") or line.startswith("#"):
            return line
        if not line.strip() or ":" in line:
            break
    return ""
