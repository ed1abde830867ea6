"""Writes a report's sentences: what each comparison found, and what a reader must know to trust it."""

import itertools
from collections import Counter

from harness.lab.reports.arms import Arm, grouped
from harness.lab.reports.design import differing
from harness.lab.reports.outcomes import Measure, Outcome
from harness.lab.reports.records import RunRecord
from harness.runlog.records import Json
from harness.text import counted, one_line

# The keys of a comparison that hold a value for each of its two sides.
SIDES = ("sizes", "runs", "arrived", "means")


def in_words(comparison: Json, measure: Measure, family: int, later: int) -> Json:
    """Return a comparison as sentences: who arrived, which arm is better and by how much, and how surely.

    `family` is the number of comparisons corrected together. `later` counts the runs that reached the
    milestone after the cap.
    """
    outcome, milestone, cap = measure
    event = outcome.event.format(milestone=milestone)
    both, arrivals, evidence = f"{comparison['first']} and {comparison['second']}", "", ""
    if comparison["verdict"] == "unknown":
        headline = f"{both}: not compared. The outcome of a run is unknown, or no world is shared"
    elif comparison["verdict"] == "not_reached" and later and outcome.name == "turns":
        headline = (
            f"{both}: {counted(later, 'run')} {event}, but only after turn {cap:,}, the cap at which "
            "arms are compared. Give every run the same cap to compare them"
        )
    elif comparison["verdict"] == "not_reached":
        what = "got there" if outcome.name == "turns" else event
        headline = f"{both}: no run {what}, so there is nothing to compare"
    elif comparison["kind"] == "interaction":
        headline, evidence = _interaction(comparison, outcome, family)
    else:
        ordered = _better_first(comparison, outcome)
        headline, evidence = _difference(ordered, outcome, family)
        if ordered["arrived"] != ordered["runs"]:
            (a, b), (of_a, of_b) = ordered["arrived"], ordered["runs"]
            arrivals = (
                f"{ordered['first']} {event} by turn {cap:,} in {a} of {counted(of_a, 'run')}, "
                f"and {ordered['second']} in {b} of {of_b}. "
            )
    if comparison["kind"] != "pair":
        kind = comparison["kind"].replace("_", " ").capitalize()
        headline = f"{kind} of {comparison['varied']}: {headline}"
    words = arrivals + headline + (f" ({evidence})." if evidence else ".")
    if comparison["verdict"] == "unclear":
        words += " That does not show that there is none."
    return {"words": words, "arrivals": arrivals.strip(), "headline": f"{headline}.", "evidence": evidence}


def _better_first(comparison: Json, outcome: Outcome) -> Json:
    """Return the comparison with the better arm first, and its difference positive."""
    gap, low, high = (comparison["difference"][key] for key in ("value", "low", "high"))
    if gap and (gap > 0) != outcome.higher_is_better:
        turned = {key: comparison[key][::-1] for key in SIDES}
        comparison = comparison | turned | {"first": comparison["second"], "second": comparison["first"]}
    if gap < 0 and low is not None:
        low, high = -high, -low
    return comparison | {"difference": {"value": abs(gap), "low": low, "high": high}}


def _difference(comparison: Json, outcome: Outcome, family: int) -> tuple[str, str]:
    """Return the headline and the evidence for a pair of arms or a main effect."""
    first, second, gap = comparison["first"], comparison["second"], comparison["difference"]["value"]
    (arrived, rival), (runs, rival_runs) = comparison["arrived"], comparison["runs"]
    cut_short = [arrived < runs, rival < rival_runs]
    means = " against ".join(
        ("at least " if short else "") + outcome.figure(mean)
        for mean, short in zip(comparison["means"], cut_short, strict=True)
    )
    # Where only the worse arm met the cap, the gap can only be wider than it looks.
    is_bound = cut_short == [False, True]
    amount = ("at least " if is_bound else "") + outcome.amount(gap)
    evidence = f"{means}; {_how_surely(comparison, outcome, family, is_bound)}"
    if comparison["verdict"] == "too_few":
        return f"{first} and {second}: too few runs to tell", evidence
    if comparison["verdict"] == "unclear":
        chance = f". The gap of {amount} could be chance" if gap else ""
        return f"{first} and {second}: no clear difference{chance}", evidence
    if outcome.name == "dollars" and (not arrived or arrived / runs < rival / rival_runs):
        how = "got there less often" if arrived else "never got there"
        return f"{first} spent {amount} less than {second} but {how}, so it may not be cheaper", evidence
    if cut_short[0]:
        amount += " within the turns played" if outcome.name == "survival" else " up to the cap"
    return f"{first} {outcome.better} {second}, by {amount}", evidence


def _interaction(comparison: Json, outcome: Outcome, family: int) -> tuple[str, str]:
    """Return the headline and the evidence for an interaction."""
    (here, there), (gap_here, gap_there) = comparison["within"], comparison["means"]
    verdict = {
        "different": "the effect of each depends on the other",
        "unclear": "none is clear",
        "too_few": "too few runs to tell",
    }[comparison["verdict"]]
    gaps = (
        f"{comparison['first']} minus {comparison['second']} is {outcome.amount(gap_here)} with {here}, "
        f"and {outcome.figure(gap_there)} with {there}"
    )
    capped = "; runs that met the cap distort it" if comparison["arrived"] != comparison["runs"] else ""
    return verdict, f"{gaps}; {_how_surely(comparison, outcome, family, False)}{capped}"


def _how_surely(comparison: Json, outcome: Outcome, family: int, is_bound: bool) -> str:
    """Return the interval, the p and the sample size in words."""
    (size, other), unit, p = comparison["sizes"], comparison["unit"], comparison["p_holm"]
    paired = comparison["paired"]
    units = counted(size, f"paired {unit}") if paired else f"{size} against {counted(other, unit)}"
    if comparison["verdict"] == "too_few":
        needed = counted(comparison["needed"] or 0, f"paired {unit}" if paired else unit)
        least = f"a verdict needs at least {needed}{'' if paired else ' a side'}"
        return f"{units}, and {least if comparison['needed'] else 'too many comparisons for any verdict'}"
    low, high, interval = comparison["difference"]["low"], comparison["difference"]["high"], ""
    if low is not None:
        interval = f"95% interval {outcome.figure(low)} to {outcome.figure(high)}{' or more' * is_bound}; "
    corrected = " after Holm’s correction" if family > 1 else ""
    return f"{interval}{p_in_words(p)}{corrected}; {units}"


def p_in_words(p: float) -> str:
    """Return a p-value as it is written in a sentence."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def not_pooled(group: Json, groups: list[Json]) -> list[str]:
    """Return sentences on how the other groups differ from this one. Two scenarios need none."""
    mine, lines = group["conditions"], []

    def other_conditions(other: Json) -> list[str]:
        titles = {group["title"], other["title"]}
        if len(titles) == 2 and all(title.startswith("Scenario ") for title in titles):
            return []
        return [key for key in mine if mine[key] != other["conditions"].get(key, mine[key])]

    for others in grouped(filter(other_conditions, groups), other_conditions):
        keys, theirs = other_conditions(others[0]), others[0]["conditions"]
        numbers = ", ".join(str(other["number"]) for other in others)
        if len(others) == 1:
            how = "; ".join(f"{key} ({mine[key][:40]} here, {theirs[key][:40]} there)" for key in keys)
            lines.append(f"Not pooled with group {numbers}, which has another {how}.")
        else:
            lines.append(f"Not pooled with groups {numbers}, which have another {' and '.join(keys)}.")
    return lines


def not_compared(arms: list[Arm], comparisons: list[Json]) -> list[str]:
    """Return a sentence for each pair of arms that differ in too much to be compared."""
    compared = {label for comparison in comparisons for label in comparison["arms"]}
    return [
        f"{first.label} and {second.label} are not compared: they differ in {' and '.join(factors)} at once."
        for first, second in itertools.combinations(arms, 2)
        if not {first.label, second.label} <= compared
        and len(factors := differing(first.cell, second.cell)) > 1
    ]


def left_out(arm: Arm, apart: list[Json]) -> str:
    """Return a sentence on why none of an arm's runs counts, given the rows of the runs set apart."""
    rows = [row for row in apart if row["arm"] == arm.label]
    reasons = ", ".join(f"{why} ×{count}" for why, count in Counter(row["why"] for row in rows).items())
    detail = one_line(next(filter(None, (row["detail"] for row in rows)), ""), 300)
    return f"{arm.label} is left out, since none of its runs counts: {reasons}. {detail}".strip()


def ended_early(runs: list[RunRecord], measure: Measure) -> list[str]:
    """Return cautions on how the outcome counts the runs that stopped before the cap."""
    outcome, milestone, cap = measure
    cautions = []
    if outcome.name in ("turns", "dollars"):
        runs = [run for run in runs if milestone not in run.reached]
        how = f" short of {milestone}. Such a run counts as never arriving"
    else:
        how = ". Such a run counts with what it had by then"
    if stalled := sum(run.stalled for run in runs):
        cautions.append(f"max_stall stopped {counted(stalled, 'run')}{how}.")
    at_goal = sum(run.summary["stop_reason"] == "goal" and run.turns < cap for run in runs)
    if at_goal and (outcome.name == "explored" or runs[0].is_rescored):
        cautions.append(f"The goal that they were played to stopped {counted(at_goal, 'run')}{how}.")
    values = (measure.of(run) for run in runs if run.turns < cap)
    if outcome.name == "survival" and (intact := sum(not value.complete for value in values if value)):
        cautions.append(
            f"{counted(intact, 'run')} ended before turn {cap:,} with the line intact. Only the turns played "
            "count, so an arm that ends sooner can seem to drop the line sooner."
        )
    return cautions


def unevenness(arms: list[Arm]) -> list[str]:
    """Return cautions on what differed between runs by accident, and on unverified milestones."""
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
        if any(run.summary["cost_is_upper_bound"] for run in arm.runs):
            cautions.append(
                f"The cost of {arm.label} is only an upper bound, so it is not compared. Its cache hits were "
                "priced as fresh input: give its config a `cached` price."
            )
    if len(caps := {str(run.max_stall or "none") for run in runs}) > 1:
        cautions.append(
            f"These runs were stopped under different rules: max_stall {' and '.join(sorted(caps))}. "
            "A lower one can only make an arm look worse."
        )
    if any(run.suite.get("lost_conversation") for run in runs):
        cautions.append(
            "Every arm was forked within a conversation, and began a new one. So no arm, even an unchanged "
            "one, knew what the parent had seen since its last handoff."
        )
    if len({run.manifest["protocol"]["mapping"].get("tokenizer") for run in runs}) > 1:
        cautions.append("These protocols count tokens differently, so compare their notes in characters.")
    if len({run.probed_by for run in runs}) > 1:
        cautions.append("These runs were not all probed by one reader, so their probes do not compare.")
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
    if any(run.is_scored and not run.summary["verified"] for run in runs):
        cautions.append("This ROM is not a release that the referee knows, so its milestones are unverified.")
    return cautions
