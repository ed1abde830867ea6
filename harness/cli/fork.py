from pathlib import Path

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
@options.max_turns
@options.max_cost
@options.same_rom
@options.out
@options.watch
def command(
    run: str, turn: int, config_name: str | None, out: Path | None, watch: bool, **flags: str | None
) -> None:
    """Start a new run from a turn of another.

    With the same model and protocol the conversation continues. Otherwise a new one opens from the last
    handoff and the notes. Turns, cost and caps count from the fork.
    """
    from harness.cli._playing import announce, changes_from, play
    from harness.config import find_config, load_config
    from harness.runlog.run import open_run
    from harness.session.fork import fork_run

    config_file = find_config(config_name) if config_name else None
    config = load_config(config_file, {}, use_environment=False) if config_file else None
    parent, changes, out = open_run(run), changes_from(flags), out and out.expanduser()
    with fork_run(parent, turn, changes, config=config, config_file=config_file, out=out) as session:
        announce(session)
        continues = session.manifest["parent"]["continues"]
        how = "the conversation continues" if continues else "a new conversation opens"
        options.tell(f"Forked from {parent.name} after turn {turn}: {how}.")
        play(session, watch=watch)
