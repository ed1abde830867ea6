"""How a run that is started from Python tells what happens."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from harness.errors import Stop
from harness.runlog.records import Event
from harness.session.limits import PLANNED_STOPS
from harness.session.playing import Session
from harness.text import counted, dollars, printable

Listener = Callable[[Event], None]
PROGRESS_EVERY = 100  # turns


class Monitor:
    """Prints warnings, faults and a little progress on standard error. The commands show more."""

    def tell(self, message: str) -> None:
        print(printable(message), file=sys.stderr)

    def ready(self, session: Session) -> None:
        """All is checked, and nothing is spent or written yet."""
        for warning in session.warnings:
            self.tell(f"Warning: {warning}")

    @contextmanager
    def playing(self, session: Session) -> Iterator[Listener]:
        refused: set[str] = set()

        def hear(event: Event) -> None:
            # A function never sees its calls' results.
            if event["type"] == "result" and not (event["ok"] or session.hosted or event["name"] in refused):
                refused.add(event["name"])
                self.tell(f"Warning: at turn {event['turn']}, and perhaps later: {event['text']}")
            if event["type"] == "warning" or event["type"] == "notice":
                self.tell(event["message"])
            elif event["type"] == "turn" and event["turn"] % PROGRESS_EVERY == 0:
                cost = dollars(session.loop.totals.cost_usd)
                self.tell(f"{session.folder}: {counted(event['turn'], 'turn')}, cost {cost}")

        yield hear

    def stopped(self, session: Session, stop: Stop) -> None:
        if stop.reason not in PLANNED_STOPS:
            self.tell(f"{session.folder} stopped ({stop.reason}): {stop}")
        if stop.reason == "interrupted":  # or a loop over runs would go on to the next
            raise KeyboardInterrupt
