"""What a swarm prints: its plan and progress on standard error, and how it ended."""

import contextlib
import shlex
from collections.abc import Callable, Iterator

import click
from rich.columns import Columns
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from harness.cli._options import aligned, print_table, tell
from harness.experiments.swarm.supervisor import Json, Swarm
from harness.text import counted, duration, one_line, printable

ROWS_SHOWN = 12
PLAIN_EVERY_SECONDS = 60
COUNTS = ("Attempts", "Successes", "Stalls")


def announce(swarm: Swarm) -> None:
    rom, limits = swarm.manifest["rom"], swarm.limits
    lines = [
        ("Swarm", f"{counted(limits.explorers, 'explorer')} (scripted, not models), {limits.jobs} at a time"),
        ("Game", f"{rom['name']} ({rom['console']}), seed {swarm.config.seed}, until {swarm.goal}"),
        ("Protocol", f"{swarm.manifest['protocol']['label']}, a yardstick that reads game memory"),
        ("Watchdog", f"{counted(limits.patience, 'press', 'presses')} without a new tile"),
        ("Cap", f"{counted(limits.max_turns, 'turn')} in all, or {limits.max_minutes:g} min"),
        ("Folder", swarm.out),
    ]
    click.echo(aligned(lines), err=True)
    for warning in swarm.warnings:
        tell(f"Warning: {warning}")


@contextlib.contextmanager
def shown(swarm: Swarm) -> Iterator[tuple[Callable[[], None], Callable[[str], None]]]:
    """Yields what to call on progress, and with news. A terminal gets live tables, and a pipe gets lines."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _Lines(swarm), tell
        return
    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
        yield (
            lambda: live.update(_tables(swarm), refresh=True),
            lambda news: console.print(Text(printable(news))),
        )


def report(summary: Json) -> None:
    print_table(("Goal", *COUNTS), map(_goal_row, _tried(summary["goals"])), COUNTS)
    played = f"{counted(summary['turns'], 'turn')}, {counted(summary['presses'], 'press', 'presses')}"
    click.echo(printable(f"\nStopped ({summary['stop_reason']}): {summary['stop_message']}"))
    runs = counted(len(summary["runs"]), "run")
    click.echo(printable(f"{summary['folder']}: {runs}, {played}, {duration(summary['seconds'])}"))
    if summary["turns"]:
        folder = shlex.quote(summary["folder"])
        tell(f"To look: vharness view {folder}, or vharness stalls {folder}")


class _Lines:
    """One line for each new furthest goal, and otherwise one a minute."""

    def __init__(self, swarm: Swarm) -> None:
        self._swarm = swarm
        self._said = (0, 0)

    def __call__(self) -> None:
        tried = _tried(self._swarm.goals())
        moment = len(tried), int(self._swarm.seconds // PLAIN_EVERY_SECONDS)
        if tried and moment != self._said:
            self._said = moment
            scores = ", ".join(
                f"{goal['goal']} {goal['successes']}/{goal['attempts']}" for goal in tried[-4:]
            )
            tell(f"{_heading(self._swarm)}; successes of attempts: {scores}")


def _tried(goals: list[Json]) -> list[Json]:
    return [goal for goal in goals if goal["attempts"]]


def _goal_row(goal: Json) -> list[str]:
    return [goal["goal"], *(str(goal[name.lower()]) for name in COUNTS)]


def _heading(swarm: Swarm) -> str:
    return f"{duration(swarm.seconds)}, {counted(swarm.turns, 'turn')}"


def _tables(swarm: Swarm) -> RenderableType:
    goals = Table("Goal", *(Column(name, justify="right") for name in COUNTS), box=None, pad_edge=False)
    for goal in _tried(swarm.goals())[-ROWS_SHOWN:]:
        goals.add_row(*_goal_row(goal))
    explorers = Table("Run", Column("Turns", justify="right"), "Place", box=None, pad_edge=False)
    for attempt in [attempt for attempt in swarm.attempts if not attempt.ending][:ROWS_SHOWN]:
        place = Text(one_line(attempt.score.place or "", 20))
        style = None if attempt in swarm.playing.values() else "dim"
        explorers.add_row(f"{attempt.number:03}", f"{attempt.turns:,}", place, style=style)
    return Group(Text(_heading(swarm)), Columns([goals, explorers], padding=(0, 4)))
