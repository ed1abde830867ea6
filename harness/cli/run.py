import sys
from pathlib import Path
from typing import Any

import click

from harness.cli import _options as options


@click.command("run")
@options.config
@options.model
@options.rom
@options.patch
@click.option("--load", metavar="N", help="How many facts Ledger asks to be held at once: 5 to 200.")
@click.option(
    "--game", metavar="NAME", help="The referee: a name, FILE.py:Name, or none. Default: by the ROM."
)
@click.option(
    "--clock", metavar="running|stopped", help="A cartridge's clock. Default: it follows the frames."
)
@options.protocol
@options.max_turns
@options.max_cost
@options.max_stall
@click.option(
    "--seed", metavar="N", help="A built-in game's world; on other games, idle frames before the first turn."
)
@click.option("--state", metavar="FILE", help="Start from a PyBoy state, or from a checkpoint of ours.")
@click.option("--save", metavar="FILE", help="Start with a copy of this battery save.")
@options.notes
@options.out
@click.option("--official", is_flag=True, help="Refuse anything that an official replication may not have.")
@options.watch
def command(config_name: str | None, out: Path | None, official: bool, watch: bool, **flags: Any) -> None:
    """Play a new run.

    Flags override the config's keys. With neither, a scripted solver plays the built-in game.
    """
    from harness.api.playing import run
    from harness.cli._playing import Terminal

    terminal = Terminal(confirm_errand=True)
    run(config_name, out=out, official=official, watch=watch, monitor=terminal, **flags)
    sys.exit(terminal.exit_status)
