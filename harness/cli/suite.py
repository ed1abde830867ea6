from pathlib import Path
from typing import Any

import click

from harness.cli import _options as options


@click.command("suite")
@click.argument("file")
@click.option("--out", type=options.PATH, metavar="DIR", help="The folder for its runs. Default: logs/NAME.")
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Runs at once. Default: 6 with a model, one a core without, and one a thread on a cluster.",
)
@click.option("--cluster", metavar="ADDRESS", help="Play on the workers of this Dask scheduler.")
@click.option("--dry-run", is_flag=True, help="List the runs and forecast dollars and hours. Plays nothing.")
@click.option("--config", "configs", multiple=True, metavar="FILE", help="Play this, not the file's models.")
@click.option("--model", "models", multiple=True, metavar="NAME", help="Likewise. Both can be repeated.")
@options.rom
@click.option("--seeds", metavar="N|LIST", help="A count, a list such as 3,4,5, or a range such as 10-19.")
@click.option("--milestone", metavar="ID", help="Declare what the arms are compared on. Default: the goal.")
@click.option("--max-turns", metavar="N", help="The cap for each run.")
@click.option("--max-total-cost", metavar="USD", help="The cap for all runs together, or none.")
@options.as_json
def command(
    file: str,
    out: Path | None,
    jobs: int | None,
    cluster: str | None,
    dry_run: bool,
    as_json: bool,
    configs: tuple[str, ...],
    models: tuple[str, ...],
    **flags: str | None,
) -> None:
    """Play every model under every protocol on every seed, and report.

    FILE is a suite file, or a bundled one: demo.yaml (needs no key), notes-rule.yaml, aids.yaml
    or scenarios.yaml.
    The same command again continues what is unfinished, and repeats nothing.
    """
    from harness.cli import _suite_display as display
    from harness.experiments.planning.plan import make_plan
    from harness.experiments.spec.suite import load_suite

    plan = make_plan(load_suite(file, _overrides(flags, configs, models)), out)
    display.carry_out(plan, jobs, cluster, dry_run=dry_run, as_json=as_json)


def _overrides(flags: dict[str, Any], configs: tuple[str, ...], models: tuple[str, ...]) -> dict[str, Any]:
    from harness.cli._playing import changes_from
    from harness.config import anchored, find_config

    named = [{"config": str(find_config(name).absolute())} for name in configs]
    named += [anchored({"model": name}, Path()) for name in models]
    return changes_from(flags) | ({"models": named} if named else {})
