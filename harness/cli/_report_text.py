"""Makes a report, prints it and writes its files. `report` and `suite` both end with this."""

import shutil
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path

import click

from harness.cli._options import print_json, print_table, tell
from harness.reports.output import tables
from harness.reports.report import make_report
from harness.runlog.records import Json
from harness.text import printable


def report_on(
    folders: Sequence[Path],
    out: Path | None,
    *,
    milestone: str | None = None,
    cap: int | None = None,
    as_json: bool = False,
    outcome: str | None = None,
    baseline: str | None = None,
) -> None:
    report = make_report(folders, milestone, cap, outcome=outcome, baseline=baseline)
    if as_json:
        print_json(report)
    else:
        _print_report(report)
    if out or not as_json:
        from harness.reports.output.page import PAGE, default_folder, write_report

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
        for line in group["not_pooled"]:
            _say(line)
        if group["arms"]:
            _print_group(group)
        else:
            _say(tables.NO_RUNS)
        click.echo()
    if report["apart"]:
        _say("Listed apart, and counted in no figure", bold=True)
        print_table(*tables.apart_table(report))
        click.echo()
    if arms := [arm for group in groups for arm in group["arms"]]:
        _say(tables.KEY + ("" if all(arm["vision_only_model"] for arm in arms) else f" {tables.MARKS}"))


def _print_group(group: Json) -> None:
    _say(tables.conditions(group))
    click.echo()
    print_table(*tables.milestone_table(group))
    for title, table in tables.further_tables(group).items():
        click.echo()
        _say(title, bold=True)
        print_table(*table)
    click.echo()
    _say(tables.measure(group), bold=True)
    print_table(*tables.arm_table(group))
    for comparison in group["comparisons"]:
        click.echo()
        _say(" ".join([comparison["words"], *comparison["cautions"]]))
    for line in group["cautions"]:
        _say(f"Note: {line}")
