"""When text entered and left the notes, with the referee's milestones beside it."""

from dataclasses import asdict
from typing import Any

from harness.analysis.notes.history import Version, writings
from harness.analysis.notes.losses import find_losses
from harness.analysis.notes.search import search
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
    course = _Course(run)
    found = list(search(writings(run), text))
    changes = [
        {"kind": kind, "text": passage, "channel": writing.channel, "name": writing.name}
        | {"version": writing.number, "turn": writing.turn, "present": bool(held_in), "held_in": held_in}
        | course.around(writing.turn)
        for kind, passage, writing, held_in in found
    ]
    held_in = found[-1].held_in if found else []
    return course.about() | {"text": text, "present": bool(held_in), "held_in": held_in, "changes": changes}
