import sys
from pathlib import Path
from typing import Any

import click

from harness.cli import _options as options


@click.command("fork")
@click.argument("run")
@click.option(
    "--turn", type=click.IntRange(0), required=True, metavar="N", help="Start just after this turn."
)
@options.config
@options.model
@options.protocol
@options.notes
@click.option("--handoff", metavar="FILE", help="Open a new conversation with this text as the handoff.")
@click.option("--fresh", is_flag=True, help="Open a new conversation, from the notes and the last handoff.")
@options.max_turns
@options.max_cost
@options.max_stall
@options.same_rom
@options.same_patch
@options.out
@options.watch
def command(
    run: str,
    turn: int,
    config_name: str | None,
    out: Path | None,
    watch: bool,
    fresh: bool,
    **flags: Any,
) -> None:
    """Start a new run from a turn of another.

    With the same model and protocol the conversation continues, old notes and all. Otherwise, or with
    --fresh, a new one opens from the last handoff and the notes. Turns, cost and caps count from the fork.
    """
    from harness.api.playing import fork
    from harness.cli._playing import Terminal

    terminal = Terminal()
    fork(run, turn, config_name, out=out, fresh=fresh, watch=watch, monitor=terminal, **flags)
    sys.exit(terminal.exit_status)
