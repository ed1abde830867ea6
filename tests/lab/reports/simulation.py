"""Measures how often the report's statistics err, on simulated experiments of ten worlds unless stated.

Turns are log-normal, half of their variance comes from the world, and about one run in five meets the cap.
"""

import itertools
import math
from collections import Counter

import numpy
from scipy import stats

from harness.lab.reports import statistics
from harness.lab.reports.design import Design, Level, contrasts_of

WORLDS, MEDIAN, SIGMA, CAP, EFFECT = 10, 600.0, 0.6, 1000.0, 1.2


def grid(**levels):
    places = itertools.product(*levels.values())
    return [{key: Level(name, name) for key, name in zip(levels, place, strict=True)} for place in places]


def difference_of(first, second, *, paired):
    if paired:
        return statistics.paired_difference(numpy.subtract(first, second, dtype=float)[:, None])
    return statistics.unpaired_difference(first, second)


def play(chance, experiments, arms, worlds=WORLDS, *, paired=True, slower=1):
    """Return uncapped turns by experiment, arm and world. The first arm takes `slower` times as long."""
    world = chance.normal(size=(experiments, 1 if paired else arms, worlds))
    turns = MEDIAN * numpy.exp(
        SIGMA * (world + chance.normal(size=(experiments, arms, worlds))) / math.sqrt(2)
    )
    turns[:, 0] *= slower
    return turns


def findings(turns, cells, design=None, *, paired=True):
    """Return, for each experiment, whether each of the design's contrasts is called different."""
    ps = []
    for contrast in contrasts_of(cells, design or Design()):
        first, second = (turns[:, list(side)].swapaxes(1, 2) for side in zip(*contrast.pairs, strict=True))
        ps.append(
            statistics.paired_p(first - second, 4096)
            if paired
            else statistics.unpaired_p(first[..., 0], second[..., 0], 4096)
        )
    return numpy.array([statistics.holm(row) for row in numpy.transpose(ps).tolist()]) < statistics.ALPHA


def false_findings(experiments=1000, seed=0):
    chance, found = numpy.random.default_rng(seed), {}
    two, square = grid(arm="ab"), grid(row="ab", column="xy")

    def capped(arms, worlds=WORLDS, **options):
        return play(chance, experiments, arms, worlds, **options).clip(max=CAP)

    def uneven(shape):
        """Return noise by which an arm suits some worlds and not others, and is no better on the whole."""
        return chance.normal(scale=200, size=(experiments, *shape))

    for paired, name in ((True, "paired"), (False, "unpaired")):
        found[f"two equal arms, {name}"] = findings(capped(2, paired=paired), two, paired=paired)
        found[f"three equal arms, {name}"] = findings(
            capped(3, paired=paired), grid(arm="abc"), paired=paired
        )
    found["seven arms against a baseline"] = findings(capped(8), grid(arm="abcdefgh"), Design(baseline=["a"]))
    found["a sweep of four settings"] = findings(capped(4), grid(budget="1248"))
    found["2 by 2, six worlds"] = findings(capped(4, 6), square)
    found["2 by 2, uneven worlds"] = findings(capped(4, 6) + uneven((2, 6)).repeat(2, axis=1), square)
    found["2 by 2, beside a true main effect"] = findings(capped(4, 6) + numpy.c_[[500, 500, 0, 0]], square)[
        :, 1:
    ]
    repeats = numpy.mean([capped(2) for _ in range(4)], axis=0)
    found["four repeats, uneven worlds"] = findings(repeats + uneven((2, WORLDS)), two)
    for sd in (2, 5):
        gaps = chance.normal(size=(experiments, 6, 1)) * sd + chance.normal(size=(experiments, 6, 2))
        found[f"one main effect, worlds differ by {sd} sd"] = (
            statistics.paired_p(gaps)[:, None] < statistics.ALPHA
        )
    return {name: int(called.any(axis=1).sum()) for name, called in found.items()}


def true_findings(experiments=1000, seed=0):
    """Count how often a real effect is found. EFFECT is in standard deviations of paired log turns."""
    chance = numpy.random.default_rng(seed)
    turns = play(chance, experiments, 2, slower=math.exp(-EFFECT * SIGMA)).clip(max=CAP)
    return int(findings(turns, grid(arm="ab")).sum())


def covered(experiments=1000, seed=0):
    """Count how often each 95% interval holds the truth."""

    def holds(interval, truth):
        return (interval.low is None or interval.low <= truth) and (
            interval.high is None or truth <= interval.high
        )

    def capped_mean(slower):
        return stats.lognorm(SIGMA, scale=MEDIAN * slower).expect(lambda turns: min(turns, CAP))

    chance, counts = numpy.random.default_rng(seed), Counter()
    gap, share = capped_mean(1.4) - capped_mean(1), stats.lognorm(SIGMA, scale=MEDIAN).cdf(CAP)
    for paired, name in ((True, "paired"), (False, "unpaired")):
        for first, second in play(chance, experiments, 2, paired=paired, slower=1.4).clip(max=CAP):
            counts[f"difference, {name}"] += holds(difference_of(first, second, paired=paired).interval, gap)
    for (turns,) in play(chance, experiments, 1):
        reached = turns[turns <= CAP].tolist()
        counts["median"] += holds(statistics.median(reached, [CAP] * (WORLDS - len(reached))), MEDIAN)
        counts["share"] += holds(statistics.share(len(reached), WORLDS), share)
    return counts
