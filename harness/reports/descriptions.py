"""The figures that describe one arm."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from statistics import fmean

from harness.reports import statistics
from harness.reports.arms import Arm, grouped, marks, protocol_name
from harness.reports.records import Record
from harness.reports.statistics import Interval
from harness.runlog.records import Json

# A measure's name in a report, in a milestone's record, and in a run's summary.
MEASURES = {
    "turns": ("turn", "turns"),
    "presses": ("presses", "presses"),
    "cost_usd": ("cost_usd", "cost_usd"),
}
NOTES_FIGURES = {
    "rewrites": "Rewrites",
    "refusals": "Refused for size",
    "mean_tokens": "Mean size, tokens",
    "mean_chars": "Mean size, characters",
    "final_tokens": "Final size, tokens",
    "mean_turns_between": "Turns between rewrites",
    "mean_sections": "Sections",
    "rewrites_with_tags": "Rewrites that grade a claim",
    "mean_handoff_tokens": "Mean handoff, tokens",
}
TOKENS = ("input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens")


def describe(arm: Arm, milestones: Sequence[str]) -> Json:
    summaries, record = [run.summary for run in arm.runs], arm.first
    costs = [run.summary["cost_usd"] for run in arm.runs + arm.apart]  # the bill, whatever counts
    measures = dict.fromkeys(key for run in arm.runs for key in run.memory)
    return {
        "label": arm.label,
        "name": arm.name,
        "model": record.summary["model"],
        "player": record.summary["player"],
        "vision_only_model": not marks(record),
        "protocol": protocol_name(record),
        "fingerprint": record.summary["fingerprint"],
        "params": record.params,
        "sweep": record.sweep,
        "runs": len(arm.runs),
        "runs_apart": len(arm.apart),
        "failed": sum(bool(run.failure) for run in arm.runs),
        "stalled": sum(run.stalled for run in arm.runs),
        "max_turns": sorted({run.cap for run in arm.runs if run.cap}),
        "cost_usd": None if None in costs else sum(costs),
        **{key: sum(summary.get(key) or 0 for summary in summaries) for key in TOKENS},
        "repairs": dict(sum((Counter(run.summary["repairs"]) for run in arm.runs), Counter[str]())),
        "served_models": dict(Counter(name for summary in summaries for name in summary["served_models"])),
        "starters": dict(Counter(filter(None, (summary["facts"].get("starter") for summary in summaries)))),
        "forced_handoffs": sum(summary["forced_handoffs"] for summary in summaries),
        "milestones": [row for name in milestones if (row := _milestone_row(arm.runs, name))],
        "notes": {key: _mean(run.notes.get(key) for run in arm.runs) for key in NOTES_FIGURES},
        "memory": {key: _mean(run.memory.get(key) for run in arm.runs) for key in measures},
        "recall": _recall([run.recall for run in arm.runs if run.recall]),
    }


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _recall(tallies: list[Json]) -> Json | None:
    """The mean of each figure over the runs that have it, through the breakdowns too."""
    means: Json = {}
    for key in dict.fromkeys(key for tally in tallies for key in tally):
        found = [tally[key] for tally in tallies if key in tally]
        means[key] = _recall(found) if isinstance(found[0], dict) else _mean(found)
    return means or None


def _milestone_row(runs: Sequence[Record], name: str) -> Json | None:
    runs = [run for run in runs if not run.ends_before(name) and name not in run.summary["inherited"]]
    if not runs:
        return None
    # Repeats of a world are alike, so the intervals rest on one run of each.
    worlds = grouped(runs, lambda run: [run.world, run.summary["seed"]])
    nested = len(worlds) > 1 and any(run.repeat > 1 for run in runs)
    samples = [runs, [same[0] for same in worlds]] if nested else [runs]
    row: Json = {"id": name, "runs": len(runs), "reached": sum(name in run.reached for run in runs)}
    row["share"] = _joined(
        [statistics.share(sum(name in r.reached for r in some), len(some)) for some in samples]
    )
    for measure in MEASURES:
        seen = [sample for some in samples if (sample := observations(some, name, measure))]
        row[measure] = (
            _joined([statistics.median(*one) for one in seen]) if len(seen) == len(samples) else None
        )
    return row


def _joined(intervals: list[Interval]) -> Json:
    """The first's value, within the last's ends."""
    value, low, high = intervals[0].value, intervals[-1].low, intervals[-1].high
    if value is not None:
        low, high = low and min(low, value), None if high is None else max(high, value)
    return asdict(Interval(value, low, high))


def observations(runs: Sequence[Record], name: str, measure: str) -> tuple[list[float], list[float]] | None:
    """When runs got there, and how far the others went. None if any of that is unknown."""
    at_milestone, at_end = MEASURES[measure]
    reached = [run.reached[name][at_milestone] for run in runs if name in run.reached]
    short = [run for run in runs if name not in run.reached]
    ends = [run.summary[at_end] for run in short]
    if None in reached + ends:
        return None
    # A failed or stalled run never gets there, so it stays on its way for as long as any other.
    furthest = max(reached + ends + [run.cap or 0 for run in short if measure == "turns"])
    return reached, [
        furthest if run.failure or run.stalled else end for run, end in zip(short, ends, strict=True)
    ]
