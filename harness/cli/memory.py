from pathlib import Path

import click

from harness.cli import _options as options
from harness.errors import Stop


@click.command("memory")
@click.argument("names", nargs=-1, required=True, type=options.PATH, metavar="RUN...")
@click.option(
    "--probe", metavar="CONFIG", help="Have this model answer questions from each handoff's memory."
)
@click.option("--max-cost", metavar="USD", help="Ask no more once these runs' probes could pass this in all.")
@click.option("--dry-run", is_flag=True, help="Print the probes' forecast, and ask nothing.")
@click.option("--all", "every_fact", is_flag=True, help="Also list the facts that came to no harm.")
@options.as_json
def command(
    names: tuple[Path, ...],
    probe: str | None,
    max_cost: str | None,
    dry_run: bool,
    every_fact: bool,
    as_json: bool,
) -> None:
    """Check a run's notebook and handoffs against the truth.

    On the built-in games this follows each fact, and needs no key. --probe works on any scored game, and
    its replies are stored beside the log. A RUN may be a folder of runs.
    """
    from harness.api.judging import memory
    from harness.cli._memory_asking import report_stop, request_progress
    from harness.cli._memory_text import print_memory

    stops: list[Stop] = []
    with request_progress() as progress:
        report = memory(
            names, probe=probe, max_cost=max_cost, dry_run=dry_run, progress=progress, on_stop=stops.append
        )
    if as_json:
        options.print_json(report)
    elif not dry_run:
        print_memory(report, every_fact=every_fact)
    report_stop(stops[0] if stops else None)
