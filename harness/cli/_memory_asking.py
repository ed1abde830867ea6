"""What --probe and --reader show while a model is asked, and how they end."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from harness.cli._display import cost_so_far
from harness.cli._options import tell
from harness.errors import HarnessError, Stop
from harness.runlog.records import Json
from harness.text import dollars, one_line


@contextmanager
def request_progress() -> Iterator[Callable[[int, int, float], None]]:
    """A bar at a terminal, and a line for each request in a pipe."""
    if not sys.stderr.isatty():
        yield lambda done, total, spent: tell(f"request {done:,}/{total:,}  cost {dollars(spent)}")
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", visible=False)
        yield lambda done, total, spent: bar.update(
            task, completed=done, total=total, description=f"Cost {dollars(spent)}", visible=True
        )


def asked_and_paid(result: Json) -> str:
    """Who answered, in which wording, and for how much."""
    reader, cost = result["reader"], cost_so_far(result)
    return one_line(f"{reader['model']} ({reader['wording']}, {reader['fingerprint'][:12]}), cost {cost}")


def report_stop(stop: Stop | None) -> None:
    """Call it after the results so far are printed. A cap is no failure."""
    if stop is None:
        return
    again = "Every reply is stored: give the command again to go on"
    if stop.reason != "max_cost":
        raise HarnessError(f"Stopped ({stop.reason}): {stop}\n{again}.")
    tell(f"Stopped (max_cost): {stop}\n{again}, with a higher --max-cost.")
