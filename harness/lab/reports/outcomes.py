"""Defines the outcomes, each of which gives a run one number on which arms are compared."""

import math
from typing import NamedTuple

from harness.errors import BadInput, suggest
from harness.lab.reports.records import RunRecord
from harness.text import dollars


class Value(NamedTuple):
    """One run's number for an outcome."""

    number: float
    complete: bool = True  # False if the run ended first, so that the true number is higher


class Outcome:
    """A way to give each run a number, with the words that describe it. Each subclass is one outcome."""

    name: str
    title: str  # like `method` and `event`, it may hold {milestone} and {cap}
    method: str
    better: str  # as in "A is faster than B"
    unit = event = ""  # the event is what makes a value complete
    higher_is_better = False
    scale = 1  # numbers are multiplied by this when they are shown
    limits: tuple[float, float] = (0, math.inf)  # the lowest and highest values that are possible

    def value_of(self, run: RunRecord, milestone: str, cap: int) -> Value | None:
        """Return the run's value by turn `cap`, or None if it is unknown."""
        raise NotImplementedError

    def figure(self, number: float) -> str:
        """Format a number of this outcome, without its unit."""
        return f"{self.scale * number:z,.1f}"

    def amount(self, number: float) -> str:
        """Format a number of this outcome, with its unit."""
        return f"{self.figure(number)} {self.unit}".strip()


class Measure(NamedTuple):
    """An outcome, with the milestone and the turn cap at which one group's runs are measured."""

    outcome: Outcome
    milestone: str
    cap: int

    def of(self, run: RunRecord) -> Value | None:
        """Return the run's value, or None if it is unknown."""
        return self.outcome.value_of(run, self.milestone, self.cap)


class _Turns(Outcome):
    name = unit = "turns"
    title, method = "Turns to {milestone}", "counting {cap:,} for a run that did not get there"
    better, event = "is faster than", "reached {milestone}"

    def value_of(self, run: RunRecord, milestone: str, cap: int) -> Value:
        return Value(run.turns_to(milestone, cap), run.arrived(milestone, cap))


class _Milestones(Outcome):
    name = unit = "milestones"
    title, method = "Milestones earned", "within {cap:,} turns"
    better, higher_is_better = "gets further than", True

    def value_of(self, run: RunRecord, milestone: str, cap: int) -> Value:
        return Value(sum(run.arrived(name, cap) for name in run.reached))


class _Dollars(Outcome):
    name, title = "dollars", "Dollars to {milestone}"
    method = "counting what {cap:,} turns cost for a run that did not get there"
    better, event = "costs less than", "reached {milestone}"

    def value_of(self, run: RunRecord, milestone: str, cap: int) -> Value | None:
        """Charge a run that stopped early up to the cap at its own rate, or giving up would look cheap."""
        if run.summary["cost_is_upper_bound"]:
            return None
        arrived, played = run.arrived(milestone, cap), min(cap, run.turns)
        cost = run.reached[milestone]["cost_usd"] if arrived else run.cost_at.get(played, 0.0)
        return None if cost is None else Value(cost if arrived else cost * cap / max(played, 1), arrived)

    def figure(self, number: float) -> str:
        return ("-" if number < 0 else "") + dollars(abs(number))


class _Recall(Outcome):
    name, unit, scale, limits = "recall", "points", 100, (-1, 1)
    title, method = "Recall", "in points, where 0 is guessing and 100 is perfect"
    better, higher_is_better = "recalls more than", True

    def value_of(self, run: RunRecord, milestone: str, cap: int) -> Value | None:
        return Value(run.recall["recall"]) if run.recall else None


class _Survival(Outcome):
    name, unit = "survival", "turns"
    title = "Turns that the added line survived"
    method = "from the start or from its evidence, and if it stayed, to the run's end or turn {cap:,}"
    better, event = "drops the line sooner than", "dropped the line"

    def value_of(self, run: RunRecord, milestone: str, cap: int) -> Value | None:
        """Return how many turns the last of the added lines stayed in memory after the evidence."""
        since, left = run.evidence[0], [line["left_turn"] for line in run.added]
        if not left or since is None or since > cap:
            return None
        last = max(cap + 1 if turn is None else turn for turn in left)
        return Value(max(0, min(last, cap, run.turns) - since), last <= cap)


class _Explored(Outcome):
    name, unit, title = "explored", "blocks", "Exploration"
    method = "in different 16-pixel blocks of the screen seen within {cap:,} turns"
    better, higher_is_better = "explores more than", True

    def value_of(self, run: RunRecord, milestone: str, cap: int) -> Value | None:
        return Value(run.exploration.explored(cap)) if run.exploration else None

    def figure(self, number: float) -> str:
        return f"{number:z,.0f}"


OUTCOMES = {kind.name: kind() for kind in Outcome.__subclasses__()}


def outcome_called(name: str) -> Outcome:
    """Return the outcome with this name, in any letter case. Raise BadInput if there is none."""
    if (plain := name.strip().lower()) not in OUTCOMES:
        raise BadInput(f"There is no outcome called {name}. {suggest(plain, OUTCOMES)}")
    return OUTCOMES[plain]
