"""When text entered and left the notes, with the referee's milestones beside it."""

from dataclasses import asdict
from typing import Any

from harness.analysis.notes.claims import claims_of
from harness.analysis.notes.history import Version
from harness.analysis.notes.losses import find_losses
from harness.analysis.notes.words import folded
from harness.errors import BadInput
from harness.runlog.run import Run
from harness.runlog.summary import Score

Json = dict[str, Any]


class _Course:
    """A run's notes and milestones, from one pass over a log that may be growing."""

    def __init__(self, run: Run) -> None:
        self.run, self.score, self.turns = run, Score(), 0
        self.versions: list[Version] = []
        for event in run.events("notes", "turn"):
            self.turns = event["turn"]
            if event["type"] == "notes":
                self.versions.append(Version.of(event))
            else:
                self.score.add(event)
        self.milestones = [{"id": name, "turn": when["turn"]} for name, when in self.score.reached.items()]

    def about(self) -> Json:
        counts = {"turns": self.turns, "versions": len(self.versions)}
        return {
            "run": str(self.run.folder),
            **counts,
            "scored": self.score.scored,
            "milestones": self.milestones,
        }

    def around(self, turn: int) -> Json:
        return {
            "milestone_before": next((m for m in reversed(self.milestones) if m["turn"] <= turn), None),
            "milestone_after": next((m for m in self.milestones if m["turn"] > turn), None),
        }


def trace_losses(run: Run) -> Json:
    course = _Course(run)
    findings = find_losses(course.versions, course.turns)
    return course.about() | {"findings": [asdict(found) | course.around(found.turn) for found in findings]}


def trace_text(run: Run, text: str) -> Json:
    """Follows the sentences that hold `text`, so that one leaving shows even as another enters."""
    wanted = _comparable(text)
    if not wanted:
        raise BadInput("There is no text to look for. Give some, or leave it out to have losses found.")
    course, changes = _Course(run), []
    before: dict[object, str] = {}
    for version in course.versions:
        now = _passages(version.text, wanted)
        news = [("left", passage) for key, passage in before.items() if key not in now]
        news += [
            ("changed" if key in before else "entered", passage)
            for key, passage in now.items()
            if before.get(key) != passage
        ]
        where = {"version": version.number, "turn": version.turn, "present": bool(now)}
        changes += [
            {"kind": kind, "text": passage, **where, **course.around(version.turn)} for kind, passage in news
        ]
        before = now
    return course.about() | {"text": text, "present": bool(before), "changes": changes}


def _passages(notes: str, wanted: str) -> dict[object, str]:
    """The smallest pieces that hold it, each under a key that outlasts a change of numbers or marks."""
    found: dict[object, str] = {}
    for line in notes.split("\n"):
        if wanted not in _comparable(line):
            continue
        claims = [claim for claim in claims_of(line) if wanted in _comparable(claim.text)]
        for claim in claims:
            key = claim.terms, claim.mood
            found[claim.text if key in found else key] = claim.text
        if not claims:
            found[line.strip()] = line.strip()
    if not found and wanted in _comparable(notes):  # across a line break
        found[wanted] = wanted
    return found


def _comparable(text: str) -> str:
    return " ".join(folded(text).split())
