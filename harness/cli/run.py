import sys
from pathlib import Path

import click

from harness.cli import _options as options


@click.command("run")
@options.config
@options.model
@options.rom
@options.protocol
@options.max_turns
@options.max_cost
@click.option(
    "--seed", metavar="N", help="Errand's world; on other games, idle frames before the first turn."
)
@click.option("--state", metavar="FILE", help="Start from a PyBoy state, or from a checkpoint of ours.")
@click.option("--save", metavar="FILE", help="Start with a copy of this battery save.")
@options.notes
@options.out
@click.option("--official", is_flag=True, help="Refuse anything that an official replication may not have.")
@options.watch
def command(
    config_name: str | None, out: Path | None, official: bool, watch: bool, **flags: str | None
) -> None:
    """Play a new run.

    Flags override the config's keys. With neither, a scripted solver plays the built-in game.
    """
    from harness.cli._playing import announce, changes_from, play
    from harness.config import find_config, load_config
    from harness.session.start import new_run

    config_file = find_config(config_name) if config_name else None
    config = load_config(config_file, changes_from(flags))
    with new_run(config, out=out and out.expanduser(), config_file=config_file, official=official) as session:
        if flags["model"] and config.prices and session.hosted:
            session.warnings.append(f"The prices in {config_file} will be used for {config.model}.")
        announce(session)
        if (
            config.rom is None
            and session.player_kind == "model"
            and sys.stdin.isatty()
            and sys.stderr.isatty()
        ):
            question = (
                "No ROM was named. Spend on Errand, the built-in game? (--rom errand skips this question)"
            )
            click.confirm(question, abort=True, err=True)
        play(session, watch=watch)
