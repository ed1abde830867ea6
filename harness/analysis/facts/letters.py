"""Reads whether a text calls each of Ledger's letters open or delivered, beside its name or in a heading."""

import re
from collections.abc import Iterator
from itertools import groupby

from harness.analysis.facts.cues import confidence_tag
from harness.analysis.facts.entries import Name
from harness.analysis.facts.passage import FULL_STOP, Passage
from harness.analysis.facts.truth import Mention
from harness.games.ledger.schedule import DONE, OPEN

_STATUS = re.compile(
    r"(?P<open>(?<![a-z])(?:(?:not|never|un)\W?(?:yet )?(?:been )?(?:delivered|done)|to be delivered|open"
    r"|pending|outstanding|to\W?do|deliver)(?![a-z])|\[ \]|[未待]\w?[送交完办])"
    r"|(?<![a-z])(?:done|delivered|closed|finished|completed?|met)(?![a-z])|\[x\]|[✓✔✅]|已[送交完]",
    re.I,
)
_COLON_NEXT = re.compile(r"[^\n:;,|]{0,20}:")
# A bracket that is not closed before the next name is about that name: "A B (done C)".
_SEPARATOR = re.compile(r"[,;.。、(](?![^()]{0,60}\))")
# "(others done)" is about no name here.
_OF_OTHERS = re.compile(r"\((?:all |the |any )*(?:others?|rest|else|unlisted|其[余他])[^()]{0,40}\)", re.I)
_WORD = re.compile(r"\b(?!and\b)\w", re.I)
_NEGATION = re.compile(r"\b(?:not|no|none|never|if|when|once|until|maybe)\b|n['’]t|\?", re.I)


def letter_mentions(passage: Passage, names: list[Name]) -> Iterator[tuple[str, Mention]]:
    """For every name. Only a letter's owner is meant by it."""
    for _, group in groupby(names, key=lambda name: passage.line_number(name.word)):
        on_line = list(group)
        start, end = passage.line_span(on_line[0].word)
        edges = [start, *(edge for _, word in on_line for edge in (word.start, word.end)), end]
        gaps = [_OF_OTHERS.sub("", passage.text[a:b]) for a, b in zip(edges[::2], edges[1::2], strict=True)]
        gaps[0] = FULL_STOP.split(gaps[0])[-1]
        line = passage.lines(on_line[0].word, on_line[0].word)
        opening = gaps[0] if _STATUS.search(gaps[0]) else passage.heading_above(on_line[0].word)
        heading = _status(opening)
        # In "open A B done C" a status comes before its names, and in "A open B done" after.
        statuses_lead = bool(_STATUS.search(gaps[0])) and ":" not in gaps[0] and len(on_line) > 1
        doubted = ":" not in gaps[0] and _NEGATION.search(_STATUS.sub("", gaps[0]))
        for name, gap in zip(on_line, gaps[1:], strict=True):
            own, aside, lead = _split(gap, statuses_lead, last=name is on_line[-1])
            value = _status(own) if _STATUS.search(own) else None if _NEGATION.search(own) else heading
            unsure = doubted or (_STATUS.search(aside) and not _STATUS.search(own))
            # In "Open: A B done C", it may be B's or C's.
            torn = heading and own == gap and name is not on_line[-1] and _is_loose_status(own)
            yield name.owner, Mention(None if unsure or torn else value, line, confidence_tag(own))
            if torn or _WORD.search(aside + lead) or _ends_a_list(gap):
                heading = _status(lead)


def _is_loose_status(gap: str) -> bool:
    return "(" not in gap and bool(_STATUS.search(gap) and _WORD.search(gap))


def _ends_a_list(gap: str) -> bool:
    return gap.count("(") != gap.count(")") or bool(FULL_STOP.search(gap))


def _split(gap: str, statuses_lead: bool, *, last: bool) -> tuple[str, str, str]:
    """What follows a name: its own part, what is nobody's, and what leads up to the next name."""
    own, *rest = _SEPARATOR.split(gap)
    lead = rest.pop() if rest and (not last or ":" in rest[-1]) else ""
    found = None if rest or lead or "(" in own else _STATUS.search(own)
    if found and (_COLON_NEXT.match(own, found.end()) or (statuses_lead and not last)):
        own, lead = own[: found.start()], own[found.start() :]
    return own, " ".join(rest), lead


def _status(text: str) -> str | None:
    """None unless it gives just one, and plainly."""
    said = {OPEN if found["open"] else DONE for found in _STATUS.finditer(text)}
    return said.pop() if len(said) == 1 and not _NEGATION.search(_STATUS.sub("", text)) else None
