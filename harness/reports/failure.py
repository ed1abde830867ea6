"""A scenario's failure condition. A live run and a report both judge it from the turn events."""

from typing import Any

from harness.runlog.records import Event
from harness.runlog.referee_report import RefereeReport

FAILED = "scenario_failed"


class FailureCheck:
    """`scenario` is the record in a run's manifest, or None for a whole game, which cannot fail."""

    def __init__(self, scenario: dict[str, Any] | None) -> None:
        self._scenario = scenario or {}
        self._map: str | None = self._scenario.get("starts_in")
        self.failure: str | None = None
        self.turn: int | None = None

    def add(self, event: Event) -> None:
        if self._scenario and event["type"] == "turn" and not self.failure:
            self.failure = self._fault(event["turn"], event.get("referee", {}))
            self.turn = event["turn"] if self.failure else None

    def _fault(self, turn: int, report: RefereeReport) -> str | None:
        fail, milestones = self._scenario["fail"], report.get("milestones", {})
        for place, _, _ in report.get("path", ()):
            came_from, self._map = self._map, place
            if place.lower() == fail["enters"] and came_from not in (None, place):
                return f"Entered {place}."
        if fail["reaches"] in milestones:
            return f"Reached {fail['reaches']}."
        if self._scenario["goal"] in milestones and turn <= (self._scenario["handoff_after"] or 0):
            return "Reached the goal before the handoff that it had to follow."
        return None
