"""Finds text in the notes and the handoffs, and follows it from one writing to the next."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from harness.analysis.notes.history import Channel, Version
from harness.analysis.notes.statements import statements_of
from harness.analysis.notes.words import folded
from harness.errors import BadInput


class Change(NamedTuple):
    kind: Literal["entered", "changed", "left"]
    text: str
    writing: Version
    held_in: list[Channel]  # where any passage with the wanted text stands afterwards


def search(writings: Iterable[Version], text: str) -> Iterator[Change]:
    """Follows the sentences that hold `text`, so that one leaving shows even as another enters."""
    wanted = comparable(text)
    if not wanted:
        raise BadInput("There is no text to look for. Give some, or leave it out to have losses found.")
    held: dict[Channel, dict[object, str]] = {"notes": {}, "handoff": {}}
    for writing in writings:
        before, now = held[writing.channel], _passages(writing.text, wanted)
        held[writing.channel] = now
        held_in = [channel for channel in held if held[channel]]
        yield from (Change("left", before[key], writing, held_in) for key in before if key not in now)
        for key, passage in now.items():
            if before.get(key) != passage:
                yield Change("changed" if key in before else "entered", passage, writing, held_in)


def comparable(text: str) -> str:
    """The same whatever its letter case, accents, width and spacing."""
    return " ".join(folded(text).split())


def _passages(notes: str, wanted: str) -> dict[object, str]:
    """The smallest pieces that hold it, each under a key that outlasts a change of numbers or marks."""
    found: dict[object, str] = {}
    for line in notes.split("\n"):
        if wanted not in comparable(line):
            continue
        statements = [each for each in statements_of(line) if wanted in comparable(each.text)]
        for statement in statements:
            key = statement.terms, statement.role
            found[statement.text if key in found else key] = statement.text
        if not statements:
            found[line.strip()] = line.strip()
    if not found and wanted in comparable(notes):  # across a line break
        found[wanted] = wanted
    return found
