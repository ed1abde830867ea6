"""The report's arithmetic, on plain numbers. benchmarks/statistics_check.py measures how often it errs."""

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
# With more arrangements than this, a test draws this many, the same ones every time.
ARRANGEMENTS = 20_000
Numbers = NDArray[numpy.float64]


@dataclass(frozen=True)
class Interval:
    """A 95% interval. None stands for what the runs cannot tell."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Difference:
    """The first arm's mean less the second's."""

    interval: Interval
    p: float
    least_p: float  # that so many runs could ever give


def share(reached: int, runs: int) -> Interval:
    """With Wilson's interval."""
    low, high = stats.binomtest(reached, runs).proportion_ci(LEVEL, method="wilson")
    return Interval(reached / runs, float(low), float(high))


def _survival(reached: Sequence[float], censored: Sequence[float]) -> tuple[Numbers, Numbers]:
    """Kaplan-Meier: each value seen, and the share that is still on its way after it."""
    curve = stats.ecdf(stats.CensoredData(uncensored=reached, right=censored)).sf
    return curve.quantiles, curve.probabilities


def median(reached: Sequence[float], censored: Sequence[float]) -> Interval:
    """`censored` holds how far each run went that did not get there.

    The interval is from order statistics, which hold for ten runs where Greenwood's formula does not. Its
    lower end supposes that each censored run was about to arrive, and its upper end that none ever would.
    """
    if not reached and not censored:
        return Interval()
    soonest, latest = sorted([*reached, *censored]), sorted(reached) + [math.inf] * len(censored)
    if len(soonest) < 6:  # even their ends would cover too seldom
        return Interval(_halfway(reached, censored))
    low, high = float(stats.mstats.median_cihs(soonest)[0]), float(stats.mstats.median_cihs(latest)[1])
    return Interval(_halfway(reached, censored), low, high if math.isfinite(high) else None)


def _halfway(reached: Sequence[float], censored: Sequence[float]) -> float | None:
    if not reached:
        return None
    values, left = _survival(reached, censored)
    at_half, below_half = values[left <= 0.5 + 1e-9], values[left < 0.5 - 1e-9]
    if not len(at_half):
        return None
    return float((at_half[0] + below_half[0]) / 2 if len(below_half) else at_half[0])


def difference(first: Sequence[float], second: Sequence[float], *, paired: bool) -> Difference:
    """Student's interval (Welch's if unpaired), and a two-sided permutation test."""
    a, b = numpy.asarray(first, float), numpy.asarray(second, float)
    observed = float(a.mean() - b.mean())
    if paired:
        weights, exact = _sign_flips(len(a))
        shuffled, least_p = weights @ (a - b), 2 * 0.5 ** len(a)
    else:
        weights, exact = _splits(len(a), len(b))
        shuffled = weights @ numpy.concatenate([a, b])
        least_p = (2 if len(a) == len(b) else 1) / math.comb(len(a) + len(b), len(a))
    as_far = int((numpy.abs(shuffled) >= abs(observed) - 1e-9).sum())
    p = as_far / len(weights) if exact else (as_far + 1) / (len(weights) + 1)
    return Difference(Interval(observed, *_student([a - b] if paired else [a, b])), p, least_p)


def _student(samples: list[Numbers]) -> tuple[float, ...]:
    """Nothing without any spread: that shows no more than that the spread has not been seen yet."""
    if min(map(len, samples)) < 2 or max(map(numpy.ptp, samples)) < 1e-9:
        return ()
    with warnings.catch_warnings(action="ignore"):  # of one arm whose runs are all alike
        test = stats.ttest_ind(*samples, equal_var=False) if samples[1:] else stats.ttest_1samp(*samples, 0)
    return tuple(map(float, test.confidence_interval(LEVEL)))


# scipy's permutation_test builds its arrangements again for each call, which a simulation cannot afford.
@lru_cache(maxsize=4)
def _sign_flips(pairs: int) -> tuple[Numbers, bool]:
    if exact := 2**pairs <= ARRANGEMENTS:
        signs = numpy.array(list(itertools.product((1, -1), repeat=pairs)))
    else:
        signs = numpy.random.default_rng(0).choice((1, -1), (ARRANGEMENTS, pairs))
    return signs / pairs, exact


@lru_cache(maxsize=4)
def _splits(first: int, second: int) -> tuple[Numbers, bool]:
    runs = first + second
    if exact := math.comb(runs, first) <= ARRANGEMENTS:
        choices = itertools.combinations(range(runs), first)
        in_first = numpy.array([[run in chosen for run in range(runs)] for chosen in choices])
    else:
        in_order = numpy.tile(numpy.arange(runs) < first, (ARRANGEMENTS, 1))
        in_first = numpy.random.default_rng(0).permuted(in_order, axis=1)
    return numpy.where(in_first, 1 / first, -1 / second), exact


def holm(ps: Sequence[float]) -> list[float]:
    """Each p, corrected for the others."""
    corrected, highest = [0.0] * len(ps), 0.0
    for rank, index in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        corrected[index] = highest = max(highest, min(1.0, (len(ps) - rank) * ps[index]))
    return corrected


def verdicts(differences: Sequence[Difference]) -> list[tuple[str, float]]:
    """For each of a family of comparisons: "different", "unclear" or "too_few", and its corrected p."""
    found = []
    for one, p in zip(differences, holm([one.p for one in differences]), strict=True):
        too_few = one.least_p * len(differences) >= ALPHA
        found.append(("different" if p < ALPHA else "too_few" if too_few else "unclear", p))
    return found
