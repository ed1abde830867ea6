"""None"""

import os
import sys
from datetime import datetime
from pathlib import Path
from textwrap import indent

import click

from harness.cli import options
from harness.cli import options as suite_options


@click.command("report")
@click.argument("folders", nargs=-1, required=True, type=options.PATH, metavar="DIR...")
@click.option("--milestone", metavar="ID", help="Compare on this. Default: the suite's, or the runs' goal.")
@click.option(
    "--outcome", metavar="NAME", help="turns, milestones, dollars, recall or survival. Default: the suite's."
)
@click.option(
    "--baseline", metavar="ARM", help="Test only each other arm against this model, protocol or setting."
)
@click.option(
    "--cap",
    type=click.IntRange(min=1),
    metavar="TURNS",
    help="Compare at this cap, and set shorter runs apart. Default: the lowest of their caps.",
)
@click.option(
    "--out",
    type=options.PATH,
    metavar="DIR",
    help="For the page and the CSV. Default: DIR/report or ./report.",
)
@options.as_json
def report_command(
    folders: tuple[Path, ...],
    milestone: str | None,
    cap: int | None,
    out: Path | None,
    as_json: bool,
    **design: str | None,
) -> None:
    """Compare runs: tables here, and a page with plots and CSV in a folder.

    DIR is a suite's folder, any folder of runs, or a run. With --json, only --out writes files.
    """
    from harness.cli.suite_display import report_on

    report_on(folders, out and out.expanduser(), milestone=milestone, cap=cap, as_json=as_json, **design)


@click.command("suite")
@click.argument("file")
@click.option("--config", "configs", multiple=True, metavar="FILE", help="Play this, not the file's models.")
@click.option("--model", "models", multiple=True, metavar="NAME", help="Likewise. Both can be repeated.")
@options.rom
@click.option("--seeds", metavar="N|LIST", help="A count, a list such as 3,4,5, or a range such as 10-19.")
@click.option("--repeats", metavar="K", help="Play each seed this many times.")
@click.option("--milestone", metavar="ID", help="Declare what the arms are compared on. Default: the goal.")
@click.option("--max-turns", metavar="N", help="The cap for each run.")
@click.option("--max-total-cost", metavar="USD", help="The cap for all runs together, or none.")
@click.option("--official", is_flag=True, help="Demand of every run what `run --official` does.")
@suite_options.playing
def suite_command(
    file: str,
    out: Path | None,
    jobs: int | None,
    cluster: str | None,
    dry_run: bool,
    as_json: bool,
    official: bool,
    configs: tuple[str, ...],
    models: tuple[str, ...],
    **flags: str | None,
) -> None:
    """Play every model under every protocol on every seed, and report.

    FILE is a suite file, or a bundled one: demo.yaml and recall.yaml, which need no key, memory.yaml,
    false-belief.yaml, notes-rule.yaml, aids.yaml or scenarios.yaml.
    The same command again continues what is unfinished, and repeats nothing.
    """
    from harness.cli import suite_display as display
    from harness.lab.suites.plan import make_plan
    from harness.lab.suites.suite import load_suite

    keys = suite_options.overrides(flags, configs, models) | ({"official": True} if official else {})
    plan = make_plan(load_suite(file, keys), out)
    display.carry_out(plan, jobs, cluster, dry_run=dry_run, as_json=as_json)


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
    from harness.cli.options import overrides
    from harness.cli.suite_display import announce_swarm, report_swarm, shown
    from harness.config import load_config
    from harness.lab.suites.swarm import PLANNED_STOPS, Limits, Swarm
    from harness.runlog.run import LOGS

    config = load_config(None, overrides(flags, (), ()) | {"model": "explorer"})
    limits = Limits(explorers, min(jobs or os.cpu_count() or 1, explorers), patience, max_turns, max_minutes)
    swarm = Swarm(config, out.expanduser() if out else LOGS / f"{datetime.now():%Y%m%d-%H%M%S}-swarm", limits)
    announce_swarm(swarm)
    with shown(swarm) as (on_progress, tell):
        summary = swarm.play(on_progress, tell)
    if as_json:
        options.print_json(summary)
    else:
        report_swarm(summary)
    sys.exit(0 if summary["stop_reason"] in PLANNED_STOPS else 1)


@click.command("whatif")
@click.argument("run")
@click.option(
    "--turn", type=click.IntRange(min=0), required=True, metavar="N", help="Play on after this turn."
)
@click.option("--drop", multiple=True, metavar="TEXT", help="Remove the lines that hold this, in any case.")
@click.option("--add", multiple=True, metavar="TEXT", help="Add this line. Both can be repeated.")
@click.option("--notes", type=options.PATH, metavar="FILE", help="Replace the notebook with this text.")
@click.option("--handoff", type=options.PATH, metavar="FILE", help="Replace the handoff with this text.")
@click.option("--repeats", metavar="K", help="Runs with the edit, and as many without (6).")
@click.option("--config", "configs", multiple=True, metavar="FILE", help="Play this, not the run's player.")
@click.option("--milestone", metavar="ID", help="End at this, and compare on it. Default: the run's goal.")
@click.option("--max-turns", metavar="N", help="The cap for each run, counted from --turn (400).")
@click.option(
    "--max-total-cost",
    "--max-cost",
    metavar="USD",
    help="The cap for all runs together, or none. Default: the run's own max_cost.",
)
@options.same_rom
@suite_options.playing
def whatif_command(
    run: str,
    turn: int,
    drop: tuple[str, ...],
    add: tuple[str, ...],
    notes: Path | None,
    handoff: Path | None,
    configs: tuple[str, ...],
    out: Path | None,
    jobs: int | None,
    cluster: str | None,
    dry_run: bool,
    as_json: bool,
    **flags: str | None,
) -> None:
    """Measure what a line of memory is worth: play on from a turn with an edit, and without.

    Both arms open a new conversation from the notebook and the last handoff, and both are printed first.
    The same command again continues what is unfinished.
    """
    from harness.cli.suite_display import carry_out
    from harness.lab.suites.plan import edit_of, memories_of, plan_whatif
    from harness.runlog.run import open_run
    from harness.text import printable

    edit = edit_of(drop, add, notes, handoff)
    plan = plan_whatif(open_run(run), turn, edit, suite_options.overrides(flags, configs, ()), out)
    for arm, memory in memories_of(plan).items():
        for channel, text in memory.items():
            click.secho(f"The {arm} arm's {channel}:", bold=True, err=as_json)
            click.echo(indent(printable(text) or "(empty)", "  ") + "\n", err=as_json)
    carry_out(plan, jobs, cluster, dry_run=dry_run, as_json=as_json)
