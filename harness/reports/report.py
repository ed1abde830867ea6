"""A report as plain data: what `vharness report --json` prints, and what the page and tables are made of."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

from harness.errors import BadInput, suggest
from harness.reports import statistics
from harness.reports.arms import Arm, grouped, marks, protocol_name, sort_into_arms
from harness.reports.cautions import ended_early, not_compared, not_pooled, unevenness
from harness.reports.comparison import capped_turns, compare, means_by_unit
from harness.reports.descriptions import NOTES_FIGURES, TOKENS, describe
from harness.reports.design import PROTOCOL, Design, require_known, selector_of
from harness.reports.outcomes import Outcome, outcome_called
from harness.reports.records import Record, read_records
from harness.runlog.records import Json
from harness.text import counted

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
