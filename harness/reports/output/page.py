"""Writes a report's files: one page that needs nothing else, its CSV, and its main plot."""

import base64
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from harness.errors import BadInput
from harness.reports.output import tables
from harness.reports.output.plots import colours_of, outcome_png, plots_of
from harness.reports.output.spreadsheets import csv_files
from harness.runlog.files import MANIFEST
from harness.runlog.records import Json
from harness.text import printable

PAGE = "report.html"


def render(report: Json) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    template = environment.get_template(PAGE)
    return printable(template.render(report=report, tables=tables, plots_of=plots_of, colours_of=colours_of))


def default_folder(folders: Sequence[Path]) -> Path:
    holds_runs = len(folders) == 1 and folders[0].is_dir() and not (folders[0] / MANIFEST).exists()
    return (folders[0] if holds_runs else Path()) / "report"


def write_report(report: Json, folder: Path) -> None:
    page = render(report)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / PAGE).write_text(page, encoding="utf-8")
        for name, text in csv_files(report).items():
            (folder / name).write_text(text, encoding="utf-8-sig", newline="")  # Excel needs the mark
        for group in report["groups"]:
            if group["arms"]:
                number = f"-{group['number']}" if report["groups"][1:] else ""
                (folder / f"{group['outcome']}{number}.png").write_bytes(outcome_png(group))
    except OSError as error:
        raise BadInput(
            f"Cannot write the report to {folder}: {error.strerror}. Choose another --out."
        ) from None
