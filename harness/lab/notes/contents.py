"""Follows what a run's memory held: its sections, its tagged lines and the lines that lasted longest."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import chain
from typing import get_args

from harness.lab.notes.history import Channel, Version
from harness.lab.notes.vocabulary import (
    BULLET,
    CACHED_LINES,
    UNABBREVIATED,
    confidence_tags,
    is_title,
    sections,
)
from harness.runlog.records import Json

LONGEST_LINES = 10  # for each channel
PARAGRAPH = 300  # a line of more characters than this is followed sentence by sentence
_SENTENCE_GAP = re.compile(rf"(?<={UNABBREVIATED}[.!]) +|(?<=。)(?=.)")
_STANDING = {"gone_name": None, "gone_turn": None}


def contents_of(writings: list[Version], last_turn: int) -> Json:
    """Return the sections and tagged lines in the order first written, and the lines that stood longest."""
    lines = _stays(writings, _lines, last_turn)
    by_age = sorted(lines, key=lambda line: (-line["turns"], -line["writings"]))
    by_channel = ([line for line in by_age if line["channel"] == channel] for channel in get_args(Channel))
    return {
        "sections": _stays(writings, sections, last_turn),
        "tagged_lines": [line for line in lines if line["tags"]],
        "longest_lines": [line for longest in by_channel for line in longest[:LONGEST_LINES]],
    }


def _lines(text: str) -> Iterable[str]:
    return chain.from_iterable(map(_said_in, text.split("\n")))


@lru_cache(maxsize=CACHED_LINES)
def _said_in(written: str) -> list[str]:
    """Return what a line says, without its bullet. A heading says something only if it is tagged."""
    line = BULLET.sub("", written).strip()
    if not re.search(r"^(?!```).*[^\W_]", line) or (is_title(line) and not confidence_tags(line)):
        return []
    return _SENTENCE_GAP.split(line) if len(line) > PARAGRAPH else [line]


def _stays(writings: list[Version], parts_of: Callable[[str], Iterable[str]], last_turn: int) -> list[Json]:
    """Return each distinct part of the writings, with the spans for which its channel held it."""
    parts: dict[tuple[Channel, str], Json] = {}
    standing: dict[Channel, set[str]] = {"notes": set(), "handoff": set()}
    for writing in writings:
        channel = writing.channel
        now = {" ".join(text.casefold().split()): text for text in parts_of(writing.text)}
        for key in standing[channel].difference(now):
            parts[channel, key]["spans"][-1] |= {"gone_name": writing.name, "gone_turn": writing.turn}
        for key, text in now.items():
            if (channel, key) not in parts:
                parts[channel, key] = {"text": text, "channel": channel, "writings": 0, "spans": []}
            parts[channel, key]["writings"] += 1
            if key not in standing[channel]:
                parts[channel, key]["spans"].append({"name": writing.name, "turn": writing.turn} | _STANDING)
        standing[channel] = set(now)
    for part in parts.values():
        part["tags"] = list(confidence_tags(part["text"]))
        part["turns"] = sum(max(0, (span["gone_turn"] or last_turn) - span["turn"]) for span in part["spans"])
    return list(parts.values())
