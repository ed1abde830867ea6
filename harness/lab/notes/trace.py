"""What memory lost, or when text entered and left it, with the referee's milestones beside it."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Literal, NamedTuple

from harness.errors import BadInput
from harness.lab.notes.diff import folded
from harness.lab.notes.history import Channel, Version, unknown_of, writings_in
from harness.lab.notes.losses import find_losses
from harness.lab.notes.statements import statements_of
from harness.runlog.records import Event, Json
from harness.runlog.run import Run
from harness.runlog.summary import Score

# Finds text in the notes and the handoffs, and follows it from one writing to the next.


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


class _History:
    """A run's writings and milestones, from one pass over a log that may be growing."""

    def __init__(self, run: Run) -> None:
        self.run, self.score, self.turns = run, Score(), 0
        kept: list[Event] = []
        for event in run.events("start", "notes", "handoff", "turn"):
            self.turns = event["turn"]
            if event["type"] == "turn":
                self.score.add(event)
            else:
                kept.append(event)
        self.writings = list(writings_in(kept))
        self.milestones: list[Json] = [
            {"id": name, "turn": when["turn"]} for name, when in self.score.reached.items()
        ]

    def about(self) -> Json:
        versions = sum(writing.channel == "notes" for writing in self.writings)
        return {
            "run": str(self.run.folder),
            "turns": self.turns,
            "versions": versions,
            "handoffs": None if "handoffs" in unknown_of(self.run) else len(self.writings) - versions,
            "scored": self.score.scored,
            "milestones": self.milestones,
        }

    def around(self, turn: int) -> Json:
        return {
            "milestone_before": next((m for m in reversed(self.milestones) if m["turn"] <= turn), None),
            "milestone_after": next((m for m in self.milestones if m["turn"] > turn), None),
        }


def trace_losses(run: Run) -> Json:
    history = _History(run)
    findings = [asdict(found) | history.around(found.turn) for found in find_losses(history.writings)]
    return history.about() | {"findings": findings}


def trace_text(run: Run, text: str) -> Json:
    history = _History(run)
    found = list(search(history.writings, text))
    changes = [
        {"kind": kind, "text": passage, "channel": writing.channel, "name": writing.name}
        | {"version": writing.number, "turn": writing.turn, "present": bool(held_in), "held_in": held_in}
        | history.around(writing.turn)
        for kind, passage, writing, held_in in found
    ]
    held_in = found[-1].held_in if found else []
    return history.about() | {"text": text, "present": bool(held_in), "held_in": held_in, "changes": changes}
