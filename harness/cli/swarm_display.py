"""Shows a swarm: its plan and progress on standard error, and how it ended."""

import shlex

import click
from rich.columns import Columns
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from harness.cli.display import LiveStatus
from harness.cli.options import aligned, print_table
from harness.lab.suites.swarm import Swarm
from harness.runlog.records import Json
from harness.text import counted, duration, one_line, printable, tell

ROWS_SHOWN = 12
COUNTS = ("Attempts", "Successes", "Stalls")


def play_shown(swarm: Swarm) -> Json:
    """Play the swarm, and return its summary. A pipe gets a line a minute, and one for each new goal."""
    _announce(swarm)
    furthest = 0

    def show_progress() -> None:
        nonlocal furthest
        tried = _tried(swarm.goals())
        scores = ", ".join(f"{goal['goal']} {goal['successes']}/{goal['attempts']}" for goal in tried[-4:])
        line = f"{_heading(swarm)}; successes of attempts: {scores}"
        if len(tried) > furthest:
            furthest = len(tried)
            status.say(line)
        status.update(lambda: _tables(swarm), line)

    with LiveStatus(plain_every=60) as status:
        return swarm.play(show_progress, status.say)


def _announce(swarm: Swarm) -> None:
    rom, limits = swarm.manifest["rom"], swarm.limits
    lines = [
        ("Swarm", f"{counted(limits.explorers, 'explorer')} (scripted, not models), {limits.jobs} at a time"),
        ("Game", f"{rom['name']} ({rom['console']}), seed {swarm.config.seed}, until {swarm.goal}"),
        ("Protocol", f"{swarm.manifest['protocol']['label']}, which reads game memory"),
        ("Watchdog", f"{counted(limits.patience, 'press', 'presses')} without a new tile"),
        ("Cap", f"{counted(limits.max_turns, 'turn')} in all, or {limits.max_minutes:g} min"),
        ("Folder", swarm.out),
    ]
    click.echo(aligned(lines), err=True)
    for warning in swarm.warnings:
        tell(f"Warning: {warning}")


def print_summary(summary: Json) -> None:
    """Print each goal's counts, and why the swarm stopped."""
    print_table(("Goal", *COUNTS), map(_goal_row, _tried(summary["goals"])), COUNTS)
    played = f"{counted(summary['turns'], 'turn')}, {counted(summary['presses'], 'press', 'presses')}"
    click.echo(printable(f"\nStopped ({summary['stop_reason']}): {summary['stop_message']}"))
    runs = counted(len(summary["runs"]), "run")
    click.echo(printable(f"{summary['folder']}: {runs}, {played}, {duration(summary['seconds'])}"))
    if summary["turns"]:
        folder = shlex.quote(summary["folder"])
        tell(f"To look: vharness view {folder}, or vharness stalls {folder}")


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
        explorers.add_row(f"{attempt.number:03}", f"{attempt.totals.turns:,}", place, style=style)
    return Group(Text(_heading(swarm)), Columns([goals, explorers], padding=(0, 4)))
