import numpy
import pytest
from scipy import stats

from harness.lab.reports import statistics
from harness.lab.reports.statistics import Interval
from tests.lab.reports.simulation import covered, difference_of, false_findings, true_findings


@pytest.mark.slow
def test_false_findings_stay_at_one_in_twenty():
    counts = false_findings(1000)
    assert max(counts.values()) <= 65, counts
    assert min(counts.values()) >= 15, counts
    assert true_findings(1000) >= 800


def test_pairs_that_move_together_count_as_one_world():
    gaps = numpy.array([[9, 10], [8, 9], [1, 2], [2, 1], [1, 1], [2, 2]], float)
    assert statistics.paired_difference(gaps).p == pytest.approx(
        stats.ttest_1samp(gaps.mean(axis=1), 0).pvalue
    )


@pytest.mark.slow
def test_the_intervals_hold_the_truth():
    assert all(180 <= count <= 199 for count in covered(200).values())


@pytest.mark.parametrize("paired", [True, False])
def test_the_difference_agrees_with_scipy(paired):
    a, b = [12, 30, 30, 7, 19, 30, 22], [9, 14, 30, 8, 11, 21, 13]
    ours = difference_of(a, b, paired=paired)
    kind = "samples" if paired else "independent"
    test = stats.permutation_test((a, b), lambda x, y: numpy.mean(x) - numpy.mean(y), permutation_type=kind)
    student = stats.ttest_rel(a, b) if paired else stats.ttest_ind(a, b, equal_var=False)
    assert ours.p == pytest.approx(test.pvalue)
    assert (ours.interval.low, ours.interval.high) == pytest.approx(tuple(student.confidence_interval()))


def test_a_censored_run_is_neither_dropped_nor_finished():
    assert statistics.median([10, 20, 30], []).value == 20
    assert statistics.median([10, 20, 30], [100, 100]).value == 30
    assert statistics.median([10, 20, 30], [100] * 4).value is None
    assert statistics.median([10, 20, 30], [5, 5]).value == 20
    assert statistics.median([10, 20, 30, 40], []) == Interval(25)
    assert statistics.median([10, 20, 30, 40, 50], [100] * 2).high is None


def test_holm():
    assert statistics.holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


@pytest.mark.parametrize(
    ("runs", "paired", "comparisons", "verdict"),
    [
        (1, False, 1, "too_few"),
        (3, False, 1, "too_few"),
        (4, False, 1, "different"),
        (5, True, 1, "too_few"),
        (6, True, 1, "different"),
        (6, True, 3, "too_few"),
        (30, True, 3, "different"),
    ],
)
def test_the_widest_gap_needs_enough_runs(runs, paired, comparisons, verdict):
    difference = difference_of([10] * runs, [900] * runs, paired=paired)
    assert statistics.verdicts([difference] * comparisons)[0][0] == verdict
    assert difference.interval == Interval(-890)


def test_shares_and_medians_agree_with_scipy():
    chance = numpy.random.default_rng(0)
    for runs in range(1, 30):
        reached = int(chance.integers(runs + 1))
        ours, theirs = statistics.share(reached, runs), stats.binomtest(reached, runs)
        assert (ours.low, ours.high) == pytest.approx(tuple(theirs.proportion_ci(method="wilson")))
        arrived, censored = chance.integers(1, 9, runs), chance.integers(1, 9, runs // 2)
        curve = stats.ecdf(stats.CensoredData(uncensored=arrived, right=censored)).sf
        halves = [curve.quantiles[curve.probabilities <= 0.5 + edge][:1] for edge in (1e-9, -1e-9)]
        expected = numpy.concatenate(halves).mean() if len(halves[0]) else None
        assert statistics.median(arrived.tolist(), censored.tolist()).value == expected


@pytest.mark.parametrize(("paired", "family", "needed"), [(True, 1, 6), (True, 3, 7), (False, 1, 4)])
def test_the_fewest_units_for_a_verdict(paired, family, needed):
    assert statistics.fewest_units(paired=paired, pairs=1, family=family) == needed
