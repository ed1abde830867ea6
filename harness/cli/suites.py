"""Defines the commands that play many runs: suite, whatif and swarm."""

import os
import sys
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import click

from harness import api
from harness.cli import options
from harness.runlog.records import Json
from harness.runlog.run import LOGS

COUNT = click.IntRange(1)
_PLAYING = (
    click.option(
        "--outcome",
        metavar="NAME",
        help="Compare on turns, milestones, dollars, recall or explored; in a suite with edits, on survival.",
    ),
    options.max_stall,
    click.option(
        "--out", type=options.PATH, metavar="DIR", help="The folder for its runs. Default: in logs/."
    ),
    click.option(
        "--jobs",
        type=COUNT,
        metavar="N",
        help="Runs at once. Default: 6 with a model, one a core without, and one a thread on a cluster.",
    ),
    click.option("--cluster", metavar="ADDRESS", help="Play on the workers of this Dask scheduler."),
    click.option(
        "--dry-run", is_flag=True, help="Forecast dollars, hours and what could be found. Plays nothing."
    ),
    options.trust,
    options.as_json,
)


def _playing(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that `suite` and `whatif` share."""
    for option in reversed(_PLAYING):
        command = option(command)
    return command


@click.command("suite")
@click.argument("file")
@click.option("--config", "configs", multiple=True, metavar="FILE", help="Play this, not the file's models.")
@click.option("--model", "models", multiple=True, metavar="NAME", help="Likewise. Both can be repeated.")
@options.rom
@click.option("--seeds", metavar="N|LIST", help="A count, a list such as 3,4,5, or a range such as 10-19.")
@click.option("--repeats", metavar="K", help="Play each seed this many times.")
@click.option("--milestone", metavar="ID", help="Declare what the arms are compared on. Default: the goal.")
@click.option("--max-turns", metavar="N", help="The cap for each run.")
@click.option(
    "--max-total-cost",
    metavar="USD",
    help="The cap for all runs together, or none. Default: the forecast with no cache hit.",
)
@click.option(
    "--official/--no-official",
    default=None,
    help="Demand of every run what `run --official` does, or do not.",
)
@_playing
def suite_command(file: str, **flags: Any) -> None:
    """Play every model under every protocol on every seed, and report.

    FILE is a suite file, or a bundled one: demo, recall and scenarios, which need no key; memory,
    notebooks, false-belief, notes-rule and aids; or the events official-ledger, official-errand and
    official-firered.

    The same command again continues what is unfinished, and repeats nothing.
    """
    _play(partial(api.suite, file), **flags)


@click.command("whatif")
@click.argument("run")
@click.option(
    "--turn",
    type=click.IntRange(min=0),
    required=True,
    metavar="N",
    help="Play on from the handoff after this turn.",
)
@click.option("--drop", multiple=True, metavar="TEXT", help="Remove the lines that hold this, in any case.")
@click.option("--add", multiple=True, metavar="TEXT", help="Add this line. Both can be repeated.")
@click.option("--notes", type=options.PATH, metavar="FILE", help="Replace the notebook with this text.")
@click.option("--handoff", type=options.PATH, metavar="FILE", help="Replace the handoff with this text.")
@click.option("--fresh", is_flag=True, help="Allow a turn with no handoff. Both arms lose the conversation.")
@click.option("--repeats", metavar="K", help="Runs with the edit, and as many without (6).")
@click.option("--config", "configs", multiple=True, metavar="FILE", help="Play this, not the run's player.")
@click.option("--milestone", metavar="ID", help="End at this, and compare on it. Default: the run's goal.")
@click.option("--max-turns", metavar="N", help="The cap for each run, counted from --turn (400).")
@click.option(
    "--max-total-cost",
    "--max-cost",
    metavar="USD",
    help="The cap for all runs together, or none. Default: the run's max_cost, or the forecast.",
)
@options.same_rom
@_playing
def whatif_command(run: str, turn: int, **flags: Any) -> None:
    """Measure what a line of memory is worth: play on from a turn with an edit, and without.

    Both arms open a new conversation from the notebook and the last handoff, and both are printed first.
    The same command again continues what is unfinished.
    """
    _play(partial(api.whatif, run, turn), **flags)


def _play(
    play: Callable[..., Json],
    as_json: bool,
    configs: tuple[str, ...],
    models: tuple[str, ...] = (),
    **flags: Any,
) -> None:
    """Play or forecast a suite with these flags, print how it ended, and exit."""
    from harness.cli.suite_display import SuiteTerminal
    from harness.config import find_config, with_absolute_paths

    players = [{"config": str(find_config(name).absolute())} for name in configs]
    players += [with_absolute_paths({"model": name}, Path()) for name in models]
    given = {key: value for key, value in (flags | {"models": players or None}).items() if value is not None}
    with SuiteTerminal(as_json) as terminal:
        record = play(monitor=terminal, **given)
    if flags["dry_run"]:
        terminal.print_forecast(record)
    else:
        sys.exit(terminal.print_ending(record))


@click.command("swarm")
@click.option(
    "--explorers", type=click.IntRange(1, 1000), default=8, metavar="N", help="How many to keep going (8)."
)
@click.option(
    "--jobs", type=COUNT, metavar="N", help="The most emulators at once. Default: one for each core."
)
@options.rom
@click.option(
    "--seed", metavar="N", help="Errand's world; on other games, idle frames before the first turn."
)
@click.option("--state", metavar="FILE", help="Start from a PyBoy state, or from a checkpoint of ours.")
@click.option("--save", metavar="FILE", help="Start with a copy of this battery save.")
@click.option("--goal", metavar="MILESTONE", help="Stop when anyone earns this. Default: the game's last.")
@click.option(
    "--patience",
    type=COUNT,
    default=600,
    metavar="N",
    help="Presses without a new tile after which an explorer is replaced (600).",
)
@click.option(
    "--max-turns",
    type=COUNT,
    default=100_000,
    metavar="N",
    help="Stop after this many turns in all (100,000).",
)
@click.option(
    "--max-minutes",
    type=click.FloatRange(0, min_open=True),
    default=60,
    metavar="N",
    help="Stop after this long (60).",
)
@click.option(
    "--out", type=options.PATH, metavar="DIR", help="Where the runs go. Default: a new folder in logs/."
)
@options.as_json
def swarm_command(
    explorers: int,
    jobs: int | None,
    patience: int,
    max_turns: int,
    max_minutes: float,
    out: Path | None,
    as_json: bool,
    **flags: str | None,
) -> None:
    """Set a swarm of rule-based explorers on one game.

    They read game memory, call no model, and share what they learn of the map. One that stops reaching new
    tiles is replaced, from the furthest checkpoint. Each attempt is an ordinary run, so `vharness stalls DIR`
    and `vharness view DIR` read them. It plays Errand, and is untried on a Red or Blue cartridge.
    """
    from harness.cli.swarm_display import play_shown, print_summary
    from harness.config import load_config, overrides
    from harness.lab.suites.swarm import PLANNED_STOPS, Swarm, SwarmLimits

    config = load_config(None, overrides(flags) | {"model": "explorer"})
    at_once = min(jobs or os.cpu_count() or 1, explorers)
    limits = SwarmLimits(explorers, at_once, patience, max_turns, max_minutes)
    folder = out.expanduser() if out else LOGS / f"{datetime.now():%Y%m%d-%H%M%S}-swarm"
    summary = play_shown(Swarm(config, folder, limits))
    (options.print_json if as_json else print_summary)(summary)
    sys.exit(0 if summary["stop_reason"] in PLANNED_STOPS else 1)
