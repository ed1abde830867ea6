"""What memory lost, or when text entered and left it, with the referee's milestones beside it."""

from dataclasses import asdict

from harness.analysis.notes.history import unknown_of, writings_in
from harness.analysis.notes.losses import find_losses
from harness.analysis.notes.search import search
from harness.runlog.records import Event, Json
from harness.runlog.run import Run
from harness.runlog.score import Score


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
