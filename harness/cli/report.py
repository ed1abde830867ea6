from pathlib import Path

import click

from harness.cli import _options as options


@click.command("report")
@click.argument("folders", nargs=-1, required=True, type=options.PATH, metavar="DIR...")
@click.option("--milestone", metavar="ID", help="Compare on this. Default: the suite's, or the runs' goal.")
@click.option(
    "--outcome", metavar="NAME", help="turns, milestones, dollars, recall or survival. Default: the suite's."
)
@click.option(
    "--baseline", metavar="ARM", help="Test only each other arm against this model, protocol or setting."
)
@click.option(
    "--cap",
    type=click.IntRange(min=1),
    metavar="TURNS",
    help="Compare at this cap, and set shorter runs apart. Default: the lowest of their caps.",
)
@click.option(
    "--out",
    type=options.PATH,
    metavar="DIR",
    help="For the page and the CSV. Default: DIR/report or ./report.",
)
@options.as_json
def command(
    folders: tuple[Path, ...],
    milestone: str | None,
    cap: int | None,
    out: Path | None,
    as_json: bool,
    **design: str | None,
) -> None:
    """Compare runs: tables here, and a page with plots and CSV in a folder.

    DIR is a suite's folder, any folder of runs, or a run. With --json, only --out writes files.
    """
    from harness.cli._report_text import report_on

    report_on(folders, out and out.expanduser(), milestone=milestone, cap=cap, as_json=as_json, **design)
