from pathlib import Path

import click

from harness.cli import _options as options
from harness.cli import _suite_options as suite_options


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
def command(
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
    from harness.cli import _suite_display as display
    from harness.experiments.planning.plan import make_plan
    from harness.experiments.spec.suite import load_suite

    keys = suite_options.overrides(flags, configs, models) | ({"official": True} if official else {})
    plan = make_plan(load_suite(file, keys), out)
    display.carry_out(plan, jobs, cluster, dry_run=dry_run, as_json=as_json)
