"""Shows progress while runs play or a model is asked, and words the figures that several commands print."""

import contextlib
import itertools
import sys
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self

import click

from harness.runlog.summary import Totals
from harness.text import counted, dollars, printable, tell

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live


class LiveStatus:
    """A context manager that shows progress on standard error: a live panel at a terminal, lines in a pipe.

    In a pipe, `update` prints its line only once `plain_every` seconds have passed since the last line.
    """

    def __init__(self, plain_every: float = 0) -> None:
        self._plain_every = plain_every
        self._last_line_at = time.monotonic()
        self._live: Live | None = None

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.live import Live

            self._live = Live(console=Console(stderr=True), transient=True, redirect_stdout=False)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._live:
            with contextlib.suppress(OSError):
                self._live.stop()

    def update(self, panel: Callable[[], "RenderableType"], line: str | None) -> None:
        """Show what `panel` returns at a terminal. In a pipe, print `line`, unless it is None."""
        if self._live:
            self._live.update(panel())
            self._live.start()  # not before, since a live panel would wipe a question to the user
        elif line and time.monotonic() - self._last_line_at >= self._plain_every:
            self.say(line)

    def say(self, line: str, style: str = "") -> None:
        """Print a line that stays, as plain text. `style` is a rich style, used at a terminal."""
        self._last_line_at = time.monotonic()
        # A closed pipe or a lost terminal is no reason to end a paid run.
        with contextlib.suppress(OSError, RuntimeError):
            if self._live:
                from rich.text import Text

                self._live.console.print(Text(printable(line), style))
            else:
                tell(line)


def confirm_errand() -> None:
    """Ask a user at a terminal whether to spend money on the built-in game, and abort if not."""
    if sys.stdin.isatty() and sys.stderr.isatty():
        question = "No ROM was named. Spend on Errand, the built-in game? (--rom errand skips this question)"
        click.confirm(question, abort=True, err=True)


def short_buttons(buttons: list[str]) -> str:
    """Return buttons with their repeats counted, as in "up×3 a"."""
    runs = [(button, len(list(same))) for button, same in itertools.groupby(buttons)]
    return " ".join(button if count == 1 else f"{button}×{count}" for button, count in runs) or "no button"


def cost_so_far(totals: Mapping[str, Any]) -> str:
    """Return what has been spent, after "at least" or "at most" if it is not known exactly."""
    if totals.get("cost_is_upper_bound") and not totals["unpriced_calls"]:
        return f"at most {dollars(totals['known_cost_usd'])}"
    if not totals["unpriced_calls"]:
        return dollars(totals["known_cost_usd"] if totals.get("cost_usd", 0) is not None else None)
    return f"at least {dollars(totals['known_cost_usd'])}" if totals["known_cost_usd"] else "unknown"


def lost_calls(totals: Totals) -> str:
    """Return a clause about the calls that got no answer, to follow a cost, or else empty text."""
    if not totals.unanswered_calls:
        return ""
    usd = totals.unanswered_usd
    estimate = f", counted towards the cap as {dollars(usd)}" if usd else ""
    return f", and {counted(totals.unanswered_calls, 'unanswered call')} that may have been billed{estimate}"
