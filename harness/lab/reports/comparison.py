"""Tests each contrast between arms on one outcome, with a world as the unit."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean

import numpy

from harness.lab.reports import statistics
from harness.lab.reports.arms import Arm
from harness.lab.reports.design import EDIT, Contrast, Design, contrasts_of
from harness.lab.reports.outcomes import Measure
from harness.lab.reports.wording import in_words
from harness.runlog.records import Json
from harness.text import counted

TEST_DECIDES = "The interval is approximate and uncorrected, so here the test decides."


def compare(arms: Sequence[Arm], measure: Measure, design: Design) -> list[Json]:
    """Test each of the design's contrasts, correct them as one family, and put each result into words."""
    worlds = [{run.world for run in arm.runs} for arm in arms] or [set()]
    same_worlds = 2 * len(set.intersection(*worlds)) >= min(map(len, worlds))
    contrasts = contrasts_of([arm.cell for arm in arms], design, same_worlds=same_worlds)
    tested = [_test(contrast, arms, measure) for contrast in contrasts]
    outcome, milestone, cap = measure
    # Where only the edit differs, naming the player each time would bury it.
    edits = {arm.label: arm.name for arm in arms if EDIT in arm.cell and arm.name == arm.cell[EDIT].name}
    comparisons, verdicts = [], statistics.verdicts([difference for _, difference in tested])
    for (comparison, difference), (verdict, p) in zip(tested, verdicts, strict=True):
        if difference.interval.value is None:
            verdict = "unknown"
        elif not any(comparison["arrived"]) and outcome.name != "dollars":
            verdict = "not_reached"
        elif _disagree(difference.interval, verdict):
            comparison["cautions"].append(TEST_DECIDES)
        if verdict == "too_few":
            pairs, paired = len(comparison["arms"]) // 2, comparison["paired"]
            comparison["needed"] = statistics.fewest_units(paired=paired, pairs=pairs, family=len(tested))
        comparison |= {"outcome": outcome.name, "p_holm": p, "verdict": verdict}
        runs = [run for arm in arms if arm.label in comparison["arms"] for run in arm.runs]
        later = sum(milestone in run.reached and not run.arrived(milestone, cap) for run in runs)
        names = {side: edits.get(comparison[side], comparison[side]) for side in ("first", "second")}
        comparisons.append(comparison | in_words(comparison | names, measure, len(tested), later))
    return comparisons


def _disagree(interval: statistics.Interval, verdict: str) -> bool:
    """Return True if the interval holds zero though the test finds a difference, or the other way round."""
    if interval.low is None or interval.high is None:
        return False
    return verdict == ("different" if interval.low <= 0 <= interval.high else "unclear")


def means_by_unit(arms: Sequence[Arm], measure: Measure) -> tuple[list[dict[object, float]], bool]:
    """Return each arm's mean in each independent unit, and whether the units are worlds.

    A unit is a world, or else a seed that was repeated. If all runs share one world and seed, a unit is a
    run.
    """
    runs = [run for arm in arms for run in arm.runs]
    are_worlds = len({run.world for run in runs}) > 1
    repeated = any(run.repeat > 1 for run in runs) and len({run.seed for run in runs}) > 1
    means = []
    for arm in arms:
        units: dict[object, list[float]] = defaultdict(list)
        for number, run in enumerate(arm.runs):
            if value := measure.of(run):
                units[run.world if are_worlds else run.seed if repeated else number].append(value.number)
        means.append({unit: fmean(values) for unit, values in units.items()})
    return means, are_worlds


def _test(contrast: Contrast, arms: Sequence[Arm], measure: Measure) -> tuple[Json, statistics.Difference]:
    """Return one contrast's row of the report, and its uncorrected test."""
    firsts, seconds = ([arms[pair[side]] for pair in contrast.pairs] for side in (0, 1))
    involved, pairs = firsts + seconds, len(contrast.pairs)
    units, are_worlds = means_by_unit(involved, measure)
    values = [[measure.of(run) for arm in side for run in arm.runs] for side in (firsts, seconds)]
    shared = [unit for unit in units[0] if all(unit in others for others in units)]
    # Pairing drops the worlds that are not shared, so it must keep at least half of the smaller arm.
    shares_enough = len(shared) >= max(2, min(map(len, units)) / 2)
    paired = contrast.is_paired(same_worlds=are_worlds and shares_enough)
    table = [[found[unit] for unit in (shared if paired else found)] for found in units]
    means: Sequence[float | None] = [None, None]
    if not all(table) or None in values[0] + values[1]:
        difference = statistics.Difference(statistics.Interval(), 1.0, 1.0)
    elif contrast.kind == "interaction":
        gaps = numpy.subtract(table[:pairs], table[pairs:])
        difference = statistics.paired_difference(2 * gaps.T)
        means = [float(gaps[: pairs // 2].mean()), -float(gaps[pairs // 2 :].mean())]
    else:
        means = [float(numpy.mean(side)) for side in (table[:pairs], table[pairs:])]
        if paired:
            difference = statistics.paired_difference(numpy.subtract(table[:pairs], table[pairs:]).T)
        else:
            difference = statistics.unpaired_difference(*table)
    names = (firsts[0].label, seconds[0].label) if contrast.kind == "pair" else contrast.names
    runs = [len(side) for side in values]
    sizes = [len(table[0]), len(table[-1])]
    comparison = {
        "kind": contrast.kind,
        "first": names[0],
        "second": names[1],
        "within": list(names[2:]),
        "arms": [arm.label for arm in involved],
        "varied": (" × " if contrast.kind == "interaction" else " and ").join(contrast.varied),
        "paired": paired,
        "unit": "world" if are_worlds else "seed" if pairs > 1 or sizes != runs else "run",
        "sizes": sizes,
        "runs": runs,
        "arrived": [sum(bool(value and value.complete) for value in side) for side in values],
        "means": means,
        "difference": asdict(difference.interval),
        "p": difference.p,
        "cautions": _cautions(contrast, involved, paired, len(shared)),
    }
    return comparison, difference


def _cautions(contrast: Contrast, arms: list[Arm], paired: bool, shared: int) -> list[str]:
    """Return what a reader must know before trusting this one comparison."""
    cautions, runs = [], [run for arm in arms for run in arm.runs]
    if apart := sum(len(arm.apart) for arm in arms):
        cautions.append(
            f"It leaves out {counted(apart, 'run')} listed apart. Slow runs are the likeliest to be "
            "unfinished, so finish them before relying on this."
        )
    if unreached := sum(run.recall["unreached"] for run in runs if run.recall):
        cautions.append(f"Its runs never reached {counted(unreached, 'question')}, which score 0 in recall.")
    if len({frozenset(run.world for run in arm.runs) for arm in arms}) > 1:
        cautions.append(
            f"It uses only the {shared} worlds that {'both' if len(arms) == 2 else 'all its'} arms played."
            if paired
            else "The arms played different worlds, which may account for a difference."
        )
    elif len({run.world for run in runs}) == 1 and runs[0].world and len(runs) > len(arms):
        cautions.append("Every run played one world, so this holds for that world alone.")
    if len({parent["continues"] for run in runs if (parent := run.manifest["parent"])}) > 1:
        cautions.append("Some of these forks kept their parent's conversation, and some began a new one.")
    if contrast.kind == "pair" and len(contrast.varied) > 1:
        cautions.append(f"These differ in {' and '.join(contrast.varied)} at once.")
    return cautions
