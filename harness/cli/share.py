"""None"""

import math
import sys
from pathlib import Path

import click

from harness.cli import options
from harness.errors import BadInput
from harness.text import counted, dollars, duration, printable


@click.command("view")
@click.argument("places", nargs=-1, metavar="[RUN|DIR]...")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="Default: 8642, or any free one if that is taken.",
)
@click.option("--no-open", is_flag=True, help="Only print the address; do not open a browser.")
def view_command(places: tuple[str, ...], port: int | None, no_open: bool) -> None:
    """Watch runs in a browser, live or afterwards.

    Shows the runs in logs/, or the runs and folders named, and picks up new ones. It serves on 127.0.0.1
    and only reads, so closing it never affects a run.
    """
    import threading
    import webbrowser
    from contextlib import suppress
    from urllib.parse import urlencode

    from harness.lab.viewer.index import Library, name_of
    from harness.lab.viewer.server import listen, make_server
    from harness.lab.viewer.web import address
    from harness.runlog.files import MANIFEST
    from harness.runlog.run import LOGS

    roots = [_folder(place) for place in places] or [LOGS]
    with listen(port) as listener, suppress(KeyboardInterrupt):
        url = address(listener)
        if len(roots) == 1 and (roots[0] / MANIFEST).is_file():
            url += f"#run?{urlencode({'name': name_of(roots[0])})}"
        click.echo(url)
        options.tell("Press Ctrl-C to close the viewer. No run is affected.")
        if not no_open and sys.stdin.isatty() and sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        make_server(Library(roots)).run([listener])


def _folder(place: str) -> Path:
    from harness.runlog.run import LOGS, open_run

    given = Path(place).expanduser()
    return (
        next((folder for folder in (given, LOGS / given) if folder.is_dir()), None) or open_run(place).folder
    )


VIDEO_FLAGS = ("turns", "force", "rom", "patch", "gba_core", "speed", "scale")
FLAGS = {".html": ("turns", "force"), ".gif": VIDEO_FLAGS, ".mp4": VIDEO_FLAGS, ".csv": ("force",)}
SPEED = 2.0
SCALES = {".gif": 2, ".mp4": 4}
MANY_TURNS = 200


@click.command("export")
@click.argument("run")
@click.argument("target", metavar="DIR|FILE.html|FILE.gif|FILE.mp4|TABLE.csv")
@click.option("--turns", metavar="A-B", help="Only these turns, both included. Also A- or A.")
@click.option(
    "--speed", type=click.FloatRange(0.25, 64), metavar="X", help="Times the game's own speed. Default: 2."
)
@click.option(
    "--scale", type=click.IntRange(2, 6), metavar="N", help="Enlargement. Default: 2 for a GIF, 4 for an MP4."
)
@options.same_rom
@options.same_patch
@click.option("--gba-core", type=options.PATH, metavar="FILE", help="The mGBA core, if not the bundled one.")
@click.option("--force", is_flag=True, default=None, help="Replace the file if it exists.")
def export_command(
    run: str,
    target: str,
    turns: str | None,
    speed: float | None,
    scale: int | None,
    rom: str | None,
    force: bool | None,
    gba_core: Path | None,
    patch: str | None,
) -> None:
    """Write a run as a web page, a GIF, an MP4, a table or a folder to publish.

    The page is one file that needs no network. A GIF or MP4 is replayed in the emulator, with the model's
    words beside the screen. A table is runs.csv, turns.csv, calls.csv, notes.csv, handoffs.csv or
    milestones.csv, and for one RUN may be a folder of runs. A folder holds all six. No model is called.
    """
    from harness.lab.export.layout import choose_turns
    from harness.lab.export.page import whole_file
    from harness.runlog.run import open_run

    path = Path(target).expanduser()
    suffix = _suffix(target, path)
    given = click.get_current_context().params
    for flag in VIDEO_FLAGS:
        if given[flag] is not None and flag not in FLAGS.get(suffix, ()):
            takers = ", ".join(kind for kind in FLAGS if flag in FLAGS[kind])
            name = flag.replace("_", "-")
            raise BadInput(f"--{name} is only for these files: {takers}. Leave it out, or export to one.")
    if speed and math.isnan(speed):
        raise BadInput("--speed must be a number from 0.25 to 64.")
    if suffix == ".csv":
        _export_table(run, path, overwrite=bool(force))
        return
    source = open_run(run)
    if not suffix:
        from harness.lab.export.folder import export_folder

        export_folder(source, path)
        click.echo(printable(f"Wrote {path}."))
        return

    wanted = choose_turns(source, turns)
    facts = [counted(len(wanted), "turn") + f" ({wanted[0]}-{wanted[-1]})"]
    with whole_file(path, overwrite=bool(force)) as partial:
        if suffix == ".html":
            from harness.lab.export.page import write_page

            write_page(source, wanted, partial)
        else:
            from harness.lab.export.video import Gif, Mp4, write_video

            if len(wanted) > MANY_TURNS and not turns:
                options.tell(f"All {len(wanted):,} turns make a long, large video. --turns A-B picks a part.")
            seconds = write_video(
                source,
                wanted,
                Gif if suffix == ".gif" else Mp4,
                partial,
                rom=rom,
                gba_core=gba_core,
                patch=Path(patch).expanduser() if patch else None,
                speed=speed or SPEED,
                scale=scale or SCALES[suffix],
                tell=options.tell,
            )
            facts.append(duration(seconds))
    click.echo(printable(f"Wrote {path}: {', '.join(facts)}, {path.stat().st_size / 1e6:.2f} MB."))


def _export_table(runs: str, path: Path, *, overwrite: bool) -> None:
    from harness.api import table
    from harness.lab.export.page import whole_file
    from harness.lab.export.tables import TABLES, csv_text

    if path.stem.lower() not in TABLES:
        names = ", ".join(f"{name}.csv" for name in TABLES)
        raise BadInput(f"The file's name chooses the table: {names}. A folder gets them all.")
    with whole_file(path, overwrite=overwrite) as partial:
        rows = table(path.stem.lower(), runs)
        partial.write_bytes(csv_text(rows).encode("utf-8-sig", "backslashreplace"))
    click.echo(printable(f"Wrote {path}: {counted(len(rows), 'row')}."))


def _suffix(written: str, path: Path) -> str:
    """Empty for a folder."""
    suffix = path.suffix.lower()
    if written.endswith(("/", "\\")) or not suffix[1:2].isalpha() or (suffix not in FLAGS and path.is_dir()):
        return ""
    if suffix not in FLAGS:
        raise BadInput(
            f"Cannot export to a {suffix} file. End the name in .csv, .html, .gif or .mp4, "
            "or in / for a folder."
        )
    return suffix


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
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from harness.lab.importers.sources import import_runs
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
