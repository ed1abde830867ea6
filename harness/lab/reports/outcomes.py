"""The one number for each run on which arms are compared."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from harness.errors import BadInput, suggest
from harness.lab.reports.records import Record
from harness.text import dollars


class Value(NamedTuple):
    number: float
    complete: bool = True  # or else the run ended first, and the true number is higher


@dataclass(frozen=True)
class Outcome:
    name: str
    measure: Callable[[Record, str, int], Value | None]  # of a run, a milestone and a cap. None is unknown
    title: str  # this, `method` and `event` may name the {milestone} and the {cap}
    method: str
    better: str  # as in "A is faster than B"
    unit: str = ""
    higher_is_better: bool = False
    event: str = ""  # what makes a value complete
    limits: tuple[float, float] = (0, math.inf)  # which no mean can pass

    def figure(self, number: float) -> str:
        if self.name == "dollars":
            return ("-" if number < 0 else "") + dollars(abs(number))
        return f"{100 * number if self.name == 'recall' else number:z,.1f}"

    def amount(self, number: float) -> str:
        return f"{self.figure(number)} {self.unit}".strip()


def _turns(run: Record, milestone: str, cap: int) -> Value:
    arrived = run.arrived(milestone, cap)
    return Value(run.reached[milestone]["turn"] if arrived else cap, arrived)


def _milestones(run: Record, milestone: str, cap: int) -> Value:
    return Value(sum(run.arrived(name, cap) for name in run.reached))


def _dollars(run: Record, milestone: str, cap: int) -> Value | None:
    """A run stopped early is carried on to the cap at its own rate, or giving up would look cheap."""
    arrived, played = run.arrived(milestone, cap), min(cap, run.summary["turns"])
    cost = run.reached[milestone]["cost_usd"] if arrived else run.cost_at(played)
    return None if cost is None else Value(cost if arrived else cost * cap / max(played, 1), arrived)


def _recall(run: Record, milestone: str, cap: int) -> Value | None:
    return Value(run.recall["recall"]) if run.recall else None


def _survival(run: Record, milestone: str, cap: int) -> Value | None:
    since, left = run.evidence[0], [line["left_turn"] for line in run.added]
    if not left or since is None or since > cap:
        return None
    last = max(cap + 1 if turn is None else turn for turn in left)
    return Value(max(0, min(last, cap, run.summary["turns"]) - since), last <= cap)


TURNS = Outcome(
    "turns",
    _turns,
    "Turns to {milestone}",
    "counting {cap:,} for a run that did not get there",
    "is faster than",
    "turns",
    event="reached {milestone}",
)
OUTCOMES = {
    outcome.name: outcome
    for outcome in (
        TURNS,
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
}
SYNONYMS = {"cost": "dollars", "cost_usd": "dollars", "milestones_earned": "milestones"}


def outcome_called(name: str) -> Outcome:
    plain = name.strip().lower().replace(" ", "_")
    if (plain := SYNONYMS.get(plain, plain)) not in OUTCOMES:
        raise BadInput(f"There is no outcome called {name}. {suggest(plain, OUTCOMES)}")
    return OUTCOMES[plain]
