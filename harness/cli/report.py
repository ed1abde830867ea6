"""Defines `vharness report` and `vharness leaderboard`. A suite ends by printing a report too."""

import shutil
import sys
import textwrap
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from harness.cli import options
from harness.cli.display import LiveStatus
from harness.cli.options import print_json, print_table
from harness.cli.share import show_count
from harness.lab.reports import tables
from harness.lab.reports.report import make_report
from harness.runlog.records import Json
from harness.text import printable, tell

SECONDS_BETWEEN_LINES = 5


@click.command("report")
@click.argument("folders", nargs=-1, required=True, type=options.PATH, metavar="DIR...")
@click.option("--milestone", metavar="ID", help="Compare on this. Default: the suite's, or the runs' goal.")
@click.option(
    "--outcome",
    metavar="NAME",
    help="turns, milestones, dollars, recall, survival or explored. Default: the suite's.",
)
@click.option(
    "--baseline", metavar="ARM", help="Test only each other arm against this model, protocol or setting."
)
@click.option(
    "--cap",
    type=click.IntRange(min=1),
    metavar="TURNS",
    help="Compare at this cap, and set shorter runs apart. Default: the lowest arm's cap.",
)
@click.option(
    "--out",
    type=options.PATH,
    metavar="DIR",
    help="For the page and the CSV. Default: DIR/report or ./report.",
)
@click.option(
    "--game", metavar="NAME|DIR|FILE.py:Name", help="Score every run again: by a referee, or by PNG files."
)
@options.same_rom
@options.as_json
def report_command(
    folders: tuple[Path, ...], out: Path | None, game: str | None, rom: str | None, **choices: Any
) -> None:
    """Compare runs: tables here, and a page with plots and CSV in a folder.

    DIR is a suite's folder, any folder of runs, or a run. With --json, only --out writes files.
    """
    if game is not None:
        from harness.session.verify import rescore

        choices["rescore"] = partial(rescore, game=game, rom=rom)
    report_on(folders, out and out.expanduser(), **choices)


@click.command("leaderboard")
@click.argument("event")
@click.argument("entries", nargs=-1, required=True, type=options.PATH, metavar="ENTRY...")
@click.option("--out", type=options.PATH, metavar="DIR", help="For the web site. Default: ./leaderboard.")
@click.option("--rom", metavar="FILE", help="The cartridge, if the event does not name one.")
@options.gba_core
@options.trust
@options.as_json
def leaderboard_command(
    event: str, entries: tuple[Path, ...], out: Path | None, as_json: bool, **files: Any
) -> None:
    """Replay the entries to an event, rank them, and write a static web site.

    EVENT is a suite file with `official: true`, such as official-ledger.yaml. ENTRY is the folder that
    `vharness suite EVENT` played, or its zip from `vharness export`. With --json, only --out writes files.
    """
    from harness.lab.leaderboard import site

    out = out or (None if as_json else Path("leaderboard"))
    with LiveStatus(plain_every=SECONDS_BETWEEN_LINES) as status:
        board = site.leaderboard(event, entries, out, on_progress=partial(show_count, status), **files)
    if as_json:
        print_json(board)
    else:
        _say(f"{board['event']['name']}: {tables.measure(board['event'])}", bold=True)
        if board["standings"]:
            print_table(*site.standings_table(board))
        for line in site.remarks(board):
            _say(line)
        for refusal in board["refused"]:
            _say(f"Refused {refusal['entry']}: {refusal['why']}")
    if out:
        tell(f"Site: {out / site.INDEX}")


def report_on(folders: Sequence[Path], out: Path | None, *, as_json: bool = False, **choices: Any) -> None:
    """Print the report on these folders, and write its files. `choices` are passed to `make_report`."""
    with LiveStatus(plain_every=SECONDS_BETWEEN_LINES) as status:
        report = make_report(folders, on_progress=partial(show_count, status, "Runs read"), **choices)
    (print_json if as_json else _print_report)(report)
    if out or not as_json:
        from harness.lab.reports.page import PAGE, default_folder, write_report

        out = out or default_folder(folders)
        write_report(report, out)
        tell(f"Plots: {out / PAGE}, with CSV files beside it.")


def _say(text: str, *, bold: bool = False) -> None:
    text = printable(text)
    if sys.stdout.isatty():
        text = textwrap.fill(text, min(shutil.get_terminal_size().columns, 110), break_on_hyphens=False)
    click.secho(text, bold=bold or None)


def _print_report(report: Json) -> None:
    groups = report["groups"]
    for group in groups:
        _say((f"{group['number']}. " if len(groups) > 1 else "") + group["title"], bold=True)
        for line in group["not_pooled"] + group["left_out"]:
            _say(line)
        if group["arms"]:
            _print_group(group)
        click.echo()
    if report["apart"]:
        _say("Listed apart", bold=True)
        _say(tables.APART)
        print_table(*tables.apart_table(report))
        click.echo()


def _print_group(group: Json) -> None:
    _say(tables.conditions(group))
    if group["ladder"]:
        click.echo()
        print_table(*tables.milestone_table(group))
        _say(tables.KEY)
    for title, table in tables.further_tables(group).items():
        click.echo()
        _say(title, bold=True)
        print_table(*table)
    click.echo()
    _say(tables.measure(group), bold=True)
    print_table(*tables.arm_table(group))
    _say(tables.arm_key(group))
    for comparison in group["comparisons"]:
        click.echo()
        _say(" ".join([comparison["words"], *comparison["cautions"]]))
    for line in group["cautions"]:
        _say(f"Note: {line}")
