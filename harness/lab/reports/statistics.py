"""Computes a report's intervals and tests from plain numbers.

benchmarks/statistics_check.py measures how often they err.
"""

import itertools
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy
from numpy.typing import NDArray
from scipy import stats

ALPHA = 0.05
LEVEL = 1 - ALPHA
# A test with more arrangements than this samples this many, with a fixed seed.
ARRANGEMENTS = 20_000
# With fewer worlds than this, all of them lean the same way by chance more than one time in twenty.
FEWEST_WORLDS = 6
Numbers = NDArray[numpy.float64]


@dataclass(frozen=True)
class Interval:
    """An estimate with its 95% interval. A part is None if the runs cannot tell it."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Difference:
    """The first arm's mean minus the second's, with its test."""

    interval: Interval
    p: float
    least_p: float  # the smallest p that this many runs could give


def share(reached: int, runs: int) -> Interval:
    """Return the share of runs that arrived, with Wilson's interval."""
    low, high = stats.binomtest(reached, runs).proportion_ci(LEVEL, method="wilson")
    return Interval(reached / runs, float(low), float(high))


def mean(values: Sequence[float], limits: tuple[float, float]) -> Interval:
    """Return the mean with Student's interval, clipped to the values that are possible."""
    ends = numpy.clip(_student([numpy.asarray(values, float)]), *limits)
    return Interval(float(numpy.mean(values)), *map(float, ends))


def median(reached: Sequence[float], censored: Sequence[float]) -> Interval:
    """Return the Kaplan-Meier median. `censored` holds how far each run went that did not arrive.

    The interval is from order statistics, which hold for ten runs where Greenwood's formula does not. Its
    lower end supposes that each censored run was about to arrive, and its upper end that none ever would.
    """
    soonest, latest = sorted([*reached, *censored]), sorted(reached) + [math.inf] * len(censored)
    if len(soonest) < 6:  # even their whole range holds the median less than 95% of the time
        return Interval(_kaplan_meier_median(reached, censored))
    low, high = float(stats.mstats.median_cihs(soonest)[0]), float(stats.mstats.median_cihs(latest)[1])
    return Interval(_kaplan_meier_median(reached, censored), low, high if math.isfinite(high) else None)


def _kaplan_meier_median(reached: Sequence[float], censored: Sequence[float]) -> float | None:
    """Return the value by which half of the runs had arrived, or None if half never did."""
    if not reached:
        return None
    curve = stats.ecdf(stats.CensoredData(uncensored=reached, right=censored)).sf
    values, left = curve.quantiles, curve.probabilities
    at_half, below_half = values[left <= 0.5 + 1e-9], values[left < 0.5 - 1e-9]
    if not len(at_half):
        return None
    return float((at_half[0] + below_half[0]) / 2 if len(below_half) else at_half[0])


def unpaired_difference(first: Sequence[float], second: Sequence[float]) -> Difference:
    """Compare two arms by Welch's interval and a two-sided permutation test."""
    a, b = numpy.asarray(first, float), numpy.asarray(second, float)
    interval = Interval(float(a.mean() - b.mean()), *_student([a, b]))
    return Difference(interval, float(unpaired_p(a[None], b[None])[0]), least_unpaired_p(len(a), len(b)))


def paired_difference(gaps: Numbers) -> Difference:
    """Compare arms by their differences, given as a row for each world and a column for each pair."""
    interval = Interval(float(gaps.mean()), *_student([gaps.mean(axis=1)]))
    return Difference(interval, float(paired_p(gaps[None])[0]), least_paired_p(*gaps.shape))


def _student(samples: list[Numbers]) -> tuple[float, ...]:
    """Return the ends of Student's interval for one sample, or of Welch's for two.

    Return no ends if the values are all alike, which shows only that their spread has not been seen yet.
    """
    if min(map(len, samples)) < 2 or max(map(numpy.ptp, samples)) < 1e-9:
        return ()
    with warnings.catch_warnings(action="ignore"):  # scipy warns if one arm's runs are all alike
        test = stats.ttest_ind(*samples, equal_var=False) if samples[1:] else stats.ttest_1samp(*samples, 0)
    return tuple(map(float, test.confidence_interval(LEVEL)))


# scipy's permutation_test builds its arrangements again for each call, which a simulation cannot afford.
def paired_p(gaps: Numbers, arrangements: int = ARRANGEMENTS) -> Numbers:
    """Return a p for each experiment, from differences indexed by experiment, world and pair.

    Each pair's sign is flipped, and the statistic is Student's over the worlds. Flips alone err too often
    where a world's pairs move together, and Student's test alone where runs are far from normal, so with
    several pairs a world the larger p of the two stands.
    """
    if gaps.shape[1] < FEWEST_WORLDS:
        gaps = gaps.mean(axis=2, keepdims=True)
    _, worlds, pairs = gaps.shape
    signs, exact = _sign_flips(worlds * pairs, arrangements)
    flat = gaps.reshape(len(gaps), -1).T
    if pairs == 1:  # no flip changes the sum of squares, so the sum ranks flips as t does
        return _tail(abs(signs @ flat), abs(flat.sum(axis=0)), exact)
    signs = numpy.vstack([numpy.ones(worlds * pairs), signs]).reshape(-1, worlds, pairs)
    total = squares = numpy.zeros((len(signs), len(gaps)))
    for world in range(worlds):
        sums = signs[:, world] @ gaps[:, world].T
        total, squares = total + sums, squares + sums**2
    ordered_as_t = total**2 / numpy.maximum(squares, 1e-18)
    by_world = gaps.mean(axis=2)
    t = by_world.mean(axis=1) * math.sqrt(worlds) / numpy.maximum(by_world.std(axis=1, ddof=1), 1e-18)
    student: Numbers = 2 * stats.t.sf(abs(t), worlds - 1)
    return numpy.maximum(_tail(ordered_as_t[1:], ordered_as_t[0], exact), student)


def unpaired_p(first: Numbers, second: Numbers, arrangements: int = ARRANGEMENTS) -> Numbers:
    """Return a permutation test's p for each experiment, from values indexed by experiment and run."""
    weights, exact = _splits(first.shape[1], second.shape[1], arrangements)
    observed = first.mean(axis=1) - second.mean(axis=1)
    return _tail(abs(weights @ numpy.hstack([first, second]).T), abs(observed), exact)


def least_paired_p(worlds: int, pairs: int = 1) -> float:
    """Return the smallest p that a paired test of this size can give."""
    flips = worlds * (1 if worlds < FEWEST_WORLDS else pairs)
    return max(2 * 0.5**flips, 1 / (ARRANGEMENTS + 1))


def least_unpaired_p(first: int, second: int) -> float:
    """Return the smallest p that an unpaired test of arms of these sizes can give."""
    return max((2 if first == second else 1) / math.comb(first + second, first), 1 / (ARRANGEMENTS + 1))


def _tail(shuffled: Numbers, observed: Numbers, exact: bool) -> Numbers:
    """Return the share of the arrangements whose statistic is at least the observed one."""
    as_far: Numbers = (shuffled >= observed - 1e-9).sum(axis=0)
    return as_far / len(shuffled) if exact else (as_far + 1) / (len(shuffled) + 1)


@lru_cache(maxsize=4)
def _sign_flips(count: int, most: int) -> tuple[Numbers, bool]:
    """Return a row of signs for each arrangement, and whether these are all of them."""
    if 2**count <= most:
        return numpy.array(list(itertools.product((1.0, -1.0), repeat=count))), True
    return numpy.random.default_rng(0).choice((1.0, -1.0), (most, count)), False


@lru_cache(maxsize=4)
def _splits(first: int, second: int, most: int) -> tuple[Numbers, bool]:
    """Return the runs' weights for each way to split them into two arms, and whether these are all ways."""
    runs = first + second
    if exact := math.comb(runs, first) <= most:
        choices = itertools.combinations(range(runs), first)
        in_first = numpy.array([[run in chosen for run in range(runs)] for chosen in choices])
    else:
        in_order = numpy.tile(numpy.arange(runs) < first, (most, 1))
        in_first = numpy.random.default_rng(0).permuted(in_order, axis=1)
    return numpy.where(in_first, 1 / first, -1 / second), exact


def holm(ps: Sequence[float]) -> list[float]:
    """Return each p with Holm's correction for the others."""
    corrected, highest = [0.0] * len(ps), 0.0
    for rank, index in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        corrected[index] = highest = max(highest, min(1.0, (len(ps) - rank) * ps[index]))
    return corrected


def verdicts(differences: Sequence[Difference]) -> list[tuple[str, float]]:
    """Return "different", "unclear" or "too_few", and the corrected p, for each of a family of tests."""
    short = ["too_few" if one.least_p * len(differences) >= ALPHA else "unclear" for one in differences]
    ps = holm([one.p for one in differences])
    return [("different" if p < ALPHA else otherwise, p) for p, otherwise in zip(ps, short, strict=True)]
