"""A report as plain data: what `vharness report --json` prints, and what the page and tables are made of."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from harness.errors import BadInput, suggest
from harness.reports.arms import Arm, describe, grouped, marks, protocol_name, sort_into_arms
from harness.reports.comparison import capped_turns, compare, differing_factors
from harness.reports.records import Json, Record, read_records
from harness.text import counted

RUN_KEYS = ("model", "seed", "status", "stop_reason", "turns", "max_turns", "presses", "cost_usd")
MORE_RUN_KEYS = ("known_cost_usd", "forced_handoffs", "served_models", "inherited")


def make_report(folders: Sequence[Path], milestone: str | None = None, cap: int | None = None) -> Json:
    records, skipped = read_records(folders)
    known = {name for record in records for name in record.ladder}
    if milestone and milestone not in known:
        hint = suggest(milestone, known) if known else "None of these runs has a referee."
        raise BadInput(f"There is no milestone called {milestone}. {hint}")
    scored = [record for record in records if record.why_apart != "unscored"]
    groups = [_group(same, milestone, cap) for same in grouped(scored, lambda record: record.conditions)]
    groups.sort(key=lambda group: group["title"])
    apart = [_apart(record, "unscored") for record in records if record.why_apart == "unscored"]
    for number, group in enumerate(groups, 1):
        group["number"] = number
        apart += group.pop("apart")
    for group in groups:
        group["not_pooled"] = _not_pooled(group, groups)
    return {"groups": groups, "apart": apart + skipped}


def _group(records: list[Record], asked: str | None, cap_asked: int | None) -> Json:
    ladder, cautions = records[0].ladder, list[str]()
    milestone = _milestone(records, asked, cautions)

    def why_apart(record: Record) -> str | None:
        if record.why_apart:
            return record.why_apart
        if milestone in record.summary["inherited"]:
            return f"began with {milestone}"
        if record.ends_before(milestone):
            return f"its goal, {record.goal}, comes before {milestone}"
        is_short = cap_asked and (record.cap or cap_asked) < cap_asked
        return f"its cap is under {cap_asked:,} turns" if is_short else None

    every_arm = sort_into_arms(records, lambda record: not why_apart(record))
    arms = [arm for arm in every_arm if arm.runs]
    runs = [run for arm in arms for run in arm.runs]
    caps = {run.cap for run in runs if run.cap}
    cap = cap_asked or min(caps, default=max((run.summary["turns"] for run in runs), default=0))
    if len(caps) > 1 and not cap_asked:
        cautions.append(
            f"The turn caps differ, from {min(caps):,} to {max(caps):,}. Arms are compared at the lowest, "
            "but each share is within a run's own cap. `--cap N` sets the shorter runs apart."
        )
    order = list(ladder)
    last = max(
        order.index(name) for name in [milestone, *(n for r in runs for n in r.reached if n in ladder)]
    )
    described = [describe(arm, order[: last + 1]) for arm in arms]
    for arm, description in zip(arms, described, strict=True):
        description["mean_turns"] = fmean(capped_turns(run, milestone, cap) for run in arm.runs)
    comparisons = compare(arms, milestone, cap)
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
        "arms": described,
        "comparisons": comparisons,
        "cautions": cautions + _not_compared(arms, comparisons) + _unevenness(described, runs),
        "runs": [_run(run, arm, milestone, cap) for arm in arms for run in arm.runs],
        "apart": [_apart(run, str(why_apart(run)), arm.label) for arm in every_arm for run in arm.apart],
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


def _not_pooled(group: Json, groups: list[Json]) -> list[str]:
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
            how = "; ".join(f"{key} ({mine[key][:24]} here, {theirs[key][:24]} there)" for key in keys)
            lines.append(f"Not pooled with group {numbers}, which has another {how}.")
        else:
            lines.append(f"Not pooled with groups {numbers}, which have another {' and '.join(keys)}.")
    return lines


def _not_compared(arms: list[Arm], comparisons: list[Json]) -> list[str]:
    """In a full grid every arm has its like, and the diagonals need no word."""
    compared = {comparison[side] for comparison in comparisons for side in ("first", "second")}
    return [
        f"{first.label} and {second.label} are not compared: they differ in "
        f"{' and '.join(differing_factors(first, second))} at once."
        for first, second in itertools.combinations(arms, 2)
        if not {first.label, second.label} <= compared
    ]


def _unevenness(arms: list[Json], runs: list[Record]) -> list[str]:
    cautions = []
    for model in grouped(arms, lambda arm: arm["model"]):
        served = sorted({name for arm in model for name in arm["served_models"]})
        if len(served) > 1:
            cautions.append(f"{model[0]['model']} was served under several names: {', '.join(served)}.")
    for arm in arms:
        if arm["forced_handoffs"]:
            forced = counted(arm["forced_handoffs"], "forced handoff")
            cautions.append(f"{arm['label']} had {forced}, which shortened its conversations.")
    if any(not run.summary["verified"] for run in runs):
        cautions.append("This ROM is not a release that the referee knows, so its milestones are unverified.")
    return cautions


def _run(record: Record, arm: Arm, milestone: str, cap: int) -> Json:
    summary = record.summary
    return {
        "run": record.folder,
        "arm": arm.label,
        "protocol": protocol_name(record),
        **{key: summary[key] for key in (*RUN_KEYS, *MORE_RUN_KEYS)},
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
        "why": why,
        "detail": summary["stop_message"] if why == record.why_apart != "unscored" else None,
        **{key: summary[key] for key in RUN_KEYS},
        "milestones": record.reached,
    }
