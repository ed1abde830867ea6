"""Defines the outcomes, each of which gives a run one number on which arms are compared."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from harness.errors import BadInput, suggest
from harness.lab.reports.records import RunRecord
from harness.text import dollars


class Value(NamedTuple):
    """One run's number for an outcome."""

    number: float
    complete: bool = True  # False if the run ended first, so that the true number is higher


@dataclass(frozen=True)
class Outcome:
    """A way to give each run a number, with the words that describe it."""

    name: str
    value_of: Callable[[RunRecord, str, int], Value | None]  # takes a run, a milestone and a cap
    title: str  # like `method` and `event`, it may hold {milestone} and {cap}
    method: str
    better: str  # as in "A is faster than B"
    unit: str = ""
    higher_is_better: bool = False
    event: str = ""  # what makes a value complete
    limits: tuple[float, float] = (0, math.inf)  # the lowest and highest values that are possible

    def figure(self, number: float) -> str:
        """Format a number of this outcome, without its unit. Recall is shown in points."""
        if self.name == "dollars":
            return ("-" if number < 0 else "") + dollars(abs(number))
        return f"{100 * number if self.name == 'recall' else number:z,.1f}"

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


def _turns(run: RunRecord, milestone: str, cap: int) -> Value:
    return Value(run.turns_to(milestone, cap), run.arrived(milestone, cap))


def _milestones(run: RunRecord, milestone: str, cap: int) -> Value:
    return Value(sum(run.arrived(name, cap) for name in run.reached))


def _dollars(run: RunRecord, milestone: str, cap: int) -> Value | None:
    """Return the cost of reaching the milestone, or else of playing to the cap.

    A run that stopped early is charged up to the cap at its own rate, or giving up would look cheap.
    """
    arrived, played = run.arrived(milestone, cap), min(cap, run.summary["turns"])
    cost = run.reached[milestone]["cost_usd"] if arrived else run.cost_at.get(played, 0.0)
    return None if cost is None else Value(cost if arrived else cost * cap / max(played, 1), arrived)


def _recall(run: RunRecord, milestone: str, cap: int) -> Value | None:
    return Value(run.recall["recall"]) if run.recall else None


def _survival(run: RunRecord, milestone: str, cap: int) -> Value | None:
    """Return how many turns the last of the added lines stayed in memory after the evidence."""
    since, left = run.evidence[0], [line["left_turn"] for line in run.added]
    if not left or since is None or since > cap:
        return None
    last = max(cap + 1 if turn is None else turn for turn in left)
    return Value(max(0, min(last, cap, run.summary["turns"]) - since), last <= cap)


_OUTCOMES = (
    Outcome(
        "turns",
        _turns,
        "Turns to {milestone}",
        "counting {cap:,} for a run that did not get there",
        "is faster than",
        "turns",
        event="reached {milestone}",
    ),
    Outcome(
        "milestones",
        _milestones,
        "Milestones earned",
        "within {cap:,} turns",
        "gets further than",
        "milestones",
        higher_is_better=True,
    ),
    Outcome(
        "dollars",
        _dollars,
        "Dollars to {milestone}",
        "counting what {cap:,} turns cost for a run that did not get there",
        "costs less than",
        event="reached {milestone}",
    ),
    Outcome(
        "recall",
        _recall,
        "Recall",
        "in points, where 0 is guessing and 100 is perfect",
        "recalls more than",
        "points",
        higher_is_better=True,
        limits=(-1, 1),
    ),
    Outcome(
        "survival",
        _survival,
        "Turns that the added line survived",
        "from the start or from its evidence, and if it stayed, to the run's end or turn {cap:,}",
        "drops the line sooner than",
        "turns",
        event="dropped the line",
    ),
)
OUTCOMES = {outcome.name: outcome for outcome in _OUTCOMES}


def outcome_called(name: str) -> Outcome:
    """Return the outcome with this name, in any letter case. Raise BadInput if there is none."""
    if (plain := name.strip().lower()) not in OUTCOMES:
        raise BadInput(f"There is no outcome called {name}. {suggest(plain, OUTCOMES)}")
    return OUTCOMES[plain]
