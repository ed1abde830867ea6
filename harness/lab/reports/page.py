"""Writes a report's files: a self-contained page, its CSV files and its main plot."""

import base64
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from harness.errors import BadInput
from harness.lab.export.tables import csv_text
from harness.lab.reports import tables
from harness.lab.reports.plots import colours_of, outcome_png, plots_of
from harness.lab.reports.report import MEASURES
from harness.lab.reports.wording import SIDES
from harness.runlog.files import MANIFEST
from harness.runlog.records import Json
from harness.text import printable

PAGE = "report.html"


def default_folder(folders: Sequence[Path]) -> Path:
    """Return report/ inside the one folder of runs that was named, or else in the working folder."""
    holds_runs = len(folders) == 1 and folders[0].is_dir() and not (folders[0] / MANIFEST).exists()
    return (folders[0] if holds_runs else Path()) / "report"


def write_report(report: Json, folder: Path) -> None:
    """Write the report's files into the folder. Raise BadInput if it cannot be written."""
    page = render(f"reports/{PAGE}", report=report, plots_of=plots_of)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / PAGE).write_text(page, encoding="utf-8")
        for name, text in _csv_files(report).items():
            (folder / name).write_text(text, encoding="utf-8-sig", newline="")  # Excel needs the BOM
        for group in report["groups"]:
            if group["arms"]:
                number = f"-{group['number']}" if report["groups"][1:] else ""
                (folder / f"{group['outcome']}{number}.png").write_bytes(outcome_png(group))
    except OSError as error:
        raise BadInput(f"Cannot write to {folder}: {error.strerror}. Choose another --out.") from None


def render(template: str, **values: object) -> str:
    """Return a page made from a template, which is named by its path within the lab."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parents[1]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    page = environment.get_template(template)
    return printable(page.render(tables=tables, colours_of=colours_of, **values))


def _csv_files(report: Json) -> dict[str, str]:
    """Return each CSV file's text by its name. An empty cell means unknown or not reached, never zero."""
    files: dict[str, list[Json]] = {"runs": [], "arms": [], "notes": [], "milestones": [], "comparisons": []}
    for group in report["groups"]:
        where = {"group": group["number"], "title": group["title"]}
        for run in group["runs"]:
            files["runs"].append(where | _with_settings(run) | {"counted": True, "notes_sizes": {}})
        for arm in group["arms"]:
            which = where | {"arm": arm["label"]}
            files["arms"].append(which | _with_settings(arm) | {"label": {}, "milestones": {}, "notes": {}})
            files["notes"].append(which | {"runs": arm["runs"]} | arm["notes"] | arm["memory"])
            for row in arm["milestones"]:
                medians = {key: row[key] or dict.fromkeys(("value", "low", "high")) for key in MEASURES}
                files["milestones"].append(which | row | medians)
        for comparison in group["comparisons"]:
            sides = {key: dict(zip(("first", "second"), comparison[key], strict=True)) for key in SIDES}
            primary = {"milestone": group["milestone"], "cap": group["cap"]}
            files["comparisons"].append(where | primary | comparison | sides)
    files["runs"] += [_with_settings(run) | {"counted": False} for run in report["apart"]]
    return {f"{name}.csv": csv_text([*map(_flat, rows)], ["group"]) for name, rows in files.items()}


def _with_settings(row: Json) -> Json:
    """Return the row with a column for each swept setting and for each added line."""
    return dict(row.get("sweep", {})) | row | {"sweep": {}, "added": dict(enumerate(row.get("added", ()), 1))}


def _flat(row: Json, prefix: str = "") -> Json:
    """Flatten nested mappings into columns with dotted names. An empty mapping gives no column."""
    cells: Json = {}
    for key, value in row.items():
        cells |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: _cell(value)}
    return cells


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    return " ".join(value.split()) if isinstance(value, str) else value
