"""A report as plain data: what `vharness report --json` prints, and what the page and tables are made of."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

from harness.errors import BadInput, suggest
from harness.lab.reports import statistics
from harness.lab.reports.arms import Arm, grouped, marks, protocol_name, sort_into_arms
from harness.lab.reports.comparison import capped_turns, compare, means_by_unit
from harness.lab.reports.design import PROTOCOL, Design, differing, require_known, selector_of
from harness.lab.reports.outcomes import Outcome, outcome_called
from harness.lab.reports.records import Record, read_records
from harness.lab.reports.statistics import Interval
from harness.runlog.records import Json
from harness.text import counted

# The figures that describe one arm.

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


# What a reader must know before trusting a group's figures.


def not_pooled(group: Json, groups: list[Json]) -> list[str]:
    """How the other groups differ. That two scenarios do goes without saying."""
    mine, lines = group["conditions"], []

    def differing(other: Json) -> list[str]:
        titles = {group["title"], other["title"]}
        if len(titles) == 2 and all(title.startswith("Scenario ") for title in titles):
            return []
        return [key for key in mine if mine[key] != other["conditions"][key]]

    for others in grouped(filter(differing, groups), differing):
        keys, theirs = differing(others[0]), others[0]["conditions"]
        numbers = ", ".join(str(other["number"]) for other in others)
        if len(others) == 1:
            how = "; ".join(f"{key} ({mine[key][:40]} here, {theirs[key][:40]} there)" for key in keys)
            lines.append(f"Not pooled with group {numbers}, which has another {how}.")
        else:
            lines.append(f"Not pooled with groups {numbers}, which have another {' and '.join(keys)}.")
    return lines


def not_compared(arms: list[Arm], comparisons: list[Json]) -> list[str]:
    """Of the arms that no contrast holds."""
    compared = {label for comparison in comparisons for label in comparison["arms"]}
    return [
        f"{first.label} and {second.label} are not compared: they differ in {' and '.join(factors)} at once."
        for first, second in itertools.combinations(arms, 2)
        if not {first.label, second.label} <= compared
        and len(factors := differing(first.cell, second.cell)) > 1
    ]


def ended_early(runs: list[Record], outcome: Outcome, milestone: str, cap: int) -> list[str]:
    """How the outcome counts the runs that stopped before the cap."""
    cautions, stalled = [], [run for run in runs if run.stalled]
    if outcome.name in ("turns", "dollars"):
        stalled = [run for run in stalled if milestone not in run.reached]
        how = f" short of {milestone}. Such a run counts as never arriving"
    else:
        how = ". Such a run counts with what it had by then"
    if stalled:
        cautions.append(f"max_stall stopped {counted(len(stalled), 'run')}{how}.")
    values = (outcome.measure(run, milestone, cap) for run in runs if run.summary["turns"] < cap)
    if outcome.name == "survival" and (intact := sum(not value.complete for value in values if value)):
        cautions.append(
            f"{counted(intact, 'run')} ended before turn {cap:,} with the line intact. Only the turns played "
            "count, so an arm that ends sooner can seem to drop the line sooner."
        )
    return cautions


def unevenness(arms: list[Arm]) -> list[str]:
    cautions, runs = [], [run for arm in arms for run in arm.runs]
    for same in grouped(runs, lambda run: run.player.name):
        served = sorted({name for run in same for name in run.summary["served_models"]})
        if len(served) > 1:
            cautions.append(f"{same[0].player.name} was served under several names: {', '.join(served)}.")
    for arm in arms:
        if forced := sum(run.summary["forced_handoffs"] for run in arm.runs):
            cautions.append(
                f"{arm.label} had {counted(forced, 'forced handoff')}, which shortened its conversations."
            )
    if len(caps := {str(run.max_stall or "none") for run in runs}) > 1:
        cautions.append(
            f"These runs were stopped under different rules: max_stall {' and '.join(sorted(caps))}. "
            "A lower one can only make an arm look worse."
        )
    if len({run.probed_by for run in runs}) > 1:
        cautions.append(
            "These runs were not all probed by one reader, so the probes' figures do not compare."
        )
    left = [(line["left_turn"], run.evidence[0]) for run in runs for line in run.added]
    if early := sum(bool(turn and evidence and turn < evidence) for turn, evidence in left):
        cautions.append(
            f"{counted(early, 'added line')} left memory before the evidence. That counts as 0 turns."
        )
    if unseen := sum(not run.evidence[1] for run in runs):
        cautions.append(
            f"In {counted(unseen, 'run')} the player pressed past the evidence, so no screenshot showed it. "
            "Survival is counted there from when the game gave it."
        )
    if any(not run.summary["verified"] for run in runs):
        cautions.append("This ROM is not a release that the referee knows, so its milestones are unverified.")
    return cautions


RUN_KEYS = ("model", "seed", "status", "stop_reason", "turns", "max_turns", "presses", "cost_usd")
MORE_RUN_KEYS = ("known_cost_usd", "forced_handoffs", "served_models", "inherited")


def make_report(
    folders: Sequence[Path],
    milestone: str | None = None,
    cap: int | None = None,
    *,
    outcome: str | None = None,
    baseline: str | None = None,
) -> Json:
    """`outcome` and `baseline` take the place of what a suite declared."""
    asked = Design(
        outcome=outcome and outcome_called(outcome).name, baseline=selector_of(baseline) if baseline else None
    )
    records, skipped = read_records(folders)
    known = {name for record in records for name in record.ladder}
    if milestone and milestone not in known:
        hint = suggest(milestone, known) if known else "None of these runs has a referee."
        raise BadInput(f"There is no milestone called {milestone}. {hint}")
    scored = [record for record in records if record.why_apart != "unscored"]
    groups = [
        _group(same, milestone, cap, asked) for same in grouped(scored, lambda record: record.conditions)
    ]
    groups.sort(key=lambda group: group["title"])
    apart = [_apart(record, "unscored") for record in records if record.why_apart == "unscored"]
    labels = list(dict.fromkeys(arm["label"] for group in groups for arm in group["arms"]))
    for number, group in enumerate(groups, 1):
        group["number"] = number
        apart += group.pop("apart")
        for arm in group["arms"]:
            arm["number"] = labels.index(arm["label"]) + 1
    for group in groups:
        group["not_pooled"] = not_pooled(group, groups)
    return {"groups": groups, "apart": apart + skipped}


def _group(records: list[Record], asked: str | None, cap_asked: int | None, asked_design: Design) -> Json:
    ladder, cautions = records[0].ladder, list[str]()
    milestone = _milestone(records, asked, cautions)
    design = _design(records, asked_design, cautions)
    has_recall = records[0].recall and not (asked or records[0].suite.get("milestone"))
    outcome = outcome_called(design.outcome or ("recall" if has_recall else "turns"))

    def why_apart(record: Record) -> str | None:
        if record.why_apart:
            return record.why_apart
        if milestone in record.summary["inherited"]:
            return f"began with {milestone}"
        if record.ends_before(milestone):
            return f"its goal, {record.goal}, comes before {milestone}"
        if outcome.name == "survival" and record.evidence[0] is None:
            return "the screen never bore on its added line"
        is_short = cap_asked and (record.cap or cap_asked) < cap_asked
        return f"its cap is under {cap_asked:,} turns" if is_short else None

    every_arm = sort_into_arms(records, lambda record: not why_apart(record))
    if asked_design.baseline:
        require_known([arm.cell for arm in every_arm], asked_design)
    arms = [arm for arm in every_arm if arm.runs]
    runs = [run for arm in arms for run in arm.runs]
    cap = _common_cap(runs, outcome, cap_asked, cautions)
    order = list(ladder)
    last = max(
        order.index(name) for name in [milestone, *(n for r in runs for n in r.reached if n in ladder)]
    )
    described = [describe(arm, order[: last + 1]) | _results(arm, outcome, milestone, cap) for arm in arms]
    comparisons = compare(arms, milestone, cap, outcome, design)
    cautions += not_compared(arms, comparisons) + unevenness(arms)
    return {
        "title": _title(records[0]),
        "description": records[0].manifest.get("scenario", {}).get("description", ""),
        "conditions": records[0].conditions,
        "ladder": {
            name: ladder[name]
            for name in order
            if any(row["id"] == name for a in described for row in a["milestones"])
        },
        "milestone": milestone,
        "milestone_title": ladder[milestone],
        "cap": cap,
        "outcome": outcome.name,
        "protocols": list(dict.fromkeys(arm.cell[PROTOCOL].name for arm in arms)),
        "sweep": list(dict.fromkeys(key for run in runs for key in run.sweep)),
        "arms": described,
        "comparisons": comparisons,
        "cautions": cautions + ended_early(runs, outcome, milestone, cap),
        "runs": [_run(run, arm, outcome, milestone, cap) for arm in arms for run in arm.runs],
        "apart": [_apart(run, str(why_apart(run)), arm.label) for arm in every_arm for run in arm.apart],
    }


def _design(records: list[Record], asked: Design, cautions: list[str]) -> Design:
    """What the suites declared, if they agree, under what the command asks."""
    designs = [same[0] for same in grouped((run.design for run in records if run.suite), Design.model_dump)]
    design = designs[0] if len(designs) == 1 else Design()
    if len(designs) > 1:
        cautions.append(
            "These suites declared different designs, so none is followed. Report each on its own."
        )
    if asked.baseline:
        design = Design(outcome=design.outcome, baseline=asked.baseline)
    design = design.model_copy(update={"outcome": asked.outcome or design.outcome})
    if earlier := sum(run.design_at_start != design for run in records if run.suite):
        cautions.append(
            f"The outcome or the contrasts were chosen after {counted(earlier, 'run')} began. A choice made "
            "after seeing the runs finds chance differences more often than its p says."
        )
    return design


def _common_cap(runs: list[Record], outcome: Outcome, asked: int | None, cautions: list[str]) -> int:
    caps = {run.cap for run in runs if run.cap}
    # More turns may earn more milestones, but where the cap stands in for a run it must be one cap.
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
    if asked and outcome.name == "recall" and any(run.summary["turns"] > asked for run in runs):
        cautions.append(f"Recall is of each whole run: --cap does not cut it off at turn {asked:,}.")
    return asked or min(caps, default=max((run.summary["turns"] for run in runs), default=0))


def _results(arm: Arm, outcome: Outcome, milestone: str, cap: int) -> Json:
    values = [outcome.measure(run, milestone, cap) for run in arm.runs]
    (units,), _ = means_by_unit([arm], lambda run: outcome.measure(run, milestone, cap))
    mean = statistics.Interval() if None in values else statistics.mean(list(units.values()), outcome.limits)
    return {
        "mean_turns": fmean(capped_turns(run, milestone, cap) for run in arm.runs),
        "outcome": asdict(mean),
        "arrived": sum(bool(value and value.complete) for value in values),
    }


def _milestone(records: list[Record], asked: str | None, cautions: list[str]) -> str:
    """Never chosen by how the runs turned out."""
    order = list(records[0].ladder)
    by_suites = {record.manifest.get("suite", {}).get("milestone") for record in records}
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
        cautions.append(
            f"These runs had different goals. {default} is the earliest; --milestone sets another."
        )
    return default


def _title(record: Record) -> str:
    manifest, start = record.manifest, record.manifest["start"]
    if start["kind"] == "scenario":
        return f"Scenario {start['name']}, on {manifest['rom']['name']}"
    if parent := manifest["parent"]:
        return f"{manifest['rom']['name']}, from turn {parent['turn']:,} of {parent['run']}"
    where = "power-on" if start["kind"] == "power-on" else f"{start['kind']} {start['sha256'][:8]}"
    return f"{manifest['rom']['name']}, from {where}"


def _run(record: Record, arm: Arm, outcome: Outcome, milestone: str, cap: int) -> Json:
    summary, value = record.summary, outcome.measure(record, milestone, cap)
    return {
        "run": record.folder,
        "arm": arm.label,
        "protocol": protocol_name(record),
        **{key: summary[key] for key in (*RUN_KEYS, *MORE_RUN_KEYS)},
        **{key: summary.get(key) for key in ("max_stall", *TOKENS)},
        "sweep": record.sweep,
        "repeat": record.repeat,
        "outcome": value and value.number,
        "arrived": value and value.complete,
        "repairs": sum(summary["repairs"].values()),
        "notes": {key: record.notes.get(key) for key in NOTES_FIGURES},
        "memory": record.memory,
        "recall": record.recall and record.recall["recall"],
        "added": record.added,
        "evidence_turn": record.evidence[0] or None,
        "failure": record.failure,
        "starter": summary["facts"].get("starter"),
        "capped_turns": capped_turns(record, milestone, cap),
        "milestones": record.reached,
        "notes_sizes": [[size["turn"], size["tokens"]] for size in record.notes["sizes"]],
    }


def _apart(record: Record, why: str, arm: str | None = None) -> Json:
    summary, marked = record.summary, f" [{', '.join(marks(record))}]" if marks(record) else ""
    return {
        "run": record.folder,
        "arm": arm or summary["model"] + marked,
        "protocol": protocol_name(record),
        "sweep": record.sweep,
        "added": record.added,
        "why": why,
        "detail": summary["stop_message"] if why == record.why_apart != "unscored" else None,
        **{key: summary[key] for key in RUN_KEYS},
        "milestones": record.reached,
    }
