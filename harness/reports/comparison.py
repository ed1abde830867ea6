"""The primary measure between arms: mean turns to one milestone, with the cap for a run that missed it."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean

from harness.reports import statistics
from harness.reports.arms import Arm
from harness.reports.records import Json, Record
from harness.text import counted


def capped_turns(run: Record, milestone: str, cap: int) -> int:
    return min(cap, int(run.reached[milestone]["turn"])) if milestone in run.reached else cap


def differing_factors(first: Arm, second: Arm) -> list[str]:
    return [name for name, value in first.factors.items() if value != second.factors[name]]


def compare(arms: Sequence[Arm], milestone: str, cap: int) -> list[Json]:
    """Each pair of arms that differ in just one thing."""
    pairs = [pair for pair in itertools.combinations(arms, 2) if len(differing_factors(*pair)) == 1]
    samples = [_samples(first, second, milestone, cap) for first, second in pairs]
    differences = [statistics.difference(a, b, paired=paired) for a, b, paired in samples]
    comparisons = []
    for pair, (a, b, paired), difference, (verdict, p) in zip(
        pairs, samples, differences, statistics.verdicts(differences), strict=True
    ):
        arrived = any(
            run.reached[milestone]["turn"] <= cap for run in _runs(pair) if milestone in run.reached
        )
        comparison = {
            "first": pair[0].label,
            "second": pair[1].label,
            "varied": differing_factors(*pair)[0],
            "paired": paired,
            "sizes": [len(a), len(b)],
            "means": [fmean(a), fmean(b)],
            "difference": asdict(difference.interval),
            "p": difference.p,
            "p_holm": p,
            "verdict": verdict if arrived else "not_reached",
        }
        cautions = _cautions(pair, paired, len(a))
        low, high = difference.interval.low, difference.interval.high
        spans_zero = low is None or high is None or low <= 0 <= high
        if low is not None and verdict == ("different" if spans_zero else "unclear"):
            cautions.append("The interval is approximate and uncorrected, so here the test decides.")
        comparisons.append(comparison | {"words": _in_words(comparison, len(pairs)), "cautions": cautions})
    return comparisons


def _runs(pair: tuple[Arm, Arm]) -> list[Record]:
    return pair[0].runs + pair[1].runs


def _samples(first: Arm, second: Arm, milestone: str, cap: int) -> tuple[list[float], list[float], bool]:
    """Paired by world, unless that would use under half of the smaller arm's runs."""
    a, b = (_by_world(arm, milestone, cap) for arm in (first, second))
    shared = [world for world in a if world and world in b]
    if len(shared) >= max(2, min(len(first.runs), len(second.runs)) / 2):
        return [fmean(a[world]) for world in shared], [fmean(b[world]) for world in shared], True
    return [*itertools.chain(*a.values())], [*itertools.chain(*b.values())], False


def _by_world(arm: Arm, milestone: str, cap: int) -> dict[str | None, list[float]]:
    turns: dict[str | None, list[float]] = defaultdict(list)
    for run in arm.runs:
        turns[run.world].append(capped_turns(run, milestone, cap))
    return dict(turns)


def _cautions(pair: tuple[Arm, Arm], paired: bool, pairs: int) -> list[str]:
    cautions = []
    if apart := sum(len(arm.apart) for arm in pair):
        cautions.append(
            f"It leaves out {counted(apart, 'run')} listed apart. Slow runs are the likeliest to be "
            "unfinished, so finish them before relying on this."
        )
    worlds = [{run.world for run in arm.runs} for arm in pair]
    if worlds[0] != worlds[1]:
        cautions.append(
            f"It uses only the {pairs} worlds that both arms played."
            if paired
            else "The arms played different worlds, which may account for a difference."
        )
    if len({(run.manifest["parent"] or {}).get("continues") for run in _runs(pair)}) > 1:
        cautions.append("Some of these forks kept their parent's conversation, and some began a new one.")
    return cautions


def _in_words(comparison: Json, family: int) -> str:
    first, second, sizes = comparison["first"], comparison["second"], comparison["sizes"]
    gap, low, high = (comparison["difference"][key] for key in ("value", "low", "high"))
    if comparison["verdict"] == "not_reached":
        return f"{first} and {second}: no run got there, so there is nothing to compare."
    means = comparison["means"]
    if gap > 0:  # the one with fewer turns is named first
        first, second, means, sizes = second, first, means[::-1], sizes[::-1]
    elif low is not None:
        low, high = -high, -low
    runs = (
        counted(sizes[0], "paired world")
        if comparison["paired"]
        else f"{sizes[0]} against {counted(sizes[1], 'run')}"
    )
    both = f"{means[0]:,.1f} against {means[1]:,.1f}"
    if comparison["verdict"] == "too_few":
        return f"{first} and {second}: too few runs to tell ({runs}). The means are {both} turns."
    p = "p < 0.001" if comparison["p_holm"] < 0.001 else f"p = {comparison['p_holm']:.3f}"
    interval = "" if low is None else f"95% interval {low:,.1f} to {high:,.1f}; "
    evidence = f"{both}; {interval}{p}{' after Holm’s correction' if family > 1 else ''}; {runs}"
    if comparison["verdict"] == "different":
        return f"{first} is faster than {second}, by {abs(gap):,.1f} turns ({evidence})."
    return (
        f"{first} and {second}: no clear difference. The gap of {abs(gap):,.1f} turns could be chance "
        f"({evidence}). That does not show that they are equal."
    )
