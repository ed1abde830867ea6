"""The commands that show runs to others or bring theirs in: view, export and import.

Each imports its work when it is called, since those libraries are slow to load.
"""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from harness.cli import options
from harness.cli.display import LiveStatus
from harness.runlog.run import LOGS, find_folder
from harness.runlog.summary import summarize
from harness.text import counted, dollars, duration, printable


def show_count(status: LiveStatus, what: str, done: int, total: int | None = None) -> None:
    """Show how much of a job is done, in a line such as "Runs checked: 3 of 8"."""
    line = f"{what}: {done:,}" + (f" of {total:,}" if total else "")
    status.update(lambda: line, line)


@click.command("view")
@click.argument("places", nargs=-1, metavar="[RUN|DIR]...")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="Default: 8642, or any free one.")
@click.option("--no-open", is_flag=True, help="Only print the address; do not open a browser.")
def view_command(places: tuple[str, ...], port: int | None, no_open: bool) -> None:
    """Watch runs in a browser, live or afterwards.

    Shows the runs in logs/, or the runs and folders named, and picks up new ones. It serves on 127.0.0.1,
    to whoever has the address that it prints. It only reads, so closing it never affects a run.
    """
    from harness.lab.viewer.server import serve

    def announce(url: str) -> None:
        click.echo(url)
        options.tell("Press Ctrl-C to close the viewer. No run is affected.")

    open_browser = not no_open and sys.stdin.isatty() and sys.stdout.isatty()
    serve([find_folder(place) for place in places] or [LOGS], port, announce, open_browser)


@click.command("export")
@click.argument("run")
@click.argument("target", metavar="DIR|FILE.zip|FILE.html|FILE.gif|FILE.mp4|TABLE.csv")
@click.option("--turns", metavar="A-B", help="Only these turns, both included. Also A- or A.")
@click.option("--speed", type=float, metavar="X", help="Times the game's own speed: 0.25 to 64. Default: 2.")
@click.option("--scale", type=int, metavar="N", help="Enlargement: 2 to 6. Default: 2, or 4 for an MP4.")
@options.same_rom
@options.same_patch
@options.gba_core
@options.trust
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def export_command(run: str, target: str, **flags: Any) -> None:
    """Write a run as a web page, a GIF, an MP4, a table, a folder or a zip to publish.

    The page is one file that needs no network. A GIF or MP4 is replayed in the emulator, with the model's
    words beside the screen. A table is runs.csv, turns.csv, calls.csv, notes.csv, handoffs.csv or
    milestones.csv, and a folder holds all six. A zip is an entry for `verify` or `leaderboard`. For a table
    or a zip, RUN may be a folder of runs. No model is called.
    """
    from harness.lab.export.targets import export

    done = export(run, target, options.tell, **flags)
    facts = [
        counted(count, noun) for count, noun in ((done.rows, "row"), (done.runs, "run")) if count is not None
    ]
    if turns := done.turns:
        facts.append(f"{counted(len(turns), done.unit)} ({turns[0]}-{turns[-1]})")
        facts += [duration(done.seconds)] if done.seconds else []
    if turns or done.runs:
        facts.append(f"{done.path.stat().st_size / 1e6:.2f} MB")
    click.echo(printable(f"Wrote {done.path}{': ' * bool(facts)}{', '.join(facts)}."))


@click.command("import")
@click.argument("source", type=options.PATH)
@click.option("--out", type=options.PATH, required=True, metavar="DIR", help="A new or empty folder.")
@click.option("--file", type=options.PATH, metavar="PATH", help="Read this file's git history in SOURCE.")
@options.as_json
def import_command(source: Path, out: Path, file: Path | None, as_json: bool) -> None:
    """Make a run folder from somebody else's run, or from its notes alone.

    SOURCE is a pokemon-vision-agent run (run.log, with or without debug_frames/), a folder of text files
    with one version of the notes in each, or with --file a git repository. A log with several fresh
    starts becomes several runs under DIR.
    """
    from harness.lab.importers.sources import import_runs

    with LiveStatus(plain_every=5) as status:
        runs = import_runs(source, out, file=file, progress=partial(show_count, status, "Imported"))
    summaries = [summarize(run) for run in runs]
    if as_json:
        options.print_json(summaries)
        return
    for run, summary in zip(runs, summaries, strict=True):
        nouns = {"turns": "turn", "notes_versions": "version", "handoffs": "handoff"}
        figures = [counted(summary[key], noun) for key, noun in nouns.items() if summary[key] is not None]
        click.echo(printable(f"{run.folder}: {', '.join(figures)}, cost {dollars(summary['cost_usd'])}"))
