"""A report as CSV files."""

from harness.analysis.tables import csv_text
from harness.reports.descriptions import MEASURES
from harness.reports.wording import SIDES
from harness.runlog.records import Json


def csv_files(report: Json) -> dict[str, str]:
    """An empty cell is unknown or not reached, and never zero."""
    files: dict[str, list[Json]] = {
        name: [] for name in ("runs", "arms", "notes", "milestones", "comparisons")
    }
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
    """Each swept setting is a column of its own name, and each added line has its own too."""
    return dict(row.get("sweep", {})) | row | {"sweep": {}, "added": dict(enumerate(row.get("added", ()), 1))}


def _flat(row: Json, prefix: str = "") -> Json:
    cells: Json = {}
    for key, value in row.items():
        cells |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: _cell(value)}
    return cells


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    return " ".join(value.split()) if isinstance(value, str) else value
