"""The stops that a user asks for: the goal, the caps, and signals such as Ctrl-C."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

from harness.config import Config
from harness.errors import Stop
from harness.runlog.records import Event
from harness.runlog.stalls import StallDetector
from harness.session.forecast import cap_without_prices
from harness.session.game_loop import GameLoop
from harness.text import counted, dollars

# A run that ends for any other reason has met a fault or been interrupted.
PLANNED_STOPS = ("max_turns", "max_cost", "max_stall", "goal")
# How long a reply that is being paid for is awaited after a signal. SLURM and Kubernetes kill after 30 s.
GRACE_SECONDS = 20
SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Limits:
    """A watch on the goal and the caps of one run. A `free` player has no cap on its cost."""

    def __init__(
        self, config: Config, loop: GameLoop, goal: str | None, free: bool, default_cap: bool
    ) -> None:
        self.goal, self.reached_goal, self.cap_is_default = goal, False, default_cap and not free
        self._config, self._loop, self._totals = config, loop, loop.totals
        self._max_cost = None if free else config.max_cost
        self._unpriced_before = loop.totals.unpriced_calls
        self._stalls = StallDetector(loop.frames) if config.max_stall else None

    def cap_reported_costs(self) -> str | None:
        """Set the default cap once a player with no known price has reported a cost, and say so in words."""
        if not (self.cap_is_default and self._max_cost is None and self._totals.known_cost_usd):
            return None
        self._max_cost = cap_without_prices(self._config, self._loop)
        return f"This player reports its costs, so a default cap of {dollars(self._max_cost)} applies."

    def add(self, event: Event) -> None:
        """Take note of an event that has been stored."""
        if event["type"] == "turn":
            self.reached_goal |= self.goal in event.get("referee", {}).get("milestones", ())
        if self._stalls:
            self._stalls.add(event)

    @property
    def cost_is_unbounded(self) -> bool:
        """Return True if a call in this session had no cost, and no priced call can stand in for it."""
        return self._totals.unpriced_calls > self._unpriced_before and not self._totals.dearest_call_usd

    def due_stop(self) -> Stop | None:
        """Return the Stop for the goal or a cap that has been reached, or None."""
        totals, config = self._totals, self._config
        if self.reached_goal:
            return Stop("goal", f"Reached the goal, {self.goal}.")
        if config.max_turns is not None and totals.turns >= config.max_turns:
            return Stop("max_turns", f"Reached the cap of {counted(config.max_turns, 'turn')}.")
        if self._max_cost is not None and totals.cost_towards_cap >= self._max_cost:
            lost = f", counting {dollars(totals.unanswered_usd)} for calls whose answers were lost"
            cap = f"{'default ' * self.cap_is_default}cap of {dollars(self._max_cost)}"
            return Stop("max_cost", f"Reached the {cap}{lost if totals.unanswered_usd else ''}.")
        if self._max_cost is not None and self.cost_is_unbounded:
            return Stop(
                "cost_unknown",
                "A reply came without its token counts or cost, so max_cost cannot be kept. "
                "Resume with `--max-cost none` to go on without it.",
            )
        if self._stalls and config.max_stall and (turns := self._stalls.stalled_turns) >= config.max_stall:
            message = f"Stalled for {counted(turns, 'turn')}; the cap is {config.max_stall:,}."
            return Stop("max_stall", message)
        return None


@contextmanager
def handling_signals(handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    """Send SIGINT, SIGTERM and SIGHUP to `handler` within the block. Off the main thread, do nothing."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    # Under nohup, SIGHUP is already ignored and must stay so.
    wanted = [one for one in SIGNALS if (one.name, signal.getsignal(one)) != ("SIGHUP", signal.SIG_IGN)]
    before = {number: signal.signal(number, handler) for number in wanted if on_main_thread}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


def _interrupt_again() -> None:
    if sys.platform == "win32":  # there, os.kill would end the process
        signal.raise_signal(signal.SIGINT)
    else:  # only a signal to the process wakes a main thread that waits on a socket
        os.kill(os.getpid(), signal.SIGINT)


class Interrupts:
    """A handler that turns signals into a stop between events.

    The first signal asks for a stop. A second, or the end of the grace period, abandons a call in flight.
    """

    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self._received: str | None = None
        self._in_call = False
        self._timer: threading.Timer | None = None

    @contextmanager
    def caught(self) -> Iterator[None]:
        """Catch the signals within the block."""
        with handling_signals(self._handle):
            try:
                yield
            finally:
                if self._timer:
                    self._timer.cancel()

    @contextmanager
    def in_call(self, waiting: bool = True) -> Iterator[None]:
        """Mark the block as one in which a paid reply is, or is not, being awaited."""
        before, self._in_call = self._in_call, waiting
        try:
            yield
        finally:
            self._in_call = before

    def check(self) -> None:
        """Raise Stop if a signal has come."""
        if self._received:
            raise Stop("interrupted", f"Interrupted by {self._received}.")

    def _handle(self, number: int, frame: FrameType | None) -> None:
        again, self._received = self._received, self._received or signal.Signals(number).name
        if self._in_call and again:
            raise KeyboardInterrupt  # not an Exception, so no client library catches it
        if self._in_call:
            self._timer = threading.Timer(GRACE_SECONDS, _interrupt_again)
            self._timer.daemon = True
            self._timer.start()
            self._tell(
                f"Waiting up to {GRACE_SECONDS} s for the reply being paid for. Ctrl-C again drops it."
            )
