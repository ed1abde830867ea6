import click

from harness.cli import _options as options


@click.command("resume")
@click.argument("run")
@options.max_turns
@options.max_cost
@options.same_rom
@click.option("--config", "config_name", metavar="FILE", help="Gives secrets, an endpoint or prices again.")
@options.watch
def command(run: str, config_name: str | None, watch: bool, **flags: str | None) -> None:
    """Go on with a run that stopped, for whatever reason.

    No logged reply is requested again. Caps are totals, and `none` removes one.
    """
    from harness.cli._playing import announce, changes_from, play
    from harness.config import find_config, load_config
    from harness.runlog.run import open_run
    from harness.session.resume import resume_run

    def on_replay(turn: int) -> None:
        options.tell(f"Rebuilt the checkpoint at turn {turn}.")

    config_file = find_config(config_name) if config_name else None
    config = load_config(config_file, {}) if config_file else None
    changes = changes_from(flags)
    with resume_run(
        open_run(run), changes, config=config, config_file=config_file, on_replay=on_replay
    ) as session:
        announce(session)
        options.tell(f"Going on after turn {session.loop.totals.turns}.")
        play(session, watch=watch)
