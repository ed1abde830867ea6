"""Lays out a report's tables as text, so that the terminal and the page show the same cells.

report.html calls these functions too.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from statistics import fmean
from typing import NamedTuple

from harness.lab.memory.facts import FACT_TITLES
from harness.lab.memory.probes import PROBE_TITLES
from harness.lab.reports.outcomes import OUTCOMES, Outcome
from harness.lab.reports.report import MEASURES, NOTES_FIGURES
from harness.runlog.records import Json
from harness.text import counted, dollars, one_line

NOTHING = "–"
KEY = (
    f"Medians, with 95% intervals in brackets. {NOTHING} means that under half of the runs got there, "
    "and ? that the interval's end lies beyond the cap. A median needs six runs to have an interval."
)
MEAN_KEY = "A mean has its 95% interval in brackets, if it has two runs or more that differ."
EXPLORATION = "Exploration needs no referee. It measures what was seen, which is not always progress."
SCRIBES = "A scribe is a script that copies facts, here on each arm's own seeds and protocol."
APART = "These runs count in their arm's total cost, and in no other figure."
MARKS = "A player with a mark in square brackets is not a vision-only model."


class Table(NamedTuple):
    """The column headings and the rows of one table."""

    heads: list[str]
    rows: list[list[str]]


def measure(group: Json) -> str:
    """Return the heading that says which outcome the group's arms are compared on."""
    outcome = OUTCOMES[group["outcome"]]
    return f"Mean {outcome.title[0].lower()}{outcome.title[1:]}, {outcome.method}".format_map(group)


def arm_key(group: Json) -> str:
    """Return the sentences that explain the group's table of arms."""
    has_marks = not all(arm["vision_only_model"] for arm in group["arms"])
    notes = [MEAN_KEY, has_marks and MARKS, reference_names(group) and SCRIBES]
    notes.append(group["outcome"] == "explored" and EXPLORATION)
    return " ".join(note for note in notes if isinstance(note, str))


def conditions(group: Json) -> str:
    """Return a line that gives the group's number of runs, its protocols and its emulator."""
    protocols = " and ".join(group["protocols"]) + "".join(f", with {key} swept" for key in group["sweep"])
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
    """Return each arm's share of runs, and median turns, presses and cost, at each milestone."""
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


def cost(row: Json, runs: int = 1) -> str:
    """Return the cost of an arm or a run, divided by `runs`, with "at most" before an upper bound."""
    is_bound = row["cost_usd"] and row.get("cost_is_upper_bound")
    return ("at most " if is_bound else "") + dollars(row["cost_usd"] and row["cost_usd"] / runs)


def unreached(recall: Json | None) -> str:
    """Return how many of the questions behind a mean recall were never reached."""
    return f"{_whole(recall['unreached'])} of {_whole(recall['questions'])}" if recall else "none"


def mean(arm: Json, outcome: Outcome) -> str:
    """Return an arm's mean outcome with its interval, and "at least" before it if a run met the cap first."""
    value, low, high = (arm["outcome"][key] for key in ("value", "low", "high"))
    if value is None:
        return "unknown"
    interval = "" if low is None else f" ({outcome.figure(low)} to {outcome.figure(high)})"
    return ("at least " if arm["arrived"] < arm["runs"] else "") + outcome.figure(value) + interval


def arm_table(group: Json) -> Table:
    """Return a row for each arm. Columns that would say nothing are left out."""
    arms, outcome = group["arms"], OUTCOMES[group["outcome"]]
    columns = {
        "Arm": [arm["label"] for arm in arms],
        "Runs": [f"{a['runs']}" + (f" (+{a['runs_apart']} apart)" if a["runs_apart"] else "") for a in arms],
        outcome.event.capitalize().format_map(group): [
            f"{arm['arrived']} of {arm['runs']}" if outcome.event else "none" for arm in arms
        ],
        "Failed": [str(arm["failed"]) for arm in arms],
        "Stalled": [str(arm["stalled"]) for arm in arms],
        f"Mean {'turns' if outcome.unit == 'turns' else outcome.name}": [mean(arm, outcome) for arm in arms],
        "Questions unreached": [unreached(arm["recall"]) for arm in arms],
        **{
            name.capitalize(): [_points((arm["references"] or {}).get(name)) for arm in arms]
            for name in reference_names(group)
        },
        "Turns stalled": [
            "none" if a["stalled_share"] is None else f"{a['stalled_share']:.0%}" for a in arms
        ],
        "Cost in all": [cost(arm) for arm in arms],
        "Reasoning tokens": [f"{arm['reasoning_tokens']:,}" for arm in arms],
        "Transport repairs": [_tally(arm["repairs"]) for arm in arms],
        "Params": [json.dumps(a["params"], ensure_ascii=False) if a["params"] else "none" for a in arms],
        "Served as": [_tally(a["served_models"]) if a["player"] != "scripted" else "none" for a in arms],
        "Hosts": [_tally(arm["hosts"]) for arm in arms],
        "Starters": [_tally(arm["starters"]) for arm in arms],
        "Forced handoffs": [str(arm["forced_handoffs"]) for arm in arms],
        "Refusals by the model": [str(arm["refused_replies"]) for arm in arms],
        "Cut handoffs": [str(arm["cut_handoffs"]) for arm in arms],
    }
    if len(set(columns["Params"])) == 1 or any(key.startswith("params") for key in group["sweep"]):
        del columns["Params"]
    return without_empty_columns(columns)


def reference_names(group: Json) -> list[str]:
    """Return the scripted players whose outcomes are shown beside the arms' for reference."""
    return list(dict.fromkeys(name for arm in group["arms"] for name in arm["references"] or ()))


def _points(recall: float | None) -> str:
    return NOTHING if recall is None else OUTCOMES["recall"].figure(recall)


def without_empty_columns(columns: dict[str, list[str]]) -> Table:
    """Return a table of these columns, without those in which every cell is "0" or "none"."""
    shown = {head: cells for head, cells in columns.items() if set(cells) - {"0", "none"}}
    return Table(list(shown), [list(row) for row in zip(*shown.values(), strict=True)])


def _means_table(group: Json, section: str, titles: Mapping[str, str]) -> Table:
    rows = []
    for key, title in titles.items():
        figures = [arm[section].get(key) for arm in group["arms"]]
        written = "{:.0%}".format if "probes_right" in key else _whole
        is_fact = key in FACT_TITLES and any(key in arm[section] for arm in group["arms"])
        if is_fact or any(figure is not None for figure in figures):
            missing = "unknown" if is_fact else NOTHING
            rows.append([title, *(missing if figure is None else written(figure) for figure in figures)])
    return Table(["Mean over runs", *(arm["name"] for arm in group["arms"])], rows)


def _recall_table(group: Json) -> Table:
    parts: dict[str, dict[str, Json]] = defaultdict(dict)
    for arm in group["arms"]:
        if recall := arm["recall"]:
            spans = {f"span {band}": tally for band, tally in recall["by_span"].items()}
            marks = {f"asked {mark}": tally for mark, tally in (recall["by_mark"] or {}).items()}
            for name, tally in ({"all long spans": recall} | recall["by_kind"] | marks | spans).items():
                parts[name][arm["label"]] = tally

    def cell(tally: Json | None) -> str:
        if not tally:
            return NOTHING
        missed = f", {unreached(tally)} unreached" if tally["unreached"] else ""
        return f"{100 * tally['recall']:z.0f} ({tally['share_right']:.0%}){missed}"

    rows = []
    for name, found in parts.items():
        chance = fmean(tally["chance"] for tally in found.values())
        rows.append([name, f"0 ({chance:.0%})", *(cell(found.get(arm["label"])) for arm in group["arms"])])
    return Table(["Questions", "Chance", *(arm["name"] for arm in group["arms"])], rows)


def _survived(line: Json, run: Json) -> str:
    left = line["left_turn"]
    return f"all {counted(run['turns'], 'turn')}" if left is None else f"until turn {left:,}"


def _survival_table(group: Json) -> Table:
    rows = [
        [
            f"{run['arm']}, seed {run['seed']}, run {run['repeat']}",
            one_line(line["line"], 70),
            str(run["evidence_turn"] or NOTHING),
            _survived(line, run),
        ]
        for run in group["runs"]
        for line in run["added"]
    ]
    return Table(["Run", "Line", "Evidence at turn", "Survived"], rows)


def further_tables(group: Json) -> dict[str, Table]:
    """Return the tables of recall, survival, memory and notes by title, without the empty ones."""
    found = {
        "Recall by kind and span, with the share right in brackets": _recall_table(group),
        "How long the added line survived": _survival_table(group),
        "Memory": _means_table(group, "memory", FACT_TITLES | PROBE_TITLES),
        "Notes": _means_table(group, "notes", NOTES_FIGURES),
    }
    if not any(any(arm["memory"].values()) for arm in group["arms"]):  # no run got as far as a fact
        del found["Memory"]
    return {title: table for title, table in found.items() if table.rows}


def run_table(group: Json, runs: list[Json]) -> Table:
    """Return a row for each of these runs of a group."""
    outcome = OUTCOMES[group["outcome"]]

    def value(run: Json) -> str:
        bound = "" if run["arrived"] else "at least "
        return "unknown" if run["outcome"] is None else bound + outcome.figure(run["outcome"])

    columns = {
        "Run": [run["run"] for run in runs],
        "Arm": [run["arm"] for run in runs],
        outcome.title.format_map(group): [value(run) for run in runs],
        "Recall": ["none" if run["recall"] is None else _points(run["recall"]) for run in runs],
        "Questions unreached": [str(run["unreached"] or 0) for run in runs],
        "Ended by": [f"failed: {run['failure']}" if run["failure"] else run["stop_reason"] for run in runs],
        "Turns": [f"{run['turns']:,}" for run in runs],
        "Milestones": [str(len(run["milestones"])) for run in runs],
        "Cost": [cost(run) for run in runs],
    }
    return without_empty_columns(columns)


def apart_table(report: Json) -> Table:
    """Return a row for each run that is set apart, with the reason."""
    rows = [
        [
            run["run"],
            run.get("arm", ""),
            f"{run['turns']:,}" if "turns" in run else "",
            dollars(run["cost_usd"]) if "turns" in run else "",
            one_line(": ".join(filter(None, (run["why"], run["detail"]))), 160)
            + "".join(f". The added line survived {_survived(line, run)}" for line in run.get("added", ())),
        ]
        for run in report["apart"]
    ]
    return Table(["Run", "Arm", "Turns", "Cost", "Why"], rows)
