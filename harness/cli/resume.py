import sys
from typing import Any

import click

from harness.cli import _options as options


@click.command("resume")
@click.argument("run")
@options.max_turns
@options.max_cost
@options.max_stall
@options.same_rom
@options.same_patch
@click.option("--config", "config_name", metavar="FILE", help="Gives secrets, an endpoint or prices again.")
@options.watch
def command(run: str, config_name: str | None, watch: bool, **flags: Any) -> None:
    """Go on with a run that stopped, for whatever reason.

    No logged reply is requested again. Caps are totals, and `none` removes one.
    """
    from harness.api.playing import resume
    from harness.cli._playing import Terminal

    terminal = Terminal()
    resume(run, config_name, watch=watch, monitor=terminal, **flags)
    sys.exit(terminal.exit_status)
