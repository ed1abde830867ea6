from pathlib import Path
from textwrap import indent

import click

from harness.cli import _options as options
from harness.cli import _suite_options as suite_options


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
def command(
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
    from harness.cli._suite_display import carry_out
    from harness.experiments.planning.whatif import edit_of, memories_of, plan_whatif
    from harness.runlog.run import open_run
    from harness.text import printable

    edit = edit_of(drop, add, notes, handoff)
    plan = plan_whatif(open_run(run), turn, edit, suite_options.overrides(flags, configs, ()), out)
    for arm, memory in memories_of(plan).items():
        for channel, text in memory.items():
            click.secho(f"The {arm} arm's {channel}:", bold=True, err=as_json)
            click.echo(indent(printable(text) or "(empty)", "  ") + "\n", err=as_json)
    carry_out(plan, jobs, cluster, dry_run=dry_run, as_json=as_json)
