import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness.cli import _options as options

if TYPE_CHECKING:
    from harness.experiments.plan import Plan

RUN_PROCESS = "harness.cli._suite_run"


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
    from harness.experiments.dispatch import Dispatcher, arms_to_check
    from harness.experiments.plan import make_plan
    from harness.experiments.play import TOTAL_COST, check_jobs
    from harness.experiments.pools import DaskPool, LocalPool, Pool, default_jobs
    from harness.experiments.suite import load_suite

    plan = make_plan(load_suite(file, _overrides(flags, configs, models)), out)
    size = jobs or default_jobs(plan.jobs)
    if dry_run:
        plan.notices += check_jobs(arms_to_check(plan), need_keys=False)
        display.print_dry_run(plan, size, as_json)
        return

    pool: Pool = DaskPool(RUN_PROCESS, cluster, jobs) if cluster else LocalPool(RUN_PROCESS, size)
    dispatcher = Dispatcher(plan, pool)
    with contextlib.closing(pool):
        if plan.unfinished:
            plan.notices += pool.check(arms_to_check(plan))
            display.announce(plan, pool.slots())
            _confirm_default_game(plan)
            with display.following(dispatcher):
                dispatcher.play()
    plan.read_folder()
    display.print_ending(dispatcher, as_json)
    sys.exit(1 if dispatcher.faults or dispatcher.stopped_by not in (None, TOTAL_COST) else 0)


def _overrides(flags: dict[str, Any], configs: tuple[str, ...], models: tuple[str, ...]) -> dict[str, Any]:
    from harness.cli._playing import changes_from
    from harness.config import anchored, find_config

    named = [{"config": str(find_config(name).absolute())} for name in configs]
    named += [anchored({"model": name}, Path()) for name in models]
    return changes_from(flags) | ({"models": named} if named else {})


def _confirm_default_game(plan: "Plan") -> None:
    unnamed = any(job.provider and not job.config["rom"] and not job.scenario for job in plan.jobs)
    if unnamed and not plan.summaries and sys.stdin.isatty() and sys.stderr.isatty():
        question = "No ROM was named. Spend on Errand, the built-in game? (--rom errand skips this question)"
        click.confirm(question, abort=True, err=True)
