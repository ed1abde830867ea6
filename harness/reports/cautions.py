"""What a reader must know before trusting a group's figures."""

import itertools

from harness.reports.arms import Arm, grouped
from harness.reports.design import differing
from harness.reports.outcomes import Outcome
from harness.reports.records import Record
from harness.runlog.records import Json
from harness.text import counted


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
