"""A report's tables, for people (the terminal and the page show the same cells) and as CSV."""

import csv
import io
import json
from collections.abc import Callable
from typing import NamedTuple

from harness.reports.arms import MEASURES, NOTES_FIGURES
from harness.reports.records import Json
from harness.text import counted, dollars, one_line, printable

NOTHING = "–"
KEY = (
    f"Medians, with 95% intervals in brackets. {NOTHING} means that under half of the runs got there, "
    "and ? that the interval's end lies beyond the cap. Under six runs give no interval."
)
MARKS = "A player with a mark in square brackets is not a vision-only model."
NO_RUNS = "None of these runs counts: see those listed apart."


class Table(NamedTuple):
    heads: list[str]
    rows: list[list[str]]


def measure(group: Json) -> str:
    return f"Mean turns to {group['milestone']}, counting {group['cap']:,} for a run that did not get there"


def conditions(group: Json) -> str:
    protocols = ", ".join(dict.fromkeys(arm["protocol"] for arm in group["arms"]))
    return f"{counted(len(group['runs']), 'run')} under {protocols}, on {group['conditions']['emulator']}"


def _whole(number: float) -> str:
    return f"{number:,.1f}".removesuffix(".0") if number < 100 else f"{number:,.0f}"


def _median(interval: Json | None, written: Callable[[float], str]) -> str:
    if interval is None:
        return "unknown"
    value, low, high = interval["value"], interval["low"], interval["high"]
    if value is None:
        return NOTHING
    if low is None or (low == value == 0 and not high):
        return written(value)
    return f"{written(value)} ({written(low)}–{'?' if high is None else written(high)})"


def milestone_table(group: Json) -> Table:
    rows = []
    for name in group["ladder"]:
        found = [(arm, row) for arm in group["arms"] for row in arm["milestones"] if row["id"] == name]
        for number, (arm, row) in enumerate(found):
            share = row["share"]
            reached = f"{row['reached']}/{row['runs']} ({100 * share['low']:.0f}–{share['high']:.0%})"
            medians = [_median(row[key], dollars if key == "cost_usd" else _whole) for key in MEASURES]
            rows.append(["" if number else name, arm["label"], reached, *medians])
    return Table(["Milestone", "Arm", "Reached", "Turns", "Presses", "Cost"], rows)


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} ×{count}" for name, count in sorted(counts.items())) or "none"


def arm_table(group: Json) -> Table:
    """Columns that would say nothing are left out."""
    arms = group["arms"]
    columns = {
        "Arm": [arm["label"] for arm in arms],
        "Runs": [f"{a['runs']}" + (f" (+{a['runs_apart']} apart)" if a["runs_apart"] else "") for a in arms],
        "Failed": [str(arm["failed"]) for arm in arms],
        "Mean turns": [f"{arm['mean_turns']:,.1f}" for arm in arms],
        "Cost in all": [dollars(arm["cost_usd"]) for arm in arms],
        "Params": [
            json.dumps(arm["params"], ensure_ascii=False) if arm["params"] else "none" for arm in arms
        ],
        "Served as": [
            _tally(arm["served_models"]) if arm["player"] != "scripted" else "none" for arm in arms
        ],
        "Starters": [_tally(arm["starters"]) for arm in arms],
        "Forced handoffs": [str(arm["forced_handoffs"]) for arm in arms],
    }
    if len(set(columns["Params"])) == 1:
        del columns["Params"]
    shown = {head: cells for head, cells in columns.items() if set(cells) - {"0", "none"}}
    return Table(list(shown), [list(row) for row in zip(*shown.values(), strict=True)])


def notes_table(group: Json) -> Table:
    rows = [
        [
            title,
            *(NOTHING if arm["notes"][key] is None else _whole(arm["notes"][key]) for arm in group["arms"]),
        ]
        for key, title in NOTES_FIGURES.items()
    ]
    return Table(["Mean over runs", *(arm["label"] for arm in group["arms"])], rows)


def run_table(group: Json) -> Table:
    rows = [
        [
            run["run"],
            run["arm"],
            f"failed: {run['failure']}" if run["failure"] else run["stop_reason"],
            f"{run['turns']:,}",
            str(len(run["milestones"])),
            dollars(run["cost_usd"]),
        ]
        for run in group["runs"]
    ]
    return Table(["Run", "Arm", "Ended by", "Turns", "Milestones", "Cost"], rows)


def apart_table(report: Json) -> Table:
    rows = [
        [
            run["run"],
            run.get("arm", ""),
            f"{run['turns']:,}" if "turns" in run else "",
            dollars(run["cost_usd"]) if "turns" in run else "",
            one_line(": ".join(filter(None, (run["why"], run["detail"]))), 160),
        ]
        for run in report["apart"]
    ]
    return Table(["Run", "Arm", "Turns", "Cost", "Why"], rows)


def csv_files(report: Json) -> dict[str, str]:
    """An empty cell is unknown or not reached, and never zero."""
    runs, milestones, comparisons = [], [], []
    for group in report["groups"]:
        where = {"group": group["number"], "title": group["title"]}
        primary = {"milestone": group["milestone"], "cap": group["cap"]}
        runs += [where | run | {"counted": True, "notes_sizes": {}} for run in group["runs"]]
        milestones += [
            where | {"arm": arm["label"]} | row for arm in group["arms"] for row in arm["milestones"]
        ]
        for comparison in group["comparisons"]:
            sides = {
                key: dict(zip(("first", "second"), comparison[key], strict=True))
                for key in ("sizes", "means")
            }
            comparisons.append(where | primary | comparison | sides)
    runs += [run | {"counted": False} for run in report["apart"]]
    for row in milestones:
        row |= {key: row[key] or dict.fromkeys(("value", "low", "high")) for key in MEASURES}
    return {"runs.csv": _csv(runs), "milestones.csv": _csv(milestones), "comparisons.csv": _csv(comparisons)}


def _flat(row: Json, prefix: str = "") -> Json:
    cells: Json = {}
    for key, value in row.items():
        cells |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: _cell(value)}
    return cells


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    if not isinstance(value, str):
        return value
    text = " ".join(printable(value).split())
    return f"'{text}" if text.startswith(tuple("=+-@＝＋－＠")) else text  # or a spreadsheet would run it


def _csv(rows: list[Json]) -> str:
    flat = [_flat(row) for row in rows]
    text = io.StringIO()
    heads = list(dict.fromkeys(["group", *(key for row in flat for key in row)]))
    writer = csv.DictWriter(text, heads)
    writer.writeheader()
    writer.writerows(flat)
    return text.getvalue()
