"""The goal and the caps: when a run should stop although nothing has gone wrong."""

from harness.analysis.stalls.detector import StallDetector
from harness.config import Config
from harness.errors import Stop
from harness.runlog.frames import FrameStore
from harness.runlog.records import Event
from harness.runlog.totals import Totals
from harness.text import counted, dollars

# The stops that a user asked for. Any other is a fault.
PLANNED_STOPS = ("max_turns", "max_cost", "max_stall", "goal")


class Limits:
    def __init__(
        self, config: Config, totals: Totals, goal: str | None, frames: FrameStore, *, free: bool
    ) -> None:
        self.goal, self.reached_goal = goal, False
        self._config, self._totals = config, totals
        self._max_cost = None if free else config.max_cost
        self._unpriced_before = totals.unpriced_calls
        self._stalls = StallDetector(frames) if config.max_stall else None

    def add(self, event: Event) -> None:
        if event["type"] == "turn":
            self.reached_goal |= self.goal in event.get("referee", {}).get("milestones", ())
        if self._stalls:
            self._stalls.add(event)

    @property
    def cost_is_unbounded(self) -> bool:
        """A call since the start or the resume had no cost, and there is no priced one to go by."""
        return self._totals.unpriced_calls > self._unpriced_before and not self._totals.dearest_call_usd

    def due_stop(self) -> Stop | None:
        totals, config = self._totals, self._config
        if self.reached_goal:
            return Stop("goal", f"Reached the goal, {self.goal}.")
        if config.max_turns is not None and totals.turns >= config.max_turns:
            return Stop("max_turns", f"Reached the cap of {counted(config.max_turns, 'turn')}.")
        if self._max_cost is not None and totals.cost_towards_cap >= self._max_cost:
            lost = f", counting {dollars(totals.unanswered_usd)} for calls whose answers were lost"
            return Stop(
                "max_cost",
                f"Reached the cap of {dollars(self._max_cost)}{lost * bool(totals.unanswered_usd)}.",
            )
        if self._max_cost is not None and self.cost_is_unbounded:
            return Stop(
                "cost_unknown",
                "A reply came without its token counts or cost, so max_cost cannot be kept. "
                "Resume with `--max-cost none` to go on without it.",
            )
        if self._stalls and config.max_stall and (turns := self._stalls.stalled_turns) >= config.max_stall:
            return Stop(
                "max_stall", f"Stalled for {counted(turns, 'turn')}; the cap is {config.max_stall:,}."
            )
        return None
