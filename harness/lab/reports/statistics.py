"""Computes a report's intervals and tests from plain numbers.

benchmarks/statistics_check.py measures how often they err. The short formulas are written out, and tested
against scipy.stats, because importing that would take a fifth of a small report's time.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist, fmean

import numpy
import scipy  # its parts are slow to import, and this way each is loaded when first used
from numpy.typing import NDArray

ALPHA = 0.05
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
    z = NormalDist().inv_cdf(1 - ALPHA / 2)
    middle, half = reached + z**2 / 2, z * math.sqrt(reached * (runs - reached) / runs + z**2 / 4)
    low, high = ((middle + side * half) / (runs + z**2) for side in (-1, 1))
    return Interval(reached / runs, low if reached else 0.0, high if reached < runs else 1.0)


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
    low, high = (
        float(scipy.stats.mstats.median_cihs(soonest)[0]),
        float(scipy.stats.mstats.median_cihs(latest)[1]),
    )
    return Interval(_kaplan_meier_median(reached, censored), low, high if math.isfinite(high) else None)


def _kaplan_meier_median(reached: Sequence[float], censored: Sequence[float]) -> float | None:
    """Return the value by which half of the runs had arrived, or None if half never did."""
    left, halves = 1.0, []
    # At equal values arrivals come first, since a run that was censored there was still under way.
    ends = sorted([(value, False) for value in reached] + [(value, True) for value in censored])
    for earlier, (value, is_censored) in enumerate(ends):
        left *= 1 if is_censored else 1 - 1 / (len(ends) - earlier)
        if not is_censored and left <= 0.5 + 1e-9:
            halves.append(value)
            if left < 0.5 - 1e-9:  # if exactly half were left before, the median lies between the two
                break
    return fmean(halves) if halves else None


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
    sizes = numpy.array([len(sample) for sample in samples])
    variances = numpy.array([sample.var(ddof=1) for sample in samples]) / sizes
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    middle = samples[0].mean() - sum(sample.mean() for sample in samples[1:])
    half = scipy.special.stdtrit(freedom, 1 - ALPHA / 2) * math.sqrt(variances.sum())
    return float(middle - half), float(middle + half)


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
    total, squares = numpy.zeros((2, len(signs), len(gaps)))
    for world in range(worlds):
        sums = signs[:, world] @ gaps[:, world].T
        total += sums
        squares += numpy.square(sums, out=sums)
    ordered_as_t = total**2 / numpy.maximum(squares, 1e-18)
    by_world = gaps.mean(axis=2)
    t = by_world.mean(axis=1) * math.sqrt(worlds) / numpy.maximum(by_world.std(axis=1, ddof=1), 1e-18)
    student: Numbers = 2 * scipy.special.stdtr(worlds - 1, -abs(t))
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


def fewest_units(*, paired: bool, pairs: int, family: int) -> int | None:
    """Return the fewest worlds, or runs a side, at which one of `family` tests can reach a verdict."""
    least = (least_paired_p(size, pairs) if paired else least_unpaired_p(size, size) for size in range(1, 30))
    return next((size for size, p in enumerate(least, 1) if p * family < ALPHA), None)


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
