"""How often the report's statistics err, on simulated experiments of ten runs a side.

Turns are log-normal, half of their variance comes from the world, and about one run in five meets the cap.
"""

import math
from collections import Counter

import numpy
from scipy import stats

from harness.reports import statistics
from harness.reports.statistics import Interval, Numbers

RUNS, MEDIAN, SIGMA, CAP, EFFECT = 10, 600.0, 0.6, 1000.0, 1.2
TURNS = stats.lognorm(SIGMA, scale=MEDIAN)


def play(chance: numpy.random.Generator, arms: int, *, paired: bool, slower: float = 1) -> Numbers:
    """Each arm's turns without a cap. The first arm takes `slower` times as long."""
    worlds = chance.normal(size=(1 if paired else arms, RUNS))
    turns = MEDIAN * numpy.exp(SIGMA * (worlds + chance.normal(size=(arms, RUNS))) / math.sqrt(2))
    turns[0] *= slower
    return turns


def is_called_different(arms: Numbers, *, paired: bool) -> bool:
    pairs = [(a, b) for index, a in enumerate(arms.tolist()) for b in arms.tolist()[index + 1 :]]
    differences = [statistics.difference(a, b, paired=paired) for a, b in pairs]
    return any(verdict == "different" for verdict, _ in statistics.verdicts(differences))


def covers(interval: Interval, truth: float) -> bool:
    return (interval.low is None or interval.low <= truth) and (
        interval.high is None or truth <= interval.high
    )


def capped_mean(slower: float) -> float:
    return float(stats.lognorm(SIGMA, scale=MEDIAN * slower).expect(lambda turns: min(turns, CAP)))


def simulate(experiments: int = 1000, seed: int = 0) -> Counter[str]:
    chance, counts = numpy.random.default_rng(seed), Counter[str]()
    true_gap, true_share = capped_mean(1.4) - capped_mean(1), float(TURNS.cdf(CAP))
    for _ in range(experiments):
        for paired, design in ((True, "paired"), (False, "unpaired")):
            equal = play(chance, 3, paired=paired).clip(max=CAP)
            counts[f"equal arms called different, {design}"] += is_called_different(equal[:2], paired=paired)
            counts[f"any of three equal arms, {design}"] += is_called_different(equal, paired=paired)
            first, second = play(chance, 2, paired=paired, slower=1.4).clip(max=CAP).tolist()
            gap = statistics.difference(first, second, paired=paired).interval
            counts[f"difference covered, {design}"] += gap.low is not None and covers(gap, true_gap)

        # The effect is in standard deviations of the paired difference: of turns, then of their logarithm.
        base = play(chance, 1, paired=True)[0]
        segmented = numpy.array([base + 100 * chance.normal(EFFECT, size=RUNS), base])
        counts["paired effect found, normal"] += is_called_different(segmented, paired=True)
        skewed = play(chance, 2, paired=True, slower=math.exp(-EFFECT * SIGMA)).clip(max=CAP)
        counts["paired effect found, skewed and capped"] += is_called_different(skewed, paired=True)

        reached = base[base <= CAP].tolist()
        counts["median covered"] += covers(statistics.median(reached, [CAP] * (RUNS - len(reached))), MEDIAN)
        counts["share covered"] += covers(statistics.share(len(reached), RUNS), true_share)
    return counts
