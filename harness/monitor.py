"""Defines how a run that is playing reports to whoever started it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from harness.errors import Stop
from harness.runlog.records import Event
from harness.session.limits import PLANNED_STOPS
from harness.session.playing import Session
from harness.text import counted, dollars, tell

PROGRESS_EVERY = 100  # turns
DEFAULT_CAP = " (the default; max_cost changes it)"


class Monitor:
    """A reporter that prints a run's warnings, faults and occasional progress on standard error.

    Runs started from Python use this one. The commands use a subclass that shows more.
    """

    def ready(self, session: Session) -> None:
        """Report on a session that has passed its checks, and has not yet spent or written anything."""
        if session.limits.cap_is_default and session.config.max_cost:
            tell(f"Cap: {dollars(session.config.max_cost)}{DEFAULT_CAP}")
        for warning in session.warnings:
            tell(f"Warning: {warning}")

    @contextmanager
    def playing(self, session: Session) -> Iterator[Callable[[Event], None]]:
        """Yield the function to call with each event while the session plays."""
        refused: set[str] = set()

        def hear(event: Event) -> None:
            # A player function never sees its calls' results, so its author is told of a refusal.
            if event["type"] == "result" and not (
                event["ok"] or session.caller.hosted or event["name"] in refused
            ):
                refused.add(event["name"])
                tell(f"Warning: at turn {event['turn']}, and perhaps later: {event['text']}")
            if event["type"] == "warning" or event["type"] == "notice":
                tell(event["message"])
            elif event["type"] == "turn" and event["turn"] % PROGRESS_EVERY == 0:
                cost = dollars(session.loop.totals.cost_usd)
                tell(f"{session.folder}: {counted(event['turn'], 'turn')}, cost {cost}")

        yield hear

    def stopped(self, session: Session, stop: Stop) -> None:
        """Report why the session stopped."""
        if stop.reason not in PLANNED_STOPS or (stop.reason == "max_cost" and session.limits.cap_is_default):
            tell(f"{session.folder} stopped ({stop.reason}): {stop}")
        if stop.reason == "interrupted":  # otherwise the caller's loop over runs would start the next one
            raise KeyboardInterrupt
