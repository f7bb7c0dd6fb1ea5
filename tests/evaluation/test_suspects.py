import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from mtmkl.evaluation.tasks import task_named


def suspects(task, X, given):
    probabilities = cross_val_predict(LogisticRegression(), X, given, method="predict_proba")
    return task_named(task).suspects(2 * np.eye(3)[given] - 1, probabilities).any(axis=1)


@pytest.mark.parametrize("task", ["multiclass", "multilabel"])
def test_flipped_labels_are_found_and_noise_accuses_none(task):
    X, y = make_blobs(300, centers=5 * np.eye(3), random_state=0)
    flipped = np.arange(300) < 24
    given = (y + flipped) % 3
    found = suspects(task, X, given)
    assert found[flipped].mean() > 0.8 < flipped[found].mean()
    assert not suspects(task, X[::-1], given).any()


def test_a_misplaced_decimal_point_is_found_among_missing_values():
    rng = np.random.default_rng(0)
    predictions = rng.normal(5, 1, (200, 2))
    truth = predictions + rng.normal(0, [0.3, 30], (200, 2))
    truth[0, 0] *= 10
    truth[100:, 0] = np.nan
    assert np.argwhere(task_named("regression").suspects(truth, predictions)).tolist() == [[0, 0]]


def test_large_values_may_have_large_errors():
    rng = np.random.default_rng(0)
    predictions = np.exp(rng.normal(0, 1.5, (400, 1)))
    truth = predictions * rng.normal(1, 0.2, predictions.shape)
    assert task_named("regression").suspects(truth, predictions).sum() <= 4


def test_one_wild_prediction_excuses_no_other_error():
    truth = np.random.default_rng(0).normal(size=(200, 1))
    predictions = truth + np.random.default_rng(1).normal(0, 0.1, truth.shape)
    predictions[:2, 0] += [1e6, 3]
    assert np.flatnonzero(task_named("regression").suspects(truth, predictions)).tolist() == [0, 1]


@pytest.mark.parametrize("task", ["multiclass", "multilabel"])
def test_a_weak_model_accuses_no_right_label(task):
    X, y = make_blobs(600, centers=1.1 * np.eye(3), random_state=0)
    assert not suspects(task, X, y).any()
