"""What the referee's reports add up to."""

from dataclasses import dataclass, field
from typing import Any

from harness.runlog.records import Event
from harness.runlog.referee_report import LoggedMember


@dataclass
class Score:
    scored: bool = False  # the game's memory made sense at least once
    reached: dict[str, dict[str, Any]] = field(default_factory=dict)  # id to turn, presses and cost_usd
    inherited: list[str] = field(default_factory=list)  # already true when the run started
    facts: dict[str, str] = field(default_factory=dict)
    place: str | None = None
    events: list[dict[str, Any]] = field(default_factory=list)  # as logged, each with its `turn`
    wipes: list[dict[str, Any]] = field(default_factory=list)  # turn, presses and place
    # The latest of each, and None where none was logged.
    party: list[LoggedMember] | None = None
    bag: dict[str, int] | None = None
    money: int | None = None
    shown: dict[str, list[int]] = field(default_factory=dict)  # id to the turns whose screenshot showed it
    _showing: list[str] = field(default_factory=list)  # as the last turn left the screen, for the next

    def add(self, event: Event) -> None:
        if not (event["type"] == "start" or event["type"] == "turn"):
            return
        for name in self._showing:
            self.shown.setdefault(name, []).append(event["turn"])
        report = event.get("referee", {})
        self._showing = report.get("showing", [])
        if not report:
            return
        self.scored |= set(report) != {"faults"}
        self.place = report.get("place", self.place)
        self.facts |= report.get("facts", {})
        self.inherited += [name for name in report.get("inherited", ()) if name not in self.inherited]
        self.events += [{**logged, "turn": event["turn"]} for logged in report.get("events", ())]
        self.wipes += [{"turn": event["turn"], **wipe} for wipe in report.get("wipes", ())]
        self.party, self.bag = report.get("party", self.party), report.get("bag", self.bag)
        self.money = report.get("money", self.money)
        cost = event["totals"].get("cost_usd") if event["type"] == "turn" else None
        for name, presses in report.get("milestones", {}).items():
            self.reached.setdefault(name, {"turn": event["turn"], "presses": presses, "cost_usd": cost})
