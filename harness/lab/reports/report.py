"""Builds a report as plain data, which `vharness report --json` prints and the page and tables show."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from operator import itemgetter
from pathlib import Path
from statistics import fmean, median_high

from harness.errors import BadInput, suggest
from harness.lab.memory.facts import FACT_TITLES
from harness.lab.reports import statistics
from harness.lab.reports.arms import Arm, grouped, protocol_name, sort_into_arms
from harness.lab.reports.comparison import compare, means_by_unit
from harness.lab.reports.design import PROTOCOL, Design, require_known, selector_of
from harness.lab.reports.outcomes import Measure, Outcome, outcome_called
from harness.lab.reports.records import GAME_KEYS, Progress, Rescore, RunRecord, read_records
from harness.lab.reports.statistics import Interval
from harness.lab.reports.wording import ended_early, left_out, not_compared, not_pooled, unevenness
from harness.runlog.records import Json
from harness.text import counted

# Each measure's key in a report and in a run's summary, with its key in a milestone's record.
MEASURES = {"turns": "turn", "presses": "presses", "cost_usd": "cost_usd"}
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
# The keys of a run's summary that an arm adds up: plain counts, and counts by name.
COUNTS = (
    *("input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens"),
    *("forced_handoffs", "cut_handoffs", "refused_replies"),
)
TALLIES = ("repairs", "hosts")
RUN_KEYS = ("model", "seed", "status", "stop_reason", "turns", "max_turns", "presses", "cost_usd")
MORE_RUN_KEYS = ("known_cost_usd", "cost_is_upper_bound", "served_models", "inherited", "max_stall")


def make_report(
    folders: Sequence[Path],
    milestone: str | None = None,
    cap: int | None = None,
    *,
    outcome: str | None = None,
    baseline: str | None = None,
    rescore: Rescore | None = None,
    on_progress: Progress = lambda done, total: None,
) -> Json:
    """Return the report on the runs in these folders, with a group for each set of comparable runs.

    `milestone`, `cap`, `outcome` and `baseline` take the place of what a suite declared. `rescore` scores
    each run again, under another referee.
    """
    asked = Design(
        outcome=outcome and outcome_called(outcome).name, baseline=selector_of(baseline) if baseline else None
    )
    by_pictures = bool(rescore) or asked.outcome == "explored"  # an imported run has nothing else to score
    records, skipped = read_records(folders, rescore, with_imported=by_pictures, on_progress=on_progress)
    known = {name for record in records for name in record.ladder}
    if milestone and milestone not in known:
        hint = suggest(milestone, known) if known else "None of these runs has a referee."
        raise BadInput(f"There is no milestone called {milestone}. {hint}")
    comparable = grouped(records, lambda record: record.conditions)
    groups = sorted((_group(same, milestone, cap, asked) for same in comparable), key=itemgetter("title"))
    apart = [row for group in groups for row in group.pop("apart")]
    labels = list(dict.fromkeys(arm["label"] for group in groups for arm in group["arms"]))
    for number, group in enumerate(groups, 1):
        group["number"] = number
        for arm in group["arms"]:
            arm["number"] = labels.index(arm["label"]) + 1
    for group in groups:
        group["not_pooled"] = not_pooled(group, groups)
    return {"groups": groups, "apart": apart + skipped}


def _group(records: list[RunRecord], asked: str | None, cap_asked: int | None, asked_design: Design) -> Json:
    """Return the part of the report for runs that share their conditions."""
    cautions, is_scored = list[str](), any(record.is_scored for record in records)
    milestone = _milestone(records, asked, cautions) if is_scored else ""
    design = _design(records, asked_design, cautions)
    has_recall = records[0].recall and not (asked or records[0].suite.get("milestone"))
    usual = "explored" if not is_scored else "recall" if has_recall else "turns"
    outcome = outcome_called(design.outcome or usual)

    def why_apart(record: RunRecord, least_cap: int | None) -> str | None:
        if not (record.is_scored or outcome.name in ("explored", "survival")):
            return "unscored"
        if record.why_apart:
            return record.why_apart
        if milestone in record.summary["inherited"]:
            return f"began with {milestone}"
        if record.ends_before(milestone):
            return f"its goal, {record.goal}, comes before {milestone}"
        if outcome.name == "survival" and record.evidence[0] is None:
            return "the screen never bore on its added line"
        is_short = least_cap and (record.cap or least_cap) < least_cap
        return f"its cap is under {counted(least_cap or 0, 'turn')}" if is_short else None

    least_cap = cap_asked or _usual_cap(sort_into_arms(records, lambda run: not why_apart(run, None)))
    every_arm = sort_into_arms(records, lambda record: not why_apart(record, least_cap))
    if asked_design.baseline:
        require_known([arm.cell for arm in every_arm], asked_design)
    arms = [arm for arm in every_arm if arm.runs]
    runs = [run for arm in arms for run in arm.runs]
    measure = Measure(outcome, milestone, _common_cap(runs, outcome, cap_asked, cautions))
    comparisons = compare(arms, measure, design)
    cautions += not_compared(arms, comparisons) + unevenness(arms) + ended_early(runs, measure)
    apart = [_apart(run, str(why_apart(run, least_cap)), arm) for arm in every_arm for run in arm.apart]
    return _figures(records[0], arms, measure) | {
        "comparisons": comparisons,
        "cautions": cautions,
        "left_out": [left_out(arm, apart) for arm in every_arm if not arm.runs],
        "apart": apart,
    }


def _figures(first: RunRecord, arms: Sequence[Arm], measure: Measure) -> Json:
    """Return the figures of some arms and of their runs. `first` is any run with their conditions."""
    ladder, runs = first.ladder, [run for arm in arms for run in arm.runs]
    earned = {measure.milestone, *(name for run in runs for name in run.reached)}
    last = max((rung for rung, name in enumerate(ladder, 1) if name in earned), default=0)
    described = [describe_arm(arm, list(ladder)[:last], measure) for arm in arms]
    tabled = {row["id"] for arm in described for row in arm["milestones"]}
    return {
        "title": _title(first),
        "description": first.manifest.get("scenario", {}).get("description", ""),
        "conditions": first.conditions,
        "ladder": {name: title for name, title in ladder.items() if name in tabled},
        "milestone": measure.milestone or None,
        "milestone_title": ladder.get(measure.milestone),
        "cap": measure.cap,
        "outcome": measure.outcome.name,
        "protocols": list(dict.fromkeys(arm.cell[PROTOCOL].name for arm in arms)),
        "sweep": list(dict.fromkeys(key for run in runs for key in run.sweep)),
        "arms": described,
        "runs": [describe_run(run, arm, measure) for arm in arms for run in arm.runs],
    }


def _usual_cap(arms: Sequence[Arm]) -> int | None:
    """Return the lowest turn cap that an arm was meant to have, so that a short trial cannot set it.

    That is the lowest median cap among the arms with at least half as many runs as the largest.
    """
    caps = [found for arm in arms if (found := [run.cap for run in arm.runs if run.cap])]
    most = max(map(len, caps), default=0)
    return min((median_high(found) for found in caps if 2 * len(found) >= most), default=None)


def _design(records: list[RunRecord], asked: Design, cautions: list[str]) -> Design:
    """Return the design that the suites agree on, with the command's choices in place of theirs."""
    designs = [same[0] for same in grouped((run.design for run in records if run.suite), Design.model_dump)]
    design = designs[0] if len(designs) == 1 else Design()
    if len(designs) > 1:
        cautions.append("These suites declared different designs, so none is followed. Report each alone.")
    if asked.baseline:
        design = Design(outcome=design.outcome, baseline=asked.baseline)
    design = design.model_copy(update={"outcome": asked.outcome or design.outcome})
    if earlier := sum(run.design_at_start != design for run in records if run.suite):
        cautions.append(
            f"The outcome or the contrasts were chosen after {counted(earlier, 'run')} began. A choice made "
            "after seeing the runs finds chance differences more often than its p says."
        )
    return design


def _common_cap(runs: list[RunRecord], outcome: Outcome, asked: int | None, cautions: list[str]) -> int:
    """Return the turn at which all runs are compared: the one asked for, or else the lowest cap."""
    caps = {run.cap for run in runs if run.cap}
    # These two outcomes can show what more turns earn. The others score a run at its cap, so need one cap.
    if outcome.name in ("milestones", "recall") and any("max_turns" in run.sweep for run in runs):
        return asked or max(caps)
    if len(caps) > 1 and (outcome.name == "recall" or not asked):
        how = (
            "Recall is of each whole run, which misses the questions that it never reached."
            if outcome.name == "recall"
            else "Arms are compared at the lowest, but each share is within a run's own cap."
        )
        cautions.append(
            f"The turn caps differ, from {min(caps):,} to {max(caps):,}. {how} "
            f"`--cap {max(caps)}` sets the shorter runs apart."
        )
    if asked and outcome.name == "recall" and any(run.turns > asked for run in runs):
        cautions.append(f"Recall is of each whole run: --cap does not cut it off at turn {asked:,}.")
    return asked or min(caps, default=max((run.turns for run in runs), default=0))


def _milestone(records: list[RunRecord], asked: str | None, cautions: list[str]) -> str:
    """Return the milestone asked for, or else the declared one or the goal. Results never affect it."""
    order = list(records[0].ladder)
    by_suites = {record.suite.get("milestone") for record in records}
    declared = [name for name in order if name in by_suites]
    goals = [name for name in order if any(record.goal == name for record in records)]
    default = (declared or goals or order[-1:])[0]
    if asked in order:
        if asked != default and any("suite" in record.manifest for record in records):
            cautions.append(
                f"The suite declared {default}, not {asked}. A milestone picked after seeing the runs "
                "finds chance differences more often than its p says."
            )
        return asked
    if asked:
        cautions.append(f"This game has no milestone {asked}, so {default} stands in.")
    elif len(declared or goals) > 1:
        cautions.append(f"These runs' goals differ. {default} is the earliest; --milestone sets another.")
    return default


def describe_arm(arm: Arm, milestones: Sequence[str], measure: Measure) -> Json:
    """Return one arm's figures."""
    summaries, record = [run.summary for run in arm.runs], arm.first
    costs = [run.summary["cost_usd"] for run in arm.runs + arm.apart]  # runs set apart were paid for too
    values = [measure.of(run) for run in arm.runs]
    (units,), _ = means_by_unit([arm], measure)
    mean = Interval() if None in values else statistics.mean(list(units.values()), measure.outcome.limits)
    return {
        "label": arm.label,
        "name": arm.name,
        "model": record.summary["model"],
        "player": record.summary["player"],
        "vision_only_model": record.player.is_vision_only_model,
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
        **{key: sum(summary.get(key) or 0 for summary in summaries) for key in COUNTS},
        "cost_is_upper_bound": any(run.summary["cost_is_upper_bound"] for run in arm.runs + arm.apart),
        **{key: dict(sum((Counter(one[key]) for one in summaries), Counter[str]())) for key in TALLIES},
        "served_models": dict(Counter(name for summary in summaries for name in summary["served_models"])),
        "starters": dict(Counter(filter(None, (summary["facts"].get("starter") for summary in summaries)))),
        "milestones": [row for name in milestones if (row := _milestone_row(arm.runs, name))],
        "notes": {key: _mean(run.notes.get(key) for run in arm.runs) for key in NOTES_FIGURES},
        "memory": _memory_means([run.memory for run in arm.runs]),
        "recall": _means([run.recall for run in arm.runs if run.recall]),
        "references": _means([run.references for run in arm.runs if measure.outcome.name == "recall"]),
        "stalled_share": _mean(_stalled_share(run, measure) for run in arm.runs),
        "mean_turns": fmean(run.turns_to(measure.milestone, measure.cap) for run in arm.runs),
        "outcome": asdict(mean),
        "arrived": sum(bool(value and value.complete) for value in values),
    }


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _memory_means(memories: list[Mapping[str, float | None]]) -> Json:
    """Return the mean of each figure. One run's notes in a code make an arm's figures on facts unknown."""
    unknown = {key: None for one in memories for key in one if key in FACT_TITLES and one[key] is None}
    return (_means([*map(dict, memories)]) or {}) | unknown


def _stalled_share(run: RunRecord, measure: Measure) -> float | None:
    """Return the share of the run's turns that were stalled, if runs are compared on their pictures."""
    exploration = measure.outcome.name == "explored" and run.exploration
    return exploration.stalled_share(measure.cap) if exploration else None


def _means(tallies: list[Json]) -> Json | None:
    """Return the mean of each figure, nested ones too, over the runs that have it."""
    means: Json = {}
    for key in dict.fromkeys(key for tally in tallies for key in tally):
        found = [tally[key] for tally in tallies if key in tally]
        means[key] = _means(found) if isinstance(found[0], dict) else _mean(found)
    return means or None


def _milestone_row(runs: Sequence[RunRecord], name: str) -> Json | None:
    """Return an arm's share and medians for one milestone, or None if no run could earn it."""
    runs = [run for run in runs if not run.ends_before(name) and name not in run.summary["inherited"]]
    if not runs:
        return None
    # Repeats of a world are alike, so the intervals rest on one run of each.
    worlds = grouped(runs, lambda run: [run.world, run.seed])
    nested = len(worlds) > 1 and any(run.repeat > 1 for run in runs)
    samples = [runs, [same[0] for same in worlds]] if nested else [runs]
    row: Json = {"id": name, "runs": len(runs), "reached": sum(name in run.reached for run in runs)}
    shares = [statistics.share(sum(name in run.reached for run in some), len(some)) for some in samples]
    medians = {key: _joined([_median(some, name, key) for some in samples]) for key in MEASURES}
    return row | {"share": _joined(shares)} | medians


def _joined(intervals: Sequence[Interval | None]) -> Json | None:
    """Return the estimate from all runs, with the interval from one run of each world."""
    if not (intervals[0] and intervals[-1]):
        return None
    value, low, high = intervals[0].value, intervals[-1].low, intervals[-1].high
    if value is not None:
        low, high = low and min(low, value), None if high is None else max(high, value)
    return asdict(Interval(value, low, high))


def _median(runs: Sequence[RunRecord], name: str, measure: str) -> Interval | None:
    """Return the median turns, presses or dollars to a milestone, or None if a run's figure is unknown."""
    reached = [run.reached[name][MEASURES[measure]] for run in runs if name in run.reached]
    short = [run for run in runs if name not in run.reached]
    ends = [run.summary[measure] for run in short]
    is_bound = measure == "cost_usd" and any(run.summary["cost_is_upper_bound"] for run in runs)
    if is_bound or None in reached + ends:
        return None
    # A failed or stalled run will never arrive, so it is censored at the furthest point of any run.
    furthest = max(reached + ends + [run.cap or 0 for run in short if measure == "turns"])
    ends = [furthest if run.failure or run.stalled else run.summary[measure] for run in short]
    return statistics.median(reached, ends)


def _title(record: RunRecord) -> str:
    manifest, start = record.manifest, record.manifest["start"]
    if record.player.imported:
        return f"{record.run.name}, imported"
    game = manifest["rom"]["name"]
    if record.history and not GAME_KEYS & record.sweep.keys():
        game += f" at load {record.history.load}"
    if start["kind"] == "scenario":
        return f"Scenario {start['name']}, on {game}"
    if parent := manifest["parent"]:
        return f"{game}, from turn {parent['turn']:,} of {parent['run']}"
    where = "power-on" if start["kind"] == "power-on" else f"{start['kind']} {start['sha256'][:8]}"
    return f"{game}, from {where}"


def describe_run(record: RunRecord, arm: Arm, measure: Measure) -> Json:
    """Return the row of a run that counts."""
    summary, value = record.summary, measure.of(record)
    return {
        "run": record.folder,
        "arm": arm.label,
        "protocol": protocol_name(record),
        **{key: summary[key] for key in (*RUN_KEYS, *MORE_RUN_KEYS, *COUNTS)},
        "sweep": record.sweep,
        "repeat": record.repeat,
        "outcome": value and value.number,
        "arrived": value and value.complete,
        "repairs": sum(summary["repairs"].values()),
        "notes": {key: record.notes.get(key) for key in NOTES_FIGURES},
        "memory": record.memory,
        "recall": record.recall and record.recall["recall"],
        "unreached": record.recall and record.recall["unreached"],
        "stalled_share": _stalled_share(record, measure),
        "added": record.added,
        "evidence_turn": record.evidence[0] or None,
        "failure": record.failure,
        "starter": summary["facts"].get("starter"),
        "capped_turns": record.turns_to(measure.milestone, measure.cap),
        "milestones": record.reached,
        "notes_sizes": [[size["turn"], size["tokens"]] for size in record.notes["sizes"]],
    }


def _apart(record: RunRecord, why: str, arm: Arm) -> Json:
    """Return the row of a run that counts only in its arm's total cost."""
    summary = record.summary
    return {
        "run": record.folder,
        "arm": arm.label,
        "protocol": protocol_name(record),
        "sweep": record.sweep,
        "added": record.added,
        "why": why,
        "detail": summary["stop_message"] if why == record.why_apart else None,
        **{key: summary[key] for key in RUN_KEYS},
        "milestones": record.reached,
    }
