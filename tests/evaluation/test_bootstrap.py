"""Intervals over test samples, and Holm's correction."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mtmkl.evaluation import average_precision, bootstrap
from mtmkl.evaluation.significance import holm


@pytest.mark.parametrize("method", ["voc2009", "voc2010"])
@pytest.mark.parametrize("seed", range(4))
def test_resampled_ap_is_the_ap_of_the_repeated_rows(seed, method):
    rng = np.random.default_rng(seed)
    y, scores = rng.choice([1, -1, 0], 60, p=[0.06, 0.84, 0.1]), rng.integers(12, size=60) / 2
    y[0] = 1
    counts = bootstrap.draw_counts(np.arange(60), 40, rng)
    expected = [
        average_precision(y.repeat(column), scores.repeat(column), method)
        if column[y == 1].any()
        else np.nan
        for column in counts.T
    ]
    assert_allclose(bootstrap.resampled_ap(y, scores, counts, method), expected)


def test_a_group_is_drawn_whole():
    counts = bootstrap.draw_counts(np.array([7, 3, 7, 5]), 50, np.random.default_rng(0))
    assert (counts[0] == counts[2]).all()
    assert (counts[[0, 1, 3]].sum(axis=0) == 3).all()
    assert counts.max() > 1


def test_intervals_of_a_gain_cover_the_truth_about_as_often_as_they_say():
    """Two rankings of the same quality, so the true gain is 0."""
    rng, covered, rejected = np.random.default_rng(0), [], []
    for _ in range(150):
        y = rng.choice([1, -1], 300, p=[0.2, 0.8])
        rankings = 0.6 * y + rng.normal(size=300) + rng.normal(size=(2, 300)) / 2
        counts = bootstrap.draw_counts(np.arange(300), 200, rng)
        gain = np.subtract(*(average_precision(y, ranking) for ranking in rankings))
        gains = np.subtract(*(bootstrap.resampled_ap(y, s, counts, "voc2009") for s in rankings))
        low, high = bootstrap.interval(gain, gains)
        covered.append(low <= 0 <= high)
        rejected.append(bootstrap.p_value(gain, gains) < 0.2)
    assert 0.9 <= np.mean(covered) < 1
    assert 0.1 < np.mean(rejected) < 0.3


def test_holm_by_hand():
    assert_allclose(holm([0.01, 0.04, np.nan, 0.03, 0.005]), [0.03, 0.06, np.nan, 0.06, 0.02])
    assert_allclose(holm([0.7, 0.6]), [1, 1])


def test_resampled_sums_over_several_blocks_of_rows():
    rng = np.random.default_rng(0)
    values, counts = rng.normal(size=(9000, 2)), bootstrap.draw_counts(np.arange(9000), 3, rng)
    expected = [values.repeat(column, axis=0).sum(axis=0) for column in counts.T]
    assert_allclose(bootstrap.resampled_sums(values, counts).T, expected)
