from pathlib import Path

import click

from harness.cli import _options as options
from harness.text import counted, dollars, printable


@click.command("import")
@click.argument("source", type=options.PATH)
@click.option("--out", type=options.PATH, required=True, metavar="DIR", help="A new or empty folder.")
@click.option("--file", type=options.PATH, metavar="PATH", help="Read this file's git history in SOURCE.")
@options.as_json
def command(source: Path, out: Path, file: Path | None, as_json: bool) -> None:
    """Make a run folder from somebody else's run, or from its notes alone.

    SOURCE is a pokemon-vision-agent run (run.log, with or without debug_frames/), a folder of text files
    with one version of the notes in each, or with --file a git repository. A log with several fresh
    starts becomes several runs under DIR.
    """
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from harness.importers.sources import import_runs
    from harness.runlog.summary import summarize

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Importing", total=None)
        runs = import_runs(
            source, out, file=file, progress=lambda done, total: bar.update(task, completed=done, total=total)
        )
    summaries = [summarize(run) for run in runs]
    if as_json:
        options.print_json(summaries)
        return
    for run, summary in zip(runs, summaries, strict=True):
        nouns = {"turns": "turn", "notes_versions": "version", "handoffs": "handoff"}
        figures = [counted(summary[key], noun) for key, noun in nouns.items() if summary[key] is not None]
        click.echo(printable(f"{run.folder}: {', '.join(figures)}, cost {dollars(summary['cost_usd'])}"))
