"""What the referee's reports add up to."""

from dataclasses import dataclass, field
from typing import Any

from harness.runlog.records import Event


@dataclass
class Score:
    scored: bool = False  # the game's memory made sense at least once
    reached: dict[str, dict[str, Any]] = field(default_factory=dict)  # id to turn, presses and cost_usd
    inherited: list[str] = field(default_factory=list)  # already true when the run started
    facts: dict[str, str] = field(default_factory=dict)
    place: str | None = None

    def add(self, event: Event) -> None:
        if not (event["type"] == "start" or event["type"] == "turn") or not (report := event.get("referee")):
            return
        self.scored = True
        self.place = report.get("place", self.place)
        self.facts |= report.get("facts", {})
        self.inherited += [name for name in report.get("inherited", ()) if name not in self.inherited]
        cost = event["totals"].get("cost_usd") if event["type"] == "turn" else None
        for name, presses in report.get("milestones", {}).items():
            self.reached.setdefault(name, {"turn": event["turn"], "presses": presses, "cost_usd": cost})
