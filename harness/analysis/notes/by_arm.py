"""Sums up the statistics or the traces of many runs. Each run's record names its `arm`."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import get_args

from harness.analysis.notes.findings import Pattern
from harness.analysis.notes.stats import mean
from harness.runlog.records import Json

AVERAGED = (
    *("turns", "rewrites", "refusals", "mean_tokens", "final_tokens", "mean_turns_between"),
    *("written_handoffs", "mean_handoff_tokens"),
)


def by_arm(runs: list[Json], sum_up: Callable[[list[Json]], Json]) -> list[Json]:
    arms: dict[str, list[Json]] = defaultdict(list)
    for run in runs:
        arms[run["arm"]].append(run)
    return [{"arm": arm, "runs": len(arms[arm]), **sum_up(arms[arm])} for arm in sorted(arms)]


def mean_stats(runs: list[Json]) -> Json:
    """Each run counts once, however long it is."""
    return {key: mean(run[key] for run in runs) for key in AVERAGED}


def total_losses(runs: list[Json]) -> Json:
    patterns = Counter(finding["pattern"] for run in runs for finding in run["findings"])
    lengths = [run["turns"] for run in runs]
    turns = None if None in lengths else sum(lengths)
    return {
        "turns": turns,
        "runs_with_findings": sum(bool(run["findings"]) for run in runs),
        "found": patterns.total(),
        **{pattern: patterns[pattern] for pattern in get_args(Pattern)},
        "per_1000_turns": round(1000 * patterns.total() / turns, 2) if turns else None,
    }


def total_mentions(runs: list[Json]) -> Json:
    channels = [{change["channel"] for change in run["changes"]} for run in runs]
    return {
        "ever_in_notes": sum("notes" in each for each in channels),
        "ever_in_handoff": sum("handoff" in each for each in channels),
        "present": sum(run["present"] for run in runs),
    }
