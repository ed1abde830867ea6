"""Traces one run: what its memory lost, or when a text entered and left it, among its milestones."""

from dataclasses import asdict

from harness.errors import BadInput
from harness.lab.notes.diff import folded
from harness.lab.notes.history import Channel, Version, writings_in
from harness.lab.notes.losses import find_losses
from harness.lab.notes.statements import Statement, statements_of
from harness.runlog.records import Json
from harness.runlog.run import Run
from harness.runlog.summary import Summary

Passages = dict[str, Statement | None]  # by their text


def trace_losses(run: Run) -> Json:
    """Return the losses that the tracer finds in a run, each with the milestones before and after it."""
    writings, about = _read(run)
    findings = [asdict(found) | _milestones_around(found.turn, about) for found in find_losses(writings)]
    return about | {"findings": findings}


def trace_text(run: Run, text: str) -> Json:
    """Return each time that a sentence with this text entered, changed in or left either channel."""
    if not (wanted := _comparable(text)):
        raise BadInput("There is no text to look for. Give some, or leave it out to have losses found.")
    writings, about = _read(run)
    held: dict[Channel, Passages] = {"notes": {}, "handoff": {}}
    held_in: list[Channel] = []
    changes = []
    for writing in writings:
        before, held[writing.channel] = held[writing.channel], _passages(writing.text, wanted)
        held_in = [channel for channel in held if held[channel]]
        changes += [
            {"kind": kind, "text": passage, "channel": writing.channel, "name": writing.name}
            | {"version": writing.number, "turn": writing.turn, "present": bool(held_in), "held_in": held_in}
            | _milestones_around(writing.turn, about)
            for kind, passage in _changes(before, held[writing.channel])
        ]
    return about | {"text": text, "present": bool(held_in), "held_in": held_in, "changes": changes}


def _read(run: Run) -> tuple[list[Version], Json]:
    """Return a run's writings and the keys that every trace has, from one pass over a log that may grow."""
    summary = Summary(run)
    writings = list(writings_in((event for _, event in summary.read_on()), run))
    versions = sum(writing.channel == "notes" for writing in writings)
    return writings, {
        "run": str(run.folder),
        "turns": max([summary.totals.turns, *(writing.turn for writing in writings)]),
        "versions": versions,
        "handoffs": None if "handoffs" in run.unknown else len(writings) - versions,
        "scored": summary.score.scored,
        "milestones": [{"id": name, "turn": when["turn"]} for name, when in summary.score.reached.items()],
    }


def _milestones_around(turn: int, about: Json) -> Json:
    return {
        "milestone_before": next((m for m in reversed(about["milestones"]) if m["turn"] <= turn), None),
        "milestone_after": next((m for m in about["milestones"] if m["turn"] > turn), None),
    }


def _changes(before: Passages, now: Passages) -> list[tuple[str, str]]:
    """Return each passage that left, entered or changed. One leaving shows even as another enters."""
    gone = [passage for passage in before if passage not in now]
    arrived = []
    for passage in (passage for passage in now if passage not in before):
        edited = next((old for old in gone if _is_edit(before[old], now[passage])), None)
        gone = [old for old in gone if old != edited]
        arrived.append(("changed" if edited else "entered", passage))
    return [("left", passage) for passage in gone] + arrived


def _is_edit(old: Statement | None, new: Statement | None) -> bool:
    """Return True if a statement has only been shortened, lengthened or given other numbers."""
    if not (old and new) or (old.role, old.negated) != (new.role, new.negated):
        return False
    return any(all(map(str.isdigit, extra)) for extra in (old.words - new.words, new.words - old.words))


def _comparable(text: str) -> str:
    """Return the text without differences of letter case, accents, width or spacing."""
    return " ".join(folded(text).split())


def _passages(notes: str, wanted: str) -> Passages:
    """Return the smallest passages that hold the text: statements, or else lines, or else the text itself."""
    found: Passages = {}
    for line in notes.split("\n"):
        if wanted in _comparable(line):
            holding = {each.text: each for each in statements_of(line) if wanted in _comparable(each.text)}
            found |= holding or dict.fromkeys([line.strip()])
    return found or ({wanted: None} if wanted in _comparable(notes) else {})
