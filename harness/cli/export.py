import math
from pathlib import Path

import click

from harness.cli import _options as options
from harness.errors import BadInput
from harness.text import counted, duration, printable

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
def command(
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
    from harness.runlog.run import open_run
    from harness.viewer.share.target import whole_file
    from harness.viewer.share.turns import choose_turns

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
        from harness.viewer.publish import export_folder

        export_folder(source, path)
        click.echo(printable(f"Wrote {path}."))
        return

    wanted = choose_turns(source, turns)
    facts = [counted(len(wanted), "turn") + f" ({wanted[0]}-{wanted[-1]})"]
    with whole_file(path, overwrite=bool(force)) as partial:
        if suffix == ".html":
            from harness.viewer.share.page import write_page

            write_page(source, wanted, partial)
        else:
            from harness.viewer.share.encoders import Gif, Mp4
            from harness.viewer.share.video import write_video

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
    from harness.analysis.tables import TABLES, csv_text
    from harness.api.reading import table
    from harness.viewer.share.target import whole_file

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
