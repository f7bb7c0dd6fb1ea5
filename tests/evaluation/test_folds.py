"""Folds that follow the data's order, groups and batches."""

import numpy as np
import pytest

from mtmkl import InputError
from mtmkl.evaluation.folds import batch_folds, draw_folds, forward_folds, out_of_fold
from mtmkl.evaluation.tasks import Regression
from mtmkl.evaluation.time_series import naive_forecasts, periods


@pytest.mark.parametrize("seed", range(20))
def test_forward_folds_learn_only_from_earlier_samples_of_other_groups(seed):
    rng = np.random.default_rng(seed)
    order = rng.integers(rng.integers(8, 300), size=200).astype(float)
    order[rng.random(200) < 0.05] = np.nan
    groups = rng.integers(rng.integers(8, 400), size=200)
    folds = forward_folds(order, 10, groups)
    for train, test in folds:
        assert order[train].max() < order[test].min()
        assert not set(groups[train]) & set(groups[test])
    tested = np.concatenate([fold.test for fold in folds])
    assert len(set(tested)) == len(tested) > 90
    assert set(np.flatnonzero(order >= order[tested].min())) == set(tested)


def test_one_group_cannot_be_tested_on_later_samples():
    with pytest.raises(InputError, match="--order-column none"):
        forward_folds(np.arange(50.0), 5, np.zeros(50, int))


@pytest.mark.parametrize(("samples", "repeats", "count"), [(40, 3, 10), (300, 2, 5), (3000, 1, 3)])
def test_small_sets_repeat_their_folds_and_a_sample_gets_its_mean(samples, repeats, count):
    y = np.arange(samples, dtype=float)[:, None]
    _, drawn = draw_folds(Regression(), y, 5, np.random.default_rng(0))
    assert list(map(len, drawn)) == [count] * repeats
    assert len({folds[0].test.tobytes() for folds in drawn}) == repeats
    every = [fold for folds in drawn for fold in folds]
    np.testing.assert_allclose(out_of_fold(every, samples, lambda fold: y[fold.test]), y)


def test_no_batch_is_on_both_sides():
    batches = np.arange(100) % 23
    assert not any(set(batches[train]) & set(batches[test]) for train, test in batch_folds(batches))


def test_only_targets_that_drift_are_held_out_in_periods():
    order, draws = np.arange(300.0), np.random.default_rng(0).normal(size=(40, 300, 1))
    assert sum(periods(order, noise) is not None for noise in draws) <= 3
    assert all(len(set(periods(order, noise.cumsum(axis=0)))) == 10 for noise in draws)


def test_the_naive_forecasts_of_a_straight_line():
    order = np.arange(120.0)
    found = naive_forecasts(
        Regression(), 2 * order[:, None], order, *np.split(np.arange(120), [100])
    )
    mean, last, recent, trend = found[:, :, 0]
    assert (mean[0], last[0], recent[0]) == pytest.approx((99, 198, 189))
    assert trend == pytest.approx(2 * order[100:], abs=1)
