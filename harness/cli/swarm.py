import os
import sys
from datetime import datetime
from pathlib import Path

import click

from harness.cli import _options as options

COUNT = click.IntRange(1)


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
def command(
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
    from harness.cli._suite_options import overrides
    from harness.cli._swarm_display import announce, report, shown
    from harness.config import load_config
    from harness.experiments.swarm.supervisor import PLANNED_STOPS, Limits, Swarm
    from harness.runlog.run import LOGS

    config = load_config(None, overrides(flags, (), ()) | {"model": "explorer"})
    limits = Limits(explorers, min(jobs or os.cpu_count() or 1, explorers), patience, max_turns, max_minutes)
    swarm = Swarm(config, out.expanduser() if out else LOGS / f"{datetime.now():%Y%m%d-%H%M%S}-swarm", limits)
    announce(swarm)
    with shown(swarm) as (on_progress, tell):
        summary = swarm.play(on_progress, tell)
    if as_json:
        options.print_json(summary)
    else:
        report(summary)
    sys.exit(0 if summary["stop_reason"] in PLANNED_STOPS else 1)
